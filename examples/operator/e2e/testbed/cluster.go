//go:build unix

package testbed

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// Options describes one control plane.
type Options struct {
	// Name labels its logs.
	Name string
	// CRDs lists files and folders of CustomResourceDefinitions to install.
	CRDs []string
	// Workloads adds kube-controller-manager, which runs workloads, collects
	// garbage and empties deleted namespaces, and a stand-in kubelet, which marks
	// every pod ready unless it has a [BadTag].
	Workloads bool
}

// A Cluster is an API server with an etcd of its own.
type Cluster struct {
	Name string
	// Admin may do anything.
	Admin Access
	// Clientset acts as Admin.
	Clientset kubernetes.Interface

	env *envtest.Environment
	// managerLauncher is nil without Options.Workloads.
	managerLauncher *launcher

	mu      sync.Mutex
	down    bool
	manager *Process
	proxies map[*Proxy]bool
}

// Start starts a control plane for each of options, all at once, and returns
// them in the same order when they are ready.
func Start(t testing.TB, options ...Options) []*Cluster {
	t.Helper()
	clusters := make([]*Cluster, len(options))
	for i, o := range options {
		clusters[i] = newCluster(t, o)
	}

	errs := make([]error, len(clusters))
	var wg sync.WaitGroup
	for i, c := range clusters {
		wg.Go(func() {
			if _, err := c.env.Start(); err != nil {
				errs[i] = fmt.Errorf("%s: %w", c.Name, err)
			}
		})
	}
	wg.Wait()
	must(t, "start control planes", errors.Join(errs...))

	for _, c := range clusters {
		c.Admin = newAccess(t, c.env.Config)
		clientset, err := kubernetes.NewForConfig(c.Admin.Config)
		must(t, "make a client", err)
		c.Clientset = clientset
		c.open(t)
		if c.managerLauncher != nil {
			startKubelet(t, clientset)
		}
	}
	return clusters
}

func newCluster(t testing.TB, o Options) *Cluster {
	t.Helper()
	launch := func(name string) launcher { return newLauncher(t, name+" of "+o.Name, asset(t, name), serverTail) }
	c := &Cluster{Name: o.Name, proxies: map[*Proxy]bool{}}
	if o.Workloads {
		c.managerLauncher = new(launch("kube-controller-manager"))
	}

	// envtest deletes the folders that it makes on Stop. Ours keep data and certificates over a restart.
	l := launch("etcd")
	etcd := &envtest.Etcd{
		Path: l.path, Out: l.log, Err: l.log,
		DataDir: t.TempDir(),
		URL:     &url.URL{Scheme: "http", Host: FreeAddress(t)},
	}
	etcd.Configure().Set("listen-peer-urls", "http://"+FreeAddress(t))

	l = launch("kube-apiserver")
	api := &envtest.APIServer{Path: l.path, Out: l.log, Err: l.log, CertDir: t.TempDir()}
	var err error
	api.Address, api.Port, err = net.SplitHostPort(FreeAddress(t))
	must(t, "split an address", err)
	api.Configure().Set("advertise-address", api.Address).Set("endpoint-reconciler-type", "none")

	c.env = &envtest.Environment{
		ControlPlane:             envtest.ControlPlane{APIServer: api, Etcd: etcd},
		UseExistingCluster:       new(false),
		Scheme:                   runtime.NewScheme(),
		CRDDirectoryPaths:        o.CRDs,
		ErrorIfCRDPathMissing:    true,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: patience},
		ControlPlaneStartTimeout: patience,
		ControlPlaneStopTimeout:  patience,
	}
	t.Cleanup(func() {
		c.stopManager()
		if err := c.env.Stop(); err != nil {
			t.Errorf("stop %s: %v", c.Name, err)
		}
	})
	return c
}

// StopAPIServer begins an outage: it kills the API server and the controller
// manager. The cluster and its proxies then refuse connections.
func (c *Cluster) StopAPIServer(t testing.TB) {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.down = true
	for p := range c.proxies {
		_ = p.server.Close()
	}
	c.stopManager()
	must(t, "stop the API server of "+c.Name, c.env.ControlPlane.APIServer.Stop())
}

// StartAPIServer ends an outage, if there is one. Addresses and credentials are
// as they were, so running clients reconnect.
func (c *Cluster) StartAPIServer(t testing.TB) {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.down {
		return
	}
	api := c.env.ControlPlane.APIServer
	api.Args = nil //nolint:staticcheck // Start left its flags there, and would use them again.
	must(t, "start the API server of "+c.Name, api.Start())
	c.down = false
	c.open(t)
}

// open waits until the API server is ready, and starts what depends on it.
func (c *Cluster) open(t testing.TB) {
	t.Helper()
	Eventually(t, patience, func() error {
		return c.Clientset.Discovery().RESTClient().Get().AbsPath("/readyz").Do(t.Context()).Error()
	})
	for p := range c.proxies {
		p.listen(t)
	}
	if c.managerLauncher != nil {
		c.startManager(t)
	}
}
