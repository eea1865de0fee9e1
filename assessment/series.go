package assessment

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/settle/settle/assessment/internal/stats"
)

// judge applies the rule to one series, whose control may be nil.
func (l *ruleLook) judge(h history, control *history) SeriesReading {
	s := SeriesReading{Name: h.name, Before: h.before.steps, After: h.after.steps}
	switch {
	case !l.comparing && len(l.bounds) == 0:
		s.Reading = Reading{Good, maxScore, "no revision has worked here yet, so there is nothing to compare with"}
		return s
	case l.infinite(h) && control != nil && l.infinite(*control):
		s.Reading = Reading{Finding: Unsettled, Message: "a sample is infinite, and so is one of the control"}
		return s
	case l.infinite(h):
		s.Reading, s.excess = Reading{Finding: Bad, Message: "a sample is infinite"}, 1
		return s
	}
	if gap := l.gap(h); gap != "" {
		s.Reading = Reading{Finding: NoData, Message: gap}
		if l.onMissing == MissingFail && l.elapsed >= stepsToPass {
			s.Finding = Bad
		}
		return s
	}
	if control != nil && l.gap(*control) != "" {
		s.Reading = Reading{Finding: NoData, Message: "the control has " + l.gap(*control)}
		return s
	}

	var tests []test
	if l.comparing {
		var t test
		t, s.Before, s.After = l.compare(h, control)
		tests = append(tests, t)
	}
	for _, b := range l.bounds {
		tests = append(tests, l.checkBound(b, h, control))
	}
	for _, t := range tests {
		s.Limits, s.latelyPast = append(s.Limits, t.limits...), s.latelyPast || t.latelyPast
	}
	worst := slices.MinFunc(tests, func(a, b test) int {
		return cmp.Or(worstFirst(a.Reading, b.Reading), cmp.Compare(b.excess, a.excess))
	})
	s.Reading, s.excess = worst.Reading, worst.excess
	if l.comparing {
		s.Score = tests[0].Score
	}
	if s.Finding == Good && h.after.steps.silence() > spacing(h.before.steps, h.after.steps)+1 {
		s.Finding, s.Message = Unsettled, "the latest samples are missing; until then, "+s.Message
	}
	s.Reading = l.checkForTotal(h, s.Reading)
	return s
}

// infinite reports whether the series went to infinity on a side that the rule limits.
func (l *ruleLook) infinite(h history) bool {
	seen := func(worse stats.Direction) bool {
		return worse == stats.Up && h.after.plusInf || worse == stats.Down && h.after.minusInf
	}
	return l.comparing && seen(l.margin.Worse) || slices.ContainsFunc(l.bounds, func(b bound) bool { return seen(b.worse) })
}

// gap says which samples are missing, if any.
func (l *ruleLook) gap(h history) string {
	switch silence := h.after.steps.silence(); {
	case l.comparing && h.before.steps.empty():
		return "no samples before the change"
	case silence < stepsToPass || silence < 2*spacing(h.before.steps, h.after.steps):
		return ""
	case h.after.steps.empty():
		return "no samples after the change"
	}
	return "no recent samples"
}

// A test is one limit, tried on one series.
type test struct {
	Reading
	// limits is empty until there are samples enough to try it.
	limits     []float64
	excess     float64
	latelyPast bool
}

// compare tests the margin, and returns the values that it used.
func (l *ruleLook) compare(h history, control *history) (_ test, before, after steps) {
	before, after = h.before.steps, h.after.steps
	if control != nil {
		before, after = h.correctedFor(*control)
	}
	run := func(before, after steps) stats.Result {
		size := batchSize(before, after)
		return stats.Compare(before.values(size), after.values(size), l.margin, l.Look)
	}
	switch {
	case l.tooFew(after):
		return tooFewSamples(after), before, after
	case before.count() < stats.MinValues:
		return test{Reading: Reading{Finding: NoData, Message: "too few samples before the change"}}, before, after
	}
	r := run(before, after)
	margin := figure(100*l.margin.Share) + "%"
	if l.margin.Absolute > l.margin.Share*math.Abs(r.Before) {
		margin = figure(l.margin.Absolute)
	}
	t := l.conclude(r, after, l.margin.Worse, fmt.Sprintf("limit of %s (a margin of %s)", figure(r.Limit), margin))
	t.Score, t.Message = gain(r.Before, r.After, l.margin.Worse == stats.Down), figure(r.Before)+" before, "+t.Message
	if control != nil {
		t.Message += ", allowing for the control"
		if t.Finding == Bad && run(h.before.steps, h.after.steps).Outcome == stats.Within {
			t.Finding, t.Message = Unsettled, "only the control moved: "+t.Message
		}
	}
	return t, before, after
}

// checkBound tests a minimum or a maximum. The change is not blamed for a bound that
// its control may be breaking too.
func (l *ruleLook) checkBound(b bound, h history, control *history) test {
	run := func(after steps) stats.Result {
		return stats.Bound(after.values(batchSize(after)), b.limit, b.worse, l.Look)
	}
	after := h.after.steps
	if l.tooFew(after) {
		return tooFewSamples(after)
	}
	t := l.conclude(run(after), after, b.worse, b.name+" of "+figure(b.limit))
	if t.Finding == Good {
		t.Score = maxScore
	}
	if t.Finding == Bad && control != nil {
		if others := control.after.steps; l.tooFew(others) || float64(b.worse)*(average(others)-b.limit) > 0 {
			t.Finding, t.Message = Unsettled, t.Message+", as the control may be"
		}
	}
	return t
}

func (l *ruleLook) tooFew(after steps) bool {
	return l.elapsed < stepsToFail || after.count() < stats.MinValues
}

func tooFewSamples(after steps) test {
	return test{Reading: Reading{Finding: Unsettled, Message: fmt.Sprintf("too few samples after the change (%d)", after.count())}}
}

// conclude turns a statistical result into a finding and a message.
func (l *ruleLook) conclude(r stats.Result, after steps, worse stats.Direction, limit string) test {
	t := test{Reading: Reading{Finding: Unsettled}, limits: []float64{r.Limit}}
	if r.After != r.Limit {
		t.excess = float64(worse) * (r.After - r.Limit) / (math.Abs(r.After) + math.Abs(r.Limit))
	}
	const lately = 3
	values := after.values(1)
	t.latelyPast = float64(worse)*(average(values[max(len(values)-lately, 0):])-r.Limit) > 1e-12*math.Abs(r.Limit)
	relation := "not yet clear of"
	switch {
	case r.Outcome == stats.Beyond:
		t.Finding, relation = Bad, "past"
	case r.Outcome == stats.Within && l.elapsed >= stepsToPass:
		t.Finding, relation = Good, "within"
	case r.Outcome == stats.Within:
		relation = "so far within"
	case r.Limit < r.Low || r.Limit > r.High:
		relation = "but with spikes that lift the mean past"
	}
	t.Message = fmt.Sprintf("%s after (%s to %s), %s the %s", figure(r.After), figure(r.Low), figure(r.High), relation, limit)
	return t
}

// batchSize returns how many steps to average into one value. A long window then
// gives the test about as many values as the default window does, for which its
// error rates are measured.
func batchSize(sides ...steps) int {
	fewest := math.MaxInt
	for _, s := range sides {
		fewest = min(fewest, s.count())
	}
	return fewest / stepsPerWindow
}

// figure writes about three significant digits.
func figure(v float64) string {
	if size := math.Abs(v); size >= 100 && size < 1e9 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}
