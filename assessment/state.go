package assessment

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/times"
)

// format is that of a [State]. Format 1 has no LastGood.
const format = 2

// Phase is how far an assessment has come.
//
// +kubebuilder:validation:Enum=Pending;WaitingForPropagation;Stabilizing;Assessing;Completed;Failed
type Phase string

const (
	// PhasePending means that no delay is expected, and the first word on
	// whether the change has landed is still to come.
	PhasePending Phase = "Pending"
	// PhaseWaitingForPropagation means that the change is on its way.
	PhaseWaitingForPropagation Phase = "WaitingForPropagation"
	// PhaseStabilizing means that the target is given time to settle.
	PhaseStabilizing Phase = "Stabilizing"
	// PhaseAssessing means that the target is looked at once every poll.
	PhaseAssessing Phase = "Assessing"
	// PhaseCompleted means that there is a verdict, good or not.
	PhaseCompleted Phase = "Completed"
	// PhaseFailed means that the change never landed, and so was not judged.
	PhaseFailed Phase = "Failed"
)

// Verdict says whether a change worked. It is empty until the assessment ends.
//
// +kubebuilder:validation:Enum=Effective;Ineffective;Inconclusive
type Verdict string

const (
	// Effective means that the change was seen to work.
	Effective Verdict = "Effective"
	// Ineffective means that it was seen not to.
	Ineffective Verdict = "Ineffective"
	// Inconclusive means that the evidence allows neither.
	Inconclusive Verdict = "Inconclusive"
)

// Health converts the verdict for a rollout: Effective is Healthy, Ineffective
// is Degraded, none yet is Progressing, and Inconclusive is Unknown.
func (v Verdict) Health() health.Status {
	switch v {
	case Effective:
		return health.Healthy
	case Ineffective:
		return health.Degraded
	case "":
		return health.Progressing
	}
	return health.Unknown
}

// State is the record of one assessment. The zero value has not started.
//
// +kubebuilder:object:generate=true
type State struct {
	settle.Header `json:",inline"`

	// Revision is the revision that is being assessed.
	// +optional
	Revision string `json:"revision,omitempty"`
	// Attempt is the try of that revision that is being assessed.
	// +optional
	Attempt int32 `json:"attempt,omitempty"`

	// Phase is how far the assessment has come.
	// +optional
	Phase Phase `json:"phase,omitempty"`
	// Verdict says whether the change worked. It is set at the end, and is final.
	// +optional
	Verdict Verdict `json:"verdict,omitempty"`
	// Reason says what the assessment waits for, or why it ended.
	// +optional
	Reason string `json:"reason,omitempty"`
	// Message explains the reason to people.
	// +optional
	Message string `json:"message,omitempty"`
	// Score is the weighted score of the last look, in thousandths. It is absent
	// when nothing could be scored.
	// +optional
	Score *Score `json:"score,omitempty"`
	// Coverage is the percentage of the available sources, by weight, that the
	// score rests on.
	// +optional
	Coverage int32 `json:"coverage,omitempty"`
	// Readings are what the sources said at the last look.
	// +optional
	Readings Readings `json:"readings,omitempty,omitzero"`

	// Passes counts the latest looks that passed in a row.
	// +optional
	Passes int32 `json:"passes,omitempty"`
	// Failures counts the looks that failed.
	// +optional
	Failures int32 `json:"failures,omitempty"`
	// AlertDecayRetries counts the looks at which a firing alert was given more
	// time to clear.
	// +optional
	AlertDecayRetries int32 `json:"alertDecayRetries,omitempty"`

	// Evidence is the best that is known of whether the change has landed.
	// +optional
	Evidence delay.Status `json:"evidence,omitempty"`
	// Baseline is the target's fingerprint once the change had landed. It shows
	// later edits, and has nothing to do with the baseline of metrics.
	// +optional
	Baseline string `json:"baseline,omitempty"`
	// LastGood is the time that metrics are compared with. It passes from one
	// change to the next until one is Effective.
	// +optional
	LastGood GoodPeriod `json:"lastGood,omitempty,omitzero"`

	// ChangedAt is when the change was made, or else first seen.
	// +optional
	ChangedAt metav1.Time `json:"changedAt,omitempty,omitzero"`
	// ExpectedAt is when the change lands according to the timer.
	// +optional
	ExpectedAt metav1.Time `json:"expectedAt,omitempty,omitzero"`
	// LandedAt is when evidence showed that the change had landed.
	// +optional
	LandedAt metav1.Time `json:"landedAt,omitempty,omitzero"`
	// CheckAt is when the looks begin.
	// +optional
	CheckAt metav1.Time `json:"checkAt,omitempty,omitzero"`
	// AlertCheckAt is when the looks begin to include alerts.
	// +optional
	AlertCheckAt metav1.Time `json:"alertCheckAt,omitempty,omitzero"`
	// PollAt is when the sources are next due. Older observations do not count.
	// +optional
	PollAt metav1.Time `json:"pollAt,omitempty,omitzero"`
	// UnreadAt is the last time that a source could not be read, or that looks
	// were found to have been missed.
	// +optional
	UnreadAt metav1.Time `json:"unreadAt,omitempty,omitzero"`
	// Deadline is when the assessment ends at the latest.
	// +optional
	Deadline metav1.Time `json:"deadline,omitempty,omitzero"`
	// FinishedAt is when it ended.
	// +optional
	FinishedAt metav1.Time `json:"finishedAt,omitempty,omitzero"`
}

// Health is the [Verdict.Health] of the assessment of Revision and Attempt. It
// is Unknown for a state that has not started or that this release cannot read.
func (s State) Health() health.Status {
	if s.Version > format || s.validate() != nil {
		return health.Unknown
	}
	return s.Verdict.Health()
}

// Saved returns how much sooner than the timer evidence ended the wait for
// propagation. It is negative if the change landed later, and 0 with no evidence.
func (s State) Saved() time.Duration {
	if s.LandedAt.IsZero() {
		return 0
	}
	return s.ExpectedAt.Sub(s.LandedAt.Time)
}

// LackedEvidence reports whether the assessment is Inconclusive because of an
// outage. That is so if the deadline came, and in the second half of the time for
// looks a source could not be read or the caller was down. It says nothing against
// the change, so call [State.Reopened] and assess it again.
//
// It is false when the sources answered, but with too little or too noisy data.
func (s State) LackedEvidence() bool {
	if s.Verdict != Inconclusive || s.Reason == ReasonCanceled || s.FinishedAt.Before(&s.Deadline) {
		return false
	}
	neverLooked := s.Phase == PhaseCompleted && s.Readings == Readings{}
	halfway := s.CheckAt.Add(s.Deadline.Sub(s.CheckAt.Time) / 2)
	return neverLooked || s.Readings.unread() || !s.UnreadAt.Time.Before(halfway)
}

// Reopened returns a state from which the next step assesses its change afresh,
// against the same baseline. Leave Change.At zero in that step, so that the
// waits and the deadline count from then.
func (s State) Reopened() State {
	s = s.normalized()
	return State{Header: s.Header, LastGood: s.lastGood()}
}

func (s *State) finished() bool { return s.Phase == PhaseCompleted || s.Phase == PhaseFailed }

// knownNotLanded reports whether the change is known not to have landed.
func (s *State) knownNotLanded() bool {
	return s.Evidence == delay.Pending || s.Evidence == delay.Failed
}

// validate refuses a started state that no step could have written.
func (s *State) validate() *field.Error {
	invalid := func(name string, value any, problem string) *field.Error {
		return field.Invalid(field.NewPath("state", name), value, problem+"; restore the state, or clear it to start afresh")
	}
	switch s.Phase {
	case PhaseCompleted, PhaseFailed:
		judged := s.Phase == PhaseCompleted && (s.Verdict == Effective || s.Verdict == Ineffective)
		if !judged && s.Verdict != Inconclusive {
			return invalid("verdict", s.Verdict, "is not a verdict of the phase "+string(s.Phase))
		}
		return nil
	case PhasePending, PhaseWaitingForPropagation:
	case PhaseStabilizing, PhaseAssessing:
		if s.knownNotLanded() {
			return invalid("evidence", s.Evidence, "must not be so in the phase "+string(s.Phase))
		}
	default:
		return invalid("phase", s.Phase, "is not a phase")
	}
	switch {
	case s.Verdict != "":
		return invalid("verdict", s.Verdict, "must be empty until the assessment ends")
	case min(s.Passes, s.Failures, s.AlertDecayRetries) < 0:
		return invalid("passes", s.Passes, "must not be negative, nor must failures or alertDecayRetries")
	}
	names := [...]string{"changedAt", "expectedAt", "checkAt", "alertCheckAt", "pollAt", "deadline"}
	for i, t := range [...]metav1.Time{s.ChangedAt, s.ExpectedAt, s.CheckAt, s.AlertCheckAt, s.PollAt, s.Deadline} {
		if t.IsZero() {
			return invalid(names[i], "", "must be set")
		}
	}
	return nil
}

// normalized returns the state with its times as JSON keeps them.
func (s State) normalized() State {
	for _, t := range [...]*metav1.Time{&s.ChangedAt, &s.ExpectedAt, &s.LandedAt, &s.CheckAt, &s.AlertCheckAt, &s.PollAt, &s.Deadline, &s.FinishedAt,
		&s.UnreadAt, &s.LastGood.From, &s.LastGood.To} {
		*t = times.RoundDown(t.Time)
	}
	return s
}

// equal reports whether two normalized states have the same JSON.
func (s State) equal(other State) bool {
	if s.Score != nil && other.Score != nil && *s.Score == *other.Score {
		s.Score = other.Score
	}
	return s == other
}
