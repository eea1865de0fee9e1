package delivery

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/consistency/recovery"
	"github.com/settle/settle/delay/retry"
	"github.com/settle/settle/drift"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/health"
	"github.com/settle/settle/rollout"
)

const formatVersion = 2

// State is all that is remembered of a target. The zero value has not started.
// A status that holds the engines' own states under these names opens as a State.
//
// +kubebuilder:object:generate=true
type State struct {
	settle.Header `json:",inline"`

	// Assessment says whether the latest change worked.
	// +optional
	Assessment assessment.State `json:"assessment,omitempty,omitzero"`

	// Regression is set while a change that worked is no longer seen to.
	// +optional
	Regression Regression `json:"regression,omitempty,omitzero"`

	// Cause says why a workload is not healthy, if its pods show that, or else which check does not pass.
	// +optional
	Cause string `json:"cause,omitempty"`

	// Serial counts the changes. It goes on each object that is written, so a higher one there
	// shows that the state has gone back in time.
	// +optional
	Serial int32 `json:"serial,omitempty"`

	// Turn is what a child remembers of its present assignment.
	// +optional
	Turn Turn `json:"turn,omitempty,omitzero"`

	// Course is how far the latest content has come through its hooks and phases.
	// +optional
	Course Course `json:"course,omitempty,omitzero"`

	// Teardown is set once the owner is deleted, if its objects are to be removed.
	// +optional
	Teardown Teardown `json:"teardown,omitempty,omitzero"`

	// Drift is the last check for drift, and the time of the next.
	// +optional
	Drift drift.State `json:"drift,omitempty,omitzero"`

	// DriftAtLanding is a hash of the paths that differed as soon as the change had landed,
	// such as those that a webhook rewrites. Any other difference is someone's edit.
	// +optional
	DriftAtLanding string `json:"driftAtLanding,omitempty"`

	// Rewritten has a hash of each object that the server stores otherwise than it was sent, with
	// those differences. They are no drift.
	// +optional
	// +listType=atomic
	Rewritten []string `json:"rewritten,omitempty"`

	// Contested has a hash of each object that has needed several heals in a row.
	// +optional
	// +listType=atomic
	Contested []string `json:"contested,omitempty"`

	// Jobs has the runs of the desired Jobs and hooks.
	// +optional
	// +listType=atomic
	Jobs []JobRun `json:"jobs,omitempty"`

	// Failures are the writes that wait to be tried again.
	// +optional
	// +listType=atomic
	Failures []Failure `json:"failures,omitempty"`

	// Request is set while a delete waits for an approval.
	// +optional
	Request Request `json:"request,omitempty,omitzero"`

	// Prune is the inventory of what may have been applied.
	// +optional
	Prune prune.State `json:"prune,omitempty,omitzero"`

	// Unpruned has a hash of each revision of a child that dropped objects and has not pruned them, as
	// for lack of an approval. Such a revision may lack them by mistake, so a rollback to it keeps the limits of a prune.
	// +optional
	// +listType=atomic
	Unpruned []string `json:"unpruned,omitempty"`

	// Recovery is how far the target has resumed after a restore.
	// +optional
	Recovery recovery.State `json:"recovery,omitempty,omitzero"`

	// Breaker counts the times in a row that the cluster did not answer.
	// +optional
	Breaker retry.BreakerState `json:"breaker,omitempty,omitzero"`

	// ReadError is why the cluster last did not answer. It is cleared when it does.
	// +optional
	ReadError string `json:"readError,omitempty"`

	// WriteError is why the cluster last refused a write, if the caller could not say
	// which. It is cleared when nothing is left to write, and by a new change.
	// +optional
	WriteError string `json:"writeError,omitempty"`

	// Adopted is set from a change of owner until the next step, which starts a recovery.
	// +optional
	Adopted bool `json:"adopted,omitempty"`
}

// Regression is the health of a target that has stopped being healthy after the
// verdict Effective.
//
// +kubebuilder:object:generate=true
type Regression struct {
	// Health is never Healthy. It is Unknown if a soak cannot see the target.
	// +optional
	Health health.Status `json:"health,omitempty"`

	// Message says what is wrong.
	// +optional
	Message string `json:"message,omitempty"`

	// Since is when the target was first seen to be unhealthy.
	// +optional
	Since metav1.Time `json:"since,omitempty,omitzero"`

	// ByMetrics says that a metric rule has failed. That stands once the soak is over.
	// +optional
	ByMetrics bool `json:"byMetrics,omitempty"`
}

// Adopt hands the state to the object that holds it. If it was another's, the next
// step starts a recovery: an API server drops the status of a new object, so only a
// tool that restored the object under a new UID can have put it there.
func (s *State) Adopt(owner types.UID) {
	if was := s.header().Owner; was != "" && was != owner {
		s.Owner, s.Adopted, s.Course.Restored = owner, true, s.Course.Content != ""
	}
}

// header returns the state's header, with the owner that its parts name if they
// were stored by the engines themselves.
func (s *State) header() settle.Header {
	owner := cmp.Or(s.Owner, s.Assessment.Owner, s.Drift.Owner, s.Prune.Owner, s.Recovery.Owner, s.Breaker.Owner)
	return settle.Header{Version: s.Version, Owner: owner}
}

// setHeader names the owner once, for all the parts.
func (s *State) setHeader(header settle.Header) {
	s.Header = header
	s.Assessment.Owner, s.Drift.Owner, s.Prune.Owner, s.Recovery.Owner, s.Breaker.Owner = "", "", "", "", ""
}

// Report returns the target's health as a rollout reads it: the verdict on the
// latest change, and after a good verdict the health since then.
func (s State) Report() rollout.Report {
	assessed := &s.Assessment
	report := rollout.Report{Health: assessed.Health(), Revision: assessed.Revision, Attempt: assessed.Attempt, Message: assessed.Message}
	report.Outdated = !s.Turn.WantedSince.IsZero()
	switch {
	case s.Version > formatVersion:
		report.Health = health.Unknown
	case report.Health == health.Healthy && s.Regression.Health != "":
		report.Health, report.Message = s.Regression.Health, s.Regression.Message
	case s.Course.Failure != "":
		report.Health, report.Message = health.Degraded, s.Course.Failure
	case assessed.Reason == assessment.ReasonPropagationFailed:
		// The cluster refused the change for as long as it was offered.
		report.Health = health.Degraded
	}
	return report
}
