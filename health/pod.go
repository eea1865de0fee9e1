package health

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/settle/settle/internal/object"
)

func (s *subject) pod() Result {
	phase, message := s.status.Get("phase").Str(), s.status.Get("message").Str()
	// A pod that has finished keeps its outcome, even if its spec is edited later.
	if awaited := s.staleMessage(s.status); awaited != "" && phase != "Succeeded" && phase != "Failed" {
		return result(Progressing, awaited)
	}
	forever := s.isLongRunning()
	if cause := s.findContainer(cannotStart); forever && cause != "" {
		return result(Degraded, cause)
	}
	switch phase {
	case "Succeeded":
		return result(Healthy, explain("the pod succeeded", message))
	case "Failed":
		return result(Degraded, explain("the pod failed", cmp.Or(message, s.findContainer(exitedBadly), s.status.Get("reason").Str())))
	case "Pending":
		starting := result(Progressing, explain("waiting for the pod to start", message))
		return cmp.Or(s.when("PodScheduled", condition.isFalse, Progressing), starting)
	case "Running":
		if !forever {
			return result(Progressing, "waiting for the pod to finish")
		}
		return s.longRunningPod()
	default:
		return s.phase(nil)
	}
}

// longRunningPod judges a Running pod that is meant to stay ready.
func (s *subject) longRunningPod() Result {
	ready := s.condition("Ready")
	if ready.isTrue() {
		return s.fromCondition(ready, Healthy)
	}
	// Init containers are left out: one that was retried has since succeeded.
	for c := range s.status.Get("containerStatuses").Items() {
		if last := c.Get("lastState", "terminated"); last.Exists() {
			return result(Degraded, "the pod is not ready, and "+describeExit(c, last))
		}
	}
	return result(Progressing, explain("waiting for the pod to be ready", ready.Get("message").Str()))
}

// isLongRunning reports whether the pod is meant to stay ready, and not to finish.
// Argo CD's annotation says so of any pod that is not a hook.
func (s *subject) isLongRunning() bool {
	if policy := s.spec.Get("restartPolicy").Str(); policy == "" || policy == "Always" {
		return true
	}
	return s.annotation("argocd.argoproj.io/ignore-restart-policy") == "true" && !s.isHook()
}

func (s *subject) isHook() bool {
	annotations := s.metadata.Get("annotations")
	if argo := annotations.Get("argocd.argoproj.io/hook"); argo.Exists() {
		return strings.TrimSpace(argo.Str()) != "Skip"
	}
	helm := annotations.Get("helm.sh/hook")
	return helm.Exists() && helm.Str() != "crd-install"
}

// findContainer returns the first problem that problemOf finds in a container's
// status, or "". It tries the init containers first.
func (s *subject) findContainer(problemOf func(object.Value) string) string {
	for _, list := range [...]string{"initContainerStatuses", "containerStatuses"} {
		for c := range s.status.Get(list).Items() {
			if problem := problemOf(c); problem != "" {
				return problem
			}
		}
	}
	return ""
}

func cannotStart(c object.Value) string {
	waiting := c.Get("state", "waiting")
	reason := waiting.Get("reason").Str()
	if !strings.HasPrefix(reason, "Err") && !strings.HasSuffix(reason, "Error") && !strings.HasSuffix(reason, "BackOff") {
		return ""
	}
	return explain("container "+c.Get("name").Str()+" is in "+reason, whyWaiting(waiting))
}

// whyWaiting leaves out the kubelet's message about a hook, which quotes its command and its output.
func whyWaiting(waiting object.Value) string {
	if strings.HasSuffix(waiting.Get("reason").Str(), "HookError") {
		return ""
	}
	return waiting.Get("message").Str()
}

func exitedBadly(c object.Value) string {
	terminated := c.Get("state", "terminated")
	if code, _ := terminated.Get("exitCode").Int(); code == 0 {
		return ""
	}
	return describeExit(c, terminated)
}

// describeExit leaves out the message with which the container ended, since that may be from its log.
func describeExit(c, terminated object.Value) string {
	code, _ := terminated.Get("exitCode").Int()
	return explain(fmt.Sprintf("container %s exited with code %d", c.Get("name").Str(), code), terminated.Get("reason").Str())
}
