package health

import (
	"cmp"
	"fmt"
	"time"

	"github.com/settle/settle/internal/object"
)

// subject is the object that a built-in rule judges. Each rule is a method of it.
type subject struct {
	metadata, spec, status object.Value
	// malformed names a field that had the wrong type, if any. Reading such a field as
	// its default could call a broken object healthy, so the object is Unknown.
	malformed string
}

func subjectOf(obj object.Value) subject {
	return subject{metadata: obj.Get("metadata"), spec: obj.Get("spec"), status: obj.Get("status")}
}

// number reads a field that is 0 when absent.
func (s *subject) number(parent object.Value, name string) int64 {
	v := parent.Get(name)
	n, ok := v.Int()
	if !ok && v.Exists() {
		s.malformed = name + " is not a whole number"
	}
	return n
}

func (s *subject) count(name string) int64 { return s.number(s.status, name) }

func (s *subject) annotation(key string) string { return s.metadata.Get("annotations", key).Str() }

func (s *subject) conditions() object.Value {
	list := s.status.Get("conditions")
	if list.Exists() && !list.IsList() {
		s.malformed = "status.conditions is not a list"
	}
	return list
}

// condition returns the first condition of a type; it may be absent.
func (s *subject) condition(conditionType string) condition {
	for c := range s.conditions().Items() {
		if c.Get("type").Str() == conditionType {
			return condition{c}
		}
	}
	return condition{}
}

// staleMessage says which generation is awaited if report, a status or a condition,
// is about an older one. Otherwise it returns "". It also does so if either
// generation is not a number: some controllers keep a hash in observedGeneration.
func (s *subject) staleMessage(report object.Value) string {
	observed, ok := report.Get("observedGeneration").Int()
	if generation, known := s.metadata.Get("generation").Int(); ok && known && observed < generation {
		return awaitGeneration(generation, observed)
	}
	return ""
}

func awaitGeneration(generation, observed int64) string {
	return fmt.Sprintf("waiting for generation %d to be observed; the status is about generation %d", generation, observed)
}

// fromCondition gives the status, with c as its message. But if c is about an older
// generation, the object is Progressing.
func (s *subject) fromCondition(c condition, status Status) Result {
	if awaited := s.staleMessage(c.Value); awaited != "" {
		return result(Progressing, c.Get("type").Str()+" condition: "+awaited)
	}
	return result(status, c.describe())
}

// when is fromCondition for the condition of a type, if it passes the test. Otherwise it
// returns the zero Result, so that cmp.Or picks the first of several that applies.
func (s *subject) when(conditionType string, test func(condition) bool, status Status) Result {
	if c := s.condition(conditionType); test(c) {
		return s.fromCondition(c, status)
	}
	return Result{}
}

// waitFor is Healthy if a condition is true, the zero Result if it is absent, and otherwise Progressing.
func (s *subject) waitFor(conditionType string) Result {
	return cmp.Or(s.when(conditionType, condition.isTrue, Healthy), s.when(conditionType, condition.Exists, Progressing))
}

type condition struct{ object.Value }

// state is the condition's status. It accepts a boolean, which is what YAML
// makes of an unquoted True.
func (c condition) state() string {
	switch status := c.Get("status"); {
	case !status.IsBool():
		return cmp.Or(status.Str(), "Unknown")
	case status.Bool():
		return "True"
	default:
		return "False"
	}
}

func (c condition) isTrue() bool   { return c.state() == "True" }
func (c condition) isFalse() bool  { return c.state() == "False" }
func (c condition) reason() string { return c.Get("reason").Str() }

// changedWithin reports whether the condition took its status less than d before
// now. It is false if either time is not known.
func (c condition) changedWithin(d time.Duration, now time.Time) bool {
	changed, known := c.Get("lastTransitionTime").Time()
	return known && !now.IsZero() && now.Sub(changed) < d
}

// describe gives "Ready is False (Reason): message".
func (c condition) describe() string {
	head := c.Get("type").Str() + " is " + c.state()
	if reason := c.reason(); reason != "" {
		head += " (" + reason + ")"
	}
	return explain(head, c.Get("message").Str())
}

// countResult gives a message such as "2 of 3 replicas available".
func countResult(status Status, have, want int64, what string) Result {
	return Result{Status: status, Message: fmt.Sprintf("%d of %d %s", have, want, what)}
}
