package delivery

import (
	"fmt"
	"time"

	"github.com/settle/settle/delivery/internal/worst"
	"github.com/settle/settle/drift"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
)

// withChecks adds the caller's checks to the health of the objects. They cost requests, and say nothing
// of a change that is still on its way, so they run only once all the objects are written and healthy.
// After the change has worked, an object that cannot be judged does not stop them, lest it hide a failure.
func (f *facts) withChecks(objects health.Report) (health.Report, error) {
	unfinished := func(it *item) bool { return it.pending || it.isArriving() || it.job.due }
	ready := objects.Status == health.Healthy || objects.Status == health.Unknown && f.standingOf(f.stored.Assessment).worked
	if !f.HasChecks || f.tearsDown() || f.previews || !ready || !f.hasLanded() && f.any(unfinished) {
		return objects, nil
	}
	if f.Reads.Checks.Status == "" {
		key := fmt.Sprint(nameOf(f.change), " ", f.slotAfterNow(f.checkInterval()).UnixNano())
		return objects, unanswered{Needs{Checks: true, Unchecked: f.dropped(), ChecksKey: key}}
	}
	return worst.Of(objects, health.Report{Status: f.Reads.Checks.Status, Message: f.Reads.Checks.Message}), nil
}

// checkInterval is how often a check that does not pass is run.
func (f *facts) checkInterval() time.Duration {
	return times.Or(f.policy.Drift.PendingInterval, causeInterval)
}

// storedCause returns [State.Cause].
func (f *facts) storedCause() string {
	if f.cause.of == nil && f.Reads.Checks.Status == f.health.Status && f.health.Status != health.Healthy {
		return text.Message(f.health.Message)
	}
	return f.cause.String()
}

// dropped returns the objects that wait to be pruned.
func (f *facts) dropped() (refs []prune.Ref) {
	for _, entry := range f.stored.Prune.Inventory {
		if !entry.Released && !entry.Adopted && !f.desires(entry.Ref) {
			refs = append(refs, entry.Ref)
		}
	}
	return refs
}

// pollNote asks for the next look at what no watch shows: sooner while the target is still changing.
func (f *facts) pollNote(v standing) note {
	switch {
	case f.Reads.Checks.Status != "" && f.Reads.Checks.Status != health.Healthy:
		return noteOf(f.nextSlot(f.checkInterval()))
	case f.Watched && f.Reads.Checks.Status == "", v.judged && !v.worked && !f.lone():
		return note{}
	case f.health.Status == health.Progressing, f.health.Status == health.Missing:
		return noteOf(f.nextSlot(times.Or(f.policy.Drift.PendingInterval, drift.DefaultPendingInterval)))
	case f.HasChecks:
		return noteOf(f.nextPoll())
	}
	return note{}
}
