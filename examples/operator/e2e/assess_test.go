//go:build e2e && unix

package e2e

import (
	"context"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/settle/settle/adapter"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/examples/operator/api/v1alpha1"
	"github.com/settle/settle/examples/operator/e2e/testbed"
)

// remediation assesses two edits of a Deployment that someone else makes. No fleet operator runs
// here, so a Delivery serves as the record of each, with the edit's generation as its attempt.
func remediation(s *scene) {
	target, east := s.targets("east")[0], s.members["east"]
	web := s.stranger(target, workload("Deployment", "web", "web:1"))
	prometheus := testbed.StartPrometheus(s)
	prometheus.Set(s, target.TargetName(), 0)

	cluster, err := adapter.NewCluster("east", east.Admin.Config)
	must(s, err)
	mgr, err := ctrl.NewManager(s.hub.Admin.Config, ctrl.Options{
		Scheme: s.hub.client.Scheme(), Metrics: server.Options{BindAddress: "0"},
		Cache: cache.Options{DefaultNamespaces: map[string]cache.Config{s.namespace: {}}},
	})
	must(s, err)
	c := adapter.New(mgr, s.namespace, adapter.Options{})
	must(s, ctrl.NewControllerManagedBy(mgr).Named(s.namespace).For(&v1alpha1.Delivery{}).Complete(c.Guard(reconcile.Func(
		func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
			record := &v1alpha1.Delivery{}
			if err := c.Get(ctx, request.NamespacedName, record); err != nil {
				return ctrl.Result{}, err
			}
			return c.Assess(ctx, record, adapter.Assessment{
				Cluster: cluster, Target: delivery.RefOf(web), Goal: delay.Goal{Generation: int64(record.Spec.Attempt)},
				Policy: assessment.Policy{StabilizationWindow: seconds(1), PollInterval: seconds(1)},
				State:  &record.Status.Assessment, Conditions: &record.Status.Conditions,
				Prometheus: &adapter.Prometheus{URL: prometheus.URL}, Match: map[string]string{"target": target.TargetName()},
			})
		}))))
	var running sync.WaitGroup
	s.Cleanup(running.Wait)
	running.Go(func() { _ = mgr.Start(s.Context()) })

	edit := func(name, image string) (awaits func(reason, words string)) {
		edited := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: target.Namespace, Name: "web"}}
		patch := `{"spec":{"template":{"spec":{"containers":[{"name":"main","image":"` + image + `"}]}}}}`
		must(s, east.client.Patch(s.Context(), edited, client.RawPatch(types.StrategicMergePatchType, []byte(patch))))
		record := &v1alpha1.Delivery{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name}}
		record.Spec.Destination, record.Spec.Release, record.Spec.Revision, record.Spec.Attempt = target.Destination, "none", name, int32(edited.Generation)
		s.create(record)
		return func(reason, words string) {
			s.Helper()
			s.eventually(func() error {
				must(s, s.hub.client.Get(s.Context(), client.ObjectKeyFromObject(record), record))
				c := ready(record.Status.Conditions)
				return expect(c.Reason == reason && strings.Contains(c.Message, words), "%s says %+v", name, c)
			})
		}
	}
	first := edit("first", "web"+testbed.BadTag)
	first(assessment.ReasonWaitingForHealth, "cannot pull the image")
	second := edit("second", "web:2")
	first(assessment.ReasonSpecDrift, "changed again")
	second(assessment.ReasonEffective, "none firing")
}
