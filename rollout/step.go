package rollout

import (
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle"
)

// Step judges the targets in flight and decides which start next. On an error
// the decision holds the old state and nothing else.
func (e *Engine) Step(state State, snapshot Snapshot) (d Decision, err error) {
	// 1. Check the inputs. The run is the state without its lists of targets, and
	// the records are those lists.
	run, err := readRun(&state, snapshot.Owner)
	if err != nil {
		return Decision{State: state}, err
	}
	fleet, err := e.readFleet("snapshot", snapshot)
	if err != nil {
		return Decision{State: state}, err
	}
	records, err := e.readRecords(&state, fleet)
	if err != nil {
		return Decision{State: state}, err
	}
	now := momentOf(e.clock.Now())

	// 2. Follow the owner, who may want a new revision or a retry.
	run, records = e.follow(run, records, fleet, now)

	// 3. Judge the targets, and then the run. A conclusion, such as to halt, changes
	// what the targets are measured against, so they are judged again. None is drawn
	// twice for one revision, so the loop ends.
	var view survey
	var over overrun
	for {
		var finishers []record
		records, finishers = e.judge(&run, records, fleet, now)
		view = e.survey(&run, records, fleet)
		if lapsed := e.newRegressions(&run, records, fleet, &view, now); len(lapsed) > 0 {
			records = append(records, lapsed...)
			view = e.survey(&run, records, fleet)
		}
		for _, install := range []bool{false, true} {
			news := newsOf(install, finishers, records, fleet)
			d.Events = e.newsEvents(d.Events, run.revisionFor(install), fleet, news)
			if run.Messages = messagesAfter(&run, records, news); !install {
				run = e.note(run, fleet, &view, news)
			}
		}
		over = e.overrun(records, fleet)

		conclusion, drawn := e.conclude(&run, fleet, &view, over, now)
		if !drawn {
			break
		}
		run, records = e.advance(run, records, fleet, conclusion, over, now)
		d.Events = phaseEvents(d.Events, &run, conclusion)
	}
	if run.Attempt < 0 {
		return Decision{State: state}, field.Invalid(field.NewPath("state", "attempt"), state.Attempt,
			"the state or a target has the highest attempt, so no other can begin; set every target's attempt to 0 and clear the state")
	}

	// 4. Start the targets whose turn it is.
	turn := e.nextTurn(&run, &view, over, now)
	starts := e.admit(&run, records, fleet, &view, turn, now)
	d.Apply, d.Events = e.applies(&run, fleet, &view, starts, now), e.startEvents(d.Events, &run, fleet, turn, starts)
	if run, records = e.start(run, records, fleet, &view, turn, starts, now); len(starts) > 0 {
		view = e.survey(&run, records, fleet)
	}

	// 5. Write the state, and explain it.
	run, records = e.tidy(run, records, fleet, &view, now), coarsen(records)
	d.State, d.Keep = e.writeState(run, records), keep(&run, fleet)
	d.Changed, d.SoakEnds = !sameState(&state, &d.State), e.soakEnds(&run, records, fleet, now)
	e.report(&d, &run, fleet, &view)
	held, windowsChange := e.windowBlockers(&run, fleet, &view, turn, now)
	d.Blockers = e.blockers(&run, records, fleet, &view, turn, held, now)
	d.Progress = e.progress(&run, fleet, &view, d.Blockers, over)
	d.Next = settle.Earliest(windowsChange, e.nextWake(&run, records, fleet, d.Blockers, now))
	return d, nil
}

// keep lists the revisions in use. The snapshot alone would not do: it may not
// yet show a target that has one of the earlier revisions.
func keep(run *State, f *fleet) []string {
	keep := sets.New(f.wanted, run.Revision, run.LastGood.Revision).Insert(run.EarlierRevisions...).Insert(run.EarlierGood...)
	for i := range f.targets {
		if revision := f.targets[i].Revision; !keep.Has(revision) {
			keep.Insert(revision)
		}
	}
	return sets.List(keep.Delete(""))
}

// nextWake returns the first instant at which the same facts give another answer.
func (e *Engine) nextWake(run *State, records []record, f *fleet, blockers []Blocker, now moment) settle.Next {
	var next settle.Next
	wake := func(at time.Time) {
		if at.After(now.time) {
			next = settle.Earliest(next, settle.At(at))
		}
	}
	wakeAfter := func(since second, wait time.Duration) {
		if since != 0 {
			wake(since.plus(wait))
		}
	}
	for _, b := range blockers {
		wake(b.Until)
	}
	wakeAfter(secondOf(run.UnconfirmedSince), e.deadline)
	wakeAfter(secondOf(run.ShrunkSince), e.deadline)
	for i := range records {
		r := &records[i]
		wakeAfter(e.timer(run, r, f))
		wakeAfter(r.degradedSince, e.grace)
		if end := e.unseenEnd(run, r, f); !end.IsZero() && !now.time.Before(end) {
			wakeAfter(r.since, e.deadline)
		}
		if r.state == unapplied && e.repeatsApply(run, r, f, now) {
			wakeAfter(r.since, min(max(now.time.Sub(r.since.plus(0)), 0).Truncate(applyInterval)+applyInterval, e.deadline))
		}
	}
	return next
}
