package consistency

import "k8s.io/apimachinery/pkg/types"

// byCache is an index of the pending writes by cache. With it, a controller with
// thousands of caches can replace or drop one without looking at the writes to all
// the others.
//
// Most stores never change their caches, and must not pay for an index at each
// write. So it is built when it is first needed, and dropped once it has taken in
// more writes than it was built from.
type byCache struct {
	// refs may list a write twice, or one that is finished. It is nil while
	// there is no index.
	refs map[Cache][]writeRef
	// room is how many more writes the index takes.
	room int
}

// writeRef says where a pending write is kept.
type writeRef struct {
	owner types.NamespacedName
	write identity
}

// add lists a write under each cache by which it may be looked up: its own, the
// cache of all namespaces, and its whole cluster.
func (b *byCache) add(owner types.NamespacedName, write identity) {
	at, cache := writeRef{owner, write}, write.cache
	if cache.Namespace != "" {
		b.refs[cache] = append(b.refs[cache], at)
		cache.Namespace = ""
	}
	b.refs[cache] = append(b.refs[cache], at)
	cluster := Cache{Cluster: cache.Cluster}
	b.refs[cluster] = append(b.refs[cluster], at)
}

// note keeps the index, if there is one, in step with a new write.
func (b *byCache) note(owner types.NamespacedName, write *identity) {
	if b.room == 0 {
		b.refs = nil
		return
	}
	b.room--
	b.add(owner, *write)
}

// filterWrites calls keep for each pending write to a cache, and forgets those for which
// it returns false. A cache with no namespace stands for all namespaces, and one
// with no resource for its whole cluster.
func (s *Store) filterWrites(cache Cache, keep func(*pending) bool) {
	if len(s.owners) == 0 {
		return
	}
	if s.byCache.refs == nil {
		s.byCache = byCache{refs: map[Cache][]writeRef{}}
		for owner, r := range s.owners {
			for i := range r.writes {
				s.byCache.add(owner, r.writes[i].identity)
			}
			s.byCache.room += len(r.writes)
		}
	}
	var kept []writeRef
	for _, at := range s.byCache.refs[cache] {
		r := s.owners[at.owner]
		if r == nil {
			continue
		}
		switch i := r.find(&at.write); {
		case i < 0:
		case keep(&r.writes[i]):
			kept = append(kept, at)
		default:
			r.remove(i)
			s.release(at.owner, r)
		}
	}
	s.byCache.refs[cache] = kept
	if kept == nil {
		delete(s.byCache.refs, cache)
	}
	s.compact()
}
