package rollout

import (
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// Growth makes the batches of a revision start small. With an initial of 1 and a
// factor of 2 they have 1, 2, 4 and 8 targets, and so on up to maxUpdate.
//
// +kubebuilder:object:generate=true
type Growth struct {
	// Initial is the size of the first batch: a count, or a percentage of the fleet
	// that rounds up. The default is 1.
	// +optional
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^0*([1-9][0-9]{0,8}|([1-9][0-9]?|100)%)$`
	// +kubebuilder:validation:XValidation:rule="self != 0 && (self > 0 || self > '')",message="must be at least 1; omit it for the default"
	Initial *intstr.IntOrString `json:"initial,omitempty"`

	// Factor multiplies the size after each batch that had no failure. The default is 2.
	// +optional
	// +kubebuilder:validation:Minimum=2
	Factor *int32 `json:"factor,omitempty"`
}

// Grown is how far the batches of a revision have grown.
//
// +kubebuilder:object:generate=true
type Grown struct {
	// Size is the size of the present batch. It is 0 until the first has ended.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Size int32 `json:"size,omitempty"`

	// Settled counts the targets that have finished or failed in that batch.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Settled int32 `json:"settled,omitempty"`

	// Failed is true if any has failed.
	// +optional
	Failed bool `json:"failed,omitempty"`
}

// batchSize is the most targets that growth lets be on their way to the goal. It
// does not slow the way back to a good revision.
func (e *Engine) batchSize(run *State, f *fleet) int {
	switch {
	case e.policy.Growth == nil || run.goesBack():
		return MaxTargets
	case run.Grown.Size > 0:
		return int(run.Grown.Size)
	}
	return max(e.initialBatch.of(f.size), 1)
}

// grow returns State.Grown after some targets have settled. A batch ends when as many
// have as its size, or, unless free slots are filled at once, when none is left.
func (e *Engine) grow(run *State, f *fleet, view *survey, news news) Grown {
	if e.policy.Growth == nil || run.goesBack() {
		return Grown{}
	}
	grown, size := run.Grown, e.batchSize(run, f)
	grown.Settled = min(grown.Settled, MaxTargets) + int32(len(news.finished)+len(news.failed))
	grown.Failed = grown.Failed || len(news.failed) > 0
	if emptied := e.policy.Pacing != PacingWindow && view.onGoal() == 0; grown.Settled == 0 || int(grown.Settled) < size && !emptied {
		return grown
	}
	if !grown.Failed {
		next := int64(size) * int64(ptr.Deref(e.policy.Growth.Factor, 2))
		size = max(size, int(min(next, int64(e.maxUpdate.of(f.size)))))
	}
	return Grown{Size: int32(size)}
}
