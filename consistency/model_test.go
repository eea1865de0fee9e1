package consistency_test

import (
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/settle/settle"
	"github.com/settle/settle/consistency"
	"github.com/settle/settle/internal/testing/laws"
	"github.com/settle/settle/internal/text"
)

// server keeps the objects as they were at every revision. Revision 0 is unused.
type server struct {
	revisions []map[string]*metav1.ObjectMeta
}

func (s *server) revision() int { return len(s.revisions) - 1 }

func (s *server) get(key string) *metav1.ObjectMeta { return s.revisions[s.revision()][key] }

// put stores obj at a new revision, or removes the key if obj is nil.
func (s *server) put(key string, obj *metav1.ObjectMeta) {
	objects := maps.Clone(s.revisions[s.revision()])
	delete(objects, key)
	if obj != nil {
		obj.ResourceVersion = strconv.Itoa(s.revision() + 1)
		objects[key] = obj
	}
	s.revisions = append(s.revisions, objects)
}

// replica is the cache of one namespace, some revisions behind the server.
type replica struct {
	fakeCache
	namespace string
	// filtered leaves out objects that have a label.
	filtered bool
	// events, if set, is all that the store learns of the replica.
	events *consistency.EventSource
	at     int
}

func (r *replica) admits(obj *metav1.ObjectMeta) bool {
	return obj.Namespace == r.namespace && (!r.filtered || obj.Labels == nil)
}

// moveTo brings the replica to a revision, one changed key at a time, and calls
// between after each. The version moves only with an event or a relist.
func (r *replica) moveTo(t *rapid.T, s *server, revision int, relist bool, between func()) {
	want := maps.Clone(s.revisions[revision])
	maps.DeleteFunc(want, func(_ string, obj *metav1.ObjectMeta) bool { return !r.admits(obj) })
	if r.events == nil {
		if relist || !maps.Equal(want, r.objects) {
			r.version = strconv.Itoa(revision)
		}
		r.objects, r.at = want, revision
		return
	}
	keys := []string{r.namespace + "/x", r.namespace + "/y"}
	for _, key := range rapid.Permutation(keys).Draw(t, "order") {
		old, current := r.objects[key], want[key]
		switch {
		case old == current:
			continue
		case current != nil:
			r.objects[key] = current
			r.events.OnUpdate(old, current)
		case relist:
			delete(r.objects, key)
			r.events.OnDelete(DeletedFinalStateUnknown{key, old})
		default:
			delete(r.objects, key)
			last := *old
			last.ResourceVersion = strconv.Itoa(revision)
			r.events.OnDelete(&last)
		}
		between()
	}
	r.at = revision
}

// effect is a change that an owner must not act without.
type effect struct {
	key      string
	revision int
}

type model struct {
	*world
	server   server
	replicas []*replica
	owners   []consistency.Owner
	effects  map[consistency.Owner][]effect
	// unseeable is set once an EventSource has missed a whole object.
	unseeable bool
}

func newModel(t *rapid.T) *model {
	m := &model{
		world:   newWorld(t, consistency.Policy{}),
		server:  server{revisions: []map[string]*metav1.ObjectMeta{{}, {}}},
		owners:  []consistency.Owner{web, {Namespace: "a", Name: "web", UID: "web-2"}, numbered(1)},
		effects: map[consistency.Owner][]effect{},
	}
	for _, namespace := range []string{"a", "b"} {
		r := &replica{fakeCache: fakeCache{"1", map[string]*metav1.ObjectMeta{}}, namespace: namespace, at: 1}
		m.Register(in(namespace, pods), r)
		switch rapid.IntRange(0, 2).Draw(t, "cache") {
		case 1:
			r.filtered = true
		case 2:
			r.events = new(consistency.EventSource)
			m.Register(in(namespace, pods), r.events)
		}
		m.replicas = append(m.replicas, r)
	}
	return m
}

func (m *model) write(t *rapid.T) {
	owner := rapid.SampledFrom(m.owners).Draw(t, "owner")
	w := consistency.Write{Owner: owner, Cache: pods}
	namespace, name := rapid.SampledFrom(m.replicas).Draw(t, "replica").namespace, rapid.SampledFrom([]string{"x", "y"}).Draw(t, "name")
	key := namespace + "/" + name
	old := m.server.get(key)
	commit := func(obj *metav1.ObjectMeta) {
		m.server.put(key, obj)
		m.effects[owner] = append(m.effects[owner], effect{key, m.server.revision()})
	}
	// The watches go on while the answer is on its way.
	reply := func(obj, stored *metav1.ObjectMeta) func() (metav1.Object, error) {
		return func() (metav1.Object, error) {
			commit(stored)
			if rapid.Bool().Draw(t, "overtaken") {
				m.watch(t, func() {})
				m.Sweep()
			}
			return obj, nil
		}
	}
	action := rapid.SampledFrom([]string{"update", "delete", "no-op", "refused", "lost"}).Draw(t, "action")
	obj := old.DeepCopy()
	switch {
	case old == nil:
		obj = &metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(strconv.Itoa(m.server.revision()))}
		if rapid.Bool().Draw(t, "finalizer") {
			obj.Finalizers = []string{"cleanup"}
		}
		if rapid.Bool().Draw(t, "outside the filter") {
			obj.Labels = map[string]string{"hidden": "true"}
		}
		m.must(m.Create(w, reply(obj, obj)))
	case action == "no-op":
		m.must(m.Update(w, answer(old)))
	case action == "refused":
		_ = m.Update(w, failWith(apierrors.NewConflict(pods.Resource, name, errLost)))
	case action == "lost":
		_ = m.Delete(w, old, func() error { return errLost })
	case action == "update":
		m.must(m.Update(w, reply(obj, obj)))
	case old.DeletionTimestamp != nil:
		m.must(m.Update(w, reply(terminating(obj), nil)))
	case len(old.Finalizers) > 0:
		m.must(m.Delete(w, old, func() error { commit(terminating(obj, "cleanup")); return nil }))
	default:
		m.must(m.Delete(w, old, func() error { commit(nil); return nil }))
	}
}

func (m *model) watch(t *rapid.T, between func()) {
	r := rapid.SampledFrom(m.replicas).Draw(t, "replica")
	for range rapid.IntRange(0, m.server.revision()-r.at).Draw(t, "events") {
		r.moveTo(t, &m.server, r.at+1, false, between)
	}
}

// relist skips to the present. No event tells of an object that came and went
// in the gap, so there an EventSource is only required to be safe.
func (m *model) relist(t *rapid.T) {
	r := rapid.SampledFrom(m.replicas).Draw(t, "replica")
	for _, objects := range m.server.revisions[r.at+1:] {
		for key, obj := range objects {
			is := func(other *metav1.ObjectMeta) bool { return other != nil && other.UID == obj.UID }
			if r.events != nil && r.admits(obj) && !is(r.objects[key]) && !is(m.server.get(key)) {
				m.unseeable = true
			}
		}
	}
	r.moveTo(t, &m.server, m.server.revision(), true, func() { m.check(t) })
}

// shows reports whether a replica holds a key as it was at or after a revision.
// It looks at the contents only, as a reconcile would.
func (m *model) shows(e effect) bool {
	r := m.replicas[e.key[0]-'a']
	cached := r.objects[e.key]
	return slices.ContainsFunc(m.server.revisions[e.revision:], func(objects map[string]*metav1.ObjectMeta) bool {
		obj := objects[e.key]
		return obj == cached || cached == nil && !r.admits(obj)
	})
}

func (m *model) check(t *rapid.T) {
	owner := rapid.SampledFrom(m.owners).Draw(t, "checked")
	m.reads = 0
	o := m.EnsureReady(owner)
	if o.Verdict == consistency.Rewound || m.reads > 1 {
		t.Fatalf("a false alarm, or %d reads of the clock: %+v", m.reads, o)
	}
	if o.Ready() {
		for _, e := range m.effects[owner] {
			if !m.shows(e) {
				t.Fatalf("ready early: %+v is not in the cache", e)
			}
		}
		return
	}
	wake, ok := o.Next.Time()
	if !ok || !wake.After(m.now) || o.Progress.Activity == settle.Done || len(o.Progress.Message) > text.MaxMessage || len(o.Lags) == 0 {
		t.Fatalf("malformed outcome at %v: %+v", m.now, o)
	}
	m.now = wake.Add(-time.Nanosecond)
	early := m.EnsureReady(owner)
	if diff := cmp.Diff(o.Progress, early.Progress); diff != "" || !early.Next.Equal(o.Next) {
		t.Fatalf("an early check moved the wake from %v to %v, or changed the progress:\n%s", o.Next, early.Next, diff)
	}
}

func TestNeverReadyEarlyAndAlwaysReadyInTheEnd(t *testing.T) {
	laws.Property(t, func(t *rapid.T) {
		m := newModel(t)
		for range rapid.IntRange(20, 120).Draw(t, "steps") {
			switch action := rapid.IntRange(0, 11).Draw(t, "step"); {
			case action < 4:
				m.write(t)
			case action < 7:
				m.watch(t, func() { m.check(t) })
			case action == 7:
				m.relist(t)
			case action == 8:
				m.probe(pods, strconv.Itoa(m.server.revision()))
			case action == 9:
				m.Sweep()
			default:
				m.pass(time.Duration(rapid.IntRange(-60, 200).Draw(t, "seconds")) * time.Second)
			}
			m.check(t)
		}

		for _, r := range m.replicas {
			for r.at < m.server.revision() {
				r.moveTo(t, &m.server, r.at+1, false, func() {})
			}
			r.version = strconv.Itoa(r.at) // A bookmark.
		}
		for _, owner := range m.owners {
			m.EnsureReady(owner)
			m.pass(10 * time.Second)
			if o := m.EnsureReady(owner); !o.Ready() && !m.unseeable {
				t.Fatalf("not ready in the end: %+v", o)
			}
		}
		if left := m.Stats().Owners; left != 0 && !m.unseeable {
			t.Fatalf("%d owners are retained", left)
		}
	})
}
