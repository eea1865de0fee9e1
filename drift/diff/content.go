package diff

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/settle/settle/internal/object"
	"github.com/settle/settle/internal/text"
)

// identity is what rules select an object by. Its group is unknown when its
// version is empty.
type identity struct {
	schema.GroupVersionKind
	namespace, name string
}

// read returns an object in unstructured form. The fields may be the caller's memory, and
// are nil if there is no object.
func read(obj runtime.Object) (_ identity, fields map[string]any, _ error) {
	raw, err := object.Of(obj).Unstructured()
	id := identity{object.GVK(obj), asString(dig(raw, "metadata", "namespace")), asString(dig(raw, "metadata", "name"))}
	if err != nil && isSecretKind(id.Kind) {
		err = errors.New("has no JSON form; the cause is hidden, as it could show a Secret's value")
	}
	return id, asMap(raw), err
}

const kubectlLastApplied = "kubectl.kubernetes.io/last-applied-configuration"

var errNoKind = errors.New("has no kind, so it cannot be told from a Secret; set apiVersion and kind")

// merge fills the gaps in id from another copy of the same object.
func (id *identity) merge(other identity) error {
	if id.Kind != "" && other.Kind != "" && id.Kind != other.Kind ||
		id.Version != "" && other.Version != "" && id.GroupVersion() != other.GroupVersion() {
		return fmt.Errorf("is %q, but the desired object is %q; read both as the same kind and version",
			other.describe(), id.describe())
	}
	if id.Version == "" {
		id.Group, id.Version = other.Group, other.Version
	}
	id.Kind = cmp.Or(id.Kind, other.Kind)
	id.namespace = cmp.Or(id.namespace, other.namespace)
	id.name = cmp.Or(id.name, other.name)
	return nil
}

func (id identity) describe() string {
	if id.Version == "" {
		return text.Message(id.Kind)
	}
	return text.Message(id.GroupVersion().String() + " " + id.Kind)
}

// foldStringData returns a Secret's fields as the server would store them:
// stringData is encoded into data, where it wins, and a null value is empty.
// Other objects come back as they are.
func foldStringData(id identity, fields map[string]any, root place) (map[string]any, error) {
	if id.Group != "" || id.Kind != "Secret" || fields == nil {
		return fields, nil
	}
	data := map[string]any{}
	for _, source := range [...]string{"data", "stringData"} {
		at := root.field(source)
		v, err := plain(fields[source])
		values, ok := v.(map[string]any)
		if err != nil || v != nil && !ok {
			return nil, at.problem("must be a map of strings")
		}
		for _, key := range slices.Sorted(maps.Keys(values)) {
			next := at.field(key)
			if at.ignored || next.ignored {
				delete(data, key)
				continue
			}
			v, err := plain(values[key])
			s, ok := v.(string)
			if err != nil || v != nil && !ok {
				return nil, next.problem("must be a string; put it in quotes")
			}
			if source == "stringData" {
				s = base64.StdEncoding.EncodeToString([]byte(s))
			}
			data[key] = canonicalBase64(s)
		}
	}
	folded := without(fields, "data", "stringData")
	if len(data) > 0 {
		folded["data"] = data
	}
	return folded, nil
}

// canonicalBase64 removes line breaks and stray bits. Invalid text stays as it is.
func canonicalBase64(s string) string {
	raw, err := base64.StdEncoding.DecodeString(s)
	if err != nil {
		return s
	}
	return base64.StdEncoding.EncodeToString(raw)
}
