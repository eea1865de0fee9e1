package adapter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/settle/settle/consistency"
)

// catchUpWait is how long one read waits for its cache before it gives up its worker.
const catchUpWait = 2 * time.Second

var (
	errCatchingUp = errors.New("the cache has yet to catch up with the API server")
	errCacheStuck = errors.New("the cache does not catch up with the API server; look for a watch that fails")
)

// form is a way to read a kind. Each has an informer of its own.
type form struct {
	kind  schema.GroupVersionKind
	shape string // "typed", "unstructured" or "metadata"
}

func formOf(obj runtime.Object, c client.Client) (form, error) {
	kind, err := c.GroupVersionKindFor(obj)
	if meta.IsListType(obj) {
		kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	}
	switch obj.(type) {
	case runtime.Unstructured:
		return form{kind, "unstructured"}, err
	case *metav1.PartialObjectMetadata, *metav1.PartialObjectMetadataList:
		return form{kind, "metadata"}, err
	}
	return form{kind, "typed"}, err
}

// empty returns an object and a list to read into.
func (f form) empty(scheme *runtime.Scheme) (client.Object, client.ObjectList, error) {
	listKind := f.kind.GroupVersion().WithKind(f.kind.Kind + "List")
	var one, many runtime.Object
	switch f.shape {
	case "unstructured":
		one, many = &unstructured.Unstructured{}, &unstructured.UnstructuredList{}
	case "metadata":
		one, many = &metav1.PartialObjectMetadata{}, &metav1.PartialObjectMetadataList{}
	default:
		one, _ = scheme.New(f.kind)
		many, _ = scheme.New(listKind)
	}
	obj, isObject := one.(client.Object)
	list, isList := many.(client.ObjectList)
	if !isObject || !isList {
		return nil, nil, fmt.Errorf("the scheme lacks %s or its list; add both", f.kind)
	}
	obj.GetObjectKind().SetGroupVersionKind(f.kind)
	list.GetObjectKind().SetGroupVersionKind(listKind)
	return obj, list, nil
}

// caches keeps track of the informers that a controller has read from. A kind that it
// only writes needs no informer, and so no right to list.
type caches struct {
	mgr     manager.Manager
	store   *consistency.Store
	options Options

	mu sync.Mutex
	// kinds has nil for a form that the client reads from the API server.
	kinds map[form]*tracked
}

// tracked is one informer.
type tracked struct {
	form
	name       consistency.Cache
	namespaced bool
	scopes     scopes
	// version is nil if the informer gives none.
	version consistency.Source

	// turn guards the fields below. It is held during a live list, so it is a channel
	// and not a mutex: a reconcile that waits for it can be cancelled.
	turn chan struct{}
	// caughtUp has each namespace that has been compared with a live list, or "" for all.
	caughtUp map[string]bool
	// firstVersion is that of the first such list.
	firstVersion string
	// behindSince has the time at which each namespace was first found to be behind.
	behindSince map[string]time.Time
}

// await returns once the cache of obj's kind is fit to read. Before the first read it
// must catch up with a live list, which shows what an earlier leader wrote.
func (c *caches) await(ctx context.Context, obj runtime.Object, namespace string) error {
	f, err := formOf(obj, c.mgr.GetClient())
	if err != nil {
		return err
	}
	t, err := c.track(ctx, f, namespace)
	if err != nil || t == nil || c.options.Consistency.Disabled {
		return err
	}
	if !t.namespaced {
		namespace = ""
	}
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if t.caughtUp[""] = t.caughtUp[""] || t.reachedFirstList(); t.caughtUp[""] || t.caughtUp[namespace] {
		return nil
	}
	err = c.catchUp(ctx, t, namespace)
	t.caughtUp[namespace] = err == nil
	return err
}

func (c *caches) track(ctx context.Context, f form, namespace string) (*tracked, error) {
	c.mu.Lock()
	t, known := c.kinds[f]
	c.mu.Unlock()
	if known {
		return t, nil
	}
	obj, _, err := f.empty(c.mgr.GetScheme())
	if err != nil {
		return nil, nil // With no list there is no informer.
	}
	mapping, err := c.mgr.GetRESTMapper().RESTMapping(f.kind.GroupKind(), f.kind.Version)
	if err != nil {
		return nil, err
	}

	// A client does not say which kinds it caches. But with a context that has ended,
	// only a request to the API server fails for that reason, and none is sent.
	ended, cancel := context.WithCancel(ctx)
	cancel()
	var informer cache.Informer
	switch err := c.mgr.GetClient().Get(ended, client.ObjectKey{Namespace: cmp.Or(namespace, "any"), Name: "any"}, obj.DeepCopyObject().(client.Object), withoutWaiting{}); {
	case errors.As(err, new(*cache.ErrResourceNotCached)):
		return nil, err
	case !errors.Is(err, context.Canceled):
		if informer, err = c.mgr.GetCache().GetInformer(ctx, obj); err != nil {
			return nil, err
		}
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if t, known = c.kinds[f]; !known && informer != nil {
		t = &tracked{form: f, namespaced: mapping.Scope.Name() == meta.RESTScopeNameNamespace, turn: make(chan struct{}, 1)}
		t.scopes = scopesOf(c.mgr.GetCache(), f.kind, t.namespaced)
		t.distrust()
		if t.name.Resource = mapping.Resource.GroupResource(); len(c.holding(f.kind.GroupKind())) > 0 {
			t.name.Resource.Resource += "/" + f.kind.Version + "/" + f.shape
		}
		if err := c.register(t, informer); err != nil {
			return nil, err
		}
	}
	c.kinds[f] = t
	return t, nil
}

// withoutWaiting turns off controller-runtime's own read-your-writes for one Get. That would
// fail with the context's error too, and make a cached kind look like one that is read live.
// The option is set by name, since releases before v0.25 lack it.
type withoutWaiting struct{}

func (withoutWaiting) ApplyToGet(options *client.GetOptions) {
	if option := reflect.ValueOf(options).Elem().FieldByName("DisableReadYourWritesConsistency"); option.IsValid() {
		option.SetBool(true)
	}
}

// register tells the store how far an informer has come. Before client-go v0.36, and
// with a watch for each namespace, there is no one version. Each write is then judged
// by the events of its own object.
func (c *caches) register(t *tracked, informer cache.Informer) error {
	if single, ok := informer.(toolscache.SharedIndexInformer); ok {
		if source, ok := single.GetStore().(consistency.ObjectSource); ok && source.LastStoreSyncResourceVersion() != "" {
			t.version = source
			c.store.Register(t.name, source)
			return nil
		}
	}
	source := &consistency.EventSource{}
	if _, err := informer.AddEventHandler(source); err != nil {
		return err
	}
	c.store.Register(t.name, source)
	return nil
}

// of returns the informers that would show a write to a kind.
func (c *caches) of(kind schema.GroupKind) []*tracked {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.holding(kind)
}

func (c *caches) holding(kind schema.GroupKind) (all []*tracked) {
	for f, t := range c.kinds {
		if t != nil && f.kind.GroupKind() == kind {
			all = append(all, t)
		}
	}
	return all
}

// distrust makes a kind's caches catch up again, after a write that cannot be recorded.
func (c *caches) distrust(kind schema.GroupKind) {
	for _, t := range c.of(kind) {
		t.distrust()
	}
}

func (t *tracked) distrust() {
	t.turn <- struct{}{}
	t.caughtUp, t.firstVersion, t.behindSince = map[string]bool{}, "", map[string]time.Time{}
	<-t.turn
}

// catchUp waits until the cache shows all that a live list does. The cache's version
// would say so too, but that of a quiet kind moves only once a minute.
func (c *caches) catchUp(ctx context.Context, t *tracked, namespace string) error {
	live, err := c.listLive(ctx, t, namespace)
	if err != nil {
		return fmt.Errorf("list %s to check its cache: %w", t.name.Resource, err)
	}
	t.firstVersion = cmp.Or(t.firstVersion, live.ResourceVersion)

	err = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, catchUpWait, true, func(context.Context) (bool, error) {
		_, cached, err := t.empty(c.mgr.GetScheme())
		if err == nil {
			err = c.mgr.GetCache().List(ctx, cached, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
		}
		return err == nil && (t.reachedFirstList() || shows(cached, live)), err
	})
	if !wait.Interrupted(err) {
		return err
	}
	now := c.options.Clock.Now()
	if t.behindSince[namespace].IsZero() {
		t.behindSince[namespace] = now
	}
	timeout := ptr.Deref(c.options.Consistency.Timeout, metav1.Duration{Duration: consistency.DefaultTimeout})
	if now.Sub(t.behindSince[namespace]) >= timeout.Duration {
		return fmt.Errorf("%s: %w", t.name.Resource, errCacheStuck)
	}
	return fmt.Errorf("%s: %w", t.name.Resource, errCatchingUp)
}

// listLive asks the API server for what the cache should hold in a namespace, or in all.
func (c *caches) listLive(ctx context.Context, t *tracked, namespace string) (*metav1.PartialObjectMetadataList, error) {
	all, scopes := &metav1.PartialObjectMetadataList{}, t.scopes.within(namespace)
	for _, namespace := range slices.Sorted(maps.Keys(scopes)) {
		part, s := &metav1.PartialObjectMetadataList{}, scopes[namespace]
		part.SetGroupVersionKind(t.kind.GroupVersion().WithKind(t.kind.Kind + "List"))
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		err := c.mgr.GetAPIReader().List(ctx, part, &client.ListOptions{Namespace: namespace, LabelSelector: s.labels, FieldSelector: s.fields})
		cancel()
		if err != nil {
			return nil, err
		}
		all.ResourceVersion, all.Items = part.ResourceVersion, append(all.Items, part.Items...)
	}
	return all, nil
}

func (t *tracked) reachedFirstList() bool {
	return t.version != nil && atLeast(t.version.LastStoreSyncResourceVersion(), t.firstVersion)
}

// shows reports whether a cache has every write that a live list has.
func shows(cached, live client.ObjectList) bool {
	has := versionsOf(cached)
	for key, version := range versionsOf(live) {
		if got, ok := has[key]; !ok || got != version && !atLeast(got, version) {
			return false
		}
		delete(has, key)
	}
	for _, version := range has {
		if atLeast(live.GetResourceVersion(), version) {
			return false // It was deleted before the list.
		}
	}
	return true
}

func versionsOf(list client.ObjectList) map[client.ObjectKey]string {
	versions := map[client.ObjectKey]string{}
	for _, obj := range itemsOf(list) {
		versions[client.ObjectKeyFromObject(obj)] = obj.GetResourceVersion()
	}
	return versions
}

func itemsOf(list client.ObjectList) (items []client.Object) {
	_ = meta.EachListItem(list, func(item runtime.Object) error { // It fails only for what is no list.
		if obj, ok := item.(client.Object); ok {
			items = append(items, obj)
		}
		return nil
	})
	return items
}

// atLeast is false if either version is malformed.
func atLeast(version, other string) bool {
	order, err := resourceversion.CompareResourceVersion(version, other)
	return err == nil && order >= 0
}
