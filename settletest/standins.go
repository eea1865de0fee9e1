package settletest

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/settle/settle/settletest/internal/standin"
)

// A PodFate says how a pod fares. See [Test.Pods].
type PodFate struct {
	// StartUp is how long the pod takes to become ready.
	StartUp time.Duration
	// Work is how long it then takes to end, if its restartPolicy is not Always.
	Work time.Duration
	// Fails makes it end in failure. If its restartPolicy is Always, it crashes in a loop instead, and is not ready.
	Fails bool
}

// HealthyPods is a [Test.Pods] with which every pod is ready after 5 seconds. One that can end succeeds 10 seconds later.
func HealthyPods(string, *corev1.Pod) PodFate {
	return PodFate{StartUp: 5 * time.Second, Work: 10 * time.Second}
}

// newStandIns returns the kubelet and the workload controllers of one cluster. They are never stale for long, and their calls never fail.
func (h *history) newStandIns(s *site) *standin.Controllers {
	if h.Pods == nil {
		return standin.New(h.catalog, s.server, nil)
	}
	return standin.New(h.catalog, s.server, func(pod *corev1.Pod) standin.Fate { return standin.Fate(h.Pods(s.name, pod)) })
}

// runStandIns makes the stand-ins' next change, and reports whether they had one. Without
// faults that comes once the operator is idle, so that it sees every state on the way.
func (h *history) runStandIns() bool {
	return !h.probing && h.process.started && slices.ContainsFunc(h.sites, func(s *site) bool {
		return s.standIns.Step(func(w standin.Write) bool { return h.standInWrites(s, w) })
	})
}

// standInWrites makes one write, and reports whether it changed something.
func (h *history) standInWrites(s *site, planned standin.Write) bool {
	_, w := h.change(planned.Who, s, planned.Request)
	switch w.byCluster = true; {
	case len(w.changes) > 0:
		h.tellStep("%v", w)
		h.limits.changes-- // They have an end, however many there are.
		h.changed(s, w.changes[0])
	case w.err != nil && !apierrors.IsConflict(w.err) && !apierrors.IsNotFound(w.err) && !apierrors.IsAlreadyExists(w.err):
		h.tellOnce(w.String(), "%v", w)
		s.standIns.Stale = true // A webhook may allow it later.
	}
	return len(w.changes) > 0
}

// hurryStandIns offers the stand-ins the chance to come before the operator's next call.
func (h *history) hurryStandIns(when string) bool {
	if h.Pods == nil || !slices.ContainsFunc(h.sites, func(s *site) bool { return s.standIns.Due() }) || !h.plan.takes(reconcileOvertakes, when) {
		return false
	}
	h.scenario.early = when
	defer func() { h.scenario.early = "" }()
	return h.runStandIns()
}
