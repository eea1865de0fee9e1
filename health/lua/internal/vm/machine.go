package vm

import (
	"context"
	"errors"
	"time"

	glua "github.com/yuin/gopher-lua"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/settle/settle/internal/object"
)

// The sizes of gopher-lua's stacks, as both peers have them.
const (
	maxFrames    = 256
	maxRegisters = 5120
)

// Machine is a Lua state that runs one program, one evaluation at a time. The
// state has no globals or libraries of its own, so a script can change only what
// is made for its evaluation.
type Machine struct {
	program *Program
	// State is for reading arguments and raising errors. Tables are read and
	// written through the machine.
	State *glua.LState
	// stringMeta is the metatable of strings. No script can reach it.
	stringMeta *glua.LTable
	reusable   [reusedTables]pending
	evaluation
}

// evaluation is the part of a machine that is cleared after each run.
type evaluation struct {
	// Object is the script's copy of the object, which is nil if there is none.
	Object  glua.LValue
	Globals *glua.LTable

	ctx context.Context // the caller's; that of State is the hook
	in  Input

	steps, bytes int64 // spent so far
	nextCheck    int64 // the step at which to look at the limits again
	// stopped is why the script was stopped, which pcall cannot catch.
	stopped *glua.ApiError

	// The current instruction.
	frame      *glua.Debug
	function   *glua.LFunction
	pc         int
	metatables bool // whether the script has set any

	pendingCount int // how many of reusable are in use

	modules map[string]*glua.LTable
	names   map[glua.LValue]int // what tostring shows in place of addresses
	gaps    map[*glua.LTable]*gaps

	// What the cost of later instructions depends on.
	longest, tailCalls, captured int
	arguments                    *glua.LTable

	// failed is true once an error has been caught. That can leave upvalues open, so the
	// machine is not reused.
	failed bool
	// ownError is true while an error that the script itself raised has yet to be
	// caught.
	ownError bool
}

// Input is what one run is given.
type Input struct {
	Object runtime.Object
	Now    time.Time
	Budget Budget
}

// Run calls use with a machine that is ready for one evaluation. use must not keep
// the machine or any of its tables. If the script fails or is stopped, use does not
// return, and the error says why.
func (p *Program) Run(ctx context.Context, in Input, use func(*Machine)) (err error) {
	m, ok := p.machines.Get().(*Machine)
	if !ok {
		m = newMachine(p)
	}
	m.evaluation = evaluation{ctx: ctx, in: in, longest: p.size}
	defer func() {
		// Lua errors are panics. They leave a machine in no state to be reused.
		if cause := recover(); cause != nil {
			err = errors.New(m.explain(cause))
		} else {
			m.release()
		}
	}()
	m.checkLimits()
	m.Globals, m.Object = m.newGlobals(), m.Convert(object.Of(in.Object), 0)
	use(m)
	return nil
}

// RunChunk runs the script's top level, and gives the last value that it returns.
func (m *Machine) RunChunk() glua.LValue {
	m.State.Push(&glua.LFunction{Proto: m.program.main, Env: m.Globals})
	m.State.Call(0, glua.MultRet)
	return m.State.Get(-1)
}

func newMachine(p *Program) *Machine {
	m := &Machine{program: p, State: glua.NewState(glua.Options{SkipOpenLibs: true, CallStackSize: maxFrames, RegistrySize: maxRegisters})}
	m.State.Panic = func(l *glua.LState) { panic(&glua.ApiError{Object: l.Get(-1)}) } // without a traceback
	m.State.SetContext(&hook{Context: context.Background(), machine: m})
	m.stringMeta = m.NewTable(0, 1)
	m.stringMeta.RawSetString("__index", p.library.stringMethods)
	m.State.SetMetatable(glua.LString(""), m.stringMeta)
	return m
}

func (m *Machine) release() {
	if m.failed {
		return
	}
	if m.modules["string"] != nil {
		m.stringMeta.RawSetString("__index", m.program.library.stringMethods)
	}
	for i := range m.pendingCount {
		m.reusable[i].forget()
	}
	m.State.SetTop(0)
	m.evaluation = evaluation{}
	m.program.machines.Put(m)
}

// hook is the state's context. gopher-lua calls Done before each instruction,
// which is how the machine gets to look at it first.
type hook struct {
	context.Context
	machine *Machine
}

func (h *hook) Done() <-chan struct{} {
	h.machine.meter()
	return nil
}

// Call calls a function and returns its first result.
func (m *Machine) Call(function glua.LValue, arguments ...glua.LValue) glua.LValue {
	m.Push(function)
	m.Push(arguments...)
	m.State.Call(len(arguments), 1)
	result := m.State.Get(-1)
	m.State.Pop(1)
	return result
}

// Push pushes values and counts them, as a library function returns them.
func (m *Machine) Push(values ...glua.LValue) int {
	for _, v := range values {
		m.State.Push(v)
	}
	return len(values)
}

// NewTable makes a table with room for so many items and keys. The caller charges
// for it. The room for keys is at least 1, because gopher-lua takes 0 to mean 32.
func (m *Machine) NewTable(items, keys int) *glua.LTable {
	return m.State.CreateTable(items, max(keys, 1))
}
