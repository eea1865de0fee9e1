package diff

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/settle/settle/internal/marks"
)

// Annotate returns the patch that sets some annotations of a live object, and changes nothing else.
func Annotate(live *unstructured.Unstructured, annotations map[string]string) (Patch, error) {
	return patchOf(annotating(live, annotations)...)
}

func annotating(live *unstructured.Unstructured, annotations map[string]string) []operation {
	operations := []operation{testVersion(live.Object)}
	if dig(live.Object, "metadata", "annotations") == nil {
		operations = append(operations, operation{Op: Add, Path: "/metadata/annotations", Value: json.RawMessage("{}")})
	}
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		value, _ := json.Marshal(annotations[key]) // It is a string.
		operations = append(operations, operation{Op: Add, Path: "/metadata/annotations/" + escape(key), Value: value})
	}
	return operations
}

// Unmark returns the patch that removes some labels and annotations from a live object, and
// changes nothing else.
func Unmark(live *unstructured.Unstructured, labels, annotations []string) (Patch, error) {
	operations := []operation{testVersion(live.Object)}
	remove := func(field string, keys []string) {
		for _, key := range keys {
			if dig(live.Object, "metadata", field, key) != nil {
				operations = append(operations, operation{Op: Remove, Path: "/metadata/" + field + "/" + escape(key)})
			}
		}
	}
	remove("labels", labels)
	remove("annotations", annotations)
	return patchOf(operations...)
}

// Disown returns the patch that removes a live object's reference to an owner, and notes that in an annotation. It is zero if there is none.
func Disown(live *unstructured.Unstructured, owner types.UID) (Patch, error) {
	i := slices.IndexFunc(live.GetOwnerReferences(), func(reference metav1.OwnerReference) bool { return reference.UID == owner })
	if i < 0 {
		return Patch{}, nil
	}
	noting := annotating(live, map[string]string{marks.Disowned: "true"})
	return patchOf(append(noting, operation{Op: Remove, Path: "/metadata/ownerReferences/" + strconv.Itoa(i)})...)
}
