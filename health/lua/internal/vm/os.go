package vm

import (
	"strconv"
	"strings"
	"time"

	glua "github.com/yuin/gopher-lua"
)

const maxDateFormat = 1024

// osModule tells the time of the evaluation, in UTC, and does nothing else.
func osModule() Functions {
	return Functions{
		"date":     stock("os", "date", (*Machine).beforeDate),
		"difftime": stock("os", "difftime", nil),
		"time":     (*Machine).time,
	}
}

// beforeDate fills in the arguments, so that neither the process's clock nor its
// zone has a say.
func (m *Machine) beforeDate() {
	format := "%c"
	if m.State.Get(1) != glua.LNil {
		format = m.State.CheckString(1)
	}
	if len(format) > maxDateFormat {
		m.State.ArgError(1, "the format is longer than 1024 bytes")
	}
	at := m.State.OptNumber(2, glua.LNumber(m.in.Now.Unix()))
	m.Step(8 + 2*len(format))
	if m.AllocateString(10 * len(format)); strings.Contains(format, "*t") {
		m.Allocate(8 * TableBytes)
	}
	m.State.SetTop(0)
	m.Push(glua.LString("!"+format), at)
}

func (m *Machine) time() int {
	if m.State.Get(1) == glua.LNil {
		return m.Push(glua.LNumber(m.in.Now.Unix()))
	}
	table := m.Table(1)
	field := func(name string, otherwise int) int {
		value := table.RawGetString(name)
		m.Step(1)
		m.meterNumber(value)
		switch v := value.(type) {
		case glua.LNumber:
			return int(v)
		case glua.LString: // Captures such as "08" are decimal.
			s := strings.TrimSpace(string(v))
			if n, err := strconv.ParseFloat(s, 64); err == nil {
				return int(n)
			}
			if n, err := strconv.ParseInt(s, 0, 32); err == nil {
				return int(n)
			}
		}
		return otherwise
	}
	at := time.Date(field("year", -1), time.Month(field("month", -1)), field("day", -1), field("hour", 12), field("min", 0), field("sec", 0), 0, time.UTC)
	return m.Push(glua.LNumber(at.Unix()))
}
