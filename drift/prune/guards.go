package prune

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/settle/settle"
	"github.com/settle/settle/internal/text"
)

// sourceHold returns why the source cannot be trusted, if it cannot.
func (s *step) sourceHold() *settle.Progress {
	switch source := s.snapshot.Source; {
	case !source.Complete:
		return working(ReasonSourceIncomplete, "the source could not be read in full", "a complete source")
	case source.Revision != s.snapshot.Revision:
		message := fmt.Sprintf("the source is of revision %q, not %q", text.Clip(source.Revision, 100), text.Clip(s.snapshot.Revision, 100))
		return working(ReasonSourceStale, message, "the source of the target's revision")
	}
	return nil
}

// outsideHold returns why a pause, the permission or a rollout forbids deletes, if
// one does.
func (s *step) outsideHold() *settle.Progress {
	switch {
	case s.snapshot.Paused:
		return working(ReasonPaused, "pruning is paused", "the end of the pause")
	case !s.snapshot.Permission.MayPrune():
		return working(ReasonNotPermitted, "pruning is not permitted", "permission to prune")
	case s.snapshot.InFlight && !s.full():
		// If the inventory is full, the change cannot be applied until old objects go,
		// so this wait would never end. limitHold asks for an approval instead.
		return working(ReasonInFlight, "pruning waits while a rollout changes the target", "the end of the rollout to this target")
	}
	return nil
}

// limitHold returns why the deletes need an approval, if they do. Objects that
// could not be read count too. Otherwise failed reads would let a large set
// through in small parts.
func (s *step) limitHold(toDelete []*Entry) *settle.Progress {
	if !slices.ContainsFunc(toDelete, func(entry *Entry) bool { return !entry.Approved }) {
		return nil
	}
	// The percentage is of the objects that the last source listed. If new objects,
	// or unwanted ones that are kept, were in the total, enough of them would let a
	// wholly wrong source pass.
	count, total, empty := len(toDelete), len(toDelete), len(s.snapshot.Source.Objects) == 0
	for _, entry := range s.State.Inventory {
		if !entry.New && s.desired.exact[entry.identity()] {
			total++
		}
	}
	const awaits = "an approval, or a corrected source"
	switch reason, limit := s.policy.Exceeded(count, total, empty); {
	case reason == ReasonSourceEmpty:
		return stuck(reason, "the source is empty, which would delete "+text.Count(count, "object"), awaits)
	case reason != "":
		return stuck(reason, fmt.Sprintf("the limit is %s, and the source would delete %d of %d objects", limit, count, total), awaits)
	case s.snapshot.InFlight:
		return stuck(ReasonInventoryFull, "making room would delete "+text.Count(count, "object")+" before the change is known to work", awaits)
	}
	return nil
}

// Exceeded says why it needs an approval to delete count things out of total, or returns ""
// if it needs none. With empty, nothing is wanted any more. For [ReasonTooMany], it also
// returns the limit that is passed, such as "50%".
func (p Policy) Exceeded(count, total int, empty bool) (reason, limit string) {
	switch percent := int(ptr.Deref(p.MaxPercent, DefaultMaxPercent)); {
	case count == 0:
	case empty && !p.AllowEmpty:
		return ReasonSourceEmpty, ""
	case p.MaxCount != nil && count > int(*p.MaxCount):
		return ReasonTooMany, fmt.Sprint(*p.MaxCount)
	case !empty && count*100 > total*percent:
		return ReasonTooMany, fmt.Sprint(percent, "%")
	}
	return "", ""
}
