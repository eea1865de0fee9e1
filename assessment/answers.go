package assessment

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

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
	// silent says that its latest samples are missing.
	silent bool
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
		if all = append(all, r.Reading); !e.rules[i].ScoreOnly {
			deciding = append(deciding, r.Reading)
		}
	}
	switch score, scored := meanScore(all); {
	case len(deciding) > 0:
		slices.SortStableFunc(deciding, worstFirst)
		return summarize(deciding, all, "rules")
	// Every rule is ScoreOnly, so the reading is never Bad.
	case e.steps(want.After) < stepsToPass:
		return Reading{Unsettled, score, "gathering samples for the score"}
	case !scored:
		return Reading{Finding: NoData, Message: all[0].Message}
	default:
		return Reading{Good, score, "improved by " + score.String()}
	}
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

// gatherAll returns a look for each rule at the last few steps. It also counts the tests
// that can fail the change: one for each limit on each series.
func (e *Engine) gatherAll(want Want, answers []Answer, few int) (looks []ruleLook, tests int) {
	for _, r := range e.rules {
		look := e.gather(r, want, answers, few)
		limits := len(r.bounds)
		if look.comparing {
			limits++
		}
		if looks = append(looks, look); !r.ScoreOnly {
			tests += limits * len(look.series)
		}
	}
	return looks, max(tests, 1)
}

// ruleLook is one rule at one look.
type ruleLook struct {
	rule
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
func (e *Engine) gather(r rule, want Want, answers []Answer, few int) ruleLook {
	look := ruleLook{rule: r, comparing: r.comparesAt(want), step: e.step}
	// Each answer is the baseline or the time since, of the rule's query or of its control.
	type part struct{ control, baseline bool }
	found := map[part]Answer{}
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
			look.err = errors.New("a query was not answered")
			return look
		}
		if look.err = answers[i].Err; look.err != nil {
			return look
		}
		if answers[i].Query.To.Before(want.After.To) && !q.Baseline {
			want.After = e.since(want.After.From, answers[i].Query.To)
		}
		found[part{q.Control, q.Baseline}] = answers[i]
	}
	if !look.comparing {
		want.Before = Range{}
	}
	want.After = e.latest(want.After, few)
	look.elapsed = e.steps(want.After)
	look.series = e.histories(r, want, found[part{baseline: true}], found[part{}])
	if r.ControlQuery != "" {
		look.controls = e.histories(r, want, found[part{control: true, baseline: true}], found[part{control: true}])
	}
	return look
}

// histories pairs up the series of two answers by name. It returns at least one,
// which has no samples if no series has any.
func (e *Engine) histories(r rule, want Want, baseline, since Answer) []history {
	before, after := baseline.samplesByName(), since.samplesByName()
	read := func(name string) (h history, found bool) {
		was := e.readSteps(before[name], want.Before, r.Counter, false)
		is := e.readSteps(after[name], want.After, r.Counter, r.OnMissing == MissingZero && was.empty())
		found = !was.empty() || !is.empty() || len(is.infinite) > 0
		if r.OnMissing == MissingZero {
			every := spacing(was.steps, is.steps)
			was.fillZeros(every)
			is.fillZeros(every)
		}
		was.dropPartialEnds()
		is.dropPartialEnds()
		return history{name, was.steps, is.steps, is.infinite}, found
	}
	var all []history
	for _, name := range sets.List(sets.KeySet(before).Union(sets.KeySet(after))) {
		if h, found := read(name); found {
			all = append(all, h)
		}
	}
	if len(all) == 0 {
		h, _ := read("")
		all = append(all, h)
	}
	return all
}

// samplesByName joins the series that share a name, and copies no others.
func (a Answer) samplesByName() map[string][]Sample {
	byName := map[string][]Sample{}
	for _, s := range a.Series {
		byName[s.Name] = append(slices.Clip(s.Samples), byName[s.Name]...)
	}
	return byName
}

func (l *ruleLook) read() RuleReading {
	if l.err != nil {
		return RuleReading{Name: l.Name, Reading: Unreadable(l.err)}
	}
	reading, meanControl := RuleReading{Name: l.Name}, meanOf(l.controls)
	for _, h := range l.series {
		reading.Series = append(reading.Series, l.judge(h, controlFor(h.name, l.controls, meanControl)))
	}
	slices.SortStableFunc(reading.Series, worstSeriesFirst)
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
	alike := slices.DeleteFunc(slices.Clone(deciding), func(r Reading) bool { return r.Finding != worst.Finding })
	if len(alike) > 1 {
		worst.Message += fmt.Sprintf("; %d of %d %s are %s", len(alike), len(deciding), plural, worst.Finding)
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
