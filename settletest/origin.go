package settletest

import (
	"context"
	"slices"
	"testing/synctest"
	"time"
)

// An origin is what set the operator's goroutines going. Only one thing happens at a time, so
// the scheduler knows that even for a call that is made with context.TODO().
type origin struct {
	// from is nil for what is no part of a reconcile.
	from *job
	// timed is set if the passing of time did, as it does for a ticker.
	timed bool
}

func (o origin) caller() string {
	if o.from == nil {
		return "the operator"
	}
	return o.from.queue.String()
}

// setOrigin is called just before the scheduler lets something happen.
func (h *history) setOrigin(o origin) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.origin = o
}

func (h *history) originOf(ctx context.Context) origin {
	if j, ok := ctx.Value(jobKey{}).(*job); ok {
		return origin{from: j}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.origin
}

// letPass lets time pass, and returns once all that woke has stopped again.
func (h *history) letPass(d time.Duration) {
	h.setOrigin(origin{timed: true})
	time.Sleep(d)
	synctest.Wait()
	h.setOrigin(origin{})
}

// latencyOf returns how long a call takes. A ticker's calls are never slowed down, or they might fill
// all the time between its ticks. A reconcile that has slept looks like a ticker, but has no other call.
func (h *history) latencyOf(c *call) time.Duration {
	p := h.process
	if c.timed && (!p.reconciling() || slices.ContainsFunc(p.calls, func(c *call) bool { return c.from != nil })) {
		return min(h.latency, time.Millisecond)
	}
	return h.latency
}
