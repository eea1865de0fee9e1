package delivery

import (
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/input"
	"github.com/settle/settle/internal/keyhash"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
	"github.com/settle/settle/rollout"
)

// The reasons of a decision's progress, besides those of the engines inside.
const (
	// ReasonReading is Working: the decision has Needs.
	ReasonReading = "Reading"
	// ReasonUnreachable is Working: the cluster does not answer.
	ReasonUnreachable = "Unreachable"
	// ReasonRefused is Stuck: the cluster refuses a read or a write, or an object has
	// another owner. It is tried again.
	ReasonRefused = "Refused"
	// ReasonUnhealthy says that a change that worked is no longer seen to. It is Stuck
	// if the target is Degraded, and otherwise Working.
	ReasonUnhealthy = "Unhealthy"
	// ReasonDelivering is Working: a child has yet to report on its latest spec.
	ReasonDelivering = "Delivering"
)

// Decision is the result of a step. If it has Needs, it has nothing else to act on.
type Decision struct {
	// Needs are reads to make. Add the answers to [Snapshot.Reads], and step the same
	// stored state again.
	Needs Needs

	// State is to be stored before any write, if Changed is set or Delete is not empty.
	State   State
	Changed bool

	// Apply lists objects for server-side apply, in order. Carry on past errors.
	Apply []*unstructured.Unstructured
	// Patch heals drift that an apply cannot remove.
	Patch []Patch
	// Delete lists objects to delete, each with its preconditions.
	Delete []prune.Deletion

	// Report is [State.Report] of the new state.
	Report rollout.Report
	// Next is when to step again. After a write, step sooner, to see its result.
	Next     settle.Next
	Progress settle.Progress
}

// Patch is a JSON patch for one object.
type Patch struct {
	Ref   prune.Ref
	Patch diff.Patch
}

// Engine delivers targets under one policy. It is safe for concurrent use.
type Engine struct {
	policy Policy
	differ *diff.Differ
	clock  settle.Clock
}

// New validates the policy. It is cheap enough to call in every reconcile.
func New(policy Policy, clock settle.Clock) (*Engine, error) {
	if err := input.CheckAt(nil, policy, clock); err != nil {
		return nil, err
	}
	differ, err := diff.New(policy.Diff)
	if err != nil {
		return nil, err
	}
	return &Engine{policy: *policy.DeepCopy(), differ: differ, clock: clock}, nil
}

// Step decides what the target needs now. An error means a bad snapshot or state,
// which no retry cures; the decision then holds only the state as it was.
func (e *Engine) Step(state State, snapshot Snapshot) (Decision, error) {
	t, err := e.begin(state, snapshot)
	if err == nil {
		err = t.run()
	}
	switch {
	case errors.Is(err, errNeedsReads):
		reading := settle.Progress{Activity: settle.Working, Reason: ReasonReading, Awaits: "the reads in Needs"}
		return Decision{Needs: t.Needs, State: state, Report: state.Report(), Progress: reading}, nil
	case err != nil:
		return Decision{State: state}, err
	}
	t.State.setHeader(t.State.Header)
	t.Changed, t.Report = !equality.Semantic.DeepEqual(state, t.State), t.State.Report()
	t.Progress = merge(t.progress...)
	return t.Decision, nil
}

// errNeedsReads ends a turn that has put something in Needs.
var errNeedsReads = errors.New("the step needs reads")

// turn holds what one call of Step has found so far. The state in its decision is a private copy.
type turn struct {
	*Engine
	Decision
	in  Snapshot
	now time.Time
	// given is the snapshot's assignment, or one made from the objects.
	given   Assignment
	desired []*unstructured.Unstructured
	reads   map[prune.Ref]Read

	// live has the cluster's copy of each desired object, or nil.
	live []*unstructured.Unstructured
	// reachable says that the cluster answered, and refusal why the objects may not
	// be touched all the same.
	reachable bool
	refusal   string
	// health is that of the live objects.
	health health.Report
	// differences are between the live objects and the desired ones, at these paths.
	differences []difference
	paths       []string
	compareErr  error
	// edited says that the health is Unknown because someone has changed the objects.
	edited bool
	// permission is what the recovery allows.
	permission settle.Permission
	progress   []settle.Progress
}

func (e *Engine) begin(state State, snapshot Snapshot) (*turn, error) {
	if e == nil || e.clock == nil {
		return nil, input.NotMade("New")
	}
	header, err := input.Claim(state.header(), snapshot.Owner, formatVersion)
	if err != nil {
		return nil, err
	}
	if err := snapshot.validate(); err != nil {
		return nil, err
	}
	desired, errs := copyObjects(snapshot.Objects, field.NewPath("snapshot", "objects"))
	if len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	t := &turn{Engine: e, in: snapshot, now: e.clock.Now().UTC(), desired: desired, reads: map[prune.Ref]Read{}}
	t.State = *state.DeepCopy()
	t.State.setHeader(header)
	if t.underRollout() {
		t.given = *snapshot.Assignment
	} else {
		t.given.Revision = revisionOf(desired)
	}
	t.mark()
	for _, read := range snapshot.Reads.Objects {
		t.reads[read.Ref] = read
	}
	return t, nil
}

// run steps the engines, each with what those before it have found.
func (t *turn) run() error {
	if err := t.observe(); err != nil {
		return err
	}
	t.distrustEdits()
	if err := t.recover(); err != nil {
		return err
	}
	if err := t.assess(); err != nil {
		return err
	}
	if err := t.watch(); err != nil {
		return err
	}
	if !t.reachable || t.refusal != "" {
		return nil
	}
	if err := t.heal(); err != nil {
		return err
	}
	if err := t.prune(); err != nil {
		return err
	}
	t.reportWriteError()
	return nil
}

// Now gives the engines inside the turn's one reading of the clock.
func (t *turn) Now() time.Time { return t.now }

func (t *turn) underRollout() bool { return t.in.Assignment != nil }

// note takes in the part of a decision that every engine has.
func (t *turn) note(next settle.Next, progress settle.Progress) {
	t.wake(next)
	t.progress = append(t.progress, progress)
}

func (t *turn) wake(next settle.Next) { t.Next = settle.Earliest(t.Next, next) }

// nextPoll returns the target's next slot on a fixed grid, so that polling needs no state.
func (t *turn) nextPoll() settle.Next {
	interval := times.Or(t.policy.Assessment.PollInterval, assessment.DefaultPollInterval)
	origin := time.Unix(0, int64(keyhash.Spread(interval, "delivery", t.in.Key)))
	return settle.At(times.NextTick(t.now, origin, interval))
}

func merge(progress ...settle.Progress) settle.Progress {
	merged := settle.Merge(progress...)
	merged.Message, merged.Awaits = text.Message(merged.Message), text.Message(merged.Awaits)
	return merged
}
