// Package nameindex finds the place of a name in a list. Every rollout step indexes
// the whole fleet, and a Go map would cost more than all the rest of the step.
package nameindex

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"

	"github.com/settle/settle/rollout/internal/slab"
)

// MaxNames is the most names in an index. It is also the mask of a slot's place.
const MaxNames = 1<<20 - 1

// List is what an index is of.
type List interface{ NameAt(place int) string }

// Index is an open-addressed hash table that is at most half full.
type Index struct {
	list List
	// A slot is 0 if it is empty. Otherwise it holds a place plus one, under a part of
	// the name's hash, which spares most comparisons of names.
	slots []uint32
}

// New returns an empty index for a list of n names.
func New(n int, memory *slab.Slab[uint32], list List) Index {
	return Index{list: list, slots: memory.Make(2 << bits.Len(uint(n)))}
}

// Add indexes the name at a place. It refuses a duplicate, and invalid UTF-8.
func (x *Index) Add(name string, place int) bool {
	hash, ascii := hashOf(name)
	slot := &x.slots[hash&uint64(len(x.slots)-1)]
	if *slot != 0 || !ascii {
		if slot = x.probe(name, hash); *slot != 0 || !ascii && !utf8.ValidString(name) {
			return false
		}
	}
	*slot = tagOf(hash) | uint32(place+1)
	return true
}

// Find returns the place of a name, or -1.
func (x *Index) Find(name string) int {
	hash, _ := hashOf(name)
	return int(*x.probe(name, hash)&MaxNames) - 1
}

// probe returns the slot that holds the name, or the empty one where it belongs.
func (x *Index) probe(name string, hash uint64) *uint32 {
	for tag := tagOf(hash); ; hash++ {
		slot := &x.slots[hash&uint64(len(x.slots)-1)]
		if *slot == 0 || *slot&^MaxNames == tag && x.list.NameAt(int(*slot&MaxNames)-1) == name {
			return slot
		}
	}
}

func tagOf(hash uint64) uint32 { return uint32(hash>>32) &^ MaxNames }

// hashOf takes eight bytes at a time, and notes on the way whether all are ASCII. No
// answer depends on the hash.
func hashOf(name string) (hash uint64, ascii bool) {
	var first, last, between uint64
	if hash = uint64(len(name)); len(name) < 8 {
		for _, c := range []byte(name) {
			last = last<<8 | uint64(c)
		}
	} else {
		first, last = word(name), word(name[len(name)-8:])
		for i := 8; i+8 < len(name); i += 8 {
			next := word(name[i:])
			hash, between = mix(hash, next), between|next
		}
	}
	return mix(hash^first, last), (first|between|last)&0x8080808080808080 == 0
}

// word returns the first eight bytes of s, which the compiler loads at once.
func word(s string) uint64 { return binary.LittleEndian.Uint64([]byte(s[:8])) }

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0x9e3779b97f4a7c15, b^0xc2b2ae3d27d4eb4f)
	return high ^ low
}
