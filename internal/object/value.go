// Package object reads typed and unstructured Kubernetes objects alike. Start with
// [Of] and [Value.Get], or with [GVK] for an object's kind.
package object

import (
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"reflect"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// Value is a read-only view of part of an object. The zero Value is absent.
// No method panics: asking for the wrong type gives that type's zero value.
// Reading an unstructured object allocates nothing.
type Value struct {
	// raw is a part of an unstructured object, or an unreadable.
	raw any
}

// unreadable is the raw value of something that has no JSON form. It exists,
// and is of no type.
type unreadable struct{ err error }

// Of returns a view of the whole of obj, which may be nil. It converts a typed
// object, so keep the view if you read it more than once. The view has the kind and
// the apiVersion that [GVK] knows, though clients leave them empty.
func Of(obj runtime.Object) Value {
	if u, ok := obj.(*unstructured.Unstructured); ok && u != nil {
		return View(u.Object) // UnstructuredContent would make an empty map of a nil one.
	}
	if IsNil(obj) {
		return Value{}
	}
	if u, ok := obj.(runtime.Unstructured); ok {
		return View(u.UnstructuredContent())
	}
	v := converted(obj)
	if fields, ok := v.raw.(map[string]any); ok {
		gvk := GVK(obj)
		if fields["kind"] = gvk.Kind; gvk.Version != "" {
			fields["apiVersion"] = gvk.GroupVersion().String()
		}
	}
	return v
}

// Metadata returns a view of the metadata of obj, and converts no more than that.
func Metadata(obj runtime.Object) Value {
	if typed, ok := obj.(metav1.ObjectMetaAccessor); ok && !IsNil(obj) {
		return converted(typed.GetObjectMeta())
	}
	return Of(obj).Get("metadata")
}

func converted(typed any) (v Value) {
	// The converter panics on some types, and calls the type's own marshalers.
	defer func() {
		if cause := recover(); cause != nil {
			v = Value{unreadable{fmt.Errorf("converting a %T: %v", typed, cause)}}
		}
	}()
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return Value{unreadable{err}}
	}
	return View(fields)
}

// IsNil reports whether value is nil, or is an interface that holds a nil pointer
// or a nil function. Typed clients return such a pointer beside an error.
func IsNil[T any](value T) bool {
	v := reflect.ValueOf(value)
	return !v.IsValid() || (v.Kind() == reflect.Pointer || v.Kind() == reflect.Func) && v.IsNil()
}

// View returns a view of a part of an unstructured object, or of decoded JSON.
func View(raw any) Value {
	switch x := raw.(type) {
	case map[string]any:
		if x == nil {
			return Value{}
		}
	case []any:
		if x == nil {
			return Value{}
		}
	case nil, string, int64, bool, float64:
	default: // Objects built by hand hold such things as an int, a json.Number or a []string.
		var decoded any
		data, err := json.Marshal(raw)
		if err == nil {
			err = kjson.Unmarshal(data, &decoded)
		}
		if err != nil {
			return Value{unreadable{err}}
		}
		return Value{decoded}
	}
	return Value{raw}
}

// Get follows field names and map keys.
func (v Value) Get(path ...string) Value {
	for _, name := range path {
		fields, _ := v.raw.(map[string]any)
		v = View(fields[name])
	}
	return v
}

// Exists reports whether there is a value. Null and omitted are both absent.
func (v Value) Exists() bool { return v.raw != nil }

// IsMap reports whether the value is a JSON object.
func (v Value) IsMap() bool {
	_, ok := v.raw.(map[string]any)
	return ok
}

// IsList reports whether the value is a JSON array.
func (v Value) IsList() bool {
	_, ok := v.raw.([]any)
	return ok
}

// IsBool reports whether the value is true or false.
func (v Value) IsBool() bool {
	_, ok := v.raw.(bool)
	return ok
}

// Str returns a string, or "" for anything else.
func (v Value) Str() string {
	s, _ := v.raw.(string)
	return s
}

// Int returns a whole number that fits in an int64, however it is held.
func (v Value) Int() (int64, bool) {
	if f, ok := v.raw.(float64); ok && f == math.Trunc(f) && f >= math.MinInt64 && f < math.MaxInt64 {
		return int64(f), true
	}
	n, ok := v.raw.(int64)
	return n, ok
}

// Bool reports whether the value is the boolean true.
func (v Value) Bool() bool {
	b, _ := v.raw.(bool)
	return b
}

// Time returns an RFC 3339 time, in UTC. A metav1.Time gives whole seconds, as
// its JSON does.
func (v Value) Time() (time.Time, bool) {
	s := v.Str()
	if s == "" {
		return time.Time{}, false
	}
	t, err := time.ParseInLocation(time.RFC3339, s, time.UTC)
	return t.UTC(), err == nil
}

// Len returns the length of a list, or 0 for anything else.
func (v Value) Len() int {
	list, _ := v.raw.([]any)
	return len(list)
}

// Index returns an item of a list, counting from 0.
func (v Value) Index(i int) Value {
	if list, _ := v.raw.([]any); 0 <= i && i < len(list) {
		return View(list[i])
	}
	return Value{}
}

// Items visits the items of a list in order, null ones included.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for i := range v.Len() {
			if !yield(v.Index(i)) {
				return
			}
		}
	}
}

// Condition returns the first item of status.conditions with the given type.
// Call it on a whole object.
func (v Value) Condition(conditionType string) Value {
	for c := range v.Get("status", "conditions").Items() {
		if c.Get("type").Str() == conditionType {
			return c
		}
	}
	return Value{}
}

// Unstructured returns the value in unstructured form, and nil if it is absent.
// The result may share memory with the object, and must not be changed.
func (v Value) Unstructured() (any, error) {
	if u, ok := v.raw.(unreadable); ok {
		return nil, u.err
	}
	return v.raw, nil
}
