package delivery

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/marks"
	"github.com/settle/settle/internal/object"
)

// desired is an object in the form that we send, but for its annotations.
type desired struct {
	ref prune.Ref
	// object is a private copy, with the owner's labels.
	object *unstructured.Unstructured
	// digest is a hash of its content, and goes on the object alone.
	digest string
	traits
	// uses names the ConfigMaps and Secrets whose changes restart it.
	uses []prune.Ref
	// disowned says that the caller gave it a reference to the owner, which it is not to have.
	disowned bool
}

// prepare copies and normalises each object.
func (in *inputs) prepare() (all []desired, errs field.ErrorList) {
	all = make([]desired, len(in.sources))
	for i, s := range in.sources {
		var err error
		if all[i], err = in.desiredOf(s); err != nil {
			errs = append(errs, field.Invalid(s.path, field.OmitValueType{}, s.ref.String()+": "+err.Error()))
		}
	}
	return all, errs
}

func (in *inputs) desiredOf(s source) (desired, error) {
	obj, err := copyObject(s.original)
	if err != nil {
		return desired{}, err
	}
	if obj.GetName() == "" {
		obj.SetName(s.ref.Name)
		obj.SetGenerateName("")
	}
	if err := diff.Normalize(obj); err != nil {
		return desired{}, err
	}
	// A manifest that was saved from a cluster may have the marks of its owner there.
	maps.DeleteFunc(entriesOf(obj, "annotations"), func(key string, _ any) bool { return strings.HasPrefix(key, marks.Prefix) })
	setEntries(obj, "annotations", nil)
	setEntries(obj, "labels", in.Labels)
	sum, err := in.digestOf(obj)
	return desired{ref: s.ref, object: obj, digest: sum, traits: s.traits}, err
}

// digestOf leaves the owner's UID out of an object's hash. Otherwise all would be new content for an owner that is restored or made again.
func (in *inputs) digestOf(obj *unstructured.Unstructured) (string, error) {
	if refersTo(obj, in.Owner) {
		obj = obj.DeepCopy()
		owners := obj.GetOwnerReferences()
		for i := range owners {
			if owners[i].UID == in.Owner {
				owners[i].UID = ""
			}
		}
		obj.SetOwnerReferences(owners)
	}
	return hashOf(obj.Object)
}

func copyObject(original runtime.Object) (*unstructured.Unstructured, error) {
	// JSON also takes typed objects, and the Go ints of a map made by hand.
	data, err := json.Marshal(original)
	obj := &unstructured.Unstructured{}
	if err != nil || utiljson.Unmarshal(data, &obj.Object) != nil || obj.Object == nil {
		return nil, errors.New("must be an object that has a JSON form")
	}
	if _, untyped := original.(runtime.Unstructured); !untyped {
		obj.SetGroupVersionKind(object.GVK(original))
		delete(obj.Object, "status") // A Go struct cannot leave it out.
	} else if err := utiljson.Unmarshal(data, &metav1.PartialObjectMetadata{}); err != nil {
		return nil, err
	}
	// An apply that names these would fail as soon as the object changed.
	for _, name := range []string{"creationTimestamp", "generation", "managedFields", "resourceVersion", "uid"} {
		unstructured.RemoveNestedField(obj.Object, "metadata", name)
	}
	return obj, nil
}

// noRules compares and hashes whole objects, whatever the policy ignores.
var noRules diff.Differ

// hashOf is the same in every release, and for all the ways to write a value. It is keyed only
// because a fingerprint refuses a Secret otherwise: the key is no secret.
func hashOf(value any) (string, error) {
	wrapped := &unstructured.Unstructured{Object: map[string]any{"kind": "Content", "content": value}}
	fingerprint, err := noRules.Fingerprint(diff.Subject{Object: wrapped, SecretKey: []byte("settle's digests")})
	if err != nil {
		return "", err
	}
	return fingerprint[len("v1-"):][:16], nil
}

// revisionOf names the objects of a target that has no rollout to do so. Anyone who can read
// the status could test guesses against it, so of a Secret only the name and the keys count.
// Nor does what no change writes.
func revisionOf(all []desired) string {
	var parts []string
	for _, d := range all {
		switch {
		case d.neverWritten, d.isHook() && !d.runsInChanges():
		case d.createOnly:
			parts = append(parts, identityOf(d.ref))
		case is(d.ref, "Secret"):
			data, _ := d.object.Object["data"].(map[string]any)
			parts = append(append(parts, identityOf(d.ref)), slices.Sorted(maps.Keys(data))...)
		default:
			parts = append(parts, d.digest)
		}
	}
	return digest([]byte(strings.Join(parts, "\n")))
}

// entriesOf returns an object's own map of labels or annotations, which may be nil.
func entriesOf(obj *unstructured.Unstructured, name string) map[string]any {
	if obj == nil {
		return nil
	}
	metadata, _ := obj.Object["metadata"].(map[string]any)
	entries, _ := metadata[name].(map[string]any)
	return entries
}

func annotationOf(obj *unstructured.Unstructured, key string) string {
	value, _ := entriesOf(obj, "annotations")[key].(string)
	return value
}

func labelOf(obj *unstructured.Unstructured, key string) string {
	value, _ := entriesOf(obj, "labels")[key].(string)
	return value
}

// setEntries adds to an object's labels or annotations, in which a null stands for "".
func setEntries(obj *unstructured.Unstructured, name string, entries map[string]string) {
	all, metadata := entriesOf(obj, name), obj.Object["metadata"].(map[string]any) // It has a name.
	if len(all)+len(entries) == 0 {
		delete(metadata, name)
		return
	}
	if all == nil {
		all = make(map[string]any, len(entries))
	}
	for key, value := range all {
		if value == nil {
			all[key] = ""
		}
	}
	for key, value := range entries {
		all[key] = value
	}
	metadata[name] = all
}
