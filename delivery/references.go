package delivery

import (
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/marks"
)

// The garbage collector heeds no mark, and after a delete in the foreground it does not wait for a teardown.
// So an object that it must not take has no reference to the owner.

// withoutOwner takes that reference from the objects that are kept, and from their Namespaces and CRDs. If there is to be a
// teardown, it takes it from all. The digests stay as they are, so that a new policy or a person's mark starts no change.
//
// An object that has been disowned stays so. Its Namespace may hold what has since been dropped, and whoever
// goes back to the policy Leave may be about to delete the owner.
func (f *facts) withoutOwner(all []desired) []desired {
	if !slices.ContainsFunc(all, func(d desired) bool { return refersTo(d.object, f.Owner) }) {
		return all
	}
	kept := f.keptAmong(all)
	for i, d := range all {
		stays := f.mustOutliveOwner(d, kept) || annotationOf(f.reads[d.ref].Object, marks.Disowned) != ""
		if all[i].disowned = stays && refersTo(d.object, f.Owner); all[i].disowned {
			others := slices.DeleteFunc(d.object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == f.Owner })
			if len(others) == 0 {
				others = nil // That leaves the field out.
			}
			d.object.SetOwnerReferences(others)
		}
	}
	return all
}

// keptAmong returns the objects that are marked to be kept, with those of the inventory that are no longer desired.
func (f *facts) keptAmong(all []desired) sets.Set[prune.Ref] {
	kept := sets.New[prune.Ref]()
	for _, d := range all {
		if f.isKept(d.ref, d.object) || f.isKept(d.ref, f.reads[d.ref].Object) {
			kept.Insert(d.ref)
		}
	}
	for _, entry := range f.stored.Prune.Inventory {
		if f.isKept(entry.Ref, f.reads[entry.Ref].Object) {
			kept.Insert(entry.Ref)
		}
	}
	return kept
}

func (f *facts) mustOutliveOwner(d desired, kept sets.Set[prune.Ref]) bool {
	return f.policy.OnDelete == RemoveOnDelete || kept.Has(d.ref) || rankOf(d.ref) == rankContainer && slices.ContainsFunc(kept.UnsortedList(), d.holds)
}

// isKept reports whether an object, which may be nil, is marked against deletion. The mark to leave it alone may be there for just an hour.
func (f *facts) isKept(ref prune.Ref, obj *unstructured.Unstructured) bool {
	if !isLeftAlone(obj) {
		return obj != nil && prune.LiveOf(ref, obj, f.Labels).Protected
	}
	rest := &metav1.ObjectMeta{Name: obj.GetName(), Namespace: obj.GetNamespace(), Labels: obj.GetLabels(), Annotations: obj.GetAnnotations()}
	for _, copied := range []map[string]string{rest.Labels, rest.Annotations} {
		delete(copied, fluxReconcile)
		delete(copied, fluxApply)
	}
	return prune.LiveOf(ref, rest, f.Labels).Protected
}

// isToBeKept also counts a mark that has yet to reach the live object.
func (f *facts) isToBeKept(it *item) bool {
	return f.isKept(it.ref, it.live) || f.isKept(it.ref, it.object)
}

// disowning returns the objects that have the reference, and are to lose it by a patch, even if they are left alone.
// A GitOps tool would undo that.
func (f *facts) disowning(pruning prune.Decision) (refs []prune.Ref) {
	mayPatch := func(live *unstructured.Unstructured) bool {
		return refersTo(live, f.Owner) && (f.tearsDown() || !f.Propagation.GitOps)
	}
	for _, it := range f.items {
		// The reference shows that an object is ours until that has its labels, which a create-only one never gets.
		live := f.reads[it.ref].Object
		if it.disowned && !f.tearsDown() && mayPatch(live) && (f.hasLabels(live) || it.createOnly && !it.isHook() && f.controls(live)) {
			refs = append(refs, it.ref)
		}
	}
	kept := sync.OnceValue(func() sets.Set[prune.Ref] { return f.keptAmong(nil) })
	for _, held := range pruning.Held {
		if live := f.reads[held.Ref].Object; mayPatch(live) && f.hasLabels(live) && f.mustOutliveOwner(desired{ref: held.Ref, object: live}, kept()) {
			refs = append(refs, held.Ref)
		}
	}
	for _, ref := range pruning.Release {
		if f.tearsDown() && mayPatch(f.reads[ref].Object) {
			refs = append(refs, ref)
		}
	}
	return refs
}

// mayDisown reports whether it is the turn of that patch. It may follow an apply, which leaves a reference that
// another manager wrote. And it does not wait for a dry run that is refused again and again.
func (f *facts) mayDisown(ref prune.Ref) bool {
	results := f.results[ref]
	if len(results) == 0 && f.failures.of(ref).Blocks || len(results) > 0 && len(results) < mostWrites && results[len(results)-1].Err == nil {
		return true
	}
	return f.mayWrite(&item{desired: desired{ref: ref}})
}

func addsOwner(wanted, live *unstructured.Unstructured) bool {
	return slices.ContainsFunc(wanted.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return !refersTo(live, owner.UID) })
}

// lacksOwner reports whether an object that an earlier owner wrote has yet to get its reference to this one.
func (in *inputs) lacksOwner(it *item) bool {
	return in.isFromEarlierOwner(it.live) && refersTo(it.object, in.Owner) && !refersTo(it.live, in.Owner)
}

// lacksOnlyOwner reports whether an apply would change nothing else, so that it is no heal.
func (in *inputs) lacksOnlyOwner(it *item) bool {
	return !it.current && !it.isHook() && in.lacksOwner(it) && annotationOf(it.live, marks.Digest) == it.digest &&
		!slices.ContainsFunc(it.changes, func(c diff.Change) bool { return !strings.HasPrefix(c.Path, "/metadata/ownerReferences") })
}

// refersTo reports whether an object, which may be nil, has a reference to an owner.
func refersTo(obj *unstructured.Unstructured, owner types.UID) bool {
	return obj != nil && slices.ContainsFunc(obj.GetOwnerReferences(), func(has metav1.OwnerReference) bool { return has.UID == owner })
}
