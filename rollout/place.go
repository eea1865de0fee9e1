package rollout

import (
	"github.com/settle/settle/health"
	"github.com/settle/settle/rollout/internal/selectors"
)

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
	state   targetState
	need    need
	stage   uint8
	windows selectors.Set
	// excused is true if it is unhealthy in a way that uses no budget.
	excused bool
	// install is true if it waits for an install, or is in flight or has failed on one.
	install bool
	// asks is true if it wants a turn that the present attempt cannot give it.
	asks bool
	// count is how many targets have this place, and record the one that does, if the
	// State lists it.
	count  int
	record *record
}

func (p *place) queuedIn(stage int) bool {
	return p.need == queued && int(p.stage) == stage && p.count > 0
}
func (p *place) servedIn(stage int) bool { return p.need == served && int(p.stage) == stage }

// category is how Counts and Blockers show a target. Blockers come in this order.
type category uint8

const (
	isUnapplied category = iota
	isUpdating
	isSoaking
	isAbsent
	isWavering
	isUnconfirmed
	isDeferred
	isReplaced
	isFailed
	isTimedOut
	isRegressed
	isAlreadyBroken
	// Only blockers have these. Counts has such targets under their state.
	isInstalling
	isInstallFailed
	isWithoutRevision
	// No blocker names these.
	isWaiting
	isFinished
	isSkipped
	categories
)

func (p *place) category() category {
	switch {
	case p.state.is(waiting | requeued):
		return [...]category{queued: isWaiting, deferred: isDeferred, skipped: isSkipped}[p.need]
	case p.state == finished:
		return isFinished
	case p.state.is(starting | updating | relapsed):
		return isUpdating
	case p.state == soaking:
		return isSoaking
	case p.state.is(unapplied | held):
		return isUnapplied
	case p.state == wavering:
		return isWavering
	case p.state == unconfirmed:
		return isUnconfirmed
	case p.state == regressed:
		return isRegressed
	case p.excused:
		return isAlreadyBroken
	case p.state == degraded:
		return isFailed
	}
	return isTimedOut
}

// needOf returns the need of a target that has not been started on the goal.
func (e *Engine) needOf(run *State, t *Target, stage uint8) need {
	switch {
	case e.skips(stage) && !run.rollingBack():
		return skipped
	case t.deferred():
		return deferred
	}
	return queued
}

// placeListed fills in the place of a target that the State lists.
func (e *Engine) placeListed(p *place, run *State, r *record, f *fleet) {
	group := &f.alike[f.groupOf[r.target]]
	p.state, p.stage, p.windows, p.excused, p.count, p.record = r.state, group.stage, group.windows, r.alreadyBroken, 1, r
	// One that asks in flight is started again in its slot. Until its stage's turn, its deadline runs.
	t := f.targetOf(r)
	if p.install = e.installing(run, r, t) || r.install && r.state.is(failed); p.install {
		return
	}
	p.install = r.state == requeued && e.needsInstall(run, t, p.stage)
	asks := t.asksForTurn(run) && (r.state.is(inFlight) && t.Attempt >= r.attempt || r.state.is(failed) && !run.ongoing())
	p.asks = asks && (!r.state.is(inFlight) || t.Attempt == run.Attempt)
	if !run.onItsWay(r) && !r.state.is(failed|wavering) || asks && !p.asks {
		p.need = e.needOf(run, t, p.stage)
	}
}

// placeUnlisted reads the state of targets that the State does not list from their
// revision, their attempt and their report.
func (e *Engine) placeUnlisted(run *State, t alike, fresh, showsEveryStart bool) place {
	p := place{state: waiting, need: e.needOf(run, t.Target, t.stage), stage: t.stage, windows: t.windows, count: t.count}
	hasGoal, report := t.Revision == run.goal(), t.health()
	// A target that seems to have had the goal since an earlier run may have moved on
	// since, unless the snapshot is known to show all such moves.
	stayed := hasGoal && showsEveryStart && t.Revision == run.LastGood.Revision && t.Attempt <= run.LastGood.Attempt
	p.asks = p.need != skipped && t.asksForTurn(run)
	switch {
	case p.need == skipped:
	case e.needsInstall(run, t.Target, t.stage):
		p.install = true
	case p.asks && run.ongoing() && t.Attempt < run.Attempt:
		p.asks = false
	case hasGoal && t.Attempt >= run.FirstAttempt:
		return e.placeUpdated(run, t.Target, p)
	case run.rollingBack() && t.Revision != run.Revision && !run.touched(t.Target, nil):
		p.need = skipped
	case stayed && report == health.Degraded:
		p.state, p.need, p.excused = regressed, served, true
	case stayed, hasGoal && fresh && report == health.Healthy:
		p.state, p.need = finished, served
	case run.touched(t.Target, nil) && t.looksInFlight():
		p.state = unconfirmed
	}
	return p
}

// placeUpdated places targets that this run gave the goal. They finished, so their
// report says what has happened to them since.
func (e *Engine) placeUpdated(run *State, t *Target, p place) place {
	event, counts := healthy, e.policy.OnRegression != RegressionIgnore && !run.rollingBack()
	switch report := t.health(); {
	case t.looksInFlight():
		event = noVerdict
	case report == health.Degraded && counts && t.Attempt != run.Attempt && run.ongoing():
		// The report may be from before a retry that has since succeeded, so it
		// earns the target another attempt instead of using the budget.
		p.state = requeued
		return p
	case report == health.Degraded:
		event, p.excused = unhealthy, !counts || t.Attempt != run.Attempt
	case report != health.Healthy && run.ongoing():
		return p // It is paused or unreachable, and cannot vouch for the goal.
	}
	p.state, p.need = status{state: finished}.after(event, moment{}).state, served
	return p
}

// touched reports whether a target is known to have been started since the last
// good revision. Its record may be nil.
func (s *State) touched(t *Target, r *record) bool {
	return t.Attempt > s.LastGood.Attempt || r != nil && r.state.is(inFlight) && r.attempt > s.LastGood.Attempt
}

func countTouched(run *State, records []record, f *fleet) (n int) {
	for _, group := range f.alike {
		if run.touched(group.Target, nil) {
			n += group.count
		}
	}
	for i := range records {
		if t := f.targetOf(&records[i]); t != nil && !run.touched(t, nil) && run.touched(t, &records[i]) {
			n++
		}
	}
	return n
}
