package delivery

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/settle/settle"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/marks"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
)

// TeardownStage is how far a teardown has come. It is empty while the pre-delete hooks run.
//
// +kubebuilder:validation:Enum=Removing;Removed;Clearing
type TeardownStage string

const (
	// TeardownRemoving deletes all but the post-delete hooks.
	TeardownRemoving TeardownStage = "Removing"
	// TeardownRemoved runs those.
	TeardownRemoved TeardownStage = "Removed"
	// TeardownClearing deletes what is left.
	TeardownClearing TeardownStage = "Clearing"
)

// Teardown is the removal of a deleted owner's objects.
//
// +kubebuilder:object:generate=true
type Teardown struct {
	// StartedAt is when the owner was first seen to be deleted.
	// +optional
	StartedAt metav1.Time `json:"startedAt,omitempty,omitzero"`

	// Stage is how far it has come.
	// +optional
	Stage TeardownStage `json:"stage,omitempty"`
}

func (s *Snapshot) tearsDown() bool { return s.Deleting && s.HasFinalizer }

// forTeardown keeps the delete hooks among the sources, if the owner has once had all its objects. Of the
// others it notes only the marks against deletion, which may have yet to reach the live objects.
func (in *inputs) forTeardown() {
	course := &in.stored.Course // It is empty in a state of format 1, and until the cluster has answered.
	course.Delivered = course.Delivered || course.Content == "" && in.stored.Assessment.Evidence == delay.Landed
	if was := &in.stored; was.Assessment.Revision == "" && was.ReadError == "" && was.Teardown.StartedAt.IsZero() && len(in.listed) == 0 {
		in.listSources()
	}
	in.kept = map[string]bool{}
	in.sources = slices.DeleteFunc(in.sources, func(s source) bool {
		d, err := in.desiredOf(s)
		in.kept[s.identity] = err == nil && prune.LiveOf(s.ref, d.object, in.Labels).Protected
		return !s.runsAt(PreDelete, PostDelete) || s.neverWritten || err != nil || !course.mayHaveDelivered()
	})
}

// listSources gives an inventory to an owner whose status was cleared before it was deleted. As ever, a prune
// deletes only what has the owner's labels.
func (in *inputs) listSources() {
	var inventory []prune.Entry
	var survey Survey
	for _, s := range in.sources {
		in.listed[s.identity] = prune.Entry{Ref: s.ref}
		inventory = append(inventory, prune.Entry{Ref: s.ref})
		if !s.isHook() && rankOf(s.ref) != rankContainer {
			survey.Unread = append(survey.Unread, shortIDOf(s.ref))
		}
	}
	in.stored.Prune.Inventory, in.stored.Course.Survey = inventory, survey
	if slices.ContainsFunc(in.sources, in.hasBegunAfterRemoval) {
		in.stored.Teardown.Stage, in.stored.Course.Delivered = TeardownRemoved, true
	}
}

// hasBegunAfterRemoval reports whether an object is there as a post-delete hook of this owner.
func (in *inputs) hasBegunAfterRemoval(s source) bool {
	live := in.reads[s.ref].Object
	return strings.HasSuffix(annotationOf(live, marks.Run), "/"+string(PostDelete)) && !in.isFromEarlierOwner(live)
}

// leaveAll lets a deleted owner go, and its objects stay.
func leaveAll(state State) Decision {
	return Decision{State: state, Progress: settle.Progress{Activity: settle.Done, Reason: ReasonTornDown, Message: "the objects are left in place"}}
}

// tearDown takes the place of judge and plan for an owner that is deleted.
func tearDown(f *facts) (Decision, error) {
	r := f.firstRulings()
	if r.state.Teardown.StartedAt.IsZero() {
		r.state.Teardown.StartedAt = times.RoundUp(f.now)
	}
	r, err := f.removeAll(r)
	if err != nil {
		return Decision{}, err
	}
	d, err := plan(f, r)
	return f.concludeTeardown(d, r), err
}

// removeAll runs the hooks or the prune of the present stage, and moves on to the next when that is done.
func (f *facts) removeAll(r rulings) (_ rulings, err error) {
	if !f.reachable {
		return r, nil
	}
	state, stage := &r.state, f.stored.Teardown.Stage
	state.Jobs = f.runs(true)
	state.Course.Phase, state.Course.Since = f.aside.waitsFor, f.aside.since
	state.Course.Delivered, state.Course.Survey = f.course.Delivered, f.course.Survey
	policy := f.policy.Prune
	policy.AllowEmpty, policy.MaxPercent = true, ptr.To[int32](100)
	runsHooks := stage == "" || stage == TeardownRemoved
	var source []prune.Ref
	for _, s := range f.sources {
		if stage == "" || stage != TeardownClearing && s.runsAt(PostDelete) {
			source = append(source, s.ref)
		}
	}
	if stage != TeardownClearing {
		source = append(source, f.neededByPostDeleteHooks()...)
	}
	// Without those hooks, a stage has nothing to wait for.
	hooksAreDue := runsHooks && (f.hold.hooks && len(f.items) > 0 || f.any(func(it *item) bool { return it.job.due && !f.hasNowhereToRun(it) }))
	if r.pruning, err = f.stepPrune(policy, source, hooksAreDue, f.recovering.permission, false); err != nil {
		return r, err
	}
	state.Prune, r.permitted = r.pruning.State, r.pruning.MayApply
	r.disowning = f.disowning(r.pruning)
	if hooksAreDue {
		r.note = r.note.and(f.surveyNote(), f.aside.note(), quietly(f.nextPoll(), r.pruning.Progress, r.pruning.Progress.Reason == prune.ReasonInFlight))
		return r, nil
	}

	// A container may yet be freed by an object that is on its way out, and an apply may yet land.
	patient := f.now.Before(state.Teardown.StartedAt.Add(times.Or(policy.StuckAfter, prune.DefaultStuckAfter)))
	passing := slices.ContainsFunc(r.pruning.Held, func(h prune.Held) bool { return h.Passing })
	lingers := patient && (passing || f.mayYetLand(state))
	removed := r.pruning.Progress.Activity == settle.Done && !lingers
	r.note = r.note.and(quietly(settle.Earliest(r.pruning.Next, f.nextPoll()), r.pruning.Progress, r.pruning.Progress.Activity == settle.Done))
	if lingers && r.pruning.Progress.Activity == settle.Done {
		why := map[bool]string{true: "what is left in a Namespace or a CRD to go", false: "any write of the unfinished change that is still on its way"}[passing]
		r.note = r.note.and(noteOf(settle.Never(), settle.Progress{Activity: settle.Working, Reason: prune.ReasonPruning, Message: "waiting for " + why}))
	}
	switch {
	case removed && len(source) == 0:
		r.finished = len(r.disowning) == 0
	case stage == "":
		state.Teardown.Stage = TeardownRemoving
	case stage == TeardownRemoving && removed:
		state.Teardown.Stage = TeardownRemoved
	case stage == TeardownRemoved:
		state.Teardown.Stage = TeardownClearing
	}
	if state.Teardown.Stage != stage {
		r.note = r.note.and(noteOf(settle.At(f.now.Add(time.Second))))
	}
	return r, nil
}

// mayYetLand reports whether an object that is gone may come back. Any write of an unfinished change was sent before the teardown began.
func (f *facts) mayYetLand(state *State) bool {
	early := f.now.Before(state.Teardown.StartedAt.Add(times.Or(f.policy.Prune.ApplyTimeout, prune.DefaultApplyTimeout)))
	return !f.hasLanded() && slices.ContainsFunc(state.Prune.Gone, func(gone prune.Gone) bool { return early || f.reads[gone.Ref].Err != nil })
}

// neededByPostDeleteHooks returns the objects of the inventory without which their pods cannot start.
func (f *facts) neededByPostDeleteHooks() (needed []prune.Ref) {
	accounts := slices.Clone(f.items) // Those that are hooks do not exist yet.
	for _, entry := range f.stored.Prune.Inventory {
		if live := f.reads[entry.Ref].Object; live != nil && is(entry.Ref, "ServiceAccount") {
			accounts = append(accounts, &item{desired: desired{ref: entry.Ref, object: live}})
		}
	}
	for _, it := range f.items {
		if it.runsAt(PostDelete) {
			needed = append(needed, it.neededToStart(accounts)...)
		}
	}
	// An account that cannot be read may pull its images with any of the Secrets.
	if slices.ContainsFunc(needed, func(ref prune.Ref) bool { return is(ref, "ServiceAccount") && f.reads[ref].Err != nil }) {
		for _, entry := range f.stored.Prune.Inventory {
			if is(entry.Ref, "Secret") {
				needed = append(needed, entry.Ref)
			}
		}
	}
	return slices.DeleteFunc(needed, func(ref prune.Ref) bool { return !f.lists(ref) })
}

// hasNowhereToRun reports whether a hook's namespace is gone or going. Waiting would hold that namespace for good.
func (f *facts) hasNowhereToRun(it *item) bool {
	failure := f.failures.of(it.ref)
	return strings.Contains(failure.Message, "is being terminated") || strings.Contains(failure.Message, `namespaces "`) && strings.HasSuffix(failure.Message, "not found")
}

// concludeTeardown says in a decision what the teardown waits for and how to give it up, or what it has left.
func (f *facts) concludeTeardown(d Decision, r rulings) Decision {
	if d.Finalizer = !r.finished; r.finished {
		for _, held := range r.pruning.Held {
			d.Kept = append(d.Kept, held.Ref)
		}
		message := cmp.Or(r.pruning.Progress.Message, "the objects are removed")
		d.Next, d.Progress = settle.Never(), settle.Progress{Activity: settle.Done, Reason: ReasonTornDown, Message: message}
		return d
	}
	if d.Progress.Activity == settle.Done {
		d.Progress = settle.Progress{Activity: settle.Working, Reason: prune.ReasonPruning}
	}
	advice := fmt.Sprintf("; to give up and leave the objects, annotate the %s with %s=true", f.Kind.Kind, f.qualified(annotationAbandon))
	d.Progress.Message = text.Clip(cmp.Or(d.Progress.Message, "removing the objects"), text.MaxMessage-len(advice)) + advice
	return d
}
