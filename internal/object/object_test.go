package object_test

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/settle/settle/internal/object"
	"github.com/settle/settle/internal/testing/fixture"
)

type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`
	Extra             any `json:"extra,omitempty"`
}

func (w *Widget) DeepCopyObject() runtime.Object { panic("unused") }

func TestATypedObjectReadsAsItsJSONWithItsKind(t *testing.T) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Data: map[string][]byte{"k": []byte("hi")}}
	want := map[string]any{"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": "a"}, "data": map[string]any{"k": "aGk="}}
	got, err := object.Of(secret).Unstructured()
	if diff := cmp.Diff(any(want), got); err != nil || diff != "" {
		t.Errorf("error %v (-want +got):\n%s", err, diff)
	}
	for _, obj := range []runtime.Object{secret, &unstructured.Unstructured{Object: want}} {
		if name := object.Metadata(obj).Get("name").Str(); name != "a" {
			t.Errorf("a %T is named %q", obj, name)
		}
	}
}

func TestIntTakesWholeNumbersOfAnyType(t *testing.T) {
	for _, value := range []any{3, int32(3), int64(3), uint8(3), 3.0, json.Number("3"), json.Number("3.0")} {
		if n, ok := object.View(value).Int(); n != 3 || !ok {
			t.Errorf("%T: got %d, %t", value, n, ok)
		}
	}
	for _, value := range []any{nil, "3", true, 3.5, 1e19, math.NaN(), math.Inf(-1), uint64(math.MaxUint64), json.Number("x")} {
		if n, ok := object.View(value).Int(); ok {
			t.Errorf("%v: got %d", value, n)
		}
	}
}

func TestHandBuiltCollectionsAreRead(t *testing.T) {
	if got := object.View([]map[string]string{{"a": "b"}}).Index(0).Get("a").Str(); got != "b" {
		t.Errorf("got %q", got)
	}
}

func TestNothingIsAbsent(t *testing.T) {
	for _, obj := range []runtime.Object{nil, (*corev1.Pod)(nil), (*unstructured.Unstructured)(nil), &unstructured.Unstructured{}} {
		v := object.Of(obj)
		if v.Exists() || object.Metadata(obj).Exists() || v.Get("a", "b").Index(-1).Condition("Ready").Exists() || len(slices.Collect(v.Items())) > 0 || !object.GVK(obj).Empty() {
			t.Errorf("%#v is not absent", obj)
		}
	}
}

type explosive struct{}

func (explosive) MarshalJSON() ([]byte, error) { panic("boom") }

func TestValuesWithNoJSONAreErrors(t *testing.T) {
	for _, w := range []*Widget{{Extra: explosive{}}, {Extra: make(chan int)}} {
		if _, err := object.Of(w).Unstructured(); err == nil {
			t.Errorf("no error for a %T", w.Extra)
		}
	}
}

func TestReadingUnstructuredAllocatesNothing(t *testing.T) {
	u := fixture.Deployment()
	allocations := testing.AllocsPerRun(100, func() {
		v := object.Of(u)
		_, counted := v.Get("status", "replicas").Int()
		_, dated := v.Get("metadata", "creationTimestamp").Time()
		if !counted || !dated || v.Condition("Available").Get("status").Str() != "True" || object.GVK(u).Group != "apps" {
			t.Error("misread")
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestGVKOfTypedObjects(t *testing.T) {
	for want, obj := range map[schema.GroupVersionKind]runtime.Object{
		corev1.SchemeGroupVersion.WithKind("Pod"):           &corev1.Pod{},
		appsv1.SchemeGroupVersion.WithKind("Deployment"):    &appsv1.Deployment{},
		rbacv1.SchemeGroupVersion.WithKind("Role"):          &rbacv1.Role{},
		networkingv1.SchemeGroupVersion.WithKind("Ingress"): &networkingv1.Ingress{},
		{Kind: "Widget"}: &Widget{},
		{Group: "example.com", Version: "v2", Kind: "Gadget"}: &Widget{TypeMeta: metav1.TypeMeta{APIVersion: "example.com/v2", Kind: "Gadget"}},
	} {
		if got := object.GVK(obj); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
