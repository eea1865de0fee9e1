package settletest

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/settle/settle/settletest/internal/apiserver"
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

// standIns are the kubelet and the workload controllers of one cluster. They are never stale for long, and their calls never fail.
type standIns struct {
	*standin.Controllers
	server *apiserver.Server
	client func() client.Client
	// planned holds the writes that are yet to be made, and who the author of the one under way.
	planned []standin.Write
	who     string
}

func (h *history) newStandIns(s *site) *standIns {
	var fate func(*corev1.Pod) standin.Fate
	if h.Pods != nil {
		fate = func(pod *corev1.Pod) standin.Fate { return standin.Fate(h.Pods(s.name, pod)) }
	}
	in := &standIns{Controllers: standin.New(s.server, fate), server: s.server}
	in.client = h.directClient("kubernetes", func(r *apiserver.Request) ([]byte, error) {
		body, changes, err := h.change(s, r)
		switch w := (write{who: in.who, request: r, where: s.where(), changes: changes, err: err, byCluster: true}); {
		case len(changes) > 0:
			h.tellStep("%v", w)
			h.limits.changes-- // They have an end, however many there are.
			h.changed(s, changes[0])
		case err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && !apierrors.IsAlreadyExists(err):
			h.tellOnce(w.String(), "%v", w)
			in.Stale = true // A webhook may allow it later.
		}
		return body, err
	})
	return in
}

// runStandIns makes the stand-ins' next change, and reports whether they had one. Without
// faults that comes once the operator is idle, so that it sees every state on the way.
func (h *history) runStandIns() bool {
	if h.probing || !h.process.started {
		return false
	}
	for _, s := range h.sites {
		in := s.standIns
		if in.writeNext() {
			return true
		}
		if in.Due() {
			if in.planned = in.Plan(); in.writeNext() {
				return true
			}
		}
	}
	return false
}

// hurryStandIns offers the stand-ins the chance to come before the operator's next call.
func (h *history) hurryStandIns(when string) bool {
	if h.Pods == nil || !slices.ContainsFunc(h.sites, func(s *site) bool { return len(s.standIns.planned) > 0 || s.standIns.Due() }) ||
		!h.plan.takes(reconcileOvertakes, when) {
		return false
	}
	h.scenario.early = when
	defer func() { h.scenario.early = "" }()
	return h.runStandIns()
}

// writeNext makes planned writes until one changes something, and reports whether one did.
func (in *standIns) writeNext() bool {
	for len(in.planned) > 0 {
		w := in.planned[0]
		in.planned, in.who = in.planned[1:], w.Who
		if before := len(in.server.Log()); send(in.client(), w) == nil && len(in.server.Log()) > before {
			return true
		}
	}
	return false
}

func send(c client.Client, w standin.Write) error {
	ctx := context.Background()
	deletion := &client.DeleteOptions{
		Preconditions: metav1.NewUIDPreconditions(string(w.Object.GetUID())), PropagationPolicy: ptr.To(metav1.DeletePropagationBackground),
	}
	switch w.Action {
	case standin.Create:
		return c.Create(ctx, w.Object)
	case standin.Update:
		return c.Update(ctx, w.Object)
	case standin.UpdateStatus:
		return c.Status().Update(ctx, w.Object)
	case standin.Remove:
		deletion.GracePeriodSeconds = ptr.To[int64](0)
	}
	return c.Delete(ctx, w.Object, deletion)
}
