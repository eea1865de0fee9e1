package modelcheck

import "github.com/settle/settle/rollout"

// The promises that the search checks.
const (
	stepsWithoutError = "the engine accepts its own states"
	capHolds          = "no more than maxUpdate targets are in flight"
	budgetHolds       = "nothing starts once more than maxFailures failures have been shown"
	canaryGoesFirst   = "a later stage starts only after a canary has passed its soak, and none is in flight"
	ownerIsObeyed     = "nothing is written in a pause, or of an aborted revision"
	haltOnlyInstalls  = "a halted run writes only the last good revision, and only to a target that has none"
	nobodyIsLeftEmpty = "a stopped run with a good revision and a free slot leaves no target without one"
	repeatsAreTrue    = "a repeated apply was asked for before"
	contentIsKept     = "Keep lists every revision that a target runs or is given"
	goodIsProven      = "a revision becomes the last good one only when it has reached the fleet"
	rollbackHappens   = "with onFailure: RollBack, a run that has not reached the fleet does not stay halted"
	doneIsTrue        = "a run that says Completed has every target passed on the revision"
	nobodyIsForgotten = "a run that is Done has offered the revision to every target"
	rollbackIsWhole   = "a run that says RolledBack has every target off the failed revision"
	startsAreTold     = "the events name exactly the targets that start"
	neverStalls       = "a run with nothing to wait for does not say that it is working"
)

// checkWorld returns the promise that a world breaks, if any.
func (c *controller) checkWorld(w *world) string {
	busy := 0
	for i := range c.names {
		t := &w.targets[i]
		if t.busy() {
			busy++
		}
		if !w.content.has(t.has.revision) {
			return contentIsKept
		}
	}
	if busy > c.policy.MaxUpdate.IntValue() {
		return capHolds
	}
	return c.checkTopology(w)
}

// checkDecision returns the promise that a decision breaks in a world, if any.
func (c *controller) checkDecision(w *world, a *answer) string {
	if a.refused {
		return stepsWithoutError
	}
	for i, write := range a.applies {
		if write == (apply{}) {
			continue
		}
		if broken := c.checkApply(w, a, i); broken != "" {
			return broken
		}
	}
	if a.toldStarted != a.starts {
		return startsAreTold
	}
	if broken := c.checkPacing(w, a); broken != "" {
		return broken
	}
	if a.good != w.good && w.state != 0 && !c.reached(w, a.good) {
		return goodIsProven
	}
	if a.halted && c.policy.OnFailure == rollout.FailureRollBack && a.good != w.wanted && c.policy.OnTimeout == "" && !c.reverts(w, w.wanted) {
		return rollbackHappens
	}
	if w.truthful() {
		return c.checkOutcome(w, a)
	}
	return ""
}

func (c *controller) checkApply(w *world, a *answer, i int) string {
	write := a.applies[i]
	switch {
	case w.paused, write.revision == w.aborted && !a.rollingBack:
		return ownerIsObeyed
	case a.halted && (write.revision != a.good || write.revision == w.wanted || w.targets[i].shown().has.revision != 0):
		return haltOnlyInstalls
	case !w.content.with(w.wanted).has(write.revision):
		return contentIsKept
	case !a.starts[i] && w.targets[i].offered != write.revision:
		return repeatsAreTrue
	case !a.starts[i], a.rollingBack, write.revision == a.good:
		return ""
	}
	failures := 0
	for j := range c.names {
		t := &w.targets[j]
		if t.failureShown && t.has == write && !t.excused {
			failures++
		}
		if c.isCanary(j) && !c.isCanary(i) && !c.reverts(w, write.revision) && (!w.proven.has(write.revision) || t.busy() && t.has.revision == write.revision) {
			return canaryGoesFirst
		}
	}
	if failures > c.policy.MaxFailures.IntValue() {
		return budgetHolds
	}
	return ""
}

// reached reports whether a revision was offered to every target. If the owner
// has moved on, it is enough that more than half of them have it.
func (c *controller) reached(w *world, r revision) bool {
	offered, have := 0, 0
	for i := range c.names {
		if t := &w.targets[i]; t.offered == r || t.has.revision == r {
			offered++
			if t.has.revision == r || t.uid > 0 {
				have++
			}
		}
	}
	return offered == len(c.names) || w.wanted != r && 2*have > len(c.names)
}

// couldInstall reports whether a stopped run has a good revision to give, and nothing to wait for.
func (c *controller) couldInstall(w *world, a *answer) bool {
	hasGood := a.good != w.wanted && a.good != w.aborted && !c.reverts(w, w.wanted)
	hasGood = hasGood && (!c.mixed || a.good != 1) // A target with no revision is taken to run the fallback.
	return a.stopped && hasGood && a.hasFreeSlot && !a.wakes && !w.paused
}

// checkOutcome holds what a decision says against the targets, when the cache
// hides nothing.
func (c *controller) checkOutcome(w *world, a *answer) string {
	waits := a.wakes || w.paused
	for i := range c.names {
		t := &w.targets[i]
		waits = waits || t.deferred()
		// One that was missing for the rest of its rollback is not judged on the good revision afterwards.
		passed := t.passed || c.partial && t.has.revision == w.good
		switch {
		case a.completed && (t.has.revision != w.wanted || !passed):
			return doneIsTrue
		case a.done && t.has.revision != w.wanted && t.offered != w.wanted:
			return nobodyIsForgotten
		case a.rolledBack && t.has.revision == w.wanted:
			return rollbackIsWhole
		case t.has.revision == 0 && !t.deferred() && !a.listed[i] && c.couldInstall(w, a):
			return nobodyIsLeftEmpty
		}
	}
	if a.working && !waits {
		return neverStalls
	}
	return ""
}
