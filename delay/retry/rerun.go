package retry

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle"
	"github.com/settle/settle/internal/input"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
)

const (
	defaultVisibleWithin = 30 * time.Second
	maxRevision          = 512
)

// The reasons in a re-run's progress.
const (
	// ReasonRunSucceeded is Done: the operation has run for this revision.
	ReasonRunSucceeded = "RunSucceeded"
	// ReasonRunStarted is Working: an intent is stored, and its outcome is unknown.
	ReasonRunStarted = "RunStarted"
	// ReasonRunFailed is Working: the operation failed, and runs again at the wake.
	ReasonRunFailed = "RunFailed"
)

// RerunPolicy says when an operation that is unsafe to repeat may run again.
//
// +kubebuilder:object:generate=true
type RerunPolicy struct {
	// VisibleWithin is the longest time from the start of a run until its effect
	// can be seen. An earlier look that finds nothing is not believed. The default
	// is 30s.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	VisibleWithin *metav1.Duration `json:"visibleWithin,omitempty"`

	// Backoff is the wait after a failed run. By default it doubles from 5s to 5m.
	// +optional
	Backoff Backoff `json:"backoff,omitempty,omitzero"`
}

// Validate reports what is wrong with the policy.
func (p RerunPolicy) Validate(path *field.Path) field.ErrorList {
	errs := times.ValidateDuration(path.Child("visibleWithin"), p.VisibleWithin, time.Nanosecond)
	return append(errs, p.Backoff.Validate(path.Child("backoff"))...)
}

// RerunState is the stored intent and result of one operation.
//
// +kubebuilder:object:generate=true
type RerunState struct {
	settle.Header `json:",inline"`

	// Revision is the input of the last run.
	// +optional
	Revision string `json:"revision,omitempty"`

	// IdempotencyKey is shared by all the attempts in a row for that revision.
	// +optional
	IdempotencyKey string `json:"idempotencyKey,omitempty"`

	// Attempt is the number of the last run.
	// +optional
	Attempt int32 `json:"attempt,omitempty"`

	// Failures counts the runs for the revision that had no effect.
	// +optional
	Failures int32 `json:"failures,omitempty"`

	// StartedAt is when the last run was allowed to start.
	// +optional
	StartedAt *metav1.Time `json:"startedAt,omitempty"`

	// Succeeded is set if the last run is known to have worked.
	// +optional
	Succeeded bool `json:"succeeded,omitempty"`

	// RetryAt is set if the last run is known to have had no effect, and is when
	// the next may start.
	// +optional
	RetryAt *metav1.Time `json:"retryAt,omitempty"`
}

func (s *RerunState) outcomeUnknown() bool {
	return !s.StartedAt.IsZero() && !s.Succeeded && s.RetryAt.IsZero()
}

// RerunSnapshot is what the caller of a re-run observed.
type RerunSnapshot struct {
	// Owner is the UID of the object that stores the state.
	Owner types.UID
	// Key names the operation, such as namespace/name/step. Jitter and the
	// idempotency key are hashed from it.
	Key string
	// Revision identifies the operation's input in at most 512 bytes; a fingerprint
	// will do. The operation runs once each time that it changes.
	Revision string
	// Result is how a run or a look went, if there was one.
	Result RerunResult
}

// RerunResult is how a run, or a look for its effect, went.
type RerunResult struct {
	// Attempt is that of the decision that asked for the run or the look.
	Attempt int32
	// Outcome is Succeeded also for a look that found the effect.
	Outcome Outcome
	// LookedAt is when the look began. Absent requires it.
	LookedAt time.Time
	// RetryAfter, with a failure, is how long the server asked us to stay away.
	RetryAfter time.Duration
}

// RerunAction is what to do about an operation.
type RerunAction string

const (
	// RerunProceed says to store the state, and only then to run the operation. It
	// is given once for each attempt.
	RerunProceed RerunAction = "Proceed"
	// RerunSkip says that the operation has already run for this revision.
	RerunSkip RerunAction = "Skip"
	// RerunLook says that the run for State.Revision may or may not have happened:
	// look for its effect, and report Succeeded or Absent.
	RerunLook RerunAction = "Look"
	// RerunWait says that the operation failed, and must wait for the wake.
	RerunWait RerunAction = "Wait"
)

// RerunDecision says whether to run an operation.
type RerunDecision struct {
	// State is the state to store, if Changed. Its IdempotencyKey suits a client
	// token, or a tag to look for later.
	State   RerunState
	Changed bool
	Action  RerunAction
	// Attempt is the number to report the run or the look under.
	Attempt  int32
	Next     settle.Next
	Progress settle.Progress
}

// Rerun guards an operation that must not happen twice, such as a create whose
// name the server picks. It keeps nothing between steps, and is safe for
// concurrent use.
type Rerun struct {
	backoff       Backoff
	visibleWithin time.Duration
	clock         settle.Clock
}

// NewRerun validates the policy and returns a guard for re-runs.
func NewRerun(policy RerunPolicy, clock settle.Clock) (*Rerun, error) {
	if err := input.Check(field.NewPath("policy"), policy, clock); err != nil {
		return nil, err
	}
	return &Rerun{backoff: *policy.Backoff.DeepCopy(), visibleWithin: times.Or(policy.VisibleWithin, defaultVisibleWithin), clock: clock}, nil
}

// Step records the snapshot's result, if it is new, and decides whether to run.
// An unknown outcome is resolved before a new revision may run.
func (r *Rerun) Step(state RerunState, snapshot RerunSnapshot) (RerunDecision, error) {
	if r == nil || r.clock == nil {
		return RerunDecision{State: state}, input.NotMade("NewRerun")
	}
	header, err := input.Claim(state.Header, snapshot.Owner, version)
	if err := cmp.Or(err, snapshot.validate()); err != nil {
		return RerunDecision{State: state}, err
	}
	now := r.clock.Now()
	s := *state.DeepCopy()
	s.Header = header
	if s.outcomeUnknown() && snapshot.Result.Attempt == s.Attempt {
		r.record(&s, snapshot, now)
	}

	var d RerunDecision
	switch same := s.Revision == snapshot.Revision; {
	case s.outcomeUnknown():
		d = r.awaitOutcome(s, RerunLook, now)
	case same && s.Succeeded:
		d = RerunDecision{Action: RerunSkip, Progress: settle.Progress{Activity: settle.Done, Reason: ReasonRunSucceeded}}
	case same && !s.RetryAt.IsZero() && now.Before(s.RetryAt.Time):
		d = RerunDecision{Action: RerunWait, Next: settle.At(s.RetryAt.Time), Progress: settle.Progress{
			Activity: settle.Working,
			Reason:   ReasonRunFailed,
			Message:  text.Count(int(s.Failures), "run") + " failed; the next is at " + times.Format(s.RetryAt.Time),
		}}
	default:
		s.recordStart(snapshot, now)
		d = r.awaitOutcome(s, RerunProceed, now)
	}
	d.State, d.Attempt = s, s.Attempt
	d.Changed = s.Header != state.Header || s.Attempt != state.Attempt || s.outcomeUnknown() != state.outcomeUnknown()
	return d, nil
}

func (s RerunSnapshot) validate() error {
	path := field.NewPath("snapshot")
	switch o := s.Result.Outcome; {
	case s.Key == "":
		return field.Required(path.Child("key"), "name the operation, such as namespace/name/step")
	case text.Clip(s.Revision, maxRevision) != s.Revision:
		return field.Invalid(path.Child("revision"), text.Clip(s.Revision, 64), "must be at most 512 bytes of UTF-8; pass a hash of the input")
	case o != "" && o != Succeeded && o != Failed && o != Absent:
		return field.NotSupported(path.Child("result", "outcome"), o, []Outcome{Succeeded, Failed, Absent})
	case o == Absent && s.Result.LookedAt.IsZero():
		return field.Required(path.Child("result", "lookedAt"), "say when the look that found nothing began")
	}
	return nil
}

// record stores the outcome of the last run. It ignores a look that found nothing
// but began too early for the effect to be visible.
func (r *Rerun) record(s *RerunState, snapshot RerunSnapshot, now time.Time) {
	switch result := snapshot.Result; {
	case result.Outcome == Succeeded:
		s.Succeeded = true
	case result.Outcome == Failed, result.Outcome == Absent && !result.LookedAt.Before(s.StartedAt.Add(r.visibleWithin)):
		s.Failures = increment(s.Failures)
		if result.Outcome == Absent {
			// The time spent finding out counts toward the backoff.
			now = s.StartedAt.Time
		}
		retryAt := times.RoundUp(now.Add(r.backoff.Delay(Failure{Key: snapshot.Key, Attempt: s.Failures, RetryAfter: result.RetryAfter})))
		s.RetryAt = &retryAt
	}
}

// recordStart records that a run is about to start.
func (s *RerunState) recordStart(snapshot RerunSnapshot, now time.Time) {
	startedAt := times.RoundUp(now)
	s.Attempt, s.StartedAt, s.Succeeded, s.RetryAt = nextAttempt(s.Attempt), &startedAt, false, nil
	if s.Revision != snapshot.Revision || s.IdempotencyKey == "" {
		// The attempt is part of the key, so that going from v1 to v2 and back to v1
		// gives a new key, and the server does not take it for a repeat.
		sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %d", snapshot.Key, snapshot.Revision, s.Attempt))
		s.Revision, s.Failures, s.IdempotencyKey = snapshot.Revision, 0, hex.EncodeToString(sum[:16])
	}
}

// awaitOutcome is the decision while the outcome of a run is unknown. It wakes
// each time that visibleWithin has passed.
func (r *Rerun) awaitOutcome(s RerunState, action RerunAction, now time.Time) RerunDecision {
	return RerunDecision{
		Action: action,
		Next:   settle.At(times.NextTick(now, s.StartedAt.Add(r.visibleWithin), r.visibleWithin)),
		Progress: settle.Progress{
			Activity: settle.Working,
			Reason:   ReasonRunStarted,
			Message:  "the outcome of the run at " + times.Format(s.StartedAt.Time) + " is not known yet",
		},
	}
}
