package adapter_test

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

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

// restored returns the rig of a successor that has a backup's state, once its restore has been confirmed.
func (r *rig) restored(backup *delivery.State, objects ...runtime.Object) *rig {
	again := r.successor()
	again.objects, again.owner.Status.Delivery = objects, *backup
	must(live.Status().Update(again.ctx, again.owner))
	again.pass(time.Minute)
	again.editOwner(fmt.Sprintf("metadata: {annotations: {example.com/confirm-restore: restored-%s}}", again.owner.UID))
	again.pass(time.Minute)
	return again
}

func TestAHookThatALaterChangeBringsRunsThoughItsJobIsLeftFromAnEarlierOwner(t *testing.T) {
	r := newRig(t)
	migrate := r.hook("migrate", delivery.PreUpgrade)
	upgrades := func(r *rig, value string) {
		r.has(r.configMap("a", "1"))
		r.want(r.configMap("a", value), migrate)
		r.same("the hooks of the upgrade to "+value, r.runHooks("Ready=True"), "[migrate]")
	}
	r.policy.OnDelete = delivery.RemoveOnDelete
	delivery.NeverDelete(migrate)
	upgrades(r, "2")
	upgrades(r.successor(), "3")
}

func TestAnUpgradeAfterARestoreDoesNotCountTheRunOfOneAfterTheBackup(t *testing.T) {
	r := newRig(t)
	migrate := r.hook("migrate", delivery.PreUpgrade)
	r.has(r.configMap("a", "1"), migrate)
	backup := r.owner.Status.Delivery.DeepCopy()
	r.want(r.configMap("a", "2"), migrate)
	r.runHooks("Ready=True")
	r = r.restored(backup, r.configMap("a", "1"), migrate)
	r.want(r.configMap("a", "3"), migrate)
	r.same("the hooks", r.runHooks("Ready=True"), "[migrate]")
}

func TestAFailureAfterTheBackupIsNotAnsweredAgainAfterTheRestore(t *testing.T) {
	r := newRig(t)
	migrate, undo := r.hook("migrate", delivery.PreUpgrade), r.hook("undo", delivery.OnFailure)
	r.has(r.configMap("a", "1"))
	r.want(r.configMap("a", "2"), migrate, undo)
	r.says("is running")
	backup := r.owner.Status.Delivery.DeepCopy()
	r.finish(migrate, false)
	r.finish(undo, true)
	first := r.field(undo, "metadata/uid")
	r = r.restored(backup, r.objects...)
	r.says("PhaseFailed")
	r.same("the Job of the failure hook", r.field(undo, "metadata/uid"), first)
}

func TestAFailureIsAnsweredOnceThoughTheOwnerIsMadeAgain(t *testing.T) {
	r := newRig(t)
	r.runs(r.deployment("image: a", ""))
	web, migrate, undo := r.deployment("image: b", ""), r.hook("migrate", delivery.PreUpgrade), r.hook("undo", delivery.OnFailure)
	r.want(web, migrate, undo, r.hook("check", delivery.PostUpgrade))
	r.runHooks("waits for phase 0")
	r.report(web, `observedGeneration: 2, replicas: 1, updatedReplicas: 1, conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]`)
	r.finish(undo, true)
	first := r.field(undo, "metadata/uid")
	again := r.successor()
	again.want(r.objects...)
	again.says("PhaseFailed")
	again.pass(time.Hour)
	again.same("the Job of the failure hook", r.field(undo, "metadata/uid"), first)
}
