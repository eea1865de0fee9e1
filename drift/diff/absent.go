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
	switch x := c.plain(v).(type) {
	case nil:
		return false
	case []any:
		if len(x) == 0 {
			return at.exact && at.shape == nil
		}
		for i := range x {
			if next := at.item(i); !next.ignored && (!live || !next.serverSet) {
				return true
			}
		}
		return false
	case map[string]any:
		if at.shape.is(meansPresence) || len(x) == 0 && at.exact && at.shape == nil {
			return true
		}
		more := false
		for key, value := range x {
			if !c.canDescend() {
				break
			}
			next := at.field(key)
			next.serverSet = next.serverSet || live && at.shape.isDefault(nil, key, value)
			c.enter(step{key: key, index: noIndex})
			more = c.exceedsAbsent(value, next, live) || more
			c.leave()
		}
		return more
	default:
		if at.isQuantity() {
			x = quantityValue(x, false)
		}
		return x != at.shape.impliedValue() && (!at.shape.is(dropsZero) || !isZero(x))
	}
}

// reportUndesired reports what must be removed from a live value that is not
// desired. That is what we last applied, or all of it at an exact path. What others
// have put beside our fields stays.
func (c *comparison) reportUndesired(live, last any, at place) {
	if at.serverSet || last == nil && !at.exact && len(at.patterns) == 0 {
		return
	}
	switch l := live.(type) {
	case map[string]any:
		whole := at.shape.is(indivisible|meansPresence) || !at.shape.is(freeForm) && (at.exact || c.allLastApplied(l, last))
		if !whole || at.ignoresBelow() || !at.exact && last == nil || c.ignoredManagerOwnsPart() {
			c.fields(nil, l, asMap(last), at)
			return
		}
	case []any:
		if o := at.order(); o.shared || o.unordered && at.exact && (at.hasItemToKeep(len(l)) || c.ignoredManagerOwnsPart()) {
			c.list(nil, l, asList(last), at)
			return
		}
	}
	if (at.exact || c.differsFromAbsent(last, at)) && c.exceedsAbsent(live, at, true) {
		c.report(Remove, nil, live)
	}
}

// ignoredManagerOwnsPart reports whether one of the ignored managers owns part of
// the value at the path. Such a value must not be removed whole.
func (c *comparison) ignoredManagerOwnsPart() bool {
	return len(c.owners.managers) > 0 && c.owners.claim(c.pointer())&partlyOwned != 0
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
func (c *comparison) allLastApplied(live, last any) bool {
	if len(c.owners.managers) > 0 || !c.canDescend() {
		return false
	}
	if len(asList(live)) > len(asList(last)) {
		return false
	}
	ours := asMap(last)
	for key, value := range asMap(live) {
		c.enter(step{key: key, index: noIndex})
		all := value == nil || ours[key] != nil && c.allLastApplied(value, ours[key])
		c.leave()
		if !all {
			return false
		}
	}
	return true
}
