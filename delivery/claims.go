package delivery

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/settle/settle/drift/prune"
)

// claimOwners says which objects take a bound claim with them when they are deleted. A database's
// custom resource may own a StatefulSet, for example, which owns the claims.
type claimOwners struct {
	uids sets.Set[types.UID]
	// hidden has the namespaces in which the controller may not read the claims, or an owner of
	// one. It has "" if that is so anywhere, since an object without a namespace can own any claim.
	hidden sets.Set[string]
	// err is that of a read which may work the next time.
	err error
}

// include reports whether an object owns a bound claim. Where that is hidden, any custom resource
// may. No controller of Kubernetes makes claims for a built-in kind but a StatefulSet, whose spec shows it.
func (c claimOwners) include(ref prune.Ref, uid types.UID) bool {
	return c.uids.Has(uid) || c.hidden.Has(ref.Namespace) && !isBuiltIn(ref)
}

func (c *claimOwners) note(namespace string, err error) {
	if isRefusal(err) {
		c.hidden.Insert(namespace, "")
	} else if err != nil {
		c.err = err
	}
}

// findClaimOwners lists the claims that any of the objects could own, and follows their owner references.
func (in *inputs) findClaimOwners(refs []prune.Ref) (c claimOwners, err error) {
	if !in.HasLists {
		return c, nil
	}
	c.uids, c.hidden = sets.New[types.UID](), sets.New[string]()
	namespaces := sets.New[string]()
	for _, ref := range refs {
		// What a Namespace or a CRD holds is listed anyway.
		if !is(ref, "Namespace") && !is(ref, "CustomResourceDefinition") {
			namespaces.Insert(ref.Namespace)
		}
	}
	var claims []*unstructured.Unstructured
	l := lister{inputs: in}
	for _, namespace := range sets.List(namespaces) {
		listed := l.fresh(List{Kind: schema.GroupVersionKind{Version: "v1", Kind: "PersistentVolumeClaim"}, Namespace: namespace})
		c.note(namespace, listed.Err)
		for _, obj := range listed.Objects {
			// The claim of an ephemeral volume belongs to a pod, and is meant to go with it.
			claim, ok := obj.(*unstructured.Unstructured)
			if ok && claim.GetDeletionTimestamp() == nil && prune.LiveOf(RefOf(claim), claim, in.Labels).Confirm &&
				!slices.ContainsFunc(claim.GetOwnerReferences(), func(o metav1.OwnerReference) bool { return o.APIVersion == "v1" && o.Kind == "Pod" }) {
				claims = append(claims, claim)
			}
		}
	}
	if l.needs.Any() {
		return c, l.needs.orNil()
	}
	owners, err := in.ownersOf(claims, sets.New[string]())
	for _, owner := range owners {
		if c.note(owner.Ref.Namespace, owner.Err); owner.Object != nil {
			c.uids.Insert(owner.Object.GetUID())
		}
	}
	return c, err
}

// ownersOf reads the owners of some objects, and their owners in turn. It passes over the identities
// in known, to which it adds. It returns the reads that found an owner, and those that failed.
func (in *inputs) ownersOf(children []*unstructured.Unstructured, known sets.Set[string]) (found []Read, err error) {
	const mostGenerations = 8
	for generation := 0; generation < mostGenerations && len(children) > 0; generation++ {
		var refs []prune.Ref
		for _, child := range children {
			for _, owner := range child.GetOwnerReferences() {
				// A reference does not say whether the owner has a namespace.
				for _, namespace := range []string{child.GetNamespace(), ""} {
					if ref := (prune.Ref{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: namespace, Name: owner.Name}); owner.UID != in.Owner && !known.Has(identityOf(ref)) {
						known.Insert(identityOf(ref))
						refs = append(refs, ref)
					}
				}
			}
		}
		if err := in.need(refs); err != nil {
			return nil, err
		}
		children = nil
		for _, ref := range refs {
			switch read := in.reads[ref]; {
			case read.Err != nil:
				found = append(found, read)
			case read.Object != nil && read.Object.GetNamespace() == ref.Namespace:
				found, children = append(found, read), append(children, read.Object)
			}
		}
	}
	return found, nil
}

// guardClaims makes each object that a prune may delete need an approval if it owns a bound claim. A
// teardown waits for no approval to lose data, and leaves such an object. While the claims cannot be
// read for a reason that may pass, the objects count as unread. It also reports whether any
// needs an approval only because its claims are hidden.
func (f *facts) guardClaims(d prune.Decision, all []prune.Live) (_ []prune.Live, guessed bool, err error) {
	var doomed []prune.Ref
	for _, deletion := range d.Delete {
		doomed = append(doomed, deletion.Ref)
	}
	for _, held := range d.Held {
		if held.Reason != prune.ReasonProtected && held.Reason != prune.ReasonInUse {
			doomed = append(doomed, held.Ref)
		}
	}
	owners, err := f.findClaimOwners(doomed)
	guarded, isDoomed := slices.Clone(all), sets.New(doomed...)
	for i, live := range guarded {
		switch {
		case !isDoomed.Has(live.Ref) || live.Presence != prune.Present:
		case owners.err != nil:
			guarded[i] = prune.Live{Ref: live.Ref}
		case owners.include(live.Ref, live.UID):
			seen := owners.uids.Has(live.UID)
			guarded[i].Confirm, guarded[i].Protected, guessed = true, f.tearsDown() && seen, guessed || !seen
		case f.tearsDown() && is(live.Ref, "StatefulSet") && f.HasLists && !owners.hidden.Has(live.Ref.Namespace):
			guarded[i].Confirm = isMarkedToConfirm(f.reads[live.Ref].Object) // Its claims would go with it, and none is bound.
		}
	}
	return guarded, guessed, err
}

// markOwners finds out whether the desired objects that may be deleted own claims, or other desired
// objects. Those are the ones to be recreated, and the hooks that are spent. The claims of a Job or a
// Workflow go with its run.
func (f *facts) markOwners() error {
	candidates := slices.DeleteFunc(slices.Clone(f.items), func(it *item) bool {
		return it.live == nil || isRunnable(it.ref) || !f.isSpent(it) && (!it.recreates || f.lastRefusal(it.ref) == nil)
	})
	if len(candidates) == 0 {
		return nil
	}
	ofDesired, err := f.ownersOf(f.liveObjects(), sets.New[string]())
	if err != nil {
		return err
	}
	for _, it := range candidates {
		ofClaims, err := f.findClaimOwners([]prune.Ref{it.ref})
		if err != nil {
			return err
		}
		if it.ownsClaim = ofClaims.include(it.ref, it.live.GetUID()); ofClaims.err != nil {
			it.obstacle = problemOf("list the claims of", it.ref, ofClaims.err)
		}
		it.ownsDesired = slices.ContainsFunc(ofDesired, func(owner Read) bool { return owner.Object != nil && owner.Object.GetUID() == it.live.GetUID() })
	}
	return nil
}
