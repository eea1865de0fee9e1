package adapter_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/settle/settle/delivery"
	"github.com/settle/settle/delivery/loop"
)

// approve gives the approval that the owner's status asks for.
func (r *rig) approve() {
	r.editOwner("metadata: {annotations: {example.com/approve-prune: " + regexp.MustCompile(`prune-\w+`).FindString(r.status()) + "}}")
}

func TestWhatOldPodsUseStaysUntilTheNewAreHealthyAndWhatBlocksThemGoes(t *testing.T) {
	r := newRig(t)
	settings, quota := r.configMap("settings-1", ""), r.manifest("v1 ResourceQuota old", "spec: {hard: {pods: 1}}")
	r.runs(r.deployment("image: a", ""), r.padded(settings, quota)...)
	next := r.deployment("image: b", "")
	r.want(r.padded(next)...)
	r.saysWithin(time.Hour, "Ready=False HealthTimedOut")
	r.same("the ConfigMap and the quota", []bool{r.exists(settings), r.exists(quota)}, "[true false]")
	r.awaitPods(next)
	r.same("the ConfigMap", r.exists(settings), "false")
}

func TestAnOldRuleStaysWhileTheOneToReplaceItIsRefused(t *testing.T) {
	r := newRig(t)
	old := r.manifest("networking.k8s.io/v1 NetworkPolicy old", "spec: {podSelector: {}}")
	r.has(r.padded(old)...)
	r.want(r.padded(r.manifest("networking.k8s.io/v1 NetworkPolicy new", "spec: {podSelector: {}, policyTypes: [Sideways]}"))...)
	r.pass(time.Hour)
	r.same("the old rule", r.exists(old), "true")
}

func TestARenamedServiceGetsItsNodePort(t *testing.T) {
	r := newRig(t)
	const spec = "spec: {type: NodePort, ports: [{port: 80, nodePort: 30077}]}"
	r.has(r.padded(r.manifest("v1 Service old", spec))...)
	r.has(r.padded(r.manifest("v1 Service new", spec))...)
}

func TestAContainerStaysWhileItHoldsAStrangersObject(t *testing.T) {
	for _, kind := range []string{"Namespace", "CRD"} {
		t.Run(kind, func(t *testing.T) {
			r := newRig(t)
			container, theirs := r.manifest("v1 Namespace $NS-db", ""), r.manifest("v1 Secret theirs", "metadata: {namespace: $NS-db}")
			if kind == "CRD" {
				container, theirs = r.definition("v1"), r.manifest("$NS.test/v1 Kettle theirs", "")
			}
			r.has(r.padded(container)...)
			r.add(theirs, "stranger")
			r.has(r.padded()...)
			r.says("would take", "theirs")
			r.same("whether it is there", r.exists(container), "true")
			r.remove(theirs)
			r.within(11*time.Hour, "the prune", func() bool { return !r.exists(container) })
		})
	}
}

func TestANamespaceThatCannotBeListedNeedsAnApproval(t *testing.T) {
	r := newRig(t)
	namespace := r.manifest("v1 Namespace $NS-db", "")
	r.has(r.padded(namespace)...)
	r.fail(403, "forbidden", func(request *http.Request) bool { return strings.HasSuffix(request.URL.Path, "-db/secrets") })
	r.want(r.padded()...)
	r.says("Ready=False Unlisted", namespace.GetName())
	r.same("whether it is there", r.exists(namespace), "true")
	r.approve()
	r.within(0, "the prune", func() bool { return !r.exists(namespace) })
}

func TestTheOwnerOfADesiredObjectStays(t *testing.T) {
	r := newRig(t)
	owner, between, desired := r.configMap("owner", ""), r.manifest("v1 Secret between", ""), r.configMap("desired", "")
	r.has(r.padded(owner, desired)...)
	r.add(between, "stranger")
	r.edit(between, "stranger", "metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: "+r.field(owner, "metadata/uid")+"}]}")
	r.edit(desired, "stranger", "metadata: {ownerReferences: [{apiVersion: v1, kind: Secret, name: between, uid: "+r.field(between, "metadata/uid")+"}]}")
	r.pass(time.Minute)
	r.has(r.padded(desired)...)
	r.same("whether it is there", r.exists(owner), "true")
	r.edit(desired, "stranger", "metadata: {ownerReferences: null}")
	r.within(0, "the prune", func() bool { return !r.exists(owner) })
}

func TestABoundClaimNeedsAnApproval(t *testing.T) {
	r := newRig(t)
	claim := r.manifest("v1 PersistentVolumeClaim data", "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")
	r.want(r.padded(claim)...)
	r.pass(time.Second)
	r.report(claim, "phase: Bound")
	r.says("Ready=True")
	r.want(r.padded()...)
	r.says("Ready=False Unconfirmed", "/data")
	r.same("whether it is there", r.exists(claim), "true")
	r.approve()
	r.within(0, "the prune", func() bool { return !r.exists(claim) })
}

// ownedBy makes an object that a live one owns.
func (r *rig) ownedBy(owner, obj *unstructured.Unstructured) *unstructured.Unstructured {
	obj.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(r.get(owner), owner.GroupVersionKind())})
	r.add(obj, "database-operator")
	return obj
}

func (r *rig) boundClaimOf(owner *unstructured.Unstructured) {
	r.ownedBy(owner, r.manifest("v1 PersistentVolumeClaim data", "spec: {volumeName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"))
}

func listsClaims(request *http.Request) bool {
	return strings.HasSuffix(request.URL.Path, "/persistentvolumeclaims")
}

func TestWhatOwnsABoundClaimNeedsAnApproval(t *testing.T) {
	for name, prepare := range map[string]func(r *rig, kettle *unstructured.Unstructured){
		"directly": func(r *rig, kettle *unstructured.Unstructured) { r.boundClaimOf(kettle) },
		"through another": func(r *rig, kettle *unstructured.Unstructured) {
			r.boundClaimOf(r.ownedBy(kettle, r.configMap("between", "")))
		},
		"if the claims are hidden": func(r *rig, _ *unstructured.Unstructured) { r.fail(http.StatusForbidden, "no", listsClaims) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.add(r.definition("v1"), "admin")
			kettle, plain := r.manifest("$NS.test/v1 Kettle database", ""), r.configMap("plain", "")
			r.has(r.padded(kettle, plain)...)
			prepare(r, kettle)
			r.want(r.padded()...)
			r.says("Ready=False Unconfirmed", "1 object", "/database")
			r.same("the message names the right", strings.Contains(r.status(), "may not list"), fmt.Sprint(name == "if the claims are hidden"))
			r.pass(time.Hour)
			r.same("whether it is there", r.exists(kettle), "true")
			r.approve()
			r.within(time.Minute, "the prune", func() bool { return !r.exists(kettle) && !r.exists(plain) })
		})
	}
}

func TestAPruneWaitsForTheListOfClaimsAndPassesOverThoseOfPods(t *testing.T) {
	r := newRig(t)
	web := r.deployment("image: a", "")
	r.runs(web, r.padded()...)
	r.boundClaimOf(r.podOf(r.get(web)))
	r.fail(http.StatusInternalServerError, "not now", listsClaims)
	r.want(r.padded()...)
	r.pass(time.Minute)
	r.same("whether it is there", r.exists(web), "true")
	r.fail(0, "", nil)
	r.says("Ready=True")
	r.same("whether it is there", r.exists(web), "false")
}

func TestWhatOwnsABoundClaimIsRecreatedOnlyWithAnApproval(t *testing.T) {
	r := newRig(t)
	frozen := func(value string) *unstructured.Unstructured {
		return delivery.MayRecreate(r.manifest("v1 ConfigMap frozen", "immutable: true, data: {value: %s}", value))
	}
	r.has(frozen("a"))
	r.boundClaimOf(frozen("a"))
	r.want(frozen("b"))
	r.says("Refused", "lose its data", "approve-prune=recreate-")
	r.same("the value", r.field(frozen(""), "data/value"), "a")
}

func TestARestoreDoesNotBringBackWhatWasPruned(t *testing.T) {
	for name, sets := range map[string]func(r *rig) (before, after []runtime.Object){
		"if nothing else changed": func(r *rig) (before, after []runtime.Object) {
			return r.padded(r.configMap("old", "")), r.padded()
		},
		"if all were replaced": func(r *rig) (before, after []runtime.Object) {
			r.policy.Prune.MaxPercent = ptr.To[int32](100)
			return []runtime.Object{r.configMap("old", "")}, []runtime.Object{r.configMap("new", "")}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			before, after := sets(r)
			r.has(before...)
			backup := r.owner.Status.Delivery
			r.has(after...)
			r.pass(5 * time.Minute)

			r.owner.Status.Delivery = backup
			must(live.Status().Update(r.ctx, r.owner))
			r.restart()
			r.want(before...)
			r.says("confirm-restore=newer-2")
			r.pass(time.Hour)
			r.same("whether it is back", r.exists(r.configMap("old", "")), "false")
		})
	}
}

func TestAPruneGivesOneEventThatNamesAllItsWaves(t *testing.T) {
	r := newRig(t)
	r.runs(r.deployment("image: a", ""), r.padded(r.configMap("a", ""))...)
	r.has(r.padded()...)
	r.same("the Events", r.events(loop.EventPruned), "[deleting ConfigMap "+r.namespace+"/a, Deployment "+r.namespace+"/web]")
}

func TestARefusedDeleteIsNamedAndBacksOff(t *testing.T) {
	r := newRig(t)
	r.has(r.padded(r.configMap("a", ""))...)
	r.fail(403, "denied", writesTo("a"))
	r.takeCalls()
	r.want(r.padded()...)
	r.pass(2 * time.Minute)
	r.says("Refused", "delete ConfigMap "+r.namespace+"/a: denied")
	r.same("the tries", listsOf("a", r.takeWrites()), "6")
}

func TestWhatAControllerMakesWithOurLabelsUnderAPrunedNameStays(t *testing.T) {
	r := newRig(t)
	source, made := r.configMap("source", "1"), r.manifest("v1 Secret login", "")
	r.has(r.padded(source, made)...)
	r.want(r.padded(source)...)
	r.within(time.Minute, "the prune", func() bool { return !r.exists(made) })
	made = r.manifest("v1 Secret login", "")
	made.SetLabels(r.get(source).GetLabels()) // As the endpoints controller does.
	r.ownedBy(source, made)
	r.takeCalls()
	r.pass(5 * time.Minute)
	r.same("the deletes", r.deleted(), "[]")
}

func TestWhatOwnsADesiredObjectThroughAnotherIsNotRecreated(t *testing.T) {
	r := newRig(t)
	owner := func(value string) *unstructured.Unstructured {
		return delivery.MayRecreate(r.manifest("v1 ConfigMap owner", "immutable: true, data: {value: %q}", value))
	}
	desired := r.configMap("desired", "")
	r.has(owner("1"), desired)
	between := r.ownedBy(owner("1"), r.manifest("v1 Secret between", ""))
	r.edit(desired, "stranger", "metadata: {ownerReferences: [{apiVersion: v1, kind: Secret, name: between, uid: "+r.field(between, "metadata/uid")+"}]}")
	r.pass(time.Minute)
	r.takeCalls()
	r.want(owner("2"), desired)
	r.pass(time.Minute)
	r.same("the deletes", r.deleted(), "[]")
}

func TestTheOwnerOfAnObjectThatIsLeftAloneStays(t *testing.T) {
	r := newRig(t)
	owner, alone := r.configMap("owner", ""), r.configMap("alone", "")
	r.has(r.padded(owner, alone)...)
	r.edit(alone, "stranger", "metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: "+r.field(owner, "metadata/uid")+"}]}")
	r.has(r.padded(delivery.LeaveAlone(alone))...)
	r.same("whether it is there", r.exists(owner), "true")
}
