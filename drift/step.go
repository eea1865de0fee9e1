package drift

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/settle/settle"
	"github.com/settle/settle/delay/retry"
	"github.com/settle/settle/internal/input"
	"github.com/settle/settle/internal/times"
)

// Cause says why a check is due.
type Cause string

// The causes of a check. Where several hold, a decision names the first.
const (
	CauseFirst     Cause = "First"     // The object has never been checked.
	CauseRevision  Cause = "Revision"  // The desired state changed.
	CauseManual    Cause = "Manual"    // There is a new token or request.
	CausePolicy    Cause = "Policy"    // The policy or the rules changed.
	CauseResumed   Cause = "Resumed"   // A pause ended.
	CausePermitted Cause = "Permitted" // A heal that was withheld is now allowed.
	CauseEvent     Cause = "Event"     // A watched object changed.
	CausePeriod    Cause = "Period"    // The resync period has passed.
	CauseRetry     Cause = "Retry"     // The wait after a heal or an error has passed.
)

// Decision says whether to check or to heal. It never asks for both.
type Decision struct {
	// State is the state to store, if Changed.
	State   State
	Changed bool

	// Check says to compare the live state with the desired one, and to step again
	// with the result. It stays set until then, and comes with no wake: report a
	// check that could not be made as Failed.
	Check bool
	// Cause is why Check is set.
	Cause Cause
	// Heal says to store the state and then to apply the snapshot's revision. The
	// check at the wake verifies the heal, and repeats one that was lost.
	Heal bool
	// ID is what to put in [Result.ID]. With Heal, it serves only to report a heal
	// that did not go through, which is optional.
	ID string
	// ClearRequest says to store the state and then to remove the manual request,
	// such as [LabelRequest], from the object.
	ClearRequest bool

	// Resync is the period in effect.
	Resync   Resync
	Next     settle.Next
	Progress settle.Progress
}

// Engine schedules checks and heals. It keeps nothing between steps, and is safe
// for concurrent use.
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

// step is one call of Step. Its state is a private copy.
type step struct {
	policy   *Policy
	snapshot Snapshot
	state    State
	now      time.Time
	resync   Resync
	// policyHash is what State.PolicyHash holds when it is current.
	policyHash string
}

// Step records the snapshot's result, if it is new, and decides what is due.
//
// Asking for a check changes nothing in the state: only the result does. So after
// a crash at any point, the check is still due for the same cause.
func (e *Engine) Step(state State, snapshot Snapshot) (Decision, error) {
	if e == nil || e.clock == nil {
		return Decision{State: state}, input.NotMade("New")
	}
	header, err := input.Claim(state.Header, snapshot.Owner, version)
	if err = cmp.Or(err, snapshot.validate()); err != nil {
		return Decision{State: state}, err
	}
	s := step{policy: &e.policy, snapshot: snapshot, state: *state.DeepCopy(), now: e.clock.Now(), resync: e.policy.Resync(snapshot.Kind)}
	s.policyHash = s.hashPolicy()
	s.state.Header = header
	s.state.RequestServed = s.state.RequestServed && snapshot.Requested
	s.state.Paused = s.state.Paused || snapshot.Paused

	d := s.decide()
	// All other fields change only with a result.
	d.State, d.Changed = s.state, s.state.Header != state.Header || s.state.Results != state.Results ||
		s.state.RequestServed != state.RequestServed || s.state.Paused != state.Paused
	d.ClearRequest = s.state.RequestServed && snapshot.Permission.MayObserve()
	d.Resync = s.resync
	return d, nil
}

func (s *step) decide() Decision {
	if progress, held := s.hold(); held {
		return Decision{Progress: progress}
	}
	var d Decision
	if s.resultCounts() && s.record() {
		d.Heal, d.ID = true, s.id("heal")
	}
	deadline := s.deadline()
	if cause := s.cause(deadline); cause != "" {
		return Decision{Check: true, Cause: cause, ID: s.checkID(), Progress: s.progressWhileDue(cause)}
	}
	d.Next, d.Progress = settle.Earliest(deadline, s.eventDeadline()), s.progress()
	return d
}

// resultCounts reports whether the snapshot's result answers the check or the heal
// that the state and the snapshot call for now.
func (s *step) resultCounts() bool {
	id, _ := splitID(s.snapshot.Result.ID)
	switch s.snapshot.Result.Outcome {
	case "":
		return false
	case Synced, Drifted:
		// Only a check can give these. A heal that returned no error is no proof that
		// the drift is gone.
		return id == s.id("check")
	default:
		return id == s.id("check") || id == s.id("heal")
	}
}

// cause returns why a check is due, or "" if none is.
func (s *step) cause(deadline settle.Next) Cause {
	state, snapshot := &s.state, &s.snapshot
	at, scheduled := deadline.Time()
	eventAt, changed := s.eventDeadline().Time()
	switch {
	case state.CheckedAt.IsZero():
		return CauseFirst
	case state.Outcome == Throttled && s.ahead(state.NextCheckAt):
		return ""
	case state.Revision != snapshot.Revision:
		return CauseRevision
	case snapshot.Token != "" && snapshot.Token != state.Token, snapshot.Requested && !state.RequestServed:
		return CauseManual
	case state.PolicyHash != s.policyHash:
		return CausePolicy
	case state.Paused:
		return CauseResumed
	case state.HealWithheld && snapshot.Permission.MayApply():
		return CausePermitted
	case changed && !s.now.Before(eventAt):
		return CauseEvent
	case scheduled && s.now.Before(at), !scheduled && s.awaitsOnlyPeriod() && s.resync.Period == Off:
		return ""
	case s.awaitsOnlyPeriod():
		return CausePeriod
	}
	return CauseRetry
}

// awaitsOnlyPeriod reports whether the state waits for nothing but the period.
func (s *step) awaitsOnlyPeriod() bool {
	return s.state.Outcome == Synced || (s.state.Outcome == Drifted && (s.policy.Mode == ModeObserve || s.state.HealWithheld))
}

// id names the check or heal that these facts call for. It changes with each
// recorded result, and with anything that would make an older result stale.
func (s *step) id(action string) string {
	return digest(action, strconv.FormatInt(s.state.Results, 10), s.snapshot.Key, s.snapshot.Revision, s.policyHash,
		s.snapshot.Token, strconv.FormatBool(s.snapshot.Requested), strconv.FormatBool(s.state.Paused))
}

// hashPolicy hashes the parts of the policy that apply to this object, so that a
// change to another kind's period causes no check here. A field added in a later
// release must leave the hash alone while it is unset, or an upgrade would check
// every object at once.
func (s *step) hashPolicy() string {
	p := s.policy
	parts := append(make([]string, 0, 16), s.snapshot.Rules, string(cmp.Or(p.Mode, ModeHeal)))
	add := func(values ...int64) {
		for _, value := range values {
			parts = append(parts, strconv.FormatInt(value, 10))
		}
	}
	const unset = -1
	add(int64(s.resync.Period), int64(ptr.Deref(p.JitterPercent, defaultJitterPercent)), int64(ptr.Deref(p.ConvergeWithin, defaultConvergeWithin)),
		int64(times.Or(p.PendingInterval, unset)), int64(times.Or(p.TerminalInterval, unset)), int64(times.Or(p.QuietWindow, defaultQuietWindow)))
	for _, b := range []retry.Backoff{p.FailureBackoff, p.HealBackoff} {
		add(int64(times.Or(b.Initial, unset)), int64(times.Or(b.Max, unset)), int64(ptr.Deref(b.FactorPercent, unset)), int64(ptr.Deref(b.JitterPercent, unset)))
	}
	return digest(parts...)
}

func digest(parts ...string) string {
	data := make([]byte, 0, 256)
	for _, part := range parts {
		data = append(strconv.AppendInt(data, int64(len(part)), 10), ':')
		data = append(data, part...)
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}
