package retry

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/settle/settle"
	"github.com/settle/settle/internal/input"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
)

// defaultFailureThreshold is the default of [BreakerPolicy.FailureThreshold].
const defaultFailureThreshold = 5

// The reasons in a breaker's progress.
const (
	// ReasonBreakerClosed is Done: the last call worked, or there was none.
	ReasonBreakerClosed = "BreakerClosed"
	// ReasonCallFailed is Working: calls have failed, but too few to open the breaker.
	ReasonCallFailed = "CallFailed"
	// ReasonBreakerOpen is Working: calls are held until the wake.
	ReasonBreakerOpen = "BreakerOpen"
	// ReasonBreakerHalfOpen is Working: the next call closes or reopens the breaker.
	ReasonBreakerHalfOpen = "BreakerHalfOpen"
)

// BreakerPolicy says when a circuit breaker opens, and for how long.
//
// +kubebuilder:object:generate=true
type BreakerPolicy struct {
	// FailureThreshold is the number of failed calls in a row that opens the
	// breaker. The default is 5.
	// +optional
	// +kubebuilder:validation:Minimum=1
	FailureThreshold *int32 `json:"failureThreshold,omitempty"`

	// Backoff is how long the breaker stays open, and grows with each failed
	// probe. By default it doubles from 5s to 5m.
	// +optional
	Backoff Backoff `json:"backoff,omitempty,omitzero"`
}

// Validate reports what is wrong with the policy.
func (p BreakerPolicy) Validate(path *field.Path) field.ErrorList {
	errs := p.Backoff.Validate(path.Child("backoff"))
	if n := p.FailureThreshold; n != nil && *n < 1 {
		errs = append(errs, field.Invalid(path.Child("failureThreshold"), *n, "must be at least 1; omit it for the default"))
	}
	return errs
}

// BreakerState is what a circuit breaker remembers. The zero value is closed.
//
// +kubebuilder:object:generate=true
type BreakerState struct {
	settle.Header `json:",inline"`

	// Attempt is the last call whose result changed this state.
	// +optional
	Attempt int32 `json:"attempt,omitempty"`

	// Failures counts the calls that have failed in a row.
	// +optional
	Failures int32 `json:"failures,omitempty"`

	// Trips counts the times that the breaker has opened since a call last worked.
	// It is closed while this is 0.
	// +optional
	Trips int32 `json:"trips,omitempty"`

	// RetryAt is when to call again after a failure. A breaker that has tripped is
	// open before this time, and half-open from then on.
	// +optional
	RetryAt *metav1.Time `json:"retryAt,omitempty"`
}

// BreakerSnapshot is what the caller of a breaker observed.
type BreakerSnapshot struct {
	// Owner is the UID of the object that stores the state.
	Owner types.UID
	// Key is the name that jitter is hashed from, such as namespace/name.
	Key string
	// Result is how the call went, if one was made.
	Result BreakerResult
}

// BreakerResult is how a call through a breaker went.
type BreakerResult struct {
	// Attempt is that of the decision that allowed the call. A result counts once,
	// however often it is shown.
	Attempt int32
	// Outcome is Succeeded, Failed or empty.
	Outcome Outcome
	// RetryAfter, with a failure, opens the breaker at once for at least this long.
	RetryAfter time.Duration
}

// BreakerPhase says whether a breaker lets calls through.
type BreakerPhase string

// The phases of a breaker.
const (
	BreakerClosed   BreakerPhase = "Closed"   // Calls go through.
	BreakerOpen     BreakerPhase = "Open"     // Calls are held.
	BreakerHalfOpen BreakerPhase = "HalfOpen" // The next call is a probe.
)

// BreakerDecision says whether to make a call.
type BreakerDecision struct {
	// State is the state to store, if Changed. Successes in a row change nothing.
	State   BreakerState
	Changed bool
	Phase   BreakerPhase
	// Allow says that the call may be made. Otherwise keep the work for the wake.
	Allow bool
	// Attempt is the number to report the call under. It is 0 unless Allow is set.
	Attempt int32
	// Next is a time from the first failure until a call works again.
	Next     settle.Next
	Progress settle.Progress
}

// Breaker is a circuit breaker. It keeps nothing between steps, and is safe for
// concurrent use.
type Breaker struct {
	policy BreakerPolicy
	clock  settle.Clock
}

// NewBreaker validates the policy and returns a breaker.
func NewBreaker(policy BreakerPolicy, clock settle.Clock) (*Breaker, error) {
	if err := input.Check(field.NewPath("policy"), policy, clock); err != nil {
		return nil, err
	}
	return &Breaker{policy: *policy.DeepCopy(), clock: clock}, nil
}

// Step counts the snapshot's result, if it is new, and decides on the next call.
func (b *Breaker) Step(state BreakerState, snapshot BreakerSnapshot) (BreakerDecision, error) {
	if b == nil || b.clock == nil {
		return BreakerDecision{State: state}, input.NotMade("NewBreaker")
	}
	header, err := input.Claim(state.Header, snapshot.Owner, version)
	if err != nil {
		return BreakerDecision{State: state}, err
	}
	if o := snapshot.Result.Outcome; o != "" && o != Succeeded && o != Failed {
		return BreakerDecision{State: state}, field.NotSupported(field.NewPath("snapshot", "result", "outcome"), o, []Outcome{Succeeded, Failed})
	}
	now := b.clock.Now()
	next := *state.DeepCopy()
	next.Header = header
	if snapshot.Result.Attempt == nextAttempt(next.Attempt) {
		b.count(&next, snapshot, now)
	}
	d := b.decide(next, snapshot.Key, now)
	d.State, d.Changed = next, next.Header != state.Header || next.Attempt != state.Attempt
	if d.Allow = d.Phase != BreakerOpen; d.Allow {
		d.Attempt = nextAttempt(next.Attempt)
	}
	return d, nil
}

// count records a result. A success changes the state only if it follows a
// failure, so a healthy server causes no status writes.
func (b *Breaker) count(s *BreakerState, snapshot BreakerSnapshot, now time.Time) {
	switch result := snapshot.Result; {
	case result.Outcome == Succeeded && !s.RetryAt.IsZero():
		*s = BreakerState{Header: s.Header, Attempt: result.Attempt}
	case result.Outcome == Failed:
		s.Attempt, s.Failures = result.Attempt, increment(s.Failures)
		if s.Trips > 0 || result.RetryAfter > 0 || s.Failures >= ptr.Deref(b.policy.FailureThreshold, defaultFailureThreshold) {
			s.Trips = increment(s.Trips)
		}
		retryAt := times.RoundUp(now.Add(b.policy.Backoff.Delay(Failure{Key: snapshot.Key, Attempt: max(s.Trips, 1), RetryAfter: result.RetryAfter})))
		s.RetryAt = &retryAt
	}
}

// decide works out the phase from the time, so an open breaker becomes half-open
// without any event. Nothing is stored when a probe is allowed, so a controller
// that crashes before its probe is allowed another.
func (b *Breaker) decide(s BreakerState, key string, now time.Time) BreakerDecision {
	if s.RetryAt.IsZero() {
		return BreakerDecision{Phase: BreakerClosed, Progress: settle.Progress{Activity: settle.Done, Reason: ReasonBreakerClosed}}
	}
	interval := b.policy.Backoff.Delay(Failure{Key: key, Attempt: max(s.Trips, 1)})
	d := BreakerDecision{
		Next:     settle.At(times.NextTick(now, s.RetryAt.Time, interval)),
		Progress: settle.Progress{Activity: settle.Working, Message: text.Count(int(s.Failures), "call") + " failed in a row"},
	}
	switch {
	case s.Trips <= 0:
		d.Phase, d.Progress.Reason = BreakerClosed, ReasonCallFailed
	case now.Before(s.RetryAt.Time):
		d.Phase, d.Progress.Reason = BreakerOpen, ReasonBreakerOpen
		d.Progress.Message += "; calls are held until " + times.Format(s.RetryAt.Time)
	default:
		d.Phase, d.Progress.Reason = BreakerHalfOpen, ReasonBreakerHalfOpen
		d.Progress.Message += "; the next is a probe"
	}
	return d
}
