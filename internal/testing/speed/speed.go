// Package speed lets a benchmark report a figure beside its target. It never
// fails a run: make bench gathers the figures into a table.
package speed

import (
	"runtime"
	"slices"
	"testing"
	"time"
)

// The units under which a benchmark reports its figure and its target.
const (
	UnitMeasured = "measured"
	UnitAtLeast  = "at-least"
	UnitAtMost   = "at-most"
)

// Faster reports how many times faster subject is than baseline.
func Faster(b *testing.B, atLeast float64, subject, baseline func()) {
	b.ReportMetric(1/ratio(b, subject, baseline), UnitMeasured)
	b.ReportMetric(atLeast, UnitAtLeast)
}

// Within reports the time of subject as a multiple of that of baseline.
func Within(b *testing.B, atMost float64, subject, baseline func()) {
	AtMost(b, atMost, ratio(b, subject, baseline))
}

// Allocations reports the allocations that one call of subject makes.
func Allocations(b *testing.B, atMost float64, subject func()) {
	AtMost(b, atMost, testing.AllocsPerRun(1000, subject))
}

// AtMost reports any figure for which less is better.
func AtMost(b *testing.B, atMost, measured float64) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(measured, UnitMeasured)
	b.ReportMetric(atMost, UnitAtMost)
}

// ratio times the two in turn, so that a busy machine slows both alike, and
// returns the median of the rounds' ratios. It does its own looping: run
// benchmarks that use it with -benchtime=1x.
func ratio(b *testing.B, subject, baseline func()) float64 {
	const rounds = 11
	subjectCalls, baselineCalls := callsPerRound(subject), callsPerRound(baseline)
	var subjects, baselines, ratios [rounds]float64
	for i := range rounds {
		subjects[i] = nanoseconds(subject, subjectCalls)
		baselines[i] = nanoseconds(baseline, baselineCalls)
		ratios[i] = subjects[i] / baselines[i]
	}
	slices.Sort(ratios[:])
	slices.Sort(subjects[:])
	slices.Sort(baselines[:])
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(subjects[rounds/2], "subject-ns")
	b.ReportMetric(baselines[rounds/2], "baseline-ns")
	return ratios[rounds/2]
}

// callsPerRound finds how many calls of f fill a round, which is long enough to
// include the garbage collection that f causes.
func callsPerRound(f func()) int {
	const round = float64(50 * time.Millisecond)
	for calls := 1; ; calls *= 4 {
		if each := nanoseconds(f, calls); each*float64(calls) >= round/8 {
			return int(round/each) + 1
		}
	}
}

func nanoseconds(f func(), calls int) float64 {
	runtime.GC()
	start := time.Now()
	for range calls {
		f()
	}
	return float64(time.Since(start)) / float64(calls)
}
