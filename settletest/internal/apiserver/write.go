package apiserver

import (
	"bytes"
	"fmt"
	"hash/fnv"
	"maps"
	"net/http"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// UIDPrefix begins every UID that a server hands out. Twelve digits follow.
const UIDPrefix = "5e771e00-0000-4000-8000-"

// SuffixLength is how many characters generateName adds.
const SuffixLength = 5

// write creates, updates, patches or applies. Old is the object under the request's key, if any.
func (s *Server) write(r *Request, old *Object) (*Object, error) {
	if r.Verb == Create {
		old = nil
	}
	k := r.Key.Kind
	u, err := s.prepare(r, old)
	if err == nil {
		err = k.validate(u, old)
	}
	if err == nil {
		_, err = s.consult(validating, r, u, old)
	}
	if err != nil {
		return nil, err
	}
	switch key := (Key{k, u.GetNamespace(), u.GetName()}); {
	case old == nil && s.objects[key] != nil:
		return nil, apierrors.NewAlreadyExists(k.GroupResource(), key.Name)
	case old != nil && reflect.DeepEqual(withoutTimes(old.Object), withoutTimes(u.Object)):
		return old, nil
	case r.dryRun:
		return newObject(key, u), nil
	default:
		return s.replace(key, u), nil
	}
}

// prepare returns the object that a write would store. Old is nil for a creation.
func (s *Server) prepare(r *Request, old *Object) (*unstructured.Unstructured, error) {
	u, err := r.proposal(old)
	if err == nil {
		u, err = s.consult(defaulting, r, u, old)
	}
	switch {
	case err != nil:
		return nil, err
	case old == nil:
		return u, s.prepareCreation(r, u)
	}
	return r.prepareUpdate(old, u)
}

func (s *Server) prepareCreation(r *Request, u *unstructured.Unstructured) error {
	switch err := s.admit(r.Key); {
	case err != nil:
		return err
	case r.Verb == Apply && u.GetUID() != "":
		return r.conflict("uid mismatch: the provided object specified UID %s, and no existing object was found", u.GetUID())
	case r.Verb == Create && u.GetResourceVersion() != "":
		return failure(http.StatusInternalServerError, metav1.StatusReasonUnknown, "resourceVersion should not be set on objects to be created")
	case u.GetName() == "" && u.GetGenerateName() != "":
		u.SetName(s.generateName(u.GetGenerateName()))
	}
	s.initialize(r.Key.Kind, u)
	r.Key.Kind.allocate(u, nil)
	return nil
}

// generateName adds characters to a prefix. They look random, so that the order
// of the names is not the order of creation.
func (s *Server) generateName(prefix string) string {
	const letters = "bcdfghjklmnpqrstvwxz2456789"
	hash := fnv.New64a()
	fmt.Fprint(hash, s.salt<<20+len(s.generated[prefix]), prefix)
	name := []byte(prefix[:min(len(prefix), 63-SuffixLength)])
	for n, i := hash.Sum64(), 0; i < SuffixLength; n, i = n/uint64(len(letters)), i+1 {
		name = append(name, letters[n%uint64(len(letters))])
	}
	s.generated[prefix] = append(s.generated[prefix], string(name))
	return string(name)
}

// initialize sets the fields of a new object that are the server's to set.
func (s *Server) initialize(k *Kind, u *unstructured.Unstructured) {
	s.issued++
	u.SetUID(types.UID(fmt.Sprintf("%s%012d", UIDPrefix, s.issued)))
	u.SetCreationTimestamp(metav1.Now())
	u.SetDeletionTimestamp(nil)
	u.SetDeletionGracePeriodSeconds(nil)
	if k.hasGeneration {
		u.SetGeneration(1)
	}
	switch {
	case k.Is("Pod", "PersistentVolumeClaim"):
		u.Object["status"] = map[string]any{"phase": "Pending"}
	case k.Is("Namespace"):
		u.Object["spec"] = map[string]any{"finalizers": []any{"kubernetes"}}
		u.Object["status"] = map[string]any{"phase": "Active"}
		_ = unstructured.SetNestedField(u.Object, u.GetName(), "metadata", "labels", "kubernetes.io/metadata.name") // Decoding made the labels a map.
	case k.hasStatus && !k.Is("Node"): // A node may be created with its status.
		copyFields(u.Object, k.empty().Object, "status")
		fillSchemaDefaults(u.Object, k.schema) // The status may have a default.
	}
}

func (r *Request) prepareUpdate(old *Object, u *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	k := r.Key.Kind
	switch version := u.GetResourceVersion(); {
	case r.Verb == Update && u.GetUID() != "" && u.GetUID() != old.GetUID():
		return nil, r.conflict("Precondition failed: UID in precondition: %s, UID in object meta: %s", u.GetUID(), old.GetUID())
	case version == "" && r.Verb == Update && k.custom():
		return nil, k.invalid(r.Key.Name, field.Invalid(field.NewPath("metadata", "resourceVersion"), 0, "must be specified for an update"))
	case version != "" && version != old.GetResourceVersion():
		return nil, r.conflict("the object has been modified; please apply your changes to the latest version and try again")
	}

	u = k.writable(r.Subresource, old, u)
	k.allocate(u, old)
	metadata, oldMetadata := u.Object["metadata"].(map[string]any), old.Object["metadata"].(map[string]any)
	copyFields(metadata, oldMetadata, "resourceVersion", "generation", "creationTimestamp")
	if u.GetUID() == "" {
		u.SetUID(old.GetUID())
	}
	if old.GetDeletionTimestamp() != nil {
		copyFields(metadata, oldMetadata, "deletionTimestamp", "deletionGracePeriodSeconds")
	}
	if k.hasGeneration && r.Subresource == "" && k.newGeneration(old, u) {
		u.SetGeneration(old.GetGeneration() + 1)
	}
	return u, nil
}

// replace stores a new version of an object, or removes one that has lost its last finalizer and has no grace period left.
func (s *Server) replace(key Key, u *unstructured.Unstructured) *Object {
	if u.GetDeletionTimestamp() != nil && len(u.GetFinalizers()) == 0 && ptr.Deref(u.GetDeletionGracePeriodSeconds(), 0) == 0 && !awaitsEmptying(key.Kind, u) {
		s.commit(key, nil)
		return newObject(key, u)
	}
	return s.put(key, u)
}

// writable returns u with only the changes that its endpoint accepts.
func (k *Kind) writable(subresource string, old *Object, u *unstructured.Unstructured) *unstructured.Unstructured {
	if subresource == "" {
		if k.hasStatus {
			copyFields(u.Object, old.Object, "status")
		}
		if k.Is("Namespace") {
			copyFields(u.Object, old.Object, "spec")
		}
		return u
	}
	result := old.DeepCopy()
	copyFields(result.Object, u.Object, "status")
	if k.custom() {
		copyFields(result.Object["metadata"].(map[string]any), u.Object["metadata"].(map[string]any), "managedFields")
		return result
	}
	copyFields(result.Object, u.Object, "metadata")
	if k.Is("Deployment") {
		result.SetLabels(old.GetLabels())
	}
	return result
}

func (k *Kind) newGeneration(old *Object, u *unstructured.Unstructured) bool {
	if k.Is("Deployment") && !maps.Equal(old.GetAnnotations(), u.GetAnnotations()) {
		return true
	}
	before, after := maps.Clone(old.Object), maps.Clone(u.Object)
	delete(before, "metadata")
	delete(after, "metadata")
	return !bytes.Equal(encode(before), encode(after))
}

// withoutTimes returns an object without the times of its managed fields, which alone make no change.
func withoutTimes(object map[string]any) map[string]any {
	object = maps.Clone(object)
	metadata := maps.Clone(object["metadata"].(map[string]any))
	entries, _ := metadata["managedFields"].([]any)
	byManager := map[[3]any]any{}
	for _, entry := range entries {
		entry := entry.(map[string]any)
		byManager[[3]any{entry["manager"], entry["operation"], entry["subresource"]}] = entry["fieldsV1"]
	}
	object["metadata"], metadata["managedFields"] = metadata, byManager
	return object
}

func copyFields(to, from map[string]any, names ...string) {
	for _, name := range names {
		delete(to, name)
		if value, ok := from[name]; ok {
			to[name] = runtime.DeepCopyJSONValue(value)
		}
	}
}

func (r *Request) conflict(format string, args ...any) error {
	return apierrors.NewConflict(r.Key.Kind.GroupResource(), r.Key.Name, fmt.Errorf(format, args...))
}
