package cache

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/settle/settle/settletest/internal/apiserver"
)

// An Informer holds the objects of one kind, and calls handlers when they change.
type Informer struct {
	Synced
	idle
	// Feed holds the changes that the informer has yet to learn of.
	*apiserver.Feed
	Kind *apiserver.Kind
	// StartedBehind is set if its first list was out of date.
	StartedBehind bool

	cache  *Cache
	source toolscache.ListerWatcher
	// form is the Go type of the objects, and url is what the source watches.
	form      reflect.Type
	url       string
	transform toolscache.TransformFunc

	mu       sync.Mutex
	handlers []*registration
}

// idle is a real informer that never runs, and lends its store. It is one level down so that the methods of Synced hide its own.
type idle struct{ toolscache.SharedIndexInformer }

func (c *Cache) newInformer(source toolscache.ListerWatcher, like runtime.Object, _ time.Duration, by toolscache.Indexers) toolscache.SharedIndexInformer {
	lender := toolscache.NewSharedIndexInformer(source, like, 0, by)
	return &Informer{Synced: c.Synced, idle: idle{lender}, cache: c, source: source, form: reflect.TypeOf(like).Elem()}
}

// A catcher is the transport of an informer's source. It sends nothing, and returns each request as the error.
type catcher struct{ *http.Request }

func (catcher) RoundTrip(r *http.Request) (*http.Response, error) { return nil, catcher{r} }
func (catcher) Error() string                                     { return "the request was caught" }

// SetTransform also fills the informer, since it is the last call that controller-runtime makes to set one up.
// The request with which the source would watch gives the kind, the namespace and the selectors.
func (i *Informer) SetTransform(transform toolscache.TransformFunc) error {
	var caught catcher
	if _, err := toolscache.ToWatcherWithContext(i.source).WatchWithContext(context.Background(), metav1.ListOptions{}); !errors.As(err, &caught) {
		return err
	}
	r, err := i.cache.Catalog.Parse(caught.Request)
	if err == nil {
		i.Feed, err = i.cache.Server.Follow(r)
	}
	if err != nil {
		return i.cache.fatal(err)
	}
	i.Kind, i.url, i.transform = r.Key.Kind, caught.URL.String(), transform
	changes := len(i.Pending())
	known := max(0, changes-i.cache.Behind(i.Kind))
	i.learn(known)
	i.StartedBehind = known < changes
	i.cache.add(i)
	return nil
}

// RunWithContext has nothing to do.
func (*Informer) RunWithContext(context.Context) {}

// Deliver learns of the oldest pending change.
func (i *Informer) Deliver() {
	change := i.Take(1)[0]
	before, after := i.set(change.Key, change.New)
	if after == nil {
		before = i.decode(change.Last())
	}
	i.notify(before, after)
}

// Relist learns of all pending changes at once, as after a broken watch. Handlers see
// only the net change, so an object that was deleted and made again looks updated.
func (i *Informer) Relist() { i.learn(len(i.Pending())) }

// learn learns of the oldest n pending changes at once.
func (i *Informer) learn(n int) {
	last := map[apiserver.Key]*apiserver.Object{}
	for _, change := range i.Take(n) {
		last[change.Key] = change.New
	}
	for _, key := range slices.SortedFunc(maps.Keys(last), apiserver.Key.Compare) {
		switch before, after := i.set(key, last[key]); {
		case after != nil:
			i.notify(before, after)
		case before != nil:
			i.notify(toolscache.DeletedFinalStateUnknown{Key: key.Path(), Obj: before}, nil)
		}
	}
}

// Introduce shows the stored objects to the handlers that are new, and reports whether any were.
func (i *Informer) Introduce() (found bool) {
	for _, r := range i.registrations() {
		if !r.introduced {
			r.introduced, found = true, true
			for _, o := range byName(i.GetStore().List()) {
				i.cache.Notify(func() { r.handler.OnAdd(o, true) })
			}
		}
	}
	return found
}

func (i *Informer) notify(before, after any) {
	for _, r := range i.registrations() {
		switch {
		case !r.introduced:
		case before == nil:
			i.cache.Notify(func() { r.handler.OnAdd(after, false) })
		case after == nil:
			i.cache.Notify(func() { r.handler.OnDelete(before) })
		default:
			i.cache.Notify(func() { r.handler.OnUpdate(before, after) })
		}
	}
}

func (i *Informer) set(key apiserver.Key, o *apiserver.Object) (before, after any) {
	store := i.GetStore()
	before, _, _ = store.GetByKey(key.Path()) // The store's methods fail only on what is not an object.
	if o != nil {
		after = i.decode(o)
		_ = store.Update(after)
	} else if before != nil {
		_ = store.Delete(before)
	}
	return before, after
}

func (i *Informer) decode(o *apiserver.Object) client.Object {
	out := reflect.New(i.form).Interface().(client.Object)
	if err := json.Unmarshal(o.JSON, out); err != nil {
		i.cache.Fail(fmt.Errorf("%s does not fit %T: %w", o.Key, out, err))
	}
	if i.form == i.cache.Scheme.AllKnownTypes()[i.Kind.GroupVersionKind] {
		out.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{}) // A real informer's typed objects lack it too.
	}
	if i.transform == nil {
		return out
	}
	transformed, err := i.transform(out)
	if err != nil {
		i.cache.Fail(fmt.Errorf("the transform of Test.Cache fails on %s: %w", o.Key, err))
		return out
	}
	return transformed.(client.Object)
}

// lists reports whether a list would hold an object, if the informer had it.
func (i *Informer) lists(options *client.ListOptions, o client.Object) bool {
	lacks := func(term fields.Requirement) bool {
		index := i.GetIndexer().GetIndexers()["field:"+term.Field]
		if index == nil {
			return true
		}
		values, _ := index(o) // Each begins with a namespace.
		return !slices.ContainsFunc(values, func(value string) bool { return strings.HasSuffix(value, "/"+term.Value) })
	}
	return (options.Namespace == "" || o.GetNamespace() == options.Namespace) &&
		(options.LabelSelector == nil || options.LabelSelector.Matches(labels.Set(o.GetLabels()))) &&
		(options.FieldSelector == nil || !slices.ContainsFunc(options.FieldSelector.Requirements(), lacks))
}

type registration struct {
	Synced
	handler    toolscache.ResourceEventHandler
	introduced bool
}

func (i *Informer) registrations() []*registration {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.handlers
}

// AddEventHandler adds a handler, which hears nothing before [Informer.Introduce].
func (i *Informer) AddEventHandler(handler toolscache.ResourceEventHandler) (toolscache.ResourceEventHandlerRegistration, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	r := &registration{Synced: i.Synced, handler: handler}
	i.handlers = append(i.handlers, r)
	return r, nil
}

// AddEventHandlerWithResyncPeriod refuses any period but zero.
func (i *Informer) AddEventHandlerWithResyncPeriod(handler toolscache.ResourceEventHandler, period time.Duration) (toolscache.ResourceEventHandlerRegistration, error) {
	return i.AddEventHandlerWithOptions(handler, toolscache.HandlerOptions{ResyncPeriod: &period})
}

// AddEventHandlerWithOptions refuses a resync period.
func (i *Informer) AddEventHandlerWithOptions(handler toolscache.ResourceEventHandler, options toolscache.HandlerOptions) (toolscache.ResourceEventHandlerRegistration, error) {
	if period := options.ResyncPeriod; period != nil && *period != 0 {
		return nil, i.cache.fatal(apiserver.NotModelled("the periodic resync of an informer"))
	}
	return i.AddEventHandler(handler)
}

// RemoveEventHandler stops the calls to a handler.
func (i *Informer) RemoveEventHandler(handle toolscache.ResourceEventHandlerRegistration) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.handlers = slices.DeleteFunc(slices.Clone(i.handlers), func(r *registration) bool { return r == handle })
	return nil
}
