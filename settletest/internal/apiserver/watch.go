package apiserver

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"sort"
	"strconv"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// A Stream is an open watch. Its client hears of a change only when [Stream.Deliver] is called.
// It ends when the client ends it, and never times out. It is not safe for concurrent use.
type Stream struct {
	server  *Server
	request *Request
	selects func(*Object) bool
	// polled is how much of the server's log has been searched for pending changes.
	polled  int
	pending []Change
	body    *pipe
}

// Watch opens a stream. Its response already holds the first events, if the request asks for any.
func (s *Server) Watch(r *Request) (*Stream, error) {
	selects, err := r.selector()
	if err != nil {
		return nil, err
	}
	if err := s.Use(r.Key.Kind); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	w := &Stream{server: s, request: r, selects: selects, polled: len(s.log), body: newPipe(r.http)}
	switch version, initial := r.query.Get("resourceVersion"), r.query.Get("sendInitialEvents"); {
	case initial != "true" && version != "" && version != "0":
		since, err := strconv.Atoi(version)
		if err != nil || since < 0 || since > s.revision {
			return nil, apierrors.NewBadRequest("there is no resourceVersion " + strconv.Quote(version))
		}
		w.polled = sort.Search(len(s.log), func(i int) bool { return s.log[i].Revision > since })
	case initial != "false":
		objects, _ := s.selected(r) // The selector is valid.
		for _, o := range objects {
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

// Response is the answer to the request that opened the stream.
func (w *Stream) Response() *http.Response {
	response := w.request.Respond(nil, nil)
	response.Body = w.body
	return response
}

// Pending returns the changes that the client has yet to hear of.
func (w *Stream) Pending() []Change {
	log := w.server.Log()
	for _, change := range log[w.polled:] {
		if (w.selects(change.Old) || w.selects(change.New)) && !w.body.closed() {
			w.pending = append(w.pending, change)
		}
	}
	w.polled = len(log)
	return w.pending
}

// Deliver sends the oldest pending change. An object that enters the
// selection counts as added, and one that leaves it as deleted.
func (w *Stream) Deliver() {
	change := w.pending[0]
	w.pending = w.pending[1:]
	switch {
	case !w.selects(change.Old):
		w.send(watch.Added, change.New)
	case w.selects(change.New):
		w.send(watch.Modified, change.New)
	default:
		last := change.Old.DeepCopy()
		last.SetResourceVersion(strconv.Itoa(change.Revision))
		w.send(watch.Deleted, newObject(change.Key, last))
	}
}

func (w *Stream) send(event watch.EventType, o *Object) {
	w.body.write(encode(map[string]any{"type": event, "object": json.RawMessage(w.request.render(o))}))
}

// A pipe is the body of a stream. Unlike an [io.Pipe], it never makes its writer wait.
type pipe struct {
	mu     sync.Mutex
	ready  sync.Cond
	unread bytes.Buffer
	ended  bool
}

// newPipe returns a pipe that is closed when its request is cancelled.
func newPipe(r *http.Request) *pipe {
	p := &pipe{}
	p.ready.L = &p.mu
	context.AfterFunc(r.Context(), func() { _ = p.Close() })
	return p
}

func (p *pipe) write(data []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unread.Write(data)
	p.ready.Broadcast()
}

func (p *pipe) Read(into []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.unread.Len() == 0 && !p.ended {
		p.ready.Wait()
	}
	if p.ended {
		return 0, io.EOF
	}
	return p.unread.Read(into)
}

func (p *pipe) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ended = true
	p.ready.Broadcast()
	return nil
}

func (p *pipe) closed() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ended
}
