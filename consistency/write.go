package consistency

import (
	"cmp"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/internal/object"
)

// WroteAt records that a write for the owner succeeded at a resource version.
// Until the cache has reached it, the owner is not ready. A version that is
// empty or malformed is ignored, and never erases one that is not.
//
// [Store.Create], [Store.Update] and [Store.Delete] do this for you, and also
// handle failures, deletes and signs of a rewind.
func (s *Store) WroteAt(owner Owner, cache Cache, resourceVersion string) {
	v := parseVersion(resourceVersion)
	if s.disabled || v == "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.record(owner, &pending{identity: identity{cache: cache}, version: v})
}

// Write describes one call to the API server.
type Write struct {
	// Owner is who must see the write before its next reconcile.
	Owner Owner
	// Cache is where the write will show. Its Namespace may be left empty, as
	// that of the object is used.
	Cache Cache
	// DryRun says that the call changes nothing, so nothing is recorded.
	DryRun bool
}

// Create makes the call, which creates an object and returns the server's
// answer, and records it as [Store.Update] does. It also reports a rewind if the
// new object's version is not above one that was known before the call, so use
// it only for true creates: an apply that may find the object there is an Update.
func (s *Store) Create(w Write, call func() (metav1.Object, error)) error {
	return s.write(w, true, call)
}

// Update makes the call, which updates, patches or applies an object or its
// status and returns the server's answer, and records the outcome. It returns
// the call's error as it is, or an error for a nil call.
//
// A refusal (an API status of 4xx, but for 408 and 499) records nothing. After any
// other error the write may have happened, so the owner is held for the policy's
// UnknownOutcomeWait. Removing the last finalizer deletes the object, and is
// recorded as a delete.
func (s *Store) Update(w Write, call func() (metav1.Object, error)) error {
	return s.write(w, false, call)
}

func (s *Store) write(w Write, creates bool, call func() (metav1.Object, error)) error {
	if call == nil {
		return errNoCall()
	}
	if s.disabled || w.DryRun {
		_, err := call()
		return err
	}
	before := s.beforeCall(w.Cache)
	obj, err := call()
	if refused(err) {
		return err
	}
	p := pending{identity: identity{cache: w.Cache}}
	if err == nil {
		answer, _ := summarize(obj)
		if answer.version == "" {
			return nil
		}
		p.object, p.version, p.cache.Namespace = answer.uid, answer.version, cmp.Or(obj.GetNamespace(), w.Cache.Namespace)
		if answer.terminating && !answer.finalizers {
			// This update removed the last finalizer, so it deleted the object. The
			// server answers with the version from before that delete.
			p.goal, p.name = finalized, obj.GetName()
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case err != nil || s.resetSince(before):
		// The outcome is unknown. That holds too if a Reset came during the call,
		// since the version may then be from before the rewind.
		p = pending{identity: identity{cache: p.cache, goal: unknowable, outcomeUnknown: true}}
	case creates && !before.reached.before(p.version):
		s.noteRewind(p.cache, SignCreateBehind, before.reached, p.version)
	}
	s.record(w.Owner, &p)
	return err
}

// Delete makes the call, which deletes or evicts obj, and holds the owner until
// the cache shows that UID gone or terminating. Pass obj as you last read or
// wrote it. The cache's source must be an [ObjectSource] or an [EventSource].
// Delete returns the call's error as it is, or an error for a nil call.
//
// NotFound counts as deleted. Other errors count as they do for [Store.Update],
// and so does success if obj lacks its UID or version: the hold ends when the
// cache shows the delete, or else after the policy's UnknownOutcomeWait.
func (s *Store) Delete(w Write, obj metav1.Object, call func() error) error {
	if call == nil {
		return errNoCall()
	}
	if s.disabled || w.DryRun {
		return call()
	}
	p := pending{identity: identity{cache: w.Cache, goal: unknowable}}
	if !object.IsNil(obj) {
		p.goal, p.object, p.name = deleted, obj.GetUID(), obj.GetName()
		p.cache.Namespace, p.version = cmp.Or(obj.GetNamespace(), w.Cache.Namespace), parseVersion(obj.GetResourceVersion())
	}
	before := s.beforeCall(p.cache)
	err := call()
	gone := err == nil || apierrors.IsNotFound(err)
	if !gone && refused(err) {
		return err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	p.outcomeUnknown = !gone || p.object == "" || p.version == "" || s.resetSince(before)
	if p.version == "" {
		p.version = before.reached
	}
	s.record(w.Owner, &p)
	return err
}

// record adds a write to those of its owner. The caller holds the lock.
func (s *Store) record(owner Owner, w *pending) {
	if w.outcomeUnknown && s.unknownOutcome == 0 {
		return
	}
	res := s.resources[w.cache.allNamespaces()]
	w.owner, w.registered, w.since = owner.UID, res.cacheFor(w.cache.Namespace), s.clock.Now()
	if res != nil && w.goal != deleted {
		// A delete's version comes from the caller's copy of the object, and not from
		// the server, so it is not trusted here.
		res.reached.raise(w.version)
	}
	if w.registered != nil {
		if events, ok := w.registered.source.(*EventSource); ok {
			if w.object == "" && w.goal == written {
				// An event confirms only its own version, so do not merge this write with
				// one of another version.
				w.name = string(w.version)
			}
			if w.goal != unknowable && events.shows(w) {
				return
			}
		} else if w.goal == written {
			w.object = "" // The cache's version covers all objects.
		}
	}

	key := owner.key()
	writes := s.owners[key]
	if writes == nil {
		if len(s.owners) >= s.sweepAt {
			s.sweep()
		}
		writes, s.spare = s.spare, nil
	}
	// Merging only saves memory, so an owner that deletes thousands of objects is
	// spared a search of them all.
	const searched = 64
	recent := writes[max(len(writes)-searched, 0):]
	switch earlier := slices.IndexFunc(recent, func(other pending) bool { return other.identity == w.identity }); {
	case earlier < 0:
		s.owners[key] = append(writes, *w)
		s.peak = max(s.peak, len(s.owners))
	case w.outcomeUnknown || s.examine(&recent[earlier]) == ReasonCaughtUp:
		recent[earlier] = *w
	default:
		recent[earlier].version.raise(w.version)
	}
}

func errNoCall() error {
	return field.Required(field.NewPath("call"), "pass the function that calls the API server")
}

// refused reports whether an error proves that the server changed nothing.
func refused(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return false
	}
	const requestTimeout, clientClosedRequest = 408, 499
	code := status.Status().Code
	return code >= 400 && code < clientClosedRequest && code != requestTimeout
}
