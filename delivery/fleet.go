package delivery

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle"
	"github.com/settle/settle/consistency/recovery"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/input"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
	"github.com/settle/settle/rollout"
)

// Fleet rolls a revision out over children. It is safe for concurrent use.
type Fleet struct {
	policy rollout.Policy
	clock  settle.Clock
	soaks  bool
}

// NewFleet validates the policy. Here onTimeout defaults to Halt: children report
// every failure that they can see, so a timeout means that one could not see.
func NewFleet(policy rollout.Policy, clock settle.Clock) (*Fleet, error) {
	policy.OnTimeout = cmp.Or(policy.OnTimeout, rollout.TimeoutHalt)
	if _, err := rollout.New(policy, clock); err != nil {
		return nil, err
	}
	set := func(soak *metav1.Duration) bool { return soak != nil && soak.Duration > 0 }
	soaks := set(policy.Soak) || slices.ContainsFunc(policy.Stages, func(stage rollout.Stage) bool { return set(stage.Soak) })
	return &Fleet{policy: *policy.DeepCopy(), clock: clock, soaks: soaks}, nil
}

// Step is [rollout.Engine.Step] over the children. Its progress is Done only once they
// have finished healing and pruning too, and is Stuck while one in flight is.
func (f *Fleet) Step(state rollout.State, snapshot FleetSnapshot) (FleetDecision, error) {
	if f == nil || f.clock == nil {
		return FleetDecision{Decision: rollout.Decision{State: state}}, input.NotMade("NewFleet")
	}
	if errs := snapshot.Departures.Validate(field.NewPath("departures")); len(errs) > 0 {
		return FleetDecision{Decision: rollout.Decision{State: state}}, errs.ToAggregate()
	}
	if snapshot.Deleting {
		return withdraw(state, snapshot), nil
	}
	// Both steps of the rollout, and the wait for more children, go by one reading of the clock.
	now := f.clock.Now()
	engine, err := rollout.New(f.policy, settle.ClockFunc(func() time.Time { return now }))
	if err != nil {
		return FleetDecision{Decision: rollout.Decision{State: state}}, err
	}
	gathering := gatheringUntil(state, snapshot, now)
	leavers := departuresOf(snapshot)
	departed, held := leavers.departed, leavers.hold(snapshot)
	// The limit may be met only with the targets that have no child yet. The rollout must then remember
	// the size of the fleet, until those that have left are gone.
	overLimit := held != nil
	if overLimit && losesOnly(state, snapshot, departed) {
		held = leavers.withChildless(snapshot).hold(snapshot)
	}
	fleet := snapshot.Snapshot
	// A target whose child stays may yet come back, and must not find its soak forgotten.
	fleet.Partial = fleet.Partial || overLimit || slices.ContainsFunc(departed, func(name string) bool {
		child := snapshot.Children[name]
		return child.HasFinalizer && (child.Assignment.InFlight || child.State.OwesReport(&child.Assignment)) && state.InFlight(name)
	})
	fleet.Targets = slices.Clone(fleet.Targets)
	for i := range fleet.Targets {
		if child, ok := snapshot.Children[fleet.Targets[i].Name]; ok {
			child.describe(&fleet.Targets[i], gathering == settle.Never(), now)
		}
	}
	decision, err := engine.Step(state, fleet)
	if err == nil && failRefused(state, decision.State, snapshot.Children, fleet.Targets) {
		decision, err = engine.Step(state, fleet)
	}
	d := FleetDecision{Decision: decision}
	if err != nil {
		return d, err
	}
	d.Next = settle.Earliest(d.Next, gathering)

	inFlight, failed := sets.New[string](), sets.New[string]()
	for _, flight := range d.State.Flights {
		inFlight.Insert(flight.Targets...)
	}
	for _, failure := range d.State.Failures {
		failed.Insert(failure.Targets...)
	}
	d.Assign = f.assign(decision, snapshot, inFlight, held != nil)
	d.NeedsFresh = !snapshot.Fresh && (inDoubt(decision, snapshot, inFlight.Union(failed)) || lacksOldApply(d.State, snapshot) || lacksFirstApply(d.State, snapshot))
	request := approveRequests(snapshot, d.Assign)
	d.Progress.Message = text.Message(d.Progress.Message + unmatchedStageApprovals(f.policy, decision))
	if d.Progress.Activity == settle.Done {
		d.Progress = merge(d.Progress, unsettled(snapshot, d.Assign, failed))
	} else if stuck := stuckInFlight(snapshot, d.Assign, inFlight); len(stuck) > 0 && d.Progress.Activity == settle.Working {
		stuck[0].Awaits = d.Progress.Awaits
		d.Progress = merge(stuck...)
	} else if d.Progress.Activity == settle.Working {
		silent, next := silentInFlight(d.State, snapshot, now)
		d.Progress.Message = text.Message(strings.Join(slices.Concat([]string{d.Progress.Message}, causesInFlight(snapshot, d.Assign, inFlight), silent), "; "))
		d.Next = settle.Earliest(d.Next, next)
	}
	if causes := causesSince(d.State, snapshot); len(causes) > 0 && d.Progress.Activity == settle.Stuck {
		d.Progress.Message = text.Message(d.Progress.Message + "; now " + strings.Join(causes, "; "))
	}
	var notice note
	if held == nil {
		d.Remove, notice = giveNotice(snapshot, departed, d.Assign, now)
	} else {
		takeNoticeBack(snapshot, departed, d.Assign)
	}
	d.Next, d.Finalizer = settle.Earliest(d.Next, notice.next), snapshot.childrenTearDown()
	d.Progress = merge(append([]settle.Progress{d.Progress, leaving(snapshot)}, notice.progress...)...)
	for _, asked := range []*settle.Progress{request, held} {
		if asked != nil {
			d.Progress = merge(*asked, d.Progress)
		}
	}
	return d, nil
}

// gathering is how long a fleet at rest waits for more children to ask for a turn. They notice a
// change one by one, and a canary must not lose its place to a quicker child.
const gathering = 20 * time.Second

// gatheringUntil returns when the children that ask for a turn are to be heard, or never if that is now.
func gatheringUntil(state rollout.State, snapshot FleetSnapshot, now time.Time) settle.Next {
	var last time.Time
	for _, child := range snapshot.Children {
		// A time far ahead is from another clock.
		if since := child.State.Turn.WantedSince.Time; since.After(last) && since.Before(now.Add(gathering)) {
			last = since
		}
	}
	if end := last.Add(gathering); state.Attempt == state.LastGood.Attempt && now.Before(end) {
		return settle.At(end)
	}
	return settle.Never()
}

// failRefused makes Degraded the targets that have just timed out while their cluster refused the
// change, and reports whether there are any. Unlike other timeouts, those speak against the revision.
func failRefused(before, after rollout.State, children map[string]Child, targets []rollout.Target) (found bool) {
	timedOut := sets.New[string]()
	for _, failure := range after.Failures {
		if failure.Cause == rollout.CauseTimedOut {
			timedOut.Insert(failure.Targets...)
		}
	}
	for i := range targets {
		if name := targets[i].Name; timedOut.Has(name) && children[name].State.Assessment.Evidence == delay.Failed && before.InFlight(name) {
			targets[i].Report.Health, found = health.Degraded, true
		}
	}
	return found
}

func (c *Child) describe(target *rollout.Target, mayAsk bool, now time.Time) {
	target.UID, target.Revision, target.Attempt = c.UID, c.Assignment.Revision, c.Assignment.Attempt
	target.Report = c.State.Report()
	target.Report.Outdated, target.Report.SeenAt = target.Report.Outdated && mayAsk, time.Unix(0, 0)
	// An end that is yet to come is that of an earlier soak, from before the clock went back.
	if end := c.Assignment.SoakEndedAt; !end.IsZero() && !end.After(now) && !c.State.OwesReport(&c.Assignment) {
		target.Report.SeenAt = end.Add(time.Second - 1) // It was rounded down.
	}
	// A child that is deleted, or that its recovery holds, would not apply a revision if it were given one.
	stage := c.State.Recovery.Stage
	target.Paused = target.Paused || c.Deleting || stage == recovery.Paused || stage == recovery.ObserveOnly
}

// applied reports whether the change has landed on the child, even if it was undone since.
func (c *Child) applied(change Assignment) bool {
	assessed := &c.State.Assessment
	return c.Assignment.Attempt == change.Attempt && c.Assignment.Halted || assessed.Attempt == change.Attempt && !assessed.LandedAt.IsZero()
}

// assign returns the assignments that differ from the children's. Only an apply of
// the rollout changes a revision.
func (f *Fleet) assign(d rollout.Decision, snapshot FleetSnapshot, inFlight sets.Set[string], holds bool) map[string]Assignment {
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
			next = Assignment{Revision: apply.Revision, Attempt: apply.Attempt, Stage: apply.Stage, Orphaned: old.Orphaned}
			good := d.State.LastGood
			// A target that was away while the others were rolled back has an older attempt than theirs.
			missedIt := d.State.Phase == rollout.PhaseRolledBack || d.State.Phase == rollout.PhaseRollingBack
			later := old.Attempt > good.Attempt || missedIt && old.Revision == d.State.Revision
			next.RollBack = apply.Revision == good.Revision && later && (old.RollBack || old.Revision != good.Revision)
		}
		if next.Revision == "" {
			continue
		}
		next.Newcomer, next.SpentApprovals = holds && (old.Newcomer || old.Revision == ""), snapshot.spentApprovals(target.Name)
		// A target that is back must not be wiped first. The next child finds its objects.
		if next.Abandon = child.Deleting && !old.LeftAt.IsZero(); !child.Deleting {
			next.LeftAt = metav1.Time{}
		}
		// With no soak a flight ends at the verdict, which the child knows first. Not
		// telling it saves two writes.
		end, ended := d.SoakEnds[target.Name]
		if next.InFlight = f.soaks && inFlight.Has(target.Name) && !ended; next.InFlight || ended {
			next.SoakEndedAt = times.RoundDown(end)
		}
		// A child in flight may finish applying its change, but must not apply it again.
		// A child stays halted while it waits for its turn in a later run.
		if next.Revision == d.State.Revision {
			touched := next.Attempt >= d.State.FirstAttempt || d.State.Stop.Reason == rollout.ReasonAborted || next.Revision != d.State.LastGood.Revision
			// A retry lifts a halt once the child knows of it, since it then waits for a turn to undo an edit.
			// One whose change never landed would apply it at once, so it stays halted until its turn.
			landed := child.State.Turn.Content != "" && child.State.Assessment.Attempt == next.Attempt
			stays := next.Halted && (f.policy.Paused || !child.State.Turn.Halted || !landed)
			next.Halted = stays || stopped && touched && (!inFlight.Has(target.Name) || child.applied(next))
		}
		if !next.equal(old) {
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

// lacksFirstApply reports whether a halt holds back the apply of a target that shows no revision.
// If it really has none, it gets the last good one.
func lacksFirstApply(state rollout.State, snapshot FleetSnapshot) bool {
	good := state.LastGood.Revision
	return state.Phase == rollout.PhaseHalted && good != "" && good != state.Revision && slices.ContainsFunc(state.Flights, func(flight rollout.Flight) bool {
		return !flight.Install && slices.ContainsFunc(flight.Targets, func(name string) bool { return snapshot.Children[name].Assignment.Revision == "" })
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
