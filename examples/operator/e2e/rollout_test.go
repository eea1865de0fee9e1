//go:build e2e && unix

package e2e

import (
	"net/http"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/settle/settle/assessment"
	"github.com/settle/settle/examples/operator/api/v1alpha1"
	"github.com/settle/settle/examples/operator/e2e/testbed"
	"github.com/settle/settle/rollout"
)

func orderAndCap(s *scene) {
	releases := record[*v1alpha1.Release](s, &v1alpha1.ReleaseList{})
	deliveries := record[*v1alpha1.Delivery](s, &v1alpha1.DeliveryList{})
	s.operator()
	// The canary is the last by name, so only its stage can put it first.
	t := s.targets("east", "east", "west", "west", "west")
	t[4].Labels = map[string]string{"ring": "canary"}
	batches := [][]v1alpha1.Target{t[4:], t[0:2], t[2:4]}
	release := s.newRelease(t, deployment("web:1"))
	release.Spec.Rollout = rollout.Policy{
		MaxUpdate: new(intstr.FromString("40%")),
		Stages:    []rollout.Stage{{Name: "canary", Selector: &metav1.LabelSelector{MatchLabels: t[4].Labels}}},
	}
	release.Spec.Delivery.Assessment.StabilizationWindow = seconds(2)
	s.create(release)
	release = s.await(rollout.ReasonCompleted)

	// As the hub saw it.
	order, most := flights(deliveries(s.deliveries(t)...), release.Status.Rollout.Revision)
	if want := names(slices.Concat(batches...)...); !slices.Equal(order, want) || most > 2 {
		s.Errorf("started %v with %d in flight at once, want %v and 2 at most", order, most, want)
	}
	if !slices.ContainsFunc(releases(release), func(r *v1alpha1.Release) bool {
		return r.Status.Rollout.InFlight(t[0].TargetName()) && r.Status.Rollout.InFlight(t[1].TargetName())
	}) {
		s.Error("the two targets of a batch were never in flight together")
	}
	// As the members saw it. All servers here share a clock.
	var lastFinished time.Time
	for _, batch := range batches {
		barrier := lastFinished
		for _, target := range batch {
			d := s.deployment(target)
			if d.CreationTimestamp.Time.Before(barrier) {
				s.Errorf("%s got its Deployment at %v, before the batch ahead had finished at %v", target.TargetName(), d.CreationTimestamp, barrier)
			}
			finished := s.awaitDelivery(target, nil).Status.Assessment.FinishedAt.Time
			if available := availableSince(d); available.IsZero() || available.After(finished) {
				s.Errorf("%s finished at %v, but was available since %v", target.TargetName(), finished, available)
			}
			if finished.After(lastFinished) {
				lastFinished = finished
			}
		}
	}
}

func availableSince(d *appsv1.Deployment) time.Time {
	for _, c := range d.Status.Conditions {
		if c.Type == appsv1.DeploymentAvailable && c.Status == "True" {
			return c.LastTransitionTime.Time
		}
	}
	return time.Time{}
}

func haltAndRollBack(s *scene) {
	operator := s.operator()
	t := s.targets("east", "west")
	s.create(s.newRelease(t, deployment("web:1"), configMap("old", "1")))
	good := s.await(rollout.ReasonCompleted).Status.Rollout.Revision
	operator.members["west"].ResetWrites()
	runs := func(target v1alpha1.Target, image string) {
		s.Helper()
		if got := s.deployment(target).Spec.Template.Spec.Containers[0].Image; got != image {
			s.Errorf("%s runs %s, want %s", target.TargetName(), got, image)
		}
	}

	s.setManifests(deployment("web"+testbed.BadTag), configMap("new", "2"))
	if phase := s.await(rollout.ReasonBudgetExceeded).Status.Rollout.Phase; phase != rollout.PhaseHalted {
		s.Errorf("the phase is %s, want Halted", phase)
	}
	s.kubectl("wait", "release/web", "--for=condition=Stalled", "--timeout=100s")
	runs(t[0], "web"+testbed.BadTag)

	s.edit(func(spec *v1alpha1.ReleaseSpec) { spec.Rollout.OnFailure = rollout.FailureRollBack })
	s.await(rollout.ReasonRolledBack)
	runs(t[0], "web:1")
	if d := s.awaitDelivery(t[0], nil); d.Spec.Revision != good || d.Status.Assessment.Verdict != assessment.Effective {
		s.Errorf("after the rollback to %s: %s", good, asJSON(d))
	}
	s.eventually(func() error { return s.has(t[0], "new", absent) })
	for _, write := range operator.memberWrites(http.MethodDelete) {
		if write.Name != "new" {
			s.Errorf("the bad revision cost an object of the good one: %v", write)
		}
	}
	if writes := operator.members["west"].Writes(); len(writes) > 0 {
		s.Errorf("the target behind the failure was touched: %v", writes)
	}
}

func firingAlert(s *scene) {
	prometheus := testbed.StartPrometheus(s)
	t := s.targets("east", "west")
	prometheus.Set(s, t[0].TargetName(), 0)
	prometheus.Set(s, t[1].TargetName(), 1)
	s.operator("--prometheus="+prometheus.URL, "--error-metric="+testbed.GaugeName)
	release := s.newRelease(t, configMap("a", "1"))
	release.Spec.Delivery.Assessment.ValidityWindow = seconds(30) // An alert gets that long to clear.
	s.create(release)
	s.await(rollout.ReasonBudgetExceeded)

	if calm := s.awaitDelivery(t[0], nil).Status.Assessment; calm.Verdict != assessment.Effective || calm.Readings.Alerts.Finding != assessment.Good {
		s.Errorf("another target's alert counted: %s", asJSON(calm))
	}
	alerting := s.awaitDelivery(t[1], nil).Status.Assessment
	if r := alerting.Readings; alerting.Verdict != assessment.Ineffective ||
		r.Alerts.Finding != assessment.Bad || r.Health.Finding != assessment.Good || r.Metrics.Finding == assessment.Bad {
		s.Errorf("want Ineffective for the alert alone: %s", asJSON(alerting))
	}
}

func leaderKilled(s *scene) {
	releases := record[*v1alpha1.Release](s, &v1alpha1.ReleaseList{})
	deliveries := record[*v1alpha1.Delivery](s, &v1alpha1.DeliveryList{})
	leader := s.replica("--namespace=" + s.namespace)
	s.awaitMetric(leader, "leader_election_master_status", nil, 1)
	s.awaitMembers(leader)
	standby := s.replica("--namespace=" + s.namespace)
	s.awaitLog(standby.Process, "leader lease")

	// The first target's window outlasts the lease, so the standby inherits a running timer.
	t := s.targets("east", "east", "west")
	release := s.newRelease(t, configMap("a", "1"))
	release.Spec.Delivery.Assessment.StabilizationWindow = seconds(25)
	s.create(release)
	first := s.awaitDelivery(t[0], func(d *v1alpha1.Delivery) error {
		return expect(!d.Status.Assessment.LandedAt.IsZero(), "the change has not landed")
	})
	if writes := append(standby.hub.Writes("releases", "deliveries"), standby.memberWrites("")...); len(writes) > 0 {
		s.Errorf("the standby wrote while the leader lived: %v", writes)
	}
	leader.Kill()
	// An edit moves no timer that is running, and spares the others the long wait.
	s.edit(func(spec *v1alpha1.ReleaseSpec) { spec.Delivery.Assessment.StabilizationWindow = seconds(1) })
	release = s.await(rollout.ReasonCompleted)

	history := deliveries(s.deliveries(t)...)
	if order, most := flights(history, release.Status.Rollout.Revision); !slices.Equal(order, names(t...)) || most != 1 {
		s.Errorf("started %v with at most %d in flight, want %v with 1", order, most, names(t...))
	}
	for _, target := range t {
		must(s, s.has(target, "a", "1"))
	}
	if len(standby.members["west"].Writes()) == 0 {
		s.Error("the standby did not update the last target")
	}

	timers := func(a assessment.State) string {
		return asJSON([]metav1.Time{a.ChangedAt, a.LandedAt, a.CheckAt, a.Deadline})
	}
	if before, after := first.Status.Assessment, s.awaitDelivery(t[0], nil).Status.Assessment; timers(after) != timers(before) || after.FinishedAt.Before(&before.CheckAt) {
		s.Errorf("the assessment's timers were %s, and it ended as %s", timers(before), asJSON(after))
	}
	var starts []string
	for _, version := range releases(release) {
		for _, flight := range version.Status.Rollout.Flights {
			if slices.Contains(flight.Targets, t[0].TargetName()) {
				starts = append(starts, asJSON(flight.Since))
			}
		}
	}
	if starts = slices.Compact(starts); len(starts) != 1 {
		s.Errorf("the first target's progress deadline ran from %v, want one start", starts)
	}
}

func memberDown(s *scene) {
	operator := s.operator()
	// The stage puts the member that goes down ahead of the other.
	t := s.targets("spare", "east")
	t[0].Labels = map[string]string{"ring": "early"}
	release := s.newRelease(t, configMap("a", "1"))
	release.Spec.Rollout.Stages = []rollout.Stage{{Name: "early", Optional: true, Selector: &metav1.LabelSelector{MatchLabels: t[0].Labels}}}
	s.create(release)
	old := s.await(rollout.ReasonCompleted).Status.Rollout.Revision

	spare := s.members["spare"]
	spare.StopAPIServer(s)
	defer spare.StartAPIServer(s)
	s.awaitLog(operator.Process, "A cluster is unreachable")
	s.setManifests(configMap("a", "2"))
	s.eventually(func() error {
		status := s.release().Status
		return expect(status.Rollout.Revision != old && status.Counts == rollout.Counts{Finished: 1, Deferred: 1}, "the counts are %+v", status.Counts)
	})
	if c := ready(s.await(rollout.ReasonDeferred).Status.Conditions); c.Status != metav1.ConditionUnknown || !strings.Contains(c.Message, t[0].TargetName()) {
		s.Errorf("want an unfinished Release that names the deferred target: %+v", c)
	}
	must(s, s.has(t[1], "a", "2"))
	if got := s.awaitDelivery(t[0], nil).Spec.Revision; got != old {
		s.Errorf("the member that is down was given %s", got)
	}

	spare.StartAPIServer(s)
	s.await(rollout.ReasonCompleted)
	must(s, s.has(t[0], "a", "2"))
}
