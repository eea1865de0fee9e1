package delivery

import (
	"slices"

	"github.com/settle/settle/internal/marks"
)

// isNewSecret reports whether a Secret was last written from other content. A revision does not
// show its values, but the digest on it does.
func (in *inputs) isNewSecret(d desired) bool { return !d.isHook() && in.hasOtherValues(d) }

// isNewHookSecret is the same for a hook of the next change. A chart may draw its values anew each time
// that it is rendered, so they count only with an edit of a lone target, or with a child's new revision.
func (in *inputs) isNewHookSecret(d desired) bool {
	return in.mayRunAnew(d) && in.hasOtherValues(d)
}

// mayRunAnew reports whether there is such an edit or revision, and the hook would run for it.
func (in *inputs) mayRunAnew(hook desired) bool {
	edited, next := in.Generation != in.stored.Course.Generation, Upgrade
	if !in.lone() {
		if edited = in.stored.Assessment.Revision != in.Assignment.Revision; in.Assignment.RollBack {
			next = Rollback
		}
	}
	return edited && hook.runsOn(next)
}

// isUnreadSecret reports whether a Secret may have other values unseen. A child's new revision is looked at only
// once, so it then runs its hooks.
func (in *inputs) isUnreadSecret(d desired) bool {
	return is(d.ref, "Secret") && !d.createOnly && !d.neverWritten && in.reads[d.ref].Err != nil && (!d.isHook() || in.mayRunAnew(d))
}

// unreadSecretsNote asks to read a hook's Secret again, if a lone target's edit may have changed it.
func (f *facts) unreadSecretsNote() note {
	var problems []problem
	for _, it := range f.items {
		if f.lone() && it.isHook() && it.obstacle == nil && f.isUnreadSecret(it.desired) {
			problems = append(problems, *problemOf("read", it.ref, f.reads[it.ref].Err, it.object))
		}
	}
	return f.problemsNote(problems, State{})
}

func (in *inputs) hasOtherValues(d desired) bool {
	live := in.reads[d.ref].Object
	if !is(d.ref, "Secret") || d.createOnly || d.neverWritten || isLeftAlone(live) {
		return false
	}
	return in.hasLabels(live) && annotationOf(live, marks.Digest) != "" && annotationOf(live, marks.Digest) != d.digest
}

func (in *inputs) hasNewSecrets(all []desired) bool {
	return slices.ContainsFunc(all, in.isNewSecret) || slices.ContainsFunc(all, in.isNewHookSecret)
}
