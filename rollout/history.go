package rollout

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/settle/settle/internal/text"
)

// State.History keeps this many runs, each with this many bytes of its cause.
const (
	maxHistory    = 10
	maxCauseBytes = 256
)

// PastRun says how a run ended.
//
// +kubebuilder:object:generate=true
type PastRun struct {
	// Revision is the revision that the run was about.
	// +optional
	Revision string `json:"revision,omitempty"`

	// Outcome says how it ended.
	// +optional
	Outcome Outcome `json:"outcome,omitempty"`

	// Cause says why, for people. It is empty for a run that completed with no failure.
	// +optional
	Cause string `json:"cause,omitempty"`

	// EndedAt is when it ended.
	// +optional
	EndedAt metav1.Time `json:"endedAt,omitempty,omitzero"`
}

// Outcome says how a run ended.
//
// +kubebuilder:validation:Enum=Completed;Halted;RolledBack;Superseded
type Outcome string

const (
	// OutcomeCompleted means that every target settled, within the budgets.
	OutcomeCompleted Outcome = "Completed"
	// OutcomeHalted means that it exceeded a budget or was aborted. It becomes
	// OutcomeRolledBack when a rollback ends.
	OutcomeHalted Outcome = "Halted"
	// OutcomeRolledBack means that it halted, and that its rollback has ended.
	OutcomeRolledBack Outcome = "RolledBack"
	// OutcomeSuperseded means that a new revision came while it was under way.
	OutcomeSuperseded Outcome = "Superseded"
)

// historyAfter returns State.History at an event. A run that stops must have its Stop. Only events that change
// the state anyway add to it, so it costs no write of its own.
func historyAfter(run *State, records []record, f *fleet, event runEvent, now moment) []PastRun {
	// A target that joins, or asks for a turn, reopens a run that has ended. It is still the same run.
	var last PastRun
	if n := len(run.History); n > 0 && run.History[n-1].Revision == run.Revision {
		last = run.History[n-1]
	}
	add := func(earlier []PastRun, outcome Outcome, cause string) []PastRun {
		ended := PastRun{Revision: run.Revision, Outcome: outcome, Cause: text.Clip(cause, maxCauseBytes), EndedAt: *now.second.stored()}
		if ended.Outcome == last.Outcome && ended.Cause == last.Cause && event == settled {
			return run.History
		}
		return slices.Concat(earlier[max(len(earlier)-maxHistory+1, 0):], []PastRun{ended})
	}
	// without returns the history without the run's last entry, if that has one of the outcomes.
	without := func(outcomes ...Outcome) []PastRun {
		if slices.Contains(outcomes, last.Outcome) {
			return run.History[:len(run.History)-1]
		}
		return run.History
	}
	switch {
	case event == stopped:
		return add(run.History, OutcomeHalted, stopCause(run))
	case event == settled && run.rollingBack() && last.Outcome != OutcomeRolledBack:
		return add(without(OutcomeHalted), OutcomeRolledBack, stopCause(run))
	case event == settled && !run.rollingBack() && f.size > 0:
		return add(without(OutcomeCompleted), OutcomeCompleted, toleratedFailures(records))
	case event == newRevision && run.Phase == PhaseProgressing && run.ongoing() && last.Outcome != OutcomeCompleted:
		return add(run.History, OutcomeSuperseded, "revision "+shown(f.wanted)+" took its place")
	}
	return run.History
}

func stopCause(run *State) string {
	if len(run.Messages) == 0 {
		return run.Stop.Message
	}
	return run.Stop.Message + "; " + joinMessages(run.Messages)
}

func toleratedFailures(records []record) string {
	var names []string
	for i := range records {
		if records[i].state.is(degraded | timedOut) {
			names = append(names, records[i].name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return describeFailures(names) + ", within the budgets"
}
