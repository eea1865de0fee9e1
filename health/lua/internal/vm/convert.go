package vm

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	glua "github.com/yuin/gopher-lua"

	"github.com/settle/settle/internal/object"
)

// MaxDepth is how deep tables may be nested when they are converted.
const MaxDepth = 1000

// pending is a table that has not been filled from its source yet. Most scripts
// read a few fields of a large object, so a map or a list is converted only when
// an instruction or a library function is about to look inside it.
//
// A pending is stored as the metatable of its own table. That marks the table, and
// does nothing else, since gopher-lua ignores a metatable that is not a table. Code
// that reads a table directly must call [Machine.Load] first.
type pending struct {
	table  glua.LTable
	source object.Value
	depth  int
	// keys lists each key that the table has ever had. It stops growing once it has more
	// than reusedKeys, and the table is then not reused.
	keys []string
}

func (*pending) String() string        { return "pending" }
func (*pending) Type() glua.LValueType { return glua.LTUserData }

// Convert returns the script's own copy of a value that is inside depth others.
func (m *Machine) Convert(v object.Value, depth int) glua.LValue {
	if v.IsMap() || v.IsList() {
		if depth >= MaxDepth {
			m.Stop(fmt.Sprintf("the object is nested more than %d deep", MaxDepth))
		}
		p := m.newPending()
		p.source, p.depth = v, depth
		return &p.table
	}
	switch scalar := m.read(v).(type) {
	case string:
		m.longest = max(m.longest, len(scalar))
		return glua.LString(scalar)
	case bool:
		return glua.LBool(scalar)
	case int64:
		return glua.LNumber(scalar)
	case float64:
		return glua.LNumber(scalar)
	case json.Number:
		return glua.LVAsNumber(glua.LString(scalar))
	}
	return glua.LNil
}

// Making tables is most of what a short script costs, so a machine reuses its
// first few pending ones. A reused table remembers the order of its earlier keys,
// but no script can see that, because Load builds a new table before any traversal.
const (
	reusedTables = 8
	reusedKeys   = 8
)

func (m *Machine) newPending() *pending {
	var p *pending
	if m.pendingCount < reusedTables {
		p = &m.reusable[m.pendingCount]
		m.pendingCount++
	} else {
		p = &pending{}
	}
	if p.table.Metatable == nil {
		p.table = *m.NewTable(0, 0)
		p.table.Metatable = p
	}
	return p
}

// forget empties the table for reuse, so that it keeps nothing of the last object.
func (p *pending) forget() {
	if p.table.Metatable != p || len(p.keys) > reusedKeys {
		*p = pending{}
	}
	p.source = object.Value{}
	for _, key := range p.keys {
		p.table.RawSetString(key, glua.LNil)
	}
}

func (m *Machine) read(v object.Value) any {
	raw, err := v.Unstructured()
	if err != nil {
		m.Stop("the object cannot be read: " + err.Error())
	}
	return raw
}

// loadKey makes table[key] ready to be read.
func (m *Machine) loadKey(table *glua.LTable, key glua.LValue) {
	p, ok := table.Metatable.(*pending)
	if !ok {
		return
	}
	name, ok := key.(glua.LString)
	if !ok || p.source.IsList() {
		m.Load(table)
		return
	}
	if table.RawGetString(string(name)) != glua.LNil {
		return
	}
	if value := m.Convert(p.source.Get(string(name)), p.depth+1); value != glua.LNil {
		table.RawSetString(string(name), value)
		if len(p.keys) <= reusedKeys && !slices.Contains(p.keys, string(name)) {
			p.keys = append(p.keys, string(name))
		}
	}
}

// Load makes an ordinary table of a pending one. The tables in it stay pending.
func (m *Machine) Load(table *glua.LTable) {
	p, ok := table.Metatable.(*pending)
	if !ok {
		return
	}
	if p.source.IsList() {
		m.Step(p.source.Len() / valuesPerStep)
		*table = *m.NewTable(p.source.Len(), 0)
		for item := range p.source.Items() {
			table.Append(m.Convert(item, p.depth+1)) // Append skips a null.
		}
		return
	}
	fields, _ := m.read(p.source).(map[string]any)
	m.Step(len(fields))
	// pairs follows the order of insertion, so start again, and keep the values
	// that the script may already hold.
	full := m.NewTable(0, len(fields))
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value := table.RawGetString(name)
		if value == glua.LNil {
			value = m.Convert(p.source.Get(name), p.depth+1)
		}
		full.RawSetString(name, value)
	}
	*table = *full
}
