package standin

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (r *round) job(old *batchv1.Job) {
	if ptr.Deref(old.Spec.ManagedBy, batchv1.JobControllerName) != batchv1.JobControllerName {
		return
	}
	for _, c := range old.Status.Conditions {
		if c.Status == corev1.ConditionTrue && (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed) {
			if ttl := old.Spec.TTLSecondsAfterFinished; ttl != nil && r.passed(c.LastTransitionTime, seconds(*ttl)) {
				r.delete(old, nil)
			}
			return
		}
	}

	job, pods := old.DeepCopy(), r.count(r.pods[old.UID], 0)
	spec, status := &job.Spec, &job.Status
	status.Active, status.Ready, status.Succeeded, status.Failed = pods.size(), &pods.ready, 0, 0
	for _, pod := range r.everyPodOf(job) {
		switch pod.Status.Phase {
		case corev1.PodSucceeded:
			status.Succeeded++
		case corev1.PodFailed:
			status.Failed++
		}
	}
	set := func(kind batchv1.JobConditionType, holds bool, reason string) {
		if c := entry(&status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == kind }); c.Status != truth(holds) {
			*c = batchv1.JobCondition{Type: kind, Status: truth(holds), Reason: reason, LastTransitionTime: now()}
		}
	}
	finish := func(interim, final batchv1.JobConditionType, reason string) {
		set(interim, true, reason)
		set(final, true, reason)
		status.Active, status.Ready = 0, ptr.To[int32](0)
	}
	if *spec.Suspend {
		status.StartTime = nil
		set(batchv1.JobSuspended, true, "JobSuspended")
	} else {
		status.StartTime = cmp.Or(status.StartTime, ptr.To(now()))
		if slices.ContainsFunc(status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == batchv1.JobSuspended }) {
			set(batchv1.JobSuspended, false, "JobResumed")
		}
	}

	var want int32
	switch {
	case status.Failed > *spec.BackoffLimit:
		finish(batchv1.JobFailureTarget, batchv1.JobFailed, batchv1.JobReasonBackoffLimitExceeded)
	case status.Succeeded >= ptr.Deref(spec.Completions, 1) && status.Active == 0:
		finish(batchv1.JobSuccessCriteriaMet, batchv1.JobComplete, batchv1.JobReasonCompletionsReached)
		status.CompletionTime = ptr.To(now())
	case *spec.Suspend:
	case spec.ActiveDeadlineSeconds != nil && r.passed(*status.StartTime, seconds(*spec.ActiveDeadlineSeconds)):
		finish(batchv1.JobFailureTarget, batchv1.JobFailed, batchv1.JobReasonDeadlineExceeded)
	case spec.Completions != nil:
		want = min(*spec.Parallelism, *spec.Completions-status.Succeeded)
	case status.Succeeded > 0: // One success ends a work queue, but the other pods may finish.
		want = status.Active
	default:
		want = *spec.Parallelism
	}
	r.trim(pods, want)
	r.startPods(job, want-pods.size())
	r.report(old, job)
}

// noteEnd remembers an object if it is a pod that has ended.
func (c *Controllers) noteEnd(o client.Object) {
	pod, isPod := o.(*corev1.Pod)
	if owner := metav1.GetControllerOfNoCopy(o); isPod && owner != nil && ended(pod) && pod.DeletionTimestamp == nil {
		if c.ended[owner.UID] == nil {
			c.ended[owner.UID] = map[types.UID]*corev1.Pod{}
		}
		c.ended[owner.UID][pod.UID] = pod
	}
}

// everyPodOf returns the pods of a Job in no order, with those that have ended and were then deleted.
func (r *round) everyPodOf(job *batchv1.Job) []*corev1.Pod {
	others := slices.DeleteFunc(slices.Clone(r.pods[job.UID]), func(pod *corev1.Pod) bool { return r.ended[job.UID][pod.UID] != nil })
	return slices.AppendSeq(others, maps.Values(r.ended[job.UID]))
}

// startPods creates n pods. Those of an indexed Job get the lowest indexes that are neither done nor under way.
func (r *round) startPods(job *batchv1.Job, n int32) {
	const indexKey = batchv1.JobCompletionIndexAnnotation
	for i := 0; n > 0; i++ {
		pod, index := podOf(job, &job.Spec.Template), fmt.Sprint(i)
		if *job.Spec.CompletionMode == batchv1.IndexedCompletion {
			if slices.ContainsFunc(r.everyPodOf(job), func(p *corev1.Pod) bool {
				return p.Annotations[indexKey] == index && p.Status.Phase != corev1.PodFailed && p.DeletionTimestamp == nil
			}) {
				continue
			}
			mark := labels.Set{indexKey: index}
			pod.Labels, pod.Annotations = labels.Merge(pod.Labels, mark), labels.Merge(pod.Annotations, mark)
			pod.GenerateName, pod.Spec.Hostname = job.Name+"-"+index+"-", job.Name+"-"+index
		}
		r.create(pod)
		n--
	}
}
