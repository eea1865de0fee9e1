package controller

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/settle/settle/adapter"
	"github.com/settle/settle/examples/operator/api/v1alpha1"
)

// deliveryReconciler brings one target to the revision that it was given, says
// whether that worked, and keeps it there.
type deliveryReconciler struct {
	*adapter.Controller
	members    Members
	monitoring Monitoring
}

func (r *deliveryReconciler) Reconcile(ctx context.Context, delivery *v1alpha1.Delivery) (ctrl.Result, error) {
	spec, status, path := &delivery.Spec, &delivery.Status, field.NewPath("spec")
	objects, errs := decode(spec.Manifests, spec.Namespace, path.Child("manifests"))
	checks, checkErrs := r.monitoring.compile(spec.ValidateHealths, path.Child("validateHealths"))
	errs = slices.Concat(errs, checkErrs, r.monitoring.validate(spec.Policy, path.Child("policy")), r.members.validate(spec.Cluster, path.Child("cluster")))
	if len(errs) > 0 {
		return r.Refuse(ctx, delivery, &status.Conditions, errs.ToAggregate())
	}
	return r.Deliver(ctx, delivery, adapter.Delivery{
		Cluster:    r.members[spec.Cluster],
		Objects:    objects,
		Checks:     checks,
		Assignment: &spec.Assignment,
		Policy:     r.monitoring.withErrorRule(spec.Policy),
		State:      &status.State,
		Conditions: &status.Conditions,
		Labels:     map[string]string{v1alpha1.LabelRelease: spec.Release, v1alpha1.LabelReleaseNamespace: delivery.Namespace},
		Prometheus: r.monitoring.Prometheus,
		Match:      map[string]string{"target": spec.TargetName()},
	})
}
