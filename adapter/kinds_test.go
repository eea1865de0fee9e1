package adapter_test

import (
	"net/http"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/adapter"
)

const withStatus = "v1, subresources: {status: {}}"

func TestACustomResourceIsHealthyOnceItExistsIfItCannotReport(t *testing.T) {
	for name, version := range map[string]string{
		"no status": "v1",
		"a status without conditions": withStatus + `, schema: {openAPIV3Schema: {type: object,
			properties: {status: {type: object, properties: {bindings: {type: string}}}}}}`,
	} {
		for _, by := range []string{"us", "another"} {
			t.Run(name+", defined by "+by, func(t *testing.T) {
				r := newRig(t)
				kettle := r.manifest("$NS.test/v1 Kettle a", "")
				if by == "us" {
					r.has(kettle, r.definition(version))
					return
				}
				r.add(r.definition(version), "helm")
				r.want(kettle)
				r.within(time.Hour, "Ready", func() bool { time.Sleep(50 * time.Millisecond); return holdsAll(r.status(), "Ready=True") })
			})
		}
	}
}

func TestACustomResourceThatCanReportIsWaitedFor(t *testing.T) {
	r := newRig(t)
	kettle := r.manifest("$NS.test/v1 Kettle a", "")
	r.want(kettle, r.definition(withStatus))
	r.says("WaitingForHealth", "waiting for a condition")
	r.pass(5 * time.Second)
	r.report(kettle, `conditions: [{type: Available, status: "True"}]`)
	r.saysWithin(0, "Ready=True")

	r.want(kettle, r.definition(withStatus), r.manifest("$NS.test/v1 Kettle mute", ""))
	r.saysWithin(time.Hour, "Ready=False HealthTimedOut", "mute")
}

func TestAnObjectIsFoundAtAVersionThatIsServed(t *testing.T) {
	r := newRig(t)
	old, kettle := r.manifest("$NS.test/v1alpha1 Kettle a", "spec: {}"), r.manifest("$NS.test/v1 Kettle a", "spec: {}")
	r.has(r.padded(old, r.definition("v1alpha1", "v1"))...)
	retired := r.definition("v1alpha1, served: false", "v1")
	r.want(r.padded(old, retired)...)
	r.within(time.Hour, "the refusal", func() bool {
		time.Sleep(50 * time.Millisecond)
		return holdsAll(r.status(), "Refused", "use "+kettle.GetAPIVersion())
	})
	r.has(r.padded(retired)...)
	r.same("whether the dropped object is there", r.exists(kettle), "false")
}

func TestAnObjectMovesToTheVersionThatComesWithItsCRD(t *testing.T) {
	r := newRig(t)
	r.has(r.manifest("$NS.test/v1alpha1 Kettle a", "spec: {old: 1}"), r.definition("v1alpha1"))
	kettle := r.manifest("$NS.test/v1 Kettle a", "spec: {new: 1}")
	r.has(kettle, r.definition("v1alpha1, served: false", "v1"))
	eventually(func() error {
		return expect(r.field(kettle, "spec") == "map[new:1]", "the spec is %s", r.field(kettle, "spec"))
	})
	r.rests()
}

func TestTheItemsOfAListGetANamespaceToo(t *testing.T) {
	r := newRig(t)
	r.adjust = func(job *adapter.Delivery) { job.Namespace = r.namespace }
	settings := r.configMap("settings", "1")
	bare := settings.DeepCopy()
	bare.SetNamespace("")
	r.want(&unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "List", "items": []any{bare.Object}}})
	r.saysWithin(time.Minute, "Ready=True")
	r.same("whether it is there", r.exists(settings), "true")
}

func TestObjectsWithoutANamespaceGetOneUnlessTheirKindHasNone(t *testing.T) {
	r := newRig(t)
	r.adjust = func(job *adapter.Delivery) { job.Namespace = r.namespace }
	settings, role, kettle := r.configMap("settings", "1"), r.manifest("rbac.authorization.k8s.io/v1 ClusterRole $NS", ""), r.manifest("$NS.test/v1 Kettle k", "")
	bare := func(obj *unstructured.Unstructured) *unstructured.Unstructured {
		obj = obj.DeepCopy()
		obj.SetNamespace("")
		return obj
	}
	r.has(bare(settings), role, bare(kettle), r.definition("v1"))
	r.same("they exist", []bool{r.exists(settings), r.exists(role), r.exists(kettle)}, "[true true true]")

	// While the scope of one kind cannot be learned, its object must not seem to have been renamed.
	r.fail(500, "no discovery", func(request *http.Request) bool { return request.URL.Path == "/apis/rbac.authorization.k8s.io/v1" })
	r.restart()
	r.takeCalls()
	r.says("Unreachable", "which kinds have a namespace")
	r.pass(time.Hour)
	r.same("the writes", r.takeWrites(), "[]")
}
