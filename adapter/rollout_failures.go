package adapter

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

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
	// since is when the writes began to fail, and at when this failure was first shown, for that spec of the parent.
	since, at  time.Time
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

// withoutWanted deals with an error that keeps the wanted revision from being stored. A run that is
// under way can then still fail and roll back, but it starts no more targets on its own revision.
func (r *rolloutRun[C, Content]) withoutWanted(ctx context.Context, s delivery.FleetSnapshot, err error) (delivery.FleetSnapshot, error) {
	failure, run := writeFailure{err: err}, r.job.State
	if !failure.isNews() || errors.As(err, new(loop.InvalidError)) {
		return s, err
	}
	if errors.Is(err, errNameLost) {
		failure.reason = ReasonContentMissing
	}
	r.failBeforeStep(ctx, failure)
	// Content that the status holds would be lost by a step, unless it is in Secrets too.
	if r.job.Revision == "" || r.job.Revision == run.Revision || r.shelf.refOf(run.Revision) == "" || len(ptr.Deref(r.job.Contents, nil)) > 0 {
		return s, err
	}
	goesOn := run.Stop.Reason == "" || run.RetryToken != cmp.Or(r.job.Policy.RetryToken, run.RetryToken)
	s.Revision, s.Targets = run.Revision, slices.Clone(s.Targets)
	for i := range s.Targets {
		s.Targets[i].Paused = s.Targets[i].Paused || goesOn
	}
	return s, nil
}

// failBeforeStep notes a failure in time for the status that the step stores.
func (r *rolloutRun[C, Content]) failBeforeStep(ctx context.Context, failure writeFailure) {
	if r.failures = []writeFailure{failure}; failure.isNews() {
		r.remember(ctx, failure)
	}
}

func (r *rolloutRun[C, Content]) shownFailure() (failure writeFailure, shows bool) {
	stored, _ := r.owners.writeFailures.Load(client.ObjectKeyFromObject(r.parent))
	failure, shows = stored.(writeFailure)
	return failure, shows && failure.generation == r.parent.GetGeneration()
}

// remember makes a failure the one to show, unless another was shown a moment ago. It returns
// the one to show, and whether that is new.
func (r *rolloutRun[C, Content]) remember(ctx context.Context, failure writeFailure) (_ writeFailure, isNew bool) {
	// A server's words may differ at each try, and each new message causes another reconcile.
	const steady = 30 * time.Second
	now := r.options.Clock.Now()
	failure.since, failure.at, failure.generation = now, now, r.parent.GetGeneration()
	if shown, shows := r.shownFailure(); shows && now.Sub(shown.at) < steady {
		return shown, false
	} else if shows {
		failure.since = shown.since
	}
	r.owners.writeFailures.Store(client.ObjectKeyFromObject(r.parent), failure)
	r.expire(ctx, r.parent)
	return failure, true
}

// conclude brings the conditions up to date with the writes, and adds their retry to what the loop has returned.
// A failure is returned only at first, since the work queue forgets the run's timers while it backs off.
func (r *rolloutRun[C, Content]) conclude(ctx context.Context, next settle.Next, err error) (settle.Next, error) {
	var news, stale []writeFailure
	for _, failure := range r.failures {
		if failure.isNews() {
			news = append(news, failure)
		} else {
			stale = append(stale, failure)
		}
	}
	// Content that could not be stored may be why there was no step.
	if len(news) > 0 && (errors.Is(err, news[0].err) || errors.Is(err, errContentLost)) {
		err = nil
	}
	switch shown, shows := r.shownFailure(); {
	case err != nil:
	case len(news) > 0:
		shown, isNew := r.remember(ctx, news[0])
		if isNew && r.progress.Activity == settle.Stuck {
			r.event(r.parent, corev1.EventTypeWarning, shown.progress().Reason, "RollOut", shown.progress().Message) // Ready keeps its reason.
		}
		if isNew || r.progress.Activity == "" {
			err = r.storeProgress(ctx, r.progress, false)
		}
		now := r.options.Clock.Now()
		if age := now.Sub(shown.since); age < time.Second {
			err = cmp.Or(err, news[0].err)
		} else {
			log.FromContext(ctx).Error(news[0].err, "A write failed, and is retried", "failures", len(news))
			next = settle.Earliest(next, settle.At(now.Add(min(age, time.Minute))))
		}
	case len(stale) == 0 && shows && !r.gaveUpOn(shown.target):
		r.owners.writeFailures.Delete(client.ObjectKeyFromObject(r.parent))
		err = client.IgnoreNotFound(r.storeProgress(ctx, r.progress, false))
	}
	if err == nil && len(stale) > 0 {
		err = stale[0].err
	}
	return next, err
}

// gaveUpOn reports whether the rollout no longer tries to write an apply that a target's child lacks. The
// last failure is then the cause of its timeout.
func (r *rolloutRun[C, Content]) gaveUpOn(target string) bool {
	run := r.job.State
	if child, exists := r.children[target]; r.written.Has(target) || exists && r.job.Read(child).Assignment.Attempt == run.Attempt {
		return false
	}
	return run.InFlight(target) || slices.ContainsFunc(run.Failures, func(f rollout.Failure) bool { return slices.Contains(f.Targets, target) })
}

// storeProgress stores the parent's status, with the failure that it remembers.
func (r *rolloutRun[C, Content]) storeProgress(ctx context.Context, progress settle.Progress, always bool) error {
	if failure, shows := r.shownFailure(); shows {
		first := failure.progress()
		if progress.Activity != settle.Stuck {
			progress.Activity, progress.Reason = first.Activity, first.Reason
		}
		progress.Message = text.Message(strings.TrimSuffix(first.Message+"; "+progress.Message, "; "))
	}
	return r.persist(ctx, statusWrite{obj: r.parent, conditions: r.job.Conditions, progress: []settle.Progress{progress}, always: always})
}
