package prune

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle"
)

const format = 3

// State is the inventory of what may have been applied.
//
// +kubebuilder:object:generate=true
type State struct {
	settle.Header `json:",inline"`

	// Inventory lists each object from before it is applied until it is seen to be
	// gone or someone else's. It holds no UIDs, which a restore may change.
	// +optional
	// +listType=atomic
	Inventory []Entry `json:"inventory,omitempty"`

	// Gone lists the objects that were recently seen to be gone. They are still
	// looked for, since an apply that is on its way may bring them back.
	// +optional
	// +listType=atomic
	Gone []Gone `json:"gone,omitempty"`

	// Approvals counts the approvals that were used, so that none works twice.
	// +optional
	Approvals int64 `json:"approvals,omitempty"`

	// Wave is the number of the wave that is being deleted, if any.
	// +optional
	Wave int32 `json:"wave,omitempty"`

	// WaveStartedAt is when that wave began.
	// +optional
	WaveStartedAt *metav1.Time `json:"waveStartedAt,omitempty"`
}

// Entry is an object in the inventory.
//
// +kubebuilder:object:generate=true
type Entry struct {
	Ref `json:",inline"`

	// Approved is set once the object's deletion has been approved.
	// +optional
	Approved bool `json:"approved,omitempty"`

	// New is set on an object that joined the inventory while others were leaving
	// it, until they have gone. It is left out of the total for maxPercent.
	// +optional
	New bool `json:"new,omitempty"`

	// Released is set on an object that has become someone else's. It is never
	// deleted, and is listed only while its Namespace or its
	// CustomResourceDefinition is, to keep that from being deleted.
	// +optional
	Released bool `json:"released,omitempty"`

	// Adopted is set on an object that was there before us. When it is no longer
	// desired, it is released and not deleted.
	// +optional
	Adopted bool `json:"adopted,omitempty"`

	// Unlisted is set on a Namespace or a CustomResourceDefinition once its deletion
	// has been approved although its contents could not be listed.
	// +optional
	Unlisted bool `json:"unlisted,omitempty"`
}

// Gone is an object that has left the inventory, and is still looked for.
//
// +kubebuilder:object:generate=true
type Gone struct {
	Ref `json:",inline"`

	// Until is when no apply can bring the object back any more.
	// +required
	Until metav1.Time `json:"until"`
}

func (s State) validate() error {
	path := field.NewPath("state", "inventory")
	for i, entry := range s.Inventory {
		if err := entry.validate(path, i); err != nil {
			return err
		}
	}
	path = field.NewPath("state", "gone")
	for i, gone := range s.Gone {
		if err := gone.validate(path, i); err != nil {
			return err
		}
	}
	return nil
}

func (s State) equal(other State) bool {
	return s.Header == other.Header && s.Approvals == other.Approvals && slices.Equal(s.Inventory, other.Inventory) &&
		s.Wave == other.Wave && s.WaveStartedAt.Equal(other.WaveStartedAt) &&
		slices.EqualFunc(s.Gone, other.Gone, func(a, b Gone) bool { return a.Ref == b.Ref && a.Until.Equal(&b.Until) })
}

// mergeInventory returns a sorted inventory that lists each old and each desired object
// once. A desired object takes its new API version, and is neither approved for
// deletion nor released.
func mergeInventory(inventory []Entry, desired []Ref) []Entry {
	stored := make(map[identity]Entry, len(inventory))
	for _, entry := range inventory {
		stored[entry.identity()] = entry
	}
	all := make([]Entry, len(desired), len(desired)+len(inventory))
	for i, ref := range desired {
		old, listed := stored[ref.identity()]
		all[i] = Entry{Ref: ref, New: !listed || old.New || old.Approved || old.Released, Adopted: old.Adopted}
	}
	slices.SortFunc(all, func(a, b Entry) int { return cmp.Compare(a.APIVersion, b.APIVersion) })
	all = append(all, inventory...)
	for i := range all {
		all[i].Namespace = all[i].identity().namespace
		all[i].New = all[i].New && !all[i].Approved
	}
	slices.SortStableFunc(all, func(a, b Entry) int { return compareRefs(a.Ref, b.Ref) })
	return slices.CompactFunc(all, func(a, b Entry) bool { return a.identity() == b.identity() })
}
