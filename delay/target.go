package delay

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/internal/object"
)

// Target is what the delay depends on. Fill it in yourself or use [TargetOf].
// The zero value is a built-in object that is changed directly: no delay.
type Target struct {
	// Group is the API group of the changed object; "" is the core group.
	Group string
	// GitOps says that the change reaches the object through a GitOps tool.
	GitOps bool
}

// TargetOf reads a Target from the changed object. It fails if the object does
// not tell its group, as a typed custom resource with an empty TypeMeta does not.
func TargetOf(obj runtime.Object) (Target, error) {
	gvk := object.GVK(obj)
	if gvk.Version == "" {
		return Target{}, field.Required(field.NewPath("apiVersion"), "set it on the object, or fill in a Target yourself")
	}
	_, managed := ManagerOf(obj)
	return Target{Group: gvk.Group, GitOps: managed}, nil
}

// Manager identifies the object through which a GitOps tool manages another.
// Fetch it and pass it to [EvidenceFrom].
type Manager struct {
	// Group and Kind are those of an Argo CD Application, a Flux Kustomization
	// or a Flux HelmRelease.
	Group, Kind string
	// Namespace is empty for an Application in Argo CD's own namespace.
	Namespace string
	Name      string
}

const (
	argoGroup      = "argoproj.io"
	kustomizeGroup = "kustomize.toolkit.fluxcd.io"
	helmGroup      = "helm.toolkit.fluxcd.io"

	applicationKind   = "Application"
	kustomizationKind = "Kustomization"
	helmReleaseKind   = "HelmRelease"
)

// ManagerOf tells from an object's labels and annotations whether Argo CD or
// Flux manages it. It does not trust the label app.kubernetes.io/instance,
// which most Helm charts set: if your Argo CD tracks by that label alone, set
// [Target.GitOps] yourself.
func ManagerOf(obj runtime.Object) (Manager, bool) {
	metadata := object.Metadata(obj)
	labels, annotations := metadata.Get("labels"), metadata.Get("annotations")

	app := labels.Get("argocd.argoproj.io/instance").Str()
	if id := annotations.Get("argocd.argoproj.io/tracking-id").Str(); id != "" {
		app = trackedBy(id, obj)
	}
	if app != "" {
		m := Manager{Group: argoGroup, Kind: applicationKind, Name: app}
		if namespace, name, ok := strings.Cut(app, "_"); ok {
			m.Namespace, m.Name = namespace, name
		}
		return m, true
	}

	flux := Manager{Group: helmGroup, Kind: helmReleaseKind}
	if labels.Get(helmGroup+"/name").Str() == "" && !skippedByKustomization(labels) && !skippedByKustomization(annotations) {
		flux = Manager{Group: kustomizeGroup, Kind: kustomizationKind}
	}
	flux.Namespace, flux.Name = labels.Get(flux.Group+"/namespace").Str(), labels.Get(flux.Group+"/name").Str()
	if flux.Name == "" {
		return Manager{}, false
	}
	return flux, true
}

// trackedBy returns the application in a tracking ID, which has the form
// app:group/Kind:namespace/name. Controllers copy annotations to the objects
// that they create, so an ID that names another object does not count.
func trackedBy(id string, obj runtime.Object) string {
	parts := strings.SplitN(id, ":", 3)
	if len(parts) < 3 {
		return ""
	}
	group, kind, _ := strings.Cut(parts[1], "/")
	namespace, name, _ := strings.Cut(parts[2], "/")
	gvk, metadata := object.GVK(obj), object.Metadata(obj)
	ownNamespace := metadata.Get("namespace").Str()
	if kind != gvk.Kind || name != metadata.Get("name").Str() ||
		gvk.Version != "" && group != gvk.Group ||
		ownNamespace != "" && namespace != ownNamespace {
		return ""
	}
	return parts[0]
}

// skippedByKustomization reports whether labels or annotations tell a Kustomization not to
// update the object.
func skippedByKustomization(marks object.Value) bool {
	ssa := marks.Get(kustomizeGroup + "/ssa").Str()
	return strings.EqualFold(marks.Get(kustomizeGroup+"/reconcile").Str(), "disabled") ||
		strings.EqualFold(ssa, "Ignore") || strings.EqualFold(ssa, "IfNotPresent")
}
