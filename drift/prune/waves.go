package prune

import (
	"math"
	"time"

	"github.com/settle/settle/internal/times"
)

// deleteWave lists the deletes of the first wave that is not yet gone, and holds
// the other objects. It returns that wave, and those of its objects that must go
// before the next starts.
func (s *step) deleteWave(toDelete []*Entry) (current wave, awaited []*Entry) {
	first := turn{math.MinInt32, waveContainers}
	ours, holdsUnread := s.containers(), map[identity]bool{}
	for _, entry := range toDelete {
		id := entry.identity()
		if own := turnOf(id, s.live[id]); own.before(first) {
			first = own
		}
		if !s.live[id].exists() {
			for _, container := range ours.containing(id) {
				holdsUnread[container] = true
			}
		}
	}
	for _, entry := range toDelete {
		id := entry.identity()
		live := s.live[id]
		due := turnOf(id, live) == first
		switch {
		case s.unconfirmed(entry):
			s.hold(entry.Ref, ReasonUnconfirmed)
			continue
		case live.Presence == Terminating:
		case live.Presence == "", holdsUnread[id], s.mustList(id) && !s.listed[id] && !s.waived(entry):
			s.hold(entry.Ref, ReasonUnread)
		case !due:
			s.hold(entry.Ref, ReasonLaterWave)
		default:
			s.Delete = append(s.Delete, Deletion{Ref: entry.Ref, UID: live.UID, ResourceVersion: live.ResourceVersion})
		}
		if due {
			awaited = append(awaited, entry)
		}
	}
	return first.wave, awaited
}

// A turn is a wave within a phase.
type turn struct {
	phase int32
	wave  wave
}

// turnOf gives the last two waves the lowest phase, since they follow all the others.
func turnOf(id identity, live Live) turn {
	w := waveOf(id, live)
	if w >= waveMarkedLast {
		return turn{math.MinInt32, w}
	}
	return turn{live.Phase, w}
}

func (t turn) before(other turn) bool {
	return t.phase > other.phase || t.phase == other.phase && t.wave < other.wave
}

// mustList reports whether the object may go only once its contents are listed.
func (s *step) mustList(id identity) bool {
	return id.isContainer() && s.live[id].Presence == Present && (!s.live[id].StillUsed || s.full())
}

// trackWave notes which wave is being deleted, and returns when it counts as stuck.
func (s *step) trackWave(stored State, current wave) time.Time {
	started := times.RoundUp(s.now)
	if stored.Wave == current && !stored.WaveStartedAt.IsZero() {
		started = *stored.WaveStartedAt
	}
	s.State.Wave, s.State.WaveStartedAt = current, &started
	return started.Add(times.Or(s.policy.StuckAfter, DefaultStuckAfter))
}
