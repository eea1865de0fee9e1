package rollout

import (
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/settle/settle"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/testing/laws"
)

func oneOf[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "choice") }

func drawWorld(t *rapid.T) *world {
	w := newWorld(t, oneOf(t, canaryThenProd, ""), slices.Concat(numbered("canary-%d", oneOf(t, 1, 2)), numbered("prod-%d", oneOf(t, 2, 5)))...)
	for _, choices := range [][]string{
		{"maxUpdate: 2", "maxUpdate: 1", "maxUpdate: 3"}, {"", "pacing: Window"}, {"", "soak: 90s"}, {"", "", "spacing: 20s"},
		{"", "maxFailures: 1"}, {"onFailure: RollBack", ""}, {"", "onRegression: Ignore"}, {"", "progressDeadline: 4m"},
	} {
		w.edit(oneOf(t, choices...))
	}
	if len(w.policy.Stages) > 0 {
		w.policy.Stages[0].MaxFailures, w.policy.Stages[1].Wait = oneOf(t, nil, quotaOf("0")), oneOf(t, nil, w.policy.Soak)
	}
	if oneOf(t, false, true) {
		for i, target := range w.snapshot.Targets {
			w.snapshot.Targets[i] = Target{Name: target.Name, Labels: target.Labels}
		}
	}
	return w
}

// drawPacing gives a world some of the fields of docs/pacing.md.
func drawPacing(t *rapid.T, w *world) *world {
	const (
		hourly = `{name: hourly, kind: Allow, schedule: "10 * * * *", duration: 7m, selector: {matchLabels: {zone: a}}}`
		nights = `{name: nights, kind: Allow, schedule: "0 22 * * *", end: "5 0 * * *", timeZone: Europe/London}`
		freeze = `{name: freeze, kind: Deny, from: "2030-01-01T00:02:00Z", until: "2030-01-01T01:12:00Z"}`
		never  = `{name: never, kind: Deny, schedule: "0 0 1 * *", duration: 800h, selector: {matchLabels: {zone: c}}}`
	)
	for _, choices := range [][]string{
		{"", "windows: [" + hourly + "]", "windows: [" + freeze + "]", "windows: [" + hourly + "," + nights + "," + freeze + "]", "windows: [" + never + "]"},
		{"", "topology: {key: zone, maxDomains: 1}", "topology: {key: zone, maxPerDomain: 1}", "topology: {key: zone, maxDomains: 2, maxPerDomain: 2}"},
		{"", "growth: {}", "growth: {initial: 20%, factor: 3}"}, {"", "degradedGrace: 45s"}, {"", "onTimeout: Halt"},
		{"", "revertHistory: 2"}, {"", "", "expediteRevision: v2", "expediteRevision: v3"}, {"", "onNewRevision: Finish"},
	} {
		w.edit(oneOf(t, choices...))
	}
	for i := range w.snapshot.Targets {
		target := &w.snapshot.Targets[i]
		target.Labels = labels.Merge(target.Labels, oneOf(t, labels.Set{"zone": "a"}, labels.Set{"zone": "b"}, labels.Set{"zone": "c"}, labels.Set{"zone": "d"}, nil))
	}
	return w
}

func TestLaws(t *testing.T) {
	checkLaws(t, drawWorld)
}

func TestLawsWithPacing(t *testing.T) {
	checkLaws(t, func(t *rapid.T) *world { return drawPacing(t, drawWorld(t)) })
}

func checkLaws(t *testing.T, draw func(*rapid.T) *world) {
	laws.Check(t, func(t *rapid.T) laws.Subject[State, Snapshot, Decision] {
		w := draw(t)
		var history []Snapshot
		return laws.Subject[State, Snapshot, Decision]{
			Step: func(clock settle.Clock, state State, snapshot Snapshot) (Decision, error) {
				e, err := New(w.policy, clock)
				same(t, nil, err)
				return e.Step(state, snapshot)
			},
			Observe: func(t *rapid.T, now time.Time, last Decision) Snapshot {
				for _, a := range last.Apply {
					if oneOf(t, true, true, true, false) {
						w.target(a.Target).Revision, w.target(a.Target).Attempt = a.Revision, a.Attempt
						w.report(oneOf(t, health.Healthy, health.Healthy, health.Progressing, health.Degraded), a.Target)
					}
				}
				target := oneOf(t, w.snapshot.Targets...).Name
				history = append(history, w.copy())
				switch oneOf(t, "report", "none", "revision", "report", "defer", "retry", "pause", "abort", "lag", "leave", "ahead", "recreate", "permit") {
				case "report":
					w.report(oneOf(t, health.Healthy, health.Degraded, health.Progressing, health.Unknown), target)
					w.target(target).Report.Message = oneOf(t, "", "why")
					w.target(target).Report.SeenAt, w.target(target).Report.Outdated = oneOf(t, time.Time{}, now), oneOf(t, false, false, true)
				case "revision":
					w.snapshot.Revision = oneOf(t, "v1", "v2", "v3")
				case "defer":
					w.target(target).Paused, w.target(target).Unreachable = oneOf(t, false, true), oneOf(t, false, true)
				case "retry":
					w.policy.RetryToken += "x"
				case "pause":
					w.policy.Paused = oneOf(t, false, true)
				case "abort":
					w.policy.AbortRevision = oneOf(t, "", "v2")
				case "recreate":
					*w.target(target) = Target{Name: target, Labels: w.target(target).Labels, UID: oneOf[types.UID](t, "", "one", "two")}
				case "permit":
					w.snapshot.Permission = oneOf(t, settle.PermitApply, settle.PermitObserve)
				case "ahead":
					w.target(target).Attempt += 2
				case "lag":
					return oneOf(t, history...)
				case "leave":
					s := w.copy()
					s.Targets, s.Fresh, s.Partial = s.Targets[1:], oneOf(t, false, true), oneOf(t, false, false, true)
					return s
				}
				return w.copy()
			},
			Shuffle: func(t *rapid.T, s Snapshot) Snapshot {
				s.Targets = rapid.Permutation(s.Targets).Draw(t, "order")
				return s
			},
			Blind: func(s Snapshot) Snapshot {
				for i := range s.Targets {
					s.Targets[i].Report = Report{}
				}
				return s
			},
			Concluded: func(before State, d Decision) bool {
				degraded := func(s State) bool {
					return slices.ContainsFunc(s.Failures, func(f Failure) bool { return f.Cause == CauseDegraded })
				}
				// A revision that most targets passed before this step may become good in it.
				return d.State.LastGood.Revision != before.LastGood.Revision && !before.MostlyPassed || degraded(d.State) && !degraded(before)
			},
			Spoil: func(_ *rapid.T, s Snapshot) Snapshot {
				s.Targets = append(s.Targets, s.Targets[0])
				return s
			},
			FollowsCalendar: len(w.policy.Windows) > 0,
			MaxStateBytes:   4096,
		}
	})
}
