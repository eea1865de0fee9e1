package diff

import (
	"slices"
)

// The work of pairing the items of one list is bounded. Considering a candidate
// costs 1, and comparing it in full costs trialCost.
const (
	trialCost = 20
	maxWork   = 1_000_000 * trialCost
)

// matchByTrial pairs as many of our items as it can with live items that show no drift from
// them. A live item with defaults filled in may match several of ours. So to pair one item, it
// may have to undo an earlier pair and find that item another partner. This is bipartite
// matching by augmenting paths.
//
// A live item can match one of ours only if it has all the leaves of ours, so only such
// items are compared in full.
func (c *comparison) matchByTrial(g group, ours, live []any, at place, liveOf []int) {
	if len(g.ours) == 0 || len(g.live) == 0 {
		return
	}
	// holders lists the live items that have each leaf, in rising order.
	each, holders := at.item(pastEnd), map[leaf][]int{}
	for _, l := range g.live {
		c.visitLeaves(live[l], each, "", func(x leaf) {
			if list := holders[x]; len(list) == 0 || list[len(list)-1] != l {
				holders[x] = append(list, l)
			}
		})
	}
	// needs has, for each of our items, the lists that its partner must be in, the shortest first.
	needs := map[int][][]int{}
	ourOf, triedIn := map[int]int{}, map[int]int{}
	work, round, next := 0, 0, 0
	var pair func(i int) bool
	pair = func(i int) bool {
		// Start where the item would be had the order been kept, and wrap round.
		candidates := needs[i][0]
		first, _ := slices.BinarySearch(candidates, next)
		for offset := range candidates {
			l := candidates[(first+offset)%len(candidates)]
			if work++; work > maxWork {
				return false
			}
			if triedIn[l] == round || !inAll(needs[i][1:], l) {
				continue
			}
			if work += trialCost; c.differs(ours[i], live[l], nil, at.item(l)) {
				continue
			}
			triedIn[l] = round
			if rival, taken := ourOf[l]; !taken || pair(rival) {
				ourOf[l], liveOf[i], next = i, l, l+1
				return true
			}
		}
		return false
	}
	for _, i := range g.ours {
		needs[i], round = [][]int{g.live}, round+1
		c.visitLeaves(ours[i], each, "", func(x leaf) { needs[i] = append(needs[i], holders[x]) })
		// Equally short lists may come in any order: the items in all are the same.
		slices.SortFunc(needs[i], func(a, b []int) int { return len(a) - len(b) })
		pair(i)
	}
	// What is ignored may differ from item to item, which the leaves cannot show.
	for _, i := range g.ours {
		if liveOf[i] == unmatched && (len(c.ignored.managers) > 0 || at.ignoresBelow) {
			needs[i], round = [][]int{g.live}, round+1
			pair(i)
		}
	}
	if work > maxWork {
		c.fail(at.problem("has too many differing items that nothing tells apart; declare the list's keys in the policy, or ignore it"))
	}
}

// inAll reports whether each of the sorted lists holds n.
func inAll(lists [][]int, n int) bool {
	return !slices.ContainsFunc(lists, func(list []int) bool {
		_, found := slices.BinarySearch(list, n)
		return !found
	})
}

// leaf is a scalar in a list's item, and the key that it is under. That is never a list's
// index, so a leaf stays the same when a list inside the item is reordered.
type leaf struct {
	key   string
	value any
}

// visitLeaves visits the leaves of v. It skips those that a live item may satisfy
// without having them, such as a zero that the server drops.
func (c *comparison) visitLeaves(v any, at place, key string, visit func(leaf)) {
	if at.ignored {
		return
	}
	switch v := c.plain(v, at).(type) {
	case nil:
	case map[string]any:
		for key, value := range v {
			c.visitLeaves(value, at.field(key), key, visit)
		}
	case []any:
		// A variable that a later one overrides need not be there.
		for i := 0; i < len(v) && !at.shape.is(variables); i++ {
			c.visitLeaves(v[i], at.item(pastEnd), key, visit)
		}
	default:
		value := canonical(v, at)
		if value != at.shape.impliedValue() && (at.shape == nil || !isZero(value)) {
			visit(leaf{key, value})
		}
	}
}
