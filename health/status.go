package health

import "slices"

// Status is the health of an object or a set of objects, in Argo CD's words.
// An empty or unrecognized Status counts as [Unknown].
//
// +kubebuilder:validation:Enum=Healthy;Suspended;Progressing;Missing;Degraded;Unknown
type Status string

// The statuses, from best to worst.
const (
	// Healthy means that there is positive evidence that the object works.
	Healthy Status = "Healthy"
	// Suspended means that someone paused the object.
	Suspended Status = "Suspended"
	// Progressing means that the object is not healthy yet, and may become so.
	Progressing Status = "Progressing"
	// Missing means that the object does not exist.
	Missing Status = "Missing"
	// Degraded means that the object has failed.
	Degraded Status = "Degraded"
	// Unknown means that there is no evidence either way.
	Unknown Status = "Unknown"
)

var ranking = []Status{Healthy, Suspended, Progressing, Missing, Degraded, Unknown}

// Valid reports whether s is one of the six statuses.
func (s Status) Valid() bool { return slices.Contains(ranking, s) }

// WorseThan reports whether s ranks below other.
func (s Status) WorseThan(other Status) bool {
	return slices.Index(ranking, s.orUnknown()) > slices.Index(ranking, other.orUnknown())
}

func (s Status) orUnknown() Status {
	if !s.Valid() {
		return Unknown
	}
	return s
}
