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
//
// # Costs
//
// Work is charged before it is done, and each turn of a loop also checks whether the
// context has been cancelled. For example, sets.contains on two lists of 1,000 names
// costs about 250,000 units.
//
//   - A turn of a loop such as all costs one unit for each syntax node of its body.
//   - Reading a whole list or map, as == does, costs one unit for each value in it.
//   - Looking up a key in a map costs as much as reading the key.
//   - The operator in on a list, and the sets functions, cost as much as reading the
//     value sought, once for every four items of the list.
//   - Text costs one unit for 4 bytes to copy or convert, and one for 64 bytes to
//     compare or search.
//   - For replace, join and indexOf, the costs of the operands are multiplied.
//   - For matches, the characters read are multiplied by the instructions of the
//     pattern, and divided by 32. The pattern a{1000} has at least 1,000 instructions.
//
// A pattern that is written in the expression is compiled with it, and all such
// patterns share another million units. A pattern that the expression computes is
// charged for being compiled, once in each evaluation.
package cel
