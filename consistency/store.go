package consistency

import (
	"maps"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle"
	"github.com/settle/settle/internal/input"
	"github.com/settle/settle/internal/object"
	"github.com/settle/settle/internal/times"
)

// Owner is the object whose reconcile makes a write.
type Owner struct {
	Namespace, Name string
	// UID tells an owner from an earlier one of the same name. Where it is not
	// known, as before the first read of a reconcile, leave it empty to mean
	// every owner of that name.
	UID types.UID
}

// OwnerOf returns the identity of obj, with its UID. It is the zero Owner for nil.
func OwnerOf(obj metav1.Object) Owner {
	if object.IsNil(obj) {
		return Owner{}
	}
	return Owner{Namespace: obj.GetNamespace(), Name: obj.GetName(), UID: obj.GetUID()}
}

func (o Owner) key() types.NamespacedName {
	return types.NamespacedName{Namespace: o.Namespace, Name: o.Name}
}

// Store remembers the writes of one controller until its caches show them. It
// is safe for concurrent use, and no method waits for a cache.
type Store struct {
	// These are the policy, with its defaults filled in.
	disabled                                        bool
	timeout, initialRetry, maxRetry, unknownOutcome time.Duration
	clock                                           settle.Clock

	mu sync.Mutex
	// resources is keyed by the cache of all namespaces, whether or not that is registered.
	resources map[Cache]*resourceState
	// owners has the pending writes of all owners of each name.
	owners map[types.NamespacedName][]pending
	// peak is the most owners that the map has held since it was made.
	peak int
	// sweepAt is the number of owners at which the next write sweeps.
	sweepAt int
	// spare is an emptied slice with room for one write, which saves most writes an
	// allocation.
	spare []pending
	// open has the rewinds that await a Reset, and tokens and resets outlast one. Each
	// is keyed by cluster.
	open   map[string]Rewind
	tokens map[string]string
	resets map[string]int64
	// These are the counters of Stats.
	skips, rewinds, presumed int64
}

// fewOwners is a number of owners too small to be worth sweeping or compacting.
const fewOwners = 256

// New returns an empty store. Give each controller its own.
func New(policy Policy, clock settle.Clock) (*Store, error) {
	if err := input.Check(field.NewPath("policy"), policy, clock); err != nil {
		return nil, err
	}
	return &Store{
		disabled:       policy.Disabled,
		timeout:        times.Or(policy.Timeout, DefaultTimeout),
		initialRetry:   times.Or(policy.InitialRetryDelay, defaultInitialRetryDelay),
		maxRetry:       times.Or(policy.MaxRetryDelay, defaultMaxRetryDelay),
		unknownOutcome: times.Or(policy.UnknownOutcomeWait, defaultUnknownOutcomeWait),
		clock:          clock,
		resources:      map[Cache]*resourceState{},
		owners:         map[types.NamespacedName][]pending{},
		sweepAt:        fewOwners,
		open:           map[string]Rewind{},
		tokens:         map[string]string{},
		resets:         map[string]int64{},
	}, nil
}

// Clear forgets an owner's writes. Call it when the owner is gone, or to give
// up a wait that has [TimedOut]. With a UID it spares other owners of the same
// name; without one it clears them all.
func (s *Store) Clear(owner Owner) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget(owner.key(), func(w *pending) bool { return owner.UID == "" || w.owner == owner.UID })
	s.compact()
}

// Sweep forgets every write that its cache now shows, whether or not its owner
// is ever checked or cleared again, and looks at every cache for a fall in its
// version. The store sweeps by itself as it grows; call Sweep now and then so
// that an idle store lets go too.
func (s *Store) Sweep() {
	if s.disabled {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sweep()
}

func (s *Store) sweep() {
	caches := s.sortedCaches()
	for _, reg := range caches {
		s.readVersion(reg)
	}
	now := s.clock.Now()
	s.forgetAll(func(w *pending) bool { return s.examine(w) == ReasonCaughtUp || s.expire(w, now) })
	s.sweepAt = max(2*len(s.owners), len(caches), fewOwners)
}

// forget removes the finished writes of an owner's name, and the name once none is
// left. The function may change a write that it keeps.
func (s *Store) forget(key types.NamespacedName, finished func(*pending) bool) {
	writes := s.owners[key]
	kept := writes[:0]
	for i := range writes {
		if !finished(&writes[i]) {
			kept = append(kept, writes[i])
		}
	}
	clear(writes[len(kept):])
	if len(kept) > 0 {
		s.owners[key] = kept
		return
	}
	delete(s.owners, key)
	if cap(kept) == 1 {
		s.spare = kept
	}
}

func (s *Store) forgetAll(finished func(*pending) bool) {
	for key := range s.owners {
		s.forget(key, finished)
	}
	s.compact()
}

// compact replaces the map of owners once most of it is empty, since a Go map
// never gives memory back by itself.
func (s *Store) compact() {
	if s.peak <= fewOwners || len(s.owners) > s.peak/8 {
		return
	}
	owners := make(map[types.NamespacedName][]pending, len(s.owners))
	maps.Copy(owners, s.owners)
	s.owners, s.peak, s.sweepAt = owners, len(owners), max(2*len(owners), fewOwners)
}
