package delivery_test

import (
	"context"
	"regexp"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/consistency/recovery"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/health"
	"github.com/settle/settle/rollout"
)

func TestASoakEndsOnlyOnALookAfterItsEnd(t *testing.T) {
	f := newFleet(t, rollout.Policy{Soak: duration(20 * time.Minute)})
	f.rollOut("2", 10*time.Minute)
	f.stopped = map[*target]bool{f.a: true}
	f.runFor(time.Hour)
	f.expect("2 1 1", settle.Working, rollout.ReasonSoaking)

	f.stopped = nil
	f.runFor(time.Minute)
	f.expect("2 2 1", settle.Working, rollout.ReasonUpdating)

	f.runFor(10 * time.Minute)
	f.stopped = map[*target]bool{f.b: true}
	f.runFor(2 * time.Hour)
	f.expect("2 2 1", settle.Stuck, rollout.ReasonBudgetExceeded, "timed out")
}

func TestASoakCostsTwoMoreWrites(t *testing.T) {
	f := newFleet(t, rollout.Policy{Soak: duration(20 * time.Minute)})
	f.assignments, f.a.stores = 0, 0
	f.rollOut("2", 2*time.Hour)
	f.expect("2 2 2", settle.Done, rollout.ReasonCompleted)
	equal(t, "assignments", f.assignments, 6)
	equal(t, "stores", f.a.stores, 4)
}

func TestErrorsThatRiseLateInASoakStopTheRun(t *testing.T) {
	f := newFleet(t, rollout.Policy{Soak: duration(30 * time.Minute)})
	f.a.policy.Assessment.Metrics = []assessment.MetricRule{{Name: "errors"}}
	f.runFor(time.Hour)
	f.rollOut("2", 43*time.Minute)
	f.expect("2 1 1", settle.Working, rollout.ReasonSoaking)
	rose := f.now
	f.a.errorRates = []assessment.Sample{{At: rose, Value: 2}}
	f.runFor(time.Hour)
	f.expect("2 1 1", settle.Stuck, rollout.ReasonBudgetExceeded, "metrics: errors")
	equal(t, "the report after the soak", f.a.last.Report.Health, health.Degraded)

	f.policy.RetryToken = "again"
	f.runFor(time.Hour)
	f.expect("2 1 1", settle.Stuck, rollout.ReasonBudgetExceeded, "errors")
	equal(t, "the baseline ends before the rise", f.a.state.Assessment.LastGood.To.After(rose), false)
}

func TestARetryPutsARevisionBackAtItsPace(t *testing.T) {
	f := newFleet(t, rollout.Policy{})
	f.rollOut("2", 11*time.Minute)
	f.policy.AbortRevision = "2"
	f.runFor(time.Hour)
	f.stopped = map[*target]bool{f.c: true} // It sees its edit only after the retry.
	for _, child := range f.children() {
		child.edit("web", "1", "spec", "version")
	}
	f.policy.AbortRevision, f.policy.RetryToken, f.policy.Paused = "", "again", true
	f.runFor(time.Hour)
	f.expect("1 1 1", settle.Working, rollout.ReasonPaused)

	f.policy.Paused = false
	f.runFor(time.Second)
	f.stopped = nil
	for _, versions := range []string{"2 1 1", "2 2 1", "2 2 2"} {
		f.runFor(time.Minute)
		f.expect(versions, settle.Working, rollout.ReasonUpdating)
		f.runFor(4 * time.Minute)
	}
	f.runFor(time.Minute)
	f.expect("2 2 2", settle.Done, rollout.ReasonCompleted)
}

func TestAChangeWithNoNewRevisionIsPacedAndAssessed(t *testing.T) {
	f := newFleet(t, rollout.Policy{})
	f.a.writes, f.values, f.policy.Paused = nil, map[*target]string{f.b: "+big", f.c: "+big"}, true
	f.runFor(time.Hour)
	f.expect("1 1 1", settle.Working, rollout.ReasonPaused)
	f.b.expect(settle.Working, delivery.ReasonAwaitingTurn)

	f.policy.Paused, f.b.condition = false, ""
	f.runFor(time.Minute)
	f.expect("1 1+big 1", settle.Working, rollout.ReasonUpdating)
	f.b.condition = "Stalled"
	f.runFor(time.Hour)
	f.expect("1 1+big 1", settle.Stuck, rollout.ReasonBudgetExceeded)
	f.a.wrote("")

	// The halt does not keep a target that the change never concerned from being healed.
	f.a.edit("web", "0", "spec", "version")
	f.b.condition, f.values[f.b] = "", "+small"
	f.runFor(time.Hour)
	f.expect("1 1+big 1", settle.Stuck, rollout.ReasonBudgetExceeded)
	f.policy.RetryToken = "again"
	f.runFor(time.Hour)
	f.expect("1 1+small 1+big", settle.Done, rollout.ReasonCompleted)
	equal(t, "the attempt of the first", f.a.snapshot.Assignment.Attempt, 1)
}

func TestTheFirstTargetGoesFirstThoughItAsksLast(t *testing.T) {
	f := newFleet(t, rollout.Policy{})
	f.values, f.stopped = map[*target]string{f.a: "+", f.b: "+", f.c: "+"}, map[*target]bool{f.a: true}
	f.runFor(15 * time.Second)
	f.stopped = nil
	f.runFor(time.Minute)
	f.expect("1+ 1 1", settle.Working, rollout.ReasonUpdating)
}

func TestAChildThatWaitsForATurnHealsWhatHasNotChangedAndNothingElse(t *testing.T) {
	shop := newWorld(t).target("shop")
	shop.jobEnd = "Complete"
	shop.assign("v1", 1, configMap("same", "1"), configMap("changed", "1"), configMap("dropped", "1"), password("b2xk"), job("1"))
	shop.runFor(time.Hour)
	before := shop.snapshot.Objects
	delete(shop.objects, "migrate")
	shop.writes = nil

	shop.assign("v1", 1, configMap("same", "1"), configMap("changed", "2"), configMap("added", "1"), password("bmV3"), job("2"))
	shop.edit("same", "by hand", "data", "value")
	shop.runFor(24 * time.Hour)
	shop.wrote("apply same")
	equal(t, "the report", shop.last.Report, rollout.Report{Health: health.Healthy, Revision: "v1", Attempt: 1, Message: shop.last.Report.Message, Outdated: true})

	shop.assign("v1", 1, before...)
	shop.runFor(time.Hour)
	shop.wrote("")
	shop.expect(settle.Done, assessment.ReasonEffective)

	shop.snapshot.Objects[3] = password("bmV3")
	shop.runFor(time.Hour)
	shop.wrote("")
	shop.expect(settle.Working, delivery.ReasonAwaitingTurn)
}

func TestObjectsThatAreNewerThanTheStateStartARecovery(t *testing.T) {
	for _, lone := range []bool{true, false} {
		shop := newWorld(t).target("shop")
		deliver := func(version string, attempt int32) {
			if shop.assign(version, attempt, app(version)); lone {
				shop.snapshot.Assignment = nil
			}
			shop.runFor(time.Hour)
		}
		deliver("1", 1)
		// The second restore is from a backup that holds the confirmation of the first.
		for _, token := range []string{"newer-2", "newer-4"} {
			state, snapshot := shop.state, shop.snapshot
			deliver("2", 2)
			shop.state, shop.snapshot = state, snapshot
			shop.runFor(24 * time.Hour)
			equal(t, "the version", shop.version(), "2")
			equal(t, "the stage", shop.state.Recovery.Stage, recovery.ObserveOnly)
			equal(t, "the message names "+token, strings.Contains(shop.last.Progress.Message, "confirm-restore="+token), true)

			shop.snapshot.Confirmation = token
			shop.runFor(time.Hour)
			equal(t, "the version", shop.version(), "1")
			shop.expect(settle.Done, assessment.ReasonEffective)
		}
	}
}

func TestAnOwnerThatIsMadeAgainIsNoRestore(t *testing.T) {
	shop := newWorld(t).target("shop")
	shop.assign("v7", 7, app("7"))
	shop.runFor(time.Hour)
	shop.state, shop.snapshot.Owner = delivery.State{}, "another"
	shop.assign("v1", 1, app("1"))
	shop.runFor(time.Hour)
	equal(t, "the version", shop.version(), "1")
}

// departing is a fleet whose children tear their objects down.
type departing struct {
	*fleet
	delivery.FleetSnapshot
	all []rollout.Target
}

func newDeparting(t *testing.T) *departing {
	f := newFleet(t, rollout.Policy{})
	d := &departing{fleet: f, FleetSnapshot: f.snapshot()}
	for name := range d.Children {
		d.change(name, func(c *delivery.Child) { c.HasFinalizer = true })
	}
	d.all = d.Targets
	return d
}

func (d *departing) change(name string, change func(*delivery.Child)) {
	child := d.Children[name]
	change(&child)
	d.Children[name] = child
}

// after lets time pass, and returns the children that are deleted when the first few targets are left.
func (d *departing) after(wait time.Duration, left int) string {
	d.now, d.Targets = d.now.Add(wait), d.all[:left]
	d.last = d.step(d.FleetSnapshot)
	for name, given := range d.last.Assign {
		d.change(name, func(c *delivery.Child) { c.Assignment = given })
	}
	return strings.Join(d.last.Remove, " ")
}

func TestAWithdrawalWaitsForTheTargetToStayAway(t *testing.T) {
	d := newDeparting(t)
	equal(t, "at once", d.after(0, 2), "")
	equal(t, "the wake", d.last.Next.After(d.now) <= 31*time.Second, true)
	equal(t, "once it is back", d.after(time.Second, 3), "")
	equal(t, "when it leaves again", d.after(time.Hour, 2), "")
	equal(t, "when another follows", d.after(20*time.Second, 1), "")
	equal(t, "a minute later", d.after(time.Minute, 1), "")
	d.expect("1 1 1", settle.Stuck, prune.ReasonTooMany, "2 of 3")
	equal(t, "as soon as the other is back", d.after(0, 2), "")
	equal(t, "after a new notice", d.after(time.Minute, 2), "c")

	d.change("c", func(c *delivery.Child) { c.Deleting = true })
	d.after(time.Second, 3)
	equal(t, "a teardown goes on for a target that is back", !d.Children["c"].Assignment.Abandon, false)
}

func TestAWithdrawalWaitsForItsCluster(t *testing.T) {
	d := newDeparting(t)
	d.after(0, 2)
	d.change("c", func(c *delivery.Child) { c.State.ReadError = "it is not a member" })
	equal(t, "while it is unreachable", d.after(time.Hour, 2), "")
	d.expect("1 1 1", settle.Stuck, delivery.ReasonWithdrawing, "it is not a member", "abandon=true")
	d.change("c", func(c *delivery.Child) { c.State.ReadError = "" })
	equal(t, "as soon as it answers", d.after(time.Hour, 2), "")
	d.change("c", func(c *delivery.Child) { c.State.ReadError, c.Abandon = "it is not a member", true })
	equal(t, "once it is abandoned", d.after(0, 2), "c")
}

func TestTheParentNamesAChildThatNobodyTakesUp(t *testing.T) {
	f := newFleet(t, rollout.Policy{})
	f.revision = "2"
	snapshot := f.snapshot()
	f.last = f.step(snapshot)
	snapshot.Children["a"] = delivery.Child{UID: "a", Generation: 2, Assignment: f.last.Assign["a"]}
	for _, told := range []bool{false, true} {
		f.state = f.last.State
		f.last = f.step(snapshot)
		equal(t, f.last.Progress.Message, strings.Contains(f.last.Progress.Message, "no controller has taken up a"), told)
		f.now = f.now.Add(f.last.Next.After(f.now))
	}
}

func TestManyDeparturesNeedAnApproval(t *testing.T) {
	f := newFleet(t, rollout.Policy{})
	snapshot := f.snapshot()
	all := snapshot.Targets
	removed := func(left int) string {
		snapshot.Targets = all[:left]
		f.last = f.step(snapshot)
		return strings.Join(f.last.Remove, " ")
	}
	equal(t, "one of three", removed(2), "c")
	equal(t, "two of three", removed(1), "")
	f.expect("1 1 1", settle.Stuck, prune.ReasonTooMany, "2 of 3", "b, c")
	equal(t, "all", removed(0), "")
	f.expect("1 1 1", settle.Stuck, prune.ReasonSourceEmpty)

	snapshot.Approval = regexp.MustCompile(`leave-\w+`).FindString(f.last.Progress.Message)
	equal(t, "others than were approved", removed(1), "")
	equal(t, "all, approved", removed(0), "a b c")
	delete(snapshot.Children, "a")
	equal(t, "the rest of them", removed(0), "b c")
	snapshot.Children["c"] = delivery.Child{UID: "made again"}
	equal(t, "all, another time", removed(0), "")

	snapshot.Departures = prune.Policy{AllowEmpty: true}
	equal(t, "all, allowed", removed(0), "b c")
	snapshot.Departures.MaxCount = ptr.To[int32](1)
	equal(t, "more than maxCount", removed(0), "")
}

func TestARollbackRemovesAllThatTheFailedRevisionAdded(t *testing.T) {
	f := newFleet(t, rollout.Policy{OnFailure: rollout.FailureRollBack})
	f.extras = map[string][]runtime.Object{"2": {configMap("x", "2"), configMap("y", "2")}}
	f.b.admit = func(c *cluster) { c.condition = map[string]string{"2": "Stalled"}[c.version()] }
	f.rollOut("2", 2*time.Hour)
	f.expect("1 1 1", settle.Stuck, rollout.ReasonRolledBack)
	equal(t, "the objects where it had passed, and where it failed", [2]int{len(f.a.objects), len(f.b.objects)}, [2]int{1, 1})
}

func TestARefusedChangeRollsBackWhateverTheDeadline(t *testing.T) {
	for _, deadline := range []*metav1.Duration{nil, duration(10 * time.Minute)} {
		f := newFleet(t, rollout.Policy{OnFailure: rollout.FailureRollBack, ProgressDeadline: deadline})
		f.b.writeErr = apierrors.NewBadRequest("no such field")
		f.rollOut("2", 3*time.Hour)
		f.expect("1 1 1", settle.Stuck, rollout.ReasonRolledBack)
	}
}

func TestAnObjectThatCannotBeJudgedHidesNoFailedCheck(t *testing.T) {
	shop := newWorld(t).target("shop")
	shop.snapshot.HasChecks, shop.snapshot.Reads.Checks = true, health.Report{Status: health.Healthy}
	shop.assign("v1", 1, app("1"))
	shop.runFor(time.Hour)
	shop.expect(settle.Done, assessment.ReasonEffective)

	shop.snapshot.Health = func(context.Context, health.Snapshot) health.Report {
		return health.Report{Status: health.Unknown, Message: "the script failed"}
	}
	shop.snapshot.Reads.Checks = health.Report{Status: health.Degraded, Message: "check pods: it has crashed"}
	shop.runFor(time.Hour)
	equal(t, "the report", shop.last.Report.Health, health.Degraded)
}

func TestARollbackDeletesNothingThatWaitedForAnApproval(t *testing.T) {
	f := newFleet(t, rollout.Policy{OnFailure: rollout.FailureRollBack})
	f.extras = map[string][]runtime.Object{"2": {configMap("x", "2"), configMap("y", "2")}}
	f.rollOut("2", 2*time.Hour)
	f.rollOut("3", 2*time.Hour)
	f.expect("3 3 3", settle.Stuck, prune.ReasonTooMany)

	f.rollOut("bad", 2*time.Hour)
	equal(t, "the phase", f.state.Phase, rollout.PhaseRolledBack)
	equal(t, "what nobody has approved to delete", f.a.value("x")+" "+f.a.value("y"), "2 2")
}

func TestAListThatIsEmptyForAMomentEndsNoSoak(t *testing.T) {
	f := newFleet(t, rollout.Policy{Soak: duration(20 * time.Minute)})
	f.rollOut("2", 10*time.Minute)
	f.expect("2 1 1", settle.Working, rollout.ReasonSoaking)

	snapshot := f.snapshot()
	snapshot.Targets = nil
	snapshot.Fresh = f.step(snapshot).NeedsFresh // As the loop does.
	d := f.step(snapshot)
	equal(t, "the children that are deleted", len(d.Remove), 0)
	f.state = d.State

	f.runFor(time.Minute)
	f.expect("2 1 1", settle.Working, rollout.ReasonSoaking)
}

func TestALookFromBeforeTheClockWentBackEndsNoLaterSoak(t *testing.T) {
	f := newFleet(t, rollout.Policy{Soak: duration(20 * time.Minute)})
	f.rollOut("2", 10*time.Minute)
	f.now = f.now.Add(time.Hour)

	// The cache shows the child as it was when it had answered for an earlier soak.
	snapshot := f.snapshot()
	a := snapshot.Children["a"]
	a.Assignment.SoakEndedAt = metav1.NewTime(f.now.Add(5 * time.Minute).Truncate(time.Second))
	a.State.Turn.SoakEndedAt = a.Assignment.SoakEndedAt
	snapshot.Children["a"] = a
	equal(t, "whether it is still in flight", f.step(snapshot).State.InFlight("a"), true)
}

func TestTheParentSaysWhyASoakWasInterrupted(t *testing.T) {
	f := newFleet(t, rollout.Policy{Soak: duration(20 * time.Minute)})
	f.rollOut("2", 10*time.Minute)
	f.a.condition = "Reconciling"
	f.runFor(2 * time.Minute)
	f.expect("2 1 1", settle.Working, rollout.ReasonUpdating, "a: ", "Reconciling")
}

func TestARetryPacesTheTargetsThatNeverGotTheRevision(t *testing.T) {
	f := newFleet(t, rollout.Policy{MaxFailures: ptr.To(intstr.FromInt32(2))})
	for _, child := range f.children() {
		child.readErr = errDown
	}
	f.rollOut("2", 5*time.Hour)
	for _, child := range f.children() {
		child.readErr = nil
	}
	f.runFor(20 * time.Minute)
	f.expect("1 1 1", settle.Stuck, rollout.ReasonBudgetExceeded)

	f.policy.RetryToken = "again"
	f.runFor(time.Minute)
	f.expect("2 1 1", settle.Working, rollout.ReasonUpdating)
	f.runFor(time.Hour)
	f.expect("2 2 2", settle.Done, rollout.ReasonCompleted)
}

func TestAListThatFillsUpAgainWithdrawsFromNobody(t *testing.T) {
	d := newDeparting(t)
	equal(t, "when it is emptied", d.after(0, 0), "")
	equal(t, "while it is empty", d.after(time.Hour, 0), "")
	for back := 1; back <= 3; back++ {
		equal(t, "while the targets come back", d.after(time.Second, back), "")
	}

	d.Departures.MaxPercent = ptr.To[int32](100)
	equal(t, "when two leave within the limit", d.after(time.Hour, 1), "")
	equal(t, "when one of them is back", d.after(20*time.Second, 2), "")
	equal(t, "at the end of the first notice", d.after(20*time.Second, 2), "")
	equal(t, "at the end of the second", d.after(20*time.Second, 2), "c")
}

func TestATargetThatMissedARollbackIsRolledBackOnItsReturn(t *testing.T) {
	f := newFleet(t, rollout.Policy{OnFailure: rollout.FailureRollBack})
	f.rollOut("2", 7*time.Minute)
	f.expect("2 2 1", settle.Working, rollout.ReasonUpdating)

	// The child of a stays, as it does while its cluster does not answer.
	f.policy.AbortRevision = "2"
	for range 60 {
		snapshot := f.snapshot()
		a := snapshot.Children["a"]
		a.HasFinalizer, a.State.ReadError = true, errDown.Error()
		snapshot.Children["a"], snapshot.Targets, snapshot.Fresh = a, snapshot.Targets[1:], true
		d := f.step(snapshot)
		f.state = d.State
		if given, ok := d.Assign["b"]; ok {
			f.b.snapshot.Assignment = &given
		}
		f.b.snapshot.Objects = []runtime.Object{app(f.b.snapshot.Assignment.Revision)}
		f.b.runFor(time.Minute)
	}
	equal(t, "the phase", f.state.Phase, rollout.PhaseRolledBack)

	given := f.step(f.snapshot()).Assign["a"]
	equal(t, "its revision", given.Revision, "1")
	equal(t, "it is a rollback", given.RollBack, true)
}

func TestAFirstInstallIntoANamespaceThatExistsHasNoBaseline(t *testing.T) {
	namespace := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": "shop"}}}
	shop := newWorld(t).target("shop", namespace, app("1"))
	shop.policy.Assessment.Metrics = []assessment.MetricRule{{Name: "errors"}}
	shop.objects["shop"] = namespace.DeepCopy()
	shop.objects["shop"].SetUID("made by hand")
	shop.runFor(time.Minute)
	equal(t, "the version", shop.version(), "1")
	equal(t, "nothing ran before", shop.state.Assessment.LastGood.None, true)
}
