package prune

import (
	"slices"

	"github.com/settle/settle"
	"github.com/settle/settle/internal/text"
)

// The reasons in a decision's progress, and for holding an object.
const (
	// ReasonPruned is Done: nothing is left that may be deleted.
	ReasonPruned = "Pruned"
	// ReasonPruning is Working: unwanted objects have not yet been seen to be gone.
	ReasonPruning = "Pruning"
	// ReasonSourceIncomplete is Working: the source failed, or was read only in part.
	ReasonSourceIncomplete = "SourceIncomplete"
	// ReasonSourceStale is Working: the source is of another revision.
	ReasonSourceStale = "SourceStale"
	// ReasonPaused is Working: the object is paused.
	ReasonPaused = "Paused"
	// ReasonInFlight is Working: a rollout is changing the target.
	ReasonInFlight = "InFlight"
	// ReasonNotPermitted is Working: the permission forbids deletes, as in a restore.
	ReasonNotPermitted = "NotPermitted"
	// ReasonSourceEmpty is Stuck until approved: the source lists no objects.
	ReasonSourceEmpty = "SourceEmpty"
	// ReasonTooMany is Stuck until approved: the deletes pass maxCount or maxPercent.
	ReasonTooMany = "TooMany"
	// ReasonUnconfirmed is Stuck until approved: an object holds data, or is marked to need that.
	ReasonUnconfirmed = "Unconfirmed"
	// ReasonUnlisted is Stuck until a listing works or is waived: what a Namespace or a
	// CustomResourceDefinition holds is not known.
	ReasonUnlisted = "Unlisted"
	// ReasonInventoryFull is Stuck: the source cannot be applied until old objects go.
	ReasonInventoryFull = "InventoryFull"
	// ReasonNotGone is Stuck: a wave of deletes has lasted for stuckAfter.
	ReasonNotGone = "NotGone"

	// ReasonProtected holds an object whose live copy is marked to stay.
	ReasonProtected = "Protected"
	// ReasonInUse holds an object whose deletion would delete one that must stay,
	// such as a Namespace with someone else's object in it.
	ReasonInUse = "InUse"
	// ReasonUnread holds an object until it, and what it contains, has been read.
	ReasonUnread = "Unread"
	// ReasonLaterWave holds an object until the earlier waves are gone.
	ReasonLaterWave = "LaterWave"
)

// askApproval returns the progress with the objects and the token added. It names
// first those that are marked to need an approval.
func (s *step) askApproval(why *settle.Progress, entries []*Entry) *settle.Progress {
	marked, others := split(entries, s.unconfirmed)
	why.Message += " (" + list(slices.Concat(marked, others)) + "); to go ahead, approve " + s.Approval
	return why
}

func working(reason, message, awaits string) *settle.Progress {
	return &settle.Progress{Activity: settle.Working, Reason: reason, Message: message, Awaits: awaits}
}

func stuck(reason, message, awaits string) *settle.Progress {
	return &settle.Progress{Activity: settle.Stuck, Reason: reason, Message: message, Awaits: awaits}
}

// pruned is the progress when nothing is left that may be deleted.
func pruned(kept []*Entry, inUse dependents) settle.Progress {
	progress := settle.Progress{Activity: settle.Done, Reason: ReasonPruned}
	if len(kept) == 0 {
		return progress
	}
	progress.Message = "kept, as protected or in use: " + list(kept)
	for _, entry := range kept {
		if dependent, ok := inUse[entry.identity()]; ok {
			progress.Message += "; " + text.Clip(entry.String(), 128) + " would take " + text.Clip(dependent.Ref.String(), 128) + " with it"
			break
		}
	}
	return progress
}

// withoutRoom adds to a progress that the source may not be applied.
func withoutRoom(progress settle.Progress) settle.Progress {
	const full = "the source is not applied, as its objects do not fit in the inventory beside the old ones; "
	if progress.Activity == settle.Done {
		progress = settle.Progress{Activity: settle.Stuck, Reason: ReasonInventoryFull, Awaits: "the removal of kept objects, or a smaller source", Message: progress.Message}
	}
	progress.Message = text.Message(full + progress.Message)
	return progress
}

func list(entries []*Entry) string {
	names := make([]string, min(len(entries), 5))
	for i := range names {
		names[i] = entries[i].String()
	}
	return text.List(names, len(entries))
}
