package assessment_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/settle/settle/assessment"
)

// A kind is one way in which a metric may be noisy.
type kind struct {
	name string
	rule assessment.MetricRule
	// draw makes up a history in which the change multiplies the metric by factor.
	draw func(d dice, factor float64) metric
	// passes and catches are the least shares of harmless changes that must be
	// Effective, and of changes three times worse that must be Ineffective.
	passes, catches float64
}

// metric is the whole history of a rule's series, and of its control.
type metric struct{ series, control []assessment.Series }

// dice draw a history that goes on for length after the change. Its factor applies after onset.
type dice struct {
	*rand.Rand
	length, onset time.Duration
}

// A process gives the value of a metric at successive samples.
type process func() float64

// swing is Gaussian noise in which each value keeps a share, memory, of the last.
func (d dice) swing(size, memory float64) process {
	v := size * d.NormFloat64()
	return func() float64 {
		v = memory*v + size*math.Sqrt(1-memory*memory)*d.NormFloat64()
		return v
	}
}

// around turns the sum of some noises into a positive metric of about 40.
func around(noises ...process) process {
	return func() float64 {
		var sum float64
		for _, next := range noises {
			sum += next()
		}
		return 40 * math.Exp(sum)
	}
}

func (d dice) sometimes(chance, value float64) process {
	return func() float64 {
		if d.Float64() < chance {
			return value
		}
		return 0
	}
}

// wave has a period of so many samples.
func (d dice) wave(size, period float64) process {
	angle := 2 * math.Pi * d.Float64()
	return func() float64 {
		angle += 2 * math.Pi / period
		return size * math.Sin(angle)
	}
}

func (d dice) poisson(mean float64) (n float64) {
	for left := mean - d.ExpFloat64(); left > 0; left -= d.ExpFloat64() {
		n++
	}
	return n
}

// record samples an hour before the change, and the dice's length after it. It tells
// value the factor that applies.
func (d dice) record(every time.Duration, factor float64, value func(factor float64) float64) []assessment.Series {
	var s assessment.Series
	for at := -time.Hour; at <= d.length; at += every {
		f := 1.0
		if at > d.onset {
			f = factor
		}
		s.Samples = append(s.Samples, assessment.Sample{At: t0.Add(at), Value: value(f)})
	}
	return []assessment.Series{s}
}

func gaugeEvery(every time.Duration, makeUp func(dice) process) func(dice, float64) metric {
	return func(d dice, factor float64) metric {
		next := makeUp(d)
		return metric{series: d.record(every, factor, func(f float64) float64 { return f * next() })}
	}
}

func gauge(makeUp func(dice) process) func(dice, float64) metric { return gaugeEvery(minute, makeUp) }

func plain(size, memory float64) func(dice, float64) metric {
	return gauge(func(d dice) process { return around(d.swing(size, memory)) })
}

// events is a counter whose rate a minute comes from a process. It is reset now and then.
func events(makeUp func(dice) process) func(dice, float64) metric {
	return func(d dice, factor float64) metric {
		rate, total := makeUp(d), 0.0
		return metric{series: d.record(minute, factor, func(f float64) float64 {
			if d.Float64() < 0.02 {
				total = 0
			}
			total += d.poisson(f * rate())
			return total
		})}
	}
}

func steady(rate float64) func(dice) process {
	return func(dice) process { return func() float64 { return rate } }
}

func without(draw func(dice, float64) metric, lost func(dice, assessment.Sample) bool) func(dice, float64) metric {
	return func(d dice, factor float64) metric {
		m := draw(d, factor)
		m.series[0].Samples = slices.DeleteFunc(m.series[0].Samples, func(s assessment.Sample) bool { return lost(d, s) })
		return m
	}
}

// incident triples a metric and its control for a while. The control is scale
// times as large.
func incident(scale float64, build func(func(dice) process) func(dice, float64) metric, makeUp func(dice) process) func(dice, float64) metric {
	return func(d dice, factor float64) metric {
		start, length := 55+d.IntN(15), 10+d.IntN(30)
		shared := func(scale float64) func(dice) process {
			return func(d dice) process {
				next, sample := makeUp(d), 0
				return func() float64 {
					if sample++; sample > start && sample <= start+length {
						return 3 * scale * next()
					}
					return scale * next()
				}
			}
		}
		return metric{build(shared(1))(d, factor).series, build(shared(scale))(d, 1).series}
	}
}

// many changes only the first of its series.
func many(count int) func(dice, float64) metric {
	return func(d dice, factor float64) (m metric) {
		for i := range count {
			s := plain(0.3, 0)(d, factor).series[0]
			s.Name, factor = strconv.Itoa(i), 1
			m.series = append(m.series, s)
		}
		return m
	}
}

func quantity(s string) *resource.Quantity { return ptr(resource.MustParse(s)) }

var (
	counting   = assessment.MetricRule{Counter: true}
	controlled = assessment.MetricRule{ControlQuery: "others"}
)

var kinds = []kind{
	{name: "10% noise", draw: plain(0.1, 0), passes: 0.95, catches: 0.95},
	{name: "30% noise", draw: plain(0.3, 0), passes: 0.95, catches: 0.95},
	{name: "Ten series, one changed", draw: many(10), passes: 0.85, catches: 0.95},
	{name: "Heavy tails", passes: 0.9, catches: 0.95, draw: gauge(func(d dice) process {
		return around(func() float64 { // Student's t with three degrees of freedom.
			return 0.15 * d.NormFloat64() / math.Sqrt((2*d.ExpFloat64()+math.Pow(d.NormFloat64(), 2))/3)
		})
	})},
	{name: "Tenfold spikes in 3% of samples", passes: 0.8, catches: 0.95, draw: gauge(func(d dice) process {
		return around(d.swing(0.1, 0), d.sometimes(0.03, math.Log(10)))
	})},
	{name: "Swings, correlation 0.7", draw: plain(0.3, 0.7), passes: 0.55, catches: 0.95},
	{name: "Swings, correlation 0.9", draw: plain(0.3, 0.9)},
	{name: "Swings, correlation 0.98", draw: plain(0.3, 0.98)},
	{name: "Slow swings under jitter", passes: 0.75, catches: 0.95, draw: gauge(func(d dice) process {
		return around(d.swing(0.15, 0.95), d.swing(0.15, 0))
	})},
	{name: "A wave of 90 minutes", passes: 0.7, catches: 0.95, draw: gauge(func(d dice) process { return around(d.wave(0.2, 90), d.swing(0.1, 0)) })},
	{name: "A daily cycle", passes: 0.95, catches: 0.95, draw: gauge(func(d dice) process { return around(d.wave(0.3, 1440), d.swing(0.1, 0)) })},
	{name: "A trend of up to 20% an hour", passes: 0.9, catches: 0.95, draw: gauge(func(d dice) process {
		slope, drift := (2*d.Float64()-1)*0.2/60, 0.0
		return around(d.swing(0.1, 0), func() float64 { drift += slope; return drift })
	})},
	{name: "A five-minute moving average", passes: 0.75, catches: 0.95, draw: func(d dice, factor float64) metric {
		next := around(d.swing(0.3, 0))
		window := []float64{next(), next(), next(), next(), next()}
		return metric{series: d.record(minute, factor, func(f float64) float64 {
			window = append(window[1:], f*next())
			return (window[0] + window[1] + window[2] + window[3] + window[4]) / 5
		})}
	}},
	{name: "Three times the noise after", passes: 0.9, catches: 0.95, draw: func(d dice, factor float64) metric {
		sample := 0
		return metric{series: d.record(minute, factor, func(f float64) float64 {
			size := 0.1
			if sample++; sample > 61 {
				size = 0.3
			}
			return f * 40 * math.Exp(size*d.NormFloat64())
		})}
	}},
	{name: "Whole numbers near 3", passes: 0.9, catches: 0.95, draw: func(d dice, factor float64) metric {
		next := around(d.swing(0.2, 0))
		return metric{series: d.record(minute, factor, func(f float64) float64 { return math.Round(f * next() * 3 / 40) })}
	}},
	{name: "Zero in 85% of samples", draw: gauge(func(d dice) process { return d.sometimes(0.15, 0.01) })},
	{name: "Negative values", passes: 0.95, catches: 0.95, draw: func(d dice, factor float64) metric {
		return metric{series: d.record(minute, factor, func(f float64) float64 { return -40 + 40*(f-1) + 8*d.NormFloat64() })}
	}},
	{name: "Higher is better", rule: assessment.MetricRule{HigherIsBetter: true, MarginPercent: ptr(int32(33))}, passes: 0.95, catches: 0.95,
		draw: func(d dice, factor float64) metric { return plain(0.3, 0)(d, 1/factor) }},
	{name: "A maximum, and no baseline", rule: assessment.MetricRule{Max: quantity("61.2")}, draw: plain(0.2, 0), passes: 0.9, catches: 0.9},
	{name: "The same with swings", rule: assessment.MetricRule{Max: quantity("61.2")}, draw: plain(0.2, 0.7)},
	{name: "A third of the samples lost", passes: 0.85, catches: 0.95, draw: without(plain(0.3, 0), func(d dice, _ assessment.Sample) bool { return d.IntN(3) == 0 })},
	{name: "Ten minutes of baseline", passes: 0.4, catches: 0.9, draw: without(plain(0.3, 0), func(_ dice, s assessment.Sample) bool { return s.At.Before(t0.Add(-9 * minute)) })},
	{name: "A sample every 15 seconds", passes: 0.9, catches: 0.95, draw: gaugeEvery(15*second, func(d dice) process { return around(d.swing(0.3, 0.7)) })},
	{name: "A sample every 5 minutes", passes: 0.8, catches: 0.95, draw: gaugeEvery(5*minute, func(d dice) process { return around(d.swing(0.1, 0)) })},
	{name: "60 events a minute", rule: counting, draw: events(steady(60)), passes: 0.95, catches: 0.95},
	{name: "0.6 events a minute", rule: counting, draw: events(steady(0.6))},
	{name: "0.1 events a minute", rule: counting, draw: events(steady(0.1))},
	{name: "Events in bursts", rule: counting, draw: events(func(d dice) process {
		burst := d.sometimes(0.1, 30)
		return func() float64 { return 1 + burst() }
	})},
	{name: "An incident, with a control", rule: controlled, passes: 0.95, catches: 0.95,
		draw: incident(4, gauge, func(d dice) process { return around(d.swing(0.15, 0)) })},
	{name: "The same for 3 events a minute", rule: assessment.MetricRule{Counter: true, ControlQuery: "others"}, draw: incident(1, events, steady(3))},
}
