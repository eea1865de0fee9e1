package rollout

import (
	"time"

	"github.com/settle/settle"
)

// Decision is the result of a step. Persist State before you act on the rest.
type Decision struct {
	// State replaces the stored state.
	State State
	// Changed is true if State differs from the stored state.
	Changed bool
	// Apply lists the writes to make, new starts in their order. Each is listed
	// again at every step until a snapshot shows it.
	Apply []Apply
	// Keep lists, sorted, the revisions whose content is still needed: by targets
	// that have them, for a rollback or a revert, or because they are wanted.
	Keep []string
	// SoakEnds has the targets whose soak is over, with the time of its end, if their
	// [Report.SeenAt] is earlier. Have each of them report again. One that has not done so within
	// the progress deadline times out.
	SoakEnds map[string]time.Time
	// Counts says how many targets are in each state.
	Counts Counts
	// Total is how many of them the run is to reach. Skipped ones are left out.
	Total int32
	// Stages has the same for each stage, if the policy has any.
	Stages []StageStatus
	// Summary is for a printer column: the stage whose turn it is with how many of its
	// targets have finished, as in "prod 12/40", or else the whole fleet, as in "48/48".
	Summary string
	// Events lists what happened in this step, in order.
	Events []Event
	// Blockers lists all that stands between the run and a healthy fleet, the
	// most pressing first.
	Blockers []Blocker
	// Next says when to step again. Step also whenever a target changes.
	Next settle.Next
	// Progress sums up the Blockers.
	Progress settle.Progress
}

// Apply tells the caller to give a target a revision. Store Revision and Attempt
// on the target in one write.
type Apply struct {
	Target   string
	Revision string
	Attempt  int32
	// Stage names the target's stage. It is empty for a target that is in none.
	Stage string
	// Repeat is true if an earlier decision started the target.
	Repeat bool
}

// Counts puts each target of the snapshot in one state, once the decision has
// been carried out. Its JSON form suits a status or a log.
type Counts struct {
	// Waiting targets have not had their turn.
	Waiting int32 `json:"waiting,omitempty"`
	// Deferred targets are passed over while they are paused or unreachable.
	Deferred int32 `json:"deferred,omitempty"`
	// Updating targets are in flight and not healthy.
	Updating int32 `json:"updating,omitempty"`
	// Soaking targets are in flight and healthy.
	Soaking int32 `json:"soaking,omitempty"`
	// Unconfirmed targets are not in flight, but look it. See [ReasonUnconfirmed].
	Unconfirmed int32 `json:"unconfirmed,omitempty"`
	// Finished targets have the revision that is being handed out, and passed.
	Finished int32 `json:"finished,omitempty"`
	// Failed targets were reported Degraded while in flight.
	Failed int32 `json:"failed,omitempty"`
	// TimedOut targets missed their progress deadline.
	TimedOut int32 `json:"timedOut,omitempty"`
	// Regressed targets finished, and then stopped being healthy.
	Regressed int32 `json:"regressed,omitempty"`
	// AlreadyBroken targets failed or timed out, but were broken before the run.
	AlreadyBroken int32 `json:"alreadyBroken,omitempty"`
	// Skipped targets are in no stage, or need no rollback.
	Skipped int32 `json:"skipped,omitempty"`
}

// Blocker is one thing that a run waits for, or has left unhealthy.
type Blocker struct {
	// Reason is one of the Reason constants.
	Reason string
	// Stage names the stage, if the blocker is a gate.
	Stage string
	// Targets names the first five targets concerned, and Count counts them all.
	Targets []string
	Count   int
	// Until is when a wait ends, or zero.
	Until time.Time
	// Windows names the windows that hold the targets back.
	Windows []string
}

// The reasons of a decision's Progress and Blockers.
const (
	// ReasonCompleted means that every target has finished.
	ReasonCompleted = "Completed"
	// ReasonCompletedWithFailures means that every target has settled, and that
	// the budgets tolerate those that are unhealthy.
	ReasonCompletedWithFailures = "CompletedWithFailures"
	// ReasonNoTargets means that there is nothing to update.
	ReasonNoTargets = "NoTargets"

	// ReasonBudgetExceeded means that too many targets failed, and the run halted.
	// If it is a percentage that fell below the failures, as when targets leave,
	// the run does not halt, but starts no more while that lasts.
	ReasonBudgetExceeded = "BudgetExceeded"
	// ReasonAborted means that the policy aborted the revision, and the run halted.
	ReasonAborted = "Aborted"
	// ReasonRollingBack means that targets are returning to the last good revision.
	ReasonRollingBack = "RollingBack"
	// ReasonRolledBack means that they have all returned.
	ReasonRolledBack = "RolledBack"
	// ReasonRollbackFailed means that some did not turn healthy when they returned.
	ReasonRollbackFailed = "RollbackFailed"

	// ReasonPaused means that the policy pauses the run.
	ReasonPaused = "Paused"
	// ReasonNotPermitted means that Snapshot.Permission does.
	ReasonNotPermitted = "NotPermitted"
	// ReasonAwaitingWindow means that windows hold targets back. If they will never
	// let them start, the blocker has no Until and the run is Stuck.
	ReasonAwaitingWindow = "AwaitingWindow"
	// ReasonStageUnproven means that no target of a stage has succeeded, so that
	// later stages are held back.
	ReasonStageUnproven = "StageUnproven"
	// ReasonAwaitingApproval means that a stage has no approval for the revision.
	ReasonAwaitingApproval = "AwaitingApproval"
	// ReasonStageWaiting means that a stage is serving its wait.
	ReasonStageWaiting = "StageWaiting"
	// ReasonStateFull means that the state has no room to name more targets.
	ReasonStateFull = "StateFull"
	// ReasonSpacing means that the last start was too recent for another.
	ReasonSpacing = "Spacing"

	// ReasonUpdating means that targets are in flight and not yet healthy.
	ReasonUpdating = "Updating"
	// ReasonSoaking means that targets are healthy, and must stay so for longer.
	ReasonSoaking = "Soaking"
	// ReasonUnapplied means that targets were started, but that their apply is
	// overdue or held back.
	ReasonUnapplied = "Unapplied"
	// ReasonAbsent means that targets in flight are missing from the snapshot.
	// See Snapshot.Fresh.
	ReasonAbsent = "Absent"
	// ReasonUnconfirmed means that targets which the state does not list were
	// given a revision and have no verdict on it. The snapshot lags, the state
	// was restored, or they are wavering. They hold slots for one progress
	// deadline at most.
	ReasonUnconfirmed = "Unconfirmed"
	// ReasonWavering means that finished targets are Degraded, but not yet for the whole
	// of degradedGrace. They hold slots, and Counts has them as unconfirmed.
	ReasonWavering = "Wavering"
	// ReasonDeferred means that targets are paused or unreachable.
	ReasonDeferred = "Deferred"
	// ReasonReplaced means that targets which failed now show an earlier attempt. The
	// snapshot lags, or they were deleted and created again. If a fresh snapshot
	// agrees, or it lasts for a progress deadline, they are started as new targets.
	ReasonReplaced = "Replaced"

	// ReasonFailed names the targets that were reported Degraded in flight.
	ReasonFailed = "Failed"
	// ReasonTimedOut names the targets that missed their progress deadline.
	ReasonTimedOut = "TimedOut"
	// ReasonRegressed names the finished targets that stopped being healthy.
	ReasonRegressed = "Regressed"
	// ReasonAlreadyBroken names the targets that were broken before the run, and
	// that it did not mend.
	ReasonAlreadyBroken = "AlreadyBroken"

	// ReasonNoRevision names the targets of a stopped run that have no revision. They wait
	// for the last good one, if there is one to give them.
	ReasonNoRevision = "NoRevision"
	// ReasonInstalling names those that are in flight on the last good revision.
	ReasonInstalling = "Installing"
	// ReasonInstallFailed names those that failed or timed out on it.
	ReasonInstallFailed = "InstallFailed"
)
