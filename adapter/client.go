package adapter

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/settle/settle/consistency"
)

// Get is the manager's. In a guarded reconcile, the first read of a kind waits until
// its cache has caught up with the API server.
func (c *Controller) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	if err := c.awaitCache(ctx, obj, key.Namespace); err != nil {
		return err
	}
	return c.Client.Get(ctx, key, obj, opts...)
}

// List is the manager's, and waits as Get does.
func (c *Controller) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	if err := c.awaitCache(ctx, list, new(client.ListOptions).ApplyOptions(opts).Namespace); err != nil {
		return err
	}
	return c.Client.List(ctx, list, opts...)
}

// awaitCache waits only in a guarded reconcile. Other reads may come before this replica leads.
func (c *Controller) awaitCache(ctx context.Context, obj runtime.Object, namespace string) error {
	if ctx.Value(ownerKey{c}) == nil {
		return nil
	}
	return c.caches.await(ctx, obj, namespace)
}

// Create is the manager's, and is recorded.
func (c *Controller) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	dryRun := new(client.CreateOptions).ApplyOptions(opts).DryRun
	return c.record(ctx, c.kindOf(obj), dryRun, func() error { return c.Client.Create(ctx, obj, opts...) },
		func(t *tracked, w consistency.Write, call func() error) error {
			return c.caches.store.Create(w, func() (metav1.Object, error) {
				if err := call(); err != nil || t.scopes.placeOf(obj) == unselected { // A new object was never in the cache.
					return nil, err
				}
				return t.awaited(obj), nil
			})
		})
}

// Update is the manager's, and is recorded.
func (c *Controller) Update(ctx context.Context, obj client.Object, opts ...client.UpdateOption) error {
	dryRun := new(client.UpdateOptions).ApplyOptions(opts).DryRun
	return c.updated(ctx, obj, nil, dryRun, func() error { return c.Client.Update(ctx, obj, opts...) })
}

// Patch is the manager's, and is recorded.
func (c *Controller) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	dryRun := new(client.PatchOptions).ApplyOptions(opts).DryRun
	return c.updated(ctx, obj, nil, dryRun, func() error { return c.Client.Patch(ctx, obj, patch, opts...) })
}

// Apply is the manager's, and is recorded.
func (c *Controller) Apply(ctx context.Context, obj runtime.ApplyConfiguration, opts ...client.ApplyOption) error {
	dryRun := new(client.ApplyOptions).ApplyOptions(opts).DryRun
	return c.applied(ctx, obj, dryRun, func() error { return c.Client.Apply(ctx, obj, opts...) })
}

// Delete is the manager's, and is recorded.
func (c *Controller) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	dryRun := new(client.DeleteOptions).ApplyOptions(opts).DryRun
	return c.deleted(ctx, obj, dryRun, func() error { return c.Client.Delete(ctx, obj, opts...) })
}

// DeleteAllOf is the manager's. The next read of the kind waits for its cache to catch up.
func (c *Controller) DeleteAllOf(ctx context.Context, obj client.Object, opts ...client.DeleteAllOfOption) error {
	defer c.caches.distrust(c.kindOf(obj))
	return c.Client.DeleteAllOf(ctx, obj, opts...)
}

// Status is the manager's, and its writes are recorded.
func (c *Controller) Status() client.SubResourceWriter { return c.SubResource("status") }

// SubResource is the manager's, and its writes are recorded.
func (c *Controller) SubResource(name string) client.SubResourceClient {
	return subResource{SubResourceClient: c.Client.SubResource(name), c: c, name: name}
}

type subResource struct {
	client.SubResourceClient
	c    *Controller
	name string
}

func (s subResource) Create(ctx context.Context, obj, body client.Object, opts ...client.SubResourceCreateOption) error {
	call := func() error { return s.SubResourceClient.Create(ctx, obj, body, opts...) }
	switch s.name {
	case "eviction":
		return s.c.deleted(ctx, obj, new(client.SubResourceCreateOptions).ApplyOptions(opts).DryRun, call)
	case "binding":
		defer s.c.caches.distrust(s.c.kindOf(obj))
	}
	return call()
}

func (s subResource) Update(ctx context.Context, obj client.Object, opts ...client.SubResourceUpdateOption) error {
	o := new(client.SubResourceUpdateOptions).ApplyOptions(opts)
	return s.c.updated(ctx, obj, o.SubResourceBody, o.DryRun, func() error { return s.SubResourceClient.Update(ctx, obj, opts...) })
}

func (s subResource) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.SubResourcePatchOption) error {
	o := new(client.SubResourcePatchOptions).ApplyOptions(opts)
	return s.c.updated(ctx, obj, o.SubResourceBody, o.DryRun, func() error { return s.SubResourceClient.Patch(ctx, obj, patch, opts...) })
}

func (s subResource) Apply(ctx context.Context, obj runtime.ApplyConfiguration, opts ...client.SubResourceApplyOption) error {
	o := new(client.SubResourceApplyOptions).ApplyOpts(opts)
	call := func() error { return s.SubResourceClient.Apply(ctx, obj, opts...) }
	if o.SubResourceBody != nil {
		defer s.c.caches.distrust(headerOf(obj).GroupVersionKind().GroupKind())
		return call()
	}
	return s.c.applied(ctx, obj, o.DryRun, call)
}

// updated records a write. The server's answer arrives in body, or in obj if body is nil.
func (c *Controller) updated(ctx context.Context, obj, body client.Object, dryRun []string, call func() error) error {
	return c.record(ctx, c.kindOf(obj), dryRun, call, func(t *tracked, w consistency.Write, call func() error) error {
		return c.caches.store.Update(w, func() (metav1.Object, error) {
			switch err := call(); {
			case err != nil:
				return nil, err
			case body == nil:
				return t.awaited(obj), nil
			case t.scopes.selectsByLabel(): // A body such as a Scale lacks the object's labels.
				t.distrust()
				return nil, nil
			}
			return t.awaited(body), nil
		})
	})
}

func (c *Controller) applied(ctx context.Context, obj runtime.ApplyConfiguration, dryRun []string, call func() error) error {
	sent := headerOf(obj)
	return c.record(ctx, sent.GroupVersionKind().GroupKind(), dryRun, call, func(t *tracked, w consistency.Write, call func() error) error {
		return c.caches.store.Update(w, func() (metav1.Object, error) {
			if err := call(); err != nil {
				return nil, err
			}
			answer := headerOf(obj)
			if answer.ResourceVersion == sent.ResourceVersion {
				t.distrust() // The oldest controller-runtime drops the answer for built-in types.
			}
			return t.awaited(answer), nil
		})
	})
}

func (c *Controller) deleted(ctx context.Context, obj client.Object, dryRun []string, call func() error) error {
	if obj.GetUID() == "" { // Only a name was given, so there is nothing to wait for.
		defer c.caches.distrust(c.kindOf(obj))
		return call()
	}
	return c.record(ctx, c.kindOf(obj), dryRun, call, func(t *tracked, w consistency.Write, call func() error) error {
		switch t.scopes.placeOf(obj) {
		case selected:
			return c.caches.store.Delete(w, obj, call)
		case unselected, undecided:
			defer t.distrust()
		}
		return call()
	})
}

// awaited returns an object that was just written, if the informer is sure to hear of it.
// Otherwise no event may ever confirm the write, so it returns nil, which the store ignores.
// The write may have taken the object out of the cache, so the next read checks a live list.
func (t *tracked) awaited(written client.Object) metav1.Object {
	switch t.scopes.placeOf(written) {
	case selected:
		return written
	case unselected, undecided:
		t.distrust()
	}
	return nil
}

// record makes a call through the store, once for each informer that will show it.
func (c *Controller) record(ctx context.Context, kind schema.GroupKind, dryRun []string, call func() error, through func(*tracked, consistency.Write, func() error) error) error {
	owner, guarded := ctx.Value(ownerKey{c}).(consistency.Owner)
	if !guarded || len(dryRun) > 0 {
		return call()
	}
	informers := c.caches.of(kind)
	for _, t := range informers {
		inner := call
		call = func() error { return through(t, consistency.Write{Owner: owner, Cache: t.name}, inner) }
	}
	err := call()
	if len(c.caches.of(kind)) > len(informers) { // Another reconcile began to read the kind meanwhile.
		c.caches.distrust(kind)
	}
	return err
}

// kindOf is empty for a type that the scheme lacks, which the call itself reports.
func (c *Controller) kindOf(obj runtime.Object) schema.GroupKind {
	kind, _ := c.GroupVersionKindFor(obj)
	return kind.GroupKind()
}

// headerOf is empty for a configuration that has no JSON form, which the call itself reports.
func headerOf(obj runtime.ApplyConfiguration) *metav1.PartialObjectMetadata {
	header := &metav1.PartialObjectMetadata{}
	data, _ := json.Marshal(obj)
	_ = json.Unmarshal(data, header)
	return header
}
