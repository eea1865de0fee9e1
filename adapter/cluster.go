package adapter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift/prune"
)

// Cluster is a cluster that receives objects. It is read from its API server and never
// from a cache. Pass it to WatchesRawSource of the one controller that delivers to it,
// and a change to a delivered object reconciles its owner.
type Cluster struct {
	name      string
	client    client.Client
	discovery *discovery.DiscoveryClient
	watches   *watches
	// probed is nil until someone asks whether the cluster is reachable.
	probed atomic.Pointer[probe]
}

type probe struct {
	at        time.Time
	reachable bool
}

// NewCluster returns the cluster that config leads to. It makes no request. The name is for logs.
func NewCluster(name string, config *rest.Config) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // The server's priority and fairness sets the pace.
	watcher, err := metadata.NewForConfig(config)
	c := &Cluster{name: name}
	config.Timeout = requestTimeout
	if err == nil {
		c.client, err = client.New(config, client.Options{})
	}
	if err == nil {
		c.discovery, err = discovery.NewDiscoveryClientForConfig(config)
	}
	if err != nil {
		return nil, fmt.Errorf("cluster %s: %w", name, err)
	}
	c.watches = &watches{cluster: name, client: watcher, mapper: c.client.RESTMapper()}
	return c, nil
}

// String names the cluster in a controller's log.
func (c *Cluster) String() string { return "cluster " + c.name }

// Start makes a Cluster a source of events. Its controller calls it.
func (c *Cluster) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	c.watches.start(ctx, queue)
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		if c.probed.Load() != nil {
			c.probe(ctx)
		}
	}, probeInterval)
	return nil
}

// Reachable reports whether the API server answered a moment ago. The first call asks
// it, and a cluster that is watched then keeps asking in the background.
func (c *Cluster) Reachable(ctx context.Context) bool {
	if last := c.probed.Load(); last != nil && time.Since(last.at) < requestTimeout+2*probeInterval {
		return last.reachable
	}
	return c.probe(ctx)
}

func (c *Cluster) probe(ctx context.Context) bool {
	err := c.discovery.RESTClient().Get().AbsPath("/version").Do(ctx).Error()
	if ctx.Err() != nil {
		return false
	}
	if last := c.probed.Swap(&probe{time.Now(), err == nil}); err != nil && (last == nil || last.reachable) {
		log.Log.Error(err, "A member is unreachable", "member", c.name)
	}
	return err == nil
}

// read gets each object. Once the cluster fails to answer, the remaining reads get the same
// error, so that they do not each wait for a timeout.
func (c *Cluster) read(ctx context.Context, refs []prune.Ref) []delivery.Read {
	reads := make([]delivery.Read, len(refs))
	var silence error
	for i, ref := range refs {
		if reads[i] = (delivery.Read{Ref: ref, Err: silence}); silence != nil {
			continue
		}
		reads[i].Object, reads[i].Err = c.get(ctx, ref)
		if !errors.As(reads[i].Err, new(apierrors.APIStatus)) {
			silence = reads[i].Err
		}
	}
	return reads
}

// get returns nil for an object that the cluster is known not to have.
func (c *Cluster) get(ctx context.Context, ref prune.Ref) (*unstructured.Unstructured, error) {
	obj := objectAt(ref)
	err := c.checkScope(obj)
	if apierrors.IsBadRequest(err) {
		return nil, nil
	}
	if err == nil {
		err = c.client.Get(ctx, client.ObjectKeyFromObject(obj), obj)
	}
	if meta.IsNoMatchError(err) {
		return nil, nil
	}
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return obj, nil
}

// checkScope keeps a controller that puts every object in one namespace from being
// made to write outside it: the client would drop the namespace of a ClusterRole.
func (c *Cluster) checkScope(obj *unstructured.Unstructured) error {
	switch namespaced, err := c.client.IsObjectNamespaced(obj); {
	case err != nil:
		return err
	case namespaced && obj.GetNamespace() == "":
		return apierrors.NewBadRequest("it needs a namespace")
	case !namespaced && obj.GetNamespace() != "":
		return apierrors.NewBadRequest("it is cluster-scoped, and cannot go in a namespace")
	}
	return nil
}

// write carries out a decision, and carries on past what the cluster refuses.
func (c *Cluster) write(ctx context.Context, d delivery.Decision, manager string) error {
	var errs []error
	definesKinds := slices.ContainsFunc(d.Apply, func(obj *unstructured.Unstructured) bool { return obj.GetKind() == "CustomResourceDefinition" })
	for _, obj := range d.Apply {
		err := c.checkScope(obj)
		if err == nil {
			err = c.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(obj.DeepCopy()), client.FieldOwner(manager), client.ForceOwnership)
		}
		if meta.IsNoMatchError(err) && !definesKinds {
			err = apierrors.NewBadRequest(err.Error())
		}
		errs = append(errs, describe("apply", obj, err))
	}
	for _, patch := range d.Patch {
		obj := objectAt(patch.Ref)
		err := c.client.Patch(ctx, obj, client.RawPatch(types.JSONPatchType, patch.Patch.JSON()), client.FieldOwner(manager))
		errs = append(errs, describe("patch", objectAt(patch.Ref), client.IgnoreNotFound(err)))
	}
	for _, deletion := range d.Delete {
		obj := objectAt(deletion.Ref)
		err := c.client.Delete(ctx, obj, client.Preconditions{UID: &deletion.UID, ResourceVersion: &deletion.ResourceVersion},
			client.PropagationPolicy(metav1.DeletePropagationBackground))
		errs = append(errs, describe("delete", obj, client.IgnoreNotFound(err)))
	}
	return errors.Join(errs...)
}

// describe names the object in an error. The API server may quote all of a Secret that
// it finds fault with, so of such an error only the reason is kept.
func describe(verb string, obj *unstructured.Unstructured, err error) error {
	if err == nil {
		return nil
	}
	var answer apierrors.APIStatus
	if obj.GetKind() == "Secret" && errors.As(err, &answer) {
		status := answer.Status()
		err = &apierrors.StatusError{ErrStatus: metav1.Status{Code: status.Code, Reason: status.Reason, Message: fmt.Sprintf("%d %s", status.Code, status.Reason)}}
	}
	return fmt.Errorf("%s %s: %w", verb, prune.Ref{Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()}, err)
}

func objectAt(ref prune.Ref) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetAPIVersion(ref.APIVersion)
	obj.SetKind(ref.Kind)
	obj.SetNamespace(ref.Namespace)
	obj.SetName(ref.Name)
	return obj
}
