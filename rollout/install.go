package rollout

// A run that has halted or turned back gives its revision to nobody new. A target that has
// no revision at all gets the last good one instead, which is called an install.
//
// Installs go on beside the run. They share its slots, but change neither its phase nor its
// budget. A retry or a new revision makes an install a flight left over from an earlier revision.

// stopped reports whether the run has halted or turned back.
func (s *State) stopped() bool { return s.Phase == PhaseHalted || s.rollingBack() }

// installs reports whether the run gives the last good revision to targets that have none.
// It does not if that is the revision that stopped, or one that the owner has left or aborted.
// Nor does it give the fallback, which such targets are taken to run already.
func (e *Engine) installs(run *State, f *fleet) bool {
	good := run.LastGood.Revision
	return run.stopped() && good != "" && good != run.Revision && !run.Revert && good != e.policy.AbortRevision && good != f.fallback
}

// revisionFor returns the revision of an install, or else the goal.
func (s *State) revisionFor(install bool) string {
	if install {
		return s.LastGood.Revision
	}
	return s.goal()
}

// needsInstall reports whether a target that is neither in flight nor failed waits for an install.
func (e *Engine) needsInstall(run *State, f *fleet, t *Target, stage int) bool {
	return t.Revision == "" && e.installs(run, f) && !e.skips(stage)
}

// installing reports whether a record is of an install that is under way. If its target
// shows any other apply, one of the snapshots has lagged, and it must keep what it has.
func (e *Engine) installing(run *State, r *record, f *fleet) bool {
	t := f.targetOf(r)
	return r.install && r.state.is(inFlight) && e.installs(run, f) &&
		(t == nil || t.Revision == "" || t.Revision == run.LastGood.Revision && t.Attempt == r.attempt)
}

// installTurn returns the first stage that has installs left. They pass no gate, since
// their revision has passed them all, but they keep to their windows.
func (e *Engine) installTurn(run *State, view *survey, now moment) turn {
	for stage := range view.installsByStage {
		if t := &view.installsByStage[stage]; t.queued > 0 {
			turn := turn{stage: stage, open: true, install: true}
			turn.held = e.heldByWindows(run, view, turn, now)
			return turn
		} else if t.onGoal > 0 {
			break
		}
	}
	return turn{stage: -1}
}
