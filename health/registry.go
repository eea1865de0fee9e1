package health

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/settle/settle/internal/object"
)

// Registry is a [Rule] that picks a rule by the object's group and kind. The
// zero value, and a nil pointer, hold the built-in rules alone.
//
// The first of these that applies decides:
//
//  1. An object that is being deleted is Progressing, unless Argo CD's hook
//     finalizer holds it.
//  2. The most specific registered rule: see [Registry.Register].
//  3. The built-in rule for the kind.
//  4. The general rule, which reads observedGeneration and conditions such as
//     Stalled, Synced, Ready and Available. Without evidence it goes by [Input.Reporting].
//
// A built-in rule gives Unknown for an object that it cannot make sense of: a count is
// not a whole number, conditions is not a list, or only the metadata was read and the
// rule needs more. So it does for a Pod, claim, volume or Workflow whose phase it does
// not know, and for the first three if they have no phase.
//
// Register every rule first; Evaluate is then safe for concurrent use.
type Registry struct {
	registered []registration // most specific first
}

type registration struct {
	pattern schema.GroupKind
	rule    Rule
}

// Register adds a rule for every version of a group and kind. In either, "*"
// stands for any run of characters, as in "*.crossplane.io". The core group is
// "". A kind with no "*" matches in any letter case. Registering the same
// pattern twice is an error.
//
// Where several patterns match, the order of registration does not matter. The
// more specific group wins, then the more specific kind, then the first in byte
// order. A name with no "*" is the most specific; among the rest, the one with
// more other characters. So s3.aws.upbound.io beats *.aws.upbound.io, which beats
// *.upbound.io.
func (r *Registry) Register(pattern schema.GroupKind, rule Rule) error {
	function, isFunction := rule.(RuleFunc)
	switch {
	case r == nil:
		return fmt.Errorf("registering %q: the registry is nil", pattern)
	case rule == nil, isFunction && function == nil:
		return fmt.Errorf("registering %q: the rule is nil", pattern)
	case pattern.Kind == "":
		return fmt.Errorf(`registering group %q: the kind is empty; use "*" for every kind`, pattern.Group)
	case strings.ContainsAny(pattern.Group+pattern.Kind, `/?[]\ `):
		return fmt.Errorf(`registering %q: give a group without its version and a kind, with "*" as the only wildcard`, pattern)
	}
	i, found := slices.BinarySearchFunc(r.registered, pattern, func(e registration, p schema.GroupKind) int {
		return cmp.Or(
			cmp.Compare(specificity(p.Group), specificity(e.pattern.Group)),
			cmp.Compare(specificity(p.Kind), specificity(e.pattern.Kind)),
			cmp.Compare(e.pattern.Group, p.Group),
			cmp.Compare(e.pattern.Kind, p.Kind),
		)
	})
	if found {
		return fmt.Errorf("registering %q: it has a rule already; keep one of the two", pattern)
	}
	// Clipping makes Insert allocate, so that copies of a Registry stay apart.
	r.registered = slices.Insert(slices.Clip(r.registered), i, registration{pattern, rule})
	return nil
}

// specificity ranks a group or a kind in a pattern. The highest rank wins.
func specificity(pattern string) int {
	if stars := strings.Count(pattern, "*"); stars > 0 {
		return len(pattern) - stars
	}
	return math.MaxInt
}

// pendingDeletion is Argo CD's message, word for word.
const pendingDeletion = "Pending deletion"

// Evaluate judges in.Object.
//
// Clients leave TypeMeta empty in typed objects. Kubernetes's own types are recognized
// anyway, but a custom resource then has no known group. It gets the rule registered
// under the name of its Go type, and is Unknown if several groups have one.
func (r *Registry) Evaluate(ctx context.Context, in Input) Result {
	obj := object.Of(in.Object)
	if !obj.Exists() {
		return result(Unknown, "there is no object to judge")
	}
	if !obj.IsMap() {
		return result(Unknown, "the object has no JSON form")
	}
	s := subjectOf(obj)
	if s.deleting() {
		return result(Progressing, pendingDeletion)
	}
	gvk := object.GVK(in.Object)
	if rule := r.find(gvk); rule != nil {
		return run(ctx, rule, in)
	}
	if _, partial := in.Object.(*metav1.PartialObjectMetadata); partial && !isPassive(gvk.GroupKind()) {
		return result(Unknown, "only the metadata was read; pass the whole object")
	}
	return s.builtIn(gvk, in)
}

// deleting reports whether the object is being deleted. An Argo CD hook does not
// count: Argo CD holds it with a finalizer in order to read its outcome.
func (s *subject) deleting() bool {
	if !s.metadata.Get("deletionTimestamp").Exists() {
		return false
	}
	for finalizer := range s.metadata.Get("finalizers").Items() {
		if finalizer.Str() == "argocd.argoproj.io/hook-finalizer" {
			return false
		}
	}
	return true
}

// find returns the most specific registered rule for a kind, or nil. An empty
// version means that the group is not known.
func (r *Registry) find(gvk schema.GroupVersionKind) Rule {
	if r == nil {
		return nil
	}
	if gvk.Version == "" {
		if rule := r.findByKind(gvk.Kind); rule != nil {
			return rule
		}
	}
	for _, e := range r.registered {
		groupKnown := gvk.Version != "" || e.pattern.Group == "*"
		if groupKnown && matches(e.pattern.Group, gvk.Group) && (matches(e.pattern.Kind, gvk.Kind) || r.names(e.pattern, gvk.Kind)) {
			return e.rule
		}
	}
	return nil
}

// names reports whether the pattern's kind is this kind, with no wildcard. Another
// letter case matches too, unless the exact spelling has a rule of its own.
func (r *Registry) names(pattern schema.GroupKind, kind string) bool {
	exact := schema.GroupKind{Group: pattern.Group, Kind: kind}
	return pattern == exact || strings.EqualFold(pattern.Kind, kind) &&
		!slices.ContainsFunc(r.registered, func(e registration) bool { return e.pattern == exact })
}

// findByKind returns the rule for a custom kind whose group is not known. If several
// groups have one, it returns a rule that says so.
func (r *Registry) findByKind(kind string) Rule {
	var found Rule
	for _, e := range r.registered {
		if e.pattern.Group == "" || !r.names(e.pattern, kind) {
			continue
		}
		if found != nil {
			return RuleFunc(func(context.Context, Input) Result {
				return result(Unknown, "several groups have a rule for "+kind+"; set the object's apiVersion")
			})
		}
		found = e.rule
	}
	return found
}

func matches(pattern, name string) bool {
	ok, _ := path.Match(pattern, name) // Register refuses malformed patterns.
	return ok
}
