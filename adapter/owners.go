package adapter

import (
	"context"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// owners ends the watches of owners that have been deleted. Nothing else would, since an owner
// that is gone is not reconciled any more. It also remembers which were deleted with
// --cascade=orphan, since the garbage collector removes the sign of that before a reconcile sees it.
type owners struct {
	mu sync.Mutex
	// followed has the forms whose informers tell us of deletes.
	followed map[form]bool
	clusters map[client.ObjectKey]map[*Cluster]bool
	// orphaned has UIDs.
	orphaned sync.Map
}

func (o *owners) wasOrphaned(uid types.UID) bool {
	_, orphaned := o.orphaned.Load(uid)
	return orphaned
}

func (o *owners) noteOrphaned(obj any) {
	if owner, ok := obj.(client.Object); ok && slices.Contains(owner.GetFinalizers(), metav1.FinalizerOrphanDependents) && owner.GetDeletionTimestamp() != nil {
		o.orphaned.Store(owner.GetUID(), true)
	}
}

// remember notes that an owner delivers to a cluster.
func (c *Controller) remember(ctx context.Context, owner client.Object, cluster *Cluster) {
	f, err := formOf(owner, c.Client)
	if err != nil {
		return // The write of its status reports that.
	}
	o, key := &c.owners, client.ObjectKeyFromObject(owner)
	o.mu.Lock()
	if o.clusters == nil {
		o.followed, o.clusters = map[form]bool{}, map[client.ObjectKey]map[*Cluster]bool{}
	}
	if o.clusters[key] == nil {
		o.clusters[key] = map[*Cluster]bool{}
	}
	first := !o.followed[f]
	o.followed[f], o.clusters[key][cluster] = true, true
	o.mu.Unlock()

	if first && c.followDeletes(ctx, f, owner) != nil {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.followed[f] = false
	}
}

// followDeletes starts no informer for a kind that the client does not cache.
func (c *Controller) followDeletes(ctx context.Context, f form, owner client.Object) error {
	if cached, err := c.caches.track(ctx, f, owner.GetNamespace()); cached == nil {
		return err
	}
	informer, err := c.caches.mgr.GetCache().GetInformer(ctx, owner)
	if err != nil {
		return err
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{UpdateFunc: func(_, obj any) { c.owners.noteOrphaned(obj) }, DeleteFunc: func(obj any) {
		if owner, ok := obj.(client.Object); ok {
			c.owners.orphaned.Delete(owner.GetUID())
		}
		name, _ := toolscache.DeletionHandlingObjectToName(obj)
		key := name.AsNamespacedName()
		for _, cluster := range c.owners.forget(key) {
			cluster.watches.forget(key)
		}
	}})
	return err
}

func (o *owners) forget(owner client.ObjectKey) (clusters []*Cluster) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for cluster := range o.clusters[owner] {
		clusters = append(clusters, cluster)
	}
	delete(o.clusters, owner)
	return clusters
}
