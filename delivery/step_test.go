package delivery_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/consistency/recovery"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift"
	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/health"
)

var errForbidden = apierrors.NewForbidden(schema.GroupResource{Resource: "apps"}, "web", errors.New("over quota"))

func TestALoneTargetIsReadyAsSoonAsItIsHealthyAndThenWritesNothing(t *testing.T) {
	shop := newWorld(t).target("shop", app("1"), configMap("a", "1"))
	shop.condition = "Reconciling"
	shop.runFor(7 * time.Second)
	shop.wrote("apply a, apply web")
	shop.expect(settle.Working, assessment.ReasonWaitingForHealth)

	shop.condition = ""
	shop.reconcile()
	shop.expect(settle.Done, assessment.ReasonEffective)
	stores := shop.stores
	shop.runFor(8 * time.Hour)
	shop.wrote("")
	equal(t, "stores while idle", shop.stores, stores)
}

func TestTypedObjectsAreMarkedAndAppliedInOrder(t *testing.T) {
	in := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: "shop", Name: name, ResourceVersion: "7"}
	}
	shop := newWorld(t).target("shop", &appsv1.Deployment{ObjectMeta: in("web")}, &corev1.ResourceQuota{ObjectMeta: in("quota")},
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}})
	d, err := decide(shop.policy, shop.world, shop.state, shop.snapshot, shop.cluster)
	equal(t, "error", err, nil)
	equal(t, "objects in the inventory before the apply", len(d.State.Prune.Inventory), 3)
	equal(t, "error", shop.act(d), nil)
	shop.wrote("apply shop, apply quota, apply web")

	web := d.Apply[2]
	equal(t, "type", web.GetAPIVersion()+" "+web.GetKind(), "apps/v1 Deployment")
	equal(t, "labels", web.GetLabels()["example.com/tenant"]+" "+web.GetLabels()["example.com/tenant-namespace"], "shop teams")
	equal(t, "owner", web.GetAnnotations()["settle/owner"], "Tenant.example.com teams/shop: example.com/tenant-namespace=teams,example.com/tenant=shop")
	equal(t, "serial", web.GetAnnotations()["settle/serial"][:2], "1/")
	equal(t, "the resource version that only creates", web.GetResourceVersion(), "1")
	equal(t, "status", web.Object["status"], nil)
}

func TestARetriedRevisionIsComparedWithTheLastGoodOne(t *testing.T) {
	shop := newWorld(t).target("shop")
	shop.policy.Assessment.Metrics = []assessment.MetricRule{{Name: "errors"}}
	shop.assign("v1", 1, app("1"))
	shop.runFor(2 * time.Hour)
	shop.expect(settle.Done, assessment.ReasonEffective)

	shop.errorRates = []assessment.Sample{{At: shop.now, Value: 0.1}}
	for attempt := range int32(3) {
		shop.assign("v2", 2+attempt, app("2"))
		shop.runFor(3 * time.Hour)
		shop.expect(settle.Stuck, assessment.ReasonIneffective, "errors")
		equal(t, "baseline", shop.state.Assessment.LastGood.Revision, "v1")
	}
}

func TestTheBaselineEndsWhereARevisionBroke(t *testing.T) {
	shop := newWorld(t).target("shop")
	shop.policy.Assessment.Metrics = []assessment.MetricRule{{Name: "errors"}}
	shop.assign("v1", 1, app("1"))
	shop.runFor(2 * time.Hour)
	shop.condition, shop.errorRates = "Stalled", []assessment.Sample{{At: shop.now, Value: 0.1}}
	shop.runFor(3 * time.Hour)

	shop.condition = ""
	shop.assign("v1", 2, app("1"))
	shop.runFor(time.Hour)
	shop.expect(settle.Stuck, assessment.ReasonIneffective, "errors")
}

func TestTheReportFollowsHealthAfterTheVerdict(t *testing.T) {
	for _, watched := range []bool{true, false} {
		shop := newWorld(t).target("shop")
		shop.snapshot.Watched = watched
		shop.assign("v1", 1, app("1"))
		shop.runFor(time.Hour)
		wake, _ := shop.last.Next.Time()
		equal(t, "polled", wake.Sub(shop.now) <= time.Minute, !watched)

		shop.condition = "Stalled"
		shop.reconcile()
		shop.expect(settle.Stuck, delivery.ReasonUnhealthy, "it is Stalled")
		equal(t, "report", shop.last.Report.Health, health.Degraded)

		shop.condition = ""
		shop.reconcile()
		shop.expect(settle.Done, assessment.ReasonEffective)
		equal(t, "report", shop.last.Report.Health, health.Healthy)

		// Pods that crash leave a Deployment Progressing, and no more than that.
		shop.condition = "Reconciling"
		shop.runFor(29 * time.Minute)
		shop.expect(settle.Working, delivery.ReasonUnhealthy)
		equal(t, "report", shop.last.Report.Health, health.Progressing)
		shop.runFor(time.Minute)
		equal(t, "report", shop.last.Report.Health, health.Degraded)
	}
}

func TestAnOutageLeavesAFinishedTargetHealthyAndASoakUnknown(t *testing.T) {
	for inFlight, want := range map[bool]health.Status{false: health.Healthy, true: health.Unknown} {
		shop := newWorld(t).target("shop")
		shop.assign("v1", 1, app("1"))
		shop.snapshot.Assignment.InFlight = inFlight
		shop.runFor(time.Hour)

		shop.readErr, shop.reads = errDown, 0
		for range 3600 {
			shop.runFor(time.Second)
		}
		shop.expect(settle.Working, delivery.ReasonUnreachable, "connection refused")
		equal(t, "report", shop.last.Report.Health, want)
		if shop.reads > 150 {
			t.Errorf("the breaker let %d reads through in 3,600 reconciles", shop.reads)
		}

		shop.readErr = nil
		shop.runFor(10 * time.Minute)
		equal(t, "report", shop.last.Report.Health, health.Healthy)
		equal(t, "read error", shop.state.ReadError, "")
	}
}

func TestOnlyAFiringAlertFailsASoak(t *testing.T) {
	for want, alert := range map[health.Status]assessment.Alert{health.Degraded: {}, health.Unknown: {Pending: true}} {
		shop := newWorld(t).target("shop")
		shop.assign("v1", 1, app("1"))
		shop.snapshot.HasAlerts, shop.snapshot.Assignment.InFlight = true, true
		shop.runFor(time.Hour)
		shop.raised = []assessment.Alert{alert}
		shop.runFor(time.Hour)
		equal(t, "report", shop.last.Report.Health, want)
	}
}

func TestAChangeThatCouldNotBeSeenIsAssessedAgain(t *testing.T) {
	for name, outage := range map[string]func(*target){
		"the controller": func(shop *target) { shop.now = shop.now.Add(2 * time.Hour) },
		"Prometheus":     func(shop *target) { shop.monitoringDown = true; shop.runFor(95 * time.Minute) },
		"the cluster":    func(shop *target) { shop.readErr = errDown; shop.runFor(2 * time.Hour) },
	} {
		t.Run(name, func(t *testing.T) {
			shop := newWorld(t).target("shop")
			shop.snapshot.HasAlerts = true
			shop.assign("v1", 1, app("1"))
			shop.runFor(time.Minute)
			outage(shop)
			shop.reconcile()
			equal(t, "report", shop.last.Report.Health, health.Progressing)

			shop.monitoringDown, shop.readErr = false, nil
			shop.runFor(15 * time.Minute)
			shop.expect(settle.Done, assessment.ReasonEffective)
			shop.wrote("apply web")
		})
	}
}

func TestAChangeThatIsUndoneBeforeItsVerdictIsAppliedAndAssessedAgain(t *testing.T) {
	shop := newWorld(t).target("shop")
	shop.assign("v1", 1, app("1"))
	shop.runFor(time.Hour)
	good := shop.objects["web"]
	shop.assign("v2", 2, app("bad"))
	shop.runFor(time.Minute)
	shop.objects["web"] = good
	shop.runFor(time.Hour)
	shop.expect(settle.Stuck, assessment.ReasonIneffective)
}

func TestAnEditOrADeleteIsHealedInSecondsIfWatchedAndElseAtThePoll(t *testing.T) {
	for watched, within := range map[bool]time.Duration{true: 10 * time.Second, false: time.Minute} {
		shop := newWorld(t).target("shop", app("1"), configMap("a", "1"), configMap("b", "1"))
		shop.snapshot.Watched = watched
		shop.reconcile()
		shop.writes = nil

		shop.edit("a", "by hand", "data", "value")
		delete(shop.objects, "web")
		shop.runFor(within)
		shop.wrote("apply a, apply web")
		shop.runFor(time.Minute)
		shop.expect(settle.Done, assessment.ReasonEffective)
	}
}

func TestDriftThatAnApplyCannotRemoveIsPatched(t *testing.T) {
	shop := newWorld(t).target("shop", configMap("a", "1"))
	shop.policy.Diff.Rules = []diff.Rule{{Exact: []string{"/data"}}}
	shop.runFor(time.Minute)
	shop.edit("a", "by hand", "data", "extra")
	shop.runFor(time.Minute)
	shop.wrote("apply a, patch a")
	equal(t, "the added key", shop.field("a", "data", "extra"), "")
	shop.expect(settle.Done, assessment.ReasonEffective)
}

func TestDriftThatOutlastsAnApplyIsPatched(t *testing.T) {
	shop := newWorld(t).target("shop", configMap("a", "1"))
	shop.runFor(time.Minute)
	shop.edit("a", "by hand", "data", "value")
	shop.writeErr = errForbidden
	shop.reconcile()
	shop.expect(settle.Stuck, delivery.ReasonRefused, "over quota")
	shop.writeErr = nil
	shop.runFor(time.Minute)
	shop.wrote("apply a, patch a")
	equal(t, "value", shop.value("a"), "1")
	shop.expect(settle.Done, assessment.ReasonEffective)
}

func TestARefusedChangeSaysWhyAndFailsAtItsDeadline(t *testing.T) {
	shop := newWorld(t).target("shop")
	shop.assign("v1", 1, app("1"))
	shop.writeErr = errForbidden
	shop.runFor(time.Minute)
	shop.expect(settle.Stuck, delivery.ReasonRefused, "over quota")
	equal(t, "report", shop.last.Report.Health, health.Progressing)
	shop.runFor(time.Hour)
	equal(t, "report", shop.last.Report.Health, health.Degraded)

	// An error that may pass is no refusal.
	shop.assign("v1", 2, app("1"))
	shop.writeErr = apierrors.NewTooManyRequests("slow down", 1)
	shop.runFor(2 * time.Hour)
	equal(t, "report", shop.last.Report.Health, health.Progressing)
	shop.writeErr = nil
	shop.runFor(10 * time.Minute)
	shop.expect(settle.Done, assessment.ReasonEffective)
}

func TestAnotherOwnersObjectIsLeftAloneUntilItIsHandedOver(t *testing.T) {
	w := newWorld(t)
	shop, rival := w.target("shop", configMap("a", "1")), w.target("rival", configMap("a", "rival"))
	shop.reconcile()
	shop.wrote("apply a")

	rival.cluster, rival.policy.Adoption = shop.cluster, delivery.AdoptAlways
	rival.runFor(time.Hour)
	rival.expect(settle.Stuck, delivery.ReasonRefused, "example.com/tenant=shop")
	rival.wrote("")

	shop.objects["a"].SetLabels(nil)
	rival.runFor(time.Minute)
	rival.expect(settle.Done, assessment.ReasonEffective)
	equal(t, "value", rival.value("a"), "rival")
}

func TestALoneTargetThatFailedIsStillHealedAndIsPrunedWhenItRecovers(t *testing.T) {
	shop := newWorld(t).target("shop", app("1"), configMap("a", "1"), configMap("b", "1"))
	shop.condition = "Stalled"
	shop.runFor(time.Minute)
	shop.snapshot.Objects = shop.snapshot.Objects[:2]
	shop.runFor(time.Hour)
	shop.expect(settle.Stuck, assessment.ReasonIneffective)
	delete(shop.objects, "a")
	shop.runFor(time.Minute)
	equal(t, "a and b", shop.value("a")+" "+shop.value("b"), "1 1")

	shop.condition = ""
	shop.reconcile()
	equal(t, "b", shop.value("b"), "(absent)")
	shop.expect(settle.Done, assessment.ReasonEffective)
}

func TestOldObjectsOutliveAChangeUntilItHasWorkedAndSoaked(t *testing.T) {
	shop := newWorld(t).target("shop")
	shop.assign("v1", 1, app("1"), configMap("old", "1"))
	shop.runFor(time.Hour)
	shop.assign("v2", 2, app("bad"))
	shop.runFor(time.Hour)
	shop.assign("v3", 3, app("3"))
	shop.snapshot.Assignment.InFlight = true
	shop.runFor(time.Hour)
	equal(t, "old", shop.value("old"), "1")
	shop.snapshot.Assignment.InFlight = false
	shop.reconcile()
	equal(t, "old", shop.value("old"), "(absent)")
}

func TestANamespaceIsListedBeforeItIsPruned(t *testing.T) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "old"}}
	shop := newWorld(t).target("shop", configMap("a", "1"), namespace)
	shop.reconcile()
	shop.writes, shop.objects["theirs"], shop.snapshot.Objects = nil, configMap("theirs", "1"), shop.snapshot.Objects[:1]
	shop.runFor(time.Minute)
	shop.wrote("")
	delete(shop.objects, "theirs")
	shop.reconcile()
	shop.wrote("apply a, delete old") // What stays gets the serial, so that a restore shows.
}

func TestAPausedTargetIsNotWrittenTo(t *testing.T) {
	shop := newWorld(t).target("shop", configMap("a", "1"))
	shop.snapshot.Paused = true
	shop.runFor(time.Hour)
	shop.wrote("")
	shop.snapshot.Paused = false
	shop.reconcile()
	shop.expect(settle.Done, assessment.ReasonEffective)
}

func TestTheCallersOwnHealthReplacesTheBuiltInRules(t *testing.T) {
	shop := newWorld(t).target("shop", configMap("a", "1"))
	shop.snapshot.Health = func(_ context.Context, s health.Snapshot) health.Report {
		return health.Report{Status: health.Degraded, Message: fmt.Sprint(len(s.Objects), " is too few")}
	}
	shop.reconcile()
	shop.expect(settle.Stuck, assessment.ReasonIneffective, "1 is too few")
}

func TestObserveOnlyReports(t *testing.T) {
	shop := newWorld(t).target("shop", configMap("a", "1"))
	shop.policy.Drift.Mode = drift.ModeObserve
	shop.runFor(time.Minute)
	shop.edit("a", "by hand", "data", "value")
	shop.runFor(time.Hour)
	shop.expect(settle.Stuck, drift.ReasonDrifted, "ConfigMap/a/data/value")
}

func TestBadInputNamesItsField(t *testing.T) {
	labelled := configMap("a", "secret")
	labelled.Object["metadata"].(map[string]any)["labels"] = map[string]any{"replicas": 3}
	objects := []runtime.Object{
		nil, (*unstructured.Unstructured)(nil), configMap("", "secret"), configMap("a/b", "secret"), labelled,
		configMap("twice", "secret"), configMap("twice", "secret"),
	}
	message := delivery.ValidateObjects(objects, field.NewPath("spec")).ToAggregate().Error()
	for _, want := range []string{"spec[0]", "spec[1]", "spec[2]", "spec[3].metadata.name", "spec[4]", "spec[6]: Duplicate"} {
		if !strings.Contains(message, want) || strings.Contains(message, "secret") {
			t.Errorf("want %s and no value in: %s", want, message)
		}
	}

	_, err := delivery.New(delivery.Policy{Recovery: recovery.Policy{Checks: []recovery.Check{{Name: "EtcdHealthy"}}}}, newWorld(t))
	if err == nil || !strings.Contains(err.Error(), "recovery.checks[0].name") {
		t.Errorf("a check that nothing runs gave %v", err)
	}
	if _, err := new(delivery.Engine).Step(delivery.State{}, delivery.SnapshotOf(nil, tenantKind)); err == nil {
		t.Error("an engine that New did not make gave no error")
	}
}

func TestALongNameStillMakesALabel(t *testing.T) {
	label := func(name string) string {
		return delivery.SnapshotOf(&metav1.ObjectMeta{Name: name}, tenantKind).Labels["example.com/tenant"]
	}
	long := strings.Repeat("n", 200)
	if a, b := label(long+"a"), label(long+"b"); a == b || len(a) > 63 {
		t.Errorf("the labels are %q and %q", a, b)
	}
}

func TestACustomKindNamedNamespaceNeedsAnApprovalIfItOwnsABoundClaim(t *testing.T) {
	kept := []runtime.Object{configMap("a", "1"), configMap("b", "1")}
	shop := newWorld(t).target("shop", append(kept, manifest("example.com/v1", "Namespace", "queues", "spec", map[string]any{}))...)
	shop.snapshot.Health = func(context.Context, health.Snapshot) health.Report { return health.Report{Status: health.Healthy} }
	shop.runFor(time.Hour)
	shop.wrote("apply queues, apply a, apply b")

	claim := manifest("v1", "PersistentVolumeClaim", "data", "spec", map[string]any{"volumeName": "disk"})
	claim.SetUID("data")
	claim.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "example.com/v1", Kind: "Namespace", Name: "queues", UID: "queues"}})
	claims := delivery.List{Kind: claim.GroupVersionKind(), Namespace: "shop"}
	shop.snapshot.Objects, shop.snapshot.HasLists = kept, true
	shop.snapshot.Reads.Lists = map[delivery.List]delivery.Listed{claims: {Objects: []runtime.Object{claim}}}
	shop.runFor(time.Hour)
	shop.wrote("")
	shop.expect(settle.Stuck, prune.ReasonUnconfirmed, "queues")
}
