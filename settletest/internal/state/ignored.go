package state

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/settle/settle/settletest/internal/apiserver"
)

// Ignored lists kinds and fields to leave out, such as "Lease" and "Secret.data.password".
type Ignored []string

// covers reports whether a path is at or below one of some others.
func covers(prefixes []string, path string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool {
		rest, ok := strings.CutPrefix(path, prefix)
		return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
	})
}

func (ig Ignored) hasKind(k *apiserver.Kind) bool {
	return k.Kind == "Event" || slices.Contains(ig, k.Kind)
}

var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z| ?[+-]\d\d:?\d\d)?`)

// Timeless returns a text without the times in it.
func Timeless(text string) string {
	if !strings.Contains(text, ":") {
		return text
	}
	return timestamp.ReplaceAllString(text, "<a time>")
}

// serial is where settle's Deliver counts the changes that it has seen. A fault may merge two.
const serial = "metadata.annotations.settle/serial"

// content returns an object's fields without the ignored ones, times and counts of generations.
func (ig Ignored) content(o *apiserver.Object) fields {
	paths := []string{serial}
	for _, entry := range ig {
		if path, ok := strings.CutPrefix(entry, o.Key.Kind.Kind+"."); ok {
			paths = append(paths, path)
		}
	}
	f := fieldsOf(o, paths)
	for path, value := range f {
		if f[path] = Timeless(value); strings.HasSuffix(path, ".observedGeneration") {
			delete(f, path)
		}
	}
	return f
}

// Matters reports whether a change is more than a new time or an ignored field.
func (ig Ignored) Matters(c apiserver.Change) bool {
	return !ig.hasKind(c.Key.Kind) && (c.Old == nil || c.New == nil || !maps.Equal(ig.content(c.Old), ig.content(c.New)))
}

var wholeCondition = regexp.MustCompile(`^.*\.conditions\[[^]]*\]`)

// entryFor returns the entry that ignores a field of an object, its whole condition, or with no path its kind.
// It stops short of any part of the path that stands for several, such as a generated name.
func entryFor(object, path string) string {
	path = wholeKeys(cmp.Or(wholeCondition.FindString(path), path))
	if i := strings.IndexAny(path, "*<"); i >= 0 {
		path = path[:max(0, strings.LastIndexAny(path[:i], ".["))]
	}
	return strings.TrimSuffix(kindOf(object)+"."+path, ".")
}

// kindOf returns the first word of an object's name in a State.
func kindOf(object string) string {
	kind, _, _ := strings.Cut(object, " ")
	return kind
}

// fewest returns some entries in order, without those that others cover.
func fewest(entries []string) Ignored {
	var kept Ignored
	for _, entry := range slices.Sorted(slices.Values(entries)) {
		if !covers(kept, entry) {
			kept = append(kept, entry)
		}
	}
	return kept
}

// With returns ig and the entries that would hide some differences.
func (ig Ignored) With(differences []Difference) Ignored {
	entries := slices.Clone(ig)
	for _, d := range differences {
		entries = append(entries, entryFor(d.Object, d.Path))
	}
	return fewest(entries)
}
