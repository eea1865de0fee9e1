package architecture

import (
	"reflect"
	"strings"
	"testing"

	"github.com/settle/settle/assessment"
	"github.com/settle/settle/consistency/recovery"
	"github.com/settle/settle/delay/retry"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/rollout"
)

// A caller that ignores the error of a constructor holds a nil engine.
func TestAnEngineThatNoConstructorMadeSaysSoAndKeepsTheState(t *testing.T) {
	for engine, constructor := range map[reflect.Type]string{
		reflect.TypeFor[assessment.Engine](): "New",
		reflect.TypeFor[delivery.Engine]():   "New",
		reflect.TypeFor[delivery.Fleet]():    "NewFleet",
		reflect.TypeFor[drift.Engine]():      "New",
		reflect.TypeFor[prune.Engine]():      "New",
		reflect.TypeFor[recovery.Engine]():   "New",
		reflect.TypeFor[retry.Breaker]():     "NewBreaker",
		reflect.TypeFor[retry.Rerun]():       "NewRerun",
		reflect.TypeFor[rollout.Engine]():    "New",
	} {
		for _, receiver := range []reflect.Value{reflect.Zero(reflect.PointerTo(engine)), reflect.New(engine)} {
			step := receiver.MethodByName("Step")
			state, snapshot := reflect.New(step.Type().In(0)).Elem(), reflect.New(step.Type().In(1)).Elem()
			state.FieldByName("Owner").SetString("uid")
			snapshot.FieldByName("Owner").SetString("uid")

			results := step.Call([]reflect.Value{state, snapshot})
			if err, _ := results[1].Interface().(error); err == nil || !strings.HasSuffix(err.Error(), "make it with "+constructor) {
				t.Errorf("%s gave the error %v", engine, err)
			}
			if kept := results[0].FieldByName("State").Interface(); !reflect.DeepEqual(kept, state.Interface()) {
				t.Errorf("%s gave the state %+v", engine, kept)
			}
		}
	}
}
