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
	s := SeriesReading{Name: h.name, Before: h.before, After: h.after}
	switch gap := l.gap(h); {
	case !l.comparing && len(l.bounds) == 0:
		s.Reading = Reading{Good, maxScore, "no revision has worked here yet, so there is nothing to compare with"}
	case l.infinite(h) && control != nil && l.infinite(*control):
		s.Finding, s.Message = Unsettled, "a sample is infinite, and so is one of the control"
	case l.infinite(h):
		s.Finding, s.Message, s.excess = Bad, "a sample is infinite", 1
	case gap != "" && l.OnMissing == MissingFail && l.elapsed >= stepsToPass:
		s.Finding, s.Message = Bad, gap
	case gap != "":
		s.Finding, s.Message = NoData, gap
	case control != nil && l.gap(*control) != "":
		s.Finding, s.Message = NoData, "the control has "+l.gap(*control)
	default:
		l.tryLimits(&s, h, control)
	}
	return s
}

// tryLimits tests the margin and each bound, and gives s the worst of their readings.
func (l *ruleLook) tryLimits(s *SeriesReading, h history, control *history) {
	var tests []SeriesReading
	if l.comparing {
		if control != nil {
			s.Before, s.After = h.correctedFor(*control)
		}
		tests = append(tests, l.checkMargin(s.Before, s.After, h, control))
	}
	for _, b := range l.bounds {
		tests = append(tests, l.checkBound(b, h.after, control))
	}
	for _, t := range tests {
		s.Limits, s.latelyPast = append(s.Limits, t.Limits...), s.latelyPast || t.latelyPast
	}
	worst := slices.MinFunc(tests, worstSeriesFirst)
	s.Reading, s.excess = worst.Reading, worst.excess
	if l.comparing {
		s.Score = tests[0].Score
	}
	if s.silent = h.after.silence() > spacing(h.before, h.after)+1; s.silent && s.Finding == Good {
		s.Finding, s.Message = Unsettled, "the latest samples are missing; until then, "+s.Message
	}
	s.Reading = l.checkForTotal(h, s.Reading)
}

func worstSeriesFirst(a, b SeriesReading) int {
	return cmp.Or(worstFirst(a.Reading, b.Reading), cmp.Compare(b.excess, a.excess))
}

// infinite reports whether the series went to infinity on a side that the rule limits.
func (l *ruleLook) infinite(h history) bool {
	return l.comparing && slices.Contains(h.infinite, l.margin.Worse) ||
		slices.ContainsFunc(l.bounds, func(b bound) bool { return slices.Contains(h.infinite, b.worse) })
}

// gap says which samples are missing, if any.
func (l *ruleLook) gap(h history) string {
	switch silence := h.after.silence(); {
	case l.comparing && h.before.empty():
		return "no samples before the change"
	case silence < stepsToPass || silence < 2*spacing(h.before, h.after):
		return ""
	case h.after.empty():
		return "no samples after the change"
	}
	return "no recent samples"
}

// checkMargin tests the margin on before and after, which are the steps of h once the
// control, if there is one, has been allowed for.
func (l *ruleLook) checkMargin(before, after steps, h history, control *history) SeriesReading {
	run := func(before, after steps) stats.Result {
		size := batchSize(min(before.count(), after.count()))
		return stats.Compare(before.values(size), after.values(size), l.margin, l.Look)
	}
	switch {
	case l.tooFew(after):
		return tooFewSamples(after)
	case before.count() < stats.MinValues:
		return SeriesReading{Reading: Reading{Finding: NoData, Message: "too few samples before the change"}}
	}
	r := run(before, after)
	margin := figure(100*l.margin.Share) + "%"
	if l.margin.Absolute > l.margin.Share*math.Abs(r.Before) {
		margin = figure(l.margin.Absolute)
	}
	t := l.conclude(r, after, l.margin.Worse, fmt.Sprintf("limit of %s (a margin of %s)", figure(r.Limit), margin))
	t.Score, t.Message = gain(r.Before, r.After, float64(l.margin.Worse)), figure(r.Before)+" before, "+t.Message
	if control != nil {
		t.Message += ", allowing for the control"
		if t.Finding == Bad && run(h.before, h.after).Outcome == stats.Within {
			t.Finding, t.Message = Unsettled, "only the control moved: "+t.Message
		}
	}
	return t
}

// checkBound tests a minimum or a maximum. The change is not blamed for a bound that
// its control may be breaking too.
func (l *ruleLook) checkBound(b bound, after steps, control *history) SeriesReading {
	if l.tooFew(after) {
		return tooFewSamples(after)
	}
	r := stats.Bound(after.values(batchSize(after.count())), b.limit, b.worse, l.Look)
	t := l.conclude(r, after, b.worse, b.name+" of "+figure(b.limit))
	if t.Finding == Good {
		t.Score = maxScore
	}
	if t.Finding == Bad && control != nil && (l.tooFew(control.after) || float64(b.worse)*(average(control.after)-b.limit) > 0) {
		t.Finding, t.Message = Unsettled, t.Message+", as the control may be"
	}
	return t
}

func (l *ruleLook) tooFew(after steps) bool {
	return l.elapsed < stepsToFail || after.count() < stats.MinValues
}

func tooFewSamples(after steps) SeriesReading {
	return SeriesReading{Reading: Reading{Finding: Unsettled, Message: fmt.Sprintf("too few samples after the change (%d)", after.count())}}
}

// conclude turns a statistical result into a finding and a message.
func (l *ruleLook) conclude(r stats.Result, after steps, worse stats.Direction, limit string) SeriesReading {
	t := SeriesReading{Reading: Reading{Finding: Unsettled}, Limits: []float64{r.Limit}}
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

// batchSize returns how many of count steps to average into one value. A long
// window then gives the test about as many values as the default window does, for which
// its error rates are measured.
func batchSize(count int) int { return count / stepsPerWindow }

// figure writes about three significant digits.
func figure(v float64) string {
	if size := math.Abs(v); size >= 100 && size < 1e9 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}
