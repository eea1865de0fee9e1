package rollout

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/input"
	"github.com/settle/settle/rollout/internal/nameindex"
	"github.com/settle/settle/rollout/internal/order"
)

// fleet is a checked snapshot, divided into stages.
type fleet struct {
	targets []Target
	// The snapshot's Revision, Fallback, Fresh and Permission.
	wanted, fallback string
	fresh, mayApply  bool
	byName           nameindex.Index
	// alike has the targets in groups, and groupOf the group of each target.
	alike   []alike
	groupOf []int32
	// stageSizes and size are what percentages are of.
	stageSizes []int
	size       int
	// domainOf numbers the domain of each target, if the policy has a topology.
	domainOf []int32
	domains  int

	scratch *scratch
}

// readFleet checks a snapshot, whose errors it reports under root.
func (e *Engine) readFleet(root string, snapshot Snapshot, scratch *scratch) (*fleet, error) {
	if e == nil || e.clock == nil {
		return nil, input.NotMade("New")
	}
	targets := snapshot.Targets
	if snapshot.Revision == "" || !storable(snapshot.Revision, maxRevisionBytes) {
		return nil, validateRevision(field.NewPath(root, "revision"), snapshot.Revision)[0]
	}
	if !storable(snapshot.Fallback, maxRevisionBytes) {
		return nil, validateRevision(field.NewPath(root, "fallback"), snapshot.Fallback)[0]
	}
	if len(targets) > MaxTargets {
		return nil, field.Invalid(field.NewPath(root, "targets"), len(targets),
			fmt.Sprintf("a fleet has at most %d targets; split it over several rollouts", MaxTargets))
	}
	f := &scratch.fleet
	*f = fleet{
		targets: targets, wanted: snapshot.Revision, fallback: snapshot.Fallback, fresh: snapshot.Fresh, mayApply: snapshot.Permission.MayApply(),
		stageSizes: scratch.sizes.Make(len(e.stages)), size: len(targets), domains: 1, scratch: scratch,
	}
	if bad := f.indexNames(); bad >= 0 {
		return nil, targetError(field.NewPath(root, "targets").Index(bad), &targets[bad])
	}
	selections := scratch.selections.Make(len(targets))
	if bad, problem := e.selectTargets(f, selections); bad >= 0 {
		return nil, field.Invalid(field.NewPath(root, "targets").Index(bad), shown(targets[bad].Name), problem)
	}
	f.alike, f.groupOf = groupAlike(targets, selections, scratch)
	for _, group := range f.alike {
		f.stageSizes[group.stage] += group.count
	}
	if e.skipsUnmatched() {
		f.size -= f.stageSizes[e.unmatched()]
	}
	return f, nil
}

// NameAt serves the index of names.
func (f *fleet) NameAt(target int) string { return f.targets[target].Name }

// indexNames fills in byName. It returns the first target whose name or attempt is bad, or -1.
func (f *fleet) indexNames() (bad int) {
	targets := f.targets
	f.byName = nameindex.New(len(targets), &f.scratch.slots, f)
	for i := range targets {
		if t := &targets[i]; t.Name == "" || len(t.Name) > maxNameBytes || t.Attempt < 0 || !f.byName.Add(t.Name, i) {
			return i
		}
	}
	return -1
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

func (f *fleet) stageOf(target int32) uint8 { return f.alike[f.groupOf[target]].stage }

// targetOf returns the target of a record, or nil if the snapshot lacks it.
func (f *fleet) targetOf(r *record) *Target {
	if r.target < 0 {
		return nil
	}
	return &f.targets[r.target]
}

// first returns the first n of some targets, in the order in which they start.
func (f *fleet) first(targets []int32, n int) []int32 {
	return order.First(targets, n, func(i int32) (string, int32) { return f.targets[i].Name, f.targets[i].Priority })
}

// highestAttempts returns the highest attempt of the targets that have the
// revision, and of the rest.
func (f *fleet) highestAttempts(revision string) (with, without int32) {
	for _, g := range f.alike {
		if g.Revision == revision {
			with = max(with, g.Attempt)
		} else {
			without = max(without, g.Attempt)
		}
	}
	return with, without
}

// commonRevision returns the revision of a fleet that has only one, if a healthy
// target vouches for it and no rollout of it seems to be under way.
func (f *fleet) commonRevision() string {
	var common string
	var vouched bool
	for _, t := range f.alike {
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
