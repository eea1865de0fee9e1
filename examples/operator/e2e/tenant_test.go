//go:build e2e && unix

package e2e

import (
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/examples/operator/e2e/testbed"
)

func tenantLife(s *scene) {
	s.hub.Apply(s, "../config/tenant")
	s.eventually(func() error { // kubectl gives up at once on a CRD that has no conditions yet.
		_, err := s.hub.Admin.Kubectl(s, "wait", "crd/tenants.tenancy.example.com", "--for=condition=Established")
		return err
	})
	proxy := s.hub.Proxy(s, s.hub.User(s, "tenant-operator", "tenant-operator"))
	moved := makeTenantByHand(s)
	testbed.Run(s, tenantProgram, "--kubeconfig="+proxy.Kubeconfig)
	s.kubectl("apply", "--filename=../config/samples/tenant.yaml")
	s.kubectl("wait", "tenant/shop", "--for=condition=Ready", "--timeout=110s")

	moved()

	deployments, quotas := s.hub.Clientset.AppsV1().Deployments("tenant-shop"), s.hub.Clientset.CoreV1().ResourceQuotas("tenant-shop")
	available := func() error {
		d, err := deployments.Get(s.Context(), "app", metav1.GetOptions{})
		return expect(err == nil && d.Status.AvailableReplicas == 2, "the app has %+v: %v", d.Status, err)
	}
	must(s, available())
	_, err := quotas.Get(s.Context(), "quota", metav1.GetOptions{})
	must(s, err)
	for _, write := range proxy.Writes() {
		if write.Code == http.StatusForbidden {
			s.Errorf("the role lacks a right: %v", write)
		}
	}
	proxy.ResetWrites()
	testbed.Consistently(s, 12*time.Second, func() error {
		writes := proxy.Writes("tenants", "namespaces", "resourcequotas", "deployments")
		return expect(len(writes) == 0, "an idle Tenant caused %v", writes)
	})

	must(s, deployments.Delete(s.Context(), "app", metav1.DeleteOptions{}))
	s.eventually(available)

	s.kubectl("patch", "tenant/shop", "--type=merge", `--patch={"spec":{"quota":null,"app":null}}`)
	s.eventually(func() error {
		_, quotaErr := quotas.Get(s.Context(), "quota", metav1.GetOptions{})
		_, appErr := deployments.Get(s.Context(), "app", metav1.GetOptions{})
		return expect(apierrors.IsNotFound(quotaErr) && apierrors.IsNotFound(appErr), "not yet pruned: %v, %v", quotaErr, appErr)
	})
	s.kubectl("wait", "tenant/shop", "--for=condition=Ready", "--timeout=110s")

	stayed := deleteTenantsWhoseNamespacesMustStay(s)
	s.kubectl("delete", "tenant/shop")
	s.eventually(func() error {
		namespace, err := s.hub.Clientset.CoreV1().Namespaces().Get(s.Context(), "tenant-shop", metav1.GetOptions{})
		return expect(apierrors.IsNotFound(err) || namespace.DeletionTimestamp != nil, "the namespace stays: %v", err)
	})
	stayed()
}

// deleteTenantsWhoseNamespacesMustStay deletes one whose namespace a person has marked, and in the foreground one whose teardown
// waits for an approval. The function that it returns expects the garbage collector to have left both namespaces.
func deleteTenantsWhoseNamespacesMustStay(s *scene) func() {
	policies := map[string]map[string]any{"marked": {}, "guarded": {"onDelete": "Remove"}}
	for name, policy := range policies {
		s.create(&unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "tenancy.example.com/v1alpha1", "kind": "Tenant", "metadata": map[string]any{"name": name}, "spec": map[string]any{"delivery": policy},
		}})
	}
	s.kubectl("wait", "tenant/marked", "tenant/guarded", "--for=condition=Ready", "--timeout=110s")
	s.kubectl("annotate", "namespace/tenant-marked", "helm.sh/resource-policy=keep")
	s.eventually(func() error {
		owners := s.kubectl("get", "namespace/tenant-marked", "--output=jsonpath={.metadata.ownerReferences[*].name}")
		return expect(owners == "", "the marked namespace belongs to %s", owners)
	})
	s.kubectl("delete", "tenant/marked")
	s.kubectl("delete", "tenant/guarded", "--cascade=foreground", "--wait=false")
	s.eventually(func() error {
		finalizers := s.kubectl("get", "tenant/guarded", "--output=jsonpath={.metadata.finalizers[*]}")
		return expect(finalizers == "tenancy.example.com/teardown", "the Tenant has the finalizers %s", finalizers)
	})
	s.kubectl("annotate", "tenant/guarded", "tenancy.example.com/abandon=true")
	s.kubectl("wait", "tenant/guarded", "--for=delete", "--timeout=110s")

	return func() {
		for name := range policies {
			namespace, err := s.hub.Clientset.CoreV1().Namespaces().Get(s.Context(), "tenant-"+name, metav1.GetOptions{})
			must(s, expect(err == nil && namespace.DeletionTimestamp == nil, "the namespace of %s was deleted: %v", name, err))
		}
	}
}
