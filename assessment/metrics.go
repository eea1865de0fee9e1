package assessment

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/settle/settle/internal/text"
)

// Metrics is the input of [ScoreMetrics].
type Metrics struct {
	Items []Series
	// ChangedAt is the time of the change, which divides before from after. If
	// Want.Before.To is set, give that instead, so that a retry is compared with the
	// last good revision and not with the try that failed.
	ChangedAt time.Time
}

// Series is one time series, which is only ever compared with itself.
type Series struct {
	// Name identifies the series in messages.
	Name string
	// Samples, in any order, run from before the change until now.
	Samples []Sample
	// HigherIsBetter is for throughput and the like. Otherwise lower is better.
	HigherIsBetter bool
	// Counter says that the values are a running total, so that its rate of
	// increase is what to compare. That takes two samples on each side of the change.
	Counter bool
	// Tolerance is how much worse the value may get, in its own unit, before it
	// is a regression. 0 means half of the value before the change, so set it
	// for a noisy series that rests at zero, such as an error ratio.
	Tolerance float64
}

// Sample is the value of a series at one time.
type Sample struct {
	At    time.Time
	Value float64
}

// ScoreMetrics compares each series' latest value with its last one before the
// change. One sample on each side cannot tell noise from a regression, so prefer
// a [MetricRule].
//
// A series scores its relative improvement, from 0 to 1, and the score is the
// mean over those that have both values; NaN and infinity are no values. The
// finding is Bad if any series regressed, or went to infinity on its bad side.
// Otherwise it is NoData if none has both values, Unsettled if one began late
// or went silent, and else Good, even with no gain.
func ScoreMetrics(metrics Metrics) Reading {
	var gains []Reading
	var regressed, incomplete []string
	var newest time.Time
	for _, series := range metrics.Items {
		for _, sample := range series.Samples {
			if sample.At.After(newest) {
				newest = sample.At
			}
		}
	}
	for _, series := range metrics.Items {
		name := cmp.Or(series.Name, "a series")
		before, after, stale := series.around(metrics.ChangedAt, newest)
		worse := float64(direction(series.HigherIsBetter))
		tolerance := math.Abs(before) / 2
		if series.Tolerance > 0 {
			tolerance = series.Tolerance
		}
		switch {
		case math.IsInf(worse*after, 1), worse*(after-before) > tolerance:
			regressed = append(regressed, name)
		case finite(before) != finite(after), stale && finite(before):
			incomplete = append(incomplete, name)
		}
		if finite(before) && finite(after) {
			gains = append(gains, Reading{Finding: Good, Score: gain(before, after, worse)})
		}
	}
	slices.Sort(regressed)
	slices.Sort(incomplete)
	switch score, compared := meanScore(gains); {
	case len(regressed) > 0:
		return Reading{Bad, score, text.List(regressed, len(regressed)) + " got worse"}
	case !compared:
		return Reading{Finding: NoData, Message: "no data"}
	case len(incomplete) > 0:
		return Reading{Unsettled, score, text.List(incomplete, len(incomplete)) + " began late or went silent"}
	default:
		return Reading{Good, score, "improved by " + score.String()}
	}
}

// gain scores the relative improvement from one value to another.
func gain(before, after, worse float64) Score {
	if share := worse * (before - after) / math.Abs(before); share > 0 {
		return Score(math.Round(min(share, 1) * float64(maxScore)))
	}
	return 0
}

func finite(f float64) bool { return math.Abs(f) <= math.MaxFloat64 }

// around returns the last value before the change and the latest one after it, or
// NaN for one that is missing. If the latest sample is NaN, an older one is not used
// in its place. The series is stale if it stopped well before the newest sample of
// any series.
func (s Series) around(change, newest time.Time) (before, after float64, stale bool) {
	samples := slices.SortedFunc(slices.Values(s.Samples), byTime)
	samples = slices.CompactFunc(samples, func(a, b Sample) bool { return a.At.Equal(b.At) })
	split := sort.Search(len(samples), func(i int) bool { return samples[i].At.After(change) })
	if n := len(samples); n > 1 {
		const lookBack = 5 * time.Minute // Prometheus's own limit on a sample's age.
		silence := newest.Sub(samples[n-1].At)
		stale = silence > lookBack && silence/2 > samples[n-1].At.Sub(samples[n-2].At)
	}
	earlier := slices.DeleteFunc(samples[:split], func(sample Sample) bool { return !finite(sample.Value) })
	return s.latest(earlier), s.latest(samples[split:]), stale
}

func (s Series) latest(samples []Sample) float64 {
	n := len(samples)
	switch {
	case n == 0 || s.Counter && n == 1:
		return math.NaN()
	case !s.Counter:
		return samples[n-1].Value
	}
	previous, last := samples[n-2], samples[n-1]
	return increase(previous.Value, last.Value) / last.At.Sub(previous.At).Seconds()
}
