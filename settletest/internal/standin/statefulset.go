package standin

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

func (r *round) statefulSet(old *appsv1.StatefulSet) {
	set, pods := old.DeepCopy(), r.count(r.pods[old.UID], old.Spec.MinReadySeconds)
	update := set.Name + "-" + hashOf(&set.Spec.Template)
	r.templates[update] = &old.Spec.Template
	status := appsv1.StatefulSetStatus{
		ObservedGeneration: set.Generation, UpdateRevision: update, CurrentRevision: cmp.Or(set.Status.CurrentRevision, update),
		Replicas: int32(len(r.pods[set.UID])), ReadyReplicas: pods.ready, AvailableReplicas: pods.available,
	}
	countOf := func(revision string) int32 {
		return int32(len(slices.DeleteFunc(slices.Clone(pods.active), func(pod *corev1.Pod) bool { return revisionOf(pod) != revision })))
	}
	status.UpdatedReplicas = countOf(update)
	if want := *set.Spec.Replicas; status.UpdatedReplicas == want && status.ReadyReplicas == want && status.Replicas == want {
		status.CurrentRevision = update
	}
	status.CurrentReplicas = countOf(status.CurrentRevision)
	set.Status = status
	r.order(set)
	r.report(old, set)
}

func revisionOf(pod *corev1.Pod) string { return pod.Labels[appsv1.StatefulSetRevisionLabel] }

// order creates the missing pods from the first on. Then it deletes those that are too many, and those that are old, from the last on.
func (r *round) order(set *appsv1.StatefulSet) {
	pods := map[int]*corev1.Pod{}
	for _, pod := range r.pods[set.UID] {
		ordinal, _ := strconv.Atoi(strings.TrimPrefix(pod.Name, set.Name+"-")) // Only this controller names its pods.
		pods[ordinal] = pod
	}
	available := func(pod *corev1.Pod) bool {
		return pod != nil && r.count([]*corev1.Pod{pod}, set.Spec.MinReadySeconds).available > 0
	}
	remove := func(pod *corev1.Pod) {
		if pod.DeletionTimestamp == nil {
			r.delete(pod, nil)
		}
	}
	first := int(ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
	end, partition := first+int(*set.Spec.Replicas), first
	if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		partition += int(*rolling.Partition)
	}
	oneByOne := set.Spec.PodManagementPolicy == appsv1.OrderedReadyPodManagement

	for i := first; i < end; i++ {
		switch pod := pods[i]; {
		case pod == nil && i < partition:
			r.createMember(set, i, set.Status.CurrentRevision)
		case pod == nil:
			r.createMember(set, i, set.Status.UpdateRevision)
		case ended(pod):
			remove(pod)
		}
		if oneByOne && !available(pods[i]) {
			return
		}
	}
	for _, i := range slices.Backward(slices.Sorted(maps.Keys(pods))) {
		if i < first || i >= end {
			if remove(pods[i]); oneByOne {
				return
			}
		}
	}
	for i := end - 1; i >= partition && set.Spec.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType; i-- {
		if pods[i] != nil && revisionOf(pods[i]) != set.Status.UpdateRevision {
			remove(pods[i])
			return
		}
		if !available(pods[i]) {
			return
		}
	}
}

// createMember creates a pod, and its claims if they do not exist.
func (r *round) createMember(set *appsv1.StatefulSet, ordinal int, revision string) {
	pod := podOf(set, cmp.Or(r.templates[revision], &set.Spec.Template))
	pod.Name = fmt.Sprint(set.Name, "-", ordinal)
	pod.Spec.Hostname, pod.Spec.Subdomain = pod.Name, set.Spec.ServiceName
	pod.Labels = labels.Merge(pod.Labels, labels.Set{
		appsv1.StatefulSetRevisionLabel: revision, appsv1.StatefulSetPodNameLabel: pod.Name, appsv1.PodIndexLabel: fmt.Sprint(ordinal),
	})
	for _, template := range set.Spec.VolumeClaimTemplates {
		claim := &corev1.PersistentVolumeClaim{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
			Namespace: set.Namespace, Name: template.Name + "-" + pod.Name, Annotations: template.Annotations,
			Labels: labels.Merge(template.Labels, ptr.Deref(set.Spec.Selector, metav1.LabelSelector{}).MatchLabels),
		}}
		r.create(claim)
		*entry(&pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == template.Name }) = corev1.Volume{
			Name: template.Name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}},
		}
	}
	r.create(pod)
}
