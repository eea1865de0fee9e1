package delivery

import (
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/settle/settle/internal/object"
)

// Live has the desired objects that exist, as a step read them. They may be those of a
// cache, so do not change them.
type Live []*unstructured.Unstructured

// Get replaces an object with a copy of the live one of its kind, namespace and name, and
// reports whether there is one. A typed custom resource needs its TypeMeta.
func (l Live) Get(into runtime.Object) bool {
	kind, metadata := object.GVK(into), object.Of(into).Get("metadata")
	for _, obj := range l {
		if obj.GetName() != metadata.Get("name").Str() || obj.GetNamespace() != metadata.Get("namespace").Str() || obj.GroupVersionKind() != kind {
			continue
		}
		if untyped, ok := into.(runtime.Unstructured); ok {
			untyped.SetUnstructuredContent(obj.DeepCopy().Object)
			return true
		}
		reflect.ValueOf(into).Elem().SetZero()
		return runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, into) == nil
	}
	return false
}

func (f *facts) live() (live Live) {
	for _, it := range f.items {
		if it.live != nil && it.refusal == nil {
			live = append(live, it.live)
		}
	}
	return live
}
