package delivery_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delivery"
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
		"Jobs that stay": {hook("a", before...), hook("b", before...), hook("c", after...), hook("d", after...)},
		"Jobs that go":   {removedOnSuccess(hook("a", before...)), removedOnSuccess(hook("c", after...)), removedOnSuccess(hook("d", after...))},
		"one for each":   {hook("a", delivery.PreInstall), hook("b", delivery.PreUpgrade), hook("c", delivery.PostInstall), hook("d", delivery.PostUpgrade)},
		"one for all":    {hook("a", slices.Concat(before, after)...)},
	} {
		for _, versions := range [][]string{{"1"}, {"1", "2"}, {"1", "2", "1"}} {
			t.Run(fmt.Sprint(name, versions), func(t *testing.T) {
				want := applies(t, hooks, versions, "", 0)
				for i, last := range want {
					// Once the workload is healthy, a Job that stays and has yet to be made looks like one that a person has deleted.
					if len(versions) == 1 && (last == "late" || last == "c") && (name == "Jobs that stay" || name == "one for each") {
						continue
					}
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
	for _, deleted := range []string{"", "seed"} {
		shop := installed(t, app("1"), hook("install", delivery.PreInstall), hook("seed", delivery.PostInstall))
		if delete(shop.objects, deleted); deleted == "" {
			shop.condition = "Stalled"
		}
		shop.loseState("new")
		shop.runFor(time.Hour)
		shop.wrote("")
	}
}

func TestANewOwnerDoesNotTakeAJobOfOtherContentForItsOwnRun(t *testing.T) {
	shop := installed(t, app("1"), hook("migrate", delivery.PreInstall, delivery.PreUpgrade))
	shop.loseState("new")
	shop.snapshot.Objects[0] = app("2")
	shop.runFor(time.Minute)
	shop.wrote("delete migrate, apply migrate, apply web")
}
