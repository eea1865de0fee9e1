package adapter

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// Members holds any number of clusters, which may join, leave and change their credentials while
// a manager runs. Pass it to WatchesRawSource of the one controller that delivers to them. The
// zero value is empty, and it is safe for concurrent use.
type Members struct {
	// Shard, if set, selects by their labels the members that this replica delivers to. Set it before any other use.
	// The selector of exactly one replica must match a member with no labels, as "!shard" does. That
	// replica also serves the owners whose member has left.
	Shard labels.Selector

	mu sync.Mutex
	// all also has a seat for each name that was asked for, and is no member.
	all map[string]*seat
	// ctx and queue are those of the controller, or nil if none has started us.
	ctx   context.Context
	queue workqueue.TypedInterface[reconcile.Request]
	// loaded is nil without a provider, and otherwise closed once that has listed its members.
	loaded chan struct{}
	// listeners has a chan struct{} for each source of Wakes.
	listeners sync.Map
}

// Member is one of the [Members]. Do not change its labels.
type Member struct {
	Name    string
	Labels  map[string]string
	Cluster *Cluster
}

// A seat outlasts its member, so that the owners which wait there are woken when it returns.
type seat struct {
	Member
	present bool
	// config is nil if there is none to use, and err then says why.
	config *rest.Config
	err    error
	// origin identifies the kubeconfig in a Secret, and is empty for a member that was Set.
	origin string
	// complain is for the connection.
	complain func(error)
}

var errNoMember = errors.New("it is not a member")

// Set adds a member, or replaces the one of that name, which stops its watches and wakes its owners.
// With the same config as before, by its address in memory, only the labels change.
func (m *Members) Set(name string, memberLabels map[string]string, config *rest.Config) error {
	if name == "" || config == nil {
		return errors.New("a member needs a name and a config")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.put(seat{Member: Member{Name: name, Labels: maps.Clone(memberLabels)}, present: true, config: config})
}

// Remove stops a member's watches, and wakes its owners. It deletes nothing in the cluster.
func (m *Members) Remove(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.remove(name)
}

// remove also drops the empty seats at which nobody waits, so that they do not pile up.
func (m *Members) remove(name string) {
	if old := m.all[name]; old != nil && old.present {
		maps.DeleteFunc(m.all, func(_ string, s *seat) bool { return !s.present && !s.Cluster.hasOwners() })
	}
	_ = m.put(seat{Member: Member{Name: name}, err: errNoMember}) // Only a config can be bad.
}

// put seats a member. If its config cannot be used, it returns why, and the member is unreachable.
func (m *Members) put(next seat) (err error) {
	old := m.all[next.Name]
	if m.all == nil {
		m.all = map[string]*seat{}
	}
	elsewhere := m.Shard != nil && !m.Shard.Matches(labels.Set(next.Labels))
	if old == nil {
		next.Cluster = &Cluster{name: next.Name, changed: m.announce, owners: map[client.ObjectKey]bool{}, ctx: m.ctx, queue: m.queue}
	} else {
		next.Cluster = old.Cluster
	}
	if old == nil || old.config != next.config || !errors.Is(old.err, next.err) || next.Cluster.connection().elsewhere != elsewhere {
		var conn *connection
		if next.config != nil {
			conn, err = connect(next.Name, next.config)
		}
		if err != nil {
			next.config, next.err = nil, err
		}
		if conn != nil {
			conn.complain = next.complain
		} else {
			conn = failing(next.Name, fmt.Errorf("the cluster %s cannot be used: %w", next.Name, next.err))
		}
		conn.elsewhere = elsewhere
		next.Cluster.use(conn)
	}
	m.all[next.Name] = &next
	if wasPresent := old != nil && old.present; wasPresent != next.present || wasPresent && !maps.Equal(old.Labels, next.Labels) {
		m.announce()
	}
	return err
}

// Get returns a member. If there is none of that name, it reports false, and returns one whose
// cluster is unreachable until such a member joins. You can pass that to Deliver all the same.
func (m *Members) Get(name string) (_ Member, present bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.all[name] == nil {
		m.remove(name)
	}
	return m.all[name].Member, m.all[name].present
}

// Select returns the members whose labels match, in every shard, sorted by name.
func (m *Members) Select(selector labels.Selector) (found []Member) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, s := range m.all {
		if s.present && selector.Matches(labels.Set(s.Labels)) {
			found = append(found, s.Member)
		}
	}
	slices.SortFunc(found, func(a, b Member) int { return strings.Compare(a.Name, b.Name) })
	return found
}

// String names the members in a controller's log.
func (m *Members) String() string { return "the members" }

// Start makes the members a source of events. Their controller calls it.
func (m *Members) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.ctx, m.queue = ctx, queue
	for _, s := range m.all {
		s.Cluster.start(ctx, queue)
	}
	exportClusters(ctx, m.served)
	go probe(ctx, m.served)
	return nil
}

// WaitForSync keeps a controller from reconciling until the members are known. Their controller calls it.
func (m *Members) WaitForSync(ctx context.Context) error {
	m.mu.Lock()
	loaded := m.loaded
	m.mu.Unlock()
	if loaded == nil {
		return nil
	}
	select {
	case <-loaded:
	case <-ctx.Done():
		if !errors.Is(ctx.Err(), context.Canceled) {
			return errors.New("the kubeconfig Secrets could not be listed; the controller needs the rights to list and watch Secrets in their namespaces")
		}
	}
	return nil
}

func (m *Members) clusters() (all []*Cluster) {
	for _, member := range m.Select(labels.Everything()) {
		all = append(all, member.Cluster)
	}
	return all
}

func (m *Members) served() []*Cluster {
	return slices.DeleteFunc(m.clusters(), func(c *Cluster) bool { return c.connection().elsewhere })
}

func probe(ctx context.Context, clusters func() []*Cluster) {
	wait.Until(func() {
		for _, c := range clusters() {
			c.connection().link.ask(probeInterval)
		}
	}, probeInterval, ctx.Done())
}

// announce takes no lock, so it may be called with one or without.
func (m *Members) announce() {
	for listener := range m.listeners.Range {
		select {
		case listener.(chan struct{}) <- struct{}{}:
		default:
		}
	}
}

// Wakes returns a source for the controller of parents that choose their targets among the members. It
// reconciles all the objects of a kind when a member joins, leaves, gets other labels, or begins or ceases to answer.
func (m *Members) Wakes(mgr manager.Manager, parents client.ObjectList) source.Source {
	return parentSource{m, mgr.GetCache(), parents}
}

type parentSource struct {
	*Members
	cache   client.Reader
	parents client.ObjectList
}

func (s parentSource) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	news := make(chan struct{}, 1)
	s.listeners.Store(news, true)
	go probe(ctx, s.clusters)
	go func() {
		defer s.listeners.Delete(news)
		for {
			select {
			case <-ctx.Done():
				return
			case <-news:
			}
			parents := s.parents.DeepCopyObject().(client.ObjectList)
			if err := s.cache.List(ctx, parents, client.UnsafeDisableDeepCopy); err != nil && ctx.Err() == nil {
				log.Log.Error(err, "Could not wake the parents for a change of the members")
			}
			for _, parent := range itemsOf(parents) {
				queue.Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(parent)})
			}
		}
	}()
	return nil
}
