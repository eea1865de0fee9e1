package settletest

import (
	"context"
	"slices"
	"time"

	"github.com/settle/settle/settletest/internal/apiserver"
	"github.com/settle/settle/settletest/internal/cache"
)

// lags are how long a cache may stay behind. Even the shortest lasts until the operator is idle, or has long been busy.
var lags = [...]time.Duration{0, time.Second, 30 * time.Second}

// A cachedKind is one kind in one cluster.
type cachedKind struct {
	site *site
	kind *apiserver.Kind
}

func (c cachedKind) String() string { return c.kind.Resource + c.site.where() }

// A feed passes the changes of one kind on to the operator: an informer of the manager's cache, or a watch.
type feed interface {
	Pending() []apiserver.Change
	// Deliver passes on the oldest pending change.
	Deliver()
}

// informers yields the process's informers in a fixed order.
func (p *process) informers(yield func(cachedKind, *cache.Informer) bool) {
	for _, c := range p.clusters {
		for _, i := range c.cache.Informers() {
			if !yield(cachedKind{c.site, i.Kind}, i) {
				return
			}
		}
	}
}

// updateCaches tells the caches and watches of every change, unless a fault holds it back.
// It reports whether it told anyone.
func (h *history) updateCaches() (told bool) {
	p := h.process
	h.guard("an index or a transform", func() {
		for kind, i := range p.informers {
			if i.StartedBehind {
				i.StartedBehind, p.lagging[i] = false, time.Now()
			}
			told = i.Introduce() || told
			told = h.update(i, "cache", kind) || told
		}
	})
	for _, w := range p.watches {
		told = h.update(w, "watch", w.kind) || told
	}
	return told
}

// update delivers a feed's changes until one lags. The noun says what the feed is.
func (h *history) update(f feed, noun string, kind cachedKind) (told bool) {
	p := h.process
	if _, lagging := p.lagging[f]; lagging {
		return false
	}
	// Only a lag hides that a write which timed out has happened, and two independent faults would rarely hit one write.
	lag, lengths := cacheLags, lags[:]
	if h.timedOut {
		lag, lengths = cacheLagsAtTimeout, lags[1:] // The shortest would end before the retry.
	}
	for len(f.Pending()) > 0 {
		if size := h.plan.size(lag, f.Pending()[0].Key.String()+kind.site.where()); size > 0 {
			p.lagging[f] = time.Now().Add(lengths[size-1])
			h.tellFault("the %s of %s falls behind", noun, kind)
			break
		}
		f.Deliver()
		told = true
	}
	return told
}

// endLags makes every lag due to end.
func (p *process) endLags() {
	for f := range p.lagging {
		p.lagging[f] = time.Now()
	}
}

// endLag lets one cache or watch catch up, if its time has come. It gets one change, and may lag again at the next.
func (h *history) endLag() bool {
	p := h.process
	ends := func(f feed) bool {
		if until, lagging := p.lagging[f]; !lagging || time.Now().Before(until) {
			return false
		}
		delete(p.lagging, f)
		h.lastChange = time.Now()
		return true
	}
	for kind, i := range p.informers {
		if !ends(i) {
			continue
		}
		h.guard("an index or a transform", func() {
			if n := len(i.Pending()); n > 1 && h.plan.takes(changesMerge, kind.String()) {
				h.tellFault("the cache of %s catches up, and sees %d changes as one", kind, n)
				i.Relist()
			} else {
				i.Deliver()
			}
		})
		return true
	}
	for _, w := range p.watches {
		if ends(w) {
			w.Deliver()
			return true
		}
	}
	return false
}

// whenCachesStartOld follows a story with that fault. A reflector streams its first list, which is then current,
// if both it and the server have WatchList on. Otherwise it lists at version 0, which any old copy may answer.
const whenCachesStartOld = `A new leader's cache can be behind if it was filled while on standby, as it is for a kind with an index,
or if an API server that lags has WatchList off (Kubernetes 1.33, or 1.31 and older), and so does not stream the first list.
If neither can happen to you, add OldLeaderCache to Test.Without.`

// oldCaches decides how many changes to each kind a new process does not know at first.
func (h *history) oldCaches() map[cachedKind]int {
	behind := map[cachedKind]int{}
	for _, c := range h.watched {
		changes := slices.DeleteFunc(slices.Clone(c.site.server.Log()[c.site.restoredAt:]), func(change apiserver.Change) bool { return change.Key.Kind != c.kind })
		if len(changes) == 0 {
			continue
		}
		if n := min(len(changes), h.plan.size(cacheStartsOld, c.String())); n > 0 {
			behind[c] = n
			h.tellFault("the new leader's cache of %s is %s behind", c, count(n, "change"))
		}
	}
	return behind
}

// tellStale tells of a read that lacked a change, once for each change and controller.
func (h *history) tellStale(ctx context.Context, s *site, change apiserver.Change) {
	who := h.originOf(ctx).caller()
	h.tellOnce([3]any{who, s, change.Revision}, "%s reads its cache, which has not seen %v", who, unseen{change, s.where()})
}
