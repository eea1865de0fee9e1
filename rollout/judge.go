package rollout

import (
	"time"

	"github.com/settle/settle/health"
)

// applyInterval is how long an apply may take to show before it is overdue, and
// how often an overdue one is repeated if nothing else causes a step.
const applyInterval = time.Minute

// judge returns the records after the events that the snapshot and the clock hold
// for them, and those of the targets that have finished on the goal or an install.
func (e *Engine) judge(run *State, records []record, f *fleet, now moment) (judged, finishers []record) {
	judged = mapRecords(records, func(r *record) {
		r.failedNow = r.failedNow && r.unstored
		switch t := f.targetOf(r); {
		case t == nil && f.fresh:
			r.undergo(left, now)
		case r.state.is(inFlight):
			wanted := run.onGoal(r) || e.installing(run, r, f)
			if *r = e.judgeFlight(run, *r, f, now); r.state == finished && wanted {
				finishers = append(finishers, *r)
			}
		case r.state == wavering:
			r.status = e.judgeWavering(r, t, now)
			r.failedNow = r.state == regressed
		case t != nil && r.state.is(failed):
			r.status = e.judgeFailure(run, r, f, now)
		}
	})
	return forgetOverflow(judged), finishers
}

// withGrace returns what a verdict counts as, and since when it has been Degraded.
func (e *Engine) withGrace(verdict targetEvent, since second, now moment) (targetEvent, second) {
	if since = now.while(verdict == unhealthy && e.grace > 0, since); since != 0 && !now.passed(since, e.grace) {
		return blip, since
	}
	return verdict, since
}

func (e *Engine) judgeWavering(r *record, t *Target, now moment) status {
	if t == nil || t.Attempt != r.attempt || t.replaces(r.uid) {
		return r.after(replaced, now)
	}
	verdict, _ := e.withGrace(verdictOf(t.health()), r.degradedSince, now)
	return r.after(verdict, now)
}

func (e *Engine) judgeFlight(run *State, r record, f *fleet, now moment) record {
	t := f.targetOf(&r)
	installing := e.installing(run, &r, f)
	leftOver := !run.onGoal(&r) && !installing
	happens := func(event targetEvent) { r.undergo(event, now) }
	if t != nil && t.replaces(r.uid) {
		happens(replaced)
		r.uid, r.alreadyBroken = t.uidHash(), false
	}
	if t != nil && t.Attempt < r.attempt && leftOver && f.fresh {
		// Its apply was never made, and now never will be. It may have been in flight on
		// what it has, or have failed on it, so it is judged on that once more.
		r.attempt, r.install = t.Attempt, r.install && t.Revision == run.LastGood.Revision && t.Revision != run.goal()
		if t.Attempt < max(run.FirstAttempt-maxFlightAttempts, 1) {
			happens(overtaken)
			return r
		}
		happens(replaced)
	}
	applied := t != nil && t.Attempt >= r.attempt && (t.Revision == run.revisionFor(installing) || leftOver)
	halted := run.Phase == PhaseHalted && !installing
	switch {
	case t == nil:
		happens(missing)
	case applied && !f.mayApply && t.verdict() == noVerdict:
		happens(applyHeld)
	case applied:
		happens(applyShown)
		var verdict targetEvent
		verdict, r.degradedSince = e.withGrace(t.verdict(), r.degradedSince, now)
		happens(verdict)
	case halted && f.fresh && e.needsInstall(run, f, t, f.stageOf[r.target]):
		happens(overtaken) // The halt would hold its first apply back for good.
	case !leftOver && (e.policy.Paused || !f.mayApply || halted || t.Paused):
		happens(applyHeld)
	default:
		happens(applyMissing)
		r.degradedSince = 0
		if !leftOver && t.Attempt > r.attempt {
			r.attempt = run.Attempt // A restored state must not take the target's attempt back.
		}
	}
	if r.state == soaking && leftOver && e.expedites(run) {
		happens(overtaken) // It gives up its slot, and has not passed.
	}
	switch since, limit := e.timer(run, &r, f); {
	case since == 0 || limit != 0 && !now.passed(since, limit):
	case r.state == absent && f.partial:
		happens(overtaken) // It gives up its slot. If it were forgotten, it would seem on its return to have passed.
	case e.unseenEnd(run, &r, f).IsZero():
		happens(timeUp)
	case r.since.plus(0).Before(e.unseenEnd(run, &r, f)):
		r.since = now.second // It has a deadline for its last report, from the step that asks for that.
	case now.passed(r.since, e.deadline):
		happens(unseen)
	}

	// One that waits for its next turn may give no verdict, and that is no failure.
	if r.state.is(failed) && leftOver || r.state == timedOut && applied && t.asksForTurn(run) && t.Attempt < run.Attempt {
		happens(overtaken)
	} else if r.state.is(failed) {
		r.stage, r.failedNow = f.stageOf[r.target], true
		if !applied || t.Attempt != run.Attempt {
			r.attempt = 0
		}
	}
	return r
}

// judgeFailure lets a failure stand, unless its target has been replaced or a
// harmless regression has passed. A target whose attempt went back was created
// again, or the snapshot lags. So that is believed at once only of a fresh one.
func (e *Engine) judgeFailure(run *State, r *record, f *fleet, now moment) status {
	s, t := r.status, f.targetOf(r)
	wentBack := t.Attempt < s.attempt || s.state != timedOut && t.Revision != run.revisionFor(s.install)
	s.since = now.while(wentBack, s.since)
	switch {
	case t.replaces(r.uid), wentBack && f.fresh, now.passed(s.since, e.deadline):
		return s.after(replaced, now)
	case s.install && t.Revision != "" && t.Revision != run.LastGood.Revision:
		return s.after(replaced, now) // It needed no install.
	case !wentBack && !e.usesBudget(s) && t.health() == health.Healthy:
		return s.after(healthy, now)
	}
	return s
}

// timer returns when the timer of a target's state began, or 0 if none runs, and
// how long it is.
func (e *Engine) timer(run *State, r *record, f *fleet) (since second, limit time.Duration) {
	switch r.state {
	case starting:
		return r.since, min(applyInterval, e.deadline)
	case unapplied:
		// The apply is repeated for one deadline. The last repeat may land unseen, and
		// the target then needs its slot for another.
		if !f.fresh {
			return r.since, 2 * e.deadline
		}
	case absent:
		// It waits for its soak, but must not hold up a rollback or a fix for good.
		if f.partial && run.onGoal(r) && !run.rollingBack() && f.wanted == run.Revision {
			return 0, 0
		}
	case soaking:
		return r.healthySince, e.soak(run, r, f)
	case relapsed:
		return r.since, e.deadline + e.soak(run, r, f)
	}
	return r.since, e.deadline
}

func (e *Engine) soak(run *State, r *record, f *fleet) time.Duration {
	if e.expedites(run) && !r.install {
		return 0
	}
	return e.stages[f.stageOf[r.target]].soak
}

// unseenEnd returns when a target's soak ends, if its report is from before then.
func (e *Engine) unseenEnd(run *State, r *record, f *fleet) time.Time {
	t := f.targetOf(r)
	if r.state != soaking || t == nil || t.Report.SeenAt.IsZero() {
		return time.Time{}
	}
	if soak := e.soak(run, r, f); soak > 0 && t.Report.SeenAt.Before(r.healthySince.plus(soak)) {
		return r.healthySince.plus(soak)
	}
	return time.Time{}
}

// soakEnds returns [Decision.SoakEnds].
func (e *Engine) soakEnds(run *State, records []record, f *fleet, now moment) (ends map[string]time.Time) {
	for i := range records {
		if end := e.unseenEnd(run, &records[i], f); !end.IsZero() && !now.time.Before(end) {
			if ends == nil {
				ends = map[string]time.Time{}
			}
			ends[records[i].name] = end
		}
	}
	return ends
}

// repeatsApply reports whether a step asks again for the apply that started a
// target. One of a revision that is no longer wanted is not made again.
func (e *Engine) repeatsApply(run *State, r *record, f *fleet, now moment) bool {
	return r.state.is(starting|unapplied) && (run.onGoal(r) || e.installing(run, r, f)) && !now.passed(r.since, e.deadline)
}

// applies lists the applies of earlier decisions that the snapshot does not show, and
// then those of the targets that start.
func (e *Engine) applies(run *State, f *fleet, view *survey, starts []int, now moment) []Apply {
	repeats := view.targets(func(p *place) bool { return p.record != nil && e.repeatsApply(run, p.record, f, now) })
	var applies []Apply
	add := func(i int, attempt int32, repeat bool) {
		applies = append(applies, Apply{
			Target: f.targets[i].Name, Revision: run.revisionFor(view.places[i].install), Attempt: attempt, Stage: e.stages[f.stageOf[i]].name, Repeat: repeat,
		})
	}
	for _, i := range f.sorted(repeats) {
		add(i, view.places[i].record.attempt, true)
	}
	for _, i := range starts {
		add(i, run.Attempt, false)
	}
	return applies
}

// newRegressions returns new records for the targets that should have finished and are not
// healthy: at once if they are Degraded, and after a deadline if they give no verdict.
func (e *Engine) newRegressions(run *State, records []record, f *fleet, view *survey, now moment) (lapsed []record) {
	expired := f.mayApply && now.passed(secondOf(run.UnconfirmedSince), e.deadline)
	targets := view.targets(func(p *place) bool {
		return p.record == nil && (p.state == regressed && !p.excused || p.state == unconfirmed && expired)
	})
	room := roomOf(records)
	for _, i := range f.sorted(targets) {
		t, state := &f.targets[i], view.places[i].state
		r := record{name: t.Name, target: i, failedNow: true, status: status{state: state}.after(timeUp, now)}
		if t.Attempt == run.Attempt && t.Revision == run.goal() {
			r.uid, r.attempt, r.stage = t.uidHash(), t.Attempt, f.stageOf[i]
			// What ails a fleet that had come to rest is not the doing of the targets that
			// join it, and must not keep the revision from them.
			r.alreadyBroken = !run.ongoing() && (run.Phase == PhaseCompleted || state == unconfirmed)
			if state == regressed && e.grace > 0 && !r.alreadyBroken {
				r.state, r.degradedSince = status{state: finished}.after(blip, now).state, now.second
			}
		} else {
			r.undergo(overtaken, now)
		}
		r.unstored = room.used+sizeOf(r.name, r.uid != "") > nameRoom
		if r.unstored && r.state == wavering {
			r.undergo(unhealthy, now) // A grace that cannot be stored would never end.
		}
		room.add(&r, 1)
		lapsed = append(lapsed, r)
	}
	return lapsed
}
