package adapter

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/settle/settle"
	"github.com/settle/settle/delivery"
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

func (r *rolloutRun[C, Content]) shownFailure() (failure writeFailure, shows bool) {
	stored, _ := r.owners.writeFailures.Load(client.ObjectKeyFromObject(r.parent))
	failure, shows = stored.(writeFailure)
	return failure, shows && failure.generation == r.parent.GetGeneration()
}

// showFailures brings the conditions that were stored up to date with the writes that followed.
func (r *rolloutRun[C, Content]) showFailures(ctx context.Context) error {
	// A server's words may differ at each try, and each new message causes another reconcile.
	const steady = 30 * time.Second
	key, now := client.ObjectKeyFromObject(r.parent), r.options.Clock.Now()
	shown, shows := r.shownFailure()
	switch i := slices.IndexFunc(r.failures, writeFailure.isNews); {
	case i >= 0 && (!shows || now.Sub(shown.at) >= steady):
		failure := r.failures[i]
		failure.at, failure.generation = now, r.parent.GetGeneration()
		r.owners.writeFailures.Store(key, failure)
		r.expire(ctx, r.parent)
	case len(r.failures) == 0 && shows && !r.gaveUpOn(shown.target):
		r.owners.writeFailures.Delete(key)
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
