package diff

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Normalize rewrites a desired object, in place, in the three cases that server-side
// apply gets wrong:
//
//   - A Secret's stringData moves to its data. Otherwise a key that you drop would stay.
//   - Of the entries of a list that have one key, the last counts. The server would refuse them.
//   - An aggregated ClusterRole loses its rules, which the cluster fills in.
//
// The object must hold only the types that JSON decodes to.
func Normalize(obj *unstructured.Unstructured) error {
	id, fields, err := read(obj)
	if err != nil {
		return err
	}
	if fields, err = foldStringData(id, fields, place{}); err != nil {
		return err
	}
	s := shapeOf(id)
	if s == rbacClusterRole && fields["aggregationRule"] != nil {
		delete(fields, "rules")
	}
	obj.Object = asMap(withoutRepeats(fields, s))
	return nil
}

func withoutRepeats(v any, s *shape) any {
	if s == nil || s == skipped {
		return v
	}
	switch x := v.(type) {
	case map[string]any:
		for key, value := range x {
			// Only a list that got shorter is a new value.
			if kept := asList(withoutRepeats(value, s.child(key))); len(kept) < len(asList(value)) {
				x[key] = kept
			}
		}
	case []any:
		for _, item := range x {
			withoutRepeats(item, s.each)
		}
		if len(x) > 1 && s.is(shared) && !s.is(replacedWhole) {
			return lastOfEachKey(x, s)
		}
	}
	return v
}

func lastOfEachKey(items []any, s *shape) []any {
	keys, last := make([]string, len(items)), make(map[string]int, len(items))
	for i, item := range items {
		keys[i] = keyOf(item, place{shape: s.each}, s.keys)
		last[keys[i]] = i
	}
	kept := make([]any, 0, len(last))
	for i, item := range items {
		if final := last[keys[i]]; final == i || !foldIntoLater(asMap(item), items[i+1:final+1], s) {
			kept = append(kept, item)
		}
	}
	return kept
}

// foldIntoLater keeps the effect that an entry has on those after it, up to the last with its
// key. It returns false if that cannot be done, and the server then refuses the list.
func foldIntoLater(entry map[string]any, later []any, s *shape) bool {
	if names := asList(entry["hostnames"]); s.each == coreHostAlias {
		final := asMap(later[len(later)-1])
		final["hostnames"] = slices.Concat(names, asList(final["hostnames"]))
	}
	if !s.is(variables) {
		return true
	}
	// A variable may build on an earlier one, as in PATH=$(PATH):/opt.
	reference := "$(" + asString(entry["name"]) + ")"
	for _, item := range later {
		variable := asMap(item)
		if value := asString(variable["value"]); strings.Contains(value, reference) {
			if entry["valueFrom"] != nil {
				return false
			}
			// $$ is an escaped $, which starts no reference.
			variable["value"] = strings.NewReplacer("$$", "$$", reference, asString(entry["value"])).Replace(value)
		}
		if variable["name"] == entry["name"] {
			break
		}
	}
	return true
}
