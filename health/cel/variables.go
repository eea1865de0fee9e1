package cel

import (
	"errors"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/interpreter"

	"github.com/settle/settle/internal/object"
)

// variables gives one evaluation its variables; cel-go calls that an activation.
type variables struct {
	dialect  dialect
	object   object.Value
	isSecret bool
	meter    meter
}

func (v *variables) evaluate(p *program) (bool, error) {
	if err := v.meter.ctx.Err(); err != nil {
		return false, err
	}
	v.meter = meter{ctx: v.meter.ctx, literals: p.patterns}
	value, _, err := p.Eval(v)
	if err != nil {
		if v.isSecret {
			err = p.withoutValues(err)
		}
		return false, err
	}
	holds, ok := value.(types.Bool)
	if !ok {
		return false, errors.New(notBoolean(value.Type().TypeName()))
	}
	return bool(holds), nil
}

func (v *variables) Parent() interpreter.Activation { return nil }

func (v *variables) ResolveName(name string) (any, bool) {
	if name == meterVariable {
		return &v.meter, true
	}
	part := v.object
	if v.dialect == flux {
		part = part.Get(name)
	} else if name != resourceVariable {
		return nil, false
	}
	value, err := part.Unstructured()
	if err != nil {
		return types.WrapErr(err), true
	}
	return value, part.Exists()
}
