package vm

import (
	"math/bits"
	"strings"

	glua "github.com/yuin/gopher-lua"
)

func tableModule() Functions {
	measure := func(m *Machine) { m.length(m.Table(1)) }
	return Functions{
		"concat": (*Machine).concat,
		"getn":   stock("table", "getn", measure),
		"insert": stock("table", "insert", (*Machine).beforeInsert),
		"maxn":   stock("table", "maxn", measure),
		"remove": stock("table", "remove", (*Machine).beforeRemove),
		"sort":   stock("table", "sort", (*Machine).beforeSort),
	}
}

func (m *Machine) concat() int {
	table, separator := m.Table(1), m.State.OptString(2, "")
	length := m.length(table)
	first, last := m.State.OptInt(3, 1), min(m.State.OptInt(4, length), length)
	if m.State.GetTop() == 3 && (first < 1 || first > length) {
		return m.Push(glua.LString(""))
	}
	first = max(min(first, length), 1)
	if first == last && glua.LVCanConvToString(table.RawGetInt(first)) {
		return m.Push(table.RawGetInt(first)) // In gopher-lua a lone number stays one.
	}
	var parts []string
	for i := first; i <= last; i++ {
		item := table.RawGetInt(i)
		if !glua.LVCanConvToString(item) {
			m.State.RaiseError("invalid value (%s) at index %d in table for concat", item.Type(), i)
		}
		if m.Step(2); item.Type() == glua.LTNumber {
			m.Step(4)
		}
		parts = append(parts, item.String())
	}
	return m.PushJoined(parts, separator)
}

// PushJoined returns the parts as one string.
func (m *Machine) PushJoined(parts []string, separator string) int {
	total := Product(len(parts)-1, len(separator))
	for _, part := range parts {
		total += len(part)
		m.CheckString(total)
	}
	m.AllocateString(total)
	return m.Push(glua.LString(strings.Join(parts, separator)))
}

func (m *Machine) beforeInsert() {
	table := m.Table(1)
	slots := m.slots(table)
	if m.Allocate(ItemBytes); slots == 0 {
		m.Allocate(TableBytes)
	}
	if m.State.GetTop() < 3 {
		return
	}
	index, value := m.State.CheckInt(2), m.State.Get(3)
	if index < 1 || index > slots {
		m.beforeRawSet(table, glua.LNumber(index), value)
		return
	}
	m.Step((slots - index) / slotsPerStep)
	if value == glua.LNil || m.gaps[table] != nil {
		m.extend(table, slots+1)
	}
}

func (m *Machine) beforeRemove() {
	table := m.Table(1)
	if m.State.GetTop() > 1 {
		if index := m.State.CheckInt(2); index > 0 {
			m.Step(max(m.slots(table)-index, 0) / slotsPerStep)
		}
	}
}

// beforeSort charges for comparing each item about log n times. A comparison
// function pays for its own instructions besides.
func (m *Machine) beforeSort() {
	table := m.Table(1)
	slots := m.slots(table)
	rounds := bits.Len(uint(slots))
	m.Step(Product(slots, rounds))
	if m.State.GetTop() == 1 {
		for i := range slots {
			m.Step(Product(StringLength(table.RawGetInt(i+1))/ScannedPerStep, rounds))
		}
	}
	if slots > slotsPerStep && m.gaps[table] != nil {
		m.extend(table, slots) // The empty slots may move to the end.
	}
}
