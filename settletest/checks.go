package settletest

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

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
	h.failWith(&failure{kind: kind, message: fmt.Sprintf(format, args...)})
	h.wakeUp()
}

func (h *history) failIfAny(differences []state.Difference, kind failureKind, message string) {
	if len(differences) > 0 {
		h.failWith(&failure{kind, message + bullets(differences), differences})
	}
}

func (h *history) failWith(f *failure) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.failure = cmp.Or(h.failure, f)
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
	known := h.process.jobsThat(func(j *job) bool { return j.reconciled })
	for _, j := range known {
		if j.err != nil {
			h.fail(keepsFailing, "%s keeps failing on %s: %v", j.queue, j.path(), j.err)
		}
	}
	if h.want == nil {
		h.checkSomethingWasTested()
		h.gaps = h.findGaps(known)
	}
	h.check("Test.Finally", brokeFinally, h.Finally)
	h.end = h.state()

	told := len(h.story.lines)
	h.probeSleep()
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

func (h *history) checkSomethingWasTested() {
	switch waiting := h.process.jobsThat(func(j *job) bool { return j.requeueAfter() > 0 }); {
	case h.reconciles == 0:
		h.fail(misuse, "nothing was tested: the scenario caused no reconcile. Does it create what the controllers watch?")
	case h.writes > 0 || h.Finally != nil:
	case len(waiting) > 0:
		h.fail(misuse, "nothing was tested: the operator wrote nothing. %s", waiting[0].stillWaiting())
	default:
		h.fail(misuse, "nothing was tested: the operator wrote nothing. If it works outside the cluster, check that in Test.Finally.")
	}
}

// findGaps says which parts of the operator never ran, and what a real server would have done to the kinds that were written.
func (h *history) findGaps(known []*job) string {
	gaps := sets.New[string]()
	for _, q := range h.process.queues {
		if !slices.ContainsFunc(known, func(j *job) bool { return j.queue == q }) {
			gaps.Insert(q.String() + ", which the scenario never wakes")
		}
	}
	for _, path := range h.process.webhooks.idle {
		gaps.Insert("the webhook " + path + ", whose type and path name no kind")
	}
	for _, s := range h.sites {
		for _, change := range s.server.Log() {
			gaps.Insert(change.Key.Kind.Gap())
		}
	}
	if h.Cache.SyncPeriod != nil {
		gaps.Insert("the resyncs of Test.Cache.SyncPeriod")
	}
	if gaps.Delete("").Len() == 0 {
		return ""
	}
	return " Not tested:" + bullets(sets.List(gaps))
}

func (h *history) compareEnd() {
	h.failIfAny(h.want.Differences(h.end), endsDifferently, "the faults change how the history ends.")
}

// probeSleep reconciles once more whatever has no requeue. If that changes anything, an event was missed.
func (h *history) probeSleep() {
	if h.failed() {
		return
	}
	h.probing, h.quiet, h.latency = true, 0, 0
	h.tell("all is quiet, so settletest asks for one more reconcile")
	for _, j := range h.process.jobs {
		if j.reconciled && j.timer == nil {
			j.queue.Add(j.request)
		}
		j.dropTimer()
	}
	before := h.writes
	h.runUntilQuiet()
	if h.writes > before {
		h.failIfAny(h.end.Differences(h.state()), asleep, "the operator fell asleep with work to do. Is a watch or a requeue missing? Until it was woken:")
	}
}

// probeLoop reconciles everything with a slow API server. Most timestamps are in whole
// seconds, so a fast server hides that a controller writes a new one each time.
func (h *history) probeLoop(known []*job) {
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
