package adapter

import (
	"context"
	"sync"

	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// owners ends the watches of owners that have been deleted. Nothing else would, since an owner
// that is gone is not reconciled any more.
type owners struct {
	mu sync.Mutex
	// followed has the forms whose informers tell us of deletes.
	followed map[form]bool
	clusters map[client.ObjectKey]map[*Cluster]bool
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
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{DeleteFunc: func(obj any) {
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
