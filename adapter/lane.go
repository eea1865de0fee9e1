package adapter

import (
	"context"
	"iter"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// No worker waits long for a cluster. A loop runs as a coroutine, and is parked when a call to the
// cluster takes too long. The call goes on, and the worker returns. When the call has ended, the owner
// is reconciled again, and that reconcile resumes the loop. So a loop only ever runs while a worker is
// in its owner's reconcile, and loses no answer.

// mostParked bounds the load on a slow cluster. Further owners wait without starting their loops.
const mostParked = 8

// holdsWorker reports whether a controller's worker is waiting for the call that was given ctx.
func holdsWorker(ctx context.Context) bool { return controller.ReconcileIDFromContext(ctx) != "" }

// A lane has the parked loops of one cluster. A Job is what a loop needs of the reconcile that it runs in.
type lane[Job any] struct {
	mu     sync.Mutex
	parked map[string]*errand[Job]
	// busy counts those whose call is under way, and waiting has a wake for each owner that found too many.
	busy    int
	waiting []ticket
}

// A ticket says which loop a reconcile is about.
type ticket struct {
	key string
	// A loop is resumed only by the same controller, and only if the owner has the same version.
	controller *Controller
	version    string
	// wake reconciles the owner. If it is nil, the owner polls.
	wake func()
}

// An errand is one run of a loop.
type errand[Job any] struct {
	ticket
	job    Job
	resume func() (struct{}, bool)
	stop   func()
	cancel func()
	// done is closed when the call for which it is parked has ended, and ready is set a moment later.
	done  chan struct{}
	ready bool

	result reconcile.Result
	err    error
}

// An errandBody runs a loop. It must reach the owner through job, which changes when it is resumed.
type errandBody[Job any] func(ctx context.Context, job *Job, await func(call func())) (reconcile.Result, error)

// run starts or resumes a loop. version gives that of the owner, which the loop changes as it stores.
func (l *lane[Job]) run(ctx context.Context, link *link, t ticket, version func() string, job Job, body errandBody[Job]) (reconcile.Result, error) {
	if !holdsWorker(ctx) {
		return body(ctx, &job, func(call func()) { call() })
	}
	later := reconcile.Result{RequeueAfter: requestTimeout}
	if t.version = version(); t.wake == nil {
		later.RequeueAfter = patience
	}
	e, mayRun := l.claim(t)
	if !mayRun {
		return later, nil
	}
	if e != nil && (e.controller != t.controller || e.version != t.version) {
		e.stop()
		e = nil
	}
	resumed := e != nil
	if !resumed {
		e = newErrand(ctx, t.controller.life, link, body)
	}
	e.job = job
	defer context.AfterFunc(ctx, e.cancel)()
	if _, parked := e.resume(); parked {
		e.ticket, e.version = t, version()
		l.park(e)
		return later, nil
	}
	e.cancel()
	l.wakeNext()
	// The reconciles that came while it was parked may have had news.
	if resumed && e.err == nil && (e.result.RequeueAfter == 0 || e.result.RequeueAfter > probeInterval) {
		e.result.RequeueAfter = probeInterval
	}
	return e.result, e.err
}

// newErrand gives the loop the values of ctx, and lets it last as long as life.
func newErrand[Job any](ctx, life context.Context, link *link, body errandBody[Job]) *errand[Job] {
	e := &errand[Job]{}
	ctx, e.cancel = context.WithCancel(context.WithoutCancel(ctx))
	e.resume, e.stop = iter.Pull(func(yield func(struct{}) bool) {
		defer context.AfterFunc(life, e.cancel)()
		e.result, e.err = body(ctx, &e.job, func(call func()) {
			done := make(chan struct{})
			go func() {
				defer close(done)
				call()
			}()
			if e.done = done; !link.await(done) && !yield(struct{}{}) {
				e.cancel() // It is not resumed, so it ends as after a crash.
			}
			<-done
		})
	})
	return e
}

// claim takes an owner's parked loop out of the lane, if it has one, and reports whether the owner may go on.
func (l *lane[Job]) claim(t ticket) (e *errand[Job], mayRun bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = slices.DeleteFunc(l.waiting, func(other ticket) bool { return other.key == t.key })
	switch e = l.parked[t.key]; {
	case e != nil && !e.ready:
		return nil, false
	case e == nil && l.busy >= mostParked:
		if t.wake != nil {
			l.waiting = append(l.waiting, t)
		}
		return nil, false
	}
	delete(l.parked, t.key)
	return e, true
}

// park keeps a loop until its call has ended, and for a while longer. After that its reads are too old to act on.
func (l *lane[Job]) park(e *errand[Job]) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.parked == nil {
		l.parked = map[string]*errand[Job]{}
	}
	l.parked[e.key], e.ready = e, false
	l.busy++
	t, done := e.ticket, e.done
	go func() {
		<-done
		l.mu.Lock()
		e.ready = true
		l.busy--
		l.mu.Unlock()
		if t.wake != nil {
			t.wake()
		}
		l.wakeNext()
		time.Sleep(requestTimeout)
		if l.expire(t.key, done) {
			e.stop()
		}
	}()
}

func (l *lane[Job]) expire(key string, done chan struct{}) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := l.parked[key]
	if e == nil || e.done != done {
		return false
	}
	delete(l.parked, key)
	return true
}

func (l *lane[Job]) wakeNext() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) > 0 && l.busy < mostParked {
		l.waiting[0].wake()
		l.waiting = l.waiting[1:]
	}
}
