// Package cache is controller-runtime's own cache, with informers that learn of a change only when told to.
package cache

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	crcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/settle/settle/settletest/internal/apiserver"
)

// A Cache is one process's view of one server. Set the fields from Server on, and then call [Cache.Open].
type Cache struct {
	crcache.Cache

	Server  *apiserver.Server
	Catalog *apiserver.Catalog
	Scheme  *runtime.Scheme
	Synced  Synced
	// Started is done once a real manager would have started its cache. Until then, reads fail.
	Started context.Context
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

// Open starts the cache, which runs until ctx ends. Options gives the namespaces, selectors and transforms.
func (c *Cache) Open(ctx context.Context, config *rest.Config, options crcache.Options) (err error) {
	options.Scheme, options.Mapper, options.NewInformer = c.Scheme, c.Catalog.Mapper, c.newInformer
	options.HTTPClient = &http.Client{Transport: catcher{}}
	if c.Cache, err = crcache.New(config, options); err != nil {
		return err
	}
	go func() { _ = c.Cache.Start(ctx) }() // Only a second start fails.
	c.Cache.WaitForCacheSync(ctx)
	return nil
}

// WaitForCacheSync waits for the start too.
func (c *Cache) WaitForCacheSync(ctx context.Context) bool {
	select {
	case <-c.Started.Done():
		return c.Cache.WaitForCacheSync(ctx)
	case <-ctx.Done():
		return false
	}
}

// Start only waits, since the cache runs already.
func (*Cache) Start(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

// Informers returns the informers in use, in an order that does not depend on who started them first.
// There is one for each of the typed, unstructured and metadata forms of a kind, in each namespace that the options name.
func (c *Cache) Informers() []*Informer {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.informers
}

func (c *Cache) add(i *Informer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.informers = append(slices.Clone(c.informers), i)
	slices.SortFunc(c.informers, func(a, b *Informer) int {
		return cmp.Or(cmp.Compare(a.Kind.String(), b.Kind.String()), cmp.Compare(a.form.String(), b.form.String()), cmp.Compare(a.url, b.url))
	})
}

func (c *Cache) fatal(err error) error {
	c.Fail(err)
	return err
}

// Get implements [client.Reader].
func (c *Cache) Get(ctx context.Context, key client.ObjectKey, out client.Object, opts ...client.GetOption) error {
	if c.Started.Err() == nil {
		return &crcache.ErrCacheNotStarted{}
	}
	err := c.Cache.Get(ctx, key, out, opts...)
	c.reportStale(ctx, out, "", func(i *Informer, o *apiserver.Object) bool {
		return o.Key.Name == key.Name && (o.Key.Namespace == key.Namespace || !i.Kind.Namespaced)
	})
	return err
}

// List implements [client.Reader]. The items are in the order of their names.
func (c *Cache) List(ctx context.Context, out client.ObjectList, opts ...client.ListOption) error {
	if c.Started.Err() == nil {
		return &crcache.ErrCacheNotStarted{}
	}
	options := (&client.ListOptions{}).ApplyOptions(opts)
	limit := int(options.Limit)
	options.Limit = 0 // The real cache would pick the items at random.
	if err := c.Cache.List(ctx, out, options); err != nil {
		return err
	}
	c.reportStale(ctx, out, "List", func(i *Informer, o *apiserver.Object) bool { return i.lists(options, i.decode(o)) })
	items, _ := meta.ExtractList(out) // The real cache has just set them.
	if items = byName(items); limit > 0 {
		items = items[:min(len(items), limit)]
	}
	return meta.SetList(out, items)
}

func byName[T any](objects []T) []T {
	slices.SortFunc(objects, func(a, b T) int {
		x, y := any(a).(client.Object), any(b).(client.Object)
		return cmp.Or(cmp.Compare(x.GetNamespace(), y.GetNamespace()), cmp.Compare(x.GetName(), y.GetName()))
	})
	return objects
}

// reportStale reports the oldest pending change to an object that a read
// asked about. Suffix is what the names of out's kind and Go type have if it is a list.
func (c *Cache) reportStale(ctx context.Context, out runtime.Object, suffix string, asked func(*Informer, *apiserver.Object) bool) {
	gvk, _ := apiutil.GVKForObject(out, c.Scheme) // The read reports the error.
	gvk.Kind = strings.TrimSuffix(gvk.Kind, suffix)
	for _, i := range c.Informers() {
		if i.Kind.GroupVersionKind != gvk || i.form.Name()+suffix != reflect.TypeOf(out).Elem().Name() {
			continue
		}
		for _, change := range i.Pending() {
			if change.Old != nil && asked(i, change.Old) || change.New != nil && asked(i, change.New) {
				c.Stale(ctx, change)
				return
			}
		}
	}
}

// storeless hides an informer's store from the operator, since the version that the store reports is not kept up to date.
type storeless struct{ crcache.Informer }

// GetInformer implements [crcache.Cache].
func (c *Cache) GetInformer(ctx context.Context, obj client.Object, opts ...crcache.InformerGetOption) (crcache.Informer, error) {
	i, err := c.Cache.GetInformer(ctx, obj, opts...)
	if err != nil {
		return nil, c.fatal(fmt.Errorf("cannot watch %T: %w. A custom resource needs both Test.Scheme and Test.CRDs", obj, err))
	}
	return storeless{i}, nil
}

// GetInformerForKind implements [crcache.Cache].
func (c *Cache) GetInformerForKind(ctx context.Context, gvk schema.GroupVersionKind, opts ...crcache.InformerGetOption) (crcache.Informer, error) {
	i, err := c.Cache.GetInformerForKind(ctx, gvk, opts...)
	if err != nil {
		return nil, err
	}
	return storeless{i}, nil
}

// IndexField implements [client.FieldIndexer].
func (c *Cache) IndexField(ctx context.Context, obj client.Object, field string, extract client.IndexerFunc) error {
	if _, err := c.GetInformer(ctx, obj); err != nil {
		return err
	}
	return c.Cache.IndexField(ctx, obj, field, extract)
}

// RemoveInformer implements [crcache.Cache].
func (c *Cache) RemoveInformer(context.Context, client.Object) error {
	return c.fatal(apiserver.NotModelled("the removal of an informer"))
}
