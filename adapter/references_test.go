package adapter_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift"
	"github.com/settle/settle/drift/diff"
)

// referring names the objects that the garbage collector would delete with their owner.
func (r *rig) referring(objects ...*unstructured.Unstructured) (names []string) {
	for _, obj := range objects {
		if len(r.get(obj).GetOwnerReferences()) > 0 {
			names = append(names, strings.TrimPrefix(obj.GetName(), r.namespace))
		}
	}
	return names
}

func (r *rig) seesReferring(want string, objects ...*unstructured.Unstructured) {
	r.Helper()
	r.within(time.Minute, "references only on "+want, func() bool { return strings.Join(r.referring(objects...), " ") == want })
}

func TestAKeptObjectAndWhatHoldsItAreWrittenWithNoReferenceToTheOwner(t *testing.T) {
	r := newRig(t)
	box, empty, definition := r.owned(r.manifest("v1 Namespace $NS-box", "")), r.owned(r.manifest("v1 Namespace $NS-empty", "")), r.owned(r.definition("v1"))
	kept := delivery.NeverDelete(r.owned(r.manifest("$NS.test/v1 Kettle kept", "metadata: {namespace: $NS-box}")))
	plain := r.owned(r.configMap("plain", "1"))
	r.has(box, empty, definition, kept, plain)
	r.same("what refers to the owner", r.referring(box, empty, definition, kept, plain), "[-empty plain]")
	r.same("the references of the caller's object", len(kept.GetOwnerReferences()), "1")
	r.rests()
}

func TestAMarkThatComesLaterTakesTheReferenceToTheOwnerAway(t *testing.T) {
	r := newRig(t)
	a, b, key := r.owned(r.configMap("a", "1")), r.owned(r.configMap("b", "1")), delivery.CreateOnly(r.owned(r.configMap("key", "1")))
	r.has(a, b, key)
	r.same("what refers to the owner", r.referring(a, b, key), "[a b key]")
	r.edit(a, "person", "metadata: {annotations: {helm.sh/resource-policy: keep}}")
	r.seesReferring("b key", a, b, key)
	r.has(a, delivery.NeverDelete(b.DeepCopy()), delivery.NeverDelete(key.DeepCopy()))
	r.same("what refers to it once all are kept", r.referring(a, b, key), "[]")
	r.rests()

	r.policy.Drift.Mode = drift.ModeObserve
	r.edit(a, "person", "metadata: {annotations: {helm.sh/resource-policy: null}}")
	r.has(a, b, key)
	r.rests()
	r.same("what refers to it once the marks have gone", r.referring(a, b, key), "[]")

	r.policy.Drift.Mode = ""
	r.edit(a, "person", "metadata: {annotations: {settle/disowned: null}}")
	r.seesReferring("a", a, b, key)
}

func TestANamespaceStaysDisownedOnceItsKeptObjectIsDropped(t *testing.T) {
	r := newRig(t)
	box, kept := r.owned(r.manifest("v1 Namespace $NS-box", "")), r.manifest("v1 ConfigMap kept", "metadata: {namespace: $NS-box}")
	r.has(r.padded(box, kept)...)
	r.edit(kept, "person", "metadata: {annotations: {helm.sh/resource-policy: keep}}")
	r.seesReferring("", box)
	r.has(r.padded(box)...)
	r.rests()
	r.same("what refers to the owner", r.referring(box), "[]")
}

func TestANamespaceLosesItsReferenceWhenADroppedClaimInItIsMarkedToBeKept(t *testing.T) {
	for _, dropped := range []bool{false, true} {
		t.Run(fmt.Sprint("dropped too=", dropped), func(t *testing.T) {
			r := newRig(t)
			box := r.owned(r.manifest("v1 Namespace $NS-box", ""))
			claim := r.manifest("v1 PersistentVolumeClaim data", "metadata: {namespace: $NS-box}, spec: {volumeName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")
			r.want(r.padded(box, claim)...)
			r.says("WaitingForHealth")
			if r.want(r.padded(box)...); dropped {
				r.want(r.padded()...)
			}
			r.says("Unconfirmed")
			r.edit(claim, "person", "metadata: {annotations: {helm.sh/resource-policy: keep}}")
			r.seesReferring("", box)
		})
	}
}

func TestARefusedChangeDoesNotKeepTheReferenceToTheOwnerInPlace(t *testing.T) {
	for name, value := range map[string]string{"with a dry run": "2", "with none": "1"} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			web := r.owned(r.deployment("image: a", ""))
			r.runs(web, r.configMap("a", "1"))
			r.want(r.owned(r.deployment("image: a, imagePullPolicy: Sometimes", "")), r.configMap("a", value))
			r.says("Refused")
			r.edit(web, "person", "metadata: {annotations: {helm.sh/resource-policy: keep}}")
			r.seesReferring("", web)
			r.pass(time.Minute)
			r.says("Refused", "imagePullPolicy")
			r.same("the rest of the change", r.field(r.configMap("a", ""), "data/value"), "1")
		})
	}
}

func TestWhatAnEarlierOperatorMadeIsOursBeforeItLosesItsReferenceToTheOwner(t *testing.T) {
	r := newRemovingRig(t)
	key, late, first := r.owned(r.configMap("key", "1")), r.owned(r.configMap("late", "1")), r.deployment("image: a", "")
	r.add(key, "earlier")
	r.add(late, "earlier")
	r.want(delivery.CreateOnly(key), first, delivery.InPhase(1, r.owned(r.configMap("late", "2"))))
	r.says("WaitingForPhase")
	r.seesReferring("late", key, late)
	r.awaitPods(first)
	r.same("what refers to the owner", r.referring(key, late), "[]")
	r.deleteOwner()
	r.goes()
	r.same("whether it was ours to delete", r.exists(late), "false")
}

func TestTheLossOfAReferenceToTheOwnerTakesThePlaceOfNoOtherWrite(t *testing.T) {
	r := newRig(t)
	r.policy.Diff.Rules = []diff.Rule{{Exact: []string{"/data", "/metadata/annotations"}}}
	a, b := r.owned(r.configMap("a", "1")), r.owned(r.configMap("b", "1"))
	r.has(a, b, r.configMap("c", "1"))
	r.pass(time.Minute)
	r.edit(a, "person", "metadata: {labels: {kustomize.toolkit.fluxcd.io/prune: disabled}}, data: {extra: x}")
	r.seesReferring("b", a, b)
	r.same("the key that was added with the mark", r.field(a, "data/extra"), "<nil>")

	r.policy.OnDelete = delivery.RemoveOnDelete
	r.has(a, b)
	r.rests()
	serials := r.get(a).GetAnnotations()["settle/serial"] + " " + r.get(b).GetAnnotations()["settle/serial"]
	r.same("whether the delete has a witness", strings.Contains(serials, "2/"), "true")
}

func TestATeardownLeavesAStrangersReferenceToTheOwner(t *testing.T) {
	r := newRemovingRig(t)
	backup, theirs := r.hook("backup", delivery.PreDelete), r.configMap("theirs", "theirs")
	r.has(r.padded(backup)...)
	theirs.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "example.com/v1", Kind: "Widget", Name: r.owner.Name, UID: r.owner.UID}})
	r.add(theirs, "person")
	r.want(r.padded(backup, r.configMap("theirs", "ours"))...)
	r.says("Refused")
	r.deleteOwner()
	r.finish(backup, true)
	r.goes()
	r.same("what refers to the owner", r.referring(theirs), "[theirs]")
}

func TestADroppedObjectThatIsKeptLosesItsReferenceToTheOwner(t *testing.T) {
	r := newRig(t)
	a := r.owned(r.configMap("a", "1"))
	r.has(r.padded(a)...)
	r.edit(a, "person", "metadata: {annotations: {helm.sh/resource-policy: keep}}")
	r.has(r.padded()...)
	r.seesReferring("", a)
	r.rests()
}

func TestAnObjectThatIsLeftAloneKeepsItsReferenceToTheOwner(t *testing.T) {
	r := newRig(t)
	a := r.owned(r.configMap("a", "1"))
	r.has(a)
	r.takeCalls()
	r.edit(a, "person", "metadata: {annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}}")
	r.pass(time.Minute)
	r.same("the writes", r.takeWrites(), "[]")
}

func TestAnObjectThatIsLeftAloneLosesTheReferenceIfItMustOutliveTheOwner(t *testing.T) {
	r := newRig(t)
	a, b, c, d := r.owned(r.configMap("a", "1")), r.owned(r.configMap("b", "1")), r.owned(r.configMap("c", "1")), r.owned(r.configMap("d", "1"))
	r.has(a, b, c, d)
	r.edit(a, "person", "metadata: {annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled, helm.sh/resource-policy: keep}}, data: {value: mine}")
	r.edit(c, "person", "metadata: {annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}}")
	r.has(a, delivery.LeaveAlone(delivery.NeverDelete(b)), c, delivery.LeaveAlone(d))
	r.seesReferring("c d", a, b, c, d)
	r.policy.OnDelete = delivery.RemoveOnDelete
	r.has(r.objects...)
	r.seesReferring("", a, b, c, d)
	r.rests()
	r.same("the person's value", r.field(a, "data/value"), "mine")
}

func TestUnderRemoveNothingRefersToTheOwner(t *testing.T) {
	r := newRig(t)
	web, migrate, key := r.owned(r.deployment("image: a", "")), r.owned(r.hook("migrate", delivery.PreInstall, delivery.PreUpgrade)), delivery.CreateOnly(r.owned(r.configMap("key", "1")))
	r.want(delivery.RestartOnChange(web), migrate, key)
	r.finish(migrate, true)
	r.awaitPods(web)
	r.same("what refers to the owner under Leave", r.referring(web, migrate, key), "[web migrate key]")

	run, attempt := r.field(migrate, "metadata/uid"), r.owner.Status.Delivery.Assessment.Attempt
	r.fail(http.StatusInternalServerError, "etcd is busy", writesTo("key"))
	r.policy.OnDelete = delivery.RemoveOnDelete
	r.want(r.objects...)
	r.says("etcd is busy")
	r.intercept(nil)
	r.seesReferring("", web, migrate, key)
	r.runPods(web)
	r.rests()
	r.same("whether that was no change", []bool{r.field(migrate, "metadata/uid") == run, r.owner.Status.Delivery.Assessment.Attempt == attempt}, "[true true]")

	later := r.owned(r.configMap("later", "1"))
	r.want(web, key, later)
	r.awaitPods(web)
	r.same("what refers to the owner after a change", r.referring(web, key, later), "[]")
}
