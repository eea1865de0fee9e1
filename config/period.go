package config

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/drift"
	"github.com/settle/settle/internal/document"
	"github.com/settle/settle/internal/times"
)

// zeroMeans is what a period of 0 stands for, on which the peers disagree. The
// word "off" always turns resync off.
type zeroMeans int

const (
	zeroIsRefused zeroMeans = iota
	zeroIsUnset
	zeroIsOff
)

var (
	fractionOfSeconds = regexp.MustCompile(`^\+?\d*\.\d+$`)
	// In many countries 1.800 means 1800, so it is refused.
	perhapsThousands = regexp.MustCompile(`^\+?[1-9]\d{0,2}\.\d{3}$`)
)

// parsePeriod reads seconds, a duration or "off" into target, where nil means unset. An
// error leaves target as it was.
func parsePeriod(s string, zero zeroMeans, target **metav1.Duration) error {
	period, err := time.ParseDuration(s)
	if seconds, ok := document.Whole(s); ok {
		// Clamped to just outside the valid range, so that it cannot overflow.
		period, err = time.Duration(max(-1, min(seconds, int64(times.MaxDuration/time.Second)+1)))*time.Second, nil
	} else if fractionOfSeconds.MatchString(s) && !perhapsThousands.MatchString(s) {
		period, err = time.ParseDuration(s + "s")
	}
	switch {
	case strings.EqualFold(s, "off"):
		*target = times.Duration(drift.Off)
	case err != nil || period < 0 || period > times.MaxDuration:
		return errors.New(`must be positive seconds such as 1800 or 0.5, with no separator for thousands, or a duration such as 30m, of at most ten years; or "off"`)
	case period == 0 && zero == zeroIsRefused:
		return errors.New(`must be more than 0; write "off" to turn resync off, or omit it for the default`)
	case period == 0 && zero == zeroIsUnset:
		*target = nil
	default:
		*target = times.Duration(period)
	}
	return nil
}

// decodePeriod sets target, if the file has a period there.
func decodePeriod(n document.Node, zero zeroMeans, target **metav1.Duration) field.ErrorList {
	if !n.Exists() || n.Err() != nil {
		return n.Err()
	}
	if err := parsePeriod(n.Text(), zero, target); err != nil {
		return field.ErrorList{n.Invalid(err.Error())}
	}
	return nil
}

var kindName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]{0,62}$`)

func parseKindPeriod(kind, value string) (drift.KindPeriod, error) {
	if !kindName.MatchString(kind) {
		return drift.KindPeriod{}, errors.New("must be for the name of a kind, such as Bucket")
	}
	var period *metav1.Duration
	if err := parsePeriod(value, zeroIsRefused, &period); err != nil {
		return drift.KindPeriod{}, err
	}
	return drift.KindPeriod{Kind: kind, Period: *period}, nil
}

// setKindPeriods adds periods to the policy, in place of any for the same kinds.
func setKindPeriods(policy *drift.Policy, periods ...drift.KindPeriod) {
	replaced := map[string]bool{}
	for _, period := range periods {
		replaced[strings.ToLower(period.Kind)] = true
	}
	kept := slices.DeleteFunc(slices.Clone(policy.KindPeriods), func(old drift.KindPeriod) bool {
		return replaced[strings.ToLower(old.Kind)]
	})
	policy.KindPeriods = slices.Concat(kept, periods)
}
