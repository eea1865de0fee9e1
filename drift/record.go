package drift

import (
	"cmp"
	"math"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/settle/settle/delay/retry"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
)

// record stores the snapshot's result, sets the next deadline, and reports
// whether to heal.
func (s *step) record() (heal bool) {
	state, result := &s.state, s.snapshot.Result
	s.markTriggersServed()
	state.Results++
	state.Outcome, state.Message, state.CheckedAt = result.Outcome, text.Clip(result.Message, maxErrorBytes), ptr.To(times.RoundDown(s.now))
	state.Paths, state.PathCount, state.HealWithheld, state.NotConverging = nil, 0, false, false

	failures := state.Failures
	state.Failures = 0
	switch result.Outcome {
	case Synced:
		s.recordSynced()
		return false
	case Drifted:
		return s.recordDrifted()
	case Pending:
		wait := s.withJitter(s.interval(s.policy.PendingInterval, DefaultPendingInterval))
		state.NextCheckAt = s.after(max(wait, min(result.RetryAfter, times.MaxDuration)))
	case Terminal:
		state.NextCheckAt = s.after(s.withJitter(s.interval(s.policy.TerminalInterval, defaultTerminalInterval)))
	case Failed, Throttled:
		state.Failures = increment(failures)
		state.NextCheckAt = s.after(s.policy.FailureBackoff.Delay(retry.Failure{Key: s.snapshot.Key, Attempt: state.Failures, RetryAfter: result.RetryAfter}))
	}
	// This check could not tell whether there is drift, so the quiet window starts
	// again.
	state.QuietSince = nil
	return false
}

// markTriggersServed records all that made the check due, so that it causes no
// further check. This is safe even if the check failed, since the same state then
// holds the time of a retry.
func (s *step) markTriggersServed() {
	state := &s.state
	if state.Revision != s.snapshot.Revision {
		state.Failures = 0
		s.forgetHeals()
	}
	state.Revision, state.PolicyHash = s.snapshot.Revision, s.policyHash
	state.Token = cmp.Or(s.snapshot.Token, state.Token)
	_, watched := splitID(s.snapshot.Result.ID)
	state.Watched = cmp.Or(watched, state.Watched)
	state.RequestServed, state.Paused = s.snapshot.Requested, false
}

func (s *step) recordSynced() {
	state := &s.state
	state.SyncedAt, state.NextCheckAt = state.CheckedAt.DeepCopy(), s.afterPeriod()
	if state.Heals > 0 && state.QuietSince.IsZero() {
		// The quiet window starts only when the backoff ends. Otherwise a backoff that
		// is longer than the window would always reset the count of heals.
		state.QuietSince = s.after(0)
		if s.ahead(state.NextHealAt) {
			state.QuietSince = state.NextHealAt.DeepCopy()
		}
	}
	s.forgetHealsIfQuiet()
}

func (s *step) recordDrifted() (heal bool) {
	state := &s.state
	paths := slices.Compact(slices.Sorted(slices.Values(s.snapshot.Result.Paths)))
	state.PathCount = int32(min(len(paths), math.MaxInt32))
	for _, path := range paths[:min(len(paths), maxPaths)] {
		state.Paths = append(state.Paths, text.Clip(path, maxPathBytes))
	}
	s.forgetHealsIfQuiet()
	state.QuietSince = nil

	if s.policy.Mode == ModeObserve || !s.snapshot.Permission.MayApply() {
		state.HealWithheld, state.NextCheckAt = s.policy.Mode != ModeObserve, s.afterPeriod()
		return false
	}
	state.NotConverging = state.Heals >= ptr.Deref(s.policy.ConvergeWithin, defaultConvergeWithin)
	if heal = !s.ahead(state.NextHealAt); heal {
		state.Heals = increment(state.Heals)
		state.NextHealAt = s.after(s.healBackoff().Delay(retry.Failure{Key: s.snapshot.Key, Attempt: state.Heals}))
	}
	state.NextCheckAt = state.NextHealAt.DeepCopy()
	return heal
}

// ahead reports whether a stored time is set, and still to come.
func (s *step) ahead(t *metav1.Time) bool { return !t.IsZero() && s.now.Before(t.Time) }

func (s *step) forgetHealsIfQuiet() {
	since := s.state.QuietSince
	if !since.IsZero() && s.now.Sub(since.Time) >= times.Or(s.policy.QuietWindow, defaultQuietWindow) {
		s.forgetHeals()
	}
}

func (s *step) forgetHeals() { s.state.Heals, s.state.NextHealAt, s.state.QuietSince = 0, nil, nil }

func (s *step) healBackoff() retry.Backoff {
	return s.policy.HealBackoff.WithDefaults(retry.Backoff{
		Initial:       times.Duration(defaultHealInitial),
		Max:           times.Duration(defaultHealMax),
		FactorPercent: ptr.To[int32](defaultHealFactorPercent),
	})
}

func (s *step) after(wait time.Duration) *metav1.Time {
	return ptr.To(times.RoundUp(s.now.Add(wait)))
}

func increment(count int32) int32 { return min(max(count, 0), math.MaxInt32-1) + 1 }
