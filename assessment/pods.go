package assessment

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/settle/settle/internal/object"
	"github.com/settle/settle/internal/text"
)

// Pods is the input of [ScorePods].
type Pods struct {
	// Items are the pods that the workload's selector matches now. Each is a
	// Pod or a list of pods, typed or unstructured.
	Items []runtime.Object
	// Desired is how many pods there should be. Those that are missing count as
	// not ready. Having no pods never scores well, so judge a workload that is
	// scaled to zero with [ScoreStatus].
	Desired int32
	// ChangedAt is the time of the change. Restarts before it do not count.
	ChangedAt time.Time
}

// ScorePods scores a workload by its pods, less those that are terminating or
// have ended. The first row that fits applies:
//
//	a container is in a crash loop   0     Bad
//	no pod is ready                  0     Unsettled
//	some pods are not ready          0.5   Unsettled
//	a container ran out of memory    0.25  Bad
//	a container restarted            0.75  Good
//	all pods are ready               1     Good
func ScorePods(pods Pods) Reading {
	c := podCounts{since: pods.ChangedAt.Truncate(time.Second)}
	for _, item := range pods.Items {
		switch v := object.Of(item); object.GVK(item).Kind {
		case "Pod":
			c.add(v)
		case "PodList", "List":
			for pod := range v.Get("items").Items() {
				c.add(pod)
			}
		default:
			return Reading{Finding: Unknown, Message: "an item is neither a Pod nor a list of pods"}
		}
	}
	total := max(c.active, int(pods.Desired))
	ready := fmt.Sprintf("%d of %s ready", c.ready, text.Count(total, "pod"))
	switch {
	case c.crashing:
		return Reading{Bad, 0, ready + ", and a container is in a crash loop"}
	case c.ready == 0:
		return Reading{Unsettled, 0, ready}
	case c.ready < total:
		return Reading{Unsettled, maxScore / 2, ready}
	case c.outOfMemory:
		return Reading{Bad, maxScore / 4, ready + ", but a container ran out of memory"}
	case c.restarted:
		return Reading{Good, 3 * maxScore / 4, ready + ", but a container restarted"}
	}
	return Reading{Good, maxScore, ready}
}

// podCounts sums up the pods that are neither terminating nor ended.
type podCounts struct {
	since                            time.Time
	active, ready                    int
	crashing, outOfMemory, restarted bool
}

func (c *podCounts) add(pod object.Value) {
	status := pod.Get("status")
	if phase := status.Get("phase").Str(); phase == "Succeeded" || phase == "Failed" || pod.Get("metadata", "deletionTimestamp").Exists() {
		return
	}
	c.active++
	created, _ := pod.Get("metadata", "creationTimestamp").Time()
	containers := status.Get("containerStatuses")
	ready := containers.Len() > 0
	for container := range containers.Items() {
		ready = ready && container.Get("ready").Bool()
		c.addContainer(container, created)
	}
	for container := range status.Get("initContainerStatuses").Items() {
		c.addContainer(container, created)
	}
	// The condition also covers readiness gates and lost nodes.
	if condition := pod.Condition("Ready"); condition.Exists() {
		ready = condition.Get("status").Str() == "True"
	}
	if ready {
		c.ready++
	}
}

func (c *podCounts) addContainer(container object.Value, podCreated time.Time) {
	c.crashing = c.crashing || container.Get("state", "waiting", "reason").Str() == "CrashLoopBackOff"
	last := container.Get("lastState", "terminated")
	ended, dated := last.Get("finishedAt").Time()
	if !dated {
		ended = podCreated
	}
	if ended.Before(c.since) {
		return
	}
	restarts, _ := container.Get("restartCount").Int()
	c.restarted = c.restarted || restarts > 0
	c.outOfMemory = c.outOfMemory || last.Get("reason").Str() == "OOMKilled"
}
