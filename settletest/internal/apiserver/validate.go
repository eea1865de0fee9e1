package apiserver

import (
	"reflect"
	"strings"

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
		if k.is("Service") && text(old.Unstructured, "spec", "clusterIP") != "" && text(u, "spec", "clusterIP") != "" {
			frozen = []string{"spec.clusterIP"}
		}
		for _, path := range frozen {
			before, _, _ := unstructured.NestedFieldNoCopy(old.Object, strings.Split(path, ".")...)
			after, _, _ := unstructured.NestedFieldNoCopy(u.Object, strings.Split(path, ".")...)
			if !reflect.DeepEqual(before, after) {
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
	case k.Group == "rbac.authorization.k8s.io" || k.is("Event"):
		return path.IsValidPathSegmentName(name)
	case k.is("Namespace") || k.is("Service"):
		return validation.NameIsDNSLabel(name, prefix)
	}
	return validation.NameIsDNSSubdomain(name, prefix)
}

func (k *Kind) invalid(name string, errs ...*field.Error) error {
	return apierrors.NewInvalid(k.GroupKind(), name, errs)
}

// text returns the string at a path, or "" if there is none.
func text(u *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(u.Object, path...)
	return value
}
