// Package cache is a controller-runtime cache that learns of a change only when told to.
package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	crcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/settle/settle/settletest/internal/apiserver"
)

// A Cache is one process's view of one server. Set its exported fields before use.
type Cache struct {
	Server  *apiserver.Server
	Catalog *apiserver.Catalog
	Scheme  *runtime.Scheme
	Synced  Synced
	// Options gives the namespaces, selectors and transforms.
	Options crcache.Options
	// Behind says how many of a kind's latest changes a new informer does not know.
	Behind func(*apiserver.Kind) int
	// Stale is told of each read whose answer lacks a change.
	Stale func(context.Context, apiserver.Change)
	// Notify is given each call of an event handler, and must make them in order.
	Notify func(func())
	// Fail is told of each error that no retry can cure.
	Fail func(error)

	mu        sync.Mutex
	informers []*Informer
}

// Informers returns the informers in use, in an order that does not depend on who started them first.
func (c *Cache) Informers() []*Informer {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.informers
}

// informer finds an informer, or starts one if it may. As in a real cache, the typed, unstructured
// and metadata forms of a kind have one each.
func (c *Cache) informer(gvk schema.GroupVersionKind, like runtime.Object, start bool) (*Informer, error) {
	kind := c.Catalog.Kind(gvk)
	if kind == nil {
		return nil, &meta.NoKindMatchError{GroupKind: gvk.GroupKind(), SearchedVersions: []string{gvk.Version}}
	}
	form := c.Scheme.AllKnownTypes()[gvk]
	switch like.(type) {
	case runtime.Unstructured:
		form = reflect.TypeFor[unstructured.Unstructured]()
	case *metav1.PartialObjectMetadata, *metav1.PartialObjectMetadataList:
		form = reflect.TypeFor[metav1.PartialObjectMetadata]()
	}
	if form == nil {
		return nil, runtime.NewNotRegisteredErrForKind(c.Scheme.Name(), gvk)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	for _, i := range c.informers {
		if i.Kind == kind && i.form == form {
			return i, nil
		}
	}
	if !start {
		return nil, &crcache.ErrResourceNotCached{GVK: gvk}
	}
	if err := c.Server.Use(kind); err != nil {
		return nil, c.fatal(err)
	}
	scope, err := scopeOf(kind, c.Options, c.Scheme)
	if err != nil {
		return nil, c.fatal(err)
	}
	i := newInformer(c, kind, form, scope)
	c.informers = append(slices.Clone(c.informers), i)
	slices.SortFunc(c.informers, func(a, b *Informer) int {
		return cmp.Or(cmp.Compare(a.Kind.String(), b.Kind.String()), cmp.Compare(a.form.String(), b.form.String()))
	})
	return i, nil
}

func (c *Cache) informerFor(obj runtime.Object, start bool) (*Informer, error) {
	gvk, err := apiutil.GVKForObject(obj, c.Scheme)
	if err != nil {
		return nil, err
	}
	if _, isList := obj.(client.ObjectList); isList {
		gvk.Kind = strings.TrimSuffix(gvk.Kind, "List")
	}
	return c.informer(gvk, obj, start)
}

func (c *Cache) fatal(err error) error {
	c.Fail(err)
	return err
}

// Get implements [client.Reader].
func (c *Cache) Get(ctx context.Context, key client.ObjectKey, out client.Object, _ ...client.GetOption) error {
	i, err := c.informerFor(out, !c.Options.ReaderFailOnMissingInformer)
	if err != nil {
		return err
	}
	want := apiserver.Key{Kind: i.Kind, Name: key.Name}
	if i.Kind.Namespaced {
		want.Namespace = key.Namespace
	}
	if _, covered := i.scope.in(want.Namespace); !covered {
		return fmt.Errorf("unable to get: %v because of unknown namespace for the cache", key)
	}
	i.reportStale(ctx, func(o *apiserver.Object) bool { return o.Key == want })
	stored := i.get(want)
	if stored == nil {
		return apierrors.NewNotFound(schema.GroupResource{Group: i.Kind.Group, Resource: i.Kind.Kind}, key.Name)
	}
	reflect.ValueOf(out).Elem().Set(reflect.ValueOf(i.copyOf(stored)).Elem())
	return nil
}

// List implements [client.Reader]. The items are in the order of their names.
func (c *Cache) List(ctx context.Context, out client.ObjectList, opts ...client.ListOption) error {
	i, err := c.informerFor(out, !c.Options.ReaderFailOnMissingInformer)
	if err != nil {
		return err
	}
	options := (&client.ListOptions{}).ApplyOptions(opts)
	if options.Continue != "" {
		return errors.New("continue list option is not supported by the cache")
	}
	if _, covered := i.scope.in(options.Namespace); !covered && options.Namespace != "" {
		return fmt.Errorf("unable to list: %v because of unknown namespace for the cache", options.Namespace)
	}
	found, matches, err := i.search(options)
	if err != nil {
		return err
	}
	i.reportStale(ctx, func(o *apiserver.Object) bool { return matches(i.decode(o)) })
	if options.Limit > 0 {
		found = found[:min(len(found), int(options.Limit))]
	}
	items := make([]runtime.Object, len(found))
	for n, o := range found {
		items[n] = i.copyOf(o)
	}
	out.SetContinue("continue-not-supported")
	return meta.SetList(out, items)
}

// GetInformer implements [crcache.Cache].
func (c *Cache) GetInformer(_ context.Context, obj client.Object, _ ...crcache.InformerGetOption) (crcache.Informer, error) {
	i, err := c.informerFor(obj, true)
	if err != nil {
		return nil, c.fatal(fmt.Errorf("cannot watch %T: %w. A custom resource needs both Test.Scheme and Test.CRDs", obj, err))
	}
	return i, nil
}

// GetInformerForKind implements [crcache.Cache].
func (c *Cache) GetInformerForKind(_ context.Context, gvk schema.GroupVersionKind, _ ...crcache.InformerGetOption) (crcache.Informer, error) {
	i, err := c.informer(gvk, nil, true)
	if err != nil {
		return nil, err
	}
	return i, nil
}

// IndexField implements [client.FieldIndexer].
func (c *Cache) IndexField(ctx context.Context, obj client.Object, field string, extract client.IndexerFunc) error {
	i, err := c.GetInformer(ctx, obj)
	if err != nil {
		return err
	}
	return i.AddIndexers(toolscache.Indexers{fieldIndex + field: func(o any) ([]string, error) { return extract(o.(client.Object)), nil }})
}

// RemoveInformer implements [crcache.Cache].
func (c *Cache) RemoveInformer(context.Context, client.Object) error {
	return c.fatal(apiserver.NotModelled("the removal of an informer"))
}

// Start implements [crcache.Cache].
func (*Cache) Start(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

// WaitForCacheSync implements [crcache.Cache].
func (*Cache) WaitForCacheSync(context.Context) bool { return true }
