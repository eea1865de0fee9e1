package apiserver

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"sort"
	"strconv"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// A Feed holds the changes to some objects until they are taken. It is safe for concurrent use.
type Feed struct {
	server  *Server
	selects func(*Object) bool
	// polled is how much of the server's log has been searched for pending changes.
	polled  int
	pending []Change
}

// Follow returns a feed of every change, past or future, to the objects that a request is about.
func (s *Server) Follow(r *Request) (*Feed, error) {
	selects, err := r.selector()
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return &Feed{server: s, selects: selects}, s.use(r.Key.Kind)
}

// Pending returns the changes that are yet to be taken. An object that
// enters the selection counts as created, and one that leaves it as deleted.
func (f *Feed) Pending() []Change {
	f.server.mu.Lock()
	defer f.server.mu.Unlock()
	for _, change := range f.server.log[f.polled:] {
		if !f.selects(change.Old) {
			change.Old = nil
		}
		if !f.selects(change.New) {
			change.New = nil
		}
		if change.Old != nil || change.New != nil {
			f.pending = append(f.pending, change)
		}
	}
	f.polled = len(f.server.log)
	return f.pending
}

// Take removes the oldest n of the changes that [Feed.Pending] has shown, and returns them.
func (f *Feed) Take(n int) (taken []Change) {
	f.server.mu.Lock()
	defer f.server.mu.Unlock()
	taken, f.pending = f.pending[:n], f.pending[n:]
	return taken
}

// A Stream is an open watch. Its client hears of a change only when [Stream.Deliver] is called.
// It ends when the client ends it, and never times out. It is not safe for concurrent use.
type Stream struct {
	*Feed
	// Response is the answer to the request that opened the stream.
	Response *http.Response

	request *Request
	body    *io.PipeWriter
	// sent is closed once the client has read the last event, and ended is set if it no longer reads.
	sent  chan struct{}
	ended atomic.Bool
}

// Watch opens a stream. Its response begins with the first events, if the request asks for any.
func (s *Server) Watch(r *Request) (*Stream, error) {
	feed, err := s.Follow(r)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	w, selects := &Stream{Feed: feed, Response: r.Respond(nil, nil), request: r}, feed.selects
	w.polled, w.selects = len(s.log), func(o *Object) bool { return selects(o) && !w.ended.Load() }
	w.Response.Body, w.body = io.Pipe()
	context.AfterFunc(r.http.Context(), func() { _ = w.body.Close() })
	switch version, initial := r.query.Get("resourceVersion"), r.query.Get("sendInitialEvents"); {
	case initial != "true" && version != "" && version != "0":
		since, err := strconv.Atoi(version)
		if err != nil || since < 0 || since > s.revision {
			return nil, apierrors.NewBadRequest("there is no resourceVersion " + strconv.Quote(version))
		}
		w.polled = sort.Search(len(s.log), func(i int) bool { return s.log[i].Revision > since })
	case initial != "false":
		for _, o := range s.matching(selects) {
			w.send(watch.Added, o)
		}
		if initial == "true" {
			end := r.Key.Kind.empty()
			end.SetResourceVersion(strconv.Itoa(s.revision))
			end.SetAnnotations(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
			w.send(watch.Bookmark, newObject(r.Key, end))
		}
	}
	return w, nil
}

// Deliver sends the oldest pending change.
func (w *Stream) Deliver() {
	switch change := w.Take(1)[0]; {
	case change.Old == nil:
		w.send(watch.Added, change.New)
	case change.New != nil:
		w.send(watch.Modified, change.New)
	default:
		w.send(watch.Deleted, change.Last())
	}
}

// Last returns a deleted object as a watch tells of it, with the resourceVersion of its deletion.
func (c Change) Last() *Object {
	last := c.Old.DeepCopy()
	last.SetResourceVersion(strconv.Itoa(c.Revision))
	return newObject(c.Key, last)
}

// send does not wait for the client. The event has a goroutine of its own, which waits for the one before.
func (w *Stream) send(event watch.EventType, o *Object) {
	previous, sent := w.sent, make(chan struct{})
	w.sent = sent
	go func() {
		defer close(sent)
		if previous != nil {
			<-previous
		}
		_, err := w.body.Write(encode(map[string]any{"type": event, "object": json.RawMessage(w.request.render(o))}))
		w.ended.Store(err != nil)
	}()
}
