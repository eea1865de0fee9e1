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

// isUnreadSecret reports whether a Secret may have new values unseen.
func (in *inputs) isUnreadSecret(d desired) bool {
	return is(d.ref, "Secret") && !d.createOnly && !d.neverWritten && in.reads[d.ref].Err != nil && (!d.isHook() || in.mayRunAnew(d))
}

// compareSecrets reports whether a Secret has new values, and returns [Course.UnreadSecrets]. They are all
// compared as a change begins, and one that cannot be read then is compared as soon as it can.
func (in *inputs) compareSecrets(all []desired, begins bool) (isNew bool, unread []string) {
	isNew = begins && in.hasNewSecrets(all)
	for _, d := range all {
		late := includes(in.stored.Course.UnreadSecrets, d.ref)
		isNew = isNew || late && in.hasOtherValues(d)
		if begins && in.isUnreadSecret(d) || late && in.reads[d.ref].Err != nil {
			unread = append(unread, shortIDOf(d.ref))
		}
	}
	return isNew, unread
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
