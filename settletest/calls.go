package settletest

import (
	"cmp"
	"errors"
	"net/http"
	"runtime"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/settle/settle/settletest/internal/apiserver"
)

// A call is a request from the operator that waits for the scheduler.
type call struct {
	*apiserver.Request
	origin
	site *site
	// subject is, for example, "update the status of Pod default/web".
	subject string
	// slow is set while a fault holds the call back, and wasSlow from then on.
	slow, wasSlow bool
	// reply is closed without an answer if the process crashes.
	reply chan *http.Response
}

// transport lets a function answer a client's requests.
type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) { return t(r) }

// CancelRequest keeps client-go from logging a warning when the call of a crashed process times out.
func (transport) CancelRequest(*http.Request) {}

// transport returns the way from a process to a cluster.
func (p *process) transport(s *site) transport {
	h := p.history
	return func(request *http.Request) (*http.Response, error) {
		if p.ctx.Err() != nil {
			runtime.Goexit() // A process that has crashed does not get to handle an error.
		}
		r, err := h.catalog.Parse(request)
		if err = cmp.Or(err, request.Context().Err()); err != nil {
			h.failIfNotModelled(err)
			return nil, err
		}
		if r.Verb == apiserver.Discover {
			return r.Respond(h.ask(s, r)), nil
		}
		c := &call{Request: r, site: s, subject: string(r.Verb) + " " + target(r, r.Key) + s.where(), reply: make(chan *http.Response, 1)}
		c.origin = h.originOf(request.Context())
		if h.inWebhook.Load() && r.Verb != apiserver.Watch {
			return r.Respond(h.carryOut("a webhook", s, r, "")), nil
		}
		h.mu.Lock()
		p.calls = append(p.calls, c)
		h.mu.Unlock()
		h.wakeUp()
		response, answered := <-c.reply
		if !answered {
			runtime.Goexit()
		}
		return response, nil
	}
}

// serveCall answers one waiting call, or lets a fault happen to it.
func (h *history) serveCall() bool {
	p := h.process
	// Goroutines arrive in any order, so choose by what they ask.
	slices.SortStableFunc(p.calls, func(a, b *call) int {
		return cmp.Or(cmp.Compare(a.subject, b.subject), cmp.Compare(a.from.String(), b.from.String()))
	})
	i := slices.IndexFunc(p.calls, func(c *call) bool { return !c.slow })
	if i < 0 {
		return false
	}
	c := p.calls[i]
	if c.Verb == apiserver.Watch {
		// It meets no fault here, since client-go would try again after a random time.
		p.calls = slices.Delete(p.calls, i, i+1)
		h.setOrigin(c.origin)
		c.reply <- p.openWatch(c)
		return true
	}
	if when := "just before " + c.caller() + " can " + c.subject; h.stepEarly(stepComesEarly, when) || h.hurryStandIns(when) {
		return true
	}
	if !c.wasSlow && (len(p.calls) > 1 || p.nextJob(0) >= 0) && h.plan.takes(callIsSlow, c.subject) {
		c.slow, c.wasSlow = true, true
		h.tellFault("%s is slow to %s", c.caller(), c.subject)
		return true
	}
	h.letPass(h.latencyOf(c))
	if response := h.answer(c); response != nil {
		p.calls = slices.Delete(p.calls, i, i+1)
		h.updateCaches() // Without a fault, the caller's next read sees its write.
		h.timedOut = false
		h.runChores()
		h.setOrigin(c.origin)
		c.reply <- response
	}
	return true
}

// answer returns nil if the process crashes.
func (h *history) answer(c *call) *http.Response {
	crash := 0
	if c.Writes() {
		crash = h.plan.size(crashAtWrite, c.subject)
	}
	var body []byte
	var err error
	switch {
	case crash == beforeWrite:
		h.crash("the operator crashes before it can " + c.subject)
		return nil
	case crash == afterWrite:
		_, _ = h.carryOut(c.caller(), c.site, c.Request, "") // Nobody is left to hear the answer.
		h.crash("the operator crashes right after its call to " + c.subject)
		return nil
	case h.plan.takes(callFails, c.subject):
		h.tellFault("%s tries to %s, but the API server fails", c.caller(), c.subject)
		err = apierrors.NewInternalError(errors.New("a fault from settletest"))
	case c.Writes() && h.plan.takes(replyIsLost, c.subject):
		_, _ = h.carryOut(c.caller(), c.site, c.Request, "is told that the call timed out")
		h.timedOut, err = true, apierrors.NewTimeoutError("a fault from settletest", 0)
	default:
		if c.Locked() && c.site.server.Get(c.Key) != nil && h.plan.takes(writeConflicts, c.subject) {
			h.tellFault("someone else writes to %s%s", c.Key, c.site.where())
			c.site.server.Touch(c.Key)
		}
		body, err = h.carryOut(c.caller(), c.site, c.Request, "")
	}
	if changed := (siteKey{c.site, c.Key}); c.origin == (origin{}) && c.Writes() && c.Verb != apiserver.Create && !slices.Contains(h.reactions, changed) {
		h.reactions = append(h.reactions, changed)
	}
	if c.from != nil {
		c.from.errorIsTold = err != nil && (c.Writes() || apierrors.IsInternalError(err))
	}
	return c.Respond(body, err)
}

func (h *history) resumeSlowCall() bool {
	i := slices.IndexFunc(h.process.calls, func(c *call) bool { return c.slow })
	if i >= 0 {
		h.process.calls[i].slow = false
	}
	return i >= 0
}

// ask hands a request to a server.
func (h *history) ask(s *site, r *apiserver.Request) ([]byte, error) {
	body, err := s.server.Do(r)
	h.failIfNotModelled(err)
	return body, err
}

// change hands a request to a server, with the operator's webhooks, and returns the answer and what it did.
func (h *history) change(who string, s *site, r *apiserver.Request) ([]byte, write) {
	before := len(s.server.Log())
	r.Webhooks = h.webhooksOf(s)
	body, err := h.ask(s, r)
	// A webhook may have written to other kinds.
	changes := slices.DeleteFunc(slices.Clone(s.server.Log()[before:]), func(c apiserver.Change) bool { return c.Key.Kind != r.Key.Kind })
	return body, write{who: who, request: r, where: s.where(), changes: changes, err: err}
}

// carryOut hands a request to a server, tells of a write, and checks what it changed.
// FaultText, if set, describes a fault that happens to this call.
func (h *history) carryOut(who string, s *site, r *apiserver.Request, faultText string) ([]byte, error) {
	body, w := h.change(who, s, r)
	switch {
	case faultText != "":
		h.tellFault("%v, but %s", w, faultText)
	case len(w.changes) > 0 || r.Writes() && w.err != nil:
		h.tellStep("%v", w)
	}
	if who != user {
		h.writes += len(w.changes)
	}
	for _, change := range w.changes {
		h.changed(s, change)
	}
	return body, w.err
}
