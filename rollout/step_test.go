package rollout

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/text"
)

func TestQuotasUseIntegersAndRoundUp(t *testing.T) {
	for _, test := range []struct {
		maxUpdate   string
		fleet, want int
	}{{"null", 10, 10}, {"25%", 10, 3}, {"10%", 5, 1}, {"15", 10, 10}, {"7%", 100, 7}, {"28%", 25, 7}, {"55%", 100, 55}, {`"5"`, 40, 5}} {
		w := newWorld(t, "maxUpdate: "+test.maxUpdate, numbered("c%d", test.fleet)...)
		same(t, test.want, len(w.decide(w.snapshot).Apply))
	}
}

func TestBadFleetIsRefused(t *testing.T) {
	tooLarge := newWorld(t, "")
	tooLarge.snapshot.Targets = make([]Target, MaxTargets+1)
	for want, w := range map[string]*world{
		"targets[1].name: Required": newWorld(t, "", "a", ""), "is a duplicate": newWorld(t, "", "a", "a"), "valid UTF-8": newWorld(t, "", "\xff"),
		"is in the stages canary and prod": newWorld(t, "onOverlap: Reject, "+canaryThenProd, "canary"), "at most 1000000": tooLarge,
		"is in no stage": newWorld(t, "onUnmatched: Reject, stages: [{name: a, selector: {matchLabels: {a: b}}}]", "x"),
	} {
		if _, err := w.engine().Step(w.state, w.snapshot); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTheFirstFewMessagesAreKeptWithinTheirRoom(t *testing.T) {
	for message, want := range map[string]int{"short": 5, strings.Repeat("<", 5000): 2} {
		w := newWorld(t, "", numbered("t%d", 9)...)
		w.report(health.Degraded, strings.Fields(w.step())...)
		for i := range w.snapshot.Targets {
			w.snapshot.Targets[i].Report.Message = message
		}
		w.step()
		same(t, want, len(w.state.Messages))
		same(t, FailureMessage{Target: "t1", Message: text.Clip(message, 256)}, w.state.Messages[0])
	}
}

func TestAStateWithEveryPartAtItsLargestStaysWithinTheLimit(t *testing.T) {
	w := newWorld(t, "revertHistory: 16, soak: 1h", "a")
	for _, w.snapshot.Revision = range numbered(strings.Repeat("<", 250)+"%d", 20) {
		w.runAtBest(0)
	}
	w.join(numbered("%063d", 14_000)...)
	for i := range w.snapshot.Targets {
		w.snapshot.Targets[i].UID = "uid"
	}
	for _, w.snapshot.Revision = range numbered(strings.Repeat(">", 250)+"%d", 17) {
		w.decide(w.snapshot) // It checks the size.
	}
	same(t, ReasonStateFull, w.last.Progress.Reason)
	same(t, [2]int{15, 16}, [2]int{len(w.state.EarlierGood), len(w.state.EarlierRevisions)})
}

func TestOrderIsPriorityThenNaturalName(t *testing.T) {
	w := newWorld(t, "", "c-10", "c-2", "c-02", "c-1a", "c", "z", "c-99999999999999999999")
	w.target("z").Priority = 1
	same(t, "z c c-1a c-02 c-2 c-10 c-99999999999999999999", w.step())
}

func TestSteppingAgainListsNothingForFinishedTargets(t *testing.T) {
	w := newWorld(t, "", "a", "b")
	w.report(health.Healthy, strings.Fields(w.step())...)
	w.step()
	same(t, State{
		Header: w.state.Header, Phase: PhaseCompleted, Revision: "v2", Attempt: 1, FleetSize: 2, LastGood: LastGood{Revision: "v2", Attempt: 1},
		History: []PastRun{{Revision: "v2", Outcome: OutcomeCompleted, EndedAt: metav1.NewTime(w.now)}},
	}, w.state)
	same(t, false, w.decide(w.snapshot).Changed)
}

func TestATargetThatAPartialSnapshotLacksIsAwaited(t *testing.T) {
	w := newWorld(t, "maxUpdate: 1", "a", "b")
	same(t, "a", w.step())
	partial := Snapshot{Owner: w.snapshot.Owner, Revision: "v2", Targets: w.snapshot.Targets[1:], Fresh: true, Partial: true}
	w.decide(partial)
	w.now = w.now.Add(24 * time.Hour)
	d := w.decide(partial)
	same(t, 0, len(d.Apply))
	same(t, [2]string{ReasonAbsent, "the missing targets, or a list that is whole"}, [2]string{d.Progress.Reason, d.Progress.Awaits})
}

func TestATargetThatMissedARollbackHasNotPassedTheRetry(t *testing.T) {
	w := newWorld(t, "maxUpdate: 1, soak: 1h, onFailure: RollBack", "a", "b")
	w.snapshot.Fallback = "v1"
	same(t, "a", w.step())
	partial := w.snapshot
	partial.Targets, partial.Partial, w.policy.AbortRevision = w.snapshot.Targets[1:], true, "v2"
	w.decide(partial)
	w.now = w.now.Add(24 * time.Hour)
	same(t, PhaseRolledBack, w.decide(partial).State.Phase)

	// A newcomer keeps the list at its old size during the first retry.
	partial.Targets = append(partial.Targets, Target{Name: "c", Paused: true})
	partial.Targets[0].Paused, w.policy.AbortRevision, w.policy.RetryToken = true, "", "once"
	w.decide(partial)
	w.snapshot.Targets[1].Paused, w.policy.RetryToken, w.snapshot.Fresh = false, "again", true
	w.snapshot.Targets[0].Report = Report{Health: health.Healthy, Revision: "v2", Attempt: w.snapshot.Targets[0].Attempt}
	same(t, "a", w.step())
}

func TestTenThousandLongNamesSoakWithinTheStateLimit(t *testing.T) {
	w := newWorld(t, "maxUpdate: 10%, soak: 24h", numbered("%063d", 100_000)...)
	w.decide(w.snapshot)
	started := w.state.Flights[0].Targets
	same(t, 10_000, len(started))
	// The worst case: each turned healthy in a second of its own.
	w.state.Flights = nil
	for i, name := range started {
		w.state.Flights = append(w.state.Flights, Flight{Phase: FlightSoaking, Attempt: 1, Since: &metav1.Time{Time: w.now}, HealthySince: &metav1.Time{Time: w.now.Add(time.Duration(i) * time.Second)}, Targets: []string{name}})
		w.snapshot.Targets[i] = Target{Name: name, Revision: "v2", Attempt: 1, Report: Report{Health: health.Healthy, Revision: "v2", Attempt: 1}}
	}
	w.now = w.now.Add(24*time.Hour - time.Second)
	same(t, Counts{Soaking: 10_000, Waiting: 90_000}, w.decide(w.snapshot).Counts)
}

func TestFullStateStartsFewerAndSaysWhy(t *testing.T) {
	w := newWorld(t, "", numbered(strings.Repeat("<", 500)+"%d", 1000)...)
	same(t, ReasonStateFull, w.decide(w.snapshot).Progress.Reason)
	forecast, err := w.engine().Forecast(Scenario{Revision: "v2", Targets: w.snapshot.Targets})
	same(t, nil, err)
	same(t, true, forecast.StateLimited)
	same(t, Counts{Finished: 1000}, forecast.Counts)
}

func TestRapidRetriesKeepTheStateBoundedAndTheSlotsHeld(t *testing.T) {
	w := newWorld(t, "pacing: Window")
	for _, name := range numbered("t%d", 3*maxFlightAttempts) {
		w.join(name)
		w.policy.RetryToken = name
		w.step()
	}
	same(t, Counts{Updating: 3 * maxFlightAttempts}, w.last.Counts)
	if n := len(w.state.Flights); n > maxFlightAttempts+1 {
		t.Errorf("%d groups are in flight", n)
	}
}

func TestKeepNamesARevisionThatAStaleSnapshotHides(t *testing.T) {
	w := newWorld(t, "maxUpdate: 1", "a", "b")
	stale := w.copy()
	w.step()
	stale.Revision = "v3"
	same(t, []string{"v1", "v2", "v3"}, w.decide(stale).Keep)
}

func TestRestoreDoesNotTimeOutATargetThatWasStartedAgain(t *testing.T) {
	w := newWorld(t, "maxUpdate: 1, maxFailures: 1", "a", "b")
	w.step()
	w.now = w.now.Add(time.Hour)
	w.target("a").Attempt++ // By a retry that the state has forgotten.
	same(t, Counts{Updating: 1, Waiting: 1}, w.decide(w.snapshot).Counts)
}

func TestAMissingCanaryThatJoinedLateHoldsAStageThatHasStarted(t *testing.T) {
	w := newWorld(t, "maxUpdate: 2, pacing: Window, "+canaryThenProd, "canary1", "a", "b", "c", "d", "e")
	w.step()
	w.report(health.Healthy, "canary1")
	same(t, "a b", w.step())
	w.report(health.Healthy, "a", "b")
	w.join("canary2")
	same(t, "canary2", w.step())
	without := func(name string) Snapshot {
		s := w.copy()
		s.Targets = slices.DeleteFunc(s.Targets, func(t Target) bool { return t.Name == name })
		return s
	}
	same(t, "", w.act(w.decide(without("canary2"))))

	// A missing target that can only be of the same stage holds no more than its slot.
	w.report(health.Healthy, "canary2")
	same(t, "c d", w.step())
	w.report(health.Healthy, "d")
	same(t, "e", w.act(w.decide(without("c"))))
}

// Steps share their scratch memory, so none may see another's, or keep any.
func TestConcurrentStepsGiveTheDecisionsOfLoneOnes(t *testing.T) {
	var steps sync.WaitGroup
	for size := 1; size <= 40; size += 13 {
		w := newWorld(t, "maxUpdate: 30%, pacing: Window, "+canaryThenProd, append(numbered("canary%d", size), "prod")...)
		w.step()
		w.report(health.Healthy, "canary1")
		engine := w.engine()
		first, err := engine.Step(w.state, w.snapshot)
		want := fmt.Sprint(first, err)
		steps.Go(func() {
			for range 200 {
				if got := fmt.Sprint(engine.Step(w.state, w.snapshot)); got != want || fmt.Sprint(first, err) != want {
					t.Errorf("got %s, want %s", got, want)
					return
				}
			}
		})
	}
	steps.Wait()
}

func TestAnApplyNamesItsTargetsStage(t *testing.T) {
	w := newWorld(t, "stages: [{name: canary, selector: {matchLabels: {ring: canary}}}]", "canary", "other")
	same(t, []Apply{{Target: "canary", Revision: "v2", Attempt: 1, Stage: "canary"}}, w.decide(w.snapshot).Apply)
	same(t, []Apply{{Target: "canary", Revision: "v2", Attempt: 1, Stage: "canary", Repeat: true}}, w.decide(w.snapshot).Apply)
	w.step()
	w.report(health.Healthy, "canary")
	same(t, []Apply{{Target: "other", Revision: "v2", Attempt: 1}}, w.decide(w.snapshot).Apply)
}
