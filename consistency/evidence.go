package consistency

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/settle/settle/internal/object"
)

// examine returns ReasonCaughtUp if the cache that would hold a write shows it, and
// else why it is still pending.
func (s *Store) examine(w *pending) string {
	if w.goal == unknowable {
		return ReasonOutcomeUnknown
	}
	if w.registered == nil {
		return ReasonCacheNotRegistered
	}
	current := s.readVersion(w.registered)
	if events, ok := w.registered.source.(*EventSource); ok {
		return caughtUpIf(events.shows(w))
	}
	switch {
	case current == "":
		return ReasonCacheHasNoVersion
	case current.before(w.version):
		// A delete waits for the version too. A cache from before the object was
		// created also lacks it, but is still going to show it alive.
		return ReasonCacheBehind
	case w.goal == written:
		return ReasonCaughtUp
	}
	return lookUpDeleted(w)
}

// lookUpDeleted confirms a delete by finding the object missing, replaced or
// terminating in the cache.
func lookUpDeleted(w *pending) string {
	objects, ok := w.registered.source.(ObjectSource)
	switch {
	case !ok && w.goal == finalized:
		// The caller made an update, and did not need to register an ObjectSource
		// for that. The version has to be evidence enough.
		return ReasonCaughtUp
	case !ok:
		return ReasonLookupFailed
	}
	key := w.name
	if w.cache.Namespace != "" {
		key = w.cache.Namespace + "/" + w.name
	}
	item, exists, err := objects.GetByKey(key)
	if err == nil && !exists {
		return ReasonCaughtUp
	}
	cached, ok := summarize(item)
	if err != nil || !ok {
		return ReasonLookupFailed
	}
	replaced := w.object != "" && cached.uid != w.object
	return caughtUpIf(replaced || cached.meets(w))
}

func caughtUpIf(shown bool) string {
	if shown {
		return ReasonCaughtUp
	}
	return ReasonCacheBehind
}

// summary holds the few fields of an object that the store needs.
type summary struct {
	uid                     types.UID
	version                 version
	terminating, finalizers bool
}

// summarize returns false for anything but an object, such as nil.
func summarize(item any) (summary, bool) {
	obj, ok := item.(metav1.Object)
	if !ok || object.IsNil(obj) {
		return summary{}, false
	}
	return summary{
		uid:         obj.GetUID(),
		version:     parseVersion(obj.GetResourceVersion()),
		terminating: obj.GetDeletionTimestamp() != nil,
		finalizers:  len(obj.GetFinalizers()) > 0,
	}, true
}

// meets reports whether an object in this state shows the write to it.
func (o summary) meets(w *pending) bool {
	switch w.goal {
	case deleted:
		return o.terminating
	case finalized:
		return o.terminating && !o.finalizers && !o.version.before(w.version)
	default:
		return !o.version.before(w.version)
	}
}

// expire ends the wait for a write that may not have happened, once
// UnknownOutcomeWait has passed, and reports whether it did. Time has to end that
// wait, since no cache will ever show a write that did not happen.
func (s *Store) expire(w *pending, now time.Time) bool {
	if !w.outcomeUnknown || now.Sub(w.since) < s.unknownOutcome {
		return false
	}
	s.presumed++
	return true
}
