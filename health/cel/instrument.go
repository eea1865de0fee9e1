package cel

import (
	"slices"

	celgo "github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/parser"
)

// rewriter edits one syntax tree, and notes what it finds there.
type rewriter struct {
	env    *celgo.Env
	lastID int64
	hooks  []hook
	// patterns are the regular expressions that the expression spells out.
	patterns []string
	// computesKeys is true if it has an index, as in a[b], that is no literal.
	computesKeys bool
}

var factory = ast.NewExprFactory()

// instrument rewrites a parsed expression in place, so that it calls the meter
// before each piece of work.
func (w *rewriter) instrument(tree *ast.AST) {
	// Gather first, and measure macros' bodies, while the tree is as written.
	var nodes []ast.Expr
	bodies := map[int64]int64{}
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		nodes = append(nodes, e)
		if e.Kind() == ast.ComprehensionKind {
			bodies[e.ID()] = turnCost(e.AsComprehension().LoopStep())
		}
	}))
	// Children come before parents, so a node is rewritten before it is moved.
	for _, e := range nodes {
		switch e.Kind() {
		case ast.CallKind:
			w.call(e)
		case ast.ComprehensionKind:
			w.wrap(e.AsComprehension().IterRange(), (*meter).sorted)
			cost := bodies[e.ID()]
			w.chargeAlways(e.AsComprehension().LoopCondition(), func(m *meter, _ ref.Val) { m.turn(cost) })
		// An error in a map or a list literal prints the whole key, or the whole item
		// marked with "?", so those are charged for.
		case ast.MapKind:
			for _, entry := range e.AsMap().Entries() {
				w.charge(searched, entry.AsMapEntry().Key())
				if entry.AsMapEntry().IsOptional() {
					w.charge(copied, entry.AsMapEntry().Value())
				}
			}
		case ast.ListKind:
			for _, i := range e.AsList().OptionalIndices() {
				w.charge(copied, e.AsList().Elements()[i])
			}
		case ast.StructKind:
			for _, entry := range e.AsStruct().Fields() {
				w.charge(copied, entry.AsStructField().Value())
			}
		}
	}
}

// eraseMapTypes puts dyn() around map literals. Otherwise each link of a chain
// such as .map(x, {x: x}) doubles the size of a type, and the checker's work.
func (w *rewriter) eraseMapTypes(tree *ast.AST) {
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.MapKind {
			e.SetKindCase(factory.NewCall(0, overloads.TypeConvertDyn, w.move(e)))
		}
	}))
}

// size is the number of nodes in a tree, with long literals counted by their length.
func size(root ast.Expr) (units int64) {
	ast.PostOrderVisit(root, ast.NewExprVisitor(func(e ast.Expr) {
		units += shallowCost(e.AsLiteral(), bytesPerUnit)
	}))
	return units
}

// turnCost is the cost of one turn of a loop with this body. Lists of literals are
// left out, since they are built only once, and whatever reads them is charged.
func turnCost(body ast.Expr) int64 {
	units := size(body)
	ast.PostOrderVisit(body, ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.ListKind && !slices.ContainsFunc(e.AsList().Elements(), isComputed) {
			units -= size(e) - 1
		}
	}))
	return units
}

func isComputed(e ast.Expr) bool    { return e.Kind() != ast.LiteralKind }
func isAccumulator(e ast.Expr) bool { return e.AsIdent() == parser.HiddenAccumulatorName }

// replacements take the place of some of CEL's functions of two operands, and
// charge as they work.
var replacements = map[string]hook{
	operators.Equals:    (*meter).equal,
	operators.NotEquals: (*meter).notEqual,
	operators.In:        (*meter).in,
	overloads.Matches:   (*meter).matches,
	"sets.contains":     (*meter).setContains,
	"sets.equivalent":   (*meter).setsEquivalent,
	"sets.intersects":   (*meter).setsIntersect,
}

func (w *rewriter) call(e ast.Expr) {
	name, operands := w.resolve(e.AsCall())
	if len(operands) == 0 {
		return
	}
	last := operands[len(operands)-1]
	if replacements[name] != nil && len(operands) == 2 {
		w.replace(e, name, operands[0], last)
		return
	}
	switch name {
	case operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot, operators.Conditional,
		operators.NotStrictlyFalse, operators.OptSelect, overloads.TypeConvertDyn, overloads.TypeConvertType,
		"or", "orValue", "hasValue", "value", "first", "last", "optional.of":
		// These do not look inside their operands.
	case operators.Index, operators.OptIndex:
		w.computesKeys = w.computesKeys || isComputed(last)
		w.charge(searched, last)
	case overloads.StartsWith, overloads.EndsWith:
		w.charge(searched, last)
	case overloads.Size:
		w.charge(measured, last)
	case overloads.Contains:
		w.charge(searched, operands...)
	case "join":
		w.chargeProduct(e.ID(), operands, bytesPerUnit)
	case "replace":
		w.chargeProduct(e.ID(), operands, searchedPerUnit, bytesPerUnit)
	case "indexOf", "lastIndexOf":
		w.chargeProduct(e.ID(), operands, searchedPerUnit)
	case operators.Add:
		w.charge(added, operands...)
		if !isAccumulator(operands[0]) {
			w.wrap(e, (*meter).flat)
		}
	case "format":
		w.chargeAlways(operands[0], formatted)
		w.charge(copied, operands[1:]...)
	default:
		w.charge(copied, operands...)
	}
}

// resolve returns a call's function and operands. The parser cannot tell whether
// the a of a.f(b) is an operand, or the first half of a name like sets.contains.
func (w *rewriter) resolve(call ast.CallExpr) (name string, operands []ast.Expr) {
	if !call.IsMemberFunction() {
		return call.FunctionName(), call.Args()
	}
	if qualified := call.Target().AsIdent() + "." + call.FunctionName(); w.env.HasFunction(qualified) {
		return qualified, call.Args()
	}
	return call.FunctionName(), append([]ast.Expr{call.Target()}, call.Args()...)
}

// replace turns a call into one of its replacement.
func (w *rewriter) replace(e ast.Expr, name string, a, b ast.Expr) {
	if (name == operators.Equals || name == operators.NotEquals) && (!isComputed(a) || !isComputed(b)) {
		return // It costs no more than the literal.
	}
	if source, ok := b.AsLiteral().(types.String); ok && name == overloads.Matches {
		w.patterns = append(w.patterns, string(source))
	}
	w.callHook(e, replacements[name], a, b)
}

// charge charges for the operands that are not already paid for. A literal is paid
// for as part of its loop's body, and a loop's result item by item.
func (w *rewriter) charge(pay charge, operands ...ast.Expr) {
	for _, e := range operands {
		if isComputed(e) && !isAccumulator(e) {
			w.chargeAlways(e, pay)
		}
	}
}

// chargeProduct charges for the first operand, and multiplies the cost of each of
// the next ones by that. There is one rate of text for each of those. Any further
// operands are numbers, and are free.
func (w *rewriter) chargeProduct(call int64, operands []ast.Expr, textRates ...int64) {
	w.chargeAlways(operands[0], func(m *meter, v ref.Val) { m.firstCosts[call] = m.chargeWhole(v, bytesPerUnit) })
	for i := range min(len(textRates), len(operands)-1) {
		w.chargeAlways(operands[i+1], func(m *meter, v ref.Val) { m.spend(m.chargeWhole(v, textRates[i]) * m.firstCosts[call]) })
	}
}

func (w *rewriter) chargeAlways(e ast.Expr, pay charge) {
	w.wrap(e, func(m *meter, v, _ ref.Val) ref.Val {
		pay(m, v)
		return v
	})
}

// wrap passes the value of e through a hook.
func (w *rewriter) wrap(e ast.Expr, h hook) {
	w.callHook(e, h, w.move(e), factory.NewLiteral(w.nextID(), types.NullValue))
}

// callHook turns e into a call of h.
func (w *rewriter) callHook(e ast.Expr, h hook, a, b ast.Expr) {
	index := factory.NewLiteral(w.nextID(), types.Int(len(w.hooks)))
	w.hooks = append(w.hooks, h)
	e.SetKindCase(factory.NewCall(0, hookFunction, factory.NewIdent(w.nextID(), meterVariable), index, a, b))
}

// move returns a new node with the content of e, which is about to be replaced.
func (w *rewriter) move(e ast.Expr) ast.Expr {
	moved := factory.NewUnspecifiedExpr(w.nextID())
	moved.SetKindCase(e)
	return moved
}

func (w *rewriter) nextID() int64 {
	w.lastID++
	return w.lastID
}
