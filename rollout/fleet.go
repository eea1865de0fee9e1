package rollout

import (
	"fmt"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/input"
)

// fleet is a checked snapshot, divided into stages. The rest of the package calls a
// target by its index in targets.
type fleet struct {
	targets []Target
	// The snapshot's Revision, Fallback, Fresh, Partial and Permission.
	wanted, fallback         string
	fresh, partial, mayApply bool
	byName                   map[string]int
	// These say what the labels of each target choose.
	stageOf   []int
	windowsOf []windowSet
	// domainOf numbers the domains from 0, which is that of targets without the topology's label.
	domainOf []int
	domains  int
	// stageSizes and size are what percentages are of.
	stageSizes []int
	size       int
}

// readFleet checks a snapshot, whose errors it reports under root.
func (e *Engine) readFleet(root string, snapshot Snapshot) (*fleet, error) {
	if e == nil || e.clock == nil {
		return nil, input.NotMade("New")
	}
	if snapshot.Revision == "" || !storable(snapshot.Revision, maxRevisionBytes) {
		return nil, validateRevision(field.NewPath(root, "revision"), snapshot.Revision)[0]
	}
	if !storable(snapshot.Fallback, maxRevisionBytes) {
		return nil, validateRevision(field.NewPath(root, "fallback"), snapshot.Fallback)[0]
	}
	n, path := len(snapshot.Targets), field.NewPath(root, "targets")
	if n > MaxTargets {
		return nil, field.Invalid(path, n, fmt.Sprintf("a fleet has at most %d targets; split it over several rollouts", MaxTargets))
	}
	f := &fleet{
		targets: snapshot.Targets, wanted: snapshot.Revision, fallback: snapshot.Fallback,
		fresh: snapshot.Fresh && !snapshot.Partial, partial: snapshot.Partial, mayApply: snapshot.Permission.MayApply(),
		byName: make(map[string]int, n), stageOf: make([]int, n), windowsOf: make([]windowSet, n), stageSizes: make([]int, len(e.stages)),
	}
	for i := range f.targets {
		t := &f.targets[i]
		if f.byName[t.Name] = i; len(f.byName) <= i || t.Name == "" || !storable(t.Name, maxNameBytes) || t.Attempt < 0 {
			return nil, targetError(path.Index(i), t)
		}
		stage, problem := e.stageFor(t.Labels)
		if problem != "" {
			return nil, field.Invalid(path.Index(i), shown(t.Name), problem)
		}
		f.stageOf[i], f.windowsOf[i] = stage, e.windowsFor(t.Labels, stage)
		if f.stageSizes[stage]++; !e.skips(stage) {
			f.size++
		}
	}
	f.domainOf, f.domains = e.policy.Topology.numberDomains(f.targets)
	return f, nil
}

func targetError(path *field.Path, t *Target) error {
	switch {
	case t.Name == "":
		return field.Required(path.Child("name"), "name every target")
	case !storable(t.Name, maxNameBytes):
		return validateText(path.Child("name"), t.Name, maxNameBytes)[0]
	case t.Attempt < 0:
		return field.Invalid(path.Child("attempt"), t.Attempt, "is out of range; use the attempt of the target's last apply, or 0")
	}
	return field.Invalid(path.Child("name"), shown(t.Name), "is a duplicate; list each target once")
}

// stageFor returns the stage of a target, or why the policy rejects it.
func (e *Engine) stageFor(set labels.Set) (stage int, problem string) {
	stage = e.unmatched()
	for i := range e.policy.Stages {
		switch {
		case !e.stages[i].selector.Matches(set):
		case stage == e.unmatched(), e.policy.OnOverlap == OverlapUseLast:
			stage = i
		case e.policy.OnOverlap == OverlapReject:
			return 0, fmt.Sprintf("is in the stages %s and %s; change its labels, the selectors or onOverlap", e.stages[stage].name, e.stages[i].name)
		}
	}
	if stage == e.unmatched() && len(e.policy.Stages) > 0 && e.policy.OnUnmatched == UnmatchedReject {
		return 0, "is in no stage; change its labels, the selectors or onUnmatched"
	}
	return stage, ""
}

// find returns the index of a target, or -1.
func (f *fleet) find(name string) int {
	if i, found := f.byName[name]; found {
		return i
	}
	return -1
}

// targetOf returns the target of a record, or nil if the snapshot lacks it.
func (f *fleet) targetOf(r *record) *Target {
	if r.target < 0 {
		return nil
	}
	return &f.targets[r.target]
}

func (f *fleet) names(targets []int) []string {
	names := make([]string, len(targets))
	for i, target := range targets {
		names[i] = f.targets[target].Name
	}
	return names
}

// highestAttempts returns the highest attempt of the targets that have the
// revision, and of the rest.
func (f *fleet) highestAttempts(revision string) (with, without int32) {
	for i := range f.targets {
		if t := &f.targets[i]; t.Revision == revision {
			with = max(with, t.Attempt)
		} else {
			without = max(without, t.Attempt)
		}
	}
	return with, without
}

// commonRevision returns the revision of a fleet that has only one, if a healthy
// target vouches for it and no rollout of it seems to be under way.
func (f *fleet) commonRevision() string {
	var common string
	var vouched bool
	for _, t := range f.targets {
		if t.Revision == "" {
			continue
		}
		if common != "" && t.Revision != common || t.Attempt > 0 && t.looksInFlight() {
			return ""
		}
		common, vouched = t.Revision, vouched || t.health() == health.Healthy
	}
	if !vouched || !storable(common, maxRevisionBytes) {
		return ""
	}
	return common
}
