package main

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/internal/document"
	"github.com/settle/settle/internal/times"
)

// maxLooks keeps a replay from taking more than a few seconds.
const maxLooks = 2000

func assessCommand(flags *flag.FlagSet) action {
	changedAt := flags.String("changed-at", "", "`time` at which the change landed, in RFC 3339 or Unix seconds (required)")
	policyFile := flags.String("f", "", "`file` with an assessment policy; a name with no rule gets the defaults")
	return func(in *input, arguments []string) (report, error) {
		at, err := parseChangedAt(*changedAt)
		if err != nil {
			return nil, err
		}
		var policy assessment.Policy
		if *policyFile != "" {
			if policy, err = decodeFile(in, *policyFile, decodeAssessmentPolicy); err != nil {
				return nil, err
			}
		}
		recording, err := readRecording(in, &policy, arguments)
		if err != nil {
			return nil, err
		}
		return recording.replay(policy, at)
	}
}

func parseChangedAt(value string) (time.Time, error) {
	const example = "such as 2027-01-15T08:00:00Z"
	if value == "" {
		return time.Time{}, errors.New("--changed-at is required; give the time at which the change landed, " + example)
	}
	at, err := time.Parse(time.RFC3339, value)
	if unix, notUnix := strconv.ParseInt(value, 10, 64); notUnix == nil {
		at, err = time.Unix(unix, 0), nil
	}
	if err != nil || at.Unix() < 0 || at.Year() > 9000 {
		return at, fmt.Errorf("--changed-at %q: must be Unix seconds or a time with a zone, %s", value, example)
	}
	return at.UTC().Truncate(time.Second), nil
}

func decodeAssessmentPolicy(data []byte) (policy assessment.Policy, err error) {
	documents, err := document.Parse(data)
	if err != nil {
		return policy, err
	}
	if len(documents) != 1 {
		return policy, fmt.Errorf("has %d documents; give one assessment policy", len(documents))
	}
	errs := document.Decode(documents[0], &policy)
	if len(errs) == 0 {
		errs = policy.Validate(nil)
	}
	return policy, errs.ToAggregate()
}

// source is a rule's own metric, or its control.
type source struct {
	rule    string
	control bool
}

// recording holds the saved samples of each source, in the order of their times.
type recording map[source]assessment.Answer

// readRecording reads the arguments NAME=FILE and NAME.control=FILE. It adds a
// default rule to the policy for each name that has none, and marks each rule that
// has a control.
func readRecording(in *input, policy *assessment.Policy, arguments []string) (recording, error) {
	find := func(name string) int {
		return slices.IndexFunc(policy.Metrics, func(r assessment.MetricRule) bool { return r.Name == name })
	}
	p := recording{}
	for _, argument := range arguments {
		name, file, _ := strings.Cut(argument, "=")
		s := source{rule: name}
		if find(name) < 0 {
			s.rule, s.control = strings.CutSuffix(name, ".control")
		}
		if s.rule == "" || file == "" {
			return nil, fmt.Errorf("argument %q: must be NAME=FILE or NAME.control=FILE", argument)
		}
		if _, repeated := p[s]; repeated {
			return nil, fmt.Errorf("argument %q: the name %s is repeated; give one file for each name", argument, name)
		}
		answer, err := decodeFile(in, file, func(body []byte) (assessment.Answer, error) {
			return assessment.ParseAnswer(assessment.Query{}, body)
		})
		if err != nil {
			return nil, err
		}
		for _, series := range answer.Series {
			slices.SortStableFunc(series.Samples, func(a, b assessment.Sample) int { return a.At.Compare(b.At) })
		}
		if p[s] = answer; find(s.rule) < 0 {
			policy.Metrics = append(policy.Metrics, assessment.MetricRule{Name: s.rule})
		}
		if s.control {
			policy.Metrics[find(s.rule)].ControlQuery = file
		}
	}
	for _, rule := range policy.Metrics {
		if _, ok := p[source{rule: rule.Name}]; !ok {
			return nil, fmt.Errorf("the rule %q has no file; give %s=FILE", rule.Name, rule.Name)
		}
		if _, ok := p[source{rule.Name, true}]; !ok && rule.ControlQuery != "" {
			return nil, fmt.Errorf("the rule %q has a controlQuery; give its answer as %s.control=FILE", rule.Name, rule.Name)
		}
	}
	return p, nil
}

// answer gives each query the samples in its range.
func (p recording) answer(queries []assessment.Query) []assessment.Answer {
	answers := make([]assessment.Answer, len(queries))
	for i, q := range queries {
		whole := p[source{q.Rule, q.Control}]
		answers[i] = assessment.Answer{Query: q, Err: whole.Err}
		for _, series := range whole.Series {
			from := func(at time.Time) int {
				index, _ := slices.BinarySearchFunc(series.Samples, at, func(s assessment.Sample, at time.Time) int { return s.At.Compare(at) })
				return index
			}
			series.Samples = series.Samples[from(q.From):from(q.To.Add(time.Nanosecond))]
			answers[i].Series = append(answers[i].Series, series)
		}
	}
	return answers
}

// sampleTimes returns the times of all of a rule's samples.
func (p recording) sampleTimes(rule string) (all []time.Time) {
	for _, series := range p[source{rule: rule}].Series {
		for _, s := range series.Samples {
			all = append(all, s.At)
		}
	}
	return all
}

// replay runs the engine as a controller would have, from the change to the verdict.
func (p recording) replay(policy assessment.Policy, changedAt time.Time) (*assessReport, error) {
	now := changedAt
	engine, err := assessment.New(policy, settle.ClockFunc(func() time.Time { return now }))
	if err != nil {
		return nil, err
	}
	window := times.Or(policy.ValidityWindow, assessment.DefaultValidityWindow)
	if poll := times.Or(policy.PollInterval, assessment.DefaultPollInterval); window/poll > maxLooks {
		return nil, fmt.Errorf("the policy has over %d looks in its validityWindow; lengthen pollInterval for a replay", maxLooks)
	}
	var state assessment.State
	var lastLook assessment.Want
	for state.Verdict == "" {
		snapshot := assessment.Snapshot{Owner: "replay", Change: assessment.Change{Revision: "replay"}, Sources: assessment.Sources{Metrics: true}}
		if want := engine.Wants(state, snapshot); want.Metrics {
			lastLook, snapshot.Metrics = want, engine.ScoreAnswers(want, p.answer(engine.Queries(want)))
		}
		d, err := engine.Step(state, snapshot)
		if err != nil {
			return nil, err
		}
		state = d.State
		now, _ = d.Next.Time()
	}
	return newAssessReport(p, state, lastLook, engine.Explain(lastLook, p.answer(engine.Queries(lastLook)))), nil
}
