package settletest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// A queue stands in for one controller's work queue. The controller's own watches fill it, but
// its workers never get anything: the scheduler takes the requests, and calls the reconciler.
type queue struct {
	process    *process
	number     int
	name       string
	reconciler reconcile.Reconciler
	workers    int
	limiter    workqueue.TypedRateLimiter[reconcile.Request]

	wanted  map[reconcile.Request]bool
	running map[reconcile.Request]time.Time
	timers  map[reconcile.Request]*timer
	// outcomes holds the error, or nil, of each request's last reconcile.
	outcomes map[reconcile.Request]error
}

// A timer adds a request later.
type timer struct {
	*time.Timer
	set, due time.Time
	retry    bool
}

// A job is one request for one controller.
type job struct {
	queue   *queue
	request reconcile.Request
}

func (j job) compare(o job) int {
	return cmp.Or(cmp.Compare(j.queue.number, o.queue.number), cmp.Compare(j.request.Namespace, o.request.Namespace), cmp.Compare(j.request.Name, o.request.Name))
}

// path returns, for example, "default/web".
func (j job) path() string {
	if j.request.Namespace == "" {
		return j.request.Name
	}
	return j.request.String()
}

// reconciling is a job under way. Its context holds it under reconcileKey.
type reconciling struct {
	job
	// errorIsTold is set if its last call failed, and the story says so.
	errorIsTold bool
}

type reconcileKey struct{}

func (r *reconciling) String() string {
	if r == nil {
		return ""
	}
	return r.queue.name + " " + r.path()
}

func (p *process) newQueue(name string, reconciler reconcile.Reconciler, workers int) *queue {
	p.history.mu.Lock()
	defer p.history.mu.Unlock()
	q := &queue{
		process: p, number: len(p.queues), name: name, reconciler: reconciler, workers: workers,
		wanted:   map[reconcile.Request]bool{},
		running:  map[reconcile.Request]time.Time{},
		timers:   map[reconcile.Request]*timer{},
		outcomes: map[reconcile.Request]error{},
	}
	p.queues = append(p.queues, q)
	return q
}

func (q *queue) String() string { return "the " + q.name + " controller" }

// nextJob returns the index of the first ready job from an index on whose controller has a free worker, or -1.
func (p *process) nextJob(from int) int {
	p.history.mu.Lock()
	defer p.history.mu.Unlock()
	slices.SortFunc(p.arrived, job.compare)
	p.ready, p.arrived = append(p.ready, p.arrived...), nil
	for i := from; i < len(p.ready); i++ {
		if q := p.ready[i].queue; len(q.running) < q.workers {
			return i
		}
	}
	return -1
}

func (h *history) startReconcile() bool {
	p := h.process
	i := p.nextJob(0)
	if i < 0 {
		return false
	}
	r := &reconciling{job: p.ready[i]}
	if h.stepEarly(stepComesEarly, "before "+r.queue.String()+" gets to "+r.path()) {
		return true
	}
	if other := p.nextJob(i + 1); other >= 0 && h.plan.takes(reconcileOvertakes, r.String()) {
		i, r.job = other, p.ready[other]
		h.tellFault("%s gets to %s out of turn", r.queue, r.path())
	}
	copy(p.ready[1:], p.ready[:i])
	p.ready = p.ready[1:]
	delete(r.queue.wanted, r.request)
	r.queue.running[r.request] = time.Now()
	h.reconciles++
	h.setOrigin(origin{from: r})
	go h.guard(fmt.Sprintf("the reconcile of %s by %s", r.path(), r.queue), r.run)
	return true
}

// run reconciles, and treats the result as controller-runtime does.
func (r *reconciling) run() {
	q, p, h := r.queue, r.queue.process, r.queue.process.history
	result, err := q.reconciler.Reconcile(log.IntoContext(context.WithValue(p.ctx, reconcileKey{}, r), logr.Discard()), r.request)
	if p.ctx.Err() != nil {
		return
	}
	terminal := errors.Is(err, reconcile.TerminalError(nil))
	if err != nil && !r.errorIsTold {
		h.tellOnce([2]any{r.job, err.Error()}, "%s fails on %s: %v", q, r.path(), err)
	}
	switch {
	case terminal:
		err = nil
	case err == nil && result.RequeueAfter > 0:
		q.Forget(r.request)
		q.AddAfter(r.request, result.RequeueAfter)
	case err != nil || result.Requeue: //nolint:staticcheck // Reconcilers still use it.
		q.AddRateLimited(r.request)
	default:
		q.Forget(r.request)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	q.outcomes[r.request] = err
	delete(q.running, r.request)
	if q.wanted[r.request] {
		p.arrived = append(p.arrived, r.job)
	}
	h.wakeUp()
}

func (q *queue) Add(request reconcile.Request) { q.add(request, 0, false) }

func (q *queue) AddAfter(request reconcile.Request, wait time.Duration) { q.add(request, wait, false) }

func (q *queue) AddRateLimited(request reconcile.Request) {
	q.add(request, q.limiter.When(request), true)
}

// add keeps one entry for each request, the earliest, as controller-runtime's default queue does.
func (q *queue) add(request reconcile.Request, wait time.Duration, retry bool) {
	p, h := q.process, q.process.history
	h.mu.Lock()
	defer h.mu.Unlock()
	now, old := time.Now(), q.timers[request]
	if p.ctx.Err() != nil || q.wanted[request] || wait > 0 && (h.probing || old != nil && old.due.Before(now.Add(wait))) {
		return
	}
	if old != nil {
		old.Stop()
		delete(q.timers, request)
	}
	if wait > 0 {
		q.timers[request] = &timer{time.AfterFunc(wait, func() { q.Add(request) }), now, now.Add(wait), retry}
		return
	}
	q.wanted[request] = true
	if _, running := q.running[request]; !running {
		p.arrived = append(p.arrived, job{q, request})
	}
	h.wakeUp()
}

func (q *queue) dropTimers() {
	for _, timer := range q.timers {
		timer.Stop()
	}
	clear(q.timers)
}

func (q *queue) Forget(request reconcile.Request)          { q.limiter.Forget(request) }
func (q *queue) NumRequeues(request reconcile.Request) int { return q.limiter.NumRequeues(request) }

func (q *queue) Len() int {
	q.process.history.mu.Lock()
	defer q.process.history.mu.Unlock()
	return len(q.wanted)
}

func (q *queue) Get() (_ reconcile.Request, shutdown bool) {
	<-q.process.ctx.Done()
	return reconcile.Request{}, true
}

func (q *queue) ShuttingDown() bool   { return q.process.ctx.Err() != nil }
func (*queue) Done(reconcile.Request) {}
func (*queue) ShutDown()              {}
func (*queue) ShutDownWithDrain()     {}
