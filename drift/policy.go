package drift

import (
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/delay/retry"
	"github.com/settle/settle/internal/times"
)

// The defaults of a [Policy].
const (
	DefaultPeriod            = 10 * time.Hour
	defaultJitterPercent     = 10
	defaultSpreadWindow      = time.Hour
	DefaultPendingInterval   = 30 * time.Second
	defaultTerminalInterval  = time.Hour
	defaultEventInterval     = 10 * time.Second
	defaultHealInitial       = 2 * time.Second
	defaultHealMax           = 5 * time.Minute
	defaultHealFactorPercent = 300
	defaultConvergeWithin    = 5
	defaultQuietWindow       = 10 * time.Minute
)

// Off is the period that turns resync off.
const Off time.Duration = 0

// Mode says what to do about drift.
//
// +kubebuilder:validation:Enum=Heal;Observe
type Mode string

const (
	// ModeHeal applies the desired state again.
	ModeHeal Mode = "Heal"
	// ModeObserve only reports.
	ModeObserve Mode = "Observe"
)

// Policy says how often to look for drift, and what to do about it. The resync
// period is the first of: period; the kind's entry in kindPeriods; the shorter of
// defaultPeriod and the kind's entry in authorPeriods; 10h.
//
// +kubebuilder:object:generate=true
type Policy struct {
	// Period is the resync period of this one object. 0 turns resync off.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	Period *metav1.Duration `json:"period,omitempty"`

	// KindPeriods are the user's resync periods for single kinds.
	// +optional
	// +listType=map
	// +listMapKey=kind
	KindPeriods []KindPeriod `json:"kindPeriods,omitempty"`

	// DefaultPeriod is the user's resync period for all other kinds. 0 turns their
	// resync off, whatever authorPeriods says. The default is 10h.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	DefaultPeriod *metav1.Duration `json:"defaultPeriod,omitempty"`

	// AuthorPeriods are the resync periods that the controller's author chose for
	// single kinds. One that is off or longer gives way to a set defaultPeriod.
	// +optional
	// +listType=map
	// +listMapKey=kind
	AuthorPeriods []KindPeriod `json:"authorPeriods,omitempty"`

	// JitterPercent is the most by which a hash of the object's name shortens a
	// period or an interval. The default is 10, which spreads objects that were
	// created together over the last hour of a 10h period.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	JitterPercent *int32 `json:"jitterPercent,omitempty"`

	// SpreadWindow is the time over which checks that were missed in an outage are
	// made up. 0 makes them all at once. The default is 1h, or the period if that
	// is shorter.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	SpreadWindow *metav1.Duration `json:"spreadWindow,omitempty"`

	// PendingInterval is the wait after a check that found the object still
	// changing. The default is 30s, or the period if that is shorter.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	PendingInterval *metav1.Duration `json:"pendingInterval,omitempty"`

	// TerminalInterval is the wait after an error that retrying will not cure. The
	// default is 1h, or the period if that is shorter.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	TerminalInterval *metav1.Duration `json:"terminalInterval,omitempty"`

	// EventInterval is the least time from one check to the next that a watch event
	// causes. The events in between merge into that check. It is at least 1s, and
	// the default is 10s.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	EventInterval *metav1.Duration `json:"eventInterval,omitempty"`

	// FailureBackoff is the wait after a failed or throttled check. By default it
	// doubles from 5s to 5m.
	// +optional
	FailureBackoff retry.Backoff `json:"failureBackoff,omitempty,omitzero"`

	// Mode is Heal, the default, or Observe, which only reports drift.
	// +optional
	Mode Mode `json:"mode,omitempty"`

	// HealBackoff is the wait from a heal to the check that verifies it, and to
	// the next heal. By default it triples from 2s to 5m.
	// +optional
	HealBackoff retry.Backoff `json:"healBackoff,omitempty,omitzero"`

	// ConvergeWithin is the number of heals after which drift is reported as not
	// converging. Healing goes on, as healBackoff allows. The default is 5.
	// +optional
	// +kubebuilder:validation:Minimum=1
	ConvergeWithin *int32 `json:"convergeWithin,omitempty"`

	// QuietWindow is how long an object must go without drift, once its backoff
	// has ended, for its heals to be forgotten. The default is 10m.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	QuietWindow *metav1.Duration `json:"quietWindow,omitempty"`
}

// KindPeriod is the resync period of one kind.
//
// +kubebuilder:object:generate=true
type KindPeriod struct {
	// Kind is the name of the kind, in any letter case.
	// +required
	// +kubebuilder:validation:MinLength=1
	Kind string `json:"kind"`

	// Period is the kind's resync period. 0 turns resync off.
	// +required
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	Period metav1.Duration `json:"period"`
}

// Validate reports what is wrong with the policy. See also [Policy.ValidateKinds].
func (p Policy) Validate(path *field.Path) field.ErrorList {
	errs := times.ValidateDuration(path.Child("period"), p.Period, 0)
	errs = append(errs, validateKindPeriods(path.Child("kindPeriods"), p.KindPeriods)...)
	errs = append(errs, times.ValidateDuration(path.Child("defaultPeriod"), p.DefaultPeriod, 0)...)
	errs = append(errs, validateKindPeriods(path.Child("authorPeriods"), p.AuthorPeriods)...)
	if j := p.JitterPercent; j != nil && (*j < 0 || *j > 100) {
		errs = append(errs, field.Invalid(path.Child("jitterPercent"), *j, "must be from 0 to 100; 0 keeps to the exact period"))
	}
	errs = append(errs, times.ValidateDuration(path.Child("spreadWindow"), p.SpreadWindow, 0)...)
	errs = append(errs, times.ValidateDuration(path.Child("pendingInterval"), p.PendingInterval, time.Nanosecond)...)
	errs = append(errs, times.ValidateDuration(path.Child("terminalInterval"), p.TerminalInterval, time.Nanosecond)...)
	errs = append(errs, times.ValidateDuration(path.Child("eventInterval"), p.EventInterval, time.Second)...)
	errs = append(errs, p.FailureBackoff.Validate(path.Child("failureBackoff"))...)
	if p.Mode != "" && p.Mode != ModeHeal && p.Mode != ModeObserve {
		errs = append(errs, field.NotSupported(path.Child("mode"), p.Mode, []Mode{ModeHeal, ModeObserve}))
	}
	errs = append(errs, p.HealBackoff.Validate(path.Child("healBackoff"))...)
	if n := p.ConvergeWithin; n != nil && *n < 1 {
		errs = append(errs, field.Invalid(path.Child("convergeWithin"), *n, "must be at least 1; to never heal, set mode to Observe"))
	}
	return append(errs, times.ValidateDuration(path.Child("quietWindow"), p.QuietWindow, 0)...)
}

func validateKindPeriods(path *field.Path, periods []KindPeriod) field.ErrorList {
	var errs field.ErrorList
	seen := make(map[string]bool, len(periods))
	for i, entry := range periods {
		switch kind := strings.ToLower(entry.Kind); {
		case kind == "":
			errs = append(errs, field.Required(path.Index(i).Child("kind"), "name a kind, such as Bucket"))
		case seen[kind]:
			errs = append(errs, field.Invalid(path.Index(i).Child("kind"), entry.Kind, "is listed twice, as letter case does not count; keep one"))
		default:
			seen[kind] = true
		}
		errs = append(errs, times.ValidateDuration(path.Index(i).Child("period"), &entry.Period, 0)...)
	}
	return errs
}
