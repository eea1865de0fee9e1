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
	writes []*Write

	reads, watches atomic.Int32
	hangs          atomic.Bool
	// hold is nil unless watches are held back.
	hold atomic.Pointer[Path]
}

// Proxy starts a proxy whose clients act with the identity of as. The cluster must not be in an outage.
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
	p.listen(t)
	c.proxies[p] = true
	t.Cleanup(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.proxies, p)
		_ = p.server.Close()
	})
	return p
}

// Reads counts the requests to get or to list, but not those for /api, with which an operator asks whether the server answers.
func (p *Proxy) Reads() int { return int(p.reads.Load()) }

// OpenWatches counts those that have not ended.
func (p *Proxy) OpenWatches() int { return int(p.watches.Load()) }

// Hang leaves new requests unanswered, until it is called with false.
func (p *Proxy) Hang(hang bool) { p.hangs.Store(hang) }

// HoldWatches holds back the events of every watch, open or yet to be opened, that
// can see a resource (its plural, such as "configmaps") in a namespace. A watch over
// all namespaces is one ordered stream, so it is held whole. Other requests pass, and
// release delivers what was held. A proxy has one hold at a time.
//
// An informer may get its first list through a watch, so let caches sync first.
func (p *Proxy) HoldWatches(resource, namespace string) (release func()) {
	p.hold.Store(&Path{Resource: resource, Namespace: namespace})
	return func() { p.hold.Store(nil) }
}

func (p *Proxy) holds(watched Path) bool {
	h := p.hold.Load()
	return h != nil && h.Resource == watched.Resource && (watched.Namespace == "" || h.Namespace == watched.Namespace)
}

func (p *Proxy) listen(t testing.TB) {
	t.Helper()
	listener, err := net.Listen("tcp", p.address)
	must(t, "start a proxy", err)
	server := &http.Server{Handler: http.HandlerFunc(p.serve)}
	p.server = server
	go func() { _ = server.Serve(listener) }()
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	waitWhile(r.Context(), p.hangs.Load)
	forward := p.forward
	switch {
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		forward.ModifyResponse = p.record(r)
	case r.URL.Query().Get("watch") == "true":
		p.watches.Add(1)
		defer p.watches.Add(-1)
		watched := parsePath(r.URL.Path)
		forward.ModifyResponse = func(response *http.Response) error {
			response.Body = heldBody{response.Body, r.Context(), func() bool { return p.holds(watched) }}
			return nil
		}
	case r.URL.Path != "/api":
		p.reads.Add(1)
	}
	forward.ServeHTTP(w, r)
}

// heldBody is the stream of one watch.
type heldBody struct {
	io.ReadCloser
	ctx  context.Context
	held func() bool
}

// Read looks for a hold after it has read, since a hold usually begins while a read is waiting.
func (b heldBody) Read(data []byte) (int, error) {
	defer waitWhile(b.ctx, b.held)
	return b.ReadCloser.Read(data)
}

func waitWhile(ctx context.Context, held func() bool) {
	for held() && ctx.Err() == nil {
		time.Sleep(20 * time.Millisecond)
	}
}
