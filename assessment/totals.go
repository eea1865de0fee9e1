package assessment

import (
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/settle/settle/assessment/internal/stats"
)

var (
	// counterName is how Prometheus's conventions mark a counter.
	counterName = regexp.MustCompile(`\w_total(?:$|[^\w:])`)
	// differencing is the PromQL that turns a running total into something else.
	differencing = regexp.MustCompile(`(?i)(?:rate|increase|delta|deriv|changes|resets)\w*\s*\(|\boffset\b`)
)

// checkForTotal corrects the reading of a series that is a running total, under a rule
// that judges its level. That level says how long the pods have run: new ones count from
// 0, so ten times the errors look like a gain.
//
// A gauge such as the use of a disk may only rise too. So a series whose name does not
// give it away keeps its reading, unless it would read worse as a counter.
func (l *ruleLook) checkForTotal(h history, r Reading) Reading {
	before, after := h.before.climb(l.step), h.after.climb(l.step)
	rises, falls := before.rises+after.rises, before.falls+after.falls
	// A total falls only when a pod goes, and noise falls as often as it rises.
	if l.Counter || rises == 0 || rises < 3*falls {
		return r
	}
	source := l.Query + " " + h.name
	named := counterName.MatchString(source) && !differencing.MatchString(source)
	// Without the name, the shape has to be plainer, and to have begun before the change.
	shaped := rises >= max(4, 8*falls) && (before.rises > 1 || after.first < before.last)
	if !named && !shaped {
		return r
	}

	allowed := max(l.margin.Share*before.rate, l.margin.Absolute)
	rateIsWorse := l.comparing && float64(l.margin.Worse)*(after.rate-before.rate) > allowed
	// A maximum for a total, such as that of restarts, makes sense as it is.
	misjudged := l.comparing || slices.ContainsFunc(l.bounds, func(b bound) bool { return b.worse == stats.Down })
	const cure = "it only rises, as a running total does; set counter: true, or query its rate()"
	switch {
	case r.Finding == Bad && (rateIsWorse || !named || !misjudged):
		r.Message += "; " + cure
	case rateIsWorse:
		return Reading{Finding: Unknown, Message: cure + "; it rose by " + figure(before.rate) +
			" a second before and " + figure(after.rate) + " after; if it is a gauge, give it an absoluteMargin"}
	case named && misjudged:
		return Reading{Finding: Unknown, Message: cure}
	}
	return r
}

// climb describes how a series moves from each value to the next.
type climb struct {
	rises, falls int
	// first and last are NaN if there are no values.
	first, last float64
	// rate is the mean rise in a second, leaving out the falls. It is NaN if nothing is left.
	rate float64
}

func (s steps) climb(step time.Duration) climb {
	c := climb{first: math.NaN(), last: math.NaN()}
	var risen, seconds float64
	previous := 0
	for i, v := range s {
		switch {
		case !present(v):
			continue
		case !present(c.last):
			c.first = v
		case v < c.last:
			c.falls++
		default:
			if v > c.last {
				c.rises++
			}
			risen, seconds = risen+v-c.last, seconds+float64(i-previous)*step.Seconds()
		}
		c.last, previous = v, i
	}
	c.rate = risen / seconds
	return c
}
