package diff

// differsFromAbsent reports whether writing v means anything more than leaving the
// field out. An empty list, for one, usually does not.
func (c *comparison) differsFromAbsent(v any, at place) bool { return c.exceedsAbsent(v, at, false) }

// exceedsAbsent is differsFromAbsent for any value. If live is set, the server's
// defaults in v count as absent too.
func (c *comparison) exceedsAbsent(v any, at place, live bool) bool {
	if at.ignored || live && at.serverSet {
		return false
	}
	switch x := c.plain(v, at).(type) {
	case nil:
		return false
	case []any:
		for i := range x {
			if next := at.item(i); !next.ignored && (!live || !next.serverSet) {
				return true
			}
		}
		return len(x) == 0 && at.exact && at.shape == nil
	case map[string]any:
		more := at.shape.is(meansPresence) || len(x) == 0 && at.exact && at.shape == nil
		for key, value := range x {
			next := at.field(key)
			next.serverSet = next.serverSet || live && at.shape.isDefault(nil, key, value)
			more = c.exceedsAbsent(value, next, live) || more
		}
		return more
	default:
		if at.quantity {
			x = quantityValue(x, false)
		}
		return x != at.shape.impliedValue() && (!at.shape.is(dropsZero) || !isZero(x))
	}
}

// reportUndesired reports what must be removed from a live value that is not
// desired. That is what we last applied, or all of it at an exact path. What others
// have put beside our fields stays, so a value of which an ignored manager owns part
// is not removed whole.
func (c *comparison) reportUndesired(live, last any, at place) {
	if at.serverSet || last == nil && !at.exact && len(at.patterns) == 0 {
		return
	}
	switch l := live.(type) {
	case map[string]any:
		whole := at.shape.is(indivisible|meansPresence) || !at.shape.is(freeForm) && (at.exact || c.allLastApplied(l, last, at))
		if !whole || at.ignoresBelow || !at.exact && last == nil || c.ignored.ownPart(at) {
			c.fields(nil, l, asMap(last), at)
			return
		}
	case []any:
		if o := at.order(); o.shared || o.unordered && at.exact && (at.hasItemToKeep(len(l)) || c.ignored.ownPart(at)) {
			c.list(nil, l, asList(last), at)
			return
		}
	}
	if (at.exact || c.differsFromAbsent(last, at)) && c.exceedsAbsent(live, at, true) {
		c.report(Remove, nil, live, at)
	}
}

// hasItemToKeep reports whether a live list has an item that must not be removed.
func (at place) hasItemToKeep(length int) bool {
	for i := range length {
		if next := at.item(i); next.ignored || next.serverSet {
			return true
		}
	}
	return false
}

// allLastApplied reports whether every field of a live value was last applied.
func (c *comparison) allLastApplied(live, last any, at place) bool {
	if len(c.ignored.managers) > 0 || len(asList(live)) > len(asList(last)) {
		return false
	}
	for key, value := range asMap(c.plain(live, at)) {
		if ours := dig(last, key); value != nil && (ours == nil || !c.allLastApplied(value, ours, at.field(key))) {
			return false
		}
	}
	return true
}
