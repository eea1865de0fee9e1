package standin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

func (r *round) replicaSet(old *appsv1.ReplicaSet) {
	set, pods := old.DeepCopy(), r.count(r.pods[old.UID], old.Spec.MinReadySeconds)
	for range *set.Spec.Replicas - pods.size() {
		r.create(podOf(set, &set.Spec.Template))
	}
	r.trim(pods, *set.Spec.Replicas)
	set.Status = appsv1.ReplicaSetStatus{
		ObservedGeneration: set.Generation,
		Replicas:           pods.size(), FullyLabeledReplicas: pods.size(), ReadyReplicas: pods.ready, AvailableReplicas: pods.available,
	}
	r.report(old, set)
}

// A revision is one ReplicaSet of a Deployment.
type revision struct {
	*appsv1.ReplicaSet
	census
}

// deployment keeps no old ReplicaSet, so that the end does not depend on which changes it saw.
func (r *round) deployment(before *appsv1.Deployment) {
	d := before.DeepCopy()
	current := revision{ReplicaSet: replicaSetOf(d)}
	var old []revision
	for _, set := range r.replicaSets[d.UID] {
		if found := (revision{set.DeepCopy(), r.count(r.pods[set.UID], d.Spec.MinReadySeconds)}); set.Name == current.Name {
			current = found
		} else {
			old = append(old, found)
		}
	}
	status := appsv1.DeploymentStatus{ObservedGeneration: d.Generation, UpdatedReplicas: current.size(), Conditions: d.Status.Conditions}
	var total int32
	for _, v := range append(old, current) {
		total += *v.Spec.Replicas
		status.Replicas += v.size()
		status.ReadyReplicas += v.ready
		status.AvailableReplicas += v.available
	}
	status.UnavailableReplicas = max(0, total-status.AvailableReplicas)
	if !d.Spec.Paused {
		r.roll(d, current, old, total)
	}
	r.judge(d, &status, current.Name)
	d.Status = status
	r.report(before, d)
}

// replicaSetOf returns the ReplicaSet for a Deployment's template, with no replicas.
func replicaSetOf(d *appsv1.Deployment) *appsv1.ReplicaSet {
	hash, template := hashOf(&d.Spec.Template), d.Spec.Template.DeepCopy()
	selector := cmp.Or(d.Spec.Selector, &metav1.LabelSelector{}).DeepCopy()
	mark := labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: hash}
	template.Labels, selector.MatchLabels = labels.Merge(template.Labels, mark), labels.Merge(selector.MatchLabels, mark)
	set := &appsv1.ReplicaSet{
		ObjectMeta: childOf(d, metav1.ObjectMeta{Labels: template.Labels}),
		Spec:       appsv1.ReplicaSetSpec{Replicas: ptr.To[int32](0), MinReadySeconds: d.Spec.MinReadySeconds, Selector: selector, Template: *template},
	}
	set.Name, set.GenerateName = d.Name+"-"+hash, ""
	return set
}

// leeway returns how many pods a Deployment may have too many, and how many too few.
func leeway(d *appsv1.Deployment) (surge, unavailable int32) {
	rolling := d.Spec.Strategy.RollingUpdate
	if rolling == nil {
		return 0, 0
	}
	more, _ := intstr.GetScaledValueFromIntOrPercent(rolling.MaxSurge, int(*d.Spec.Replicas), true) // A bad value counts as none.
	fewer, _ := intstr.GetScaledValueFromIntOrPercent(rolling.MaxUnavailable, int(*d.Spec.Replicas), false)
	if more == 0 && fewer == 0 {
		return 0, 1
	}
	return int32(more), int32(fewer)
}

// roll grows the current ReplicaSet if there is room, and otherwise shrinks the old ones. Total is the replicas of all.
func (r *round) roll(d *appsv1.Deployment, current revision, old []revision, total int32) {
	want, has := *d.Spec.Replicas, *current.Spec.Replicas
	surge, unavailable := leeway(d)
	room, spare := want+surge-total, total-(want-unavailable)-max(0, has-current.available)
	if d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType && len(old) > 0 {
		room, spare = 0, total
	}
	switch current.Spec.Replicas = ptr.To(min(want, has+max(0, room))); {
	case current.UID == "":
		r.create(current.ReplicaSet)
		return
	case *current.Spec.Replicas != has:
		r.update(current.ReplicaSet)
		return
	}
	slices.SortStableFunc(old, func(a, b revision) int { return cmp.Compare(a.available, b.available) })
	for _, v := range old {
		if cut := min(spare, *v.Spec.Replicas); cut > 0 {
			spare, *v.Spec.Replicas = spare-cut, *v.Spec.Replicas-cut
			r.update(v.ReplicaSet)
		} else if *v.Spec.Replicas == 0 && !slices.ContainsFunc(r.pods[v.UID], func(pod *corev1.Pod) bool { return !ended(pod) }) {
			r.delete(v.ReplicaSet, nil)
		}
	}
}

// judge sets the conditions of a Deployment's next status. Current names its newest ReplicaSet.
func (r *round) judge(d *appsv1.Deployment, next *appsv1.DeploymentStatus, current string) {
	find := func(kind appsv1.DeploymentConditionType) *appsv1.DeploymentCondition {
		return entry(&next.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == kind })
	}
	set := func(kind appsv1.DeploymentConditionType, status corev1.ConditionStatus, reason, message string) {
		c := find(kind)
		if c.Status != status {
			c.LastTransitionTime = now()
		}
		if c.Reason != reason || c.Message != message {
			c.LastUpdateTime = now()
		}
		c.Type, c.Status, c.Reason, c.Message = kind, status, reason, message
	}
	want := *d.Spec.Replicas
	if _, unavailable := leeway(d); next.AvailableReplicas >= want-unavailable {
		set(appsv1.DeploymentAvailable, corev1.ConditionTrue, "MinimumReplicasAvailable", "Deployment has minimum availability.")
	} else {
		set(appsv1.DeploymentAvailable, corev1.ConditionFalse, "MinimumReplicasUnavailable", "Deployment does not have minimum availability.")
	}

	const complete, progressing = "NewReplicaSetAvailable", "ReplicaSetUpdated"
	subject, progress, last := fmt.Sprintf("ReplicaSet %q ", current), find(appsv1.DeploymentProgressing), d.Status
	progress.Type = appsv1.DeploymentProgressing
	same, updated := strings.HasPrefix(progress.Message, subject), next.Replicas == next.UpdatedReplicas
	switch {
	case d.Spec.Paused:
		set(progress.Type, corev1.ConditionUnknown, "DeploymentPaused", "Deployment is paused")
	case updated && (next.Replicas == want && next.AvailableReplicas == want || same && progress.Reason == complete):
		set(progress.Type, corev1.ConditionTrue, complete, subject+"has successfully progressed.")
	case !same || next.UpdatedReplicas > last.UpdatedReplicas || next.Replicas < last.Replicas || next.ReadyReplicas > last.ReadyReplicas:
		set(progress.Type, corev1.ConditionTrue, progressing, subject+"is progressing.")
		progress.LastUpdateTime = now()
	}
	if progress.Reason == progressing && r.passed(progress.LastUpdateTime, seconds(*d.Spec.ProgressDeadlineSeconds)) {
		set(progress.Type, corev1.ConditionFalse, "ProgressDeadlineExceeded", subject+"has timed out progressing.")
	}
}
