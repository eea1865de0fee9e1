package rollout

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/settle/settle"
	"github.com/settle/settle/health"
)

// referee holds each decision against the true fleet, which the engine may not see.
type referee struct {
	*world
	// elapsed counts only the clock's moves forward.
	elapsed time.Duration
	// started has when each try was first decided, and passed those that turned healthy.
	started map[try]time.Duration
	passed  map[try]bool
	// offered has each revision that a target was started on, whatever the attempt.
	offered map[[2]string]bool
	// proven has the revisions that a canary was healthy on.
	proven map[string]bool
	// hidden targets were deferred or missing from a snapshot, so that a run may
	// rightly have gone on without them.
	hidden map[string]bool
	// widest is the largest cap so far.
	widest int
}

type try struct {
	target  string
	attempt int32
}

func newReferee(w *world) *referee {
	return &referee{
		world: w, started: map[try]time.Duration{}, passed: map[try]bool{},
		offered: map[[2]string]bool{}, proven: map[string]bool{"v1": true}, hidden: map[string]bool{},
	}
}

func isCanary(name string) bool { return strings.HasPrefix(name, "canary") }

func lacksVerdict(t Target) bool {
	return t.Attempt > 0 && t.health() != health.Healthy && t.health() != health.Degraded
}

// busy reports whether a target has an apply with no verdict, within its deadline.
func (r *referee) busy(t Target) bool {
	return lacksVerdict(t) && r.elapsed < r.started[try{t.Name, t.Attempt}]+r.policy.ProgressDeadline.Duration
}

func (r *referee) inFlight() (n int) {
	for _, t := range r.snapshot.Targets {
		n += boolToInt(r.busy(t))
	}
	return n
}

// restore rewinds the state. A start that it forgets, made after a run had completed,
// looks like a finished target that wavers, and so is not held against the cap.
func (r *referee) restore(backup State) {
	for _, t := range r.snapshot.Targets {
		if t.Attempt == backup.LastGood.Attempt && r.state.InFlight(t.Name) && !backup.InFlight(t.Name) {
			r.started[try{t.Name, t.Attempt}] = -r.policy.ProgressDeadline.Duration
		}
	}
	r.state = backup
}

func (r *referee) advance(d time.Duration) { r.now, r.elapsed = r.now.Add(d), r.elapsed+max(d, 0) }

func (r *referee) judge(t Target, status health.Status) {
	r.report(status, t.Name)
	if status == health.Healthy {
		r.passed[try{t.Name, t.Attempt}] = true
		r.proven[t.Revision] = r.proven[t.Revision] || isCanary(t.Name)
	}
}

func (r *referee) scaled(v *intstr.IntOrString, size int) int {
	n, err := intstr.GetScaledValueFromIntOrPercent(intstr.ValueOrDefault(v, intstr.FromInt32(0)), size, true)
	same(r.t, nil, err)
	return n
}

// play steps on a snapshot and, unless it crashes, makes the applies.
func (r *referee) play(shown Snapshot, crash bool) Decision {
	for _, t := range r.snapshot.Targets {
		at := slices.IndexFunc(shown.Targets, func(s Target) bool { return s.Name == t.Name })
		r.hidden[t.Name] = r.hidden[t.Name] || at < 0 || shown.Targets[at].deferred()
	}
	before, limit := r.state, r.scaled(r.policy.MaxUpdate, len(shown.Targets))
	r.widest = max(r.widest, limit)
	d := r.decide(shown)
	if _, wakes := d.Next.Time(); d.Progress.Activity != settle.Done &&
		(!wakes && d.Progress.Awaits == "" || len(d.Blockers) == 0 && d.State.Phase != PhaseRolledBack) {
		r.t.Fatalf("a silent stall: %+v", d)
	}
	slots := 0
	for _, f := range d.State.Flights {
		slots += len(f.Targets)
	}
	for _, a := range d.Apply {
		install := a.Revision == d.State.LastGood.Revision && a.Revision != d.State.Revision &&
			slices.ContainsFunc(shown.Targets, func(t Target) bool { return t.Name == a.Target && t.Revision == "" })
		if r.policy.Paused || d.State.Phase == PhaseHalted && !install {
			r.t.Fatalf("%s is written to in a pause or a halt", a.Target)
		}
		if _, known := r.started[try{a.Target, a.Attempt}]; !known {
			r.started[try{a.Target, a.Attempt}], r.offered[[2]string{a.Target, a.Revision}] = r.elapsed, true
		}
		if !before.InFlight(a.Target) && slots > limit {
			r.t.Fatalf("%s takes a slot past the cap of %d: %+v", a.Target, limit, d.State)
		}
		if !a.Repeat && d.State.Phase == PhaseProgressing && d.State.LastGood.Revision != a.Revision {
			r.checkBudget(a, len(shown.Targets))
			r.checkStage(a)
		}
	}
	if !crash {
		r.act(d.Apply)
	}
	return d
}

func (r *referee) act(applies []Apply) {
	for _, a := range applies {
		if slices.ContainsFunc(r.snapshot.Targets, func(t Target) bool { return t.Name == a.Target }) {
			r.target(a.Target).Revision, r.target(a.Target).Attempt = a.Revision, a.Attempt
		}
	}
	if n := r.inFlight(); n > r.widest {
		r.t.Fatalf("%d targets are in flight: %+v", n, r.snapshot.Targets)
	}
}

// checkBudget counts the targets that this attempt let go of though they never passed.
func (r *referee) checkBudget(a Apply, size int) {
	var failed []string
	for _, t := range r.snapshot.Targets {
		excused := slices.ContainsFunc(r.state.Failures, func(f Failure) bool { return f.AlreadyBroken && slices.Contains(f.Targets, t.Name) })
		if t.Attempt == a.Attempt && !r.state.InFlight(t.Name) && !r.passed[try{t.Name, t.Attempt}] && !r.hidden[t.Name] && !excused {
			failed = append(failed, t.Name)
		}
	}
	if len(failed) > r.scaled(r.policy.MaxFailures, size) {
		r.t.Fatalf("%s started though %v failed: %+v", a.Target, failed, r.state)
	}
}

func (r *referee) checkStage(a Apply) {
	if len(r.policy.Stages) == 0 || isCanary(a.Target) {
		return
	}
	approved := !r.policy.Stages[1].RequireApproval || slices.Contains(r.policy.Approvals, Approval{Stage: "prod", Revision: a.Revision})
	if !approved || !r.proven[a.Revision] {
		r.t.Fatalf("%s started with no approval, or before a canary was healthy", a.Target)
	}
	for _, t := range r.snapshot.Targets {
		reached := t.Revision == a.Revision || r.offered[[2]string{t.Name, a.Revision}]
		if isCanary(t.Name) && !r.hidden[t.Name] && (!reached || t.Revision == a.Revision && r.busy(t)) {
			r.t.Fatalf("%s started before %+v had settled", a.Target, t)
		}
	}
}
