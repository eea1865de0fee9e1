package delivery

import (
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/settle/settle"
	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/internal/input"
	"github.com/settle/settle/internal/text"
)

// Engine delivers targets under one policy. It is safe for concurrent use.
type Engine struct {
	policy Policy
	differ *diff.Differ
	clock  settle.Clock
}

// New validates the policy. It is cheap enough to call in every reconcile.
func New(policy Policy, clock settle.Clock) (*Engine, error) {
	if err := input.Check(nil, policy, clock); err != nil {
		return nil, err
	}
	differ, err := diff.New(withSecretData(*policy.Diff.DeepCopy()))
	if err != nil {
		return nil, err
	}
	return &Engine{policy: *policy.DeepCopy(), differ: differ, clock: clock}, nil
}

// withSecretData makes a rule on a Secret's stringData hold for its data, to which we move it.
func withSecretData(policy diff.Policy) diff.Policy {
	for _, rule := range slices.Clone(policy.Rules) {
		moved := diff.Rule{Group: rule.Group, Kind: "Secret", Namespace: rule.Namespace, Name: rule.Name}
		for _, path := range rule.Ignore {
			if rest, ok := strings.CutPrefix(path, "/stringData"); ok {
				moved.Ignore = append(moved.Ignore, "/data"+rest)
			}
		}
		if len(moved.Ignore) > 0 && (rule.Kind == "" || strings.EqualFold(rule.Kind, "Secret")) {
			policy.Rules = append(policy.Rules, moved)
		}
	}
	return policy
}

// Step decides what the target needs now. An error means a bad snapshot or state,
// which no retry cures; the decision then holds only the state as it was.
func (e *Engine) Step(state State, snapshot Snapshot) (Decision, error) {
	d, err := e.decide(state, snapshot)
	var lacking unanswered
	switch {
	case errors.As(err, &lacking):
		reading := settle.Progress{Activity: settle.Working, Reason: ReasonReading, Awaits: "the reads in Needs"}
		return Decision{Needs: lacking.Needs, State: state, Report: state.Report(), Progress: reading}, nil
	case err != nil:
		return Decision{State: state}, err
	}
	d.Changed, d.Report = !equality.Semantic.DeepEqual(state, d.State), d.State.Report()
	return d, nil
}

// decide has three stages, each of which takes values and returns values.
func (e *Engine) decide(state State, snapshot Snapshot) (Decision, error) {
	in, err := e.accept(state, snapshot)
	if err != nil {
		return Decision{}, err
	}
	if in.tearsDown() && (in.Abandon || !in.lone() && in.Assignment.Abandon || e.policy.OnDelete != RemoveOnDelete) {
		return leaveAll(state), nil
	}
	f, err := observe(in)
	if err != nil {
		return Decision{}, err
	}
	if in.tearsDown() {
		return tearDown(f)
	}
	r, err := judge(f)
	if err != nil {
		return Decision{}, err
	}
	return plan(f, r)
}

// unanswered ends a step that cannot go on without reads.
type unanswered struct{ Needs }

func (unanswered) Error() string { return "the step needs reads" }

// note is the part of a decision that every engine has.
type note struct {
	next     settle.Next
	progress []settle.Progress
}

func noteOf(next settle.Next, progress ...settle.Progress) note { return note{next, progress} }

// and joins notes. Among those of one activity, the first gives the reason.
func (n note) and(others ...note) note {
	for _, other := range others {
		n = note{settle.Earliest(n.next, other.next), slices.Concat(n.progress, other.progress)}
	}
	return n
}

func merge(progress ...settle.Progress) settle.Progress {
	merged := settle.Merge(progress...)
	merged.Message, merged.Awaits = text.Message(merged.Message), text.Message(merged.Awaits)
	return merged
}
