package delivery

import (
	"cmp"
	"fmt"
	"slices"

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
	objects := it.pair()
	if it.replacement.allowed || it.job.outdated {
		objects.Live = nil // Nothing of the old object carries over.
	}
	sent, err := f.differ.ForApply(objects, f.Manager)
	if err != nil {
		return nil, refusalOf("apply", it.ref, err)
	}
	annotations := map[string]string{marks.Owner: f.ownerMark(), marks.Digest: it.digest, marks.Serial: f.serialMark()}
	if it.adopted {
		annotations[marks.Adopted] = "true"
	}
	if it.disowned {
		annotations[marks.Disowned] = "true"
	}
	if it.taking == diff.Adopting && f.wroteBefore(it.live) {
		delete(annotations, marks.Digest)
	}
	if is(it.ref, "Secret") && !it.createOnly {
		annotations[marks.Version] = fmt.Sprint(f.versionOf(it.desired))
	}
	if run := it.job.run; run.Job != "" {
		if annotations[marks.Run] = run.mark(); is(it.ref, "Job") && !run.ended() {
			sent = withoutTTL(sent)
		}
	}
	if mark := f.courseMarkOf(it); mark != "" {
		annotations[marks.Course] = mark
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

// lastRefusal returns the error of the apply that was just made or tried, if any.
func (f *facts) lastRefusal(ref prune.Ref) error {
	switch results := f.results[ref]; {
	case len(results) == 0:
		return f.dryRuns[call{ref, VerbApply}].Err
	case results[len(results)-1].Verb == VerbApply:
		return results[len(results)-1].Err
	}
	return nil
}

// clearingOf returns the patch that removes the leftovers for which an apply was refused.
func (f *facts) clearingOf(it *item) diff.Patch {
	causes := causesOf(f.lastRefusal(it.ref))
	if len(causes) == 0 || it.taking == diff.Adopting || it.job.run.Job != "" || slices.ContainsFunc(causes, isImmutable) {
		return diff.Patch{}
	}
	sent, p := f.toSend(it)
	if p != nil {
		return diff.Patch{}
	}
	patch, _ := f.differ.Clear(diff.Objects{Desired: sent, Live: it.live}, f.Manager, causes) // With no patch, the refusal stands.
	return patch
}

// protectionOf returns the patch for [item.protecting]. A prune reads only the live object, so without
// this a mark that comes in a later version would protect nothing.
func (f *facts) protectionOf(it *item) diff.Patch {
	if it.live == nil || isLeftAlone(it.live) || !f.hasLabels(it.live) {
		return diff.Patch{}
	}
	wanted, has := prune.LiveOf(it.ref, it.object, f.Labels), prune.LiveOf(it.ref, it.live, f.Labels)
	if has.Protected || !f.isKept(it.ref, it.object) && (has.Confirm || !wanted.Confirm) {
		return diff.Patch{}
	}
	missing := map[string]string{}
	for _, key := range []string{helmKeep, argoOptions, fluxPrune} {
		if value := cmp.Or(annotationOf(it.object, key), labelOf(it.object, key)); value != "" && value != annotationOf(it.live, key) {
			missing[key] = value
		}
	}
	if len(missing) == 0 {
		return diff.Patch{}
	}
	patch, _ := diff.Annotate(it.live, missing) // Text always has a JSON form.
	return patch
}
