package assessment

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/settle/settle/delay"
	"github.com/settle/settle/internal/times"
)

// takeEvidence acts on news of whether the change has landed. It does so in any
// phase, since the timer may have run out before there was any news. Once the change
// has landed, further evidence is about later changes, and is ignored.
func (t *turn) takeEvidence() {
	evidence := t.in.Evidence
	predates := !t.in.ObservedAt.IsZero() && t.in.ObservedAt.Before(t.ChangedAt.Time)
	if t.Evidence == delay.Landed || t.Evidence == evidence.Status || predates {
		return
	}
	switch evidence.Status {
	case delay.Landed:
		landed := t.now
		if landed.Before(t.ChangedAt.Time) {
			landed = t.ChangedAt.Time
		}
		t.forgetLooks()
		t.Evidence, t.LandedAt, t.PollAt = delay.Landed, times.RoundDown(landed), times.RoundDown(t.observed)
		t.setTimes(landed, t.scheduleAfter(delay.Breakdown{}, t.proactive(), t.LandedAt.After(t.ChangedAt.Time)))
		t.enterStabilizing("the change has landed")
	case delay.Pending, delay.Failed:
		t.forgetLooks()
		t.Evidence = evidence.Status
		t.enter(PhaseWaitingForPropagation, ReasonWaitingForPropagation, notLanded(evidence))
		if limit := t.giveUpAt(); limit.After(t.Deadline.Time) {
			t.Deadline = limit
		}
	}
}

// forgetLooks drops what was seen of a target that the change may not have reached.
func (t *turn) forgetLooks() {
	t.clearScore()
	t.Baseline, t.Passes, t.Failures, t.AlertDecayRetries = "", 0, 0, 0
}

func notLanded(evidence delay.Evidence) string {
	if evidence.Message == "" {
		return "the change has not landed"
	}
	return "the change has not landed: " + evidence.Message
}

// giveUpAt is when to stop waiting for a change that is known not to have landed.
func (t *turn) giveUpAt() metav1.Time { return after(t.ExpectedAt.Time, t.propagationTimeout) }

// awaitLanding ends the wait for the change when the timer runs out. If the caller
// can read evidence, it must have done so since then. The timer never overrules
// evidence that the change has not landed: that wait ends only at giveUpAt.
func (t *turn) awaitLanding() {
	heard := t.in.Evidence.Status != "" && t.observedSinceDue()
	if t.knownNotLanded() {
		if !heard {
			return
		}
		if t.in.Evidence.Status == t.Evidence {
			t.enter(t.Phase, t.Reason, notLanded(t.in.Evidence))
		}
		if limit := t.giveUpAt(); t.observed.Before(limit.Time) {
			t.schedulePoll(limit)
		} else {
			t.giveUp()
		}
		return
	}
	over := t.Phase == PhasePending || t.reached(t.ExpectedAt)
	if t.in.Sources.Evidence {
		over = heard && !t.observed.Before(t.ExpectedAt.Time)
	}
	if heard {
		t.Evidence = delay.Unknown
		t.schedulePoll(t.ExpectedAt)
	}
	if over {
		t.enterStabilizing("the change should have landed")
	}
}

func (t *turn) enterStabilizing(why string) {
	t.enter(PhaseStabilizing, ReasonStabilizing, why+"; the first look is at "+times.Format(t.CheckAt.Time))
}

func (t *turn) giveUp() {
	reason := ReasonPropagationTimedOut
	if t.Evidence == delay.Failed {
		reason = ReasonPropagationFailed
	}
	t.finish(Inconclusive, reason, "gave up waiting; "+t.Message)
	t.Phase = PhaseFailed
}
