package settletest

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"testing/synctest"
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

// A feed passes the changes of one kind on to the operator.
type feed struct {
	follower
	cachedKind
	// subject orders the watches. An informer has none.
	subject string
}

// A follower is an informer of the manager's cache, or a watch that a client asked for itself, as client-go's informers do.
type follower interface {
	Pending() []apiserver.Change
	// Deliver passes on the oldest pending change.
	Deliver()
}

// informers returns the feeds of the process's caches in a fixed order.
func (p *process) informers() (all []feed) {
	for _, c := range p.clusters {
		for _, i := range c.cache.Informers() {
			all = append(all, feed{follower: i, cachedKind: cachedKind{c.site, i.Kind}})
		}
	}
	return all
}

// openWatch answers a call to watch.
func (p *process) openWatch(c *call) *http.Response {
	stream, err := c.site.server.Watch(c.Request)
	if err != nil {
		p.history.failIfNotModelled(err)
		return c.Respond(nil, err)
	}
	p.watches = append(p.watches, feed{stream, cachedKind{c.site, c.Key.Kind}, c.subject})
	slices.SortStableFunc(p.watches, func(a, b feed) int { return cmp.Compare(a.subject, b.subject) })
	return stream.Response
}

// updateCaches tells the caches and watches of every change, unless a fault holds it back.
// It reports whether it told anyone.
func (h *history) updateCaches() (told bool) {
	h.guard("an index or a transform", func() {
		for _, f := range append(h.process.informers(), h.process.watches...) {
			told = h.update(f) || told
		}
	})
	return told
}

// update delivers a feed's changes until one lags.
func (h *history) update(f feed) (told bool) {
	p, noun := h.process, "watch"
	if i, ok := f.follower.(*cache.Informer); ok {
		if i.StartedBehind {
			i.StartedBehind, p.lagging[f] = false, time.Now()
		}
		noun, told = "cache", i.Introduce()
	}
	// Only a lag hides that a write which timed out has happened, and two independent faults would rarely hit one write.
	lag, lengths := cacheLags, lags[:]
	if h.timedOut {
		lag, lengths = cacheLagsAtTimeout, lags[1:] // The shortest would end before the retry.
	}
	for p.lagging[f].IsZero() && len(f.Pending()) > 0 {
		if size := h.plan.size(lag, f.Pending()[0].Key.String()+f.site.where()); size > 0 {
			p.lagging[f] = time.Now().Add(lengths[size-1])
			h.tellFault("the %s of %s falls behind", noun, f.cachedKind)
			break
		}
		f.Deliver()
		synctest.Wait() // The operator's goroutines read a watch.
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
	for _, f := range append(p.informers(), p.watches...) {
		if until, lagging := p.lagging[f]; !lagging || time.Now().Before(until) {
			continue
		}
		delete(p.lagging, f)
		h.lastChange = time.Now()
		catchUp := f.Deliver
		if i, ok := f.follower.(*cache.Informer); ok && len(i.Pending()) > 1 && h.plan.takes(changesMerge, f.String()) {
			h.tellFault("the cache of %s catches up, and sees %d changes as one", f.cachedKind, len(i.Pending()))
			catchUp = i.Relist
		}
		h.guard("an index or a transform", catchUp)
		return true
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
