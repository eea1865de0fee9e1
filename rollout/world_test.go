package rollout

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"github.com/settle/settle"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/testing/laws"
)

type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

// world is a fleet and its controller, which does as it is told.
type world struct {
	t        fataler
	policy   Policy
	now      time.Time
	state    State
	snapshot Snapshot
	last     Decision
}

const canaryThenProd = `stages: [{name: canary, selector: {matchLabels: {ring: canary}}}, {name: prod}]`

// newWorld wants v2 on targets that are healthy on v1. Those whose names begin
// with "canary" have the label ring=canary.
func newWorld(t fataler, policy string, names ...string) *world {
	w := &world{t: t, now: laws.Start, snapshot: Snapshot{Owner: "uid", Revision: "v2"}}
	w.edit(policy)
	w.join(names...)
	return w
}

func (w *world) edit(policy string) {
	if err := yaml.UnmarshalStrict([]byte("{"+policy+"}"), &w.policy); err != nil {
		w.t.Fatalf("%v", err)
	}
}

func (w *world) join(names ...string) {
	for _, name := range names {
		t := Target{Name: name, Revision: "v1", Report: Report{Health: health.Healthy, Revision: "v1"}}
		if strings.HasPrefix(name, "canary") {
			t.Labels = map[string]string{"ring": "canary"}
		}
		w.snapshot.Targets = append(w.snapshot.Targets, t)
	}
}

func (w *world) leave(name string) {
	w.snapshot.Targets = slices.DeleteFunc(w.snapshot.Targets, func(t Target) bool { return t.Name == name })
}

func (w *world) target(name string) *Target {
	return &w.snapshot.Targets[slices.IndexFunc(w.snapshot.Targets, func(t Target) bool { return t.Name == name })]
}

func (w *world) report(status health.Status, names ...string) {
	for _, name := range names {
		t := w.target(name)
		t.Report = Report{Health: status, Revision: t.Revision, Attempt: t.Attempt}
	}
}

func (w *world) engine() *Engine {
	e, err := New(w.policy, settle.ClockFunc(func() time.Time { return w.now }))
	if err != nil {
		w.t.Fatalf("%v", err)
	}
	return e
}

// decide steps on a snapshot and stores the state, as JSON, without acting.
func (w *world) decide(snapshot Snapshot) Decision {
	w.t.Helper()
	d, err := w.engine().Step(w.state, snapshot)
	if err != nil {
		w.t.Fatalf("%v", err)
	}
	data, _ := json.Marshal(d.State)
	if len(data) > maxStateBytes {
		w.t.Fatalf("the state takes %d bytes", len(data))
	}
	w.state, w.last = State{}, d
	if err := json.Unmarshal(data, &w.state); err != nil {
		w.t.Fatalf("%v", err)
	}
	return d
}

// step decides and acts, and returns the names of the targets it wrote to.
func (w *world) step() string {
	w.t.Helper()
	return w.act(w.decide(w.snapshot))
}

func (w *world) act(d Decision) string {
	var names []string
	for _, a := range d.Apply {
		t := w.target(a.Target)
		t.Revision, t.Attempt = a.Revision, a.Attempt
		names = append(names, a.Target)
	}
	return strings.Join(names, " ")
}

func (w *world) copy() Snapshot {
	s := w.snapshot
	s.Targets = slices.Clone(s.Targets)
	return s
}

func same[T any](t fataler, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func numbered(format string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf(format, i+1)
	}
	return names
}

func quotaOf(s string) *intstr.IntOrString {
	v := intstr.Parse(s)
	return &v
}

func boolToInt(b bool) int {
	if b {
		return 1
	}
	return 0
}
