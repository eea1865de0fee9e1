package assessment_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/internal/times"
)

// releases plays changes on a target whose metric each revision sets. Every
// state goes through JSON.
type releases struct {
	*world
	levels map[time.Duration]float64
}

func newReleases(t *testing.T) *releases {
	r := &releases{world: ruled(t, "[{name: m}]", metric{}), levels: map[time.Duration]float64{}}
	r.prometheus = func(queries []assessment.Query) (answers []assessment.Answer) {
		for _, q := range queries {
			var s assessment.Series
			for at := q.From; !at.After(q.To); at = at.Add(q.Step) {
				value, latest := 1.0, time.Duration(-1)
				for since, level := range r.levels {
					if since < at.Sub(t0) && since > latest {
						value, latest = level, since
					}
				}
				s.Samples = append(s.Samples, assessment.Sample{At: at, Value: value})
			}
			answers = append(answers, assessment.Answer{Query: q, Series: []assessment.Series{s}})
		}
		return answers
	}
	return r
}

// change runs a revision for some time, and checks its baseline and its verdict.
func (r *releases) change(c assessment.Change, level float64, runs time.Duration, want string) {
	r.t.Helper()
	c.Attempt = r.facts.Change.Attempt + 1
	r.facts.Change, r.levels[r.now] = c, level
	got := "none"
	if before := r.engine().Wants(r.state, r.observe(assessment.Sources{})).Before; before != (assessment.Range{}) {
		got = times.FormatDuration(before.From.Sub(t0)) + " to " + times.FormatDuration(before.To.Sub(t0))
	}
	r.runUntil(r.now + runs)
	if got = strings.TrimSpace(got + " " + string(r.state.Verdict)); got != want {
		r.t.Errorf("%s: got %q, want %q (%s)", c.Revision, got, want, r.state.Message)
	}
	data, _ := json.Marshal(r.state)
	if r.state = (assessment.State{}); json.Unmarshal(data, &r.state) != nil {
		r.t.Fatal("the state does not decode")
	}
}

func revision(name string) assessment.Change { return assessment.Change{Revision: name} }

func TestTheFirstBaselineOutlastsFailuresAndRetries(t *testing.T) {
	r := newReleases(t)
	for range 20 {
		r.change(revision("v2"), 3, 3*time.Hour, "-1h to 0s Ineffective")
	}
	r.change(revision("superseded"), 3, 2*minute, "-1h to 0s")
	r.change(revision("half a fix"), 2, time.Hour, "-1h to 0s Ineffective")
	r.change(revision("a fix"), 1, time.Hour, "-1h to 0s Effective")
}

func TestAGoodRevisionBecomesTheBaseline(t *testing.T) {
	r := newReleases(t)
	r.change(revision("v2"), 0.1, 20*minute, "-1h to 0s Effective")
	r.change(revision("v3"), 1, time.Hour, "0s to 20m Ineffective")
	r.change(revision("v4"), 0.1, 3*time.Hour, "0s to 20m Effective")
	r.change(revision("v5"), 0.1, time.Hour, "3h20m to 4h20m Effective")
}

func TestARollbackKeepsTheBaseline(t *testing.T) {
	r := newReleases(t)
	r.change(revision("v1"), 1, 2*time.Hour, "-1h to 0s Effective")
	r.change(revision("v2"), 3, time.Hour, "1h to 2h Ineffective")
	r.change(revision("v1"), 3, time.Hour, "1h to 2h Ineffective")
	r.change(revision("v1"), 1, 15*minute, "1h to 2h Effective")
	r.change(revision("v3"), 3, 45*minute, "1h to 2h Ineffective")
	r.change(revision("v1"), 1, 2*time.Hour, "1h to 2h Effective")
	r.change(revision("v4"), 1, time.Hour, "6h to 7h Effective")
}

func TestTheBaselineEndsWhereAGoodRevisionBroke(t *testing.T) {
	for broke, want := range map[time.Duration]string{40 * minute: "0s to 40m Ineffective", 2 * minute: "-1h to 0s Ineffective"} {
		r := newReleases(t)
		r.change(revision("v2"), 1, 2*time.Hour, "-1h to 0s Effective")
		r.levels[broke] = 3
		r.change(assessment.Change{Revision: "v3", GoodUntil: t0.Add(broke)}, 3, time.Hour, want)
	}
}

func TestANewTargetHasOnlyBoundsUntilARevisionWorks(t *testing.T) {
	r := newReleases(t)
	r.policy.Metrics[0].Max, r.policy.Metrics[0].MarginPercent = quantity("10"), ptr(int32(50))
	r.change(assessment.Change{Revision: "v1", Initial: true}, 20, time.Hour, "none Ineffective")
	r.change(revision("v2"), 5, time.Hour, "none Effective")
	r.change(assessment.Change{Revision: "v3", Initial: true}, 9, time.Hour, "1h to 2h Ineffective")
}

func TestOnlyMetricRulesNeedTheBaselineThatAnOldCRDDrops(t *testing.T) {
	plain := newWorld(t)
	plain.reconcile()
	plain.state.LastGood = assessment.GoodPeriod{}
	if plain.reconcile().Changed {
		t.Error("an older CRD would cause a write at every step")
	}

	w := ruled(t, "[{name: m}]", metric{})
	w.reconcile()
	w.state.LastGood, w.facts.Change.Attempt = assessment.GoodPeriod{}, 1
	if _, err := w.engine().Step(w.state, w.observe(assessment.Sources{})); err == nil || !strings.HasPrefix(err.Error(), "state.lastGood:") {
		t.Errorf("a pruned state gave %v", err)
	}
}

func TestLackedEvidence(t *testing.T) {
	undecided := assessment.Reading{Finding: assessment.Unsettled}
	outage := func(from, until time.Duration) func(*world) {
		return func(w *world) {
			w.facts.Metrics = undecided
			w.runUntil(from)
			w.facts.Metrics = down
			w.runUntil(until)
			w.facts.Metrics = undecided
		}
	}
	asleep := func(from, until time.Duration, first func(*world)) func(*world) {
		return func(w *world) { first(w); w.runUntil(from); w.now = until }
	}
	noisy := func(w *world) { w.facts.Metrics = undecided }
	pending := func(w *world) { w.reports(delay.Pending) }
	for name, c := range map[string]struct {
		want bool
		play func(*world)
	}{
		"Prometheus is down throughout":             {true, outage(0, time.Hour)},
		"it comes back too late":                    {true, outage(0, 27*minute)},
		"it comes back early":                       {false, outage(0, 10*minute)},
		"the target cannot be read":                 {true, func(w *world) { w.facts.Spec.Fingerprint = "" }},
		"the caller is down before the first look":  {true, asleep(minute, time.Hour, noisy)},
		"the caller is down after some looks":       {true, asleep(9*minute, time.Hour, noisy)},
		"the caller misses only the last look":      {true, asleep(28*minute+30*time.Second, 30*minute, noisy)},
		"the caller comes back too late":            {true, asleep(9*minute, 29*minute, noisy)},
		"the caller is down while the change lands": {true, asleep(minute, time.Hour, pending)},
		"the change never lands":                    {false, pending},
		"the metrics are too noisy":                 {false, noisy},
		"the query finds nothing":                   {false, func(w *world) { w.facts.Metrics = empty }},
		"it is canceled late":                       {false, asleep(minute, time.Hour, func(w *world) { w.reconcile(); w.now, w.facts.Cancel = time.Hour, true; w.reconcile() })},
		"the target is edited during an outage":     {false, func(w *world) { outage(0, 25*minute)(w); w.facts.Spec.Fingerprint = "b" }},
		"an alert fires throughout an outage":       {false, func(w *world) { w.facts.Metrics, w.facts.Alerts = down, firing }},
	} {
		w := newWorld(t)
		c.play(w)
		if w.runUntil(2 * time.Hour); w.state.Verdict == "" || w.state.LackedEvidence() != c.want {
			t.Errorf("%s: LackedEvidence is %t for %s", name, !c.want, ending(w.state))
		}
	}
}

func TestAReopenedAssessmentKeepsItsBaseline(t *testing.T) {
	r := newReleases(t)
	working := r.prometheus
	r.prometheus = func([]assessment.Query) []assessment.Answer { return nil }
	r.change(revision("v2"), 3, 2*time.Hour, "-1h to 0s Inconclusive")
	if !r.state.LackedEvidence() {
		t.Fatal(r.state.Message)
	}
	r.state, r.prometheus = r.state.Reopened(), working
	r.runUntil(3 * time.Hour)
	if got, want := ending(r.state), "2h5m Full 0 Ineffective"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
