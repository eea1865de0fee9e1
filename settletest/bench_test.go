package settletest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// mirror keeps a ConfigMap in step with each Widget, and says so in the Widget's status.
func mirror(ctx context.Context, o *operator, w *Widget) error {
	data := configMap(child(w, w.Name))
	data.Data = map[string]string{"mode": w.Spec.Mode}
	if err := o.ensure(ctx, data); err != nil {
		return err
	}
	if data.Data["mode"] != w.Spec.Mode {
		data.Data["mode"] = w.Spec.Mode
		if err := o.Update(ctx, data); err != nil {
			return err
		}
	}
	if w.Status.Note == w.Spec.Mode {
		return nil
	}
	w.Status.Note = w.Spec.Mode
	return o.Status().Update(ctx, w)
}

// mirrorTest creates some Widgets, and then edits each.
func mirrorTest(n int) Test {
	return withWidgets(Test{
		Setup: widgets(mirror, &corev1.ConfigMap{}),
		Scenario: func(w *World) {
			for i := range n {
				w.Create(widget(fmt.Sprint("w", i), 1, "blue"))
			}
			for i := range n {
				a := widget(fmt.Sprint("w", i), 1, "")
				w.Edit(a, func() { a.Spec.Mode = "green" })
			}
		},
	})
}

// histories returns a function that plays the next of a test's histories, with its faults and checks.
func histories(t *testing.T, test Test) func() {
	e, err := newExplorer(t, test)
	if err != nil {
		t.Fatal(err)
	}
	if err := e.playFaultless(); err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(0, 0))
	return func() {
		if h := e.play(randomPlan(random, e.faultless.plan, 0)); h.failure != nil {
			t.Fatal(h.report(""))
		}
	}
}

// asTest runs f with a *testing.T, which synctest needs and a benchmark lacks.
func asTest(b *testing.B, f func(*testing.T)) {
	all := func(string, string) (bool, error) { return true, nil }
	if !testing.RunTests(all, []testing.InternalTest{{Name: b.Name(), F: f}}) {
		b.FailNow()
	}
}

// ratio divides the median times of two functions, which take turns so that a busy machine slows both.
// Each returns how long one call took.
func ratio(b *testing.B, numerator, denominator func() time.Duration) {
	var above, below []time.Duration
	for range 11 {
		above, below = append(above, numerator()), append(below, denominator())
	}
	slices.Sort(above)
	slices.Sort(below)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(above[5]), "slower-ns")
	b.ReportMetric(float64(below[5]), "faster-ns")
	b.ReportMetric(float64(above[5])/float64(below[5]), "measured")
}

// mean returns a function that times some calls of f.
func mean(calls int, f func()) func() time.Duration {
	return func() time.Duration {
		runtime.GC()
		start := time.Now()
		for range calls {
			f()
		}
		return time.Since(start) / time.Duration(calls)
	}
}

func BenchmarkTenTimesTheObjects(b *testing.B) {
	asTest(b, func(t *testing.T) {
		ratio(b, mean(1, histories(t, mirrorTest(200))), mean(10, histories(t, mirrorTest(20))))
	})
	b.ReportMetric(15, "at-most")
}
