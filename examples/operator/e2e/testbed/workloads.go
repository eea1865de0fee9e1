//go:build unix

package testbed

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
)

// BadTag marks an image that never turns ready: a container whose image contains
// it, such as "app:bad" or "app:bad-2", is reported in ImagePullBackOff. No image
// is ever pulled. A pod that is meant to finish, as a Job's is, ends at once: it
// fails if it has the tag, and otherwise succeeds.
const BadTag = ":bad"

// startManager starts kube-controller-manager. A new one after each outage has
// no backoff to sit out and no cache from before a restore.
func (c *Cluster) startManager(t testing.TB) {
	t.Helper()
	c.manager = c.managerLauncher.start(t,
		"--kubeconfig="+c.Admin.Kubeconfig,
		"--secure-port=0", // The default listens on every interface.
		"--bind-address=127.0.0.1",
		"--leader-elect=false",
		"--kube-api-qps=200",
		"--kube-api-burst=400",
		"--controllers=deployment-controller,replicaset-controller,statefulset-controller,job-controller,ttl-after-finished-controller,"+
			"disruption-controller,garbage-collector-controller,namespace-controller",
	)
}

func (c *Cluster) stopManager() {
	if c.manager != nil {
		c.manager.Kill()
	}
}

// startKubelet keeps the status of every pod in line with its images until the
// test ends. It polls, which unlike a watch needs no care after an outage or a
// restore, and leaves whatever fails to the next round.
func startKubelet(t testing.TB, clientset kubernetes.Interface) {
	var wg sync.WaitGroup
	t.Cleanup(wg.Wait)
	wg.Go(func() {
		wait.UntilWithContext(t.Context(), func(ctx context.Context) {
			pods, err := clientset.CoreV1().Pods("").List(ctx, metav1.ListOptions{ResourceVersion: "0"})
			if err != nil {
				return
			}
			for _, pod := range pods.Items {
				if pod.DeletionTimestamp == nil && !statusIsCurrent(&pod) {
					reportStatus(&pod)
					_, _ = clientset.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, &pod, metav1.UpdateOptions{})
				}
			}
		}, pollInterval)
	})
}

func statusIsCurrent(pod *corev1.Pod) bool {
	statuses := pod.Status.ContainerStatuses
	for i, container := range pod.Spec.Containers {
		if i >= len(statuses) || statuses[i].Image != container.Image {
			return false
		}
	}
	return true
}

func reportStatus(pod *corev1.Pod) {
	now := metav1.Now()
	ready := corev1.ConditionTrue
	pod.Status.Phase, pod.Status.ContainerStatuses = corev1.PodRunning, nil
	for _, container := range pod.Spec.Containers {
		status := corev1.ContainerStatus{Name: container.Name, Image: container.Image}
		if strings.Contains(container.Image, BadTag) {
			ready = corev1.ConditionFalse
			pod.Status.Phase = corev1.PodPending
			status.State.Waiting = &corev1.ContainerStateWaiting{
				Reason: "ImagePullBackOff", Message: fmt.Sprintf("Back-off pulling image %q: ErrImagePull: not found", container.Image),
			}
		} else {
			status.Ready = true
			status.State.Running = &corev1.ContainerStateRunning{StartedAt: now}
		}
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, status)
	}
	pod.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.ContainersReady, Status: ready, LastTransitionTime: now},
		{Type: corev1.PodReady, Status: ready, LastTransitionTime: now},
	}
	if pod.Spec.RestartPolicy != corev1.RestartPolicyAlways {
		end(pod, ready == corev1.ConditionTrue)
	}
}

func end(pod *corev1.Pod, succeeds bool) {
	ended := corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: metav1.Now(), FinishedAt: metav1.Now()}
	if pod.Status.Phase, pod.Status.Conditions = corev1.PodSucceeded, nil; !succeeds {
		pod.Status.Phase, ended.Reason, ended.ExitCode = corev1.PodFailed, "Error", 1
	}
	for i, container := range pod.Spec.Containers {
		pod.Status.ContainerStatuses[i] = corev1.ContainerStatus{Name: container.Name, Image: container.Image, State: corev1.ContainerState{Terminated: &ended}}
	}
}
