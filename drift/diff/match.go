package diff

import (
	"slices"
	"strings"
)

// These take the place of a live index for an item of ours that has no counterpart.
const (
	unmatched = -1
	// shadowed is a variable that a later one of the same name overrides.
	shadowed = -2
)

// group holds the indexes of our items and of the live items that share a key.
type group struct{ ours, live []int }

// match returns, for each of our items, the index of its counterpart in live.
func (c *comparison) match(ours, live []any, at place, o order) []int {
	if len(ours) == 0 {
		return nil
	}
	liveOf := slices.Repeat([]int{unmatched}, len(ours))
	all := group{indexes(len(ours)), indexes(len(live))}
	each := at.item(pastEnd)
	for _, g := range split(all, ours, live, func(item any) string { return keyOf(item, each, o.keys) }) {
		switch {
		case at.shape.is(variables):
			matchVariables(g, ours, liveOf)
		case len(g.ours) == 1 && len(g.live) == 1:
			liveOf[g.ours[0]] = g.live[0]
		default:
			// Items that are equal are paired first, which is cheap.
			for _, same := range split(g, ours, live, func(item any) string { return encode(item, each) }) {
				matchLeftovers(same, liveOf)
			}
			c.matchByTrial(leftovers(g, liveOf), ours, live, at, liveOf)
			matchLeftovers(g, liveOf)
		}
	}
	if len(o.keys) == 0 && !o.shared {
		// With nothing to identify items by, one that differs has been edited.
		matchLeftovers(all, liveOf)
	}
	return liveOf
}

func indexes(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}

// split divides a group by key, and drops live items whose key we do not have.
func split(g group, ours, live []any, key func(any) string) []group {
	groups := make([]group, 0, len(g.ours))
	byKey := make(map[string]int, len(g.ours))
	for _, i := range g.ours {
		k := key(ours[i])
		n, ok := byKey[k]
		if !ok {
			n, groups = len(groups), append(groups, group{})
			byKey[k] = n
		}
		groups[n].ours = append(groups[n].ours, i)
	}
	for _, l := range g.live {
		if n, ok := byKey[key(live[l])]; ok {
			groups[n].live = append(groups[n].live, l)
		}
	}
	return groups
}

// keyOf encodes the key fields of a map, or the whole of any other item.
func keyOf(item any, at place, keys []string) string {
	m := asMap(item)
	if m == nil {
		return encode(item, at)
	}
	encoded := string(tagMap)
	for _, key := range keys {
		v := m[key]
		if v == nil || v == "" {
			v = at.shape.child(key).impliedValue()
		}
		encoded += encode(v, at.field(key))
	}
	return encoded
}

// matchVariables pairs environment variables that share a name. It starts from the
// end, since the last one is the one that counts.
func matchVariables(g group, ours []any, liveOf []int) {
	final := ours[g.ours[len(g.ours)-1]]
	buildsOnEarlier := strings.Contains(asString(dig(final, "value")), "$(")
	for n, i := range g.ours {
		if l := n + len(g.live) - len(g.ours); l >= 0 {
			liveOf[i] = g.live[l]
		} else if n < len(g.ours)-1 && !buildsOnEarlier {
			liveOf[i] = shadowed
		}
	}
}

// leftovers returns the part of a group that is not yet paired.
func leftovers(g group, liveOf []int) group {
	var rest group
	taken := map[int]bool{}
	for _, i := range g.ours {
		if liveOf[i] == unmatched {
			rest.ours = append(rest.ours, i)
		} else {
			taken[liveOf[i]] = true
		}
	}
	for _, l := range g.live {
		if !taken[l] {
			rest.live = append(rest.live, l)
		}
	}
	return rest
}

// matchLeftovers pairs what is left of a group, in order.
func matchLeftovers(g group, liveOf []int) {
	rest := leftovers(g, liveOf)
	for n := range min(len(rest.ours), len(rest.live)) {
		liveOf[rest.ours[n]] = rest.live[n]
	}
}
