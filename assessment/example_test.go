package assessment_test

import (
	"errors"
	"fmt"
	"log"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/health"
)

// The example moves its own clock, where a controller would sleep.
func Example() {
	now := time.Date(2030, time.January, 1, 12, 0, 0, 0, time.UTC)
	engine, err := assessment.New(assessment.Policy{}, settle.ClockFunc(func() time.Time { return now }))
	if err != nil {
		log.Fatal(err)
	}

	var state assessment.State // Keep it in the status of your object.
	for state.Verdict == "" {
		snapshot := assessment.Snapshot{
			Owner:   "uid-1", // the UID of that object
			Change:  assessment.Change{Revision: "v2"},
			Sources: assessment.Sources{Health: true}, // what you are able to read
		}
		if engine.Wants(state, snapshot).Health {
			snapshot.Health = assessment.ScoreStatus(health.Healthy)
		}
		d, err := engine.Step(state, snapshot)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(now.Format("15:04"), d.Progress.Message)
		state = d.State
		now, _ = d.Next.Time() // A controller would sleep until then.
	}
	// Output:
	// 12:00 the change should have landed; the first look is at 2030-01-01T12:05:00Z
	// 12:05 the change worked: Healthy
}

// Prometheus is down until the deadline, so the change is assessed again.
func ExampleState_Reopened() {
	now := time.Date(2030, time.January, 1, 12, 0, 0, 0, time.UTC)
	engine, err := assessment.New(assessment.Policy{}, settle.ClockFunc(func() time.Time { return now }))
	if err != nil {
		log.Fatal(err)
	}
	snapshot := assessment.Snapshot{
		Owner:   "uid-1",
		Change:  assessment.Change{Revision: "v2"},
		Sources: assessment.Sources{Alerts: true},
		Alerts:  assessment.Unreadable(errors.New("connection refused")),
	}
	d, err := engine.Step(assessment.State{}, snapshot)
	for err == nil && d.State.Verdict == "" {
		now, _ = d.Next.Time()
		d, err = engine.Step(d.State, snapshot)
	}
	fmt.Println(now.Format("15:04"), d.State.Verdict, err)

	if d.State.LackedEvidence() {
		d, err = engine.Step(d.State.Reopened(), snapshot) // With Change.At zero, the waits start now.
	}
	fmt.Println(d.State.Phase, "until", d.State.CheckAt.Format("15:04"), err)
	// Output:
	// 12:30 Inconclusive <nil>
	// Stabilizing until 12:35 <nil>
}

// A commit is synced after one minute, two sooner than the timer expects.
func Example_evidence() {
	now := time.Date(2030, time.January, 1, 12, 0, 0, 0, time.UTC)
	synced := now.Add(time.Minute)
	engine, err := assessment.New(assessment.Policy{}, settle.ClockFunc(func() time.Time { return now }))
	if err != nil {
		log.Fatal(err)
	}

	var state assessment.State // Kept in the status of your object.
	for again := true; again; {
		snapshot := assessment.Snapshot{
			Owner:   "uid-1",
			Change:  assessment.Change{Revision: "5f3c9d1", Target: delay.Target{Group: "apps", GitOps: true}},
			Sources: assessment.Sources{Evidence: true, Health: true},
		}
		want := engine.Wants(state, snapshot)
		if want.Evidence {
			snapshot.Evidence.Status = delay.Pending // See delay.EvidenceFrom.
			if !now.Before(synced) {
				snapshot.Evidence.Status = delay.Landed
			}
		}
		if want.Health {
			snapshot.Health = assessment.ScoreStatus(health.Healthy)
		}
		d, err := engine.Step(state, snapshot)
		if err != nil {
			log.Fatal(err)
		}
		state = d.State
		fmt.Println(now.Format("15:04"), state.Phase, state.Health())
		now, again = d.Next.Time()
	}
	fmt.Println(state.Verdict, state.Score, "saved", state.Saved())
	// Output:
	// 12:00 WaitingForPropagation Progressing
	// 12:01 Stabilizing Progressing
	// 12:06 Completed Healthy
	// Effective 1 saved 2m0s
}

func ExampleEngine_Schedule() {
	engine, err := assessment.New(assessment.Policy{}, settle.ClockFunc(time.Now))
	if err != nil {
		log.Fatal(err)
	}
	s := engine.Schedule(assessment.Change{Target: delay.Target{Group: "cert-manager.io", GitOps: true}, Proactive: true})
	fmt.Println(s.Propagation.Total, s.Check, s.AlertCheck, s.Deadline)
	// Output: 4m0s 9m0s 14m0s 44m0s
}

func ExampleScorePods() {
	list := &corev1.PodList{Items: []corev1.Pod{
		{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Ready: true}}}},
	}}
	fmt.Println(assessment.ScorePods(assessment.Pods{Items: []runtime.Object{list}, Desired: 2}))
	// Output: {Unsettled 0.5 1 of 2 pods ready}
}

func ExampleScoreAlerts() {
	fmt.Println(assessment.ScoreAlerts(assessment.Alerts{
		Match: map[string]string{"namespace": "shop"},
		Items: []assessment.Alert{
			{Labels: map[string]string{"alertname": "HighLatency", "namespace": "shop"}, Silenced: true},
			{Labels: map[string]string{"alertname": "HighLatency", "namespace": "blog"}},
		},
	}))
	// Output: {Bad 0 1 firing, 1 silenced (HighLatency)}
}

func ExampleScoreMetrics() {
	changed := time.Date(2030, time.January, 1, 12, 0, 0, 0, time.UTC)
	fmt.Println(assessment.ScoreMetrics(assessment.Metrics{
		ChangedAt: changed,
		Items: []assessment.Series{{Name: "p95 latency", Samples: []assessment.Sample{
			{At: changed.Add(-time.Minute), Value: 0.8},
			{At: changed.Add(5 * time.Minute), Value: 0.2},
		}}},
	}))
	// Output: {Good 0.75 improved by 0.75}
}

func ExampleWeights_Score() {
	fmt.Println(assessment.Weights{}.Score(assessment.Readings{
		Health:  assessment.ScoreStatus(health.Progressing),
		Alerts:  assessment.ScoreAlerts(assessment.Alerts{}),
		Metrics: assessment.Unreadable(nil),
	}))
	// Output: 0.733 true
}

// The change doubles the latency. The engine asks for the samples that it needs.
func ExampleEngine_Queries() {
	changedAt := time.Date(2030, time.January, 1, 12, 0, 0, 0, time.UTC)
	// queryRange stands in for Prometheus's /api/v1/query_range.
	queryRange := func(_ string, from, to time.Time, step time.Duration) []byte {
		var values []string
		for at := from; !at.After(to); at = at.Add(step) {
			latency := 0.2 + 0.01*float64(at.Minute()%3)
			if at.After(changedAt) {
				latency *= 2
			}
			values = append(values, fmt.Sprintf(`[%d,"%g"]`, at.Unix(), latency))
		}
		return fmt.Appendf(nil, `{"status":"success","data":{"resultType":"matrix","result":[{"values":[%s]}]}}`, strings.Join(values, ","))
	}

	now := changedAt
	policy := assessment.Policy{Metrics: []assessment.MetricRule{{Name: "latency", Query: "avg(request_seconds)"}}}
	engine, err := assessment.New(policy, settle.ClockFunc(func() time.Time { return now }))
	if err != nil {
		panic(err)
	}
	var state assessment.State
	for state.Verdict == "" {
		snapshot := assessment.Snapshot{Owner: "uid", Change: assessment.Change{Revision: "v2"}, Sources: assessment.Sources{Metrics: true}}
		want := engine.Wants(state, snapshot)
		if want.Metrics {
			var answers []assessment.Answer
			for _, q := range engine.Queries(want) {
				body := queryRange(q.Expression, q.From, q.To, q.Step)
				answer, _ := assessment.ParseAnswer(q, body) // The answer keeps the error.
				answers = append(answers, answer)
			}
			snapshot.Metrics = engine.ScoreAnswers(want, answers)
		}
		d, err := engine.Step(state, snapshot)
		if err != nil {
			panic(err)
		}
		state = d.State
		now, _ = d.Next.Time()
	}
	fmt.Println(state.Verdict, "after", state.FinishedAt.Sub(changedAt))
	fmt.Println(state.Readings.Metrics.Message)
	// Output:
	// Ineffective after 10m0s
	// latency: 0.21 before, 0.416 after (0.39 to 0.447), past the limit of 0.315 (a margin of 50%)
}
