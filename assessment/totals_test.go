package assessment_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/settle/settle/assessment"
)

// climbing starts at 1440, and rises by so much each minute before and after the change.
// At each of the minutes in resets, it first falls to that share of its value.
func climbing(before, after float64, resets map[int]float64) []assessment.Series {
	sum := 1440.0
	return shaped(func(m int) float64 {
		if share, ok := resets[m]; ok {
			sum *= share
		}
		sum += map[bool]float64{false: before, true: after}[m > 0]
		return sum
	})
}

func TestARunningTotalIsNotJudgedByItsLevel(t *testing.T) {
	newPods, rolling := map[int]float64{1: 0}, map[int]float64{-20: 0.7, 1: 0.6, 3: 0.5, 5: 0.2}
	const named, good, bad, neither = "query: sum(errors_total)", assessment.Effective, assessment.Ineffective, assessment.Inconclusive
	for _, c := range []struct {
		name, rule string
		series     []assessment.Series
		want       assessment.Verdict
		asks       bool
	}{
		{"ten times the errors on new pods", "", climbing(1, 10, newPods), neither, true},
		{"ten times the errors on the same pods", "", climbing(1, 10, nil), neither, true},
		{"pods that restart one by one", "", climbing(1, 10, rolling), neither, true},
		{"pods that come and go", named, climbing(10, 100, map[int]float64{-50: 0.8, -45: 0.8, -40: 0.8, -35: 0.8, -30: 0.8, -25: 0.8, -20: 0.8, -15: 0.8, -10: 0.8, -5: 0.8, 1: 0}), neither, true},
		{"errors begin on new pods", "", climbing(0, 10, newPods), neither, true},
		{"errors begin on the same pods", named, climbing(0, 10, nil), neither, true},
		{"gaps count as zero", "onMissing: Zero", climbing(1, 10, newPods), neither, true},
		{"throughput stops", "higherIsBetter: true", climbing(10, 0, nil), neither, true},
		{"the same throughput on new pods is no failure", named + ", higherIsBetter: true", climbing(10, 10, newPods), neither, true},
		{"a total is always over a minimum", named + ", min: 5", climbing(10, 1, nil), neither, true},
		{"the name shows the mistake in a harmless change", named, climbing(1, 1, newPods), neither, true},
		{"so does the name of the series", "", []assessment.Series{{Name: `errors_total{a="b"}`, Samples: climbing(1, 1, nil)[0].Samples}}, neither, true},
		{"worse by its level and by its rate", named, climbing(1, 1000, nil), bad, true},
		{"over a maximum that was meant for its rate", named + ", max: 0.05", climbing(1, 1, nil), bad, true},

		{"the rule is put right", named + ", counter: true", climbing(1, 10, newPods), bad, false},
		{"under a maximum for the total", "query: max(restarts_total), max: 2000", climbing(0, 1, nil), good, false},
		{"a disk that fills as before", "", climbing(1, 1, nil), good, false},
		{"a disk that fills faster, within its margin", "absoluteMargin: 500", climbing(1, 10, nil), good, false},
		{"a gauge that was at rest, and creeps up", "", climbing(0, 1, nil), good, false},
		{"a rate that creeps up", "query: 'sum(rate(errors_total[5m]))'", climbing(1, 1, nil), good, false},
		{"a recorded rate that creeps up", "query: 'job:errors_total:rate5m'", climbing(1, 1, nil), good, false},
		{"a gauge that is named like a counter", named, shaped(func(m int) float64 { return 100 + math.Sin(float64(m)*2) }), good, false},
	} {
		w := ruled(t, "[{name: m, "+c.rule+"}]", metric{series: c.series})
		w.runUntil(60 * minute)
		if w.state.Verdict != c.want || strings.Contains(w.state.Message, "set counter: true") != c.asks {
			t.Errorf("%s: got %s (%s), want %s", c.name, w.state.Verdict, w.state.Message, c.want)
		}
	}
}

func TestAStepInWhichASumLosesAPodIsNoZero(t *testing.T) {
	const rule = "[{name: m, query: sum(events_total), counter: true, onMissing: Zero, %s}]"
	often := map[int]float64{}
	for m := 2; m < 40; m += 2 {
		often[m] = 0.7
	}
	for _, c := range []struct {
		name, rule string
		series     []assessment.Series
		want       assessment.Verdict
	}{
		{"twice the errors on pods that keep restarting", "marginPercent: 50", climbing(10, 20, often), assessment.Ineffective},
		{"the same throughput in a rolling update", "higherIsBetter: true", climbing(10, 10, map[int]float64{1: 0.7, 2: 0.7, 3: 0.7, 4: 0.7, 5: 0.7}), assessment.Effective},
	} {
		w := ruled(t, fmt.Sprintf(rule, c.rule), metric{series: c.series})
		if w.runUntil(60 * minute); w.state.Verdict != c.want {
			t.Errorf("%s: got %s (%s), want %s", c.name, w.state.Verdict, w.state.Message, c.want)
		}
	}
}

// A sum over pods falls by one pod's count when that pod goes.
func TestASumOfCountersThatLosesAPodIsNoSpike(t *testing.T) {
	const rule = "[{name: m, query: sum(errors_total), counter: true}]"
	w := ruled(t, rule, metric{series: climbing(1, 1, map[int]float64{3: 0.9, 7: 0.9})})
	if w.runUntil(60 * minute); w.state.Verdict != assessment.Effective {
		t.Errorf("a harmless change is %s (%s)", w.state.Verdict, w.state.Message)
	}

	// Some minutes have no error, so the plain mean is used.
	sum := 5000.0
	w = ruled(t, rule, metric{series: shaped(func(m int) float64 {
		switch {
		case m < 0 && m%10 == -5:
			sum *= 0.9
		case m > 0:
			sum += 10
		case m%4 != 0:
			sum++
		}
		return sum
	})})
	if w.runUntil(60 * minute); w.state.Verdict != assessment.Ineffective {
		t.Errorf("ten times the errors are %s (%s)", w.state.Verdict, w.state.Message)
	}
}
