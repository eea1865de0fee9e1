package diff

import (
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/settle/settle/internal/text"
)

// Policy adds to what the package knows about built-in kinds. The zero value
// adds nothing.
//
// +kubebuilder:object:generate=true
type Policy struct {
	// Rules say how to compare objects. Every rule that selects an object
	// applies to it.
	// +optional
	// +listType=atomic
	Rules []Rule `json:"rules,omitempty"`
}

// Rule says how to compare the objects that it selects.
//
// Paths are JSON pointers into the live object, in which "~1" stands for "/"
// and "~0" for "~". A segment that ends in "*" matches every key or index that
// starts with the rest of it.
//
// +kubebuilder:object:generate=true
type Rule struct {
	// Group selects an API group, and "" the core group. Unset selects all.
	// +optional
	Group *string `json:"group,omitempty"`

	// Kind selects a kind, in any letter case. Unset selects all.
	// +optional
	Kind string `json:"kind,omitempty"`

	// Namespace selects a namespace. Unset selects all.
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// Name selects objects by name. Unset selects all.
	// +optional
	Name string `json:"name,omitempty"`

	// Ignore lists paths that are left out of diffs and fingerprints, with all
	// that is below them, such as "/spec/replicas".
	// +optional
	// +listType=atomic
	Ignore []string `json:"ignore,omitempty"`

	// IgnoreManagers lists field managers. What they own in the live object is
	// left out of diffs, but not out of fingerprints.
	// +optional
	// +listType=atomic
	IgnoreManagers []string `json:"ignoreManagers,omitempty"`

	// Quantities lists the paths of values that are resource quantities, for
	// which "1000m" equals 1.
	// +optional
	// +listType=atomic
	Quantities []string `json:"quantities,omitempty"`

	// Durations lists the paths of values that are durations in Go's form, for
	// which "90m" equals "1h30m0s".
	// +optional
	// +listType=atomic
	Durations []string `json:"durations,omitempty"`

	// Lists names the lists whose order means nothing. In a kind that is not
	// built in, any other list keeps its order.
	// +optional
	// +listType=atomic
	Lists []List `json:"lists,omitempty"`

	// Exact lists paths at and below which the live object may hold nothing
	// more than is desired, apart from the defaults of built-in kinds. There,
	// empty maps and lists differ from absent ones, and embedded JSON is text.
	// +optional
	// +listType=atomic
	Exact []string `json:"exact,omitempty"`
}

// List describes a list whose order means nothing.
//
// +kubebuilder:object:generate=true
type List struct {
	// Path is where the list is, such as "/spec/listeners".
	// +required
	// +kubebuilder:validation:MinLength=1
	Path string `json:"path"`

	// Keys are the fields that identify an item, such as "name". With keys,
	// items that only the live list has belong to someone else. Without, the
	// two lists must hold the same items, each as often.
	// +optional
	// +listType=atomic
	Keys []string `json:"keys,omitempty"`
}

// Validate reports what is wrong with the policy. The path may be nil.
func (p Policy) Validate(path *field.Path) field.ErrorList {
	var errs field.ErrorList
	for i, rule := range p.Rules {
		errs = append(errs, rule.validate(path.Child("rules").Index(i))...)
	}
	return errs
}

func (r Rule) validate(path *field.Path) field.ErrorList {
	var errs field.ErrorList
	invalid := func(at *field.Path, value, cure string) {
		errs = append(errs, field.Invalid(at, text.Message(value), cure))
	}
	selector := func(name, value string) {
		if strings.ContainsAny(value, "*/") {
			invalid(path.Child(name), value, `must be one name, without "*" or "/"; omit it to select all`)
		}
	}
	pointer := func(at *field.Path, value string) {
		if cure := pointerProblem(value); cure != "" {
			invalid(at, value, cure)
		}
	}
	pointers := func(name string, values []string) {
		for i, value := range values {
			pointer(path.Child(name).Index(i), value)
		}
	}
	names := func(at *field.Path, values []string) {
		seen := make(map[string]bool, len(values))
		for i, value := range values {
			if value == "" || seen[value] {
				invalid(at.Index(i), value, "must not be empty or repeated; remove it")
			}
			seen[value] = true
		}
	}

	selector("group", ptr.Deref(r.Group, ""))
	selector("kind", r.Kind)
	selector("namespace", r.Namespace)
	selector("name", r.Name)
	pointers("ignore", r.Ignore)
	names(path.Child("ignoreManagers"), r.IgnoreManagers)
	pointers("quantities", r.Quantities)
	pointers("durations", r.Durations)
	for i, list := range r.Lists {
		at := path.Child("lists").Index(i)
		pointer(at.Child("path"), list.Path)
		names(at.Child("keys"), list.Keys)
	}
	pointers("exact", r.Exact)
	return errs
}

// Differ compares, patches and fingerprints objects under one policy. It never changes,
// so goroutines may share it.
type Differ struct {
	rules []compiledRule
}

var errNoDiffer = errors.New("the Differ is nil; make one with New")

type compiledRule struct {
	*Rule
	paths *pattern
}

// New validates and compiles a policy.
func New(policy Policy) (*Differ, error) {
	if err := policy.Validate(field.NewPath("policy")).ToAggregate(); err != nil {
		return nil, err
	}
	d := &Differ{}
	lists := 0
	for _, r := range policy.Rules {
		c := compiledRule{r.DeepCopy(), newPattern()}
		c.paths.insert(effects{ignored: true}, c.Ignore...)
		c.paths.insert(effects{quantity: true}, c.Quantities...)
		c.paths.insert(effects{duration: true}, c.Durations...)
		c.paths.insert(effects{exact: true}, c.Exact...)
		for _, list := range c.Lists {
			lists++
			p := c.paths.insert(effects{}, list.Path)
			p.listRank, p.keys = lists, list.Keys
		}
		d.rules = append(d.rules, c)
	}
	return d, nil
}

// rulesFor returns the root of an object under the rules that select it, and
// the managers that they ignore.
func (d *Differ) rulesFor(id identity) (root place, managers []string) {
	for _, r := range d.rules {
		if r.selects(id) {
			root.patterns = append(root.patterns, r.paths)
			managers = append(managers, r.IgnoreManagers...)
		}
	}
	return root, managers
}

func (r Rule) selects(id identity) bool {
	// A typed custom resource may not tell its group. It then matches a rule
	// that names its kind, in any group but the core one.
	inGroup := r.Group == nil || id.Version != "" && *r.Group == id.Group || id.Version == "" && *r.Group != "" && r.Kind != ""
	return inGroup &&
		(r.Kind == "" || strings.EqualFold(r.Kind, id.Kind)) &&
		(r.Namespace == "" || r.Namespace == id.namespace) &&
		(r.Name == "" || r.Name == id.name)
}
