package delivery

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/rollout"
)

// Child is what a parent reads of the object that delivers one target.
type Child struct {
	UID        types.UID
	Generation int64
	Assignment Assignment
	State      State
	Conditions []metav1.Condition
	// Deleting says that it has a deletion timestamp, and HasFinalizer that it removes its objects before it goes.
	Deleting, HasFinalizer bool
	// Abandon is its [Snapshot.Abandon]. It matters only while its cluster does not answer.
	Abandon bool
}

// FleetSnapshot is what a parent observed. Of each target, give only what the parent
// itself knows: the name, labels and priority, and whether it is paused or unreachable.
type FleetSnapshot struct {
	rollout.Snapshot
	// Children are by target name. A target needs none until its first turn.
	Children map[string]Child
	// Departures limits how many children may lose their target at once, by its MaxCount,
	// MaxPercent and AllowEmpty.
	Departures prune.Policy

	// Kind is the parent's. Its group is the prefix of annotations. [FleetSnapshotOf] fills in the rest too.
	Kind schema.GroupKind
	// Approval lifts the limit on departures, or answers the requests of children.
	Approval string
	// Deleting says that the parent has a deletion timestamp. Its children are then deleted, and
	// with Abandon they leave their objects. With Orphan the children stay.
	Deleting, Abandon, Orphan bool
	// HasFinalizer and HasOrphanTrace are as in a [Snapshot].
	HasFinalizer, HasOrphanTrace bool
}

// FleetSnapshotOf starts a snapshot from a parent, whose annotations it reads as [SnapshotOf] does.
func FleetSnapshotOf(parent metav1.Object, kind schema.GroupKind) FleetSnapshot {
	s := FleetSnapshot{
		Snapshot: rollout.Snapshot{Owner: parent.GetUID()}, Kind: kind,
		Approval: parent.GetAnnotations()[kind.Group+"/"+annotationApprovePrune],
		Abandon:  parent.GetAnnotations()[kind.Group+"/"+annotationAbandon] == "true",
		Deleting: parent.GetDeletionTimestamp() != nil, HasFinalizer: slices.Contains(parent.GetFinalizers(), FinalizerOf(kind)),
	}
	s.HasOrphanTrace, s.Orphan = orphanTraceOf(parent)
	return s
}

func (s *FleetSnapshot) approvalKey() string { return s.Kind.Group + "/" + annotationApprovePrune }

// FleetDecision is a rollout's decision, and what follows from it for the children.
type FleetDecision struct {
	rollout.Decision
	// Assign has each assignment that is new or has changed, by target name. Store
	// State first even if it has not Changed, so that a stale one meets a conflict. Then
	// write each with the content of its revision.
	Assign map[string]Assignment
	// Remove names the children whose target has left. Store State first, as for Assign. Then
	// delete them in order, and stop at an error.
	Remove []string
	// NeedsFresh says that a fresh snapshot would settle whether a target has left, was
	// replaced, or never got an earlier revision. List the children from the API server,
	// and step the same stored state again. Otherwise the rollout waits for a deadline.
	NeedsFresh bool
	// Finalizer says whether the parent should have that of [FinalizerOf]. It needs one while
	// a child has, so that the content outlasts the children's teardown.
	Finalizer bool
}
