package delivery

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
)

// evidence is never Unknown, which would leave it to a timer: until the change is
// seen on every object, the health of the target is that of the old revision.
func (f *facts) evidence(writeError string) delay.Evidence {
	evidence := delay.Evidence{Status: delay.Landed}
	switch {
	case f.gate.failure != "":
		return delay.Evidence{Status: delay.Failed, Message: f.gate.failure}
	case f.gate.message != "":
		evidence = delay.Evidence{Status: delay.Pending, Message: f.gate.message}
	}
	for _, it := range f.items {
		if it.arrival.Status == delay.Failed {
			return it.arrival.Evidence
		}
		if it.isArriving() && evidence.Status == delay.Landed {
			evidence = it.arrival.Evidence
		}
		if !it.pending {
			continue
		}
		switch p := f.problemWith(it); {
		case p != nil && p.refused && !it.disputed && (f.reads[it.ref].Err == nil || f.givesUpOnReads()):
			return delay.Evidence{Status: delay.Failed, Message: p.message}
		case writeError != "":
			return delay.Evidence{Status: delay.Failed, Message: writeError}
		case evidence.Status == delay.Pending:
		case p != nil:
			evidence = delay.Evidence{Status: delay.Pending, Message: p.message}
		case !f.gate.admits(it):
		case it.leaving():
			evidence = delay.Evidence{Status: delay.Pending, Message: it.ref.String() + " waits for the old one to end"}
		case it.awaits != nil:
			evidence = delay.Evidence{Status: delay.Pending, Message: it.ref.String() + " waits for " + it.awaits.ref.String()}
		default:
			evidence = delay.Evidence{Status: delay.Pending, Message: it.ref.String() + " has yet to be applied"}
		}
	}
	return evidence
}

// givesUpOnReads reports whether a read that is refused fails the change. It does so only once the change has waited as long
// as it may for nothing else, and is known to be one. No rollout waits for a lone target, so that need not give up on its survey.
func (f *facts) givesUpOnReads() bool {
	c, timeout := &f.course, times.Or(f.policy.Assessment.PropagationTimeout, assessment.DefaultPropagationTimeout)
	known := len(c.UnreadSecrets) == 0 && (!c.Survey.isOpen() || c.Survey.Differs && !f.lone())
	return known && f.gate.message == "" && f.assessing() && !f.now.Before(f.stored.Assessment.ExpectedAt.Add(timeout))
}

// problemWith returns what keeps an object from being read or written, or nil.
func (f *facts) problemWith(it *item) *problem {
	if failure := f.failures.of(it.ref); it.obstacle == nil && failure.Message != "" {
		return &problem{failure.Refused, failure.Message}
	}
	return it.obstacle
}

// distrustEdits keeps a child that someone has edited from vouching for its revision. A canary
// that was put back on the old image is healthy, and that proves nothing. It returns
// [State.DriftAtLanding], and the health to go by.
func (f *facts) distrustEdits(evidence delay.Evidence) (string, health.Report) {
	atLanding, was := f.stored.DriftAtLanding, &f.stored.Assessment
	judged := f.assessing() && was.Verdict != "" && !was.LackedEvidence()
	if f.lone() || f.turn.changed || judged && !f.change.InFlight || f.any(func(it *item) bool { return it.obstacle != nil }) {
		return atLanding, f.health
	}
	paths := f.driftedPaths(func(*item) bool { return true })
	switch drift := digest(fmt.Appendf(nil, "%q", paths)); {
	case !judged && evidence.Status != delay.Landed:
		return "", f.health
	case atLanding == "" || !f.assessing():
		return drift, f.health
	case len(paths) > 0 && drift != atLanding && f.health.Status == health.Healthy:
		return atLanding, health.Report{Status: health.Unknown, Message: text.Message("the target was edited, so it says nothing of its revision: " +
			text.List(paths, len(paths)) + "; undo the edit, or retry the rollout")}
	}
	return atLanding, f.health
}

// assess waits for the change to land, and then finds out whether it worked.
func (f *facts) assess(evidence delay.Evidence, seen health.Report) (assessment.State, note, error) {
	policy := f.policy.Assessment
	if policy.StabilizationWindow == nil && f.lone() && !f.HasAlerts && len(policy.Metrics) == 0 {
		policy.StabilizationWindow = &metav1.Duration{} // Nothing waits for the verdict but Ready.
	}
	engine, err := assessment.New(policy, f)
	if err != nil {
		return assessment.State{}, note{}, err
	}
	ran := func(it *item) bool { return it.live != nil && rankOf(it.ref) != rankContainer }
	snapshot := assessment.Snapshot{
		Owner: f.Owner, Evidence: evidence,
		Sources: assessment.Sources{Evidence: true, Health: true, Alerts: f.HasAlerts, Metrics: len(policy.Metrics) > 0},
		Change: assessment.Change{
			Revision: f.change.Revision, Attempt: f.change.Attempt, Target: f.propagation(), Proactive: policy.ProactiveAlertDelay != nil,
			Initial: !f.any(ran), GoodUntil: f.stored.Regression.Since.Time,
		},
	}

	state := f.stored.Assessment
	if f.hasLanded() && state.Verdict == "" && f.any(func(it *item) bool { return it.pending && it.obstacle == nil }) {
		// An object was deleted or replaced, so a look would judge something else.
		state = state.Reopened()
	}
	d, err := f.look(engine, state, snapshot, seen)
	if err == nil && f.mustAssessAgain(d.State, evidence, seen) {
		d, err = f.look(engine, d.State.Reopened(), snapshot, seen)
	}
	// The problem itself is reported, and says it better.
	repeats := d.State.Evidence != delay.Landed && (f.gate.message != "" || f.any(func(it *item) bool { return it.pending && f.problemWith(it) != nil }))
	return d.State, quietly(d.Next, f.freshened(d, evidence, seen), repeats), err
}

// look steps the assessment once, with all the readings that it wants.
func (f *facts) look(engine *assessment.Engine, state assessment.State, snapshot assessment.Snapshot, seen health.Report) (assessment.Decision, error) {
	// A wait for health counts neither for nor against the change, so it need not
	// last until the next poll.
	waited := state.Reason == assessment.ReasonWaitingForHealth || state.Reason == assessment.ReasonWaitingForData && state.Readings.Health.Finding == assessment.Unknown
	if waited && (seen.Status == health.Healthy || seen.Status == health.Degraded) && f.now.Before(state.PollAt.Time) {
		state.PollAt = times.RoundDown(f.now)
	}
	want := engine.Wants(state, snapshot)
	needs := Needs{Alerts: want.Alerts && f.Reads.Alerts.Finding == ""}
	if len(f.Reads.Metrics) == 0 {
		needs.Metrics = engine.Queries(want)
	}
	if err := needs.orNil(); err != nil {
		return assessment.Decision{}, err
	}
	if want.Health {
		snapshot.Health = assessment.ScoreReport(seen)
	}
	if want.Alerts {
		snapshot.Alerts = f.Reads.Alerts
	}
	if want.Metrics {
		snapshot.Metrics = engine.ScoreAnswers(want, f.Reads.Metrics)
	}
	return engine.Step(state, snapshot)
}

// mustAssessAgain reports whether an assessment ended in a way that says nothing against the change.
func (f *facts) mustAssessAgain(state assessment.State, evidence delay.Evidence, seen health.Report) bool {
	if state.Reason == assessment.ReasonPropagationTimedOut && f.any((*item).isArriving) {
		return false // The cluster answers, and it is the tool that has not applied the change.
	}
	if state.LackedEvidence() || state.Reason == assessment.ReasonPropagationTimedOut {
		edited := seen.Status != f.health.Status
		return !edited // It would end in the same way until the edit is undone.
	}
	// With no rollout, nobody will retry a target that was mended after its verdict.
	failedForHealth := state.Verdict != "" && state.Verdict != assessment.Effective && state.Readings.Health.Finding != assessment.Good
	mended := seen.Status == health.Healthy || state.Evidence != delay.Landed
	return f.lone() && failedForHealth && mended && evidence.Status == delay.Landed
}
