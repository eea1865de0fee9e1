//go:build unix

package testbed

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"
)

// A Proxy stands between a client and an API server. It records the client's
// writes and can hold back its watches.
//
// It refuses connections during its cluster's outages, as the API server does. An
// error status instead would make informers list again, which hides a restore.
type Proxy struct {
	// Access leads through the proxy.
	Access

	address string
	forward httputil.ReverseProxy
	server  *http.Server // Guarded by the cluster's lock.

	mu     sync.Mutex
	holds  []*hold
	writes []*Write

	reads, watches atomic.Int32
	hangs          atomic.Bool
}

// Reads counts the requests to get or to list, but not those for /api, with which an operator asks whether the server answers.
func (p *Proxy) Reads() int { return int(p.reads.Load()) }

// OpenWatches counts those that have not ended.
func (p *Proxy) OpenWatches() int { return int(p.watches.Load()) }

// Hang leaves new requests unanswered, until it is called with false.
func (p *Proxy) Hang(hang bool) { p.hangs.Store(hang) }

type hold struct {
	resource, namespace string
	released            chan struct{}
}

// Proxy starts a proxy whose clients act with the identity of as.
func (c *Cluster) Proxy(t testing.TB, as Access) *Proxy {
	t.Helper()
	target, err := url.Parse(as.Config.Host)
	must(t, "parse the API server's address", err)
	transport, err := rest.TransportFor(as.Config)
	must(t, "make a transport", err)

	p := &Proxy{address: FreeAddress(t)}
	p.Access = newAccess(t, &rest.Config{Host: "http://" + p.address})
	p.forward = httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0), // Clients are killed in mid-request on purpose.
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.down {
		p.listen(t)
	}
	c.proxies[p] = struct{}{}
	t.Cleanup(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.proxies, p)
		p.close()
	})
	return p
}

func (p *Proxy) listen(t testing.TB) {
	t.Helper()
	listener, err := net.Listen("tcp", p.address)
	must(t, "start a proxy", err)
	server := &http.Server{Handler: http.HandlerFunc(p.serve)}
	p.server = server
	go func() { _ = server.Serve(listener) }()
}

func (p *Proxy) close() {
	if p.server != nil {
		_ = p.server.Close()
	}
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	for p.hangs.Load() && r.Context().Err() == nil {
		time.Sleep(20 * time.Millisecond)
	}
	forward := p.forward
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		write, err := readWrite(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		p.mu.Lock()
		p.writes = append(p.writes, write)
		p.mu.Unlock()
		forward.ModifyResponse = func(response *http.Response) error {
			p.mu.Lock()
			defer p.mu.Unlock()
			write.Code = response.StatusCode
			return nil
		}
	} else if watch, _ := strconv.ParseBool(r.URL.Query().Get("watch")); watch {
		p.watches.Add(1)
		defer p.watches.Add(-1)
		forward.ModifyResponse = func(response *http.Response) error {
			response.Body = &heldBody{ReadCloser: response.Body, ctx: r.Context(), proxy: p, watched: parsePath(r.URL.Path)}
			return nil
		}
	} else if r.URL.Path != "/api" {
		p.reads.Add(1)
	}
	forward.ServeHTTP(w, r)
}

// HoldWatches holds back the events of every watch, open or yet to be opened, that
// can see a resource (its plural, such as "configmaps") in a namespace ("" for
// any). A watch over all namespaces is one ordered stream, so it is held whole.
// Other requests pass, and release delivers what was held.
//
// An informer may get its first list through a watch, so let caches sync first.
func (p *Proxy) HoldWatches(resource, namespace string) (release func()) {
	h := &hold{resource: resource, namespace: namespace, released: make(chan struct{})}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.holds = append(p.holds, h)
	return sync.OnceFunc(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.holds = slices.DeleteFunc(p.holds, func(other *hold) bool { return other == h })
		close(h.released)
	})
}

// holdOn returns a hold that applies to a watch, or nil.
func (p *Proxy) holdOn(watched apiPath) *hold {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, h := range p.holds {
		if h.resource == watched.resource && (h.namespace == "" || watched.namespace == "" || h.namespace == watched.namespace) {
			return h
		}
	}
	return nil
}

// heldBody is the stream of one watch.
type heldBody struct {
	io.ReadCloser
	ctx     context.Context
	proxy   *Proxy
	watched apiPath
}

// Read looks for holds after it has read, since a hold usually begins while a read is waiting.
func (b *heldBody) Read(data []byte) (int, error) {
	n, err := b.ReadCloser.Read(data)
	for h := b.proxy.holdOn(b.watched); h != nil; h = b.proxy.holdOn(b.watched) {
		select {
		case <-h.released:
		case <-b.ctx.Done():
			return 0, b.ctx.Err()
		}
	}
	return n, err
}
