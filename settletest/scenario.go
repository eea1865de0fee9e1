package settletest

import (
	"iter"
	"time"
)

// user is the scenario's name in a story.
const user = "the user"

// A scenario runs Test.Scenario as a coroutine, which stops at each step until the scheduler has taken it.
type scenario struct {
	// next is nil once the scenario is over.
	next *step
	// yield is nil unless the scenario's own code is running.
	yield  func(*step) bool
	resume func() (*step, bool)
	stop   func()
	// prompt is set if the next step need not wait until all is quiet.
	prompt bool
	// early says when the step under way comes, if that is a fault that is yet to be told.
	early string
	steps int
	// lastStep is when the last step was taken.
	lastStep time.Time
}

// A step is one thing that a scenario waits for.
type step struct {
	// possible and take may be nil. Obstacle says why the step is not possible.
	possible func() bool
	take     func()
	obstacle string
	// due is when to take it. The zero time means once all is quiet.
	due time.Time
	// fixed is set if no fault may bring it forward.
	fixed bool
	// postponed is set once a webhook has denied it.
	postponed bool
}

func (h *history) beginScenario() {
	sc := &h.scenario
	sc.prompt = true
	sc.resume, sc.stop = iter.Pull(func(yield func(*step) bool) {
		sc.yield = yield
		defer func() { sc.yield = nil }()
		h.guard("Test.Scenario", func() { h.Scenario(h.sites[0].world) })
	})
	sc.next, _ = sc.resume()
}

// await is called by the scenario, and returns once the step has been taken.
func (h *history) await(s *step) {
	sc := &h.scenario
	yield := sc.yield
	if yield == nil {
		h.abort(misuse, "only Test.Scenario may take a step. Always, Finally and the function given to Edit may only read.")
	}
	if sc.prompt && !s.fixed {
		s.due = time.Now()
	}
	sc.yield, sc.prompt = nil, false
	if !yield(s) {
		panic(aborted{})
	}
	sc.yield = yield
}

// takeStep takes the next step if it is possible. Early says when it comes, if that is a fault.
func (h *history) takeStep(early string) bool {
	sc := &h.scenario
	if sc.next.possible != nil && !sc.next.possible() {
		return false
	}
	sc.steps, sc.lastStep = sc.steps+1, time.Now()
	h.renewLimits()
	h.lastChange = time.Now() // Even after a wait, the scenario may change something outside the cluster.
	postponed := sc.next.postponed
	if sc.next.take != nil {
		sc.early = early
		h.guard("Test.Scenario", sc.next.take)
		sc.early = ""
	}
	if !h.failed() && sc.next.postponed == postponed {
		sc.next, _ = sc.resume()
	}
	for _, s := range h.sites {
		s.standIns.Stale = true // The scenario may have changed the fate of a pod.
	}
	return true
}

// postponeStep has a denied step tried once more when all is quiet, if a fault may be to blame. It reports whether it did.
func (h *history) postponeStep() bool {
	s := h.scenario.next
	if s.postponed || len(h.plan.taken) == 0 {
		return false
	}
	s.postponed, s.fixed, s.due = true, true, time.Time{}
	return true
}

// stepEarly offers the next step the chance to come now.
func (h *history) stepEarly(c chance, when string) bool {
	s := h.scenario.next
	return s != nil && !s.fixed && (s.possible == nil || s.possible()) && h.plan.takes(c, when) && h.takeStep(when)
}
