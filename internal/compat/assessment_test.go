package compat

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
)

// The first sample was stored at 00:10, in the middle of its looks. It has no
// lastGood, so its baseline is the hour before its change.
func TestAnAssessmentStoredMidWayReachesAVerdict(t *testing.T) {
	stored := samples[assessment.State](t, filepath.Join("testdata", "1", "assessment.State.json"))[0]
	rules := []assessment.MetricRule{{Name: "errors"}}
	for _, c := range []struct {
		rules   []assessment.MetricRule
		after   float64
		verdict assessment.Verdict
		minute  int
	}{
		{nil, 1, assessment.Effective, 11},
		{rules, 1, assessment.Effective, 16},
		{rules, 3, assessment.Ineffective, 11},
	} {
		state, at := stored, now
		engine := must(assessment.New(assessment.Policy{Metrics: c.rules}, settle.ClockFunc(func() time.Time { return at })))
		for ; state.Verdict == ""; at = at.Add(time.Minute) {
			snapshot := assessment.Snapshot{
				Owner: "uid", Change: assessment.Change{Revision: "v2", Attempt: 2}, Sources: assessment.Sources{Alerts: true, Metrics: c.rules != nil},
			}
			want := engine.Wants(state, snapshot)
			var answers []assessment.Answer
			for _, q := range engine.Queries(want) {
				var series assessment.Series
				for sampled := q.From; !sampled.After(q.To); sampled = sampled.Add(q.Step) {
					value := 1.0
					if sampled.After(stored.ChangedAt.Time) {
						value = c.after
					}
					series.Samples = append(series.Samples, assessment.Sample{At: sampled, Value: value})
				}
				answers = append(answers, assessment.Answer{Query: q, Series: []assessment.Series{series}})
			}
			if snapshot.Alerts = assessment.ScoreAlerts(assessment.Alerts{}); want.Metrics {
				snapshot.Metrics = engine.ScoreAnswers(want, answers)
			}
			state = must(engine.Step(state, snapshot)).State
		}
		if state.Verdict != c.verdict || state.FinishedAt.UTC().Minute() != c.minute || state.Version != 2 || !state.Deadline.Equal(&stored.Deadline) {
			t.Errorf("%d rules, %v after: got %+v", len(c.rules), c.after, state)
		}
	}
}
