package document

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/internal/text"
)

// Node is a place in a file of settings. It may hold nothing. Key and Get never
// fail: an error on the way is kept in the node, and Err or Decode returns it.
type Node struct {
	// Path is nil at the top of a document.
	Path *field.Path
	// value is nil, a []any, a map[string]any, or a scalar that prints as it was written.
	value any
	err   *field.Error
}

// Exists reports whether the node holds a value, or an error. Null is no value.
func (n Node) Exists() bool { return n.value != nil || n.err != nil }

// Err returns the error met on the way to the node, if any.
func (n Node) Err() field.ErrorList {
	if n.err == nil {
		return nil
	}
	return field.ErrorList{n.err}
}

// Text returns a scalar as it was written, and "" for anything else.
func (n Node) Text() string {
	if !n.IsScalar() {
		return ""
	}
	return fmt.Sprint(n.value)
}

// IsScalar reports whether the node holds a single value.
func (n Node) IsScalar() bool {
	switch n.value.(type) {
	case nil, []any, map[string]any:
		return false
	}
	return true
}

// IsMapping reports whether the node has keys.
func (n Node) IsMapping() bool {
	_, ok := n.value.(map[string]any)
	return ok
}

// Keys returns the keys of a mapping in order.
func (n Node) Keys() []string {
	mapping, _ := n.value.(map[string]any)
	return slices.Sorted(maps.Keys(mapping))
}

// At returns the node with its errors reported under another path.
func (n Node) At(path *field.Path) Node {
	n.Path = path
	return n
}

// Key returns the value under exactly that key.
func (n Node) Key(key string) Node {
	mapping, ok := n.value.(map[string]any)
	child := Node{Path: n.Path.Child(key), value: mapping[key], err: n.err}
	if n.value != nil && !ok {
		child.err = n.Invalid("must be a mapping, with keys such as " + key)
	}
	return child
}

// Get follows keys through sections that also hold other programs' settings, so it
// allows unknown keys. But if a wanted key is absent and a very similar one is
// there, the node has an error. That misspelling would otherwise silently give the
// default.
func (n Node) Get(keys ...string) Node {
	for _, key := range keys {
		child := n.Key(key)
		mapping, _ := n.value.(map[string]any)
		if _, present := mapping[key]; !present {
			if misspelt := nearest(key, n.Keys()); misspelt != "" {
				child.err = n.unknown(misspelt, []string{key})
			}
		}
		n = child
	}
	return n
}

// Only checks a section that is wholly ours for keys other than those given.
func (n Node) Only(known ...string) field.ErrorList {
	if n.value != nil && !n.IsMapping() {
		return field.ErrorList{n.Invalid("must be a mapping, with keys among " + strings.Join(known, ", "))}
	}
	errs := n.Err()
	for _, key := range n.Keys() {
		if !slices.Contains(known, key) {
			errs = append(errs, n.unknown(key, known))
		}
	}
	return errs
}

const mustBeList = `must be a list; start each item with "- "`

// Items returns the items of a list.
func (n Node) Items() ([]Node, field.ErrorList) {
	list, ok := n.value.([]any)
	if n.value != nil && !ok {
		return nil, field.ErrorList{n.Invalid(mustBeList)}
	}
	items := make([]Node, len(list))
	for i, value := range list {
		items[i] = Node{Path: n.Path.Index(i), value: value}
	}
	return items, n.Err()
}

// Embedded parses the document that the node holds as text, as a ConfigMap does.
// Text with no document gives a node that holds nothing.
func (n Node) Embedded() Node {
	if !n.Exists() || n.err != nil {
		return n
	}
	inner := Node{Path: n.Path}
	documents, err := Parse([]byte(n.Text()))
	switch {
	case !n.IsScalar():
		inner.err = n.Invalid(`must be text; put "|" after the key`)
	case err != nil:
		inner.err = n.Invalid(err.Error())
	case len(documents) > 1:
		inner.err = n.Invalid("holds several documents; join them into one")
	case len(documents) == 1:
		inner.value = documents[0].value
	}
	return inner
}

// Invalid returns an error that shows the node's key and value, and the cure.
func (n Node) Invalid(cure string) *field.Error {
	path := n.Path
	if path == nil {
		path = field.NewPath("document")
	}
	switch n.value.(type) {
	case map[string]any:
		return field.Invalid(path, "{...}", cure)
	case []any:
		return field.Invalid(path, "[...]", cure)
	}
	return field.Invalid(path, text.Clip(n.Text(), maxShown), cure)
}

func (n Node) unknown(key string, known []string) *field.Error {
	cure := "remove it"
	if meant := nearest(key, known); meant != "" {
		cure = "did you mean " + meant + "?"
	} else if len(known) > 0 {
		cure += ", or use one of " + strings.Join(known, ", ")
	}
	return field.Forbidden(n.Path.Child(text.Clip(key, maxShown)), "unknown key; "+cure)
}

const maxShown = 128

// nearest returns the first candidate that word could be a misspelling of, or "".
// Letter case, dashes and underscores are ignored. Words of 12 letters or more may
// be two edits apart, those of 6 or more one edit, and shorter ones none.
func nearest(word string, candidates []string) string {
	word = fold(word)
	for _, candidate := range candidates {
		folded := fold(candidate)
		if withinEdits(word, folded, min(min(len(word), len(folded))/6, 2)) {
			return candidate
		}
	}
	return ""
}

func fold(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(s), "_", ""), "-", "")
}

// withinEdits reports whether that many insertions, deletions, replacements and swaps
// of neighbours can turn a into b.
func withinEdits(a, b string, edits int) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return len(a)+len(b) <= edits
	}
	if edits--; edits < 0 {
		return false
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	return withinEdits(a[1:], b[1:], edits) || withinEdits(a[1:], b, edits) || withinEdits(a, b[1:], edits) ||
		(swapped && withinEdits(a[2:], b[2:], edits))
}
