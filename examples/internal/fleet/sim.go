package fleet

import (
	"cmp"
	"math/rand/v2"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/consistency"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/rollout"
)

// Config is the controller's configuration, and the world's seed.
type Config struct {
	Seed uint64
	// Start is when the simulation begins. The default is Epoch.
	Start time.Time
	// Fallback is the revision to roll back to until one has been good.
	Fallback string
	// StartUp is the longest that pods take to start.
	StartUp     time.Duration
	Delivery    delivery.Policy
	Consistency consistency.Policy
	// Record is given the controller's events.
	Record func(Event)
}

// Event is something that the controller did or saw, like a Kubernetes event.
type Event struct {
	At time.Time
	// Target is empty for an event about the whole fleet.
	Target          string
	Reason, Message string
}

// The reasons of events, besides the phases and verdicts of the engines and the loop's own.
const (
	ReasonStarted   = "Started"
	ReasonLanded    = "Landed"
	ReasonHealth    = "HealthCheck"
	ReasonDrift     = "DriftCheck"
	ReasonStaleSkip = "SkippedTurn"
)

// Sim is a world with a running controller.
type Sim struct {
	*timeline
	config Config
	random *rand.Rand
	hub    *hub
	// members outlive their children: a cluster that leaves is still there.
	members   map[string]*member
	releases  map[string]Release
	manifests map[string][]*unstructured.Unstructured

	// world is what the controller runs in: the Sim itself, unless the soak has wrapped it.
	world world
	// controller is nil while it is down.
	controller *controller
	queue      *queue
	// parentAwake says that the parent's last reconcile asked for a wake.
	parentAwake bool
}

// New starts a controller over an empty fleet.
func New(config Config) (*Sim, error) {
	// Several failed revisions in a row leave most of an inventory behind.
	config.Delivery.Prune.MaxPercent = ptr.To[int32](100)
	l := &timeline{now: cmp.Or(config.Start, Epoch)}
	s := &Sim{
		timeline: l, config: config, random: rand.New(rand.NewPCG(config.Seed, 0)), hub: newHub(l),
		members: map[string]*member{}, releases: map[string]Release{}, manifests: map[string][]*unstructured.Unstructured{},
	}
	s.world = s
	return s, s.start()
}

// between draws whole seconds.
func (s *Sim) between(least, most time.Duration) time.Duration {
	return least + time.Duration(s.random.Int64N(int64((most-least)/time.Second)+1))*time.Second
}

// Join adds a target to the fleet. A new one already runs the release given, if
// any, as a cluster does that the controller has yet to touch.
func (s *Sim) Join(target rollout.Target, running *Release) {
	name := target.Name
	if s.members[name] == nil {
		m := &member{sim: s, name: name, objects: map[prune.Ref]*unstructured.Unstructured{}, down: target.Unreachable}
		m.notify = func() { s.queue.add(name) }
		s.members[name] = m
		if running != nil {
			s.store(*running)
			m.apply(running.Revision, s.manifests[running.Revision])
			m.readyAt = s.now
		}
	}
	s.hub.children.create(child{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: target.Labels}, Spec: childSpec{Priority: target.Priority, Paused: target.Paused}})
}

func (s *Sim) store(release Release) {
	if s.manifests[release.Revision] == nil {
		s.releases[release.Revision], s.manifests[release.Revision] = release, release.manifests()
	}
}

// RollOut asks for a release on the whole fleet.
func (s *Sim) RollOut(release Release, policy rollout.Policy) {
	s.store(release)
	spec := parentSpec{Revision: release.Revision, Rollout: policy}
	if s.hub.parents.objects[parentName] == nil {
		s.hub.parents.create(parent{ObjectMeta: metav1.ObjectMeta{Name: parentName}, Spec: spec})
		return
	}
	s.hub.parents.edit(parentName, func(old *parentSpec) { *old = spec })
}

// HoldCache makes the controller's cache of children lag, starting now.
func (s *Sim) HoldCache(lag time.Duration) { s.hub.children.watcher.hold(lag) }

// Run goes on until done is true, or for the time given. It returns the first
// error of a reconcile that is not the world's doing.
func (s *Sim) Run(limit time.Duration, done func() bool) error {
	for end := s.now.Add(limit); ; {
		for s.controller != nil && len(s.queue.names) > 0 {
			if err := s.controller.work(s.queue.pop()); err != nil {
				return err
			}
		}
		if (done != nil && done()) || !s.tick(end) {
			return nil
		}
	}
}

// Rollout returns the parent's stored state and its Ready condition.
func (s *Sim) Rollout() (state rollout.State, ready metav1.Condition) {
	p := s.hub.parents.objects[parentName]
	if found := meta.FindStatusCondition(p.Status.Conditions, settle.ConditionReady); found != nil {
		ready = *found
	}
	return p.Status.Rollout, ready
}

// AtRest reports whether the rollout has gone as far as it can by itself.
func (s *Sim) AtRest() bool {
	state, ready := s.Rollout()
	tidying := ready.Reason == delivery.ReasonDelivering || ready.Reason == prune.ReasonPruning
	return state.Phase != "" && !tidying && len(state.Flights) == 0 && (!s.parentAwake || ready.Status == metav1.ConditionFalse)
}

// Assessment returns a child's stored assessment.
func (s *Sim) Assessment(target string) assessment.State {
	return s.hub.children.objects[target].Status.Assessment
}
