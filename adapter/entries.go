package adapter

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// A feed holds the objects of one kind that carry owner labels, as one watch shows them. The
// answers to our own calls go in too, so it is never behind a write of ours. All its fields
// but the key are guarded by the lock of its watches.
type feed struct {
	feedKey
	watches *watches
	matches labels.Selector
	stop    func()

	state feedState
	// settled is closed when the state is no longer feedStarting, which readers wait for until patience.
	settled  chan struct{}
	patience time.Time
	entries  map[client.ObjectKey]*entry
	// interests counts the owners of all entries, and clock their changes.
	interests, clock int
}

type feedKey struct {
	resource schema.GroupVersionResource
	// namespace is empty for the whole cluster.
	namespace, selector string
}

type feedState int

const (
	feedStarting feedState = iota
	feedLive
	feedFailed
	feedForbidden
)

// firstListWait is how long a reconcile waits for a feed before it reads without it.
const firstListWait = 5 * time.Second

// entry is what a feed knows of one name.
type entry struct {
	// object is nil if there is none with the labels. It is never changed, only replaced.
	object *unstructured.Unstructured
	// sure says that a read may be answered with it. An object that has left the watch may only
	// have lost its labels, so its absence is sure only once the server has confirmed it.
	sure bool
	// last is the object as it was when it left.
	last *unstructured.Unstructured
	// version is the newest that was seen. An event that is no newer is dropped.
	version string
	// changedAt is the feed's clock at the last change.
	changedAt int
	owners    []client.ObjectKey
}

// setState reports whether the state changed. Owners hear when the feed fails, so that they
// begin to poll, and when it works again.
func (f *feed) setState(state feedState) bool {
	f.watches.mu.Lock()
	defer f.watches.mu.Unlock()
	was := f.state
	switch f.state = state; {
	case was == state:
		return false
	case state == feedStarting:
		f.settled, f.patience = make(chan struct{}), time.Now().Add(firstListWait)
		return true
	case was == feedStarting:
		if close(f.settled); state == feedLive && time.Now().Before(f.patience) {
			return true
		}
	}
	for _, e := range f.entries {
		f.wake(e, client.ObjectKey{})
	}
	return true
}

// await returns the state, once the feed has started or is overdue.
func (f *feed) await(ctx context.Context) feedState {
	f.watches.mu.Lock()
	state, settled, patience := f.state, f.settled, f.patience
	f.watches.mu.Unlock()
	if state != feedStarting {
		return state
	}
	select {
	case <-settled:
	case <-ctx.Done():
	case <-time.After(time.Until(patience)):
	}
	f.watches.mu.Lock()
	defer f.watches.mu.Unlock()
	return f.state
}

func (f *feed) wake(e *entry, except client.ObjectKey) {
	for _, owner := range e.owners {
		if owner != except {
			f.watches.queue.Add(reconcile.Request{NamespacedName: owner})
		}
	}
}

func (f *feed) entry(name client.ObjectKey) *entry {
	if f.entries[name] == nil {
		f.entries[name] = &entry{}
	}
	return f.entries[name]
}

// tick returns the clock, to tell later whether an entry has changed since a call began.
func (f *feed) tick() int {
	f.watches.mu.Lock()
	defer f.watches.mu.Unlock()
	return f.clock
}

// set stores what is known of a name, and wakes the owners to whom that is news.
func (f *feed) set(name client.ObjectKey, obj *unstructured.Unstructured, sure bool, knower client.ObjectKey) {
	e := f.entry(name)
	if (obj == nil) != (e.object == nil) || obj != nil && obj.GetResourceVersion() != e.version {
		f.wake(e, knower)
	}
	f.clock++
	if e.object, e.sure, e.changedAt = obj, sure, f.clock; obj != nil {
		e.version, e.last = obj.GetResourceVersion(), nil
	} else if len(e.owners) == 0 {
		delete(f.entries, name)
	}
}

// isNews is true if in doubt, since the versions of an aggregated API need not be numbers.
func (e *entry) isNews(obj *unstructured.Unstructured) bool {
	order, err := resourceversion.CompareResourceVersion(obj.GetResourceVersion(), e.version)
	return err != nil || order > 0
}

// take stores an event.
func (f *feed) take(obj *unstructured.Unstructured, deleted bool) {
	f.watches.mu.Lock()
	defer f.watches.mu.Unlock()
	name := client.ObjectKeyFromObject(obj)
	switch e := f.entry(name); {
	case deleted && (e.isNews(obj) || obj.GetResourceVersion() == e.version):
		e.last, e.version = obj, obj.GetResourceVersion()
		f.set(name, nil, e.sure && e.object == nil, client.ObjectKey{})
	case e.isNews(obj):
		f.set(name, obj, true, client.ObjectKey{})
	}
}

// replace stores a list that began at the given tick.
func (f *feed) replace(objects []*unstructured.Unstructured, since int) {
	f.watches.mu.Lock()
	defer f.watches.mu.Unlock()
	listed := make(map[client.ObjectKey]bool, len(objects))
	for _, obj := range objects {
		name := client.ObjectKeyFromObject(obj)
		if listed[name] = true; f.entry(name).changedAt <= since || f.entry(name).isNews(obj) {
			// An owner that has yet to get an answer is waiting for this list, and needs no wake.
			if e := f.entry(name); e.changedAt == 0 {
				e.object, e.version = obj, obj.GetResourceVersion()
			}
			f.set(name, obj, true, client.ObjectKey{})
		}
	}
	for name, e := range f.entries {
		if !listed[name] && e.changedAt <= since {
			e.version = ""
			f.set(name, nil, false, client.ObjectKey{})
		}
	}
}

// learn stores the server's answer to a call that an owner began at the given tick. obj is nil
// if there is no such object.
func (f *feed) learn(name client.ObjectKey, obj *unstructured.Unstructured, since int, owner client.ObjectKey) {
	f.watches.mu.Lock()
	defer f.watches.mu.Unlock()
	switch e := f.entry(name); {
	case e.changedAt > since && (obj == nil || !e.isNews(obj)): // The watch has overtaken the answer.
	case obj == nil || f.matches.Matches(labels.Set(obj.GetLabels())):
		f.set(name, obj, true, owner)
	default: // The watch will not show this object.
		e.version = obj.GetResourceVersion()
		f.set(name, nil, false, owner)
	}
}

// doubt makes the next read of a name go to the server.
func (f *feed) doubt(name client.ObjectKey) {
	f.watches.mu.Lock()
	defer f.watches.mu.Unlock()
	if e := f.entries[name]; e != nil {
		e.sure = false
	}
}

// lookUp returns a copy of an entry. It is sure only while the feed is live.
func (f *feed) lookUp(name client.ObjectKey) (found entry) {
	f.watches.mu.Lock()
	defer f.watches.mu.Unlock()
	if e := f.entries[name]; e != nil {
		found = entry{object: e.object, sure: e.sure && f.state == feedLive, last: e.last}
	}
	return found
}
