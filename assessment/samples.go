package assessment

import (
	"cmp"
	"math"
	"slices"

	"github.com/settle/settle/assessment/internal/stats"
)

// steps holds one value for each step of a query's range, or NaN for a step with no
// sample. A step includes its end and not its start, so a sample at the very start
// of the range is in no step.
type steps []float64

// history is one series on both sides of the change. The side before has no steps if
// the rule does not use the baseline.
type history struct {
	name          string
	before, after steps
	// infinite has the direction of each infinite sample after the change.
	infinite []stats.Direction
}

// A side is what was read of one range.
type side struct {
	steps
	infinite []stats.Direction
	// untold lists the steps in which a counter's increase cannot be told. Those are not missing.
	untold []int
}

// readSteps averages the samples of each step, and lists the infinite ones apart. For a
// counter, it averages the rate since the sample before. If fromZero is set, a counter
// that first appears inside the range is taken to have been 0 one step earlier.
func (e *Engine) readSteps(samples []Sample, over Range, counter, fromZero bool) (read side) {
	if !slices.IsSortedFunc(samples, byTime) {
		samples = slices.SortedFunc(slices.Values(samples), byTime)
	}
	s, weights := make(steps, e.steps(over)), make([]float64, e.steps(over))
	width, to := e.step.Milliseconds(), over.To.UnixMilli()
	previousAt, previous := int64(0), math.NaN()
	for _, sample := range samples {
		at, value, weight := sample.At.UnixMilli(), sample.Value, 1.0
		// A counter's first rate comes from a sample in the step before the range.
		if at > to || at < to-int64(len(s)+1)*width {
			continue
		}
		step := len(s) - 1 - int((to-at)/width)
		if !finite(value) {
			if step >= 0 && present(value) {
				read.infinite = append(read.infinite, stats.Direction(math.Copysign(1, value)))
			}
			continue
		}
		if counter {
			if !present(previous) && fromZero && step > 0 {
				previousAt, previous = at-width, 0
			}
			value, weight = increase(previous, value), float64(at-previousAt)/1000
			if step >= 0 && present(previous) && !present(value) {
				read.untold = append(read.untold, step)
			}
			previousAt, previous = at, sample.Value
		}
		if step >= 0 && weight > 0 && present(value) {
			s[step] += value
			weights[step] += weight
		}
	}
	for i, weight := range weights {
		s[i] /= weight
	}
	read.steps = s
	return read
}

func byTime(a, b Sample) int {
	if order := a.At.Compare(b.At); order != 0 {
		return order
	}
	return cmp.Compare(a.Value, b.Value)
}

// increase is how much a counter has counted, or NaN if that cannot be told. One that has lost most of its
// value was reset to 0. A smaller fall is that of a sum which has lost a pod, and what is left is not new.
func increase(from, to float64) float64 {
	switch {
	case to >= from || !finite(from):
		return to - from
	case to <= from/4:
		return to
	}
	return math.NaN()
}

func present(v float64) bool { return !math.IsNaN(v) }

func (s steps) empty() bool { return !slices.ContainsFunc(s, present) }

// silence counts the steps since the last sample.
func (s steps) silence() (n int) {
	for n < len(s) && !present(s[len(s)-1-n]) {
		n++
	}
	return n
}

// spacing returns how many steps apart a series' samples are. That is 5 for a metric
// that is recorded every 5 minutes and read every minute, and usually 1. It is the
// greatest common divisor of the gaps.
func spacing(sides ...steps) int {
	// A long spacing may be chance, until it has been seen a few times.
	const longSpacing, enoughGaps = 5, 4
	common, gaps := 0, 0
	for _, s := range sides {
		last := -1
		for i, v := range s {
			if !present(v) {
				continue
			}
			if last >= 0 {
				for gap := i - last; gap > 0; {
					common, gap = gap, common%gap
				}
				if gaps++; common == 1 {
					return 1
				}
			}
			last = i
		}
	}
	if gaps == 0 || common > longSpacing && gaps < enoughGaps {
		return 1
	}
	return common
}

// fillZeros puts 0 where a sample was due and is missing.
func (s side) fillZeros(spacing int) {
	for i := max(slices.IndexFunc(s.steps, present), 0) % spacing; i < len(s.steps); i += spacing {
		if _, untold := slices.BinarySearch(s.untold, i); !untold && !present(s.steps[i]) {
			s.steps[i] = 0
		}
	}
}

// dropPartialEnds leaves out the first and the last value if it is well below
// all between them, since it may be a bucket that was only partly filled.
func (s steps) dropPartialEnds() {
	first, last := slices.IndexFunc(s, present), len(s)-1-s.silence()
	lowest := math.Inf(1)
	for i := first + 1; i < last; i++ {
		if s[i] < lowest {
			lowest = s[i]
		}
	}
	for _, end := range [...]int{first, last} {
		if lowest > 0 && finite(lowest) && s[end] < 0.8*lowest {
			s[end] = math.NaN()
		}
	}
}

// values returns the values that are present, averaged in batches of size. The
// oldest batch takes in what is left over.
func (s steps) values(size int) []float64 {
	all := slices.DeleteFunc(slices.Clone(s), math.IsNaN)
	if size <= 1 {
		return all
	}
	batches := make([]float64, len(all)/size)
	for i := range batches {
		n := len(all) - (len(batches)-1-i)*size
		batches[i], all = average(all[:n]), all[n:]
	}
	return batches
}

// average is that of the values that are present, or NaN.
func average(values []float64) float64 {
	var sum, count float64
	for _, v := range values {
		if present(v) {
			sum, count = sum+v, count+1
		}
	}
	return sum / count
}

func (s steps) count() (n int) {
	for _, v := range s {
		if present(v) {
			n++
		}
	}
	return n
}
