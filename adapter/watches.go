package adapter

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// watches are the feeds of one cluster. A feed runs for as long as an owner has an interest in
// one of its entries.
type watches struct {
	cluster string
	client  dynamic.Interface

	mu sync.Mutex
	// ctx and queue are those of the controller, or nil if none has started us.
	ctx       context.Context
	queue     workqueue.TypedInterface[reconcile.Request]
	feeds     map[feedKey]*feed
	interests map[client.ObjectKey]map[objectID]*interest
	visits    int
}

// objectID is the same for all the versions of an object.
type objectID struct {
	resource schema.GroupResource
	name     client.ObjectKey
}

// interest is that of one owner in one object.
type interest struct {
	// feeds has that of the whole cluster, and after it that of a namespace if the first is forbidden.
	feeds []*feed
	// visit is the number of the last one that read the object.
	visit int
}

// start forgets the watches of an earlier manager, which ended with its context.
func (w *watches) start(ctx context.Context, queue workqueue.TypedInterface[reconcile.Request]) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ctx, w.queue, w.feeds, w.interests = ctx, queue, map[feedKey]*feed{}, map[client.ObjectKey]map[objectID]*interest{}
}

// waker returns a function that reconciles an owner, or nil if no controller has started us.
func (w *watches) waker(owner client.ObjectKey) func() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if queue := w.queue; queue != nil {
		return func() { queue.Add(reconcile.Request{NamespacedName: owner}) }
	}
	return nil
}

func (w *watches) nextVisit() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.visits++
	return w.visits
}

// follow notes an owner's interest in an object, and returns the feed to read it from. That is
// nil for a preview, and if no controller has started us.
func (w *watches) follow(v *visit, resource schema.GroupVersionResource, name client.ObjectKey) *feed {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.queue == nil || v.previews {
		return nil
	}
	feeds := append(make([]*feed, 0, 2), w.feed(feedKey{resource, "", v.selector}))
	if feeds[0].state == feedForbidden && name.Namespace != "" {
		feeds = append(feeds, w.feed(feedKey{resource, name.Namespace, v.selector}))
	}

	if w.interests[v.owner] == nil {
		w.interests[v.owner] = map[objectID]*interest{}
	}
	id := objectID{resource.GroupResource(), name}
	old := w.interests[v.owner][id]
	if old != nil && slices.Equal(old.feeds, feeds) {
		old.visit = v.number
		return feeds[len(feeds)-1]
	}
	for _, f := range feeds {
		f.entry(name).owners = append(f.entry(name).owners, v.owner)
		f.interests++
	}
	w.withdraw(v.owner, id)
	w.interests[v.owner][id] = &interest{slices.Clone(feeds), v.number}
	return feeds[len(feeds)-1]
}

func (w *watches) feed(key feedKey) *feed {
	if w.feeds[key] == nil {
		ctx, stop := context.WithCancel(w.ctx)
		matches, err := labels.Parse(key.selector)
		if err != nil {
			matches = labels.Nothing() // The server refuses such labels too, and says why.
		}
		f := &feed{
			feedKey: key, watches: w, matches: matches, stop: stop, entries: map[client.ObjectKey]*entry{},
			settled: make(chan struct{}), patience: time.Now().Add(firstListWait),
		}
		w.feeds[key] = f
		go f.run(ctx, w.client.Resource(key.resource).Namespace(key.namespace))
	}
	return w.feeds[key]
}

// withdraw ends one interest, and each feed that is then of no use.
func (w *watches) withdraw(owner client.ObjectKey, id objectID) {
	old := w.interests[owner][id]
	if delete(w.interests[owner], id); old == nil {
		return
	}
	for _, f := range old.feeds {
		e := f.entries[id.name]
		i := slices.Index(e.owners, owner)
		if e.owners = slices.Delete(e.owners, i, i+1); e.object == nil && len(e.owners) == 0 {
			delete(f.entries, id.name)
		}
		if f.interests--; f.interests == 0 {
			f.stop()
			delete(w.feeds, f.feedKey)
		}
	}
}

// leave ends an owner's interest in the objects that a visit did not read, unless they are still
// there. Those await their prune, or belong to another delivery of the same owner.
func (w *watches) leave(v *visit) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for id, i := range w.interests[v.owner] {
		if i.visit != v.number && i.feeds[len(i.feeds)-1].entries[id.name].object == nil {
			w.withdraw(v.owner, id)
		}
	}
}

// forget ends all the interests of an owner that was deleted. A new one of its name may have
// been reconciled already, so that name gets a wake.
func (w *watches) forget(owner client.ObjectKey) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.interests[owner]) > 0 {
		w.queue.Add(reconcile.Request{NamespacedName: owner})
	}
	for id := range w.interests[owner] {
		w.withdraw(owner, id)
	}
	delete(w.interests, owner)
}
