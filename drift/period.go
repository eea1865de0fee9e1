package drift

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
)

// Source names the layer of a [Policy] that a period came from.
type Source string

// The layers that can supply a period.
const (
	SourceObject  Source = "Object"  // Policy.Period
	SourceKind    Source = "Kind"    // Policy.KindPeriods
	SourceAuthor  Source = "Author"  // Policy.AuthorPeriods
	SourceDefault Source = "Default" // Policy.DefaultPeriod
	SourceBuiltIn Source = "BuiltIn" // the constant DefaultPeriod
)

// Resync is the period in effect for a kind, and where it came from.
type Resync struct {
	Kind string
	// Period is [Off] if resync is turned off.
	Period time.Duration
	Source Source
}

// String returns a line for a log, such as "Bucket: every 30m (Kind)".
func (r Resync) String() string {
	period := "off"
	if r.Period != Off {
		period = "every " + times.FormatDuration(r.Period)
	}
	return text.Printable(r.Kind) + ": " + period + " (" + string(r.Source) + ")"
}

// Resync returns the period in effect for a kind, named in any letter case.
func (p Policy) Resync(kind string) Resync {
	if p.Period != nil {
		return Resync{kind, p.Period.Duration, SourceObject}
	}
	if period, ok := periodOf(p.KindPeriods, kind); ok {
		return Resync{kind, period, SourceKind}
	}
	author, ok := periodOf(p.AuthorPeriods, kind)
	switch {
	case ok && (p.DefaultPeriod == nil || (author != Off && author < p.DefaultPeriod.Duration)):
		return Resync{kind, author, SourceAuthor}
	case p.DefaultPeriod != nil:
		return Resync{kind, p.DefaultPeriod.Duration, SourceDefault}
	}
	return Resync{kind, DefaultPeriod, SourceBuiltIn}
}

// Resyncs lists the period in effect for each of a controller's kinds, sorted by
// kind, for logging at start-up.
func (p Policy) Resyncs(kinds []string) []Resync {
	var list []Resync
	for _, kind := range slices.Compact(slices.Sorted(slices.Values(kinds))) {
		list = append(list, p.Resync(kind))
	}
	return list
}

// ValidateKinds reports each per-kind period that names none of the controller's
// kinds, in any letter case. Such a period would otherwise be ignored.
func (p Policy) ValidateKinds(path *field.Path, kinds []string) field.ErrorList {
	var errs field.ErrorList
	check := func(path *field.Path, periods []KindPeriod) {
		for i, entry := range periods {
			if !slices.ContainsFunc(kinds, entry.isFor) {
				errs = append(errs, field.NotSupported(path.Index(i).Child("kind"), entry.Kind, slices.Sorted(slices.Values(kinds))))
			}
		}
	}
	check(path.Child("kindPeriods"), p.KindPeriods)
	check(path.Child("authorPeriods"), p.AuthorPeriods)
	return errs
}

func periodOf(periods []KindPeriod, kind string) (time.Duration, bool) {
	for _, entry := range periods {
		if entry.isFor(kind) {
			return entry.Period.Duration, true
		}
	}
	return 0, false
}

func (p KindPeriod) isFor(kind string) bool { return strings.EqualFold(p.Kind, kind) }
