package lua

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/settle/settle/health"
	"github.com/settle/settle/health/lua/internal/vm"
	"github.com/settle/settle/internal/text"
)

// The budget of one evaluation, unless [Script.WithBudget] sets another.
const (
	defaultSteps = 5_000_000
	defaultBytes = 64 << 20
)

// Budget bounds one evaluation. It is counted, not timed, so a script that
// overruns on an object does so on every run and on every machine. A field that
// is not positive means its default.
type Budget struct {
	// Steps bounds the work. An instruction is one step, and whatever takes
	// longer, such as sorting or matching a pattern, costs in proportion.
	Steps int64
	// Bytes bounds what the script allocates, whether or not it keeps it. No
	// single string may take more than a quarter.
	Bytes int64
}

// Script is a compiled health check in either dialect. It is safe for
// concurrent use. Compiling costs far more than evaluating, so keep it, or let
// [health.Cached] do so.
type Script struct {
	program *vm.Program
	outline outline
	budget  Budget
}

var _ health.Rule = (*Script)(nil)

// Compile compiles a script of at most 256 KiB. An error in it is reported with
// its line, as in "line 2: syntax error near 'then'".
func Compile(source string) (*Script, error) { return Compiler{}.Compile(source) }

// Compiler compiles scripts that may use modules of the host program.
type Compiler struct {
	// Modules holds what scripts may require, by name, besides the built-in modules.
	Modules map[string]Module
}

// Compile is like the function [Compile]. It refuses a module that has no loader,
// or the name of a built-in one.
func (c Compiler) Compile(source string) (*Script, error) {
	modules := map[string]vm.HostModule{}
	for _, name := range slices.Sorted(maps.Keys(c.Modules)) {
		if library().Has(name) {
			return nil, fmt.Errorf("module %q is built in: give yours another name", name)
		}
		module := c.Modules[name]
		if module.Loader == nil {
			return nil, fmt.Errorf("module %q has no Loader: give it one", name)
		}
		modules[name] = module.forMachine()
	}
	program, err := vm.Compile(source, library(), modules)
	if err != nil {
		return nil, err
	}
	return &Script{program: program, outline: outlineOf(program)}, nil
}

// library is Lua's own, with what Sveltos adds.
var library = sync.OnceValue(func() *vm.Library {
	return vm.NewLibrary(sveltosFunctions(), map[string]vm.Functions{"json": jsonModule(), "strings": stringsModule()})
})

// WithBudget returns the same script under another budget, and leaves s as it is.
func (s *Script) WithBudget(budget Budget) *Script {
	if s == nil {
		return nil
	}
	return &Script{program: s.program, outline: s.outline, budget: budget}
}

// Evaluate runs the script on in.Object. A script that fails, overruns its
// budget, outlasts ctx or returns no verdict gives Unknown, with the cause as the
// message. A script's own message is kept as it is, up to 32 KiB.
func (s *Script) Evaluate(ctx context.Context, in health.Input) (result health.Result) {
	if s == nil || s.program == nil {
		return unknown("the script is not compiled: use lua.Compile")
	}
	if ctx == nil {
		ctx = context.Background()
	}
	budget := vm.Budget{Steps: cmp.Or(max(s.budget.Steps, 0), defaultSteps), Bytes: cmp.Or(max(s.budget.Bytes, 0), defaultBytes)}
	err := s.program.Run(ctx, vm.Input{Object: in.Object, Now: in.Now, Budget: budget}, func(m *vm.Machine) {
		result = s.outline.judge(m, in.Metrics)
	})
	switch {
	case err == nil:
		return result
	case s.outline.wantsResources:
		return unknown(wantsResources + " (" + err.Error() + ")")
	default:
		return unknown(err.Error())
	}
}

func unknown(cause string) health.Result {
	return health.Result{Status: health.Unknown, Message: text.Message(cause)}
}
