package assessment_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/internal/testing/laws"
	"github.com/settle/settle/internal/times"
)

func pick[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

func rarely(t *rapid.T, label string) bool { return rapid.IntRange(0, 24).Draw(t, label) == 13 }

func drawPolicy(t *rapid.T) assessment.Policy {
	wait := func(label string) *metav1.Duration {
		return pick(t, label, nil, times.Duration(0), times.Duration(1500*time.Millisecond), times.Duration(2*minute))
	}
	return assessment.Policy{
		AsyncPropagation:    delay.Policy{GitOpsSyncDelay: wait("sync")},
		PropagationTimeout:  wait("timeout"),
		StabilizationWindow: wait("stabilization"),
		ProactiveAlertDelay: wait("alert delay"),
		ValidityWindow:      pick(t, "validity", nil, times.Duration(3*minute)),
		PollInterval:        pick(t, "poll", nil, times.Duration(second), times.Duration(2500*time.Millisecond)),
		ConsecutivePasses:   ptr(pick[int32](t, "passes", 1, 2, 3)),
		FailureLimit:        ptr(pick[int32](t, "failures", 0, 1, 2)),
		Metrics:             pick(t, "rules", nil, []assessment.MetricRule{{Name: "m"}}),
		NoData:              pick(t, "no data", "", assessment.NoDataIgnore, assessment.NoDataFail),
	}
}

func drawObserver(t *rapid.T, hasRules bool) func(*rapid.T, time.Time, assessment.Decision) assessment.Snapshot {
	sources := assessment.Sources{
		Evidence: rapid.Bool().Draw(t, "has evidence"), Spec: rapid.Bool().Draw(t, "has spec"), Health: true,
		Alerts: rapid.Bool().Draw(t, "has alerts"), Metrics: rapid.Bool().Draw(t, "has metrics") || hasRules,
	}
	change := assessment.Change{Revision: "v1", Target: delay.Target{GitOps: rapid.Bool().Draw(t, "GitOps")}, Proactive: rapid.Bool().Draw(t, "proactive")}
	return func(t *rapid.T, now time.Time, last assessment.Decision) assessment.Snapshot {
		if last.State.Verdict != "" && rapid.Bool().Draw(t, "retry") || rarely(t, "new change") {
			change.Attempt++
			change.At = pick(t, "changed at", time.Time{}, now.Add(-7*minute), now.Add(90*second))
			change.Initial, change.GoodUntil = rapid.Bool().Draw(t, "initial"), pick(t, "good until", time.Time{}, now.Add(-9*minute))
			change.Execution = pick(t, "execution", "", "", "", "", assessment.NeverStarted, assessment.Interrupted)
		}
		s := assessment.Snapshot{
			Owner: "uid", Change: change, Sources: sources, Cancel: rarely(t, "cancel"),
			ObservedAt: pick(t, "observed at", time.Time{}, now, time.Time{}, now.Add(-40*second), now.Add(20*second)),
			Evidence:   delay.Evidence{Status: pick(t, "evidence", delay.Unknown, delay.Landed, delay.Pending, "", delay.Failed), Message: pick(t, "why", "", "a\xff")},
			Spec:       pick(t, "spec", &assessment.Spec{Fingerprint: "a"}, &assessment.Spec{Fingerprint: "a"}, &assessment.Spec{}, nil),
			Health:     pick(t, "health", healthy, healthy, progressing, unready, degraded, down, assessment.Reading{}),
			Alerts:     pick(t, "alerts", quiet, firing, quiet, pending, noRules, down, assessment.Reading{}),
			Metrics:    pick(t, "metrics", halved, flat, halved, worse, empty, down, assessment.Reading{}),
		}
		if rarely(t, "edited") {
			s.Spec = &assessment.Spec{Fingerprint: "b", Gone: rapid.Bool().Draw(t, "gone")}
		}
		if rapid.IntRange(0, 7).Draw(t, "forgetful") == 5 {
			return only(s, assessment.Sources{})
		}
		return only(s, sources)
	}
}

func TestLaws(t *testing.T) {
	reached := map[assessment.Phase]bool{}
	laws.Check(t, func(t *rapid.T) laws.Subject[assessment.State, assessment.Snapshot, assessment.Decision] {
		policy := drawPolicy(t)
		return laws.Subject[assessment.State, assessment.Snapshot, assessment.Decision]{
			Step: func(clock settle.Clock, state assessment.State, snapshot assessment.Snapshot) (assessment.Decision, error) {
				engine, err := assessment.New(policy, clock)
				if err != nil {
					t.Fatal(err)
				}
				d, err := engine.Step(state, snapshot)
				reached[d.State.Phase] = true
				if err == nil && d.State.Verdict == assessment.Effective && state.Verdict == "" {
					checkSuccess(t, snapshot, d.State)
				}
				return d, err
			},
			Observe: drawObserver(t, policy.Metrics != nil),
			Blind: func(s assessment.Snapshot) assessment.Snapshot {
				s.Evidence, s.Spec = delay.Evidence{Status: delay.Unknown}, &assessment.Spec{}
				s.Health, s.Alerts, s.Metrics = down, down, down
				return only(s, s.Sources)
			},
			Concluded: concluded,
			Spoil: func(t *rapid.T, s assessment.Snapshot) assessment.Snapshot {
				spoilers[pick(t, "spoiler", slices.Sorted(maps.Keys(spoilers))...)](&s)
				return s
			},
			MaxStateBytes: 2048,
		}
	})
	if delete(reached, ""); len(reached) != 6 {
		t.Errorf("the histories reached only %v", reached)
	}
}

func checkSuccess(t *rapid.T, s assessment.Snapshot, state assessment.State) {
	landed := state.Evidence != delay.Pending && state.Evidence != delay.Failed
	if !landed || s.Health != healthy || s.Sources.Alerts && s.Alerts != quiet && s.Alerts != noRules || s.Metrics == worse || s.Change.Execution != assessment.Executed {
		t.Fatalf("a bad change was called good: %+v gave %+v", s, state)
	}
}

func concluded(before assessment.State, d assessment.Decision) bool {
	after := d.State
	if before.Revision != after.Revision || before.Attempt != after.Attempt {
		before = assessment.State{}
	}
	if before.Verdict != "" {
		return false
	}
	// The deadline confirms what an earlier look had found.
	foundBad := slices.Contains([]string{assessment.ReasonAlertDecaying, assessment.ReasonWaitingForHealth, assessment.ReasonFailing}, before.Reason)
	confirmed := foundBad && after.Readings == before.Readings
	return after.Verdict == assessment.Effective || after.Verdict == assessment.Ineffective && !confirmed ||
		after.Passes > before.Passes || after.Failures > before.Failures ||
		after.Reason == assessment.ReasonSpecDrift || after.Reason == assessment.ReasonTargetGone
}
