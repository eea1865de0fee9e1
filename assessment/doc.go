// Package assessment answers one question: did the change work?
//
// Most programs need only these names:
//
//   - [New] makes an [Engine] from a [Policy], whose zero value has the defaults.
//   - [Engine.Wants] says what to read, and you put that in a [Snapshot].
//     [ScoreStatus], [ScorePods] and [ScoreAlerts] make its readings.
//   - [Engine.Step] returns the new [State], which in the end has a [Verdict].
//
// An assessment waits for the change to land, and lets the target settle. Then it
// takes a look at the target's health, alerts and metrics once every poll interval,
// until it can give a verdict or its deadline comes. docs/assessment.md draws the
// phases.
//
// # The loop
//
// Say what changed and which sources you have, ask what is wanted, query only
// that, and step. The loop is the same after a restart.
//
//	snapshot := assessment.Snapshot{
//		Owner:   obj.UID,
//		Change:  assessment.Change{Revision: obj.Spec.Revision, Attempt: obj.Spec.Attempt},
//		Sources: assessment.Sources{Health: true, Alerts: true},
//	}
//	want := engine.Wants(obj.Status.Assessment, snapshot)
//	if want.Health {
//		snapshot.Health = assessment.ScoreStatus(check(obj))
//	}
//	if want.Alerts {
//		snapshot.Alerts = queryAlerts(ctx) // ScoreAlerts, or Unreadable(err)
//	}
//	d, err := engine.Step(obj.Status.Assessment, snapshot)
//	// Store d.State if d.Changed, then sleep until d.Next.
//
// If a query fails, supply [Unreadable]. That counts neither for nor against the
// change, and the source is wanted again at the next look.
//
// [Snapshot] says which function makes each reading. Health and metrics are wanted at
// every look, and so are alerts once any proactive delay has passed. Evidence is wanted
// every poll interval until the change lands. The spec is wanted when the change is
// seen to land, and at every look.
//
// # Metrics
//
// List [MetricRule] values in the policy. When metrics are wanted,
// [Engine.Queries] says what to read, [ParseAnswer] reads Prometheus's JSON, and
// [Engine.ScoreAnswers] gives the reading. docs/metrics.md explains the test.
//
//	if want.Metrics {
//		var answers []assessment.Answer
//		for _, q := range engine.Queries(want) {
//			body := queryRange(q.Expression, q.From, q.To, q.Step) // Your own call.
//			answer, _ := assessment.ParseAnswer(q, body) // The answer keeps the error.
//			answers = append(answers, answer)
//		}
//		snapshot.Metrics = engine.ScoreAnswers(want, answers)
//	}
//
// Keep the state from one change to the next, since it says when the last good
// revision ran. [Change] has Initial for a new target, and GoodUntil for a revision
// that broke after its verdict. [Engine.Watch] goes on judging the rules in a soak.
//
// # The result
//
// Act on the verdict, or on [State.Health], which turns it into a status for a
// rollout. The state also says why the assessment ended (Reason), how well the
// change did (Score), and how much of the evidence was there (Coverage). A verdict
// is final, and a new revision or attempt starts afresh. After an outage, see
// [State.LackedEvidence].
package assessment
