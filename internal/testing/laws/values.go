package laws

import (
	"reflect"
	"slices"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/settle/settle"
)

// get returns the named field of a struct.
func get[Field, Struct any](s Struct, name string) Field {
	return reflect.ValueOf(s).FieldByName(name).Interface().(Field)
}

// with returns a struct with the named field replaced.
func with[Struct, Field any](s Struct, name string, value Field) Struct {
	reflect.ValueOf(&s).Elem().FieldByName(name).Set(reflect.ValueOf(value))
	return s
}

// walk visits v, and then all that it reaches through exported fields, pointers and slices.
func walk(v reflect.Value, visit func(reflect.Value)) {
	if !v.CanSet() {
		return
	}
	switch visit(v); v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			walk(v.Field(i), visit)
		}
	case reflect.Pointer:
		walk(v.Elem(), visit)
	case reflect.Slice:
		for i := range v.Len() {
			walk(v.Index(i), visit)
		}
	}
}

// permitsNothing returns a decision that asks for no action. That is its zero
// value but for each settle.Permission in it, whose zero value allows applies.
func permitsNothing[Decision any]() (d Decision) {
	walk(reflect.ValueOf(&d).Elem(), func(v reflect.Value) {
		if v.Type() == reflect.TypeFor[settle.Permission]() {
			v.Set(reflect.ValueOf(settle.PermitNothing))
		}
	})
	return d
}

var comparison = cmp.Options{
	cmpopts.EquateEmpty(),
	cmpopts.EquateNaNs(),
	cmp.Exporter(func(reflect.Type) bool { return true }),
}

func difference(want, got any) string {
	if reflect.DeepEqual(want, got) {
		return ""
	}
	return cmp.Diff(want, got, comparison)
}

// clone copies all that a value's exported fields reach.
func clone[T any](value T) T {
	walk(reflect.ValueOf(&value).Elem(), detach)
	return value
}

// detach gives a pointer, a slice or a map memory of its own.
func detach(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.IsZero():
	case kind == reflect.Pointer:
		v.Set(shallowCopy(v.Elem()).Addr())
	case kind == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
	case kind == reflect.Map:
		own := reflect.MakeMap(v.Type())
		for key, value := range v.Seq2() {
			value = shallowCopy(value)
			walk(value, detach)
			own.SetMapIndex(key, value)
		}
		v.Set(own)
	}
}

func shallowCopy(v reflect.Value) reflect.Value {
	own := reflect.New(v.Type()).Elem()
	own.Set(v)
	return own
}

// wipe zeroes all the memory that clone would copy, which shows up in anything
// that shares it.
func wipe[T any](value *T) {
	var reached []reflect.Value
	walk(reflect.ValueOf(value).Elem(), func(v reflect.Value) { reached = append(reached, v) })
	for _, v := range slices.Backward(reached) {
		if v.Kind() == reflect.Map {
			v.Clear()
		}
		v.SetZero()
	}
}
