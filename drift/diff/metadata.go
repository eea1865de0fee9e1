package diff

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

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
