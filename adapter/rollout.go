package adapter

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/settle/settle"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/delivery/loop"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/rollout"
)

// Rollout describes a parent's fleet. C is a pointer to the type of its children, and
// Content is whatever a revision consists of, such as a list of manifests.
type Rollout[C client.Object, Content any] struct {
	// Revision is what the fleet should run, and Content what that consists of.
	Revision string
	Content  Content
	// Targets is the whole fleet. Give each its name, and any of Labels, Priority, Paused
	// and Unreachable. The child of a target that is left out is deleted.
	Targets []rollout.Target
	// Departures limits how many targets may be left out at once without an approval, by its
	// MaxCount, MaxPercent and AllowEmpty. By default that is half of them.
	Departures prune.Policy
	// Policy says in what order, and what follows a failure.
	Policy rollout.Policy
	// PolicyPath, such as "spec.rollout", starts the field paths in errors about Policy.
	PolicyPath string
	// Fallback is [rollout.Snapshot.Fallback]. Its content must be in Contents.
	Fallback string

	// State, Contents and Conditions point into the parent's status. Contents holds each
	// revision that the run may still need.
	State      *rollout.State
	Contents   *map[string]Content
	Conditions *[]metav1.Condition
	// Decided, if set, may copy more of the decision to the status before it is stored.
	Decided func(rollout.Decision)

	// Read says where a child keeps its parts.
	Read func(child C) Child[Content]
	// Write sets a child's name, and whatever else its spec takes from the parent. It is
	// called for new children and old ones, and must leave the assigned content alone.
	Write func(target string, child C)
}

// Child points into one child of a [Rollout].
type Child[Content any] struct {
	// Target is the name of its target.
	Target string
	// Assignment and Content point into its spec.
	Assignment *delivery.Assignment
	Content    *Content
	// State and Conditions are those that it passes to [Controller.Deliver].
	State      delivery.State
	Conditions []metav1.Condition
}

// RollOut hands a revision to the parent's children, as fast as the policy allows. A
// target gets its child at its first turn, in the parent's namespace. Have the parent's
// controller Own the children. RollOut does nothing for a parent that is being deleted.
func RollOut[C client.Object, Content any](ctx context.Context, c *Controller, parent client.Object, job Rollout[C, Content]) (reconcile.Result, error) {
	if job.State == nil || job.Contents == nil || job.Read == nil || job.Write == nil {
		return reconcile.Result{}, errors.New("rollout: set State, Contents, Read and Write")
	}
	if parent.GetDeletionTimestamp() != nil {
		return reconcile.Result{}, nil
	}
	engine, err := delivery.NewFleet(job.Policy, c.options.Clock)
	if err != nil {
		return c.Refuse(ctx, parent, job.Conditions, under(job.PolicyPath, job.Policy, err))
	}
	run := &rolloutRun[C, Content]{Controller: c, job: job, parent: parent}
	next, err := loop.RollOut(ctx, loop.Fleet{Engine: engine, Clock: c.options.Clock, State: *job.State, Parent: run})
	return c.outcome(ctx, parent, job.Conditions, next, err)
}

// rolloutRun is the parent and the children of one call of RollOut.
type rolloutRun[C client.Object, Content any] struct {
	*Controller
	job    Rollout[C, Content]
	parent client.Object
	// children are by target name.
	children map[string]C
}

func (*rolloutRun[C, Content]) newChild() C {
	return reflect.New(reflect.TypeFor[C]().Elem()).Interface().(C)
}

// label names the parent on its children. Unlike an owner's UID, it survives a restore.
func (r *rolloutRun[C, Content]) label() labels.Set {
	kind := r.kindOf(r.parent)
	key := kind.Group + "/" + strings.ToLower(kind.Kind)
	return labels.Set{key: delivery.SnapshotOf(r.parent, kind).Labels[key]}
}

func (r *rolloutRun[C, Content]) Observe(ctx context.Context, fresh bool) (s delivery.FleetSnapshot, err error) {
	f, err := formOf(r.newChild(), r.Client)
	if err != nil {
		return s, err
	}
	_, list, err := f.empty(r.Scheme())
	if err != nil {
		return s, err
	}
	var reader client.Reader = r.Controller
	if fresh {
		reader = r.caches.mgr.GetAPIReader()
	}
	if err := reader.List(ctx, list, client.InNamespace(r.parent.GetNamespace()), client.MatchingLabels(r.label())); err != nil {
		return s, err
	}
	s.Snapshot = rollout.Snapshot{Owner: r.parent.GetUID(), Revision: r.job.Revision, Targets: r.job.Targets, Fallback: r.job.Fallback}
	s.Departures = r.job.Departures
	s.ApprovalKey, s.Approval = delivery.ApprovalOf(r.parent, r.kindOf(r.parent))
	s.Children, r.children = map[string]delivery.Child{}, map[string]C{}
	for _, item := range itemsOf(list) {
		child := r.job.Read(item.(C))
		r.children[child.Target] = item.(C)
		s.Children[child.Target] = delivery.Child{
			UID: item.GetUID(), Generation: item.GetGeneration(), Assignment: *child.Assignment, State: child.State, Conditions: child.Conditions,
			Deleting: item.GetDeletionTimestamp() != nil,
		}
	}
	return s, nil
}

func (r *rolloutRun[C, Content]) contents(d delivery.FleetDecision) map[string]Content {
	return delivery.Keep(*r.job.Contents, d.Keep, r.job.Revision, r.job.Content)
}

func (r *rolloutRun[C, Content]) Changes(d delivery.FleetDecision) (func(context.Context) error, error) {
	write, err := r.changes(d.Assign, r.contents(d))
	if err != nil || len(write)+len(d.Remove) == 0 {
		return nil, err
	}
	return func(ctx context.Context) error { return errors.Join(r.write(ctx, write), r.remove(ctx, d.Remove)) }, nil
}

func (r *rolloutRun[C, Content]) Store(ctx context.Context, d delivery.FleetDecision, always bool) error {
	*r.job.State, *r.job.Contents = d.State, r.contents(d)
	if r.job.Decided != nil {
		r.job.Decided(d.Decision)
	}
	if err := r.persist(ctx, statusWrite{obj: r.parent, conditions: r.job.Conditions, progress: []settle.Progress{d.Progress}, always: always}); err != nil {
		return err
	}
	r.announce(d.Events)
	return nil
}

// changes returns the children that differ from what they should be.
func (r *rolloutRun[C, Content]) changes(assign map[string]delivery.Assignment, contents map[string]Content) (write []C, err error) {
	label := r.label()
	for _, target := range r.job.Targets {
		old, exists := r.children[target.Name]
		next, assigned := assign[target.Name]
		var child C
		switch {
		case exists:
			child = old.DeepCopyObject().(C)
		case assigned:
			child = r.newChild()
			child.SetNamespace(r.parent.GetNamespace())
		default:
			continue
		}

		r.job.Write(target.Name, child)
		parts := r.job.Read(child)
		if assigned && next.Revision != parts.Assignment.Revision {
			var kept bool
			if *parts.Content, kept = contents[next.Revision]; !kept {
				// A lost revision must not pass for an empty one.
				return nil, fmt.Errorf("the status lacks the content of revision %s; change the spec to what the fleet should run", next.Revision)
			}
		}
		if assigned {
			*parts.Assignment = next
		}
		parts.Assignment.Orphaned = parts.Assignment.Orphaned || exists && !metav1.IsControlledBy(old, r.parent)
		child.SetLabels(labels.Merge(child.GetLabels(), label))
		if err := controllerutil.SetControllerReference(r.parent, child, r.Scheme()); err != nil {
			return nil, err
		}
		if !exists || !reflect.DeepEqual(old, child) && !sameJSON(old, child) {
			write = append(write, child)
		}
	}
	return write, nil
}

// announce records the run's Events. It leaves out each target's start and finish, which
// would cost two more writes for each, and the end of the run, which Ready already reports.
func (r *rolloutRun[C, Content]) announce(events []rollout.Event) {
	for _, event := range events {
		eventType := corev1.EventTypeWarning
		switch event.Type {
		case rollout.EventStarted, rollout.EventFinished, rollout.EventCompleted, rollout.EventRolledBack:
			continue
		case rollout.EventStageOpened:
			eventType = corev1.EventTypeNormal
		}
		// The stage in the action keeps the events of one step from being merged.
		r.event(r.parent, eventType, string(event.Type), strings.TrimSpace("RollOut "+event.Stage), event.String())
	}
}

// write creates and updates children. A write fails if the child has changed since the step
// saw it, and the next step then asks again.
func (r *rolloutRun[C, Content]) write(ctx context.Context, write []C) error {
	var errs []error
	for _, child := range write {
		var err error
		if child.GetResourceVersion() == "" {
			err = r.Create(ctx, child, strict)
		} else {
			err = r.Update(ctx, child, strict)
		}
		if lacksField(err) {
			err = outdated(r.kindOf(child).Kind, err)
			r.event(r.parent, corev1.EventTypeWarning, ReasonOutdatedCRD, "RollOut", err.Error())
			return err
		}
		if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) {
			r.event(r.parent, corev1.EventTypeWarning, delivery.ReasonRefused, "RollOut", err.Error())
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (r *rolloutRun[C, Content]) remove(ctx context.Context, targets []string) error {
	for _, target := range targets {
		uid := r.children[target].GetUID()
		if err := r.Delete(ctx, r.children[target], client.Preconditions{UID: &uid}); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
