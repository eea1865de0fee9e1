package delivery

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/settle/settle"
	"github.com/settle/settle/delivery/internal/redact"
	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/marks"
	"github.com/settle/settle/internal/text"
)

// action is the next write of one object. At most one of its fields is set.
type action struct {
	apply   *unstructured.Unstructured
	patch   diff.Patch
	remove  *prune.Deletion
	problem *problem
}

func (a *action) writes() bool { return a.apply != nil || a.remove != nil || !a.patch.IsZero() }

// plan turns the rulings into writes. Nothing else makes one.
func plan(f *facts, r rulings) (Decision, error) {
	d := Decision{State: *r.state.DeepCopy(), Finalizer: f.policy.OnDelete == RemoveOnDelete && !f.Deleting, Live: f.live()}
	d.State.setHeader(d.State.Header)
	if !f.reachable {
		d.Next, d.Progress = r.note.next, merge(r.note.progress...)
		return d, nil
	}

	// unfinished has the objects that need a write, whether or not they get it now.
	var unfinished, closing []prune.Ref
	var obstacles []problem
	disowning, written := sets.New(r.disowning...), sets.New[prune.Ref]()
	hasSecret, witness := f.any(func(it *item) bool { return is(it.ref, "Secret") }), f.witnessOf(r.pruning.Delete)
	for _, it := range f.items {
		wanted, due := f.needsWrite(it, r, hasSecret)
		if it == witness {
			wanted, due = true, true
		}
		if wanted && !disowning.Has(it.ref) {
			unfinished = append(unfinished, it.ref)
		}
		if !it.closing.IsZero() {
			closing = append(closing, it.ref)
		}
		var a action
		switch {
		case it.obstacle != nil:
			a.problem = f.obstacleOf(it)
		case disowning.Has(it.ref) && f.failures.has(it.ref): // That patch goes ahead of a write that may never work.
		case due && it.awaits != nil && it.awaits.established():
			r.note = r.note.and(noteOf(f.nextSlot(2 * time.Second))) // No event says when discovery has caught up.
		case due && it.awaits == nil && f.mayWrite(it) && (r.permitted || it.phase.stage == stageAside && r.pruning.MayApply):
			a = f.write(it, r)
		}
		if a.problem != nil {
			obstacles = append(obstacles, *a.problem)
		}
		if a.writes() {
			written.Insert(it.ref)
		}
		if d.add(it.ref, a); (a.apply != nil || !a.patch.IsZero()) && it.taking != diff.Keeping {
			d.Adopting = append(d.Adopting, it.ref)
		}
		if (a.apply != nil || !a.patch.IsZero()) && it.drifted() && !r.landing {
			d.Healing = append(d.Healing, it.ref)
		}
	}
	for _, ref := range r.pruning.Release {
		if unfinished = append(unfinished, ref); !disowning.Has(ref) && f.mayWrite(&item{desired: desired{ref: ref}}) {
			patch, err := f.unmark(f.reads[ref].Object)
			if err != nil {
				return Decision{}, err
			}
			d.add(ref, action{patch: patch})
			d.Releasing = append(d.Releasing, ref)
		}
	}
	for _, ref := range r.disowning {
		if unfinished = append(unfinished, ref); r.permitted && !written.Has(ref) && f.mayDisown(ref) {
			patch, err := diff.Disown(f.reads[ref].Object, f.Owner)
			if err != nil {
				return Decision{}, err
			}
			d.add(ref, action{patch: patch})
		}
	}
	for _, deletion := range r.pruning.Delete {
		if unfinished = append(unfinished, deletion.Ref); f.mayWrite(&item{desired: desired{ref: deletion.Ref}}) {
			d.add(deletion.Ref, action{remove: &deletion})
		}
	}

	for _, held := range r.pruning.Held {
		if err := f.reads[held.Ref].Err; err != nil && held.Reason == prune.ReasonUnread {
			obstacles = append(obstacles, *problemOf("read", held.Ref, err))
		}
	}

	d.Pruning, d.State.Failures, d.State.Request = r.pruning.Starts, f.failures.kept(unfinished), f.request(r.pruning)
	if f.aside.blocker != nil && !f.Watched {
		r.note = r.note.and(noteOf(f.nextPoll()))
	}
	if len(unfinished) == len(closing) {
		d.State.WriteError = ""
	}
	n := f.problemsNote(obstacles, d.State, closing...).and(r.note)
	d.Next, d.Progress = n.next, merge(n.progress...)
	return d, nil
}

func (d *Decision) add(ref prune.Ref, a action) {
	switch {
	case a.apply != nil:
		d.Apply = append(d.Apply, a.apply)
	case a.remove != nil:
		d.Delete = append(d.Delete, *a.remove)
	case !a.patch.IsZero():
		d.Patch = append(d.Patch, Patch{Ref: ref, Patch: a.patch})
	}
}

// needsWrite reports whether an object is to be written, and whether the time for that has come.
func (f *facts) needsWrite(it *item, r rulings, hasSecret bool) (wanted, due bool) {
	switch {
	case !it.protecting.IsZero():
		return true, true
	case it.held:
		return false, false
	case f.isSpared(it):
		return true, r.landing && !f.preflight.blocked
	case f.hold.stops(it):
		return true, false
	case it.pending && (r.landing || r.state.Assessment.LandedAt.IsZero()):
		return true, r.landing && f.admits(it)
	case it.phase.stage == stageAside && it.unwritten():
		return true, f.aside.admits(it)
	case it.drifted() && r.healing.allowed:
		// A heal that has begun goes on, and one that has failed has its own backoff.
		return true, r.healing.due.Has(it.ref) || f.failures.has(it.ref) || len(f.results[it.ref]) > 0
	case f.isSpent(it), it.lacksTTL(), f.lacksOnlyOwner(it):
		return true, true
	case !it.closing.IsZero():
		return true, !f.failures.of(it.ref).Refused
	}
	// The mark of format 1 is a hash of all the objects, and so of the values of Secrets.
	leaks := hasSecret && r.healing.atRest && !it.isHook() && it.current && !it.drifted() && !it.job.gone && annotationOf(it.live, marks.Digest) == ""
	return leaks, leaks
}

// write chooses an object's next write. It prefers an apply, which takes the fields back from
// whoever changed them, and removes those that were dropped.
func (f *facts) write(it *item, r rulings) action {
	switch {
	case !it.protecting.IsZero():
		return action{patch: it.protecting}
	case it.leaving():
		return action{}
	case it.replacement.allowed, f.isSpent(it):
		return action{remove: it.deletion()}
	case !it.clearing.IsZero():
		return action{patch: it.clearing}
	case !it.closing.IsZero():
		return action{patch: it.closing}
	}
	sent, p := f.toSend(it)
	if p != nil || it.live == nil {
		return action{apply: sent, problem: p}
	}
	if patch := f.healingPatch(it, sent, r.healing.again); !patch.IsZero() {
		return action{patch: patch}
	}
	// A patch that has not had its effect by now never will.
	if f.Manager != "" && len(f.results[it.ref]) < mostWrites-2 {
		objects := diff.Objects{Desired: sent, Live: it.live}
		if it.taking == diff.TakingOver {
			objects.Desired = withClaims(sent, it.live)
		}
		if patch, err := f.differ.TakeFields(objects, f.Manager, it.taking); err == nil && !patch.IsZero() {
			return action{patch: patch}
		}
	}
	return action{apply: sent}
}

// healingPatch heals what an apply would leave: what another writer has added or renamed,
// and what has outlasted the last heal. If no patch is safe to send, the apply is tried.
func (f *facts) healingPatch(it *item, sent *unstructured.Unstructured, again bool) diff.Patch {
	patched := slices.ContainsFunc(f.results[it.ref], func(r Result) bool { return r.Verb == VerbPatch && r.Err == nil })
	if !it.current || len(it.changes) == 0 || patched {
		return diff.Patch{}
	}
	objects := diff.Objects{Desired: sent, Live: it.live}
	patch, _ := f.differ.Clear(objects, f.Manager, nil)
	added := slices.ContainsFunc(it.changes, func(c diff.Change) bool { return c.Op == diff.Remove })
	if patch.IsZero() && (added || again) && !it.pending {
		patch, _ = f.differ.Patch(objects)
	}
	return patch
}

// unmark lets an adopted object go.
func (f *facts) unmark(live *unstructured.Unstructured) (diff.Patch, error) {
	ours := slices.DeleteFunc(slices.Sorted(maps.Keys(entriesOf(live, "annotations"))), func(key string) bool { return !strings.HasPrefix(key, marks.Prefix) })
	return diff.Unmark(live, slices.Sorted(maps.Keys(f.Labels)), ours)
}

// writeError returns [State.WriteError], which is for a caller that cannot say which write failed.
func (f *facts) writeError() string {
	switch {
	case isRefusal(f.WriteErr):
		objects := make([]*unstructured.Unstructured, len(f.items))
		for i, it := range f.items {
			objects[i] = it.object
		}
		return text.Message(redact.Error(f.WriteErr, objects...))
	case f.assessing():
		return f.stored.WriteError
	}
	return ""
}

// A progress shows this many problems, each with at least this many bytes.
const (
	mostShown      = 3
	mostPerProblem = (text.MaxMessage - 64) / mostShown
)

// problemsNote names the first few objects that cannot be read or written, and asks for the retries.
// A failure to close the mark of a hook is not named, since the change has worked without that.
func (f *facts) problemsNote(problems []problem, state State, closing ...prune.Ref) (n note) {
	if len(problems) > 0 {
		n.next = f.nextPoll()
	}
	more := 0
	for _, failure := range state.Failures {
		if !slices.Contains(closing, failure.Ref) || len(failure.Others) > 0 {
			problems, more = append(problems, problem{failure.Refused, failure.Message}), more+len(failure.Others)
		} else if failure.Refused {
			continue
		}
		if f.now.Before(failure.RetryAt.Time) {
			n.next = settle.Earliest(n.next, settle.At(failure.RetryAt.Time))
		} else {
			n.next = settle.Earliest(n.next, f.nextPoll())
		}
	}
	if state.WriteError != "" {
		problems = append(problems, problem{true, state.WriteError})
	}
	if len(problems) == 0 {
		return n
	}
	progress := settle.Progress{Activity: settle.Working, Reason: ReasonRetrying, Awaits: "a call that the cluster accepts"}
	if refused := slices.DeleteFunc(slices.Clone(problems), func(p problem) bool { return !p.refused }); len(refused) > 0 {
		progress.Activity, progress.Reason, more, problems = settle.Stuck, ReasonRefused, more+len(problems)-len(refused), refused
	}
	var messages []string
	for _, p := range problems[:min(len(problems), mostShown)] {
		messages = append(messages, text.Clip(p.message, mostPerProblem*mostShown/min(len(problems), mostShown)))
	}
	if more += len(problems) - len(messages); more > 0 {
		messages = append(messages, "and "+strconv.Itoa(more)+" more")
	}
	progress.Message = strings.Join(messages, "; ")
	return noteOf(n.next, progress)
}
