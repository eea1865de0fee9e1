package prune

import (
	"maps"
	"slices"
)

// dependents maps each unwanted object that is in use to an object that must stay,
// and that its deletion would delete too. If there are several, it has the first
// in sorted order.
type dependents map[identity]Live

func (d dependents) add(dependent Live, used ...identity) {
	for _, id := range used {
		first, ok := d[id]
		if !ok || before(dependent, first) {
			d[id] = dependent
		}
	}
}

// before orders objects by ref. It orders two reads of one object by presence, so
// that the order of the snapshot's lists never matters.
func before(a, b Live) bool {
	order := compareRefs(a.Ref, b.Ref)
	return order < 0 || (order == 0 && a.Presence < b.Presence)
}

// findDependents finds the unwanted objects whose deletion would delete one that
// must stay.
func (s *step) findDependents() dependents {
	inUse, pruned := dependents{}, map[identity]bool{}
	c := s.containers()
	var staying, released []Live
	for _, entry := range s.State.Inventory {
		switch id := entry.identity(); {
		case entry.Released:
			if live, read := s.live[id]; !read {
				inUse.add(Live{Ref: entry.Ref}, c.containing(id)...)
			} else if live.Presence == Present {
				released = append(released, live)
			}
		case s.desired.mayInclude(id), s.live[id].Protected, entry.Adopted:
			staying = append(staying, Live{Ref: entry.Ref, Presence: Present})
		default:
			pruned[id] = true
		}
	}

	// The garbage collector deletes an object with its parents, so they stay too.
	for _, live := range slices.Concat(staying, released) {
		for _, ancestor := range s.ancestorsOf(live.Ref.identity()) {
			if pruned[ancestor] {
				delete(pruned, ancestor)
				inUse.add(live, ancestor)
				staying = append(staying, Live{Ref: s.live[ancestor].Ref, Presence: Present})
			}
		}
	}

	// A container is in use if anything in it stays: an object of the inventory, a
	// released one, or one that a read or a listing shows.
	for _, live := range staying {
		inUse.add(live, c.containing(live.Ref.identity())...)
	}
	ownership := s.newOwnership(pruned)
	for id, live := range s.live {
		if ownership.stays(live) {
			inUse.add(live, c.containing(id)...)
		}
	}
	for _, listing := range s.snapshot.Listings {
		for _, live := range listing.Objects {
			if ownership.stays(live) {
				inUse.add(live, append(c.containing(live.Ref.identity()), listing.Container.identity())...)
			}
		}
	}
	return inUse
}

// parentsOf returns the identities that an object's parents may have: an owner
// reference does not say whether the owner has a namespace.
func parentsOf(live Live) (ids []identity) {
	if live.Parent == (Ref{}) {
		return nil
	}
	for _, parent := range append([]Ref{live.Parent}, live.MoreParents...) {
		ids = append(ids, parent.identity(), parent.identity().unscoped())
	}
	return ids
}

// ancestorsOf returns the objects whose deletion may delete one, as far as the snapshot shows
// them. It stops at an object that has a desired parent, since that parent keeps it alive.
func (s *step) ancestorsOf(id identity) []identity {
	line := []identity{id}
	for i := 0; i < len(line); i++ {
		parents := parentsOf(s.live[line[i]])
		if slices.ContainsFunc(parents, func(parent identity) bool { return s.desired.exact[parent] && s.live[parent].Presence == Present }) {
			continue
		}
		for _, parent := range parents {
			if !slices.Contains(line, parent) {
				line = append(line, parent)
			}
		}
	}
	return line[1:]
}

// ownership follows the owner references among the objects that the snapshot
// shows, to tell which of them Kubernetes will delete along with the pruned ones.
type ownership struct {
	pruned, gone map[identity]bool
	shown        map[identity]Live
	// listed has the namespaces of which all the objects are shown.
	listed map[string]bool
}

func (s *step) newOwnership(pruned map[identity]bool) ownership {
	o := ownership{pruned: pruned, gone: map[identity]bool{}, shown: maps.Clone(s.live), listed: map[string]bool{}}
	for _, gone := range s.State.Gone {
		o.gone[gone.identity()] = true
	}
	for _, listing := range s.snapshot.Listings {
		if id := listing.Container.identity(); listing.Complete && id.isNamespace() {
			o.listed[id.name] = true
		}
		for _, live := range listing.Objects {
			id := live.Ref.identity()
			if other, twice := o.shown[id]; twice && !slices.Equal(parentsOf(other), parentsOf(live)) {
				live.Parent = Ref{} // It changed between two reads, so trust neither.
			}
			o.shown[id] = live
		}
	}
	return o
}

// stays reports whether an object must survive this prune. In doubt, it must.
func (o ownership) stays(live Live) bool {
	id := live.Ref.identity()
	switch {
	case live.Presence == Absent:
		return false
	case live.Protected:
		return true
	case o.pruned[id] && (live.Owned || !live.exists()), o.gone[id] && !live.exists():
		return false
	}
	return !id.isInEveryNamespace() && !o.goesWithParent(live)
}

// goesWithParent follows owner references, as from a Pod to its ReplicaSet and on
// to the Deployment that is pruned.
func (o ownership) goesWithParent(live Live) bool {
	const mostGenerations = 16 // References can form a loop.
	for range mostGenerations {
		if len(live.MoreParents) > 0 {
			return false
		}
		if o.hasLostParent(live) {
			return true
		}
		var next Live
		for _, parent := range parentsOf(live) {
			// A parent that is a container may yet turn out to be in use, and stay. So
			// it counts only if it is the object's own Namespace.
			leaves := !parent.isContainer() || (parent.isNamespace() && parent.name == live.Ref.Namespace)
			if leaves && (o.pruned[parent] || (o.gone[parent] && !o.shown[parent].exists())) {
				return true
			}
			if shown, ok := o.shown[parent]; ok {
				next = shown
			}
		}
		live = next
	}
	return false
}

// hasLostParent reports whether an object belongs to a workload that has gone, so that the garbage
// collector is about to delete it. A Pod outlasts its ReplicaSet for a moment.
func (o ownership) hasLostParent(live Live) bool {
	parent := live.Parent.identity()
	_, shown := o.shown[parent]
	return live.Ref.Kind == "Pod" && live.Parent != (Ref{}) && parent.isBuiltIn() && !parent.isClusterScoped() && o.listed[live.Ref.Namespace] && !shown
}
