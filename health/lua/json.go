package lua

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	glua "github.com/yuin/gopher-lua"
	"sigs.k8s.io/yaml"

	"github.com/settle/settle/health/lua/internal/vm"
	"github.com/settle/settle/internal/object"
)

// jsonModule is Sveltos's. Its functions fail with nil and a message.
func jsonModule() vm.Functions {
	return vm.Functions{
		"decode":   func(m *vm.Machine) int { return pushDecoded(m, []byte(m.Scanned(1))) },
		"encode":   func(m *vm.Machine) int { return encode(m, false) },
		"fromYAML": fromYAML,
		"toYAML":   func(m *vm.Machine) int { return encode(m, true) },
	}
}

func pushDecoded(m *vm.Machine, data []byte) int {
	// Charge before decoding. The counts of brackets, colons and commas are upper
	// bounds on the tables, keys and items that the document can hold.
	count := func(mark string) int { return bytes.Count(data, []byte(mark)) }
	m.Step(16 + len(data)/2 + 8*count(","))
	m.Step(vm.Product(exponents(data), vm.SlowNumberSteps))
	m.Allocate(len(data))
	m.Allocate(vm.Product(count("{")+count("["), 2*vm.TableBytes))
	m.Allocate(vm.Product(count(":"), vm.KeyBytes))
	m.Allocate(vm.Product(count(","), vm.ItemBytes))
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return m.FailWith(err)
	}
	return m.Push(m.Convert(object.View(value), 0))
}

// exponents counts the numbers that may have an exponent of three digits, which are
// slow to parse.
func exponents(data []byte) (count int) {
	isDigit := func(c byte) bool { return '0' <= c && c <= '9' }
	for i := 1; i+3 < len(data); i++ {
		if data[i]|0x20 == 'e' && isDigit(data[i-1]) && isDigit(data[i+2]) && isDigit(data[i+3]) {
			count++
		}
	}
	return count
}

func encode(m *vm.Machine, asYAML bool) int {
	e := encoder{machine: m, asYAML: asYAML, seen: map[*glua.LTable]bool{}}
	value, err := e.plain(m.State.CheckAny(1), 0)
	if err != nil {
		return m.FailWith(err)
	}
	data, err := json.Marshal(value)
	if err == nil && asYAML {
		m.Step(256 + vm.Product(len(data), 8) + e.size/2)
		data, err = yaml.JSONToYAML(data)
	}
	if err != nil {
		return m.FailWith(err)
	}
	return m.PushNew(string(data))
}

// encoder turns Lua values into Go's, and bounds the text that they will make.
type encoder struct {
	machine *vm.Machine
	asYAML  bool
	seen    map[*glua.LTable]bool
	size    int
}

func (e *encoder) plain(v glua.LValue, depth int) (any, error) {
	e.reserve(v, depth)
	switch v := v.(type) {
	case *glua.LNilType:
		return nil, nil
	case glua.LBool:
		return bool(v), nil
	case glua.LNumber:
		return float64(v), nil
	case glua.LString:
		return string(v), nil
	case *glua.LTable:
		if e.seen[v] {
			return nil, errors.New("cannot encode a table that appears twice")
		}
		if depth > vm.MaxDepth {
			return nil, fmt.Errorf("cannot encode tables nested more than %d deep", vm.MaxDepth)
		}
		e.seen[v] = true
		return e.table(v, depth+1)
	}
	return nil, fmt.Errorf("cannot encode a %s", v.Type())
}

func (e *encoder) reserve(v glua.LValue, depth int) {
	s, _ := v.(glua.LString)
	e.machine.Step(8 + len(s)/vm.ScannedPerStep)
	e.size += 8 + len(s)
	if e.asYAML { // Any space may become a line break, and each line is indented.
		e.size += vm.Product(1+strings.Count(string(s), " ")+strings.Count(string(s), "\n")+strings.Count(string(s), "\xe2\x80"), 2*depth)
	}
	e.machine.CheckString(e.size)
}

func (e *encoder) table(table *glua.LTable, depth int) (any, error) {
	list, fields := []any{}, map[string]any{}
	for key, item := e.machine.Next(table, glua.LNil); key != glua.LNil; key, item = e.machine.Next(table, key) {
		value, err := e.plain(item, depth)
		switch name, named := key.(glua.LString); {
		case err != nil:
			return nil, err
		case named && len(list) == 0:
			e.reserve(name, depth)
			fields[string(name)] = value
		case key.Type() != glua.LTNumber || len(fields) > 0:
			return nil, errors.New("cannot encode mixed or invalid key types")
		case key != glua.LNumber(len(list)+1):
			return nil, errors.New("cannot encode a sparse array")
		default:
			list = append(list, value)
		}
	}
	if len(fields) > 0 {
		return fields, nil
	}
	return list, nil
}
