package controller

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/settle/settle/adapter"
	"github.com/settle/settle/examples/operator/api/v1alpha1"
	"github.com/settle/settle/rollout"
)

// releaseReconciler decides which targets get a Release's revision, and when.
type releaseReconciler struct {
	*adapter.Controller
	Options
}

func (r *releaseReconciler) Reconcile(ctx context.Context, release *v1alpha1.Release) (ctrl.Result, error) {
	spec, status := &release.Spec, &release.Status
	// A mistake in the spec must not hold up a deletion.
	if errs := r.validate(spec); len(errs) > 0 && release.DeletionTimestamp == nil {
		return r.Refuse(ctx, release, &status.Conditions, errs.ToAggregate())
	}
	content := v1alpha1.Content{Manifests: spec.Manifests, ValidateHealths: spec.ValidateHealths}
	return adapter.RollOut(ctx, r.Controller, release, adapter.Rollout[*v1alpha1.Delivery, v1alpha1.Content]{
		Revision:   revisionOf(content),
		Content:    content,
		InSecrets:  true,
		Targets:    r.targets(ctx, spec),
		Policy:     spec.Rollout,
		State:      &status.Rollout,
		Contents:   &status.Revisions, // Only for content stored before InSecrets was set.
		Conditions: &status.Conditions,
		Decided:    func(d rollout.Decision) { status.Counts, status.Summary = d.Counts, d.Summary },
		Read:       readChild,
		Write:      func(target string, child *v1alpha1.Delivery) { writeChild(release, target, child) },
	})
}

// validate finds every mistake before any target is touched. A webhook could call it too.
func (r *releaseReconciler) validate(spec *v1alpha1.ReleaseSpec) field.ErrorList {
	path := field.NewPath("spec")
	_, errs := decode(spec.Manifests, "", r.AllowClusterScoped, path.Child("manifests"))
	_, checkErrs := r.Monitoring.compile(spec.ValidateHealths, path.Child("validateHealths"))
	errs = slices.Concat(errs, checkErrs, spec.Rollout.Validate(path.Child("rollout")), r.Monitoring.validate(spec.Delivery, path.Child("delivery")))
	for i, selector := range spec.TargetSelectors {
		at := path.Child("targetSelectors").Index(i).Child("members")
		errs = append(errs, metavalidation.ValidateLabelSelector(&selector.Members, metavalidation.LabelSelectorValidationOptions{}, at)...)
	}
	for i, target := range spec.Targets {
		// Where members come and go, one that is missing is only passed over.
		if _, present := r.Members.Get(target.Cluster); !present && len(r.MemberNamespaces) == 0 {
			errs = append(errs, field.Invalid(path.Child("targets").Index(i).Child("cluster"), target.Cluster, "the operator was given no such --member"))
		}
	}
	return errs
}

// targets returns those that the spec names, and then those that it selects.
func (r *releaseReconciler) targets(ctx context.Context, spec *v1alpha1.ReleaseSpec) (fleet []rollout.Target) {
	all, seen := slices.Clone(spec.Targets), map[v1alpha1.Destination]bool{}
	for _, s := range spec.TargetSelectors {
		if selector, err := metav1.LabelSelectorAsSelector(&s.Members); err == nil {
			for _, member := range r.Members.Select(selector) {
				all = append(all, v1alpha1.Target{Destination: v1alpha1.Destination{Cluster: member.Name, Namespace: s.Namespace}})
			}
		}
	}
	for _, target := range all {
		if member, _ := r.Members.Get(target.Cluster); !seen[target.Destination] {
			seen[target.Destination] = true
			fleet = append(fleet, rollout.Target{
				Name:        target.TargetName(),
				Labels:      labels.Merge(member.Labels, target.Labels),
				Paused:      target.Paused,
				Unreachable: !member.Cluster.Reachable(ctx),
			})
		}
	}
	return fleet
}

func readChild(child *v1alpha1.Delivery) adapter.Child[v1alpha1.Content] {
	return adapter.Child[v1alpha1.Content]{
		Target:     child.Spec.TargetName(),
		Assignment: &child.Spec.Assignment,
		Content:    &child.Spec.Content, // Only for content stored before InSecrets was set.
		State:      child.Status.State,
		Conditions: child.Status.Conditions,
	}
}

func writeChild(release *v1alpha1.Release, target string, child *v1alpha1.Delivery) {
	cluster, namespace, _ := strings.Cut(target, "/")
	// Neither of the last two parts holds a dot, so no two children share a name.
	child.Name = release.Name + "." + asLabel(cluster) + "." + namespace
	child.Spec.Release = release.Name
	child.Spec.Destination = v1alpha1.Destination{Cluster: cluster, Namespace: namespace}
	release.Spec.Delivery.DeepCopyInto(&child.Spec.Policy)
}

// asLabel shortens a member's name if it is long or has dots, as that of a Secret may.
func asLabel(name string) string {
	if len(validation.IsDNS1123Label(name)) == 0 {
		return name
	}
	return fmt.Sprintf("%.40s-%.6x", strings.ReplaceAll(name, ".", "-"), sha256.Sum256([]byte(name)))
}
