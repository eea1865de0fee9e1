package rollout

import (
	"reflect"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/settle/settle/internal/testing/laws"
)

// A field that sameState left out would never be stored.
func TestEveryFieldOfTheStateCountsAsAChange(t *testing.T) {
	var state State
	var visit func(path string, v reflect.Value)
	visit = func(path string, v reflect.Value) {
		before := state.DeepCopy()
		switch v.Kind() {
		case reflect.Struct:
			if at, ok := v.Addr().Interface().(*metav1.Time); ok {
				at.Time = laws.Start
				break
			}
			for i := range v.NumField() {
				visit(path+"."+v.Type().Field(i).Name, v.Field(i))
			}
			return
		case reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			visit(path+"[0]", v.Index(0))
		case reflect.Pointer:
			v.Set(reflect.ValueOf(&metav1.Time{Time: laws.Start}))
		case reflect.Bool:
			v.SetBool(true)
		case reflect.String:
			v.SetString("x")
		default:
			v.SetInt(1)
		}
		if sameState(before, &state) || !sameState(state.DeepCopy(), &state) {
			t.Errorf("%s is not compared", path)
		}
	}
	visit("state", reflect.ValueOf(&state).Elem())
}
