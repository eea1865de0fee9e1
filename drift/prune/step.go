package prune

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle"
	"github.com/settle/settle/internal/input"
	"github.com/settle/settle/internal/keyhash"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
)

// Decision says what may be applied and deleted. Its lists are sorted.
type Decision struct {
	// State is the state to store, if Changed, before any apply or delete.
	State   State
	Changed bool

	// MayApply says that State lists all of the source's objects, and that nothing
	// here forbids applying them.
	MayApply bool
	// Inspect lists the unwanted objects that the snapshot does not mention. Read
	// them, add them to [Snapshot.Live], and step again.
	Inspect []Ref
	// List names the Namespaces and CustomResourceDefinitions whose contents the
	// snapshot lacks. List what each holds, add that to [Snapshot.Listings], and step again.
	List []Ref
	// Delete lists the current wave of deletes. Carry on past errors: an object stays
	// in the inventory, and in this list, until a snapshot shows it gone. Store State
	// first even if it has not Changed, so that a stale one meets a conflict.
	Delete []Deletion
	// Release lists the adopted objects that are no longer desired. Remove your owner
	// labels from each, and leave it in place.
	Release []Ref
	// Starts lists all that a prune will delete, in the step that asks for its first deletes.
	Starts []Ref
	// Held lists the unwanted objects that must stay for now, each with its reason.
	Held []Held
	// Released lists the unwanted objects that this step found to be someone
	// else's. They are never deleted. The inventory keeps one, with the flag Released,
	// for as long as it lists a Namespace or a CustomResourceDefinition that holds it.
	Released []Ref
	// Approval is set when deletes wait for one. Given back in
	// [Snapshot.Approval], it lifts that hold once, for exactly those objects.
	Approval string

	Next     settle.Next
	Progress settle.Progress
}

// Deletion is an object to delete. Use its UID and ResourceVersion as
// preconditions, so that one that was replaced or protected since it was read
// survives.
type Deletion struct {
	Ref             Ref
	UID             types.UID
	ResourceVersion string
	// Orphan asks to keep what the object owns. Only package delivery sets it.
	Orphan bool
}

// Held is an object that is no longer desired, and must not be deleted yet.
type Held struct {
	Ref Ref
	// Reason is one of the Reason constants.
	Reason string
	// Passing says that it is in use by an object that is itself being deleted.
	Passing bool
}

// Engine decides what to prune. It keeps nothing between steps, and is safe for
// concurrent use.
type Engine struct {
	policy Policy
	clock  settle.Clock
}

// New validates the policy and returns an engine.
func New(policy Policy, clock settle.Clock) (*Engine, error) {
	if err := input.Check(field.NewPath("policy"), policy, clock); err != nil {
		return nil, err
	}
	return &Engine{policy: *policy.DeepCopy(), clock: clock}, nil
}

// step is one call of Step. The state in its decision is a private copy.
type step struct {
	Decision
	policy   *Policy
	snapshot Snapshot
	now      time.Time
	desired  desired
	live     map[identity]Live
	// listed has each container with a listing, and whether that is complete.
	listed map[identity]bool
	// grows says that recording the source made the inventory larger.
	grows bool
}

// Step adds the desired objects to the inventory, and decides what becomes of the
// others in it.
func (e *Engine) Step(state State, snapshot Snapshot) (Decision, error) {
	s, err := e.start(state, snapshot)
	if err != nil {
		return Decision{State: state}, err
	}
	if why := s.sourceHold(); why != nil {
		s.holdAll(s.unwanted(), why)
		s.lookAgain()
	} else {
		s.decide(state)
		if len(s.Release) > 0 && s.Progress.Activity == settle.Done {
			s.Progress = *working(ReasonPruning, "releasing "+text.List([]string{s.Release[0].String()}, len(s.Release)), "")
		}
		if s.full() {
			s.Progress = withoutRoom(s.Progress)
		}
		s.shrinkToFit(state.Inventory)
		s.wakeForGone()
	}
	slices.SortFunc(s.Held, func(a, b Held) int { return compareRefs(a.Ref, b.Ref) })
	s.Changed = !s.State.equal(state)
	return s.Decision, nil
}

// start checks the inputs, and records the objects that may be applied.
func (e *Engine) start(state State, snapshot Snapshot) (*step, error) {
	if e == nil || e.clock == nil {
		return nil, input.NotMade("New")
	}
	header, err := input.Claim(state.Header, snapshot.Owner, format)
	if err = cmp.Or(err, state.validate()); err != nil {
		return nil, err
	}
	s := &step{policy: &e.policy, snapshot: snapshot, now: e.clock.Now()}
	if s.live, err = snapshot.index(); err != nil {
		return nil, err
	}
	if s.listed, err = snapshot.listed(); err != nil {
		return nil, err
	}
	s.desired = desiredOf(snapshot.Source.Objects)
	var recorded []Ref
	if s.sourceHold() == nil {
		recorded = snapshot.Source.Objects
		s.MayApply = !snapshot.Paused && snapshot.Permission.MayApply()
	}
	s.State = *state.DeepCopy()
	s.State.Header, s.State.Inventory = header, mergeInventory(state.Inventory, recorded)
	s.noteAdoptions()
	s.grows = !slices.Equal(s.State.Inventory, state.Inventory) && sizeOf(s.State.Inventory) > sizeOf(state.Inventory)
	if s.full() {
		return s, checkSourceSize(recorded)
	}
	return s, nil
}

// decide fills in the decision for a source that can be trusted.
func (s *step) decide(stored State) {
	s.State.Wave, s.State.WaveStartedAt = 0, nil
	// While deletes are held, nothing leaves the inventory. During a restore, an
	// object may look absent or someone else's only because it is not back yet.
	if s.outsideHold() == nil {
		s.forget()
	}
	unwanted := s.unwanted()
	if len(unwanted) == 0 {
		s.finish(nil, nil)
		return
	}
	if why := s.outsideHold(); why != nil {
		s.holdAll(unwanted, why)
		return
	}

	dependents := s.findDependents()
	toDelete := s.holdKept(unwanted, dependents)
	if len(toDelete) == 0 {
		s.finish(unwanted, dependents)
		return
	}
	used, due := split(toDelete, func(entry *Entry) bool { return s.live[entry.identity()].StillUsed && !s.full() })
	if len(due) > 0 {
		s.confirmAncestors(toDelete)
		if why := s.limitHold(toDelete); why != nil && !s.approve(toDelete) {
			s.holdAll(toDelete, s.askApproval(why, toDelete))
			return
		}
	}
	if len(used) > 0 {
		s.holdAll(used, working(ReasonInFlight, "keeping what may still be in use: "+list(used), "a healthy target"))
	}
	approval := s.approveSingle(due)

	if current, awaited := s.deleteWave(due); len(awaited) > 0 {
		s.lookAgain()
		if stored.Wave == 0 {
			s.Starts = s.approved(due)
		}
		if stuckAt := s.trackWave(stored, current); s.now.Before(stuckAt) {
			s.Progress, s.Next = *working(ReasonPruning, "pruning "+list(awaited), ""), settle.Earliest(s.Next, settle.At(stuckAt))
		} else {
			const cure = "look for a finalizer, or for a read, list or delete that fails"
			s.Progress = *stuck(ReasonNotGone, "still waiting for "+list(awaited)+" to go; "+cure, "")
		}
	}
	if approval != nil {
		s.Progress = *approval
	}
}

// unwanted returns the entries that are ours, and that the source does not list.
func (s *step) unwanted() []*Entry {
	var entries []*Entry
	for i := range s.State.Inventory {
		if entry := &s.State.Inventory[i]; !entry.Released && !s.desired.mayInclude(entry.identity()) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// holdKept holds the objects that are protected or in use, releases those that were
// adopted, and returns the rest, which are to be deleted. It asks for a listing of
// each container among them.
func (s *step) holdKept(unwanted []*Entry, all dependents) (toDelete []*Entry) {
	for _, entry := range unwanted {
		id := entry.identity()
		dependent, inUse := all[id]
		if !s.live[id].exists() || (inUse && dependent.Presence != Present) {
			s.lookAgain() // A read failed, or the dependent may soon be gone.
		}
		switch _, answered := s.listed[id]; {
		case entry.Adopted && s.live[id].exists():
			s.lookAgain()
			s.Release = append(s.Release, entry.Ref)
		case entry.Adopted:
			s.hold(entry.Ref, ReasonUnread)
		case s.live[id].Protected:
			s.hold(entry.Ref, ReasonProtected)
		case inUse:
			s.Held = append(s.Held, Held{Ref: entry.Ref, Reason: ReasonInUse, Passing: dependent.Presence == Terminating})
		case s.mustList(id) && !answered:
			s.List = append(s.List, entry.Ref)
			fallthrough
		default:
			toDelete = append(toDelete, entry)
		}
	}
	return toDelete
}

// finish ends a prune. The objects that arrived during it stop being New, so they
// count in the percentage of the next one.
func (s *step) finish(kept []*Entry, all dependents) {
	for i := range s.State.Inventory {
		s.State.Inventory[i].New = false
	}
	s.Progress = pruned(kept, all)
}

// lookAgain asks for a wake at the next retry interval.
func (s *step) lookAgain() {
	interval := times.Or(s.policy.RetryInterval, DefaultRetryInterval)
	origin := time.Unix(0, int64(keyhash.Spread(interval, "prune", s.snapshot.Key)))
	s.Next = settle.Earliest(s.Next, settle.At(times.NextTick(s.now, origin, interval)))
}

// wakeForGone asks for a wake at the last look for each object that is gone.
func (s *step) wakeForGone() {
	if s.outsideHold() != nil {
		return
	}
	for _, gone := range s.State.Gone {
		if s.now.Before(gone.Until.Time) {
			s.Next = settle.Earliest(s.Next, settle.At(gone.Until.Time))
		} else {
			s.lookAgain()
		}
	}
}

func (s *step) hold(ref Ref, reason string) { s.Held = append(s.Held, Held{Ref: ref, Reason: reason}) }

func (s *step) holdAll(entries []*Entry, why *settle.Progress) {
	for _, entry := range entries {
		s.hold(entry.Ref, why.Reason)
	}
	s.Progress = *why
}

func split(entries []*Entry, match func(*Entry) bool) (matching, others []*Entry) {
	for _, entry := range entries {
		if match(entry) {
			matching = append(matching, entry)
		} else {
			others = append(others, entry)
		}
	}
	return matching, others
}
