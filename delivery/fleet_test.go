package delivery_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift"
	"github.com/settle/settle/rollout"
)

// fleet is a parent with the children a, b and c. A revision is the App's version.
type fleet struct {
	*world
	policy   rollout.Policy
	revision string
	a, b, c  *target
	joined   []*target

	state       rollout.State
	last        delivery.FleetDecision
	events      []string
	assignments int
	// values are added to a child's version with no new revision. stopped has the children whose controller is down.
	values  map[*target]string
	stopped map[*target]bool
	// extras are the further objects of each revision.
	extras map[string][]runtime.Object
	// distort, if set, changes what the parent sees in a reconcile.
	distort func(*delivery.FleetSnapshot)
}

// newFleet has finished rolling out the revision "1", one target at a time.
func newFleet(t *testing.T, policy rollout.Policy) *fleet {
	w := newWorld(t)
	policy.MaxUpdate = ptr.To(intstr.FromInt32(1))
	f := &fleet{world: w, policy: policy, a: w.target("a"), b: w.target("b"), c: w.target("c")}
	for _, child := range f.children() {
		child.snapshot.HasAlerts = true
	}
	f.rollOut("1", 2*time.Hour)
	f.expect("1 1 1", settle.Done, rollout.ReasonCompleted)
	return f
}

func (f *fleet) children() []*target { return append([]*target{f.a, f.b, f.c}, f.joined...) }

func (f *fleet) rollOut(revision string, length time.Duration) {
	f.Helper()
	f.revision = revision
	f.runFor(length)
}

func (f *fleet) snapshot() delivery.FleetSnapshot {
	s := delivery.FleetSnapshot{Snapshot: rollout.Snapshot{Owner: "parent", Revision: f.revision}, Children: map[string]delivery.Child{}}
	for _, child := range f.children() {
		name := string(child.snapshot.Owner)
		s.Targets = append(s.Targets, rollout.Target{Name: name})
		if given := child.snapshot.Assignment; given != nil {
			conditions, _ := settle.Conditions(nil, 1, f.now, child.last.Progress)
			s.Children[name] = delivery.Child{UID: child.snapshot.Owner, Generation: 1, Assignment: *given, State: child.state, Conditions: conditions}
		}
	}
	return s
}

func (f *fleet) step(snapshot delivery.FleetSnapshot) delivery.FleetDecision {
	f.Helper()
	engine, err := delivery.NewFleet(f.policy, f.world)
	equal(f, "error", err, nil)
	d, err := engine.Step(f.state, snapshot)
	equal(f, "error", err, nil)
	return d
}

func (f *fleet) reconcile() (next settle.Next) {
	for _, child := range f.children() {
		if given := child.snapshot.Assignment; given != nil && !f.stopped[child] {
			child.snapshot.Objects = append([]runtime.Object{app(given.Revision + f.values[child])}, f.extras[given.Revision]...)
			next = settle.Earliest(next, child.reconcile())
		}
	}
	snapshot := f.snapshot()
	if f.distort != nil {
		f.distort(&snapshot)
		snapshot.Fresh = f.step(snapshot).NeedsFresh // As the loop does.
	}
	d := f.step(snapshot)
	f.last, f.state = d, throughJSON(f.T, d.State)
	for _, event := range d.Events {
		f.events = append(f.events, event.String())
	}
	for _, child := range f.children() {
		if given, ok := d.Assign[string(child.snapshot.Owner)]; ok {
			f.assignments++
			child.snapshot.Assignment = &given
		}
	}
	if len(d.Assign) > 0 {
		return f.reconcile()
	}
	return settle.Earliest(next, d.Next)
}

func (f *fleet) runFor(length time.Duration) {
	f.Helper()
	f.run(length, f.reconcile)
}

func (f *fleet) expect(versions string, activity settle.Activity, reason string, parts ...string) {
	f.Helper()
	expectProgress(f.T, f.last.Progress, activity, reason, parts...)
	equal(f, "versions", f.a.version()+" "+f.b.version()+" "+f.c.version(), versions)
}

func TestARevisionCostsFiveWritesATarget(t *testing.T) {
	f := newFleet(t, rollout.Policy{})
	f.assignments, f.a.stores, f.a.writes = 0, 0, nil
	f.rollOut("2", 2*time.Hour)
	f.expect("2 2 2", settle.Done, rollout.ReasonCompleted)
	equal(t, "assignments", f.assignments, 3)
	equal(t, "stores", f.a.stores, 3)
	f.a.wrote("apply web")
}

func TestTheParentSaysWhichTargetFailedAndWhy(t *testing.T) {
	f := newFleet(t, rollout.Policy{})
	f.rollOut("bad", time.Hour)
	f.expect("bad 1 1", settle.Stuck, rollout.ReasonBudgetExceeded, "App shop/web", "it is Stalled")
	if !slices.ContainsFunc(f.events, func(e string) bool { return strings.Contains(e, "it is Stalled") }) {
		t.Errorf("no event says why: %q", f.events)
	}

	f.policy.OnFailure = rollout.FailureRollBack
	f.runFor(time.Hour)
	f.expect("1 1 1", settle.Stuck, rollout.ReasonRolledBack)
}

func TestTheParentOfAHaltedRunFollowsTheCauseOfItsFailedTarget(t *testing.T) {
	f := newFleet(t, rollout.Policy{})
	f.rollOut("bad", time.Hour)
	for cause, told := range map[string]bool{"it is Stalled": false, "pod web-1 keeps crashing": true} {
		f.a.state.Cause = cause
		message := f.step(f.snapshot()).Progress.Message
		equal(t, message, strings.HasSuffix(message, "; now a: "+cause), told)
	}
}

func TestATargetThatJoinsAStoppedRunInstallsTheLastGoodRevision(t *testing.T) {
	for onFailure, phase := range map[rollout.FailureAction]rollout.Phase{rollout.FailureHalt: rollout.PhaseHalted, rollout.FailureRollBack: rollout.PhaseRolledBack} {
		f := newFleet(t, rollout.Policy{OnFailure: onFailure})
		f.rollOut("bad", 2*time.Hour)
		d := f.target("d")
		f.joined = append(f.joined, d)
		f.runFor(time.Hour)
		equal(t, "its assignment", *d.snapshot.Assignment, delivery.Assignment{Revision: "1", Attempt: f.state.Attempt})
		equal(t, "its version", d.version(), "1")
		equal(t, "the phase", f.state.Phase, phase)

		f.rollOut("2", 3*time.Hour)
		f.expect("2 2 2", settle.Done, rollout.ReasonCompleted)
		equal(t, "its version after the fix", d.version(), "2")
	}
}

func TestAHaltAsksWhetherAFirstAssignmentWasEverWritten(t *testing.T) {
	f := newFleet(t, rollout.Policy{})
	f.revision = "2"
	snapshot := f.snapshot()
	snapshot.Targets = append(snapshot.Targets, rollout.Target{Name: "d", Priority: 1})
	f.state = f.step(snapshot).State // The parent crashes before it makes the child.
	f.policy.AbortRevision = "2"
	equal(t, "NeedsFresh", f.step(snapshot).NeedsFresh, true)
	snapshot.Fresh = true
	equal(t, "its revision", f.step(snapshot).Assign["d"].Revision, "1")
}

func TestARegressionDuringASoakStopsTheRun(t *testing.T) {
	for why, regress := range map[string]func(*target){
		"it is Stalled": func(a *target) { a.condition = "Stalled" },
		"Errors":        func(a *target) { a.raised = []assessment.Alert{{Labels: map[string]string{"alertname": "Errors"}}} },
	} {
		f := newFleet(t, rollout.Policy{Soak: duration(20 * time.Minute)})
		f.rollOut("2", 10*time.Minute)
		f.expect("2 1 1", settle.Working, rollout.ReasonSoaking)
		regress(f.a)
		f.runFor(2 * time.Hour)
		f.expect("2 1 1", settle.Stuck, rollout.ReasonBudgetExceeded, why)
		f.a.expect(settle.Stuck, delivery.ReasonUnhealthy, why)
	}
}

func TestACanaryThatIsPutBackByHandVouchesForNothing(t *testing.T) {
	for _, editedAfter := range []time.Duration{time.Minute, 10 * time.Minute} { // Before its verdict, and in its soak.
		f := newFleet(t, rollout.Policy{Soak: duration(20 * time.Minute), OnFailure: rollout.FailureRollBack})
		f.rollOut("2", editedAfter)
		f.a.edit("web", "1", "spec", "version")
		f.runFor(3 * time.Hour)
		f.expect("1 1 1", settle.Stuck, rollout.ReasonBudgetExceeded, "timed out", "was edited", "App/web/spec/version")

		f.policy.RetryToken = "again"
		f.runFor(3 * time.Hour)
		f.expect("2 2 2", settle.Done, rollout.ReasonCompleted)
	}
}

func TestAChildThatMissedItsDeadlineIsAssessedAgainOnlyOnceAnEditIsUndone(t *testing.T) {
	shop := newWorld(t).target("shop")
	shop.assign("v1", 1, app("1"))
	shop.runFor(time.Minute)
	shop.edit("web", "0", "spec", "version")
	shop.now = shop.now.Add(30 * time.Hour)
	for range 2 {
		shop.reconcile()
		equal(t, "the verdict while the edit stands", shop.state.Assessment.Verdict, assessment.Inconclusive)
	}
	shop.edit("web", "1", "spec", "version")
	shop.runFor(time.Hour)
	equal(t, "the verdict once it is undone", shop.state.Assessment.Verdict, assessment.Effective)
}

func TestASoakBeginsAgainWhenAnEditIsUndone(t *testing.T) {
	f := newFleet(t, rollout.Policy{Soak: duration(20 * time.Minute)})
	f.rollOut("2", 20*time.Minute)
	f.a.edit("web", "1", "spec", "version")
	f.runFor(time.Minute)
	f.a.edit("web", "2", "spec", "version")
	f.runFor(19 * time.Minute)
	f.expect("2 1 1", settle.Working, rollout.ReasonSoaking)
	f.runFor(2 * time.Minute)
	f.expect("2 2 1", settle.Working, rollout.ReasonUpdating)
}

func TestWhatAWebhookRewritesIsNoEdit(t *testing.T) {
	f := newFleet(t, rollout.Policy{Soak: duration(20 * time.Minute)})
	f.a.admit = func(c *cluster) { c.edit("web", "mirror/2", "spec", "version") }
	f.rollOut("2", 30*time.Minute)
	equal(t, "the second target", f.b.version(), "2")
}

func TestTheParentIsStuckWhileAChildInFlightIs(t *testing.T) {
	f := newFleet(t, rollout.Policy{})
	f.a.writeErr = apierrors.NewBadRequest("no such namespace")
	f.rollOut("2", time.Minute)
	f.expect("1 1 1", settle.Stuck, delivery.ReasonRefused, "a: no such namespace")
	f.a.writeErr = nil
	f.runFor(time.Hour)
	f.expect("2 2 2", settle.Done, rollout.ReasonCompleted)
}

func TestABlipWithinItsGraceLeavesTheParentWorking(t *testing.T) {
	f := newFleet(t, rollout.Policy{Soak: duration(20 * time.Minute), DegradedGrace: duration(5 * time.Minute)})
	f.rollOut("2", 10*time.Minute)
	f.a.condition = "Stalled"
	f.runFor(time.Minute)
	f.expect("2 1 1", settle.Working, rollout.ReasonUpdating)
}

func TestAFinishedFleetIsNotReadyWhileATargetIsBroken(t *testing.T) {
	f := newFleet(t, rollout.Policy{})
	f.b.condition = "Stalled"
	f.runFor(time.Minute)
	f.expect("1 1 1", settle.Stuck, delivery.ReasonUnhealthy, "b: ", "it is Stalled")
	f.b.condition = ""
	f.runFor(time.Minute)
	f.expect("1 1 1", settle.Done, rollout.ReasonCompleted)
}

func TestAFailureThatTheBudgetToleratesLeavesTheParentDone(t *testing.T) {
	f := newFleet(t, rollout.Policy{MaxFailures: ptr.To(intstr.FromInt32(1))})
	f.rollOut("2", 7*time.Minute)
	f.b.condition = "Stalled"
	f.runFor(time.Hour)
	f.expect("2 2 2", settle.Done, rollout.ReasonCompletedWithFailures)
}

func TestAnOutageOfPrometheusRollsNothingBack(t *testing.T) {
	f := newFleet(t, rollout.Policy{OnFailure: rollout.FailureRollBack})
	outage := func(revision string, length time.Duration) {
		f.rollOut(revision, 6*time.Minute)
		f.b.monitoringDown = true
		f.runFor(length)
		f.b.monitoringDown = false
		f.runFor(time.Hour)
	}
	outage("2", 35*time.Minute)
	f.expect("2 2 2", settle.Done, rollout.ReasonCompleted)

	// Past the progress deadline the run halts, and waits for a person.
	outage("3", 5*time.Hour)
	f.expect("3 3 2", settle.Stuck, rollout.ReasonBudgetExceeded)
	f.policy.RetryToken = "again"
	f.runFor(time.Hour)
	f.expect("3 3 3", settle.Done, rollout.ReasonCompleted)
}

func TestAFixByHandIsNotUndoneAfterAHalt(t *testing.T) {
	f := newFleet(t, rollout.Policy{})
	f.rollOut("2", 6*time.Minute)
	f.b.condition = "Stalled"
	f.runFor(time.Hour)
	f.expect("2 2 1", settle.Stuck, rollout.ReasonBudgetExceeded)

	// The one that passed is undone too. The one that the run never reached is healed.
	f.b.condition = ""
	f.a.edit("web", "1", "spec", "version")
	f.b.edit("web", "1", "spec", "version")
	f.c.edit("web", "0", "spec", "version")
	f.runFor(24 * time.Hour)
	f.expect("1 1 1", settle.Stuck, rollout.ReasonBudgetExceeded)
	f.a.expect(settle.Stuck, drift.ReasonDrifted, "App/web/spec/version")
	equal(t, "drift", f.b.state.Drift.Outcome, drift.Drifted)

	// Nor is it undone while it waits for its turn at the fix.
	f.rollOut("3", time.Minute)
	f.expect("1 3 1", settle.Working, rollout.ReasonUpdating)
	f.runFor(time.Hour)
	f.expect("3 3 3", settle.Done, rollout.ReasonCompleted)
}

func TestAFixByHandIsNotUndoneOnATargetThatWasInFlightAtTheHalt(t *testing.T) {
	f := newFleet(t, rollout.Policy{})
	f.policy.MaxUpdate = ptr.To(intstr.FromInt32(3))
	earlier := f.b.objects["web"]
	f.b.monitoringDown, f.c.snapshot.Paused = true, true
	f.rollOut("2", time.Minute)
	f.a.condition = "Stalled"
	f.runFor(10 * time.Minute)
	f.expect("2 2 1", settle.Stuck, rollout.ReasonBudgetExceeded)

	// Like kubectl rollout undo, this brings the old annotations back too. The target
	// that had yet to apply the change still does so.
	f.b.objects["web"], f.c.snapshot.Paused = earlier, false
	f.runFor(time.Minute)
	f.expect("2 1 2", settle.Stuck, rollout.ReasonBudgetExceeded)
	f.b.expect(settle.Stuck, drift.ReasonDrifted, "App/web/spec/version")
	f.runFor(3 * time.Hour)
	f.expect("2 1 2", settle.Stuck, rollout.ReasonBudgetExceeded)

	f.a.condition, f.b.monitoringDown, f.policy.RetryToken = "", false, "again"
	f.runFor(time.Hour)
	f.expect("2 2 2", settle.Done, rollout.ReasonCompleted)
}

func TestAChildInRecoveryIsPassedOver(t *testing.T) {
	f := newFleet(t, rollout.Policy{})
	f.a.snapshot.RestoreToken = "monday"
	f.rollOut("2", 3*time.Hour)
	f.expect("1 2 2", settle.Working, rollout.ReasonDeferred)
}

func TestAChildThatFailsAfterARestoreIsRetriedOnlyIfRegressionsCount(t *testing.T) {
	f := newFleet(t, rollout.Policy{OnRegression: rollout.RegressionIgnore})
	f.a.state, f.a.condition = delivery.State{}, "Stalled"
	f.runFor(time.Hour)
	f.a.condition, f.policy.RetryToken = "", "again"
	f.runFor(time.Hour)
	f.expect("1 1 1", settle.Stuck, "Ineffective", "a: ")

	f.policy.OnRegression, f.policy.RetryToken = rollout.RegressionCount, "once more"
	f.runFor(time.Hour)
	f.expect("1 1 1", settle.Done, rollout.ReasonCompleted)
}

func TestAFleetThatWasNotMadeRefusesToStep(t *testing.T) {
	for _, f := range []*delivery.Fleet{nil, {}} {
		_, err := f.Step(rollout.State{}, delivery.FleetSnapshot{Snapshot: rollout.Snapshot{Owner: "parent", Revision: "1"}})
		equal(t, "refused", err != nil, true)
	}
}

func TestATargetThatLeftInFlightNeedsAFreshSnapshot(t *testing.T) {
	f := newFleet(t, rollout.Policy{})
	f.rollOut("2", time.Minute)
	equal(t, "NeedsFresh with all there", f.last.NeedsFresh, false)
	snapshot := f.snapshot()
	snapshot.Targets = snapshot.Targets[1:]
	equal(t, "NeedsFresh", f.step(snapshot).NeedsFresh, true)
	snapshot.Fresh = true
	equal(t, "the next target's revision", f.step(snapshot).Assign["b"].Revision, "2")
}

func TestAnAssignmentThatWasNeverWrittenDoesNotHoldUpTheNextRevision(t *testing.T) {
	f := newFleet(t, rollout.Policy{})
	f.revision = "2"
	snapshot := f.snapshot()
	snapshot.Targets[1].Priority = 1
	d := f.step(snapshot)
	equal(t, "the first target's revision", d.Assign["b"].Revision, "2")
	f.state = d.State // The parent crashes before it writes to b.
	equal(t, "NeedsFresh while the assignment is repeated", f.step(snapshot).NeedsFresh, false)

	// The next revision starts with a, and b has the only slot.
	canary := map[string]string{"ring": "canary"}
	f.policy.Stages = []rollout.Stage{{Name: "canary", Selector: &metav1.LabelSelector{MatchLabels: canary}}}
	snapshot.Revision, snapshot.Targets[0].Labels = "3", canary
	d = f.step(snapshot)
	equal(t, "the canary's revision from a cache", d.Assign["a"].Revision, "")
	equal(t, "NeedsFresh", d.NeedsFresh, true)
	snapshot.Fresh = true
	equal(t, "the canary's revision", f.step(snapshot).Assign["a"].Revision, "3")
}

func TestAParentWaitsForAChildToReportOnItsSpec(t *testing.T) {
	f := newFleet(t, rollout.Policy{})
	snapshot := f.snapshot()
	child := snapshot.Children["a"]
	child.Conditions = []metav1.Condition{{Type: settle.ConditionReady, Status: metav1.ConditionTrue}}
	snapshot.Children["a"] = child
	expectProgress(t, f.step(snapshot).Progress, settle.Working, delivery.ReasonDelivering)
}

func TestOnlyContentThatIsStillNeededIsKept(t *testing.T) {
	kept := delivery.Keep(map[string]int{"old": 1, "good": 2}, []string{"good", "lost"}, "new", 3)
	if len(kept) != 2 || kept["good"] != 2 || kept["new"] != 3 {
		t.Errorf("kept %v", kept)
	}
}
