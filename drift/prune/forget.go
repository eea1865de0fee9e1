package prune

import (
	"slices"

	"github.com/settle/settle/internal/times"
)

// forget drops the unwanted objects that are gone or someone else's, and asks for
// a read of those that the snapshot does not mention.
func (s *step) forget() {
	s.lookForLateApplies()
	timeout := times.Or(s.policy.ApplyTimeout, DefaultApplyTimeout)
	kept := s.State.Inventory[:0]
	for _, entry := range s.State.Inventory {
		id := entry.identity()
		switch live, read := s.live[id]; {
		case s.desired.mayInclude(id):
		case !read:
			s.Inspect = append(s.Inspect, entry.Ref)
		case live.Presence == Absent:
			if timeout > 0 && !entry.Released {
				s.State.Gone = append(s.State.Gone, Gone{Ref: entry.Ref, Until: times.RoundUp(s.now.Add(timeout))})
			}
			continue
		case live.ClusterScoped && s.desired.mayInclude(id.unscoped()):
			// The source lists this cluster-scoped object with another namespace, so the
			// inventory has it twice. Drop the old entry.
			continue
		case live.exists() && !live.Owned && !entry.Released:
			s.Released = append(s.Released, entry.Ref)
			entry = Entry{Ref: entry.Ref, Released: true}
		case live.Adopted && !entry.Released:
			entry.Adopted = true
		}
		kept = append(kept, entry)
	}
	s.State.Inventory = kept

	// A released object is listed only to keep its container from being deleted.
	ours := s.containers()
	s.State.Inventory = slices.DeleteFunc(kept, func(entry Entry) bool { return entry.Released && ours.containing(entry.identity()) == nil })

	s.expireGone()
	slices.SortFunc(s.Inspect, compareRefs)
}

// noteAdoptions remembers which desired objects were there before us. One that has since been
// deleted will be made by us.
func (s *step) noteAdoptions() {
	if len(s.live) == 0 {
		return
	}
	for i := range s.State.Inventory {
		if entry := &s.State.Inventory[i]; s.desired.exact[entry.identity()] {
			live := s.live[entry.identity()]
			entry.Adopted = live.Adopted || entry.Adopted && (live.Presence != Absent || !s.MayApply)
		}
	}
}

// lookForLateApplies puts an object that was gone back into the inventory if it
// exists again, as after an apply that was slow to land.
func (s *step) lookForLateApplies() {
	if len(s.State.Gone) == 0 {
		return
	}
	known := make(map[identity]bool, len(s.State.Inventory))
	for _, entry := range s.State.Inventory {
		known[entry.identity()] = true
	}
	var still []Gone
	for _, gone := range s.State.Gone {
		id := gone.identity()
		switch live, read := s.live[id]; {
		case known[id], s.desired.mayInclude(id):
		case live.exists():
			s.State.Inventory = append(s.State.Inventory, Entry{Ref: gone.Ref, Released: !live.Owned, Adopted: live.Owned && live.Adopted})
		case !read:
			s.Inspect = append(s.Inspect, gone.Ref)
			fallthrough
		default:
			still = append(still, gone)
		}
		known[id] = true
	}
	s.State.Gone, s.State.Inventory = still, mergeInventory(s.State.Inventory, nil)
}

// expireGone stops looking for objects that have stayed away for the apply
// timeout. An object whose container is gone counts as absent, since a read of it
// may never work again.
func (s *step) expireGone() {
	absent := func(id identity) bool { return s.live[id].Presence == Absent }
	goneContainers := newContainers()
	for _, gone := range s.State.Gone {
		if id := gone.identity(); absent(id) {
			goneContainers.add(id, Live{})
		}
	}
	s.State.Gone = slices.DeleteFunc(s.State.Gone, func(gone Gone) bool {
		return !s.now.Before(gone.Until.Time) && (absent(gone.identity()) || goneContainers.containing(gone.identity()) != nil)
	})
	slices.SortFunc(s.State.Gone, func(a, b Gone) int { return compareRefs(a.Ref, b.Ref) })
}
