package prune

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/internal/times"
)

// The defaults of a [Policy].
const (
	DefaultMaxPercent    = 50
	DefaultRetryInterval = 10 * time.Second
	DefaultStuckAfter    = 10 * time.Minute
	DefaultApplyTimeout  = time.Minute
)

// Policy says how much may be deleted without an approval.
//
// +kubebuilder:object:generate=true
type Policy struct {
	// MaxCount is the most objects that may go without an approval; 0 asks for one
	// every time. By default there is no limit.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MaxCount *int32 `json:"maxCount,omitempty"`

	// MaxPercent is the largest share of the objects that may go without an
	// approval. The total leaves out objects that arrive with the change, and
	// unwanted ones that are kept. The default is 50.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	MaxPercent *int32 `json:"maxPercent,omitempty"`

	// AllowEmpty lets a source with no objects delete everything without an
	// approval, up to maxCount. The default is false.
	// +optional
	AllowEmpty bool `json:"allowEmpty,omitempty"`

	// ListContents has no effect: a Namespace or a CustomResourceDefinition is always
	// listed before it is deleted. The field is here so that stored policies open.
	// +optional
	ListContents bool `json:"listContents,omitempty"`

	// RetryInterval is the time between looks while deletes are unfinished or the
	// source is unusable. The default is 10s.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	RetryInterval *metav1.Duration `json:"retryInterval,omitempty"`

	// StuckAfter is how long a wave of deletes may take before it is reported as
	// stuck. The deletes go on. The default is 10m.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	StuckAfter *metav1.Duration `json:"stuckAfter,omitempty"`

	// ApplyTimeout is the longest that an apply can take to land after it was sent.
	// An object that is gone is looked for that long, in case it comes back. The
	// default is 1m, like the API server's own timeout, and 0 does not look.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	ApplyTimeout *metav1.Duration `json:"applyTimeout,omitempty"`
}

// Validate reports what is wrong with the policy.
func (p Policy) Validate(path *field.Path) field.ErrorList {
	var errs field.ErrorList
	if n := p.MaxCount; n != nil && *n < 0 {
		errs = append(errs, field.Invalid(path.Child("maxCount"), *n, "must not be negative; omit it for no limit"))
	}
	if n := p.MaxPercent; n != nil && (*n < 0 || *n > 100) {
		errs = append(errs, field.Invalid(path.Child("maxPercent"), *n, "must be from 0 to 100; 100 means no limit"))
	}
	errs = append(errs, times.ValidateDuration(path.Child("stuckAfter"), p.StuckAfter, time.Nanosecond)...)
	errs = append(errs, times.ValidateDuration(path.Child("applyTimeout"), p.ApplyTimeout, 0)...)
	return append(errs, times.ValidateDuration(path.Child("retryInterval"), p.RetryInterval, time.Nanosecond)...)
}
