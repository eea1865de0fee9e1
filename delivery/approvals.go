package delivery

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/settle/settle"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/rollout"
)

// Request is a wish for an approval to delete.
//
// +kubebuilder:object:generate=true
type Request struct {
	// Token is the value that approves it.
	// +optional
	Token string `json:"token,omitempty"`

	// Reason is why it needs an approval, such as TooMany.
	// +optional
	Reason string `json:"reason,omitempty"`

	// Message names what would be deleted.
	// +optional
	Message string `json:"message,omitempty"`
}

// request returns [State.Request].
func (f *facts) request(pruning prune.Decision) Request {
	for _, it := range f.items {
		if it.replacement.token != "" {
			return Request{it.replacement.token, prune.ReasonUnconfirmed, "to replace " + it.ref.String() + " would lose its data"}
		}
	}
	if pruning.Approval == "" {
		return Request{}
	}
	what, _, _ := strings.Cut(pruning.Progress.Message, "; to go ahead")
	return Request{pruning.Approval, pruning.Progress.Reason, text.Message(what)}
}

// approvals returns the tokens that a person has given to the owner, or to its parent.
func (in *inputs) approvals() string {
	if in.lone() {
		return in.Approval
	}
	return in.Approval + "," + in.Assignment.Approval
}

// unmatched returns the end of a message that asks for an approval, if another one was given.
func unmatched(given string) string {
	if given = strings.TrimSpace(given); given == "" {
		return ""
	}
	return fmt.Sprintf(" (the present value, %q, matches nothing that waits)", text.Clip(given, 64))
}

// approveRequests passes a parent's approval on to each child that it covers, and returns the progress that
// asks for one if others are left. One token covers all the children that ask for the same
// reason in the same change, including those whose turn is yet to come.
func approveRequests(s FleetSnapshot, assign map[string]Assignment) *settle.Progress {
	var waiting []string
	var asked string
	for _, name := range slices.Sorted(maps.Keys(s.Children)) {
		child := s.Children[name]
		request := child.State.Request
		next, changing := assign[name]
		if !changing {
			next = child.Assignment
		}
		if request.Token == "" || request.Token == next.Approval || !child.Deleting && child.State.Assessment.Attempt != next.Attempt {
			continue
		}
		token := "prune-" + digest(fmt.Appendf(nil, "%q %q %d %q %t", s.Owner, next.Revision, next.Attempt, request.Reason, child.Deleting))
		if prune.Approves(s.Approval, token) {
			next.Approval = request.Token
			assign[name] = next
		} else if asked = cmp.Or(asked, token); asked == token {
			waiting = append(waiting, name)
		}
	}
	if len(waiting) == 0 {
		return nil
	}
	first := s.Children[waiting[0]].State.Request
	return &settle.Progress{
		Activity: settle.Stuck, Reason: first.Reason, Awaits: "an approval",
		Message: fmt.Sprintf("%s: %s; to go ahead on %s and on every other target of this change, set %s=%s%s",
			waiting[0], text.Clip(first.Message, 400), text.List(waiting, len(waiting)), s.approvalKey(), asked, unmatched(s.Approval)),
	}
}

// unmatchedStageApprovals returns the end of a message, if a stage waits although the policy has an approval for it.
func unmatchedStageApprovals(policy rollout.Policy, d rollout.Decision) string {
	for _, blocker := range d.Blockers {
		for _, approval := range slices.Backward(policy.Approvals) {
			if blocker.Reason == rollout.ReasonAwaitingApproval && approval.Stage == blocker.Stage {
				return fmt.Sprintf("; its approval is for revision %q, which is not this one", text.Clip(approval.Revision, 64))
			}
		}
	}
	return ""
}
