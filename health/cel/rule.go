package cel

import (
	"context"
	"fmt"

	"github.com/google/cel-go/common/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/health"
	"github.com/settle/settle/health/internal/secret"
	"github.com/settle/settle/internal/object"
	"github.com/settle/settle/internal/text"
)

// Rule is a compiled [health.Rule]. It is safe for concurrent use.
type Rule struct {
	dialect dialect
	tests   []test // the first that is true decides
}

type test struct {
	name    string
	program *program
	status  health.Status
}

// Compile compiles Flux's expressions, whose variables are the object's
// top-level fields, such as status and metadata. An error names the field. They may
// use CEL's optional types, and its strings, sets and encoders extensions.
//
// As in Flux, an object is Progressing, and no expression runs, while its
// status.observedGeneration and its generation are numbers that differ.
func Compile(expressions health.Expressions) (*Rule, error) {
	if errs := expressions.Validate(nil); len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	env, err := flux.environment()
	if err != nil {
		return nil, err
	}
	rule := &Rule{dialect: flux}
	var errs field.ErrorList
	add := func(name, source string, status health.Status) {
		if source == "" {
			return
		}
		program, err := flux.compile(env, source)
		if err != nil {
			errs = append(errs, field.Invalid(field.NewPath(name), text.Clip(source, 128), err.Error()))
		}
		rule.tests = append(rule.tests, test{name, program, status})
	}
	add("inProgress", expressions.InProgress, health.Progressing)
	add("failed", expressions.Failed, health.Degraded)
	add("current", expressions.Current, health.Healthy)
	if len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	return rule, nil
}

// CompileRule compiles one rule of Sveltos's evaluateCEL, whose one variable is
// resource. True is Healthy and false is Progressing. It fits [health.Using].
//
// Types are checked now, unless the rule has more than about 2,000 syntax nodes. A
// mistake in a larger rule gives Unknown when it runs.
func CompileRule(source string) (*Rule, error) {
	if len(source) > health.MaxSourceBytes {
		return nil, fmt.Errorf("the expression has %d bytes; shorten it to at most %d", len(source), health.MaxSourceBytes)
	}
	env, err := sveltos.environment()
	if err != nil {
		return nil, err
	}
	program, err := sveltos.compile(env, source)
	if err != nil {
		return nil, err
	}
	return &Rule{dialect: sveltos, tests: []test{{"the expression", program, health.Healthy}}}, nil
}

// Evaluate judges in.Object. It does not look at deletion; a [health.Registry] does.
func (r *Rule) Evaluate(ctx context.Context, in health.Input) health.Result {
	if r == nil || len(r.tests) == 0 {
		return unknown("the expressions were not compiled")
	}
	obj := object.Of(in.Object)
	if !obj.Exists() {
		return unknown("there is no object to judge")
	}
	if !obj.IsMap() {
		return unknown("the object has no JSON form")
	}
	if r.dialect == flux {
		observed, ok := obj.Get("status", "observedGeneration").Int()
		if generation, known := obj.Get("metadata", "generation").Int(); ok && known && observed != generation {
			return health.Result{Status: health.Progressing, Message: fmt.Sprintf(
				"waiting for generation %d to be observed; the status is about generation %d", generation, observed)}
		}
	}
	if ctx == nil {
		ctx = context.Background()
	}
	for _, t := range r.tests {
		failed := "evaluating " + t.name + ": "
		if err := ctx.Err(); err != nil {
			return unknown(failed + err.Error())
		}
		vars := &variables{dialect: r.dialect, object: obj, meter: t.program.newMeter(ctx)}
		switch value, _, err := t.program.Eval(vars); {
		case err != nil && secret.Is(in.Object):
			return unknown(failed + t.program.withoutValues(err))
		case err != nil:
			return unknown(failed + err.Error())
		case value.Type() != types.BoolType:
			return unknown(failed + notBoolean(value.Type().TypeName()))
		case value == types.True:
			return health.Result{Status: t.status, Message: t.name + " is true"}
		}
	}
	return health.Result{Status: health.Progressing, Message: "waiting for " + r.tests[len(r.tests)-1].name + " to be true"}
}

func unknown(cause string) health.Result {
	return health.Result{Status: health.Unknown, Message: text.Message(cause)}
}
