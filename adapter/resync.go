package adapter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/settle/settle"
	"github.com/settle/settle/drift"
)

// Resync describes something to keep as an object's spec says, such as a cloud bucket.
type Resync struct {
	// Policy says how often to check.
	Policy drift.Policy
	// PolicyPath, such as "spec.drift", starts the field paths in errors about Policy.
	PolicyPath string
	// State and Conditions point into the object's status.
	State      *drift.State
	Conditions *[]metav1.Condition

	// Check returns the paths that differ from the spec, or none.
	Check func(context.Context) (paths []string, err error)
	// Heal makes the thing as the spec says. With nil, drift is only reported.
	Heal func(context.Context) error
	// Owns has an empty list of each kind that the controller Owns. A change to such an
	// object that this one controls makes a check due.
	Owns []client.ObjectList
}

// ErrPending is what a [Resync.Check] returns, perhaps wrapped, while the thing is still changing, as a
// database that is being created is. It is then checked again after the policy's pendingInterval.
var ErrPending = errors.New("it is still changing")

// Resync checks when a check is due, stores the result, and heals. A check is due at
// the policy's period, and when the spec changes. Ready is False while checks fail.
//
// An error from Check or Heal is retried with the policy's failureBackoff. Wrap one that
// no retry cures in [reconcile.TerminalError]. If the service asks you to slow down, return
// [apierrors.NewTooManyRequests], and nothing is checked until the wait has passed.
func (c *Controller) Resync(ctx context.Context, obj client.Object, r Resync) (reconcile.Result, error) {
	if r.State == nil || r.Check == nil {
		return reconcile.Result{}, errors.New("resync: set State and Check")
	}
	if obj.GetDeletionTimestamp() != nil {
		return reconcile.Result{}, nil
	}
	if r.Heal == nil {
		r.Policy.Mode = drift.ModeObserve
	}
	engine, err := drift.New(r.Policy, c.options.Clock)
	if err != nil {
		return c.Refuse(ctx, obj, r.Conditions, under(r.PolicyPath, r.Policy, err))
	}
	snapshot := drift.SnapshotOf(obj)
	snapshot.Kind, snapshot.StartedAt, snapshot.Revision = c.kindOf(obj).Kind, c.startedAt(), strconv.FormatInt(obj.GetGeneration(), 10)
	snapshot.Requested = false // That label would have to be removed afterwards. The annotation still works.
	if snapshot.Watched, err = c.versionsOfOwned(ctx, obj, r.Owns); err != nil {
		return reconcile.Result{}, err
	}

	state := *r.State
	state.Adopt(obj.GetUID())
	d, err := engine.Step(state, snapshot)
	if err == nil && d.Check {
		paths, checkErr := r.Check(ctx)
		snapshot.Result = resultOf(d.ID, paths, checkErr)
		d, err = engine.Step(state, snapshot)
	}
	if err != nil {
		return c.Refuse(ctx, obj, r.Conditions, err)
	}
	result, err := c.persistDrift(ctx, obj, r, d)
	if err != nil || !d.Heal {
		return result, err
	}

	healErr := r.Heal(ctx)
	if healErr == nil {
		return result, nil
	}
	snapshot.Result = resultOf(d.ID, nil, healErr)
	if d, err = engine.Step(d.State, snapshot); err != nil {
		return reconcile.Result{}, err
	}
	return c.persistDrift(ctx, obj, r, d)
}

// resultOf is [drift.Compared], but knows the errors by which Kubernetes programs say
// that a retry is useless, or must wait.
func resultOf(id string, paths []string, err error) drift.Result {
	result := drift.Compared(id, paths, err)
	seconds, _ := apierrors.SuggestsClientDelay(err)
	switch {
	case errors.Is(err, ErrPending):
		result.Outcome = drift.Pending
	case errors.Is(err, reconcile.TerminalError(nil)):
		result.Outcome = drift.Terminal
	case apierrors.IsTooManyRequests(err):
		result.Outcome, result.RetryAfter = drift.Throttled, time.Duration(max(seconds, 0))*time.Second
	}
	return result
}

func (c *Controller) persistDrift(ctx context.Context, obj client.Object, r Resync, d drift.Decision) (reconcile.Result, error) {
	if d.Progress.Reason == drift.ReasonCheckFailed {
		d.Progress.Activity = settle.Stuck // The check is all that says that the thing works.
	}
	*r.State = d.State
	return c.Persist(ctx, obj, r.Conditions, d.Next, d.Progress)
}

// versionsOfOwned returns text that changes with any object that the owner controls.
func (c *Controller) versionsOfOwned(ctx context.Context, owner client.Object, kinds []client.ObjectList) (string, error) {
	if len(kinds) == 0 {
		return "", nil
	}
	var versions []string
	for _, kind := range kinds {
		list := kind.DeepCopyObject().(client.ObjectList)
		if err := c.List(ctx, list, client.InNamespace(owner.GetNamespace()), client.UnsafeDisableDeepCopy); err != nil {
			return "", err
		}
		for _, obj := range itemsOf(list) {
			if metav1.IsControlledBy(obj, owner) {
				versions = append(versions, string(obj.GetUID())+"="+obj.GetResourceVersion())
			}
		}
	}
	slices.Sort(versions)
	return fmt.Sprint(versions), nil
}
