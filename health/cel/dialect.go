package cel

import (
	"errors"
	"fmt"

	celgo "github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/ext"

	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/text"
)

type dialect int

const (
	flux dialect = iota
	sveltos
)

// resourceVariable holds the object in Sveltos's dialect.
const resourceVariable = "resource"

func (d dialect) environment() (*celgo.Env, error) {
	options := []celgo.EnvOption{
		declareHooks(),
		celgo.DefaultUTCTimeZone(true),
		celgo.EnableHiddenAccumulatorName(true),
		celgo.ParserExpressionSizeLimit(health.MaxSourceBytes),
	}
	if d == sveltos {
		return celgo.NewEnv(append(options, celgo.Variable(resourceVariable, celgo.DynType))...)
	}
	env, err := celgo.NewEnv(append(options, celgo.OptionalTypes(), ext.Strings(), ext.Sets(), ext.Encoders())...)
	if err != nil {
		return nil, err
	}
	return env.Extend(boundCopyingMacros(env))
}

// boundCopyingMacros limits the macros that copy their receiver as they are
// parsed: in cel-go v0.26, a chain of them doubles the tree with every link.
func boundCopyingMacros(env *celgo.Env) celgo.EnvOption {
	var nodes int64
	var bounded []celgo.Macro
	for _, macro := range env.Macros() {
		if name := macro.Function(); name == "optMap" || name == "optFlatMap" {
			bounded = append(bounded, celgo.ReceiverMacro(name, macro.ArgCount(),
				func(f celgo.MacroExprFactory, receiver ast.Expr, args []ast.Expr) (ast.Expr, *celgo.Error) {
					if nodes += size(receiver); nodes > health.MaxSourceBytes {
						return nil, f.NewError(receiver.ID(), "the chain of "+name+" calls is too long; shorten it")
					}
					return macro.Expander()(f, receiver, args)
				}))
		}
	}
	return celgo.Macros(bounded...)
}

// program is a compiled expression.
type program struct {
	celgo.Program
	hooks        []hook
	patterns     map[string]*pattern
	computesKeys bool
}

func (d dialect) compile(env *celgo.Env, source string) (*program, error) {
	// Flux's variables depend on the object, so only Sveltos's types can be checked.
	if d == sveltos {
		if err := typeCheck(env, source); err != nil {
			return nil, err
		}
	}
	// Parse again: a tree that has been type-checked cannot be rewritten.
	parsed, issues := env.Parse(source)
	if err := firstIssue(issues); err != nil {
		return nil, err
	}
	w := rewriter{env: env, lastID: ast.MaxID(parsed.NativeRep())}
	w.instrument(parsed.NativeRep())
	patterns, err := compileLiterals(w.patterns)
	if err != nil {
		return nil, errors.New(text.Message(err.Error()))
	}
	planned, err := env.Program(parsed, celgo.EvalOptions(celgo.OptOptimize))
	return &program{Program: planned, hooks: w.hooks, patterns: patterns, computesKeys: w.computesKeys}, err
}

// maxCheckedNodes bounds the type checker, whose time is quadratic. A mistake in
// a larger rule shows when it is evaluated.
const maxCheckedNodes = 2000

func typeCheck(env *celgo.Env, source string) error {
	parsed, issues := env.Parse(source)
	if err := firstIssue(issues); err != nil {
		return err
	}
	w := rewriter{lastID: ast.MaxID(parsed.NativeRep())}
	if w.lastID > maxCheckedNodes {
		return nil
	}
	w.eraseMapTypes(parsed.NativeRep())
	checked, issues := env.Check(parsed)
	if err := firstIssue(issues); err != nil {
		return err
	}
	if t := checked.OutputType(); t.Kind() != types.BoolKind && t.Kind() != types.DynKind {
		return errors.New(notBoolean(text.Clip(t.String(), 128)))
	}
	return nil
}

// firstIssue returns the first issue as an error of one line, or nil. CEL's own text
// would quote the source over several lines.
func firstIssue(issues *celgo.Issues) error {
	if issues == nil || len(issues.Errors()) == 0 {
		return nil
	}
	first := issues.Errors()[0]
	if first.Location.Line() < 1 {
		return errors.New(text.Message(first.Message))
	}
	return fmt.Errorf("line %d, column %d: %s", first.Location.Line(), first.Location.Column()+1, text.Message(first.Message))
}

func notBoolean(typeName string) string {
	return "the result is of type " + typeName + "; it must be true or false"
}
