package adapter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/settle/settle"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/delivery/loop"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/rollout"
)

// Rollout describes a parent's fleet. C is a pointer to the type of its children, and
// Content is whatever a revision consists of, such as a list of manifests.
type Rollout[C client.Object, Content any] struct {
	// Content is what the fleet should run.
	Content Content
	// Revision names it, and every child shows that name. With InSecrets you may leave it empty, and
	// each new content then gets a random name. Do so if the content has a secret, since guesses can be
	// tested against a hash.
	Revision string
	// Targets is the whole fleet. Give each its name, and any of Labels, Priority, Paused
	// and Unreachable. The child of a target that is left out is deleted.
	Targets []rollout.Target
	// Departures limits how many targets may be left out at once without an approval, by its
	// MaxCount, MaxPercent and AllowEmpty. By default that is half of them.
	Departures prune.Policy
	// Policy says in what order, and what follows a failure.
	Policy rollout.Policy
	// PolicyPath, such as "spec.rollout", starts the field paths in errors about Policy.
	PolicyPath string
	// Fallback is [rollout.Snapshot.Fallback]. Its content must be stored already.
	Fallback string

	// InSecrets keeps the content of each revision that the run may still need in Secrets that
	// the parent owns. A child names its own, and gets it from [ContentOf].
	InSecrets bool

	// State and Conditions point into the parent's status.
	State      *rollout.State
	Conditions *[]metav1.Condition
	// Contents points there too. Without InSecrets it holds those revisions, and each child has a
	// copy of its own, so that suits only content that is small and not secret. With InSecrets it may be
	// nil, and whatever it holds moves to the Secrets.
	Contents *map[string]Content
	// Decided, if set, may copy more of the decision to the status before it is stored.
	Decided func(rollout.Decision)

	// Read says where a child keeps its parts.
	Read func(child C) Child[Content]
	// Write sets a child's name, and whatever else its spec takes from the parent. It is
	// called for new children and old ones, and must leave the assigned content alone.
	Write func(target string, child C)
}

// Child points into one child of a [Rollout].
type Child[Content any] struct {
	// Target is the name of its target.
	Target string
	// Assignment and Content point into its spec. Content may be nil where Contents may.
	Assignment *delivery.Assignment
	Content    *Content
	// State and Conditions are those that it passes to [Controller.Deliver].
	State      delivery.State
	Conditions []metav1.Condition
}

// RollOut hands a revision to the parent's children, as fast as the policy allows. A
// target gets its child at its first turn, in the parent's namespace. Have the parent's
// controller Own the children. Call it for a parent that is being deleted too: if its children
// remove their objects, it then deletes them and waits, and needs no Revision, Targets or Policy.
func RollOut[C client.Object, Content any](ctx context.Context, c *Controller, parent client.Object, job Rollout[C, Content]) (reconcile.Result, error) {
	switch {
	case job.State == nil || job.Contents == nil && !job.InSecrets || job.Read == nil || job.Write == nil:
		return reconcile.Result{}, errors.New("rollout: set State, Read, Write, and InSecrets or Contents")
	case job.InSecrets && parent.GetNamespace() == "":
		return reconcile.Result{}, errors.New("rollout: InSecrets needs a parent that has a namespace")
	case parent.GetDeletionTimestamp() == nil:
	case !slices.Contains(parent.GetFinalizers(), delivery.FinalizerOf(c.kindOf(parent))):
		return reconcile.Result{}, nil
	default:
		job.Revision, job.Targets, job.Policy, job.Departures = "", nil, rollout.Policy{}, prune.Policy{}
	}
	run := &rolloutRun[C, Content]{Controller: c, job: job, parent: parent, written: sets.New[string]()}
	c.owners.parents.Store(c.kindOf(parent), true)
	engine, err := delivery.NewFleet(job.Policy, c.options.Clock)
	if err != nil {
		return c.Refuse(ctx, parent, job.Conditions, under(job.PolicyPath, job.Policy, err))
	}
	if err := c.completeDeleted(ctx, parent); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	next, err := loop.RollOut(ctx, loop.Fleet{Engine: engine, Clock: c.options.Clock, State: *job.State, Parent: run})
	next, err = run.conclude(ctx, next, err)
	return c.outcome(ctx, parent, job.Conditions, next, err)
}

// rolloutRun is the parent and the children of one call of RollOut.
type rolloutRun[C client.Object, Content any] struct {
	*Controller
	job    Rollout[C, Content]
	parent client.Object
	// children are by target name. They may be the cache's own, so they are copied before any change.
	children map[string]C
	// shelf is nil without InSecrets.
	shelf *shelf
	// progress is the decision's, once that has been stored.
	progress settle.Progress
	// written has the targets whose child was then written, with or without success, and failures
	// the writes of children and of content that failed.
	written  sets.Set[string]
	failures []writeFailure
}

func (r *rolloutRun[C, Content]) Observe(ctx context.Context, fresh bool) (s delivery.FleetSnapshot, err error) {
	s = delivery.FleetSnapshotOf(r.parent, r.kindOf(r.parent))
	s.Targets, s.Fallback, s.Departures = r.job.Targets, r.job.Fallback, r.job.Departures
	s.HasOrphanTrace = s.HasOrphanTrace || len(r.parent.GetManagedFields()) == 0 // As for a delivery.
	if s.Children, err = r.listChildren(ctx, fresh); err == nil && r.job.InSecrets {
		if err = r.shelve(ctx, s.Children); err != nil {
			return r.withoutWanted(ctx, s, err)
		}
	}
	s.Revision = r.job.Revision
	return s, err
}

// shelve stores the wanted revision, and those that the status still holds, before any state names them.
func (r *rolloutRun[C, Content]) shelve(ctx context.Context, children map[string]delivery.Child) (err error) {
	missed := false
	for _, child := range children {
		missed = missed || readyOf(child.Conditions).Reason == ReasonContentMissing
	}
	if r.shelf = r.shelfOf(ctx, r.parent); r.job.Revision == "" && r.parent.GetDeletionTimestamp() == nil {
		if r.job.Revision, err = r.nameContent(ctx); err != nil {
			return err
		}
	}
	if err := r.shelf.list(ctx, r.job.Revision, missed); err != nil || r.job.Revision == "" {
		return err
	}
	contents := map[string]Content{}
	maps.Copy(contents, ptr.Deref(r.job.Contents, nil))
	contents[r.job.Revision] = r.job.Content
	if err := fill(ctx, r.shelf, contents); err != nil {
		return err
	}
	// Those that someone has deleted are stored again. Only a rollback needs one, and the step can go on until then.
	for _, revision := range slices.Sorted(maps.Keys(r.shelf.packed)) {
		if err := r.shelf.put(ctx, revision); err != nil && revision == r.job.State.LastGood.Revision {
			r.failBeforeStep(ctx, writeFailure{err: err})
		}
	}
	return nil
}

// contents returns what Contents is to hold.
func (r *rolloutRun[C, Content]) contents(d delivery.FleetDecision) map[string]Content {
	if r.job.InSecrets {
		return nil
	}
	return delivery.Keep(*r.job.Contents, d.Keep, r.job.Revision, r.job.Content)
}

func (r *rolloutRun[C, Content]) Changes(d delivery.FleetDecision) (func(context.Context) error, error) {
	write, err := r.changes(d.Assign, r.contents(d))
	if err != nil || len(write)+len(d.Remove) == 0 {
		return nil, err
	}
	return func(ctx context.Context) error {
		r.write(ctx, write)
		r.remove(ctx, d.Remove)
		return nil
	}, nil
}

// dropUnneeded forgets the revisions that neither the run nor a child needs, and returns their Secrets.
// A target that has left may still need its hooks, and aborted content must not come back under a new name.
func (r *rolloutRun[C, Content]) dropUnneeded(d delivery.FleetDecision) []*metav1.PartialObjectMetadata {
	if r.shelf == nil || r.parent.GetDeletionTimestamp() != nil {
		return nil
	}
	keep := sets.New(d.Keep...).Insert(r.job.Revision, r.job.Policy.AbortRevision)
	for _, child := range r.children {
		keep.Insert(r.job.Read(child).Assignment.Revision)
	}
	maps.DeleteFunc(r.shelf.packed, func(revision string, _ pack) bool { return !keep.Has(revision) })
	return slices.DeleteFunc(r.shelf.sorted(), func(secret *metav1.PartialObjectMetadata) bool {
		return keep.Has(secret.Annotations[annotationRevision])
	})
}

func (r *rolloutRun[C, Content]) Store(ctx context.Context, d delivery.FleetDecision, always bool) error {
	if r.parent.GetDeletionTimestamp() == nil {
		r.exportRollout(ctx, r.parent, d.State.Phase, d.Counts)
		if *r.job.State = d.State; r.job.Contents != nil {
			*r.job.Contents = r.contents(d)
		}
		if r.job.Decided != nil {
			r.job.Decided(d.Decision)
		}
		d.Progress.Message = text.Message(r.crowded() + r.lost(d.State.LastGood.Revision) + d.Progress.Message)
	}
	// A stale parent must meet a conflict before it deletes content.
	unneeded := r.dropUnneeded(d)
	if err := r.storeProgress(ctx, d.Progress, always || len(unneeded) > 0); err != nil {
		return err
	}
	r.progress = d.Progress
	if r.announce(d.Events); r.shelf == nil {
		return nil
	}
	// A Secret must not have the finalizer unless the parent has, which is what removes it.
	if err := r.shelf.tidy(ctx, unneeded, d.Finalizer && slices.Contains(r.parent.GetFinalizers(), r.shelf.finalizer())); err != nil {
		r.failures = append(r.failures, writeFailure{err: err}) // The children need not wait for it.
	}
	return nil
}

// crowded returns a warning if the status that holds the content has no room for a revision that
// fails and one that fixes it. It is best heard before either is needed.
func (r *rolloutRun[C, Content]) crowded() string {
	const room, copies = 1536 << 10, 4 // The spec has one too.
	if r.job.InSecrets {
		return ""
	}
	if data, _ := json.Marshal(r.job.Content); copies*len(data) > room {
		return fmt.Sprintf("at %d KB the content is too large for the status to hold the next revisions, so keep it in Secrets; ", len(data)/1000)
	}
	return ""
}

// lost returns a warning if the Secrets of the last good revision were deleted, and it is not remembered.
func (r *rolloutRun[C, Content]) lost(good string) string {
	if r.shelf == nil || good == "" || r.shelf.refOf(good) != "" {
		return ""
	}
	return "the Secrets of revision " + good + " were deleted, so it is neither healed nor rolled back to until the spec has it again; "
}

func (r *rolloutRun[C, Content]) SetFinalizer(ctx context.Context, name string, present bool) error {
	if len(r.failures) > 0 && !present {
		return nil // The Secrets may still have theirs, so it waits for the retry.
	}
	return r.setFinalizer(ctx, r.parent, r.job.Conditions, name, present)
}

// announce records the run's Events. It leaves out each target's start and finish, which
// would cost two more writes for each, and the end of the run, which Ready already reports.
func (r *rolloutRun[C, Content]) announce(events []rollout.Event) {
	for _, event := range events {
		eventType := corev1.EventTypeWarning
		switch event.Type {
		case rollout.EventStarted, rollout.EventFinished, rollout.EventCompleted, rollout.EventRolledBack:
			continue
		case rollout.EventStageOpened:
			eventType = corev1.EventTypeNormal
		}
		// The stage in the action keeps the events of one step from being merged.
		r.event(r.parent, eventType, string(event.Type), strings.TrimSpace("RollOut "+event.Stage), event.String())
	}
}
