package vm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	glua "github.com/yuin/gopher-lua"
)

// HostModule is a module that the host program wrote for plain gopher-lua. Such
// code knows nothing of pending tables or budgets, so it runs in a Lua state of its
// own, and values are copied between that and the script.
type HostModule struct {
	// Loader pushes the module's table.
	Loader glua.LGFunction
	// Cost, if it is set, is charged before each call.
	Cost func(function string, arguments []glua.LValue) Budget
}

const (
	loadSteps = 1000
	callSteps = 100
)

// loadedModule is a [HostModule] as one evaluation uses it.
type loadedModule struct {
	HostModule
	name    string
	machine *Machine
	state   *glua.LState
}

// loadHostModule returns the table that the script gets from require.
func (m *Machine) loadHostModule(name string, module HostModule) *glua.LTable {
	m.Step(loadSteps)
	h := &loadedModule{HostModule: module, name: name, machine: m, state: glua.NewState(glua.Options{
		SkipOpenLibs: true, CallStackSize: 64, RegistrySize: 128, RegistryMaxSize: 16 << 10,
	})}
	h.state.SetContext(m.ctx)
	results := h.call(name, h.state.NewFunction(module.Loader), []glua.LValue{glua.LString(name)})
	if len(results) == 0 || results[0].Type() != glua.LTTable {
		m.State.RaiseError("the loader of module %q gave no table", name)
	}
	table := h.copier(name, h.wrap).value(results[0], "", 0).(*glua.LTable)
	if h.state.GetGlobal(name) == results[0] { // RegisterModule sets a global too.
		m.Globals.RawSetString(name, table)
	}
	return table
}

// wrap returns a function of the script's state that calls one of the module's.
func (h *loadedModule) wrap(name string, function *glua.LFunction) glua.LValue {
	m, label := h.machine, h.name+"."+name
	m.Allocate(4 * closureBytes)
	return Function(func(*Machine) int {
		m.Step(callSteps)
		arguments, in := make([]glua.LValue, m.State.GetTop()), h.copier(label, nil)
		for i := range arguments {
			arguments[i] = in.value(m.State.Get(i+1), "", 0)
		}
		if h.Cost != nil {
			m.charge(h.Cost(name, arguments))
		}
		results, out := h.call(label, function, arguments), h.copier(label, nil)
		for _, result := range results {
			m.Push(out.value(result, "", 0))
		}
		return len(results)
	}).value()
}

// call raises in the script any error or panic of the function.
func (h *loadedModule) call(label string, function *glua.LFunction, arguments []glua.LValue) []glua.LValue {
	h.state.SetTop(0)
	err := h.state.CallByParam(glua.P{Fn: function, NRet: glua.MultRet, Protect: true}, arguments...)
	h.machine.checkLimits()
	var raised *glua.ApiError
	if errors.As(err, &raised) {
		// A function with no caller has no name, and gopher-lua calls it the main chunk.
		cause := strings.Replace(glua.LVAsString(raised.Object), " to main chunk", "", 1)
		h.machine.State.RaiseError("%s: %s", label, strings.TrimSpace(cause))
	}
	results := make([]glua.LValue, h.state.GetTop())
	for i := range results {
		results[i] = h.state.Get(i + 1)
	}
	return results
}

// copier copies values between the script and a module, and charges for them.
type copier struct {
	machine *Machine
	label   string
	// wrap copies a function. If it is nil, functions are refused.
	wrap   func(name string, function *glua.LFunction) glua.LValue
	copies map[*glua.LTable]*glua.LTable
}

func (h *loadedModule) copier(label string, wrap func(string, *glua.LFunction) glua.LValue) copier {
	return copier{machine: h.machine, label: label, wrap: wrap, copies: map[*glua.LTable]*glua.LTable{}}
}

// value copies v, which is under the given name in depth tables.
func (c copier) value(v glua.LValue, name string, depth int) glua.LValue {
	m := c.machine
	m.Step(1)
	switch v := v.(type) {
	case *glua.LNilType, glua.LBool, glua.LNumber:
		return v
	case glua.LString:
		m.Step(len(v) / ScannedPerStep)
		m.AllocateString(len(v))
		return v
	case *glua.LTable:
		if c.copies[v] == nil {
			c.table(v, depth+1)
		}
		return c.copies[v]
	case *glua.LFunction:
		if c.wrap != nil {
			return c.wrap(name, v)
		}
	}
	m.State.RaiseError("%s: a module cannot take or give a %s", c.label, v.Type())
	return nil
}

func (c copier) table(from *glua.LTable, depth int) {
	m := c.machine
	if depth > MaxDepth {
		m.Stop(fmt.Sprintf("%s: a table is nested more than %d deep", c.label, MaxDepth))
	}
	m.Allocate(TableBytes)
	to := m.NewTable(0, 0)
	c.copies[from] = to
	var keys []glua.LValue
	for key, _ := m.Next(from, glua.LNil); key != glua.LNil; key, _ = m.Next(from, key) {
		keys = append(keys, key)
	}
	// A module may have filled the table from a Go map, in random order.
	slices.SortStableFunc(keys, func(a, b glua.LValue) int {
		x, _ := a.(glua.LString)
		y, _ := b.(glua.LString)
		return cmp.Compare(x, y)
	})
	for _, key := range keys {
		name, _ := key.(glua.LString)
		value := c.value(from.RawGet(key), string(name), depth)
		key = c.value(key, "", depth)
		m.beforeRawSet(to, key, value)
		to.RawSet(key, value)
	}
}
