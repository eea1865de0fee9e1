package rollout

import "github.com/settle/settle/health"

// need says whether a target is still to be given the goal. It is apart from the
// target's state, since one that is in flight toward an earlier revision needs the
// goal as much as one that is waiting.
type need uint8

const (
	served   need = iota // It has been started on the goal.
	queued               // It starts when its turn comes.
	deferred             // It is passed over while it is paused or unreachable.
	skipped              // It is in no stage, or needs no rollback.
)

// place is where a target stands in the run.
type place struct {
	state targetState
	need  need
	// excused is true if it is unhealthy in a way that uses no budget.
	excused bool
	// install is true if it waits for an install, or is in flight or has failed on one.
	install bool
	// asks is true if it wants a turn that the present attempt cannot give it.
	asks    bool
	windows windowSet
	stage   int
	// record is nil unless the State lists it.
	record *record
}

// needOf returns the need of a target that has not been started on the goal.
func (e *Engine) needOf(run *State, t *Target, stage int) need {
	switch {
	case e.skips(stage) && !run.rollingBack():
		return skipped
	case t.deferred():
		return deferred
	}
	return queued
}

// placeListed fills in the place of a target that the State lists.
func (e *Engine) placeListed(p *place, run *State, f *fleet, t *Target) {
	r := p.record
	p.state, p.excused = r.state, r.alreadyBroken
	if p.install = e.installing(run, r, f) || r.install && r.state.is(failed); p.install {
		return
	}
	p.install = r.state == requeued && e.needsInstall(run, f, t, p.stage)
	// One that asks in flight is started again in its slot. Until its stage's turn, its deadline runs.
	asks := t.asksForTurn(run) && (r.state.is(inFlight) && t.Attempt >= r.attempt || r.state.is(failed) && !run.ongoing())
	p.asks = asks && (!r.state.is(inFlight) || t.Attempt == run.Attempt)
	if !run.onGoal(r) && !r.state.is(failed|wavering) || asks && !p.asks {
		p.need = e.needOf(run, t, p.stage)
	}
}

// placeUnlisted reads the state of a target that the State does not list from its
// revision, its attempt and its report.
func (e *Engine) placeUnlisted(p *place, run *State, f *fleet, t *Target, upToDate bool) {
	p.state, p.need = waiting, e.needOf(run, t, p.stage)
	hasGoal, report := t.Revision == run.goal(), t.health()
	// A target that seems to have had the goal since an earlier run may have moved on
	// since, unless the snapshot is known to show all such moves.
	stayed := hasGoal && upToDate && t.Revision == run.LastGood.Revision && t.Attempt <= run.LastGood.Attempt
	p.asks = p.need != skipped && t.asksForTurn(run)
	switch {
	case p.need == skipped:
	case e.needsInstall(run, f, t, p.stage):
		p.install = true
	case p.asks && run.ongoing() && t.Attempt < run.Attempt:
		p.asks = false
	case hasGoal && t.Attempt >= run.FirstAttempt:
		e.placeUpdated(p, run, t)
	case run.rollingBack() && t.Revision != run.Revision && !run.touched(t, nil):
		p.need = skipped
	case stayed && report == health.Degraded && e.countsRegressions(run) && run.retriedAtRest():
		p.state = requeued // Its verdict may last until it has another attempt.
	case stayed && report == health.Degraded:
		p.state, p.need, p.excused = regressed, served, true
	case stayed, hasGoal && f.fresh && report == health.Healthy:
		p.state, p.need = finished, served
	case run.touched(t, nil) && t.looksInFlight():
		p.state = unconfirmed
	}
}

// placeUpdated places a target that this run gave the goal. It finished, so its
// report says what has happened to it since.
func (e *Engine) placeUpdated(p *place, run *State, t *Target) {
	event, counts := healthy, e.countsRegressions(run)
	switch report := t.health(); {
	case t.looksInFlight():
		event = noVerdict
	case report == health.Degraded && counts && t.Attempt != run.Attempt && run.ongoing():
		// The report may be from before a retry that has since succeeded, so it
		// earns the target another attempt instead of using the budget.
		p.state = requeued
		return
	case report == health.Degraded:
		event, p.excused = unhealthy, !counts || t.Attempt != run.Attempt
	case report != health.Healthy && run.ongoing():
		return // It is paused or unreachable, and cannot vouch for the goal.
	}
	p.state, p.need = status{state: finished}.after(event, moment{}).state, served
}

func (e *Engine) countsRegressions(run *State) bool {
	return e.policy.OnRegression != RegressionIgnore && !run.rollingBack()
}

// touched reports whether a target is known to have been started since the last
// good revision. Its record may be nil.
func (s *State) touched(t *Target, r *record) bool {
	return t.Attempt > s.LastGood.Attempt || r != nil && r.state.is(inFlight) && r.attempt > s.LastGood.Attempt
}
