package rollout

import (
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/settle/settle/health"
)

// queueOrder is the order in which the targets of a stage start. One that is in
// flight here is on its way to an earlier revision.
var queueOrder = []targetState{inFlight, unconfirmed, requeued, waiting}

// admit returns the targets that start now, in order: as many of those whose turn
// it is as the caps, the pacing, the topology and the size of the state allow.
func (e *Engine) admit(run *State, records []record, f *fleet, view *survey, t turn, now moment) []int {
	if !t.open || e.policy.Paused || !f.mayApply || e.tooSoon(run, now) {
		return nil
	}
	runCap, stageCap := e.caps(f, t.stage)
	free := e.freeSlots(f, view, t.stage)
	batchSize := e.batchSize(run, f)
	batchOpen := e.policy.Pacing == PacingWindow || view.onGoal() == 0 ||
		e.spacing > 0 && run.BatchStarted > 0 && int(run.BatchStarted) < min(runCap, stageCap, batchSize)
	if t.install {
		batchOpen, batchSize = true, MaxTargets // They take any slot that is free.
	}
	room, domains := roomOf(records), e.domainLimits(f, view, t)

	var starts []int
	for _, state := range queueOrder {
		var n int
		switch {
		case state == inFlight && view.total.Unconfirmed > 0 && free < 0:
			// After a restore, their slots may since have gone to other targets.
		case state == inFlight:
			// These have their slots. Only a cap that was lowered keeps them back.
			n = min(runCap-view.total.onGoal, stageCap-view.byStage[t.stage].onGoal)
		case !batchOpen:
		case state != unconfirmed:
			n = free
		case free >= 0:
			// These may have settled long ago, so their slots must be within the cap.
			n = math.MaxInt
		}
		if n = min(n, batchSize-view.onGoal()-len(starts)); e.spacing > 0 {
			n = min(n, 1-len(starts))
		}
		if n <= 0 {
			continue
		}
		for _, i := range f.sorted(view.targets(func(p *place) bool { return p.state.is(state) && t.includes(p) })) {
			if n == 0 || !domains.allow(i, state) || !room.admits(view.places[i].record, &f.targets[i]) {
				continue
			}
			domains.add(i, state.is(holdsSlot), true)
			if starts, n = append(starts, i), n-1; !state.is(holdsSlot) {
				free--
			}
		}
	}
	return starts
}

func (e *Engine) caps(f *fleet, stage int) (runCap, stageCap int) {
	return max(e.maxUpdate.of(f.size), 1), e.stages[stage].maxUpdate.of(f.stageSizes[stage])
}

// freeSlots returns the free slots of a stage, which are negative past a cap.
// Missing targets count against any stage that has a cap of its own.
func (e *Engine) freeSlots(f *fleet, view *survey, stage int) int {
	runCap, stageCap := e.caps(f, stage)
	free := runCap - view.total.slots - view.installs.slots - view.absent
	if e.stages[stage].maxUpdate == everything {
		return free
	}
	return min(free, stageCap-view.byStage[stage].slots-view.installsByStage[stage].slots-view.absent)
}

func (e *Engine) tooSoon(run *State, now moment) bool {
	return e.spacing > 0 && run.LastStartedAt != nil && !now.passed(secondOf(run.LastStartedAt), e.spacing)
}

// start returns the run and its records with the targets in flight. Each holds its
// slot from here on, whatever later snapshots show.
func (e *Engine) start(run State, records []record, f *fleet, view *survey, t turn, starts []int, now moment) (State, []record) {
	run.Stages = e.stagesAfter(&run, t, len(starts) > 0)
	if len(starts) == 0 {
		return run, records
	}
	restarted := sets.New(starts...)
	after := slices.DeleteFunc(slices.Clone(records), func(r record) bool { return restarted.Has(r.target) })
	for _, i := range starts {
		target, old := &f.targets[i], view.places[i].record
		if run.ongoing() && !run.touched(target, old) && run.LastGood.Touched < math.MaxInt32 {
			run.LastGood.Touched++
		}
		s := status{state: view.places[i].state, attempt: run.Attempt, alreadyBroken: run.alreadyBroken(target, old), install: t.install}
		after = append(after, record{name: target.Name, uid: target.uidHash(), target: i, status: s.after(started, now)})
	}
	if e.spacing > 0 {
		if view.onGoal() == 0 {
			run.BatchStarted = 0
		}
		run.LastStartedAt, run.BatchStarted = now.second.stored(), min(run.BatchStarted, MaxTargets)+1
	}
	return run, after
}

// alreadyBroken reports whether a target was broken on or before the last good
// revision. One that a later revision or attempt broke is not excused, or a bad
// revision would spread by being retried.
func (s *State) alreadyBroken(t *Target, r *record) bool {
	switch {
	case t.health() == health.Healthy, t.Revision == "":
		return false
	case r != nil && r.alreadyBroken:
		return true
	case s.touched(t, r), t.Revision == s.goal() && t.Attempt > 0:
		return false
	}
	return t.health() == health.Degraded
}
