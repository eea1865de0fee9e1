package health

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// MaxSourceBytes is the size of the longest script or expression.
const MaxSourceBytes = 256 << 10

// Validate checks all that can be checked without compiling; [Compilers.Compile]
// does the rest. The path may be nil.
func (c Check) Validate(path *field.Path) field.ErrorList {
	var errs field.ErrorList
	if features := []FeatureID{FeatureHelm, FeatureKustomize, FeatureResources}; c.FeatureID != "" && !slices.Contains(features, c.FeatureID) {
		errs = append(errs, field.NotSupported(path.Child("featureID"), c.FeatureID, features))
	}
	if c.JobCheck != nil {
		errs = append(errs, field.Forbidden(path.Child("jobCheck"),
			"running a Job is not supported; deploy the Job yourself and check it with group batch and kind Job"))
	} else if c.Kind == "" {
		if c.Script == "" {
			errs = append(errs, field.Required(path.Child("kind"), "give the kind of the objects to check, or a script that judges metrics"))
		}
		if len(c.EvaluateCEL) > 0 {
			errs = append(errs, field.Forbidden(path.Child("evaluateCEL"), "CEL rules judge objects; set kind, or remove them"))
		}
	}
	errs = append(errs, c.validateSelection(path)...)
	errs = append(errs, validateSize(path.Child("script"), c.Script)...)
	for i, rule := range c.EvaluateCEL {
		at := path.Child("evaluateCEL").Index(i).Child("rule")
		if strings.TrimSpace(rule.Rule) == "" {
			errs = append(errs, field.Required(at, "give an expression, or remove the entry"))
		}
		errs = append(errs, validateSize(at, rule.Rule)...)
	}
	return append(errs, c.validateMetrics(path)...)
}

func (c Check) validateSelection(path *field.Path) field.ErrorList {
	var errs field.ErrorList
	check := func(name, value string, problems []string, cure string) {
		if value != "" && len(problems) > 0 {
			errs = append(errs, field.Invalid(path.Child(name), value, cure))
		}
	}
	check("group", c.Group, validation.IsDNS1123Subdomain(c.Group), "give an API group without its version, such as apps")
	check("version", c.Version, validation.IsDNS1035Label(c.Version), "give an API version without its group, such as v1")
	check("kind", c.Kind, validation.IsDNS1035Label(strings.ToLower(c.Kind)), "give one kind, such as Deployment")
	check("namespace", c.Namespace, validation.IsDNS1123Label(c.Namespace), "give the name of one namespace, or omit it for all")
	_, filterErrs := selectorOf(c.LabelFilters, path.Child("labelFilters"))
	return append(errs, filterErrs...)
}

func (c Check) validateMetrics(path *field.Path) field.ErrorList {
	var errs field.ErrorList
	if c.MetricSource != nil && c.MetricSource.URL == "" {
		errs = append(errs, field.Required(path.Child("metricSource", "url"), "give the address of the metrics server"))
	}
	seen := map[string]bool{}
	for i, q := range c.MetricQueries {
		at := path.Child("metricQueries").Index(i)
		if q.Name == "" {
			errs = append(errs, field.Required(at.Child("name"), "give the name under which the script reads the value"))
		} else if seen[q.Name] {
			errs = append(errs, field.Invalid(at.Child("name"), q.Name, "an earlier query has this name; rename one"))
		}
		seen[q.Name] = true
		if q.Query == "" {
			errs = append(errs, field.Required(at.Child("query"), "give a query whose answer is one number"))
		}
	}
	return errs
}

func validateSize(path *field.Path, source string) field.ErrorList {
	if len(source) <= MaxSourceBytes {
		return nil
	}
	return field.ErrorList{field.Invalid(path, field.OmitValueType{},
		fmt.Sprintf("it has %d bytes; shorten it to at most %d", len(source), MaxSourceBytes))}
}

func selectorOf(filters []LabelFilter, path *field.Path) (labels.Selector, field.ErrorList) {
	var errs field.ErrorList
	var requirements []labels.Requirement
	for i, f := range filters {
		var operator selection.Operator
		var values []string
		switch f.Operation {
		case LabelEqual:
			operator, values = selection.Equals, []string{f.Value}
		case LabelDifferent:
			operator, values = selection.NotEquals, []string{f.Value}
		case LabelHas:
			operator = selection.Exists
		case LabelDoesNotHave:
			operator = selection.DoesNotExist
		default:
			errs = append(errs, field.NotSupported(path.Index(i).Child("operation"), f.Operation,
				[]LabelOperation{LabelEqual, LabelDifferent, LabelHas, LabelDoesNotHave}))
			continue
		}
		if problems := validation.IsQualifiedName(f.Key); len(problems) > 0 {
			errs = append(errs, field.Invalid(path.Index(i).Child("key"), f.Key, problems[0]))
		} else if requirement, err := labels.NewRequirement(f.Key, operator, values); err != nil {
			errs = append(errs, field.Invalid(path.Index(i).Child("value"), f.Value, strings.Join(validation.IsValidLabelValue(f.Value), "; ")))
		} else {
			requirements = append(requirements, *requirement)
		}
	}
	return labels.NewSelector().Add(requirements...), errs
}
