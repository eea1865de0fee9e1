package delivery

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/marks"
)

// noObject is a resourceVersion that no object has. An apply with it creates an object, and
// meets a conflict if someone else has just done so.
const noObject = "1"

// toSend returns the apply of an item, with our marks and the preconditions.
func (f *facts) toSend(it *item) (*unstructured.Unstructured, *problem) {
	sent, err := f.differ.ForApply(it.pair(), f.Manager)
	if err != nil {
		return nil, &problem{refused: true, message: "apply " + it.ref.String() + ": " + err.Error()}
	}
	annotations := map[string]string{marks.Owner: f.ownerMark(), marks.Digest: it.digest, marks.Serial: f.serialMark()}
	if it.adopted {
		annotations[marks.Adopted] = "true"
	}
	if it.taking == diff.Adopting && f.wroteBefore(it.live) {
		delete(annotations, marks.Digest)
	}
	if run := it.job.run; run.Job != "" {
		annotations[marks.Run], sent = run.mark(), withoutTTL(sent)
		if ttl := ttlOf(it.object); ttl != nil && run.ended() {
			_ = unstructured.SetNestedField(sent.Object, ttl, "spec", ttlField) // It has a spec.
		}
	}
	setEntries(sent, "labels", f.Labels)
	setEntries(sent, "annotations", annotations)
	switch {
	case f.Propagation.GitOps: // The tool applies it later, and again.
	case it.live == nil:
		sent.SetResourceVersion(noObject)
	default:
		sent.SetResourceVersion(it.live.GetResourceVersion())
		sent.SetUID(it.live.GetUID())
	}
	return sent, nil
}

// wroteBefore reports whether our field manager has created or updated an object. Its
// adoption then takes two applies: the first only marks it, and has no digest. The second
// removes what we once wrote and no longer desire.
func (f *facts) wroteBefore(live *unstructured.Unstructured) bool {
	return slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == f.Manager && entry.Operation == metav1.ManagedFieldsOperationUpdate && entry.Subresource == ""
	})
}

// halfAdopted reports whether an object has had the first of those applies.
func (it *item) halfAdopted() bool {
	return it.taking == diff.Keeping && annotationOf(it.live, marks.Adopted) != "" && annotationOf(it.live, marks.Digest) == ""
}

// lastRefusal returns the causes for which the server has just found an apply invalid.
func (f *facts) lastRefusal(ref prune.Ref) []metav1.StatusCause {
	if results := f.results[ref]; len(results) > 0 && results[len(results)-1].Verb == VerbApply {
		return causesOf(results[len(results)-1].Err)
	}
	return nil
}

// clearingOf returns the patch that removes the leftovers for which an apply was refused.
func (f *facts) clearingOf(it *item) diff.Patch {
	causes := f.lastRefusal(it.ref)
	if len(causes) == 0 || it.taking == diff.Adopting || it.job.run.Job != "" {
		return diff.Patch{}
	}
	sent, p := f.toSend(it)
	if p != nil {
		return diff.Patch{}
	}
	patch, _ := f.differ.Clear(diff.Objects{Desired: sent, Live: it.live}, f.Manager, causes) // With no patch, the refusal stands.
	return patch
}

// mustReplace reports whether a Job has to be deleted, so that its new version can be made.
// One that must not be deleted gets an apply, and the server says why it refuses that.
func (f *facts) mustReplace(it *item) bool {
	immutable := slices.ContainsFunc(f.lastRefusal(it.ref), func(c metav1.StatusCause) bool { return strings.Contains(c.Message, "immutable") })
	if it.job.run.Job == "" || it.live == nil || !it.job.outdated && !immutable || it.taking != diff.Keeping || it.adopted || prune.LiveOf(it.ref, it.live, f.Labels).Protected {
		return false
	}
	return !f.any(func(other *item) bool {
		return other.live != nil && slices.ContainsFunc(other.live.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == it.live.GetUID() })
	})
}
