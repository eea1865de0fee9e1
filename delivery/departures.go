package delivery

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/settle/settle"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/text"
)

// departuresOf returns the children whose target has left, or else why they must stay. A list of
// targets that a bug has emptied looks just like a wish to give them all up, and each child takes
// its inventory with it.
func departuresOf(s FleetSnapshot) (remove []string, held *settle.Progress) {
	wanted, total := sets.New[string](), 0
	for _, target := range s.Targets {
		wanted.Insert(target.Name)
	}
	for name, child := range s.Children {
		if child.Deleting {
			continue
		}
		if total++; !wanted.Has(name) {
			remove = append(remove, name)
		}
	}
	slices.Sort(remove)
	reason, limit := s.Departures.Exceeded(len(remove), total, len(wanted) == 0)
	if reason == "" {
		return remove, nil
	}

	// The token names the child that goes last. So it holds until all have gone, and no longer.
	last := remove[len(remove)-1]
	token := "leave-" + digest(fmt.Appendf(nil, "%q %q %q", last, s.Children[last].UID, sets.List(wanted)))
	if strings.TrimSpace(s.Approval) == token {
		return remove, nil
	}
	message := "the list of targets is empty"
	if reason == prune.ReasonTooMany {
		message = "the limit is " + limit
	}
	return nil, &settle.Progress{
		Activity: settle.Stuck, Reason: reason, Awaits: "an approval, or a corrected list of targets",
		Message: fmt.Sprintf("%s, and %d of %d targets would leave (%s); to let them go, set %s=%s",
			message, len(remove), total, text.List(remove, len(remove)), cmp.Or(s.ApprovalKey, "the approval"), token),
	}
}
