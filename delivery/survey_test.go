package delivery_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/health"
)

func hook(name string, moments ...delivery.Moment) *unstructured.Unstructured {
	return delivery.AsHook(manifest("batch/v1", "Job", name, "spec", map[string]any{"managedBy": "1"}), moments...)
}

func secret(name, value string) *unstructured.Unstructured {
	return manifest("v1", "Secret", name, "data", map[string]any{"value": value})
}

// installed returns a target whose objects have been delivered, and whose Jobs succeed.
func installed(t *testing.T, objects ...runtime.Object) *target {
	shop := newWorld(t).target("shop", objects...)
	shop.jobEnd, shop.policy.OnDelete = "Complete", delivery.RemoveOnDelete
	shop.runFor(10 * time.Minute)
	shop.writes = nil
	return shop
}

// missOneRead has one reconcile fail to read an object, and lets an hour pass.
func (t *target) missOneRead(name string) {
	t.failUntil(name, "", errForbidden)
	t.reconcile()
	t.failRead = nil
	t.runFor(time.Hour)
}

// ran checks which Jobs have been made since the writes were last checked.
func (t *target) ran(want string) {
	t.Helper()
	var jobs []string
	for _, obj := range t.snapshot.Objects {
		if job := obj.(*unstructured.Unstructured); job.GetKind() == "Job" && slices.Contains(t.writes, "apply "+job.GetName()) {
			jobs = append(jobs, job.GetName())
		}
	}
	equal(t, "the Jobs", strings.Join(jobs, " "), want)
}

// failUntil fails the reads of an object while another is absent.
func (c *cluster) failUntil(name, cure string, err error) {
	c.failRead = func(ref prune.Ref) error {
		if ref.Name == name && c.objects[cure] == nil {
			return err
		}
		return nil
	}
}

// podTemplate counts as a built-in workload, and is healthy at once.
func podTemplate(name string) *unstructured.Unstructured {
	return manifest("v1", "PodTemplate", name, "template", map[string]any{})
}

// lateOwner has lost its state, and may not read its workload.
func lateOwner(t *testing.T, child bool, owner types.UID, objects ...runtime.Object) *target {
	shop := newWorld(t).target("shop", objects...)
	if shop.jobEnd = "Complete"; child {
		shop.assign("v1", 1, objects...)
	}
	shop.runFor(10 * time.Minute)
	delete(shop.objects, "migrate")
	shop.state, shop.snapshot.Owner, shop.writes = delivery.State{}, owner, nil
	shop.failUntil("web", "", errForbidden)
	return shop
}

func TestANewOwnerThatGetsItsRightsLateRunsNoHook(t *testing.T) {
	password := func(value string) runtime.Object {
		return delivery.AsHook(secret("login", value), delivery.PreInstall)
	}
	for _, moment := range []delivery.Moment{delivery.PreInstall, delivery.PostInstall, delivery.PreUpgrade, delivery.OnFailure, "Sync"} {
		for _, owner := range []types.UID{"shop", "new"} {
			t.Run(fmt.Sprint(moment, "/", owner), func(t *testing.T) {
				shop := lateOwner(t, false, owner, app("1"), configMap("a", "1"), delivery.AsHook(job("1"), moment), password("b2xk"))
				shop.snapshot.Objects[3] = password("bmV3")
				shop.runFor(time.Hour)
				shop.expect(settle.Stuck, delivery.ReasonRefused, "read App shop/web")
				shop.failRead = nil
				shop.runFor(time.Hour)
				shop.expect(settle.Done, assessment.ReasonEffective)
				shop.wrote("")
			})
		}
	}
}

func TestAChildThatIsRefusedAReadRunsNoFailureHookForNoChange(t *testing.T) {
	objects := []runtime.Object{app("1"), secret("login", "b2xk"), delivery.AsHook(job("1"), delivery.OnFailure)}
	shop := lateOwner(t, true, "shop", objects...)
	for _, unread := range []string{"web", "login"} {
		shop.failUntil(unread, "", errForbidden)
		shop.runFor(2 * time.Hour)
		shop.failRead = nil
		shop.runFor(10 * time.Minute)
		shop.expect(settle.Done, assessment.ReasonEffective)
		shop.wrote("")
		shop.assign("v2", 2, objects...)
	}
}

func TestAFirstChangeSaysThatItsHooksWaitAndGoesOnSoon(t *testing.T) {
	shop := newWorld(t).target("shop", app("1"), configMap("a", "1"), delivery.AsHook(job("1"), delivery.PreUpgrade))
	shop.failUntil("web", "", apierrors.NewInternalError(errDown))
	shop.runFor(time.Second)
	shop.expect(settle.Working, delivery.ReasonRetrying, "read App shop/web", "no hook runs until it has been read")
	shop.wrote("")
	if wake, _ := shop.last.Next.Time(); wake.Sub(shop.now) > 5*time.Second {
		t.Fatalf("the next read is in %v", wake.Sub(shop.now))
	}
}

func TestAFailedReadHoldsOnlyItsObjectIfNoHookCouldComeFirst(t *testing.T) {
	shop := newWorld(t).target("shop", app("1"), configMap("a", "1"), delivery.AsHook(job("1"), delivery.PostInstall))
	shop.jobEnd = "Complete"
	shop.failUntil("web", "a", apierrors.NewInternalError(errDown))
	shop.runFor(time.Minute)
	shop.wrote("apply a, apply web, apply migrate")
}

func binding(name, role string) *unstructured.Unstructured {
	return manifest("rbac.authorization.k8s.io/v1", "RoleBinding", name, "roleRef", map[string]any{"name": role})
}

func TestAnInstallMayBringTheRightToReadItsObjects(t *testing.T) {
	namespace := manifest("v1", "Namespace", "shop", "spec", map[string]any{})
	namespace.SetNamespace("")
	for name, c := range map[string]struct {
		objects []runtime.Object
		writes  string
	}{
		"among them":           {[]runtime.Object{binding("cure", "edit")}, "apply cure, apply migrate, apply a, apply web"},
		"as a hook":            {[]runtime.Object{delivery.AsHook(binding("cure", "edit"), delivery.PreInstall, delivery.PreUpgrade)}, "apply cure, apply migrate, apply a, apply web"},
		"with their Namespace": {[]runtime.Object{binding("cure", "edit"), namespace}, "apply shop, apply migrate, apply a, apply cure, apply web"},
	} {
		t.Run(name, func(t *testing.T) {
			shop := newWorld(t).target("shop", append(c.objects, app("1"), configMap("a", "1"), delivery.AsHook(job("1"), delivery.PreInstall))...)
			shop.jobEnd = "Complete"
			shop.failUntil("web", "cure", errForbidden)
			shop.runFor(time.Minute)
			shop.wrote(c.writes)
		})
	}
}

func TestAHoldSparesNoBindingThatIsInUse(t *testing.T) {
	hook := delivery.AsHook(job("1"), delivery.PreUpgrade)
	shop := lateOwner(t, false, "new", app("1"), binding("rights", "edit"), hook)
	shop.snapshot.Objects = []runtime.Object{app("2"), binding("rights", "view"), hook}
	shop.runFor(time.Hour)
	shop.wrote("")
}

func TestAnUpgradeFailsForAReadOnlyIfThatIsRefusedForLong(t *testing.T) {
	hook := delivery.AsHook(job("1"), delivery.OnFailure)
	for cure, want := range map[string]string{"cure": "apply cure, apply web", "": "apply cure, apply migrate"} {
		shop := newWorld(t).target("shop", configMap("a", "1"), hook)
		shop.runFor(time.Minute)
		shop.snapshot.Objects, shop.writes = []runtime.Object{configMap("a", "1"), binding("cure", "edit"), app("1"), hook}, nil
		shop.failUntil("web", cure, errForbidden)
		shop.runFor(time.Hour)
		shop.wrote(want)
	}
}

func TestAWorkloadThatRestartsIsNoChangeToANewState(t *testing.T) {
	c := wholeChart
	c.workload = "Restarting"
	for _, child := range []bool{false, true} {
		outcome := play(t, c, changesOfAChart["a lost state"], child)
		equal(t, "the outcome", strings.Join(outcome, "\n"), "Done with [for-1=1 login=b2xk runner= token=b2xk web=1] after the restores []")
	}
}

func TestAnInstallWaitsWholeWhileAWorkloadOfAnothersIsInTheWay(t *testing.T) {
	account := manifest("v1", "ServiceAccount", "default", "secrets", []any{})
	shop := newWorld(t).target("shop", app("2"), podTemplate("other"), account, delivery.AsHook(job("1"), delivery.PreInstall))
	shop.jobEnd, shop.objects["web"], shop.objects["default"] = "Complete", app("1"), account.DeepCopy()
	shop.runFor(10 * time.Minute)
	shop.wrote("")
	delete(shop.objects, "web")
	shop.runFor(10 * time.Minute)
	shop.wrote("apply migrate, apply default, apply other, apply web")
}

func TestAnUnreadSecretOfAnotherMomentRunsNoHook(t *testing.T) {
	shop := newWorld(t).target("shop")
	token := delivery.AsHook(secret("token", "b2xk"), delivery.PreDelete)
	objects := []runtime.Object{app("1"), token, delivery.AsHook(job("1"), delivery.PreUpgrade)}
	shop.assign("v1", 1, objects...)
	shop.runFor(10 * time.Minute)
	shop.failUntil("token", "", errForbidden)
	shop.assign("v2", 2, objects...)
	shop.runFor(10 * time.Minute)
	shop.wrote("apply web")
}

func TestAnInstallThatIsRestoredUnderANewUIDStaysOne(t *testing.T) {
	objects := func(jobName string) []runtime.Object {
		hook := delivery.AsHook(job("1"), delivery.PreInstall)
		hook.SetName(jobName)
		return []runtime.Object{app("1"), delivery.InPhase(1, configMap("late", "1")), hook}
	}
	shop := newWorld(t).target("shop", objects("first")...)
	shop.jobEnd, shop.condition = "Complete", "Reconciling"
	shop.runFor(time.Minute)
	shop.snapshot.Owner, shop.snapshot.Confirmation, shop.snapshot.Objects = "new", "restored-new", objects("second")
	shop.state.Adopt("new")
	shop.runFor(time.Minute)
	equal(t, "the occasion", shop.state.Course.Occasion, delivery.Install)
}

func TestALastingRefusalOfAReadFailsAChildsChange(t *testing.T) {
	for _, first := range []bool{true, false} {
		shop := newWorld(t).target("shop")
		if shop.jobEnd = "Complete"; !first {
			shop.assign("v1", 1, configMap("a", "1"))
			shop.runFor(10 * time.Minute)
		}
		shop.assign("v2", 2, configMap("a", "2"), app("1"), hook("migrate", delivery.PreInstall, delivery.PreUpgrade))
		shop.failUntil("web", "", errForbidden)
		shop.runFor(14 * time.Minute)
		equal(t, "the report at first", shop.last.Report.Health == health.Degraded, false)
		shop.runFor(3 * time.Minute)
		equal(t, "the report", shop.last.Report.Health, health.Degraded)
	}
}

func TestATakeoverStaysOneIfItsWorkloadIsDeletedByHand(t *testing.T) {
	shop := newWorld(t).target("shop", app("2"), configMap("a", "1"), hook("install", delivery.PreInstall), hook("upgrade", delivery.PreUpgrade))
	shop.jobEnd, shop.objects["web"], shop.objects["a"] = "Complete", app("1"), configMap("a", "1")
	shop.runFor(10 * time.Minute)
	delete(shop.objects, "web")
	shop.runFor(10 * time.Minute)
	shop.ran("upgrade")
}

func TestACustomResourceThatAnEditNamesEndsOnlyAnInstallThatHasNotBegun(t *testing.T) {
	for want, paused := range map[string]bool{"seed": false, "upgrade": true} {
		shop := newWorld(t).target("shop", app("1"), hook("seed", delivery.PostInstall), hook("upgrade", delivery.PreUpgrade))
		shared := manifest("example.com/v1", "App", "shared", "spec", map[string]any{"a": "b"})
		shop.jobEnd, shop.condition, shop.objects["shared"], shop.snapshot.Paused = "Complete", "Reconciling", shared.DeepCopy(), paused
		shop.snapshot.Objects = append(shop.snapshot.Objects, delivery.InPhase(1, configMap("late", "1")))
		shop.runFor(time.Minute)
		shop.snapshot.Objects, shop.snapshot.Paused = append(shop.snapshot.Objects, shared), false
		shop.runFor(time.Minute)
		shop.condition = ""
		shop.runFor(10 * time.Minute)
		shop.ran(want)
	}
}

func TestATeardownAfterALostStateRunsItsHooksIfTheApplicationIsThere(t *testing.T) {
	for _, c := range []struct{ unread, gone, want string }{{"a", "", "backup notify"}, {"web", "", "backup notify"}, {"web", "web", ""}} {
		shop := installed(t, app("1"), configMap("a", "1"), hook("upgrade", delivery.PreUpgrade), hook("backup", delivery.PreDelete), hook("notify", delivery.PostDelete))
		delete(shop.objects, c.gone)
		shop.state = delivery.State{}
		shop.failUntil(c.unread, "", errForbidden)
		shop.runFor(time.Minute)
		shop.snapshot.Deleting, shop.snapshot.HasFinalizer = true, true
		if shop.runFor(time.Minute); c.unread == "web" {
			shop.expect(settle.Stuck, delivery.ReasonRefused, "read App shop/web", "no hook runs", "abandon")
			shop.wrote("")
		}
		shop.failRead = nil
		shop.runFor(time.Hour)
		shop.expect(settle.Done, delivery.ReasonTornDown)
		shop.ran(c.want)
		equal(t, "the objects that are left", len(shop.objects), 0)
	}
}

func TestAFailedReadDoesNotHideThatAnObjectIsSomeoneElses(t *testing.T) {
	shop := newWorld(t).target("shop", app("1"), configMap("a", "1"), hook("install", delivery.PreInstall))
	shop.objects["a"] = configMap("a", "theirs")
	shop.runFor(10 * time.Minute)
	shop.missOneRead("a")
	shop.wrote("")
}

func TestAHookWaitsForASecretThatItNamesAndThatCannotBeRead(t *testing.T) {
	shop := installed(t, app("1"))
	pod := map[string]any{"template": map[string]any{"spec": map[string]any{"secretRef": map[string]any{"name": "login"}}}}
	shop.snapshot.Objects = []runtime.Object{app("2"), secret("login", "b2xk"), delivery.AsHook(manifest("batch/v1", "Job", "migrate", "spec", pod), delivery.PreUpgrade)}
	shop.missOneRead("login")
	shop.wrote("apply login, apply migrate, apply web")
}

func TestAChildWritesNothingWhileAnUnreadSecretMayCallForAHook(t *testing.T) {
	shop, migrate := newWorld(t).target("shop"), hook("migrate", delivery.PreUpgrade)
	shop.assign("v1", 1, app("1"), secret("login", "b2xk"), migrate)
	shop.runFor(10 * time.Minute)
	shop.assign("v2", 2, app("2"), secret("login", "b2xk"), migrate)
	shop.runFor(time.Minute)
	shop.assign("v3", 3, app("2"), secret("login", "bmV3"), migrate)
	shop.writes, shop.jobEnd = nil, "Complete"
	shop.missOneRead("login")
	shop.wrote("delete migrate, apply migrate, apply login, apply web")
}

func TestAHookThatIsABindingIsNotMadeForAnOccasionThatMayNotBe(t *testing.T) {
	for _, moments := range [][]delivery.Moment{{delivery.PreInstall}, {delivery.PreInstall, delivery.PreUpgrade}} {
		shop := installed(t, app("1"), delivery.AsHook(binding("installer", "admin"), moments...))
		delete(shop.objects, "installer")
		if shop.state = (delivery.State{}); len(moments) == 1 {
			shop.snapshot.Objects = append(shop.snapshot.Objects, configMap("new", "1"))
		}
		shop.missOneRead("web")
		equal(t, "whether it was made", shop.objects["installer"] != nil, false)
	}
}

func TestAHookThatIsReadLateIsNoSignOfARestore(t *testing.T) {
	migrate := hook("migrate", delivery.PreUpgrade)
	shop := installed(t, app("1"), migrate)
	shop.jobEnd = "Failed"
	for _, version := range []string{"2", "3", "4"} {
		shop.snapshot.Objects = []runtime.Object{app(version), migrate}
		shop.runFor(time.Minute)
	}
	shop.state, shop.jobEnd = delivery.State{}, "Complete"
	shop.missOneRead("migrate")
	shop.expect(settle.Done, assessment.ReasonEffective)
}

func TestANewOwnerWhoseUpgradeIsUnfinishedRunsItsDeleteHooks(t *testing.T) {
	shop := installed(t, app("1"), hook("migrate", delivery.PreUpgrade), hook("backup", delivery.PreDelete))
	shop.state, shop.snapshot.Owner, shop.snapshot.Objects[0], shop.jobEnd = delivery.State{}, "new", app("2"), "Failed"
	shop.runFor(time.Minute)
	shop.snapshot.Deleting, shop.snapshot.HasFinalizer, shop.jobEnd = true, true, "Complete"
	shop.runFor(time.Hour)
	shop.ran("migrate backup")
}

func TestAnOwnerThatIsDeletedWithNoStateRemovesWhatItRendersAndHasLabelled(t *testing.T) {
	account := delivery.AsHook(manifest("v1", "ServiceAccount", "runner", "secrets", []any{}), delivery.PreInstall, delivery.PreDelete)
	for _, workload := range []runtime.Object{app("1"), job("1")} {
		shop := newWorld(t).target("shop")
		shop.jobEnd, shop.policy.OnDelete = "Complete", delivery.RemoveOnDelete
		shop.assign("v1", 1, workload, account, hook("backup", delivery.PreDelete))
		shop.runFor(10 * time.Minute)
		shop.objects["other"], shop.snapshot.Objects = configMap("other", "theirs"), append(shop.snapshot.Objects, configMap("other", "ours"))
		shop.state, shop.snapshot.Deleting, shop.snapshot.HasFinalizer, shop.writes = delivery.State{}, true, true, nil
		shop.runFor(time.Hour)
		shop.expect(settle.Done, delivery.ReasonTornDown)
		shop.ran("backup")
		equal(t, "what is left", fmt.Sprint(len(shop.objects), shop.contents()), "1 [other=theirs]")
	}
}

func TestAnOwnerThatNeverReachedItsClusterGoesAtOnce(t *testing.T) {
	shop := newWorld(t).target("shop", app("1"))
	shop.policy.OnDelete, shop.readErr = delivery.RemoveOnDelete, errDown
	shop.runFor(time.Minute)
	shop.snapshot.Deleting, shop.snapshot.HasFinalizer = true, true
	shop.runFor(5 * time.Minute)
	shop.expect(settle.Done, delivery.ReasonTornDown)
}

func TestATeardownNamesTheReadThatHoldsIt(t *testing.T) {
	shop := installed(t, app("1"), configMap("a", "1"))
	shop.failUntil("web", "", errForbidden)
	shop.snapshot.Deleting, shop.snapshot.HasFinalizer = true, true
	shop.runFor(time.Minute)
	shop.expect(settle.Stuck, delivery.ReasonRefused, "read App shop/web", "forbidden", "abandon")
}

func TestAMigrationWaitsForAReadThatIsRefusedUnlessTheChangeBringsRights(t *testing.T) {
	for want, more := range map[string]runtime.Object{"": configMap("a", "1"), "migrate": binding("cure", "edit")} {
		shop := installed(t, app("1"))
		shop.snapshot.Objects = []runtime.Object{app("2"), more, hook("migrate", delivery.PreUpgrade)}
		shop.failUntil("web", "cure", errForbidden)
		if shop.runFor(time.Minute); want == "" {
			shop.expect(settle.Stuck, delivery.ReasonRefused, "no hook runs until")
		}
		shop.ran(want)
	}
}

func TestTheTimeOfAHookDoesNotCountAgainstARefusedRead(t *testing.T) {
	shop := installed(t, configMap("a", "1"))
	shop.snapshot.Objects = []runtime.Object{configMap("a", "1"), app("2"), binding("cure", "edit"), hook("migrate", delivery.PreUpgrade), hook("undo", delivery.OnFailure)}
	shop.jobEnd = ""
	shop.failUntil("web", "cure", errForbidden)
	shop.runFor(20 * time.Minute)
	shop.ran("migrate")
}

func TestAnInstallThatHasNotBegunComesUponAWorkloadThatAnotherHasMadeSince(t *testing.T) {
	shop := newWorld(t).target("shop", podTemplate("web"), hook("install", delivery.PreInstall), hook("upgrade", delivery.PreUpgrade))
	shop.jobEnd, shop.writeErr = "Complete", errDown
	shop.runFor(time.Minute)
	shop.objects["web"], shop.writeErr = podTemplate("web"), nil
	shop.runFor(10 * time.Minute)
	shop.ran("upgrade")
}

func TestAnEditDuringASurveyIsAChangeAndPrunesNothingBeforeItsHook(t *testing.T) {
	kept := []runtime.Object{app("1"), configMap("a", "1"), configMap("b", "1"), hook("migrate", delivery.PreUpgrade)}
	rule := manifest("networking.k8s.io/v1", "NetworkPolicy", "rule", "spec", map[string]any{})
	shop := lateOwner(t, false, "new", append(slices.Clone(kept), delivery.InPhase(1, rule))...)
	shop.failRead = func(ref prune.Ref) error {
		return map[bool]error{true: errForbidden}[ref.Name == "web" || ref.Name == "rule"]
	}
	shop.runFor(time.Minute)
	shop.snapshot.Objects = kept
	shop.failUntil("web", "", errForbidden)
	shop.runFor(time.Minute)
	shop.wrote("")
	shop.failRead = nil
	shop.runFor(time.Hour)
	shop.wrote("apply migrate, apply a, delete rule")
}
