package rollout

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// writeState returns the run with its lists of targets.
func (e *Engine) writeState(run State, records []record) State {
	for _, members := range groups(records) {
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
	return run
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
func groups(records []record) (groups [][]*record) {
	var sorted []*record
	for i := range records {
		if !records[i].unstored {
			sorted = append(sorted, &records[i])
		}
	}
	slices.SortFunc(sorted, func(a, b *record) int { return cmp.Or(compareGroups(a, b), strings.Compare(a.name, b.name)) })
	for first, end := 0, 1; end <= len(sorted); end++ {
		if end == len(sorted) || compareGroups(sorted[first], sorted[end]) != 0 {
			groups, first = append(groups, sorted[first:end]), end
		}
	}
	return groups
}

func compareGroups(a, b *record) int {
	x, y := a.stored(), b.stored()
	if x == y {
		return cmp.Compare(len(a.uid), len(b.uid))
	}
	compareBools := func(a, b bool) int { return strings.Compare(strconv.FormatBool(a), strconv.FormatBool(b)) }
	return cmp.Or(cmp.Compare(x.attempt, y.attempt), cmp.Compare(x.since, y.since), cmp.Compare(x.healthySince, y.healthySince),
		cmp.Compare(x.degradedSince, y.degradedSince), cmp.Compare(x.state, y.state), cmp.Compare(x.stage, y.stage), cmp.Compare(len(a.uid), len(b.uid)),
		compareBools(x.alreadyBroken, y.alreadyBroken), compareBools(x.install, y.install))
}

// coarsen rounds the times of the records up until they make few enough groups. A
// soak, a grace or a deadline can only get longer by it.
func coarsen(records []record) []record {
	for grain := second(2); len(records) > maxGroups && len(groups(records)) > maxGroups && grain <= 1<<20; grain *= 2 {
		records = mapRecords(records, func(r *record) {
			for _, t := range []*second{&r.since, &r.healthySince, &r.degradedSince} {
				*t = (*t + grain - 1) / grain * grain
			}
		})
	}
	return records
}

// sameState reports whether two states are stored alike.
func sameState(a, b *State) bool {
	x, errX := json.Marshal(a)
	y, errY := json.Marshal(b)
	return errX == nil && errY == nil && bytes.Equal(x, y)
}
