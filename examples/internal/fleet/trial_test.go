package fleet

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/settle/settle/assessment"
	"github.com/settle/settle/consistency"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift"
	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/times"
	"github.com/settle/settle/rollout"
)

const (
	mostTargets  = 8
	resyncPeriod = time.Hour
	stormLength  = 3 * time.Hour
)

// A trial is one seeded history: a storm of faults, then calm, in which the
// fleet must converge and the controller fall silent.
type trial struct {
	*Sim
	dice    *rand.Rand
	checker *checker
	policy  rollout.Policy
	// log is nil unless the trial is being replayed.
	log func(format string, args ...any)

	// clusters outlive their children. The controller either watches them or polls.
	clusters map[string]*cluster
	watched  bool
	// direct says that a change is written straight to a member, and not through its agent.
	direct bool
	// values change a target's objects with no new revision.
	values map[string]int
	// versions has each child as it has ever been stored.
	versions map[types.UID][]*child

	armed   armed
	calm    bool
	retries int
	// skew is how far the controller's clock is from true time.
	skew time.Duration

	// restoring lasts from a restore until the owner confirms it.
	restoring bool
	restores  int
	// rewind is what the controller has noticed since it started. restoreFlag is the token
	// that it was started with, and lastRestore the one that it will get after a crash.
	rewind                   consistency.Rewind
	restoreFlag, lastRestore string

	// counts has the faults by name, and seen the reasons that the parent gave.
	counts, seen map[string]int
	writes       map[string]int
}

func pick[T any](dice *rand.Rand, from []T) T { return from[dice.IntN(len(from))] }

func namesOf[T any](byName map[string]T) []string { return slices.Sorted(maps.Keys(byName)) }

func (t *trial) parent() *parent { return t.hub.parents.objects[parentName] }

func targetNumber(i int) rollout.Target {
	stage := "rest"
	if i%3 == 0 {
		stage = "canary"
	}
	return rollout.Target{Name: "t" + strconv.Itoa(i), Labels: map[string]string{"stage": stage}}
}

func newTrial(seed uint64) *trial {
	dice := rand.New(rand.NewPCG(seed, 1))
	minutes := func(choices ...time.Duration) time.Duration { return pick(dice, choices) * time.Minute }
	passes, failures := int32(1+dice.IntN(2)), int32(dice.IntN(2))
	policy := delivery.Policy{
		Assessment: assessment.Policy{
			StabilizationWindow: times.Duration(minutes(0, 1, 2)), ValidityWindow: times.Duration(8 * time.Minute),
			ConsecutivePasses: &passes, FailureLimit: &failures,
		},
		Drift: drift.Policy{DefaultPeriod: times.Duration(resyncPeriod), SpreadWindow: times.Duration(10 * time.Minute)},
		Diff:  diff.Policy{Rules: []diff.Rule{{Exact: []string{"/data"}}}},
	}
	if dice.IntN(2) == 0 {
		policy.Assessment.Metrics = []assessment.MetricRule{{Name: "error-rate"}}
	}
	sim, err := New(Config{
		Seed: seed, StartUp: 2 * time.Minute, Delivery: policy,
		Consistency: consistency.Policy{UnknownOutcomeWait: times.Duration(longestLag + time.Second), InitialRetryDelay: times.Duration(5 * time.Second)},
	})
	if err != nil {
		panic(err)
	}
	l := limits{
		cap: 1 + dice.IntN(3), canaryCap: 1 + dice.IntN(2), budget: dice.IntN(3), deadline: minutes(20, 40), wait: minutes(0, 3),
		staged: dice.IntN(2) == 0, approval: dice.IntN(2) == 0,
	}
	t := &trial{
		Sim: sim, dice: dice, clusters: map[string]*cluster{}, watched: dice.IntN(8) > 0, direct: dice.IntN(2) == 0,
		versions: map[types.UID][]*child{}, values: map[string]int{},
		counts: map[string]int{}, seen: map[string]int{}, writes: map[string]int{},
	}
	count := func(n int) *intstr.IntOrString { return &intstr.IntOrString{IntVal: int32(n)} }
	t.policy = rollout.Policy{
		MaxUpdate: count(l.cap), MaxFailures: count(l.budget), ProgressDeadline: times.Duration(l.deadline),
		Pacing:       pick(dice, []rollout.Pacing{rollout.PacingBatch, rollout.PacingWindow}),
		OnFailure:    pick(dice, []rollout.FailureAction{rollout.FailureHalt, rollout.FailureRollBack}),
		OnRegression: pick(dice, []rollout.RegressionAction{rollout.RegressionCount, rollout.RegressionIgnore}),
		Soak:         times.Duration(minutes(0, 0, 1)), Spacing: times.Duration(minutes(0, 0, 1)),
	}
	if l.staged {
		in := func(stage string) *metav1.LabelSelector {
			return &metav1.LabelSelector{MatchLabels: map[string]string{"stage": stage}}
		}
		t.policy.Stages = []rollout.Stage{
			{Name: "canary", Selector: in("canary"), MaxUpdate: count(l.canaryCap)},
			{Name: "rest", Selector: in("rest"), Wait: times.Duration(l.wait), RequireApproval: l.approval},
		}
	}
	t.checker = newChecker(sim, t.clusters, l)
	t.world, t.config.Record = t, t.checker.announced
	t.hub.parents.audit, t.hub.children.audit = t.parentWritten, t.childWritten
	return t
}

func (t *trial) logf(format string, args ...any) {
	if t.log != nil {
		t.log("%9v "+format, append([]any{t.now.Sub(Epoch)}, args...)...)
	}
}

// wrote also ends a loop of writes that cause each other, in which no time passes.
func (t *trial) wrote(name string) {
	if t.writes[name]++; t.writes[name] > 10_000 {
		violated(stopsWriting, "%s is written without end", name)
	}
}

func (t *trial) parentWritten(before, after *parent) {
	t.wrote(parentName)
	if c := after.Status.Conditions; len(c) > 0 {
		t.seen[c[0].Reason]++
		if t.log != nil {
			t.logf("@%s parent %s: %s %+v", after.ResourceVersion, c[0].Reason, c[0].Message, after.Status.Rollout)
		}
	}
	t.checker.parentWritten(before, after)
}

func (t *trial) childWritten(before, after *child) {
	if after != nil {
		t.wrote(after.Name)
		t.versions[after.UID] = append(t.versions[after.UID], after)
		if s := after.Status; t.log != nil && len(s.Conditions) > 0 {
			t.logf("@%s %s %+v is %s at %s/%d; %s: %s", after.ResourceVersion, after.Name, after.Spec,
				s.Report().Health, s.Assessment.Revision, s.Assessment.Attempt, s.Conditions[0].Reason, s.Conditions[0].Message)
		}
	}
	t.checker.childWritten(before, after)
}

func (t *trial) memberWritten(w memberWrite) {
	t.wrote("members")
	t.logf("member %s gets %q, loses %q", w.child.Name, w.revision, w.deleted.Name)
	t.checker.memberWritten(w)
}

// release asks for a revision, and approves it a little later.
func (t *trial) release(r Release) {
	policy := t.policy
	if p := t.parent(); p != nil {
		policy = p.Spec.Rollout
	}
	t.RollOut(r, policy)
	t.after(t.between(0, 15*time.Minute), t.approve)
}

func (t *trial) approve() {
	spec := t.parent().Spec
	approvals := []rollout.Approval{{Stage: "rest", Revision: spec.Revision}}
	if t.checker.staged && !slices.Equal(spec.Rollout.Approvals, approvals) {
		t.editPolicy(func(p *rollout.Policy) { p.Approvals = approvals })
	}
}

// play returns the first violation, if there is one.
func (t *trial) play() (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case violation:
			err = cause
		default:
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	t.restart()
	for i := range 3 + t.dice.IntN(4) {
		t.add(targetNumber(i))
	}
	t.release(Release{Revision: "r0"})
	// Most storms find a fleet with a good revision to roll back to.
	t.run(pick(t.dice, []time.Duration{0, 2 * time.Hour, 2 * time.Hour}), t.AtRest)
	t.storm()
	t.converge()
	t.stayQuiet()
	t.healAlone()
	t.breakAtRest()
	t.breakInSoak()
	t.undoHaltedRun()
	t.joinStoppedRun(targetNumber(mostTargets))
	t.retryHaltedRun()
	t.regressInSoak()
	t.rollBackWhole()
	t.joinStoppedRun(targetNumber(mostTargets + 1))
	return nil
}

// restart gives the controller a new queue and new caches.
func (t *trial) restart() {
	if err := t.start(); err != nil {
		panic(err)
	}
}

func (t *trial) add(target rollout.Target) {
	t.Join(target, nil)
	if name := target.Name; t.clusters[name] == nil {
		c := &cluster{member: t.members[name], added: map[prune.Ref]bool{}}
		t.clusters[name], c.notify = c, func() {
			if t.watched && !c.down {
				t.queue.add(name)
			}
		}
	}
}

func (t *trial) pokeAll() {
	for _, name := range append(namesOf(t.hub.children.objects), parentName) {
		t.queue.add(name)
	}
}

func (t *trial) run(limit time.Duration, done func() bool) {
	if err := t.Run(limit, done); err != nil {
		violated(reconcilesSucceed, "%v", err)
	}
}

// storm leaves some sorts of fault out of each trial, so that the others get to
// act on a fleet that is making progress.
func (t *trial) storm() {
	var deck []fault
	for _, f := range faults {
		if t.dice.IntN(4) > 0 {
			deck = append(deck, slices.Repeat([]fault{f}, f.weight)...)
		}
	}
	for end := t.now.Add(stormLength); t.now.Before(end) && len(deck) > 0; {
		t.run(t.between(time.Second, 20*time.Second), nil)
		t.armed.staleLists, t.armed.lostWakes = min(t.armed.staleLists, 3), min(t.armed.lostWakes, 3)
		t.armed.failedWrites, t.armed.lateWakes = min(t.armed.failedWrites, 3), min(t.armed.lateWakes, 3)
		pick(t.dice, deck).inject(t)
	}
	t.armed, t.calm = armed{}, true
	t.logf("CALM")
}
