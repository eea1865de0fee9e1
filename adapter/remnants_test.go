package adapter_test

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/delivery"
)

// successor deletes the owner, and returns the rig of a new one with the same name and policy.
func (r *rig) successor() *rig {
	if r.owner.DeletionTimestamp == nil {
		r.deleteOwner()
	}
	r.runHooks("gone")
	r.end()
	again := rigOn(r.TB, r.stage, r.owner.Name)
	again.policy = r.policy
	return again
}

func TestADeleteHookRunsThoughItsJobIsLeftFromAnEarlierOwner(t *testing.T) {
	for _, moment := range []delivery.Moment{delivery.PreDelete, delivery.PostDelete} {
		t.Run(string(moment), func(t *testing.T) {
			r := newRemovingRig(t)
			r.has(r.configMap("a", "1"), delivery.NeverDelete(r.hook("backup", moment)))
			again := r.successor()
			again.has(r.objects...)
			again.deleteOwner()
			again.same("the hooks", again.runHooks("gone"), "[backup]")
		})
	}
}

func TestATeardownDoesNotInheritTheFailureOfOneThatWasGivenUp(t *testing.T) {
	r := newRemovingRig(t)
	backup := r.hook("backup", delivery.PreDelete)
	r.has(r.configMap("a", "1"), backup)
	r.deleteOwner()
	r.finish(backup, false)
	r.editOwner(`metadata: {annotations: {example.com/abandon: "true"}}`)
	again := r.successor()
	again.has(r.objects...)
	again.deleteOwner()
	again.same("the hooks", again.runHooks("gone"), "[backup]")
}

func TestAFailureHookRunsThoughItsJobIsLeftFromAnEarlierOwner(t *testing.T) {
	r := newRig(t)
	install, alarm := r.hook("install", delivery.PreInstall), r.hook("alarm", delivery.OnFailure)
	fails := func(r *rig) {
		r.want(r.configMap("a", "1"), install, alarm)
		r.finish(install, false)
		r.finish(alarm, true)
		r.pass(time.Minute)
	}
	fails(r)
	first := r.field(alarm, "metadata/uid")
	fails(r.successor())
	r.same("whether it is a new Job", r.field(alarm, "metadata/uid") != first, "true")
}

func TestAKeptKeyThatUpgradesWriteIsNotReplacedUnasked(t *testing.T) {
	for cure, want := range map[string]string{"leave it alone": "b2xk", "create only": "b2xk", "the old value": "b2xk", "delete it": "bmV3"} {
		t.Run(cure, func(t *testing.T) {
			r := newRemovingRig(t)
			key := func(value string) *unstructured.Unstructured {
				return delivery.NeverDelete(delivery.AsHook(r.login(value), delivery.PreInstall, delivery.PreUpgrade))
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
			r.same("the key after an upgrade", r.field(desired, "data/password"), want)
		})
	}
}
