package rollout

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/settle/settle"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/testing/laws"
)

// runAtBest steps a whole fleet whose targets each turn healthy after a time, until
// nothing more happens. It returns the batches, each with its start.
func (w *world) runAtBest(updateTime time.Duration) (batches []string) {
	healthyAt := map[string]time.Time{}
	for {
		var next settle.Next
		for name, at := range healthyAt {
			if !at.After(w.now) {
				w.report(health.Healthy, name)
				delete(healthyAt, name)
			}
		}
		if names := w.step(); names != "" {
			batches = append(batches, fmt.Sprint(w.now, w.last.Apply[0].Revision, names))
			for name := range strings.FieldsSeq(names) {
				healthyAt[name] = w.now.Add(updateTime)
			}
		}
		for _, at := range healthyAt {
			next = settle.Earliest(next, settle.At(at))
		}
		at, ok := settle.Earliest(next, w.last.Next).Time()
		if !ok || len(w.state.Flights) == 0 && w.last.Progress.Reason == ReasonStageUnproven {
			return batches
		}
		w.now = at
	}
}

func TestForecastEqualsARealRunInWhichAllGoesWell(t *testing.T) {
	laws.Property(t, func(t *rapid.T) {
		for range 2 {
			w := drawWorld(t)
			w.join(numbered("more-%d", oneOf(t, 0, 12, 30))...)
			if w.edit(oneOf(t, "", "maxUpdate: 30%")); oneOf(t, true, true, false) {
				drawPacing(t, w)
			}
			w.snapshot.Targets[0].Paused, w.snapshot.Targets[2].Priority = oneOf(t, false, false, true), oneOf[int32](t, 0, -1)
			scenario := Scenario{Revision: "v2", UpdateTime: oneOf(t, 0, 30*time.Second, 3*time.Minute)}
			if oneOf(t, false, false, true) && !w.snapshot.Targets[0].Paused {
				scenario = w.withHistory(t, scenario)
			}
			scenario.Targets = w.copy().Targets
			start := w.now
			forecast, err := w.engine().Forecast(scenario)
			same(t, nil, err)
			var got []string
			for _, b := range forecast.Batches {
				got = append(got, fmt.Sprint(b.Start, b.Revision, strings.Join(b.Targets, " ")))
				for _, wait := range b.Waits {
					start = start.Add(wait.Duration)
				}
				same(t, b.Start, start)
			}
			same(t, w.runAtBest(scenario.UpdateTime), got)
			same(t, w.now, forecast.Finish)
			same(t, w.last.Progress, forecast.Progress)
			same(t, w.last.Counts, forecast.Counts)
		}
	})
}

// withHistory takes the fleet through v0 and v1 with no pacing, and then wants v0.
func (w *world) withHistory(t *rapid.T, scenario Scenario) Scenario {
	paced := w.policy
	w.policy = Policy{RevertHistory: paced.RevertHistory}
	for _, w.snapshot.Revision = range []string{"v0", "v1"} {
		w.runAtBest(0)
	}
	same(t, "v1", w.state.LastGood.Revision)
	w.policy, w.snapshot.Revision = paced, "v0"
	scenario.Revision, scenario.GoodRevisions = "v0", []string{"v0", "v1"}
	return scenario
}

func TestForecastFinishesTheRunningRevisionAsARealRunDoes(t *testing.T) {
	for policy, wantBatches := range map[string]int{"onNewRevision: Finish": 6, "onNewRevision: Finish, expediteRevision: v3": 3, "": 3} {
		w := newWorld(t, "maxUpdate: 1, soak: 5m, "+policy, "a", "b", "c")
		forecast, err := w.engine().Forecast(Scenario{Revision: "v3", Running: "v2", Targets: w.copy().Targets})
		same(t, nil, err)
		same(t, wantBatches, len(forecast.Batches))
		w.report(health.Healthy, w.step())
		w.snapshot.Revision = "v3"
		w.runAtBest(0)
		same(t, w.now, forecast.Finish)
	}
}

func TestARetryTokenDoesNotDisturbTheForecastOfARevert(t *testing.T) {
	w := newWorld(t, "maxUpdate: 1, revertHistory: 2, retryToken: again", "a", "b")
	forecast, err := w.engine().Forecast(Scenario{Revision: "v0", GoodRevisions: []string{"v0", "v1"}, Targets: w.copy().Targets, UpdateTime: time.Minute})
	same(t, nil, err)
	same(t, Counts{Finished: 2}, forecast.Counts)
	same(t, w.now.Add(2*time.Minute), forecast.Finish)
}

// The estimate alone must refuse these, since playing them would take many seconds.
func TestALongForecastIsRefusedBeforeItBegins(t *testing.T) {
	fleet := newWorld(t, "", numbered("%d", 250_000)...).snapshot
	for _, test := range []struct {
		policy     string
		targets    int
		updateTime time.Duration
		tooLong    bool
	}{
		{"maxUpdate: 1", 250_000, 0, true},
		{"maxUpdate: 1", 200_000, 0, false},
		{"maxUpdate: 1, soak: 1h", 200_000, 5 * time.Minute, true},
		{"spacing: 1s, soak: 1h", 20_000, 0, true},
		{"spacing: 1s, soak: 10s", 20_000, 0, false},
		{"maxUpdate: 1, maxFailures: 100%", 20_000, 2 * time.Hour, true},
		{"maxUpdate: 1", 200_000, 2 * time.Hour, false},
		{"topology: {key: zone, maxPerDomain: 1}", 250_000, 0, true},
	} {
		engine, snapshot := newWorld(t, test.policy).engine(), Snapshot{Revision: "v2", Targets: fleet.Targets[:test.targets]}
		f, err := engine.readFleet("scenario", snapshot)
		same(t, nil, err)
		if effort := newPretendFleet(engine, f, "v2", test.updateTime, false).effort(); effort > maxForecastEffort != test.tooLong {
			t.Errorf("%+v: the effort is %d", test, effort)
		} else if test.tooLong {
			_, err := engine.Forecast(Scenario{Revision: "v2", Targets: snapshot.Targets, UpdateTime: test.updateTime})
			same(t, true, errors.Is(err, ErrForecastTooLong))
		}
	}
}

// Showing the engine far more targets than its state can name would use up the
// effort that the largest fleet needs.
func TestForecastShowsLittleMoreThanABatchThatTheStateLimits(t *testing.T) {
	w := newWorld(t, "", numbered("%063d", 20_000)...)
	engine, scenario := w.engine(), Scenario{Revision: "v2", Targets: w.snapshot.Targets}
	forecast, err := engine.Forecast(scenario)
	same(t, nil, err)
	f, err := engine.readFleet("scenario", w.snapshot)
	same(t, nil, err)
	batch, shown := len(forecast.Batches[0].Targets), newPretendFleet(engine, f, "v2", 0, false).mostThatFit
	if !forecast.StateLimited || shown < batch || shown > batch*11/10 {
		t.Errorf("showed %d targets for a batch of %d, limited: %t", shown, batch, forecast.StateLimited)
	}
}

func BenchmarkRolloutForecast(b *testing.B) {
	for _, test := range []struct{ name, maxUpdate string }{{"FivePercentOf100000", "5%"}, {"OneAtATimeOf100000", "1"}} {
		w := newWorld(b, "maxUpdate: "+test.maxUpdate, numbered("cluster-%d", 100_000)...)
		b.Run(test.name, func(b *testing.B) {
			for b.Loop() {
				if _, err := w.engine().Forecast(Scenario{Revision: "v2", Targets: w.snapshot.Targets}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
