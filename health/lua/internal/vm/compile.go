package vm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	glua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/internal/text"
)

const (
	maxSource = 256 << 10
	// chunkName starts the error messages that a script catches, as in both peers.
	chunkName = "<string>"
)

// Program is compiled code. It is safe for concurrent use: only its pool changes.
type Program struct {
	// Reads and Writes have the globals that the code reads and sets by their names.
	Reads, Writes map[string]bool
	// Returns is true if the top level has a return statement with a value.
	Returns bool

	main        *glua.FunctionProto
	library     *Library
	hostModules map[string]HostModule
	// counterProbe is how the meter learns the program counter, which gopher-lua does
	// not give out. It does give the line that a frame is on. So this is a made-up
	// function whose instruction i is on line i, and asking for a frame's line in it
	// returns i.
	counterProbe *glua.LFunction
	// globals names the library's globals that the script can reach, sorted.
	globals   []string
	size      int // of the source, in bytes
	registers int // the most that one function uses
	machines  sync.Pool
}

// Compile compiles a script that may use the library, and require the host's
// modules. An error in the script is reported with its line.
func Compile(source string, library *Library, hostModules map[string]HostModule) (*Program, error) {
	if !meterWorks() {
		return nil, errors.New("this version of github.com/yuin/gopher-lua cannot be held to a budget: build with v1.1.2")
	}
	return compile(source, library, hostModules)
}

// meterWorks tries the budgets once on a small script. The program that imports us
// chooses the version of gopher-lua, and under another one they might not hold.
var meterWorks = sync.OnceValue(func() bool {
	p, err := compile(`local t = {} t[obj.far] = true`, NewLibrary(nil, nil), nil)
	if err != nil {
		return false
	}
	obj := &unstructured.Unstructured{Object: map[string]any{"far": int64(1000)}}
	passes := func(steps, bytes int64) bool {
		return p.Run(context.Background(), Input{Object: obj, Budget: Budget{Steps: steps, Bytes: bytes}}, func(m *Machine) {
			m.Globals.RawSetString("obj", m.Object)
			m.RunChunk()
		}) == nil
	}
	return passes(1000, 1<<20) && !passes(2, 1<<20) && !passes(1000, 8<<10)
})

func compile(source string, library *Library, hostModules map[string]HostModule) (p *Program, err error) {
	if len(source) > maxSource {
		return nil, fmt.Errorf("the script has %d bytes: shorten it to at most 256 KiB", len(source))
	}
	defer func() {
		if cause := recover(); cause != nil {
			p, err = nil, fmt.Errorf("the script does not compile: %v", cause)
		}
	}()
	source = withoutPreamble(source)
	chunk, err := parse.Parse(strings.NewReader(source), chunkName)
	if err != nil {
		return nil, syntaxError(err, source)
	}
	if err := checkComplexity(chunk); err != nil {
		return nil, err
	}
	main, err := glua.Compile(chunk, chunkName)
	if err != nil {
		return nil, syntaxError(err, source)
	}
	p = &Program{main: main, library: library, hostModules: hostModules, size: len(source)}
	p.prepare()
	return p, nil
}

// withoutPreamble drops a byte order mark and a shebang, and keeps line numbers.
func withoutPreamble(source string) string {
	source = strings.TrimPrefix(source, "\ufeff")
	if !strings.HasPrefix(source, "#") {
		return source
	}
	if end := strings.IndexAny(source, "\r\n"); end >= 0 {
		return source[end:]
	}
	return ""
}

func syntaxError(err error, source string) error {
	lines := strings.NewReplacer("\r\n", "\n", "\n\r", "\n", "\r", "\n").Replace(source)
	last := 1 + strings.Count(strings.TrimRight(lines, " \t\n"), "\n")
	var parsing *parse.Error
	var compiling *glua.CompileError
	switch {
	case errors.As(err, &parsing) && parsing.Pos.Line == parse.EOF:
		return fmt.Errorf("line %d: %s at the end of the script", last, parsing.Message)
	case errors.As(err, &parsing):
		line := parsing.Pos.Line
		if parsing.Pos.Column == 0 { // The line break itself is at fault.
			line--
		}
		return fmt.Errorf("line %d: %s near '%s'", min(max(line, 1), last), parsing.Message, text.Printable(text.Clip(parsing.Token, 40)))
	case errors.As(err, &compiling):
		return fmt.Errorf("line %d: %s", min(max(compiling.Line, 1), last), text.Message(compiling.Message))
	}
	return err
}

// prepare notes what the bytecode reads, writes and returns, and edits it to
// allocate less.
func (p *Program) prepare() {
	main := p.main
	// The top level has no way to use the table arg, so do not make one for it.
	main.IsVarArg &^= glua.VarArgNeedsArg

	p.Reads, p.Writes = map[string]bool{}, map[string]bool{}
	longest := 0
	for todo := []*glua.FunctionProto{main}; len(todo) > 0; todo = todo[1:] {
		f := todo[0]
		todo, longest = append(todo, f.FunctionPrototypes...), max(longest, len(f.Code))
		trim(f)
		p.registers = max(p.registers, int(f.NumUsedRegisters))
		for pc, word := range f.Code {
			switch i := instruction(word); i.op() {
			case glua.OP_GETGLOBAL:
				p.Reads[f.Constants[i.bx()].String()] = true
			case glua.OP_SETGLOBAL:
				p.Writes[f.Constants[i.bx()].String()] = true
			case glua.OP_RETURN:
				p.Returns = p.Returns || f == main && i.b() != 1
			case glua.OP_NEWTABLE:
				// A table that is given no size takes room for 32 keys at its first key.
				f.Code[pc] = uint32(i.withC(max(i.c(), 1)))
			}
		}
	}

	names := slices.AppendSeq([]string{"_G", "math", "os", "string", "table"}, maps.Keys(p.library.globals))
	p.globals = slices.DeleteFunc(names, func(name string) bool { return !p.Reads[name] && !p.Reads["_G"] })
	slices.Sort(p.globals)

	counters := make([]int, longest)
	for pc := range counters {
		counters[pc] = pc
	}
	p.counterProbe = &glua.LFunction{Proto: &glua.FunctionProto{DbgSourcePositions: counters}}
}

// trim frees the room for 1,024 instructions that the compiler gives each function.
func trim(f *glua.FunctionProto) {
	f.Code, f.DbgSourcePositions = slices.Clone(f.Code), slices.Clone(f.DbgSourcePositions)
	f.Constants, f.DbgCalls = slices.Clone(f.Constants), slices.Clone(f.DbgCalls)
}

// FirstParameter returns the name of a function's first parameter, if it has one.
func FirstParameter(function glua.LValue) string {
	if f, ok := function.(*glua.LFunction); ok && !f.IsG && f.Proto.NumParameters > 0 {
		return f.Proto.DbgLocals[0].Name
	}
	return ""
}

// instruction is a word of gopher-lua's bytecode.
type instruction uint32

// constantBit is set in an operand that names a constant and not a register.
const constantBit = 1 << 8

func (i instruction) op() int { return int(i >> 26) }
func (i instruction) a() int  { return int(i>>18) & 0xff }
func (i instruction) b() int  { return int(i) & 0x1ff }
func (i instruction) c() int  { return int(i>>9) & 0x1ff }
func (i instruction) bx() int { return int(i) & 0x3ffff }

func (i instruction) withC(c int) instruction { return i&^(0x1ff<<9) | instruction(c)<<9 }
