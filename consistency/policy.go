package consistency

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/internal/times"
)

// The defaults of a [Policy].
const (
	// DefaultTimeout spans several bookmarks, which come about once a minute
	// and are all that moves a cache past a write outside its filter.
	DefaultTimeout            = 5 * time.Minute
	defaultInitialRetryDelay  = 100 * time.Millisecond
	defaultMaxRetryDelay      = 10 * time.Second
	defaultUnknownOutcomeWait = 10 * time.Second
)

// Policy configures the store of one controller.
//
// +kubebuilder:object:generate=true
type Policy struct {
	// Disabled turns the guard off: nothing is recorded, no rewind is detected
	// and every check is ready. The default is false.
	// +optional
	Disabled bool `json:"disabled,omitempty"`

	// Timeout is how long a write may stay unseen before the wait is reported
	// as timed out. That never counts as ready. The default is 5m.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	Timeout *metav1.Duration `json:"timeout,omitempty"`

	// InitialRetryDelay is the time from a write to the first retry of a check
	// that is not ready. Later retries double the time waited. The default is
	// 100ms.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	InitialRetryDelay *metav1.Duration `json:"initialRetryDelay,omitempty"`

	// MaxRetryDelay caps the time between retries, the first included. The
	// default is 10s.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	MaxRetryDelay *metav1.Duration `json:"maxRetryDelay,omitempty"`

	// UnknownOutcomeWait is how long an owner is held after a write that may or
	// may not have happened. Set it above the usual lag of the caches. The
	// default is 10s, and 0 does not hold at all.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	UnknownOutcomeWait *metav1.Duration `json:"unknownOutcomeWait,omitempty"`
}

// Validate returns all that is wrong with the policy. The path may be nil.
func (p Policy) Validate(path *field.Path) field.ErrorList {
	errs := times.ValidateDuration(path.Child("timeout"), p.Timeout, time.Nanosecond)
	errs = append(errs, times.ValidateDuration(path.Child("initialRetryDelay"), p.InitialRetryDelay, time.Nanosecond)...)
	errs = append(errs, times.ValidateDuration(path.Child("maxRetryDelay"), p.MaxRetryDelay, time.Nanosecond)...)
	return append(errs, times.ValidateDuration(path.Child("unknownOutcomeWait"), p.UnknownOutcomeWait, 0)...)
}

// retryAt returns the first retry after now of a wait that began at since. The
// schedule depends on the time waited and not on a count of checks, so a burst
// of events does not push the next retry away.
func (s *Store) retryAt(since, now time.Time) time.Time {
	waited := max(now.Sub(since), 0)
	for offset := s.initialRetry; offset < s.maxRetry; offset *= 2 {
		if offset > waited {
			return now.Add(offset - waited)
		}
	}
	return now.Add(s.maxRetry - waited%s.maxRetry)
}
