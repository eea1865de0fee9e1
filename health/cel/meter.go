package cel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	celgo "github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
)

// costLimit is the most units of work that one expression may spend on one object.
// Each turn of a loop such as all costs one unit for each syntax node of its body.
// Reading an operand costs one for each value in it, and one for every four bytes of
// text. The package doc lists all the costs.
const costLimit = 1_000_000

// How many bytes of text are one unit.
const (
	bytesPerUnit    = 4  // copied or converted
	searchedPerUnit = 64 // compared, hashed, counted or searched
)

// meter counts the cost of one evaluation, and charges for work before it is done.
// cel-go's own cost limit is not enough. It charges afterwards, and without static
// types it prices joining two strings of any length at one unit, so a short
// expression could exhaust memory under it.
//
// The function instrument rewrites an expression so that it calls the meter: a + b
// becomes roughly @summand(@meter, a) + @summand(@meter, b). The meter is passed as
// a CEL variable, which is why it implements ref.Val.
type meter struct {
	ctx   context.Context
	spent int64
	// firstCosts holds the cost of each call's first operand, by the call's ID. It is
	// for functions whose work is the product of their operands.
	firstCosts map[ref.Val]int64
	// literals has the patterns that were compiled with the expression, and
	// patterns those that this evaluation has compiled.
	literals, patterns map[string]*pattern
}

// The names that instrument puts in an expression, with their arguments. A user
// cannot write them, since no CEL name starts with @.
const (
	meterVariable = "@meter"

	chargeTurn    = "@turn"    // (meter, condition, cost of the body)
	chargeOperand = "@operand" // (meter, operand, multiplier)
	chargeSearch  = "@search"  // (meter, operand): text is at the lower rate
	chargeSize    = "@size"    // (meter, operand): only text costs
	chargeSummand = "@summand" // (meter, operand): a list's items are not looked into
	chargeFormat  = "@format"  // (meter, format string)
	chargeFirst   = "@first"   // (meter, operand, call ID)
	chargeProduct = "@product" // (meter, operand, call ID)
	chargeSought  = "@sought"  // (meter, operand, call ID): a product at the lower rate
	sortRange     = "@sorted"  // (meter, what a macro runs over)
	flattenSum    = "@flat"    // (meter, result of +)
)

// A meterFunction takes the meter and two values, and may ignore the second.
type meterFunction func(m *meter, a, b ref.Val) ref.Val

// charges are the functions that charge for a value and then return it.
var charges = map[string]meterFunction{
	chargeTurn:    (*meter).turn,
	chargeOperand: (*meter).operand,
	chargeSearch:  (*meter).search,
	chargeSize:    (*meter).size,
	chargeSummand: (*meter).summand,
	chargeFormat:  (*meter).format,
	chargeFirst:   (*meter).first,
	chargeProduct: (*meter).product,
	chargeSought:  (*meter).sought,
	sortRange:     (*meter).sorted,
	flattenSum:    (*meter).flat,
}

// replacements take the place of some of CEL's functions of two operands, and
// charge as they work.
var replacements = map[string]meterFunction{
	operators.Equals:    (*meter).equal,
	operators.NotEquals: (*meter).notEqual,
	operators.In:        (*meter).in,
	overloads.Matches:   (*meter).matches,
	"sets.contains":     (*meter).setContains,
	"sets.equivalent":   (*meter).setsEquivalent,
	"sets.intersects":   (*meter).setsIntersect,
}

// replacementPrefix starts the name under which a replacement is declared.
const replacementPrefix = "@paid:"

func meterFunctions() []celgo.EnvOption {
	var options []celgo.EnvOption
	declare := func(name string, f meterFunction) {
		options = append(options, celgo.Function(name,
			celgo.Overload(name+"_any", []*celgo.Type{celgo.DynType, celgo.DynType, celgo.DynType}, celgo.DynType),
			celgo.SingletonFunctionBinding(func(args ...ref.Val) ref.Val { return f(args[0].(*meter), args[1], args[2]) })))
	}
	for name, f := range charges {
		declare(name, f)
	}
	for name, f := range replacements {
		declare(replacementPrefix+name, f)
	}
	return options
}

// spend charges some units. Past the limit it stops the program as cel-go does, by a
// panic that Eval recovers. Returning an error value would not do, since "|| true"
// would swallow it.
func (m *meter) spend(units int64) {
	if m.spent += units; m.spent > costLimit {
		panic(interpreter.EvalCancelledError{
			Cause:   interpreter.CostLimitExceeded,
			Message: fmt.Sprintf("the cost limit of %d is exceeded; simplify the expression", costLimit),
		})
	}
}

// chargeWhole charges for v and all that is in it, and returns the cost. It charges
// as it goes, because a list that holds the same list many times over can take far
// longer to walk than its memory suggests.
func (m *meter) chargeWhole(v ref.Val, textRate int64) int64 {
	before := m.spent
	m.spend(shallowCost(v, textRate))
	switch v := v.(type) {
	case traits.Mapper:
		for keys := v.Iterator(); keys.HasNext() == types.True; {
			key := keys.Next()
			m.chargeWhole(key, textRate)
			m.chargeWhole(v.Get(key), textRate)
		}
	case traits.Lister:
		for items := v.Iterator(); items.HasNext() == types.True; {
			m.chargeWhole(items.Next(), textRate)
		}
	case *types.Optional:
		if v.HasValue() {
			m.chargeWhole(v.GetValue(), textRate)
		}
	}
	return m.spent - before
}

// shallowCost is the cost of v without what is in it, so a list or a map costs one.
// textRate is how many bytes of text cost one unit.
func shallowCost(v ref.Val, textRate int64) int64 {
	switch v := v.(type) {
	case types.String:
		return 1 + int64(len(v))/textRate
	case types.Bytes:
		return 1 + int64(len(v))/textRate
	default:
		return 1
	}
}

func (m *meter) turn(condition, cost ref.Val) ref.Val {
	if err := m.ctx.Err(); err != nil {
		panic(interpreter.EvalCancelledError{Cause: interpreter.ContextCancelled, Message: err.Error()})
	}
	m.spend(int64(cost.(types.Int)))
	return condition
}

func (m *meter) operand(v, multiplier ref.Val) ref.Val {
	m.spend(m.chargeWhole(v, bytesPerUnit) * int64(multiplier.(types.Int)-1))
	return v
}

func (m *meter) search(v, _ ref.Val) ref.Val {
	m.chargeWhole(v, searchedPerUnit)
	return v
}

func (m *meter) size(v, _ ref.Val) ref.Val {
	m.spend(shallowCost(v, searchedPerUnit))
	return v
}

func (m *meter) summand(v, _ ref.Val) ref.Val {
	m.spend(shallowCost(v, bytesPerUnit) + length(v))
	return v
}

// format charges for the digits that a clause such as %.9999f asks for.
func (m *meter) format(v, _ ref.Val) ref.Val {
	m.chargeWhole(v, bytesPerUnit)
	s, _ := v.(types.String)
	for _, clause := range strings.Split(string(s), "%.")[1:] {
		digits := len(clause) - len(strings.TrimLeft(clause, "0123456789"))
		precision, _ := strconv.ParseInt(clause[:digits], 10, 32) // too many digits give the maximum
		m.spend(precision / bytesPerUnit)
	}
	return v
}

func (m *meter) first(v, call ref.Val) ref.Val {
	if m.firstCosts == nil {
		m.firstCosts = map[ref.Val]int64{}
	}
	m.firstCosts[call] = m.chargeWhole(v, bytesPerUnit)
	return v
}

func (m *meter) product(v, call ref.Val) ref.Val {
	m.spend(m.chargeWhole(v, bytesPerUnit) * m.firstCosts[call])
	return v
}

func (m *meter) sought(v, call ref.Val) ref.Val {
	m.spend(m.chargeWhole(v, searchedPerUnit) * m.firstCosts[call])
	return v
}

// sorted replaces a map with its keys in order, and leaves a list as it is.
func (m *meter) sorted(v, _ ref.Val) ref.Val {
	mapper, ok := v.(traits.Mapper)
	if !ok {
		return v
	}
	var keys []ref.Val
	for each := mapper.Iterator(); each.HasNext() == types.True; {
		key := each.Next()
		m.chargeWhole(key, searchedPerUnit)
		keys = append(keys, key)
	}
	slices.SortFunc(keys, func(a, b ref.Val) int {
		if byType := cmp.Compare(a.Type().TypeName(), b.Type().TypeName()); byType != 0 {
			return byType
		}
		if a, ok := a.(traits.Comparer); ok {
			order, _ := a.Compare(b).(types.Int)
			return int(order)
		}
		return 0
	})
	return types.NewRefValList(types.DefaultTypeAdapter, keys)
}

// flat copies the result of adding lists into one plain list. cel-go would keep it
// as a tree, and walk all of the tree to read any item. The items were already
// charged for as operands.
func (m *meter) flat(v, _ ref.Val) ref.Val {
	list, ok := v.(traits.Lister)
	if !ok {
		return v
	}
	var items []ref.Val
	for each := list.Iterator(); each.HasNext() == types.True; {
		items = append(items, each.Next())
	}
	return types.NewRefValList(types.DefaultTypeAdapter, items)
}

func (m *meter) ConvertToNative(reflect.Type) (any, error) { return nil, errors.ErrUnsupported }
func (m *meter) ConvertToType(ref.Type) ref.Val            { return types.NoSuchOverloadErr() }
func (m *meter) Equal(ref.Val) ref.Val                     { return types.False }
func (m *meter) Type() ref.Type                            { return types.DynType }
func (m *meter) Value() any                                { return m }
