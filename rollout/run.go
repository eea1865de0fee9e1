package rollout

import (
	"math"
	"slices"
)

// runEvent is something that happens to the run as a whole.
type runEvent uint8

const (
	newRevision runEvent = iota // The owner wants another revision.
	retried                     // The owner has changed the retry token.
	outdated                    // A target asks for a turn, which takes a new attempt.
	stopped                     // A budget is exceeded, or the owner has aborted.
	turnedBack                  // The policy rolls back, and there is a revision to return to.
	passed                      // The revision has reached the whole fleet, and is now the last good one.
	settled                     // No target is in flight, waiting or deferred.
	unsettled                   // Some target is.
)

var aborted = Stop{Reason: ReasonAborted, Message: "the policy aborted it"}

var anyPhase = []Phase{PhaseProgressing, PhaseCompleted, PhaseHalted, PhaseRollingBack, PhaseRolledBack}

// runMachine is all that can happen to a run. An event with no row for a phase
// leaves the phase as it is. docs/rollout-model.md draws this table.
var runMachine = []struct {
	on   runEvent
	from []Phase
	to   Phase
}{
	{newRevision, anyPhase, PhaseProgressing},
	{retried, anyPhase, PhaseProgressing},
	{outdated, []Phase{PhaseProgressing, PhaseCompleted}, PhaseProgressing},
	{stopped, []Phase{PhaseProgressing, PhaseCompleted}, PhaseHalted},
	{turnedBack, []Phase{PhaseHalted}, PhaseRollingBack},
	{settled, []Phase{PhaseProgressing}, PhaseCompleted},
	{settled, []Phase{PhaseRollingBack}, PhaseRolledBack},
	{unsettled, []Phase{PhaseCompleted}, PhaseProgressing},
	{unsettled, []Phase{PhaseRolledBack}, PhaseRollingBack},
}

func (p Phase) after(event runEvent) Phase {
	for _, row := range runMachine {
		if row.on == event && slices.Contains(row.from, p) {
			return row.to
		}
	}
	return p
}

func (s *State) rollingBack() bool { return s.Phase == PhaseRollingBack || s.Phase == PhaseRolledBack }

// goal is the revision being handed out.
func (s *State) goal() string {
	if s.rollingBack() {
		return s.LastGood.Revision
	}
	return s.Revision
}

// ongoing reports whether the fleet has yet to come to rest on this attempt.
func (s *State) ongoing() bool { return s.Attempt > s.LastGood.Attempt }

// onGoal reports whether a target is in flight toward the goal. Other flights are
// installs, or left over from an earlier revision: they keep their slots, but use no budget.
func (s *State) onGoal(r *record) bool {
	return r.state.is(inFlight) && r.attempt >= s.FirstAttempt && !r.install
}

// retriedAtRest reports whether the attempt is a retry of a run that had come to rest. Such a
// retry is for the targets that are broken, however long ago they got the revision.
func (s *State) retriedAtRest() bool {
	return s.Attempt-1 == s.LastGood.Attempt && s.Attempt > s.FirstAttempt
}

// givesTurns reports whether a target that asks for a turn may get one.
func (s *State) givesTurns() bool {
	return (s.Phase == PhaseProgressing || s.Phase == PhaseCompleted) && s.Attempt < math.MaxInt32
}

// goesBack reports whether the goal is a good revision that the run returns to.
func (s *State) goesBack() bool { return s.rollingBack() || s.Revert }

// note returns the run with what it must remember of the news.
func (e *Engine) note(run State, f *fleet, view *survey, n news) State {
	hidden := int(run.FleetSize) - len(f.targets)
	run.MostlyPassed = run.ongoing() && run.Stop == Stop{} && !f.partial && view.idle() && 2*view.vouching > f.size+hidden
	run.Grown = e.grow(&run, f, view, n)
	return run
}

// conclude returns what the targets mean for the run, if anything.
func (e *Engine) conclude(run *State, f *fleet, view *survey, over overrun, now moment) (event runEvent, happened bool) {
	passes := view.settled() && run.ongoing() && view.vouching > 0
	if run.rollingBack() {
		// A rollback finds its targets by their attempt, so it must have seen them all.
		passes = passes && view.upToDate && view.total.failures() == 0
	} else {
		passes = passes && run.ShrunkSince == nil && !f.partial && run.Phase != PhaseHalted
	}
	changes := func(event runEvent) bool { return run.Phase.after(event) != run.Phase }
	switch {
	case (e.policy.AbortRevision == run.Revision || over.stopsRun) && changes(stopped):
		return stopped, true
	case passes:
		return passed, true
	case run.givesTurns() && view.asksForTurn():
		return outdated, true
	case view.settled() && changes(settled):
		return settled, true
	case !view.settled() && changes(unsettled):
		return unsettled, true
	case e.mayRollBack(run, over) && changes(turnedBack) && run.canRollBack() && (f.wanted == run.Revision || f.wanted == run.NextRevision):
		return turnedBack, true
	}
	return newRevision, f.wanted != run.Revision && (!e.newRevisionWaits(run, f) || !e.canAdvance(run, view, over, now))
}

// canAdvance reports whether a run has begun, and can get further by itself.
func (e *Engine) canAdvance(run *State, view *survey, over overrun, now moment) bool {
	begun := view.onGoal()+int(view.total.Finished+view.total.failures()) > 0
	return (begun || run.rollingBack()) && !view.idle() && !slices.ContainsFunc(e.nextTurn(run, view, over, now).gates, Blocker.needsIntervention)
}

// mayRollBack reports whether the policy rolls a halted run back.
func (e *Engine) mayRollBack(run *State, over overrun) bool {
	return e.policy.OnFailure == FailureRollBack && (e.policy.OnTimeout != TimeoutHalt || over.withoutTimeouts ||
		run.Stop.Reason == ReasonAborted || e.policy.AbortRevision == run.Revision)
}

// canRollBack reports whether there is a revision to return to. A revert does not
// return to the one that its owner has just left.
func (s *State) canRollBack() bool {
	return s.LastGood.Revision != "" && s.LastGood.Revision != s.Revision && !s.Revert && s.Attempt < math.MaxInt32
}

// advance returns the run and its records after an event.
func (e *Engine) advance(run State, records []record, f *fleet, event runEvent, over overrun, now moment) (State, []record) {
	if event == stopped {
		run.Stop = Stop{Reason: ReasonBudgetExceeded, Message: over.message}
		if e.policy.AbortRevision == run.Revision {
			run.Stop = aborted
		}
	}
	run.History = historyAfter(&run, records, f, event, now)
	switch event {
	case turnedBack:
		if e.policy.AbortRevision == run.Revision && !over.withoutTimeouts && e.policy.OnTimeout == TimeoutHalt {
			run.Stop = aborted // The timeouts that halted it are not why it rolls back.
		}
		return e.beginAttempt(run, records, f, event, now)
	case newRevision, retried:
		return e.beginAttempt(run, records, f, event, now)
	case outdated:
		return beginTurns(run, records, f, now)
	case passed:
		run = e.withLastGood(run)
	}
	run.Phase = run.Phase.after(event)
	return run, records
}

// withLastGood returns a run whose goal has become the last good revision.
func (e *Engine) withLastGood(run State) State {
	if old, goal := run.LastGood.Revision, run.goal(); old != goal {
		run.EarlierRevisions = remember(run.EarlierRevisions, old, maxEarlierRevisions)
		others := slices.DeleteFunc(slices.Clone(run.EarlierGood), func(good string) bool { return good == goal })
		run.EarlierGood = remember(others, old, int(e.policy.RevertHistory)-1)
	}
	run.LastGood, run.Revert = LastGood{Revision: run.goal(), Attempt: run.Attempt}, false
	return run
}

// remember returns the last few of some revisions, with one more at their end unless
// it is empty.
func remember(revisions []string, revision string, few int) []string {
	if revision != "" {
		revisions = append(slices.DeleteFunc(slices.Clone(revisions), func(old string) bool { return old == revision }), revision)
	}
	if few <= 0 || len(revisions) == 0 {
		return nil
	}
	return revisions[max(len(revisions)-few, 0):]
}

// tidy returns the run as the step leaves it, without what it has no more use for.
func (e *Engine) tidy(run State, records []record, f *fleet, view *survey, now moment) State {
	if run.NextRevision = ""; f.wanted != run.Revision {
		run.NextRevision = f.wanted
	}
	if view.settled() && view.total.failures() == 0 && !run.ongoing() && f.size > 0 && run.ShrunkSince == nil {
		run.EarlierRevisions = nil
	}
	// A target that timed out, and could not be stored, must time out again at the next step.
	unstored := slices.ContainsFunc(records, func(r record) bool { return r.unstored && f.targetOf(&r).looksInFlight() })
	run.UnconfirmedSince = now.while(f.mayApply && (view.total.Unconfirmed > 0 || unstored), secondOf(run.UnconfirmedSince)).stored()
	if e.spacing == 0 {
		run.LastStartedAt = nil
	}
	if e.spacing == 0 || e.policy.Pacing == PacingWindow || view.onGoal() == 0 {
		run.BatchStarted = 0
	}
	if dropped := func(s StageState) bool { return e.stageNamed(s.Name) < 0 }; slices.ContainsFunc(run.Stages, dropped) {
		run.Stages = slices.DeleteFunc(slices.Clone(run.Stages), dropped)
	}
	return run
}
