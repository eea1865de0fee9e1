package delay

import (
	"reflect"
	"slices"
	"strings"

	"github.com/settle/settle/internal/object"
)

// singularOrPlural reads a field such as "source", or the list "sources" that overrides it.
func singularOrPlural(record object.Value, field string) []object.Value {
	if list := record.Get(field + "s"); list.Len() > 0 {
		return slices.Collect(list.Items())
	}
	if one := record.Get(field); withoutEmptyFields(one) != nil {
		return []object.Value{one}
	}
	return nil
}

// at returns list[i], or an absent value if the list is shorter.
func at(list []object.Value, i int) object.Value {
	if i < len(list) {
		return list[i]
	}
	return object.Value{}
}

// bare returns a repository's URL without the endings that make no difference.
func bare(url string) string { return strings.TrimSuffix(strings.TrimSuffix(url, "/"), ".git") }

// series is what sources have in common if they can have the same revision. Any chart can
// have any version, but a commit or a digest belongs to one repository. The zero value is
// a repository that is not known.
type series struct {
	chart      bool
	repository string
}

// seriesOf goes by the revisions that a source has had if the spec does not describe it.
func seriesOf(source object.Value, revisions []object.Value) series {
	repository := strings.ToLower(bare(source.Get("repoURL").Str()))
	isVersion := func(revision object.Value) bool { return semanticVersion.MatchString(revision.Str()) }
	if source.Get("chart").Str() != "" || repository == "" && slices.ContainsFunc(revisions, isVersion) {
		return series{chart: true}
	}
	return series{repository: repository}
}

// isNamed reports whether name is the source's name, ref, chart or repoURL.
func isNamed(source object.Value, name string) bool {
	return bare(name) != "" && (bare(name) == bare(source.Get("repoURL").Str()) ||
		name == source.Get("name").Str() || name == source.Get("ref").Str() || name == source.Get("chart").Str())
}

// listsDiffer reports whether both lists of sources are known, and differ.
func listsDiffer(a, b []object.Value, except ...string) bool {
	return len(a) > 0 && len(b) > 0 && !slices.EqualFunc(a, b, func(x, y object.Value) bool { return !differ(x, y, except...) })
}

// differ reports whether both settings are known, and differ in any field but those named.
func differ(a, b object.Value, except ...string) bool {
	x, _ := withoutEmptyFields(a).(map[string]any)
	y, _ := withoutEmptyFields(b).(map[string]any)
	for _, field := range except {
		delete(x, field)
		delete(y, field)
	}
	return x != nil && y != nil && !reflect.DeepEqual(x, y)
}

// withoutEmptyFields returns a copy of v without the empty fields that Argo CD drops when
// it copies a source into the status. It is nil if nothing is left.
func withoutEmptyFields(v object.Value) any {
	raw, _ := v.Unstructured()
	return withoutEmpty(raw, false, 0)
}

// withoutEmpty copies v without its empty fields. Inside Helm values it drops only
// nulls, since false, 0 and "" mean something there.
func withoutEmpty(v any, inValues bool, depth int) any {
	const maxDepth = 100
	if depth > maxDepth {
		return v
	}
	empty := v == "" || v == false || v == int64(0) || v == 0.0
	switch x := v.(type) {
	case map[string]any:
		m := map[string]any{}
		for key, value := range x {
			inner, _ := value.(map[string]any)
			if value = withoutEmpty(value, inValues || key == "valuesObject" && len(inner) > 0, depth+1); value != nil {
				m[key] = value
			}
		}
		v, empty = m, len(m) == 0
	case []any:
		list := make([]any, len(x))
		for i, item := range x {
			list[i] = withoutEmpty(item, inValues, depth+1)
		}
		v, empty = list, len(list) == 0
	}
	if empty && !inValues {
		return nil
	}
	return v
}
