package retry

import (
	"cmp"
	"math/bits"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/settle/settle/internal/keyhash"
	"github.com/settle/settle/internal/times"
)

// The defaults of a [Backoff].
const (
	defaultInitial       = 5 * time.Second
	defaultMax           = 5 * time.Minute
	defaultFactorPercent = 200
	defaultJitterPercent = 10
)

const maxFactorPercent = 10000

// Backoff is a wait that grows with each attempt. A field that holds one may
// document other defaults than those given here.
//
// +kubebuilder:object:generate=true
type Backoff struct {
	// Initial is the wait after the first attempt. The default is 5s.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	Initial *metav1.Duration `json:"initial,omitempty"`

	// Max is the longest wait. The default is 5m, or initial if that is longer.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	Max *metav1.Duration `json:"max,omitempty"`

	// FactorPercent is each wait as a percentage of the one before: 100 keeps it
	// constant. The default is 200.
	// +optional
	// +kubebuilder:validation:Minimum=100
	// +kubebuilder:validation:Maximum=10000
	FactorPercent *int32 `json:"factorPercent,omitempty"`

	// JitterPercent is the most by which a hash of the object's name lengthens a
	// wait, though never past max. The default is 10.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	JitterPercent *int32 `json:"jitterPercent,omitempty"`
}

// Failure is an attempt that did not succeed.
type Failure struct {
	// Key is the name that jitter is hashed from, such as namespace/name. An
	// empty key gets no jitter.
	Key string
	// Attempt counts the failures in a row, this one included.
	Attempt int32
	// RetryAfter is how long the server asked us to stay away, if it did.
	RetryAfter time.Duration
}

// Validate reports what is wrong with the backoff.
func (b Backoff) Validate(path *field.Path) field.ErrorList {
	errs := times.ValidateDuration(path.Child("initial"), b.Initial, time.Nanosecond)
	errs = append(errs, times.ValidateDuration(path.Child("max"), b.Max, time.Nanosecond)...)
	if len(errs) == 0 && b.Initial != nil && b.Max != nil && b.Max.Duration < b.Initial.Duration {
		errs = append(errs, field.Invalid(path.Child("max"), times.FormatDuration(b.Max.Duration),
			"must be at least initial, which is "+times.FormatDuration(b.Initial.Duration)))
	}
	if f := b.FactorPercent; f != nil && (*f < 100 || *f > maxFactorPercent) {
		errs = append(errs, field.Invalid(path.Child("factorPercent"), *f, "must be from 100 to 10000; 200 doubles each wait"))
	}
	if j := b.JitterPercent; j != nil && (*j < 0 || *j > 100) {
		errs = append(errs, field.Invalid(path.Child("jitterPercent"), *j, "must be from 0 to 100; 0 turns jitter off"))
	}
	return errs
}

// WithDefaults returns a copy of b whose unset fields come from defaults. A
// default gives way to a set field that it would contradict.
func (b Backoff) WithDefaults(defaults Backoff) Backoff {
	merged := Backoff{
		Initial:       cmp.Or(b.Initial, defaults.Initial),
		Max:           cmp.Or(b.Max, defaults.Max),
		FactorPercent: cmp.Or(b.FactorPercent, defaults.FactorPercent),
		JitterPercent: cmp.Or(b.JitterPercent, defaults.JitterPercent),
	}
	if merged.Initial != nil && merged.Max != nil && merged.Max.Duration < merged.Initial.Duration {
		switch {
		case b.Max == nil:
			merged.Max = merged.Initial
		case b.Initial == nil:
			merged.Initial = merged.Max
		}
	}
	return *merged.DeepCopy()
}

// Delay returns how long to wait after a failure: nothing after attempt 0,
// Initial after attempt 1, and so on up to exactly Max. A longer RetryAfter wins,
// even over Max, and is jittered too, so that clients that were sent away
// together do not come back together.
//
// Values that Validate would refuse count as the nearest that it accepts.
func (b Backoff) Delay(f Failure) time.Duration {
	initial := min(max(times.Or(b.Initial, defaultInitial), 1), times.MaxDuration)
	limit := min(max(times.Or(b.Max, max(defaultMax, initial)), 1), times.MaxDuration)

	var wait time.Duration
	if f.Attempt > 0 {
		wait = initial
	}
	// Each round adds at least 1%, so the loop reaches the limit within a few
	// thousand rounds, however large Attempt is.
	factor := min(ptr.Deref(b.FactorPercent, defaultFactorPercent), maxFactorPercent)
	for n := int32(1); n < f.Attempt && wait < limit && factor > 100; n++ {
		wait = max(percentOf(wait, factor), wait+1)
	}
	asked := min(max(f.RetryAfter, 0), times.MaxDuration)
	return max(min(b.jitter(wait, f), limit), min(b.jitter(asked, f), times.MaxDuration))
}

func (b Backoff) jitter(wait time.Duration, f Failure) time.Duration {
	if f.Key == "" {
		return wait
	}
	percent := min(max(ptr.Deref(b.JitterPercent, defaultJitterPercent), 0), 100)
	return wait + keyhash.Spread(percentOf(wait, percent), "backoff", f.Key, strconv.Itoa(int(f.Attempt)))
}

// percentOf returns that percentage of d, and at most [times.MaxDuration].
func percentOf(d time.Duration, percent int32) time.Duration {
	high, low := bits.Mul64(uint64(d), uint64(percent))
	share, _ := bits.Div64(high, low, 100)
	return time.Duration(min(share, uint64(times.MaxDuration)))
}
