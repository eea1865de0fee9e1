package cel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	celgo "github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
)

// costLimit is the most units of work that one expression may spend on one object.
// The package doc lists the costs.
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
// The function instrument rewrites an expression so that it calls hooks, which charge
// the meter. The meter is passed as a CEL variable, which is why it implements ref.Val.
type meter struct {
	ctx   context.Context
	hooks []hook
	spent int64
	// firstCosts holds the cost of each call's first operand, by the call's ID. It is
	// for functions whose work is the product of their operands.
	firstCosts map[int64]int64
	// patterns has those that were compiled with the expression, or in this evaluation.
	patterns map[string]*pattern
}

func (p *program) newMeter(ctx context.Context) meter {
	return meter{ctx: ctx, hooks: p.hooks, firstCosts: map[int64]int64{}, patterns: maps.Clone(p.patterns)}
}

// A hook is Go code that an expression calls with two values. It may ignore the second.
type hook func(m *meter, a, b ref.Val) ref.Val

// An expression calls a hook as @hook(@meter, index, a, b). A user cannot write
// these names, since no CEL name starts with @.
const (
	hookFunction  = "@hook"
	meterVariable = "@meter"
)

func declareHooks() celgo.EnvOption {
	return celgo.Function(hookFunction,
		celgo.Overload(hookFunction, []*celgo.Type{celgo.DynType, celgo.IntType, celgo.DynType, celgo.DynType}, celgo.DynType),
		celgo.SingletonFunctionBinding(func(args ...ref.Val) ref.Val {
			m := args[0].(*meter)
			return m.hooks[args[1].(types.Int)](m, args[2], args[3])
		}))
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
		for key := range elements(v) {
			m.chargeWhole(key, textRate)
			m.chargeWhole(v.Get(key), textRate)
		}
	case traits.Lister:
		for item := range elements(v) {
			m.chargeWhole(item, textRate)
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

// elements visits the items of a list, or the keys of a map.
func elements(v traits.Iterable) iter.Seq[ref.Val] {
	return func(yield func(ref.Val) bool) {
		for each := v.Iterator(); each.HasNext() == types.True; {
			if !yield(each.Next()) {
				return
			}
		}
	}
}

// turn charges for one turn of a loop, and stops the program if its context has ended.
func (m *meter) turn(cost int64) {
	if err := m.ctx.Err(); err != nil {
		panic(interpreter.EvalCancelledError{Cause: interpreter.ContextCancelled, Message: err.Error()})
	}
	m.spend(cost)
}

// A charge pays for what a function is about to do with an operand. Text that is only
// searched is at the lower rate, and the items of what is measured or added are not looked into.
type charge func(m *meter, operand ref.Val)

func copied(m *meter, v ref.Val)   { m.chargeWhole(v, bytesPerUnit) }
func searched(m *meter, v ref.Val) { m.chargeWhole(v, searchedPerUnit) }
func measured(m *meter, v ref.Val) { m.spend(shallowCost(v, searchedPerUnit)) }
func added(m *meter, v ref.Val)    { m.spend(shallowCost(v, bytesPerUnit) + length(v)) }

// formatted charges for a format string, and the digits that a clause such as %.9999f asks for.
func formatted(m *meter, v ref.Val) {
	copied(m, v)
	s, _ := v.(types.String)
	for _, clause := range strings.Split(string(s), "%.")[1:] {
		digits := len(clause) - len(strings.TrimLeft(clause, "0123456789"))
		precision, _ := strconv.ParseInt(clause[:digits], 10, 32) // too many digits give the maximum
		m.spend(precision / bytesPerUnit)
	}
}

// sorted replaces a map with its keys in order, and leaves a list as it is.
func (m *meter) sorted(v, _ ref.Val) ref.Val {
	mapper, ok := v.(traits.Mapper)
	if !ok {
		return v
	}
	var keys []ref.Val
	for key := range elements(mapper) {
		searched(m, key)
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
	if list, ok := v.(traits.Lister); ok {
		return types.NewRefValList(types.DefaultTypeAdapter, slices.Collect(elements(list)))
	}
	return v
}

func (m *meter) ConvertToNative(reflect.Type) (any, error) { return nil, errors.ErrUnsupported }
func (m *meter) ConvertToType(ref.Type) ref.Val            { return types.NoSuchOverloadErr() }
func (m *meter) Equal(ref.Val) ref.Val                     { return types.False }
func (m *meter) Type() ref.Type                            { return types.DynType }
func (m *meter) Value() any                                { return m }
