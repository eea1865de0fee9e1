package controller

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/settle/settle/adapter"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/health"
)

// Monitoring is where assessments get alerts and metrics. Those about a target
// have the label target="cluster/namespace". The zero value leaves health alone.
type Monitoring struct {
	// Prometheus is the server, or nil.
	Prometheus *adapter.Prometheus
	// ErrorMetric names a gauge that no Release may raise, or is empty.
	ErrorMetric string
	// ErrorTolerance is how far it may rise. 0 means by half.
	ErrorTolerance resource.Quantity
}

func (m Monitoring) validate(policy delivery.Policy, path *field.Path) field.ErrorList {
	if len(policy.Assessment.Metrics) > 0 && m.Prometheus == nil {
		return field.ErrorList{field.Forbidden(path.Child("assessment", "metrics"), "the operator was started without --prometheus")}
	}
	return m.withErrorRule(policy).Validate(path)
}

// compile refuses metric queries that this operator would not send, before any target is touched.
func (m Monitoring) compile(checks []health.Check, path *field.Path) (*health.Suite, field.ErrorList) {
	suite, errs := compilers.Compile(checks, path)
	for i, check := range checks {
		switch {
		case len(check.MetricQueries) == 0:
		case m.Prometheus == nil:
			errs = append(errs, field.Forbidden(path.Index(i).Child("metricQueries"), "the operator was started without --prometheus"))
		case check.MetricSource != nil:
			errs = append(errs, field.Forbidden(path.Index(i).Child("metricSource"), "omit it: the queries go to the server in --prometheus"))
		}
	}
	return suite, errs
}

// withErrorRule adds ErrorMetric to a policy's own metric rules.
func (m Monitoring) withErrorRule(policy delivery.Policy) delivery.Policy {
	if m.ErrorMetric == "" {
		return policy
	}
	rule := assessment.MetricRule{Name: "--error-metric", Query: fmt.Sprintf("{__name__=%q, target=$target}", m.ErrorMetric)}
	if !m.ErrorTolerance.IsZero() {
		rule.MarginPercent, rule.AbsoluteMargin = new(int32(0)), &m.ErrorTolerance
	}
	switch policy.Assessment.NoData {
	case assessment.NoDataIgnore:
		rule.OnMissing = assessment.MissingZero
	case assessment.NoDataFail:
		rule.OnMissing = assessment.MissingFail
	}
	policy.Assessment.Metrics = append(slices.Clip(policy.Assessment.Metrics), rule)

	// A policy that was written with no rule in mind may leave too little time for one.
	window := ptr.Deref(policy.Assessment.ValidityWindow, metav1.Duration{Duration: assessment.DefaultValidityWindow})
	poll := ptr.Deref(policy.Assessment.PollInterval, metav1.Duration{Duration: assessment.DefaultPollInterval})
	policy.Assessment.ValidityWindow = &metav1.Duration{Duration: max(window.Duration, 2*poll.Duration, 30*time.Second)}
	return policy
}
