package apiserver

import (
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// fieldTracking is what server-side apply knows of a kind.
type fieldTracking struct {
	// object and status are the field managers that a real server has for those two endpoints.
	object, status *managedfields.FieldManager
	shape          Shape
}

// lazyTracking returns a function that builds the tracking of a kind's fields once.
func (k *Kind) lazyTracking(converter func() (managedfields.TypeConverter, error)) func() (fieldTracking, error) {
	return sync.OnceValues(func() (t fieldTracking, err error) {
		types, err := converter()
		if err != nil {
			return t, err
		}
		if empty, err := types.ObjectToTyped(k.empty()); err == nil {
			t.shape = Shape{types: empty.Schema()}.resolve(empty.TypeRef())
		}
		if t.object, err = k.fieldManager(types, ""); err == nil {
			t.status, err = k.fieldManager(types, "status")
		}
		return t, err
	})
}

func (k *Kind) fieldManager(types managedfields.TypeConverter, subresource string) (*managedfields.FieldManager, error) {
	// Nobody comes to own a field through an endpoint that ignores it.
	ignored := fieldpath.NewSet()
	switch {
	case subresource == "" && k.hasStatus:
		ignored.Insert(fieldpath.MakePathOrDie("status"))
	case subresource == "status":
		ignored.Insert(fieldpath.MakePathOrDie("spec"))
		if k.custom() {
			ignored.Insert(fieldpath.MakePathOrDie("metadata"))
		}
	}
	filters := fieldpath.NewExcludeFilterSetMap(map[fieldpath.APIVersion]*fieldpath.Set{fieldpath.APIVersion(k.GroupVersion().String()): ignored})
	one := oneVersion{runtime.NewScheme(), k}
	return managedfields.NewDefaultCRDFieldManager(types, one, one, one, k.GroupVersionKind, k.GroupVersion(), subresource, filters)
}

// empty returns an object of the kind with nothing set.
func (k *Kind) empty() *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	if !k.custom() {
		u.Object, _ = runtime.DefaultUnstructuredConverter.ToUnstructured(reflect.New(k.goType).Interface()) // A zero value always converts.
	}
	u.SetGroupVersionKind(k.GroupVersionKind)
	return u
}

// oneVersion is the scheme of a field manager that has nothing to convert or default.
type oneVersion struct {
	*runtime.Scheme
	kind *Kind
}

func (o oneVersion) New(schema.GroupVersionKind) (runtime.Object, error) { return o.kind.empty(), nil }

func (oneVersion) ConvertToVersion(in runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return in, nil
}
