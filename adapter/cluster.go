package adapter

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Cluster is a cluster that receives objects. Pass it to WatchesRawSource of the one
// controller that delivers to it, unless it comes from [Members]. It then watches what was
// delivered, answers reads from those watches, and reconciles an owner when one of its objects changes.
type Cluster struct {
	name string
	// changed is called when the cluster begins or ceases to answer.
	changed func()

	mu sync.Mutex
	// current is replaced when a member gets other credentials, moves to another replica, or leaves.
	current *connection
	// ctx and queue are those of the controller, or nil if none has started us.
	ctx   context.Context
	queue workqueue.TypedInterface[reconcile.Request]
	// owners are those that deliver here. One is true until it has heard that the cluster is back.
	owners map[client.ObjectKey]bool
	// probed says that someone wants to know at all times whether the cluster answers.
	probed bool
}

// NewCluster returns the cluster that config leads to. It makes no request. The name is for logs and metrics.
//
// A reconcile has up to 16 requests to the cluster under way. If config has a QPS or a
// RateLimiter, that limits them too. With neither, the server's priority and fairness sets the pace.
func NewCluster(name string, config *rest.Config) (*Cluster, error) {
	conn, err := connect(name, config)
	if err != nil {
		return nil, err
	}
	c := &Cluster{name: name, changed: func() {}, owners: map[client.ObjectKey]bool{}}
	c.use(conn)
	return c, nil
}

// String names the cluster in a controller's log.
func (c *Cluster) String() string { return "cluster " + c.name }

// Start makes a Cluster a source of events. Its controller calls it.
func (c *Cluster) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	c.start(ctx, queue)
	exportClusters(ctx, func() []*Cluster { return []*Cluster{c} })
	go wait.Until(func() {
		c.mu.Lock()
		conn, probed := c.current, c.probed
		c.mu.Unlock()
		if probed {
			conn.link.ask(0)
		}
	}, probeInterval, ctx.Done())
	return nil
}

func (c *Cluster) start(ctx context.Context, queue workqueue.TypedInterface[reconcile.Request]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ctx, c.queue = ctx, queue
	c.current.start(ctx, queue)
}

// use makes a connection the current one, and ends the one before. The owners are woken once
// the new one has answered, or has failed to.
func (c *Cluster) use(conn *connection) {
	conn.link.changed = func(err error) {
		if c.wake(err == nil); err != nil && conn.complain != nil {
			conn.complain(err)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current != nil {
		c.current.end()
	}
	if c.current = conn; c.queue != nil {
		conn.start(c.ctx, c.queue)
	}
}

func (c *Cluster) connection() *connection {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.current
}

// wake tells all the owners at once that the cluster is back, or is gone, so none waits for a breaker of its own.
func (c *Cluster) wake(answers bool) {
	c.mu.Lock()
	for owner := range c.owners {
		if c.owners[owner] = answers; c.queue != nil {
			c.queue.Add(reconcile.Request{NamespacedName: owner})
		}
	}
	c.mu.Unlock()
	c.changed()
}

// receive notes an owner, and returns the connection that it is to use.
func (c *Cluster) receive(owner client.ObjectKey) *connection {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, known := c.owners[owner]; !known {
		c.owners[owner] = false
	}
	return c.current
}

func (c *Cluster) hasOwners() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.owners) > 0
}

// isBackFor reports, once for each owner, that the cluster has begun to answer. After undo it does so again.
func (c *Cluster) isBackFor(owner client.ObjectKey) (back bool, undo func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if back = c.owners[owner]; back {
		c.owners[owner] = false
	}
	return back, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if _, known := c.owners[owner]; known && back {
			c.owners[owner] = true
		}
	}
}

// forget ends all that is kept for an owner that was deleted.
func (c *Cluster) forget(owner client.ObjectKey) {
	c.mu.Lock()
	delete(c.owners, owner)
	conn := c.current
	c.mu.Unlock()
	conn.watches.forget(owner)
}

// Reachable reports whether the API server answered a moment ago. The first call asks it, and a cluster that
// is watched then keeps asking in the background. In a controller, one that takes over a second to answer
// the first time counts as unreachable until it has, and so does one that takes over three seconds later on.
func (c *Cluster) Reachable(ctx context.Context) bool {
	c.mu.Lock()
	c.probed = true
	conn := c.current
	c.mu.Unlock()
	return conn.link.reachable(ctx)
}
