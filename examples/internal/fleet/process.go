package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/settle/settle"
	"github.com/settle/settle/consistency"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/delivery/loop"
)

// controller is one process. All that it holds is lost in a crash.
type controller struct {
	world     world
	hub       *hub
	config    Config
	startedAt time.Time
	// ctx ends when the process does.
	ctx  context.Context
	kill func()

	parents  *cache[parentSpec, parentStatus]
	children *cache[childSpec, childStatus]
	store    *consistency.Store
	delivery *delivery.Engine
}

// start runs a new controller, with a queue and caches of its own.
func (s *Sim) start() error {
	c := &controller{world: s.world, hub: s.hub, config: s.config, startedAt: s.world.Now()}
	c.ctx, c.kill = context.WithCancel(context.Background())
	var errs [2]error
	c.store, errs[0] = consistency.New(s.config.Consistency, c.world)
	c.delivery, errs[1] = delivery.New(s.config.Delivery, c.world)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	queue := newQueue(s.timeline)
	c.parents = s.hub.parents.watch(queue.add)
	c.children = s.hub.children.watch(func(name string) {
		queue.add(name)
		queue.add(parentName)
	})
	c.store.Register(consistency.Cache{Resource: s.hub.parents.kind}, c.parents)
	c.store.Register(consistency.Cache{Resource: s.hub.children.kind}, c.children)
	s.controller, s.queue = c, queue
	return nil
}

// work reconciles one name, and asks for its wake. A call that failed is tried again.
func (c *controller) work(name string) error {
	next, err := c.reconcile(name)
	wait := next.After(c.world.Now())
	var status apierrors.APIStatus
	if errors.As(err, &status) || c.ctx.Err() != nil {
		wait = 5 * time.Second
	} else if err != nil {
		return fmt.Errorf("%s at %v: %w", name, c.world.Now(), err)
	}
	c.world.sleep(name, wait)
	return nil
}

// reconcile reads no cache until the caches show this object's own writes.
func (c *controller) reconcile(name string) (settle.Next, error) {
	if d := c.store.EnsureReady(consistency.Owner{Name: name}); !d.Ready() {
		c.record(name, ReasonStaleSkip, d.Progress.Message)
		return d.Next, nil
	}
	if p, ok := c.parents.get(name); ok {
		engine, err := delivery.NewFleet(p.Spec.Rollout, c.world)
		if err != nil {
			return settle.Never(), err
		}
		return loop.RollOut(c.ctx, loop.Fleet{Engine: engine, Clock: c.world, State: p.Status.Rollout, Parent: &parentIO{c: c, obj: p}})
	}
	if obj, ok := c.children.get(name); ok && obj.Spec.Revision != "" {
		io, snapshot := childIO{c, obj}, c.world.target(obj)
		snapshot.StartedAt = c.startedAt
		return loop.Deliver(c.ctx, loop.Target{
			Engine: c.delivery, Clock: c.world, State: obj.Status.State, Snapshot: snapshot, Owner: io, Cluster: io, Monitoring: io,
		})
	}
	return settle.Never(), nil
}

// write makes a call to the hub, and has the store remember it for the owner.
func write[Spec, Status any](c *controller, owner metav1.Object, t *table[Spec, Status], obj *resource[Spec, Status], call func(*resource[Spec, Status]) error) error {
	w := consistency.Write{Owner: consistency.OwnerOf(owner), Cache: consistency.Cache{Resource: t.kind}}
	return c.store.Update(w, func() (metav1.Object, error) {
		return obj, c.world.call(obj, func() error { return call(obj) })
	})
}
