package settletest

import (
	"time"

	"github.com/settle/settle/settletest/internal/apiserver"
	"github.com/settle/settle/settletest/internal/state"
)

// longestReconcile is how long one reconcile may take in virtual time.
const longestReconcile = time.Hour

// longestDelay is for how many busy turns a fault may hold something back. It is too few for a write loop.
const longestDelay = 100

// limits tell an operator that never stops from one that has much to do.
type limits struct {
	objects int
	// changes and turns are counted since the scenario's last step, which was at this line of the story and this time.
	changes, turns, line int
	since                time.Time
	// busy counts turns, and bursts count writes, since the last fault or idle moment.
	busy   int
	bursts map[siteKey]burst
}

// A burst is a run of writes to one object. Line is where the story goes on after the second.
type burst struct{ writes, line int }

func (l *limits) rest() { l.busy, l.bursts = 0, nil }

func (h *history) renewLimits() {
	h.limits = limits{objects: h.limits.objects, line: len(h.story.lines), since: time.Now()}
}

func (h *history) countTurn() {
	h.turns.Add(1)
	h.limits.busy++
	if h.limits.turns++; h.limits.turns > 100_000*(1+h.scenario.steps/10) {
		h.failLoop(h.limits.line+6, "the operator never becomes quiet: it reconciles or calls the API server without end. Is a RequeueAfter too short? If it works on a schedule, set Test.Duration.")
	}
}

// changed checks a history after one change.
func (h *history) changed(s *site, change apiserver.Change) {
	l := &h.limits
	switch {
	case change.Old == nil:
		l.objects++
	case change.New == nil:
		l.objects--
	}
	if l.bursts == nil {
		l.bursts = map[siteKey]burst{}
	}
	b := l.bursts[siteKey{s, change.Key}]
	if b.writes++; b.writes == 2 {
		b.line = len(h.story.lines)
	}
	l.bursts[siteKey{s, change.Key}] = b
	if b.writes > 100+5*l.objects {
		h.failLoop(b.line, "the operator writes for ever: each write to %s%s leads to another.", change.Key, s.where())
	}
	if state.Ignored(h.Ignore).Matters(change) {
		h.lastChange = time.Now()
		if l.changes++; l.changes > 1000+100*h.scenario.steps {
			h.failLoop(l.line+6, "the operator never becomes quiet: it has made %d changes since the scenario's last step. If it works on a schedule, set Test.Duration.", l.changes)
		}
	}
	h.checkAlways()
}

func (h *history) failLoop(skipFrom int, format string, args ...any) {
	if !h.failed() {
		h.fail(neverQuiet, format, args...)
		h.story.skip(skipFrom)
	}
}

func (h *history) failUnfinished() {
	if what := h.process.chores.running; what != "" {
		h.fail(neverQuiet, "%s has not returned after %s.", what, longestReconcile)
		return
	}
	j := h.process.jobsThat((*job).running)[0]
	h.fail(neverQuiet, "%s has not returned from its reconcile of %s after %s.", j.queue, j.path(), longestReconcile)
}
