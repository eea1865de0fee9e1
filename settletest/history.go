package settletest

import (
	"slices"
	"sync"
	"sync/atomic"
	"testing/synctest"
	"time"

	"github.com/settle/settle/settletest/internal/apiserver"
	"github.com/settle/settle/settletest/internal/standin"
	"github.com/settle/settle/settletest/internal/state"
)

// A history is one play of a scenario, and its scheduler.
//
// The operator's goroutines are real, but each stops at every call to an API server. The
// scheduler waits until all have stopped, lets one thing happen, and waits again. So it alone
// decides the order of events, and it may use most fields without a lock.
type history struct {
	*explorer
	plan *plan

	sites    []*site
	scenario scenario
	// process is nil between a crash and the next start.
	process *process
	// watched holds what the last process had in its caches.
	watched []cachedKind
	// wake ends the scheduler's sleep when a goroutine has something for it.
	wake chan struct{}
	// timedOut is set while the caches hear of a write whose reply was lost.
	timedOut bool
	// inWebhook is set while a webhook runs. It is part of one call, so its own calls cannot wait for the scheduler.
	inWebhook atomic.Bool
	turns     atomic.Int64

	// quiet and latency are how long nothing must change, and how long a call takes.
	quiet, latency time.Duration
	// lastChange is the time of the last fault, step or change that matters.
	lastChange time.Time
	// endsAt is when Test.Duration is over.
	endsAt time.Time
	limits limits
	// probing is set once the history is over, and the last checks disturb the operator.
	probing                   bool
	reconciles, writes, exits int
	end                       state.State
	// longRequeue tells of a wait that was still running when all counted as quiet.
	longRequeue string
	// unshrunk is set if there was no time to find out whether every fault is needed.
	unshrunk bool
	// gaps says what a pass does not show. Only the first history has it.
	gaps string
	// reactions holds the objects that were changed outside a reconcile, in answer to an event.
	reactions []siteKey

	// mu guards what the operator's goroutines touch: these fields, and a process's calls, queues and jobs.
	mu      sync.Mutex
	origin  origin
	story   story
	failure *failure
}

// A site is one cluster.
type site struct {
	name     string
	server   *apiserver.Server
	world    *World
	standIns *standin.Controllers
	// collectorWaits is set while the garbage collector is late.
	collectorWaits bool
	// restoredAt is the length of the log after the last restore. No cache starts out older.
	restoredAt int
	events     atomic.Int64
}

// A siteKey names an object in one cluster.
type siteKey struct {
	site *site
	key  apiserver.Key
}

// where returns the words that follow the name of an object in this cluster.
func (s *site) where() string {
	if s.name == "" {
		return ""
	}
	return " in " + s.name
}

func (h *history) play() {
	h.wake = make(chan struct{}, 1)
	h.endsAt = time.Now().Add(h.Duration)
	time.Sleep(time.Duration(h.plan.salt%2) * time.Second) // That shows which fields are made from the time.
	h.quiet, h.latency, h.lastChange = h.Quiet, time.Millisecond, time.Now()
	h.story = story{start: time.Now(), told: map[any]bool{}}
	for i, name := range append([]string{""}, h.Clusters...) {
		s := &site{name: name, server: apiserver.New(h.catalog, i)}
		s.server.Salt(h.plan.salt)
		s.world, s.standIns = h.newWorld(s), h.newStandIns(s)
		h.sites = append(h.sites, s)
	}
	defer h.stop()
	h.guard("the test", func() {
		h.beginScenario()
		defer h.scenario.stop()
		h.runUntilQuiet()
		h.judge()
	})
}

// runUntilQuiet plays what is left of the scenario, and goes on until all is quiet.
func (h *history) runUntilQuiet() {
	for {
		synctest.Wait()
		h.setOrigin(origin{})
		if h.failed() {
			return
		}
		h.countTurn()
		if h.work() {
			continue
		}
		if !h.probing { // A reconcile that sleeps would hide its loop.
			h.limits.rest()
		}
		step, now, quietAt := h.scenario.next, time.Now(), h.quietAt()
		if !now.Before(quietAt) {
			h.noteLongRequeue()
		}
		switch {
		case step != nil && !step.due.IsZero() && !now.Before(step.due) && h.process.started && h.takeStep(""):
		case step != nil && now.Before(step.due):
			h.sleepUntil(step.due)
		case now.Before(quietAt):
			h.sleepUntil(quietAt)
		case h.process.busy():
			h.failUnfinished()
		case h.plan.takes(crashWhenIdle, "quiet"):
			h.crash("the operator restarts")
		case step == nil:
			return
		case !h.takeStep(""):
			h.fail(misuse, "the scenario cannot go on: all is quiet, and %s.", step.obstacle)
		}
	}
}

// work does the next thing that needs no time to pass, and reports whether there was one.
func (h *history) work() bool {
	if h.process == nil {
		if !h.stepEarly(stepComesInDelay, "while the operator is down") {
			h.start()
		}
		return true
	}
	h.keepTime()
	return h.exitOnError() || h.startRunnable() || h.runChores() || h.updateCaches() || h.cutDelayShort() || h.collectGarbage() || h.serveCall() || h.startReconcile() ||
		h.runStandIns() || h.endDelay() || h.interruptWait()
}

// endDelay lets go of one thing that a fault has held back until nothing else is left to do.
func (h *history) endDelay() bool {
	p := h.process
	if p.started {
		h.mu.Lock()
		clear(p.behind)
		h.mu.Unlock()
	}
	i := slices.IndexFunc(h.sites, func(s *site) bool { return s.collectorWaits })
	if i < 0 && !slices.ContainsFunc(p.calls, func(c *call) bool { return c.slow }) && len(p.lagging) == 0 {
		return false
	}
	if h.stepEarly(stepComesInDelay, "meanwhile") || h.resumeSlowCall() || h.endLag() {
		return true
	}
	if i >= 0 {
		h.sites[i].collectorWaits = false
	}
	return i >= 0
}

// cutDelayShort ends a delay even though there is work to do, if that has been so for long.
// The delay may be the cause: a stale cache can make a correct controller go in circles.
func (h *history) cutDelayShort() bool {
	if h.limits.busy < longestDelay {
		return false
	}
	h.process.endLags()
	if !h.endDelay() {
		return false
	}
	h.limits.bursts = nil
	return true
}

func (h *history) collectGarbage() bool {
	for _, s := range h.sites {
		if s.collectorWaits || !s.server.HasGarbage() {
			continue
		}
		if h.plan.takes(collectorIsLate, s.name) {
			s.collectorWaits = true
			h.tellFault("the garbage collector%s is late", s.where())
			return true
		}
		before := len(s.server.Log())
		s.server.Collect()
		for _, change := range s.server.Log()[before:] {
			r := &apiserver.Request{Verb: apiserver.Update, Key: change.Key}
			if change.New == nil || change.New.GetDeletionTimestamp() != nil && change.Old.GetDeletionTimestamp() == nil {
				r.Verb = apiserver.Delete
			}
			h.tell("%v", write{who: "the garbage collector", request: r, where: s.where(), changes: []apiserver.Change{change}, byCluster: true})
			h.changed(s, change)
		}
		return true
	}
	return false
}

// interruptWait offers faults to an operator that waits for time to pass.
func (h *history) interruptWait() bool {
	const when = "while the operator waits"
	if !slices.ContainsFunc(h.process.jobs, func(j *job) bool { return j.timer != nil }) && !h.process.busy() {
		return false
	}
	if h.plan.takes(crashWhenIdle, when) {
		h.crash(when + ", it restarts")
		return true
	}
	return h.stepEarly(stepComesEarly, when)
}

// sleepUntil lets virtual time pass, but only until there is something to do.
func (h *history) sleepUntil(deadline time.Time) {
	deadline = slices.MinFunc(append(h.alarms(), deadline), time.Time.Compare)
	select {
	case <-h.wake: // The scheduler has seen to whatever this was for.
	default:
	}
	h.setOrigin(origin{timed: true})
	timer := time.NewTimer(time.Until(deadline))
	defer timer.Stop()
	select {
	case <-h.wake:
	case <-timer.C:
	}
}

func (h *history) wakeUp() {
	select {
	case h.wake <- struct{}{}:
	default:
	}
}
