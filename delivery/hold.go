package delivery

import (
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/text"
)

// A hold keeps a hook from working on an application that is not ours, or from running on the wrong occasion.
type hold struct {
	hooks bool
	// untried says that the hooks before a change wait, since an object's read is refused and so it has had no dry run.
	untried bool
	// rest says that the other objects wait too, since a hook may turn out to be due before them.
	rest bool
	// forRights says that a read is forbidden, and that the hooks stand before any role that would allow it.
	forRights bool
}

func (f *facts) holdOf() (h hold) {
	c, obstructed := &f.course, f.any(f.isInTheWay)
	if f.tearsDown() {
		return hold{hooks: c.Survey.isOpen()}
	}
	h.untried = f.any(f.isRefusedARead) && !f.any(func(it *item) bool { return isGrant(it.ref) && it.pending && it.obstacle == nil })
	unsure := c.Survey.isOpen() || len(c.UnreadSecrets) > 0 || c.Presumed && obstructed
	disputed := f.any(func(it *item) bool { return it.disputed })
	if h.hooks = unsure || obstructed || disputed; !unsure {
		return h
	}
	moments := []Moment{PreUpgrade, PreRollback}
	if !c.Installed || c.Presumed {
		moments = append(moments, PreInstall)
	}
	h.rest = f.any(func(it *item) bool { return it.runsAt(moments...) })
	h.forRights = (h.rest || f.any(func(it *item) bool { return it.runsAt(withTheRest) })) &&
		f.any(func(it *item) bool { return apierrors.IsForbidden(f.reads[it.ref].Err) })
	return h
}

// stops reports whether an object has to wait.
func (h hold) stops(it *item) bool {
	if it.isHook() {
		return it.unwritten() && (h.hooks || h.untried && it.phase.stage == stagePre)
	}
	return h.rest && it.pending
}

func (f *facts) isRefusedARead(it *item) bool {
	return it.pending && it.obstacle != nil && it.obstacle.refused && f.reads[it.ref].Err != nil
}

// isSpared reports whether an object goes ahead of all phases, since it may bring the right that ends the hold.
// To make a role or a binding takes nothing from an application that is running, and to change one might.
func (f *facts) isSpared(it *item) bool {
	if !f.hold.forRights || !isGrant(it.ref) || !it.pending || !it.isAbsent() {
		return false
	}
	dueAnyway := f.course.Survey.Differs && it.phase.stage <= stageMain && it.runsOn(Install) && it.runsOn(f.laterOccasion())
	return !it.isHook() || dueAnyway
}

func isGrant(ref prune.Ref) bool { return groupOf(ref) == "rbac.authorization.k8s.io" }

// isInTheWay reports whether an object is someone else's, or has not been cleared of that since a call failed.
func (f *facts) isInTheWay(it *item) bool {
	return !it.isHook() && it.obstacle != nil && (it.refusal != nil || it.taking == diff.Adopting || includes(f.course.InTheWay, it.ref))
}

// inTheWay returns [Course.InTheWay].
func (f *facts) inTheWay() (ids []string) {
	for _, it := range f.items {
		if f.isInTheWay(it) {
			ids = append(ids, shortIDOf(it.ref))
		}
	}
	return ids
}

// obstacleOf returns an item's obstacle, and says in it if the hooks wait for that.
func (f *facts) obstacleOf(it *item) *problem {
	if holds := f.course.Survey.awaits(it.ref) || f.hold.untried && f.isRefusedARead(it); !holds || !f.any(f.hold.stops) {
		return it.obstacle
	}
	return holdingHooks(it.obstacle)
}

func holdingHooks(read *problem) *problem {
	const advice = "; no hook runs until it has been read"
	return &problem{read.refused, text.Clip(read.message, mostPerProblem-len(advice)) + advice}
}

// surveyNote has the reads of a survey tried again soon at first, since no event says when they would work.
// A teardown has no item for such an object, so the note names it.
func (f *facts) surveyNote() note {
	s := &f.course.Survey
	switch i := slices.IndexFunc(f.stored.Prune.Inventory, func(entry prune.Entry) bool { return s.awaits(entry.Ref) }); {
	case f.tearsDown() && i >= 0:
		ref := f.stored.Prune.Inventory[i].Ref
		return f.problemsNote([]problem{*holdingHooks(problemOf("read", ref, f.reads[ref].Err))}, State{})
	case s.isOpen() && f.now.Before(f.changedAt().Add(time.Minute)):
		return noteOf(f.nextSlot(5 * time.Second))
	}
	return note{}
}
