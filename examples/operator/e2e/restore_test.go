//go:build e2e && unix

package e2e

import (
	"fmt"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/settle/settle/consistency/recovery"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/examples/operator/api/v1alpha1"
	"github.com/settle/settle/rollout"
)

// hubRestored has an operator whose informers, one for all namespaces, live
// through the restore and stay wrong.
func hubRestored(s *scene) {
	restore(s, s.replica("--leader-elect=false"), func() {})
}

// hubRestoredSlowly has one that has lost its lease, and its caches with it, by
// the time the hub is back.
func hubRestoredSlowly(s *scene) {
	operator := s.replica("--namespace=" + s.namespace)
	restore(s, operator, func() {
		s.hub.StopAPIServer(s)
		s.awaitLog(operator.Process, "leader election lost")
	})
}

func restore(s *scene, operator *replica, outage func()) {
	t := s.targets("east")
	release := s.newRelease(t, configMap("a", "1"), configMap("b", "1"))
	release.Spec.Delivery.Recovery = recovery.Policy{
		Checks: []recovery.Check{{Name: delivery.CheckMemberReachable}, {Name: delivery.CheckRestoreConfirmed, Stage: recovery.Normal}},
		Hold:   seconds(1), PollInterval: seconds(1),
	}
	s.create(release)
	s.await(rollout.ReasonCompleted)
	snapshot := s.hub.Snapshot(s)

	// Far more writes than the restored cluster makes by itself while the test lasts.
	filler := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "filler"}}
	s.create(filler)
	for i := range 600 {
		filler.Data = map[string]string{"i": fmt.Sprint(i)}
		must(s, s.hub.client.Update(s.Context(), filler))
	}
	s.setManifests(configMap("a", "lost"), configMap("b", "1"))
	s.await(rollout.ReasonCompleted)
	must(s, s.has(t[0], "a", "lost"))

	outage()
	s.hub.Restore(s, snapshot)
	s.awaitMetric(operator, "store_rewinds_total", nil, 1)
	s.awaitLog(operator.Process, "The hub was rewound")
	// Only a rebuilt cache shows the restored spec, and the edit after it.
	s.eventually(func() error { return s.has(t[0], "a", "1") })
	s.setManifests(configMap("a", "2"))
	delivery := s.awaitDelivery(t[0], func(d *v1alpha1.Delivery) error {
		c := ready(d.Status.Conditions)
		return expect(s.has(t[0], "a", "2") == nil && !d.Spec.InFlight && c.ObservedGeneration == d.Generation && strings.Contains(c.Message, "pruning is not permitted"),
			"pruning is not yet held by recovery alone: %s", asJSON(d))
	})
	must(s, s.has(t[0], "a", "2"))
	must(s, s.has(t[0], "b", "1"))
	if stage, deletes := delivery.Status.Recovery.Stage, operator.memberWrites(http.MethodDelete); stage != recovery.ApplyWithoutPrune || len(deletes) > 0 {
		s.Errorf("at the stage %s there were the deletes %v", stage, deletes)
	}

	s.confirmRestore(delivery)
	s.await(rollout.ReasonCompleted)
	must(s, s.has(t[0], "b", absent))
	if !operator.Running() {
		s.Error("the operator ended")
	}
}

// confirmRestore does as the Delivery's condition says.
func (s *scene) confirmRestore(delivery *v1alpha1.Delivery) {
	s.Helper()
	tokens := delivery.Status.Recovery.Tokens
	annotation := "fleet.example.com/confirm-restore=" + tokens[len(tokens)-1]
	if message := ready(delivery.Status.Conditions).Message; !strings.Contains(message, annotation) {
		s.Errorf("the condition does not ask for %s: %s", annotation, message)
	}
	s.kubectl("annotate", "delivery", delivery.Name, annotation)
}

// newUIDs does what a backup tool does: it creates the objects again, without
// owner references, and then puts their status back.
func newUIDs(s *scene) {
	first := s.operator()
	t := s.targets("east")
	release := s.newRelease(t, configMap("a", "1"))
	release.Spec.Delivery.Recovery = recovery.Policy{Hold: seconds(0), PollInterval: seconds(1)}
	s.create(release)
	release, delivery := s.await(rollout.ReasonCompleted), s.awaitDelivery(t[0], nil)
	first.Kill()

	must(s, s.hub.client.Delete(s.Context(), delivery))
	must(s, s.hub.client.Delete(s.Context(), release))
	restoredRelease := &v1alpha1.Release{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: release.Name}, Spec: release.Spec}
	restored := &v1alpha1.Delivery{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: delivery.Name, Labels: delivery.Labels}, Spec: delivery.Spec}
	s.create(restoredRelease)
	s.create(restored)
	restoredRelease.Status, restored.Status = release.Status, delivery.Status
	must(s, s.hub.client.Status().Update(s.Context(), restoredRelease))
	must(s, s.hub.client.Status().Update(s.Context(), restored))
	s.editByHand(t[0], "a")

	// By default it reports what differs, and changes nothing until a person agrees.
	second := s.operator()
	restored = s.awaitDelivery(t[0], func(d *v1alpha1.Delivery) error {
		return expect(d.Status.Recovery.Stage == recovery.ObserveOnly && d.Status.Drift.HealWithheld && metav1.IsControlledBy(d, restoredRelease),
			"not yet adopted and observing: %s", asJSON(d))
	})
	if writes := second.memberWrites(""); len(writes) > 0 {
		s.Errorf("writes before the restore was confirmed: %v", writes)
	}
	s.confirmRestore(restored)
	s.eventually(func() error { return s.has(t[0], "a", "1") })
	s.await(rollout.ReasonCompleted)
	if before, after := delivery.Status.Assessment, s.awaitDelivery(t[0], nil).Status.Assessment; !after.ChangedAt.Equal(&before.ChangedAt) || after.Attempt != before.Attempt {
		s.Errorf("the finished change was made again: %s", asJSON(after))
	}
}
