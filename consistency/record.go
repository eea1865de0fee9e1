package consistency

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// goal is what a cache must show for a write to count as seen.
type goal uint8

const (
	// written needs the cache to reach the write's version.
	written goal = iota
	// deleted needs the object to be gone or terminating.
	deleted
	// finalized is for an update that removed the last finalizer. It needs the
	// object to be gone, or terminating with no finalizers.
	finalized
	// unknowable is for a create or an update that got no answer. No cache can
	// confirm it.
	unknowable
)

// identity is the key of a pending write. If two writes have the same identity, a
// cache that shows the later shows the earlier too, so they are kept as one.
type identity struct {
	owner types.UID
	cache Cache
	// object is set where a cache's version is not evidence enough: for
	// deletes, and for an EventSource.
	object types.UID
	// name is the object's name, for a delete. For a write to an EventSource that
	// names no object it is the version, which keeps such writes apart.
	name string
	goal goal
	// outcomeUnknown means that the write may not have happened, so its wait expires.
	outcomeUnknown bool
}

// pending is a write that no cache has shown yet.
type pending struct {
	identity
	// version is that of the write. For a delete it is one at which the object
	// still existed.
	version version
	since   time.Time
	// registered is the cache that would hold the write, or nil if there is none.
	registered *registeredCache
	// wasCached means that an EventSource has held the object since the write. If it
	// is missing now, it has gone, and is not still on its way.
	wasCached bool
	// wasUnheardOf means that an EventSource had not yet heard of the object when it
	// was asked. So any news that the object has gone came after the write.
	wasUnheardOf bool
	// timedOut stays set when the clock goes back.
	timedOut bool
}
