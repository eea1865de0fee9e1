//go:build e2e && unix

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/settle/settle/examples/operator/api/v1alpha1"
	"github.com/settle/settle/examples/operator/e2e/testbed"
	"github.com/settle/settle/health"
	"github.com/settle/settle/rollout"
)

func (s *scene) awaitMessage(parts ...string) {
	s.Helper()
	s.eventually(func() error {
		message := ready(s.release().Status.Conditions).Message
		return expect(!slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(message, part) }), "%q lacks one of %q", message, parts)
	})
}

// stranger makes an object in a target's namespace that the operator has not delivered.
func (s *scene) stranger(target v1alpha1.Target, manifest string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	must(s, yaml.Unmarshal([]byte(manifest), obj))
	obj.SetNamespace(target.Namespace)
	must(s, s.members[target.Cluster].client.Create(s.Context(), obj))
	return obj
}

const podTemplate = `template: {metadata: {labels: {app: %[1]s}}, spec: {restartPolicy: %[3]s, containers: [{name: main, image: %[2]q}]}}`

func workload(kind, name, image string) string {
	if kind == "Job" {
		return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %[1]s}, spec: {backoffLimit: 0, `+podTemplate+`}}`, name, image, "Never")
	}
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: `+kind+`, metadata: {name: %[1]s, labels: {app: %[1]s}}, spec: {selector: {matchLabels: {app: %[1]s}}, `+podTemplate+`}}`, name, image, "Always")
}

func causesOfRealControllers(s *scene) {
	s.operator()
	t := s.targets("east", "west")
	release := s.newRelease(t[:1], deployment("web:1"))
	s.create(release)
	s.await(rollout.ReasonCompleted)
	// Neither the first look nor the progress deadline comes in the time of this test.
	s.edit(func(spec *v1alpha1.ReleaseSpec) {
		spec.Delivery.Assessment.StabilizationWindow = seconds(3600)
		spec.Manifests = []runtime.RawExtension{{Raw: []byte(strings.Replace(string(deployment("web:2").Raw), "web:2", "web:bad", 1))}}
	})
	s.awaitMessage(t[0].TargetName()+": Deployment", `cannot pull the image "web:bad" (ImagePullBackOff)`)
	s.eventually(func() error {
		var events eventsv1.EventList
		must(s, s.hub.client.List(s.Context(), &events, client.InNamespace(s.namespace)))
		return expect(slices.ContainsFunc(events.Items, func(e eventsv1.Event) bool {
			return e.Type == corev1.EventTypeWarning && strings.Contains(e.Note, "ImagePullBackOff")
		}), "no Event gives the cause")
	})

	// The other kinds are read straight from their controllers' work.
	west := s.members["west"].client
	hasCause := func(obj *unstructured.Unstructured, want string) {
		s.Helper()
		s.eventually(func() error {
			must(s, west.Get(s.Context(), client.ObjectKeyFromObject(obj), obj))
			cause := health.Cause(obj, func(q health.Query) (found []runtime.Object) {
				list := &unstructured.UnstructuredList{}
				list.SetGroupVersionKind(q.GroupVersionKind)
				must(s, west.List(s.Context(), list, &client.ListOptions{Namespace: q.Namespace, LabelSelector: q.Selector, Raw: &metav1.ListOptions{FieldSelector: q.Fields}}))
				for i := range list.Items {
					found = append(found, &list.Items[i])
				}
				return found
			})
			return expect(strings.Contains(cause, want), "the cause of %s is %q, want %q", obj.GetName(), cause, want)
		})
	}
	hasCause(s.stranger(t[1], workload("StatefulSet", "db", "db:bad")), `pod db-0 cannot pull the image "db:bad"`)
	hasCause(s.stranger(t[1], workload("Job", "migrate", "migrate:bad")), "container main exited with code 1")

	// No controller counts for the quota here, so its status is set by hand.
	none := corev1.ResourceList{"pods": resource.MustParse("0")}
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: t[1].Namespace, Name: "full"}, Spec: corev1.ResourceQuotaSpec{Hard: none}}
	must(s, west.Create(s.Context(), quota))
	quota.Status = corev1.ResourceQuotaStatus{Hard: none, Used: none}
	must(s, west.Status().Update(s.Context(), quota))
	s.eventually(func() error {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: t[1].Namespace, Name: "probe"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "a", Image: "a"}}}}
		return expect(west.Create(s.Context(), pod, client.DryRunAll) != nil, "the quota is not yet enforced")
	})
	for _, kind := range []string{"Deployment", "StatefulSet", "Job"} {
		hasCause(s.stranger(t[1], workload(kind, "late-"+strings.ToLower(kind), "late:1")), "exceeded quota: full")
	}
}

// sveltosProfile has the cap and a check as a ClusterProfile would write them. The check is about
// a Deployment that is not delivered, and which is broken in the cluster of the last targets.
func sveltosProfile(s *scene) {
	operator := s.operator()
	t := s.targets("east", "east", "west", "west", "west", "west")
	name := s.namespace + "-engine"
	s.stranger(t[0], workload("Deployment", name, "engine:1"))
	broken := s.stranger(t[2], workload("Deployment", name, "engine"+testbed.BadTag))
	release := s.newRelease(t, configMap("a", "1"))
	release.Spec.Rollout.MaxUpdate = new(intstr.FromString("30%"))
	must(s, yaml.UnmarshalStrict([]byte(`
- name: engine-is-up
  featureID: Resources
  group: apps
  version: v1
  kind: Deployment
  labelFilters: [{key: app, operation: Equal, value: `+name+`}]
  script: |
    function evaluate()
      return {healthy = obj.status.availableReplicas == obj.spec.replicas, message = "the engine is down"}
    end`), &release.Spec.ValidateHealths))
	s.create(release)

	for _, target := range t[2:4] {
		s.awaitDelivery(target, func(d *v1alpha1.Delivery) error {
			message := ready(d.Status.Conditions).Message
			return expect(strings.Contains(message, "check engine-is-up") && strings.Contains(message, "the engine is down"), "it says %q", message)
		})
	}
	testbed.Consistently(s, 3*time.Second, func() error {
		writes := operator.memberWrites("")
		return expect(len(writes) == 4, "30%% of six is two at a time, so want four applies, not %v", writes)
	})

	s.eventually(func() error {
		var d appsv1.Deployment
		must(s, s.members["west"].client.Get(s.Context(), client.ObjectKeyFromObject(broken), &d))
		d.Spec.Template.Spec.Containers[0].Image = "engine:1"
		return s.members["west"].client.Update(s.Context(), &d)
	})
	s.await(rollout.ReasonCompleted)
	must(s, s.has(t[5], "a", "1"))
}
