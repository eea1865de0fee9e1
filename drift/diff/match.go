package diff

import (
	"errors"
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
	var e encoder
	each := at.item(pastEnd)
	for _, g := range split(all, ours, live, func(item any) []byte { return c.key(&e, item, each, o.keys) }) {
		switch {
		case at.shape.is(variables):
			matchVariables(g, ours, liveOf)
		case len(g.ours) == 1 && len(g.live) == 1:
			liveOf[g.ours[0]] = g.live[0]
		default:
			c.matchByContent(g, ours, live, at, liveOf)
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
func split(g group, ours, live []any, key func(any) []byte) []group {
	groups := make([]group, 0, len(g.ours))
	byKey := make(map[string]int, len(g.ours))
	for _, i := range g.ours {
		k := key(ours[i])
		n, ok := byKey[string(k)]
		if !ok {
			n, groups = len(groups), append(groups, group{})
			byKey[string(k)] = n
		}
		groups[n].ours = append(groups[n].ours, i)
	}
	for _, l := range g.live {
		if n, ok := byKey[string(key(live[l]))]; ok {
			groups[n].live = append(groups[n].live, l)
		}
	}
	return groups
}

// key encodes the key fields of a map, or the whole of any other item. The
// result is good until the encoder's next use.
func (c *comparison) key(e *encoder, item any, at place, keys []string) []byte {
	e.buf = e.buf[:0]
	m := asMap(item)
	if m == nil {
		c.fail(e.value(item, at, len(c.path)+1))
		return e.buf
	}
	e.buf = append(e.buf, tagMap)
	for _, key := range keys {
		v := m[key]
		if v == nil || v == "" {
			v = at.shape.child(key).impliedValue()
		}
		c.fail(e.value(v, at.field(key), len(c.path)+2))
	}
	return e.buf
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

// The work of pairing the items of one list is bounded. Considering a candidate
// costs 1, and comparing it in full costs trialCost.
const (
	trialCost = 20
	maxWork   = 1_000_000 * trialCost
)

var errTooMuchWork = errors.New("has too many differing items that nothing tells apart; declare the list's keys in the policy, or ignore it")

// matchByContent pairs as many of our items as it can with live items that show no
// drift from them. It first pairs those that are equal, which is cheap.
func (c *comparison) matchByContent(g group, ours, live []any, at place, liveOf []int) {
	var e encoder
	each := at.item(pastEnd)
	for _, same := range split(g, ours, live, func(item any) []byte {
		e.buf = e.buf[:0]
		c.fail(e.value(item, each, len(c.path)+1))
		return e.buf
	}) {
		matchLeftovers(same, liveOf)
	}

	if rest := leftovers(g, liveOf); len(rest.ours) > 0 && len(rest.live) > 0 {
		c.matchByTrial(rest, ours, live, at, liveOf)
	}
}

// matchByTrial pairs items that are not equal, by comparing them. A live item with
// defaults filled in may match several of ours. So to pair one item, it may have to
// undo an earlier pair and find that item another partner. This is bipartite
// matching by augmenting paths.
//
// n is an index into g.ours, and m one into g.live. holder[m] is the n that m is
// paired with.
func (c *comparison) matchByTrial(g group, ours, live []any, at place, liveOf []int) {
	each, items := at.item(pastEnd), make([]any, len(g.live))
	for m, l := range g.live {
		items[m] = live[l]
	}
	index := indexLeaves(items, each)
	needs := make([]holderLists, len(g.ours))
	holder := slices.Repeat([]int{unmatched}, len(g.live))
	triedIn := make([]int, len(g.live))
	work, round, next := 0, 0, 0
	var pair func(n int) bool
	pair = func(n int) bool {
		// Start where the item would be had the order been kept.
		for m, possible := range needs[n].candidates(next) {
			if work++; work > maxWork {
				return false
			}
			if !possible || triedIn[m] == round {
				continue
			}
			i, l := g.ours[n], g.live[m]
			if work += trialCost; c.differs(func() { c.item(l, ours[i], live[l], nil, at) }) {
				continue
			}
			if triedIn[m] = round; holder[m] == unmatched || pair(holder[m]) {
				holder[m], liveOf[i], next = n, l, m+1
				return true
			}
		}
		return false
	}
	pairAll := func(needsOf func(item any) holderLists) {
		for n, i := range g.ours {
			if liveOf[i] == unmatched && work <= maxWork {
				needs[n], round = needsOf(ours[i]), round+1
				pair(n)
			}
		}
	}
	pairAll(func(item any) holderLists { return index.needs(item, each) })
	if len(c.owners.managers) > 0 || at.ignoresBelow() {
		// What is ignored may differ from item to item, which the index cannot know.
		pairAll(func(any) holderLists { return holderLists{index.all} })
	}
	if work > maxWork {
		c.fail(errTooMuchWork)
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
