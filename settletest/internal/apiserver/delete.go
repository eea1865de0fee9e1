package apiserver

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

func (s *Server) deleteAll(r *Request) ([]byte, error) {
	selects, err := r.selector()
	if err != nil {
		return nil, err
	}
	for _, o := range s.matching(selects) {
		if _, err := s.deleteOne(r, o); err != nil {
			return nil, err
		}
	}
	return success(), nil
}

// success answers a delete that leaves no object to show.
func success() []byte {
	return encode(metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusSuccess})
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
	if _, err := s.consult(validating, r, nil, o); err != nil {
		return nil, err
	}
	k := o.Key.Kind
	switch {
	case k.Is("Namespace") && (o.Key.Name == metav1.NamespaceDefault || o.Key.Name == metav1.NamespaceSystem):
		return nil, apierrors.NewForbidden(k.GroupResource(), o.Key.Name, errors.New("this namespace may not be deleted"))
	case r.dryRun:
		return o, nil
	}
	if k.Is("Job", "ReplicationController") && !waitsForDependents(o) {
		point(&options.PropagationPolicy, metav1.DeletePropagationOrphan)
	}
	return s.delete(o, ptr.Deref(options.PropagationPolicy, ""), options.GracePeriodSeconds), nil
}

var collectorFinalizers = map[metav1.DeletionPropagation]string{
	metav1.DeletePropagationOrphan:     metav1.FinalizerOrphanDependents,
	metav1.DeletePropagationForeground: metav1.FinalizerDeleteDependents,
}

// delete removes an object, or marks one that has finalizers or a grace period. With no
// policy, the finalizers decide, and with no grace period, the object does.
func (s *Server) delete(o *Object, policy metav1.DeletionPropagation, gracePeriod *int64) *Object {
	finalizers := o.GetFinalizers()
	for other, name := range collectorFinalizers {
		switch {
		case policy == other && !slices.Contains(finalizers, name):
			finalizers = append(finalizers, name)
		case policy != other && policy != "":
			finalizers = without(finalizers, name)
		}
	}
	u := o.DeepCopy()
	u.SetFinalizers(finalizers)
	grace, graceSoFar := graceOf(o, gracePeriod), ptr.Deref(o.GetDeletionGracePeriodSeconds(), 0)
	switch deadline := o.GetDeletionTimestamp(); {
	case deadline == nil:
		u.SetDeletionTimestamp(&metav1.Time{Time: time.Now().Add(time.Duration(grace) * time.Second)})
		if o.Key.Kind.Is("Namespace") {
			u.Object["status"] = map[string]any{"phase": string(corev1.NamespaceTerminating)}
		} else {
			u.SetDeletionGracePeriodSeconds(&grace)
		}
		if u.GetGeneration() > 0 {
			u.SetGeneration(u.GetGeneration() + 1)
		}
	case gracePeriod != nil && *gracePeriod < graceSoFar:
		u.SetDeletionTimestamp(&metav1.Time{Time: deadline.Add(time.Duration(*gracePeriod-graceSoFar) * time.Second)})
		u.SetDeletionGracePeriodSeconds(gracePeriod)
	case slices.Equal(finalizers, o.GetFinalizers()):
		return o
	}
	return s.replace(o.Key, u)
}

// graceOf returns how many seconds an object gets to stop. Only a pod that is on a node, and has not ended, gets any.
func graceOf(o *Object, asked *int64) int64 {
	if !o.Key.Kind.Is("Pod") {
		return 0
	}
	pod := o.Key.Kind.Typed(o.Unstructured).(*corev1.Pod)
	if pod.Spec.NodeName == "" || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return 0
	}
	return *cmp.Or(asked, pod.Spec.TerminationGracePeriodSeconds)
}

func without(finalizers []string, name string) []string {
	return slices.DeleteFunc(finalizers, func(f string) bool { return f == name })
}
