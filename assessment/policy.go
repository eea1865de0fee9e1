package assessment

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/settle/settle/delay"
	"github.com/settle/settle/internal/times"
)

// The values of the [Policy] fields that are left unset.
const (
	DefaultPropagationTimeout  = 15 * time.Minute
	DefaultStabilizationWindow = 5 * time.Minute
	DefaultProactiveAlertDelay = 5 * time.Minute
	DefaultValidityWindow      = 30 * time.Minute
	DefaultPollInterval        = time.Minute

	defaultConsecutivePasses, defaultFailureLimit = 1, 0
)

// Policy sets how long an assessment waits and what it takes to pass. An edit
// does not move the times that a running assessment has already stored.
//
// +kubebuilder:object:generate=true
type Policy struct {
	// AsyncPropagation estimates how long the change takes to reach its target.
	// That timer is used when there is no evidence of whether it has.
	// +optional
	AsyncPropagation delay.Policy `json:"asyncPropagation,omitempty,omitzero"`

	// PropagationTimeout is how long past that timer to wait for a change that
	// is known not to have landed. The default is 15m.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	PropagationTimeout *metav1.Duration `json:"propagationTimeout,omitempty"`

	// StabilizationWindow is how long the target is left to settle once the change
	// has reached it, before the first look at its health, alerts and metrics.
	// 0 turns it off. The default is 5m.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	StabilizationWindow *metav1.Duration `json:"stabilizationWindow,omitempty"`

	// ProactiveAlertDelay postpones the alert check, and only that, for a change
	// that answers a forecasting alert. 0 turns it off. The default is 5m.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	ProactiveAlertDelay *metav1.Duration `json:"proactiveAlertDelay,omitempty"`

	// ValidityWindow is how long after the change a verdict may be given. It
	// starts after the waits instead if there is a propagation delay, or if they
	// would leave too little of it. At least 1s; the default is 30m.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	ValidityWindow *metav1.Duration `json:"validityWindow,omitempty"`

	// PollInterval is the time between two queries of a source. At least 1s; the
	// default is 1m.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	PollInterval *metav1.Duration `json:"pollInterval,omitempty"`

	// MinScore is the lowest score that passes, in thousandths. If it is unset,
	// a look at which every source is good passes, whatever its score.
	// +optional
	MinScore *Score `json:"minScore,omitempty"`

	// ConsecutivePasses is how many looks in a row must pass for the verdict
	// Effective. The default is 1.
	// +optional
	// +kubebuilder:validation:Minimum=1
	ConsecutivePasses *int32 `json:"consecutivePasses,omitempty"`

	// FailureLimit is how many failed looks are tolerated in all; one more gives
	// the verdict Ineffective. A target that is still Progressing, or an alert
	// that may yet clear, uses none of them. The default is 0.
	// +optional
	// +kubebuilder:validation:Minimum=0
	FailureLimit *int32 `json:"failureLimit,omitempty"`

	// NoData says what it means when a query works and finds nothing to score.
	// Metric rules have OnMissing instead, and decide alone if there are no
	// alerting rules. The default is Wait.
	// +optional
	NoData NoDataPolicy `json:"noData,omitempty"`

	// Weights sets each source's share of the score.
	// +optional
	Weights Weights `json:"weights,omitempty,omitzero"`

	// Metrics are the rules that judge metrics. All must be good for a look to pass.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	Metrics []MetricRule `json:"metrics,omitempty"`
}

// NoDataPolicy says what a reading of [NoData] means. It does not cover a query
// that failed, which is never a pass or a failure.
//
// +kubebuilder:validation:Enum=Wait;Ignore;Fail
type NoDataPolicy string

const (
	// NoDataWait keeps looking, and is Inconclusive if no data comes.
	NoDataWait NoDataPolicy = "Wait"
	// NoDataIgnore judges by the other sources.
	NoDataIgnore NoDataPolicy = "Ignore"
	// NoDataFail fails the look.
	NoDataFail NoDataPolicy = "Fail"
)

// rulesDecide reports whether one of the metric rules can fail a change.
func (p Policy) rulesDecide() bool {
	return slices.ContainsFunc(p.Metrics, func(r MetricRule) bool { return !r.ScoreOnly })
}

// noAlertData says what it means that a server has no alerting rules. If metric rules
// can fail a change, by themselves or by their score, they decide without the alerts.
func (p Policy) noAlertData() NoDataPolicy {
	if p.rulesDecide() || len(p.Metrics) > 0 && ptr.Deref(p.MinScore, 0) > 0 {
		return NoDataIgnore
	}
	return p.NoData
}

// noMetricData says what it means that the metrics have no data. Rules have already
// applied their own OnMissing, so the engine waits for them, unless they all only add
// to the score.
func (p Policy) noMetricData() NoDataPolicy {
	switch {
	case len(p.Metrics) == 0:
		return p.NoData
	case p.rulesDecide():
		return NoDataWait
	}
	return NoDataIgnore
}

// Weights are relative: a source with no score leaves its share to the others.
// A source of weight 0 is left out of the score, and can still fail a look.
//
// +kubebuilder:object:generate=true
type Weights struct {
	// Health is the weight of the target's health. The default is 40.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Health *int32 `json:"health,omitempty"`

	// Alerts is the weight of the alerts. The default is 35.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Alerts *int32 `json:"alerts,omitempty"`

	// Metrics is the weight of the metrics. The default is 25.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Metrics *int32 `json:"metrics,omitempty"`
}

// values returns the weights in the order of [Readings.list].
func (w Weights) values() [3]int32 {
	return [3]int32{ptr.Deref(w.Health, 40), ptr.Deref(w.Alerts, 35), ptr.Deref(w.Metrics, 25)}
}

// Validate returns what is wrong with the policy, under path, which may be nil.
func (p Policy) Validate(path *field.Path) field.ErrorList {
	errs := p.AsyncPropagation.Validate(path.Child("asyncPropagation"))
	errs = append(errs, times.ValidateDuration(path.Child("propagationTimeout"), p.PropagationTimeout, 0)...)
	errs = append(errs, times.ValidateDuration(path.Child("stabilizationWindow"), p.StabilizationWindow, 0)...)
	errs = append(errs, times.ValidateDuration(path.Child("proactiveAlertDelay"), p.ProactiveAlertDelay, 0)...)
	errs = append(errs, times.ValidateDuration(path.Child("validityWindow"), p.ValidityWindow, time.Second)...)
	errs = append(errs, times.ValidateDuration(path.Child("pollInterval"), p.PollInterval, time.Second)...)
	if score := ptr.Deref(p.MinScore, 0); score < 0 || score > maxScore {
		errs = append(errs, field.Invalid(path.Child("minScore"), int32(score), "must be from 0 to 1000, in thousandths"))
	}
	if known := []NoDataPolicy{NoDataWait, NoDataIgnore, NoDataFail}; p.NoData != "" && !slices.Contains(known, p.NoData) {
		errs = append(errs, field.NotSupported(path.Child("noData"), p.NoData, known))
	}
	window, poll := times.Or(p.ValidityWindow, DefaultValidityWindow), times.Or(p.PollInterval, DefaultPollInterval)
	errs = slices.Concat(errs, p.validateLimits(path, window, poll), p.validateMetrics(path, window, poll))
	return append(errs, p.Weights.validate(path.Child("weights"))...)
}

// validateLimits refuses a count that the looks in one window cannot reach.
func (p Policy) validateLimits(path *field.Path, window, poll time.Duration) (errs field.ErrorList) {
	check := func(name string, value, least int32, looksNeeded int64) {
		if value < least {
			errs = append(errs, field.Invalid(path.Child(name), value, fmt.Sprintf("must be at least %d; omit it for the default", least)))
		} else if window > 0 && poll > 0 && looksNeeded > int64((window-1)/poll)+1 {
			errs = append(errs, field.Invalid(path.Child(name), value, fmt.Sprintf(
				"can never trip: %d looks, one every %s, do not fit in %s; lower it, shorten pollInterval or lengthen validityWindow",
				looksNeeded, times.FormatDuration(poll), times.FormatDuration(window))))
		}
	}
	passes, failures := ptr.Deref(p.ConsecutivePasses, defaultConsecutivePasses), ptr.Deref(p.FailureLimit, defaultFailureLimit)
	check("consecutivePasses", passes, 1, int64(passes))
	check("failureLimit", failures, 0, int64(failures)+1)
	return errs
}

func (w Weights) validate(path *field.Path) (errs field.ErrorList) {
	values := w.values()
	for i, weight := range values {
		if weight < 0 {
			errs = append(errs, field.Invalid(path.Child(sourceName(i)), weight, "must not be negative; use 0 to leave the source out of the score"))
		}
	}
	if values == [3]int32{} {
		errs = append(errs, field.Invalid(path, 0, "must not all be 0; omit them for the defaults"))
	}
	return errs
}
