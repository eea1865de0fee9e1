package adapter

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// owners ends the watches and the series of owners that have been deleted. Nothing else would,
// since an owner that is gone is not reconciled any more.
type owners struct {
	mu sync.Mutex
	// followed has the forms whose informers tell us of deletes.
	followed map[form]bool
	clusters map[client.ObjectKey]map[*Cluster]bool
	// rollouts has the []gauge of each parent's key, and stalls the stall of each owner that is Stuck.
	rollouts, stalls sync.Map
	// stocks has the *stock of each parent's key, and writeFailures its writeFailure, if any.
	stocks, writeFailures sync.Map
	// parents has the kinds that RollOut has been called for.
	parents sync.Map
}

// Serves reports whether this replica is the one to deliver to a cluster, as [Members.Shard] says. If it is not, end
// the reconcile: the owner is woken when the cluster moves here. Deliver asks too, so this only saves work.
func (c *Controller) Serves(ctx context.Context, owner client.Object, cluster *Cluster) bool {
	return !c.connectionFor(ctx, owner, cluster).elsewhere
}

// connectionFor notes that an owner delivers to a cluster.
func (c *Controller) connectionFor(ctx context.Context, owner client.Object, cluster *Cluster) *connection {
	o, key := &c.owners, client.ObjectKeyFromObject(owner)
	c.followDeletes(ctx, owner)
	o.mu.Lock()
	if o.clusters[key] == nil {
		o.clusters[key] = map[*Cluster]bool{}
	}
	o.clusters[key][cluster] = true
	o.mu.Unlock()
	conn := cluster.receive(key)
	if conn.elsewhere {
		o.stalls.Delete(key)
	}
	return conn
}

// expire is called once something is kept for an owner. It removes that if the owner was
// deleted in the course of its reconcile, and otherwise when it is.
func (c *Controller) expire(ctx context.Context, owner client.Object) {
	c.followDeletes(ctx, owner)
	if key := client.ObjectKeyFromObject(owner); apierrors.IsNotFound(c.Client.Get(ctx, key, emptyLike(owner), client.UnsafeDisableDeepCopy)) {
		c.owners.forget(key)
	}
}

func (c *Controller) followDeletes(ctx context.Context, owner client.Object) {
	f, err := formOf(owner, c.Client)
	if err != nil {
		return // The write of its status reports that.
	}
	o := &c.owners
	o.mu.Lock()
	first := !o.followed[f]
	o.followed[f] = true
	o.mu.Unlock()
	if first && c.handleDeletes(ctx, f, owner) != nil {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.followed[f] = false
	}
}

// handleDeletes starts no informer for a kind that the client does not cache.
func (c *Controller) handleDeletes(ctx context.Context, f form, owner client.Object) error {
	if cached, err := c.caches.track(ctx, f, owner.GetNamespace()); cached == nil {
		return err
	}
	informer, err := c.caches.mgr.GetCache().GetInformer(ctx, owner)
	if err != nil {
		return err
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{DeleteFunc: func(obj any) {
		name, _ := toolscache.DeletionHandlingObjectToName(obj)
		c.owners.forget(name.AsNamespacedName())
	}})
	return err
}

func (o *owners) forget(owner client.ObjectKey) {
	o.mu.Lock()
	clusters := o.clusters[owner]
	delete(o.clusters, owner)
	o.mu.Unlock()
	for cluster := range clusters {
		cluster.forget(owner)
	}
	o.rollouts.Delete(owner)
	o.stalls.Delete(owner)
	o.stocks.Delete(owner)
	o.writeFailures.Delete(owner)
}
