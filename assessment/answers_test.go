package assessment_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/settle/settle/assessment"
	"github.com/settle/settle/internal/testing/laws"
	"github.com/settle/settle/internal/testing/speed"
	"github.com/settle/settle/internal/times"
)

var gap = math.NaN()

// shaped has a sample for each minute from -60 to 30 at which value gives no gap.
func shaped(value func(minute int) float64) []assessment.Series {
	var s assessment.Series
	for m := -60; m <= 30; m++ {
		if v := value(m); !math.IsNaN(v) {
			s.Samples = append(s.Samples, assessment.Sample{At: t0.Add(time.Duration(m) * minute), Value: v})
		}
	}
	return []assessment.Series{s}
}

// stepped has one value up to the change, and another after it, but for some minutes.
func stepped(before, after float64, except map[int]float64) []assessment.Series {
	return shaped(func(m int) float64 {
		if v, ok := except[m]; ok {
			return v
		}
		if m > 0 {
			return after
		}
		return before
	})
}

func level(before, after float64) []assessment.Series { return stepped(before, after, nil) }

func named(name string, series []assessment.Series) assessment.Series {
	series[0].Name = name
	return series[0]
}

// ruled returns a world with metrics alone, no stabilization, and rules in YAML.
func ruled(t testing.TB, rules string, m metric) *world {
	w := newWorld(t)
	w.facts.Sources, w.policy.StabilizationWindow, w.prometheus = assessment.Sources{Metrics: true}, times.Duration(0), m.answer
	if err := yaml.UnmarshalStrict([]byte(rules), &w.policy.Metrics); err != nil {
		t.Fatal(err)
	}
	return w
}

func TestRules(t *testing.T) {
	inf := math.Inf(1)
	from := func(start int, before, after float64) []assessment.Series {
		return shaped(func(m int) float64 { return map[bool]float64{false: before, true: after}[m >= start] })
	}
	total := func(before, after float64, resetAt int) []assessment.Series {
		sum := 1000.0
		return shaped(func(m int) float64 {
			if m == resetAt {
				sum = 0
			}
			sum += map[bool]float64{false: before, true: after}[m > 0]
			return sum
		})
	}
	everyFifth := func(usual, fifth float64) []assessment.Series {
		return shaped(func(m int) float64 { return map[bool]float64{false: usual, true: fifth}[m%5 == 0] })
	}
	type list = []assessment.Series
	for _, c := range []struct {
		name, rule      string
		series, control list
		want, message   string
	}{
		{"no errors before or after", "", level(0, 0), nil, "10m Effective", "m: 0 before, 0 after (0 to 0), within the limit of 0 (a margin of 50%)"},
		{"errors begin", "", level(0, 2), nil, "5m Ineffective", "0 before, 2 after (2 to 2), past the limit of 0"},
		{"on the margin", "", level(0.1, 0.15), nil, "10m Effective", ""},
		{"past the margin", "", level(100, 151), nil, "5m Ineffective", "limit of 150"},
		{"a margin of 0", "marginPercent: 0", level(100, 101), nil, "5m Ineffective", ""},
		{"negative values", "", level(-100, -40), nil, "5m Ineffective", "limit of -50"},
		{"throughput rises", "higherIsBetter: true", level(100, 900), nil, "10m Effective", "score 1;"},
		{"throughput stops", "higherIsBetter: true", level(100, 0), nil, "5m Ineffective", "limit of 50"},
		{"an absolute margin", "absoluteMargin: 0.01", level(0.001, 0.009), nil, "10m Effective", "limit of 0.011 (a margin of 0.01)"},
		{"the larger margin applies", "absoluteMargin: 1", level(100, 140), nil, "10m Effective", "margin of 50%"},
		{"no worse, but over the maximum", "max: 0.05", level(0.07, 0.07), nil, "5m Ineffective", "past the maximum of 0.05"},
		{"on the maximum, with no past", "max: 0.07", level(gap, 0.07), nil, "10m Effective", ""},
		{"under the minimum", "min: 10, max: 20", level(15, 9), nil, "5m Ineffective", "past the minimum of 10"},
		{"a bound turns the margin off", "max: 9", level(1, 8), nil, "10m Effective", ""},
		{"unless the margin is set", "max: 9, marginPercent: 50", level(1, 8), nil, "5m Ineffective", "limit of 1.5"},

		{"a counter across a reset", "counter: true", total(60, 60, 3), nil, "10m Effective", "1 before, 1 after"},
		{"a reset hides no regression", "counter: true", total(60, 120, 1), nil, "5m Ineffective", "1 before, 2 after"},
		{"a counter that was born with the change", "counter: true, onMissing: Zero", from(4, gap, 7), nil, "30m Inconclusive", "0 before"},

		{"no past", "", level(gap, 1), nil, "30m Inconclusive", "no samples before the change"},
		{"too little past", "", from(-2, gap, 1), nil, "30m Inconclusive", "too few samples before"},
		{"silence", "", level(1, gap), nil, "30m Inconclusive", "no samples after the change"},
		{"silence after a good start", "", from(8, 1, gap), nil, "30m Inconclusive", "no recent samples"},
		{"silence fails on request", "onMissing: Fail", level(1, gap), nil, "10m Ineffective", "no samples after"},
		{"a late first sample does not", "onMissing: Fail", stepped(1, 1, map[int]float64{1: gap, 2: gap, 3: gap}), nil, "10m Effective", ""},
		{"silence is zero on request", "onMissing: Zero", level(1, gap), nil, "10m Effective", "1 before, 0 after"},
		{"so is no series at all", "onMissing: Zero", nil, nil, "10m Effective", ""},
		{"born with the change", "onMissing: Zero", level(gap, 1), nil, "5m Ineffective", ""},
		{"rare samples are not padded with zeros", "onMissing: Zero, max: 2", everyFifth(gap, 3), nil, "20m Ineffective", "3 after"},
		{"rare samples are not silence", "onMissing: Fail", everyFifth(gap, 3), nil, "20m Effective", ""},

		{"infinity on the bad side", "", stepped(1, 1, map[int]float64{2: inf}), nil, "2m Ineffective", "infinite"},
		{"infinity on the good side", "higherIsBetter: true", stepped(1, 1, map[int]float64{2: inf}), nil, "10m Effective", ""},
		{"infinity under a minimum", "min: 0", level(1, -inf), nil, "1m Ineffective", ""},
		{"values that overflow", "", level(math.MaxFloat64, math.MaxFloat64), nil, "30m Inconclusive", ""},
		{"buckets that are still filling", "higherIsBetter: true, marginPercent: 5", stepped(100, 100, map[int]float64{-59: 3, 1: 0, 10: 20}), nil, "10m Effective", "100 before, 100 after"},
		{"one spike", "", stepped(1, 1, map[int]float64{4: 30}), nil, "20m Effective", ""},
		{"a spike in every tenth sample", "", stepped(1, 1, map[int]float64{2: 15, 9: 15, 19: 15}), nil, "30m Inconclusive", ""},
		{"a fault in every fifth minute", "", shaped(func(m int) float64 { return map[bool]float64{false: 1, true: 3.7}[m > 0 && m%5 == 3] }), nil, "30m Inconclusive", ""},
		{"a leak", "", shaped(func(m int) float64 { return 100 + 20*float64(max(m, 0)) }), nil, "Ineffective", ""},

		{"the worst series is named", "", list{named(`{pod="a"}`, level(1, 2)), named(`{pod="b"}`, level(1, 9)), named(`{pod="c"}`, level(9, 1))}, nil,
			"5m Ineffective", `m: {pod="b"}: 1 before, 9 after (9 to 9), past the limit of 1.5 (a margin of 50%); 2 of 3 series are Bad`},
		{"one series is born late", "", list{named("a", level(1, 1)), named("b", level(gap, 1))}, nil, "30m Inconclusive", "m: b: no samples before"},

		{"an incident hits both", "controlQuery: c", level(1, 4), level(10, 40), "10m Effective", "allowing for the control"},
		{"and hides no regression", "controlQuery: c", level(1, 8), level(10, 40), "5m Ineffective", "1 before, 2 after"},
		{"errors begin on both", "controlQuery: c", level(0, 4), level(0, 4), "10m Effective", ""},
		{"a control that improves alone", "controlQuery: c", level(1, 1), level(4, 1), "30m Inconclusive", "only the control moved"},
		{"a bound that both break", "controlQuery: c, max: 2", level(1, 4), level(1, 4), "30m Inconclusive", "as the control may be"},
		{"a bound that the control keeps", "controlQuery: c, max: 2", level(1, 4), level(1, 1), "5m Ineffective", ""},
		{"infinity on both", "controlQuery: c", level(1, inf), level(1, inf), "30m Inconclusive", ""},
		{"a control with no samples", "controlQuery: c, onMissing: Fail", level(1, 4), nil, "30m Inconclusive", "the control has no samples"},
		{"controls are matched by their labels", "controlQuery: c", list{named("a", level(1, 4)), named("b", level(1, 1))},
			list{named("a", level(1, 4)), named("b", level(1, 1))}, "10m Effective", ""},
		{"or else averaged", "controlQuery: c", level(1, 4), list{named("a", level(1, 7)), named("b", level(1, 1))}, "10m Effective", "1 before, 1 after"},

		{"a rule that only scores", "scoreOnly: true", level(1, 9), nil, "10m Effective", "score 0;"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := ruled(t, "[{name: m, "+c.rule+"}]", metric{c.series, c.control})
			w.runUntil(time.Hour)
			got := times.FormatDuration(w.state.FinishedAt.Sub(t0)) + " " + string(w.state.Verdict)
			if got != c.want && string(w.state.Verdict) != c.want || !strings.Contains(w.state.Message, c.message) || w.state.LackedEvidence() {
				t.Errorf("got %s (%s), want %s (%s)", got, w.state.Message, c.want, c.message)
			}
		})
	}
}

func TestRulesTogether(t *testing.T) {
	// Each rule's name picks its metric.
	with := func(rules string, play func(*world)) func(*world) {
		return func(w *world) {
			*w = *ruled(w.t, rules, metric{})
			w.prometheus = func(queries []assessment.Query) (answers []assessment.Answer) {
				for _, q := range queries {
					series := map[string][]assessment.Series{"flat": level(2, 2), "halved": level(2, 1), "worse": level(2, 9), "partial": level(2, 2)}[q.Rule]
					a := metric{series: series}.answer([]assessment.Query{q})[0]
					if q.Rule == "partial" {
						a.Err = errors.New("a store is down")
					}
					if q.Rule != "forgotten" {
						answers = append(answers, a)
					}
				}
				return answers
			}
			if play != nil {
				play(w)
			}
		}
	}
	tell(t, []story{
		{"the score is the mean", "10m Full 0.25 Effective", with("[{name: flat}, {name: halved}]", nil)},
		{"any bad rule fails", "5m Full 0.25 Ineffective", with("[{name: halved}, {name: partial}, {name: worse}]", nil)},
		{"a partial answer is never good", "30m Expired none Inconclusive", with("[{name: flat}, {name: partial}]", nil)},
		{"nor is a missing one zero", "30m Expired none Inconclusive", with("[{name: forgotten, onMissing: Zero}]", nil)},
		{"a rule that only scores neither fails nor delays", "10m Full 0.25 Effective",
			with("[{name: halved}, {name: worse, scoreOnly: true}, {name: partial, scoreOnly: true}]", nil)},
		{"minScore applies where it is set", "10m Full 0 Ineffective", with("[{name: flat}]", func(w *world) { w.policy.MinScore = ptr(assessment.Score(1)) })},
		{"noData does not overrule onMissing", "30m MetricsTimedOut 1 Inconclusive", with("[{name: absent}]", func(w *world) {
			w.policy.NoData, w.facts.Sources.Health = assessment.NoDataIgnore, true
		})},
		{"metrics that hold steady do not confirm an alert", "20m Full 0.583 Effective retries=20", with("[{name: flat}]", func(w *world) {
			w.facts.Sources.Alerts, w.facts.Alerts = true, firing
			w.runUntil(20 * minute)
			w.facts.Alerts = quiet
		})},
		{"a long wait leaves time to gather samples", "29m Full 0 Effective", with("[{name: flat}]", func(w *world) {
			w.policy.StabilizationWindow, w.policy.ValidityWindow = times.Duration(20*minute), times.Duration(27*minute)
		})},
	})
}

func TestQueriesSayExactlyWhatToRead(t *testing.T) {
	w := ruled(t, "[{name: a, query: qa, controlQuery: ca}, {name: b, query: qb, max: 1}]", metric{})
	w.policy.StabilizationWindow = nil
	queries := func() []assessment.Query {
		return w.engine().Queries(w.engine().Wants(w.state, w.observe(assessment.Sources{})))
	}
	if got := queries(); got != nil {
		t.Errorf("while stabilizing: %v", got)
	}
	w.now = 8*minute + 20*second
	before, after := assessment.Range{From: t0.Add(-time.Hour), To: t0}, assessment.Range{From: t0.Add(5 * minute), To: t0.Add(8 * minute)}
	if diff := cmp.Diff([]assessment.Query{
		{Rule: "a", Expression: "qa", Baseline: true, Range: before, Step: minute},
		{Rule: "a", Expression: "qa", Range: after, Step: minute},
		{Rule: "a", Expression: "ca", Control: true, Baseline: true, Range: before, Step: minute},
		{Rule: "a", Expression: "ca", Control: true, Range: after, Step: minute},
		{Rule: "b", Expression: "qb", Range: after, Step: minute},
	}, queries()); diff != "" {
		t.Error(diff)
	}

	for window, step := range map[time.Duration]time.Duration{30 * second: second, 8 * minute: 16 * second, 24 * time.Hour: minute, 2500 * time.Hour: time.Hour} {
		w.policy.ValidityWindow, w.policy.PollInterval, w.policy.StabilizationWindow, w.now = times.Duration(window), times.Duration(second), times.Duration(0), window-1
		for _, q := range queries() {
			if q.Step != step || q.To.Sub(q.From)/q.Step > 10_000 {
				t.Errorf("a window of %v asks for %+v", window, q)
			}
		}
	}
}

func TestAnAnswerFromAMomentAgoCountsAndAnOldOneDoesNot(t *testing.T) {
	w := ruled(t, "[{name: m, onMissing: Zero, higherIsBetter: true}]", metric{series: level(5, 5)})
	wantAt := func(at time.Duration) assessment.Want {
		w.now = at
		return w.engine().Wants(w.state, w.observe(assessment.Sources{}))
	}
	answers := w.prometheus(w.engine().Queries(wantAt(12*minute - second)))
	for at, want := range map[time.Duration]assessment.Finding{12 * minute: assessment.Good, 16 * minute: assessment.Good, 20 * minute: assessment.Unknown} {
		if got := w.engine().ScoreAnswers(wantAt(at), answers); got.Finding != want {
			t.Errorf("at %v: %+v", at, got)
		}
	}
}

func TestBadRuleIsNamed(t *testing.T) {
	for policy, want := range map[string]string{
		`metrics: [{name: a}, {query: up}]`:            "metrics[1].name: Required value",
		`metrics: [{name: a}, {name: a}]`:              `metrics[1].name: Invalid value: "a": is a duplicate`,
		`metrics: [{name: a, min: 2, max: 1.5}]`:       `metrics[0].min: Invalid value: "2": must not be above max (1.5), in the rule "a"`,
		`metrics: [{name: a, max: "1e999"}]`:           "metrics[0].max",
		`metrics: [{name: a, marginPercent: -1}]`:      "metrics[0].marginPercent",
		`metrics: [{name: a, absoluteMargin: -1}]`:     "metrics[0].absoluteMargin",
		`metrics: [{name: a, onMissing: Pass}]`:        "metrics[0].onMissing",
		`{metrics: [{name: a}], validityWindow: 29s}`:  "validityWindow",
		`{metrics: [{name: a}], pollInterval: 16m}`:    "pollInterval",
		"metrics: [" + strings.Repeat("{},", 65) + "]": "metrics: Too many",
	} {
		var p assessment.Policy
		if err := yaml.UnmarshalStrict([]byte(policy), &p); err != nil {
			t.Fatal(err)
		}
		if errs := p.Validate(nil); len(errs) != 1 || !strings.HasPrefix(errs[0].Error(), want) {
			t.Errorf("%s: got %v, want %s", policy, errs, want)
		}
	}
	w := ruled(t, "[{name: m}]", metric{})
	w.facts.Sources = assessment.Sources{Health: true}
	if _, err := w.engine().Step(w.state, w.observe(assessment.Sources{})); err == nil || !strings.HasPrefix(err.Error(), "snapshot.sources.metrics:") {
		t.Errorf("rules that nobody reads gave %v", err)
	}
}

func TestAnyAnswersGiveOneValidReadingInAnyOrder(t *testing.T) {
	laws.Property(t, func(rt *rapid.T) {
		values := rapid.OneOf(rapid.SampledFrom([]float64{0, 1, 1, 2, -1, gap, math.Inf(1), math.MaxFloat64, 5e-324}), rapid.Float64())
		draw := func(label string) (all []assessment.Series) {
			for range rapid.IntRange(0, 3).Draw(rt, label) {
				pattern := rapid.SliceOfN(values, 1, 7).Draw(rt, "values")
				all = append(all, named(pick(rt, "name", "a", "b"), shaped(func(m int) float64 { return pattern[(m+60)%len(pattern)] })))
			}
			return all
		}
		rule := pick(rt, "rule", "", "counter: true", "max: 1, min: 0", "higherIsBetter: true, marginPercent: 100", "absoluteMargin: 1") +
			pick(rt, "control", "", " ,controlQuery: c") + pick(rt, "missing", "", " ,onMissing: Zero")
		w := ruled(t, "[{"+strings.TrimLeft(rule+" ,name: m", " ,")+"}]", metric{draw("series"), draw("controls")})
		w.now = time.Duration(rapid.IntRange(0, 29).Draw(rt, "minute")) * minute
		want := w.engine().Wants(w.state, w.observe(assessment.Sources{}))
		answers := w.prometheus(w.engine().Queries(want))
		got := w.engine().ScoreAnswers(want, answers)

		slices.Reverse(answers)
		for _, a := range answers {
			slices.Reverse(a.Series)
			for i, s := range a.Series {
				a.Series[i].Samples = slices.Clone(s.Samples)
				slices.Reverse(a.Series[i].Samples)
			}
		}
		if again := w.engine().ScoreAnswers(want, answers); again != got {
			rt.Fatalf("%+v, and in reverse %+v", got, again)
		}
		w.reconcile() // Step refuses a reading that is not valid.
	})
}

// looking returns a look at ten series of so many samples, spread over a baseline
// of twice the window and most of the window, and one pass over the same samples.
func looking(b *testing.B, samples int, window time.Duration) (look, pass func()) {
	w := ruled(b, "[{name: m}]", metric{})
	w.policy.ValidityWindow, w.now = times.Duration(window), window-minute
	var m metric
	noise := around(dice{Rand: rand.New(rand.NewPCG(1, 2)), length: 30 * minute}.swing(0.1, 0))
	for i := range 10 {
		s := assessment.Series{Name: strconv.Itoa(i)}
		for j := range samples {
			at := t0.Add(w.now - (2*window+w.now)/time.Duration(samples)*time.Duration(samples-1-j))
			s.Samples = append(s.Samples, assessment.Sample{At: at, Value: noise()})
		}
		m.series = append(m.series, s)
	}
	engine := w.engine()
	want := engine.Wants(w.state, w.observe(assessment.Sources{}))
	answers := m.answer(engine.Queries(want))
	look = func() {
		if r := engine.ScoreAnswers(want, answers); r.Finding != assessment.Good {
			b.Fatal(r)
		}
	}
	pass = func() {
		for _, s := range m.series {
			var before, after float64
			for _, sample := range s.Samples {
				if sample.At.After(t0) {
					after += sample.Value
				} else {
					before += sample.Value
				}
			}
			if before < after {
				b.Fatal(before, after)
			}
		}
	}
	return look, pass
}

func BenchmarkMetricsLook(b *testing.B) {
	// In the long window each of 1,000 samples has a step of its own.
	for _, c := range []struct {
		name           string
		window, longer time.Duration
	}{{"DefaultWindow", 30 * minute, 30 * minute}, {"LongWindow", 334 * minute, 3340 * minute}} {
		look, pass := looking(b, 1000, c.window)
		larger, _ := looking(b, 10_000, c.longer)
		b.Run(c.name, func(b *testing.B) { speed.Within(b, 20, look, pass) })
		b.Run(c.name+"TenTimesTheSamples", func(b *testing.B) { speed.Within(b, 15, larger, look) })
	}
}
