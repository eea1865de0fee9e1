// Package order puts targets in the order in which they start: by priority, and
// then by name, with cluster-2 before cluster-10.
package order

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
)

// Compare is natural order: runs of digits compare as numbers. Names that differ
// only in leading zeros fall back on byte order, which makes the order total.
func Compare(a, b string) int {
	for x, y := a, b; ; {
		i := 0
		for i+8 <= min(len(x), len(y)) && x[i:i+8] == y[i:i+8] {
			i += 8
		}
		for i < len(x) && i < len(y) && x[i] == y[i] {
			i++
		}
		endX, endY := endOfDigits(x, i), endOfDigits(y, i)
		if endX == endY && endX > i {
			return int(x[i]) - int(y[i]) // Numbers of one length compare as text.
		}
		start := startOfDigits(x, i)
		if endX == endY || endX == start || endY == start {
			// The names do not part within a number that both have.
			return cmp.Or(strings.Compare(x[i:], y[i:]), strings.Compare(a, b))
		}
		m, n := strings.TrimLeft(x[start:endX], "0"), strings.TrimLeft(y[start:endY], "0")
		if m != n {
			return cmp.Or(cmp.Compare(len(m), len(n)), strings.Compare(m, n))
		}
		x, y = x[endX:], y[endY:]
	}
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func endOfDigits(s string, i int) int {
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return i
}

func startOfDigits(s string, i int) int {
	for i > 0 && isDigit(s[i-1]) {
		i--
	}
	return i
}

// Sample counts names, and keeps the first five in natural order.
type Sample struct {
	Names []string
	Count int
}

// Add counts a name.
func (s *Sample) Add(name string) {
	const most = 5
	if s.Count++; s.Names == nil {
		s.Names = make([]string, 0, most)
	}
	i := len(s.Names) // Names mostly come in order.
	for i > 0 && Compare(name, s.Names[i-1]) < 0 {
		i--
	}
	if i == len(s.Names) && i < most {
		s.Names = append(s.Names, name)
	} else if i < most {
		s.Names = slices.Insert(s.Names[:min(len(s.Names), most-1)], i, name)
	}
}

// entry is a target in a queue.
type entry struct {
	// key stands in for the name in most comparisons. See abbreviate.
	key      uint64
	priority int32
	target   int32
}

// describer gives the name and the priority of a target.
type describer func(target int32) (name string, priority int32)

// First returns the first n targets, in order, in the memory of the list that it is
// given. It does not sort the rest, since a step starts few of the targets that wait.
func First(targets []int32, n int, describe func(target int32) (name string, priority int32)) []int32 {
	if n = min(n, len(targets)); n <= 0 {
		return nil
	}
	d, queue := describer(describe), make([]entry, 0, 64) // A short queue needs no allocation.
	queue = slices.Grow(queue, len(targets))[:len(targets)]
	shared := d.sharedPrefix(targets)
	for i, target := range targets {
		name, priority := describe(target)
		queue[i] = entry{abbreviate(name[shared:]), priority, target}
	}
	// Everything before low is among the first n, and nothing from high on is.
	// The depth limit keeps an unlucky order from making this quadratic.
	low, high := 0, len(queue)
	for depth := 2 * bits.Len(uint(high)); depth > 0 && low < n && n < high; depth-- {
		if pivot := low + d.partition(queue[low:high]); pivot < n {
			low = pivot + 1
		} else {
			high = pivot
		}
	}
	if low == n {
		high = n
	}
	slices.SortFunc(queue[:high], d.compare)
	for i, e := range queue[:n] {
		targets[i] = e.target
	}
	return targets[:n]
}

func (d describer) compare(a, b entry) int {
	switch {
	case a.priority != b.priority:
		return cmp.Compare(b.priority, a.priority)
	case a.key != b.key:
		return cmp.Compare(a.key, b.key)
	}
	x, _ := d(a.target)
	y, _ := d(b.target)
	return Compare(x, y)
}

// partition moves the middle entry to its final place, which it returns.
func (d describer) partition(queue []entry) int {
	last, place := len(queue)-1, 0
	queue[last/2], queue[last] = queue[last], queue[last/2]
	pivot := queue[last]
	for i, e := range queue[:last] {
		before := e.key < pivot.key // Most comparisons need no more than this.
		if e.priority != pivot.priority || e.key == pivot.key {
			before = d.compare(e, pivot) < 0
		}
		if before {
			queue[i], queue[place] = queue[place], e
			place++
		}
	}
	queue[place], queue[last] = queue[last], queue[place]
	return place
}

// sharedPrefix returns how many bytes at the start of the names have no bearing
// on their order.
func (d describer) sharedPrefix(targets []int32) int {
	prefix, _ := d(targets[0])
	for _, target := range targets[1:] {
		for name, _ := d(target); !strings.HasPrefix(name, prefix); {
			prefix = prefix[:len(prefix)-1]
		}
	}
	// A number may go on past the prefix, so it is read whole, but for its padding.
	n := startOfDigits(prefix, len(prefix))
	for strings.HasPrefix(prefix[n:], "00") {
		n++
	}
	return n
}

// abbreviate returns a key for the start of a name: its first bytes, and the value
// of the first number among them. Keys that differ are in the order of Compare.
func abbreviate(name string) (key uint64) {
	// A byte counts for unit, which shrinks by a byte each time.
	for unit := uint64(1) << 56; name != "" && unit != 0; name, unit = name[1:], unit>>8 {
		if isDigit(name[0]) {
			// Against any other byte, all digits compare alike.
			return key + '0'*unit + leadingNumber(name, unit-1)
		}
		key += uint64(name[0]) * unit
	}
	return key
}

// leadingNumber returns the number that a name starts with, or most if that is less.
func leadingNumber(name string, most uint64) (number uint64) {
	for _, c := range []byte(name) {
		if !isDigit(c) || number >= most {
			break
		}
		number = number*10 + uint64(c-'0')
	}
	return min(number, most)
}
