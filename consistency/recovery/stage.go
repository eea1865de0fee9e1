package recovery

import (
	"slices"

	"github.com/settle/settle"
)

// Stage is how far a controller has resumed.
//
// +kubebuilder:validation:Enum=Paused;ObserveOnly;ApplyWithoutPrune;Normal
type Stage string

// The stages, in order.
const (
	// Paused permits nothing. Every recovery starts here.
	Paused Stage = "Paused"
	// ObserveOnly permits reading and reporting.
	ObserveOnly Stage = "ObserveOnly"
	// ApplyWithoutPrune also permits creating and updating.
	ApplyWithoutPrune Stage = "ApplyWithoutPrune"
	// Normal permits everything.
	Normal Stage = "Normal"
)

func stages() []Stage { return []Stage{Paused, ObserveOnly, ApplyWithoutPrune, Normal} }

// rank is the stage's place in the order, or -1 if it is no stage.
func (s Stage) rank() int { return slices.Index(stages(), s) }

func (s Stage) previous() Stage { return stages()[s.rank()-1] }

func (s Stage) next() Stage { return stages()[s.rank()+1] }

var permissions = map[Stage]settle.Permission{
	Paused: settle.PermitNothing, ObserveOnly: settle.PermitObserve, ApplyWithoutPrune: settle.PermitApply, Normal: settle.PermitPrune,
}
