package vm

import (
	"fmt"

	glua "github.com/yuin/gopher-lua"
)

func baseFunctions() Functions {
	base := func(name string, before func(*Machine)) Function { return stock("_G", name, before) }
	hashKey := func(m *Machine) { m.Step(StringLength(m.State.Get(2)) / hashedPerStep) }
	nextItem, nextEntry := Function((*Machine).nextItem).value(), Function((*Machine).nextEntry).value()
	return Functions{
		"assert":       base("assert", func(m *Machine) { m.ownError = !m.State.ToBool(1) }),
		"error":        base("error", func(m *Machine) { m.ownError = true }),
		"getmetatable": (*Machine).getmetatable,
		"ipairs":       func(m *Machine) int { return m.Push(nextItem, m.Table(1), glua.LNumber(0)) },
		"next":         (*Machine).nextEntry,
		"pairs":        func(m *Machine) int { return m.Push(nextEntry, m.Table(1), glua.LNil) },
		"pcall":        (*Machine).pcall,
		"print":        func(*Machine) int { return 0 },
		"rawequal":     base("rawequal", hashKey),
		"rawget":       base("rawget", func(m *Machine) { hashKey(m); m.Table(1) }),
		"rawset":       base("rawset", func(m *Machine) { hashKey(m); m.beforeRawSet(m.Table(1), m.State.Get(2), m.State.Get(3)) }),
		"require":      (*Machine).require,
		"select":       base("select", nil),
		"setmetatable": base("setmetatable", (*Machine).beforeSetMetatable),
		"tonumber":     base("tonumber", func(m *Machine) { m.meterNumber(m.State.Get(1)) }),
		"tostring":     (*Machine).tostring,
		"type":         base("type", nil),
		"unpack":       base("unpack", (*Machine).beforeUnpack),
		"xpcall":       (*Machine).xpcall,
	}
}

func (m *Machine) nextItem() int {
	table, index := m.Table(1), m.State.CheckInt(2)+1
	if item := table.RawGetInt(index); item != glua.LNil {
		return m.Push(glua.LNumber(index), item)
	}
	return 0
}

func (m *Machine) nextEntry() int {
	key, value := m.Next(m.State.CheckTable(1), m.State.Get(2))
	if key == glua.LNil {
		return m.Push(glua.LNil)
	}
	return m.Push(key, value)
}

func (m *Machine) beforeUnpack() {
	length := m.length(m.Table(1))
	count := float64(m.State.OptInt(3, length)) - float64(m.State.OptInt(2, 1))
	if count >= maxRegisters {
		m.State.RaiseError("too many results to unpack")
	}
	m.Step(int(max(count, 0)) / valuesPerStep)
}

// beforeSetMetatable insists on a table. For any other value, gopher-lua would
// set the metatable of its whole type, and that outlives an evaluation.
func (m *Machine) beforeSetMetatable() {
	m.Table(1)
	if meta, ok := m.State.Get(2).(*glua.LTable); ok {
		m.Load(meta)
	}
	m.metatables = true
}

// getmetatable hides the metatable of strings, which outlives an evaluation.
func (m *Machine) getmetatable() int {
	if m.State.CheckAny(1).Type() != glua.LTTable {
		return m.Push(glua.LNil)
	}
	return m.Push(m.State.GetMetatable(m.Table(1)))
}

func (m *Machine) tostring() int {
	v := m.State.CheckAny(1)
	if custom, ok := m.State.GetMetaField(v, "__tostring").(*glua.LFunction); ok {
		return m.Push(m.Call(custom, v))
	}
	if v.Type() == glua.LTString {
		return m.Push(v)
	}
	m.Step(4)
	return m.PushNew(m.withoutIdentity(v).String())
}

// withoutIdentity replaces a table or a function with a name like the one that
// Lua prints, but counted from 1 where Lua has an address.
func (m *Machine) withoutIdentity(v glua.LValue) glua.LValue {
	if v.Type() != glua.LTTable && v.Type() != glua.LTFunction {
		return v
	}
	if m.names[v] == 0 {
		m.Allocate(KeyBytes)
		if m.names == nil {
			m.names = map[glua.LValue]int{}
		}
		m.names[v] = len(m.names) + 1
	}
	return glua.LString(fmt.Sprintf("%s: 0x%08x", v.Type(), m.names[v]))
}

func mathModule() Functions {
	module := Functions{}
	for _, name := range []string{
		"abs", "acos", "asin", "atan", "atan2", "ceil", "cos", "cosh", "deg", "exp", "floor", "frexp", "ldexp",
		"log", "log10", "max", "min", "modf", "pow", "rad", "sin", "sinh", "sqrt", "tan", "tanh",
	} {
		module[name] = stock("math", name, func(m *Machine) {
			for argument := range m.State.GetTop() {
				m.meterNumber(m.State.Get(argument + 1))
			}
		})
	}
	for _, name := range []string{"fmod", "mod"} {
		module[name] = stock("math", name, func(m *Machine) { m.meterModulo(m.State.Get(1), m.State.Get(2)) })
	}
	return module
}
