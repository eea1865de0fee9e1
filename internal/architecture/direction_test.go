package architecture

import (
	"path"
	"strings"
	"testing"
)

// A layer is a group of packages. A package may import its own layer and those
// below it.
type layer int

const (
	helpers layer = iota // The root package and the leaf helpers in internal.
	engines
	composite // Packages that are built from several engines.
	glue
	examples
)

// testSupport holds the folders that only tests and other test support import.
var testSupport = []string{"internal/architecture", "internal/compat", "internal/testing"}

func layerOf(pkg string) layer {
	switch {
	case under(pkg, "examples"):
		return examples
	case under(pkg, "adapter", "delivery/loop"):
		return glue
	case under(pkg, "delivery", "config"):
		return composite
	case under(pkg, ".", "internal"):
		return helpers
	}
	return engines
}

// mayImport reports whether the code of one package, tests aside, may import
// another. Both are named by their folders.
func mayImport(from, to string) bool {
	switch {
	case under(from, "settletest"):
		return under(to, "settletest")
	case under(to, "settletest"):
		return under(from, "examples")
	case under(to, testSupport...):
		return under(from, testSupport...)
	}
	return layerOf(from) >= layerOf(to)
}

func TestImportsRunOneWay(t *testing.T) {
	for _, f := range sources(t, "bin") {
		for _, spec := range f.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			if !under(imported, module) {
				continue
			}
			if to := path.Clean("." + strings.TrimPrefix(imported, module)); !mayImport(f.pkg, to) {
				t.Errorf("%s may not import %s; docs/architecture.md gives the direction of imports", f.name, imported)
			}
		}
	}
}

func TestEachWrongDirectionIsRefused(t *testing.T) {
	for _, c := range [][2]string{
		{"adapter", "examples/settlectl"},
		{"delivery", "adapter"},
		{"rollout", "delivery"},
		{"rollout/internal/calendar", "config"},
		{".", "health"},
		{"internal/text", "delay/retry"},
		{"internal/testing/laws", "rollout"},
		{"drift", "internal/testing/laws"},
		{"settletest", "."},
		{"settletest/internal/apiserver", "internal/text"},
		{"adapter", "settletest"},
	} {
		if mayImport(c[0], c[1]) {
			t.Errorf("%s may import %s", c[0], c[1])
		}
	}
}
