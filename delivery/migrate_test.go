package delivery_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delivery"
)

func password(value string) *unstructured.Unstructured {
	return manifest("v1", "Secret", "login", "data", map[string]any{"password": value})
}

// fromFormat1 returns a lone target whose state and objects were written in format 1. Its Job has
// succeeded, and has been removed since.
func fromFormat1(t *testing.T) (shop *target, revision string) {
	data, err := os.ReadFile("testdata/format1.json")
	equal(t, "error", err, nil)
	var saved struct {
		State   delivery.State
		Objects []json.RawMessage
	}
	equal(t, "error", json.Unmarshal(data, &saved), nil)
	shop = newWorld(t).target("shop", app("1"), configMap("a", "1"), password("c2VjcmV0"), job("1"))
	shop.state, shop.now = saved.State, shop.now.Add(time.Hour)
	for _, raw := range saved.Objects {
		obj := &unstructured.Unstructured{}
		equal(t, "error", utiljson.Unmarshal(raw, &obj.Object), nil)
		shop.objects[obj.GetName()] = obj
	}
	return shop, saved.State.Assessment.Revision
}

func TestAStateOfFormat1KeepsItsVerdictAndLosesTheHashOfItsSecret(t *testing.T) {
	shop, leak := fromFormat1(t)
	finished := shop.state.Assessment.FinishedAt
	shop.runFor(time.Hour)
	shop.expect(settle.Done, assessment.ReasonEffective)
	shop.wrote("apply a, apply login, apply web")
	equal(t, "the time of the verdict", shop.state.Assessment.FinishedAt, finished)
	all, _ := json.Marshal([]any{shop.state, shop.objects})
	equal(t, "the old revision shows", strings.Contains(string(all), leak), false)
}

func TestAStateOfFormat1StillPrunesAndRunsAChangedJob(t *testing.T) {
	shop, _ := fromFormat1(t)
	shop.snapshot.Objects[1], shop.snapshot.Objects[3], shop.jobEnd = configMap("b", "1"), job("2"), "Complete"
	shop.runFor(time.Hour)
	shop.expect(settle.Done, assessment.ReasonEffective)
	shop.wrote("apply b, apply login, apply migrate, apply web, delete a")
}
