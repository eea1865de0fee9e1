package loop

import (
	"context"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/delivery"
	"github.com/settle/settle/health"
)

// podsNamed is a cluster that has only pods.
type podsNamed struct {
	Cluster
	names []string
}

func (c podsNamed) List(context.Context, delivery.List) (listed delivery.Listed) {
	for _, name := range c.names {
		pod := map[string]any{"apiVersion": "v1", "kind": "Pod", "metadata": map[string]any{"namespace": "shop", "name": name}}
		listed.Objects = append(listed.Objects, &unstructured.Unstructured{Object: pod})
	}
	return listed
}

func TestAnObjectThatACheckCannotJudgeHidesNoFailedOne(t *testing.T) {
	byName := health.RuleFunc(func(_ context.Context, in health.Input) health.Result {
		if in.Object.(*unstructured.Unstructured).GetName() == "broken" {
			return health.Result{Status: health.Degraded, Message: "it has crashed"}
		}
		return health.Result{Status: health.Unknown, Message: "the script failed"}
	})
	compilers := health.Compilers{Lua: func(string) (health.Rule, error) { return byName, nil }}
	suite, errs := compilers.Compile([]health.Check{{Name: "pods", Kind: "Pod", Script: "by name"}}, nil)
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	report := runChecks(t.Context(), suite, podsNamed{names: []string{"broken", "odd"}}, nil, time.Unix(1, 0), nil)
	if want := "check pods: Pod shop/broken: it has crashed"; report.Status != health.Degraded || report.Message != want {
		t.Errorf("got %s, %q; want Degraded, %q", report.Status, report.Message, want)
	}
}
