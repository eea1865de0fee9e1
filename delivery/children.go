package delivery

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/settle/settle"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/rollout"
)

// mostNamed is how many children a progress names for each activity.
const mostNamed = 5

// asks reports whether the child waits for an approval, for which the parent asks in its own words.
func (c *Child) asks() bool {
	return c.State.Request.Token != "" && c.State.Request.Token != c.Assignment.Approval
}

// stuckInFlight returns the progress of the first few children in flight that are Stuck
// without having failed, as when their spec is refused. The rollout would only say that
// they are updating, until their deadline.
func stuckInFlight(snapshot FleetSnapshot, unwritten map[string]Assignment, inFlight sets.Set[string]) (stuck []settle.Progress) {
	for _, name := range sets.List(inFlight) {
		child := snapshot.Children[name]
		progress, current := settle.ProgressOf(child.Conditions, child.Generation)
		_, changing := unwritten[name]
		if current && !changing && progress.Activity == settle.Stuck && child.State.Report().Health != health.Degraded && !child.asks() && len(stuck) < mostNamed {
			progress.Message = name + ": " + progress.Message
			stuck = append(stuck, progress)
		}
	}
	return stuck
}

// causesInFlight returns the first few causes that the children in flight report, each after its target.
func causesInFlight(snapshot FleetSnapshot, unwritten map[string]Assignment, inFlight sets.Set[string]) (causes []string) {
	for _, name := range sets.List(inFlight) {
		child := snapshot.Children[name]
		_, changing := unwritten[name]
		switch {
		case changing || len(causes) == mostNamed:
		case child.State.ReadError != "":
			causes = append(causes, name+": "+child.State.ReadError)
		case child.State.Cause != "" && child.State.Assessment.Attempt == child.Assignment.Attempt:
			causes = append(causes, name+": "+child.State.Cause)
		case child.State.Regression.Message != "" && child.State.Assessment.Attempt == child.Assignment.Attempt:
			causes = append(causes, name+": "+child.State.Regression.Message)
		}
	}
	return causes
}

// silentInFlight names the children that have not so much as seen their assignment for a minute, as
// when no replica serves their cluster. It also returns when that may be so of others.
func silentInFlight(state rollout.State, snapshot FleetSnapshot, now time.Time) (message []string, next settle.Next) {
	var names []string
	for _, flight := range state.Flights {
		for _, name := range flight.Targets {
			child, exists := snapshot.Children[name]
			if _, current := settle.ProgressOf(child.Conditions, child.Generation); current || !exists || flight.Phase != rollout.FlightUpdating || flight.Since == nil {
				continue
			}
			if due := flight.Since.Add(time.Minute); now.Before(due) {
				next = settle.Earliest(next, settle.At(due))
			} else {
				names = append(names, name)
			}
		}
	}
	if len(names) > 0 {
		message = []string{"no controller has taken up " + text.List(names, len(names))}
	}
	return message, next
}

// causesSince returns the causes of the failed targets that the rollout names, where those are no
// longer the ones that it stored.
func causesSince(state rollout.State, snapshot FleetSnapshot) (causes []string) {
	for _, failure := range state.Messages {
		child := snapshot.Children[failure.Target]
		cause, report := child.State.Cause, child.State.Report().Message
		same := strings.Contains(failure.Message, cause) || strings.Contains(report, cause) && strings.HasPrefix(report, strings.TrimRight(failure.Message, ".…"))
		if !same && child.Assignment.Revision == state.Revision {
			causes = append(causes, failure.Target+": "+cause)
		}
	}
	return causes
}

// unsettled merges the progress of the first few children that are not ready. It leaves
// out those whose failure the rollout has already judged.
func unsettled(snapshot FleetSnapshot, unwritten map[string]Assignment, failed sets.Set[string]) settle.Progress {
	names := make([]string, len(snapshot.Targets))
	for i, target := range snapshot.Targets {
		names[i] = target.Name
	}
	slices.Sort(names)
	var all []settle.Progress
	var silent []string
	named := map[settle.Activity]int{}
	for _, name := range names {
		child := snapshot.Children[name]
		assigned := child.Assignment.Revision != ""
		progress, current := settle.ProgressOf(child.Conditions, child.Generation)
		_, changing := unwritten[name]
		switch {
		case changing || assigned && !current:
			silent = append(silent, name)
		case assigned && progress.Activity != settle.Done && !failed.Has(name) && !child.asks() && named[progress.Activity] < mostNamed:
			named[progress.Activity]++
			progress.Message = name + ": " + progress.Message
			all = append(all, progress)
		}
	}
	if len(silent) > 0 {
		all = append(all, settle.Progress{Activity: settle.Working, Reason: ReasonDelivering, Message: "waiting to hear from " + text.List(silent, len(silent))})
	}
	merged := settle.Merge(all...)
	if merged.Activity != settle.Done {
		merged.Awaits = "the children's reports"
	}
	return merged
}
