package assessment_test

import (
	"flag"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/internal/times"
)

var onlyKind = flag.String("kind", "", "part of the name of the kinds of noise that TestErrorRates is to try")
var trials = flag.Int("trials", 60, "histories for each rate of TestErrorRates; the manual's table takes 500")
var seed = flag.Uint64("seed", 0, "another number draws other histories for the error rates")

// mostWrong is the target for both kinds of wrong verdict, under every kind of noise.
const mostWrong = 0.02

// slack is how far a rate over n histories may miss its target: three standard errors.
func slack(rate float64, n int) float64 { return 3 * math.Sqrt(rate*(1-rate)/float64(n)) }

// factors are a harmless change, one just past the margin, and one three times worse.
var factors = [3]float64{1, 1.55, 3}

// A method gives the verdict on a history.
type method func(testing.TB, kind, metric) assessment.Verdict

// TestErrorRates prints the table of docs/metrics.md when run with -v.
func TestErrorRates(t *testing.T) {
	var table strings.Builder
	var wronglyFailed, wronglyPassed float64
	for _, k := range kinds {
		if !strings.Contains(k.name, *onlyKind) {
			continue
		}
		r := measure(t, k, byEngine)
		wronglyFailed, wronglyPassed = wronglyFailed+r.failsHarmless/float64(len(kinds)), wronglyPassed+r.passesWorse/float64(len(kinds))
		if max(r.failsHarmless, r.passesWorse) > mostWrong+slack(mostWrong, *trials) {
			t.Errorf("%s: too many wrong verdicts: %+v", k.name, r)
		}
		if r.passesHarmless < k.passes-slack(k.passes, *trials) || r.failsBroken < k.catches-slack(k.catches, *trials) {
			t.Errorf("%s: too few verdicts: %+v", k.name, r)
		}
		if testing.Verbose() {
			fmt.Fprintf(&table, "| %s | %v | %v | %v |\n", k.name, r, measure(t, k, byThreshold), measure(t, k, byMannWhitney))
		}
	}
	if max(wronglyFailed, wronglyPassed) > mostWrong {
		t.Errorf("over all kinds, %.3f of harmless changes fail and %.3f of regressions pass", wronglyFailed, wronglyPassed)
	}
	t.Log("\n" + table.String())
}

// Drift comes nearest to the target, so it gets histories enough to tell 3% from 2%.
func TestDriftUnderJitterRarelyHidesARegression(t *testing.T) {
	const histories = 2000
	for _, name := range []string{"Slow swings under jitter", "A trend of up to 20% an hour"} {
		k := kinds[slices.IndexFunc(kinds, func(k kind) bool { return k.name == name })]
		if passed := verdicts(t, k, byEngine, 1, histories)[assessment.Effective]; passed > mostWrong+slack(mostWrong, histories) {
			t.Errorf("%s: %.1f%% of regressions pass", name, 100*passed)
		}
	}
}

type rates struct{ failsHarmless, passesWorse, passesHarmless, failsBroken float64 }

func (r rates) String() string {
	return fmt.Sprintf("%.1f / %.1f | %.0f / %.0f", 100*r.failsHarmless, 100*r.passesWorse, 100*r.passesHarmless, 100*r.failsBroken)
}

func measure(t *testing.T, k kind, judge method) rates {
	var shares [len(factors)]map[assessment.Verdict]float64
	for i := range factors {
		shares[i] = verdicts(t, k, judge, i, *trials)
	}
	return rates{shares[0][assessment.Ineffective], shares[1][assessment.Effective], shares[0][assessment.Effective], shares[2][assessment.Ineffective]}
}

// verdicts gives the share of each verdict on histories with one of the factors.
func verdicts(t *testing.T, k kind, judge method, factor, histories int) map[assessment.Verdict]float64 {
	d := diceFor(k, factor)
	shares := map[assessment.Verdict]float64{}
	for range histories {
		shares[judge(t, k, k.draw(d, factors[factor]))] += 1 / float64(histories)
	}
	return shares
}

func diceFor(k kind, factor int) dice {
	name := fnv.New64a()
	fmt.Fprint(name, k.name)
	return dice{Rand: rand.New(rand.NewPCG(name.Sum64()+*seed, uint64(factor))), length: 30 * minute}
}

func byEngine(t testing.TB, k kind, m metric) assessment.Verdict { return assess(t, k, m).Verdict }

func engineFor(t testing.TB, k kind, now *time.Time) *assessment.Engine {
	k.rule.Name = "m"
	policy := assessment.Policy{StabilizationWindow: times.Duration(0), Metrics: []assessment.MetricRule{k.rule}}
	engine, err := assessment.New(policy, settle.ClockFunc(func() time.Time { return *now }))
	if err != nil {
		t.Fatal(err)
	}
	return engine
}

func assess(t testing.TB, k kind, m metric) assessment.State {
	now := t0
	engine := engineFor(t, k, &now)
	var d assessment.Decision
	var err error
	for ; err == nil && d.State.Verdict == ""; now = now.Add(minute) {
		snapshot := assessment.Snapshot{Owner: "uid", Change: assessment.Change{Revision: "v2"}, Sources: assessment.Sources{Metrics: true}}
		want := engine.Wants(d.State, snapshot)
		snapshot.Metrics = engine.ScoreAnswers(want, m.answer(engine.Queries(want)))
		d, err = engine.Step(d.State, snapshot)
	}
	if err != nil {
		t.Fatal(err)
	}
	return d.State
}

// answer gives each query the samples in its range, and no others.
func (m metric) answer(queries []assessment.Query) []assessment.Answer {
	answers := make([]assessment.Answer, len(queries))
	for i, q := range queries {
		source := m.series
		if q.Control {
			source = m.control
		}
		answers[i].Query = q
		for _, s := range source {
			for len(s.Samples) > 0 && s.Samples[0].At.Before(q.From) {
				s.Samples = s.Samples[1:]
			}
			for len(s.Samples) > 0 && s.Samples[len(s.Samples)-1].At.After(q.To) {
				s.Samples = s.Samples[:len(s.Samples)-1]
			}
			answers[i].Series = append(answers[i].Series, s)
		}
	}
	return answers
}

// sides returns a series' values, or a counter's increases, such that higher is worse.
func sides(k kind, s assessment.Series) (before, after []float64) {
	for i, sample := range s.Samples[1:] {
		v := sample.Value
		if last := s.Samples[i].Value; k.rule.Counter && v >= last {
			v -= last
		}
		if k.rule.HigherIsBetter {
			v = 1 / v
		}
		if !sample.At.After(t0) {
			before = append(before, v)
		} else if sample.At.Before(t0.Add(30 * minute)) {
			after = append(after, v)
		}
	}
	return before, after
}

// byThreshold fails at any of the first ten samples that is past the margin.
func byThreshold(_ testing.TB, k kind, m metric) assessment.Verdict {
	for _, s := range m.series {
		before, after := sides(k, s)
		var mean float64
		for _, v := range before {
			mean += v / float64(len(before))
		}
		for _, v := range after[:min(len(after), 10)] {
			if v > mean+math.Abs(mean)/2 {
				return assessment.Ineffective
			}
		}
	}
	return assessment.Effective
}

// byMannWhitney fails at the first look at which the samples after rank higher
// than those before, at a one-sided 2%, and passes if there is none.
func byMannWhitney(_ testing.TB, k kind, m metric) assessment.Verdict {
	for _, s := range m.series {
		before, after := sides(k, s)
		ties := map[float64]float64{}
		var wins, tied float64
		see := func(v float64) {
			tied += 3 * ties[v] * (ties[v] + 1)
			ties[v]++
		}
		for _, v := range before {
			see(v)
		}
		for i, v := range after {
			for _, old := range before {
				if v > old {
					wins++
				} else if v == old {
					wins += 0.5
				}
			}
			see(v)
			b, a := float64(len(before)), float64(i+1)
			if variance := a * b / 12 * (a + b + 1 - tied/((a+b)*(a+b-1))); i >= 3 && wins-a*b/2 > 2.054*math.Sqrt(variance) {
				return assessment.Ineffective
			}
		}
	}
	return assessment.Effective
}
