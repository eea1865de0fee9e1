package rollout

import (
	"fmt"

	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/text"
)

// overrun describes a budget that the failures exceed. The zero value is none.
type overrun struct {
	message string
	// stopsRun is false for a percentage that is exceeded although nothing failed in
	// this step. The fleet has then shrunk, or only seems to have. That is no news
	// about the revision, so it holds starts back and does no more.
	stopsRun bool
	// withoutTimeouts is true if a budget is exceeded by Degraded targets alone.
	withoutTimeouts bool
}

func (e *Engine) usesBudget(s status) bool {
	return !s.alreadyBroken && !s.install && (s.state.is(degraded|timedOut) || s.state == regressed && e.policy.OnRegression != RegressionIgnore)
}

// overrun returns the first budget that is exceeded: those of the stages, and then
// the run's.
func (e *Engine) overrun(records []record, f *fleet) overrun {
	type account struct {
		names     []string
		degraded  int
		failedNow bool
	}
	accounts := make([]account, len(e.stages)+1)
	// A failure outlasts its target's absence, which may be only the snapshot's lag.
	for i := range records {
		r := &records[i]
		if !e.usesBudget(r.status) {
			continue
		}
		for _, a := range []*account{&accounts[r.stage], &accounts[len(e.stages)]} {
			a.names = append(a.names, r.name)
			a.failedNow = a.failedNow || r.failedNow
			// One that regressed by falling silent has as good as timed out.
			if t := f.targetOf(r); r.state == degraded || t != nil && t.Attempt >= r.attempt && r.attempt > 0 && t.health() == health.Degraded {
				a.degraded++
			}
		}
	}
	var over overrun
	for i, a := range accounts {
		whose, budget, size := "the run", e.maxFailures, f.size
		if i < len(e.stages) {
			whose, budget, size = "stage "+e.stages[i].name, e.stages[i].maxFailures, f.stageSizes[i]
		}
		// An empty snapshot makes every percentage 0, and shows nothing new.
		if len(a.names) <= budget.of(size) || size == 0 {
			continue
		}
		message := text.Message(fmt.Sprintf("%s, and %s tolerates %d", describeFailures(a.names), whose, budget.of(size)))
		if stops := a.failedNow || !budget.percent; over.message == "" || stops && !over.stopsRun {
			over.message, over.stopsRun = message, stops
		}
		over.withoutTimeouts = over.withoutTimeouts || a.degraded > budget.of(size)
	}
	return over
}

func describeFailures(names []string) string {
	return fmt.Sprintf("%s failed or timed out (%s)", text.Count(len(names), "target"), text.List(firstFew(names), len(names)))
}
