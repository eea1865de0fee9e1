package drift

import (
	"strings"

	"github.com/settle/settle"
	"github.com/settle/settle/internal/times"
)

// watched returns what State.Watched holds once the snapshot's events are checked.
func (s *step) watched() string {
	if s.snapshot.Watched == "" {
		return ""
	}
	return digest(s.snapshot.Watched)
}

// eventDeadline returns when a change to the watched objects makes a check due, or
// never if they have not changed. Nothing is stored until then, so any number of
// events cost one check and one write. While a retry is scheduled it returns
// never, since that retry covers the events.
func (s *step) eventDeadline() settle.Next {
	state, watched := &s.state, s.watched()
	if watched == "" || watched == state.Watched || state.CheckedAt.IsZero() || (!s.awaitsOnlyPeriod() && state.Outcome != Terminal) {
		return settle.Never()
	}
	due := times.RoundUp(state.CheckedAt.Add(times.Or(s.policy.EventInterval, defaultEventInterval))).Time
	if heal := state.NextHealAt; !heal.IsZero() && heal.After(due) {
		due = heal.Time
	}
	return settle.At(due)
}

// checkID returns the ID of the check that is due, followed by the hash of the
// watched objects as they are now.
//
// An event can arrive while the check runs. It must not make the result stale, or
// with steady events no result would ever count. Nor may it count as checked. So
// the result brings back, in its ID, the hash from before the check.
func (s *step) checkID() string {
	return strings.TrimSuffix(s.id("check")+"-"+s.watched(), "-")
}

// splitID undoes checkID. It returns nothing for an ID that checkID cannot have
// made.
func splitID(id string) (action, watched string) {
	action, watched, _ = strings.Cut(id, "-")
	if len(watched) > len(digest()) || !storable(watched) {
		return "", ""
	}
	return action, watched
}
