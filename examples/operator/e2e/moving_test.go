//go:build e2e && unix

package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/settle/settle/delivery"
	"github.com/settle/settle/examples/operator/api/v1alpha1"
	"github.com/settle/settle/rollout"
)

// These scenarios follow "Hand your objects over" in docs/guides/migrate.md.

// moveFromKubectl adopts the objects of one target, and then takes over those of another.
func moveFromKubectl(s *scene) {
	s.operator()
	east, debugging := s.members["east"], runtime.RawExtension{
		Raw: bytes.Replace(deployment("web:1").Raw, []byte(`"image"`), []byte(`"env":[{"name":"DEBUG","value":"1"}],"image"`), 1),
	}
	manifests, t := []runtime.RawExtension{configMap("a", "1"), configMap("b", "1"), debugging}, s.targets("east", "east")
	dir := s.TempDir()
	for i, manifest := range manifests {
		must(s, os.WriteFile(filepath.Join(dir, strings.Repeat("m", i+1)+".json"), manifest.Raw, 0o600))
	}
	var running []string
	for _, target := range t {
		for _, command := range [][]string{{"apply", "--filename=" + dir}, {"rollout", "status", "deployment/web"}} {
			_, err := east.Admin.Kubectl(s, append(command, "--namespace="+target.Namespace)...)
			must(s, err)
		}
		running = append(running, east.podsAndJobs(s, target.Namespace))
	}

	s.create(s.newRelease(t[:1], manifests...))
	s.await(rollout.ReasonCompleted)
	s.edit(func(spec *v1alpha1.ReleaseSpec) { spec.Targets, spec.Delivery.Adoption = t, delivery.AdoptAlways })
	s.await(rollout.ReasonCompleted)
	s.edit(func(spec *v1alpha1.ReleaseSpec) { spec.Delivery.Adoption = "" })
	s.await(rollout.ReasonCompleted)
	for i, target := range t {
		if now := east.podsAndJobs(s, target.Namespace); now != running[i] {
			s.Errorf("the pods were\n%s\nand are\n%s", running[i], now)
		}
	}

	s.setManifests(configMap("a", "2"), deployment("web:1"))
	s.await(rollout.ReasonCompleted)
	for i, dropped := range []string{"1", absent} {
		must(s, s.has(t[i], "a", "2"))
		must(s, s.has(t[i], "b", dropped))
		if env := s.deployment(t[i]).Spec.Template.Spec.Containers[0].Env; len(env) > 0 {
			s.Errorf("the dropped variable stays in %s: %v", t[i].Namespace, env)
		}
	}
}

// makeTenantByHand does what an operator without settle would have done. The function that it
// returns expects the Tenant operator to have taken the objects on.
func makeTenantByHand(s *scene) func() {
	tenant := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "tenancy.example.com/v1alpha1", "kind": "Tenant", "metadata": map[string]any{"name": "old"},
		"spec": map[string]any{"app": map[string]any{"image": "web:1", "resources": map[string]any{"limits": map[string]any{"cpu": "1"}}}},
	}}
	s.eventually(func() error { return s.hub.client.Create(s.Context(), tenant) })
	owned := []metav1.OwnerReference{*metav1.NewControllerRef(tenant, tenant.GroupVersionKind())}
	app, labels := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "tenant-old", Name: "app", OwnerReferences: owned}}, map[string]string{"app": "app"}
	app.Spec.Selector, app.Spec.Template.Labels = &metav1.LabelSelector{MatchLabels: labels}, labels
	app.Spec.Template.Spec.Containers = []corev1.Container{{Name: "app", Image: "web:1"}}
	app.Spec.Template.Spec.Containers[0].Resources.Limits = corev1.ResourceList{"cpu": resource.MustParse("1")}
	s.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "tenant-old", OwnerReferences: owned}})
	s.create(app)
	_, err := s.hub.Admin.Kubectl(s, "rollout", "status", "deployment/app", "--namespace=tenant-old")
	must(s, err)
	running := s.hub.podsAndJobs(s, "tenant-old")

	return func() {
		s.kubectl("wait", "tenant/old", "--for=condition=Ready", "--timeout=110s")
		if now := s.hub.podsAndJobs(s, "tenant-old"); now != running {
			s.Errorf("the pods were\n%s\nand are\n%s", running, now)
		}
		s.kubectl("patch", "tenant/old", "--type=merge", `--patch={"spec":{"app":{"resources":null}}}`)
		s.eventually(func() error {
			must(s, s.hub.client.Get(s.Context(), client.ObjectKeyFromObject(app), app))
			return expect(len(app.Spec.Template.Spec.Containers[0].Resources.Limits) == 0, "the dropped limit stays")
		})
		s.kubectl("patch", "tenant/old", "--type=merge", `--patch={"spec":{"app":null}}`)
		s.eventually(func() error {
			return expect(s.hub.client.Get(s.Context(), client.ObjectKeyFromObject(app), app) != nil, "the dropped Deployment stays")
		})
		s.kubectl("wait", "tenant/old", "--for=condition=Ready", "--timeout=110s")
	}
}
