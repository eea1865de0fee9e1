package cel

import (
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/interpreter"

	"github.com/settle/settle/internal/object"
)

// variables gives one evaluation its variables; cel-go calls that an activation.
type variables struct {
	dialect dialect
	object  object.Value
	meter   meter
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
