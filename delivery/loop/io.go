package loop

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/health"
)

// Cluster is where a target's objects go. A call that fails is an answer too.
type Cluster interface {
	// Read returns a read for each object, and whether a change to any of them will cause a
	// reconcile. It may answer from a watch that has seen the outcome of every Write.
	Read(ctx context.Context, refs []prune.Ref) (reads []delivery.Read, watched bool)
	// Ping asks the cluster something small, and returns the error if it does not answer.
	Ping(ctx context.Context) error
	// Write makes the writes in any order, or at once. It returns the answer to each: an
	// error, or else the object if the server sent it back.
	Write(ctx context.Context, writes []delivery.Write) []delivery.Read
	// List answers for objects that are not ours. It may answer from memory only as [delivery.List.Since] allows.
	List(ctx context.Context, list delivery.List) delivery.Listed
	// Contents lists what a Namespace or a CRD holds.
	Contents(ctx context.Context, container prune.Ref) prune.Listing
	// Reporting reads a kind's schema; see [health.ReportingOf].
	Reporting(ctx context.Context, kind schema.GroupVersionKind) health.Reporting
}

// Owner is the object whose status holds a target's state.
type Owner interface {
	// Store writes a decision's State and Progress, on condition that the owner is as it was read
	// or last stored. It may skip a write that changes nothing, unless always is set.
	Store(ctx context.Context, d delivery.Decision, always bool) error
	// Confirm comes before the writes to the cluster. It fails if the owner's own cluster may
	// have been restored since the owner was read.
	Confirm(ctx context.Context) error
	// SetFinalizer adds or removes a finalizer, on the same condition as Store. With the one that it
	// adds, it writes [delivery.WithOrphanTrace].
	SetFinalizer(ctx context.Context, name string, present bool) error
	// Announce records an Event.
	Announce(reason, message string)
}

// Monitoring has the alerts and the metrics of a target.
type Monitoring interface {
	Alerts(ctx context.Context) assessment.Reading
	Metrics(ctx context.Context, queries []assessment.Query) []assessment.Answer
	// Value answers a check's query, whose result is one number.
	Value(ctx context.Context, query string) (float64, error)
}

// InvalidError is an error of an engine's Step. No retry cures it, so report it in a condition.
type InvalidError struct{ Err error }

func (e InvalidError) Error() string { return e.Err.Error() }
func (e InvalidError) Unwrap() error { return e.Err }
