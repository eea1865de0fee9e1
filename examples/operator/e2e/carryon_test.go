//go:build e2e && unix

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/settle/settle/examples/operator/api/v1alpha1"
	"github.com/settle/settle/examples/operator/e2e/testbed"
	"github.com/settle/settle/rollout"
)

// moreObjects gives the released Tenant a Secret and a Job.
const moreObjects = `
func more(tenant *Tenant) []runtime.Object {
	name := metav1.ObjectMeta{Namespace: "tenant-" + tenant.Name, Name: "migrate"}
	pod := corev1.PodSpec{RestartPolicy: "Never", Containers: []corev1.Container{{Name: "run", Image: "migrate:1"}}}
	return []runtime.Object{
		&corev1.Secret{ObjectMeta: name, StringData: map[string]string{"password": "swordfish"}},
		&batchv1.Job{ObjectMeta: name, Spec: batchv1.JobSpec{Template: corev1.PodTemplateSpec{Spec: pod}}},
	}
}
`

// TestUpgradeFromTheLastRelease stops the released programs, and lets new ones go on from what they left.
func TestUpgradeFromTheLastRelease(t *testing.T) {
	t.Parallel()
	old := checkOut(t, lastRelease)
	path := old.example("cmd", "tenant", "controller.go")
	code, err := os.ReadFile(path)
	must(t, err)
	code = bytes.Replace(code, []byte("objectsOf(tenant),"), []byte("append(objectsOf(tenant), more(tenant)...),"), 1)
	code = bytes.Replace(code, []byte("import ("), []byte(`import (batchv1 "k8s.io/api/batch/v1"`), 1)
	must(t, os.WriteFile(path, append(code, moreObjects...), 0o600))
	oldTenant, oldOperator := old.build("tenant", "old-tenant"), old.build("operator", "old-operator")
	old.useThisLibrary()
	newTenant := old.build("tenant", "new-tenant")

	crds := []string{old.example("config", "crd"), old.example("config", "tenant", "tenancy.example.com_tenants.yaml")}
	hub := newSite(t, testbed.Start(t, testbed.Options{Name: "east", CRDs: crds, Workloads: true})[0])
	hub.asMember = hub.Admin
	t.Run("ALoneTargetCarriesOn", func(t *testing.T) {
		t.Parallel()
		loneTargetCarriesOn(newScene(t, hub), oldTenant, newTenant)
	})
	t.Run("ARolloutCarriesOn", func(t *testing.T) {
		t.Parallel()
		rolloutCarriesOn(newScene(t, hub, hub), oldOperator)
	})
}

// podsAndJobs names each pod and Job of a namespace, with its UID.
func (s *site) podsAndJobs(t testing.TB, namespace string) string {
	output, err := s.Admin.Kubectl(t, "get", "pods,jobs", "--namespace="+namespace, "--output=custom-columns=:.metadata.name,:.metadata.uid")
	must(t, err)
	return output
}

func loneTargetCarriesOn(s *scene, released, upgraded string) {
	kubeconfig := "--kubeconfig=" + s.hub.Admin.Kubeconfig
	old := testbed.Run(s, released, kubeconfig)
	s.kubectl("apply", "--filename=../config/samples/tenant.yaml")
	s.kubectl("wait", "tenant/shop", "--for=condition=Ready", "--timeout=110s")
	old.Kill()
	running := s.hub.podsAndJobs(s, "tenant-shop")
	leak := s.kubectl("get", "tenant/shop", "--output=jsonpath={.status.delivery.assessment.revision}")

	s.kubectl("apply", "--server-side", "--force-conflicts", "--filename=../config/tenant/tenancy.example.com_tenants.yaml")
	testbed.Run(s, upgraded, kubeconfig)
	s.eventually(func() error {
		all, err := s.hub.Admin.Kubectl(s, "get", "tenants,deployments,jobs,secrets,resourcequotas,namespaces", "--all-namespaces", "--output=yaml")
		return expect(err == nil && !strings.Contains(all, leak), "the hash of the Secret still shows: %v", err)
	})
	s.kubectl("patch", "tenant/shop", "--type=merge", `--patch={"spec":{"quota":null}}`)
	s.eventually(func() error {
		err := s.hub.client.Get(s.Context(), client.ObjectKey{Namespace: "tenant-shop", Name: "quota"}, &corev1.ResourceQuota{})
		return expect(apierrors.IsNotFound(err), "the quota is not pruned: %v", err)
	})
	s.kubectl("wait", "tenant/shop", "--for=condition=Ready", "--timeout=110s")
	if now := s.hub.podsAndJobs(s, "tenant-shop"); now != running || strings.Count(now, "migrate") != 2 {
		s.Errorf("the pods and Jobs were\n%s\nand are\n%s", running, now)
	}
}

func job(name, image, annotations string) runtime.RawExtension {
	return runtime.RawExtension{Raw: fmt.Appendf(nil, `{"apiVersion":"batch/v1","kind":"Job","metadata":{"name":%q,"annotations":{%s}},"spec":{
		"backoffLimit":0,"template":{"spec":{"restartPolicy":"Never","containers":[{"name":"run","image":%q}]}}}}`, name, annotations, image)}
}

func rolloutCarriesOn(s *scene, released string) {
	s.program = released
	old := s.operator()
	t := s.targets("east", "east", "east")
	// With a Secret, the new operator does not work the revision out as the released one did.
	login := runtime.RawExtension{Raw: []byte(`{"apiVersion":"v1","kind":"Secret","metadata":{"name":"login"},"stringData":{"password":"swordfish"}}`)}
	s.create(s.newRelease(t, configMap("a", "1"), configMap("b", "1"), deployment("web:1"), job("migrate", "migrate:1", ""), login))
	s.await(rollout.ReasonCompleted)

	// Stop it with one target finished, one stabilizing and one waiting.
	s.edit(func(spec *v1alpha1.ReleaseSpec) {
		spec.Manifests, spec.Delivery.Assessment.StabilizationWindow = append(spec.Manifests[2:], configMap("a", "2")), seconds(5)
	})
	s.eventually(func() error { return s.has(t[1], "a", "2") })
	old.Kill()
	run := s.release().Status.Rollout
	var running []string
	for _, target := range t {
		running = append(running, s.hub.podsAndJobs(s, target.Namespace))
	}

	s.kubectl("apply", "--server-side", "--force-conflicts", "--filename=../config/crd")
	s.program = operatorProgram
	s.operator()
	if after := s.await(rollout.ReasonCompleted).Status.Rollout; after.Revision != run.Revision || after.Attempt != run.Attempt {
		s.Errorf("the run %s became %s", asJSON(run), asJSON(after))
	}
	if stored := asJSON(s.release().Status) + s.kubectl("get", "deliveries", "--output=json"); strings.Contains(stored, "migrate:1") || len(s.contentSecrets()) == 0 {
		s.Errorf("the content has not moved to Secrets: %s", stored)
	}
	for i, target := range t {
		must(s, s.has(target, "a", "2"))
		must(s, s.has(target, "b", absent))
		jobs, err := s.hub.Clientset.BatchV1().Jobs(target.Namespace).List(s.Context(), metav1.ListOptions{})
		if now := s.hub.podsAndJobs(s, target.Namespace); err != nil || len(jobs.Items) != 1 || now != running[i] {
			s.Errorf("the pods and Jobs were\n%s\nand are\n%s%v", running[i], now, err)
		}
	}
}
