package controller

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/settle/settle/adapter"
	"github.com/settle/settle/examples/operator/api/v1alpha1"
	"github.com/settle/settle/rollout"
)

// releaseReconciler decides which targets get a Release's revision, and when.
type releaseReconciler struct {
	*adapter.Controller
	members    Members
	monitoring Monitoring
}

func (r *releaseReconciler) Reconcile(ctx context.Context, release *v1alpha1.Release) (ctrl.Result, error) {
	spec, status := &release.Spec, &release.Status
	if errs := r.validate(spec); len(errs) > 0 {
		return r.Refuse(ctx, release, &status.Conditions, errs.ToAggregate())
	}
	content := v1alpha1.Content{Manifests: spec.Manifests, ValidateHealths: spec.ValidateHealths}
	return adapter.RollOut(ctx, r.Controller, release, adapter.Rollout[*v1alpha1.Delivery, v1alpha1.Content]{
		Revision:   revisionOf(content),
		Content:    content,
		Targets:    r.targets(ctx, spec.Targets),
		Policy:     spec.Rollout,
		State:      &status.Rollout,
		Contents:   &status.Revisions,
		Conditions: &status.Conditions,
		Decided:    func(d rollout.Decision) { status.Counts, status.Summary = d.Counts, d.Summary },
		Read:       readChild,
		Write:      func(target string, child *v1alpha1.Delivery) { writeChild(release, target, child) },
	})
}

// validate finds every mistake before any target is touched. A webhook could call it too.
func (r *releaseReconciler) validate(spec *v1alpha1.ReleaseSpec) field.ErrorList {
	path := field.NewPath("spec")
	_, errs := decode(spec.Manifests, "", path.Child("manifests"))
	_, checkErrs := r.monitoring.compile(spec.ValidateHealths, path.Child("validateHealths"))
	errs = slices.Concat(errs, checkErrs, spec.Rollout.Validate(path.Child("rollout")), r.monitoring.validate(spec.Delivery, path.Child("delivery")))
	for i, target := range spec.Targets {
		errs = append(errs, r.members.validate(target.Cluster, path.Child("targets").Index(i).Child("cluster"))...)
	}
	return errs
}

func (r *releaseReconciler) targets(ctx context.Context, targets []v1alpha1.Target) (fleet []rollout.Target) {
	for _, target := range targets {
		fleet = append(fleet, rollout.Target{
			Name:        target.TargetName(),
			Labels:      target.Labels,
			Paused:      target.Paused,
			Unreachable: !r.members[target.Cluster].Reachable(ctx),
		})
	}
	return fleet
}

func readChild(child *v1alpha1.Delivery) adapter.Child[v1alpha1.Content] {
	return adapter.Child[v1alpha1.Content]{
		Target:     child.Spec.TargetName(),
		Assignment: &child.Spec.Assignment,
		Content:    &child.Spec.Content,
		State:      child.Status.State,
		Conditions: child.Status.Conditions,
	}
}

func writeChild(release *v1alpha1.Release, target string, child *v1alpha1.Delivery) {
	cluster, namespace, _ := strings.Cut(target, "/")
	// Neither of the last two parts holds a dot, so no two children share a name.
	child.Name = release.Name + "." + cluster + "." + namespace
	child.Spec.Release = release.Name
	child.Spec.Destination = v1alpha1.Destination{Cluster: cluster, Namespace: namespace}
	release.Spec.Delivery.DeepCopyInto(&child.Spec.Policy)
}
