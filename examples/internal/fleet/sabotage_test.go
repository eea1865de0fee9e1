package fleet

import (
	"errors"
	"testing"
	"time"

	resourceapi "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/settle/settle/assessment"
	"github.com/settle/settle/consistency"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/rollout"
)

// A liar stands between the controller and a trial, and changes what passes. Any of its
// functions may be nil.
type liar struct {
	world
	onFleet  func(*delivery.FleetSnapshot)
	onTarget func(*child, *delivery.Snapshot)
	onRead   func(*delivery.Read)
	// onWrite returns false to drop the write.
	onWrite      func(*delivery.Write) bool
	onChild      func(*child)
	onParent     func(*parent)
	sleepy, deaf bool
}

func (t *trial) lie(l liar) {
	l.world = t
	t.world = l
}

func (l liar) fleet(p *parent, children map[string]*child) delivery.FleetSnapshot {
	snapshot := l.world.fleet(p, children)
	if l.onFleet != nil {
		l.onFleet(&snapshot)
	}
	return snapshot
}

func (l liar) target(obj *child) delivery.Snapshot {
	snapshot := l.world.target(obj)
	if l.onTarget != nil {
		snapshot.Assignment = snapshot.Assignment.DeepCopy()
		l.onTarget(obj, &snapshot)
	}
	return snapshot
}

func (l liar) read(name string, refs []prune.Ref) ([]delivery.Read, bool) {
	reads, watched := l.world.read(name, refs)
	for i := 0; i < len(reads) && l.onRead != nil; i++ {
		l.onRead(&reads[i])
	}
	return reads, watched
}

func (l liar) write(obj *child, w delivery.Write) error {
	if l.onWrite != nil && !l.onWrite(&w) {
		return nil
	}
	return l.world.write(obj, w)
}

func (l liar) alerts(name string) assessment.Reading {
	if l.deaf {
		return assessment.ScoreAlerts(assessment.Alerts{})
	}
	return l.world.alerts(name)
}

func (l liar) call(obj metav1.Object, write func() error) error {
	if c, ok := obj.(*child); ok && l.onChild != nil {
		l.onChild(c)
	}
	if p, ok := obj.(*parent); ok && l.onParent != nil {
		l.onParent(p)
	}
	return l.world.call(obj, write)
}

func (l liar) sleep(name string, wait time.Duration) {
	if !l.sleepy {
		l.world.sleep(name, wait)
	}
}

// sabotages each make the controller wrong in one way, which must break the invariant.
var sabotages = []struct {
	name, invariant string
	do              func(*trial)
}{
	{"a higher cap", capHolds, func(t *trial) { t.policy.MaxUpdate = &intstr.IntOrString{IntVal: int32(t.checker.cap + 1)} }},
	{"a higher budget", budgetHolds, func(t *trial) { t.policy.MaxFailures = &intstr.IntOrString{IntVal: int32(t.checker.budget + 1)} }},
	{"no stages", stagesInOrder, func(t *trial) { t.policy.Stages, t.checker.canaryCap, t.checker.approval = nil, mostTargets, false }},
	{"a target that joins a stopped run is passed over", joinersGetGood, func(t *trial) {
		t.lie(liar{onFleet: func(s *delivery.FleetSnapshot) {
			for i := range s.Targets {
				target := &s.Targets[i]
				target.Paused = target.Paused || t.parent().Status.Rollout.Stop.Reason != "" && s.Children[target.Name].Assignment.Revision == ""
			}
		}})
	}},
	{"children follow the parent's newest revision", onlyRollout, func(t *trial) {
		t.lie(liar{onTarget: func(obj *child, s *delivery.Snapshot) {
			obj.Spec.Revision = t.parent().Spec.Revision
			*s = t.target(obj)
		}})
	}},
	{"what was published passes for landed", landedFirst, func(t *trial) {
		published := map[prune.Ref]delivery.Read{}
		t.lie(liar{
			onWrite: func(w *delivery.Write) bool {
				published[w.Ref] = delivery.Read{Ref: w.Ref, Object: w.Object}
				return true
			},
			onRead: func(read *delivery.Read) {
				if ahead, ok := published[read.Ref]; ok {
					*read = ahead
				}
			},
		})
	}},
	{"no alert is seen", badIsNotGood, func(t *trial) {
		t.lie(liar{deaf: true})
	}},
	{"any error rate will do", badIsNotGood, func(t *trial) {
		for i := range t.config.Delivery.Assessment.Metrics {
			t.config.Delivery.Assessment.Metrics[i].MarginPercent = ptr.To[int32](900)
		}
	}},
	{"a lower error rate is demanded", goodIsNotBad, func(t *trial) {
		for i := range t.config.Delivery.Assessment.Metrics {
			t.config.Delivery.Assessment.Metrics[i].Max = ptr.To(resourceapi.MustParse("0.01"))
		}
	}},
	{"a retry is compared with the time before it", baselineIsGood, func(t *trial) {
		t.lie(liar{onChild: func(c *child) {
			if state := &c.Status.Assessment; state.LastGood.Revision != "" {
				state.LastGood.To = state.ChangedAt
			}
		}})
	}},
	{"a missed deadline is a verdict", unseenIsRetried, func(t *trial) {
		t.lie(liar{onChild: func(c *child) { giveUp(t, c, func(s assessment.State) bool { return s.Readings.Alerts.Finding == "" }) }})
	}},
	{"an outage of Prometheus is a verdict", unseenIsRetried, func(t *trial) {
		t.lie(liar{onChild: func(c *child) {
			giveUp(t, c, func(s assessment.State) bool { return s.Readings.Alerts.Finding == assessment.Unknown })
		}})
	}},
	{"a timeout is a failure", rollbackHasCause, func(t *trial) {
		t.policy.OnFailure, t.policy.OnTimeout, t.policy.MaxFailures = rollout.FailureRollBack, rollout.TimeoutFail, nil
		t.config.Fallback = "good"
		t.store(Release{Revision: "good"})
		t.after(time.Second, func() {
			for _, c := range t.clusters {
				c.unmonitored = true
			}
		})
	}},
	{"the verdict is the last word", reportFollows, func(t *trial) {
		t.lie(liar{onChild: func(c *child) {
			if t.calm && t.clusters[c.Name].broken {
				c.Status = t.hub.children.objects[c.Name].Status
			}
		}})
	}},
	{"the parent reads only verdicts", soakWatches, func(t *trial) {
		t.lie(liar{onFleet: func(s *delivery.FleetSnapshot) {
			for name, c := range s.Children {
				c.State.Regression = delivery.Regression{}
				s.Children[name] = c
			}
		}})
	}},
	{"the parent takes a look for granted", soakIsSeen, func(t *trial) {
		t.lie(liar{onFleet: func(s *delivery.FleetSnapshot) {
			for name, c := range s.Children {
				c.State.Turn.SoakEndedAt = c.Assignment.SoakEndedAt
				s.Children[name] = c
			}
		}})
	}},
	{"a soak passes over metrics", soakJudgesMetrics, func(t *trial) {
		t.lie(liar{onTarget: func(obj *child, _ *delivery.Snapshot) { t.clusters[obj.Name].regressesFrom = time.Time{} }})
	}},
	{"a child forgets a halt", retryKeepsPace, func(t *trial) {
		t.lie(liar{
			onChild: func(c *child) { c.Status.Turn.Halted, c.Status.Turn.WantedSince = false, metav1.Time{} },
			onFleet: func(s *delivery.FleetSnapshot) {
				for name, c := range s.Children {
					c.State.Turn.Halted = true
					s.Children[name] = c
				}
			},
		})
	}},
	{"a child does not wait for its turn", valuesWait, func(t *trial) {
		t.lie(liar{onTarget: func(obj *child, s *delivery.Snapshot) {
			if obj.Status.Assessment.Verdict == assessment.Effective && obj.Status.Assessment.Attempt == obj.Spec.Attempt && !obj.Status.Turn.WantedSince.IsZero() {
				s.Assignment = nil
			}
		}})
	}},
	{"any number may leave", departuresWait, func(t *trial) {
		t.lie(liar{onFleet: func(s *delivery.FleetSnapshot) { s.Departures.AllowEmpty = true }})
	}},
	{"a child is not told of a rollback", rollbackIsWhole, func(t *trial) {
		t.lie(liar{onTarget: func(_ *child, s *delivery.Snapshot) { s.Assignment.RollBack = false }})
	}},
	{"an object's serial is not read", restoreHolds, func(t *trial) {
		t.lie(liar{onRead: func(read *delivery.Read) {
			if t.restoring && read.Object != nil {
				read.Object = read.Object.DeepCopy()
				unstructured.RemoveNestedField(read.Object.Object, "metadata", "annotations", "settle/serial")
			}
		}})
	}},
	{"the condition gives no cause", failuresAreNamed, func(t *trial) {
		t.lie(liar{onParent: func(p *parent) {
			if p.Status.Rollout.Phase == rollout.PhaseHalted {
				p.Status.Conditions = []metav1.Condition{{Reason: rollout.ReasonBudgetExceeded, Message: "some of t0, t1, t2, t3, t4, t5, t6 and t7 failed"}}
			}
		}})
	}},
	{"events give no cause", failuresAreNamed, func(t *trial) {
		t.config.Record = func(e Event) {
			e.Message = e.Message[:min(len(e.Message), len("revision r1 failed on t1"))]
			t.checker.announced(e)
		}
	}},
	{"a child ignores a halt", failedStaysOut, func(t *trial) {
		t.lie(liar{onTarget: func(_ *child, s *delivery.Snapshot) { s.Assignment.Halted = false }})
	}},
	{"a halted child hides drift", driftIsReported, func(t *trial) {
		t.lie(liar{onChild: func(c *child) {
			if c.Spec.Halted && c.Status.Drift.Outcome == drift.Drifted {
				c.Status = t.hub.children.objects[c.Name].Status
			}
		}})
	}},
	{"a watch sends no event", driftIsHealed, func(t *trial) {
		t.lie(liar{onTarget: func(obj *child, _ *delivery.Snapshot) {
			if t.calm && t.unconverged() == "" {
				t.clusters[obj.Name].notify = func() {}
			}
		}})
	}},
	{"nothing is patched", driftIsHealed, func(t *trial) {
		t.lie(liar{onWrite: func(w *delivery.Write) bool { return !t.calm || w.Verb != delivery.VerbPatch }})
	}},
	{"the workload is pruned", prunesAreSafe, func(t *trial) {
		t.lie(liar{onWrite: func(w *delivery.Write) bool {
			if w.Verb == delivery.VerbDelete {
				w.Ref = workload
			}
			return true
		}})
	}},
	{"a rewind is not passed on", restoreHolds, func(t *trial) {
		t.lie(liar{onTarget: func(_ *child, s *delivery.Snapshot) { s.Rewind, s.RestoreToken = consistency.Rewind{}, "" }})
	}},
	{"a child with no status is taken for new", restoreHolds, func(t *trial) {
		t.lie(liar{onTarget: func(_ *child, s *delivery.Snapshot) { s.Assignment.Orphaned = false }})
	}},
	{"a new UID is no news", restoreHolds, func(t *trial) {
		t.lie(liar{onChild: func(c *child) {
			if stored := t.hub.children.objects[c.Name]; stored != nil && stored.Status.Owner != "" && stored.Status.Owner != stored.UID {
				c.Status.Recovery = stored.Status.Recovery
			}
		}})
	}},
	{"no wake is asked for", converges, func(t *trial) { t.lie(liar{sleepy: true}) }},
	{"resyncs come too often", stopsWriting, func(t *trial) { t.config.Delivery.Drift.DefaultPeriod.Duration = 10 * time.Minute }},
	{"a snapshot has no key", reconcilesSucceed, func(t *trial) {
		t.lie(liar{onTarget: func(_ *child, s *delivery.Snapshot) { s.Key = "" }})
	}},
}

// giveUp stores Inconclusive in place of a second try, if the first one was as described.
func giveUp(t *trial, c *child, applies func(assessment.State) bool) {
	stored := t.hub.children.objects[c.Name]
	if stored == nil {
		return
	}
	first, second := stored.Status.Assessment, c.Status.Assessment
	if first.Attempt == second.Attempt && first.Deadline.Before(&second.ChangedAt) && applies(first) {
		first.Phase, first.Verdict = assessment.PhaseCompleted, assessment.Inconclusive
		c.Status.Assessment = first
	}
}

func TestTheCheckerCatchesEachSabotage(t *testing.T) {
	for _, sabotage := range sabotages {
		t.Run(sabotage.name, func(t *testing.T) {
			t.Parallel()
			for seed := uint64(1); seed <= 40; seed++ {
				trial := newTrial(seed)
				sabotage.do(trial)
				var v violation
				if errors.As(trial.play(), &v) && v.invariant == sabotage.invariant {
					t.Logf("seed %d: %v", seed, v)
					return
				}
			}
			t.Error("it went unnoticed")
		})
	}
}
