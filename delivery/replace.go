package delivery

import (
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/settle/settle/delivery/internal/redact"
	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/object"
	"github.com/settle/settle/internal/text"
)

// replacement says whether a live object is to be deleted, so that it can be made again.
type replacement struct {
	allowed bool
	// veto explains the refusal of an immutable field, if the object is not replaced.
	veto *problem
	// token is the approval that would lift the veto, if any would.
	token string
	// dryRun has a verb if the new object has yet to be tried.
	dryRun Write
}

// immutable are the ways in which Kubernetes says that a field cannot change.
var immutable = []string{
	"immutable", "updates to statefulset spec for fields other than", "are forbidden", "cannot change roleRef",
	"pod updates may not change fields", "may not change once set", "may not be changed in an update",
}

func isImmutable(cause metav1.StatusCause) bool {
	reason := redact.Reason(cause) // A value could hold those words too.
	return slices.ContainsFunc(immutable, func(words string) bool { return strings.Contains(reason, words) })
}

func (f *facts) replacementOf(it *item) replacement {
	if it.live == nil || it.obstacle != nil || it.held || it.leaving() {
		return replacement{}
	}
	refusal := f.lastRefusal(it.ref)
	causes := causesOf(refusal)
	onlyImmutable := len(causes) > 0 && !slices.ContainsFunc(causes, func(c metav1.StatusCause) bool { return !isImmutable(c) })
	veto := func(err error, format string, args ...any) replacement {
		advice := fmt.Sprintf(format, args...)
		p := problemOf(string(VerbApply), it.ref, err, it.object, it.live)
		p.message = text.Clip(p.message, mostPerProblem-len(advice)) + advice
		return replacement{veto: p}
	}
	switch why := f.whyKeep(it); {
	case !it.job.outdated && !onlyImmutable:
		return replacement{}
	case it.job.run.Job != "" && isRunnable(it.ref) && why == "":
		return replacement{allowed: true}
	case !onlyImmutable:
		return replacement{}
	case why != "":
		return veto(refusal, "; it is not replaced, since %s; undo the change, or delete it by hand", why)
	case !it.recreates || !f.HasDryRuns:
		return veto(refusal, "; to have it deleted and made again, annotate it with %s=enabled", fluxForce)
	}

	write := f.dryRunOf(it, VerbCreate)
	result, answered := f.dryRuns[write.key()]
	token := "recreate-" + digest(fmt.Appendf(nil, "%q %d %s", f.Key, f.serial, f.content))
	switch {
	case !answered:
		return replacement{dryRun: write}
	case !couldBeMade(result.Err):
		return veto(result.Err, "; so it is not replaced")
	case f.needsApproval(it) && f.hasLanded():
		return veto(refusal, "; to replace it would lose data, so delete it by hand")
	case f.needsApproval(it) && !prune.Approves(f.approvals(), token):
		loss := "its data"
		if rankOf(it.ref) == rankContainer {
			loss = "all that it holds, whoever made it"
		}
		r := veto(refusal, "; to replace it and lose %s, annotate the %s with %s=%s", loss, f.Kind.Kind, f.qualified(annotationApprovePrune), token)
		r.token = token
		return r
	}
	return replacement{allowed: true}
}

// couldBeMade reads the dry run of a create, beside the object that it is to replace. The server
// looks at the name last. A quota, a port or a host may be taken by the old object itself.
func couldBeMade(err error) bool {
	status, _ := statusOf(err)
	causes := causesOf(err)
	taken := len(causes) > 0 && !slices.ContainsFunc(causes, func(c metav1.StatusCause) bool { return !strings.Contains(c.Message, "already allocated") })
	return err == nil || apierrors.IsAlreadyExists(err) || taken || apierrors.IsForbidden(err) && strings.Contains(status.Message, "exceeded quota")
}

// whyKeep says why a desired object must not be deleted, if it must not.
func (f *facts) whyKeep(it *item) string {
	owns := func(other *item) bool { return refersTo(other.live, it.live.GetUID()) }
	rerun := it.isHook() && it.job.outdated
	switch {
	case it.adopted || it.taking == diff.Adopting:
		return "it was there before us"
	case isLeftAlone(it.live):
		return "it is marked to be left alone"
	case !rerun && f.isToBeKept(it):
		return "it is marked to be kept"
	case it.ownsDesired || f.any(owns):
		return "it owns another of the objects"
	}
	return ""
}

// needsApproval reports whether the delete of an object may lose data, or is marked to need an approval.
func (f *facts) needsApproval(it *item) bool {
	if it.keepsPods() {
		return isMarkedToConfirm(it.live)
	}
	return it.ownsClaim || holdsData(it.ref) || prune.LiveOf(it.ref, it.live, f.Labels).Confirm
}

func holdsData(ref prune.Ref) bool {
	return rankOf(ref) == rankContainer || is(ref, "PersistentVolumeClaim") || is(ref, "PersistentVolume")
}

func isMarkedToConfirm(live *unstructured.Unstructured) bool {
	m := marksOf(object.Of(live).Get("metadata"))
	return m.has(argoOptions, "prune=confirm") || m.has(argoOptions, "delete=confirm")
}

// leaving reports whether the live object is on its way out, to make room for the desired one.
func (it *item) leaving() bool {
	return it.live != nil && (it.job.stillRuns || it.live.GetDeletionTimestamp() != nil && (it.job.outdated || it.recreates && !it.current))
}

func (it *item) deletion() *prune.Deletion {
	return &prune.Deletion{Ref: it.ref, UID: it.live.GetUID(), ResourceVersion: it.live.GetResourceVersion(), Orphan: it.keepsPods()}
}

// keepsPods reports whether a StatefulSet is deleted without its pods and claims. Pods that the new
// one does not select would keep their names from it for good, so those go with the old one.
func (it *item) keepsPods() bool {
	if !is(it.ref, "StatefulSet") || it.isHook() {
		return false
	}
	var written metav1.LabelSelector
	fields, _, _ := unstructured.NestedMap(it.object.Object, "spec", "selector")
	podLabels, _, _ := unstructured.NestedStringMap(it.live.Object, "spec", "template", "metadata", "labels")
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &written) // The server refuses one that is malformed.
	selector, err := metav1.LabelSelectorAsSelector(&written)
	return err != nil || selector.Matches(labels.Set(podLabels))
}
