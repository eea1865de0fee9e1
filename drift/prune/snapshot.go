package prune

import (
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle"
	"github.com/settle/settle/internal/text"
)

// Snapshot is what the caller observed.
type Snapshot struct {
	// Owner is the UID of the object that stores the state.
	Owner types.UID
	// Key is the name that wakes and approvals are hashed from, such as
	// namespace/name. It is required.
	Key string
	// Revision is the revision that this target was given.
	Revision string
	// Source is the desired set.
	Source Source
	// Live holds what is known of the objects in [Decision.Inspect], in any order.
	// Any other object shown here keeps its container from being deleted. Show the
	// desired objects and their owners too, so that none is deleted with an object that
	// owns it.
	Live []Live
	// Listings holds what is known of the containers in [Decision.List], in any order.
	Listings []Listing
	// Approval is what the user copied from [Decision.Approval], if anything.
	Approval string

	// Paused holds all applies and deletes.
	Paused bool
	// InFlight holds deletes while a rollout is changing this target, so that the
	// old objects outlive a change that fails.
	InFlight bool
	// Permission must be settle.PermitPrune for anything to be deleted.
	Permission settle.Permission
}

// Source is the desired set, and how far it can be trusted.
//
// A new way to name an object never gets it deleted under the old name. So an object
// stays desired if it moves to another API version of its group or to another built-in
// group, if its kind is written in another letter case, or if its namespace is left
// out. A cluster-scoped one also stays if a namespace is added, changed or removed.
// Still, always give the namespace of an object that has one. Otherwise it cannot be
// read, and will never be pruned.
type Source struct {
	// Revision is the revision that Objects came from. The source is stale if this
	// is not the snapshot's revision.
	Revision string
	// Complete says that all of the source was read without an error.
	Complete bool
	// Objects are the desired objects, in any order.
	Objects []Ref
}

// Listing is what a Namespace or a CustomResourceDefinition holds.
//
// For a Namespace, list every namespaced kind for which discovery gives the verbs list
// and delete. The metadata is enough. If your platform puts objects of its own in every
// namespace, leave them out. For a CustomResourceDefinition, list the objects of its
// kind in all namespaces.
type Listing struct {
	// Container is the ref from [Decision.List].
	Container Ref
	// Complete says that discovery and every list worked, to its last page.
	Complete bool
	// Objects are in any order. Describe each with [LiveOf].
	Objects []Live
}

// index validates the snapshot and returns its live objects by identity.
func (s Snapshot) index() (map[identity]Live, error) {
	path := field.NewPath("snapshot")
	if s.Key == "" {
		return nil, field.Required(path.Child("key"), "give the namespace/name of the object that stores the state")
	}
	objects := path.Child("source", "objects")
	if len(s.Source.Objects) > MaxInventory {
		return nil, CheckSize(s.Source.Objects)
	}
	for i, ref := range s.Source.Objects {
		if err := ref.validate(objects, i); err != nil {
			return nil, err
		}
	}
	path = path.Child("live")
	live := make(map[identity]Live, len(s.Live))
	for i, l := range s.Live {
		if err := l.Ref.validate(path, i); err != nil {
			return nil, err
		}
		if p := l.Presence; p != "" && p != Present && p != Terminating && p != Absent {
			return nil, field.NotSupported(path.Index(i).Child("presence"), p, []Presence{Present, Terminating, Absent})
		}
		if _, twice := live[l.Ref.identity()]; twice {
			return nil, field.Invalid(path.Index(i), l.Ref.String(), "is listed twice; keep the latest read")
		}
		live[l.Ref.identity()] = l
	}
	return live, nil
}

// listed returns the containers that have a listing, and whether it is complete.
func (s Snapshot) listed() (map[identity]bool, error) {
	path := field.NewPath("snapshot", "listings")
	listed := make(map[identity]bool, len(s.Listings))
	for i, listing := range s.Listings {
		id := listing.Container.identity()
		if !id.isContainer() {
			return nil, field.Invalid(path.Index(i).Child("container"), text.Clip(listing.Container.String(), 128), "must be a Namespace or a CustomResourceDefinition; copy it from the decision's List")
		}
		if _, twice := listed[id]; twice {
			return nil, field.Invalid(path.Index(i), text.Clip(listing.Container.String(), 128), "is listed twice; put all its objects in one listing")
		}
		listed[id] = listing.Complete
	}
	return listed, nil
}
