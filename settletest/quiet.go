package settletest

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// quietAt returns when all will count as quiet, if nothing changes until then.
func (h *history) quietAt() time.Time {
	p, untilQuiet := h.process, h.Duration == 0 || h.probing
	waits := slices.Collect(maps.Values(p.lagging))
	if p.chores.running != "" {
		waits = append(waits, p.chores.since.Add(longestReconcile))
	}
	for _, j := range p.jobs {
		if j.running() {
			waits = append(waits, j.began.Add(longestReconcile))
		}
		// A reconcile that failed before the last change may succeed now, however long its backoff.
		if untilQuiet && j.timer != nil && j.timer.retry && !j.timer.set.After(h.lastChange) {
			waits = append(waits, j.timer.due)
		}
	}
	switch {
	case untilQuiet:
		waits = append(append(waits, h.alarms()...), h.lastChange.Add(h.quiet))
	case h.scenario.next != nil:
		waits = append(waits, h.scenario.lastStep.Add(h.quiet))
	default:
		waits = append(waits, h.endsAt.Add(-time.Millisecond)) // What falls due at the very end would be in some histories only.
	}
	return slices.MaxFunc(waits, time.Time.Compare)
}

// alarms returns when caches catch up, and when stand-ins have more to do.
func (h *history) alarms() []time.Time {
	times := slices.Collect(maps.Values(h.process.lagging))
	for _, s := range h.sites {
		if wake := s.standIns.Wake; wake.After(time.Now()) && !h.probing {
			times = append(times, wake)
		}
	}
	return times
}

// keepTime does what a Test.Duration asks for. It stops the faults in time for the operator to recover
// from them, and renews each minute the limits that an operator on a schedule would reach.
func (h *history) keepTime() {
	switch left := time.Until(h.endsAt); {
	case h.Duration == 0 || h.probing:
	case left <= 0 && h.scenario.next != nil && len(h.plan.taken) == 0:
		h.fail(misuse, "Test.Duration is %s, and the scenario takes longer. Each step waits for Test.Quiet, which is %s, unless it follows a Sleep.", h.Duration, h.Quiet)
	case left <= min(h.Quiet, h.Duration/4) && !h.plan.over:
		h.plan.over = true
		h.process.endLags()
	case left > 0 && time.Since(h.limits.since) > time.Minute:
		h.renewLimits()
	}
}

// requeueAfter returns the RequeueAfter for which a job waits, or 0.
func (j *job) requeueAfter() time.Duration {
	if j.timer == nil || j.timer.retry {
		return 0
	}
	return j.timer.due.Sub(j.timer.set)
}

// stillWaiting names a requeue, and says how to reach it.
func (j *job) stillWaiting() string {
	return fmt.Sprintf("All counted as quiet while a requeue after %s was waiting, of %s by %s. "+
		"If that leads to a change, raise Test.Quiet, set Test.Duration, or let the scenario Sleep.", j.requeueAfter().Round(time.Second), j.path(), j.queue)
}

// noteLongRequeue looks, when all is quiet, for a requeue that has waited all that time. One
// of up to an hour is more likely the next part of the work than a resync.
func (h *history) noteLongRequeue() {
	for _, j := range h.process.jobs {
		if wait := j.requeueAfter(); h.Duration == 0 && wait > max(0, h.Quiet-time.Second) && wait < time.Hour {
			h.longRequeue = j.stillWaiting()
			return
		}
	}
}
