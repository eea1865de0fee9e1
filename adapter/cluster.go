package adapter

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Cluster is a cluster that receives objects. Pass it to WatchesRawSource of the one
// controller that delivers to it. It then watches what was delivered, answers reads from
// those watches, and reconciles an owner when one of its objects changes.
type Cluster struct {
	name      string
	objects   dynamic.Interface
	headers   metadata.Interface
	discovery *discovery.DiscoveryClient
	kinds     *kinds
	watches   *watches
	// listed has a *memo for each delivery.List that was asked for in the last minute.
	listed sync.Map
	// probed is nil until someone asks whether the cluster is reachable.
	probed atomic.Pointer[probe]
}

type probe struct {
	at        time.Time
	reachable bool
}

// NewCluster returns the cluster that config leads to. It makes no request. The name is for logs.
//
// A reconcile has up to 16 requests to the cluster under way. If config has a QPS or a
// RateLimiter, that limits them too. With neither, the server's priority and fairness sets the pace.
func NewCluster(name string, config *rest.Config) (*Cluster, error) {
	config = rest.CopyConfig(config)
	if config.RateLimiter == nil && config.QPS > 0 {
		config.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(config.QPS, cmp.Or(config.Burst, rest.DefaultBurst))
	}
	// The clients share that limiter. Each call has its own deadline, since a timeout would end watches.
	config.QPS, config.Timeout = -1, 0
	c := &Cluster{name: name}
	var errs [3]error
	c.objects, errs[0] = dynamic.NewForConfig(config)
	c.headers, errs[1] = metadata.NewForConfig(config)
	config.Timeout = requestTimeout
	c.discovery, errs[2] = discovery.NewDiscoveryClientForConfig(config)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, fmt.Errorf("cluster %s: %w", name, err)
	}
	c.kinds, c.watches = newKinds(c.discovery.RESTClient()), &watches{cluster: name, client: c.objects}
	return c, nil
}

// String names the cluster in a controller's log.
func (c *Cluster) String() string { return "cluster " + c.name }

// Start makes a Cluster a source of events. Its controller calls it.
func (c *Cluster) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	c.watches.start(ctx, queue)
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		if c.probed.Load() != nil {
			c.probe(ctx)
		}
	}, probeInterval)
	return nil
}

// Reachable reports whether the API server answered a moment ago. The first call asks
// it, and a cluster that is watched then keeps asking in the background.
func (c *Cluster) Reachable(ctx context.Context) bool {
	if last := c.probed.Load(); last != nil && time.Since(last.at) < requestTimeout+2*probeInterval {
		return last.reachable
	}
	return c.probe(ctx)
}

func (c *Cluster) ping(ctx context.Context) error {
	return c.discovery.RESTClient().Get().AbsPath("/version").Do(ctx).Error()
}

func (c *Cluster) probe(ctx context.Context) bool {
	err := c.ping(ctx)
	if ctx.Err() != nil {
		return false
	}
	if last := c.probed.Swap(&probe{time.Now(), err == nil}); err != nil && (last == nil || last.reachable) {
		log.Log.Error(err, "A member is unreachable", "member", c.name)
	}
	return err == nil
}
