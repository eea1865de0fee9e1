package delivery

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/internal/marks"
	"github.com/settle/settle/internal/object"
	"github.com/settle/settle/internal/text"
)

// holding says whose a live object is. The zero value is ours.
type holding struct {
	// taking is how a write would come by the object.
	taking diff.Taking
	// adopted says that it is never to be deleted.
	adopted bool
	// refusal says why it is not for us to write.
	refusal *problem
	// dryRun has a verb if an apply has yet to be tried before an adoption.
	dryRun Write
}

// holdingOf follows the table in docs/delivery.md.
func (in *inputs) holdingOf(d desired, live *unstructured.Unstructured) holding {
	ours := holding{adopted: annotationOf(live, marks.Adopted) == "true" || in.wasAdopted(d.ref)}
	switch {
	case !ours.adopted || !addsOwner(d.object, live):
	case in.policy.Adoption == AdoptAlways:
		ours = holding{taking: diff.TakingOver}
	default:
		ours.refusal = refuse(d.ref, "was there before us, and would be deleted with an owner; leave out its owner reference, or set adoption to Always to take it over")
	}
	if in.hasLabels(live) {
		return ours
	}
	if owner, keys := in.otherOwner(d, live); owner != "" {
		return holding{refusal: refuse(d.ref, "belongs to %s; drop it there, or remove the labels %s to hand it over", owner, strings.Join(keys, ", "))}
	}
	if in.controls(live) {
		return ours
	}
	switch claimant := claimantOf(d, live); {
	case claimant == "" && in.wroteLast(live):
		return ours // Someone has removed our labels.
	case in.policy.Adoption == AdoptAlways:
		return holding{taking: diff.TakingOver}
	case claimant != "":
		return holding{refusal: refuse(d.ref, "belongs to %s; give yours another name, or set adoption to Always to take it over", claimant)}
	}
	return holding{taking: diff.Adopting, adopted: true}
}

// hasLabels reports whether an object is marked as ours. If it states its owner, then our labels do
// not count on the object of another owner of our kind, and those that we had when we wrote it do.
func (in *inputs) hasLabels(live *unstructured.Unstructured) bool {
	name, written := ownerOf(live)
	if carries(live, in.Labels) {
		return name == in.ownerName() || !strings.HasPrefix(name, in.Kind.String()+" ")
	}
	stated, err := labels.ConvertSelectorToLabelsMap(written)
	return name == in.ownerName() && err == nil && len(stated) > 0 && carries(live, stated)
}

func (in *inputs) controls(live *unstructured.Unstructured) bool {
	controller := metav1.GetControllerOfNoCopy(live)
	return controller != nil && controller.UID == in.Owner
}

func carries(live *unstructured.Unstructured, wanted map[string]string) bool {
	has := entriesOf(live, "labels")
	for key, value := range wanted {
		if has[key] != value {
			return false
		}
	}
	return true
}

// ownerName is the first part of the annotation [marks.Owner].
func (in *inputs) ownerName() string { return in.Kind.String() + " " + in.Key }

func (in *inputs) ownerMark() string { return in.ownerName() + ": " + labels.Set(in.Labels).String() }

func ownerOf(live *unstructured.Unstructured) (name, ownerLabels string) {
	name, ownerLabels, _ = strings.Cut(annotationOf(live, marks.Owner), ": ")
	return name, ownerLabels
}

func (in *inputs) wroteLast(live *unstructured.Unstructured) bool {
	name, _ := ownerOf(live)
	return name == in.ownerName() || name == "" && annotationOf(live, in.qualified(annotationChange)) != ""
}

var oldMark = regexp.MustCompile(`^([^/]+/)` + annotationChange + `=.+/\d+$`)

// otherOwner names another owner that uses settle, in any operator, and the labels by which
// it holds an object. Two that wrote to one object would fight over it.
func (in *inputs) otherOwner(d desired, live *unstructured.Unstructured) (owner string, keys []string) {
	name, written := ownerOf(live)
	stated, _ := labels.ConvertSelectorToLabelsMap(written)
	// Under format 1 the object does not state its owner, and the labels start with the owner's group.
	var prefixes []string
	for key, value := range live.GetAnnotations() {
		if match := oldMark.FindStringSubmatch(key + "=" + value); match != nil && name == "" {
			prefixes = append(prefixes, match[1])
		}
	}
	theirs := labels.Set{}
	for key, value := range live.GetLabels() {
		want, ourKey := in.Labels[key]
		switch inGroup := func(prefix string) bool { return strings.HasPrefix(key, prefix) }; {
		case ourKey && value != want && (name != "" || len(prefixes) > 0 || inGroup(in.qualified(""))),
			name != in.ownerName() && stated.Has(key) && stated[key] == value,
			!ourKey && labelOf(d.object, key) == "" && slices.ContainsFunc(prefixes, inGroup):
			theirs[key] = value
		}
	}
	if len(theirs) == 0 {
		return "", nil
	}
	if owner = "another owner"; name != "" && name != in.ownerName() {
		owner = name
	}
	return owner + " (" + theirs.String() + ")", slices.Sorted(maps.Keys(theirs))
}

// claims are the marks by which other tools say that an object is theirs.
var claims = []struct{ tool, in, key string }{
	{"the Helm release", "annotations", "meta.helm.sh/release-name"},
	{"Argo CD's application", "annotations", "argocd.argoproj.io/tracking-id"},
	{"Argo CD's application", "labels", "argocd.argoproj.io/instance"},
	{"Flux's Kustomization", "labels", "kustomize.toolkit.fluxcd.io/name"},
	{"Flux's HelmRelease", "labels", "helm.toolkit.fluxcd.io/name"},
	{"kapp's application", "labels", "kapp.k14s.io/app"},
	{"the inventory", "annotations", "config.k8s.io/owning-inventory"},
	{"the ApplySet", "labels", "applyset.kubernetes.io/part-of"},
}

// claimantOf names the controller or the tool that claims an object, if one does.
func claimantOf(d desired, live *unstructured.Unstructured) string {
	if theirs, wanted := metav1.GetControllerOfNoCopy(live), metav1.GetControllerOfNoCopy(d.object); theirs != nil && (wanted == nil || wanted.UID != theirs.UID) {
		return "its controller, " + theirs.Kind + " " + theirs.Name
	}
	for _, claim := range claims {
		if name, _ := entriesOf(live, claim.in)[claim.key].(string); name != "" {
			return claim.tool + " " + text.Clip(name, 128)
		}
	}
	// Argo CD can also track by a label that most manifests have anyway.
	for entry := range object.Of(live).Get("metadata", "managedFields").Items() {
		if name := labelOf(live, "app.kubernetes.io/instance"); name != "" && entry.Get("manager").Str() == "argocd-controller" {
			return "Argo CD's application " + name
		}
	}
	return ""
}

// withClaims returns a copy of an object with the claims that the live one has, so that
// whoever wrote them counts among those from whom it is taken.
func withClaims(obj, live *unstructured.Unstructured) *unstructured.Unstructured {
	obj = obj.DeepCopy()
	for _, claim := range claims {
		if name, _ := entriesOf(live, claim.in)[claim.key].(string); name != "" {
			setEntries(obj, claim.in, map[string]string{claim.key: name})
		}
	}
	if controller := metav1.GetControllerOf(live); controller != nil {
		obj.SetOwnerReferences(append(obj.GetOwnerReferences(), *controller))
	}
	return obj
}

// tryAdoption refuses an unclaimed object if our apply would change one of its values, or
// give it an owner with which it would be deleted. A dry run tells that best, if the caller
// can make one. It returns the apply to try, if that has yet to be done.
func (f *facts) tryAdoption(it *item) (dryRun Write, refusal *problem) {
	changes := slices.DeleteFunc(slices.Clone(it.changes), func(c diff.Change) bool { return c.Op == diff.Add })
	if f.HasDryRuns {
		tried, answered := f.dryRuns[call{it.ref, VerbApply}]
		if !answered {
			sent, p := f.toSend(it)
			if p != nil {
				return Write{}, p
			}
			return Write{Ref: it.ref, Verb: VerbApply, DryRun: true, Object: sent}, nil
		}
		if tried.Err != nil {
			return Write{}, problemOf("adopt", it.ref, tried.Err, it.object, it.live)
		}
		// With the two the other way round, what the apply adds is no difference.
		result, err := noRules.Compare(diff.Objects{Desired: it.live, Live: tried.Object})
		if err != nil {
			return Write{}, refusalOf("compare", it.ref, err)
		}
		changes = result.Changes
	}
	paths := diff.Result{Changes: changes}.Paths()
	if addsOwner(it.object, it.live) {
		paths = append(paths, "/metadata/ownerReferences")
	}
	if len(paths) == 0 {
		return Write{}, nil
	}
	return Write{}, refuse(it.ref, "was made by %s, and differs at %s; make the two the same, or set adoption to Always to take it over",
		makerOf(it.live), text.List(paths, len(paths)))
}

func makerOf(live *unstructured.Unstructured) string {
	for _, entry := range live.GetManagedFields() {
		if entry.Subresource == "" {
			return entry.Manager
		}
	}
	return "someone else"
}
