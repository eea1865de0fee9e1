package assessment

import (
	"github.com/settle/settle"
	"github.com/settle/settle/internal/text"
)

// Reasons of an assessment that is under way.
const (
	// ReasonWaitingForPropagation means that the change has yet to land.
	ReasonWaitingForPropagation = "WaitingForPropagation"
	// ReasonStabilizing means that the stabilization window is running.
	ReasonStabilizing = "Stabilizing"
	// ReasonAssessing means that the first look is due.
	ReasonAssessing = "Assessing"
	// ReasonWaitingForData means that a source gave no score, or that the alert
	// check is still to come.
	ReasonWaitingForData = "WaitingForData"
	// ReasonWaitingForHealth means that the target is not healthy yet.
	ReasonWaitingForHealth = "WaitingForHealth"
	// ReasonAlertDecaying means that an alert fires and may yet clear.
	ReasonAlertDecaying = "AlertDecaying"
	// ReasonAlertPending means that an alert is pending, and may yet fire or clear.
	ReasonAlertPending = "AlertPending"
	// ReasonPassing means that the last look passed, and more have to.
	ReasonPassing = "Passing"
	// ReasonFailing means that the last look failed, within the limit.
	ReasonFailing = "Failing"
)

// Reasons why an assessment ended. None of them says that the change worked:
// the [Verdict] does.
const (
	// ReasonFull means that it ended on a look at which every source answered.
	ReasonFull = "Full"
	// ReasonPartial means that it ended with part of the evidence, or that the change
	// was interrupted. The verdict is never Effective.
	ReasonPartial = "Partial"
	// ReasonExpired means that the deadline came with nothing to score.
	ReasonExpired = "Expired"
	// ReasonMetricsTimedOut means that only the metrics were missing or undecided at the deadline.
	ReasonMetricsTimedOut = "MetricsTimedOut"
	// ReasonHealthTimedOut means that the target was not yet healthy at the deadline.
	ReasonHealthTimedOut = "HealthTimedOut"
	// ReasonAlertDecayTimeout means that the alert still fired at the deadline.
	ReasonAlertDecayTimeout = "AlertDecayTimeout"
	// ReasonSpecDrift means that the target was changed again. The score is then 0.
	ReasonSpecDrift = "SpecDrift"
	// ReasonTargetGone means that the target was deleted.
	ReasonTargetGone = "TargetGone"
	// ReasonNoExecution means that the change was never made.
	ReasonNoExecution = "NoExecution"
	// ReasonCanceled means that the caller ended the assessment.
	ReasonCanceled = "Canceled"
	// ReasonPropagationTimedOut means that the change did not land in time.
	ReasonPropagationTimedOut = "PropagationTimedOut"
	// ReasonPropagationFailed means that applying it was still failing by then.
	ReasonPropagationFailed = "PropagationFailed"
)

// Reasons that a decision's Progress gives in place of Full and Partial, which
// would tell the reader of a condition nothing.
const (
	// ReasonEffective goes with the verdict [Effective].
	ReasonEffective = "Effective"
	// ReasonIneffective goes with the verdict [Ineffective].
	ReasonIneffective = "Ineffective"
	// ReasonInconclusive goes with the verdict [Inconclusive].
	ReasonInconclusive = "Inconclusive"
)

func (s *State) progress() settle.Progress {
	p := settle.Progress{Activity: settle.Working, Reason: s.Reason, Message: text.Message(s.Message)}
	if !s.finished() {
		return p
	}
	if s.Reason == ReasonFull || s.Reason == ReasonPartial {
		p.Reason = string(s.Verdict)
	}
	if s.Verdict == Effective {
		p.Activity = settle.Done
	} else {
		p.Activity, p.Awaits = settle.Stuck, "a new revision or attempt"
	}
	return p
}
