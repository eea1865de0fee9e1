package main

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/settle/settle/settletest"
)

var name = metav1.ObjectMeta{Namespace: "default", Name: "shop"}

// history is what has happened to an App's objects so far.
type history struct {
	// runs has the migration Jobs of each image.
	runs     map[string]sets.Set[types.UID]
	migrated sets.Set[string]
	password string
	served   bool
}

func (h *history) check(w *settletest.World) error {
	if job := (&batchv1.Job{ObjectMeta: name}); w.Get(job) {
		image := job.Spec.Template.Spec.Containers[0].Image
		if h.runs[image] = h.runs[image].Union(sets.New(job.UID)); h.runs[image].Len() > 1 {
			return fmt.Errorf("the migration of %s runs twice", image)
		}
		if job.Status.Succeeded > 0 {
			h.migrated.Insert(image)
		}
	}
	if server := (&appsv1.Deployment{ObjectMeta: name}); w.Get(server) {
		if image := server.Spec.Template.Spec.Containers[0].Image; !h.migrated.Has(image) {
			return fmt.Errorf("%s starts before its migration has succeeded", image)
		}
		h.served = h.served || server.Status.AvailableReplicas > 0
	}
	if w.Get(&corev1.Service{ObjectMeta: name}) && !h.served {
		return fmt.Errorf("the Service comes before a pod is available")
	}
	if secret := (&corev1.Secret{ObjectMeta: name}); w.Get(secret) {
		if h.password != "" && h.password != string(secret.Data["PASSWORD"]) {
			return fmt.Errorf("the password has changed")
		}
		h.password = string(secret.Data["PASSWORD"])
	}
	return nil
}

func TestAnAppIsInstalledUpgradedAndRemoved(t *testing.T) {
	var h *history
	var reasons []string
	settletest.Check(t, settletest.Test{
		Setup: setup,
		CRDs:  []string{"../../config/app"},
		Pods: func(cluster string, pod *corev1.Pod) settletest.PodFate {
			fate := settletest.HealthyPods(cluster, pod)
			fate.Fails = strings.HasSuffix(pod.Spec.Containers[0].Image, ":bad")
			return fate
		},
		Ignore:    []string{"App.status.delivery"},
		Histories: 30,
		Scenario: func(w *settletest.World) {
			h, reasons = &history{runs: map[string]sets.Set[types.UID]{}, migrated: sets.New[string]()}, nil
			app := &App{ObjectMeta: name, Spec: AppSpec{Image: "shop:1"}}
			w.Create(app)
			for _, image := range []string{"shop:2", "shop:bad", "shop:3"} {
				w.Settle()
				if seen := (&App{ObjectMeta: name}); w.Get(seen) {
					reasons = append(reasons, meta.FindStatusCondition(seen.Status.Conditions, "Ready").Reason)
				}
				w.Edit(app, func() { app.Spec.Image = image })
			}
			w.Delete(app)
		},
		Always: func(w *settletest.World) error { return h.check(w) },
		Finally: func(w *settletest.World) error {
			left := fmt.Sprint(w.Get(&App{ObjectMeta: name}), w.Get(&batchv1.Job{ObjectMeta: name}), w.Get(&appsv1.Deployment{ObjectMeta: name}),
				w.Get(&corev1.Service{ObjectMeta: name}), w.Get(&corev1.Secret{ObjectMeta: name}))
			if left != "false false false false true" || fmt.Sprint(reasons) != "[Effective Effective PhaseFailed]" {
				return fmt.Errorf("the reasons were %v; of the App, Job, Deployment, Service and Secret, these are left: %s", reasons, left)
			}
			return nil
		},
	})
}
