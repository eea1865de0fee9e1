package assessment

import (
	"fmt"
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/settle/settle/assessment/internal/stats"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
)

// MetricRule says what a change may do to one metric. With only a name, the
// metric may rise by half of what it was under the last good revision.
//
// +kubebuilder:object:generate=true
type MetricRule struct {
	// Name identifies the rule in queries and messages.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	Name string `json:"name"`

	// Query is handed to whoever reads the metric, usually as PromQL. Each series
	// in its answer is judged apart.
	// +optional
	Query string `json:"query,omitempty"`

	// ControlQuery gives the same metric on targets that did not get the change.
	// What happens to both is not blamed on the change.
	// +optional
	ControlQuery string `json:"controlQuery,omitempty"`

	// Counter says that the values are a running total. Its rate per second is
	// judged, across resets.
	// +optional
	Counter bool `json:"counter,omitempty"`

	// HigherIsBetter is for throughput and the like. Otherwise lower is better.
	// +optional
	HigherIsBetter bool `json:"higherIsBetter,omitempty"`

	// MarginPercent is how much worse than the baseline is still fine. The default
	// is 50, but a rule with a bound and no margin does not use the baseline.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MarginPercent *int32 `json:"marginPercent,omitempty"`

	// AbsoluteMargin is a margin in the metric's own unit, such as "0.001", for a
	// metric that rests near zero. The larger of the two margins applies.
	// +optional
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[^eE]*([eE][+-]?[0-9]{1,3}|Ei?)?$`
	AbsoluteMargin *resource.Quantity `json:"absoluteMargin,omitempty"`

	// Min is the lowest that the metric's mean may be after the change.
	// +optional
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[^eE]*([eE][+-]?[0-9]{1,3}|Ei?)?$`
	Min *resource.Quantity `json:"min,omitempty"`

	// Max is the highest that the metric's mean may be after the change.
	// +optional
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[^eE]*([eE][+-]?[0-9]{1,3}|Ei?)?$`
	Max *resource.Quantity `json:"max,omitempty"`

	// OnMissing says what it means when the rule finds no samples. The default
	// is Wait.
	// +optional
	OnMissing MissingPolicy `json:"onMissing,omitempty"`

	// ScoreOnly makes the rule add to the score, and neither fail nor delay a change.
	// +optional
	ScoreOnly bool `json:"scoreOnly,omitempty"`
}

// MissingPolicy says what it means when a series has no samples on a side of
// the change that its rule needs. It does not cover a query that failed.
//
// +kubebuilder:validation:Enum=Wait;Fail;Zero
type MissingPolicy string

const (
	// MissingWait keeps looking, and is Inconclusive if no samples come.
	MissingWait MissingPolicy = "Wait"
	// MissingFail fails the look, once samples have had time to come.
	MissingFail MissingPolicy = "Fail"
	// MissingZero reads no sample as 0, for a series that exists only once an
	// error has happened.
	MissingZero MissingPolicy = "Zero"
)

const (
	defaultMarginPercent = 50
	maxRules             = 64
	maxRuleName          = 128
	// leastValidity leaves room for stepsPerWindow steps of a second.
	leastValidity = stepsPerWindow * time.Second
)

func (p Policy) validateMetrics(path *field.Path, window, poll time.Duration) (errs field.ErrorList) {
	switch {
	case len(p.Metrics) == 0:
		return nil
	case len(p.Metrics) > maxRules:
		return field.ErrorList{field.TooMany(path.Child("metrics"), len(p.Metrics), maxRules)}
	case window < leastValidity:
		errs = append(errs, field.Invalid(path.Child("validityWindow"), times.FormatDuration(window),
			"must be at least "+times.FormatDuration(leastValidity)+" for metric rules to gather samples"))
	case poll > window/2:
		errs = append(errs, field.Invalid(path.Child("pollInterval"), times.FormatDuration(poll),
			"must be at most half of validityWindow for metric rules to gather samples; shorten it or lengthen validityWindow"))
	}
	seen := make(map[string]bool, len(p.Metrics))
	for i, r := range p.Metrics {
		at := path.Child("metrics").Index(i)
		switch {
		case r.Name == "":
			errs = append(errs, field.Required(at.Child("name"), "give each rule a name"))
		case len(r.Name) > maxRuleName:
			errs = append(errs, field.TooLong(at.Child("name"), "", maxRuleName))
		case seen[r.Name]:
			errs = append(errs, field.Invalid(at.Child("name"), r.Name, "is a duplicate; give each rule a name of its own"))
		}
		seen[r.Name] = true
		errs = append(errs, r.validate(at)...)
	}
	return errs
}

func (r MetricRule) validate(path *field.Path) (errs field.ErrorList) {
	invalid := func(name string, value any, problem string) {
		errs = append(errs, field.Invalid(path.Child(name), value, fmt.Sprintf("%s, in the rule %q", problem, text.Clip(r.Name, maxRuleName))))
	}
	if percent := ptr.Deref(r.MarginPercent, 0); percent < 0 {
		invalid("marginPercent", percent, "must not be negative")
	}
	names := [...]string{"absoluteMargin", "min", "max"}
	values := [...]float64{number(r.AbsoluteMargin), number(r.Min), number(r.Max)}
	for i, value := range values {
		if math.IsInf(value, 0) {
			invalid(names[i], figure(value), "is too large")
		}
	}
	if values[0] < 0 {
		invalid("absoluteMargin", values[0], "must not be negative")
	}
	if r.Min != nil && r.Max != nil && values[1] > values[2] {
		invalid("min", figure(values[1]), "must not be above max ("+figure(values[2])+")")
	}
	if !slices.Contains([]MissingPolicy{"", MissingWait, MissingFail, MissingZero}, r.OnMissing) {
		invalid("onMissing", text.Clip(string(r.OnMissing), 64), "must be Wait, Fail or Zero")
	}
	return errs
}

// number is 0 for a quantity that is unset.
func number(q *resource.Quantity) float64 {
	if q == nil || q.IsZero() {
		return 0
	}
	return q.AsApproximateFloat64()
}

// rule is a MetricRule with its limits as numbers.
type rule struct {
	MetricRule
	// compares says that the margin applies.
	compares bool
	margin   stats.Margin
	bounds   []bound
}

type bound struct {
	name  string
	limit float64
	worse stats.Direction
}

func newRule(m MetricRule) rule {
	r := rule{MetricRule: *m.DeepCopy(), margin: stats.Margin{
		Worse:    direction(m.HigherIsBetter),
		Share:    float64(ptr.Deref(m.MarginPercent, defaultMarginPercent)) / 100,
		Absolute: number(m.AbsoluteMargin),
	}}
	if m.Min != nil {
		r.bounds = append(r.bounds, bound{"minimum", number(m.Min), stats.Down})
	}
	if m.Max != nil {
		r.bounds = append(r.bounds, bound{"maximum", number(m.Max), stats.Up})
	}
	r.compares = m.MarginPercent != nil || m.AbsoluteMargin != nil || len(r.bounds) == 0
	return r
}

// direction returns the way in which a metric gets worse.
func direction(higherIsBetter bool) stats.Direction {
	if higherIsBetter {
		return stats.Down
	}
	return stats.Up
}
