package adapter

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/settle/settle"
	"github.com/settle/settle/consistency"
)

var errRewound = errors.New("the hub went back in time")

// Run is for an operator whose own cluster, the hub, may be restored while those that
// it delivers to are not. It makes a manager, passes it to setup, and runs it until ctx
// ends. Pass that manager to [New].
//
// To notice a restore, Run lists one object of probe's kind every two seconds, and before
// each write to a [Cluster]. With a nil probe it does not look. A manager cannot rebuild
// its caches, so Run replaces it after a restore, when a cache is stuck, and when the
// lease is lost. After a restore, every delivery starts a recovery.
//
// Run returns an error only if a manager cannot be made or set up.
func Run(ctx context.Context, config *rest.Config, options manager.Options, probe client.Object, setup func(manager.Manager) error) error {
	h, err := newHub(config, options, probe)
	if err != nil {
		return err
	}
	options.Controller.SkipNameValidation = ptr.To(true) // Each manager uses the names again.
	webhooks := &sharedWebhooks{Server: options.WebhookServer}
	if options.WebhookServer != nil {
		options.WebhookServer = webhooks
	}
	for {
		// Look first: the hub may have been restored while no manager was running.
		stopped := h.probe(ctx)
		if stopped == nil || errors.Is(stopped, errRewound) {
			h.reset()
			webhooks.current.Store(http.NewServeMux())
			own := options
			if options.Client.Cache != nil {
				own.Client.Cache = ptr.To(*options.Client.Cache) // A manager puts its cache in there.
			}
			mgr, err := manager.New(config, own)
			if err == nil {
				err = errors.Join(mgr.Add(background(h.watch)), setup(hubManager{mgr, h}))
			}
			if err != nil && h.probe(ctx) == nil {
				return err
			}
			if stopped = err; err == nil {
				stopped = runOnce(ctx, mgr)
			}
		}
		if ctx.Err() != nil {
			return nil
		}
		log.Log.Error(stopped, "Starting again with new caches")
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(probeInterval):
		}
	}
}

// runOnce ends all that the manager started, even if it returns without waiting for that.
func runOnce(ctx context.Context, mgr manager.Manager) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return mgr.Start(ctx)
}

// hubManager carries the hub from Run to New.
type hubManager struct {
	manager.Manager
	hub *hub
}

// hub outlives the managers. It remembers how far the cluster had come, which is how a
// restore is noticed after the outage that goes with it.
type hub struct {
	store *consistency.Store
	// list is nil if nothing is probed.
	list    func(context.Context) (metav1.ListInterface, error)
	rewinds atomic.Int64

	mu sync.Mutex
	// reached is the highest version that a list has had.
	reached string
	// noticed is a rewind that the running manager has yet to stop for.
	noticed *consistency.Rewind
	last    consistency.Rewind
}

// probedLists is the name under which the hub's store knows the probe's lists.
var probedLists = consistency.Cache{Resource: schema.GroupResource{Resource: "probes"}}

func newHub(config *rest.Config, options manager.Options, probe client.Object) (*hub, error) {
	h := &hub{}
	h.store, _ = consistency.New(consistency.Policy{}, settle.ClockFunc(time.Now)) // The zero policy is valid.
	h.store.Register(probedLists, consistency.SourceFunc(func() string {
		h.mu.Lock()
		defer h.mu.Unlock()
		return h.reached
	}))
	if probe == nil {
		return h, nil
	}
	config = rest.CopyConfig(config)
	config.Timeout, config.QPS = requestTimeout, -1
	live, err := client.New(config, client.Options{Scheme: options.Scheme})
	if err != nil {
		return nil, err
	}
	kind, err := live.GroupVersionKindFor(probe)
	if err != nil {
		return nil, fmt.Errorf("probe: %w", err)
	}
	namespace := ""
	if served := options.Cache.DefaultNamespaces; len(served) > 0 {
		namespace = slices.Min(slices.Collect(maps.Keys(served)))
	}
	h.list = func(ctx context.Context) (metav1.ListInterface, error) {
		_, list, _ := form{kind, "metadata"}.empty(nil)
		return list, live.List(ctx, list, client.InNamespace(namespace), client.Limit(1))
	}
	return h, nil
}

// watch stops the manager at a rewind. A standby runs it too, since it may be the next to lead.
func (h *hub) watch(ctx context.Context) error {
	err := wait.PollUntilContextCancel(ctx, probeInterval, false, func(ctx context.Context) (bool, error) {
		return errors.Is(h.probe(ctx), errRewound), nil
	})
	if err != nil {
		return nil // The manager is stopping already.
	}
	return errRewound
}

// probe fails unless the hub is known not to have been rewound. A nil hub never has been.
func (h *hub) probe(ctx context.Context) (err error) {
	if h == nil {
		return nil
	}
	version := ""
	if h.list != nil {
		_, err = h.store.Probe(probedLists, func() (metav1.ListInterface, error) {
			list, err := h.list(ctx)
			version = list.GetResourceVersion()
			return list, err
		})
		h.note(h.store.Rewinds())
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.noticed != nil {
		return errRewound
	}
	if h.reached == "" || atLeast(version, h.reached) {
		h.reached = version
	}
	return err
}

// note takes in a rewind, from a probe or from a controller's own store.
func (h *hub) note(rewinds []consistency.Rewind) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.noticed == nil && len(rewinds) > 0 {
		h.noticed = &rewinds[0]
	}
}

// reset accepts the hub's new history. It is called between managers.
func (h *hub) reset() {
	h.mu.Lock()
	rewind := h.noticed
	if rewind != nil {
		h.noticed, h.last, h.reached = nil, *rewind, ""
	}
	h.mu.Unlock()
	if rewind != nil {
		h.store.Reset("")
		h.rewinds.Add(1)
		log.Log.Info("The hub was rewound", "from", rewind.From, "to", rewind.To, "sign", rewind.Sign, "token", rewind.Token)
	}
}

func (h *hub) lastRewind() consistency.Rewind {
	if h == nil {
		return consistency.Rewind{}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.last
}
