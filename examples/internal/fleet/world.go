package fleet

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/health"
	"github.com/settle/settle/rollout"
)

// world is what the controller sees and does. A Sim is a world in which nothing
// goes wrong, and the soak wraps one.
type world interface {
	settle.Clock
	// list returns the children that the parent sees, given those in its cache.
	list(cached map[string]*child) map[string]*child
	// fleet and target return the snapshots of the parent and of a child.
	fleet(p *parent, children map[string]*child) delivery.FleetSnapshot
	target(obj *child) delivery.Snapshot
	// These are the calls to a member, and to its monitoring.
	read(name string, refs []prune.Ref) (reads []delivery.Read, watched bool)
	write(obj *child, w delivery.Write) error
	alerts(name string) assessment.Reading
	metrics(name string, queries []assessment.Query) []assessment.Answer
	// call makes a write of obj to the hub.
	call(obj metav1.Object, write func() error) error
	// sleep ends a reconcile, and asks for another after the wait, unless that is 0.
	sleep(name string, wait time.Duration)
}

// Now is the simulated time.
func (s *Sim) Now() time.Time { return s.now }

func (*Sim) list(cached map[string]*child) map[string]*child { return cached }

func (s *Sim) fleet(p *parent, children map[string]*child) delivery.FleetSnapshot {
	snapshot := delivery.FleetSnapshot{
		Snapshot: rollout.Snapshot{Owner: p.UID, Revision: p.Spec.Revision, Fallback: s.config.Fallback},
		Children: make(map[string]delivery.Child, len(children)),
	}
	for name, c := range children { // A decision does not depend on the order.
		snapshot.Targets = append(snapshot.Targets, rollout.Target{
			Name: name, Labels: c.Labels, Priority: c.Spec.Priority, Paused: c.Spec.Paused, Unreachable: s.members[name].down,
		})
		snapshot.Children[name] = delivery.Child{
			UID: c.UID, Generation: c.Generation, Assignment: c.Spec.Assignment, State: c.Status.State, Conditions: c.Status.Conditions,
		}
	}
	return snapshot
}

func (s *Sim) target(obj *child) delivery.Snapshot {
	snapshot := delivery.SnapshotOf(obj, childKind)
	snapshot.Labels, snapshot.Paused, snapshot.Assignment = ownerLabels, obj.Spec.Paused, &obj.Spec.Assignment
	snapshot.HasAlerts, snapshot.Propagation = true, delay.Target{Group: "apps", GitOps: true}
	for _, manifest := range s.manifests[obj.Spec.Revision] {
		snapshot.Objects = append(snapshot.Objects, manifest)
	}
	if suite := s.releases[obj.Spec.Revision].Checks; suite != nil {
		snapshot.Health = judgeBy(suite)
	}
	return snapshot
}

// judgeBy runs a release's checks, with 0 as the answer to each of their metric queries.
func judgeBy(suite *health.Suite) func(context.Context, health.Snapshot) health.Report {
	return func(ctx context.Context, snapshot health.Snapshot) health.Report {
		snapshot.Metrics = map[string]float64{}
		for _, check := range suite.Checks() {
			for _, query := range check.Query().MetricQueries {
				snapshot.Metrics[query.Name] = 0
			}
		}
		return suite.Evaluate(ctx, snapshot)
	}
}

func (s *Sim) read(name string, refs []prune.Ref) (reads []delivery.Read, watched bool) {
	for _, ref := range refs {
		reads = append(reads, delivery.Read{Ref: ref, Object: s.members[name].live(ref)})
	}
	return reads, true
}

// write publishes an apply for the member's agent. A delete goes straight to the member.
func (s *Sim) write(obj *child, w delivery.Write) error {
	switch m := s.members[obj.Name]; w.Verb {
	case delivery.VerbApply:
		m.publish(commit{obj.Spec.Revision, obj.Spec.Attempt}, w.Object)
	case delivery.VerbDelete:
		delete(m.objects, w.Ref)
		m.notify()
	}
	return nil
}

func (*Sim) alerts(string) assessment.Reading { return assessment.ScoreAlerts(assessment.Alerts{}) }

// metrics answers every query with the member's error rate.
func (s *Sim) metrics(name string, queries []assessment.Query) (answers []assessment.Answer) {
	for _, q := range queries {
		answers = append(answers, assessment.Answer{Query: q, Series: []assessment.Series{s.members[name].errorRate(q)}})
	}
	return answers
}

func (*Sim) call(_ metav1.Object, write func() error) error { return write() }

func (s *Sim) sleep(name string, wait time.Duration) {
	if name == parentName {
		s.parentAwake = wait > 0
	}
	if wait > 0 {
		s.queue.addAfter(name, wait)
	}
}
