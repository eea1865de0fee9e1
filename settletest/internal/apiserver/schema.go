package apiserver

import (
	"cmp"
	"slices"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
)

// fillSchemaDefaults fills in the defaults of a schema, which may be nil, and drops the
// nulls that it does not allow. The package in which a real server does so links CEL.
func fillSchemaDefaults(value any, s *structural.Structural) {
	if s == nil {
		return
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			fillSchemaDefaults(item, s.Items)
		}
	case map[string]any:
		for name, property := range s.Properties {
			if old, set := value[name]; property.Default.Object != nil && (!set || old == nil && !property.Nullable) {
				value[name] = runtime.DeepCopyJSONValue(property.Default.Object)
			}
		}
		for name, child := range value {
			property, known := s.Properties[name]
			if extra := s.AdditionalProperties; !known && extra != nil && extra.Structural != nil {
				property, known = *extra.Structural, true
			}
			if known && child == nil && !property.Nullable {
				delete(value, name)
			}
			fillSchemaDefaults(child, &property)
		}
	}
}

// violations checks an object against its CRD's schema.
func (k *Kind) violations(object map[string]any) field.ErrorList {
	errs := listtype.ValidateListSetsAndMaps(nil, k.schema, object)
	for _, err := range validate.NewSchemaValidator(k.openAPI, nil, "", strfmt.Default).Validate(object).Errors {
		path, _, _ := strings.Cut(err.Error(), " ")
		errs = append(errs, field.Invalid(field.NewPath(path), field.OmitValueType{}, err.Error()))
	}
	slices.SortFunc(errs, func(a, b *field.Error) int { return cmp.Compare(a.Error(), b.Error()) })
	return errs
}
