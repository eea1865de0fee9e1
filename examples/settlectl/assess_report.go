package main

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/settle/settle/assessment"
	"github.com/settle/settle/internal/times"
)

// assessReport is the verdict of a replay, with the readings of its last look.
type assessReport struct {
	Verdict assessment.Verdict `json:"verdict"`
	After   seconds            `json:"afterSeconds"`
	Metrics []assessFinding    `json:"metrics"`

	recording recording
	state     assessment.State
	lastLook  assessment.Want
	rules     []assessment.RuleReading
}

// assessFinding is about a rule, or about one of its series.
type assessFinding struct {
	Name    string             `json:"name"`
	Finding assessment.Finding `json:"finding"`
	Message string             `json:"message"`
	Series  []assessFinding    `json:"series,omitempty"`
}

func newAssessReport(files recording, state assessment.State, lastLook assessment.Want, rules []assessment.RuleReading) *assessReport {
	r := &assessReport{Verdict: state.Verdict, After: seconds(state.FinishedAt.Sub(state.ChangedAt.Time)), recording: files, state: state, lastLook: lastLook, rules: rules}
	for _, rule := range rules {
		finding := assessFinding{Name: rule.Name, Finding: rule.Finding, Message: rule.Message}
		for _, s := range rule.Series {
			finding.Series = append(finding.Series, assessFinding{Name: s.Name, Finding: s.Finding, Message: s.Message})
		}
		r.Metrics = append(r.Metrics, finding)
	}
	return r
}

func (r *assessReport) fine() bool { return r.Verdict == assessment.Effective }

func (r *assessReport) print(p *printer) {
	for _, rule := range r.rules {
		if len(rule.Series) == 0 {
			p.linef("%s: %s. %s", rule.Name, rule.Finding, rule.Message)
			p.row()
		}
		for _, s := range rule.Series[:min(len(rule.Series), mostShown)] {
			p.linef("%s: %s", strings.TrimSpace(rule.Name+" "+s.Name), s.Finding)
			for _, line := range chart(s) {
				p.row(line)
			}
			p.linef("%s.", s.Message)
			p.row()
		}
		if at := r.recording.sampleTimes(rule.Name); rule.Finding == assessment.NoData && len(at) > 0 {
			first, last := slices.MinFunc(at, time.Time.Compare), slices.MaxFunc(at, time.Time.Compare)
			p.linef("The file for %s has samples from %s to %s.", rule.Name, times.Format(first), times.Format(last))
			p.row()
		}
		if rest := len(rule.Series) - mostShown; rest > 0 {
			p.linef("%s has %d more series, none of them worse; -o json has them all.", rule.Name, rest)
			p.row()
		}
	}
	p.linef("│ is the change, at %s, and ┄ a limit. The last look read until %s.", times.Format(r.state.ChangedAt.Time), times.Format(r.lastLook.After.To))
	if wait := r.state.CheckAt.Sub(r.state.ChangedAt.Time); wait > 0 {
		p.linef("The %v after the change are left out, while the target settles.", seconds(wait))
	}
	if reading := r.state.Readings.Metrics; r.Verdict == assessment.Ineffective && reading.Finding == assessment.Good {
		p.linef("The score of %v is under minScore.", reading.Score)
	}
	p.linef("%s after %v.", r.Verdict, r.After)
}

// chart draws a series' values on each side of the change, and its limits after it.
func chart(s assessment.SeriesReading) []string {
	const height, widest = 8, 90
	perColumn := (len(s.Before)+len(s.After)-1)/widest + 1
	before, after := columns(s.Before, perColumn), columns(s.After, perColumn)
	values := slices.Concat(before, []float64{math.NaN()}, after)
	drawn := slices.DeleteFunc(slices.Concat(values, s.Limits), undrawable)
	if len(drawn) == 0 {
		return nil
	}
	low, high := slices.Min(drawn), slices.Max(drawn)
	// Halves keep the span from overflowing.
	rowOf := func(v float64) int {
		if high/2 == low/2 {
			return 0
		}
		return int(math.Round((high/2 - v/2) / (high/2 - low/2) * (height - 1)))
	}
	rows, labels := make([][]rune, rowOf(low)+1), make([]string, height)
	for i := range rows {
		rows[i] = []rune(strings.Repeat(" ", len(before)) + "│" + strings.Repeat(" ", len(after)))
	}
	labels[0], labels[len(rows)-1] = axisLabel(high), axisLabel(low)
	for _, limit := range slices.DeleteFunc(slices.Clone(s.Limits), undrawable) {
		labels[rowOf(limit)] = axisLabel(limit)
		copy(rows[rowOf(limit)][len(before)+1:], []rune(strings.Repeat("┄", len(after))))
	}
	for x, v := range values {
		if !undrawable(v) {
			rows[rowOf(v)][x] = '•'
		}
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = strings.Repeat(" ", max(9-len(labels[i]), 0)) + labels[i] + " " + string(row)
	}
	return lines
}

func undrawable(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }

// columns averages the values of each column, and gives NaN for one with none.
func columns(values []float64, perColumn int) []float64 {
	var all []float64
	for chunk := range slices.Chunk(values, perColumn) {
		var sum, count float64
		for _, v := range chunk {
			if !undrawable(v) {
				sum, count = sum+v, count+1
			}
		}
		all = append(all, sum/count)
	}
	return all
}

func axisLabel(v float64) string {
	if size := math.Abs(v); size >= 100 && size < 1e8 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}
