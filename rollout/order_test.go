package rollout

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/settle/settle/internal/testing/laws"
)

func TestNamesHaveATotalOrder(t *testing.T) {
	laws.Property(t, func(t *rapid.T) {
		names := rapid.SliceOfNDistinct(rapid.StringMatching(`[-019a]{0,5}`), 30, 30, rapid.ID).Draw(t, "names")
		slices.SortFunc(names, compareNames)
		for i, a := range names {
			for _, b := range names[i+1:] {
				if compareNames(a, b) >= 0 || compareNames(b, a) <= 0 {
					t.Fatalf("%q is sorted before %q, and does not compare so", a, b)
				}
			}
		}
	})
}
