//go:build e2e && unix

package e2e

import (
	"net/http"
	"strings"
	"time"

	"github.com/settle/settle/examples/operator/e2e/testbed"
	"github.com/settle/settle/rollout"
)

// startHeld starts a rollout whose controller cannot see the Delivery that it
// creates. Its own status write then makes it reconcile again.
func (s *scene) startHeld(flags ...string) (operator *replica, release func()) {
	operator = s.operator(append(flags, "--namespace=kube-public")...) // Two namespaces, so two watches.
	s.eventually(func() error {
		return expect(strings.Count(operator.Log(), "Starting workers") == 2, "the caches have not synced")
	})
	release = operator.hub.HoldWatches("deliveries", s.namespace)
	s.Cleanup(release)
	s.create(s.newRelease(s.targets("east"), configMap("a", "1")))
	return operator, release
}

func (r *replica) creates() []testbed.Write { return only(http.MethodPost, r.hub.Writes("deliveries")) }

var releaseControllersDeliveries = map[string]string{"controller": "release", "resource": "deliveries"}

func heldWatchGuarded(s *scene) {
	operator, release := s.startHeld()
	s.awaitMetric(operator, "stale_sync_skips_total", releaseControllersDeliveries, 3)
	release()
	s.await(rollout.ReasonCompleted)
	if creates := operator.creates(); len(creates) != 1 {
		s.Errorf("the Delivery was created %v, want once", creates)
	}
	s.awaitMetric(operator, "store_resource_version", releaseControllersDeliveries, 1)
}

func heldWatchUnguarded(s *scene) {
	operator, release := s.startHeld("--disable-cache-guard")
	s.eventually(func() error {
		creates := operator.creates()
		return expect(len(creates) > 1 && creates[0].Code == http.StatusCreated && creates[1].Code == http.StatusConflict,
			"the Delivery was created %v, want a duplicate", creates)
	})
	if skips, err := testbed.Metric(operator.address, "stale_sync_skips_total", nil); skips != 0 || err != nil {
		s.Errorf("with the guard off there were %v skips: %v", skips, err)
	}
	release()
	s.await(rollout.ReasonCompleted)
}

func newLeaderLags(s *scene) {
	leader := s.replica("--namespace=" + s.namespace)
	s.awaitMetric(leader, "leader_election_master_status", nil, 1)
	standby := s.replica("--namespace=" + s.namespace)
	s.awaitLog(standby.Process, "leader lease")
	t := s.targets("east")
	release := s.newRelease(t, configMap("a", "1"))
	release.Spec.Delivery.Assessment.StabilizationWindow = seconds(20)

	// The standby will see the target in flight, and no Delivery for it.
	s.eventually(func() error { return expect(standby.hub.OpenWatches() >= 2, "the standby does not watch") })
	time.Sleep(2 * time.Second) // Its caches fill meanwhile, and nothing outside shows when.
	letGo := standby.hub.HoldWatches("deliveries", s.namespace)
	s.Cleanup(letGo)
	s.create(release)
	s.awaitDelivery(t[0], nil)
	leader.Kill()
	s.awaitMetric(standby, "controller_runtime_reconcile_total", map[string]string{"controller": "release"}, 3)
	letGo()
	s.await(rollout.ReasonCompleted)
	if creates := standby.creates(); len(creates) > 0 {
		s.Errorf("the new leader created %v", creates)
	}
}
