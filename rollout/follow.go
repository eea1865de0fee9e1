package rollout

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	maxEarlierRevisions = 16
	// maxFlightAttempts bounds how many attempts are in flight side by side.
	maxFlightAttempts = 16
)

// follow returns the run and its records once they have caught up with the fleet,
// the wanted revision and the retry token.
func (e *Engine) follow(run State, records []record, f *fleet, now moment) (State, []record) {
	retry := e.policy.RetryToken != "" && e.policy.RetryToken != run.RetryToken
	if retry {
		run.RetryToken = e.policy.RetryToken
	}
	run.EarlierGood = remember(run.EarlierGood, "", int(e.policy.RevertHistory)-1)
	run = e.countFleet(run, f, now)
	if run.Revision == "" {
		return withFallback(firstRun(run, f), f), records
	}
	run, records = catchUp(run, records, f, now)
	switch run = withFallback(run, f); {
	case f.wanted != run.Revision && !e.newRevisionWaits(&run, f):
		return e.advance(run, records, f, newRevision, overrun{}, now)
	case retry && e.policy.AbortRevision != run.Revision:
		return e.advance(run, records, f, retried, overrun{}, now)
	}
	return run, records
}

// newRevisionWaits reports whether the wanted revision is to wait for the run. One that
// was already waiting when the run failed is no fix, so it waits for the rollback too.
func (e *Engine) newRevisionWaits(run *State, f *fleet) bool {
	urgent := f.wanted == e.policy.ExpediteRevision || f.wanted == run.LastGood.Revision || e.reverts(run, f.wanted)
	underWay := run.Phase == PhaseProgressing && run.ongoing() || run.Phase == PhaseRollingBack && f.wanted == run.NextRevision
	return e.policy.OnNewRevision == NewRevisionFinish && underWay && !urgent
}

// reverts reports whether a revision is a good one that the run remembers.
func (e *Engine) reverts(run *State, revision string) bool {
	return e.policy.RevertHistory > 0 && (revision == run.LastGood.Revision || slices.Contains(run.EarlierGood, revision))
}

// withFallback gives a run that has no last good revision the caller's. Targets that
// the rollout has not started count as being at rest on it.
func withFallback(run State, f *fleet) State {
	if run.LastGood.Revision != "" || f.fallback == "" || f.fallback == run.Revision {
		return run
	}
	run.LastGood.Revision = f.fallback
	for _, t := range f.targets {
		if t.Revision != run.Revision && !slices.Contains(run.EarlierRevisions, t.Revision) {
			run.LastGood.Attempt = min(max(run.LastGood.Attempt, t.Attempt), run.Attempt-1)
		}
	}
	return run
}

// countFleet keeps State.FleetSize. A snapshot that shows fewer targets may only
// lag, so it is believed if it is fresh, or after a deadline. A partial one never is.
func (e *Engine) countFleet(run State, f *fleet, now moment) State {
	since := secondOf(run.ShrunkSince)
	shrunk := len(f.targets) < int(run.FleetSize) && (f.partial || !f.fresh && !now.passed(since, e.deadline))
	if !shrunk {
		run.FleetSize = int32(len(f.targets))
	}
	run.ShrunkSince = now.while(shrunk, since).stored()
	return run
}

// firstRun takes the first step. The targets may have a history that the state
// has not: what they have counts, and is good to return to if they all agree.
func firstRun(run State, f *fleet) State {
	with, without := f.highestAttempts(f.wanted)
	run.Phase, run.Revision, run.Attempt = PhaseProgressing, f.wanted, with
	if without >= with {
		run.Attempt = without + 1
	}
	if common := f.commonRevision(); common != "" && common != f.wanted {
		run.LastGood = LastGood{Revision: common, Attempt: without}
	}
	return run
}

// catchUp handles targets that are ahead of the state, which only a restore
// brings about, so that no attempt comes to mean two things.
func catchUp(run State, records []record, f *fleet, now moment) (State, []record) {
	known := run.Attempt
	with, without := f.highestAttempts(run.goal())
	if run.Attempt = max(known, with, without); without > known {
		run.Attempt++
		run.FirstAttempt = run.Attempt
	}
	// What the state says of a target that has been started again is out of date.
	records = mapRecords(records, func(r *record) {
		t := f.targetOf(r)
		if t == nil {
			return
		}
		showsInstall := r.install && t.Attempt == r.attempt && t.Revision == run.LastGood.Revision
		latest := t.Attempt == run.Attempt && t.Revision == run.goal() && !showsInstall
		if t.Attempt > known || latest && !r.state.is(failed|wavering) && !run.onGoal(r) {
			r.undergo(replaced, now)
			r.attempt, r.install = t.Attempt, false
		}
	})
	if run.Attempt > known {
		records = mergeAttempts(&run, records)
	}
	return run, records
}

// beginAttempt opens a new attempt, with a full budget. Targets in flight keep their
// slots, and those that failed queue again.
// Past the highest number the attempt is negative, and the step is refused.
func (e *Engine) beginAttempt(run State, records []record, f *fleet, event runEvent, now moment) (State, []record) {
	before := run.goal()
	if event == newRevision {
		reverts := e.reverts(&run, f.wanted)
		if run.MostlyPassed && f.wanted != run.LastGood.Revision {
			run = e.withLastGood(run)
		}
		run.EarlierRevisions = remember(run.EarlierRevisions, run.Revision, maxEarlierRevisions)
		run.Revision, run.Revert = f.wanted, reverts
	}
	if event != turnedBack {
		run.Stop = Stop{}
	}
	run.Phase, run.Attempt, run.BatchStarted, run.MostlyPassed = run.Phase.after(event), run.Attempt+1, 0, false
	if run.goal() != before {
		run.FirstAttempt, run.Stages, run.Grown = run.Attempt, nil, Grown{}
	}
	records = mapRecords(records, func(r *record) {
		switch {
		case r.state.is(failed | wavering):
			r.undergo(overtaken, now)
		case r.state == requeued && r.target < 0 && event != turnedBack && run.ShrunkSince == nil && !f.partial:
			r.undergo(left, now) // It has been missing for a whole attempt and a deadline.
		}
	})
	return withFallback(run, f), mergeAttempts(&run, records)
}

// beginTurns opens a new attempt for the targets that ask for a turn. Unlike a retry, it
// forgives no other failure. If the fleet was at rest, the stages start afresh.
func beginTurns(run State, records []record, f *fleet, now moment) (State, []record) {
	if !run.ongoing() {
		records = mapRecords(records, func(r *record) {
			if t := f.targetOf(r); t != nil && r.state.is(failed) && t.asksForTurn(&run) {
				r.undergo(overtaken, now)
			}
		})
		if !slices.ContainsFunc(records, func(r record) bool { return r.state.is(inFlight) }) {
			run.FirstAttempt, run.Stages, run.Grown = run.Attempt+1, nil, Grown{}
		}
	}
	run.Phase, run.Attempt = run.Phase.after(outdated), run.Attempt+1
	return run, mergeAttempts(&run, records)
}

// mergeAttempts keeps the number of groups in the state bounded when attempts
// follow each other faster than targets settle. Expecting a later attempt of a
// target is safe: it keeps its slot until it is given one, or times out.
func mergeAttempts(run *State, records []record) []record {
	attempts := sets.New[int32]()
	for i := range records {
		if r := &records[i]; r.state.is(inFlight) {
			attempts.Insert(r.attempt)
		}
	}
	if len(attempts) <= maxFlightAttempts {
		return records
	}
	return mapRecords(records, func(r *record) {
		if run.onGoal(r) || r.install {
			r.attempt = run.Attempt
		} else if r.state.is(inFlight) {
			r.attempt = run.FirstAttempt - 1
		}
	})
}

// mapRecords returns changed copies of the records, but for those that the State
// then has no reason to list.
func mapRecords(records []record, change func(*record)) []record {
	if len(records) == 0 {
		return nil
	}
	changed := slices.Clone(records)
	for i := range changed {
		change(&changed[i])
	}
	return slices.DeleteFunc(changed, func(r record) bool { return !r.state.is(listed) })
}
