package delivery

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/assessment"
	"github.com/settle/settle/consistency"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/drift"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/text"
)

// The names of annotations, each of which follows the owner's API group and a slash. A person
// sets them on the owner, to the value that its progress gives.
const (
	annotationApprovePrune   = "approve-prune"
	annotationConfirmRestore = "confirm-restore"
	annotationAbandon        = "abandon"
)

// Snapshot is what the target should have, and what the caller observed.
// [SnapshotOf] fills in the first group of fields from the owner, which is the
// object that stores the state.
type Snapshot struct {
	// Owner is the owner's UID, and Key its namespace/name.
	Owner types.UID
	Key   string
	// Kind is the owner's. Its group is required, and is the prefix of annotations.
	Kind schema.GroupKind
	// CreatedAt is when the owner was created.
	CreatedAt time.Time
	// Generation is the owner's. New values in a Secret that is a hook count as a change only after that has risen.
	Generation int64
	// Labels are put on each object, and mark it as ours. At least one is required.
	// Build them from names, since a restore may change UIDs.
	Labels map[string]string
	// Paused holds all writes and drift checks.
	Paused bool
	// DriftToken is [drift.Snapshot.Token]: each new value makes a drift check due.
	DriftToken string
	// Approval lets deletes go ahead that a prune limit holds.
	Approval string
	// Confirmation passes [CheckRestoreConfirmed].
	Confirmation string
	// Deleting says that the owner has a deletion timestamp. If it also has our finalizer, a step
	// tears its objects down, and reads only the hooks among Objects. With Abandon it leaves them.
	Deleting, HasFinalizer, Abandon bool
	// HasOrphanTrace says that the owner has the entry of [WithOrphanTrace].
	HasOrphanTrace bool

	// Objects are all that the target should have, typed or unstructured, in any order.
	// If you cannot get all of them, do not step: what is left out is pruned.
	Objects []runtime.Object
	// Assignment is what a rollout gave the target, and Objects must be of its
	// revision. With nil there is no rollout, and a change to Objects is applied at once.
	Assignment *Assignment
	// StartedAt is when this controller began to work. It is required.
	StartedAt time.Time
	// Watched promises a step whenever one of the objects changes. Without it, they are polled.
	Watched bool
	// ClusterIsBack says that the cluster has just begun to answer, or has new credentials. It is
	// then read even if the breaker would leave it alone for longer.
	ClusterIsBack bool
	// Manager is the field manager of the caller's writes. Without it, a dropped field stays if
	// anything but an apply has written it.
	Manager string
	// These say which of the [Needs] of those names the caller can answer.
	HasAlerts, HasChecks, HasDryRuns, HasLists, HasSchemas bool
	// Health judges those of the objects that exist, as [health.Suite.Evaluate] does. It
	// must do no I/O. Nil means the built-in rules.
	Health func(context.Context, health.Snapshot) health.Report
	// Propagation says that an apply takes time to arrive, as through a GitOps tool.
	Propagation delay.Target

	// RestoreToken starts a recovery with each new value.
	RestoreToken string
	// Rewind is the last one that was seen of the owner's cluster, if any. It starts a
	// recovery if the owner is older.
	Rewind consistency.Rewind

	// Reads are the answers to [Decision.Needs].
	Reads Reads
	// Results are those of the writes of this reconcile, in order. With them, each object that
	// fails is named and has its own backoff, and one that takes several writes gets the next.
	Results []Result
	// WriteErr is the error of the last decision's writes, from a caller that gives no Results.
	WriteErr error
}

// Needs are the reads that a step could not do without.
type Needs struct {
	// Objects are to be read from the API server, or from a watch that has seen your writes.
	Objects []prune.Ref
	// Contents are Namespaces and CRDs whose objects are to be listed.
	Contents []prune.Ref
	// DryRuns are writes to try with dryRun=All.
	DryRuns []Write
	// Schemas are kinds of which it must be known whether they can report on their health.
	Schemas []schema.GroupVersionKind
	// Lists are of objects that explain the health of ours.
	Lists []List
	// Checks asks you to run your checks of the target, which add to the health of its objects.
	// Leave out Unchecked and their pods: they were dropped, and go only once the checks pass.
	Checks    bool
	Unchecked []prune.Ref
	// ChecksKey lets you answer with a report that did not pass, and that you made for the same key. A
	// message that varies would otherwise change the status, and so cause another reconcile, without end.
	ChecksKey string
	// Alerts asks for the target's alerts.
	Alerts bool
	// Metrics are the queries of the policy's metric rules.
	Metrics []assessment.Query
}

// Any reports whether there is something to read.
func (n Needs) Any() bool {
	return n.Alerts || n.Checks || len(n.Lists)+len(n.Objects)+len(n.Contents)+len(n.DryRuns)+len(n.Schemas)+len(n.Metrics) > 0
}

// Reads answer [Needs], field for field. Add to them from one step to the next, and
// start with none in each reconcile. A read that fails is an answer too.
type Reads struct {
	// Objects may have several reads of one object. The last counts.
	Objects []Read
	// Contents describe each object with [prune.LiveOf] and [Snapshot.Labels].
	Contents []prune.Listing
	DryRuns  []Result
	// Schemas come from [health.ReportingOf]. Give the zero value for one that cannot be read.
	Schemas map[schema.GroupVersionKind]health.Reporting
	// Lists has each answer under its List, without the Since.
	Lists  map[List]Listed
	Checks health.Report
	// Alerts comes from [assessment.ScoreAlerts] or [assessment.Unreadable].
	Alerts  assessment.Reading
	Metrics []assessment.Answer
}

// Read is the outcome of reading one object. If the object does not exist, or the
// cluster does not serve its kind, leave both Object and Err nil. If the cluster does not serve
// the API version, read the object at one that it does.
type Read struct {
	Ref    prune.Ref
	Object *unstructured.Unstructured
	Err    error
	// Last is the object as it was when it was deleted, if a watch saw that.
	Last *unstructured.Unstructured
}

// SnapshotOf starts a snapshot from an owner of the given kind. For a Tenant "shop"
// in the namespace "teams" and the group example.com, it takes:
//
//	Labels        example.com/tenant=shop, example.com/tenant-namespace=teams
//	Approval      the annotation example.com/approve-prune
//	Confirmation  the annotation example.com/confirm-restore
//	DriftToken    the annotation [drift.AnnotationToken]
//	Paused        the label [drift.LabelPaused]
//	Abandon       the annotation example.com/abandon=true, or a delete with --cascade=orphan
//
// For nil the snapshot is empty, and Step refuses it.
func SnapshotOf(owner metav1.Object, kind schema.GroupKind) Snapshot {
	marks := drift.SnapshotOf(owner)
	if marks.Key == "" {
		return Snapshot{}
	}
	s := Snapshot{
		Owner: marks.Owner, Key: marks.Key, Kind: kind, CreatedAt: owner.GetCreationTimestamp().Time, Generation: owner.GetGeneration(),
		Paused: marks.Paused, DriftToken: marks.Token,
	}
	s.Approval = owner.GetAnnotations()[s.qualified(annotationApprovePrune)]
	s.Confirmation = owner.GetAnnotations()[s.qualified(annotationConfirmRestore)]
	s.Deleting, s.HasFinalizer = owner.GetDeletionTimestamp() != nil, slices.Contains(owner.GetFinalizers(), s.Finalizer())
	s.HasOrphanTrace, s.Abandon = orphanTraceOf(owner)
	s.Abandon = s.Abandon || owner.GetAnnotations()[s.qualified(annotationAbandon)] == "true"

	label, name := s.qualified(strings.ToLower(kind.Kind)), owner.GetName()
	if len(validation.IsValidLabelValue(name)) > 0 {
		name = digest([]byte(name))
	}
	s.Labels = map[string]string{label: name}
	if namespace := owner.GetNamespace(); namespace != "" {
		s.Labels[label+"-namespace"] = namespace
	}
	return s
}

// Finalizer returns the name of the one that holds an owner until its teardown is over.
func (s *Snapshot) Finalizer() string { return FinalizerOf(s.Kind) }

// FinalizerOf returns that name for an owner or a parent of some kind.
func FinalizerOf(kind schema.GroupKind) string { return kind.Group + "/teardown" }

func (s *Snapshot) qualified(name string) string { return s.Kind.Group + "/" + name }

func (s *Snapshot) validate() error {
	path := field.NewPath("snapshot")
	switch {
	case s.Key == "":
		return field.Required(path.Child("key"), "give the owner's namespace/name")
	case len(validation.IsDNS1123Subdomain(s.Kind.Group)) > 0:
		return field.Invalid(path.Child("kind", "group"), text.Clip(s.Kind.Group, 64), "must be the owner's API group, such as example.com")
	case len(s.Labels) == 0:
		return field.Required(path.Child("labels"), "give the labels that mark an object as ours")
	case s.StartedAt.IsZero():
		return field.Required(path.Child("startedAt"), "give the time at which the controller started, taken once")
	case s.Assignment != nil && s.Assignment.Revision == "":
		return field.Required(path.Child("assignment", "revision"), "give the revision that the rollout assigned, or no assignment")
	}
	return nil
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}
