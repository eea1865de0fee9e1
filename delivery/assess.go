package delivery

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
)

// assess asks for the change to be applied until it is seen to have landed, and then finds
// out whether it worked. While the cluster does not answer, the assessment stands still.
func (t *turn) assess() error {
	if !t.reachable {
		return nil
	}
	policy := t.policy.Assessment
	if policy.StabilizationWindow == nil && !t.underRollout() && !t.in.HasAlerts && len(policy.Metrics) == 0 {
		policy.StabilizationWindow = &metav1.Duration{} // Nothing waits for the verdict but Ready.
	}
	engine, err := assessment.New(policy, t)
	if err != nil {
		return err
	}
	change := assessment.Change{
		Revision: t.given.Revision, Attempt: t.given.Attempt, Target: t.in.Propagation,
		Initial:   !slices.ContainsFunc(t.live, func(obj *unstructured.Unstructured) bool { return obj != nil }),
		GoodUntil: t.State.Regression.Since.Time,
	}
	if !t.assessing() {
		t.State.Regression, t.State.WriteError = Regression{}, ""
	}
	if isRefusal(t.in.WriteErr) {
		t.State.WriteError = text.Message(t.in.WriteErr.Error())
	}

	state := t.State.Assessment
	if t.assessing() && state.Verdict == "" && state.Evidence == delay.Landed && t.refusal == "" && t.evidence().Status != delay.Landed {
		// An object was deleted or replaced, so a look would judge something else.
		state = state.Reopened()
	}
	d, err := t.look(engine, state, change)
	if err == nil && t.deservesAnotherLook(d.State) {
		d, err = t.look(engine, d.State.Reopened(), change)
	}
	if err != nil {
		return err
	}
	t.State.Assessment = d.State
	t.note(d.Next, d.Progress)
	if t.landing() && t.refusal == "" && !t.given.Halted {
		t.Apply = t.desired
	}
	return nil
}

// look steps the assessment once, with all the readings that it wants.
func (t *turn) look(engine *assessment.Engine, state assessment.State, change assessment.Change) (assessment.Decision, error) {
	// A wait for health counts neither for nor against the change, so it need not
	// last until the next poll.
	settled := t.health.Status == health.Healthy || t.health.Status == health.Degraded
	if state.Reason == assessment.ReasonWaitingForHealth && settled && t.now.Before(state.PollAt.Time) {
		state.PollAt = times.RoundDown(t.now)
	}
	snapshot := assessment.Snapshot{
		Owner: t.in.Owner, Change: change, Evidence: t.evidence(),
		Sources: assessment.Sources{Evidence: true, Health: true, Alerts: t.in.HasAlerts, Metrics: len(t.policy.Assessment.Metrics) > 0},
	}
	want := engine.Wants(state, snapshot)
	t.Needs.Alerts = want.Alerts && t.in.Reads.Alerts.Finding == ""
	if len(t.in.Reads.Metrics) == 0 {
		t.Needs.Metrics = engine.Queries(want)
	}
	if t.Needs.Any() {
		return assessment.Decision{}, errNeedsReads
	}
	if want.Health {
		snapshot.Health = assessment.ScoreReport(t.health)
	}
	if want.Alerts {
		snapshot.Alerts = t.in.Reads.Alerts
	}
	if want.Metrics {
		snapshot.Metrics = engine.ScoreAnswers(want, t.in.Reads.Metrics)
	}
	return engine.Step(state, snapshot)
}

// deservesAnotherLook reports whether an assessment ended in a way that says nothing
// against the change.
func (t *turn) deservesAnotherLook(state assessment.State) bool {
	if state.LackedEvidence() || state.Reason == assessment.ReasonPropagationTimedOut {
		return !t.edited // It would end in the same way until the edit is undone.
	}
	// With no rollout, nobody will retry a target that was mended after its verdict.
	failedForHealth := state.Verdict != "" && state.Verdict != assessment.Effective && state.Readings.Health.Finding != assessment.Good
	return !t.underRollout() && failedForHealth && t.health.Status == health.Healthy && t.evidence().Status == delay.Landed
}

// evidence is never Unknown, which would leave it to a timer: until the change is
// seen on every object, the health of the target is that of the old revision.
func (t *turn) evidence() delay.Evidence {
	if t.refusal != "" {
		return delay.Evidence{Status: delay.Failed, Message: t.refusal}
	}
	for i, obj := range t.live {
		if obj != nil && obj.GetAnnotations()[t.in.qualified(annotationChange)] == t.change() {
			continue
		}
		evidence := delay.Evidence{Status: delay.Pending, Message: cmp.Or(t.State.WriteError, refOf(t.desired[i]).String()+" has yet to be applied")}
		if t.State.WriteError != "" {
			evidence.Status = delay.Failed
		}
		return evidence
	}
	return delay.Evidence{Status: delay.Landed}
}

// assessing reports whether the assessment is about the change that the target was given.
func (t *turn) assessing() bool {
	return t.State.Assessment.Revision == t.given.Revision && t.State.Assessment.Attempt == t.given.Attempt
}

// landing reports whether the change is still on its way to the cluster.
func (t *turn) landing() bool {
	return t.State.Assessment.Verdict == "" && t.State.Assessment.Evidence != delay.Landed
}

// worked reports whether the change that the target was given has the verdict Effective.
func (t *turn) worked() bool {
	return t.assessing() && t.State.Assessment.Verdict == assessment.Effective
}

// reportWriteError puts the cluster's last refusal first, for as long as there is
// something to write.
func (t *turn) reportWriteError() {
	if len(t.differences) == 0 && len(t.Delete) == 0 && t.evidence().Status == delay.Landed {
		t.State.WriteError = ""
	}
	if t.State.WriteError != "" {
		refused := settle.Progress{Activity: settle.Stuck, Reason: ReasonRefused, Message: t.State.WriteError, Awaits: "a write that the cluster accepts"}
		t.progress = slices.Insert(t.progress, 0, refused)
	}
}
