package assessment_test

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/settle/settle/assessment"
	"github.com/settle/settle/health"
)

func TestAPendingAlertIsNotCalledFiring(t *testing.T) {
	slow := assessment.Alert{Labels: map[string]string{"alertname": "Slow"}, Pending: true}
	full := assessment.Alert{Labels: map[string]string{"alertname": "Full"}}
	for want, items := range map[assessment.Reading][]assessment.Alert{
		{Finding: assessment.Unsettled, Score: 500, Message: "1 pending (Slow)"}: {slow},
		{Finding: assessment.Bad, Message: "1 firing (Full)"}:                    {slow, full},
	} {
		if got := assessment.ScoreAlerts(assessment.Alerts{Items: items}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestAPendingAlertNeitherPassesNorFailsAChange(t *testing.T) {
	tell(t, []story{
		{"it clears", "12m Full 0.875 Effective", func(w *world) {
			w.facts.Alerts = pending
			if w.runUntil(12 * minute); w.state.Reason != assessment.ReasonAlertPending {
				w.t.Errorf("the reason is %s", w.state.Reason)
			}
			w.facts.Alerts = quiet
		}},
		{"it fires", "30m AlertDecayTimeout 0.525 Ineffective retries=18", func(w *world) {
			w.facts.Alerts = pending
			w.runUntil(12 * minute)
			w.facts.Alerts = firing
		}},
		{"it stays pending", "30m Partial 0.7 Inconclusive", func(w *world) { w.facts.Alerts = pending }},
		{"flat metrics do not confirm it", "30m Partial 0.575 Inconclusive", func(w *world) { w.facts.Alerts, w.facts.Metrics = pending, flat }},
		{"the metrics are not all that is undecided", "30m Partial 0.767 Inconclusive", func(w *world) { w.facts.Alerts, w.facts.Metrics = pending, down }},
		{"its score fails no look", "30m Partial 0.7 Inconclusive", func(w *world) {
			w.facts.Alerts, w.policy.MinScore = pending, ptr(assessment.Score(800))
		}},
		{"pods that are not ready get all their time", "30m HealthTimedOut 0.3 Ineffective", func(w *world) { w.facts.Alerts, w.facts.Health = pending, unready }},
	})
}

func TestAlertsMeanTheSameBeforeAndAfterTheVerdict(t *testing.T) {
	for _, c := range []struct {
		name, policy string
		alerts       assessment.Reading
		want         assessment.Verdict
	}{
		{"none", "{}", quiet, assessment.Effective},
		{"firing", "{}", firing, assessment.Ineffective},
		{"pending", "{}", pending, assessment.Inconclusive},
		{"unreadable, beside a metric rule", "metrics: [{name: m}]", down, assessment.Inconclusive},
		{"no rules of either kind", "{}", noRules, assessment.Inconclusive},
		{"no rules, ignored", "noData: Ignore", noRules, assessment.Effective},
		{"no rules, failed", "noData: Fail", noRules, assessment.Ineffective},
		{"only a metric rule", "metrics: [{name: m}]", noRules, assessment.Effective},
		{"only a metric rule, whatever noData says", "{noData: Fail, metrics: [{name: m}]}", noRules, assessment.Effective},
		{"only a metric rule that cannot fail", "metrics: [{name: m, scoreOnly: true}]", noRules, assessment.Inconclusive},
		{"only a metric rule that can fail by its score", "{minScore: 1, metrics: [{name: m, scoreOnly: true}]}", noRules, assessment.Effective},
	} {
		w := newWorld(t)
		if err := yaml.UnmarshalStrict([]byte(c.policy), &w.policy); err != nil {
			t.Fatal(err)
		}
		w.facts.Alerts = c.alerts
		if w.runUntil(60 * minute); w.state.Verdict != c.want {
			t.Errorf("%s: got %s (%s), want %s", c.name, w.state.Verdict, w.state.Message, c.want)
		}
		got := w.policy.AlertHealth(c.alerts)
		if got.Status != c.want.Health() || got.Status != health.Healthy && got.Message != "alerts: "+c.alerts.Message {
			t.Errorf("%s: after the verdict, got %+v, want %s", c.name, got, c.want.Health())
		}
	}
}
