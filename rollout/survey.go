package rollout

import "slices"

// tally counts the targets of a stage, or of the fleet.
type tally struct {
	of [categories]int32
	// queued may be started, slots hold one, and onTheirWay hold one for the goal.
	queued, slots, onTheirWay int
}

// add counts the targets in a place.
func (t *tally) add(p *place, c category) {
	t.of[c] += int32(p.count)
	if p.need == queued {
		t.queued += p.count
	}
	if p.state.is(holdsSlot) {
		if t.slots += p.count; p.need == served {
			t.onTheirWay += p.count
		}
	}
}

func (t *tally) unconfirmed() int32 { return t.of[isUnconfirmed] + t.of[isWavering] }

func (t *tally) failed() int32 {
	return t.of[isFailed] + t.of[isTimedOut] + t.of[isRegressed] + t.of[isAlreadyBroken]
}

func (t *tally) counts() Counts {
	return Counts{
		Waiting: t.of[isWaiting], Deferred: t.of[isDeferred], Updating: t.of[isUpdating] + t.of[isUnapplied], Soaking: t.of[isSoaking],
		Unconfirmed: t.unconfirmed(), Finished: t.of[isFinished], Failed: t.of[isFailed], TimedOut: t.of[isTimedOut],
		Regressed: t.of[isRegressed], AlreadyBroken: t.of[isAlreadyBroken], Skipped: t.of[isSkipped],
	}
}

// survey is the place of every target in the snapshot, with the tallies. It is made
// before any target starts, so no cap or budget depends on the snapshot's order.
type survey struct {
	// places has one for each group of the fleet, and then one for each record.
	places  []place
	placeOf []int32
	// Installs have tallies of their own, since they have no bearing on the run.
	byStage, installsByStage []tally
	total, installs          tally
	// absent counts the targets in flight that the snapshot lacks, and absentOnTheirWay
	// and absentInstalls those of them that were started on the goal, or on an install.
	absent, absentOnTheirWay, absentInstalls int
	// doubted counts the failed targets that may have been replaced.
	doubted int
	// showsEveryStart is true if the snapshot shows every target that was started since
	// the last good revision. The rest then really have not moved.
	showsEveryStart bool

	scratch *scratch
}

func (v *survey) onTheirWay() int { return v.total.onTheirWay + v.absentOnTheirWay }

// idle reports whether nothing is in flight, and nothing could start.
func (v *survey) idle() bool { return v.total.queued+v.total.slots+v.absent-v.absentInstalls == 0 }

// settled reports whether no target is left that might still get the goal.
func (v *survey) settled() bool { return v.idle() && v.total.of[isDeferred] == 0 && v.doubted == 0 }

// asksForTurn reports whether some target needs a new attempt.
func (v *survey) asksForTurn() bool {
	return slices.ContainsFunc(v.places, func(p place) bool { return p.asks && p.count > 0 })
}

func (v *survey) at(target int32) *place { return &v.places[v.placeOf[target]] }

// targets returns the targets whose place passes a test.
func (v *survey) targets(test func(*place) bool) []int32 {
	var passes []int32 // It has 1 for each place that does.
	n := 0
	for i := range v.places {
		if p := &v.places[i]; p.count > 0 && test(p) {
			if passes == nil {
				passes = v.scratch.numbers.Make(len(v.places))
			}
			passes[i], n = 1, n+p.count
		}
	}
	if n == 0 {
		return nil
	}
	targets, found := v.scratch.numbers.Make(n+1), int32(0)
	for i, place := range v.placeOf {
		targets[found] = int32(i) // The next one overwrites it, unless it passes.
		found += passes[place]
	}
	return targets[:n]
}

func (e *Engine) survey(run *State, records []record, f *fleet) survey {
	v := survey{places: f.scratch.places.Make(len(f.alike) + len(records))[:0], placeOf: f.groupOf, scratch: f.scratch}
	v.showsEveryStart = f.fresh || run.goal() == run.LastGood.Revision && countTouched(run, records, f) >= int(run.LastGood.Touched)
	for _, group := range f.alike {
		v.places = append(v.places, e.placeUnlisted(run, group, f.fresh, v.showsEveryStart))
	}
	if len(records) > 0 {
		v.placeOf = f.scratch.numbers.Clone(f.groupOf, 0)
	}
	for i := range records {
		switch r := &records[i]; {
		case r.target >= 0:
			v.at(r.target).count--
			v.placeOf[r.target], v.places = int32(len(v.places)), append(v.places, place{})
			e.placeListed(v.at(r.target), run, r, f)
			if r.doubted() {
				v.doubted++
			}
		case run.onItsWay(r):
			v.absent, v.absentOnTheirWay = v.absent+1, v.absentOnTheirWay+1
		case e.installing(run, r, nil):
			v.absent, v.absentInstalls = v.absent+1, v.absentInstalls+1
		case r.state.is(inFlight):
			v.absent++
		}
	}
	v.count(len(e.stages))

	// Once a run is over, the targets that finished it are no longer its concern.
	over := !run.ongoing() || run.Phase == PhaseCompleted && v.total.of[isDeferred] == 0 && v.doubted == 0
	noWork := v.total.queued+v.absent-v.absentInstalls == 0 && v.total.slots == v.total.onTheirWay && v.total.slots == int(v.total.unconfirmed())
	if over && noWork {
		for i := range f.alike {
			if p := &v.places[i]; p.state == unconfirmed {
				p.state = finished
			} else {
				p.excused = true
			}
		}
		v.count(len(e.stages))
	}
	return v
}

// count makes the tallies from the places.
func (v *survey) count(stages int) {
	v.byStage, v.total = v.scratch.tallies.Make(stages), tally{}
	v.installsByStage, v.installs = v.scratch.tallies.Make(stages), tally{}
	for i := range v.places {
		p := &v.places[i]
		category := p.category()
		if p.install {
			v.installsByStage[p.stage].add(p, category)
			v.installs.add(p, category)
		} else {
			v.byStage[p.stage].add(p, category)
			v.total.add(p, category)
		}
	}
}
