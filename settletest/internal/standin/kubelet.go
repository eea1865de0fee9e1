package standin

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/settle/settle/settletest/internal/apiserver"
)

// Fate is settletest.PodFate.
type Fate struct {
	StartUp, Work time.Duration
	Fails         bool
}

// node is where every pod goes that names none.
const node = "node-1"

// longestStop is how long a pod takes to stop. Some have a grace period of a week, and do not need it.
const longestStop = 30 * time.Second

// kubelet schedules a pod, reports how it fares, and removes it once it has stopped.
func (r *round) kubelet(old *corev1.Pod) {
	switch pod := old.DeepCopy(); {
	case pod.DeletionTimestamp != nil:
		// The timestamp is the end of the grace period.
		if grace := seconds(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)); grace > 0 && r.passed(*pod.DeletionTimestamp, min(0, longestStop-grace)) {
			r.delete(pod, ptr.To[int64](0))
		}
	case ended(pod) || len(pod.Spec.SchedulingGates) > 0:
	case pod.Spec.NodeName == "":
		r.who, pod.Spec.NodeName = "the scheduler", node
		r.update(pod)
	default:
		r.run(pod, r.fate(old.DeepCopy()))
		r.report(old, pod)
	}
}

// run brings a pod's status up to date.
func (r *round) run(pod *corev1.Pod, fate Fate) {
	status := &pod.Status
	if status.StartTime == nil {
		status.StartTime, status.PodIP = ptr.To(now()), apiserver.Address(244, pod.Namespace+"/"+pod.Name)
		status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
	}
	after := func(d time.Duration) metav1.Time { return metav1.NewTime(status.StartTime.Add(d)).Rfc3339Copy() }
	var state corev1.ContainerState
	switch restarts := pod.Spec.RestartPolicy == corev1.RestartPolicyAlways; {
	case !r.passed(*status.StartTime, fate.StartUp):
		status.Phase, state.Waiting = corev1.PodPending, &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}
	case restarts && fate.Fails:
		status.Phase, state.Waiting = corev1.PodRunning, &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}
	case restarts || !r.passed(*status.StartTime, fate.StartUp+fate.Work):
		status.Phase, state.Running = corev1.PodRunning, &corev1.ContainerStateRunning{StartedAt: after(fate.StartUp)}
	default:
		status.Phase = corev1.PodSucceeded
		state.Terminated = &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: after(fate.StartUp), FinishedAt: now()}
		if fate.Fails {
			status.Phase, state.Terminated.Reason, state.Terminated.ExitCode = corev1.PodFailed, "Error", 1
		}
	}
	running := state.Running != nil
	status.ContainerStatuses = nil
	for _, c := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{Name: c.Name, Image: c.Image, State: state, Ready: running, Started: &running})
	}
	gated := slices.ContainsFunc(pod.Spec.ReadinessGates, func(g corev1.PodReadinessGate) bool { return since(pod, g.ConditionType) == nil })
	set := func(kind corev1.PodConditionType, holds bool) {
		if c := entry(&status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); c.Status != truth(holds) {
			*c = corev1.PodCondition{Type: kind, Status: truth(holds), LastTransitionTime: now()}
		}
	}
	set(corev1.PodScheduled, true)
	set(corev1.PodInitialized, true)
	set(corev1.ContainersReady, running)
	set(corev1.PodReady, running && !gated)
}

// since returns when a condition of a pod became true, or nil if it is not.
func since(pod *corev1.Pod, kind corev1.PodConditionType) *metav1.Time {
	for _, c := range pod.Status.Conditions {
		if c.Type == kind && c.Status == corev1.ConditionTrue {
			return &c.LastTransitionTime
		}
	}
	return nil
}

func ended(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// A census counts the pods that have neither ended nor been deleted.
type census struct {
	// active has the ready ones first.
	active           []*corev1.Pod
	ready, available int32
}

func (c census) size() int32 { return int32(len(c.active)) }

func (r *round) count(pods []*corev1.Pod, minReadySeconds int32) (c census) {
	for _, pod := range pods {
		switch readyAt := since(pod, corev1.PodReady); {
		case ended(pod) || pod.DeletionTimestamp != nil:
		case readyAt == nil:
			c.active = append(c.active, pod)
		default:
			c.active = slices.Insert(c.active, int(c.ready), pod)
			if c.ready++; r.passed(*readyAt, seconds(minReadySeconds)) {
				c.available++
			}
		}
	}
	return c
}

// trim deletes the active pods beyond a number.
func (r *round) trim(c census, keep int32) {
	for _, pod := range c.active[max(0, min(keep, c.size())):] {
		r.delete(pod, nil)
	}
}
