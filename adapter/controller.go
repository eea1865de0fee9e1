package adapter

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/settle/settle"
	"github.com/settle/settle/consistency"
)

const (
	// probeInterval is how often a cluster is asked for what no event would tell.
	probeInterval = 2 * time.Second
	// requestTimeout bounds each call of ours. It is below prune's applyTimeout.
	requestTimeout = 30 * time.Second
)

// Options configure a [Controller]. The zero value suits most.
type Options struct {
	// Clock gives the time for every decision. The default is the system's.
	Clock settle.Clock
	// Consistency configures the guard against stale caches.
	Consistency consistency.Policy
	// Manager names the field manager of applies, and the source of Events. The
	// default is the controller's name.
	Manager string
	// RestoreToken, when it has a new value, puts every delivery into recovery.
	RestoreToken string
}

// Controller is the manager's client, made to remember what each reconcile writes.
// It is safe for concurrent use.
type Controller struct {
	client.Client
	name    string
	options Options
	events  events.EventRecorder
	caches  *caches
	owners  owners
	// contents remembers the JSON that each ref names.
	contents *utilcache.Expiring
	// hub is nil unless Run made the manager.
	hub *hub
	// startedAt is the time of the first reconcile, when this replica began to lead.
	startedAt       func() time.Time
	countersStarted sync.Once
	// life ends when the manager stops.
	life context.Context
	end  func()
	// stop takes an error with which to end the manager.
	stop chan error
}

// New returns the client for one controller. The name labels its metrics. A bad
// option is reported when the manager starts.
func New(mgr manager.Manager, name string, options Options) *Controller {
	if options.Clock == nil {
		options.Clock = settle.ClockFunc(time.Now)
	}
	options.Manager = cmp.Or(options.Manager, name)
	c := &Controller{
		Client: mgr.GetClient(), name: name, options: options, events: mgr.GetEventRecorder(options.Manager),
		startedAt: sync.OnceValue(options.Clock.Now), stop: make(chan error, 1), contents: utilcache.NewExpiring(),
		owners: owners{followed: map[form]bool{}, clusters: map[client.ObjectKey]map[*Cluster]bool{}},
	}
	c.life, c.end = context.WithCancel(context.Background())
	if kept, ok := mgr.(hubManager); ok {
		c.hub = kept.hub
	}
	store, err := consistency.New(options.Consistency, options.Clock)
	if err != nil {
		c.fail(options.Consistency.Validate(field.NewPath("options", "consistency")).ToAggregate())
		store, _ = consistency.New(consistency.Policy{}, options.Clock)
	}
	c.caches = &caches{mgr: mgr, store: store, options: options, kinds: map[form]*tracked{}}
	export(c)
	_ = mgr.Add(background(c.run)) // It fails only once the manager has stopped.
	return c
}

// background is work that a manager runs whether or not it leads.
type background func(context.Context) error

func (b background) Start(ctx context.Context) error { return b(ctx) }
func (background) NeedLeaderElection() bool          { return false }

func (c *Controller) run(ctx context.Context) error {
	// Another replica may lead next.
	defer c.end()
	defer c.owners.rollouts.Clear()
	defer c.owners.stalls.Clear()
	for sweep := time.Tick(time.Minute); ; {
		select {
		case <-ctx.Done():
			return nil
		case err := <-c.stop:
			return err
		case <-sweep:
			c.caches.store.Sweep()
		}
	}
}

// fail ends the manager with the first error that it is given.
func (c *Controller) fail(err error) {
	select {
	case c.stop <- err:
	default:
	}
}

// ownerKey is the key of a reconcile's [consistency.Owner] in its context.
type ownerKey struct{ *Controller }

// Guard returns a reconciler that calls r only when the caches show all that earlier
// reconciles of the same object wrote through c.
//
// A conflict with a newer version of an object is retried quietly, up to five times in a
// row. A conflict between field managers is returned at once, since no retry resolves it.
//
// If the cluster goes back in time, the caches may be wrong for good, so the manager
// is stopped with an error. [Run] then starts a new one.
func (c *Controller) Guard(r reconcile.Reconciler) reconcile.Reconciler {
	// It gives no wait once an object has had too many conflicts in a row.
	conflicts := workqueue.NewTypedItemFastSlowRateLimiter[reconcile.Request](time.Second, 0, quietConflicts)
	return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		owner := consistency.Owner{Namespace: req.Namespace, Name: req.Name}
		if d := c.caches.store.EnsureReady(owner); !d.Ready() {
			return c.hold(d)
		}
		result, err := r.Reconcile(context.WithValue(ctx, ownerKey{c}, owner), req)
		if errors.Is(err, errCacheStuck) && c.hub != nil {
			c.fail(err)
		}
		wait := time.Second
		if apierrors.IsConflict(err) {
			wait = conflicts.When(req)
		} else {
			conflicts.Forget(req)
		}
		if wait > 0 && passesByItself(err) {
			return reconcile.Result{RequeueAfter: wait}, nil
		}
		return result, err
	})
}

func (c *Controller) hold(d consistency.Decision) (reconcile.Result, error) {
	if d.Progress.Activity != settle.Stuck {
		return c.result(d.Next), nil
	}
	err := errors.New(d.Progress.Message)
	if c.hub != nil {
		c.hub.note(d.Rewinds)
	}
	// A cache that is only slow is worth replacing where that needs no restart.
	if c.hub != nil || d.Verdict == consistency.Rewound {
		c.fail(err)
	}
	return reconcile.Result{}, err
}

func (c *Controller) result(next settle.Next) reconcile.Result {
	return reconcile.Result{RequeueAfter: next.After(c.options.Clock.Now())}
}
