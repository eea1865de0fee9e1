package assessment_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/settle/settle/assessment"
)

// soak assesses a change and then watches it, as package delivery does. The soak ends at the first
// look after its time that gives no cause for doubt, or is Inconclusive half an hour later.
func soak(t testing.TB, k kind, m metric, length time.Duration) assessment.Verdict {
	state := assess(t, k, m)
	now := state.FinishedAt.Time
	engine := engineFor(t, k, &now)
	for end := now.Add(length); state.Verdict == assessment.Effective; now = now.Add(minute) {
		want := engine.WantsToWatch(state)
		switch finding := engine.Watch(want, m.answer(engine.Queries(want))).Finding; {
		case finding == assessment.Bad:
			return assessment.Ineffective
		case finding == assessment.Good && !now.Before(end):
			return assessment.Effective
		case now.After(end.Add(30 * minute)):
			return assessment.Inconclusive
		}
	}
	return state.Verdict
}

// soaks gives the share of each verdict with a soak of an hour. The factor applies from the 45th minute on.
func soaks(t *testing.T, k kind, factor float64, histories int) map[assessment.Verdict]float64 {
	d, shares := diceFor(k, int(10*factor)), map[assessment.Verdict]float64{}
	d.length, d.onset = 125*minute, 45*minute
	for range histories {
		shares[soak(t, k, k.draw(d, factor), time.Hour)] += 1 / float64(histories)
	}
	return shares
}

// TestErrorRatesWithASoak prints its table of docs/metrics.md when run with -v.
func TestErrorRatesWithASoak(t *testing.T) {
	histories := *trials
	if !testing.Verbose() {
		histories /= 4 // A soak has several times the looks.
	}
	var table strings.Builder
	var wronglyFailed float64
	for _, k := range kinds {
		if !strings.Contains(k.name, *onlyKind) {
			continue
		}
		harmless, broken := soaks(t, k, 1, histories), soaks(t, k, 3, histories)
		failed := harmless[assessment.Ineffective]
		if wronglyFailed += failed / float64(len(kinds)); failed > mostWrong+slack(mostWrong, histories) {
			t.Errorf("%s: %.1f%% of harmless changes fail", k.name, 100*failed)
		}
		if passed := broken[assessment.Effective]; k.catches > 0 && passed > 0.05+slack(0.05, histories) {
			t.Errorf("%s: %.1f%% of changes pass that turn three times worse in their soak", k.name, 100*passed)
		}
		fmt.Fprintf(&table, "| %s | %.1f / %.1f | %.0f / %.0f |\n", k.name,
			100*failed, 100*broken[assessment.Effective], 100*harmless[assessment.Effective], 100*broken[assessment.Ineffective])
	}
	if wronglyFailed > mostWrong {
		t.Errorf("over all kinds, %.3f of harmless changes fail", wronglyFailed)
	}
	t.Log("\n" + table.String())
}

func TestARiseInTheLastMinuteKeepsASoakFromEnding(t *testing.T) {
	for _, name := range []string{"10% noise", "A maximum, and no baseline", "60 events a minute"} {
		k := kinds[slices.IndexFunc(kinds, func(k kind) bool { return k.name == name })]
		d := diceFor(k, 0)
		d.length, d.onset = 2*time.Hour, 39*minute
		if verdict := soak(t, k, k.draw(d, 100), 30*minute); verdict != assessment.Ineffective {
			t.Errorf("%s: the change is %s", name, verdict)
		}
	}
}

func TestAMetricThatVanishesInASoakIsNotGood(t *testing.T) {
	k := kinds[0]
	d := diceFor(k, 0)
	d.length = 20 * minute
	if verdict := soak(t, k, k.draw(d, 1), 30*minute); verdict != assessment.Inconclusive {
		t.Errorf("the change is %s", verdict)
	}
}

func TestASoakDoesNotEndWhileItsLatestSamplesAreMissing(t *testing.T) {
	k := kinds[0]
	d := diceFor(k, 0)
	d.length = 2 * 60 * minute
	passed := assess(t, k, k.draw(d, 1))

	// The same history ends a minute after the verdict, and the soak seven minutes after that.
	m := k.draw(diceFor(k, 0), 1)
	for i, s := range m.series {
		for s.Samples[len(s.Samples)-1].At.After(passed.FinishedAt.Add(minute)) {
			s.Samples = s.Samples[:len(s.Samples)-1]
		}
		m.series[i] = s
	}
	if verdict := soak(t, k, m, 8*minute); verdict != assessment.Inconclusive {
		t.Errorf("the change is %s", verdict)
	}
}
