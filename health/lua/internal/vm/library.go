package vm

import (
	"maps"
	"slices"
	"strings"
	"sync"

	glua "github.com/yuin/gopher-lua"

	"github.com/settle/settle/internal/text"
)

// Function is a library function. It finds its arguments on the stack, pushes its
// results and returns how many there are. It must charge for any work that depends
// on their size. If one call could do harm, it must charge before doing the work.
type Function func(*Machine) int

// Functions holds functions by name.
type Functions map[string]Function

// Library is the globals and modules that scripts are given. Every machine shares
// it. That is safe, because a script cannot change a function, and gets its own copy
// of each module's table.
type Library struct {
	globals       map[string]glua.LValue
	modules       map[string][]member
	stringMethods *glua.LTable
}

type member struct {
	name  string
	value glua.LValue
}

// NewLibrary returns the safe part of Lua's standard library, with more globals and modules.
func NewLibrary(globals Functions, modules map[string]Functions) *Library {
	lib := &Library{
		globals: map[string]glua.LValue{"_VERSION": glua.LString(glua.LuaVersion)},
		modules: map[string][]member{
			"math":   append(mathModule().members(), stockMember("math", "huge"), stockMember("math", "pi")),
			"os":     osModule().members(),
			"string": stringModule().members(),
			"table":  tableModule().members(),
		},
		stringMethods: stockState().NewTable(),
	}
	for _, global := range append(baseFunctions().members(), globals.members()...) {
		lib.globals[global.name] = global.value
	}
	for name, functions := range modules {
		lib.modules[name] = functions.members()
	}
	for _, method := range lib.modules["string"] {
		lib.stringMethods.RawSetString(method.name, method.value)
	}
	return lib
}

// Has reports whether the library has a module of that name.
func (l *Library) Has(module string) bool { return l.modules[module] != nil }

func (b Functions) members() []member {
	var members []member
	for _, name := range slices.Sorted(maps.Keys(b)) {
		members = append(members, member{name, b[name].value()})
	}
	return members
}

// value returns the function as a Lua value.
func (b Function) value() *glua.LFunction {
	return &glua.LFunction{IsG: true, GFunction: func(l *glua.LState) int {
		m := l.Context().(*hook).machine
		m.Step(1)
		results := b(m)
		m.Step(results / valuesPerStep)
		return results
	}}
}

// stockState holds gopher-lua's own library. It is only read.
var stockState = sync.OnceValue(func() *glua.LState {
	state := glua.NewState(glua.Options{SkipOpenLibs: true})
	for _, open := range []glua.LGFunction{glua.OpenBase, glua.OpenMath, glua.OpenOs, glua.OpenString, glua.OpenTable} {
		open(state)
	}
	return state
})

func stockMember(module, name string) member {
	table := stockState().G.Global.RawGetString(module).(*glua.LTable)
	return member{name, table.RawGetString(name)}
}

// stock returns a function of gopher-lua that first runs before, if it is not nil.
func stock(module, name string, before func(*Machine)) Function {
	run := stockMember(module, name).value.(*glua.LFunction).GFunction
	return func(m *Machine) int {
		if before != nil {
			before(m)
		}
		return run(m.State)
	}
}

// module returns this evaluation's copy of a module, or nil if there is none.
func (m *Machine) module(name string) *glua.LTable {
	table := m.modules[name]
	if table != nil {
		return table
	}
	if members, ok := m.program.library.modules[name]; ok {
		table = m.NewTable(0, len(members))
		for _, member := range members {
			table.RawSetString(member.name, member.value)
		}
	} else if module, ok := m.program.hostModules[name]; ok {
		table = m.loadHostModule(name, module)
	} else {
		return nil
	}
	if m.modules == nil {
		m.modules = map[string]*glua.LTable{}
	}
	m.modules[name] = table
	if name == "string" { // A function added to it is a method of every string.
		m.stringMeta.RawSetString("__index", table)
	}
	return table
}

// newGlobals makes the globals of one run, with only those that the script can reach.
func (m *Machine) newGlobals() *glua.LTable {
	globals := m.NewTable(0, len(m.program.globals))
	for _, name := range m.program.globals {
		switch name {
		case "_G":
			globals.RawSetString(name, globals)
		case "math", "os", "string", "table":
			globals.RawSetString(name, m.module(name))
		default:
			globals.RawSetString(name, m.program.library.globals[name])
		}
	}
	return globals
}

func (m *Machine) require() int {
	name := text.Clip(m.Scanned(1), 100)
	module := m.module(name)
	if module == nil {
		names := slices.AppendSeq(slices.Collect(maps.Keys(m.program.library.modules)), maps.Keys(m.program.hostModules))
		slices.Sort(names)
		m.State.RaiseError("module %q is not available to health checks: use one of %s", name, strings.Join(names, ", "))
	}
	return m.Push(module)
}

// Table returns an argument that must be a table, ready to be read raw.
func (m *Machine) Table(argument int) *glua.LTable {
	table := m.State.CheckTable(argument)
	m.Load(table)
	return table
}

// Scanned returns an argument that must be a string, and charges for reading it.
func (m *Machine) Scanned(argument int) string {
	s := m.State.CheckString(argument)
	m.Step(len(s) / ScannedPerStep)
	return s
}

// PushNew returns a string that was just built. It is for functions whose result
// is at most a few times the size of their arguments.
func (m *Machine) PushNew(s string) int {
	m.AllocateString(len(s))
	return m.Push(glua.LString(s))
}

// Fail returns nil and a message, which is how a function fails without raising.
func (m *Machine) Fail(message string) int {
	m.Push(glua.LNil)
	return 1 + m.PushNew(message)
}

// FailWith fails with an error, which may quote an argument.
func (m *Machine) FailWith(err error) int { return m.Fail(m.withoutValues(err.Error())) }
