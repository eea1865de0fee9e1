package prune

import (
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// MaxInventory is the most objects that a source can list. While objects are being
// replaced, the inventory lists the old ones too. It must also fit in 1 MiB. A stored
// inventory that is already too large still works, but cannot grow.
const MaxInventory = 10000

// maxBytes bounds the JSON of a state's lists. With the other fields that stays
// under 1 MiB, and leaves a third of what etcd takes to the rest of the object.
const maxBytes = 1<<20 - 1024

func jsonSize(ref Ref) int {
	data, _ := json.Marshal(ref) // Strings always encode.
	return len(data) + len(",")
}

// sizeOf returns the bytes that the inventory takes in JSON. It counts every entry
// as if it were approved, so that there is always room for an approval.
func sizeOf(inventory []Entry) (size int) {
	for _, entry := range inventory {
		size += jsonSize(entry.Ref) + len(`,"approved":true`)
		if entry.Adopted || entry.identity().isContainer() {
			size += len(`,"unlisted":true`)
		}
	}
	return size
}

// CheckSize returns the error with which [Engine.Step] would refuse so many objects, or nil.
func CheckSize(objects []Ref) error {
	if len(objects) > MaxInventory {
		return field.Invalid(field.NewPath("snapshot", "source", "objects"), len(objects), "must be at most 10000 objects; split the source")
	}
	// This bound is quick, and holds even if JSON escapes every byte.
	most := 0
	for _, ref := range objects {
		most += 128 + len(`\u0000`)*(len(ref.APIVersion)+len(ref.Kind)+len(ref.Namespace)+len(ref.Name))
	}
	if most <= maxBytes {
		return nil
	}
	return checkSourceSize(objects)
}

// checkSourceSize refuses a source that would not fit even in an empty inventory.
func checkSourceSize(objects []Ref) error {
	if size := sizeOf(mergeInventory(nil, objects)); size > maxBytes {
		return field.Invalid(field.NewPath("snapshot", "source", "objects"), len(objects),
			fmt.Sprintf("would need %d bytes of state, and at most %d can be stored; split the source", size, maxBytes))
	}
	return nil
}

// full reports whether the source's new objects do not fit beside the old ones. An
// inventory that is already too large may be used as long as it does not grow.
func (s *step) full() bool { return s.grows && sizeOf(s.State.Inventory) > maxBytes }

// shrinkToFit makes the state small enough to store. First it drops State.Gone. If
// that is not enough, it takes the source's new objects out of the inventory
// again, and then the source may not be applied.
func (s *step) shrinkToFit(stored []Entry) {
	if len(s.State.Gone) > 0 {
		size := sizeOf(s.State.Inventory)
		for _, gone := range s.State.Gone {
			size += jsonSize(gone.Ref) + len(`,"until":"2006-01-02T15:04:05Z"`)
		}
		if size > maxBytes {
			s.State.Gone = nil
		}
	}
	if !s.full() {
		return
	}
	// Give each desired object the API version that was stored. One that was not
	// stored gets none, and is removed below.
	versions := make(map[identity]string, len(stored))
	for _, entry := range stored {
		versions[entry.identity()] = entry.APIVersion
	}
	for i := range s.State.Inventory {
		entry := &s.State.Inventory[i]
		if id := entry.identity(); s.desired.exact[id] {
			entry.APIVersion = versions[id]
		}
	}
	s.State.Inventory = slices.DeleteFunc(s.State.Inventory, func(entry Entry) bool { return entry.APIVersion == "" })
	s.MayApply = false
}
