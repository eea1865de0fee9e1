package config

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/internal/document"
)

// MaxFileBytes is the size of the largest file that this package reads.
const MaxFileBytes = document.MaxBytes

var errEmpty = errors.New("the file is empty, or holds only comments")

// Objects reads the Kubernetes objects of a file, in order. It takes YAML or
// JSON, several documents, and lists such as kubectl get prints, whose items it
// returns. An empty list gives no objects, while an empty file is an error.
//
// Sample objects are often trimmed, so no field is required, not even the kind.
// No error shows a value of an object, which might be a Secret.
func Objects(data []byte) ([]*unstructured.Unstructured, error) {
	documents, err := document.Unstructured(data)
	if len(documents) == 0 {
		return nil, cmp.Or(err, errEmpty)
	}
	var objects []*unstructured.Unstructured
	for i, value := range documents {
		if objects, err = appendObjects(objects, value); err != nil {
			return nil, fmt.Errorf("document %d: %w", i+1, err)
		}
	}
	return objects, nil
}

func appendObjects(objects []*unstructured.Unstructured, value any) ([]*unstructured.Unstructured, error) {
	items, isList := value.([]any)
	if !isList {
		fields, ok := value.(map[string]any)
		if !ok {
			return nil, errors.New("not an object; it should have keys such as apiVersion, kind and metadata")
		}
		object := &unstructured.Unstructured{Object: fields}
		if items, isList = itemsOf(object); !isList {
			return append(objects, object), nil
		}
	}
	for i, item := range items {
		var err error
		if objects, err = appendObjects(objects, item); err != nil {
			return nil, fmt.Errorf("items[%d]: %w", i, err)
		}
	}
	return objects, nil
}

// itemsOf unpacks a list. A custom resource such as an AllowList may have items
// too, but it has a name.
func itemsOf(list *unstructured.Unstructured) (items []any, isList bool) {
	kind, isList := strings.CutSuffix(list.GetKind(), "List")
	value, hasItems := list.Object["items"]
	items, _ = value.([]any)
	if !isList || !hasItems || list.GetName() != "" || (items == nil && value != nil) {
		return nil, false
	}
	// An API server leaves the kind out of the items of a typed list.
	for _, item := range items {
		if fields, ok := item.(map[string]any); ok && fields["kind"] == nil && kind != "" {
			fields["kind"], fields["apiVersion"] = kind, list.GetAPIVersion()
		}
	}
	return items, true
}
