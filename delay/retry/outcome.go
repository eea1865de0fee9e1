package retry

import "math"

// version is the format of [BreakerState] and [RerunState].
const version = 1

// Outcome is how an attempt ended. The empty Outcome is unknown, and never
// counts.
type Outcome string

const (
	// Succeeded means that the attempt worked. For a breaker, any answer from a
	// healthy server is a success, a not-found or a conflict included.
	Succeeded Outcome = "Succeeded"
	// Failed means that the attempt did not work. For a re-run, it must be certain
	// that it had no effect: a timeout is not a failure, but unknown.
	Failed Outcome = "Failed"
	// Absent means that a look for the effect of a run found nothing. A breaker
	// does not take it.
	Absent Outcome = "Absent"
)

// nextAttempt returns the number of the attempt after this one. Numbers start at
// 1, and wrap round to 1 where they would overflow.
func nextAttempt(attempt int32) int32 { return max(attempt, 0)%math.MaxInt32 + 1 }

// increment adds one to a count, unless that would overflow.
func increment(count int32) int32 { return min(max(count, 0), math.MaxInt32-1) + 1 }
