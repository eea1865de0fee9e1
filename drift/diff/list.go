package diff

import (
	"slices"
	"strings"
)

// order says how the items of two lists are matched. In a shared list, items that
// only the live one has are someone else's.
type order struct {
	unordered, shared bool
	keys              []string
}

func (at place) order() order {
	if p := at.declaredList(); p != nil {
		return order{unordered: true, shared: len(p.keys) > 0 && !at.exact, keys: p.keys}
	}
	if !at.shape.is(unordered) {
		return order{}
	}
	return order{unordered: true, shared: at.shape.is(shared) && !at.exact, keys: at.shape.keys}
}

func (c *comparison) list(desired, live, last []any, at place) {
	// Most lists are just as they were applied, so try a quick test of equality. Each
	// enclosing list has already run it over this one, so it is skipped deep down,
	// where its cost would become quadratic.
	const shallow = 16
	if at.depth < shallow && identical(desired, live, at.depth) {
		return
	}
	switch o := at.order(); {
	case len(desired) == 0 && at.shape.is(defaulted):
	case o.unordered:
		c.unorderedList(desired, live, last, at, o)
	case len(desired) == len(live):
		if len(last) != len(live) {
			last = make([]any, len(live))
		}
		for i := range desired {
			c.keylessItem(desired[i], live[i], last[i], at.item(i))
		}
	case c.differsFromAbsent(desired, at) || c.differsFromAbsent(live, at):
		c.report(Replace, desired, live, at)
	}
}

// item compares two items of a list, where null is a value like any other.
func (c *comparison) item(desired, live, last any, at place) {
	if desired, live = c.plain(desired, at), c.plain(live, at); (desired == nil) == (live == nil) {
		c.value(desired, live, last, at)
	} else {
		c.report(Replace, desired, live, at)
	}
}

// keylessItem compares two items that were paired without a key. If they differ, a
// patch replaces the live one whole, because editing its fields could leave a mix of
// two rules that neither writer wanted. But if part of the item may be ignored, it
// is edited field by field, so that the part survives.
func (c *comparison) keylessItem(desired, live, last any, at place) {
	if c.purpose != patching || len(c.ignored.managers) > 0 || at.ignoresBelow {
		c.item(desired, live, last, at)
	} else if c.differs(desired, live, last, at) {
		c.report(Replace, desired, live, at)
	}
}

// unorderedList compares lists whose items are paired by key or by content. liveOf
// gives, for each desired item, the index of the live item that it is paired with.
func (c *comparison) unorderedList(desired, live, last []any, at place, o order) {
	liveOf := c.match(desired, live, at, o)
	if outOfOrder(desired, liveOf, at.shape) && at.declaredList() == nil {
		if c.purpose == patching {
			desired = reordered(live, liveOf)
		}
		c.report(Replace, desired, live, at)
		return
	}
	applied := make([]any, len(live))
	for i, l := range c.match(last, live, at, o) {
		if l >= 0 {
			applied[l] = last[i]
		}
	}
	// A missing item goes at the end, or in a sequence before the next of ours.
	insertAt := make([]int, len(desired))
	for i, next := len(desired)-1, pastEnd; i >= 0; i-- {
		if insertAt[i] = next; liveOf[i] >= 0 && at.shape.is(sequenced) {
			next = liveOf[i]
		}
	}
	wanted := make([]bool, len(live))
	for i, l := range liveOf {
		switch {
		case l == unmatched:
			c.report(Add, desired[i], nil, at.item(insertAt[i]))
		case l == shadowed:
		case len(o.keys) == 0:
			wanted[l] = true
			c.keylessItem(desired[i], live[l], applied[l], at.item(l))
		default:
			wanted[l] = true
			c.item(desired[i], live[l], applied[l], at.item(l))
		}
	}
	for l := range live {
		if !wanted[l] && (!o.shared || applied[l] != nil) && !at.item(l).serverSet {
			c.report(Remove, nil, live[l], at.item(l))
		}
	}
}

// paired returns the live indexes of those of our items that have one.
func paired(liveOf []int) []int {
	return slices.DeleteFunc(slices.Clone(liveOf), func(l int) bool { return l < 0 })
}

// reordered returns the live list with our items in our order, and the items of
// others where they were.
func reordered(live []any, liveOf []int) []any {
	list, from := slices.Clone(live), paired(liveOf)
	for n, to := range slices.Sorted(slices.Values(from)) {
		list[to] = live[from[n]]
	}
	return list
}

// outOfOrder reports whether the live list has changed an order that matters:
// that of a sequence, or that of a variable and one that it refers to.
func outOfOrder(desired []any, liveOf []int, s *shape) bool {
	if !s.is(sequenced|variables) || slices.IsSorted(paired(liveOf)) {
		return false
	}
	if s.is(sequenced) {
		return true
	}
	position := map[string]int{}
	for i, item := range desired {
		if liveOf[i] >= 0 {
			position[asString(dig(item, "name"))] = i
		}
	}
	for i, item := range desired {
		for _, after := range strings.Split(asString(dig(item, "value")), "$(")[1:] {
			name, _, closed := strings.Cut(after, ")")
			if j, ok := position[name]; ok && closed && liveOf[i] >= 0 && (j < i) != (liveOf[j] < liveOf[i]) {
				return true
			}
		}
	}
	return false
}
