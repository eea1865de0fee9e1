package vm

import (
	"regexp"
	"slices"
	"strings"

	glua "github.com/yuin/gopher-lua"

	"github.com/settle/settle/health/internal/secret"
)

// fixedStart matches the words with which errors start, up to where they may quote a
// value.
var fixedStart = regexp.MustCompile(strings.ReplaceAll(`^(`+
	`attempt to index a non-table object\(TYPE\)|attempt to call a non-function object|attempt to compare TYPE with TYPE|`+
	`cannot perform \w+ operation between TYPE and TYPE|bad argument #\d+ to \w+( \(TYPE expected, got TYPE\))?|`+
	`invalid value \(TYPE\)|__\w+ undefined|table index is (nil|NaN)|for statement \w+ must be a number|`+
	`(stack|registry) overflow|assertion failed!|illegal base64 data)`,
	"TYPE", "(nil|boolean|number|string|table|function)"))

// position matches what gopher-lua puts before an error's message.
var position = regexp.MustCompile(`^` + chunkName + `:(\d+): `)

// withoutValues rewrites an error so that it quotes nothing of the object, if
// that is a Secret. Text that the script spells out is kept.
func (m *Machine) withoutValues(message string) string {
	if !secret.Is(m.in.Object) || m.function == nil {
		return message
	}
	where := position.FindString(message)
	cause := message[len(where):]
	start := fixedStart.FindString(cause)
	if key, ok := m.constantKey(); ok && cause == start+" with key '"+key+"'" {
		return message
	}
	if slices.Contains(m.function.Proto.Constants, glua.LValue(glua.LString(cause))) {
		return message
	}
	return where + secret.Shorten(cause, start)
}

// constantKey returns the key of the current instruction, if it indexes a table
// with a constant.
func (m *Machine) constantKey() (string, bool) {
	var key int
	switch i := instruction(m.function.Proto.Code[m.pc]); i.op() {
	case glua.OP_GETTABLE, glua.OP_GETTABLEKS, glua.OP_SELF:
		key = i.c()
	case glua.OP_SETTABLE, glua.OP_SETTABLEKS:
		key = i.b()
	}
	if key&constantBit == 0 {
		return "", false
	}
	return m.operand(key).String(), true
}
