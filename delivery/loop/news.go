package loop

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/text"
)

// The reasons of Events, each of which names its objects.
const (
	// EventAdopted is for objects that were there already, and were adopted or taken over.
	EventAdopted = "Adopted"
	// EventReleased is for adopted objects that were dropped, and stay.
	EventReleased = "Released"
	// EventPruned is for the objects of a prune that has begun.
	EventPruned = "Pruned"
	// EventKept is for the objects that a teardown leaves.
	EventKept = "Kept"
	// EventUnhealthy is a warning, and gives the cause for which a workload is not healthy.
	EventUnhealthy = "Unhealthy"
)

// news is what the decisions of one reconcile set out to do.
type news struct{ adopting, releasing, healing, pruning []prune.Ref }

// Tally counts the objects that a reconcile has healed, and those that it has begun to prune.
type Tally struct{ Healed, Pruned int }

func (n *news) note(d delivery.Decision) {
	n.adopting, n.releasing = append(n.adopting, d.Adopting...), append(n.releasing, d.Releasing...)
	n.healing, n.pruning = append(n.healing, d.Healing...), append(n.pruning, d.Pruning...)
}

// announce records one Event of each reason, so that a large change does not cost one for each object.
func (r *run) announce() {
	succeeded := func(refs []prune.Ref, verbs ...delivery.Verb) []prune.Ref {
		done := sets.New[prune.Ref]()
		for _, result := range r.Snapshot.Results {
			if slices.Contains(verbs, result.Verb) && result.Err == nil {
				done.Insert(result.Ref)
			}
		}
		return slices.DeleteFunc(refs, func(ref prune.Ref) bool { return !done.Has(ref) })
	}
	r.tell(EventAdopted, "took on ", succeeded(r.adopting, delivery.VerbApply))
	r.tell(EventReleased, "left in place, and no longer manages ", succeeded(r.releasing, delivery.VerbPatch))
	r.tell(EventPruned, "deleting ", r.pruning)
	if r.Tally != nil {
		*r.Tally = Tally{sets.New(succeeded(r.healing, delivery.VerbApply, delivery.VerbPatch)...).Len(), sets.New(r.pruning...).Len()}
	}
}

// tell names as many of the objects as an Event has room for.
func (r *run) tell(reason, opening string, refs []prune.Ref) {
	unique := sets.New[string]()
	for _, ref := range refs {
		unique.Insert(ref.String())
	}
	if len(unique) == 0 {
		return
	}
	names, length := sets.List(unique), len(opening+" and 10000 more")
	for i, name := range names {
		if length += len(name + ", "); length > text.MaxMessage {
			r.Owner.Announce(reason, opening+strings.Join(names[:i], ", ")+" and "+strconv.Itoa(len(names)-i)+" more")
			return
		}
	}
	r.Owner.Announce(reason, opening+strings.Join(names, ", "))
}
