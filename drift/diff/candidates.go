package diff

import (
	"iter"
	"slices"
)

// leaf is a scalar in a list's item, and the keys that lead to it. List indexes
// are left out, so it stays the same when a list inside the item is reordered.
type leaf struct {
	path  int
	value any
}

// leafIndex speeds up the pairing of list items that have no keys. A live item can
// match one of ours only if it has all the leaves of ours, so only such items are
// compared in full.
type leafIndex struct {
	// paths numbers each path, by its parent's number and its last key.
	paths map[pathKey]int
	// holders lists the items that have each leaf, in rising order.
	holders map[leaf][]int
	all     []int
}

type pathKey struct {
	parent int
	key    string
}

func indexLeaves(live []any, at place) leafIndex {
	x := leafIndex{map[pathKey]int{}, map[leaf][]int{}, indexes(len(live))}
	for n, item := range live {
		x.walk(item, at, 0, 0, func(l leaf) {
			if list := x.holders[l]; len(list) == 0 || list[len(list)-1] != n {
				x.holders[l] = append(list, n)
			}
		})
	}
	return x
}

// walk visits the leaves of v. It skips those that a live item may satisfy
// without having them, such as a zero that the server drops.
func (x leafIndex) walk(v any, at place, path, depth int, visit func(leaf)) {
	if at.ignored || depth >= maxDepth {
		return
	}
	switch v, _ := plain(v); v := v.(type) {
	case nil:
	case map[string]any:
		for key, value := range v {
			n, known := x.paths[pathKey{path, key}]
			if !known {
				n = len(x.paths) + 1
				x.paths[pathKey{path, key}] = n
			}
			x.walk(value, at.field(key), n, depth+1, visit)
		}
	case []any:
		// A variable that a later one overrides need not be there.
		for i := 0; i < len(v) && !at.shape.is(variables); i++ {
			x.walk(v[i], at.item(pastEnd), path, depth+1, visit)
		}
	default:
		value := canonical(v, at)
		if value != at.shape.impliedValue() && (at.shape == nil || !isZero(value)) {
			visit(leaf{path, value})
		}
	}
}

// needs returns, for each leaf of one of our items, the live items that have it. The
// shortest list comes first.
func (x leafIndex) needs(item any, at place) holderLists {
	lists := holderLists{x.all}
	x.walk(item, at, 0, 0, func(l leaf) { lists = append(lists, x.holders[l]) })
	// Equally short lists may come in any order: the items in all are the same.
	slices.SortFunc(lists, func(a, b []int) int { return len(a) - len(b) })
	return lists
}

type holderLists [][]int

// candidates visits the live items in the shortest list, beginning at start and
// wrapping round. With each, it yields whether the item is in all the other lists
// too.
func (lists holderLists) candidates(start int) iter.Seq2[int, bool] {
	return func(yield func(int, bool) bool) {
		first, _ := slices.BinarySearch(lists[0], start)
		for offset := range lists[0] {
			n := lists[0][(first+offset)%len(lists[0])]
			lacking := slices.ContainsFunc(lists[1:], func(list []int) bool {
				_, found := slices.BinarySearch(list, n)
				return !found
			})
			if !yield(n, !lacking) {
				return
			}
		}
	}
}
