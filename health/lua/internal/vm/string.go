package vm

import (
	"strings"

	glua "github.com/yuin/gopher-lua"
)

func stringModule() Functions {
	str := func(name string, before func(*Machine)) Function { return stock("string", name, before) }
	return Functions{
		"byte":    str("byte", (*Machine).beforeByte),
		"char":    str("char", func(m *Machine) { m.AllocateString(m.State.GetTop()) }),
		"find":    (*Machine).find,
		"format":  charged(str("format", (*Machine).beforeFormat)),
		"gfind":   (*Machine).gmatch,
		"gmatch":  (*Machine).gmatch,
		"gsub":    (*Machine).gsub,
		"len":     str("len", nil),
		"lower":   Mapped(strings.ToLower),
		"match":   (*Machine).match,
		"rep":     (*Machine).Repeat,
		"reverse": charged(str("reverse", nil)),
		"sub":     str("sub", nil), // A substring shares its bytes.
		"upper":   Mapped(strings.ToUpper),
	}
}

// charged charges for the string that b has built.
func charged(b Function) Function {
	return func(m *Machine) int {
		results := b(m)
		length := StringLength(m.State.Get(-1))
		m.Step(length / ScannedPerStep)
		m.AllocateString(length)
		return results
	}
}

// Mapped makes a library function of f. The result of f must not be much longer than
// its argument.
func Mapped(f func(string) string) Function {
	return func(m *Machine) int { return m.PushNew(f(m.Scanned(1))) }
}

// beforeByte charges for string.byte in advance, because a call with too many
// results ends in an error, and would never be charged afterwards.
func (m *Machine) beforeByte() {
	if m.State.GetTop() != 2 {
		length := len(m.State.CheckString(1))
		first, last := offset(length, m.State.OptInt(2, 1)), offset(length, m.State.OptInt(3, -1))
		m.Step(min(max(last-first, 0), maxRegisters) / valuesPerStep)
	}
}

// offset turns a position, which counts from 1 or back from -1, into an offset.
func offset(length, position int) int {
	if position < 0 {
		return max(length+position, 0)
	}
	return max(position-1, 0)
}

// Repeat is string.rep.
func (m *Machine) Repeat() int {
	s, count := m.State.CheckString(1), max(m.State.CheckInt(2), 0)
	m.AllocateString(Product(len(s), count))
	return m.Push(glua.LString(strings.Repeat(s, count)))
}

// beforeFormat bounds the result of string.format, which is Go's fmt, and keeps
// addresses out of it.
func (m *Machine) beforeFormat() {
	format := m.Scanned(1)
	size := len(format)
	for argument := 2; argument <= m.State.GetTop(); argument++ {
		value := m.withoutIdentity(m.State.Get(argument))
		m.State.Replace(argument, value)
		m.Step(4 + StringLength(value)/ScannedPerStep)
		size += StringLength(value)
		m.CheckString(size)
	}
	for argument := 2; strings.Contains(format, "%"); {
		_, directive, _ := strings.Cut(format, "%")
		format = strings.TrimLeft(directive, "+-# .0123456789")
		size += m.padding(directive[:len(directive)-len(format)])
		if format == "" {
			break
		}
		m.Step(8)
		switch value := m.State.Get(argument); format[0] {
		case '*', '[', 'p':
			m.State.RaiseError("invalid option '%%%c' to 'format'", format[0])
		case 'd', 'i':
			m.meterNumber(value)
		case 'q', 'v', 'x', 'X': // Each byte may become as many as five.
			size += Product(StringLength(value), 4)
		}
		if format[0] != '%' {
			argument++
		}
		format = format[1:]
		m.CheckString(size)
	}
}

// padding returns the most that a directive's width and precision can add.
func (m *Machine) padding(flags string) (total int) {
	number := 0
	for _, c := range []byte(flags) {
		if c < '0' || c > '9' {
			total, number = max(total, number), 0
		} else if number = 10*number + int(c-'0'); number > 999 {
			m.State.RaiseError("invalid format (width or precision too long)")
		}
	}
	return 2 * max(total, number)
}
