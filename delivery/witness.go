package delivery

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/marks"
)

// A restore shows in the serials of the objects. A restored spec does not name those that came
// later, and a delete leaves no serial at all. This file closes both gaps.

// witnessOf returns the object to write again before some deletes, or nil if none needs that. A
// spec that names a deleted object also names the objects that are as old, so one of those must carry
// the serial of this change. If there are none, it is the oldest that has the best chance.
func (f *facts) witnessOf(deletions []prune.Deletion) (oldest *item) {
	var first *unstructured.Unstructured
	for _, deletion := range deletions {
		if live := f.reads[deletion.Ref].Object; live != nil && (first == nil || isOlder(live, first)) {
			first = live
		}
	}
	if first == nil || f.tearsDown() {
		return nil
	}
	for _, it := range f.items {
		if it.live == nil || it.held || it.isHook() || isRunnable(it.ref) {
			continue
		}
		if f.hasWritten(it) && !isOlder(first, it.live) {
			return nil
		}
		if !it.pending && !it.drifted() && it.obstacle == nil && (oldest == nil || isOlder(it.live, oldest.live)) {
			oldest = it
		}
	}
	if oldest == nil || f.hasWritten(oldest) {
		return nil
	}
	return oldest
}

func isOlder(a, b *unstructured.Unstructured) bool {
	return a.GetCreationTimestamp().Time.Before(b.GetCreationTimestamp().Time)
}

// serialMarks returns the serials on the desired objects. If all of those have gone since they
// landed, later changes may have replaced them, so it looks at our other objects of their kinds.
func (f *facts) serialMarks() (serials []string, err error) {
	for _, s := range f.sources {
		if read := f.reads[s.ref]; read.Object != nil || read.Err != nil {
			serials = append(serials, annotationOf(read.Object, marks.Serial))
		}
	}
	if len(serials) > 0 || !f.HasLists || f.tearsDown() || !f.hasLanded() {
		return serials, nil
	}
	l, seen, ours := lister{inputs: f.inputs}, sets.New[List](), labels.FormatLabels(f.Labels)
	for _, s := range f.sources {
		if list := (List{Kind: schema.FromAPIVersionAndKind(s.ref.APIVersion, s.ref.Kind), Namespace: s.ref.Namespace, Labels: ours}); !seen.Has(list) {
			seen.Insert(list)
			for _, obj := range l.fresh(list).Objects {
				live, _ := obj.(*unstructured.Unstructured)
				serials = append(serials, annotationOf(live, marks.Serial))
			}
		}
	}
	return serials, l.needs.orNil()
}
