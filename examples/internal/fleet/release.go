package fleet

import (
	"cmp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	k8slabels "k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/health"
)

// Flaw is the way in which a release misbehaves on a target.
type Flaw int

// The flaws.
const (
	Sound Flaw = iota
	// NeverReady leaves pods that do not start, and says nothing more.
	NeverReady
	// Regressing looks healthy, and triples the error rate.
	Regressing
)

// Release is the content of one revision.
type Release struct {
	Revision string
	// Checks judge its health. With none, the built-in rules do.
	Checks *health.Suite
	// Samples are objects for the checks to select, besides the release's own
	// Deployment and ConfigMaps. SamplesFor makes them.
	Samples []*unstructured.Unstructured
	// Flaws is by target.
	Flaws map[string]Flaw
}

// workload is the object that every release changes.
var workload = prune.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "shop", Name: "web"}

// ownerLabels mark the objects that the controller may prune.
var ownerLabels = map[string]string{"example.com/owner": "fleet"}

// manifests gives each revision a ConfigMap of its own, so that each leaves one
// behind to prune. The workload comes first.
func (r Release) manifests() []*unstructured.Unstructured {
	settings := manifest(prune.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "shop", Name: "settings-" + r.Revision}, nil)
	objects := []*unstructured.Unstructured{manifest(workload, nil), settings}
	for _, sample := range r.Samples {
		objects = append(objects, sample.DeepCopy())
	}
	for _, obj := range objects {
		if obj.GetKind() == "ConfigMap" {
			obj.Object["data"] = map[string]any{"revision": r.Revision}
			continue
		}
		container := map[string]any{"name": "web", "image": "example.com/web:" + r.Revision}
		obj.Object["spec"] = map[string]any{
			"replicas": int64(replicas),
			"template": map[string]any{"spec": map[string]any{"containers": []any{container}}},
		}
	}
	return objects
}

func manifest(ref prune.Ref, labels map[string]string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetAPIVersion(ref.APIVersion)
	obj.SetKind(ref.Kind)
	obj.SetNamespace(ref.Namespace)
	obj.SetName(ref.Name)
	obj.SetLabels(k8slabels.Merge(labels, ownerLabels))
	return obj
}

// SamplesFor makes up an object that each check selects.
func SamplesFor(checks []health.Check) []*unstructured.Unstructured {
	var samples []*unstructured.Unstructured
	for i, check := range checks {
		if check.Kind == "" || check.AwaitAbsence {
			continue
		}
		labels := map[string]string{}
		for _, filter := range slices.Backward(check.LabelFilters) {
			if filter.Operation == health.LabelEqual {
				labels[filter.Key] = filter.Value
			} else if _, set := labels[filter.Key]; !set && filter.Operation == health.LabelHas {
				labels[filter.Key] = "simulated"
			}
		}
		samples = append(samples, manifest(prune.Ref{
			APIVersion: schema.GroupVersion{Group: check.Group, Version: cmp.Or(check.Version, "v1")}.String(),
			Kind:       check.Kind,
			Namespace:  cmp.Or(check.Namespace, "default"),
			Name:       "sample-" + strconv.Itoa(i+1),
		}, labels))
	}
	return samples
}

const replicas = 3

// status is what the usual controllers would report, in the fields that health
// scripts tend to read, whatever the kind.
func status(generation int64, ready bool) map[string]any {
	available, phase, truth, progress := int64(0), "Pending", "False", "ReplicaSetUpdated"
	if ready {
		available, phase, truth, progress = replicas, "Running", "True", "NewReplicaSetAvailable"
	}
	all := int64(replicas)
	return map[string]any{
		"observedGeneration": generation, "phase": phase,
		"replicas": all, "updatedReplicas": all, "currentReplicas": all,
		"readyReplicas": available, "availableReplicas": available,
		"desiredNumberScheduled": all, "currentNumberScheduled": all, "updatedNumberScheduled": all,
		"numberReady": available, "numberAvailable": available,
		"conditions": []any{
			map[string]any{"type": "Ready", "status": truth},
			map[string]any{"type": "Available", "status": truth},
			map[string]any{"type": "Progressing", "status": "True", "reason": progress},
		},
	}
}
