package delivery

import (
	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/drift/prune"
)

// rulings are what the engines make of the facts: the new state, and what is allowed.
type rulings struct {
	// state lacks only the failures, which depend on what is left to write.
	state State
	note  note
	// permitted says that the inventory lists the objects, and that neither a pause, a recovery
	// nor a halt forbids writing them.
	permitted bool
	// landing says that the change is on its way, so the pending objects are to be written.
	landing bool
	healing healing
	pruning prune.Decision
	// disowning has the objects that are to lose their references to the owner.
	disowning []prune.Ref
	// finished says that a teardown is over.
	finished bool
}

// firstRulings returns those that need no object: whether the cluster answers, and how far a recovery has come.
func (f *facts) firstRulings() rulings {
	state := f.stored
	state.Breaker, state.ReadError = f.breaker, f.readError
	state.Recovery, state.Adopted, state.Serial = f.recovering.state, false, f.serial
	return rulings{state: state, note: f.recovering.note.and(f.note)}
}

// judge steps the engines, each with what those before it have found.
func judge(f *facts) (r rulings, err error) {
	r = f.firstRulings()
	state := &r.state

	// While the cluster does not answer, the assessment stands still.
	seen, assessed := f.health, note{}
	if f.reachable {
		state.Rewritten, state.WriteError = f.rewritten(), f.writeError()
		if !f.assessing() {
			state.Regression = Regression{}
		}
		evidence := f.evidence(state.WriteError)
		state.DriftAtLanding, seen = f.distrustEdits(evidence)
		state.Jobs, state.Course = f.runs(evidence.Status == delay.Landed), f.courseAfter(evidence)
		// While a child waits for a turn it cannot tell an edit from what it last wrote, so it is not judged.
		if !f.turn.changed {
			if state.Assessment, assessed, err = f.assess(evidence, seen); err != nil {
				return r, err
			}
		}
	}
	v := f.standingOf(state.Assessment)
	watched, err := f.watch(v, state.Regression, seen)
	if err != nil {
		return r, err
	}
	state.Regression, state.Turn = watched.regression, f.turnAfter(state.Assessment, watched.sound && !f.turn.changed)
	v.inFlight = !f.lone() && (f.Assignment.InFlight || state.OwesReport(f.Assignment))
	if r.note = r.note.and(f.gate.note(), assessed, watched.note, f.turnNote(state.Turn)); !f.reachable {
		return r, nil
	}

	state.Cause, r.note = f.storedCause(), r.note.and(f.causeNote(), f.arrivalNote(), f.surveyNote(), f.pollNote(v))
	r.landing = v.landing && !f.turn.changed
	if r.healing, err = f.heal(v); err != nil {
		return r, err
	}
	var pruned note
	if f.turn.changed {
		// The inventory stays that of the objects that run.
		r.pruning = prune.Decision{State: state.Prune, MayApply: f.mayApply()}
	} else if r.pruning, pruned, err = f.prune(v, state.Regression); err != nil {
		return r, err
	}
	state.Drift, state.Contested, state.Prune = r.healing.state, r.healing.contested, r.pruning.State
	state.Unpruned, r.disowning = f.unprunedAfter(r.pruning), f.disowning(r.pruning)
	r.note, r.permitted = r.note.and(r.healing.note, pruned), r.pruning.MayApply && !f.change.Halted
	return r, nil
}

// standing is how far the change that the target was given has come.
type standing struct {
	// landing says that it is still to be written. With no rollout to move on, that never ends.
	landing bool
	// judged says that it has a verdict, and worked that this is Effective.
	judged, worked bool
	// inFlight says that its soak has yet to be seen to its end.
	inFlight bool
}

func (f *facts) standingOf(state assessment.State) standing {
	if state.Revision != f.change.Revision || state.Attempt != f.change.Attempt {
		return standing{}
	}
	return standing{
		landing: state.Evidence != delay.Landed && (state.Verdict == "" || f.lone() && state.Verdict != assessment.Effective),
		judged:  state.Verdict != "", worked: state.Verdict == assessment.Effective,
	}
}

// quietly leaves out a progress that only says that an engine waits for the change.
func quietly(next settle.Next, progress settle.Progress, waits bool) note {
	if waits {
		return noteOf(next)
	}
	return noteOf(next, progress)
}
