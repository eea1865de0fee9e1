package drift

import (
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/settle/settle"
	"github.com/settle/settle/internal/keyhash"
	"github.com/settle/settle/internal/times"
)

const (
	// failoverGrace is how long before the controller's start a deadline may lie and
	// still be served at once. A change of leader is not an outage.
	failoverGrace = time.Minute
	// windowsPerSlot is for how many spread windows an overdue object keeps its
	// slot.
	windowsPerSlot = 8
)

// deadline returns when the timer makes a check due.
//
// After an outage, many deadlines have passed at once. To spread those checks,
// each moves to the object's slot: a moment in each spread window that is hashed
// from its key. The check is due at the first slot after the controller started.
//
//   - The slot is computed and not stored, so spreading costs no writes.
//   - It is counted from the start and not from now, so a late step does not put
//     the check off.
//   - Windows are aligned to the clock, so a restart does not move the slot.
//   - Every windowsPerSlot windows the object gets another slot. Otherwise a
//     controller that is down at the same time in each window would miss the same
//     objects for ever.
func (s *step) deadline() settle.Next {
	if s.state.NextCheckAt.IsZero() {
		return settle.Never()
	}
	due, start := s.state.NextCheckAt.Time, times.RoundDown(s.snapshot.StartedAt).Time
	missedBy := start.Sub(due)
	window := s.interval(s.policy.SpreadWindow, defaultSpreadWindow)
	if missedBy <= failoverGrace || window == 0 || s.now.Before(due) {
		return settle.At(due)
	}
	round := strconv.FormatInt(int64(missedBy/window/windowsPerSlot), 10)
	slot := start.Truncate(window).Add(keyhash.Spread(window, "overdue", s.snapshot.Key, round))
	return settle.At(times.RoundDown(times.NextTick(start.Add(-time.Nanosecond), slot, window)).Time)
}

// afterPeriod returns the end of a resync period that starts now, if any.
func (s *step) afterPeriod() *metav1.Time {
	if s.resync.Period == Off {
		return nil
	}
	return s.after(s.withJitter(s.resync.Period))
}

// withJitter shortens a wait by up to JitterPercent. It never lengthens one, so a
// check is never later than its period. The amount differs from one result to the
// next, so no object is always early.
func (s *step) withJitter(wait time.Duration) time.Duration {
	most := wait / 100 * time.Duration(ptr.Deref(s.policy.JitterPercent, defaultJitterPercent))
	return wait - keyhash.Spread(most, "resync", s.snapshot.Key, strconv.FormatInt(s.state.Results, 10))
}

// interval returns the duration that the policy sets. If it sets none, it returns
// the fallback, or the period if that is shorter.
func (s *step) interval(set *metav1.Duration, fallback time.Duration) time.Duration {
	if s.resync.Period != Off {
		fallback = min(fallback, s.resync.Period)
	}
	return times.Or(set, fallback)
}
