package delivery

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle"
	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/rollout"
)

// The reasons of a decision's progress, besides those of the engines inside.
const (
	// ReasonReading is Working: the decision has Needs.
	ReasonReading = "Reading"
	// ReasonUnreachable is Working: the cluster does not answer.
	ReasonUnreachable = "Unreachable"
	// ReasonRefused is Stuck: the cluster refuses to read or write an object, or the
	// object is someone else's. It is tried again.
	ReasonRefused = "Refused"
	// ReasonRetrying is Working: a read or a write of an object failed in a way that may pass.
	ReasonRetrying = "Retrying"
	// ReasonUnhealthy says that a change that worked is no longer seen to. It is Stuck
	// if the target is Degraded, and otherwise Working.
	ReasonUnhealthy = "Unhealthy"
	// ReasonWaitingForPhase is Working: the change waits for a hook, or for an earlier phase to turn healthy.
	ReasonWaitingForPhase = "WaitingForPhase"
	// ReasonPhaseFailed is Stuck: that hook or phase has failed, or has taken too long.
	ReasonPhaseFailed = "PhaseFailed"
	// ReasonTornDown is Done: a deleted owner has nothing left to remove.
	ReasonTornDown = "TornDown"
	// ReasonAwaitingTurn is Working: a child's objects have changed with no new revision, or were
	// edited while its run was halted. It holds them until the rollout gives it a turn.
	ReasonAwaitingTurn = "AwaitingTurn"
	// ReasonWithdrawing says that children whose target has left, or whose parent is deleted, are removing their objects.
	ReasonWithdrawing = "Withdrawing"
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

	// An object has at most one write in these three lists. One that takes several, as a
	// Job that is replaced does, gets the next from a later step. Carry on past errors.

	// Apply lists objects for a forced server-side apply, in order; see [Batches]. Each has a
	// resourceVersion, so that it fails if the object has changed or appeared since it was read.
	Apply []*unstructured.Unstructured
	// Patch does what an apply cannot.
	Patch []Patch
	// Delete lists objects to delete, each with its preconditions.
	Delete []prune.Deletion

	// Adopting, Releasing and Healing name the objects that this decision's writes take on, let go and put right.
	// Pruning names all that a prune will delete, in the decision with which it begins.
	// Kept names those that stay, in the decision that ends a teardown.
	Adopting, Releasing, Healing, Pruning, Kept []prune.Ref

	// Finalizer says whether the owner should have [Snapshot.Finalizer]. Add it before you store
	// the state, and remove it afterwards.
	Finalizer bool
	// Live has the objects as they were read. It is nil if the cluster does not answer.
	Live Live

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

// Verb is a kind of write.
type Verb string

// The verbs, one for each list of a [Decision]. Only a dry run creates.
const (
	VerbApply  Verb = "apply"
	VerbPatch  Verb = "patch"
	VerbDelete Verb = "delete"
	VerbCreate Verb = "create"
)

// Write is one call about one object. It has the field of its verb.
type Write struct {
	Ref  prune.Ref
	Verb Verb
	// DryRun asks the server to answer, and to store nothing.
	DryRun bool

	Object *unstructured.Unstructured
	Patch  diff.Patch
	Delete prune.Deletion
}

// call identifies a write.
type call struct {
	ref  prune.Ref
	verb Verb
}

func (w Write) key() call { return call{w.Ref, w.Verb} }

// Result is how the write of one object went.
type Result struct {
	Ref  prune.Ref
	Verb Verb
	// Err is the client's error as it came, or nil.
	Err error
	// Object is the server's answer, if it sent the object back.
	Object *unstructured.Unstructured
}

// RefOf names an object.
func RefOf(obj *unstructured.Unstructured) prune.Ref {
	return prune.Ref{APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()}
}
