package rollout

import (
	"testing"
	"time"

	"github.com/settle/settle/health"
)

func TestASoakWaitsADeadlineForAReportFromAfterItsEnd(t *testing.T) {
	for _, reports := range []bool{true, false} {
		w := newWorld(t, "maxUpdate: 1, soak: 10m", "a", "b")
		same(t, "a", w.step())
		w.report(health.Healthy, "a")
		w.target("a").Report.SeenAt = w.now
		w.step()
		end := w.now.Add(10 * time.Minute)

		// The deadline runs from the step that asks, however late that is.
		w.now = end.Add(5 * time.Hour)
		w.target("a").Report.SeenAt = end.Add(-time.Second)
		same(t, "", w.step())
		same(t, map[string]time.Time{"a": end}, w.last.SoakEnds)
		wake, _ := w.last.Next.Time()
		same(t, time.Hour, wake.Sub(w.now))
		if w.now = wake; reports {
			w.target("a").Report.SeenAt = end
			same(t, "b", w.step())
		} else {
			same(t, "", w.step())
			same(t, int32(1), w.last.Counts.TimedOut)
		}
	}
}

func (w *world) finishAll() {
	for w.step(); w.state.Phase == PhaseProgressing; w.step() {
		for _, flight := range w.state.Flights {
			w.report(health.Healthy, flight.Targets...)
		}
	}
}

func (w *world) ask(names ...string) {
	for _, name := range names {
		w.target(name).Report.Outdated = true
	}
}

func TestOnlyTargetsThatAskGetATurnAndTheStagesStartAfresh(t *testing.T) {
	w := newWorld(t, canaryThenProd+", maxUpdate: 1", "canary", "a", "b", "c")
	w.finishAll()
	w.edit("stages: [{name: canary, selector: {matchLabels: {ring: canary}}}, {name: prod, wait: 1h}]")
	w.report(health.Degraded, "a") // It broke at rest, which is no reason to hold the others.
	w.ask("canary", "b", "c")
	same(t, "canary", w.step())
	w.report(health.Healthy, "canary")
	same(t, "", w.step())
	w.now = w.now.Add(time.Hour)
	same(t, "b", w.step())
	w.report(health.Degraded, "b")
	same(t, "", w.step())
	same(t, PhaseHalted, w.state.Phase)

	w.ask("b")
	same(t, "", w.step())
	w.edit("retryToken: again")
	same(t, "b", w.step())
	w.report(health.Healthy, "b")
	same(t, "c", w.step())
}

func TestATurnInTheMiddleOfARunForgivesNoFailure(t *testing.T) {
	w := newWorld(t, "maxUpdate: 1, maxFailures: 1", "a", "b", "c", "d")
	w.step()
	w.report(health.Degraded, "a")
	same(t, "b", w.step())
	w.report(health.Healthy, "b")
	w.ask("a", "b")
	same(t, "b", w.step())
	w.report(health.Degraded, "b")
	same(t, "", w.step())
	same(t, PhaseHalted, w.state.Phase)
}

func TestATargetThatAsksInFlightKeepsItsSlotAndStartsAgain(t *testing.T) {
	w := newWorld(t, "maxUpdate: 1", "a", "b")
	w.step()
	w.report(health.Healthy, "a")
	w.ask("a")
	w.edit("paused: true")
	w.step()
	w.now = w.now.Add(5 * time.Hour)
	same(t, "", w.step())
	w.edit("paused: false")
	same(t, "a", w.step())
	same(t, int32(2), w.target("a").Attempt)
	same(t, "", w.step())
	w.report(health.Healthy, "a")
	same(t, "b", w.step())
}

func TestATargetThatAsksInFlightDoesNotKeepTheCanaryFromItsTurn(t *testing.T) {
	w := newWorld(t, canaryThenProd+", maxUpdate: 1", "canary", "a", "b")
	w.step()
	w.report(health.Healthy, "canary")
	same(t, "a", w.step())
	w.report(health.Progressing, "a")
	w.ask("canary", "a")
	same(t, "", w.step())
	w.now = w.now.Add(2 * time.Hour)
	same(t, "canary", w.step())
	w.report(health.Healthy, "canary")
	same(t, "a", w.step())
}
