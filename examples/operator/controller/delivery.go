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
	Options
}

func (r *deliveryReconciler) Reconcile(ctx context.Context, delivery *v1alpha1.Delivery) (_ ctrl.Result, err error) {
	spec, status, path := &delivery.Spec, &delivery.Status, field.NewPath("spec")
	member, _ := r.Members.Get(spec.Cluster)
	if !r.Serves(ctx, delivery, member.Cluster) {
		return ctrl.Result{}, nil
	}
	content := spec.Content
	if spec.ContentRef != "" {
		if content, err = adapter.ContentOf[v1alpha1.Content](ctx, r.Controller, delivery, spec.Assignment, &status.Conditions); err != nil {
			return ctrl.Result{}, err
		}
	}
	objects, errs := decode(content.Manifests, spec.Namespace, r.AllowClusterScoped, path.Child("manifests"))
	checks, checkErrs := r.Monitoring.compile(content.ValidateHealths, path.Child("validateHealths"))
	errs = slices.Concat(errs, checkErrs, r.Monitoring.validate(spec.Policy, path.Child("policy")))
	if len(errs) > 0 && delivery.DeletionTimestamp == nil {
		return r.Refuse(ctx, delivery, &status.Conditions, errs.ToAggregate())
	}
	if len(errs) > 0 {
		objects = nil // A teardown goes on without its hooks.
	}
	return r.Deliver(ctx, delivery, adapter.Delivery{
		Cluster:    member.Cluster,
		Objects:    objects,
		Namespace:  spec.Namespace,
		Checks:     checks,
		Assignment: &spec.Assignment,
		Policy:     r.Monitoring.withErrorRule(spec.Policy),
		State:      &status.State,
		Conditions: &status.Conditions,
		Labels:     map[string]string{v1alpha1.LabelRelease: spec.Release, v1alpha1.LabelReleaseNamespace: delivery.Namespace},
		Prometheus: r.Monitoring.Prometheus,
		Match:      map[string]string{"target": spec.TargetName()},
	})
}
