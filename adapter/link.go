package adapter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	// patience is how long a worker waits for a cluster that has been quick so far, and
	// littlePatience how long for one that has not.
	patience       = time.Second
	littlePatience = 20 * time.Millisecond
	// slowFor is how long a cluster counts as slow once it has used up a worker's patience.
	slowFor = 2 * time.Minute
	// pingTimeout is how long a cluster may take to answer a ping before it counts as silent.
	pingTimeout = 10 * time.Second
)

var (
	errSilent   = cutOff{fmt.Errorf("the cluster has not answered in %v", pingTimeout)}
	errReplaced = cutOff{errors.New("the connection to the cluster was replaced")}
)

// A cutOff is why requests fail without reaching the cluster.
type cutOff struct{ error }

// withoutURL leaves out what a client has added to a cutOff.
func withoutURL(err error) error {
	if cause := (cutOff{}); errors.As(err, &cause) {
		return cause
	}
	return err
}

// A link knows whether a cluster answers, for all the owners that deliver there. While the
// cluster is silent, it fails their requests at once, and goes on pinging.
type link struct {
	name string
	ping func(context.Context) error
	// changed is called after the first ping, and after each whose outcome differs from the last.
	changed func(error)

	mu sync.Mutex
	// requests ends when the cluster falls silent, and life when the link is closed.
	requests, life context.Context
	cut, end       context.CancelCauseFunc
	// answers is the outcome of the ping that ended at heardAt.
	answers bool
	heardAt time.Time
	// heard is nil unless a ping is under way, which began at askedAt.
	heard     chan struct{}
	askedAt   time.Time
	slowUntil time.Time
}

func newLink(name string) *link {
	l := &link{name: name}
	l.life, l.end = context.WithCancelCause(context.Background())
	l.requests, l.cut = context.WithCancelCause(l.life)
	return l
}

func (l *link) close() { l.end(errReplaced) }

// ask starts a ping, unless one is under way or has ended within maxAge. It does not wait.
func (l *link) ask(maxAge time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.heard != nil || time.Since(l.heardAt) < maxAge {
		return
	}
	l.heard, l.askedAt = make(chan struct{}), time.Now()
	go func() {
		ctx, cancel := context.WithTimeout(l.life, pingTimeout)
		defer cancel()
		if err := withoutURL(l.ping(ctx)); l.note(err, ctx.Err() != nil) && l.life.Err() == nil {
			if l.changed(err); err != nil {
				log.Log.Error(err, "A cluster is unreachable", "cluster", l.name)
			}
		}
	}()
}

// note takes in the outcome of a ping, and reports whether that is news.
func (l *link) note(err error, silent bool) (news bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if silent {
		l.cut(errSilent)
	} else if l.requests.Err() != nil {
		l.requests, l.cut = context.WithCancelCause(l.life)
	}
	news = l.heardAt.IsZero() || l.answers != (err == nil)
	close(l.heard)
	l.answers, l.heardAt, l.heard = err == nil, time.Now(), nil
	return news
}

// status returns the outcome of the last ping, and when that ended.
func (l *link) status() (answers bool, heardAt time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.answers, l.heardAt
}

func (l *link) reachable(ctx context.Context) bool {
	const fresh = pingTimeout + 2*probeInterval
	if answers, heardAt := l.status(); time.Since(heardAt) < fresh {
		l.ask(2 * probeInterval)
		return answers && !l.isOverdue()
	}
	l.ask(fresh)
	l.mu.Lock()
	heard, deadline := l.heard, l.askedAt.Add(patience)
	l.mu.Unlock()
	if !holdsWorker(ctx) {
		deadline = deadline.Add(pingTimeout)
	}
	if heard != nil {
		select {
		case <-heard:
		case <-ctx.Done():
		case <-time.After(time.Until(deadline)):
		}
	}
	answers, heardAt := l.status()
	return answers && time.Since(heardAt) < fresh
}

// isOverdue reports whether a ping has been waiting for so long that the cluster should not be given new work.
func (l *link) isOverdue() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.heard != nil && time.Since(l.askedAt) > 3*patience
}

// await reports whether a call ends before a worker's patience does. The time that a ping has been
// waiting counts against it, so all the workers together wait only once for a cluster that hangs.
func (l *link) await(done <-chan struct{}) bool {
	l.mu.Lock()
	left := patience
	if time.Now().Before(l.slowUntil) {
		left = 0
	} else if l.heard != nil {
		left -= time.Since(l.askedAt)
	}
	l.mu.Unlock()
	select {
	case <-done:
		return true
	case <-time.After(max(left, littlePatience)):
	}
	if l.ask(probeInterval); left > 0 {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.slowUntil = time.Now().Add(slowFor)
	}
	return false
}

// linked is a transport whose requests end with those of a link.
type linked struct {
	next http.RoundTripper
	link *link
}

func (t linked) RoundTrip(request *http.Request) (*http.Response, error) {
	t.link.mu.Lock()
	requests, answered := t.link.requests, t.link.answers
	t.link.mu.Unlock()
	if requests.Err() != nil {
		t.link.ask(0)
		return nil, context.Cause(requests)
	}
	ctx, cancel := context.WithCancel(request.Context())
	stop := context.AfterFunc(requests, cancel)
	end := func() { stop(); cancel() }
	response, err := t.next.RoundTrip(request.WithContext(ctx))
	if answered != (err == nil) && request.Context().Err() == nil {
		t.link.ask(probeInterval)
	}
	if err != nil {
		if end(); requests.Err() != nil {
			err = context.Cause(requests)
		}
		return nil, err
	}
	response.Body = body{response.Body, end}
	return response, nil
}

// CancelRequest keeps client-go from logging a warning at each timeout. The request's context ends it.
func (linked) CancelRequest(*http.Request) {}

type body struct {
	io.ReadCloser
	end func()
}

func (b body) Close() error {
	defer b.end()
	return b.ReadCloser.Close()
}
