package apiserver

import (
	"encoding/json"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
)

func (s *Server) deleteAll(r *Request) ([]byte, error) {
	objects, err := s.selected(r)
	if err != nil {
		return nil, err
	}
	for _, o := range objects {
		if _, err := s.deleteOne(r, o); err != nil {
			return nil, err
		}
	}
	return encode(metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusSuccess}), nil
}

func (s *Server) deleteOne(r *Request, o *Object) (*Object, error) {
	var options metav1.DeleteOptions
	if len(r.body) > 0 {
		if err := json.Unmarshal(r.body, &options); err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
	}
	if p := options.Preconditions; p != nil {
		if p.UID != nil && *p.UID != o.GetUID() {
			return nil, r.conflict("the UID in the precondition (%s) does not match the UID in record (%s)", *p.UID, o.GetUID())
		}
		if p.ResourceVersion != nil && *p.ResourceVersion != o.GetResourceVersion() {
			return nil, r.conflict("the ResourceVersion in the precondition (%s) does not match the ResourceVersion in record (%s)", *p.ResourceVersion, o.GetResourceVersion())
		}
	}
	k := o.Key.Kind
	node, _, _ := unstructured.NestedString(o.Object, "spec", "nodeName")
	switch grace := options.GracePeriodSeconds; {
	case k.is("Namespace") && (o.Key.Name == metav1.NamespaceDefault || o.Key.Name == metav1.NamespaceSystem):
		return nil, apierrors.NewForbidden(k.GroupResource(), o.Key.Name, errors.New("this namespace may not be deleted"))
	case k.is("Pod") && node != "" && (grace == nil || *grace != 0):
		return nil, NotModelled("the graceful deletion of a pod that is on a node")
	case r.dryRun:
		return o, nil
	}
	var policy metav1.DeletionPropagation
	switch {
	case options.PropagationPolicy != nil:
		policy = *options.PropagationPolicy
	case (k.is("Job") || k.is("ReplicationController")) && !waitsForDependents(o):
		policy = metav1.DeletePropagationOrphan
	}
	return s.delete(o, policy), nil
}

// delete removes an object, or marks one that has finalizers. With no policy, the finalizers decide.
func (s *Server) delete(o *Object, policy metav1.DeletionPropagation) *Object {
	finalizers := o.GetFinalizers()
	for _, c := range []struct {
		policy    metav1.DeletionPropagation
		finalizer string
	}{
		{metav1.DeletePropagationOrphan, metav1.FinalizerOrphanDependents},
		{metav1.DeletePropagationForeground, metav1.FinalizerDeleteDependents},
	} {
		switch {
		case policy == c.policy && !slices.Contains(finalizers, c.finalizer):
			finalizers = append(finalizers, c.finalizer)
		case policy != c.policy && policy != "":
			finalizers = without(finalizers, c.finalizer)
		}
	}
	if o.GetDeletionTimestamp() != nil && slices.Equal(finalizers, o.GetFinalizers()) {
		return o
	}
	u := o.DeepCopy()
	u.SetFinalizers(finalizers)
	if u.GetDeletionTimestamp() == nil {
		u.SetDeletionTimestamp(ptr.To(metav1.Now()))
		if o.Key.Kind.is("Namespace") {
			u.Object["status"] = map[string]any{"phase": string(corev1.NamespaceTerminating)}
		} else {
			u.SetDeletionGracePeriodSeconds(ptr.To(int64(0)))
		}
		if u.GetGeneration() > 0 {
			u.SetGeneration(u.GetGeneration() + 1)
		}
	}
	return s.replace(o.Key, u)
}

func without(finalizers []string, name string) []string {
	return slices.DeleteFunc(finalizers, func(f string) bool { return f == name })
}
