package adapter

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/settle/settle"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/delivery/loop"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/rollout"
)

// A writeFailure is about a parent's child or its content. The parent stores its status before it
// writes those, so it remembers a failure for its next reconcile. Its conditions would flap otherwise.
type writeFailure struct {
	err error
	// reason is that of a refusal which the error does not show, and target is empty for content.
	reason, target string
	// These say when it was first shown, and to which spec of the parent.
	at         time.Time
	generation int64
}

// isNews is false if the object has only changed or gone since it was read.
func (f writeFailure) isNews() bool { return !passesByItself(f.err) && !apierrors.IsNotFound(f.err) }

func (f writeFailure) progress() settle.Progress {
	p := settle.Progress{Activity: settle.Working, Reason: delivery.ReasonRetrying, Message: text.Clip(f.err.Error(), text.MaxMessage/2)}
	if f.reason != "" || apierrors.IsInvalid(f.err) || apierrors.IsBadRequest(f.err) || apierrors.IsForbidden(f.err) {
		p.Activity, p.Reason = settle.Stuck, cmp.Or(f.reason, delivery.ReasonRefused)
	}
	return p
}

// err joins the failures of this reconcile.
func (r *rolloutRun[C, Content]) err() error {
	var errs []error
	for _, failure := range r.failures {
		errs = append(errs, failure.err)
	}
	return errors.Join(errs...)
}

// withoutWanted deals with an error that keeps the wanted revision from being stored. A run that is
// under way can then still fail and roll back, but it starts no more targets on its own revision.
func (r *rolloutRun[C, Content]) withoutWanted(ctx context.Context, s delivery.FleetSnapshot, err error) (delivery.FleetSnapshot, error) {
	failure, run := writeFailure{err: err}, r.job.State
	switch {
	case !failure.isNews() || errors.As(err, new(loop.InvalidError)):
		return s, err
	case errors.Is(err, errNameLost):
		failure.reason = ReasonContentMissing
	// Content that the status holds would be lost by a step, unless it is in Secrets too.
	case r.job.Revision != "" && r.job.Revision != run.Revision && r.shelf.refOf(run.Revision) != "" && len(ptr.Deref(r.job.Contents, nil)) == 0:
		s.Revision, s.Targets, r.failures = run.Revision, slices.Clone(s.Targets), []writeFailure{failure}
		for i := range s.Targets {
			s.Targets[i].Paused = s.Targets[i].Paused || run.Stop.Reason == "" || run.RetryToken != cmp.Or(r.job.Policy.RetryToken, run.RetryToken)
		}
		r.remember(ctx, failure)
		return s, nil
	}
	// The first error is the one to report.
	_ = r.persist(ctx, statusWrite{obj: r.parent, conditions: r.job.Conditions, progress: []settle.Progress{failure.progress()}})
	return s, err
}

func (r *rolloutRun[C, Content]) shownFailure() (failure writeFailure, shows bool) {
	stored, _ := r.owners.writeFailures.Load(client.ObjectKeyFromObject(r.parent))
	failure, shows = stored.(writeFailure)
	return failure, shows && failure.generation == r.parent.GetGeneration()
}

// remember makes a failure the one to show, and reports whether that is a change.
func (r *rolloutRun[C, Content]) remember(ctx context.Context, failure writeFailure) bool {
	// A server's words may differ at each try, and each new message causes another reconcile.
	const steady = 30 * time.Second
	failure.at, failure.generation = r.options.Clock.Now(), r.parent.GetGeneration()
	if shown, shows := r.shownFailure(); shows && failure.at.Sub(shown.at) < steady {
		return false
	}
	r.owners.writeFailures.Store(client.ObjectKeyFromObject(r.parent), failure)
	r.expire(ctx, r.parent)
	return true
}

// showFailures brings the conditions that were stored up to date with the writes that followed.
func (r *rolloutRun[C, Content]) showFailures(ctx context.Context) error {
	shown, shows := r.shownFailure()
	switch i := slices.IndexFunc(r.failures, writeFailure.isNews); {
	case i >= 0 && r.remember(ctx, r.failures[i]):
	case len(r.failures) == 0 && shows && !r.gaveUpOn(shown.target):
		r.owners.writeFailures.Delete(client.ObjectKeyFromObject(r.parent))
	default:
		return nil
	}
	return client.IgnoreNotFound(r.storeProgress(ctx, *r.progress, false))
}

// gaveUpOn reports whether the rollout no longer tries to write a target's child. The last failure
// is then the cause of its timeout.
func (r *rolloutRun[C, Content]) gaveUpOn(target string) bool {
	failed := slices.ContainsFunc(r.job.State.Failures, func(f rollout.Failure) bool { return slices.Contains(f.Targets, target) })
	return (failed || r.job.State.InFlight(target)) && !r.written.Has(target)
}

// storeProgress stores the parent's status, with the failure that it remembers.
func (r *rolloutRun[C, Content]) storeProgress(ctx context.Context, progress settle.Progress, always bool) error {
	if failure, shows := r.shownFailure(); shows {
		first := failure.progress()
		if progress.Activity != settle.Stuck {
			progress.Activity, progress.Reason = first.Activity, first.Reason
		}
		progress.Message = text.Message(first.Message + "; " + progress.Message)
	}
	return r.persist(ctx, statusWrite{obj: r.parent, conditions: r.job.Conditions, progress: []settle.Progress{progress}, always: always})
}
