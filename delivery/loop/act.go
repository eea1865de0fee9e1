package loop

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift/prune"
)

func batchesOf(d delivery.Decision) (batches [][]delivery.Write) {
	for _, objects := range delivery.Batches(d.Apply) {
		applies := make([]delivery.Write, len(objects))
		for i, obj := range objects {
			applies[i] = delivery.Write{Ref: delivery.RefOf(obj), Verb: delivery.VerbApply, Object: obj}
		}
		batches = append(batches, applies)
	}
	var patches, deletes []delivery.Write
	for _, patch := range d.Patch {
		patches = append(patches, delivery.Write{Ref: patch.Ref, Verb: delivery.VerbPatch, Patch: patch.Patch})
	}
	for _, deletion := range d.Delete {
		deletes = append(deletes, delivery.Write{Ref: deletion.Ref, Verb: delivery.VerbDelete, Delete: deletion})
	}
	return slices.DeleteFunc(append(batches, patches, deletes), func(batch []delivery.Write) bool { return len(batch) == 0 })
}

// act makes a decision's writes, and puts their results and the objects as they now are in the snapshot.
func (r *run) act(ctx context.Context, d delivery.Decision) {
	reads := &r.Snapshot.Reads
	decidedOn := versionsOf(reads.Objects)
	for _, batch := range batchesOf(d) {
		if ctx.Err() != nil {
			return
		}
		var results []delivery.Result
		var doubtful []prune.Ref
		for i, answer := range r.Cluster.Write(ctx, batch) {
			results = append(results, delivery.Result{Ref: answer.Ref, Verb: batch[i].Verb, Err: answer.Err, Object: answer.Object})
			if answer.Object != nil {
				reads.Objects = append(reads.Objects, answer)
			} else if answer.Err == nil || mayBeStale(batch[i].Verb, answer.Err) {
				doubtful = append(doubtful, answer.Ref)
			}
		}
		if len(doubtful) > 0 {
			fresh, _ := r.Cluster.Read(ctx, doubtful)
			reads.Objects = append(reads.Objects, fresh...)
			seen := versionsOf(fresh)
			for i, result := range results {
				if version, read := seen[result.Ref]; result.Err != nil && read && version != decidedOn[result.Ref] {
					results[i].Err = apierrors.NewConflict(schema.GroupResource{Resource: result.Ref.Kind}, result.Ref.Name, errChanged)
				}
			}
		}
		r.Snapshot.Results = append(r.Snapshot.Results, results...)
	}
	// What was tried or listed before a write may not hold after it.
	written := sets.New[prune.Ref]()
	for _, result := range r.Snapshot.Results {
		written.Insert(result.Ref)
	}
	reads.DryRuns = slices.DeleteFunc(reads.DryRuns, func(tried delivery.Result) bool { return written.Has(tried.Ref) || tried.Err != nil })
	reads.Contents, reads.Metrics = nil, nil
}

var errChanged = errors.New("it has changed since it was read")

// mayBeStale reports whether a write may have failed only because its object had changed. A
// patch whose test of the version fails is Invalid, and has no causes.
func mayBeStale(verb delivery.Verb, err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return false
	}
	s := status.Status()
	failedTest := verb == delivery.VerbPatch && s.Reason == metav1.StatusReasonInvalid && (s.Details == nil || len(s.Details.Causes) == 0)
	return failedTest || s.Reason == metav1.StatusReasonConflict || s.Reason == metav1.StatusReasonNotFound && verb != delivery.VerbApply
}

// versionsOf has "" for an absent object, and nothing for one that could not be read.
func versionsOf(reads []delivery.Read) map[prune.Ref]string {
	versions := make(map[prune.Ref]string, len(reads))
	for _, read := range reads {
		if read.Object != nil {
			versions[read.Ref] = read.Object.GetResourceVersion()
		} else if read.Err == nil {
			versions[read.Ref] = ""
		}
	}
	return versions
}
