package rollout

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/settle/settle/health"
)

// busyRun has a bit of everything: a stage that has started, a soak, a failure, and
// revisions before it.
func busyRun(t *testing.T) *world {
	w := newWorld(t, "maxFailures: 1, soak: 1h, "+canaryThenProd, "canary1", "canary2", "canary3", "prod")
	w.step()
	w.snapshot.Revision = "v3"
	w.step()
	w.report(health.Healthy, "canary1", "canary2")
	w.report(health.Degraded, "canary3")
	w.step()
	return w
}

func TestAStateThatNoStepWritesIsRefused(t *testing.T) {
	for want, damage := range map[string]func(*State){
		`state.phase: Invalid value: ""`:                 func(s *State) { s.Phase = "" },
		`state.phase: Invalid value: "Done"`:             func(s *State) { s.Phase = "Done" },
		"is not a phase; no step":                        func(s *State) { *s = State{Header: s.Header} },
		"state.revision":                                 func(s *State) { s.Revision = "" },
		"state.attempt":                                  func(s *State) { s.Attempt = 0 },
		"is missing from a run that followed another":    func(s *State) { s.FirstAttempt = 0 },
		"state.firstAttempt: Invalid value: 9":           func(s *State) { s.FirstAttempt = 9 },
		"state.lastGood.attempt":                         func(s *State) { s.LastGood.Attempt = 9 },
		`state.lastGood.revision: Invalid value: ""`:     func(s *State) { s.LastGood = LastGood{Attempt: 1} },
		`state.lastGood.revision: Invalid value: "v1"`:   func(s *State) { s.LastGood.Attempt = s.Attempt },
		"state.lastGood.touched":                         func(s *State) { s.LastGood.Touched = -1 },
		"state.stop.reason":                              func(s *State) { s.Phase = PhaseHalted },
		"does not fit a run that has stopped":            func(s *State) { s.Stop.Reason = ReasonAborted },
		"does not fit a run that has targets in":         func(s *State) { s.Phase = PhaseCompleted },
		"state.earlierRevisions":                         func(s *State) { s.EarlierRevisions = []string{""} },
		"state.stages[0]":                                func(s *State) { s.Stages[0].Started = false },
		"state.stages[1]":                                func(s *State) { s.Stages = append(s.Stages, s.Stages[0]) },
		`flights[0]: Invalid value: "": has an unknown`:  func(s *State) { s.Flights[0].Phase = "" },
		`failures[0]: Invalid value: "": has an unknown`: func(s *State) { s.Failures[0].Cause = "" },
		`"Soaking": has an attempt`:                      func(s *State) { s.Flights[0].Attempt = 0 },
		`"Degraded": has an attempt`:                     func(s *State) { s.Failures[0].Attempt = 9 },
		`"Soaking": has times`:                           func(s *State) { s.Flights[0].HealthySince = nil },
		`"Held": has times`:                              func(s *State) { s.Flights[0].Phase, s.Flights[0].HealthySince = FlightHeld, nil },
		`"Soaking": must name its targets`:               func(s *State) { s.Flights[0].Targets = nil },
		`"Degraded": must name its targets`:              func(s *State) { s.Failures[0].Targets = []string{"b", "a"} },
		"or one for each target":                         func(s *State) { s.Flights[0].UIDs = []string{"0123abcd"} },
		"canary1, which is listed twice":                 func(s *State) { s.Failures[0].Targets = []string{"canary1"} },
	} {
		w := busyRun(t)
		damage(&w.state)
		d, err := w.engine().Step(w.state, w.snapshot)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "If your CRD is older") {
			t.Errorf("got %v, want %s", err, want)
		}
		same(t, Decision{State: w.state}, d)
	}
}

func TestACRDThatDropsWhatThePolicyNeedsIsNoticed(t *testing.T) {
	for policy, refused := range map[string]bool{"revertHistory: 2": true, "degradedGrace: 2m": true, "soak: 2m": false} {
		w := newWorld(t, policy, "a")
		w.step()
		same(t, 3, w.state.Version)
		w.state.FleetSize = 0
		_, err := w.engine().Step(w.state, w.snapshot)
		same(t, refused, err != nil && strings.Contains(err.Error(), "state.fleetSize"))

		w.state.Version = 1 // The first release never had the field.
		w.step()
	}
}

func TestTheHighestAttemptIsUsedAndNeverPassed(t *testing.T) {
	w := newWorld(t, "onFailure: RollBack", "a")
	w.target("a").Attempt = math.MaxInt32 - 1
	w.report(health.Healthy, "a")
	same(t, "a", w.step())
	same(t, math.MaxInt32, w.target("a").Attempt)

	// A rollback would need another attempt.
	w.report(health.Degraded, "a")
	w.now = w.now.Add(time.Minute)
	same(t, "", w.step())
	same(t, PhaseHalted, w.state.Phase)

	w.snapshot.Revision = "v3"
	for _, state := range []State{w.state, {}} {
		if d, err := w.engine().Step(state, w.snapshot); err == nil || !strings.Contains(err.Error(), "has the highest attempt") || len(d.Apply) > 0 {
			t.Errorf("got %v and %v", d.Apply, err)
		}
	}
}
