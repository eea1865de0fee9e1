package settletest

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	crcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/conversion"

	"github.com/settle/settle/settletest/internal/apiserver"
	"github.com/settle/settle/settletest/internal/cache"
)

// Cluster returns the operator's clients and cache for one of [Test.Clusters]. Mgr is the
// manager that [Test.Setup] was given. They meet the same faults as the manager's own.
func Cluster(mgr manager.Manager, name string) cluster.Cluster {
	m, ok := mgr.(*fakeManager)
	if !ok {
		panic("settletest.Cluster needs the manager that Test.Setup was given")
	}
	return m.process.clusters[m.process.history.siteIndex(name)].cluster()
}

func (h *history) siteIndex(name string) int {
	i := slices.IndexFunc(h.sites, func(s *site) bool { return s.name == name })
	if i < 0 {
		h.abort(misuse, "there is no cluster %q. Add it to Test.Clusters.", name)
	}
	return i
}

// A connection is one process's [cluster.Cluster]. Its clients are controller-runtime's own.
type connection struct {
	process      *process
	site         *site
	cache        *cache.Cache
	config       *rest.Config
	cached, live func() client.Client
}

func (p *process) connect(s *site) *connection {
	h := p.history
	c := &connection{process: p, site: s, config: restConfig("manager", p.transport(s))}
	// Exec and port forwarding bypass the transport, but ask for a proxy before they dial.
	c.config.Proxy = func(r *http.Request) (*url.URL, error) {
		err := apiserver.NotModelled("a connection of its own to " + r.URL.Path)
		h.failIfNotModelled(err)
		return nil, err
	}
	c.cache = &cache.Cache{
		Server: s.server, Catalog: h.catalog, Scheme: h.Scheme, Synced: h.synced, Started: p.elected,
		Behind: func(kind *apiserver.Kind) int {
			h.mu.Lock()
			defer h.mu.Unlock()
			return p.behind[cachedKind{s, kind}]
		},
		Stale:  func(ctx context.Context, change apiserver.Change) { h.tellStale(ctx, s, change) },
		Notify: func(call func()) { p.addChore("an event handler", call) },
		Fail:   func(err error) { h.fail(misuse, "%v.", err) },
	}
	cacheOptions, options := h.Cache, h.Client
	if s != h.sites[0] {
		cacheOptions, options = crcache.Options{}, client.Options{}
	}
	if err := c.cache.Open(p.ctx, c.config, cacheOptions); err != nil {
		h.abort(misuse, "Test.Cache: %v.", err)
	}
	options.Cache = ptr.To(ptr.Deref(options.Cache, client.CacheOptions{}))
	options.Cache.Reader = c.cache
	c.cached = sync.OnceValue(func() client.Client { return h.newClient(c.config, options) })
	c.live = sync.OnceValue(func() client.Client { return h.newClient(c.config, client.Options{}) })
	return c
}

func (c *connection) cluster() cluster.Cluster {
	return withRecorder(c, cluster.Cluster.GetEventRecorder)
}

// restConfig returns a config whose requests go to a function, and never to the network.
func restConfig(agent string, t transport) *rest.Config {
	return &rest.Config{
		Host: "http://settletest.invalid", Transport: t, UserAgent: agent, QPS: -1,
		ContentConfig: rest.ContentConfig{ContentType: runtime.ContentTypeJSON},
	}
}

func (h *history) newClient(config *rest.Config, options client.Options) client.Client {
	options.Scheme, options.Mapper, options.HTTPClient = h.Scheme, mapper{h.catalog.Mapper, h}, nil
	c, err := client.New(config, options)
	if err != nil {
		h.abort(misuse, "cannot make a client: %v", err)
	}
	return c
}

// mapper fails the history when asked for a kind that only a real server has.
type mapper struct {
	meta.RESTMapper
	history *history
}

func (m mapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	if apiserver.Omits(kind.Group) {
		m.history.failIfNotModelled(apiserver.NotModelled("the kind " + kind.String()))
	}
	return m.RESTMapper.RESTMapping(kind, versions...)
}

func (c *connection) GetClient() client.Client             { return c.cached() }
func (c *connection) GetAPIReader() client.Reader          { return c.live() }
func (c *connection) GetCache() crcache.Cache              { return c.cache }
func (c *connection) GetFieldIndexer() client.FieldIndexer { return c.cache }
func (c *connection) GetConfig() *rest.Config              { return c.config }
func (c *connection) GetScheme() *runtime.Scheme           { return c.process.history.Scheme }
func (c *connection) GetRESTMapper() meta.RESTMapper       { return c.cached().RESTMapper() }
func (c *connection) Start(ctx context.Context) error      { return c.cache.Start(ctx) }

func (c *connection) GetHTTPClient() *http.Client {
	httpClient, _ := rest.HTTPClientFor(c.config) // Only settings for TLS and credentials can be wrong.
	return httpClient
}

// fakeManager is the [manager.Manager] that Setup is given. It is the leader as soon as it starts.
type fakeManager struct {
	cluster.Cluster
	process *process
}

func (m *fakeManager) Add(r manager.Runnable) error { return m.process.add(r) }

func (m *fakeManager) Start(context.Context) error {
	m.process.history.abort(misuse, "Test.Setup must not start the manager. Check does that.")
	return nil
}

func (m *fakeManager) GetWebhookServer() webhook.Server          { return m.process.webhooks }
func (m *fakeManager) GetConverterRegistry() conversion.Registry { return m.process.converters }

func (m *fakeManager) Elected() <-chan struct{} { return m.process.elected.Done() }

func (*fakeManager) GetControllerOptions() config.Controller {
	return config.Controller{SkipNameValidation: ptr.To(true)}
}

func (*fakeManager) GetLogger() logr.Logger                                  { return logr.Discard() }
func (*fakeManager) AddMetricsServerExtraHandler(string, http.Handler) error { return nil }
func (*fakeManager) AddHealthzCheck(string, healthz.Checker) error           { return nil }
func (*fakeManager) AddReadyzCheck(string, healthz.Checker) error            { return nil }
