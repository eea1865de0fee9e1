package settletest

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"testing/synctest"
	"time"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/webhook/conversion"

	"github.com/settle/settle/settletest/internal/apiserver"
)

// A process is one life of the operator, from Setup to a crash.
type process struct {
	history *history
	ctx     context.Context
	cancel  context.CancelFunc

	clusters []*connection
	// watches are those that bypass the manager's cache, as client-go's informers do.
	watches []feed
	// lagging holds the feeds that are behind, and until when.
	lagging map[feed]time.Time
	// behind says how many changes an informer that is yet to start will not know.
	behind map[cachedKind]int

	webhooks   *webhookServer
	converters conversion.Registry

	chores chores
	// runnables wait here until Setup has returned.
	runnables []manager.Runnable
	started   bool
	// elected is done once Setup has returned, or the process has ended.
	elected context.Context
	elect   context.CancelFunc
	queues  []*queue
	// jobs holds, in order, every request that a queue has been given.
	jobs []*job
	// arrived holds the wanted jobs of this turn, which are in no order, and ready those of earlier turns.
	arrived, ready []*job
	calls          []*call
	// exit is the error of Setup or of a runnable, on which a real operator exits.
	exit error
}

func (h *history) start() {
	p := &process{history: h, lagging: map[feed]time.Time{}, behind: h.oldCaches()}
	p.webhooks, p.converters = &webhookServer{history: h, mux: http.NewServeMux()}, conversion.NewRegistry()
	p.ctx, p.cancel = context.WithCancel(context.Background())
	p.elected, p.elect = context.WithCancel(p.ctx)
	h.process = p
	for _, s := range h.sites {
		p.clusters = append(p.clusters, p.connect(s))
	}
	p.addChore("Test.Setup", p.setUp)
}

func (p *process) setUp() {
	h := p.history
	if err := h.Setup(&fakeManager{p.clusters[0].cluster(), p}); err != nil {
		p.exitWith(fmt.Errorf("Test.Setup failed: %w", err))
		return
	}
	if len(p.queues) == 0 {
		h.fail(misuse, "Test.Setup added no controller to the manager.")
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	p.started = true
	p.elect()
}

// startRunnable starts one in each turn, so that their event handlers are always added in the same order.
func (h *history) startRunnable() bool {
	p := h.process
	if !p.started || len(p.runnables) == 0 {
		return false
	}
	next := p.runnables[0]
	p.runnables = p.runnables[1:]
	p.run(next)
	return true
}

// crash ends the process. The scheduler starts the next one.
func (h *history) crash(how string) {
	h.tellFault("%s", how)
	h.stop()
}

func (h *history) stop() {
	p := h.process
	if p == nil {
		return
	}
	synctest.Wait()
	h.process, h.watched, h.lastChange = nil, nil, time.Now()
	for _, f := range p.informers() {
		h.watched = append(h.watched, f.cachedKind)
	}
	h.watched = slices.Compact(h.watched)
	p.cancel()
	h.mu.Lock()
	for _, c := range p.calls {
		close(c.reply)
	}
	h.mu.Unlock()
	synctest.Wait()
}

// newQueue is the type of the field through which a controller makes its queue.
type newQueue = func(string, workqueue.TypedRateLimiter[reconcile.Request]) workqueue.TypedRateLimitingInterface[reconcile.Request]

// add takes what the operator gives to its manager.
func (p *process) add(r manager.Runnable) error {
	h := p.history
	// A controller's type is internal to controller-runtime, but these fields are exported.
	if v := reflect.Indirect(reflect.ValueOf(r)); v.Kind() == reflect.Struct && v.FieldByName("NewQueue").IsValid() {
		hook, ok := v.FieldByName("NewQueue").Addr().Interface().(*newQueue)
		if !ok {
			err := apiserver.NotModelled(fmt.Sprintf("a controller whose requests are not reconcile.Request: %T", r))
			h.failIfNotModelled(err)
			return err
		}
		v.FieldByName("RecoverPanic").Set(reflect.ValueOf(ptr.To(false)))
		q := &queue{process: p, name: v.FieldByName("Name").String(), reconciler: r.(reconcile.Reconciler)}
		h.mu.Lock()
		q.number, q.idle = len(p.queues), int(v.FieldByName("MaxConcurrentReconciles").Int())
		p.queues = append(p.queues, q)
		h.mu.Unlock()
		*hook = func(_ string, limiter workqueue.TypedRateLimiter[reconcile.Request]) workqueue.TypedRateLimitingInterface[reconcile.Request] {
			q.TypedRateLimiter = limiter
			return q
		}
	}
	if p.started {
		p.run(r)
	} else {
		p.runnables = append(p.runnables, r)
	}
	return nil
}

func (p *process) run(r manager.Runnable) {
	h := p.history
	go h.guard(fmt.Sprintf("the runnable %T", r), func() {
		if err := r.Start(p.ctx); err != nil {
			p.exitWith(fmt.Errorf("the runnable %T failed: %w", r, err))
		}
	})
}

func (p *process) exitWith(err error) {
	p.history.mu.Lock()
	defer p.history.mu.Unlock()
	p.exit = err
	p.history.wakeUp()
}

// exitOnError ends a process whose Setup or runnable has failed. A fault may be to blame, so
// the operator gets one new start for each fault.
func (h *history) exitOnError() bool {
	err := h.process.exit
	if err == nil {
		return false
	}
	if h.exits++; h.exits > len(h.plan.taken) {
		h.fail(keepsFailing, "the operator keeps exiting: %v", err)
	}
	h.tell("the operator exits, because %v", err)
	h.stop()
	return true
}

// busy reports whether a reconcile or a chore has begun and not returned.
func (p *process) busy() bool { return p.reconciling() || p.chores.running != "" }

func (p *process) reconciling() bool { return slices.ContainsFunc(p.jobs, (*job).running) }

// jobsThat returns the jobs that pass a test, in order.
func (p *process) jobsThat(test func(*job) bool) []*job {
	return slices.DeleteFunc(slices.Clone(p.jobs), func(j *job) bool { return !test(j) })
}
