package delivery_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift"
)

// loseState is a cleared status if the UID stays, and otherwise an owner that is made again.
func (t *target) loseState(owner types.UID) { t.state, t.snapshot.Owner = delivery.State{}, owner }

func removedOnSuccess(hook *unstructured.Unstructured) *unstructured.Unstructured {
	hook.SetAnnotations(map[string]string{"helm.sh/hook": hook.GetAnnotations()["helm.sh/hook"], "helm.sh/hook-delete-policy": "hook-succeeded"})
	return hook
}

// applies returns what a change has applied if the state was lost after some of those applies.
func applies(t *testing.T, hooks []runtime.Object, versions []string, owner types.UID, lostAfter int) (applied []string) {
	shop := newWorld(t).target("shop")
	shop.jobEnd = "Complete"
	for i, version := range versions {
		shop.snapshot.Objects = append([]runtime.Object{app(version), delivery.InPhase(1, configMap("late", "1"))}, hooks...)
		if i < len(versions)-1 {
			shop.runFor(10 * time.Minute)
		}
	}
	shop.admit = func(c *cluster) {
		name := strings.TrimPrefix(c.writes[len(c.writes)-1], "apply ")
		if name == "web" {
			c.condition = "Reconciling"
		}
		if applied = append(applied, name); len(applied) == lostAfter {
			c.readErr = errDown
		}
	}
	for range 6 {
		if shop.runFor(time.Minute); shop.readErr != nil {
			shop.readErr = nil
			shop.loseState(owner)
			shop.runFor(time.Minute)
		}
		shop.condition = ""
	}
	shop.expect(settle.Done, assessment.ReasonEffective)
	return applied
}

func TestAChangeGoesOnFromItsHooksIfTheStateIsLost(t *testing.T) {
	before, after := []delivery.Moment{delivery.PreInstall, delivery.PreUpgrade}, []delivery.Moment{delivery.PostInstall, delivery.PostUpgrade}
	for name, hooks := range map[string][]runtime.Object{
		"Jobs that stay":       {hook("a", before...), hook("b", before...), hook("c", after...), hook("d", after...)},
		"Jobs that go":         {removedOnSuccess(hook("a", before...)), removedOnSuccess(hook("c", after...)), removedOnSuccess(hook("d", after...))},
		"one for each":         {hook("a", delivery.PreInstall), hook("b", delivery.PreUpgrade), hook("c", delivery.PostInstall), hook("d", delivery.PostUpgrade)},
		"only the first stays": {hook("a", before...), hook("b", "Sync"), removedOnSuccess(hook("c", after...))},
		"one for all":          {hook("a", slices.Concat(before, after)...)},
	} {
		for _, versions := range [][]string{{"1"}, {"1", "2"}, {"1", "2", "1"}} {
			t.Run(fmt.Sprint(name, versions), func(t *testing.T) {
				want := applies(t, hooks, versions, "", 0)
				for i := range want {
					for _, owner := range []types.UID{"shop", "new"} {
						if got := applies(t, hooks, versions, owner, i+1); !slices.Equal(got, want) {
							t.Errorf("%s lost its state after %d applies, and made %v, not %v", owner, i+1, got, want)
						}
					}
				}
			})
		}
	}
}

func TestAHookThatHasFailedIsNotForgottenWithTheState(t *testing.T) {
	for _, owner := range []types.UID{"shop", "new"} {
		shop := installed(t, app("1"), hook("check", delivery.PostUpgrade))
		shop.snapshot.Objects[0], shop.jobEnd = app("2"), "Failed"
		shop.runFor(time.Minute)
		shop.loseState(owner)
		shop.runFor(time.Minute)
		shop.expect(settle.Stuck, delivery.ReasonPhaseFailed)
		shop.wrote("apply web, apply check, delete check, apply check")
	}
}

func TestAJobOfOlderContentShowsThatAnUpgradeIsUnfinished(t *testing.T) {
	shop := installed(t, app("1"), hook("check", delivery.PostInstall, delivery.PostUpgrade))
	shop.snapshot.Objects[0], shop.condition = app("2"), "Reconciling"
	shop.runFor(time.Minute)
	shop.loseState("new")
	shop.condition = ""
	shop.runFor(time.Minute)
	shop.wrote("apply web, delete check, apply check")
}

func TestAChangeThatHasEndedIsNotResumed(t *testing.T) {
	for name, since := range map[string]func(*target){
		"the workload is not healthy": func(shop *target) { shop.condition = "Reconciling" },
		"an object was replaced":      func(shop *target) { shop.objects["web"].SetAnnotations(nil) },
		"the next version is taken back": func(shop *target) {
			shop.snapshot.Objects[0] = app("2")
			shop.runFor(time.Minute)
			shop.snapshot.Objects[0] = app("1")
		},
	} {
		t.Run(name, func(t *testing.T) {
			install := hook("install", delivery.PreInstall)
			install.Object["spec"] = map[string]any{"ttlSecondsAfterFinished": int64(1e6)}
			shop := installed(t, app("1"), install, hook("prepare", delivery.PreInstall), removedOnSuccess(hook("seed", delivery.PostInstall)))
			since(shop)
			shop.loseState("new")
			shop.runFor(time.Minute)
			shop.condition = ""
			shop.runFor(time.Hour)
			shop.ran("")
		})
	}
}

func TestAJobKeepsItsTraceWhenItGetsItsTTL(t *testing.T) {
	install := hook("install", delivery.PreInstall)
	install.Object["spec"] = map[string]any{"ttlSecondsAfterFinished": int64(1e6)}
	shop := newWorld(t).target("shop", app("1"), install, hook("seed", delivery.PostInstall))
	shop.jobEnd, shop.condition = "Complete", "Reconciling"
	shop.runFor(time.Minute)
	shop.wrote("apply install, apply install, apply web")
	shop.loseState("new")
	shop.condition = ""
	shop.runFor(time.Minute)
	shop.wrote("apply seed")
}

func TestAHookWhoseJobHasGoneDoesNotRunAgainIfTheChangeIsPastIt(t *testing.T) {
	shop := newWorld(t).target("shop", app("1"), hook("first", delivery.PreInstall), hook("sync", "Sync"), hook("seed", delivery.PostInstall))
	shop.jobEnd, shop.admit = "Complete", func(c *cluster) {
		if c.objects["seed"] != nil {
			c.jobEnd = ""
		}
	}
	shop.runFor(time.Minute)
	delete(shop.objects, "first")
	delete(shop.objects, "sync")
	shop.loseState("new")
	shop.jobEnd, shop.writes = "Complete", nil
	shop.runFor(time.Minute)
	shop.wrote("")
}

func TestAnInstallThatIsResumedTakesANewPasswordOnlyForAHookThatHasFailed(t *testing.T) {
	for end, want := range map[string]string{"Complete": "b2xk", "Failed": "bmV3"} {
		password := func(value string) runtime.Object {
			return delivery.NeverDelete(delivery.AsHook(secret("login", value), delivery.PreInstall))
		}
		shop := newWorld(t).target("shop", password("b2xk"), app("1"), hook("install", delivery.PreInstall), hook("seed", delivery.PostInstall))
		shop.jobEnd, shop.condition = end, "Reconciling"
		shop.runFor(time.Minute)
		shop.loseState("new")
		shop.snapshot.Objects[0] = password("bmV3")
		shop.runFor(time.Minute)
		equal(t, "the password", shop.value("login"), want)
	}
}

func TestANewOwnerWithNewContentStillOwesTheHooksAfterTheInstall(t *testing.T) {
	shop := newWorld(t).target("shop", app("bad"), hook("install", delivery.PreInstall), hook("migrate", delivery.PreUpgrade), hook("seed", delivery.PostInstall))
	shop.jobEnd = "Complete"
	shop.runFor(time.Minute)
	shop.loseState("new")
	shop.snapshot.Objects[0], shop.writes = app("1"), nil
	shop.runFor(time.Minute)
	shop.wrote("apply migrate, apply web, apply seed")
}

func TestAnUpgradeWhoseApplicationHasBeenRemovedIsNotResumed(t *testing.T) {
	shop := installed(t, app("1"), removedOnSuccess(hook("install", delivery.PreInstall)), hook("migrate", delivery.PreUpgrade))
	shop.snapshot.Objects[0], shop.jobEnd = app("2"), "Failed"
	shop.runFor(time.Minute)
	delete(shop.objects, "web")
	shop.loseState("new")
	shop.writes = nil
	shop.runFor(time.Minute)
	shop.ran("install")
}

func TestASurveyEndsOnlyInAStepThatCanReadAllTheJobs(t *testing.T) {
	shop := installed(t, app("1"), configMap("a", "1"), hook("migrate", delivery.PreUpgrade))
	shop.snapshot.Objects[0], shop.jobEnd = app("2"), ""
	shop.runFor(time.Minute)
	shop.loseState("new")
	shop.failUntil("a", "", errForbidden)
	shop.reconcile()
	shop.jobEnd, shop.writes = "Complete", nil
	shop.missOneRead("migrate")
	shop.wrote("apply web")
}

func TestAReinstallLeavesTheKeyThatATeardownKept(t *testing.T) {
	key := func(value string) runtime.Object {
		return delivery.NeverDelete(delivery.AsHook(secret("key", value), delivery.PreInstall))
	}
	shop := installed(t, key("b2xk"), app("1"))
	shop.snapshot.Deleting, shop.snapshot.HasFinalizer = true, true
	shop.runFor(time.Hour)
	shop.loseState("new")
	shop.snapshot.Deleting, shop.snapshot.Objects[0] = false, key("bmV3")
	shop.runFor(time.Hour)
	shop.expect(settle.Done, assessment.ReasonEffective)
	equal(t, "the key", shop.value("key"), "b2xk")
}

func TestANewOwnerDoesNotTakeAJobOfOtherContentForItsOwnRun(t *testing.T) {
	shop := installed(t, app("1"), hook("migrate", delivery.PreInstall, delivery.PreUpgrade))
	shop.loseState("new")
	shop.snapshot.Objects[0] = app("2")
	shop.runFor(time.Minute)
	shop.wrote("delete migrate, apply migrate, apply web")
}

func ownedBy(owner types.UID, obj *unstructured.Unstructured) *unstructured.Unstructured {
	obj.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "example.com/v1", Kind: "Tenant", Name: "shop", UID: owner}})
	return obj
}

func TestTheUIDInAnOwnerReferenceIsNoNewContent(t *testing.T) {
	objects := func(owner types.UID) []runtime.Object {
		return []runtime.Object{ownedBy(owner, app("1")), hook("migrate", delivery.PreUpgrade)}
	}
	for _, restored := range []bool{false, true} {
		shop := newWorld(t).target("shop", objects("shop")...)
		shop.runFor(10 * time.Minute)
		shop.writes = nil
		shop.objects["web"].SetOwnerReferences(nil)
		if shop.state.Adopt("new"); !restored {
			shop.state = delivery.State{}
		}
		shop.snapshot.Owner, shop.snapshot.Confirmation, shop.snapshot.Objects, shop.policy.Drift.Mode = "new", "restored-new", objects("new"), drift.ModeObserve
		shop.runFor(time.Hour)
		shop.wrote("apply web")
		shop.expect(settle.Done, assessment.ReasonEffective)
	}
}

func TestARestoreUndoesNoEditWhereDriftIsOnlyReported(t *testing.T) {
	shop := newWorld(t).target("shop", ownedBy("shop", app("1")))
	shop.policy.Drift.Mode = drift.ModeObserve
	shop.runFor(10 * time.Minute)
	shop.edit("web", "hotfix", "spec", "version")
	shop.objects["web"].SetOwnerReferences(nil)
	shop.state.Adopt("new")
	shop.snapshot.Owner, shop.snapshot.Confirmation, shop.snapshot.Objects = "new", "restored-new", []runtime.Object{ownedBy("new", app("1"))}
	shop.runFor(time.Hour)
	equal(t, "the version", shop.version(), "hotfix")
}

func TestAHookThatAPersonKeptSaysNothingOfTheInstallBeforeATeardown(t *testing.T) {
	shop := installed(t, app("bad"), hook("prepare", delivery.PreInstall), delivery.InPhase(1, hook("second", delivery.PreInstall)), hook("seed", delivery.PostInstall))
	shop.edit("second", "keep", "metadata", "annotations", "helm.sh/resource-policy")
	shop.snapshot.Deleting, shop.snapshot.HasFinalizer = true, true
	shop.runFor(time.Hour)
	shop.loseState("new")
	shop.snapshot.Deleting, shop.writes = false, nil
	shop.runFor(time.Minute)
	shop.ran("prepare second")
}

func TestAnInstallThatWasEditedIsResumedAsOne(t *testing.T) {
	shop := newWorld(t).target("shop", app("1"), hook("migrate", delivery.PreInstall, delivery.PreUpgrade), hook("seed", delivery.PostInstall))
	shop.condition = "Reconciling"
	shop.runFor(time.Minute)
	shop.snapshot.Objects[0], shop.jobEnd = app("2"), "Complete"
	shop.runFor(time.Minute)
	shop.loseState("new")
	shop.condition, shop.writes = "", nil
	shop.runFor(time.Minute)
	shop.wrote("apply seed")
}

func TestAHookThatIsNoJobShowsAChangeWhoseJobHasGone(t *testing.T) {
	account := removedOnSuccess(delivery.AsHook(manifest("v1", "ServiceAccount", "runner", "secrets", []any{}), delivery.PreInstall, delivery.PostInstall))
	shop := newWorld(t).target("shop", app("1"), account, hook("certificate", delivery.PreInstall), hook("patch", delivery.PostInstall))
	shop.jobEnd, shop.condition = "Complete", "Reconciling"
	shop.runFor(time.Minute)
	delete(shop.objects, "certificate")
	shop.loseState("new")
	shop.condition, shop.writes = "", nil
	shop.runFor(time.Minute)
	shop.ran("patch")
}

func TestARollbackThatHasEndedIsNoUpgradeToTheNextChild(t *testing.T) {
	shop, notify := newWorld(t).target("shop"), hook("notify", delivery.PostUpgrade)
	shop.jobEnd = "Complete"
	for i, version := range []string{"1", "2", "1"} {
		shop.assign(version, int32(i+1), app(version), notify)
		shop.snapshot.Assignment.RollBack = i == 2
		shop.runFor(10 * time.Minute)
	}
	shop.loseState("new")
	shop.snapshot.Assignment.RollBack, shop.writes = false, nil
	shop.runFor(10 * time.Minute)
	shop.wrote("")
}

func TestAFailedInstallIsNotResumedOnWhatSomeoneHasInstalledSince(t *testing.T) {
	shop := newWorld(t).target("shop", app("1"), hook("install", delivery.PreInstall))
	shop.jobEnd = "Failed"
	shop.runFor(time.Minute)
	shop.loseState("new")
	shop.objects["web"], shop.writes = app("1"), nil
	shop.runFor(time.Minute)
	shop.wrote("apply web")
}

func TestAHookThatFailedAndWasRemovedIsNotTakenToHaveSucceeded(t *testing.T) {
	shop := installed(t, app("1"))
	shop.snapshot.Objects = append(shop.snapshot.Objects, hook("backup", delivery.PreUpgrade), hook("migrate", delivery.PreUpgrade))
	shop.admit = func(c *cluster) {
		if c.objects["migrate"] != nil {
			c.jobEnd = "Failed"
		}
	}
	shop.runFor(time.Minute)
	delete(shop.objects, "migrate")
	shop.loseState("new")
	shop.admit, shop.jobEnd, shop.writes = nil, "Complete", nil
	shop.runFor(time.Minute)
	shop.ran("migrate")
}

func TestNoMarkIsClosedBehindTheBackOfAGitOpsTool(t *testing.T) {
	shop := newWorld(t).target("shop", app("1"), hook("install", delivery.PreInstall))
	shop.jobEnd, shop.snapshot.Propagation.GitOps = "Complete", true
	shop.runFor(10 * time.Minute)
	equal(t, "the writes", fmt.Sprint(shop.writes), "[apply install apply web]")
	equal(t, "the mark", shop.objects["install"].GetAnnotations()["settle/course"], "")
}

func TestAMarkThatCannotBeClosedIsNoFailureOfTheChange(t *testing.T) {
	shop := newWorld(t).target("shop", app("1"), hook("install", delivery.PreInstall))
	shop.jobEnd, shop.admit = "Complete", func(c *cluster) {
		if c.version() == "1" {
			c.writeErr = errForbidden
		}
	}
	shop.runFor(time.Minute)
	shop.expect(settle.Done, assessment.ReasonEffective)
}

func TestWhatATeardownKeptOfAnUnfinishedInstallSkipsNoHookOfTheNext(t *testing.T) {
	key := delivery.NeverDelete(removedOnSuccess(delivery.AsHook(secret("key", "b2xk"), delivery.PreInstall)))
	shop := installed(t, app("bad"), hook("prepare", delivery.PreInstall), delivery.InPhase(1, key), hook("seed", delivery.PostInstall))
	shop.snapshot.Deleting, shop.snapshot.HasFinalizer = true, true
	shop.runFor(time.Hour)
	shop.loseState("new")
	shop.snapshot.Deleting, shop.writes = false, nil
	shop.runFor(time.Minute)
	shop.ran("prepare")
}
