package delivery

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/object"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
)

// A stage is a part of a change: the hooks before it, its objects, or the hooks after it.
type stage int

const (
	stagePre stage = iota - 1
	stageMain
	stagePost
	// stageAside has the hooks of a failure or a teardown, which are no part of a change.
	stageAside
)

// A phase holds the objects that are written together.
type phase struct {
	stage stage
	wave  int32
	// name gives a Job of Helm's a phase of its own.
	name string
}

func (p phase) compare(other phase) int {
	return cmp.Or(cmp.Compare(p.stage, other.stage), cmp.Compare(p.wave, other.wave), cmp.Compare(p.name, other.name))
}

func (p phase) String() string {
	return fmt.Sprint([...]string{"pre-hooks", "phase", "post-hooks", "hooks"}[p.stage-stagePre], " ", p.wave)
}

func phaseOf(it *item, in stage) phase {
	if it.isHook() && it.byHelm && isRunnable(it.ref) {
		return phase{in, it.wave, it.ref.Name}
	}
	return phase{stage: in, wave: it.wave}
}

// A gate is the earliest phase that is not yet written and healthy. Later phases wait for it.
type gate struct {
	// blocker is the object to blame, or nil if nothing waits.
	blocker *item
	// message says what waits for what, and failure repeats it if that has failed.
	message, failure string
	// waitsFor names the phase from when it has been written, which is since.
	waitsFor string
	since    metav1.Time
	deadline settle.Next
}

func (g *gate) admits(it *item) bool {
	return g.blocker == nil || it.phase.compare(g.blocker.phase) <= 0
}

// isPhased reports whether anything could have to wait for a phase.
func (f *facts) isPhased() bool {
	return f.any(func(it *item) bool { return it.job.due || it.phase != f.items[0].phase })
}

// gateOf finds the gate among the objects of the change, or with aside among the other hooks.
func (f *facts) gateOf(aside bool) (g gate) {
	var waiting *item
	for _, it := range f.items {
		if (it.phase.stage == stageAside) != aside || !it.pending && !it.job.due && it.health.Status == health.Healthy {
			continue
		}
		// In one phase, what has failed says most, and what has yet to be written says least.
		if g.blocker == nil || cmp.Or(it.phase.compare(g.blocker.phase), cmp.Compare(g.blocker.gravity(), it.gravity())) < 0 {
			g.blocker = it
		}
	}
	for _, it := range f.items {
		if it.pending && !g.admits(it) && (waiting == nil || it.phase.compare(waiting.phase) < 0) {
			waiting = it
		}
	}
	switch {
	case g.blocker == nil, waiting == nil && !g.blocker.job.due:
		return gate{}
	case g.blocker.unwritten():
		return g
	case waiting != nil:
		g.message = waiting.ref.String() + " waits for "
	default:
		g.message = "waiting for "
	}
	if g.waitsFor = g.blocker.phase.String(); g.blocker.isHook() {
		g.waitsFor = "the hook " + g.blocker.ref.Name
	}
	g.message = text.Message(g.message + g.waitsFor + ": " + g.blocker.health.Message)
	if g.since = f.course.Since; f.course.Phase != g.waitsFor {
		g.since = times.RoundDown(f.now)
	}
	switch end := g.since.Add(f.patience()); {
	case g.blocker.health.Status == health.Degraded:
		g.failure = g.message
	case !f.now.Before(end):
		g.failure = text.Message("after " + times.FormatDuration(f.patience()) + ", " + g.message)
	default:
		g.deadline = settle.At(end)
	}
	return g
}

// patience is how long a phase, a hook or a return to health may take.
func (in *inputs) patience() time.Duration {
	return times.Or(in.policy.Assessment.ValidityWindow, assessment.DefaultValidityWindow)
}

func (it *item) unwritten() bool { return it.pending || it.job.due && it.job.run.Outcome == "" }

func (it *item) gravity() int {
	switch {
	case it.unwritten():
		return 0
	case it.health.Status != health.Degraded:
		return 1
	}
	return 2
}

func (g *gate) note() note {
	switch {
	case g.failure != "":
		return noteOf(settle.Never(), settle.Progress{Activity: settle.Stuck, Reason: ReasonPhaseFailed, Message: g.failure, Awaits: "a healthy phase, a change or a retry"})
	case g.message != "":
		return noteOf(g.deadline, settle.Progress{Activity: settle.Working, Reason: ReasonWaitingForPhase, Message: g.message})
	}
	return note{}
}

// liftNeeds moves what an object cannot do without into its phase, if that is earlier: its
// Namespace, its CRD, the configuration that restarts it, and what a hook's pod lacks to start. Before
// anything is installed, that is all that the pod names, so that a correction reaches a hook that has failed.
func liftNeeds(items []*item, installed bool) {
	for i, it := range slices.Backward(items) {
		if it.isHook() && !it.job.due || it.phase.stage == stageAside {
			continue
		}
		needs := append(it.configurationIn(items[:i]), namespaceOf(it.ref, items[:i]), definitionOf(it.ref, items[:i]))
		if it.isHook() {
			named := it.neededToStart(items[:i])
			for _, earlier := range items[:i] {
				if (earlier.isAbsent() || !installed) && !earlier.isHook() && slices.Contains(named, earlier.ref) {
					needs = append(needs, earlier)
				}
			}
		}
		for _, need := range needs {
			if need != nil && need.phase.stage != stageAside && it.phase.compare(need.phase) < 0 {
				need.phase = phase{stage: it.phase.stage, wave: it.phase.wave}
			}
		}
	}
}

// neededToStart returns the configuration that a hook's pod names, and the Secrets with which its images
// are pulled. Its ServiceAccount may name those too.
func (it *item) neededToStart(earlier []*item) []prune.Ref {
	named := appendConfiguration(nil, it.object.Object["spec"], it.ref.Namespace)
	spec := object.Of(it.object).Get("spec")
	pullers := []object.Value{spec, spec.Get("template", "spec")}
	for _, other := range earlier {
		if is(other.ref, "ServiceAccount") && slices.Contains(named, other.ref) {
			pullers = append(pullers, object.Of(other.object))
		}
	}
	for _, puller := range pullers {
		for secret := range puller.Get("imagePullSecrets").Items() {
			named = append(named, prune.Ref{APIVersion: "v1", Kind: "Secret", Namespace: it.ref.Namespace, Name: secret.Get("name").Str()})
		}
	}
	return named
}
