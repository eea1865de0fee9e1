package fleet

import (
	"fmt"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle"
	"github.com/settle/settle/consistency"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/rollout"
)

// A fault is one sort of trouble. It counts itself when it takes effect.
type fault struct {
	name string
	// weight is how often it is drawn. What undoes the fleet's progress is rare,
	// so that runs still get far.
	weight int
	inject func(*trial)
}

var faults = []fault{
	{"crash", 30, func(t *trial) { t.armed.crashIn = 1 + t.dice.IntN(4) }},
	{"long downtime", 1, (*trial).goDown},
	{"failed write", 60, func(t *trial) { t.armed.failedWrites++ }},
	{"lagging cache", 60, (*trial).lagCache},
	{"stale snapshot", 100, func(t *trial) { t.armed.staleLists++ }},
	{"lost wake", 40, func(t *trial) { t.armed.lostWakes++ }},
	{"late wake", 60, func(t *trial) { t.armed.lateWakes++ }},
	{"early wake", 100, (*trial).wakeEarly},
	{"clock forward", 4, func(t *trial) { t.jump("clock forward", t.between(time.Second, 10*time.Minute)) }},
	{"clock back", 8, (*trial).turnClockBack},
	{"flap", 20, (*trial).flap},
	{"outage", 5, (*trial).outage},
	{"hand edit", 4, (*trial).editByHand},
	{"deleted object", 2, (*trial).deleteByHand},
	{"added field", 2, (*trial).addByHand},
	{"undo by hand", 10, (*trial).undoByHand},
	{"breakdown", 2, func(t *trial) { t.trouble("breakdown", 10*time.Minute, func(m *cluster, on bool) { m.broken = on }) }},
	{"monitoring outage", 2, func(t *trial) {
		t.trouble("monitoring outage", 30*time.Minute, func(m *cluster, on bool) { m.unmonitored = on })
	}},
	{"join", 2, (*trial).join},
	{"leave", 2, (*trial).leave},
	{"paused target", 3, (*trial).pauseTarget},
	{"paused run", 2, (*trial).pauseRun},
	{"new revision", 4, (*trial).newRevision},
	{"retry", 3, (*trial).retry},
	{"regression in metrics", 2, (*trial).regress},
	{string(ofEtcd), 1, func(t *trial) { t.restoreLater(ofEtcd) }},
	{string(withNoSign), 1, func(t *trial) { t.restoreLater(withNoSign) }},
	{"new values", 3, (*trial).newValues},
	{"lost list of targets", 2, (*trial).loseTargets},
	{string(withNewUIDs), 1, func(t *trial) { t.restoreLater(withNewUIDs) }},
	{string(withoutStatus), 1, func(t *trial) { t.restoreLater(withoutStatus) }},
}

func (t *trial) struck(name, detail string) {
	t.counts[name]++
	t.logf("FAULT %s %s", name, detail)
}

func (t *trial) crash(name string, down time.Duration) {
	t.struck(name, down.String())
	t.controller.kill()
	t.controller = nil
	t.after(down, func() {
		// Whoever restored etcd starts the controller with a new token.
		t.restoreFlag, t.rewind = t.lastRestore, consistency.Rewind{}
		t.restart()
	})
}

// goDown often outlasts an assessment.
func (t *trial) goDown() {
	if t.controller != nil {
		t.crash("long downtime", t.between(time.Minute, 20*time.Minute))
	}
}

const longestLag = 45 * time.Second

func (t *trial) lagCache() {
	lag := t.between(time.Second, longestLag)
	if cache := t.hub.parents.watcher; t.dice.IntN(2) == 0 && !t.now.Before(cache.heldUntil) {
		cache.hold(lag)
		t.struck("lagging cache", "parents "+lag.String())
	} else if cache := t.hub.children.watcher; !t.now.Before(cache.heldUntil) {
		cache.hold(lag)
		t.struck("lagging cache", "children "+lag.String())
	}
}

func (t *trial) wakeEarly() {
	name := parentName
	if t.dice.IntN(3) > 0 {
		name = t.anyTarget()
	}
	if t.controller != nil {
		t.queue.add(name)
		t.struck("early wake", name)
	}
}

func (t *trial) jump(name string, by time.Duration) {
	t.skew += by
	t.checker.jumped += max(by, 0)
	t.struck(name, by.String())
}

func (t *trial) judgesMetrics() bool { return len(t.config.Delivery.Assessment.Metrics) > 0 }

// turnClockBack spares a trial with metrics, whose past would be written twice.
func (t *trial) turnClockBack() {
	if !t.judgesMetrics() {
		t.jump("clock back", -t.between(time.Second, 10*time.Minute))
	}
}

func (t *trial) anyTarget() string {
	return pick(t.dice, namesOf(t.hub.children.objects))
}

// trouble upsets a member for a while.
func (t *trial) trouble(name string, longest time.Duration, set func(m *cluster, on bool)) {
	m := t.clusters[t.anyTarget()]
	t.struck(name, m.name)
	set(m, true)
	m.notify()
	t.after(t.between(time.Second, longest), func() {
		set(m, false)
		m.notify()
	})
}

func (t *trial) flap() {
	t.trouble("flap", 2*time.Minute, func(m *cluster, on bool) { m.flapping = on })
}

func (t *trial) outage() {
	t.trouble("outage", 15*time.Minute, func(m *cluster, on bool) {
		m.down, t.checker.disturbed[m.name] = on, true
		t.queue.add(parentName) // The controller's probe notices.
		t.queue.add(m.name)
	})
}

func (t *trial) editByHand() {
	m := t.clusters[t.anyTarget()]
	if obj := m.objects[workload]; obj != nil {
		obj = obj.DeepCopy()
		_ = unstructured.SetNestedField(obj.Object, int64(replicas+1+t.dice.IntN(9)), "spec", "replicas")
		m.objects[workload] = obj
		t.struck("hand edit", m.name)
		m.notify()
	}
}

func (t *trial) deleteByHand() {
	m := t.clusters[t.anyTarget()]
	if m.objects[workload] != nil {
		delete(m.objects, workload)
		t.struck("deleted object", m.name)
		m.notify()
	}
}

// addByHand adds a key to a ConfigMap, which the policy's exact rule forbids.
func (t *trial) addByHand() {
	m := t.clusters[t.anyTarget()]
	if manifests := t.manifests[m.landed]; manifests != nil && m.objects[delivery.RefOf(manifests[1])] != nil {
		m.added[delivery.RefOf(manifests[1])] = true
		t.struck("added field", m.name)
		m.notify()
	}
}

// undoByHand is what someone does who sees that a run has halted.
func (t *trial) undoByHand() {
	obj := t.hub.children.objects[t.anyTarget()]
	c, conditions := t.clusters[obj.Name], obj.Status.Conditions
	heard := len(conditions) > 0 && conditions[0].ObservedGeneration == obj.Generation
	if obj.Spec.Halted && heard && c.landed == obj.Spec.Revision && len(c.landings) > 1 {
		t.undo(c)
	}
}

// undo gives the workload the revision that it had before, as kubectl rollout undo does.
func (t *trial) undo(c *cluster) {
	t.struck("undo by hand", c.name)
	before := c.landings[len(c.landings)-2].revision
	c.apply(before, t.manifests[before][:1])
	t.checker.undone(c.name)
}

// join may bring back a name that left, under a new UID.
func (t *trial) join() {
	if target := targetNumber(t.dice.IntN(mostTargets)); t.hub.children.objects[target.Name] == nil {
		t.struck("join", target.Name)
		t.add(target)
	}
}

func (t *trial) leave() {
	// One target stays in each stage, or the later ones would rightly never open.
	if name := t.anyTarget(); name != targetNumber(0).Name && name != targetNumber(1).Name {
		t.struck("leave", name)
		t.hub.children.put(name, nil)
	}
}

func (t *trial) pauseTarget() {
	name := t.anyTarget()
	t.struck("paused target", name)
	t.setPaused(name, true)
	t.after(t.between(time.Second, 20*time.Minute), func() { t.setPaused(name, false) })
}

func (t *trial) setPaused(name string, paused bool) {
	if c := t.hub.children.objects[name]; c != nil && c.Spec.Paused != paused {
		t.hub.children.edit(name, func(spec *childSpec) { spec.Paused = paused })
	}
}

func (t *trial) editPolicy(change func(*rollout.Policy)) {
	t.hub.parents.edit(parentName, func(spec *parentSpec) { change(&spec.Rollout) })
}

func (t *trial) pauseRun() {
	t.struck("paused run", "")
	t.editPolicy(func(p *rollout.Policy) { p.Paused = true })
	t.after(t.between(time.Second, 10*time.Minute), func() { t.editPolicy(func(p *rollout.Policy) { p.Paused = false }) })
}

func (t *trial) retry() {
	t.struck("retry", "")
	t.askForRetry()
}

func (t *trial) askForRetry() {
	t.retries++
	t.editPolicy(func(p *rollout.Policy) { p.RetryToken = strconv.Itoa(t.retries) })
}

// newRevision may be flawed on some targets, or a return to an earlier revision.
func (t *trial) newRevision() {
	release := Release{Revision: "r" + strconv.Itoa(len(t.releases)), Flaws: map[string]Flaw{}}
	switch t.dice.IntN(4) {
	case 0:
		release = t.releases[pick(t.dice, namesOf(t.releases))]
	case 1, 2:
		share := 1 + t.dice.IntN(4)
		for i := range mostTargets {
			if t.dice.IntN(share) == 0 {
				release.Flaws[targetNumber(i).Name] = pick(t.dice, []Flaw{NeverReady, crashing, alerting})
			}
		}
	}
	t.struck("new revision", fmt.Sprint(release.Revision, release.Flaws))
	t.release(release)
}

// newValues changes the objects of some targets, with no new revision.
func (t *trial) newValues() {
	t.struck("new values", "")
	for _, name := range namesOf(t.hub.children.objects) {
		if t.dice.IntN(2) == 0 {
			t.values[name]++
			t.queue.add(name)
		}
	}
}

// loseTargets shows the parent an empty list of targets, and stores nothing of what it decides.
func (t *trial) loseTargets() {
	t.struck("lost list of targets", "")
	engine, err := delivery.NewFleet(t.parent().Spec.Rollout, t)
	snapshot, state := t.world.fleet(t.parent(), t.hub.children.objects), t.parent().Status.Rollout
	snapshot.Targets = nil
	state.Adopt(snapshot.Owner)
	var d delivery.FleetDecision
	if err == nil {
		d, err = engine.Step(state, snapshot)
	}
	if err != nil || len(d.Remove) > 0 || d.Progress.Activity != settle.Stuck {
		violated(departuresWait, "with no targets, the parent removes %v and is %s: %v", d.Remove, d.Progress.Activity, err)
	}
}

// regress releases a revision whose fault shows only in metrics, and retries it once it
// has run long enough to fill a baseline.
func (t *trial) regress() {
	if !t.judgesMetrics() {
		return
	}
	release := Release{Revision: "r" + strconv.Itoa(len(t.releases)), Flaws: map[string]Flaw{}}
	for i := range mostTargets {
		release.Flaws[targetNumber(i).Name] = Regressing
	}
	t.struck("regression in metrics", release.Revision)
	t.release(release)
	t.after(t.between(10*time.Minute, 25*time.Minute), func() {
		if !t.calm {
			t.retry()
		}
	})
}
