package rollout

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle"
	"github.com/settle/settle/internal/input"
	"github.com/settle/settle/internal/times"
)

// Engine decides rollouts under one policy. It is safe for concurrent use.
type Engine struct {
	policy Policy
	clock  settle.Clock

	// The rest is the policy with its defaults filled in.
	maxUpdate, maxFailures, initialBatch quota
	spacing, deadline, grace             time.Duration
	// stages ends with one more than the policy has, for unmatched targets.
	stages  []stage
	windows []window
}

// stage is a Stage with its defaults filled in.
type stage struct {
	name                      string
	maxUpdate, maxFailures    quota
	soak, wait                time.Duration
	requireApproval, optional bool
	selector                  labels.Selector
}

// New validates the policy and returns its engine. Its errors name fields as the
// policy does, as in windows[0].timeZone; for paths in your own resource, call
// [Policy.Validate] first.
//
// A window's time zone is loaded here, from the machine's zone files or from
// time/tzdata if your program imports it. That is the only I/O in this package.
func New(policy Policy, clock settle.Clock) (*Engine, error) {
	if err := input.Check(nil, policy, clock); err != nil {
		return nil, err
	}
	e := &Engine{
		policy: *policy.DeepCopy(), clock: clock,
		maxUpdate: quotaOr(policy.MaxUpdate, everything), maxFailures: quotaOr(policy.MaxFailures, quota{}),
		spacing: times.Or(policy.Spacing, 0), deadline: times.Or(policy.ProgressDeadline, DefaultProgressDeadline),
		grace: times.Or(policy.DegradedGrace, 0),
	}
	if policy.Growth != nil {
		e.initialBatch = quotaOr(policy.Growth.Initial, quota{value: 1})
	}
	for _, s := range slices.Concat(policy.Stages, []Stage{{}}) {
		e.stages = append(e.stages, stage{
			name: s.Name, selector: selectorOf(s.Selector), requireApproval: s.RequireApproval, optional: s.Optional,
			maxUpdate: quotaOr(s.MaxUpdate, everything), maxFailures: quotaOr(s.MaxFailures, quota{value: MaxTargets}),
			soak: times.Or(s.Soak, times.Or(policy.Soak, 0)), wait: times.Or(s.Wait, 0),
		})
	}
	for i, w := range policy.Windows {
		compiled, errs := w.compile(field.NewPath("windows").Index(i))
		if len(errs) > 0 {
			return nil, errs.ToAggregate() // Its zone could be read a moment ago.
		}
		e.windows = append(e.windows, window{compiled, selectorOf(w.Selector), slices.Clone(w.Stages)})
	}
	return e, nil
}

// selectorOf converts a selector that has been validated. A nil one matches everything.
func selectorOf(selector *metav1.LabelSelector) labels.Selector {
	converted, err := metav1.LabelSelectorAsSelector(cmp.Or(selector, &metav1.LabelSelector{}))
	if err != nil {
		return labels.Nothing()
	}
	return converted
}

// skips reports whether the targets of a stage are left alone.
func (e *Engine) skips(stage int) bool {
	return e.policy.OnUnmatched == UnmatchedSkip && len(e.policy.Stages) > 0 && stage == e.unmatched()
}

// expedites reports whether the run skips waits, soaks and Allow windows.
func (e *Engine) expedites(run *State) bool {
	return e.policy.ExpediteRevision == run.Revision && !run.rollingBack()
}

// unmatched is the index of the stage of targets that no selector matches.
func (e *Engine) unmatched() int { return len(e.stages) - 1 }

// stageNamed returns the index of a stage, or -1.
func (e *Engine) stageNamed(name string) int {
	return slices.IndexFunc(e.stages, func(s stage) bool { return s.name == name })
}
