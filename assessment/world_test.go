package assessment_test

import (
	"errors"
	"testing"
	"time"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/health"
)

const (
	second = time.Second
	minute = time.Minute
)

var (
	t0 = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

	healthy     = assessment.ScoreStatus(health.Healthy)
	progressing = assessment.ScoreStatus(health.Progressing)
	degraded    = assessment.ScoreStatus(health.Degraded)
	unready     = assessment.ScorePods(assessment.Pods{Desired: 3})
	quiet       = assessment.ScoreAlerts(assessment.Alerts{})
	firing      = assessment.ScoreAlerts(assessment.Alerts{Items: []assessment.Alert{{}}})
	silenced    = assessment.ScoreAlerts(assessment.Alerts{Items: []assessment.Alert{{Silenced: true}}})
	pending     = assessment.ScoreAlerts(assessment.Alerts{Items: []assessment.Alert{{Pending: true}}})
	noRules     = assessment.Reading{Finding: assessment.NoData, Message: "no alerting rules"}
	halved      = scoreSeries(series(100, 50))
	flat        = scoreSeries(series(100, 100))
	worse       = scoreSeries(series(100, 400))
	empty       = scoreSeries()
	down        = assessment.Unreadable(errors.New("connection refused"))
)

func series(before, after float64) assessment.Series {
	return assessment.Series{Name: "latency", Samples: []assessment.Sample{{At: t0.Add(-minute), Value: before}, {At: t0.Add(minute), Value: after}}}
}

func scoreSeries(items ...assessment.Series) assessment.Reading {
	return assessment.ScoreMetrics(assessment.Metrics{Items: items, ChangedAt: t0})
}

func ptr[T any](value T) *T { return &value }

// world is a caller with a target to observe, in which all is well at first.
type world struct {
	t      testing.TB
	policy assessment.Policy
	now    time.Duration // since t0
	state  assessment.State
	// facts holds the true value of every source, wanted or not.
	facts assessment.Snapshot
	// prometheus, if set, answers the rules' queries in place of facts.Metrics.
	prometheus func([]assessment.Query) []assessment.Answer
}

func newWorld(t testing.TB) *world {
	return &world{t: t, facts: assessment.Snapshot{
		Owner:    "uid",
		Change:   assessment.Change{Revision: "v2", At: t0},
		Sources:  assessment.Sources{Spec: true, Health: true, Alerts: true, Metrics: true},
		Evidence: delay.Evidence{Status: delay.Unknown},
		Spec:     &assessment.Spec{Fingerprint: "a"},
		Health:   healthy, Alerts: quiet, Metrics: halved,
	}}
}

// slow gives the change a propagation delay of 4m.
func (w *world) slow() { w.facts.Change.Target = delay.Target{Group: "cert-manager.io", GitOps: true} }

func (w *world) reports(status delay.Status) {
	w.facts.Sources.Evidence, w.facts.Evidence.Status = true, status
}

func (w *world) engine() *assessment.Engine {
	w.t.Helper()
	engine, err := assessment.New(w.policy, settle.ClockFunc(func() time.Time { return t0.Add(w.now) }))
	if err != nil {
		w.t.Fatal(err)
	}
	return engine
}

// observe returns a snapshot with only the given observations.
func (w *world) observe(want assessment.Sources) assessment.Snapshot { return only(w.facts, want) }

func only(s assessment.Snapshot, want assessment.Sources) assessment.Snapshot {
	if !want.Evidence {
		s.Evidence = delay.Evidence{}
	}
	if !want.Spec {
		s.Spec = nil
	}
	if !want.Health {
		s.Health = assessment.Reading{}
	}
	if !want.Alerts {
		s.Alerts = assessment.Reading{}
	}
	if !want.Metrics {
		s.Metrics = assessment.Reading{}
	}
	return s
}

func (w *world) wants() assessment.Sources {
	return w.engine().Wants(w.state, w.observe(assessment.Sources{})).Sources
}

func (w *world) supply(sources assessment.Sources) assessment.Decision {
	w.t.Helper()
	engine, snapshot := w.engine(), w.observe(sources)
	if sources.Metrics && w.prometheus != nil {
		want := engine.Wants(w.state, w.observe(assessment.Sources{}))
		snapshot.Metrics = engine.ScoreAnswers(want, w.prometheus(engine.Queries(want)))
	}
	d, err := engine.Step(w.state, snapshot)
	if err != nil {
		w.t.Fatal(err)
	}
	w.state = d.State
	return d
}

// reconcile is the loop that the package documents.
func (w *world) reconcile() assessment.Decision { return w.supply(w.wants()) }

// runUntil reconciles now and at every wake before limit. It leaves the clock
// at limit.
func (w *world) runUntil(limit time.Duration) {
	for w.now < limit {
		wake, ok := w.reconcile().Next.Time()
		if !ok {
			break
		}
		w.now = wake.Sub(t0)
	}
	w.now = limit
}
