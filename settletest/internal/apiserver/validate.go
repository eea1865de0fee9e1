package apiserver

import (
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/api/validation/path"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// immutable lists the fields of built-in kinds that controllers most often try to change and cannot.
var immutable = map[string][]string{
	"Deployment":         {"spec.selector"},
	"ReplicaSet":         {"spec.selector"},
	"DaemonSet":          {"spec.selector"},
	"StatefulSet":        {"spec.selector", "spec.serviceName", "spec.volumeClaimTemplates"},
	"Job":                {"spec.selector", "spec.template.spec.containers"},
	"RoleBinding":        {"roleRef"},
	"ClusterRoleBinding": {"roleRef"},
	"Secret":             {"type"},
}

// validate checks an object that is about to be stored. Old is nil for a creation.
func (k *Kind) validate(u *unstructured.Unstructured, old *Object) error {
	metadata := field.NewPath("metadata")
	errs := validation.ValidateObjectMetaAccessor(u, k.Namespaced, k.validateName, metadata)
	if old != nil {
		errs = append(errs, validation.ValidateObjectMetaAccessorUpdate(u, old, metadata)...)
	}
	switch {
	case k.custom():
		errs = append(errs, k.violations(u.Object)...)
	case old != nil:
		frozen := immutable[k.Kind]
		if old.Object["immutable"] == true {
			frozen = append([]string{"immutable", "data", "binaryData"}, frozen...)
		}
		if k.Is("Service") && fieldAt(old.Unstructured, "spec.clusterIP") != nil && fieldAt(u, "spec.clusterIP") != nil {
			frozen = []string{"spec.clusterIP"}
		}
		for _, path := range frozen {
			if !reflect.DeepEqual(fieldAt(old.Unstructured, path), fieldAt(u, path)) {
				errs = append(errs, field.Forbidden(field.NewPath(path), "field is immutable"))
			}
		}
	}
	if len(errs) > 0 {
		return k.invalid(u.GetName(), errs...)
	}
	return nil
}

func (k *Kind) validateName(name string, prefix bool) []string {
	switch {
	case k.Group == "rbac.authorization.k8s.io" || k.Is("Event"):
		return path.IsValidPathSegmentName(name)
	case k.Is("Namespace", "Service"):
		return validation.NameIsDNSLabel(name, prefix)
	}
	return validation.NameIsDNSSubdomain(name, prefix)
}

func (k *Kind) invalid(name string, errs ...*field.Error) error {
	return apierrors.NewInvalid(k.GroupKind(), name, errs)
}
