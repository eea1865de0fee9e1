package rollout

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/internal/input"
	"github.com/settle/settle/internal/times"
)

// How the State names the states of targets. It stores one that is updating as it
// does one that is starting, since the snapshot tells them apart, and one that is
// wavering as one that has regressed, with a time.
var (
	flightPhases = map[targetState]FlightPhase{
		starting: FlightUpdating, unapplied: FlightUnapplied, held: FlightHeld,
		soaking: FlightSoaking, relapsed: FlightRelapsed, absent: FlightAbsent,
	}
	causes = map[targetState]Cause{degraded: CauseDegraded, timedOut: CauseTimedOut, regressed: CauseRegressed, requeued: CauseEarlierAttempt}
)

// stateNamed returns the state that has a name, or 0.
func stateNamed[Name comparable](names map[targetState]Name, name Name) targetState {
	for state := range names {
		if names[state] == name {
			return state
		}
	}
	return 0
}

func damaged(path *field.Path, value any, problem string) error {
	return field.Invalid(path, value, problem+"; no step writes such a state. If your CRD is older than this program, "+
		"generate it again. Then restore the state, or clear it to start afresh")
}

// readRun returns a state without its lists of targets. It refuses one that no step
// can have written.
func readRun(s *State, owner types.UID) (State, error) {
	header, err := input.Claim(s.Header, owner, formatVersion)
	if err != nil {
		return State{}, err
	}
	if name, value, problem := s.contradiction(); problem != "" {
		return State{}, damaged(field.NewPath("state", name), value, problem)
	}
	run := *s
	run.Header, run.Flights, run.Failures = header, nil, nil
	// A step decides from the times as they are after a trip through JSON.
	run.LastStartedAt, run.Stages = secondOf(s.LastStartedAt).stored(), slices.Clone(s.Stages)
	for i, stage := range s.Stages {
		if stage.Started == (secondOf(stage.WaitingSince) != 0) || slices.IndexFunc(s.Stages, func(o StageState) bool { return o.Name == stage.Name }) < i {
			return State{}, damaged(field.NewPath("state", "stages").Index(i), shown(stage.Name), "must be listed once, as either waiting or started")
		}
		run.Stages[i].WaitingSince = secondOf(stage.WaitingSince).stored()
	}
	run.History = slices.Clone(s.History[max(len(s.History)-maxHistory, 0):])
	for i := range run.History {
		run.History[i].EndedAt = times.RoundDown(run.History[i].EndedAt.Time)
	}
	return run, nil
}

// contradiction returns a field that is at odds with the rest of the state, if any.
func (s *State) contradiction() (name string, value any, problem string) {
	const beforeAttempt = "must lie between 0 and state.attempt"
	begun := s.Version != 0 || s.Phase != "" || s.Revision != "" || s.Attempt != 0 || len(s.Flights)+len(s.Failures) > 0
	hasStopped, good := s.stopped(), s.LastGood
	switch {
	case begun && !slices.Contains(anyPhase, s.Phase):
		return "phase", shown(string(s.Phase)), "is not a phase"
	case begun && (s.Revision == "" || !storable(s.Revision, maxRevisionBytes)):
		return "revision", shown(s.Revision), "is not a revision"
	case begun && s.Attempt < 1:
		return "attempt", s.Attempt, "must be at least 1"
	case s.FirstAttempt < 0 || s.FirstAttempt > s.Attempt:
		return "firstAttempt", s.FirstAttempt, beforeAttempt
	case s.FirstAttempt == 0 && (s.rollingBack() || len(s.EarlierRevisions) > 0 && good.Revision != s.Revision):
		return "firstAttempt", s.FirstAttempt, "is missing from a run that followed another"
	case good.Attempt < 0 || good.Attempt > s.Attempt:
		return "lastGood.attempt", good.Attempt, beforeAttempt
	case good.Revision == "" && (good.Attempt > 0 || s.rollingBack()):
		return "lastGood.revision", "", "is missing"
	case s.rollingBack() && good.Revision == s.Revision, begun && !s.ongoing() && good.Revision != s.goal():
		return "lastGood.revision", shown(good.Revision), "does not fit the phase and the attempt"
	case hasStopped && s.Stop.Reason != ReasonBudgetExceeded && s.Stop.Reason != ReasonAborted:
		return "stop.reason", shown(s.Stop.Reason), "is not a reason to stop"
	case !hasStopped && s.Stop != Stop{}:
		return "phase", string(s.Phase), "does not fit a run that has stopped"
	case len(s.Flights) > 0 && s.Phase == PhaseCompleted:
		return "phase", string(s.Phase), "does not fit a run that has targets in flight"
	case len(s.EarlierRevisions) > maxEarlierRevisions || slices.Contains(s.EarlierRevisions, ""):
		return "earlierRevisions", len(s.EarlierRevisions), "has too many revisions, or an empty one"
	case len(s.EarlierGood) > maxRevertHistory || slices.Contains(s.EarlierGood, ""):
		return "earlierGood", len(s.EarlierGood), "has too many revisions, or an empty one"
	case s.Grown.Size < 0 || s.Grown.Settled < 0:
		return "grown", s.Grown, "must not be negative"
	case good.Touched < 0:
		return "lastGood.touched", good.Touched, "must not be negative"
	}
	return "", nil, ""
}

// lostFields reports whether the state was stored by a CRD that drops fields which the policy needs.
// Without revert, a revert that fails would roll back to the revision that its owner has just left.
// Without degradedSince, a blip would count as a failure. A CRD that lacks those lacks fleetSize
// too, which is never 0 while the fleet has a target in flight.
func (e *Engine) lostFields(s *State) bool {
	needed := e.policy.RevertHistory > 0 || e.grace > 0
	hasTargets := slices.ContainsFunc(s.Flights, func(f Flight) bool { return f.Phase != FlightAbsent })
	return needed && s.Version > 1 && hasTargets && s.FleetSize == 0
}

// readRecords returns the targets that a state lists. It refuses lists that no step
// can have written.
func (e *Engine) readRecords(state *State, f *fleet) ([]record, error) {
	if e.lostFields(state) {
		return nil, damaged(field.NewPath("state", "fleetSize"), 0, "is missing, so revert and failures[].degradedSince may have been dropped too")
	}
	var records []record
	seen := map[string]bool{}
	read := func(names, uids []string, s status) (problem string) {
		switch {
		case s.state == 0:
			return "has an unknown phase or cause"
		case s.attempt < 0 || s.attempt > state.Attempt || s.attempt == 0 && s.state.is(inFlight):
			return "has an attempt that the run has not had"
		case s.state.is(inFlight) && (s.since == 0) != (s.state == held), (s.healthySince != 0) != (s.state == soaking):
			return "has times that do not fit its phase"
		case len(names) == 0 || names[0] == "" || !slices.IsSorted(names):
			return "must name its targets, in byte order"
		case len(uids) != 0 && len(uids) != len(names):
			return "must have no uids, or one for each target"
		}
		for i, name := range names {
			r := record{name: name, target: f.find(name), status: s}
			if seen[name] {
				return "lists " + shown(name) + ", which is listed twice"
			}
			if len(uids) > 0 {
				r.uid = uids[i]
			}
			records, seen[name] = append(records, r), true
		}
		return ""
	}
	for i, g := range state.Flights {
		s := status{state: stateNamed(flightPhases, g.Phase), attempt: g.Attempt, alreadyBroken: g.AlreadyBroken, since: secondOf(g.Since), healthySince: secondOf(g.HealthySince)}
		s.degradedSince, s.install = secondOf(g.DegradedSince), g.Install
		if problem := read(g.Targets, g.UIDs, s); problem != "" {
			return nil, damaged(field.NewPath("state", "flights").Index(i), shown(string(g.Phase)), problem)
		}
	}
	for i, g := range state.Failures {
		s := status{state: stateNamed(causes, g.Cause), alreadyBroken: g.AlreadyBroken}
		if s.state.is(failed) {
			s.attempt, s.since, s.stage, s.install = g.Attempt, secondOf(g.Since), e.unmatched(), g.Install
			if stage := e.stageNamed(g.Stage); stage >= 0 { // The policy may have dropped it.
				s.stage = stage
			}
		}
		if s.state == regressed && secondOf(g.DegradedSince) != 0 {
			s.state, s.degradedSince = wavering, secondOf(g.DegradedSince)
		}
		if problem := read(g.Targets, g.UIDs, s); problem != "" {
			return nil, damaged(field.NewPath("state", "failures").Index(i), shown(string(g.Cause)), problem)
		}
	}
	return records, nil
}
