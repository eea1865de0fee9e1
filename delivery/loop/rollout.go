package loop

import (
	"context"
	"slices"

	"github.com/settle/settle"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/rollout"
)

// Parent is the object that stores a rollout's state, with its children.
type Parent interface {
	// Observe reads the targets and the children: from the API server if fresh is set, and
	// otherwise from a cache.
	Observe(ctx context.Context, fresh bool) (delivery.FleetSnapshot, error)
	// Changes works out how the children that it last observed differ from a decision's Assign
	// and Remove, and writes nothing. It returns nil if they do not.
	Changes(d delivery.FleetDecision) (write func(context.Context) error, err error)
	// Store is as [Owner.Store]. It also records the decision's Events.
	Store(ctx context.Context, d delivery.FleetDecision, always bool) error
	// SetFinalizer is as [Owner.SetFinalizer].
	SetFinalizer(ctx context.Context, name string, present bool) error
}

// Fleet is one reconcile of a parent.
type Fleet struct {
	Engine *delivery.Fleet
	Clock  settle.Clock
	// State is the stored one.
	State  rollout.State
	Parent Parent
}

// RollOut steps the rollout, stores its state, and then writes to the children. It returns when
// to reconcile again. An error is that of the parent, or an [InvalidError].
func RollOut(ctx context.Context, fleet Fleet) (settle.Next, error) {
	s, d, err := fleet.decide(ctx, false)
	if err == nil && d.NeedsFresh {
		s, d, err = fleet.decide(ctx, true)
	}
	if err != nil {
		return settle.Never(), err
	}
	write, err := fleet.Parent.Changes(d)
	if err != nil {
		return settle.Never(), InvalidError{err}
	}
	if write != nil && d.Progress.Activity == settle.Done {
		d.Progress = settle.Progress{Activity: settle.Working, Reason: delivery.ReasonDelivering}
	}
	if d.Finalizer && !s.Deleting && (!s.HasFinalizer || !s.HasOrphanTrace) {
		err = fleet.Parent.SetFinalizer(ctx, delivery.FinalizerOf(s.Kind), true)
	}
	// The write is needed even if nothing has changed: a stale parent then meets a conflict.
	if err == nil {
		err = fleet.Parent.Store(ctx, d, write != nil)
	}
	if err == nil && write != nil {
		err = write(ctx)
	}
	if err == nil && !d.Finalizer && s.HasFinalizer {
		err = fleet.Parent.SetFinalizer(ctx, delivery.FinalizerOf(s.Kind), false)
	}
	return d.Next, err
}

func (f Fleet) decide(ctx context.Context, fresh bool) (s delivery.FleetSnapshot, d delivery.FleetDecision, err error) {
	if s, err = f.Parent.Observe(ctx, fresh); err != nil {
		return s, d, err
	}
	s.Fresh = fresh
	f.State.Adopt(s.Owner)
	if d, err = f.Engine.Step(f.State, s); err != nil {
		return s, d, InvalidError{err}
	}
	// No event need say that an unreachable target is back.
	if slices.ContainsFunc(s.Targets, func(t rollout.Target) bool { return t.Unreachable }) {
		d.Next = settle.Earliest(d.Next, settle.At(f.Clock.Now().Add(soon)))
	}
	return s, d, nil
}
