package adapter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/settle/settle"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/internal/text"
)

// A childFailure is a write of a child that failed. A parent stores its status before it writes its
// children, so it remembers the failure for its next reconcile. Its conditions would flap otherwise.
type childFailure struct {
	settle.Progress
	err error
	at  time.Time
}

// failureOf takes the reason of a refusal that is known already, or "".
func (r *rolloutRun[C, Content]) failureOf(verb string, child C, reason string, err error) childFailure {
	err = fmt.Errorf("%s the %s %s: %w", verb, r.kindOf(child).Kind, child.GetName(), err)
	progress := settle.Progress{Activity: settle.Working, Reason: delivery.ReasonRetrying, Message: text.Clip(err.Error(), text.MaxMessage/2)}
	if reason != "" || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) {
		progress.Activity, progress.Reason = settle.Stuck, cmp.Or(reason, delivery.ReasonRefused)
	}
	return childFailure{progress, err, r.options.Clock.Now()}
}

// showOutcome brings the parent's conditions up to date with the writes of its children, and returns their errors.
func (r *rolloutRun[C, Content]) showOutcome(ctx context.Context, failures []childFailure) error {
	// A server's words may differ at each try, and each new message causes another reconcile.
	const steady = 30 * time.Second
	var errs []error
	for _, failure := range failures {
		errs = append(errs, failure.err)
	}
	key := client.ObjectKeyFromObject(r.parent)
	stored, _ := r.owners.childFailures.Load(key)
	shown, shows := stored.(childFailure)
	// A child that has changed or gone since it was read is no news.
	switch i := slices.IndexFunc(failures, func(f childFailure) bool { return !passesByItself(f.err) && !apierrors.IsNotFound(f.err) }); {
	case len(failures) == 0 && shows:
		r.owners.childFailures.Delete(key)
		return r.storeProgress(ctx, false)
	case i >= 0 && (!shows || failures[i].at.Sub(shown.at) >= steady):
		r.owners.childFailures.Store(key, failures[i])
		r.expire(ctx, r.parent)
		_ = r.storeProgress(ctx, false) // The errors of the children are the ones to report.
	}
	return errors.Join(errs...)
}

// storeProgress stores the parent's status, with the failure that it remembers.
func (r *rolloutRun[C, Content]) storeProgress(ctx context.Context, always bool) error {
	progress := []settle.Progress{r.progress}
	if failure, failed := r.owners.childFailures.Load(client.ObjectKeyFromObject(r.parent)); failed {
		progress = []settle.Progress{failure.(childFailure).Progress, r.progress}
	}
	return r.persist(ctx, statusWrite{obj: r.parent, conditions: r.job.Conditions, progress: progress, always: always})
}
