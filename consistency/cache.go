package consistency

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/settle/settle/internal/object"
)

// Cache names one informer's store.
type Cache struct {
	// Cluster is your name for the API server. Leave it empty if there is one.
	Cluster string
	// Resource is what the cache holds.
	Resource schema.GroupResource
	// Namespace is empty for a cache of all namespaces. A write to a namespace
	// waits for that namespace's cache if one is registered, and otherwise
	// for the cache of all namespaces.
	Namespace string
}

// String returns a name for messages, such as "pods in namespace a of cluster b".
func (c Cache) String() string {
	s := c.Resource.String()
	if c.Namespace != "" {
		s += " in namespace " + c.Namespace
	}
	if c.Cluster != "" {
		s += " of cluster " + c.Cluster
	}
	return s
}

// allNamespaces returns the cache of the whole resource.
func (c Cache) allNamespaces() Cache { return Cache{Cluster: c.Cluster, Resource: c.Resource} }

func (c Cache) compare(other Cache) int {
	return cmp.Or(
		cmp.Compare(c.Cluster, other.Cluster),
		cmp.Compare(c.Resource.Group, other.Resource.Group),
		cmp.Compare(c.Resource.Resource, other.Resource.Resource),
		cmp.Compare(c.Namespace, other.Namespace),
	)
}

// Source tells how far a cache has come. From client-go v0.36 on,
// informer.GetStore() is one. For older versions there is [EventSource].
//
// The store calls a source while it holds its own lock, so a source must
// return at once and must not call the store.
type Source interface {
	// LastStoreSyncResourceVersion returns a version such that the cache shows
	// every change up to it, or "" if there is none. The informer's own
	// LastSyncResourceVersion does not qualify: it counts queued events.
	LastStoreSyncResourceVersion() string
}

// ObjectSource is a [Source] that can also look an object up, which
// [Store.Delete] needs. From client-go v0.36 on, informer.GetStore() is one.
type ObjectSource interface {
	Source
	// GetByKey returns the cached metav1.Object with the key "namespace/name",
	// or "name" if it has no namespace.
	GetByKey(key string) (item any, exists bool, err error)
}

// SourceFunc adapts a function that returns a cache's version to a [Source].
type SourceFunc func() string

// LastStoreSyncResourceVersion calls f.
func (f SourceFunc) LastStoreSyncResourceVersion() string { return f() }

// resourceState is what the store knows of one resource of one cluster. Resource
// versions can be compared only within such a pair.
type resourceState struct {
	// reached is the highest version that any cache or write has shown. A
	// server that later answers with less has gone back in time.
	reached version
	// caches is keyed by namespace.
	caches map[string]*registeredCache
}

// registeredCache is a cache with its source and its counters.
type registeredCache struct {
	cache    Cache
	resource *resourceState
	source   Source
	// highest is the highest version that this source has reported.
	highest version
	skips   int64
}

// cacheFor returns the cache that would hold a write to the namespace, or nil.
func (res *resourceState) cacheFor(namespace string) *registeredCache {
	if res == nil {
		return nil
	}
	return cmp.Or(res.caches[namespace], res.caches[""])
}

// Register tells the store where a cache's version comes from. Call it again
// when you replace the informer, at the moment you start to read from the new
// one: pending writes and counters carry over. With a nil source the cache has
// no version, and writes to it cannot be confirmed.
func (s *Store) Register(cache Cache, source Source) {
	if object.IsNil(source) {
		source = SourceFunc(func() string { return "" })
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	resource := cache.allNamespaces()
	res := cmp.Or(s.resources[resource], &resourceState{caches: map[string]*registeredCache{}})
	reg := cmp.Or(res.caches[cache.Namespace], &registeredCache{cache: cache, resource: res})
	s.resources[resource], res.caches[cache.Namespace] = res, reg
	reg.source, reg.highest = source, ""
	for _, writes := range s.owners {
		for i := range writes {
			if w := &writes[i]; w.cache.allNamespaces() == resource && res.cacheFor(w.cache.Namespace) == reg {
				w.registered, w.wasCached, w.wasUnheardOf = reg, false, false
			}
		}
	}
}

// Unregister forgets a cache that you no longer read, and the writes that wait
// for it.
func (s *Store) Unregister(cache Cache) {
	s.mu.Lock()
	defer s.mu.Unlock()
	res := s.resources[cache.allNamespaces()]
	if res == nil || res.caches[cache.Namespace] == nil {
		return
	}
	reg := res.caches[cache.Namespace]
	if delete(res.caches, cache.Namespace); len(res.caches) == 0 {
		delete(s.resources, cache.allNamespaces())
	}
	s.forgetAll(func(w *pending) bool { return w.registered == reg })
}

// readVersion reads a cache's version, and notes a rewind if it has gone down. The
// caller holds the lock, so versions are compared in the order they were read.
func (s *Store) readVersion(reg *registeredCache) version {
	reported := reg.source.LastStoreSyncResourceVersion()
	if reported == string(reg.highest) {
		return reg.highest
	}
	v := parseVersion(reported)
	switch {
	case v == "":
	case v.before(reg.highest):
		s.noteRewind(reg.cache, SignCacheFell, reg.highest, v)
	default:
		reg.highest = v
		reg.resource.reached.raise(v)
	}
	return v
}
