package settletest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// A queue stands in for one controller's work queue. The controller's own watches fill it, but
// its workers never get anything: the scheduler takes the requests, and calls the reconciler.
type queue struct {
	// The rate limiter is the controller's own, and is set when that starts.
	workqueue.TypedRateLimiter[reconcile.Request]
	process    *process
	number     int
	name       string
	reconciler reconcile.Reconciler
	// idle is how many of the controller's workers have no reconcile under way.
	idle int
}

func (q *queue) String() string { return "the " + q.name + " controller" }

// A timer adds a request later.
type timer struct {
	*time.Timer
	set, due time.Time
	retry    bool
}

// A job is one request for one controller. The context of its reconciles holds it under jobKey.
type job struct {
	queue   *queue
	request reconcile.Request

	// wanted is set while it waits for a reconcile, and timer while it waits to be added.
	wanted bool
	timer  *timer
	// began is when the reconcile under way began, or zero.
	began time.Time
	// errorIsTold is set if the last call of that reconcile failed, and the story says so.
	errorIsTold bool
	// reconciled is set once a reconcile has returned, and err is the error of the last one.
	reconciled bool
	err        error
}

type jobKey struct{}

func (j *job) running() bool { return !j.began.IsZero() }

func (j *job) compare(o *job) int {
	return cmp.Or(cmp.Compare(j.queue.number, o.queue.number), cmp.Compare(j.request.Namespace, o.request.Namespace), cmp.Compare(j.request.Name, o.request.Name))
}

// path returns, for example, "default/web".
func (j *job) path() string { return strings.TrimPrefix(j.request.String(), "/") }

func (j *job) String() string {
	if j == nil {
		return ""
	}
	return j.queue.name + " " + j.path()
}

// nextJob returns the index of the first ready job from an index on whose controller has a free worker, or -1.
func (p *process) nextJob(from int) int {
	slices.SortFunc(p.arrived, (*job).compare)
	p.ready, p.arrived = append(p.ready, p.arrived...), nil
	for i := from; i < len(p.ready); i++ {
		if p.ready[i].queue.idle > 0 {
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
	j := p.ready[i]
	if h.stepEarly(stepComesEarly, "before "+j.queue.String()+" gets to "+j.path()) {
		return true
	}
	if other := p.nextJob(i + 1); other >= 0 && h.plan.takes(reconcileOvertakes, j.String()) {
		i, j = other, p.ready[other]
		h.tellFault("%s gets to %s out of turn", j.queue, j.path())
	}
	p.ready = slices.Delete(p.ready, i, i+1)
	j.wanted, j.began, j.errorIsTold = false, time.Now(), false
	j.queue.idle--
	h.reconciles++
	h.setOrigin(origin{from: j})
	go h.guard(fmt.Sprintf("the reconcile of %s by %s", j.path(), j.queue), j.run)
	return true
}

// run reconciles, and treats the result as controller-runtime does.
func (j *job) run() {
	q, p, h := j.queue, j.queue.process, j.queue.process.history
	result, err := q.reconciler.Reconcile(log.IntoContext(context.WithValue(p.ctx, jobKey{}, j), logr.Discard()), j.request)
	if p.ctx.Err() != nil {
		return
	}
	if err != nil && !j.errorIsTold {
		h.tellOnce([2]any{j, err.Error()}, "%s fails on %s: %v", q, j.path(), err)
	}
	switch {
	case errors.Is(err, reconcile.TerminalError(nil)):
		err = nil
	case err == nil && result.RequeueAfter > 0:
		q.Forget(j.request)
		q.AddAfter(j.request, result.RequeueAfter)
	case err != nil || result.Requeue: //nolint:staticcheck // Reconcilers still use it.
		q.AddRateLimited(j.request)
	default:
		q.Forget(j.request)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	j.began, j.reconciled, j.err = time.Time{}, true, err
	q.idle++
	if j.wanted {
		p.arrived = append(p.arrived, j)
	}
	h.wakeUp()
}

func (q *queue) Add(request reconcile.Request) { q.add(request, 0, false) }

func (q *queue) AddAfter(request reconcile.Request, wait time.Duration) { q.add(request, wait, false) }

func (q *queue) AddRateLimited(request reconcile.Request) { q.add(request, q.When(request), true) }

// add keeps one entry for each request, the earliest, as controller-runtime's default queue does.
func (q *queue) add(request reconcile.Request, wait time.Duration, retry bool) {
	p, h := q.process, q.process.history
	h.mu.Lock()
	defer h.mu.Unlock()
	j := &job{queue: q, request: request}
	if i, known := slices.BinarySearchFunc(p.jobs, j, (*job).compare); known {
		j = p.jobs[i]
	} else {
		p.jobs = slices.Insert(p.jobs, i, j)
	}
	due := time.Now().Add(wait)
	if p.ctx.Err() != nil || j.wanted || wait > 0 && (h.probing || j.timer != nil && j.timer.due.Before(due)) {
		return
	}
	j.dropTimer()
	if wait > 0 {
		j.timer = &timer{time.AfterFunc(wait, func() { q.Add(request) }), time.Now(), due, retry}
		if retry && j.running() {
			j.timer.set = j.began // What changed during the reconcile may be why it failed.
		}
		return
	}
	if j.wanted = true; !j.running() {
		p.arrived = append(p.arrived, j)
	}
	h.wakeUp()
}

func (j *job) dropTimer() {
	if j.timer != nil {
		j.timer.Stop()
		j.timer = nil
	}
}

func (q *queue) Len() int {
	q.process.history.mu.Lock()
	defer q.process.history.mu.Unlock()
	return len(q.process.jobsThat(func(j *job) bool { return j.queue == q && j.wanted }))
}

func (q *queue) Get() (_ reconcile.Request, shutdown bool) {
	<-q.process.ctx.Done()
	return reconcile.Request{}, true
}

func (q *queue) ShuttingDown() bool   { return q.process.ctx.Err() != nil }
func (*queue) Done(reconcile.Request) {}
func (*queue) ShutDown()              {}
func (*queue) ShutDownWithDrain()     {}
