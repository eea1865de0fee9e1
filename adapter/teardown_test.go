package adapter_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/settle/settle/delivery"
)

func newRemovingRig(t *testing.T) *rig {
	r := newRig(t)
	r.policy.OnDelete = delivery.RemoveOnDelete
	return r
}

func (r *rig) deleteOwner(options ...client.DeleteOption) {
	r.takeCalls()
	must(live.Delete(r.ctx, r.owner, options...))
	r.reread()
	r.wake = r.clock()
}

func (r *rig) goes() {
	r.Helper()
	r.within(3*time.Minute, "the end of the owner", func() bool { return !r.reread() })
}

// deleted returns the names of the objects that were deleted, in order.
func (r *rig) deleted() (names []string) {
	for _, call := range r.takeWrites() {
		if strings.HasPrefix(call, http.MethodDelete) {
			names = append(names, call[strings.LastIndex(call, "/")+1:])
		}
	}
	return slices.Compact(names)
}

func TestATeardownGoesInReverseFromTheInventoryAndLeavesWhatMustStay(t *testing.T) {
	r := newRemovingRig(t)
	web, found := r.deployment("image: a", ""), r.configMap("found", "1")
	claim := r.manifest("v1 PersistentVolumeClaim data", "spec: {volumeName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")
	r.add(found, "person")
	r.want(web, found, claim, r.configMap("settings", "1"), delivery.InPhase(-1, r.configMap("early", "1")), delivery.InPhase(1, r.configMap("late", "1")),
		delivery.NeverDelete(r.configMap("kept", "1")), r.manifest("v1 Namespace $NS-box", ""))
	r.says("WaitingForPhase")
	r.report(claim, "phase: Bound")
	r.awaitPods(web)
	r.add(r.manifest("v1 Secret theirs", "metadata: {namespace: $NS-box}"), "person")
	r.edit(web, "person", "metadata: {finalizers: [example.org/drain]}")

	r.objects = []runtime.Object{nil} // The operator can no longer render them.
	r.deleteOwner()
	r.says("Ready=Unknown Pruning", "Deployment", "example.com/abandon=true")
	r.pass(time.Minute)
	r.same("the deletes while the Deployment drains", r.deleted(), "[late web]")
	r.edit(web, "person", "metadata: {finalizers: null}")
	r.goes()
	r.same("the later deletes", r.deleted(), "[settings early]")
	r.same("the labels of the adopted object", r.get(found).GetLabels(), "map[]")
	r.same("the Event names all that stays", holdsAll(r.events("Kept")[0], "kept", "data", "-box"), "true")
}

func TestDeleteHooksRunBeforeAndAfterTheRemoval(t *testing.T) {
	r := newRemovingRig(t)
	a, before, after := r.configMap("a", "1"), r.hook("before", delivery.PreDelete), r.hook("after", delivery.PostDelete)
	r.has(a, before, after)
	r.deleteOwner()
	r.finish(before, false)
	r.says("Ready=False PhaseFailed", "before", "requestedAt", "abandon")
	r.restart()
	r.editOwner("metadata: {annotations: {reconcile.fluxcd.io/requestedAt: now}}")
	r.says("WaitingForPhase")
	r.same("before the first hook has succeeded", []bool{r.exists(a), r.exists(after)}, "[true false]")
	r.finish(before, true)
	r.says("the hook after")
	r.same("during the last hook", []bool{r.exists(a), r.exists(before)}, "[false false]")
	r.same("the hooks", r.runHooks("gone"), "[after]")
	r.same("the last hook", r.exists(after), "false")
	r.same("the last Event", r.events("TornDown"), "[the objects are removed]")
}

func TestAnOrphaningDeleteRemovesNothing(t *testing.T) {
	for _, when := range []string{"first", "after the collector", "after its managedFields were reset"} {
		t.Run(when, func(t *testing.T) {
			r := newRemovingRig(t)
			r.has(r.configMap("a", "1"))
			if when == "after its managedFields were reset" {
				r.editOwner("metadata: {managedFields: [{manager: restorer, operation: Update, apiVersion: example.com/v1, fieldsType: FieldsV1, fieldsV1: {'f:spec': {}}}]}")
				r.pass(time.Second)
			}
			r.end() // The controller is down.
			r.deleteOwner(client.PropagationPolicy(metav1.DeletePropagationOrphan))
			if when != "first" {
				r.editOwner("metadata: {finalizers: [example.com/teardown]}")
			}
			r.cached(r.owner)
			r.restart()
			r.within(time.Minute, "the end of our finalizer", func() bool { return !r.reread() || slices.Equal(r.owner.Finalizers, []string{"orphan"}) })
			r.same("the deletes", r.deleted(), "[]")
		})
	}
}

func TestATeardownLeavesWhatOwnsABoundClaim(t *testing.T) {
	r := newRemovingRig(t)
	database := r.configMap("database", "1")
	r.has(database, r.configMap("other", "1"))
	r.boundClaimOf(database)
	r.deleteOwner()
	r.goes()
	r.same("the deletes", r.deleted(), "[other]")
	r.same("the Event names it", strings.Contains(r.events("Kept")[0], "/database"), "true")
}

func TestAClusterThatIsGoneCanBeGivenUp(t *testing.T) {
	r := newRemovingRig(t)
	r.has(r.configMap("a", "1"))
	r.intercept(func(*http.Request) (*http.Response, error) { return nil, errors.New("connection refused") })
	r.restart()
	r.deleteOwner()
	r.says("Unreachable", "connection refused", "annotate the Widget with example.com/abandon=true")
	r.pass(time.Hour)
	r.editOwner(`metadata: {annotations: {example.com/abandon: "true"}}`)
	r.goes()
}

func TestTheFinalizerFollowsThePolicy(t *testing.T) {
	r := newRemovingRig(t)
	r.has(r.configMap("a", "1"))
	r.same("with Remove", r.owner.Finalizers, "[example.com/teardown]")
	r.policy.OnDelete = ""
	r.has(r.configMap("a", "1"))
	r.same("with Leave", r.owner.Finalizers, "[]")
}

func TestAHookDoesNotHoldANamespaceThatIsGoing(t *testing.T) {
	r := newRemovingRig(t)
	box, hook := r.manifest("v1 Namespace $NS-box", ""), r.hook("before", delivery.PreDelete)
	r.add(box, "person")
	hook.SetNamespace(box.GetName())
	r.has(r.configMap("a", "1"), hook)
	r.remove(box)
	r.deleteOwner()
	r.goes()
}

func TestARefusedOwnerRunsNoHookAgainstAnothersApplication(t *testing.T) {
	r := newRemovingRig(t)
	r.add(r.deployment("image: theirs", ""), "kubectl")
	r.want(r.deployment("image: ours", ""), r.hook("migrate", delivery.PreInstall, delivery.PreUpgrade), r.hook("alarm", delivery.OnFailure), r.hook("wipe", delivery.PreDelete))
	r.says("Refused", "was made by kubectl")
	r.pass(time.Hour)
	r.same("the writes", r.takeWrites(), "[]")
	r.deleteOwner()
	r.says("still on its way")
	r.same("the hooks", r.runHooks("gone"), "[]")
}

func TestAnOwnerDoesNotWaitForItselfToLeaveItsNamespace(t *testing.T) {
	r := newRemovingRig(t)
	r.policy.Adoption = delivery.AdoptAlways
	r.has(r.manifest("v1 Namespace $NS", ""), r.configMap("a", "1"))
	r.deleteOwner()
	r.goes()
	r.same("what was deleted", r.deleted(), "[a]")
}

func TestAnOwnerThatNeverReachedItsClusterRunsNoDeleteHook(t *testing.T) {
	r := newRemovingRig(t)
	r.add(r.deployment("image: theirs", ""), "kubectl")
	r.intercept(func(*http.Request) (*http.Response, error) { return nil, errors.New("connection refused") })
	r.restart()
	r.want(r.deployment("image: ours", ""), r.hook("wipe", delivery.PreDelete))
	r.says("Unreachable")
	r.deleteOwner()
	r.intercept(nil)
	r.same("the hooks", r.runHooks("gone"), "[]")
}

func TestATeardownLeavesTheVolumeOfABoundClaim(t *testing.T) {
	r := newRemovingRig(t)
	volume := r.manifest("v1 PersistentVolume $NS-disk", `spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi},
		nfs: {server: nfs.invalid, path: /data}, claimRef: {namespace: $NS, name: data}}`)
	volume.SetNamespace("")
	claim := r.manifest("v1 PersistentVolumeClaim data", "spec: {volumeName: $NS-disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")
	r.want(volume, claim, r.configMap("a", "1"))
	r.within(time.Minute, "the objects", func() bool { return r.exists(volume) && r.exists(claim) })
	r.report(volume, "phase: Bound")
	r.report(claim, "phase: Bound")
	r.says("Ready=True")
	r.deleteOwner()
	r.pass(time.Minute)
	r.same("what is there", []bool{r.exists(volume), r.exists(claim)}, "[true true]")
	r.goes()
}

func TestWhatATeardownKeepsLosesItsReferenceToTheOwner(t *testing.T) {
	r := newRig(t)
	claim := r.owned(r.manifest("v1 PersistentVolumeClaim data", "spec: {volumeName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"))
	kept := delivery.NeverDelete(r.owned(r.configMap("kept", "1")))
	found := r.owned(r.configMap("found", "1"))
	delete(found.Object["metadata"].(map[string]any)["ownerReferences"].([]any)[0].(map[string]any), "controller")
	r.add(found, "person")
	r.want(claim, kept, found)
	r.within(time.Minute, "the claim", func() bool { return r.exists(claim) })
	r.report(claim, "phase: Bound")
	r.says("Ready=True")
	r.fail(http.StatusInternalServerError, "etcd is busy", writesTo("data"))
	r.policy.OnDelete = delivery.RemoveOnDelete
	r.want(r.objects...)
	r.says("etcd is busy")
	r.deleteOwner()
	r.says("etcd is busy", "abandon")
	r.intercept(nil)
	r.goes()
	r.same("what the garbage collector would follow", slices.Concat(r.get(claim).GetOwnerReferences(), r.get(kept).GetOwnerReferences(), r.get(found).GetOwnerReferences()), "[]")
}

func TestATeardownHeedsAMarkThatHasYetToLand(t *testing.T) {
	r := newRemovingRig(t)
	r.has(r.configMap("a", "1"), r.configMap("b", "1"))
	r.objects[0] = delivery.NeverDelete(r.configMap("a", "1"))
	r.deleteOwner()
	r.goes()
	r.same("the deletes", r.deleted(), "[b]")
}

func TestWhatAPostDeleteHookNamesGoesAfterIt(t *testing.T) {
	for name, isHook := range map[string]bool{"a plain account": false, "an account that is a hook": true} {
		t.Run(name, func(t *testing.T) {
			r := newRemovingRig(t)
			account := r.manifest("v1 ServiceAccount cleaner", "imagePullSecrets: [{name: pull}]")
			if isHook {
				delivery.AsHook(account, delivery.PostDelete)
			}
			clean := r.manifest("batch/v1 Job clean", "spec: {template: {spec: {restartPolicy: Never, serviceAccountName: cleaner, containers: [{name: run, image: a}]}}}")
			r.has(account, r.manifest("v1 Secret pull", ""), r.configMap("a", "1"), delivery.AsHook(clean, delivery.PostDelete))
			r.deleteOwner()
			r.says("the hook clean")
			r.same("the deletes before the hook", r.deleted(), "[a]")
			r.finish(clean, true)
			r.goes()
			r.same("the deletes after it", slices.Sorted(slices.Values(r.deleted())), "[clean cleaner pull]")
		})
	}
}

func TestATeardownRemovesAStatefulSetThatHasNoBoundClaim(t *testing.T) {
	r := newRemovingRig(t)
	db := r.manifest("apps/v1 StatefulSet db", `spec: {selector: {matchLabels: {app: db}}, persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete},
		template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: a}]}},
		volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}`)
	r.want(db)
	r.says("WaitingForHealth")
	r.deleteOwner()
	r.goes()
	r.same("the deletes", r.deleted(), "[db]")
}

func TestATeardownAfterAClearedStatusRemovesTheObjects(t *testing.T) {
	r := newRemovingRig(t)
	r.has(r.configMap("a", "1"), r.hook("backup", delivery.PreDelete))
	must(live.Status().Patch(r.ctx, r.owner, mergePatch("status: null")))
	r.deleteOwner()
	r.restart()
	r.same("the hooks", r.runHooks("gone"), "[backup]")
	r.same("whether the ConfigMap is there", r.exists(r.configMap("a", "")), "false")
}

func TestATeardownWaitsOnceForTheWritesOfAnUnfinishedChange(t *testing.T) {
	r := newRemovingRig(t)
	web, after := r.deployment("image: a", ""), r.hook("after", delivery.PostDelete)
	r.has(r.configMap("a", "1"), after)
	r.want(web, delivery.InPhase(1, r.configMap("a", "2")), after)
	r.says("WaitingForPhase")
	r.deleteOwner()
	r.pass(50 * time.Second)
	r.says("still on its way")
	r.finish(after, true)
	r.within(30*time.Second, "the end of the owner", func() bool { return !r.reread() })
}

func TestAStatusThatIsClearedDoesNotCutAPostDeleteHookShort(t *testing.T) {
	r := newRemovingRig(t)
	before, after := r.hook("before", delivery.PreDelete), r.hook("after", delivery.PostDelete)
	r.has(r.configMap("a", "1"), before, after)
	r.deleteOwner()
	r.finish(before, true)
	r.says("the hook after", "is running")
	uid := r.field(after, "metadata/uid")
	must(live.Status().Patch(r.ctx, r.owner, mergePatch("status: null")))
	r.restart()
	r.pass(3 * time.Minute)
	r.same("the Job", r.field(after, "metadata/uid"), uid)
	r.same("the hooks", r.runHooks("gone"), "[after]")
}
