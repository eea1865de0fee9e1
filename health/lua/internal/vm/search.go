package vm

import (
	"strings"

	glua "github.com/yuin/gopher-lua"

	"github.com/settle/settle/health/lua/internal/vm/pattern"
)

// search is a pattern being matched. gopher-lua's own matcher cannot be stopped.
type search struct {
	*pattern.Matcher
	machine *Machine
	subject string
}

func (m *Machine) search(subject, source string, from int) search {
	m.Step(4 + len(source))
	compiled, err := pattern.Compile(source)
	if err != nil {
		m.State.RaiseError("%v", err)
	}
	return search{compiled.Match(subject, from, func(work int) { m.Step(1 + work/ScannedPerStep) }), m, subject}
}

func (s search) next() bool {
	found := s.Next()
	if s.Err != nil {
		s.machine.State.RaiseError("%v", s.Err)
	}
	return found
}

// capture returns capture n, where 0 is the whole match. So is 1, if the pattern
// has no captures.
func (s search) capture(n int) glua.LValue {
	if n == 1 && len(s.Captures) == 1 {
		n = 0
	}
	if n >= len(s.Captures) {
		s.machine.State.RaiseError("invalid capture index")
	}
	c := s.Captures[n]
	if c.Position {
		return glua.LNumber(c.Start + 1)
	}
	return glua.LString(s.subject[c.Start:c.End])
}

// pushCaptures pushes all the captures, and at least the given number.
func (s search) pushCaptures(atLeast int) int {
	count := max(len(s.Captures)-1, atLeast)
	s.machine.Step(count)
	for n := range count {
		s.machine.Push(s.capture(n + 1))
	}
	return count
}

func (m *Machine) find() int {
	subject, source := m.State.CheckString(1), m.State.CheckString(2)
	if source == "" {
		return m.Push(glua.LNumber(1), glua.LNumber(0))
	}
	position := m.State.OptInt(3, 1)
	from := offset(len(subject), position)
	if m.State.GetTop() == 4 && m.State.ToBool(4) {
		return m.findPlain(subject, source, min(from, len(subject)))
	}
	s := m.search(subject, source, from)
	if !s.next() {
		return m.Push(glua.LNil)
	}
	return m.Push(glua.LNumber(s.Captures[0].Start+1), glua.LNumber(s.Captures[0].End)) + s.pushCaptures(0)
}

func (m *Machine) findPlain(subject, wanted string, from int) int {
	at := strings.Index(subject[from:], wanted)
	if at < 0 {
		m.Step((len(subject) - from) / ScannedPerStep)
		return m.Push(glua.LNil)
	}
	m.Step((at + len(wanted)) / ScannedPerStep)
	return m.Push(glua.LNumber(from+at+1), glua.LNumber(from+at+len(wanted)))
}

func (m *Machine) match() int {
	subject, source := m.State.CheckString(1), m.State.CheckString(2)
	if s := m.search(subject, source, offset(len(subject), m.State.OptInt(3, 1))); s.next() {
		return s.pushCaptures(1)
	}
	return 0
}

func (m *Machine) gmatch() int {
	subject, source := m.State.CheckString(1), m.State.CheckString(2)
	s := m.search(subject, source, 0)
	m.Allocate(TableBytes + len(source)*ItemBytes) // The iterator keeps the pattern.
	return m.Push(Function(func(*Machine) int {
		if s.next() {
			return s.pushCaptures(1)
		}
		return 0
	}).value())
}

func (m *Machine) gsub() int {
	subject, source := m.State.CheckString(1), m.State.CheckString(2)
	m.State.CheckTypes(3, glua.LTString, glua.LTTable, glua.LTFunction)
	replacement, limit := m.State.Get(3), m.State.OptInt(4, -1)

	var out strings.Builder
	write := func(part string) {
		m.CheckString(out.Len() + len(part))
		m.Allocate(len(part))
		out.WriteString(part)
	}
	count, copied := 0, 0
	for s := m.search(subject, source, 0); count != limit && s.next(); count++ {
		whole := s.Captures[0]
		write(subject[copied:whole.Start])
		s.replace(replacement, write)
		copied = whole.End
	}
	if count == 0 {
		return m.Push(m.State.Get(1), glua.LNumber(0))
	}
	write(subject[copied:])
	return m.Push(glua.LString(out.String()), glua.LNumber(count))
}

// replace writes what takes the place of the latest match.
func (s search) replace(replacement glua.LValue, write func(string)) {
	m := s.machine
	var value glua.LValue
	switch r := replacement.(type) {
	case glua.LString:
		s.expand(string(r), write)
		return
	case *glua.LTable:
		key := s.capture(1)
		m.beforeGet(r, key)
		value = m.State.GetTable(r, key)
	default:
		m.Push(r)
		m.State.Call(s.pushCaptures(1), 1)
		value = m.State.Get(-1)
		m.State.Pop(1)
	}
	if glua.LVIsFalse(value) {
		value = s.capture(0)
	}
	write(glua.LVAsString(value))
}

// expand writes a template, with captures in place of %0 to %9.
func (s search) expand(template string, write func(string)) {
	for {
		at := strings.IndexByte(template, '%')
		if at < 0 || at == len(template)-1 {
			write(template)
			return
		}
		s.machine.Step(2)
		write(template[:at])
		switch c := template[at+1]; {
		case '0' <= c && c <= '9':
			write(s.capture(int(c - '0')).String())
		case c == '%':
			write("%")
		default:
			write(template[at : at+2])
		}
		template = template[at+2:]
	}
}
