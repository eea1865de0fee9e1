package delivery

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/drift/prune"
)

// The garbage collector heeds no mark, and after a delete in the foreground it does not wait for a teardown.
// So an object that it must not take has no reference to the owner.

// withoutOwner takes that reference from the objects that are kept, and from their Namespaces and CRDs. If there is to be a
// teardown, it takes it from all. The digests stay as they are, so that a new policy or a person's mark starts no change.
func (f *facts) withoutOwner(all []desired) []desired {
	if !slices.ContainsFunc(all, func(d desired) bool { return refersTo(d.object, f.Owner) }) {
		return all
	}
	kept := slices.DeleteFunc(slices.Clone(all), func(d desired) bool { return !f.isKept(d.ref, d.object) })
	for i, d := range all {
		holdsKept := rankOf(d.ref) == rankContainer && slices.ContainsFunc(kept, func(other desired) bool { return d.holds(other.ref) })
		if refersTo(d.object, f.Owner) && (f.policy.OnDelete == RemoveOnDelete || holdsKept || f.isKept(d.ref, d.object) || f.isKept(d.ref, f.reads[d.ref].Object)) {
			others := slices.DeleteFunc(d.object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == f.Owner })
			if len(others) == 0 {
				others = nil // That leaves the field out.
			}
			d.object.SetOwnerReferences(others)
			all[i].disowned = true
		}
	}
	return all
}

// isKept reports whether an object, which may be nil, has a mark against deletion that lets it be written.
func (f *facts) isKept(ref prune.Ref, obj *unstructured.Unstructured) bool {
	return obj != nil && prune.LiveOf(ref, obj, f.Labels).Protected && !isLeftAlone(obj)
}

// disowningOf returns the patch that takes the reference from an object that was written with it.
func (f *facts) disowningOf(it *item) (patch diff.Patch) {
	if it.disowned && f.mayDisown(it.live) {
		patch, _ = diff.Disown(it.live, f.Owner) // It has nothing without a JSON form.
	}
	return patch
}

// mayDisown reports whether a live object, which may be nil, has that reference and is ours to patch. A GitOps tool would put it back.
func (f *facts) mayDisown(live *unstructured.Unstructured) bool {
	return refersTo(live, f.Owner) && f.hasLabels(live) && !isLeftAlone(live) && !f.Propagation.GitOps
}

// stayingWithOwner returns the objects that a prune leaves for now or for good, and that have yet to lose the reference.
func (f *facts) stayingWithOwner(pruning prune.Decision) []prune.Ref {
	staying := slices.Clone(pruning.Release)
	for _, held := range pruning.Held {
		staying = append(staying, held.Ref)
	}
	return slices.DeleteFunc(staying, func(ref prune.Ref) bool {
		live := f.reads[ref].Object
		if f.tearsDown() {
			return !refersTo(live, f.Owner)
		}
		return !f.mayDisown(live) || f.policy.OnDelete != RemoveOnDelete && !f.isKept(ref, live)
	})
}

func addsOwner(wanted, live *unstructured.Unstructured) bool {
	return slices.ContainsFunc(wanted.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return !refersTo(live, owner.UID) })
}

// lacksOwner reports whether an object has yet to get its reference to the owner.
func (in *inputs) lacksOwner(it *item) bool {
	return refersTo(it.object, in.Owner) && !refersTo(it.live, in.Owner)
}

// awaitsNewOwner is the same for an object that an earlier owner wrote, where that is no drift.
func (in *inputs) awaitsNewOwner(it *item) bool {
	return in.isFromEarlierOwner(it.live) && in.lacksOwner(it)
}

// refersTo reports whether an object, which may be nil, has a reference to an owner.
func refersTo(obj *unstructured.Unstructured, owner types.UID) bool {
	return obj != nil && slices.ContainsFunc(obj.GetOwnerReferences(), func(has metav1.OwnerReference) bool { return has.UID == owner })
}
