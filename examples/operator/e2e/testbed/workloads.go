//go:build unix

package testbed

import (
	"context"
	"fmt"
	"slices"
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
		wait.UntilWithContext(t.Context(), func(ctx context.Context) { reportPods(ctx, clientset) }, pollInterval)
	})
}

func reportPods(ctx context.Context, clientset kubernetes.Interface) {
	pods, err := clientset.CoreV1().Pods("").List(ctx, metav1.ListOptions{ResourceVersion: "0"})
	if err != nil {
		return
	}
	sameImage := func(c corev1.Container, s corev1.ContainerStatus) bool { return c.Image == s.Image }
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp == nil && !slices.EqualFunc(pod.Spec.Containers, pod.Status.ContainerStatuses, sameImage) {
			reportStatus(&pod)
			_, _ = clientset.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, &pod, metav1.UpdateOptions{})
		}
	}
}

func reportStatus(pod *corev1.Pod) {
	now := metav1.Now()
	isBad := func(c corev1.Container) bool { return strings.Contains(c.Image, BadTag) }
	phase, ready, ended := corev1.PodRunning, corev1.ConditionTrue, corev1.ContainerStateTerminated{StartedAt: now, FinishedAt: now}
	ends := pod.Spec.RestartPolicy != corev1.RestartPolicyAlways
	switch bad := slices.ContainsFunc(pod.Spec.Containers, isBad); {
	case ends && bad:
		phase, ended.Reason, ended.ExitCode = corev1.PodFailed, "Error", 1
	case ends:
		phase, ended.Reason = corev1.PodSucceeded, "Completed"
	case bad:
		phase, ready = corev1.PodPending, corev1.ConditionFalse
	}
	pod.Status.Phase, pod.Status.Conditions, pod.Status.ContainerStatuses = phase, nil, nil
	if !ends {
		pod.Status.Conditions = []corev1.PodCondition{
			{Type: corev1.ContainersReady, Status: ready, LastTransitionTime: now},
			{Type: corev1.PodReady, Status: ready, LastTransitionTime: now},
		}
	}
	for _, container := range pod.Spec.Containers {
		status := corev1.ContainerStatus{Name: container.Name, Image: container.Image}
		switch {
		case ends:
			status.State.Terminated = &ended
		case isBad(container):
			message := fmt.Sprintf("Back-off pulling image %q: ErrImagePull: not found", container.Image)
			status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: message}
		default:
			status.Ready, status.State.Running = true, &corev1.ContainerStateRunning{StartedAt: now}
		}
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, status)
	}
}
