package config

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/document"
)

func isSveltos(doc document.Node) bool {
	const group = "config.projectsveltos.io"
	if kindOf(doc) == "Profile" {
		// Other projects have a kind of this name, so it must give its group.
		return strings.HasPrefix(doc.Key("apiVersion").Text(), group+"/")
	}
	return isKind(doc, group, "ClusterProfile", "ClusterPromotion")
}

func (s *Settings) loadSveltos(doc document.Node) field.ErrorList {
	spec := doc.Get("spec")
	if !spec.Exists() {
		return field.ErrorList{field.Required(spec.Path, "a profile needs one; check the indentation")}
	}
	s.forgetPromotion()
	s.Profile = Profile{Name: nameOf(doc)}
	if kindOf(doc) == "ClusterPromotion" {
		return s.loadPromotion(spec)
	}

	p := &s.Profile
	errs := slices.Concat(
		s.loadProfileSpec(spec),
		decodeSelector(spec.Get("clusterSelector"), &p.Selector),
		decodeClusterRefs(spec.Get("clusterRefs"), &p.ClusterRefs),
		document.Decode(spec.Get("setRefs"), &p.SetRefs))
	if kindOf(doc) == "Profile" {
		// Sveltos moves a Profile's references into its own namespace.
		p.Namespace = doc.Key("metadata").Key("namespace").Text()
		for i := range p.ClusterRefs {
			p.ClusterRefs[i].Namespace = p.Namespace
		}
	}
	return errs
}

// loadProfileSpec reads what a profile and a ClusterPromotion have in common.
func (s *Settings) loadProfileSpec(spec document.Node) field.ErrorList {
	return append(
		decodeKey(spec.Get("maxUpdate"), &s.Rollout.MaxUpdate, &s.Rollout),
		decodeChecks(spec.Get("validateHealths"), &s.Profile.Checks)...)
}

// decodeChecks lets a jobCheck through. Compiling the check refuses it, so only
// a caller that runs the checks is stopped.
func decodeChecks(n document.Node, checks *[]health.Check) field.ErrorList {
	entries, errs := n.Items()
	for _, entry := range entries {
		var check health.Check
		jobCheck := entry.Path.Child("jobCheck").String()
		errs = append(errs, slices.DeleteFunc(decodeValid(entry, &check), func(err *field.Error) bool {
			return err.Field == jobCheck && err.Type == field.ErrorTypeForbidden
		})...)
		*checks = append(*checks, check)
	}
	return errs
}

// decodeSelector reads both forms: the text env=fv, and matchLabels with
// matchExpressions. As in Sveltos, an empty selector matches nothing.
func decodeSelector(n document.Node, target *labels.Selector) field.ErrorList {
	if !n.Exists() {
		return nil
	}
	selector, err := labels.Parse(n.Text())
	if !n.IsScalar() {
		var structured metav1.LabelSelector
		if errs := document.Decode(n, &structured); len(errs) > 0 {
			return errs
		}
		selector, err = metav1.LabelSelectorAsSelector(&structured)
	}
	if err != nil {
		return badSelector(n, err)
	}
	if selector.Empty() {
		selector = labels.Nothing()
	}
	*target = selector
	return nil
}

func badSelector(n document.Node, err error) field.ErrorList {
	return field.ErrorList{n.Invalid(err.Error() + "; write a selector such as env=prod, or use matchLabels")}
}

func decodeClusterRefs(n document.Node, refs *[]types.NamespacedName) field.ErrorList {
	entries, errs := n.Items()
	for _, entry := range entries {
		var ref types.NamespacedName
		problems := slices.Concat(
			entry.Only("name", "namespace", "kind", "apiVersion", "uid", "resourceVersion", "fieldPath"),
			document.Decode(entry.Key("name"), &ref.Name),
			document.Decode(entry.Key("namespace"), &ref.Namespace))
		if len(problems) == 0 && ref.Name == "" {
			problems = append(problems, field.Required(entry.Path.Child("name"), "give the name of a cluster"))
		}
		errs, *refs = append(errs, problems...), append(*refs, ref)
	}
	return errs
}
