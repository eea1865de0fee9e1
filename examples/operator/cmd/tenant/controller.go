package main

// +kubebuilder:rbac:groups=tenancy.example.com,resources=tenants,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=tenancy.example.com,resources=tenants/status;tenants/finalizers,verbs=update
// +kubebuilder:rbac:groups="",resources=namespaces;resourcequotas,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="";apps,resources=pods;events;replicasets,verbs=list
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/settle/settle/adapter"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift/prune"
)

type reconciler struct {
	*adapter.Controller
	cluster *adapter.Cluster
}

func setup(mgr ctrl.Manager) error {
	cluster, err := adapter.NewCluster("own", mgr.GetConfig())
	if err != nil {
		return err
	}
	c := adapter.New(mgr, "tenant-operator", adapter.Options{})
	return ctrl.NewControllerManagedBy(mgr).
		For(&Tenant{}).
		WatchesRawSource(cluster).
		Complete(c.Guard(reconcile.AsReconciler(c, &reconciler{c, cluster})))
}

func (r *reconciler) Reconcile(ctx context.Context, tenant *Tenant) (ctrl.Result, error) {
	// Dropping both the quota and the app is no accident, though it is over half of the objects.
	policy := delivery.Policy{Prune: prune.Policy{MaxPercent: ptr.To[int32](100)}}
	if err := yaml.UnmarshalStrict(tenant.Spec.Delivery.Raw, &policy); err != nil {
		return r.Refuse(ctx, tenant, &tenant.Status.Conditions, fmt.Errorf("spec.delivery: %w", err))
	}
	return r.Deliver(ctx, tenant, adapter.Delivery{
		Cluster:    r.cluster,
		Objects:    objectsOf(tenant),
		Policy:     policy,
		PolicyPath: "spec.delivery",
		State:      &tenant.Status.Delivery,
		Conditions: &tenant.Status.Conditions,
	})
}

// objectsOf returns all that a Tenant should have. What it leaves out is pruned.
func objectsOf(tenant *Tenant) []runtime.Object {
	namespace := "tenant-" + tenant.Name
	owner := metav1.NewControllerRef(tenant, groupVersion.WithKind("Tenant"))
	objects := []runtime.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace, OwnerReferences: []metav1.OwnerReference{*owner}}},
	}
	if len(tenant.Spec.Quota) > 0 {
		objects = append(objects, &corev1.ResourceQuota{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "quota"},
			Spec:       corev1.ResourceQuotaSpec{Hard: tenant.Spec.Quota},
		})
	}
	if tenant.Spec.App != nil {
		objects = append(objects, deploymentOf(tenant.Spec.App, namespace))
	}
	return objects
}

func deploymentOf(app *App, namespace string) *appsv1.Deployment {
	labels := map[string]string{"app": "app"}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "app"},
		Spec: appsv1.DeploymentSpec{
			Replicas: app.Replicas,
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec: corev1.PodSpec{
					Containers: []corev1.Container{{Name: "app", Image: app.Image, Resources: app.Resources}},
				},
			},
		},
	}
}
