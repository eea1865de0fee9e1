package delivery_test

import (
	"maps"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"pgregory.net/rapid"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift"
	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/testing/laws"
)

// scene is a snapshot with the cluster that answers its needs.
type scene struct {
	delivery.Snapshot
	cluster *cluster
}

func TestLaws(t *testing.T) {
	laws.Check(t, func(t *rapid.T) laws.Subject[delivery.State, scene, delivery.Decision] {
		policy := drawPolicy(t)
		c, snapshot := newCluster(), delivery.SnapshotOf(&metav1.ObjectMeta{Name: "shop", UID: "uid"}, tenantKind)
		snapshot.StartedAt, snapshot.Objects = laws.Start, []runtime.Object{app("1"), configMap("a", "1"), configMap("b", "1"), job("1")}
		snapshot.Watched, snapshot.HasAlerts = rapid.Bool().Draw(t, "watched"), rapid.Bool().Draw(t, "alerts")
		givesResults := rapid.Bool().Draw(t, "results")
		if rapid.Bool().Draw(t, "rollout") {
			snapshot.Assignment = &delivery.Assignment{Revision: "1"}
		}
		return laws.Subject[delivery.State, scene, delivery.Decision]{
			Step: func(clock settle.Clock, state delivery.State, s scene) (delivery.Decision, error) {
				now := clock.Now()
				return decide(policy, settle.ClockFunc(func() time.Time { return now }), state, s.Snapshot, ptr.To(*s.cluster))
			},
			Observe: func(t *rapid.T, _ time.Time, last delivery.Decision) scene {
				if snapshot.WriteErr = c.act(last); givesResults {
					snapshot.WriteErr, snapshot.Results = nil, resultsOf(last, c.writeErr)
				}
				disturb(t, c, &snapshot)
				return scene{Snapshot: snapshot}.with(c)
			},
			Shuffle: func(t *rapid.T, s scene) scene {
				s.Objects = rapid.Permutation(s.Objects).Draw(t, "order")
				return s
			},
			Blind: func(s scene) scene {
				return s.with(&cluster{readErr: errDown, monitoringDown: true})
			},
			Concluded: func(before delivery.State, d delivery.Decision) bool {
				judged := d.Report.Health != before.Report().Health && d.Report.Health != health.Unknown
				return judged || d.State.Drift.Results != before.Drift.Results || len(d.Apply)+len(d.Patch)+len(d.Delete) > 0
			},
			Spoil: func(_ *rapid.T, s scene) scene {
				s.Objects = append(s.Objects, configMap("", ""))
				return s
			},
			MaxStateBytes: 4096,
		}
	})
}

// with gives the scene a copy of the cluster as it is now.
func (s scene) with(c *cluster) scene {
	frozen := *c
	frozen.objects = maps.Clone(c.objects)
	s.cluster = &frozen
	return s
}

func drawPolicy(t *rapid.T) (policy delivery.Policy) {
	if rapid.Bool().Draw(t, "quick") {
		policy.Assessment.StabilizationWindow, policy.Recovery.Hold = duration(0), duration(0)
		policy.Breaker.FailureThreshold = ptr.To[int32](1)
	}
	if rapid.IntRange(0, 4).Draw(t, "metrics") == 0 {
		policy.Assessment.Metrics = []assessment.MetricRule{{Name: "errors"}}
	}
	policy.Diff.Rules = []diff.Rule{{Exact: []string{"/data"}}}
	policy.Drift.Mode = rapid.SampledFrom([]drift.Mode{"", "", drift.ModeObserve}).Draw(t, "mode")
	policy.Adoption = rapid.SampledFrom([]delivery.Adoption{"", delivery.AdoptAlways}).Draw(t, "adoption")
	return policy
}

// resultsOf gives all the writes of a decision one outcome.
func resultsOf(d delivery.Decision, err error) (results []delivery.Result) {
	for _, obj := range d.Apply {
		results = append(results, delivery.Result{Ref: delivery.RefOf(obj), Verb: delivery.VerbApply, Err: err})
	}
	for _, patch := range d.Patch {
		results = append(results, delivery.Result{Ref: patch.Ref, Verb: delivery.VerbPatch, Err: err})
	}
	for _, deletion := range d.Delete {
		results = append(results, delivery.Result{Ref: deletion.Ref, Verb: delivery.VerbDelete, Err: err})
	}
	return results
}

func disturb(t *rapid.T, c *cluster, s *delivery.Snapshot) {
	given := ptr.Deref(s.Assignment, delivery.Assignment{})
	switch rapid.IntRange(0, 24).Draw(t, "event") {
	case 10:
		given.Revision = rapid.SampledFrom([]string{"1", "2", "bad"}).Draw(t, "revision")
		given.Attempt++
		s.Objects = []runtime.Object{app(given.Revision), configMap("a", "1"), configMap("for-"+given.Revision, "1"), job(given.Revision)}
	case 11:
		given.InFlight = !given.InFlight
	case 12:
		given.Halted = !given.Halted
	case 13, 14:
		c.condition = rapid.SampledFrom([]string{"", "Stalled", "Reconciling", "Odd"}).Draw(t, "condition")
	case 15:
		c.readErr = rapid.SampledFrom([]error{errDown, errForbidden}).Draw(t, "error")
	case 16:
		c.writeErr = errForbidden
	case 17:
		c.monitoringDown = true
	case 18:
		c.raised = []assessment.Alert{{Pending: rapid.Bool().Draw(t, "pending")}}
	case 19:
		delete(c.objects, rapid.SampledFrom([]string{"web", "migrate"}).Draw(t, "name"))
	case 20:
		if c.objects["a"] != nil {
			c.edit("a", "by hand", "data", rapid.SampledFrom([]string{"value", "extra"}).Draw(t, "key"))
		}
	case 21:
		s.RestoreToken, s.Confirmation = "monday", s.RestoreToken
	case 22:
		s.Paused = !s.Paused
	case 23:
		c.objects["for-2"] = configMap("for-2", rapid.SampledFrom([]string{"1", "theirs"}).Draw(t, "value"))
	case 2, 3, 4, 5:
		c.jobEnd = rapid.SampledFrom([]string{"Complete", "Complete", "Failed", ""}).Draw(t, "end")
	case 0, 1:
		c.readErr, c.writeErr, c.monitoringDown, c.raised = nil, nil, false, nil
	}
	if s.Assignment != nil {
		s.Assignment = &given
	}
}

func TestAStepThatNeedsReadsDoesNothingElse(t *testing.T) {
	shop := newWorld(t).target("shop", configMap("a", "1"))
	reads := 0
	engine, _ := delivery.New(shop.policy, settle.ClockFunc(func() time.Time { reads++; return shop.now }))
	d, err := engine.Step(shop.state, shop.snapshot)
	if err != nil || len(d.Needs.Objects) != 1 || d.Changed || d.State.Version != 0 || len(d.Apply) > 0 {
		t.Errorf("got %+v, %v", d, err)
	}
	shop.answer(d.Needs, &shop.snapshot.Reads)
	d, _ = engine.Step(shop.state, shop.snapshot)
	equal(t, "applies", len(d.Apply), 1)
	equal(t, "readings of the clock in two steps", reads, 2)
}
