package adapter

import (
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// scope holds the selectors of one watch.
type scope struct {
	labels labels.Selector
	fields fields.Selector
}

// scopes says which objects of a kind a cache is meant to hold. It is keyed by namespace,
// and "" stands for all that have no entry. Without it, an object that a cache leaves
// out cannot be told from one that it has yet to see.
type scopes map[string]scope

// scopesOf reads the scopes from a cache's own fields, since neither a manager nor its cache
// has a method that tells them. A cache of an unknown type is taken to hold everything,
// which can make the guard wait, and never makes it pass.
func scopesOf(c cache.Cache, kind schema.GroupVersionKind, namespaced bool) scopes {
	if byKind, ok := fieldOf[map[schema.GroupVersionKind]cache.Cache](c, "caches"); ok {
		own, ok := byKind[kind]
		if !ok {
			own, _ = fieldOf[cache.Cache](c, "defaultCache")
		}
		return scopesOf(own, kind, namespaced)
	}
	if byNamespace, ok := fieldOf[map[string]cache.Cache](c, "namespaceToCache"); ok {
		if !namespaced {
			own, _ := fieldOf[cache.Cache](c, "clusterCache")
			return scopesOf(own, kind, false)
		}
		all := scopes{}
		for namespace, own := range byNamespace {
			for _, s := range scopesOf(own, kind, false) {
				all[namespace] = s
			}
		}
		return all
	}
	if embedded, ok := fieldOf[cache.Cache](c, "Cache"); ok {
		return scopesOf(embedded, kind, namespaced)
	}

	s := scope{labels.Everything(), fields.Everything()}
	if selector, ok := fieldOf[labels.Selector](c, "selector", "Label"); ok {
		s.labels = selector
	}
	if selector, ok := fieldOf[fields.Selector](c, "selector", "Field"); ok {
		s.fields = selector
	}
	// The informer then asks only that namespace, and may have no rights in others.
	if namespace, ok := s.fields.RequiresExactMatch("metadata.namespace"); ok && namespaced {
		return scopes{namespace: s}
	}
	return scopes{"": s}
}

// fieldOf reads a nested field of a struct, exported or not. It reports false if there is
// no such field of type T, or if it is a nil interface.
func fieldOf[T any](owner any, path ...string) (value T, ok bool) {
	for _, name := range path {
		v := reflect.Indirect(reflect.ValueOf(owner))
		if v.Kind() != reflect.Struct {
			return value, false
		}
		if !v.CanAddr() {
			addressable := reflect.New(v.Type()).Elem()
			addressable.Set(v)
			v = addressable
		}
		declared, found := v.Type().FieldByName(name)
		field, err := v.FieldByIndexErr(declared.Index)
		if !found || err != nil {
			return value, false
		}
		owner = reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem().Interface()
	}
	value, ok = owner.(T)
	return value, ok
}

// of returns the scope that covers a namespace, if one does.
func (all scopes) of(namespace string) (scope, bool) {
	if s, ok := all[namespace]; ok {
		return s, true
	}
	s, ok := all[""]
	return s, ok
}

// within returns the scopes that make up a read of a namespace, or of all for "".
func (all scopes) within(namespace string) scopes {
	if namespace == "" {
		return all
	}
	if s, ok := all.of(namespace); ok {
		return scopes{namespace: s}
	}
	return nil
}

// place is where an object stands in relation to a cache.
type place int

const (
	// unwatched is in a namespace that the cache does not cover.
	unwatched place = iota
	// unselected is left out by a selector, though it may have been selected before.
	unselected
	// undecided lacks a field that a selector names. Only the server knows what that field means.
	undecided
	selected
)

func (all scopes) placeOf(obj client.Object) place {
	s, ok := all.of(obj.GetNamespace())
	switch {
	case !ok:
		return unwatched
	case !s.labels.Matches(labels.Set(obj.GetLabels())):
		return unselected
	case s.fields.Empty():
		return selected
	}
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(obj) // With no content, no field is found.
	values := fields.Set{}
	for _, requirement := range s.fields.Requirements() {
		if values[requirement.Field], ok, _ = unstructured.NestedString(content, strings.Split(requirement.Field, ".")...); !ok {
			return undecided
		}
	}
	if !s.fields.Matches(values) {
		return unselected
	}
	return selected
}

// selectsByLabel reports whether any of the scopes has a label selector.
func (all scopes) selectsByLabel() bool {
	for _, s := range all {
		if !s.labels.Empty() {
			return true
		}
	}
	return false
}
