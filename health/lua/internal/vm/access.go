package vm

import (
	"math"

	glua "github.com/yuin/gopher-lua"
)

// gaps records the empty slots and deleted keys of a table. gopher-lua never frees
// those, and walks over them to find a length or the next key. So a table that looks
// small can be slow, and the script is charged for that.
type gaps struct {
	extent  int         // no empty slot is beyond this index
	deleted int         // the steps that it takes to pass the deleted keys
	cursor  glua.LValue // the key that next gave last
}

func (m *Machine) gapsOf(table *glua.LTable) *gaps {
	g := m.gaps[table]
	if g == nil {
		m.Allocate(KeyBytes)
		if m.gaps == nil {
			m.gaps = map[*glua.LTable]*gaps{}
		}
		g = &gaps{}
		m.gaps[table] = g
	}
	return g
}

// extend notes that the table may have empty slots up to the given index.
func (m *Machine) extend(table *glua.LTable, index int) {
	g := m.gapsOf(table)
	g.extent = max(g.extent, index)
}

// extent returns the index beyond which the table has no empty slot.
func (m *Machine) extent(table *glua.LTable) int {
	if g := m.gaps[table]; g != nil {
		return g.extent
	}
	return 0
}

// length returns the table's length, and charges for finding it.
func (m *Machine) length(table *glua.LTable) int {
	m.Load(table)
	n := table.Len()
	m.Step(max(m.extent(table)-n, 0) / skippedPerStep)
	return n
}

// slots returns at least the number of slots in the table, empty ones included.
func (m *Machine) slots(table *glua.LTable) int { return max(m.length(table), m.extent(table)) }

// Next returns the entry after key, or the first one for nil. A list's items come
// first, in order, and then the other keys in the order in which they were added. A
// traversal is charged for the table's gaps once, when it starts or jumps.
func (m *Machine) Next(table *glua.LTable, key glua.LValue) (nextKey, value glua.LValue) {
	m.Load(table)
	nextKey, value = table.Next(key)
	m.Step(1 + (StringLength(key)+StringLength(nextKey))/hashedPerStep)
	if g := m.gaps[table]; g != nil {
		if key == glua.LNil || key != g.cursor {
			m.Step(g.extent/skippedPerStep + g.deleted)
		}
		g.cursor = nextKey
	}
	return nextKey, value
}

// RawField returns v[name], or nil if v is not a table.
func (m *Machine) RawField(v glua.LValue, name string) glua.LValue {
	table, ok := v.(*glua.LTable)
	if !ok {
		return glua.LNil
	}
	m.loadKey(table, glua.LString(name))
	return table.RawGetString(name)
}

// beforeGet prepares and charges for reading container[key], through any chain
// of __index tables.
func (m *Machine) beforeGet(container, key glua.LValue) {
	hashing := StringLength(key) / hashedPerStep
	for hop := range glua.MaxTableGetLoop {
		m.Step(min(hop, 2) + hashing)
		table, ok := container.(*glua.LTable)
		if !ok {
			// Indexing a string reads its methods, which the script may have changed.
			if container.Type() != glua.LTString || m.modules["string"] == nil {
				return
			}
			container = m.modules["string"]
			continue
		}
		m.loadKey(table, key)
		meta, ok := table.Metatable.(*glua.LTable)
		if !ok || table.RawGet(key) != glua.LNil {
			return
		}
		container = meta.RawGetString("__index")
	}
}

// beforeSet prepares and charges for container[key] = value, through any chain
// of __newindex tables.
func (m *Machine) beforeSet(container, key, value glua.LValue) {
	for hop := range glua.MaxTableGetLoop {
		m.Step(min(hop, 2) + StringLength(key)/hashedPerStep)
		table, ok := container.(*glua.LTable)
		if !ok {
			return
		}
		m.Load(table)
		container = glua.LNil
		if meta, ok := table.Metatable.(*glua.LTable); ok && table.RawGet(key) == glua.LNil {
			container = meta.RawGetString("__newindex")
		}
		if container == glua.LNil {
			m.beforeRawSet(table, key, value)
			return
		}
	}
}

func (m *Machine) beforeRawSet(table *glua.LTable, key, value glua.LValue) {
	exists := table.RawGet(key) != glua.LNil
	index, isItem := arrayIndex(key)
	switch {
	case isItem && !exists:
		if index <= m.extent(table) {
			return
		}
		// gopher-lua makes a slot for every index below this one.
		slots := m.slots(table)
		skipped := max(index-slots-1, 0)
		m.Step(skipped / skippedPerStep)
		m.Allocate(ItemBytes + Product(skipped, SlotBytes))
		if slots == 0 {
			m.Allocate(TableBytes)
			m.reserve(table, index)
		}
		if value == glua.LNil || skipped > 0 {
			m.extend(table, index)
		}
	case isItem && value == glua.LNil:
		m.extend(table, index)
	case !exists:
		m.Allocate(KeyBytes)
	case value == glua.LNil:
		m.gapsOf(table).deleted += 1 + StringLength(key)/hashedPerStep
	}
}

// reserve gives an empty table room for a far index at once. Growing to it slot
// by slot would leave four times its size as garbage.
func (m *Machine) reserve(table *glua.LTable, slots int) {
	if slots <= slotsPerStep || m.gaps[table] != nil {
		return
	}
	if key, _ := table.Next(glua.LNil); key == glua.LNil {
		metatable := table.Metatable
		*table = *m.NewTable(slots, 0)
		table.Metatable = metatable
	}
}

// arrayIndex reports whether gopher-lua keeps the key in a table's array.
func arrayIndex(key glua.LValue) (int, bool) {
	n, ok := key.(glua.LNumber)
	if f := float64(n); !ok || f < 1 || f >= float64(glua.MaxArrayIndex) || f != math.Trunc(f) {
		return 0, false
	}
	return int(n), true
}
