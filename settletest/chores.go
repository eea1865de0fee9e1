package settletest

import (
	"testing/synctest"
	"time"
)

// A chore is one call of Test.Setup or of an event handler. Chores run in order, and
// not on the scheduler's goroutine, so that their calls wait for it as all others do.
type chore struct {
	what string
	run  func()
}

// chores holds those of one process.
type chores struct {
	waiting []chore
	// running names the one under way, if any, which began at since.
	running string
	since   time.Time
}

func (p *process) addChore(what string, run func()) {
	p.chores.waiting = append(p.chores.waiting, chore{what, run})
}

// runChores starts the waiting chores, and returns once they are done or blocked. It reports whether it started any.
func (h *history) runChores() bool {
	c := &h.process.chores
	if c.running != "" || len(c.waiting) == 0 {
		return false
	}
	note := func(what string) {
		h.mu.Lock()
		defer h.mu.Unlock()
		c.running, c.since = what, time.Now()
	}
	go func(all []chore) {
		for _, next := range all {
			note(next.what)
			h.guard(next.what, next.run)
		}
		note("")
		h.wakeUp()
	}(c.waiting)
	c.waiting = nil
	synctest.Wait()
	return true
}
