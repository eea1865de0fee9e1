package consistency

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/settle/settle/internal/keyhash"
	"github.com/settle/settle/internal/object"
	"github.com/settle/settle/internal/times"
)

// Sign says how a rewind was noticed.
type Sign string

const (
	// SignCacheFell is a cache whose version went down, as after a relist.
	SignCacheFell Sign = "CacheFell"
	// SignCreateBehind is a create whose version was not above one known before it.
	SignCreateBehind Sign = "CreateBehind"
	// SignListBehind is a live list whose version was below one known before it.
	SignListBehind Sign = "ListBehind"
)

// Rewind reports that a cluster went back in time, as after an etcd restore.
// Any of its caches may be wrong for good, not only the one that showed it.
type Rewind struct {
	// Cache is where the first sign showed.
	Cache Cache
	Sign  Sign
	// From is a version that the cluster had reached, and To the one it showed later.
	From, To string
	// At is when the store noticed.
	At time.Time
	// Token is what [Store.Token] returns for this rewind.
	Token string
}

// beforeCall is what the store knew just before a call to the server. Only that
// may be compared with the answer. A version learned during the call can be newer
// than the answer without any rewind.
type beforeCall struct {
	cluster string
	resets  int64
	reached version
	// registered is whether any cache holds the resource.
	registered bool
}

func (s *Store) beforeCall(cache Cache) beforeCall {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := beforeCall{cluster: cache.Cluster, resets: s.resets[cache.Cluster]}
	if res := s.resources[cache.allNamespaces()]; res != nil {
		if reg := res.cacheFor(cache.Namespace); reg != nil {
			s.readVersion(reg)
		} else {
			for _, reg := range slices.SortedFunc(maps.Values(res.caches), compareCaches) {
				s.readVersion(reg)
			}
		}
		before.reached, before.registered = res.reached, true
	}
	return before
}

func (s *Store) resetSince(before beforeCall) bool { return s.resets[before.cluster] != before.resets }

// Probe looks for a rewind, and reports whether the cache's cluster has one that
// awaits [Store.Reset]. It reads the cache's version and then makes the call. The
// call must list the cache's resource from the API server itself, with no resource
// version, and best with a limit of 1. A list that fails or has no version proves
// nothing. The error is the call's, or says that the call is nil or the resource
// not registered.
//
// Probe every few seconds, since the sign fades once the restored cluster has
// made up the lost revisions. One resource for each cluster is enough, and the
// busiest is the best.
func (s *Store) Probe(cache Cache, call func() (metav1.ListInterface, error)) (rewound bool, err error) {
	if call == nil {
		return false, errNoCall()
	}
	if s.disabled {
		return false, nil
	}
	before := s.beforeCall(cache)
	if !before.registered {
		return false, fmt.Errorf("cache: none is registered for %s, so a list has nothing to be compared with; call Register first", cache)
	}
	list, err := call()
	var live version
	if err == nil && !object.IsNil(list) {
		live = parseVersion(list.GetResourceVersion())
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if live != "" && live.before(before.reached) && !s.resetSince(before) {
		s.noteRewind(cache, SignListBehind, before.reached, live)
	}
	_, rewound = s.open[cache.Cluster]
	return rewound, err
}

// noteRewind records a rewind. Until the next Reset, further signs in that cluster
// count as the same rewind.
func (s *Store) noteRewind(cache Cache, sign Sign, from, to version) {
	if _, open := s.open[cache.Cluster]; open {
		return
	}
	s.rewinds++
	now := s.clock.Now().UTC()
	// The count tells rewinds apart within a process, and the time and the
	// versions tell them apart across processes.
	sum := keyhash.Sum(cache.Cluster, string(from), string(to), times.Format(now), strconv.FormatInt(s.rewinds, 10))
	token := fmt.Sprintf("rewind-%s-%016x", now.Format("20060102T150405Z"), sum)
	s.tokens[cache.Cluster] = token
	s.open[cache.Cluster] = Rewind{Cache: cache, Sign: sign, From: string(from), To: string(to), At: now, Token: token}
}

func (s *Store) openRewinds() []Rewind {
	return slices.SortedFunc(maps.Values(s.open), func(a, b Rewind) int { return a.Cache.compare(b.Cache) })
}

// Rewinds returns the rewinds that await [Store.Reset], sorted by cluster.
func (s *Store) Rewinds() []Rewind {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.openRewinds()
}

// Token names the cluster's latest rewind, for package recovery. It stays the
// same through [Store.Reset], until the next rewind. It is empty if this store
// has seen none, which recovery takes as "nothing new".
func (s *Store) Token(cluster string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tokens[cluster]
}

// Reset ends a cluster's rewind, and forgets its versions and the writes that
// wait for them. Call it after you have rebuilt every cache of that cluster and
// registered the new sources. If a cache from before the rewind is still
// registered, the next sign opens another rewind.
func (s *Store) Reset(cluster string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, cluster)
	s.resets[cluster]++
	for _, reg := range s.sortedCaches() {
		if reg.cache.Cluster == cluster {
			reg.highest, reg.resource.reached = "", ""
		}
	}
	s.forgetAll(func(w *pending) bool { return w.cache.Cluster == cluster })
}
