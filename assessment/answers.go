package assessment

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/settle/settle/assessment/internal/stats"
	"github.com/settle/settle/internal/text"
)

// RuleReading is what one rule makes of a change. Its finding and message are
// those of its worst series.
type RuleReading struct {
	Name string
	Reading
	// Series has the worst first.
	Series []SeriesReading
}

// SeriesReading is what a rule makes of one series. The finding Unsettled means
// that the samples do not yet allow Good or Bad.
type SeriesReading struct {
	Name string
	Reading
	// Before and After are the values that were judged, one for each step, with
	// NaN for a gap. They are rates for a counter, and leave out what the
	// control did.
	Before, After []float64
	// Limits are the levels that the margin and the bounds allow.
	Limits []float64

	// excess ranks series by how far they are past their limit. It is the distance as a
	// share of the level plus the limit, and is negative within the limit.
	excess float64
	// latelyPast says that the mean of its last few values is past a limit.
	latelyPast bool
}

// ScoreAnswers judges the answers to [Engine.Queries], in any order, and returns
// the reading for Snapshot.Metrics. It is Bad if any rule is, and Good if all
// are. A query with no answer counts as one that failed.
//
// The score is the mean over the rules. A rule scores its relative improvement, and
// one that has only bounds scores 1 when it is Good.
func (e *Engine) ScoreAnswers(want Want, answers []Answer) Reading {
	rules := e.Explain(want, answers)
	if len(rules) == 0 {
		return Reading{Finding: Unknown, Message: "no metric rule is due"}
	}
	var all, deciding []Reading
	for i, r := range rules {
		r.Message = r.Name + ": " + r.Message
		if all = append(all, r.Reading); !e.rules[i].scoreOnly {
			deciding = append(deciding, r.Reading)
		}
	}
	if len(deciding) == 0 {
		return scoreOnlyReading(all, e.steps(want.After) >= stepsToPass)
	}
	slices.SortStableFunc(deciding, worstFirst)
	return summarize(deciding, all, "rules")
}

// scoreOnlyReading is the reading when every rule is ScoreOnly. It is never Bad.
func scoreOnlyReading(all []Reading, enoughSteps bool) Reading {
	score, ok := meanScore(all)
	switch {
	case !enoughSteps:
		return Reading{Unsettled, score, "gathering samples for the score"}
	case !ok:
		return Reading{Finding: NoData, Message: all[0].Message}
	}
	return Reading{Good, score, "improved by " + score.String()}
}

// Explain returns what lies behind [Engine.ScoreAnswers]: a reading for each rule,
// in the policy's order, and for each of its series.
func (e *Engine) Explain(want Want, answers []Answer) []RuleReading {
	if !e.made() || !want.Metrics {
		return nil
	}
	looks, tests := e.gatherAll(want, answers, maxSteps)
	readings := make([]RuleReading, len(looks))
	for i, look := range looks {
		// There is no look at the deadline, so the last one is a poll interval before it.
		planned := max(e.steps(Range{want.After.From, want.Deadline.Add(-e.poll)}), look.elapsed, 1)
		look.Look = stats.Look{Done: float64(look.elapsed) / float64(planned), Tests: tests}
		readings[i] = look.read()
	}
	return readings
}

// gatherAll returns a look for each rule at the last few steps, and counts their tests.
func (e *Engine) gatherAll(want Want, answers []Answer, few int) (looks []ruleLook, tests int) {
	looks = make([]ruleLook, len(e.rules))
	for i := range looks {
		if looks[i] = e.gather(&e.rules[i], want, answers, few); !e.rules[i].scoreOnly {
			tests += looks[i].tests()
		}
	}
	return looks, max(tests, 1)
}

// ruleLook is one rule at one look.
type ruleLook struct {
	*rule
	stats.Look
	// comparing says that the rule has a margin and a baseline.
	comparing bool
	// elapsed counts the steps that were read since the target settled.
	elapsed int
	step    time.Duration
	// series and controls are sorted by name.
	series, controls []history
	err              error
}

// gather finds a rule's answers, and reads their samples into steps.
func (e *Engine) gather(r *rule, want Want, answers []Answer, few int) ruleLook {
	look := ruleLook{rule: r, comparing: r.comparesAt(want), step: e.step}
	var found []Answer
	// Reading many slow queries takes minutes, so the range may have ended sooner then. After the
	// verdict, when there is no deadline, its start moves too.
	behind, slides := max(e.poll, oldestAnswer*e.step), e.step
	if want.Deadline.IsZero() {
		slides += behind
	}
	for _, q := range e.queriesOf(r, want) {
		i := slices.IndexFunc(answers, func(a Answer) bool {
			return a.Query.Rule == q.Rule && a.Query.Control == q.Control && a.Query.Baseline == q.Baseline &&
				a.Query.To.Sub(q.To).Abs() <= behind && a.Query.From.Sub(q.From) < e.step && q.From.Sub(a.Query.From) < slides
		})
		if i < 0 {
			look.err = errNotSupplied
			return look
		}
		if look.err = answers[i].Err; look.err != nil {
			return look
		}
		if answers[i].Query.To.Before(want.After.To) && !q.Baseline {
			want.After = e.since(want.After.From, answers[i].Query.To)
		}
		found = append(found, answers[i])
	}
	if !look.comparing {
		want.Before = Range{}
	}
	want.After = e.latest(want.After, few)
	look.elapsed = e.steps(want.After)
	look.series = e.histories(r, want, found, false)
	if r.controlQuery != "" {
		look.controls = e.histories(r, want, found, true)
	}
	return look
}

var errNotSupplied = errors.New("a query was not answered")

// histories pairs up the series of the answers by name. It returns at least one,
// which has no samples if no series has any.
func (e *Engine) histories(r *rule, want Want, answers []Answer, control bool) []history {
	type samples struct{ before, after []Sample }
	byName := map[string]samples{}
	join := func(old, more []Sample) []Sample {
		if len(old) == 0 {
			return more
		}
		return slices.Concat(old, more)
	}
	for _, answer := range answers {
		for _, series := range answer.Series {
			switch s := byName[series.Name]; {
			case answer.Query.Control != control:
			case answer.Query.Baseline:
				byName[series.Name] = samples{join(s.before, series.Samples), s.after}
			default:
				byName[series.Name] = samples{s.before, join(s.after, series.Samples)}
			}
		}
	}
	read := func(name string, s samples) history {
		h := history{name: name, before: e.readSide(s.before, want.Before, r.counter, false)}
		fromZero := r.onMissing == MissingZero && h.before.steps.empty()
		h.after = e.readSide(s.after, want.After, r.counter, fromZero)
		return h
	}
	var all []history
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if h := read(name, byName[name]); !h.before.steps.empty() || !h.after.steps.empty() || h.after.plusInf || h.after.minusInf {
			all = append(all, h)
		}
	}
	if len(all) == 0 {
		all = append(all, read("", samples{}))
	}
	for i := range all {
		h := &all[i]
		if r.onMissing == MissingZero {
			every := spacing(h.before.steps, h.after.steps)
			h.before.steps.fillZeros(every)
			h.after.steps.fillZeros(every)
		}
		h.before.steps, h.after.steps = h.before.steps.withoutPartialEnds(), h.after.steps.withoutPartialEnds()
	}
	return all
}

// tests counts the chances that the rule has to fail a look: one for each limit on
// each series.
func (l *ruleLook) tests() int {
	each := len(l.bounds)
	if l.comparing {
		each++
	}
	return each * len(l.series)
}

func (l *ruleLook) read() RuleReading {
	reading := RuleReading{Name: l.name}
	if l.err != nil {
		reading.Reading = Unreadable(l.err)
		return reading
	}
	var meanControl history
	if l.controls != nil {
		meanControl = meanOf(l.controls)
	}
	for _, h := range l.series {
		var control *history
		if l.controls != nil {
			own := controlFor(h.name, l.controls, meanControl)
			control = &own
		}
		reading.Series = append(reading.Series, l.judge(h, control))
	}
	slices.SortStableFunc(reading.Series, func(a, b SeriesReading) int {
		return cmp.Or(worstFirst(a.Reading, b.Reading), cmp.Compare(b.excess, a.excess))
	})
	all := make([]Reading, len(reading.Series))
	for i, s := range reading.Series {
		all[i] = s.Reading
	}
	if name := reading.Series[0].Name; name != "" {
		all[0].Message = text.Clip(name, 128) + ": " + all[0].Message
	}
	reading.Reading = summarize(all, all, "series")
	return reading
}

func worstFirst(a, b Reading) int {
	order := []Finding{Bad, Unknown, NoData, Unsettled, Good}
	return cmp.Compare(slices.Index(order, a.Finding), slices.Index(order, b.Finding))
}

// summarize returns the worst of the deciding readings, which must be the first,
// with the mean score of all the readings.
func summarize(deciding, all []Reading, plural string) Reading {
	worst := deciding[0]
	if worst.scored() {
		worst.Score, _ = meanScore(all)
	}
	alike := 0
	for _, r := range deciding[1:] {
		if r.Finding == worst.Finding {
			alike++
		}
	}
	if alike > 0 {
		worst.Message += fmt.Sprintf("; %d of %d %s are %s", alike+1, len(deciding), plural, worst.Finding)
	}
	worst.Message = text.Message(worst.Message)
	return worst
}

func meanScore(readings []Reading) (Score, bool) {
	var sum, count int64
	for _, r := range readings {
		if r.scored() {
			sum, count = sum+int64(r.Score), count+1
		}
	}
	return Score((sum + count/2) / max(count, 1)), count > 0
}
