package adapter_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

func TestARefusalNamesItsObjectAndItsCauseAndNoValue(t *testing.T) {
	for name, c := range map[string]struct {
		name, before, refused string
		says                  []string
	}{
		"a misspelt field":    {"v1 ConfigMap slip", "", "dta: {a: tulip-42}", []string{".dta: field not declared"}},
		"a wrong type":        {"v1 ConfigMap slip", "", "data: {a: [tulip-42]}", []string{".data.a: expected string"}},
		"an invalid value":    {"v1 Service slip", "", "spec: {type: tulip-42, ports: [{port: 80}]}", []string{"spec.type: Unsupported value", "ClusterIP"}},
		"an immutable Secret": {"v1 Secret slip", "immutable: true, stringData: {a: tulip-41}", "immutable: true, stringData: {a: tulip-42}", []string{"data: Forbidden", "immutable"}},
		"a kind that is none": {"nowhere.test/v1 Kettle slip", "", "spec: {a: tulip-42}", []string{"no matches for kind"}},
		"a missing namespace": {"v1 ConfigMap slip", "", "metadata: {namespace: nowhere}", []string{"not found"}},
		"the change of a Pod": {"v1 Pod slip", "spec: {containers: [{name: a, image: a, env: [{name: PASSWORD, value: tulip-41}]}]}",
			"spec: {containers: [{name: a, image: a, env: [{name: PASSWORD, value: tulip-42}]}]}", []string{"spec: Forbidden: pod updates may not"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			if c.before != "" {
				r.want(r.manifest(c.name, "%s", c.before))
				r.pass(time.Minute)
			}
			r.want(r.configMap("a", "1"), r.manifest(c.name, "%s", c.refused))
			r.says(append(c.says, "Ready=False Refused", "/slip: ")...)
			if status, _ := json.Marshal(r.owner.Status); strings.Contains(string(status), "tulip") || strings.Contains(string(status), "dHVsaXA") {
				t.Errorf("the status quotes a value: %s", status)
			}
		})
	}
}

func TestAPassingErrorHoldsOnlyItsObject(t *testing.T) {
	r := newRig(t)
	r.fail(500, "failed calling webhook: connection refused", writesTo("b"))
	r.want(r.configMap("a", "1"), r.configMap("b", "1"), r.configMap("c", "1"))
	r.says("Ready=Unknown Retrying", "ConfigMap "+r.namespace+"/b", "failed calling webhook")
	r.same("the object after it", r.field(r.configMap("c", ""), "data/value"), "1")
	r.fail(0, "", nil)
	r.says("Ready=True")
	r.same("the failures", r.owner.Status.Delivery.Failures, "[]")
}

func TestEachRefusedObjectBacksOffWhateverItsErrorSays(t *testing.T) {
	r := newRig(t)
	var objects []runtime.Object
	for i := range 25 {
		objects = append(objects, r.configMap(fmt.Sprint("denied-", i), "1"))
	}
	r.intercept(func(request *http.Request) (*http.Response, error) {
		if request.Method == http.MethodGet {
			return nil, nil
		}
		return failure(403, fmt.Sprint("denied at ", time.Now().UnixNano())), nil
	})
	r.want(objects...)
	r.pass(2 * time.Minute)
	tries := 0
	for _, call := range r.takeCalls() {
		if !strings.HasPrefix(call, "GET") && strings.HasSuffix(call, "/denied-0") {
			tries++
		}
	}
	// They come after 0, 2, 6, 14, 30 and 62 seconds, and a little jitter.
	r.same("the tries", tries, "6")
	r.says("Refused", "and 22 more")
	r.fail(0, "", nil)
	r.saysWithin(time.Minute, "Ready=True")
}

func TestOneObjectHoldsUpNoHealOfAnother(t *testing.T) {
	for name, trouble := range map[string]func(r *rig, stuck *unstructured.Unstructured){
		"it cannot be read": func(r *rig, _ *unstructured.Unstructured) {
			r.fail(500, "conversion webhook failed", func(request *http.Request) bool { return strings.Contains(request.URL.Path, "/serviceaccounts") })
			r.dialer.CloseAll()
			r.says("Retrying", "read ServiceAccount", "conversion webhook")
		},
		"another owner has taken it": func(r *rig, stuck *unstructured.Unstructured) {
			r.edit(stuck, "rival", "metadata: {labels: {example.com/widget: rival}}")
			r.says("Refused", "example.com/widget=rival")
		},
		"its heal is refused": func(r *rig, stuck *unstructured.Unstructured) {
			r.fail(403, "denied", writesTo("stuck"))
			r.remove(stuck)
			r.says("Refused", "denied")
			r.pass(30 * time.Minute)
			if heals := r.owner.Status.Delivery.Drift.Heals; heals > 1 {
				r.Errorf("the refusals count as %d heals", heals)
			}
		},
		"someone fights over it": func(r *rig, stuck *unstructured.Unstructured) {
			r.within(time.Hour, "a long backoff", func() bool {
				r.edit(stuck, "rival", "automountServiceAccountToken: true")
				return r.owner.Status.Delivery.Drift.Heals >= 6
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			stuck, other := r.manifest("v1 ServiceAccount stuck", "automountServiceAccountToken: false"), r.configMap("a", "1")
			r.has(stuck, other)
			trouble(r, stuck)
			r.remove(other)
			r.within(20*time.Second, "the heal", func() bool { return r.exists(other) })
			r.want(stuck, r.configMap("a", "2"))
			r.within(time.Second, "the change", func() bool { return r.field(other, "data/value") == "2" })
		})
	}
}

func TestTooManyObjectsAreRefusedBeforeAnyRead(t *testing.T) {
	r := newRig(t)
	objects := make([]runtime.Object, 10001)
	for i := range objects {
		obj := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap"}}
		obj.SetName(fmt.Sprint(i))
		objects[i] = obj
	}
	r.want(objects...)
	r.says("Invalid", "split the set")
	r.same("the calls", r.takeCalls(), "[]")
}
