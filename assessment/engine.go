package assessment

import (
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/settle/settle"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/internal/input"
	"github.com/settle/settle/internal/times"
)

// Engine assesses changes under one policy. It is safe for concurrent use.
type Engine struct {
	clock       settle.Clock
	propagation delay.Policy

	propagationTimeout, stabilization, alertDelay, validity, poll time.Duration

	rules []rule
	// rulesDecide says that one of the rules can fail a change.
	rulesDecide bool
	// step is the time between the samples that the rules ask for.
	step time.Duration

	minScore             Score
	passes, failureLimit int32
	// noData and weights are in the order of [Readings.list].
	noData  [3]NoDataPolicy
	weights [3]int32
}

// New validates the policy. It is cheap enough to call in every reconcile.
func New(policy Policy, clock settle.Clock) (*Engine, error) {
	if err := input.Check(field.NewPath("policy"), policy, clock); err != nil {
		return nil, err
	}
	e := &Engine{
		clock:              clock,
		propagation:        *policy.AsyncPropagation.DeepCopy(),
		propagationTimeout: times.Or(policy.PropagationTimeout, DefaultPropagationTimeout),
		stabilization:      times.Or(policy.StabilizationWindow, DefaultStabilizationWindow),
		alertDelay:         times.Or(policy.ProactiveAlertDelay, DefaultProactiveAlertDelay),
		validity:           times.Or(policy.ValidityWindow, DefaultValidityWindow),
		poll:               times.Or(policy.PollInterval, DefaultPollInterval),
		minScore:           ptr.Deref(policy.MinScore, 0),
		passes:             ptr.Deref(policy.ConsecutivePasses, defaultConsecutivePasses),
		failureLimit:       ptr.Deref(policy.FailureLimit, defaultFailureLimit),
		noData:             [3]NoDataPolicy{policy.NoData, policy.noAlertData(), policy.noMetricData()},
		rulesDecide:        policy.rulesDecide(),
		weights:            policy.Weights.values(),
	}
	e.step = stepFor(e.validity)
	for _, m := range policy.Metrics {
		e.rules = append(e.rules, newRule(m))
	}
	return e, nil
}

// made reports whether New made the engine.
func (e *Engine) made() bool { return e != nil && e.clock != nil }

// Schedule is the timetable of an assessment, as it stands until there is evidence
// of when the change landed. Every duration counts from the moment of the change.
type Schedule struct {
	// Propagation ends at its Total.
	Propagation delay.Breakdown
	// Check is the first look at health and metrics.
	Check time.Duration
	// AlertCheck is the first look at alerts.
	AlertCheck time.Duration
	// Deadline is the end.
	Deadline time.Duration
	// Extended says that the validity window starts at AlertCheck, and not at
	// the change. That is so if the change takes time to land, or if the waits would
	// leave room for fewer than two looks, or fewer than ConsecutivePasses and
	// FailureLimit need. Under metric rules it is also so if the first look would come
	// after a third of ValidityWindow.
	Extended bool
}

// Schedule returns the timetable with which [Engine.Step] starts on a change.
// It reads only Target and Proactive.
func (e *Engine) Schedule(change Change) Schedule {
	if !e.made() {
		return Schedule{}
	}
	return e.scheduleAfter(e.propagation.Breakdown(change.Target), change.Proactive, false)
}

// scheduleAfter works out the timetable. delayed says that the change took time to
// land, even if the propagation is empty because it is over.
func (e *Engine) scheduleAfter(propagation delay.Breakdown, proactive, delayed bool) Schedule {
	s := Schedule{Propagation: propagation, Check: propagation.Total + e.stabilization, Deadline: e.validity}
	s.AlertCheck = s.Check
	if proactive {
		s.AlertCheck += e.alertDelay
	}
	looksLeft := int64((e.validity - s.AlertCheck) / e.poll)
	looksNeeded := max(2, int64(e.passes), int64(e.failureLimit)+1)
	fewSamples := len(e.rules) > 0 && s.Check > e.validity/3
	if s.Extended = delayed || propagation.Total > 0 || looksLeft < looksNeeded || fewSamples; s.Extended {
		s.Deadline += s.AlertCheck
	}
	return s
}
