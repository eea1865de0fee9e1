package consistency

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/settle/settle"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
)

// EnsureReady says whether the caches show every write recorded for the owner.
// Call it before you read any cache: what was read before a Ready may be stale.
// It forgets the writes that it finds seen, and counts a skip if it is not Ready.
//
// The store does not know which caches a reconcile will read, so while any
// cluster is rewound, every owner is.
func (s *Store) EnsureReady(owner Owner) Decision {
	if s.disabled {
		return ready(ReasonDisabled)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	key := owner.key()
	if s.owners[key] == nil && len(s.open) == 0 {
		return ready(ReasonCaughtUp)
	}

	now, presumed := s.clock.Now(), s.presumed
	var waits []wait
	s.forget(key, func(w *pending) bool {
		if owner.UID != "" && w.owner != "" && w.owner != owner.UID {
			return false
		}
		reason := s.examine(w)
		if reason == ReasonCaughtUp || s.expire(w, now) {
			return true
		}
		if now.Before(w.since) {
			w.since = now // The clock went back; do not wait for it to return.
		}
		w.timedOut = w.timedOut || !w.outcomeUnknown && now.Sub(w.since) >= s.timeout
		if w.outcomeUnknown {
			reason = ReasonOutcomeUnknown
		}
		waits = append(waits, wait{*w, reason})
		return false
	})
	s.compact()
	switch {
	case len(s.open) > 0:
		s.skips++
		return s.rewound(now)
	case len(waits) > 0:
		s.skips++
		return s.waiting(waits, now)
	case s.presumed != presumed:
		return ready(ReasonOutcomePresumed)
	}
	return ready(ReasonCaughtUp)
}

func ready(reason string) Decision {
	return Decision{Verdict: Ready, Progress: settle.Progress{Activity: settle.Done, Reason: reason}}
}

// wait is a pending write, with the reason why it is still pending.
type wait struct {
	pending
	reason string
}

// waitsFor returns the registered cache that must show the write, or the cache
// that was written to if none is registered.
func (w *wait) waitsFor() Cache {
	if w.registered != nil {
		return w.registered.cache
	}
	return w.cache
}

// waiting returns the decision for an owner with pending writes, and counts a skip
// for each cache that they wait for.
func (s *Store) waiting(waits []wait, now time.Time) Decision {
	slices.SortFunc(waits, func(a, b wait) int {
		return cmp.Or(a.waitsFor().compare(b.waitsFor()), cmp.Compare(a.reason, b.reason), cmp.Compare(a.object, b.object))
	})
	d := Decision{Verdict: Stale, Progress: settle.Progress{Activity: settle.Working, Reason: ReasonCacheBehind}}
	oldest, timedOut := now, false
	for i := range waits {
		w := &waits[i]
		d.addLag(w, now)
		if w.registered != nil && (i == 0 || waits[i-1].registered != w.registered) {
			w.registered.skips++
		}
		if d.Verdict == Stale && w.reason != ReasonCacheBehind {
			d.Verdict, d.Progress.Reason = Unknown, w.reason
		}
		if w.since.Before(oldest) {
			oldest = w.since
		}
		switch {
		case w.timedOut:
			timedOut = true
		case w.outcomeUnknown:
			d.Next = settle.Earliest(d.Next, settle.At(w.since.Add(s.unknownOutcome)))
		default:
			d.Next = settle.Earliest(d.Next, settle.At(w.since.Add(s.timeout)))
		}
	}
	d.Next = settle.Earliest(d.Next, settle.At(s.retryAt(oldest, now)))

	message := describe(d.Lags)
	if timedOut {
		d.Verdict, d.Progress.Activity, d.Progress.Reason = TimedOut, settle.Stuck, ReasonCacheTimedOut
		message = "still waiting after " + times.FormatDuration(s.timeout) + ": " + message
	}
	d.Progress.Message = text.Message(message)
	return d
}

// addLag merges a wait into the last lag, or starts another.
func (d *Decision) addLag(w *wait, now time.Time) {
	cache := w.waitsFor()
	if n := len(d.Lags); n == 0 || d.Lags[n-1].Cache != cache || d.Lags[n-1].Reason != w.reason {
		d.Lags = append(d.Lags, Lag{Cache: cache, Reason: w.reason})
	}
	lag := &d.Lags[len(d.Lags)-1]
	lag.Waited = max(lag.Waited, now.Sub(w.since))
	if w.registered != nil && w.reason != ReasonCacheHasNoVersion {
		lag.Seen = string(w.registered.highest)
	}
	switch {
	case w.goal == written:
		if version(lag.Written).before(w.version) {
			lag.Written = string(w.version)
		}
	case w.object != "" && (len(lag.Deleted) == 0 || lag.Deleted[len(lag.Deleted)-1] != w.object):
		lag.Deleted = append(lag.Deleted, w.object)
	}
}

// lagFormats has the message for each reason that makes a verdict Unknown. Each takes the cache.
var lagFormats = map[string]string{
	ReasonCacheNotRegistered: "no cache is registered for %s; call Register",
	ReasonCacheHasNoVersion: "the cache of %s gives no version: it has not synced yet, " +
		"or client-go is older than v0.36 or has AtomicFIFO off and needs an EventSource",
	ReasonLookupFailed:   "a deleted object cannot be looked up in the cache of %s; register an ObjectSource or an EventSource",
	ReasonOutcomeUnknown: "a write to %s may or may not have happened",
}

// describe writes the message for some lags. It leaves out the time waited and the
// version seen, so that the message stays the same for as long as the wait does.
func describe(lags []Lag) string {
	const most = 3
	var parts []string
	for _, lag := range lags[:min(len(lags), most)] {
		if format, found := lagFormats[lag.Reason]; found {
			parts = append(parts, fmt.Sprintf(format, lag.Cache))
		} else {
			parts = append(parts, "the cache of "+lag.Cache.String()+" has yet to show "+lag.missing())
		}
	}
	if rest := len(lags) - most; rest > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", rest))
	}
	return strings.Join(parts, "; ")
}

func (l Lag) missing() string {
	deletes := text.Count(max(len(l.Deleted), 1), "delete")
	switch {
	case l.Written == "":
		return deletes
	case len(l.Deleted) == 0:
		return "version " + l.Written
	}
	return "version " + l.Written + " and " + deletes
}

func (s *Store) rewound(now time.Time) Decision {
	rewinds := s.openRewinds()
	first := rewinds[0]
	message := fmt.Sprintf("the version of %s went back from %s to %s, as after an etcd restore", first.Cache, first.From, first.To)
	if rest := len(s.open) - 1; rest > 0 {
		message += ", and " + text.Count(rest, "more cluster") + " went back too"
	}
	return Decision{
		Verdict: Rewound,
		Rewinds: rewinds,
		Next:    settle.At(s.retryAt(first.At, now)),
		Progress: settle.Progress{
			Activity: settle.Stuck,
			Reason:   ReasonRewound,
			Message:  text.Message(message),
			Awaits:   "rebuilt caches and a call to Reset",
		},
	}
}
