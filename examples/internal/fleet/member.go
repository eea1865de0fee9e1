package fleet

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift/prune"
)

// member is a target cluster as it really is. It is fed by GitOps: what is
// published for it lands when its agent next syncs.
type member struct {
	sim  *Sim
	name string
	down bool
	// notify is the controller's watch on the cluster.
	notify func()

	objects map[prune.Ref]*unstructured.Unstructured
	// pending is what the agent will apply next, if anything, and published are its objects.
	pending   *commit
	published map[prune.Ref]*unstructured.Unstructured
	// landed is the revision that runs, and readyAt when its pods have started, or failed to.
	landed  string
	readyAt time.Time
	// landings are when each revision arrived, for the metrics of the past.
	landings []landing
}

// A commit is a revision as it is published. Each attempt is a commit of its own,
// so that a retry applies the revision again.
type commit struct {
	revision string
	attempt  int32
}

// longestSync is how long a member's agent may take to apply a commit.
const longestSync = 2 * time.Minute

// publish adds an object to a commit.
func (m *member) publish(c commit, obj *unstructured.Unstructured) {
	if m.pending == nil || *m.pending != c {
		m.pending, m.published = &c, map[prune.Ref]*unstructured.Unstructured{}
		m.sim.after(m.sim.between(20*time.Second, longestSync), func() {
			if m.pending == &c {
				m.apply(c.revision, slices.Collect(maps.Values(m.published)))
			}
		})
	}
	m.published[delivery.RefOf(obj)] = obj
}

// apply lands objects at once, and replaces whatever was waiting to. The revision that runs is the workload's.
func (m *member) apply(revision string, objects []*unstructured.Unstructured) {
	if !slices.ContainsFunc(objects, func(obj *unstructured.Unstructured) bool { return delivery.RefOf(obj) == workload }) {
		revision = m.landed
	}
	if revision != m.landed {
		m.landings = append(m.landings, landing{m.sim.world.Now(), revision})
		starting := m.sim.between(0, m.sim.config.StartUp)
		m.readyAt = m.sim.now.Add(starting)
		m.sim.after(starting, func() { m.notify() })
	}
	m.landed, m.pending = revision, nil
	for _, obj := range objects {
		m.objects[delivery.RefOf(obj)] = obj
	}
	m.notify()
}

func (m *member) flaw() Flaw { return m.sim.releases[m.landed].Flaws[m.name] }

func (m *member) ready() bool { return !m.sim.now.Before(m.readyAt) && m.flaw() != NeverReady }

// live returns an object as the cluster's API server would, or nil.
func (m *member) live(ref prune.Ref) *unstructured.Unstructured {
	stored, ok := m.objects[ref]
	if !ok {
		return nil
	}
	generation := int64(len(m.landings))
	obj := &unstructured.Unstructured{Object: maps.Clone(stored.Object)}
	metadata := maps.Clone(stored.Object["metadata"].(map[string]any))
	metadata["uid"], metadata["resourceVersion"], metadata["generation"] = m.name+"/"+ref.Name, "1", generation
	obj.Object["metadata"] = metadata
	if ref.Kind != "ConfigMap" {
		obj.Object["status"] = status(generation, m.ready())
	}
	return obj
}
