package settletest

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/settle/settle/settletest/internal/apiserver"
	"github.com/settle/settle/settletest/internal/state"
)

// A failure is the first thing that went wrong in a history.
type failure struct {
	kind    failureKind
	message string
	// differences is set if two states differ.
	differences []state.Difference
}

// A shrunk history must have a failure of the same kind as the one that it came from.
type failureKind int

const (
	misuse failureKind = iota
	stalled
	panicked
	brokeAlways
	brokeFinally
	neverQuiet
	keepsFailing
	asleep
	endsDifferently
)

func (h *history) fail(kind failureKind, format string, args ...any) {
	h.failWith(kind, fmt.Sprintf(format, args...), nil)
	h.wakeUp()
}

func (h *history) failWith(kind failureKind, message string, differences []state.Difference) {
	if len(differences) > 0 {
		message += bullets(differences)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.failure == nil {
		h.failure = &failure{kind, message, differences}
	}
}

func (h *history) failed() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.failure != nil
}

// failIfNotModelled fails the history itself, since the operator might swallow the error.
func (h *history) failIfNotModelled(err error) {
	if errors.As(err, new(apiserver.NotModelled)) {
		h.fail(misuse, "%v.", err)
	}
}

// aborted is the panic that leaves the user's code once a history has failed.
type aborted struct{}

func (h *history) abort(kind failureKind, format string, args ...any) {
	h.fail(kind, format, args...)
	panic(aborted{})
}

// guard runs the user's code, and turns a panic into a failure.
func (h *history) guard(what string, f func()) {
	defer func() {
		if r := recover(); r != nil && r != (aborted{}) {
			h.fail(panicked, "%s panicked: %v%s", what, r, stack())
		}
	}()
	f()
}

// stack lists the calls that led to a panic. It has no addresses, so it is the same every time.
func stack() string {
	pcs := make([]uintptr, 32)
	var calls []string
	for frames, more := runtime.CallersFrames(pcs[:runtime.Callers(3, pcs)]), true; more; {
		var f runtime.Frame
		if f, more = frames.Next(); strings.HasSuffix(f.Function, "(*history).guard") {
			break
		}
		if !strings.HasPrefix(f.Function, "runtime.") {
			calls = append(calls, fmt.Sprintf("%s:%d", f.File, f.Line))
		}
	}
	return bullets(calls)
}

func (h *history) checkAlways() { h.check("Test.Always", brokeAlways, h.Always) }

func (h *history) check(name string, kind failureKind, holds func(*World) error) {
	if holds == nil || h.failed() {
		return
	}
	h.guard(name, func() {
		if err := holds(h.sites[0].world); err != nil {
			h.fail(kind, "%s does not hold: %v", name, err)
		}
	})
}

// judge checks a history that has become quiet.
func (h *history) judge() {
	if h.failed() {
		return
	}
	h.plan.over = true
	known := jobs(h.process, func(q *queue) map[reconcile.Request]error { return q.outcomes })
	for _, j := range known {
		if err := j.queue.outcomes[j.request]; err != nil {
			h.fail(keepsFailing, "%s keeps failing on %s: %v", j.queue, j.path(), err)
		}
	}
	for _, q := range h.process.queues {
		if len(q.outcomes) == 0 {
			h.untested = append(h.untested, q.String()+", which the scenario never wakes")
		}
	}
	for _, path := range h.process.webhooks.idle {
		h.untested = append(h.untested, "the webhook "+path+", whose type and path name no kind")
	}
	switch faultless := h.want == nil; {
	case faultless && h.reconciles == 0:
		h.fail(misuse, "nothing was tested: the scenario caused no reconcile. Does it create what the controllers watch?")
	case faultless && h.writes == 0 && h.Finally == nil && len(h.requeues()) > 0:
		h.fail(misuse, "nothing was tested: the operator wrote nothing. %s", h.requeues()[0].stillWaiting())
	case faultless && h.writes == 0 && h.Finally == nil:
		h.fail(misuse, "nothing was tested: the operator wrote nothing. If it works outside the cluster, check that in Test.Finally.")
	}
	h.check("Test.Finally", brokeFinally, h.Finally)
	h.end = h.state()

	told := len(h.story.lines)
	h.probeSleep(known)
	if h.want == nil {
		h.probeLoop(known)
	}
	if h.failed() {
		return
	}
	h.story.lines = h.story.lines[:told]
	if h.want != nil && h.plan.salt == 0 {
		h.compareEnd()
	}
}

func (h *history) compareEnd() {
	if differences := h.want.Differences(h.end); len(differences) > 0 {
		h.failWith(endsDifferently, "the faults change how the history ends.", differences)
	}
}

// probeSleep reconciles once more whatever has no requeue. If that changes anything, an event was missed.
func (h *history) probeSleep(known []job) {
	if h.failed() {
		return
	}
	h.probing, h.quiet, h.latency = true, 0, 0
	h.tell("all is quiet, so settletest asks for one more reconcile")
	for _, j := range known {
		if j.queue.timers[j.request] == nil {
			j.queue.Add(j.request)
		}
	}
	for _, q := range h.process.queues {
		q.dropTimers()
	}
	before := h.writes
	h.runUntilQuiet()
	if h.writes == before {
		return
	}
	if differences := h.end.Differences(h.state()); len(differences) > 0 {
		h.failWith(asleep, "the operator fell asleep with work to do. Is a watch or a requeue missing? Until it was woken:", differences)
	}
}

// probeLoop reconciles everything with a slow API server. Most timestamps are in whole
// seconds, so a fast server hides that a controller writes a new one each time.
func (h *history) probeLoop(known []job) {
	if h.failed() {
		return
	}
	h.latency = time.Second
	h.letPass(h.latency)
	h.tell("settletest asks for another reconcile, and lets each call take a second")
	for _, j := range known {
		j.queue.Add(j.request)
	}
	for _, r := range h.reactions {
		r.site.server.Touch(r.key) // Only an event can wake what wrote it.
	}
	h.runUntilQuiet()
}

func (h *history) state() state.State {
	servers := map[string]*apiserver.Server{}
	for _, s := range h.sites {
		servers[s.where()] = s.server
	}
	return state.Ignored(h.Ignore).Of(servers)
}
