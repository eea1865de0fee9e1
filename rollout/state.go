package rollout

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/settle/settle"
)

// formatVersion is the format that a step writes. It reads the earlier ones as they are.
const formatVersion = 3

// State is what a rollout must remember. It names only the targets that are in
// flight or have failed. The zero value means that nothing has started.
// Its JSON stays under 1 MiB; see [ReasonStateFull].
//
// +kubebuilder:object:generate=true
type State struct {
	settle.Header `json:",inline"`

	// Phase says where the run stands.
	// +optional
	Phase Phase `json:"phase,omitempty"`

	// Revision is the revision that the run is about, also during its rollback.
	// +optional
	Revision string `json:"revision,omitempty"`

	// Attempt goes out with each apply. It rises with every new revision, retry
	// and rollback, so that no report from before can pass for a new one.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Attempt int32 `json:"attempt,omitempty"`

	// FirstAttempt is the attempt since which one revision has been handed out.
	// +optional
	// +kubebuilder:validation:Minimum=0
	FirstAttempt int32 `json:"firstAttempt,omitempty"`

	// RetryToken is the last retry token that was acted on.
	// +optional
	RetryToken string `json:"retryToken,omitempty"`

	// Stop says why the run halted or was rolled back.
	// +optional
	Stop Stop `json:"stop,omitempty,omitzero"`

	// LastGood is where a rollback leads.
	// +optional
	LastGood LastGood `json:"lastGood,omitempty,omitzero"`

	// EarlierRevisions are recent revisions that targets may still have, oldest
	// first.
	// +optional
	// +listType=atomic
	EarlierRevisions []string `json:"earlierRevisions,omitempty"`

	// EarlierGood are the good revisions before the last that revertHistory keeps,
	// oldest first.
	// +optional
	// +listType=atomic
	EarlierGood []string `json:"earlierGood,omitempty"`

	// NextRevision is the revision that waits for the run under NewRevisionFinish.
	// +optional
	NextRevision string `json:"nextRevision,omitempty"`

	// Revert is true while the run returns to a remembered good revision.
	// +optional
	Revert bool `json:"revert,omitempty"`

	// Grown is kept only for growth.
	// +optional
	Grown Grown `json:"grown,omitempty,omitzero"`

	// Messages says why the first few targets failed.
	// +optional
	// +listType=atomic
	Messages []FailureMessage `json:"messages,omitempty"`

	// Stages lists the stages that have started or are serving their wait. Of those that
	// have started, the last is the one that started targets most recently.
	// +optional
	// +listType=atomic
	Stages []StageState `json:"stages,omitempty"`

	// Flights lists the targets that hold a slot.
	// +optional
	// +listType=atomic
	Flights []Flight `json:"flights,omitempty"`

	// Failures lists the targets that failed and have not been started again.
	// +optional
	// +listType=atomic
	Failures []Failure `json:"failures,omitempty"`

	// LastStartedAt is when a target last started. It is kept only for spacing.
	// +optional
	LastStartedAt *metav1.Time `json:"lastStartedAt,omitempty"`

	// BatchStarted is how many targets have started in a batch that spacing
	// draws out.
	// +optional
	// +kubebuilder:validation:Minimum=0
	BatchStarted int32 `json:"batchStarted,omitempty"`

	// UnconfirmedSince is since when targets that are not in flight have looked
	// as if they were, as they do after a restore.
	// +optional
	UnconfirmedSince *metav1.Time `json:"unconfirmedSince,omitempty"`

	// FleetSize is how many targets the fleet is known to have.
	// +optional
	// +kubebuilder:validation:Minimum=0
	FleetSize int32 `json:"fleetSize,omitempty"`

	// ShrunkSince is since when snapshots that may lag have shown fewer. Meanwhile
	// the revision does not become the last good one.
	// +optional
	ShrunkSince *metav1.Time `json:"shrunkSince,omitempty"`

	// MostlyPassed is true if more than half of the fleet has finished, and the run
	// waits only for targets that it cannot reach. If a new revision comes then,
	// this one becomes the last good one.
	// +optional
	MostlyPassed bool `json:"mostlyPassed,omitempty"`

	// History says how the last ten runs ended, oldest first. A run that halts and is
	// retried has an entry for each end. No decision depends on it.
	// +optional
	// +listType=atomic
	History []PastRun `json:"history,omitempty"`
}

// InFlight reports whether the target has been started and has not settled.
// Hold off healing and pruning it while that is so.
func (s State) InFlight(target string) bool {
	return slices.ContainsFunc(s.Flights, func(f Flight) bool {
		_, found := slices.BinarySearch(f.Targets, target)
		return found
	})
}

// Phase says where a run stands.
//
// +kubebuilder:validation:Enum=Progressing;Completed;Halted;RollingBack;RolledBack
type Phase string

const (
	// PhaseProgressing means that targets are in flight, waiting or deferred.
	PhaseProgressing Phase = "Progressing"
	// PhaseCompleted means that every target has settled, within the budgets. A
	// target that joins takes the run back to PhaseProgressing.
	PhaseCompleted Phase = "Completed"
	// PhaseHalted means that the revision goes no further until a retry. Targets that
	// have no revision get the last good one meanwhile.
	PhaseHalted Phase = "Halted"
	// PhaseRollingBack means that touched targets are returning to the last good
	// revision.
	PhaseRollingBack Phase = "RollingBack"
	// PhaseRolledBack means that they have settled. The run waits for a retry or
	// a new revision.
	PhaseRolledBack Phase = "RolledBack"
)

// Stop says why a run halted or was rolled back.
//
// +kubebuilder:object:generate=true
type Stop struct {
	// Reason is BudgetExceeded or Aborted.
	// +optional
	Reason string `json:"reason,omitempty"`

	// Message names the budget and the targets that used it up.
	// +optional
	Message string `json:"message,omitempty"`
}

// LastGood is the last revision whose run reached every target within its budgets.
// See also State.MostlyPassed.
//
// +kubebuilder:object:generate=true
type LastGood struct {
	// Revision is empty until a first run has succeeded.
	// +optional
	Revision string `json:"revision,omitempty"`

	// Attempt is the attempt at which the fleet last came to rest on it.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Attempt int32 `json:"attempt,omitempty"`

	// Touched counts the targets started since. A snapshot that shows fewer may
	// be out of date.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Touched int32 `json:"touched,omitempty"`
}

// FailureMessage is what a target reported when it failed.
//
// +kubebuilder:object:generate=true
type FailureMessage struct {
	// Target is its name.
	// +optional
	Target string `json:"target,omitempty"`

	// Message is the start of its report's message.
	// +optional
	Message string `json:"message,omitempty"`
}

// StageState records how far a stage is through its wait.
//
// +kubebuilder:object:generate=true
type StageState struct {
	// Name is the name of the stage. It is empty for the final stage of
	// unmatched targets.
	// +optional
	Name string `json:"name,omitempty"`

	// WaitingSince is when the stages before it were seen to have settled.
	// +optional
	WaitingSince *metav1.Time `json:"waitingSince,omitempty"`

	// Started is true once a target of the stage has started in this run.
	// +optional
	Started bool `json:"started,omitempty"`
}

// Flight is a group of targets in flight that share their attempt and times.
//
// +kubebuilder:object:generate=true
type Flight struct {
	// Phase says what the targets are doing.
	// +optional
	Phase FlightPhase `json:"phase,omitempty"`

	// Attempt is the attempt that they were given.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Attempt int32 `json:"attempt,omitempty"`

	// Since is when their progress deadline began to run.
	// +optional
	Since *metav1.Time `json:"since,omitempty"`

	// HealthySince is when their soak began.
	// +optional
	HealthySince *metav1.Time `json:"healthySince,omitempty"`

	// DegradedSince is when their degradedGrace began.
	// +optional
	DegradedSince *metav1.Time `json:"degradedSince,omitempty"`

	// AlreadyBroken is true if they were broken before the run.
	// +optional
	AlreadyBroken bool `json:"alreadyBroken,omitempty"`

	// Install is true if they had no revision while the run was stopped, and were
	// given the last good one.
	// +optional
	Install bool `json:"install,omitempty"`

	// Targets are their names, in byte order.
	// +optional
	// +listType=atomic
	Targets []string `json:"targets,omitempty"`

	// UIDs has a hash of the UID of each target, if they were given one.
	// +optional
	// +listType=atomic
	UIDs []string `json:"uids,omitempty"`
}

// FlightPhase says what a target in flight is doing.
//
// +kubebuilder:validation:Enum=Updating;Unapplied;Held;Soaking;Relapsed;Absent
type FlightPhase string

const (
	// FlightUpdating means that it has started and is not yet healthy.
	FlightUpdating FlightPhase = "Updating"
	// FlightUnapplied means that its apply is overdue. The deadline starts afresh
	// when the apply shows.
	FlightUnapplied FlightPhase = "Unapplied"
	// FlightHeld means that a pause or a halt holds its apply back. No deadline
	// runs.
	FlightHeld FlightPhase = "Held"
	// FlightSoaking means that it is healthy, and must stay so.
	FlightSoaking FlightPhase = "Soaking"
	// FlightRelapsed means that its soak was interrupted. Its deadline is longer
	// by the soak time.
	FlightRelapsed FlightPhase = "Relapsed"
	// FlightAbsent means that it is missing from a snapshot that may be stale.
	FlightAbsent FlightPhase = "Absent"
)

// Failure is a group of targets that failed in the same way.
//
// +kubebuilder:object:generate=true
type Failure struct {
	// Cause says how they failed.
	// +optional
	Cause Cause `json:"cause,omitempty"`

	// Stage is the stage whose budget they use.
	// +optional
	Stage string `json:"stage,omitempty"`

	// Attempt is the run's attempt if the targets had it when they failed, and else 0.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Attempt int32 `json:"attempt,omitempty"`

	// Since is since when the snapshots have shown them with an earlier attempt.
	// +optional
	Since *metav1.Time `json:"since,omitempty"`

	// DegradedSince is set while targets that have regressed are within their
	// degradedGrace. They use no budget until it ends.
	// +optional
	DegradedSince *metav1.Time `json:"degradedSince,omitempty"`

	// AlreadyBroken is true if they were broken before the run. They then use no
	// budget.
	// +optional
	AlreadyBroken bool `json:"alreadyBroken,omitempty"`

	// Install is true if they had no revision while the run was stopped, and failed on
	// the last good one. They then use no budget.
	// +optional
	Install bool `json:"install,omitempty"`

	// Targets are their names, in byte order.
	// +optional
	// +listType=atomic
	Targets []string `json:"targets,omitempty"`

	// UIDs has a hash of the UID of each target, if they were given one.
	// +optional
	// +listType=atomic
	UIDs []string `json:"uids,omitempty"`
}

// Cause says how a target failed.
//
// +kubebuilder:validation:Enum=Degraded;TimedOut;Regressed;EarlierAttempt
type Cause string

const (
	// CauseDegraded means that it reported a failure while in flight.
	CauseDegraded Cause = "Degraded"
	// CauseTimedOut means that it missed its progress deadline.
	CauseTimedOut Cause = "TimedOut"
	// CauseRegressed means that it finished, and then stopped being healthy.
	CauseRegressed Cause = "Regressed"
	// CauseEarlierAttempt means that it failed, or lost its apply, before the latest
	// revision, retry or rollback. It uses no budget, and goes first in its stage.
	CauseEarlierAttempt Cause = "EarlierAttempt"
)
