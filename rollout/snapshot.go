package rollout

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/settle/settle"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/keyhash"
)

// MaxTargets is the size of the largest fleet.
const MaxTargets = 1_000_000

// Snapshot is what the caller observed. It may lag by any amount, and by a
// different amount for each target.
type Snapshot struct {
	// Owner is the UID of the object that stores the state.
	Owner types.UID
	// Revision is what the fleet should run. Compute it from the content to roll
	// out, and leave the Policy out of it.
	Revision string
	// Targets is the whole fleet, in any order.
	Targets []Target
	// Fresh promises that Targets is no older than any snapshot shown before, and
	// shows every apply made so far, as a read from the API server does. A target
	// in flight that is missing from a fresh snapshot has left, and frees its slot
	// at once. Otherwise it keeps the slot for one progress deadline.
	Fresh bool
	// Partial says that the targets which are missing may yet come back. However long that
	// lasts, one in flight on the wanted revision keeps its slot, and that does not become the last good one.
	Partial bool
	// Fallback is optional. It becomes the last good revision if there is none, as when
	// the fleet starts on mixed revisions, so that a first run can roll back. A target
	// with no revision is taken to run it.
	Fallback string
	// Permission pauses the run unless it allows applies, which the zero value does.
	// The targets are taken to be held as well, so none times out meanwhile.
	Permission settle.Permission
}

// Target is one member of the fleet.
type Target struct {
	// Name is unique in the fleet, and at most 512 bytes long.
	Name string
	// UID is optional. If it changes, the target was deleted and created again, and
	// inherits nothing from its predecessor. Without it, the engine notices only that
	// the attempt went back, and needs a fresh snapshot or a deadline to believe that.
	UID types.UID
	// Labels decide its stage, its windows and its domain.
	Labels map[string]string
	// Priority orders it within its stage: higher goes first, and equals go by
	// name, with cluster-2 before cluster-10.
	Priority int32
	// Paused and Unreachable each defer the target: it is passed over, and
	// started once the flag clears.
	Paused, Unreachable bool
	// Revision and Attempt are those of the last [Apply] that the target was
	// given, or zero if there was none.
	Revision string
	Attempt  int32
	// Report is the last word on its health.
	Report Report
}

// Report is a target's health, with the [Apply] that it is about. It counts only
// if Revision and Attempt both equal the target's.
type Report struct {
	// Health is a success if Healthy and a failure if Degraded. Every other
	// status means "not yet".
	Health   health.Status
	Revision string
	Attempt  int32
	// Message says why it is not healthy. The state keeps those of the first few failures.
	Message string
	// SeenAt is when the target was last seen to be so. A soak ends only on a report from its end
	// or later; see [Decision.SoakEnds]. Leave it zero if you read the health at every step.
	SeenAt time.Time
	// Outdated asks for another apply of the revision that the target has, because it no
	// longer has all of that revision's content. The target then waits for a turn.
	Outdated bool
}

// reported reports whether the report is about the target's last apply.
func (t *Target) reported() bool {
	return t.Report.Attempt == t.Attempt && t.Report.Revision == t.Revision
}

// asksForTurn reports whether the target has the goal, and wants it applied again.
func (t *Target) asksForTurn(run *State) bool {
	return t.Report.Outdated && t.reported() && t.Revision == run.Revision && !run.rollingBack()
}

// health returns what is known of the target since it was last given anything.
func (t *Target) health() health.Status {
	if !t.reported() {
		return health.Unknown
	}
	return t.Report.Health
}

// verdict returns what the report says of a target in flight. The last report of
// an unreachable one may be of any age.
func (t *Target) verdict() targetEvent {
	if t.Unreachable {
		return noVerdict
	}
	return verdictOf(t.health())
}

func verdictOf(status health.Status) targetEvent {
	switch status {
	case health.Healthy:
		return healthy
	case health.Degraded:
		return unhealthy
	}
	return noVerdict
}

const uidHashLength = 8

// uidHash returns what a State stores of the UID.
func (t *Target) uidHash() string {
	if t.UID == "" {
		return ""
	}
	return fmt.Sprintf("%0*x", uidHashLength, uint32(keyhash.Sum(string(t.UID))))
}

// replaces reports whether the target is known not to be the one with a stored UID.
func (t *Target) replaces(uidHash string) bool {
	return uidHash != "" && t.UID != "" && t.uidHash() != uidHash
}

func (t *Target) deferred() bool { return t.Paused || t.Unreachable }

// looksInFlight reports whether the target was given something and has no
// verdict on it. Silence is expected of a deferred target, so it takes more.
func (t *Target) looksInFlight() bool {
	status := t.health()
	if status == health.Healthy || status == health.Degraded {
		return false
	}
	return !t.deferred() || status == health.Progressing || t.Report.Attempt < t.Attempt && t.Report.Revision != ""
}
