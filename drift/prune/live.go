package prune

import (
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/settle/settle/internal/marks"
	"github.com/settle/settle/internal/object"
)

// Presence says whether an object exists. The empty Presence is unknown, as after
// a failed read.
type Presence string

// What a read can show.
const (
	Present     Presence = "Present"     // It exists.
	Terminating Presence = "Terminating" // It has a deletion timestamp.
	Absent      Presence = "Absent"      // The API server answered not-found.
)

// Live is what a read of one object showed; [LiveOf] fills it in. Read from the API
// server: a cache that has not yet seen an object would have it dropped from the
// inventory.
//
// For not-found, or a kind that the server does not serve, give only Ref and the
// Presence [Absent]. For any other error, give only Ref. If you fill in a Live without
// LiveOf, set ClusterScoped yourself: only a read shows the scope of a custom resource.
type Live struct {
	Ref      Ref
	Presence Presence
	// UID and ResourceVersion are handed back as the preconditions of a delete.
	UID             types.UID
	ResourceVersion string
	// Owned says that the object is marked as ours.
	Owned bool
	// Adopted says that the object was there before us, so it is released and never
	// deleted. Show it so before you first write to it, and the inventory remembers.
	Adopted bool
	// StillUsed holds the delete of this one object, as [Snapshot.InFlight] holds all.
	StillUsed bool
	// Protected says that the object is marked as not to be deleted.
	Protected bool
	// Confirm says that the object is deleted only after an approval, as it is marked so
	// or holds data.
	Confirm bool
	// Last says that the object is marked to be deleted after the others, just
	// before Namespaces and CustomResourceDefinitions.
	Last bool
	// Phase is the one in which it was applied. Higher phases are deleted first.
	Phase int32
	// ClusterScoped says that the object has no namespace, whatever Ref says.
	ClusterScoped bool
	// Parent is the object's first owner reference, and MoreParents are the rest, all in
	// the object's own namespace. Kubernetes deletes the object when the last of them goes.
	Parent      Ref
	MoreParents []Ref
	// Defines is the kind that a CustomResourceDefinition defines, if known.
	Defines string
}

// LiveOf describes the object that a read of ref returned.
//
// It is owned if it carries all of ownerLabels. Build them from names, since a
// restore may change UIDs. These marks count, with values in any letter case:
//
//	kustomize.toolkit.fluxcd.io/prune: disabled                       Protected
//	kustomize.toolkit.fluxcd.io/reconcile: disabled                   Protected
//	kustomize.toolkit.fluxcd.io/ssa: Ignore                           Protected
//	helm.sh/resource-policy: keep                                     Protected
//	argocd.argoproj.io/sync-options: Prune=false or Delete=false      Protected
//	argocd.argoproj.io/sync-options: Prune=confirm or Delete=confirm  Confirm
//	argocd.argoproj.io/sync-options: PruneLast=true                   Last
//	argocd.argoproj.io/sync-wave                                      Phase
//
// Flux's marks may be labels or annotations, and the others are annotations. Confirm is
// also set for a bound claim or PersistentVolume, and for a StatefulSet that deletes its claims.
// For a mark of your own, set the field yourself.
//
// Read a CustomResourceDefinition whole. With only its metadata, its kind is guessed from
// the plural in its name, and an object whose kind matches no guess holds every such
// definition in its group.
//
// The result is unknown if obj is nil, if ownerLabels is empty, or if ref names
// another object. A namespace in the ref of a cluster-scoped object is ignored.
func LiveOf(ref Ref, obj metav1.Object, ownerLabels map[string]string) Live {
	if object.IsNil(obj) {
		return Live{Ref: ref}
	}
	id := ref.identity()
	clusterScoped := obj.GetNamespace() == "" && (id.namespace == "" || !id.isBuiltIn())
	if len(ownerLabels) == 0 || obj.GetName() != ref.Name || (obj.GetNamespace() != ref.Namespace && !clusterScoped) {
		return Live{Ref: ref}
	}
	live := Live{Ref: ref, Presence: Present, UID: obj.GetUID(), ResourceVersion: obj.GetResourceVersion(), Owned: true, ClusterScoped: clusterScoped}
	labels := obj.GetLabels()
	for key, want := range ownerLabels {
		if got, ok := labels[key]; !ok || got != want {
			live.Owned = false
		}
	}
	live.readMarks(labels, obj.GetAnnotations())
	if obj.GetDeletionTimestamp() != nil {
		live.Presence = Terminating
	}
	for i, owner := range obj.GetOwnerReferences() {
		if parent := (Ref{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: obj.GetNamespace(), Name: owner.Name}); i == 0 {
			live.Parent = parent
		} else {
			live.MoreParents = append(live.MoreParents, parent)
		}
	}
	if live.Parent == (Ref{}) && id.kind == "Endpoints" && id.isBuiltIn() {
		// They go with the Service of their name, though they have no reference to it.
		live.Parent = Ref{APIVersion: "v1", Kind: "Service", Namespace: ref.Namespace, Name: ref.Name}
	}
	whole, _ := obj.(runtime.Object)
	if id.isDefinition() {
		live.Defines = object.Of(whole).Get("spec", "names", "kind").Str()
	}
	live.Confirm = live.Confirm || id.isBuiltIn() && holdsData(id.kind, object.Of(whole), obj.GetAnnotations())
	return live
}

// holdsData reports whether the delete of a built-in object would take a volume with it.
func holdsData(kind string, obj object.Value, annotations map[string]string) bool {
	switch spec := obj.Get("spec"); kind {
	case "PersistentVolumeClaim":
		return obj.Get("status", "phase").Str() == "Bound" || spec.Get("volumeName").Str() != "" || annotations["pv.kubernetes.io/bind-completed"] != ""
	case "PersistentVolume":
		return obj.Get("status", "phase").Str() == "Bound"
	case "StatefulSet":
		return spec.Get("persistentVolumeClaimRetentionPolicy", "whenDeleted").Str() == "Delete" && spec.Get("volumeClaimTemplates").Len() > 0
	}
	return false
}

func (l *Live) readMarks(labels, annotations map[string]string) {
	has := func(list, want string) bool {
		return slices.ContainsFunc(strings.Split(list, ","), func(item string) bool { return strings.EqualFold(strings.TrimSpace(item), want) })
	}
	flux := func(key, want string) bool {
		key = "kustomize.toolkit.fluxcd.io/" + key
		return has(labels[key], want) || has(annotations[key], want)
	}
	argo := func(option string) bool { return has(annotations["argocd.argoproj.io/sync-options"], option) }

	l.Protected = flux("prune", "disabled") || flux("reconcile", "disabled") || flux("ssa", "Ignore") ||
		argo("Prune=false") || argo("Delete=false") || has(annotations["helm.sh/resource-policy"], "keep")
	l.Confirm = argo("Prune=confirm") || argo("Delete=confirm")
	l.Last = argo("PruneLast=true")
	phase, _ := strconv.ParseInt(strings.TrimSpace(annotations["argocd.argoproj.io/sync-wave"]), 10, 32) // One that is no number is 0.
	l.Phase = int32(phase)
	l.Adopted = annotations[marks.Adopted] == "true"
}

func (l Live) exists() bool { return l.Presence == Present || l.Presence == Terminating }
