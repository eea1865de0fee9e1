package delivery

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/settle/settle"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
	"github.com/settle/settle/rollout"
)

// departures compares the list of targets with the children.
type departures struct {
	wanted sets.Set[string]
	// departed has the children whose target has left, sorted. They are among the total that the limit goes by.
	departed []string
	total    int
}

func departuresOf(s FleetSnapshot) departures {
	d := departures{wanted: sets.New[string]()}
	for _, target := range s.Targets {
		d.wanted.Insert(target.Name)
	}
	for name, child := range s.Children {
		if child.Deleting || child.Assignment.Newcomer && d.wanted.Has(name) {
			continue
		}
		if d.total++; !d.wanted.Has(name) {
			d.departed = append(d.departed, name)
		}
	}
	slices.Sort(d.departed)
	return d
}

// withChildless adds to the total the targets that have no child yet.
func (d departures) withChildless(s FleetSnapshot) departures {
	d.total += d.wanted.Difference(sets.KeySet(s.Children)).Len()
	return d
}

// hold says why the departed children must stay, if they must. A list of targets that a bug has
// emptied looks just like a wish to give them all up, and each child takes its inventory with it.
func (d departures) hold(s FleetSnapshot) *settle.Progress {
	reason, limit := s.Departures.Exceeded(len(d.departed), d.total, len(d.wanted) == 0)
	if reason == "" {
		return nil
	}

	// The token names the child that goes last. So it holds until all have gone, and no longer.
	last := d.departed[len(d.departed)-1]
	token := s.leavePrefix(last) + digest(fmt.Appendf(nil, "%q", sets.List(d.wanted)))[:8]
	if prune.Approves(s.Approval, token) {
		return nil
	}
	message := "the list of targets is empty"
	if reason == prune.ReasonTooMany {
		message = "the limit is " + limit
	}
	return &settle.Progress{
		Activity: settle.Stuck, Reason: reason, Awaits: "an approval, or a corrected list of targets",
		Message: fmt.Sprintf("%s, and %d of %d targets would leave (%s); to let them go, set %s=%s%s",
			message, len(d.departed), d.total, text.List(d.departed, len(d.departed)), s.approvalKey(), token, unmatched(s.Approval)),
	}
}

// losesOnly reports whether the list of a first rollout has lost some targets, and gained none. Those
// that have no child yet were then in it before, and count toward the limit.
func losesOnly(state rollout.State, s FleetSnapshot, departed []string) bool {
	return state.LastGood.Revision == "" && s.Fallback == "" && len(s.Targets)+len(departed) == int(state.FleetSize)
}

// leavePrefix starts the token of departures that end with a target.
func (s *FleetSnapshot) leavePrefix(target string) string {
	child := s.Children[target]
	return "leave-" + digest(fmt.Appendf(nil, "%q %q %d", target, child.UID, child.Assignment.SpentApprovals))[:8]
}

// spentApprovals returns [Assignment.SpentApprovals] for a target that is in the list. An approval of
// its departure is then out of date, and must not cover the next mistake.
func (s *FleetSnapshot) spentApprovals(target string) int32 {
	spent := s.Children[target].Assignment.SpentApprovals
	if s.Approval != "" && strings.Contains(s.Approval, s.leavePrefix(target)) {
		return oneMore(spent)
	}
	return spent
}

// notice is how long after the last departure a withdrawal begins. So a target that is only gone
// for a moment loses nothing, and a quick series of departures meets the limit as one.
const notice = 30 * time.Second

// giveNotice returns those of the departed children that may be deleted now. One that tears its
// objects down must first be able to, or it would do so whenever its cluster came back, wanted or not.
func giveNotice(s FleetSnapshot, departed []string, assign map[string]Assignment, now time.Time) (remove []string, n note) {
	var noticed, cutOff []string
	var last time.Time
	// A list that is filling up again may bring back the others too, so each return renews the notice.
	renew := slices.ContainsFunc(s.Targets, func(t rollout.Target) bool {
		child := s.Children[t.Name]
		return !child.Deleting && !child.Assignment.LeftAt.IsZero()
	})
	for _, name := range departed {
		child := s.Children[name]
		next := child.Assignment
		switch unreachable := child.State.ReadError != ""; {
		case !child.HasFinalizer, unreachable && child.Abandon:
			remove = append(remove, name)
			continue
		case unreachable:
			next.LeftAt, cutOff = metav1.Time{}, append(cutOff, name)
		default:
			// A time far ahead is from another clock.
			if renew || next.LeftAt.IsZero() || next.LeftAt.After(now.Add(notice)) {
				next.LeftAt, renew = times.RoundUp(now), false // Only the last time counts.
			}
			if noticed = append(noticed, name); next.LeftAt.After(last) {
				last = next.LeftAt.Time
			}
		}
		if !next.equal(child.Assignment) {
			assign[name] = next
		}
	}
	if len(cutOff) > 0 {
		n.progress = append(n.progress, settle.Progress{
			Activity: settle.Stuck, Reason: ReasonWithdrawing, Awaits: "the cluster of a target that has left",
			Message: fmt.Sprintf("cannot withdraw from %s: %s; make its cluster reachable again, or to leave the objects there, annotate its child with %s/%s=true",
				text.List(cutOff, len(cutOff)), text.Clip(s.Children[cutOff[0]].State.ReadError, 300), s.Kind.Group, annotationAbandon),
		})
	}
	if due := last.Add(notice); len(noticed) > 0 && now.Before(due) {
		return remove, n.and(noteOf(settle.At(due), settle.Progress{
			Activity: settle.Working, Reason: ReasonWithdrawing, Message: "withdrawing from " + text.List(noticed, len(noticed)) + " at " + times.Format(due),
		}))
	}
	return slices.Sorted(slices.Values(append(remove, noticed...))), n
}

// takeNoticeBack keeps the notice from running out while the departures are held.
func takeNoticeBack(s FleetSnapshot, departed []string, assign map[string]Assignment) {
	for _, name := range departed {
		if next := s.Children[name].Assignment; !next.LeftAt.IsZero() {
			next.LeftAt = metav1.Time{}
			assign[name] = next
		}
	}
}

func (s *FleetSnapshot) childrenTearDown() bool {
	for _, child := range s.Children {
		if child.HasFinalizer {
			return true
		}
	}
	return false
}

// leaving is the progress of the children that are removing their objects. It gives the words of
// the first, which say how to give up.
func leaving(s FleetSnapshot) settle.Progress {
	var names []string
	for name, child := range s.Children {
		if child.Deleting && child.HasFinalizer {
			names = append(names, name)
		}
	}
	if slices.Sort(names); len(names) == 0 {
		return settle.Progress{Activity: settle.Done}
	}
	progress := settle.Progress{Activity: settle.Working, Reason: ReasonWithdrawing, Awaits: "the children's teardown", Message: "withdrawing from " + text.List(names, len(names))}
	first := s.Children[names[0]]
	if own, current := settle.ProgressOf(first.Conditions, first.Generation); current && own.Activity != settle.Done && !first.asks() {
		progress.Activity, progress.Message = own.Activity, text.Message(progress.Message+"; "+names[0]+": "+own.Message)
	}
	if first.State.ReadError != "" {
		progress.Activity = settle.Stuck
	}
	return progress
}

// withdraw is the step of a deleted parent. It leaves the rollout's state as it is.
func withdraw(state rollout.State, s FleetSnapshot) FleetDecision {
	d := FleetDecision{Decision: rollout.Decision{State: state}, Assign: map[string]Assignment{}}
	if d.Finalizer = !s.Orphan && s.childrenTearDown(); !d.Finalizer {
		d.NeedsFresh = !s.Fresh && !s.Orphan
		d.Progress = settle.Progress{Activity: settle.Done, Reason: ReasonTornDown, Message: "no target is left to withdraw from"}
		return d
	}
	for _, name := range slices.Sorted(maps.Keys(s.Children)) {
		switch child := s.Children[name]; {
		case s.Abandon && !child.Assignment.Abandon:
			child.Assignment.Abandon = true
			d.Assign[name] = child.Assignment
		case !child.Deleting:
			d.Remove = append(d.Remove, name)
		}
	}
	d.Progress = merge(leaving(s), settle.Progress{Activity: settle.Working, Reason: ReasonWithdrawing, Awaits: "the children's teardown"})
	if request := approveRequests(s, d.Assign); request != nil {
		d.Progress = merge(*request, d.Progress)
	}
	advice := fmt.Sprintf("; to give up on all the targets, annotate the %s with %s/%s=true", s.Kind.Kind, s.Kind.Group, annotationAbandon)
	d.Progress.Message = text.Clip(cmp.Or(d.Progress.Message, "deleting the children"), text.MaxMessage-len(advice)) + advice
	return d
}
