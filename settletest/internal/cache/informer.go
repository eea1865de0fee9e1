package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/json"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/settle/settle/settletest/internal/apiserver"
)

// fieldIndex begins the name of an index that a field selector can use.
const fieldIndex = "field:"

// An Informer holds the objects of one kind, and calls handlers when they change.
type Informer struct {
	Synced
	Kind *apiserver.Kind
	// StartedBehind is set if its first list was out of date.
	StartedBehind bool

	cache *Cache
	form  reflect.Type
	scope scope
	store toolscache.Indexer

	mu sync.Mutex
	// polled is how much of the server's log has been searched for pending changes.
	polled   int
	pending  []apiserver.Change
	handlers []*registration
}

func newInformer(c *Cache, kind *apiserver.Kind, form reflect.Type, scope scope) *Informer {
	i := &Informer{Synced: c.Synced, Kind: kind, cache: c, form: form, scope: scope, store: toolscache.NewIndexer(toolscache.MetaNamespaceKeyFunc, toolscache.Indexers{})}
	changes := i.Pending()
	known := max(0, len(changes)-c.Behind(kind))
	for key, o := range merge(changes[:known]) {
		i.set(key, o)
	}
	i.pending, i.StartedBehind = changes[known:], known < len(changes)
	return i
}

// merge returns how each object stands after some changes.
func merge(changes []apiserver.Change) map[apiserver.Key]*apiserver.Object {
	last := map[apiserver.Key]*apiserver.Object{}
	for _, change := range changes {
		last[change.Key] = change.New
	}
	return last
}

// Pending returns the changes that the informer has yet to learn of.
func (i *Informer) Pending() []apiserver.Change {
	i.mu.Lock()
	defer i.mu.Unlock()
	log := i.cache.Server.Log()
	for _, change := range log[i.polled:] {
		if change.Key.Kind != i.Kind {
			continue
		}
		if change = i.scope.view(change); change.Old != nil || change.New != nil {
			i.pending = append(i.pending, change)
		}
	}
	i.polled = len(log)
	return i.pending
}

func (i *Informer) take(n int) []apiserver.Change {
	i.mu.Lock()
	defer i.mu.Unlock()
	taken := i.pending[:n]
	i.pending = i.pending[n:]
	return taken
}

// Deliver learns of the oldest pending change.
func (i *Informer) Deliver() {
	change := i.take(1)[0]
	before, after := i.set(change.Key, change.New)
	if after == nil {
		last := before.DeepCopyObject().(client.Object)
		last.SetResourceVersion(fmt.Sprint(change.Revision))
		i.notify(last, nil)
		return
	}
	i.notify(before, after)
}

// Relist learns of all pending changes at once, as after a broken watch. Handlers see
// only the net change, so an object that was deleted and made again looks updated.
func (i *Informer) Relist() {
	last := merge(i.take(len(i.Pending())))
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
func (i *Informer) Introduce() bool {
	found := false
	for _, r := range i.registrations() {
		if !r.introduced {
			r.introduced, found = true, true
			for _, o := range byName(i.store.List()) {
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

func (i *Informer) get(key apiserver.Key) client.Object {
	stored, _, _ := i.store.GetByKey(key.Path()) // The store's methods fail only on what is not an object.
	o, _ := stored.(client.Object)
	return o
}

func (i *Informer) set(key apiserver.Key, o *apiserver.Object) (before, after client.Object) {
	before = i.get(key)
	if o != nil {
		after = i.decode(o)
		_ = i.store.Update(after)
	} else if before != nil {
		_ = i.store.Delete(before)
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
	share, _ := i.scope.in(o.Key.Namespace)
	if share.transform == nil {
		return out
	}
	transformed, err := share.transform(out)
	if err != nil {
		i.cache.Fail(fmt.Errorf("the transform of Test.Cache fails on %s: %w", o.Key, err))
		return out
	}
	return transformed.(client.Object)
}

func (i *Informer) copyOf(o client.Object) runtime.Object {
	out := o.DeepCopyObject()
	out.GetObjectKind().SetGroupVersionKind(i.Kind.GroupVersionKind)
	return out
}

// search returns the stored objects that a list selects, and the test that they passed.
func (i *Informer) search(options *client.ListOptions) (found []client.Object, matches func(client.Object) bool, err error) {
	var terms fields.Requirements
	if options.FieldSelector != nil {
		terms = options.FieldSelector.Requirements()
	}
	indexers := i.store.GetIndexers()
	for _, term := range terms {
		if term.Operator == selection.NotEquals {
			return nil, nil, errors.New("non-exact field matches are not supported by the cache")
		}
		if indexers[fieldIndex+term.Field] == nil {
			return nil, nil, fmt.Errorf("index with name %s%s does not exist", fieldIndex, term.Field)
		}
	}
	matches = func(o client.Object) bool {
		return (options.Namespace == "" || o.GetNamespace() == options.Namespace) &&
			(options.LabelSelector == nil || options.LabelSelector.Matches(labels.Set(o.GetLabels()))) &&
			!slices.ContainsFunc(terms, func(term fields.Requirement) bool {
				values, _ := indexers[fieldIndex+term.Field](o)
				return !slices.Contains(values, term.Value)
			})
	}
	var candidates []any
	if len(terms) == 0 {
		candidates = i.store.List()
	} else {
		candidates, err = i.store.ByIndex(fieldIndex+terms[0].Field, terms[0].Value)
	}
	return byName(slices.DeleteFunc(candidates, func(o any) bool { return !matches(o.(client.Object)) })), matches, err
}

func byName(stored []any) []client.Object {
	objects := make([]client.Object, len(stored))
	for n, o := range stored {
		objects[n] = o.(client.Object)
	}
	slices.SortFunc(objects, func(a, b client.Object) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return objects
}

// reportStale reports the oldest pending change to an object that a read asked about.
func (i *Informer) reportStale(ctx context.Context, asked func(*apiserver.Object) bool) {
	for _, change := range i.Pending() {
		if change.Old != nil && asked(change.Old) || change.New != nil && asked(change.New) {
			i.cache.Stale(ctx, change)
			return
		}
	}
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

// AddIndexers indexes the stored objects, and those to come.
func (i *Informer) AddIndexers(indexers toolscache.Indexers) error {
	return i.store.AddIndexers(indexers)
}

// IsStopped is always false.
func (*Informer) IsStopped() bool { return false }
