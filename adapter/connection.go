package adapter

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"sync"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// A connection is all that comes from one config of a cluster: its clients, and what they have learned.
type connection struct {
	name      string
	objects   dynamic.Interface
	headers   metadata.Interface
	discovery *discovery.DiscoveryClient
	kinds     *kinds
	watches   *watches
	link      *link
	// listed has a *memo for each delivery.List that was asked for in the last minute.
	listed sync.Map
	// failedChecks has a health.Report for each reportKey of the last minute.
	failedChecks sync.Map
	// elsewhere says that another replica delivers to the cluster.
	elsewhere bool
	// complain, if set, is told when the cluster ceases to answer.
	complain func(error)

	deliveries  lane[deliveryRun]
	assessments lane[assessmentRun]
	stopWatches func()
}

func connect(name string, config *rest.Config) (*connection, error) {
	c := &connection{name: name, link: newLink(name), stopWatches: func() {}}
	config = rest.CopyConfig(config)
	if config.RateLimiter == nil && config.QPS > 0 {
		config.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(config.QPS, cmp.Or(config.Burst, rest.DefaultBurst))
	}
	// The clients share that limiter. Each call has its own deadline, since a timeout would end watches.
	config.QPS, config.Timeout = -1, 0

	// A ping waits neither for the limiter nor for the link.
	direct := rest.CopyConfig(config)
	direct.RateLimiter = nil
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return linked{next, c.link} })

	var errs [4]error
	var pinger *discovery.DiscoveryClient
	pinger, errs[0] = discovery.NewDiscoveryClientForConfig(direct)
	c.objects, errs[1] = dynamic.NewForConfig(config)
	c.headers, errs[2] = metadata.NewForConfig(config)
	config.Timeout = requestTimeout
	c.discovery, errs[3] = discovery.NewDiscoveryClientForConfig(config)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, fmt.Errorf("cluster %s: %w", name, err)
	}
	c.link.ping = func(ctx context.Context) error { return ping(ctx, pinger) }
	c.kinds, c.watches = newKinds(c.discovery.RESTClient()), &watches{cluster: name, client: c.objects}
	return c, nil
}

// ping asks for something small that needs credentials, which /version does not.
func ping(ctx context.Context, client *discovery.DiscoveryClient) error {
	return client.RESTClient().Get().AbsPath("/api").MaxRetries(0).Do(ctx).Error()
}

// failing returns a connection that sends nothing, and gives the same error to every request.
func failing(name string, err error) *connection {
	c, _ := connect(name, &rest.Config{Host: "http://member", Transport: refusal{cutOff{err}}}) // That config is valid.
	return c
}

type refusal struct{ err error }

func (r refusal) RoundTrip(*http.Request) (*http.Response, error) { return nil, r.err }

// start also asks whether the cluster answers, so that no worker is the first to find out.
func (c *connection) start(ctx context.Context, queue workqueue.TypedInterface[reconcile.Request]) {
	c.stopWatches()
	ctx, c.stopWatches = context.WithCancel(ctx)
	c.watches.start(ctx, queue)
	c.link.ask(0)
}

// end stops the watches, and fails the requests that are under way.
func (c *connection) end() {
	c.stopWatches()
	c.link.close()
}
