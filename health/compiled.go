package health

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/settle/settle/internal/object"
	"github.com/settle/settle/internal/text"
)

// CompiledCheck is one check of a [Suite]. It is safe for concurrent use.
type CompiledCheck struct {
	check    Check
	selector labels.Selector
	script   Rule
	rules    []Rule // one for each of check.EvaluateCEL
}

// Query is what the caller must read for a check, a rule or a [Cause].
type Query struct {
	// GroupVersionKind is the kind to list. If its Kind is empty there is
	// nothing to list; if its Version is, any version will do.
	GroupVersionKind schema.GroupVersionKind
	// Namespace is where to list. Empty means everywhere.
	Namespace string
	// Selector narrows the list. It is never nil.
	Selector labels.Selector
	// Fields is a field selector that narrows it further. A check has none.
	Fields string
	// MetricSource is where the check's author wants MetricQueries sent. It may be nil.
	MetricSource *MetricSource
	// MetricQueries are the queries whose answers go in [Snapshot.Metrics].
	MetricQueries []MetricQuery
}

// Name returns the name of the check.
func (c *CompiledCheck) Name() string {
	if !c.compiled() {
		return ""
	}
	return c.check.Name
}

func (c *CompiledCheck) compiled() bool { return c != nil && c.selector != nil }

// Query says what to read. It returns a copy, which the caller may change.
func (c *CompiledCheck) Query() Query {
	if !c.compiled() {
		return Query{Selector: labels.Nothing()}
	}
	check := c.check.DeepCopy()
	return Query{
		GroupVersionKind: schema.GroupVersionKind{Group: check.Group, Version: check.Version, Kind: check.Kind},
		Namespace:        check.Namespace,
		Selector:         c.selector.DeepCopySelector(),
		MetricSource:     check.MetricSource,
		MetricQueries:    check.MetricQueries,
	}
}

// Evaluate judges the objects that the check selects, by group, kind, namespace and
// labels, and ignores the rest. If it selects none, the report is Missing, unless
// the check has AwaitAbsence. The report is Unknown if the read failed, if a metric
// has no value, or if a script would get NaN for one.
//
// Just after an apply, a script still sees the status of the old pods. So while an
// object's status.observedGeneration is behind its generation, Healthy and Degraded
// become Progressing.
// A script that runs alone, or from a [Registry], keeps its own result.
func (c *CompiledCheck) Evaluate(ctx context.Context, snapshot Snapshot) Report {
	if !c.compiled() {
		return Report{Status: Unknown, Message: "the check was not compiled"}
	}
	report, _ := c.evaluate(ctx, snapshot)
	return report
}

// evaluate is Evaluate, and also says where in the snapshot each object of the
// report is.
func (c *CompiledCheck) evaluate(ctx context.Context, snapshot Snapshot) (report Report, indexes []int) {
	switch {
	case snapshot.Err != nil:
		report = failedRead(snapshot.Err)
	case c.check.Kind == "":
		r := c.judge(ctx, snapshot.input(nil))
		report = Report{Status: r.Status, Message: r.Message}
	default:
		var results []ObjectResult
		for i, obj := range snapshot.Objects {
			if c.selects(obj) {
				r := resultFor(obj, unlessStale(obj, c.judge(ctx, snapshot.input(obj))))
				r.Check = c.check.Name
				results, indexes = append(results, r), append(indexes, i)
			}
		}
		report = summarize(results)
		if len(results) == 0 && !c.check.AwaitAbsence {
			report = Report{Status: Missing, Message: c.describeNoMatch()}
		}
	}
	if report.Status == Healthy {
		report.Message = ""
	} else if c.check.Name != "" {
		report.Message = explain("check "+c.check.Name, report.Message)
	}
	report.Message = text.Message(report.Message)
	return report, indexes
}

func (c *CompiledCheck) describeNoMatch() string {
	message := "found no " + schema.GroupKind{Group: c.check.Group, Kind: c.check.Kind}.String()
	if c.check.Namespace != "" {
		message += " in namespace " + c.check.Namespace
	}
	if !c.selector.Empty() {
		message += " with labels " + c.selector.String()
	}
	return message
}

func (c *CompiledCheck) selects(obj runtime.Object) bool {
	gvk := object.GVK(obj)
	// A custom type with an empty TypeMeta has no known group, but it is not core.
	sameGroup := gvk.Group == c.check.Group
	if gvk.Version == "" {
		sameGroup = c.check.Group != ""
	}
	if !sameGroup || !strings.EqualFold(gvk.Kind, c.check.Kind) {
		return false
	}
	metadata := object.Metadata(obj)
	if c.check.Namespace != "" && metadata.Get("namespace").Str() != c.check.Namespace {
		return false
	}
	tested := labels.Set{}
	for _, f := range c.check.LabelFilters {
		if value := metadata.Get("labels", f.Key); value.Exists() {
			tested[f.Key] = value.Str()
		}
	}
	return c.selector.Matches(tested)
}

// judge runs the script and then the CEL rules on one object, or on none for a check
// of metrics alone.
func (c *CompiledCheck) judge(ctx context.Context, in Input) Result {
	for _, q := range c.check.MetricQueries {
		switch value, ok := in.Metrics[q.Name]; {
		case !ok:
			return result(Unknown, fmt.Sprintf("metric %q has no value", q.Name))
		case math.IsNaN(value) && c.script != nil:
			// Every comparison with NaN is false, so a test for too many errors would pass.
			return result(Unknown, fmt.Sprintf("metric %q has no value: it is NaN, as 0/0 is", q.Name))
		}
	}
	r := Result{Status: Healthy}
	switch {
	case c.script != nil:
		r = run(ctx, c.script, in)
	case c.check.AwaitAbsence && len(c.rules) == 0:
		r = result(Progressing, "waiting for it to be deleted")
	}
	if r.Status == Healthy && len(c.rules) > 0 {
		return c.anyRule(ctx, in)
	}
	return r
}

// anyRule is Healthy if any CEL rule is true. If none is and one of them failed, the
// result is Unknown, since that rule might have been true.
func (c *CompiledCheck) anyRule(ctx context.Context, in Input) Result {
	var names, failures []string
	for i, rule := range c.rules {
		name := cmp.Or(c.check.EvaluateCEL[i].Name, "#"+strconv.Itoa(i+1))
		switch r := run(ctx, rule, in); r.Status {
		case Healthy:
			return r
		case Unknown:
			failures = append(failures, explain("CEL rule "+name, r.Message))
		}
		names = append(names, name)
	}
	if len(failures) > 0 {
		return result(Unknown, strings.Join(failures, "; "))
	}
	return result(Progressing, "waiting for a CEL rule to be true: "+text.List(names, len(names)))
}

// unlessStale returns r, unless it is a firm answer that rests on the status of an
// older generation. The object is then Progressing.
func unlessStale(obj runtime.Object, r Result) Result {
	s := subjectOf(object.Of(obj))
	if awaited := s.staleMessage(s.status); awaited != "" && (r.Status == Healthy || r.Status == Degraded) {
		return result(Progressing, awaited)
	}
	return r
}
