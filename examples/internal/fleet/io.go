package fleet

import (
	"context"
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/health"
)

// parentIO is what the loop needs for one reconcile of the parent.
type parentIO struct {
	c        *controller
	obj      *parent
	children map[string]*child
}

func (p *parentIO) Observe(_ context.Context, fresh bool) (delivery.FleetSnapshot, error) {
	if p.children = p.c.hub.children.objects; !fresh {
		p.children = p.c.world.list(p.c.children.objects)
	}
	return p.c.world.fleet(p.obj, p.children), nil
}

func (p *parentIO) Changes(d delivery.FleetDecision) (func(context.Context) error, error) {
	if len(d.Assign) == 0 {
		return nil, nil
	}
	return func(context.Context) error {
		for _, name := range slices.Sorted(maps.Keys(d.Assign)) {
			given := *p.children[name]
			given.Spec.Assignment = d.Assign[name]
			if err := write(p.c, p.obj, p.c.hub.children, &given, p.c.hub.children.updateSpec); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

// SetFinalizer is never called, since no simulated child has one.
func (*parentIO) SetFinalizer(context.Context, string, bool) error { return errors.ErrUnsupported }

func (p *parentIO) Store(_ context.Context, d delivery.FleetDecision, always bool) error {
	c, obj := p.c, p.obj
	conditions, changed := settle.Conditions(obj.Status.Conditions, obj.Generation, c.world.Now(), d.Progress)
	if !changed && !d.Changed && !always && d.State.Owner == obj.Status.Rollout.Owner {
		return nil
	}
	before, _ := settle.ProgressOf(obj.Status.Conditions, obj.Generation)
	obj.Status = parentStatus{Rollout: d.State, Conditions: conditions}
	if err := write(c, obj, c.hub.parents, obj, c.hub.parents.updateStatus); err != nil {
		return err
	}
	c.announceRollout(before, d)
	return nil
}

// childIO is what the loop needs for one reconcile of a child.
type childIO struct {
	c   *controller
	obj *child
}

func (io childIO) Store(_ context.Context, d delivery.Decision, always bool) error {
	c, obj, before := io.c, io.obj, io.obj.Status.State
	conditions, changed := settle.Conditions(obj.Status.Conditions, obj.Generation, c.world.Now(), d.Progress)
	if !changed && !d.Changed && !always {
		return nil
	}
	obj.Status = childStatus{State: d.State, Conditions: conditions}
	if err := write(c, obj, c.hub.children, obj, c.hub.children.updateStatus); err != nil {
		return err
	}
	c.announceDelivery(obj.Name, before, d)
	return nil
}

// Confirm has nothing to look for, since no restore comes in the middle of a reconcile.
func (childIO) Confirm(context.Context) error { return nil }

// SetFinalizer is never called, since the simulated children leave their objects.
func (childIO) SetFinalizer(context.Context, string, bool) error { return errors.ErrUnsupported }

func (io childIO) Announce(reason, message string) { io.c.record(io.obj.Name, reason, message) }

func (io childIO) Read(_ context.Context, refs []prune.Ref) ([]delivery.Read, bool) {
	return io.c.world.read(io.obj.Name, refs)
}

// Ping has nothing to add, since the reads of a member that is down fail.
func (childIO) Ping(context.Context) error { return nil }

func (io childIO) Write(_ context.Context, writes []delivery.Write) []delivery.Read {
	answers := make([]delivery.Read, len(writes))
	for i, w := range writes {
		if answers[i] = (delivery.Read{Ref: w.Ref, Err: io.c.ctx.Err()}); answers[i].Err == nil && !w.DryRun {
			answers[i].Err = io.c.world.write(io.obj, w)
		}
	}
	return answers
}

// List says that a member has no claims, which a prune must know. Otherwise it and Value cannot
// answer, since the simulation has neither pods nor checks.
func (childIO) List(_ context.Context, list delivery.List) delivery.Listed {
	if list.Kind.Kind == "PersistentVolumeClaim" {
		return delivery.Listed{}
	}
	return delivery.Listed{Err: errors.ErrUnsupported}
}

func (childIO) Value(context.Context, string) (float64, error) { return 0, errors.ErrUnsupported }

// Contents and Reporting know nothing, since a release has no containers, and all its kinds report.
func (childIO) Contents(_ context.Context, container prune.Ref) prune.Listing {
	return prune.Listing{Container: container}
}

func (childIO) Reporting(context.Context, schema.GroupVersionKind) health.Reporting { return 0 }

func (io childIO) Alerts(context.Context) assessment.Reading { return io.c.world.alerts(io.obj.Name) }

func (io childIO) Metrics(_ context.Context, queries []assessment.Query) []assessment.Answer {
	return io.c.world.metrics(io.obj.Name, queries)
}
