package apiserver

import (
	"cmp"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
)

// HasGarbage reports whether [Server.Collect] has anything to look at.
func (s *Server) HasGarbage() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.suspects) > 0
}

// Collect makes the garbage collector's next write, if it has one to make.
func (s *Server) Collect() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for before := s.revision; s.revision == before && len(s.suspects) > 0; {
		o := s.objects[s.suspects[0]]
		s.suspects = s.suspects[1:]
		switch {
		case o == nil:
		case awaitsEmptying(o.Key.Kind, o.Unstructured):
			s.emptyNamespace(o)
		case o.GetDeletionTimestamp() != nil:
			s.finishDeletion(o)
		default:
			s.checkOwners(o)
		}
	}
}

// trackOwners keeps the index of dependents, and notes whom a change may have made garbage.
func (s *Server) trackOwners(c Change) {
	if c.Old != nil {
		for _, ref := range c.Old.GetOwnerReferences() {
			s.dependents[ref.UID].Delete(c.Key)
			if owner, _ := s.owner(c.Old, ref); owner != nil && (waitsForDependents(owner) || orphans(owner)) {
				s.suspects = append(s.suspects, owner.Key)
			}
		}
	}
	if c.Old != nil && (c.New == nil || c.New.GetUID() != c.Old.GetUID()) {
		s.suspects = append(s.suspects, s.dependentsOf(c.Old)...)
	}
	if c.New == nil {
		return
	}
	for _, ref := range c.New.GetOwnerReferences() {
		if s.dependents[ref.UID] == nil {
			s.dependents[ref.UID] = sets.New[Key]()
		}
		s.dependents[ref.UID].Insert(c.Key)
		if owner, known := s.owner(c.New, ref); known && (owner == nil || waitsForDependents(owner)) {
			s.suspects = append(s.suspects, c.Key)
		}
	}
	if waitsForDependents(c.New) {
		s.suspects = append(s.suspects, s.dependentsOf(c.New)...)
	}
	if waitsForDependents(c.New) || orphans(c.New) {
		s.suspects = append(s.suspects, c.Key)
	}
}

func (s *Server) dependentsOf(o *Object) []Key {
	return slices.SortedFunc(maps.Keys(s.dependents[o.GetUID()]), Key.Compare)
}

// owner finds what a reference points to. The collector cannot know about an owner of
// an unknown kind, nor about a namespaced owner of an object that has no namespace.
func (s *Server) owner(o *Object, ref metav1.OwnerReference) (owner *Object, known bool) {
	k := s.catalog.Kind(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
	if k == nil || k.Namespaced && !o.Key.Kind.Namespaced {
		return nil, false
	}
	key := Key{Kind: cmp.Or(s.versions[k.GroupKind()], k), Name: ref.Name}
	if k.Namespaced {
		key.Namespace = o.Key.Namespace
	}
	if owner := s.objects[key]; owner != nil && owner.GetUID() == ref.UID {
		return owner, true
	}
	return nil, true
}

// checkOwners deletes an object whose owners are all gone or going. If only some are, it forgets those.
func (s *Server) checkOwners(o *Object) {
	var staying []metav1.OwnerReference
	var policy metav1.DeletionPropagation
	refs := o.GetOwnerReferences()
	for _, ref := range refs {
		switch owner, known := s.owner(o, ref); {
		case !known:
			return
		case owner == nil:
		case !waitsForDependents(owner):
			staying = append(staying, ref)
		case len(s.dependents[o.GetUID()]) > 0:
			policy = metav1.DeletePropagationForeground
		}
	}
	switch len(staying) {
	case len(refs):
	case 0:
		s.delete(o, policy, nil)
	default:
		s.setOwners(o, staying)
	}
}

// finishDeletion does the next piece of work that the collector's own finalizers stand for.
func (s *Server) finishDeletion(o *Object) {
	isOwner := func(ref metav1.OwnerReference) bool { return ref.UID == o.GetUID() }
	blocks := func(key Key) bool {
		return slices.ContainsFunc(s.objects[key].GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
			return isOwner(ref) && ref.BlockOwnerDeletion != nil && *ref.BlockOwnerDeletion
		})
	}
	switch dependents := s.dependentsOf(o); {
	case orphans(o) && len(dependents) > 0:
		dependent := s.objects[dependents[0]]
		s.setOwners(dependent, slices.DeleteFunc(dependent.GetOwnerReferences(), isOwner))
	case orphans(o):
		s.removeFinalizer(o, metav1.FinalizerOrphanDependents)
	case waitsForDependents(o) && !slices.ContainsFunc(dependents, blocks):
		s.removeFinalizer(o, metav1.FinalizerDeleteDependents)
	}
}

func (s *Server) setOwners(o *Object, refs []metav1.OwnerReference) {
	u := o.DeepCopy()
	if len(refs) == 0 {
		refs = nil
	}
	u.SetOwnerReferences(refs)
	s.put(o.Key, u)
}

func (s *Server) removeFinalizer(o *Object, name string) {
	u := o.DeepCopy()
	u.SetFinalizers(without(o.GetFinalizers(), name))
	// The real collector sends a patch, so whoever claimed the finalizer loses that claim.
	if tracking, err := o.Key.Kind.fields(); err == nil {
		u = tracking.object.UpdateNoErrors(o.DeepCopy(), u, "kube-controller-manager").(*unstructured.Unstructured)
	}
	s.replace(o.Key, u)
}

// awaits reports whether an object is being deleted, and still has a finalizer.
func (o *Object) awaits(finalizer string) bool {
	return o.GetDeletionTimestamp() != nil && slices.Contains(o.GetFinalizers(), finalizer)
}

func waitsForDependents(o *Object) bool { return o.awaits(metav1.FinalizerDeleteDependents) }
func orphans(o *Object) bool            { return o.awaits(metav1.FinalizerOrphanDependents) }
