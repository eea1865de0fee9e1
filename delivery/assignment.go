package delivery

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Assignment is what a rollout tells one target. It belongs in the child's spec, and
// only the parent writes it.
//
// +kubebuilder:object:generate=true
type Assignment struct {
	// Revision is the revision that the target is to run.
	// +required
	Revision string `json:"revision"`

	// Attempt tells a retry or a rollback from an earlier try of the revision.
	// +required
	Attempt int32 `json:"attempt"`

	// Stage names the target's stage in the rollout, for people to read.
	// +optional
	Stage string `json:"stage,omitempty"`

	// ContentRef names the content of the revision, if the parent keeps that in Secrets.
	// +optional
	ContentRef string `json:"contentRef,omitempty"`

	// RollBack says that the target returns to the last good revision.
	// +optional
	RollBack bool `json:"rollBack,omitempty"`

	// InFlight holds healing and pruning past the verdict, until the target's soak ends.
	// +optional
	InFlight bool `json:"inFlight,omitempty"`

	// SoakEndedAt asks for one more look at the target, whose soak is over. It stays in
	// flight until it has been seen healthy.
	// +optional
	SoakEndedAt metav1.Time `json:"soakEndedAt,omitempty,omitzero"`

	// Halted says that the run of this revision was stopped. The target then reports
	// drift, and writes nothing.
	// +optional
	Halted bool `json:"halted,omitempty"`

	// Orphaned says that the parent found the child and did not make it, as after a
	// restore. Such a child with no state starts in recovery.
	// +optional
	Orphaned bool `json:"orphaned,omitempty"`

	// Approval is the token of the child's [Request], once a person has approved that on the parent.
	// +optional
	Approval string `json:"approval,omitempty"`

	// LeftAt is since when the target has been missing from the parent's list, if its objects are to be withdrawn.
	// +optional
	LeftAt metav1.Time `json:"leftAt,omitempty,omitzero"`

	// Newcomer says that the target joined while departures waited for an approval. It does not
	// count toward their limit, or a list that names the wrong targets would come to pass it.
	// +optional
	Newcomer bool `json:"newcomer,omitempty"`

	// SpentApprovals counts the approvals to leave that the target has outlived. Each changes the value of the next.
	// +optional
	SpentApprovals int32 `json:"spentApprovals,omitempty"`

	// Abandon tells a deleted child to leave its objects, since the parent has given up its teardown, or the target is back.
	// +optional
	Abandon bool `json:"abandon,omitempty"`
}

func (a Assignment) equal(other Assignment) bool {
	sameTime := a.SoakEndedAt.Equal(&other.SoakEndedAt) && a.LeftAt.Equal(&other.LeftAt)
	a.SoakEndedAt, a.LeftAt = other.SoakEndedAt, other.LeftAt
	return sameTime && a == other
}

// OwesReport reports whether an assignment, which may be nil, waits for the look that ends its soak.
func (s *State) OwesReport(a *Assignment) bool {
	if a == nil || a.SoakEndedAt.IsZero() {
		return false
	}
	return !s.Turn.SoakEndedAt.Equal(&a.SoakEndedAt) || s.Assessment.Attempt != a.Attempt
}
