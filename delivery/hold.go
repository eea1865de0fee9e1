package delivery

import (
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/text"
)

// A hold keeps a hook from working on an application that is not ours, or from running on the wrong occasion.
type hold struct {
	hooks bool
	// rest says that the other objects wait too, since a hook may turn out to be due before them.
	rest bool
	// forRights says that a read is forbidden, and that the hooks stand before any role that would allow it.
	forRights bool
}

func (f *facts) holdOf() (h hold) {
	if f.tearsDown() {
		return h
	}
	c := &f.course
	unsure := c.Survey.isOpen() || c.Presumed && f.any(f.isInTheWay)
	h.hooks = unsure || len(c.UnreadSecrets) > 0 || f.any((*item).isAnothers)
	if !unsure {
		return h
	}
	h.rest = (!c.Installed || c.Presumed) && f.any(func(it *item) bool { return it.runsAt(PreInstall, PreUpgrade, PreRollback) })
	h.forRights = (h.rest || f.any(func(it *item) bool { return it.job.due && it.phase.stage <= stageMain })) &&
		f.any(func(it *item) bool { return apierrors.IsForbidden(f.reads[it.ref].Err) })
	return h
}

// stops reports whether an object has to wait.
func (h hold) stops(it *item) bool {
	if it.isHook() {
		return h.hooks && it.unwritten()
	}
	return h.rest && it.pending
}

// spares reports whether an object goes ahead of all phases, since it may bring the right that ends the hold.
// To make a role or a binding takes nothing from an application that is running, and to change one might.
func (h hold) spares(it *item) bool {
	return h.forRights && isGrant(it.ref) && it.pending && it.isAbsent() && it.phase.stage <= stageMain
}

func isGrant(ref prune.Ref) bool { return groupOf(ref) == "rbac.authorization.k8s.io" }

// explainHold adds to the error of a read that the hooks wait for it.
func (f *facts) explainHold() {
	const advice = "; no hook runs until it has been read"
	if !f.course.Survey.isOpen() || !slices.ContainsFunc(f.items, f.hold.stops) {
		return
	}
	for _, it := range f.items {
		if it.obstacle != nil && f.course.Survey.awaits(it.ref) {
			it.obstacle.message = text.Clip(it.obstacle.message, mostPerProblem-len(advice)) + advice
		}
	}
}

// holdNote has the reads of a survey tried again soon at first, since no event says when they would work.
func (f *facts) holdNote() note {
	if f.course.Survey.isOpen() && f.now.Before(f.changedAt().Add(time.Minute)) {
		return noteOf(f.nextSlot(5 * time.Second))
	}
	return note{}
}

// excusesRead reports whether a read that is refused says nothing against the change. It may be waiting for a right
// that comes with it. And a lone target, for which no rollout waits, has not begun its first change until it has read all.
func (f *facts) excusesRead(it *item) bool {
	grants := func(other *item) bool {
		return isGrant(other.ref) && other.pending && f.problemWith(other) == nil && (!f.hold.hooks || other.isAbsent())
	}
	return f.reads[it.ref].Err != nil && (f.lone() && f.course.Survey.isOpen() || f.any(grants))
}
