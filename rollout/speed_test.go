package rollout

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/testing/speed"
)

// halfDone returns a step that starts a tenth of a shuffled fleet, and the floor:
// one pass over that fleet with a map look-up for each target.
func halfDone(b *testing.B, n int) (step, floor func()) {
	w := newWorld(b, "maxUpdate: 10%", numbered("cluster-%06d", n)...)
	w.decide(w.snapshot)
	w.state.Flights = nil
	type member struct{ name, revision string }
	done, members, targets := map[string]bool{}, make([]member, n), w.snapshot.Targets
	for i := range targets {
		t := &targets[i]
		if i < n/2 {
			t.Revision, t.Attempt, t.Report, done[t.Name] = "v2", 1, Report{Health: health.Healthy, Revision: "v2", Attempt: 1}, true
		}
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(n, func(i, j int) { targets[i], targets[j] = targets[j], targets[i] })
	for i, t := range targets {
		members[i] = member{t.Name, t.Revision}
	}
	e := w.engine()
	return func() {
			if d, err := e.Step(w.state, w.snapshot); err != nil || len(d.Apply) != n/10 {
				b.Fatal(len(d.Apply), err)
			}
		}, func() {
			found := 0
			for i := range members {
				found += boolToInt(done[members[i].name])
			}
			if found != n/2 {
				b.Fatal(found)
			}
		}
}

func BenchmarkRolloutStep(b *testing.B) {
	b.Run("OverMapPass/100000", func(b *testing.B) {
		step, floor := halfDone(b, 100_000)
		speed.Within(b, 30, step, floor)
	})
	for n := 1000; n <= 100_000; n *= 10 {
		b.Run(fmt.Sprintf("OverATenthOfTheTargets/%d", n), func(b *testing.B) {
			step, _ := halfDone(b, n)
			smaller, _ := halfDone(b, n/10)
			speed.Within(b, 15, step, smaller)
		})
	}
}
