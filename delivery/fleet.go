package delivery

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/settle/settle"
	"github.com/settle/settle/consistency/recovery"
	"github.com/settle/settle/internal/input"
	"github.com/settle/settle/rollout"
)

// Assignment is what a rollout tells one target. It belongs in the child's spec, and
// only the parent writes it.
//
// +kubebuilder:object:generate=true
type Assignment struct {
	// Revision is the revision that the target is to run.
	// +required
	Revision string `json:"revision"`

	// Attempt tells a retry or a rollback from an earlier try of the revision.
	// +required
	Attempt int32 `json:"attempt"`

	// InFlight holds healing and pruning past the verdict, until the target's soak ends.
	// +optional
	InFlight bool `json:"inFlight,omitempty"`

	// Halted says that the run of this revision was stopped. The target then reports
	// drift, and writes nothing.
	// +optional
	Halted bool `json:"halted,omitempty"`

	// Orphaned says that the parent found the child and did not make it, as after a
	// restore. Such a child with no state starts in recovery.
	// +optional
	Orphaned bool `json:"orphaned,omitempty"`
}

// Child is what a parent reads of the object that delivers one target.
type Child struct {
	UID        types.UID
	Generation int64
	Assignment Assignment
	State      State
	Conditions []metav1.Condition
}

// FleetSnapshot is what a parent observed. Of each target, give only what the parent
// itself knows: the name, labels and priority, and whether it is paused or unreachable.
type FleetSnapshot struct {
	rollout.Snapshot
	// Children are by target name. A target needs none until its first turn.
	Children map[string]Child
}

// FleetDecision is a rollout's decision, and what follows from it for the children.
type FleetDecision struct {
	rollout.Decision
	// Assign has each assignment that is new or has changed, by target name. Store
	// State first even if it has not Changed, so that a stale one meets a conflict. Then
	// write each with the content of its revision.
	Assign map[string]Assignment
	// NeedsFresh says that a fresh snapshot would settle whether a target has left, was
	// replaced, or never got an earlier revision. List the children from the API server,
	// and step the same stored state again. Otherwise the rollout waits for a deadline.
	NeedsFresh bool
}

// Fleet rolls a revision out over children. It is safe for concurrent use.
type Fleet struct {
	rollout *rollout.Engine
	soaks   bool
}

// NewFleet validates the policy. Here onTimeout defaults to Halt: children report
// every failure that they can see, so a timeout means that one could not see.
func NewFleet(policy rollout.Policy, clock settle.Clock) (*Fleet, error) {
	policy.OnTimeout = cmp.Or(policy.OnTimeout, rollout.TimeoutHalt)
	engine, err := rollout.New(policy, clock)
	if err != nil {
		return nil, err
	}
	set := func(soak *metav1.Duration) bool { return soak != nil && soak.Duration > 0 }
	soaks := set(policy.Soak) || slices.ContainsFunc(policy.Stages, func(stage rollout.Stage) bool { return set(stage.Soak) })
	return &Fleet{rollout: engine, soaks: soaks}, nil
}

// Step is [rollout.Engine.Step] over the children. Its progress is Done only once they
// have finished healing and pruning too, and is Stuck while one in flight is.
func (f *Fleet) Step(state rollout.State, snapshot FleetSnapshot) (FleetDecision, error) {
	if f == nil || f.rollout == nil {
		return FleetDecision{Decision: rollout.Decision{State: state}}, input.NotMade("NewFleet")
	}
	fleet := snapshot.Snapshot
	fleet.Targets = slices.Clone(fleet.Targets)
	for i := range fleet.Targets {
		if child, ok := snapshot.Children[fleet.Targets[i].Name]; ok {
			child.describe(&fleet.Targets[i])
		}
	}
	decision, err := f.rollout.Step(state, fleet)
	d := FleetDecision{Decision: decision}
	if err != nil {
		return d, err
	}

	inFlight, failed := sets.New[string](), sets.New[string]()
	for _, flight := range d.State.Flights {
		inFlight.Insert(flight.Targets...)
	}
	for _, failure := range d.State.Failures {
		failed.Insert(failure.Targets...)
	}
	d.Assign = f.assign(decision, snapshot, inFlight)
	d.NeedsFresh = !snapshot.Fresh && (inDoubt(decision, snapshot, inFlight.Union(failed)) || lacksOldApply(d.State, snapshot))
	if d.Progress.Activity == settle.Done {
		d.Progress = merge(d.Progress, unsettled(snapshot, d.Assign, failed))
	} else if stuck := stuckInFlight(snapshot, d.Assign, inFlight); len(stuck) > 0 && d.Progress.Activity == settle.Working {
		stuck[0].Awaits = d.Progress.Awaits
		d.Progress = merge(stuck...)
	}
	return d, nil
}

func (c *Child) describe(target *rollout.Target) {
	target.UID, target.Revision, target.Attempt = c.UID, c.Assignment.Revision, c.Assignment.Attempt
	target.Report = c.State.Report()
	// A child that its recovery holds would not apply a revision if it were given one.
	stage := c.State.Recovery.Stage
	target.Paused = target.Paused || stage == recovery.Paused || stage == recovery.ObserveOnly
}

// applied reports whether the change has landed on the child, even if it was undone since.
func (c *Child) applied(change Assignment) bool {
	assessed := &c.State.Assessment
	return c.Assignment.Attempt == change.Attempt && c.Assignment.Halted || assessed.Attempt == change.Attempt && !assessed.LandedAt.IsZero()
}

// assign returns the assignments that differ from the children's. Only an apply of
// the rollout changes a revision.
func (f *Fleet) assign(d rollout.Decision, snapshot FleetSnapshot, inFlight sets.Set[string]) map[string]Assignment {
	applies := make(map[string]rollout.Apply, len(d.Apply))
	for _, apply := range d.Apply {
		applies[apply.Target] = apply
	}
	stopped := d.State.Phase != rollout.PhaseProgressing && d.State.Phase != rollout.PhaseCompleted
	changes := map[string]Assignment{}
	for _, target := range snapshot.Targets {
		child := snapshot.Children[target.Name]
		old, next := child.Assignment, child.Assignment
		if apply, ok := applies[target.Name]; ok {
			next = Assignment{Revision: apply.Revision, Attempt: apply.Attempt, Orphaned: old.Orphaned}
		}
		if next.Revision == "" {
			continue
		}
		// With no soak a flight ends at the verdict, which the child knows first. Not
		// telling it saves two writes.
		next.InFlight = f.soaks && inFlight.Has(target.Name)
		// A child in flight may finish applying its change, but must not apply it again.
		// A child stays halted while it waits for its turn in a later run.
		if next.Revision == d.State.Revision {
			next.Halted = stopped && (!inFlight.Has(target.Name) || child.applied(next))
		}
		if next != old {
			changes[target.Name] = next
		}
	}
	return changes
}

// inDoubt reports whether the state names a target that is missing or was replaced.
func inDoubt(d rollout.Decision, snapshot FleetSnapshot, named sets.Set[string]) bool {
	listed := 0
	for _, target := range snapshot.Targets {
		if named.Has(target.Name) {
			listed++
		}
	}
	return listed < named.Len() || slices.ContainsFunc(d.Blockers, func(b rollout.Blocker) bool { return b.Reason == rollout.ReasonReplaced })
}

// lacksOldApply reports whether a target holds a slot for an earlier attempt that its
// child does not show, as when the parent crashed before writing it.
func lacksOldApply(state rollout.State, snapshot FleetSnapshot) bool {
	return slices.ContainsFunc(state.Flights, func(flight rollout.Flight) bool {
		return flight.Attempt < state.Attempt && slices.ContainsFunc(flight.Targets, func(name string) bool {
			return snapshot.Children[name].Assignment.Attempt < flight.Attempt
		})
	})
}

// Keep returns the content to store with a parent's new state: that of the wanted
// revision, and that of each stored one in [rollout.Decision.Keep]. Store both in one
// write, so that a rollback never finds its content missing.
func Keep[Content any](stored map[string]Content, keep []string, wanted string, content Content) map[string]Content {
	kept := map[string]Content{wanted: content}
	for _, revision := range keep {
		if content, ok := stored[revision]; ok {
			kept[revision] = content
		}
	}
	return kept
}
