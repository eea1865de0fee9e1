package fleet

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/health"
	"github.com/settle/settle/rollout"
)

// The invariants.
const (
	capHolds          = "the cap holds"
	budgetHolds       = "the budget holds"
	stagesInOrder     = "no stage opens early"
	onlyRollout       = "only the rollout changes a revision"
	landedFirst       = "nothing is judged before it landed"
	badIsNotGood      = "nothing bad is called good"
	goodIsNotBad      = "no sound revision fails for its metrics"
	baselineIsGood    = "metrics are compared with a good revision"
	unseenIsRetried   = "a change that could not be seen is assessed again"
	soakWatches       = "a regression during a soak stops the run"
	soakIsSeen        = "a soak ends only on a look after its end"
	soakJudgesMetrics = "a regression in metrics during a soak stops the run"
	retryKeepsPace    = "a retry puts a revision back only at a target's turn"
	valuesWait        = "new values reach a target only at its turn"
	departuresWait    = "an empty list of targets removes no child"
	rollbackIsWhole   = "a rollback removes what the failed revision added"
	failuresAreNamed  = "the parent says which target failed, and why"
	driftIsHealed     = "drift is healed in time"
	driftIsReported   = "drift after a halt is reported"
	prunesAreSafe     = "nothing in use is pruned"
	restoreHolds      = "a restored child writes nothing until that is confirmed"
	reportFollows     = "a report follows the target's health"
	rollbackHasCause  = "only a failure rolls back"
	failedStaysOut    = "a failed revision is not put back"
	joinersGetGood    = "a target that joins a stopped run gets the last good revision"
	converges         = "it converges"
	stopsWriting      = "it stops writing"
	reconcilesSucceed = "no step fails"
)

// The hard cases take several faults in a row, so the checker counts them as it judges them.
const (
	retriedRegression = "a retried revision failed again for its metrics"
	missedDeadline    = "the controller missed an assessment's deadline"
	blindDeadline     = "Prometheus was down at an assessment's deadline"
	brokeInSoak       = "a target broke during its soak"
	failedTarget      = "a target in flight failed"
)

var hardCases = []string{retriedRegression, missedDeadline, blindDeadline, brokeInSoak, failedTarget}

// A violation ends a trial, by a panic that the trial recovers.
type violation struct{ invariant, detail string }

func (v violation) Error() string { return v.invariant + ": " + v.detail }

func violated(invariant, format string, args ...any) {
	panic(violation{invariant, fmt.Sprintf(format, args...)})
}

// limits is what the fleet's owner asked for, in plain numbers.
type limits struct {
	cap, canaryCap, budget int
	deadline, wait         time.Duration
	staged, approval       bool
}

// checker watches every write to the hub and to the members, and compares it
// with the true state of the world. It calls no engine.
type checker struct {
	sim      *Sim
	clusters map[string]*cluster
	limits
	books
	// jumped is how far the controller's clock has ever jumped forward.
	jumped   time.Duration
	records  map[string]*record
	approved map[string]bool
	// disturbed targets have been paused, unreachable or absent, so that a stage may
	// rightly have gone on without them.
	disturbed map[string]bool
	// everHealthy has when a canary first reported a revision healthy.
	everHealthy map[string]time.Duration
	// everFailed has the revisions that a target has reported Degraded.
	everFailed map[string]bool
	// excused has the tries that a restore has taken out of the budget.
	excused map[try]bool
	// unannounced has the failures that the parent has just stored, until an event tells of them.
	unannounced map[string]rollout.Cause
	cases       map[string]int
}

// books is the part of the checker's memory that a restore rewinds with the hub.
type books struct {
	// started has when the parent first stored that it had started a try.
	started map[try]time.Duration
	// startedInHalt has the last good revision for each try that a halted run started.
	startedInHalt map[try]string
	// reported has the verdicts that children have stored.
	reported map[try]verdicts
	// compared has the children that have had a baseline for their metrics.
	compared map[string]bool
}

// A try is one attempt on one target.
type try struct {
	target  string
	attempt int32
}

type verdicts struct{ healthy, degraded bool }

func (b books) clone() books {
	return books{maps.Clone(b.started), maps.Clone(b.startedInHalt), maps.Clone(b.reported), maps.Clone(b.compared)}
}

func newChecker(sim *Sim, clusters map[string]*cluster, l limits) *checker {
	return &checker{
		sim: sim, clusters: clusters, limits: l, books: books{map[try]time.Duration{}, map[try]string{}, map[try]verdicts{}, map[string]bool{}},
		records: map[string]*record{}, approved: map[string]bool{}, disturbed: map[string]bool{}, everHealthy: map[string]time.Duration{},
		everFailed: map[string]bool{}, excused: map[try]bool{}, unannounced: map[string]rollout.Cause{}, cases: map[string]int{},
	}
}

// elapsed runs at least as fast as the controller's clock.
func (c *checker) elapsed() time.Duration { return c.sim.now.Sub(Epoch) + c.jumped }

func (c *checker) restored(b books, withoutStatus bool) {
	if c.books = b; withoutStatus {
		// Nobody knows any more what was started, so it counts against neither cap nor budget.
		clear(c.started)
		clear(c.startedInHalt)
		clear(c.compared)
	}
	for name, obj := range c.sim.hub.children.objects {
		r := c.record(name)
		r.due, r.held, r.undoneAt = append(r.due, obj.Spec.Revision), obj.Spec.Revision != "", 0
		r.landedAs, r.undoneAs, r.soakAt, r.heldByObjects = 0, 0, 0, false
		c.disturbed[name] = true
		c.forget(name)
	}
}

func (c *checker) confirmed() {
	for _, r := range c.records {
		r.held = false
	}
}

func (c *checker) undone(name string) {
	obj, r := c.sim.hub.children.objects[name], c.record(name)
	if r.undoneAt = obj.Generation; r.landedAs == obj.Spec.Attempt {
		r.undoneAs = obj.Spec.Attempt
	}
	c.forget(name)
}

// busy reports whether a target was given something, has no verdict on it, and is
// within its deadline.
func (c *checker) busy(obj *child) bool {
	t := try{obj.Name, obj.Spec.Attempt}
	since, started := c.started[t]
	return started && c.reported[t] == verdicts{} && c.elapsed() < since+c.deadline
}

func isCanary(obj *child) bool { return obj.Labels["stage"] == "canary" }

func flights(s rollout.State) map[string]int32 {
	attempts := map[string]int32{}
	for _, flight := range s.Flights {
		for _, name := range flight.Targets {
			attempts[name] = flight.Attempt
		}
	}
	return attempts
}

func (c *checker) parentWritten(before, after *parent) {
	for _, approval := range after.Spec.Rollout.Approvals {
		c.approved[approval.Revision] = true
	}
	state := after.Status.Rollout
	if state.Phase == rollout.PhaseRollingBack && !c.everFailed[state.Revision] {
		violated(rollbackHasCause, "%s is rolling back, and no target reported that it failed", state.Revision)
	}
	if before != nil && before.Generation == after.Generation {
		c.checkBlame(before, after)
		c.checkSoaks(before, after)
	}
	flying := flights(state)
	for _, name := range namesOf(flying) {
		t := try{name, flying[name]}
		if _, known := c.started[t]; known {
			continue
		}
		if c.started[t] = c.elapsed(); state.Phase == rollout.PhaseHalted {
			c.startedInHalt[t] = state.LastGood.Revision
		}
		if state.Phase == rollout.PhaseProgressing && t.attempt >= state.FirstAttempt {
			c.checkBudget(state, flying)
			c.checkStage(name, state)
		}
	}
	for _, condition := range after.Status.Conditions {
		if condition.Type == "Ready" && condition.Reason == "Completed" {
			c.checkCompleted(state.Revision)
		}
	}
}

// checkSoaks expects a target that finishes its soak to have been seen at the end of it, or later.
func (c *checker) checkSoaks(before, after *parent) {
	soaking := func(s rollout.State, name string) bool {
		return slices.ContainsFunc(s.Flights, func(f rollout.Flight) bool {
			return f.Phase == "Soaking" && slices.Contains(f.Targets, name)
		})
	}
	was, is := before.Status.Rollout, after.Status.Rollout
	for name := range c.sim.hub.children.objects {
		r := c.record(name)
		listed := is.InFlight(name) || slices.ContainsFunc(is.Failures, func(f rollout.Failure) bool { return slices.Contains(f.Targets, name) })
		switch soak := after.Spec.Rollout.Soak; {
		case !soaking(was, name) && soaking(is, name):
			r.soakAt = c.elapsed()
		case soaking(was, name) && !listed && r.soakAt > 0 && r.seenAt < r.soakAt+soak.Duration-time.Second:
			violated(soakIsSeen, "%s finished, and was last seen %v into its soak of %v", name, r.seenAt-r.soakAt, soak.Duration)
		}
	}
}

// checkBudget counts, at a start, the targets that this attempt has let go of
// though they never turned healthy.
func (c *checker) checkBudget(state rollout.State, flying map[string]int32) {
	var failed []string
	for name, obj := range c.sim.hub.children.objects {
		_, inFlight := flying[name]
		t := try{name, state.Attempt}
		_, started := c.started[t]
		if started && obj.Spec.Attempt == t.attempt && !inFlight && !c.reported[t].healthy && !c.excused[t] && !c.brokenBefore(name, state) {
			failed = append(failed, name)
		}
	}
	if len(failed) > c.budget {
		violated(budgetHolds, "a target started though %v failed, and the budget is %d", failed, c.budget)
	}
}

func (c *checker) brokenBefore(name string, state rollout.State) bool {
	for attempt := range state.LastGood.Attempt + 1 {
		if c.reported[try{name, attempt}].degraded {
			return true
		}
	}
	return false
}

func (c *checker) checkStage(name string, state rollout.State) {
	obj, revision := c.sim.hub.children.objects[name], state.Revision
	if !c.staged || obj == nil || isCanary(obj) {
		return
	}
	if c.approval && !c.approved[revision] {
		violated(stagesInOrder, "%s started on %s with no approval", name, revision)
	}
	if since, ok := c.everHealthy[revision]; !ok || c.elapsed() < since+c.wait {
		violated(stagesInOrder, "%s started on %s before a canary had been healthy for %v", name, revision, c.wait)
	}
	for _, canary := range c.sim.hub.children.objects {
		// One that was started again, by a retry, had settled before.
		_, retried := c.started[try{canary.Name, canary.Spec.Attempt - 1}]
		if isCanary(canary) && !c.disturbed[canary.Name] && canary.Spec.Revision == revision && c.busy(canary) && !retried {
			violated(stagesInOrder, "%s started while %s was in flight", name, canary.Name)
		}
	}
}

func (c *checker) checkCompleted(revision string) {
	for name := range c.sim.hub.children.objects {
		// Whether a regression could be told is checked at the verdict.
		if flaw := c.sim.releases[revision].Flaws[name]; !c.disturbed[name] && flaw != Sound && flaw != Regressing {
			violated(badIsNotGood, "%s is Completed with no failures, and is flawed on %s", revision, name)
		}
	}
}

func (c *checker) childWritten(before, after *child) {
	switch {
	case after == nil:
		c.disturbed[before.Name] = true
		return
	case before == nil:
		c.disturbed[after.Name], c.compared[after.Name] = c.sim.now.After(Epoch), false
		r := c.record(after.Name)
		r.held, r.undoneAt, r.landedAs, r.undoneAs, r.soakAt = false, 0, 0, 0, 0
		c.forget(after.Name)
		return
	case after.Spec.Paused:
		c.disturbed[after.Name] = true
	}
	if before.Spec.Revision != after.Spec.Revision || before.Spec.Attempt != after.Spec.Attempt {
		c.checkGiven(after)
		c.checkInstall(before, after)
	}
	c.checkJudgement(c.clusters[after.Name], before.Status.Assessment, after.Status.Assessment)
	c.checkReport(before, after)

	r, assessed := c.record(after.Name), after.Status.Assessment
	if obj := c.clusters[after.Name].objects[workload]; obj != nil && assessed.Evidence == delay.Landed && r.landedAs != assessed.Attempt &&
		(before.Status.Assessment.Evidence != delay.Landed || before.Status.Assessment.Attempt != assessed.Attempt) {
		r.landedAs, r.value = assessed.Attempt, obj.GetAnnotations()["value"]
	}
	report := after.Status.Report().Health
	t := try{after.Name, after.Status.Assessment.Attempt}
	v := c.reported[t]
	v.healthy = v.healthy || report == health.Healthy
	v.degraded = v.degraded || report == health.Degraded
	c.reported[t] = v
	if _, seen := c.everHealthy[after.Status.Assessment.Revision]; !seen && isCanary(after) && report == health.Healthy {
		c.everHealthy[after.Status.Assessment.Revision] = c.elapsed()
	}
}

func (c *checker) checkGiven(obj *child) {
	t := try{obj.Name, obj.Spec.Attempt}
	if _, ok := c.started[t]; !ok {
		violated(onlyRollout, "%s was given %s, and no stored rollout state started it", obj.Name, obj.Spec.Revision)
	}
	delete(c.reported, t)
	r := c.record(obj.Name)
	r.due = append(r.due, obj.Spec.Revision)
	// A child that has no status goes by its attempt, which may now have caught up with the objects.
	r.held = r.held && (!r.heldByObjects || c.clusters[obj.Name].isAheadOf(obj))
	var busy, canaries []string
	for name, other := range c.sim.hub.children.objects {
		if c.busy(other) {
			if busy = append(busy, name); isCanary(other) {
				canaries = append(canaries, name)
			}
		}
	}
	if len(busy) > c.cap || (c.staged && len(canaries) > c.canaryCap) {
		violated(capHolds, "%v are in flight; the cap is %d, and %d for canaries", busy, c.cap, c.canaryCap)
	}
}

// checkInstall expects a halted run to start only targets that have no revision, and those on the last good one.
func (c *checker) checkInstall(before, after *child) {
	good, inHalt := c.startedInHalt[try{after.Name, after.Spec.Attempt}]
	if given := after.Spec; inHalt && (before.Spec.Revision != "" || given.Revision != good || given.RollBack || given.Halted) {
		violated(joinersGetGood, "%s had %q, and a halted run whose last good revision is %q gave it %+v", after.Name, before.Spec.Revision, good, given)
	}
}

// A memberWrite gives a member a revision, or deletes one of its objects.
type memberWrite struct {
	// child is as the controller saw it.
	child    *child
	revision string
	deleted  prune.Ref
	apply    *unstructured.Unstructured
}

func (c *checker) memberWritten(w memberWrite) {
	m, r := c.clusters[w.child.Name], c.record(w.child.Name)
	if r.held {
		violated(restoreHolds, "%s got %q, and lost %q", m.name, w.revision, w.deleted.Name)
	}
	if w.revision == "" {
		for _, obj := range c.sim.manifests[m.landed] {
			if delivery.RefOf(obj) == w.deleted {
				violated(prunesAreSafe, "%v was deleted from %s, whose revision %s needs it", w.deleted, m.name, m.landed)
			}
		}
		return
	}
	// It may skip revisions that it was given, and never goes back to one.
	at := slices.Index(r.due, w.revision)
	if at < 0 {
		violated(onlyRollout, "%s got %s, and is due %v", m.name, w.revision, r.due)
	}
	r.due = r.due[at:]
	given, assessed := w.child.Spec, w.child.Status.Assessment
	failed := assessed.Verdict == assessment.Ineffective && assessed.Revision == given.Revision && assessed.Attempt == given.Attempt
	if failed || given.Halted || r.undoneAt == w.child.Generation {
		violated(failedStaysOut, "%s got %s again", m.name, w.revision)
	}
	if w.apply == nil || delivery.RefOf(w.apply) != workload {
		return
	}
	m.writer, m.serial = w.child.UID, w.child.Status.Serial
	switch value := w.apply.GetAnnotations()["value"]; {
	case r.undoneAs == given.Attempt:
		violated(retryKeepsPace, "%s got %s back, and has had no turn since it was undone", m.name, w.revision)
	case m.objects[workload] == nil:
		r.value = value // A deleted object comes back in the only form that is known.
	case r.landedAs == given.Attempt && value != r.value:
		violated(valuesWait, "%s got the value %q, and its attempt landed with %q", m.name, value, r.value)
	}
}
