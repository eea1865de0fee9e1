package rollout

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// writeState returns the run with its lists of targets.
func (e *Engine) writeState(run State, records []record, scratch *scratch) State {
	for _, members := range groups(records, scratch) {
		s, names, uids := members[0].stored(), make([]string, len(members)), []string(nil)
		for i, r := range members {
			if names[i] = r.name; r.uid != "" {
				uids = append(uids, r.uid)
			}
		}
		if s.state.is(inFlight) {
			run.Flights = append(run.Flights, Flight{
				Phase: flightPhases[s.state], Attempt: s.attempt, Since: s.since.stored(), HealthySince: s.healthySince.stored(),
				DegradedSince: s.degradedSince.stored(), AlreadyBroken: s.alreadyBroken, Install: s.install, Targets: names, UIDs: uids,
			})
			continue
		}
		failure := Failure{
			Cause: causes[s.state], Attempt: s.attempt, Since: s.since.stored(), DegradedSince: s.degradedSince.stored(),
			AlreadyBroken: s.alreadyBroken, Install: s.install, Targets: names, UIDs: uids,
		}
		if s.state != requeued {
			failure.Stage = e.stages[s.stage].name
		}
		run.Failures = append(run.Failures, failure)
	}
	run.Version = run.format()
	return run
}

// format returns the oldest format that holds the state. Without Revert, a revert that
// fails would roll back to the revision that its owner has just left. Without
// DegradedSince, a blip that has long passed would count as a failure.
func (s *State) format() int32 {
	if s.Revert || slices.ContainsFunc(s.Failures, func(f Failure) bool { return f.Cause == CauseRegressed && secondOf(f.DegradedSince) != 0 }) {
		return formatWithPacing
	}
	return formatPlain
}

// stored returns the status as the State has it.
func (s status) stored() status {
	switch s.state {
	case updating:
		s.state = starting
	case wavering:
		s.state = regressed
	}
	return s
}

// groups returns the records that share a Flight or a Failure, all in order.
func groups(records []record, scratch *scratch) [][]*record {
	sorted, groups := scratch.members.Make(len(records))[:0], scratch.lists.Make(1)[:0]
	for i := range records {
		if !records[i].unstored {
			sorted = append(sorted, &records[i])
		}
	}
	slices.SortFunc(sorted, func(a, b *record) int {
		if order := compareGroups(a, b); order != 0 {
			return order
		}
		return strings.Compare(a.name, b.name)
	})
	for first, end := 0, 1; end <= len(sorted); end++ {
		if end == len(sorted) || compareGroups(sorted[first], sorted[end]) != 0 {
			groups, first = append(groups, sorted[first:end]), end
		}
	}
	return groups
}

func compareGroups(a, b *record) int {
	if a.status == b.status && len(a.uid) == len(b.uid) {
		return 0
	}
	return compareUnlike(a, b)
}

func compareUnlike(a, b *record) int {
	x, y := a.stored(), b.stored()
	return cmp.Or(cmp.Compare(x.attempt, y.attempt), cmp.Compare(x.since, y.since), cmp.Compare(x.healthySince, y.healthySince),
		cmp.Compare(x.degradedSince, y.degradedSince), cmp.Compare(x.state, y.state), cmp.Compare(x.stage, y.stage), cmp.Compare(len(a.uid), len(b.uid)),
		strings.Compare(strconv.FormatBool(x.alreadyBroken), strconv.FormatBool(y.alreadyBroken)),
		strings.Compare(strconv.FormatBool(x.install), strconv.FormatBool(y.install)))
}

// coarsen rounds the times of the records up until they make few enough groups. A
// soak, a grace or a deadline can only get longer by it.
func coarsen(records []record) []record {
	for grain := second(2); len(records) > maxGroups && len(groups(records, new(scratch))) > maxGroups && grain <= 1<<20; grain *= 2 {
		records = mapRecords(records, func(r *record) {
			for _, t := range []*second{&r.since, &r.healthySince, &r.degradedSince} {
				*t = (*t + grain - 1) / grain * grain
			}
		})
	}
	return records
}

// sameState reports whether two states have the same JSON. Reflection would cost more
// than the rest of a small step.
func sameState(a, b *State) bool {
	sameTime := func(a, b *metav1.Time) bool { return secondOf(a) == secondOf(b) }
	sameFlight := func(a, b Flight) bool {
		return a.Phase == b.Phase && a.Install == b.Install && a.Attempt == b.Attempt && a.AlreadyBroken == b.AlreadyBroken &&
			sameTime(a.Since, b.Since) && sameTime(a.HealthySince, b.HealthySince) && sameTime(a.DegradedSince, b.DegradedSince) &&
			slices.Equal(a.Targets, b.Targets) && slices.Equal(a.UIDs, b.UIDs)
	}
	sameFailure := func(a, b Failure) bool {
		return a.Cause == b.Cause && a.Install == b.Install && a.Stage == b.Stage && a.Attempt == b.Attempt && a.AlreadyBroken == b.AlreadyBroken &&
			sameTime(a.Since, b.Since) && sameTime(a.DegradedSince, b.DegradedSince) &&
			slices.Equal(a.Targets, b.Targets) && slices.Equal(a.UIDs, b.UIDs)
	}
	sameStage := func(a, b StageState) bool {
		return a.Name == b.Name && a.Started == b.Started && sameTime(a.WaitingSince, b.WaitingSince)
	}
	sameRun := func(a, b PastRun) bool {
		return a.Revision == b.Revision && a.Outcome == b.Outcome && a.Cause == b.Cause && sameTime(&a.EndedAt, &b.EndedAt)
	}
	return slices.EqualFunc(a.History, b.History, sameRun) && a.Header == b.Header && a.Phase == b.Phase && a.Revision == b.Revision && a.Attempt == b.Attempt &&
		a.FirstAttempt == b.FirstAttempt && a.RetryToken == b.RetryToken && a.Stop == b.Stop && a.LastGood == b.LastGood &&
		a.NextRevision == b.NextRevision && a.Revert == b.Revert && a.Grown == b.Grown && a.BatchStarted == b.BatchStarted && a.FleetSize == b.FleetSize && a.MostlyPassed == b.MostlyPassed &&
		sameTime(a.LastStartedAt, b.LastStartedAt) && sameTime(a.UnconfirmedSince, b.UnconfirmedSince) && sameTime(a.ShrunkSince, b.ShrunkSince) &&
		slices.Equal(a.EarlierRevisions, b.EarlierRevisions) && slices.Equal(a.EarlierGood, b.EarlierGood) && slices.Equal(a.Messages, b.Messages) &&
		slices.EqualFunc(a.Stages, b.Stages, sameStage) && slices.EqualFunc(a.Flights, b.Flights, sameFlight) && slices.EqualFunc(a.Failures, b.Failures, sameFailure)
}
