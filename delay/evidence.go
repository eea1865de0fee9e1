package delay

import (
	"fmt"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/settle/settle/internal/object"
	"github.com/settle/settle/internal/text"
)

// Status says whether a change has reached its target.
//
// +kubebuilder:validation:Enum=Landed;Pending;Failed;Unknown
type Status string

const (
	// Landed means that the wanted revision has been applied.
	Landed Status = "Landed"
	// Pending means that it has not been applied yet.
	Pending Status = "Pending"
	// Failed means that the last try to apply it failed. The tool may try again.
	Failed Status = "Failed"
	// Unknown means that there is no telling.
	Unknown Status = "Unknown"
)

// Evidence is a report on whether a change has landed. [EvidenceFrom] makes
// one, and so may any caller that knows.
type Evidence struct {
	Status Status
	// Message tells people what was seen.
	Message string
}

// Goal says which change to look for.
type Goal struct {
	// Revision is the commit, chart version or digest that a GitOps tool is to
	// apply. A commit may be cut to seven digits, and Flux's "main@sha1:" may
	// be left off. A version without build metadata stands for any build of it.
	Revision string
	// Source says which source of an Argo CD Application is to have Revision,
	// by its name, ref, chart or repoURL. Without it, the evidence is Pending
	// while another chart, or another source from the same repository, lacks
	// Revision. Other kinds take no notice of it.
	Source string
	// Reached, if set, is asked about every other revision that the tool
	// reports: does it include the change? Without it, a later commit that
	// overtakes Revision leaves the evidence Pending.
	Reached func(revision string) bool
	// Generation is the metadata.generation that the write of the change
	// returned. It applies when Revision and Reached are both unset.
	Generation int64
}

// EvidenceFrom says whether goal has landed. For a revision, obj is an Argo CD
// Application, a Flux Kustomization or a Flux HelmRelease. For a generation, it
// is the changed object itself, which may be one of those three. A nil object,
// as after a failed read, and one that reports nothing give [Unknown].
func EvidenceFrom(obj runtime.Object, goal Goal) Evidence {
	v, gvk := object.Of(obj), object.GVK(obj)
	is := func(group, kind string) bool { return gvk.Kind == kind && (gvk.Group == group || gvk.Version == "") }
	generation, known := v.Get("metadata", "generation").Int()
	switch {
	case !v.Exists():
		return report(Unknown, "there is no object to read")
	case goal.byGeneration() && goal.Generation <= 0:
		return report(Unknown, "the goal has neither a revision nor a generation")
	case goal.byGeneration() && known && generation < goal.Generation:
		return report(Pending, "the object is at generation %d, not yet %d", generation, goal.Generation)
	// A typed object may not tell its group, and Application is a common name.
	case is(argoGroup, applicationKind) && (!goal.byGeneration() || gvk.Version != "" || v.Get("status", "sync").Exists()):
		return fromApplication(v, goal)
	case is(kustomizeGroup, kustomizationKind):
		return fromKustomization(v, goal)
	case is(helmGroup, helmReleaseKind):
		return fromHelmRelease(v, goal)
	case goal.byGeneration():
		return fromGeneration(v, goal.Generation)
	}
	return report(Unknown, "the kind %q reports no revision; give a generation instead", gvk.GroupKind())
}

func report(status Status, format string, args ...any) Evidence {
	return Evidence{Status: status, Message: text.Message(fmt.Sprintf(format, args...))}
}

func fromGeneration(v object.Value, wanted int64) Evidence {
	observed, reported := observedGeneration(v.Get("status"), v)
	if !reported {
		observed, reported = observedGeneration(v.Condition("Ready"), v)
	}
	switch {
	case !reported:
		return report(Unknown, "the object reports no observedGeneration")
	case observed < wanted:
		return report(Pending, "the controller has seen generation %d, not yet %d", observed, wanted)
	}
	return report(Landed, "the controller has seen generation %d", observed)
}

// observedGeneration reads that field from a part of obj. Argo Rollouts writes it
// as a string, and that string may be a hash of the spec that happens to be all
// digits. So a number above the object's generation is not believed.
func observedGeneration(part, obj object.Value) (int64, bool) {
	field := part.Get("observedGeneration")
	if observed, err := strconv.ParseInt(field.Str(), 10, 64); err == nil {
		generation, known := obj.Get("metadata", "generation").Int()
		return observed, !known || observed <= generation
	}
	return field.Int()
}
