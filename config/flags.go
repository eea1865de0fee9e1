package config

import (
	"errors"
	"flag"
	"strings"
	"time"

	"github.com/settle/settle/drift"
	"github.com/settle/settle/internal/times"
)

// The names that ACK gives its two flags.
const (
	DefaultResyncFlagName = "reconcile-default-resync-seconds"
	KindResyncFlagName    = "reconcile-resource-resync-seconds"
)

// Flag is a value for the Var function of package flag or of pflag.
type Flag interface {
	flag.Value
	// Type names the value in pflag's usage text.
	Type() string
}

// DefaultResyncFlag returns a flag that sets the policy's default period. It
// takes seconds, a duration or "off". As in ACK, 0 means unset.
func DefaultResyncFlag(policy *drift.Policy) Flag { return resyncFlag{policy: policy} }

// KindResyncFlag returns a flag that sets one kind's period each time it is
// given, as in Bucket=1800, Bucket=30m or Bucket=off. The last for a kind wins.
// After parsing, call [drift.Policy.ValidateKinds] to catch a misspelt kind.
func KindResyncFlag(policy *drift.Policy) Flag { return resyncFlag{policy: policy, byKind: true} }

type resyncFlag struct {
	// policy may be nil, since package flag calls String on a zero value.
	policy *drift.Policy
	byKind bool
}

func (f resyncFlag) Type() string {
	if f.byKind {
		return "kind=period"
	}
	return "period"
}

func (f resyncFlag) Set(value string) error {
	switch {
	case f.policy == nil:
		return errors.New("the flag was made with a nil policy; give it one to set")
	case !f.byKind:
		return parsePeriod(value, zeroIsUnset, &f.policy.DefaultPeriod)
	case strings.Count(value, "=") != 1:
		return errors.New("must be one Kind=period, such as Bucket=1800; repeat the flag for more kinds")
	}
	kind, text, _ := strings.Cut(value, "=")
	period, err := parseKindPeriod(kind, text)
	if err == nil {
		setKindPeriods(f.policy, period)
	}
	return err
}

func (f resyncFlag) String() string {
	var entries []string
	switch {
	case f.policy == nil:
	case f.byKind:
		for _, entry := range f.policy.KindPeriods {
			entries = append(entries, entry.Kind+"="+formatPeriod(entry.Period.Duration))
		}
	case f.policy.DefaultPeriod != nil:
		return formatPeriod(f.policy.DefaultPeriod.Duration)
	}
	return strings.Join(entries, " ")
}

func formatPeriod(period time.Duration) string {
	if period == drift.Off {
		return "off"
	}
	return times.FormatDuration(period)
}
