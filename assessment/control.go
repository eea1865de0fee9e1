package assessment

import (
	"math"
	"slices"
	"strings"
)

// controlFor returns the control with the same labels, or else the mean of all.
func controlFor(name string, controls []history, mean *history) *history {
	if i, found := slices.BinarySearchFunc(controls, name, func(h history, name string) int { return strings.Compare(h.name, name) }); found {
		return &controls[i]
	}
	return mean
}

// meanOf averages histories, step by step. It returns nil if there are none.
func meanOf(all []history) *history {
	if len(all) == 0 {
		return nil
	}
	merge := func(side func(history) steps) steps {
		merged, column := make(steps, len(side(all[0]))), make([]float64, len(all))
		for step := range merged {
			for i, h := range all {
				column[i] = side(h)[step]
			}
			merged[step] = average(column)
		}
		return merged
	}
	mean := history{before: merge(func(h history) steps { return h.before }), after: merge(func(h history) steps { return h.after })}
	for _, h := range all {
		mean.infinite = append(mean.infinite, h.infinite...)
	}
	return &mean
}

// correctedFor returns what the series would have been had the control stayed at its
// level from before the change. If the control doubled, the series is halved. A step
// is left out if either of them has no value for it.
func (h history) correctedFor(control history) (before, after steps) {
	own := [2]steps{slices.Clone(h.before), slices.Clone(h.after)}
	other := [2]steps{slices.Clone(control.before), slices.Clone(control.after)}
	lowest, lowestControl := math.Inf(1), math.Inf(1)
	for side := range own {
		for i, v := range own[side] {
			if c := other[side][i]; present(v) && present(c) {
				lowest, lowestControl = min(lowest, v), min(lowestControl, c)
			} else {
				own[side][i], other[side][i] = math.NaN(), math.NaN()
			}
		}
	}
	level := average(other[0])
	scales := min(lowest, lowestControl) >= 0 && level > 0 && average(other[1]) > 0
	for side := range own {
		controlMean := average(other[side])
		ratio := average(own[side]) / controlMean
		for i, v := range own[side] {
			switch c := other[side][i]; {
			case scales && lowestControl > 0:
				own[side][i] = level * v / c
			case scales:
				// The control is 0 at some steps, so we cannot divide step by step.
				// Divide the means instead, and add each step's share of that
				// ratio's noise.
				own[side][i] = level * (ratio + (v-ratio*c)/controlMean)
			default:
				own[side][i] = level + v - c
			}
		}
	}
	return own[0], own[1]
}
