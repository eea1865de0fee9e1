package vm

import (
	"fmt"
	"reflect"

	"github.com/yuin/gopher-lua/ast"
)

// gopher-lua's compiler cannot be interrupted, so a script that would be slow to
// compile is refused first. The compiler recurses on the syntax tree, takes 17 KB
// for each function, and is quadratic in constants, jumps and chains of arithmetic.
const (
	maxNesting   = 1000
	maxFunctions = 2000
	maxJumps     = 2000
	// maxCompileWork is in comparisons of two constants.
	maxCompileWork = 250_000_000
)

// complexity estimates what compiling a syntax tree will take.
type complexity struct {
	functions, jumps int
	work             int
	// constants has the place of each in the list that the compiler searches.
	constants map[string]int
	listed    int
	err       error
}

func checkComplexity(chunk []ast.Stmt) error {
	s := complexity{constants: map[string]int{}}
	s.descend(reflect.ValueOf(chunk), 0)
	return s.err
}

// within reports whether the script is within the limits so far.
func (s *complexity) within(at ast.PositionHolder, depth int) bool {
	var problem string
	switch {
	case s.err != nil:
		return false
	case depth > maxNesting:
		problem = fmt.Sprintf("is nested more than %d deep", maxNesting)
	case s.functions > maxFunctions:
		problem = fmt.Sprintf("has more than %d functions", maxFunctions)
	case s.jumps > maxJumps:
		problem = fmt.Sprintf("has more than %d labels and gotos", maxJumps)
	case s.work > maxCompileWork:
		problem = "has too many constants and operators to compile quickly"
	default:
		return true
	}
	s.err = fmt.Errorf("line %d: the script %s: simplify it", max(at.Line(), 1), problem)
	return false
}

// descend visits the statements and expressions in a list, or in the fields of a node.
func (s *complexity) descend(v reflect.Value, depth int) {
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		if node, ok := v.Interface().(ast.PositionHolder); ok {
			s.visit(node, depth)
		} else {
			s.descend(v.Elem(), depth)
		}
	case reflect.Slice:
		for i := range v.Len() {
			s.descend(v.Index(i), depth)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			s.descend(v.Field(i), depth)
		}
	}
}

// visit counts a node and all that is in it, and reports whether the compiler will fold it into a number.
func (s *complexity) visit(node ast.PositionHolder, depth int) (folded bool) {
	if !s.within(node, depth) {
		return false
	}
	depth++
	switch n := node.(type) {
	case *ast.NumberExpr:
		s.constant(n.Value)
		return true
	case *ast.ArithmeticOpExpr:
		return s.arithmetic(depth, n.Lhs, n.Rhs)
	case *ast.UnaryMinusOpExpr:
		return s.arithmetic(depth, n.Expr)
	case *ast.RepeatStmt: // Its fields are not in the order in which they are compiled.
		s.descend(reflect.ValueOf(n.Stmts), depth)
		s.visit(n.Condition, depth)
		return false
	case *ast.StringExpr:
		s.constant(n.Value)
	case *ast.IdentExpr:
		s.constant(n.Value)
		s.work += depth // to search the enclosing scopes
	case *ast.FuncCallExpr:
		s.constant(n.Method)
	case *ast.FunctionExpr:
		s.functions++
	case *ast.LabelStmt, *ast.GotoStmt:
		s.jumps++
	}
	s.descend(reflect.ValueOf(node).Elem(), depth)
	return false
}

func (s *complexity) arithmetic(depth int, operands ...ast.Expr) (folded bool) {
	s.work += 16 * depth // Each operator above tries to fold this one again.
	folded = true
	for _, operand := range operands {
		folded = s.visit(operand, depth) && folded
	}
	if folded {
		s.listed++
		s.work += s.listed
	}
	return folded
}

func (s *complexity) constant(value string) {
	if s.constants[value] == 0 {
		s.listed++
		s.constants[value] = s.listed
	}
	s.work += s.constants[value]
}
