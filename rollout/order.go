package rollout

import (
	"cmp"
	"slices"
	"strings"
)

// sorted puts some targets in the order in which they start: by priority, and then by name.
func (f *fleet) sorted(targets []int) []int {
	type entry struct {
		name     string
		priority int32
		target   int
	}
	queue := make([]entry, len(targets))
	for i, target := range targets {
		queue[i] = entry{f.targets[target].Name, f.targets[target].Priority, target}
	}
	slices.SortFunc(queue, func(a, b entry) int { return cmp.Or(cmp.Compare(b.priority, a.priority), compareNames(a.name, b.name)) })
	for i := range queue {
		targets[i] = queue[i].target
	}
	return targets
}

// compareNames is natural order: runs of digits compare as numbers, so cluster-2 is before
// cluster-10. Names that differ only in leading zeros fall back on byte order.
func compareNames(a, b string) int {
	x, y := a, b
	for x != "" && y != "" {
		switch {
		case isDigit(x[0]) && isDigit(y[0]):
			var m, n string
			m, x = cutNumber(x)
			if n, y = cutNumber(y); m != n {
				return cmp.Or(cmp.Compare(len(m), len(n)), strings.Compare(m, n))
			}
		case x[0] != y[0]:
			return cmp.Compare(x[0], y[0])
		default:
			x, y = x[1:], y[1:]
		}
	}
	return cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(a, b))
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// cutNumber splits off the digits that a text starts with, without their leading zeros.
func cutNumber(text string) (number, rest string) {
	start, end := 0, 0
	for ; end < len(text) && isDigit(text[end]); end++ {
		if start == end && text[end] == '0' {
			start++
		}
	}
	return text[start:end], text[end:]
}

// firstFew returns the five names that a message shows of a longer list.
func firstFew(names []string) []string {
	slices.SortFunc(names, compareNames)
	return slices.Clone(names[:min(len(names), 5)])
}
