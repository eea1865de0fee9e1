package apiserver

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func (s *Server) namespace(name string) Key {
	return Key{Kind: s.catalog.Kind(corev1.SchemeGroupVersion.WithKind("Namespace")), Name: name}
}

// admit refuses a new object whose namespace is missing, or is being deleted.
func (s *Server) admit(key Key) error {
	if !key.Kind.Namespaced {
		return nil
	}
	home := s.namespace(key.Namespace)
	switch namespace := s.objects[home]; {
	case namespace == nil:
		return apierrors.NewNotFound(home.Kind.GroupResource(), home.Name)
	case namespace.GetDeletionTimestamp() != nil:
		err := apierrors.NewForbidden(key.Kind.GroupResource(), key.Name,
			fmt.Errorf("unable to create new content in namespace %s because it is being terminated", home.Name))
		err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: corev1.NamespaceTerminatingCause, Field: "metadata.namespace"}}
		return err
	}
	return nil
}

// awaitsEmptying reports whether u is a deleted namespace that still has the finalizer in its spec.
func awaitsEmptying(k *Kind, u *unstructured.Unstructured) bool {
	return k.Is("Namespace") && fieldAt(u, "spec.finalizers") != nil && u.GetDeletionTimestamp() != nil
}

// trackNamespace has the collector look at a deleted namespace after each change to it or in it.
func (s *Server) trackNamespace(c Change) {
	namespace := c.New
	if c.Key.Kind.Namespaced {
		namespace = s.objects[s.namespace(c.Key.Namespace)]
	}
	if namespace != nil && awaitsEmptying(namespace.Key.Kind, namespace.Unstructured) {
		s.suspects = append(s.suspects, namespace.Key)
	}
}

// emptyNamespace does the namespace controller's next write: it deletes one
// object, or lets go of the namespace once nothing is left in it.
func (s *Server) emptyNamespace(namespace *Object) {
	left := s.matching(func(o *Object) bool { return o.Key.Namespace == namespace.Key.Name })
	if i := slices.IndexFunc(left, func(o *Object) bool { return o.GetDeletionTimestamp() == nil }); i >= 0 {
		s.delete(left[i], metav1.DeletePropagationBackground, nil)
	} else if len(left) == 0 {
		u := namespace.DeepCopy()
		unstructured.RemoveNestedField(u.Object, "spec", "finalizers")
		s.replace(namespace.Key, u)
	}
}
