package consistency

import (
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// EventSource is the [Source] for a cache that gives no version: client-go
// before v0.36, AtomicFIFO turned off, or controller-runtime's wrapper round the
// informers of several namespaces. The zero value is ready. Pass the same
// pointer to the informer's AddEventHandler and to [Store.Register], and make a
// new one for a new informer.
//
// The highest version among events proves nothing, since a relist delivers them
// in any order and each namespace has its own watch. So the store judges each
// write by the events of its own object. A write for which no event comes, such
// as one outside the cache's filter, ends as [TimedOut].
//
// It keeps a few words for each cached object, and the last 4,096 versions and
// UIDs that left the cache.
type EventSource struct {
	mu      sync.Mutex
	highest version
	objects map[types.UID]summary
	// versions holds the version of each of the objects. It confirms a write that
	// names no object, as one from WroteAt does not.
	versions map[version]struct{}
	// An event can arrive before the write's own answer does, and the object can
	// change again or go in between. So past versions are remembered for a while.
	pastVersions recent[version, struct{}]
	// pastObjects has the version at which each object left the cache. That is empty
	// if a relist found the object missing.
	pastObjects recent[types.UID, version]
}

// OnAdd notes an object that the cache now holds.
func (e *EventSource) OnAdd(obj any, _ bool) { e.OnUpdate(nil, obj) }

// OnUpdate notes a change to an object, or its replacement by another of the
// same name.
func (e *EventSource) OnUpdate(oldObj, newObj any) {
	current, ok := summarize(newObj)
	if !ok {
		return
	}
	old, hadOld := summarize(oldObj)
	e.mu.Lock()
	defer e.mu.Unlock()
	if hadOld && old.uid != current.uid {
		e.remove(old.uid, "")
	}
	e.moveToPast(current.uid)
	if e.objects == nil {
		e.objects, e.versions = map[types.UID]summary{}, map[version]struct{}{}
	}
	e.objects[current.uid], e.versions[current.version] = current, struct{}{}
	e.highest.raise(current.version)
}

// OnDelete notes an object that left the cache. It understands client-go's
// DeletedFinalStateUnknown.
func (e *EventSource) OnDelete(obj any) {
	missed := false
	if v := reflect.Indirect(reflect.ValueOf(obj)); v.Kind() == reflect.Struct && v.Type().Name() == "DeletedFinalStateUnknown" {
		if last := v.FieldByName("Obj"); last.IsValid() {
			obj, missed = last.Interface(), true
		}
	}
	if last, ok := summarize(obj); ok {
		if missed {
			last.version = ""
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		e.remove(last.uid, last.version)
	}
}

// LastStoreSyncResourceVersion returns the highest version of any event. The
// store uses it for metrics and to detect rewinds, and never to confirm a write.
// So register the EventSource itself, and not a function that calls this.
func (e *EventSource) LastStoreSyncResourceVersion() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return string(e.highest)
}

func (e *EventSource) remove(uid types.UID, at version) {
	e.moveToPast(uid)
	e.pastObjects.put(uid, at)
	e.pastVersions.put(at, struct{}{})
	e.highest.raise(at)
	if len(e.objects) == 0 {
		e.objects, e.versions = nil, nil
	}
}

// moveToPast moves the current state of an object, if there is one, to the past.
func (e *EventSource) moveToPast(uid types.UID) {
	if old, ok := e.objects[uid]; ok {
		delete(e.objects, uid)
		delete(e.versions, old.version)
		e.pastVersions.put(old.version, struct{}{})
	}
}

// shows reports whether the events so far include the write. It also notes in w
// what it has seen of the object, which a later call needs if a relist then finds
// the object missing.
func (e *EventSource) shows(w *pending) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if w.object == "" {
		_, current := e.versions[w.version]
		_, past := e.pastVersions.values[w.version]
		return w.goal != deleted && (current || past)
	}
	if cached, ok := e.objects[w.object]; ok {
		w.wasCached = true
		return cached.meets(w)
	}
	leftAt, left := e.pastObjects.values[w.object]
	if leftAt != "" {
		// The object may only have left the cache's filter, and a later write may
		// bring it back. So it must have left at or after the write.
		return !leftAt.before(w.version)
	}
	// The object is missing, and no version says since when.
	w.wasUnheardOf = w.wasUnheardOf || !left
	return w.wasCached || left && (w.wasUnheardOf || w.goal != written)
}

// recent is a map that forgets its oldest keys.
type recent[K comparable, V any] struct {
	values map[K]V
	order  []K
}

const maxRecent = 4096

func (r *recent[K, V]) put(key K, value V) {
	if r.values == nil {
		r.values = map[K]V{}
	}
	if _, known := r.values[key]; !known {
		r.order = append(r.order, key)
	}
	if r.values[key] = value; len(r.order) > maxRecent {
		delete(r.values, r.order[0])
		r.order = r.order[1:]
	}
}
