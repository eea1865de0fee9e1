package rollout

import "slices"

// turn is the stage whose targets are next in line, or -1.
type turn struct {
	stage int
	// open is true if the stage may start targets. If not, gates usually says why.
	open  bool
	gates []Blocker
	// install is true if it is the turn of the stage's installs.
	install bool
	// waitingSince is when the stage's wait began, if it has.
	waitingSince second
	// held says which sets of windows hold their targets back.
	held map[windowSet]bool
}

// inLine reports whether the targets in a place are next in line.
func (t *turn) inLine(p *place) bool {
	return p.need == queued && p.stage == t.stage && p.install == t.install
}

// includes reports whether they are, and their windows let them start.
func (t *turn) includes(p *place) bool { return t.inLine(p) && !t.held[p.windows] }

// frontStage returns the first stage with work left, or -1. So a target that joins an
// earlier stage is served before the later ones go on. A run that goes back takes
// them the other way round, since the damage is in the last.
func (e *Engine) frontStage(run *State, view *survey) int {
	for stage := range e.stages {
		if run.goesBack() {
			stage = e.unmatched() - stage
		}
		if t := &view.byStage[stage]; t.queued+t.onGoal > 0 {
			return stage
		}
	}
	return -1
}

func (e *Engine) nextTurn(run *State, view *survey, over overrun, now moment) turn {
	stage := e.frontStage(run, view)
	switch {
	case run.Phase == PhaseHalted, run.rollingBack() && stage < 0:
		return e.installTurn(run, view, now)
	case stage < 0 || view.byStage[stage].queued == 0:
		return turn{stage: -1}
	case run.rollingBack():
		return turn{stage: stage, open: true}
	}
	t := e.passGates(run, view, stage, over, now)
	t.held = e.heldByWindows(run, view, t, now)
	return t
}

// passGates looks at every gate of a stage, so that none hides another.
func (e *Engine) passGates(run *State, view *survey, stage int, over overrun, now moment) turn {
	s, progress := &e.stages[stage], run.stage(e.stages[stage].name)
	t := turn{stage: stage, open: true, waitingSince: secondOf(progress.WaitingSince)}
	closed := func(gate Blocker) { t.gates, t.open = append(t.gates, gate), false }
	if over.message != "" && run.ongoing() {
		closed(Blocker{Reason: ReasonBudgetExceeded})
	}
	if run.Revert {
		return t
	}
	if stage > 0 && view.absentOnGoal > 0 && (!progress.Started || e.lastStarted(run) < stage) {
		t.open = false // The missing target may be a canary.
	}
	if !progress.Started {
		if unproven := e.unprovenBefore(run, view, stage); unproven >= 0 {
			closed(Blocker{Reason: ReasonStageUnproven, Stage: e.stages[unproven].name})
		}
		waits := s.wait > 0 && !e.expedites(run)
		if t.open && waits && t.waitingSince == 0 {
			t.waitingSince = now.second
		}
		if t.waitingSince != 0 && waits && !now.passed(t.waitingSince, s.wait) {
			closed(Blocker{Reason: ReasonStageWaiting, Stage: s.name, Until: t.waitingSince.plus(s.wait)})
		}
	}
	if s.requireApproval && !slices.Contains(e.policy.Approvals, Approval{Stage: s.name, Revision: run.Revision}) {
		closed(Blocker{Reason: ReasonAwaitingApproval, Stage: s.name})
	}
	return t
}

// needsIntervention reports whether a gate stays closed until the fleet or the policy changes.
// An approval is expected to come.
func (b Blocker) needsIntervention() bool {
	return b.Reason == ReasonStageUnproven || b.Reason == ReasonBudgetExceeded
}

// unprovenBefore returns an earlier stage that should vouch for the revision and
// cannot, or -1. Those before a stage that has started have done so already.
func (e *Engine) unprovenBefore(run *State, view *survey, stage int) int {
	unproven := -1
	for i := stage - 1; i >= 0 && run.Revision != run.LastGood.Revision; i-- {
		if !e.stages[i].optional && view.byStage[i].Finished == 0 {
			unproven = i
		}
		if run.stage(e.stages[i].name).Started {
			break
		}
	}
	return unproven
}

// lastStarted returns the stage that most recently started targets, or -1.
func (e *Engine) lastStarted(run *State) int {
	for _, s := range slices.Backward(run.Stages) {
		if s.Started {
			return e.stageNamed(s.Name)
		}
	}
	return -1
}

// stage returns how far a stage has come.
func (s *State) stage(name string) StageState {
	if i := slices.IndexFunc(s.Stages, func(s StageState) bool { return s.Name == name }); i >= 0 {
		return s.Stages[i]
	}
	return StageState{Name: name}
}

// stagesAfter returns State.Stages after a turn.
func (e *Engine) stagesAfter(run *State, t turn, anyStarted bool) []StageState {
	if t.stage < 0 || len(e.stages) == 1 || run.stopped() {
		return run.Stages
	}
	stages, progress := slices.Clone(run.Stages), run.stage(e.stages[t.stage].name)
	switch {
	case anyStarted:
		// A later stage that is serving its wait must begin it again.
		stages = slices.DeleteFunc(stages, func(s StageState) bool { return !s.Started || s.Name == progress.Name })
		stages = append(stages, StageState{Name: progress.Name, Started: true})
	case t.waitingSince != 0 && progress.WaitingSince == nil:
		stages = append(stages, StageState{Name: progress.Name, WaitingSince: t.waitingSince.stored()})
	}
	return stages
}
