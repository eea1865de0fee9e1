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
	u, err := r.proposal(old)
	if err == nil {
		u, err = s.mutate(r, u, old)
	}
	switch {
	case err != nil:
		return nil, err
	case old == nil:
		return s.create(r, u)
	}
	return s.update(r, old, u)
}

func (s *Server) create(r *Request, u *unstructured.Unstructured) (*Object, error) {
	k := r.Key.Kind
	if err := s.admit(r.Key); err != nil {
		return nil, err
	}
	if r.Verb == Apply && u.GetUID() != "" {
		return nil, r.conflict("uid mismatch: the provided object specified UID %s, and no existing object was found", u.GetUID())
	}
	if r.Verb == Create && u.GetResourceVersion() != "" {
		return nil, failure(http.StatusInternalServerError, metav1.StatusReasonUnknown, "resourceVersion should not be set on objects to be created")
	}
	if u.GetName() == "" && u.GetGenerateName() != "" {
		u.SetName(s.generateName(u.GetGenerateName()))
	}
	s.initialize(k, u)
	k.allocate(u, nil)
	if err := k.validate(u, nil); err != nil {
		return nil, err
	}
	if err := s.approve(r, u, nil); err != nil {
		return nil, err
	}
	key := Key{k, u.GetNamespace(), u.GetName()}
	switch {
	case s.get(key) != nil:
		return nil, apierrors.NewAlreadyExists(k.GroupResource(), key.Name)
	case r.dryRun:
		return newObject(key, u), nil
	}
	return s.put(key, u), nil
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
	case k.is("Pod") || k.is("PersistentVolumeClaim"):
		u.Object["status"] = map[string]any{"phase": "Pending"}
	case k.is("Namespace"):
		u.Object["spec"] = map[string]any{"finalizers": []any{"kubernetes"}}
		u.Object["status"] = map[string]any{"phase": "Active"}
		_ = unstructured.SetNestedField(u.Object, u.GetName(), "metadata", "labels", "kubernetes.io/metadata.name") // Decoding made the labels a map.
	case k.hasStatus && !k.is("Node"): // A node may be created with its status.
		copyField(u.Object, k.empty().Object, "status")
		if k.custom() {
			conform(u.Object, k.schema, nil) // The status may have a default.
		}
	}
}

func (s *Server) update(r *Request, old *Object, u *unstructured.Unstructured) (*Object, error) {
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
	for _, name := range []string{"resourceVersion", "generation", "creationTimestamp"} {
		copyField(metadata, oldMetadata, name)
	}
	if u.GetUID() == "" {
		u.SetUID(old.GetUID())
	}
	if old.GetDeletionTimestamp() != nil {
		copyField(metadata, oldMetadata, "deletionTimestamp")
		copyField(metadata, oldMetadata, "deletionGracePeriodSeconds")
	}
	if k.hasGeneration && r.Subresource == "" && k.newGeneration(old, u) {
		u.SetGeneration(old.GetGeneration() + 1)
	}
	if err := k.validate(u, old); err != nil {
		return nil, err
	}
	if err := s.approve(r, u, old); err != nil {
		return nil, err
	}
	switch {
	case unchanged(old, u):
		return old, nil
	case r.dryRun:
		return newObject(r.Key, u), nil
	}
	return s.replace(r.Key, u), nil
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
			copyField(u.Object, old.Object, "status")
		}
		if k.is("Namespace") {
			copyField(u.Object, old.Object, "spec")
		}
		return u
	}
	result := old.DeepCopy()
	copyField(result.Object, u.Object, "status")
	if k.custom() {
		copyField(result.Object["metadata"].(map[string]any), u.Object["metadata"].(map[string]any), "managedFields")
		return result
	}
	copyField(result.Object, u.Object, "metadata")
	if k.is("Deployment") {
		result.SetLabels(old.GetLabels())
	}
	return result
}

func (k *Kind) newGeneration(old *Object, u *unstructured.Unstructured) bool {
	if k.is("Deployment") && !maps.Equal(old.GetAnnotations(), u.GetAnnotations()) {
		return true
	}
	before, after := maps.Clone(old.Object), maps.Clone(u.Object)
	delete(before, "metadata")
	delete(after, "metadata")
	return !bytes.Equal(encode(before), encode(after))
}

// unchanged reports whether u differs from old only in the times of its managed fields.
func unchanged(old *Object, u *unstructured.Unstructured) bool {
	return reflect.DeepEqual(withoutTimes(old.Object), withoutTimes(u.Object))
}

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

func copyField(to, from map[string]any, name string) {
	if value, ok := from[name]; ok {
		to[name] = runtime.DeepCopyJSONValue(value)
	} else {
		delete(to, name)
	}
}

func (r *Request) conflict(format string, args ...any) error {
	return apierrors.NewConflict(r.Key.Kind.GroupResource(), r.Key.Name, fmt.Errorf(format, args...))
}

// is reports whether k is the built-in kind of that name.
func (k *Kind) is(name string) bool { return !k.custom() && k.Kind == name }
