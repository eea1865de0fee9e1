package rollout

import "slices"

// tally counts the targets of a stage, or of the fleet.
type tally struct {
	Counts
	// queued may be started, slots hold one, and onGoal hold one for the goal.
	queued, slots, onGoal int
}

func (t *tally) add(p *place) {
	t.count(p)
	if p.need == queued {
		t.queued++
	}
	if p.state.is(holdsSlot) {
		if t.slots++; p.need == served {
			t.onGoal++
		}
	}
}

// survey is the place of every target in the snapshot, with the tallies. It is made
// before any target starts, so no cap or budget depends on the snapshot's order.
type survey struct {
	places []place
	// Installs have tallies of their own, since they have no bearing on the run.
	total, installs          tally
	byStage, installsByStage []tally
	// absent counts the targets in flight that the snapshot lacks. absentOnGoal and
	// absentInstalls count those of them that were started on the goal, and on an install.
	absent, absentOnGoal, absentInstalls int
	// maybeReplaced counts the failed targets that may have been replaced.
	maybeReplaced int
	// vouching counts the finished targets, but for those that have lost their verdict since the run ended.
	vouching int
	// upToDate is true if the snapshot shows every target that was started since the
	// last good revision. The rest then really have not moved.
	upToDate bool
}

// onGoal counts the targets in flight on the goal, whether or not the snapshot has them.
func (v *survey) onGoal() int { return v.total.onGoal + v.absentOnGoal }

// idle reports whether the run has nothing in flight, and nothing that could start.
func (v *survey) idle() bool { return v.total.queued+v.total.slots+v.absent-v.absentInstalls == 0 }

// settled reports whether no target is left that might still get the goal.
func (v *survey) settled() bool { return v.idle() && v.total.Deferred == 0 && v.maybeReplaced == 0 }

// asksForTurn reports whether some target needs a new attempt.
func (v *survey) asksForTurn() bool {
	return slices.ContainsFunc(v.places, func(p place) bool { return p.asks })
}

// targets returns the targets whose place passes a test.
func (v *survey) targets(test func(*place) bool) (targets []int) {
	for i := range v.places {
		if test(&v.places[i]) {
			targets = append(targets, i)
		}
	}
	return targets
}

func (e *Engine) survey(run *State, records []record, f *fleet) survey {
	v := survey{places: make([]place, len(f.targets))}
	for i := range records {
		switch r := &records[i]; {
		case r.target >= 0:
			if v.places[r.target].record = r; r.maybeReplaced() {
				v.maybeReplaced++
			}
		case r.state.is(inFlight):
			if v.absent++; run.onGoal(r) {
				v.absentOnGoal++
			} else if e.installing(run, r, f) {
				v.absentInstalls++
			}
		}
	}
	v.upToDate = f.fresh || run.goal() == run.LastGood.Revision && v.touched(run, f) >= int(run.LastGood.Touched)
	for i := range v.places {
		p := &v.places[i]
		if p.stage, p.windows = f.stageOf[i], f.windowsOf[i]; p.record != nil {
			e.placeListed(p, run, f, &f.targets[i])
		} else {
			e.placeUnlisted(p, run, f, &f.targets[i], v.upToDate)
		}
	}
	v.count(len(e.stages))
	v.vouching = int(v.total.Finished)

	// Once a run is over, the targets that finished it are no longer its concern.
	over := !run.ongoing() || run.Phase == PhaseCompleted && v.total.Deferred == 0 && v.maybeReplaced == 0
	noWork := v.total.queued+v.absent-v.absentInstalls == 0 && v.total.slots == v.total.onGoal && v.total.slots == int(v.total.Unconfirmed)
	if over && noWork {
		for i := range v.places {
			switch p := &v.places[i]; {
			case p.record != nil:
			case p.state == unconfirmed:
				p.state = finished
			default:
				p.excused = true
			}
		}
		v.count(len(e.stages))
	}
	return v
}

// touched counts the targets that are known to have been started since the last good revision.
func (v *survey) touched(run *State, f *fleet) (n int) {
	for i := range v.places {
		if run.touched(&f.targets[i], v.places[i].record) {
			n++
		}
	}
	return n
}

// count makes the tallies from the places.
func (v *survey) count(stages int) {
	v.total, v.byStage = tally{}, make([]tally, stages)
	v.installs, v.installsByStage = tally{}, make([]tally, stages)
	for i := range v.places {
		if p := &v.places[i]; p.install {
			v.installs.add(p)
			v.installsByStage[p.stage].add(p)
		} else {
			v.total.add(p)
			v.byStage[p.stage].add(p)
		}
	}
}
