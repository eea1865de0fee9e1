package delivery

import (
	"bytes"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// kubectl delete --cascade=orphan gives an owner the finalizer "orphan", which the garbage collector
// removes a moment later. A controller that was down meanwhile would never know. But the API server
// takes a removed field out of every entry of managedFields, even one that claimed it before it existed.
// So we claim that finalizer in advance, and a claim that is gone shows that the finalizer has been there.

const orphanTraceManager = "settle-orphan-trace"

// orphanTraceFields also claims a finalizer that never exists, since the server drops an empty entry.
const orphanTraceFields = `{"f:metadata":{"f:finalizers":{"v:\"orphan\"":{},"v:\"settle/orphan-trace\"":{}}}}`

func isOrphanTrace(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == orphanTraceManager }

// WithOrphanTrace returns an owner's managedFields, with an entry by which [SnapshotOf] can tell at
// any later time that the owner was deleted with --cascade=orphan. Write them with [Snapshot.Finalizer].
func WithOrphanTrace(entries []metav1.ManagedFieldsEntry, apiVersion string) []metav1.ManagedFieldsEntry {
	return append(slices.DeleteFunc(slices.Clone(entries), isOrphanTrace), metav1.ManagedFieldsEntry{
		Manager: orphanTraceManager, Operation: metav1.ManagedFieldsOperationApply, APIVersion: apiVersion,
		FieldsType: "FieldsV1", FieldsV1: &metav1.FieldsV1{Raw: []byte(orphanTraceFields)},
	})
}

// orphanTraceOf reports whether an owner has that entry, and whether it was deleted with --cascade=orphan.
func orphanTraceOf(owner metav1.Object) (traced, orphaned bool) {
	entries := owner.GetManagedFields()
	if i := slices.IndexFunc(entries, isOrphanTrace); i >= 0 && entries[i].FieldsV1 != nil {
		traced = bytes.Contains(entries[i].FieldsV1.Raw, []byte(`"v:\"orphan\""`))
		orphaned = !traced
	}
	return traced, owner.GetDeletionTimestamp() != nil && (orphaned || slices.Contains(owner.GetFinalizers(), metav1.FinalizerOrphanDependents))
}
