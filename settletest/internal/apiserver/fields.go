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

// trackFields gives the kind the field managers that a real server uses, and its shape.
// They are built on first use, since most tests touch few kinds.
func (k *Kind) trackFields(converter func() (managedfields.TypeConverter, error)) {
	converter = sync.OnceValues(converter)
	k.shape = sync.OnceValue(func() Shape {
		types, err := converter()
		if err != nil {
			return Shape{}
		}
		empty, err := types.ObjectToTyped(k.empty())
		if err != nil {
			return Shape{}
		}
		return Shape{types: empty.Schema()}.resolve(empty.TypeRef())
	})
	k.managers = sync.OnceValues(func() (map[string]*managedfields.FieldManager, error) {
		types, err := converter()
		if err != nil {
			return nil, err
		}
		managers := map[string]*managedfields.FieldManager{}
		for _, subresource := range []string{"", "status"} {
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
			one := oneVersion{k}
			managers[subresource], err = managedfields.NewDefaultCRDFieldManager(types, one, one, one, k.GroupVersionKind, k.GroupVersion(), subresource, filters)
			if err != nil {
				return nil, err
			}
		}
		return managers, nil
	})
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
type oneVersion struct{ kind *Kind }

func (o oneVersion) New(schema.GroupVersionKind) (runtime.Object, error) { return o.kind.empty(), nil }

func (oneVersion) Default(runtime.Object) {}

func (oneVersion) ConvertToVersion(in runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return in, nil
}

func (oneVersion) Convert(_, _, _ any) error { return NotModelled("conversion between versions") }

func (oneVersion) ConvertFieldLabel(_ schema.GroupVersionKind, label, value string) (string, string, error) {
	return label, value, nil
}
