package vm

import (
	"context"
	"fmt"
	"math"

	glua "github.com/yuin/gopher-lua"
)

// Budget is an amount of work and of memory.
type Budget struct{ Steps, Bytes int64 }

// What gopher-lua's values take in memory, including the room that growing them wastes.
const (
	SlotBytes    = 16
	ItemBytes    = 64
	KeyBytes     = 160
	TableBytes   = 512
	closureBytes = 64 // for the function, and for each upvalue
)

// How much of each kind of work is one step.
const (
	hashedPerStep  = 128 // bytes hashed, searched or tested for equality
	ScannedPerStep = 8   // bytes looked at one by one
	slotsPerStep   = 32  // table slots moved
	skippedPerStep = 16  // empty table slots passed over
	valuesPerStep  = 4   // values passed or converted
)

// SlowNumberSteps is the cost of reading a number that may need arbitrary
// precision: one with an exponent or many digits.
const SlowNumberSteps = 200

// Step charges for work. A step takes some tens of nanoseconds.
func (m *Machine) Step(n int) {
	if m.steps += int64(n); m.steps > m.nextCheck {
		m.checkLimits()
	}
}

// checkLimits stops the script if it is out of steps, or its context has ended.
func (m *Machine) checkLimits() {
	if m.steps > m.in.Budget.Steps {
		m.Stop(fmt.Sprintf("the script is over its budget of %d steps", m.in.Budget.Steps))
	}
	if m.ctx.Err() != nil {
		m.Stop("the script was stopped: " + context.Cause(m.ctx).Error())
	}
	m.nextCheck = min(m.steps+4096, m.in.Budget.Steps)
}

// charge charges an amount of any size. A negative one counts as nothing.
func (m *Machine) charge(cost Budget) {
	m.steps += min(max(cost.Steps, 0), math.MaxInt64-m.steps)
	m.checkLimits()
	m.Allocate(int(min(max(cost.Bytes, 0), math.MaxInt)))
}

// Allocate charges for memory, before it is taken.
func (m *Machine) Allocate(bytes int) {
	if int64(bytes) > m.in.Budget.Bytes-m.bytes {
		m.Stop(fmt.Sprintf("the script is over its memory budget of %d bytes", m.in.Budget.Bytes))
	}
	m.bytes += int64(bytes)
}

// AllocateString charges for a string that is about to be built.
func (m *Machine) AllocateString(length int) {
	m.CheckString(length)
	m.Allocate(length + SlotBytes)
}

// CheckString stops the script unless a string may have the given length.
func (m *Machine) CheckString(length int) {
	if limit := min(m.in.Budget.Bytes/4, math.MaxInt32/8); int64(length) > limit {
		m.Stop(fmt.Sprintf("the script is over its memory budget: a string may have at most %d bytes", limit))
	}
	m.longest = max(m.longest, length)
}

// Product multiplies two sizes without overflowing. A result that it caps is still
// longer than any string may be.
func Product(a, b int) int {
	return int(min(float64(max(a, 0))*float64(max(b, 0)), math.MaxInt32/2))
}

// Stop ends the evaluation with a panic, which pcall cannot catch and Run turns into
// an error.
func (m *Machine) Stop(cause string) {
	// With a trace already there, gopher-lua does not build one at each pcall.
	m.stopped = &glua.ApiError{Object: glua.LString(cause), StackTrace: "stopped"}
	panic(m.stopped)
}
