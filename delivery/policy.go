package delivery

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/assessment"
	"github.com/settle/settle/consistency/recovery"
	"github.com/settle/settle/delay/retry"
	"github.com/settle/settle/drift"
	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/drift/prune"
)

// The checks that [Policy.Recovery] may name. The engine runs both itself.
const (
	// CheckMemberReachable passes while the target's cluster answers.
	CheckMemberReachable = "MemberReachable"
	// CheckRestoreConfirmed passes once a person has accepted the restored spec.
	CheckRestoreConfirmed = "RestoreConfirmed"
)

// Adoption says what to do with an object that is there already, and is not ours.
//
// +kubebuilder:validation:Enum=IfUnchanged;Always
type Adoption string

const (
	// AdoptIfUnchanged adopts an object that nobody claims, if that changes none of its values.
	// It is never deleted: when it is dropped, it is released. Any other object is refused.
	AdoptIfUnchanged Adoption = "IfUnchanged"
	// AdoptAlways takes an object over, from a controller or another tool too, and it is ours
	// from then on. One of another owner that uses settle is still refused.
	AdoptAlways Adoption = "Always"
)

// OnDelete says what becomes of the objects when their owner is deleted.
//
// +kubebuilder:validation:Enum=Leave;Remove
type OnDelete string

const (
	// LeaveOnDelete leaves them, but for those to which you gave an owner reference and no mark to keep them.
	LeaveOnDelete OnDelete = "Leave"
	// RemoveOnDelete holds the owner with a finalizer until they are gone. Those that are kept,
	// adopted or in use stay, and so do bound claims. No object gets a reference to the owner.
	RemoveOnDelete OnDelete = "Remove"
)

// Policy says how one target is judged and kept in place.
//
// +kubebuilder:object:generate=true
type Policy struct {
	// Assessment decides whether a change worked. With no rollout, alerts or
	// metric rules, its stabilizationWindow defaults to 0.
	// +optional
	Assessment assessment.Policy `json:"assessment,omitempty,omitzero"`

	// Drift says how often to look for drift, and whether to heal it.
	// +optional
	Drift drift.Policy `json:"drift,omitempty,omitzero"`

	// Diff says what counts as drift.
	// +optional
	Diff diff.Policy `json:"diff,omitempty,omitzero"`

	// Prune limits what may be deleted without an approval.
	// +optional
	Prune prune.Policy `json:"prune,omitempty,omitzero"`

	// Adoption is IfUnchanged, the default, or Always.
	// +optional
	Adoption Adoption `json:"adoption,omitempty"`

	// OnDelete is Leave, the default, or Remove.
	// +optional
	OnDelete OnDelete `json:"onDelete,omitempty"`

	// Recovery says how to resume after a restore. The checks that it may name are
	// MemberReachable and RestoreConfirmed. By default the first gates ObserveOnly
	// and the second ApplyWithoutPrune.
	// +optional
	Recovery recovery.Policy `json:"recovery,omitempty,omitzero"`

	// Breaker says how long to leave a cluster alone that does not answer.
	// +optional
	Breaker retry.BreakerPolicy `json:"breaker,omitempty,omitzero"`
}

// Validate returns what is wrong with the policy, under path, which may be nil.
func (p Policy) Validate(path *field.Path) field.ErrorList {
	errs := slices.Concat(
		p.Assessment.Validate(path.Child("assessment")),
		p.Drift.Validate(path.Child("drift")),
		p.Diff.Validate(path.Child("diff")),
		p.Prune.Validate(path.Child("prune")),
		p.Recovery.Validate(path.Child("recovery")),
		p.Breaker.Validate(path.Child("breaker")),
	)
	if known := []Adoption{AdoptIfUnchanged, AdoptAlways}; p.Adoption != "" && !slices.Contains(known, p.Adoption) {
		errs = append(errs, field.NotSupported(path.Child("adoption"), p.Adoption, known))
	}
	if known := []OnDelete{LeaveOnDelete, RemoveOnDelete}; p.OnDelete != "" && !slices.Contains(known, p.OnDelete) {
		errs = append(errs, field.NotSupported(path.Child("onDelete"), p.OnDelete, known))
	}
	// A check that nothing runs would bar the way for good.
	known := []string{CheckMemberReachable, CheckRestoreConfirmed}
	for i, check := range p.Recovery.Checks {
		if !slices.Contains(known, check.Name) {
			errs = append(errs, field.NotSupported(path.Child("recovery", "checks").Index(i).Child("name"), check.Name, known))
		}
	}
	return errs
}
