package delivery

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/drift"
	"github.com/settle/settle/internal/times"
)

// Turn is what a child remembers of its assignment. It keeps the child from changing its
// target when it is not that target's turn.
//
// +kubebuilder:object:generate=true
type Turn struct {
	// Content is a hash of the objects that landed, without the values of Secrets.
	// +optional
	Content string `json:"content,omitempty"`

	// Halted says that the child has seen a halt. It lasts until no drift is left that was
	// found meanwhile.
	// +optional
	Halted bool `json:"halted,omitempty"`

	// WantedSince is set while the child asks for another turn.
	// +optional
	WantedSince metav1.Time `json:"wantedSince,omitempty,omitzero"`

	// SoakEndedAt repeats that of the assignment, once the target has been seen healthy since.
	// +optional
	SoakEndedAt metav1.Time `json:"soakEndedAt,omitempty,omitzero"`
}

// turnFacts say whether a child needs another turn.
type turnFacts struct {
	// changed says that the desired objects are not those that landed.
	changed bool
	// undone says that the target was edited during a halt, and staysHalted that this may be so.
	undone, staysHalted bool
}

func (f *facts) turnOf(all []desired) (t turnFacts) {
	if f.lone() || f.tearsDown() || !f.assessing() {
		return t
	}
	was, drifted := f.stored.Turn, f.any((*item).drifted)
	if was.Content != "" {
		t.changed = was.Content != f.content || slices.ContainsFunc(all, f.isNewSecret)
	} else {
		// A state of format 1 does not say what landed, so any difference may be new content.
		t.changed = f.hasLanded() && drifted && f.policy.Drift.Mode != drift.ModeObserve
	}
	if (was.Halted || f.change.Halted) && (was.Content != "" || f.hasLanded()) && f.policy.Drift.Mode != drift.ModeObserve {
		t.undone, t.staysHalted = drifted, drifted || f.any(func(it *item) bool { return it.obstacle != nil })
	}
	return t
}

// holdChanged returns the items as if their desired content had not changed. An object that is
// new is left out. One that was deleted is put back all the same, in the only form that is known.
func (f *facts) holdChanged() (items []*item) {
	for _, it := range f.items {
		run := it.job.run
		newJob := run.Job != "" && !slices.ContainsFunc(f.stored.Jobs, func(was JobRun) bool { return was.Job == run.Job && was.Spec == run.Spec })
		// Under format 1 an object has no digest, by which to tell an edit from new content.
		known := f.stored.Turn.Content != "" || len(it.changes) == 0
		switch {
		case !f.lists(it.ref), it.isHook(), newJob && it.live == nil:
		case it.live == nil, it.current && known && !newJob:
			items = append(items, it)
		default:
			items = append(items, it.onHold())
		}
	}
	return items
}

// turnAfter returns [State.Turn]. With sound, the target has just been seen healthy.
func (f *facts) turnAfter(assessed assessment.State, sound bool) Turn {
	if f.lone() {
		return Turn{}
	}
	t := f.stored.Turn
	if t.Halted = f.change.Halted || t.Halted && !f.reachable; !f.reachable {
		return t
	}
	if !f.assessing() {
		t = Turn{Halted: t.Halted}
	}
	if t.Content == "" && assessed.Evidence == delay.Landed && !f.turn.changed {
		t.Content = f.content
	}
	if !f.turn.changed && !f.turn.undone {
		t.WantedSince = metav1.Time{}
	} else if t.WantedSince.IsZero() {
		t.WantedSince = times.RoundDown(f.now)
	}
	if sound || f.change.SoakEndedAt.IsZero() {
		t.SoakEndedAt = f.change.SoakEndedAt
	}
	return t
}

func (f *facts) turnNote(t Turn) note {
	progress := settle.Progress{Activity: settle.Working, Reason: ReasonAwaitingTurn, Awaits: "a turn in the rollout"}
	switch {
	case t.WantedSince.IsZero() || !f.reachable:
		return note{}
	case f.turn.changed:
		progress.Message = "the objects have changed with no new revision, and wait for a turn in the rollout"
	default:
		progress.Message = "the target was edited while its run was halted, and gets the revision back at its turn in a retry"
	}
	return noteOf(settle.Never(), progress)
}
