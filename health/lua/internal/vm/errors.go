package vm

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	glua "github.com/yuin/gopher-lua"
)

// explain says why and where the script failed.
func (m *Machine) explain(cause any) string {
	message := ""
	switch raised, ok := cause.(*glua.ApiError); {
	case !ok:
		message = "the script failed: " + m.withoutValues(fmt.Sprint(cause))
	case raised == m.stopped:
		message = raised.Object.String()
	case glua.LVCanConvToString(raised.Object):
		message = m.withoutValues(withoutAddress(raised.Object.String()))
	default:
		message = "the script raised " + Describe(raised.Object) + " as an error"
	}
	if m.function == nil {
		return message
	}
	line := strconv.Itoa(m.function.Proto.DbgSourcePositions[m.pc])
	if where := position.FindStringSubmatch(message); where != nil {
		line, message = where[1], message[len(where[0]):]
	}
	if name := m.forbiddenName(); name != "" && strings.HasPrefix(message, "attempt to ") {
		message = name + " is not available to health checks: " + message
	}
	return "line " + line + ": " + message
}

// forbidden is the part of Lua's standard library that is nil in the sandbox.
var forbidden = []string{
	"channel", "collectgarbage", "coroutine", "debug", "dofile", "getfenv", "io", "load", "loadfile", "loadstring",
	"module", "newproxy", "package", "setfenv", "math.random", "math.randomseed", "os.clock", "os.execute", "os.exit",
	"os.getenv", "os.remove", "os.rename", "os.setenv", "os.setlocale", "os.tmpname", "string.dump",
}

// forbiddenName returns the forbidden name that the current line has read, if any,
// so that the error can name it.
func (m *Machine) forbiddenName() string {
	f := m.function.Proto
	for pc := m.pc - 1; pc >= 0 && f.DbgSourcePositions[pc] == f.DbgSourcePositions[m.pc]; pc-- {
		get, next := instruction(f.Code[pc]), instruction(f.Code[pc+1])
		if get.op() != glua.OP_GETGLOBAL {
			continue
		}
		name := f.Constants[get.bx()].String()
		if m.function.Env.RawGetString(name) != glua.LNil {
			if next.op() != glua.OP_GETTABLEKS || next.c()&constantBit == 0 {
				continue
			}
			name += "." + m.operand(next.c()).String()
		}
		if slices.Contains(forbidden, name) {
			return name
		}
	}
	return ""
}

// withoutAddress removes a memory address from an error, since it would differ from
// run to run. Only one of gopher-lua's errors has one: that for indexing nil with a
// table or a function.
func withoutAddress(message string) string {
	if at := strings.LastIndex(message, ": 0x"); at >= 0 && strings.HasSuffix(message, "'") {
		if head := message[:at]; strings.HasSuffix(head, ") with key 'table") || strings.HasSuffix(head, ") with key 'function") {
			return head + "'"
		}
	}
	return message
}

func (m *Machine) pcall() int {
	function := m.State.CheckAny(1)
	if function.Type() != glua.LTFunction && m.State.GetMetaField(function, "__call").Type() != glua.LTFunction {
		return m.Push(glua.LFalse, glua.LString("attempt to call a "+function.Type().String()+" value"))
	}
	return m.protect(nil)
}

func (m *Machine) xpcall() int {
	m.State.CheckFunction(1)
	handler := m.State.CheckFunction(2)
	m.State.SetTop(1)
	return m.protect(m.State.NewFunction(func(l *glua.LState) int {
		if m.stopped != nil {
			return 1
		}
		return m.Push(m.Call(handler, m.caught(l.Get(1))))
	}))
}

// protect calls the function at the bottom of the stack on the values above it.
func (m *Machine) protect(handler *glua.LFunction) int {
	err := m.State.PCall(m.State.GetTop()-1, glua.MultRet, handler)
	if m.stopped != nil {
		panic(m.stopped)
	}
	var raised *glua.ApiError
	if !errors.As(err, &raised) {
		m.State.Insert(glua.LTrue, 1)
		m.Step(m.State.GetTop() / valuesPerStep)
		return m.State.GetTop()
	}
	// Pay for the traceback, in which each frame searches its caller's code, and
	// for closing each frame's upvalues.
	frames, tailCalls := 1+strings.Count(raised.StackTrace, "\n"), 0
	if strings.Contains(raised.StackTrace, "\n\t...\n") { // It was too long to show.
		frames, tailCalls = maxFrames, m.tailCalls
	}
	m.Step(frames*(16+m.program.size/256+m.upvalueSteps()) + tailCalls)
	if handler != nil && raised.Type == glua.ApiErrorError {
		m.ownError = true // The value is what the handler returned.
	}
	return m.Push(glua.LFalse, m.caught(raised.Object))
}

// caught returns the value that pcall gives the script for an error. Scripts put
// such values in their messages. So unless the script wrote the error itself,
// anything that may quote a Secret is removed.
func (m *Machine) caught(value glua.LValue) glua.LValue {
	own := m.ownError
	m.failed, m.frame, m.ownError = true, nil, false
	raised, ok := value.(glua.LString)
	if !ok {
		return value
	}
	m.AllocateString(len(raised))
	message := withoutAddress(string(raised))
	if !own {
		message = m.withoutValues(message)
	}
	return glua.LString(message)
}

// Describe names the type of a value for a message: "a table", or "nothing".
func Describe(v glua.LValue) string {
	if v == glua.LNil {
		return "nothing"
	}
	return "a " + v.Type().String()
}
