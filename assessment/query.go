package assessment

import "time"

// Metrics are read in steps of time: a minute, unless the validity window is
// very short or very long.
const (
	stepsPerWindow = 30
	// stepsToFail and stepsToPass are the steps that must have gone by before a rule is
	// Bad or Good, however clear the samples are. That keeps a brief spike from failing
	// a change, and a fault that comes and goes from passing it.
	stepsToFail = 5
	stepsToPass = 10
	// oldestAnswer is how many steps an answer may be behind the look at which it is judged.
	oldestAnswer = 5
	// maxSteps keeps a query under Prometheus's limit of 11,000 points.
	maxSteps = 10_000
)

func stepFor(validity time.Duration) time.Duration {
	step := min(validity/stepsPerWindow, max(time.Minute, validity/(maxSteps/4)))
	return max(step.Truncate(time.Second), time.Second)
}

// Range is a span of time.
type Range struct{ From, To time.Time }

func (r Range) length() time.Duration { return r.To.Sub(r.From) }

// steps returns the number of whole steps in a range.
func (e *Engine) steps(r Range) int { return int(min(max(r.length()/e.step, 0), maxSteps)) }

// since returns the whole steps from one time until another, or the last maxSteps of them.
func (e *Engine) since(from, until time.Time) Range {
	return e.latest(Range{From: from, To: from.Add(max(until.Sub(from), 0).Truncate(e.step))}, maxSteps)
}

// latest returns the last few steps of a range.
func (e *Engine) latest(r Range, few int) Range {
	return Range{From: r.To.Add(-time.Duration(min(few, e.steps(r))) * e.step), To: r.To}
}

// Query asks for the samples of one rule at From, From+Step and so on until To,
// as Prometheus's query_range gives them. Samples at other times will do too.
type Query struct {
	// Rule is the rule's name.
	Rule string
	// Expression is the rule's Query, or its ControlQuery if Control is set.
	Expression string
	Control    bool
	// Baseline is set for the range before the change. That answer stays the
	// same from look to look, so it may be cached.
	Baseline bool
	Range
	Step time.Duration
}

// Answer is the result of a query.
type Answer struct {
	Query Query
	// Series are told apart by Name, which should give their labels. Only Name
	// and Samples are read.
	Series []Series
	// Err says that the query failed, or that its result is not whole. The rule
	// is then neither good nor bad.
	Err error
}

// Queries returns what to read for [Engine.ScoreAnswers]: for each of the
// policy's rules, the time since the target settled and, if the rule needs
// them, the baseline and the control. It is empty unless want.Metrics is set.
//
// A step is a minute, or a thirtieth of ValidityWindow if that is less. It is longer
// if ValidityWindow is over 41 hours. A value of NaN counts as no sample. A first or last
// value that is under 80% of all those between is left out, since it may be a bucket
// that was only partly filled.
func (e *Engine) Queries(want Want) []Query {
	if !e.made() || !want.Metrics {
		return nil
	}
	var queries []Query
	for _, r := range e.rules {
		queries = append(queries, e.queriesOf(r, want)...)
	}
	return queries
}

func (e *Engine) queriesOf(r rule, want Want) []Query {
	queries := []Query{
		{Rule: r.Name, Expression: r.Query, Baseline: true, Range: want.Before, Step: e.step},
		{Rule: r.Name, Expression: r.Query, Range: want.After, Step: e.step},
	}
	if !r.comparesAt(want) {
		queries = queries[1:]
	}
	if r.ControlQuery != "" {
		for _, q := range queries {
			q.Control, q.Expression = true, r.ControlQuery
			queries = append(queries, q)
		}
	}
	return queries
}

// comparesAt reports whether the rule has a margin and there is a baseline.
func (r rule) comparesAt(want Want) bool { return r.compares && !want.Before.To.IsZero() }
