package adapter_test

import (
	"encoding/base64"
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/delivery"
)

// key is a Secret that is a hook, and is marked to be kept.
func (r *rig) key(value string, moments ...delivery.Moment) *unstructured.Unstructured {
	return delivery.NeverDelete(delivery.AsHook(r.login(value), moments...))
}

func (r *rig) keyValue() string {
	value, _ := base64.StdEncoding.DecodeString(r.field(r.login(""), "data/password"))
	return string(value)
}

func TestAKeptKeyThatUpgradesWriteIsNotReplacedUnasked(t *testing.T) {
	for cure, want := range map[string]string{"leave it alone": "old", "create only": "old", "the old value": "old", "delete it": "new"} {
		t.Run(cure, func(t *testing.T) {
			r := newRemovingRig(t)
			key := func(value string) *unstructured.Unstructured {
				return r.key(value, delivery.PreInstall, delivery.PreUpgrade)
			}
			migrate := r.hook("migrate", delivery.PreInstall)
			r.want(key("old"), migrate, r.configMap("a", "1"))
			r.runHooks("Ready=True")
			r = r.successor()
			desired := key("new")
			for _, value := range []string{"1", "2"} {
				r.want(desired, migrate, r.configMap("a", value))
				r.says("Refused", "login", "/data/password", "earlier owner", "reconcile=disabled")
			}
			r.same("the writes", r.takeWrites(), "[]")
			switch cure {
			case "leave it alone":
				r.edit(desired, "person", "metadata: {annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}}")
			case "create only":
				desired = delivery.CreateOnly(key("new"))
				r.want(desired, migrate, r.configMap("a", "2"))
			case "the old value":
				desired = key("old")
				r.want(desired, migrate, r.configMap("a", "2"))
			default:
				r.remove(desired)
			}
			r.same("the hooks", r.runHooks("Ready=True"), "[migrate]")
			r.has(desired, migrate, r.configMap("a", "3"))
			r.same("the key after an upgrade", r.keyValue(), want)
		})
	}
}

func TestAKeptKeyIsGuardedThoughAWorkloadWasKeptToo(t *testing.T) {
	r := newRemovingRig(t)
	web := delivery.NeverDelete(r.deployment("image: a", ""))
	r.runs(web, r.key("old", delivery.PreInstall, delivery.PreUpgrade), r.configMap("a", "1"))
	r = r.successor()
	r.want(web, r.key("new", delivery.PreInstall, delivery.PreUpgrade), r.configMap("a", "1"))
	r.says("Refused", "earlier owner")
	r.same("the key", r.keyValue(), "old")
}

func TestAKeptKeyDoesNotLoseAnEntryUnasked(t *testing.T) {
	r := newRemovingRig(t)
	r.has(r.key("old", delivery.PreInstall, delivery.PreUpgrade), r.configMap("a", "1"))
	r.edit(r.login(""), "person", "data: {theirs: eA==}")
	r = r.successor()
	renamed := r.key("", delivery.PreInstall, delivery.PreUpgrade)
	renamed.Object["stringData"] = map[string]any{"renamed": "new"}
	r.want(renamed, r.configMap("a", "1"))
	r.says("Refused", "differs at /data/password;")
	r.same("the key", r.keyValue(), "old")
}

func TestAKeptKeyOutlastsEachMomentButAnUpgrade(t *testing.T) {
	for _, moments := range [][]delivery.Moment{
		{delivery.PreInstall, delivery.PreRollback}, {delivery.PreInstall, delivery.PreDelete}, {delivery.PostInstall, delivery.PostDelete},
	} {
		t.Run(fmt.Sprint(moments), func(t *testing.T) {
			r := newRemovingRig(t)
			r.has(r.key("old", moments...), r.configMap("a", "1"))
			r = r.successor()
			for _, a := range []delivery.Assignment{{Revision: "v1", Attempt: 1}, {Revision: "v2", Attempt: 2}, {Revision: "v1", Attempt: 3, RollBack: true}} {
				r.assign(a)
				r.has(r.key("new", moments...), r.configMap("a", a.Revision))
			}
			r.deleteOwner()
			r.goes()
			r.same("the key", r.keyValue(), "old")
		})
	}
}

func TestAKeptSecretHoldsUpNoTeardown(t *testing.T) {
	for want, moments := range map[string][]delivery.Moment{"old": {delivery.PreUpgrade, delivery.PreDelete}, "new": {delivery.PreDelete}} {
		t.Run(fmt.Sprint(moments), func(t *testing.T) {
			r := newRemovingRig(t)
			r.has(r.key("old", moments...), r.configMap("a", "1"))
			r = r.successor()
			r.has(r.key("new", moments...), r.configMap("a", "1"))
			r.deleteOwner()
			r.goes()
			r.same("the value", r.keyValue(), want)
		})
	}
}

func TestAKeyThatWasKeptByAMarkThatNeverLandedIsLeftAsItIs(t *testing.T) {
	r := newRemovingRig(t)
	r.has(r.login("old"), r.configMap("a", "1"))
	r.objects[0] = r.key("old", delivery.PreInstall)
	r = r.successor()
	r.has(r.key("new", delivery.PreInstall), r.configMap("a", "1"))
	r.same("the key", r.keyValue(), "old")
}

func TestACreateOnlyKeyThatIsKeptIsWrittenOnceWhateverItsDeletePolicy(t *testing.T) {
	r := newRig(t)
	for _, value := range []string{"old", "new"} {
		key := delivery.CreateOnly(r.key(value, delivery.PreInstall, delivery.PreUpgrade))
		r.has(annotated(key, "helm.sh/hook-delete-policy", "hook-succeeded"), r.configMap("a", value))
		r.pass(time.Minute)
	}
	r.same("the key", r.keyValue(), "old")
}

func TestAQuestionAboutAKeyIsNoFailureHoweverLongItWaits(t *testing.T) {
	for _, child := range []bool{false, true} {
		t.Run(fmt.Sprint("child=", child), func(t *testing.T) {
			r := newRemovingRig(t)
			r.has(r.key("old", delivery.PreInstall, delivery.PreUpgrade), r.configMap("a", "1"))
			if r = r.successor(); child {
				r.assign(delivery.Assignment{Revision: "v1", Attempt: 1})
			}
			r.want(r.key("new", delivery.PreInstall, delivery.PreUpgrade), r.configMap("a", "1"), r.hook("migrate", delivery.PreInstall), r.hook("undo", delivery.OnFailure))
			r.pass(2 * time.Hour)
			r.says("Ready=False Refused", "delete it")
			r.remove(r.login(""))
			r.same("the hooks", r.runHooks("Ready=True"), "[migrate]")
			r.same("the key", r.keyValue(), "new")
		})
	}
}

func TestAKeptKeyIsGuardedInAnUpgradeThatIsResumed(t *testing.T) {
	r := newRig(t)
	key := func(value string) *unstructured.Unstructured {
		return r.key(value, delivery.PreInstall, delivery.PreUpgrade)
	}
	migrate := r.hook("migrate", delivery.PreUpgrade)
	r.has(key("old"), r.configMap("a", "1"), migrate)
	r.want(key("old"), r.configMap("a", "2"), migrate)
	r.finish(migrate, false)
	r = r.successor()
	r.want(key("new"), r.configMap("a", "2"), migrate)
	r.pass(time.Minute)
	r.same("the key", r.keyValue(), "old")
}

func TestARestoredOwnerLeavesAKeptKeyInItsTeardown(t *testing.T) {
	r := newRig(t)
	r.has(r.key("old", delivery.PreInstall, delivery.PreDelete), r.configMap("a", "1"))
	r = r.restored(r.owner.Status.Delivery.DeepCopy(), r.key("new", delivery.PreInstall, delivery.PreDelete), r.configMap("a", "1"))
	r.policy.OnDelete = delivery.RemoveOnDelete
	r.has(r.objects...)
	r.deleteOwner()
	r.goes()
	r.same("the key", r.keyValue(), "old")
}
