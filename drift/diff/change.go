package diff

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/settle/settle/internal/text"
)

// Op says what would heal a difference.
type Op string

// The operations have the names that JSON Patch gives them.
const (
	// Add means that the live object lacks something desired.
	Add Op = "add"
	// Remove means that the live object has something no longer desired.
	Remove Op = "remove"
	// Replace means that the live object has another value.
	Replace Op = "replace"
)

// Change is one difference. It is safe to print and to store: it never holds a
// value from a Secret.
type Change struct {
	// Op is what would heal the difference.
	Op Op `json:"op"`
	// Path is a JSON pointer into the live object as it is now. It is "" for
	// the whole object, and ends in "/-" for an item to append to a list.
	Path string `json:"path"`
	// Desired is the desired value for people to read: compact JSON, cut short
	// at 1,024 bytes. It is empty for a removal, and when Redacted.
	Desired string `json:"desired,omitempty"`
	// Live is the live value in the same form. It is empty for an addition, and
	// when Redacted.
	Live string `json:"live,omitempty"`
	// Redacted says that the values are left out because they are part of a
	// Secret or may contain one.
	Redacted bool `json:"redacted,omitempty"`
}

// String describes the change in one line, with control characters escaped.
func (c Change) String() string {
	path := c.Path
	if path == "" {
		path = "the object"
	}
	values := c.Live + c.Desired
	if c.Redacted {
		values = "(redacted)"
	} else if c.Op == Replace {
		values = c.Live + " -> " + c.Desired
	}
	return text.Printable(string(c.Op) + " " + path + ": " + values)
}

// Result is the outcome of a comparison.
type Result struct {
	// Changes are sorted by path, as strings. With no drift the list is empty,
	// but not nil.
	Changes []Change `json:"changes"`
}

// Paths returns the sorted paths that differ, each once.
func (r Result) Paths() []string {
	var paths []string
	for _, c := range r.Changes {
		paths = append(paths, c.Path)
	}
	return slices.Compact(paths)
}

// describe returns an edit in the form that is safe to show.
func (c *comparison) describe(e edit) Change {
	change := Change{Op: e.op, Path: e.at.path.pointer()}
	desired, live := c.copy(e.desired, e.at), c.copy(e.live, e.at)
	if change.Redacted = e.at.secret || scrub(desired) || scrub(live); change.Redacted {
		return change
	}
	if e.op != Remove {
		change.Desired = display(desired)
	}
	if e.op != Add {
		change.Live = display(live)
	}
	return change
}

// display returns a value as clipped JSON.
func display(v any) string {
	var b strings.Builder
	out := json.NewEncoder(&b)
	out.SetEscapeHTML(false)
	_ = out.Encode(v) // What has no JSON form is shown as nothing.
	return text.Message(strings.TrimSuffix(b.String(), "\n"))
}

// scrub reports whether there may be a Secret anywhere in a copied value, as fields or as text.
// If there is none, it has removed kubectl's last-applied annotation wherever it was. That
// holds a copy of its whole object, even if that is a Secret.
func scrub(v any) (secret bool) {
	switch x := v.(type) {
	case string:
		return textMayHoldSecret(x)
	case []any:
		return slices.ContainsFunc(x, scrub)
	case map[string]any:
		delete(x, kubectlLastApplied)
		return embedsSecret(x) || scrub(slices.Collect(maps.Values(x)))
	}
	return false
}
