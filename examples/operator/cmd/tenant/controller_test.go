package main

import (
	"errors"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/settle/settle/settletest"
)

func init() { addToScheme(scheme.Scheme) }

func shop() *Tenant {
	return &Tenant{
		ObjectMeta: metav1.ObjectMeta{Name: "shop"},
		Spec:       TenantSpec{Quota: corev1.ResourceList{"pods": resource.MustParse("10")}, App: &App{Image: "shop:1"}},
	}
}

func app() *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "tenant-shop", Name: "app"}}
}

func quota() *corev1.ResourceQuota {
	return &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: "tenant-shop", Name: "quota"}}
}

func ready(w *settletest.World) bool {
	tenant := shop()
	return w.Get(tenant) && meta.IsStatusConditionTrue(tenant.Status.Conditions, "Ready")
}

func TestATenantIsHealedAndPruned(t *testing.T) {
	var appHasRun bool
	settletest.Check(t, settletest.Test{
		Setup:     setup,
		CRDs:      []string{"../../config/tenant"},
		Pods:      settletest.HealthyPods,
		Ignore:    []string{"Tenant.status.delivery"}, // It counts checks, and faults add some.
		Histories: 40,
		Scenario: func(w *settletest.World) {
			appHasRun = false
			tenant := shop()
			w.Create(tenant)
			w.Delete(app())
			w.Edit(tenant, func() { tenant.Spec.Quota = nil })
		},
		Always: func(w *settletest.World) error {
			if d := app(); w.Get(d) && d.Status.AvailableReplicas > 0 {
				appHasRun = true
			}
			if ready(w) && !appHasRun {
				return errors.New("the Tenant is Ready before its app")
			}
			return nil
		},
		Finally: func(w *settletest.World) error {
			if !ready(w) || w.Get(quota()) {
				return errors.New("the Tenant should be Ready, and its quota gone")
			}
			return nil
		},
	})
}

func TestADeletedTenantLeavesNothingBehind(t *testing.T) {
	settletest.Check(t, settletest.Test{
		Setup:     setup,
		CRDs:      []string{"../../config/tenant"},
		Histories: 40,
		Scenario: func(w *settletest.World) {
			w.Create(shop())
			w.Delete(shop())
		},
		Finally: func(w *settletest.World) error {
			if w.Get(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "tenant-shop"}}) || w.Get(app()) {
				return errors.New("the namespace has outlived its Tenant")
			}
			return nil
		},
	})
}
