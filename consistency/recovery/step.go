package recovery

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle"
	"github.com/settle/settle/internal/input"
	"github.com/settle/settle/internal/keyhash"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
)

// The reasons of a decision's Progress.
const (
	// ReasonNoRecovery is Done: no token has ever started a recovery.
	ReasonNoRecovery = "NoRecovery"
	// ReasonRecovered is Done: the latest recovery has reached Normal.
	ReasonRecovered = "Recovered"
	// ReasonChecksFailing is Working: a check of the next stage fails.
	ReasonChecksFailing = "RecoveryChecksFailing"
	// ReasonChecksUnknown is Working: none fails, but one has no result.
	ReasonChecksUnknown = "RecoveryChecksUnknown"
	// ReasonHolding is Working: the checks pass, and the hold is not over.
	ReasonHolding = "RecoveryHolding"
)

// Decision is the result of a step.
type Decision struct {
	// State is to be stored if Changed is true, whatever the Permission.
	State   State
	Changed bool
	// Stage is where the recovery stands. It is Normal if there is none.
	Stage Stage
	// Permission is what the stage allows. Beside an error it is PermitNothing.
	Permission settle.Permission
	// Blocking lists the checks that bar the next stage, by stage and then in
	// the policy's order. Each is False or Unknown.
	Blocking []Result
	Next     settle.Next
	Progress settle.Progress
}

// Engine decides recoveries under one policy. It is safe for concurrent use.
type Engine struct {
	// checks are sorted by stage, and each has one.
	checks             []Check
	hold, pollInterval time.Duration
	clock              settle.Clock
}

// New returns an engine, or an error that lists what is wrong with the policy.
func New(policy Policy, clock settle.Clock) (*Engine, error) {
	if err := input.Check(field.NewPath("policy"), policy, clock); err != nil {
		return nil, err
	}
	checks := slices.Clone(policy.Checks)
	if len(checks) == 0 {
		checks = DefaultChecks()
	}
	for i := range checks {
		checks[i].Stage = cmp.Or(checks[i].Stage, ObserveOnly)
	}
	slices.SortStableFunc(checks, func(a, b Check) int { return a.Stage.rank() - b.Stage.rank() })
	return &Engine{
		checks:       checks,
		hold:         times.Or(policy.Hold, DefaultHold),
		pollInterval: times.Or(policy.PollInterval, defaultPollInterval),
		clock:        clock,
	}, nil
}

// Step starts a recovery if a token is new, steps back if a check of the stage
// reached fails, and moves on if those of the next stage have passed for the
// hold time.
func (e *Engine) Step(state State, snapshot Snapshot) (Decision, error) {
	if e == nil || e.clock == nil {
		return Decision{State: state, Permission: settle.PermitNothing}, input.NotMade("New")
	}
	header, err := input.Claim(state.Header, snapshot.Owner, formatVersion)
	if err != nil {
		return Decision{State: state, Permission: settle.PermitNothing}, err
	}
	if errs := append(state.validate(field.NewPath("state")), snapshot.validate(field.NewPath("snapshot"))...); len(errs) > 0 {
		return Decision{State: state, Permission: settle.PermitNothing}, errs.ToAggregate()
	}

	now := e.clock.Now()
	s := *state.DeepCopy()
	s.Header = header
	// A state with tokens and no stage is damaged, so it starts again too.
	if s.addTokens(snapshot.Tokens) || s.Stage == "" && len(s.Tokens) > 0 {
		s.enter(Paused, now)
		s.StartedAt = s.EnteredAt.DeepCopy()
	}
	var blocking []Result
	if s.Stage != "" {
		results := e.resultsOf(snapshot)
		e.returnToPassingStage(&s, results, now)
		blocking = e.advance(&s, results, now)
	}

	d := Decision{State: s, Changed: !s.equal(state), Stage: cmp.Or(s.Stage, Normal), Blocking: blocking}
	d.Permission = permissions[d.Stage]
	d.Progress = e.progress(s, blocking)
	if d.Stage != Normal {
		d.Next = e.nextPoll(snapshot.Key, now)
		if len(blocking) == 0 {
			d.Next = settle.Earliest(d.Next, settle.At(e.holdEnd(s)))
		}
	}
	return d, nil
}

// resultsOf returns one result for each of the engine's checks, in their order.
func (e *Engine) resultsOf(snapshot Snapshot) []Result {
	results := make([]Result, len(e.checks))
	for i, check := range e.checks {
		if j := slices.IndexFunc(snapshot.Results, func(r Result) bool { return r.Name == check.Name }); j >= 0 {
			results[i] = snapshot.Results[j]
		}
		results[i].Name = check.Name
		results[i].Status = cmp.Or(results[i].Status, metav1.ConditionUnknown)
		results[i].Message = text.Message(results[i].Message)
	}
	return results
}

func failed(r Result) bool { return r.Status == metav1.ConditionFalse }

// returnToPassingStage goes back to the stage before the first one with a failing check. A
// check with no result changes nothing, since a controller that has just restarted
// has no results yet.
func (e *Engine) returnToPassingStage(s *State, results []Result, now time.Time) {
	if i := slices.IndexFunc(results, failed); i >= 0 && e.checks[i].Stage.rank() <= s.Stage.rank() {
		s.enter(e.checks[i].Stage.previous(), now)
	}
}

// advance enters each stage that is due, and returns the checks that bar the
// next. A hold starts when its checks are seen to pass, so however late a step
// is, every stage gets its time.
func (e *Engine) advance(s *State, results []Result, now time.Time) []Result {
	for s.Stage != Normal {
		if blocking := e.blocking(s.Stage.next(), results); len(blocking) > 0 {
			if slices.ContainsFunc(blocking, failed) {
				s.PassingSince = nil
			}
			return blocking
		}
		if s.PassingSince.IsZero() {
			start := times.RoundUp(now)
			s.PassingSince = &start
		}
		if e.hold > 0 && now.Before(e.holdEnd(*s)) {
			break
		}
		s.enter(s.Stage.next(), now)
	}
	return nil
}

func (e *Engine) blocking(stage Stage, results []Result) []Result {
	var blocking []Result
	for i, check := range e.checks {
		if check.Stage.rank() <= stage.rank() && results[i].Status != metav1.ConditionTrue {
			blocking = append(blocking, results[i])
		}
	}
	return blocking
}

func (s *State) enter(stage Stage, now time.Time) {
	at := times.RoundDown(now)
	s.Stage, s.EnteredAt, s.PassingSince = stage, &at, nil
}

func (e *Engine) holdEnd(s State) time.Time { return s.PassingSince.Add(e.hold) }

// nextPoll returns the next of the key's poll times. Those are fixed, one in each
// pollInterval, so an early step gives the same wake and nothing need be stored.
func (e *Engine) nextPoll(key string, now time.Time) settle.Next {
	offset := keyhash.Spread(e.pollInterval, "recovery", key)
	return settle.At(now.Add(-offset).Truncate(e.pollInterval).Add(offset + e.pollInterval))
}

func (e *Engine) progress(s State, blocking []Result) settle.Progress {
	switch s.Stage {
	case "":
		return settle.Progress{Activity: settle.Done, Reason: ReasonNoRecovery}
	case Normal:
		return settle.Progress{Activity: settle.Done, Reason: ReasonRecovered}
	}
	var failing, unknown []string
	for _, r := range blocking {
		name := r.Name
		if r.Message != "" {
			// With this clip, text.List does not cut off the bracket.
			name += " (" + text.Clip(r.Message, maxCheckName-len(" ()")) + ")"
		}
		if failed(r) {
			failing = append(failing, name)
		} else {
			unknown = append(unknown, name)
		}
	}
	reason, message := ReasonChecksUnknown, "recovery is at "+string(s.Stage)
	if len(blocking) == 0 {
		reason, message = ReasonHolding, message+"; "+string(s.Stage.next())+" follows at "+times.Format(e.holdEnd(s))
	}
	if len(failing) > 0 {
		reason, message = ReasonChecksFailing, message+"; failing: "+text.List(failing, len(failing))
	}
	if len(unknown) > 0 {
		message += "; no result: " + text.List(unknown, len(unknown))
	}
	return settle.Progress{Activity: settle.Working, Reason: reason, Message: text.Message(message)}
}
