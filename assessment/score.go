package assessment

import (
	"fmt"
	"strconv"

	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/text"
)

// Score is a mark in thousandths, from 0 to 1000.
//
// +kubebuilder:validation:Minimum=0
// +kubebuilder:validation:Maximum=1000
type Score int32

// maxScore is the best score.
const maxScore Score = 1000

// String returns the score as a fraction, such as 0.875.
func (s Score) String() string {
	return strconv.FormatFloat(float64(s)/float64(maxScore), 'f', -1, 64)
}

// Finding is what one source makes of a change.
//
// +kubebuilder:validation:Enum=Good;Unsettled;Bad;NoData;Unknown
type Finding string

const (
	// Good means that the source sees nothing wrong.
	Good Finding = "Good"
	// Unsettled means that the target is not right yet, and may become so, or
	// that the alerts or the metrics do not yet show whether it is.
	Unsettled Finding = "Unsettled"
	// Bad means that the source sees a failure.
	Bad Finding = "Bad"
	// NoData means that the query worked and found nothing to score.
	NoData Finding = "NoData"
	// Unknown means that the source could not be read.
	Unknown Finding = "Unknown"
)

// Reading is the answer of one source. The Score functions make them, and so
// may a caller with a source of its own. The zero value is no answer at all.
type Reading struct {
	// Finding is what the source makes of the change.
	// +optional
	Finding Finding `json:"finding,omitempty"`
	// Score is in thousandths. It means nothing for NoData and Unknown.
	// +optional
	Score Score `json:"score,omitempty"`
	// Message tells people what was seen.
	// +optional
	Message string `json:"message,omitempty"`
}

func (r Reading) scored() bool {
	return r.Finding == Good || r.Finding == Unsettled || r.Finding == Bad
}

// Unreadable is the reading of a query that failed. The error, which may be
// nil, ends up in the stored state.
func Unreadable(err error) Reading {
	if err == nil {
		return Reading{Finding: Unknown}
	}
	// Unlike err.Error, fmt survives a nil pointer inside the interface.
	return Reading{Finding: Unknown, Message: text.Message(fmt.Sprint(err))}
}

// ScoreStatus scores the health of a target of any kind. Healthy is 1,
// Progressing 0.5, and Missing and Degraded 0; only Degraded is Bad. Any other
// status is Unknown.
func ScoreStatus(status health.Status) Reading {
	r := Reading{Finding: Unknown, Message: text.Message(string(status))}
	switch status {
	case health.Healthy:
		r.Finding, r.Score = Good, maxScore
	case health.Progressing:
		r.Finding, r.Score = Unsettled, maxScore/2
	case health.Missing:
		r.Finding = Unsettled
	case health.Degraded:
		r.Finding = Bad
	}
	return r
}

// ScoreReport is [ScoreStatus] of the report's status, and keeps its message, so
// that a verdict says which object was at fault.
func ScoreReport(report health.Report) Reading {
	r := ScoreStatus(report.Status)
	if report.Message != "" {
		r.Message = text.Message(report.Message)
	}
	return r
}

// Readings are the answers of one look.
type Readings struct {
	// Health is about the changed object.
	// +optional
	Health Reading `json:"health,omitempty,omitzero"`
	// Alerts is about the alerts that the change should clear or not cause.
	// +optional
	Alerts Reading `json:"alerts,omitempty,omitzero"`
	// Metrics compares metrics before and after the change.
	// +optional
	Metrics Reading `json:"metrics,omitempty,omitzero"`
}

// list returns the readings in the order that every array of sources in this package
// uses.
func (r Readings) list() [3]Reading { return [3]Reading{r.Health, r.Alerts, r.Metrics} }

// unread reports whether a source could not be read.
func (r Readings) unread() bool {
	return r.Health.Finding == Unknown || r.Alerts.Finding == Unknown || r.Metrics.Finding == Unknown
}

func sourceName(i int) string { return [...]string{"health", "alerts", "metrics"}[i] }

// Score returns the weighted mean of the readings that have a score, and false
// if none has.
func (w Weights) Score(readings Readings) (Score, bool) { return weightedMean(w.values(), readings) }

func weightedMean(weights [3]int32, readings Readings) (Score, bool) {
	var sum, total int64
	for i, r := range readings.list() {
		if r.scored() && weights[i] > 0 {
			sum += int64(weights[i]) * int64(min(max(r.Score, 0), maxScore))
			total += int64(weights[i])
		}
	}
	if total == 0 {
		return 0, false
	}
	return Score((sum + total/2) / total), true
}

// coverage is the percentage of the caller's sources, by weight, that have a score.
// It rounds down, so that 100 means all of them.
func coverage(weights [3]int32, readings Readings, have Sources) int32 {
	var scored, total int64
	for i, r := range readings.list() {
		if have.scored()[i] {
			total += int64(weights[i])
		}
		if r.scored() {
			scored += int64(weights[i])
		}
	}
	return int32(100 * scored / max(total, 1))
}
