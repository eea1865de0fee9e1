package adapter

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/settle/settle"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/delivery/loop"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/object"
)

// Delivery describes the objects that an owner keeps in a cluster.
type Delivery struct {
	// Cluster is where they go.
	Cluster *Cluster
	// Objects are all of them, typed or unstructured. What is left out is pruned. A
	// typed custom resource needs its TypeMeta, or a place in the manager's scheme.
	Objects []runtime.Object
	// Namespace, if set, is given to each object that has none, and whose kind is namespaced.
	Namespace string
	// Policy says how they are judged and kept in place.
	Policy delivery.Policy
	// PolicyPath, such as "spec.delivery", starts the field paths in errors about Policy.
	PolicyPath string
	// State and Conditions point into the owner's status.
	State      *delivery.State
	Conditions *[]metav1.Condition

	// Assignment is set if the owner is a child in a [Rollout].
	Assignment *delivery.Assignment
	// Labels mark the objects as ours. The default is those of [delivery.SnapshotOf].
	Labels map[string]string
	// Checks, such as Sveltos's validateHealths, must pass too. Each selects its own objects in
	// Cluster, whether or not they were delivered, and its metric queries go to Prometheus.
	Checks *health.Suite
	// Health replaces the built-in rules for the delivered objects.
	Health func(context.Context, health.Snapshot) health.Report

	// Observed, if set, may copy from the live objects to the owner's status, such as a Service's
	// address. It is called just before the status is written, if the cluster answers.
	Observed func(delivery.Live)

	// Prometheus, if set, answers for alerts and for the policy's metric rules.
	Prometheus *Prometheus
	// Match holds the labels that tell this target's alerts and series from the others'.
	// See [Prometheus.Alerts] and [Prometheus.Metrics].
	Match map[string]string
}

// Deliver applies the objects, waits until they work, watches their health, heals them
// and prunes those that were dropped. Package delivery says how. Call it for an owner that is
// being deleted too: under onDelete: Remove it then removes the objects, and of Objects reads only the hooks.
//
// In a controller, it returns if the cluster is slow to answer, and the next reconcile carries on.
// So do not change Objects afterwards.
func (c *Controller) Deliver(ctx context.Context, owner client.Object, job Delivery) (reconcile.Result, error) {
	switch {
	case job.Cluster == nil || job.State == nil:
		return reconcile.Result{}, errors.New("delivery: set Cluster and State")
	case owner.GetDeletionTimestamp() != nil && !delivery.SnapshotOf(owner, c.kindOf(owner)).HasFinalizer:
		return reconcile.Result{}, nil
	}
	conn := c.connectionFor(ctx, owner, job.Cluster)
	if conn.elsewhere {
		return reconcile.Result{}, nil
	}
	watcher := monitoring{job.Prometheus, job.Match}
	if err := watcher.validate(job.Policy.Assessment, pathOf(job.PolicyPath).Child("assessment"), job.Checks); err != nil && owner.GetDeletionTimestamp() == nil {
		return c.Refuse(ctx, owner, job.Conditions, err)
	}
	engine, err := delivery.New(job.Policy, c.options.Clock)
	if err != nil {
		return c.Refuse(ctx, owner, job.Conditions, under(job.PolicyPath, job.Policy, err))
	}
	if err := c.completeDeleted(ctx, owner); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	c.countersStarted.Do(c.startCounters)

	key := client.ObjectKeyFromObject(owner)
	t := ticket{key: fmt.Sprint(key, job.Labels), controller: c, wake: conn.watches.waker(key)}
	return conn.deliveries.run(ctx, conn.link, t, owner.GetResourceVersion, deliveryRun{c, job, owner}, func(ctx context.Context, run *deliveryRun, await func(func())) (reconcile.Result, error) {
		snapshot := c.snapshotOf(owner, job)
		var tellAgain func()
		snapshot.ClusterIsBack, tellAgain = job.Cluster.isBackFor(key)
		cluster := conn.visit(key, c.options.Manager, snapshot.Labels)
		defer conn.watches.leave(cluster)
		if job.Namespace != "" {
			await(func() { snapshot.Objects = cluster.inNamespace(ctx, job.Namespace, snapshot.Objects) })
		}
		var tally loop.Tally
		next, err := loop.Deliver(ctx, loop.Target{
			Engine: engine, Clock: c.options.Clock, State: *run.job.State, Snapshot: snapshot,
			Owner: run, Cluster: awaited{cluster, await}, Monitoring: awaitedMonitoring{watcher, await}, Tally: &tally,
			Checks: job.Checks, Failed: reports{&conn.failedChecks, reportKey{controller: c, owner: t.key, generation: owner.GetGeneration()}},
		})
		if err != nil {
			tellAgain() // The stored breaker may still be open.
		}
		heals.WithLabelValues(c.name).Add(float64(tally.Healed))
		prunes.WithLabelValues(c.name).Add(float64(tally.Pruned))
		return c.outcome(ctx, run.owner, run.job.Conditions, next, err)
	})
}

// Preview returns what Deliver would create, change, recreate, release and delete, and what would
// be refused. It reads each object and makes dry runs, and writes nothing. It needs no Conditions.
func (c *Controller) Preview(ctx context.Context, owner client.Object, job Delivery) (delivery.Preview, error) {
	if job.Cluster == nil || job.State == nil {
		return delivery.Preview{}, errors.New("delivery: set Cluster and State")
	}
	engine, err := delivery.New(job.Policy, c.options.Clock)
	if err != nil {
		return delivery.Preview{}, under(job.PolicyPath, job.Policy, err)
	}
	snapshot := c.snapshotOf(owner, job)
	cluster := job.Cluster.connection().visit(client.ObjectKeyFromObject(owner), c.options.Manager, snapshot.Labels)
	if cluster.previews = true; job.Namespace != "" {
		snapshot.Objects = cluster.inNamespace(ctx, job.Namespace, snapshot.Objects)
	}
	return loop.Preview(ctx, loop.Target{Engine: engine, Clock: c.options.Clock, State: *job.State, Snapshot: snapshot, Cluster: cluster})
}

// outcome turns the end of a loop into that of a reconcile.
func (c *Controller) outcome(ctx context.Context, obj client.Object, conditions *[]metav1.Condition, next settle.Next, err error) (reconcile.Result, error) {
	switch {
	case errors.As(err, new(loop.InvalidError)):
		return c.Refuse(ctx, obj, conditions, err)
	case err != nil:
		return reconcile.Result{}, err
	}
	return c.result(next), nil
}

func (c *Controller) snapshotOf(owner client.Object, job Delivery) delivery.Snapshot {
	s := delivery.SnapshotOf(owner, c.kindOf(owner))
	s.StartedAt, s.Health, s.HasAlerts = c.startedAt(), job.Health, monitoring{job.Prometheus, job.Match}.hasAlerts()
	s.RestoreToken, s.Rewind = c.options.RestoreToken, c.hub.lastRewind()
	// A cache may strip managedFields, and then does not show the trace that came with the finalizer.
	s.HasOrphanTrace = s.HasOrphanTrace || len(owner.GetManagedFields()) == 0
	s.Manager, s.Objects = c.options.Manager, make([]runtime.Object, 0, len(job.Objects))
	if job.Labels != nil {
		s.Labels = job.Labels
	}
	if job.Assignment != nil {
		// Until its parent adopts a restored child, only the lack of a reference shows it.
		s.Assignment = job.Assignment.DeepCopy()
		s.Assignment.Orphaned = s.Assignment.Orphaned || metav1.GetControllerOf(owner) == nil
	}
	for _, obj := range job.Objects {
		// The engine knows Kubernetes's own types.
		if !object.IsNil(obj) && object.GVK(obj).Version == "" {
			if kind, err := c.GroupVersionKindFor(obj); err == nil {
				obj = obj.DeepCopyObject()
				obj.GetObjectKind().SetGroupVersionKind(kind)
			}
		}
		s.Objects = append(s.Objects, obj)
	}
	return s
}

// deliveryRun is the owner of one call of Deliver.
type deliveryRun struct {
	c     *Controller
	job   Delivery
	owner client.Object
}

func (r *deliveryRun) Store(ctx context.Context, d delivery.Decision, always bool) error {
	for _, failure := range d.State.Failures {
		if !slices.ContainsFunc(r.job.State.Failures, func(old delivery.Failure) bool { return old.Ref == failure.Ref && old.Tries == failure.Tries }) {
			log.FromContext(ctx).Error(errors.New(failure.Message), "A write failed", "cluster", r.job.Cluster.name)
		}
	}
	assessed, was := r.job.State.Assessment, readyOf(ptr.Deref(r.job.Conditions, nil))
	if *r.job.State = d.State; r.job.Observed != nil && d.State.ReadError == "" && r.owner.GetDeletionTimestamp() == nil {
		r.job.Observed(d.Live)
	}
	err := r.c.persist(ctx, statusWrite{
		obj: r.owner, conditions: r.job.Conditions, progress: []settle.Progress{d.Progress},
		always: always, quiet: r.job.Assignment != nil,
	})
	if err == nil {
		r.c.countVerdict(assessed, d.State.Assessment)
		r.c.countRefusal(was, d.Progress)
	}
	return err
}

func (r *deliveryRun) SetFinalizer(ctx context.Context, name string, present bool) error {
	return r.c.setFinalizer(ctx, r.owner, r.job.Conditions, name, present)
}

// Confirm looks for a restore that is only a moment old. The cluster would not refuse a write from a lost history.
func (r *deliveryRun) Confirm(ctx context.Context) error { return r.c.hub.probe(ctx) }

func (r *deliveryRun) Announce(reason, message string) {
	eventType := corev1.EventTypeNormal
	if reason == loop.EventUnhealthy {
		eventType = corev1.EventTypeWarning
	}
	r.c.event(r.owner, eventType, reason, "Deliver", message)
}
