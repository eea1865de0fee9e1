package health

import (
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/settle/settle/internal/object"
)

var storageClass = schema.GroupVersionKind{Group: "storage.k8s.io", Version: "v1", Kind: "StorageClass"}

// RelatedTo says what to list for [Snapshot.Related], if the built-in rule for an object needs
// anything. So far only that for a Pending claim does, and it needs the StorageClasses.
//
// Such a claim is Healthy if its class, or the default class if it names none, waits for a first
// consumer. It is Progressing if that class is not shown, once the scheduler has picked a node
// for it, or if it names a volume.
func RelatedTo(obj runtime.Object) (_ Query, needed bool) {
	if object.GVK(obj).GroupKind() != (schema.GroupKind{Kind: "PersistentVolumeClaim"}) || object.Of(obj).Get("status", "phase").Str() != "Pending" {
		return Query{}, false
	}
	return Query{GroupVersionKind: storageClass, Selector: labels.Everything()}, true
}

func (s *subject) volume() Result {
	return s.phase(map[string]Status{
		"Pending": Progressing, "Released": Progressing, "Available": Healthy, "Bound": Healthy, "Failed": Degraded,
	})
}

func (s *subject) claim(related []runtime.Object) Result {
	if s.status.Get("phase").Str() == "Pending" && s.awaitsConsumer(related) {
		return result(Healthy, "it will be bound when a pod first uses it")
	}
	return s.phase(map[string]Status{"Pending": Progressing, "Bound": Healthy, "Lost": Degraded})
}

// awaitsConsumer reports whether a claim is Pending only because no pod uses it.
func (s *subject) awaitsConsumer(related []runtime.Object) bool {
	// Binding has begun once the scheduler picks a node, or the claim names a volume.
	if s.annotation("volume.kubernetes.io/selected-node") != "" || s.spec.Get("volumeName").Str() != "" {
		return false
	}
	found := false
	for _, obj := range storageClasses(related) {
		if class := object.Of(obj); s.usesClass(class) {
			if class.Get("volumeBindingMode").Str() != "WaitForFirstConsumer" {
				return false
			}
			found = true
		}
	}
	return found
}

// usesClass reports whether the claim belongs to a StorageClass. As in Kubernetes,
// the old annotation comes before the field, and a claim with neither gets the
// default class.
func (s *subject) usesClass(class object.Value) bool {
	name := s.metadata.Get("annotations", "volume.beta.kubernetes.io/storage-class")
	if !name.Exists() {
		name = s.spec.Get("storageClassName")
	}
	if !name.Exists() {
		return class.Get("metadata", "annotations", "storageclass.kubernetes.io/is-default-class").Str() == "true"
	}
	return name.Str() != "" && name.Str() == class.Get("metadata", "name").Str()
}

func storageClasses(objects []runtime.Object) (classes []runtime.Object) {
	for _, obj := range objects {
		if object.GVK(obj).GroupKind() == storageClass.GroupKind() {
			classes = append(classes, obj)
		}
	}
	return classes
}
