package adapter_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/delivery"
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

	r.edit(a, "person", "metadata: {annotations: {helm.sh/resource-policy: null}}")
	r.has(a, b, key)
	r.seesReferring("a b", a, b, key)
	r.rests()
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
	r.rests()
	r.same("whether that was no change", []bool{r.field(migrate, "metadata/uid") == run, r.owner.Status.Delivery.Assessment.Attempt == attempt}, "[true true]")

	later := r.owned(r.configMap("later", "1"))
	r.want(web, key, later)
	r.awaitPods(web)
	r.same("what refers to the owner after a change", r.referring(web, key, later), "[]")
}
