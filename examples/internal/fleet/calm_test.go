package fleet

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	resourceapi "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/health"
	"github.com/settle/settle/rollout"
)

// In the calm after the storm nothing delays the controller, so here the checks can
// say how soon it must react.

// converge does only what an owner would: undo pauses that a restore brought back,
// replace a flawed revision, approve, and retry a run that reports failures.
func (t *trial) converge() {
	t.run(30*time.Minute, nil)
	for _, name := range namesOf(t.hub.children.objects) {
		t.setPaused(name, false)
	}
	t.editPolicy(func(p *rollout.Policy) { p.Paused = false })
	if len(t.releases[t.parent().Spec.Revision].Flaws) > 0 {
		t.release(Release{Revision: "fixed"})
	}
	t.approve()
	// A verdict that a fault spoiled can still stop one run, and then a retry is due.
	for range 2 {
		for range 24 {
			if t.run(15*time.Minute, nil); t.unconverged() == "" {
				return
			}
			if _, ready := t.Rollout(); t.AtRest() && ready.Reason != rollout.ReasonCompleted {
				break
			}
		}
		t.replaceMixedBaselines()
		// Otherwise a retry passes over a finished target that failed after a restore.
		t.editPolicy(func(p *rollout.Policy) { p.OnRegression = rollout.RegressionCount })
		t.askForRetry()
	}
	if t.run(6*time.Hour, nil); t.unconverged() != "" {
		violated(converges, "%s", t.unconverged())
	}
}

// replaceMixedBaselines follows the manual where a baseline holds a regression that the
// child knew nothing of. No change can be told from that, so the rule gets a bound instead.
func (t *trial) replaceMixedBaselines() {
	for _, name := range namesOf(t.hub.children.objects) {
		if t.Assessment(name).Verdict == assessment.Inconclusive && t.checker.record(name).mixed {
			t.config.Delivery.Assessment.Metrics = []assessment.MetricRule{{Name: "error-rate", Max: ptr.To(resourceapi.MustParse("0.04"))}}
			clear(t.checker.compared)
			t.restart()
			return
		}
	}
}

// unconverged says what is not yet as it should be, in the true world or in the
// conditions that users read.
func (t *trial) unconverged() string {
	p := t.parent()
	if ready := p.Status.Conditions[0]; ready.Reason != rollout.ReasonCompleted || ready.ObservedGeneration != p.Generation {
		return "the parent is " + ready.Reason + ": " + ready.Message
	}
	wanted := t.manifests[p.Spec.Revision]
	for _, name := range namesOf(t.hub.children.objects) {
		m, c := t.clusters[name], t.hub.children.objects[name]
		for _, obj := range wanted {
			if has := m.objects[delivery.RefOf(obj)]; has == nil || m.added[delivery.RefOf(obj)] || !reflect.DeepEqual(contentOf(has), contentOf(obj)) {
				return fmt.Sprintf("%s lacks %v as in %s", name, delivery.RefOf(obj), p.Spec.Revision)
			}
		}
		// An inventory that was restored, or deleted with its child, forgets objects.
		if len(m.objects) > len(wanted) && t.restores+t.counts["leave"] == 0 {
			return fmt.Sprintf("%s has %d objects, and should have %d", name, len(m.objects), len(wanted))
		}
		if ready := c.Status.Conditions[0]; ready.Status != metav1.ConditionTrue {
			return name + " is " + ready.Reason + ": " + ready.Message
		}
	}
	return ""
}

func contentOf(obj *unstructured.Unstructured) []any {
	return []any{obj.Object["spec"], obj.Object["data"]}
}

// stayQuiet pokes every reconciler. The only write left is that of a resync.
func (t *trial) stayQuiet() {
	t.logf("QUIET")
	clear(t.writes)
	if state, _ := t.Rollout(); state.ShrunkSince != nil {
		t.writes[parentName] = -1 // It has yet to believe that a target has left.
	}
	const window = resyncPeriod * 3 / 4
	for range 5 {
		t.pokeAll()
		t.run(window/5, nil)
	}
	for name, n := range t.writes {
		if n > 1 || n > 0 && t.hub.children.objects[name] == nil {
			violated(stopsWriting, "%s had %d writes in %v", name, n, window)
		}
	}
}

// within returns how long the controller may take to react to a change on a member:
// seconds if it watches, and otherwise until it next looks.
func (t *trial) within(nextLook time.Duration) time.Duration {
	if t.watched {
		return 15 * time.Second
	}
	return nextLook + 15*time.Second
}

// longestResync allows for jitter, and for the spread after a restart.
const longestResync = resyncPeriod * 13 / 10

// healAlone changes a member by hand, and this time nobody steps in.
func (t *trial) healAlone() {
	pick(t.dice, []func(){t.editByHand, t.deleteByHand, t.addByHand})()
	if t.run(t.within(longestResync), nil); t.unconverged() != "" {
		violated(driftIsHealed, "%s", t.unconverged())
	}
}

func (t *trial) setBroken(c *cluster, broken bool) {
	t.logf("%s is broken: %t", c.name, broken)
	c.broken = broken
	c.notify()
	t.run(t.within(assessment.DefaultPollInterval), nil)
}

// breakAtRest breaks a target that finished long ago, and mends it.
func (t *trial) breakAtRest() {
	c := t.clusters[t.anyTarget()]
	t.setBroken(c, true)
	status := t.hub.children.objects[c.name].Status
	if report, ready := status.Report().Health, status.Conditions[0].Status; report != health.Degraded || ready != metav1.ConditionFalse {
		violated(reportFollows, "%s is broken, and reports %s, with Ready %s", c.name, report, ready)
	}
	if _, ready := t.Rollout(); ready.Status != metav1.ConditionFalse {
		violated(reportFollows, "%s is broken, and the parent has Ready %s", c.name, ready.Status)
	}
	t.expectBlame(c.name)
	if t.setBroken(c, false); t.unconverged() != "" {
		violated(reportFollows, "%s was mended, and %s", c.name, t.unconverged())
	}
}

func (t *trial) expectBlame(name string) {
	if _, ready := t.Rollout(); !strings.Contains(ready.Message, name) || !strings.Contains(ready.Message, "Deployment shop/web") {
		violated(failuresAreNamed, "the Deployment of %s is broken, and the parent says %q", name, ready.Message)
	}
}

// breakInSoak rolls out one more revision, and breaks the first target to pass. That
// must halt the run.
func (t *trial) breakInSoak() {
	t.editPolicy(func(p *rollout.Policy) {
		p.Soak, p.MaxFailures = &metav1.Duration{Duration: 5 * time.Minute}, nil
		p.OnFailure, p.OnRegression = rollout.FailureHalt, rollout.RegressionIgnore
	})
	first := t.clusters[t.firstToPass(Release{Revision: "last"})]
	t.run(t.between(0, 3*time.Minute), nil)
	t.setBroken(first, true)
	if state, _ := t.Rollout(); state.Phase != rollout.PhaseHalted {
		violated(soakWatches, "%s broke during its soak, and the run is %s", first.name, state.Phase)
	}
	t.expectBlame(first.name)
	// Other targets may still be in flight when someone steps in.
	t.run(pick(t.dice, []time.Duration{0, time.Hour}), t.AtRest)
	t.setBroken(first, false)
}

// firstToPass rolls a release out until a target reports that it has worked.
func (t *trial) firstToPass(r Release) (first string) {
	t.release(r)
	t.run(time.Hour, func() bool {
		for _, name := range namesOf(t.hub.children.objects) {
			if report := t.hub.children.objects[name].Status.Report(); report.Revision == r.Revision && report.Health == health.Healthy {
				first = name
			}
		}
		return first != ""
	})
	if first == "" {
		violated(converges, "no target passed the revision %s", r.Revision)
	}
	return first
}

// undoHaltedRun puts the revision before back by hand, wherever the halted one runs.
func (t *trial) undoHaltedRun() {
	var undone []string
	for _, name := range namesOf(t.hub.children.objects) {
		if c := t.clusters[name]; c.landed == "last" && t.Assessment(name).Evidence == delay.Landed {
			t.undo(c)
			undone = append(undone, name)
		}
	}
	t.run(t.within(longestResync), nil)
	for _, name := range undone {
		if outcome := t.hub.children.objects[name].Status.Drift.Outcome; outcome != drift.Drifted {
			violated(driftIsReported, "%s was changed by hand, and is %s", name, outcome)
		}
	}
	t.run(10*time.Minute, nil)
}

// joinStoppedRun adds a target to a run that has halted or was rolled back, and must stay so.
func (t *trial) joinStoppedRun(target rollout.Target) {
	before, _ := t.Rollout()
	t.add(target)
	t.run(90*time.Minute, nil)
	after, ready := t.Rollout()
	if landed := t.clusters[target.Name].landed; landed != before.LastGood.Revision || after.Phase != before.Phase {
		violated(joinersGetGood, "%s runs %q in place of %q, and the parent says %q", target.Name, landed, before.LastGood.Revision, ready.Message)
	}
}

// retryHaltedRun brings the revision back that was undone. The checker sees to the pace.
func (t *trial) retryHaltedRun() {
	t.askForRetry()
	t.awaitConvergence()
}

func (t *trial) awaitConvergence() {
	wait := func() {
		t.run(time.Minute, nil)
		t.run(8*time.Hour, func() bool { return t.AtRest() && t.unconverged() == "" })
	}
	// In a window of eight minutes, noise now and then leaves a sound revision undecided.
	if wait(); slices.ContainsFunc(namesOf(t.hub.children.objects), func(name string) bool {
		assessed := t.Assessment(name)
		return assessed.Verdict == assessment.Inconclusive && assessed.Readings.Metrics.Finding != ""
	}) && t.unconverged() != "" {
		t.askForRetry()
		wait()
	}
	if t.unconverged() != "" {
		violated(converges, "%s", t.unconverged())
	}
}

// regressInSoak makes the errors of the first target to pass ten times as many, late in its soak.
func (t *trial) regressInSoak() {
	if !t.judgesMetrics() {
		return
	}
	t.run(time.Hour, nil) // That is the baseline.
	first := t.clusters[t.firstToPass(Release{Revision: "slow"})]
	t.run(3*time.Minute, nil)
	first.regressesFrom = t.Now()
	t.run(30*time.Minute, nil)
	if state, _ := t.Rollout(); state.Phase != rollout.PhaseHalted {
		violated(soakJudgesMetrics, "the errors of %s rose during its soak, and the run is %s", first.name, state.Phase)
	}
	first.regressesUntil = t.Now()
	t.release(Release{Revision: "quick"})
	t.awaitConvergence()
}

// rollBackWhole rolls out a revision that more than doubles the objects, and fails on the last target.
func (t *trial) rollBackWhole() {
	names := namesOf(t.hub.children.objects)
	t.editPolicy(func(p *rollout.Policy) { p.OnFailure = rollout.FailureRollBack })
	t.config.Delivery.Prune.MaxPercent = nil
	t.restart()
	large := Release{Revision: "large", Flaws: map[string]Flaw{names[len(names)-1]: crashing}}
	for _, name := range []string{"x", "y", "z"} {
		large.Samples = append(large.Samples, manifest(prune.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "shop", Name: name}, nil))
	}
	t.release(large)
	t.run(8*time.Hour, func() bool { state, _ := t.Rollout(); return state.Phase == rollout.PhaseRolledBack })
	t.run(5*time.Minute, nil)
	for _, name := range names {
		if state, _ := t.Rollout(); state.Phase != rollout.PhaseRolledBack || t.clusters[name].objects[delivery.RefOf(large.Samples[0])] != nil {
			violated(rollbackIsWhole, "the run is %s, and %s has %d objects", state.Phase, name, len(t.clusters[name].objects))
		}
	}
}
