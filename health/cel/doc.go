// Package cel makes health rules from CEL expressions. It is a package of its own
// so that programs without CEL do not link it.
//
//   - [Compile] takes an entry of Flux's healthCheckExprs.
//   - [CompileRule] takes one rule of Sveltos's evaluateCEL.
//
// Both return a [Rule]. Compile once and keep it, or let [health.Cached] keep it:
//
//	rule, err := cel.Compile(expressions)
//	if err != nil { return err }
//	err = registry.Register(expressions.GroupKind(), rule)
//
// An expression that fails, is not a boolean or costs more than a million units gives
// Unknown, with the cause. Reading a status that is not there yet is such a
// failure, so look again later. Loops visit a map's keys in sorted order, so the
// same object always gives the same result.
//
// Test for a condition with exists. The form filter(…).all(…) is true when there
// is no such condition.
package cel
