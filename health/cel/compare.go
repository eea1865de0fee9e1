package cel

import (
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// This file has CEL's comparisons. Their work depends on both operands, and is
// often far less than the size of either.

const comparisonsPerUnit = 4

func (m *meter) equal(a, b ref.Val) ref.Val {
	// Lists or maps of different sizes are not looked into.
	if length(a) == length(b) {
		searched(m, a)
	}
	return types.Equal(a, b)
}

func (m *meter) notEqual(a, b ref.Val) ref.Val { return types.Bool(m.equal(a, b) != types.True) }

// in looks a key up in a map, or compares a value with each item of a list.
func (m *meter) in(v, container ref.Val) ref.Val {
	units := m.chargeWhole(v, searchedPerUnit)
	switch container := container.(type) {
	case traits.Mapper:
		return container.Contains(v)
	case traits.Lister:
		m.spend(units * length(container) / comparisonsPerUnit)
		return container.Contains(v)
	default:
		return types.NoSuchOverloadErr()
	}
}

// anyItem reports whether the test "item in list" gives want for any of items.
func (m *meter) anyItem(items, list ref.Val, want types.Bool) ref.Val {
	each, isList := items.(traits.Lister)
	if _, alsoList := list.(traits.Lister); !isList || !alsoList {
		return types.NoSuchOverloadErr()
	}
	for item := range elements(each) {
		if m.in(item, list) == want {
			return types.True
		}
	}
	return types.False
}

func (m *meter) setsIntersect(a, b ref.Val) ref.Val { return m.anyItem(a, b, types.True) }

func (m *meter) setContains(set, subset ref.Val) ref.Val {
	lacks := m.anyItem(subset, set, types.False)
	if lacks, ok := lacks.(types.Bool); ok {
		return !lacks
	}
	return lacks
}

func (m *meter) setsEquivalent(a, b ref.Val) ref.Val {
	if contains := m.setContains(a, b); contains != types.True {
		return contains
	}
	return m.setContains(b, a)
}

// length is the size of a list or a map, and 0 for anything else.
func length(v ref.Val) int64 {
	switch v.(type) {
	case traits.Lister, traits.Mapper:
		n, _ := v.(traits.Sizer).Size().(types.Int)
		return int64(n)
	default:
		return 0
	}
}
