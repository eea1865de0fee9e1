package assessment

import "slices"

// watchedSteps are the lengths of the latest stretches that are judged after a verdict. The
// long one finds a small regression, and the short one finds a large one sooner.
var watchedSteps = [...]int{stepsPerWindow, stepsToPass}

// WantsToWatch returns what to read, with [Engine.Queries], for [Engine.Watch]. It wants
// nothing unless the verdict is Effective and the policy has a rule that can fail a change.
func (e *Engine) WantsToWatch(state State) Want {
	if !e.made() || state.Verdict != Effective || !e.rulesDecide {
		return Want{}
	}
	return Want{
		Sources: Sources{Metrics: true}, ChangedAt: state.ChangedAt.Time, Before: e.baseline(state.lastGood()),
		After: e.latest(e.since(state.CheckAt.Time, e.clock.Now()), stepsPerWindow),
	}
}

// Watch judges the latest samples of a change that has worked, as in a soak. It gives the change
// the benefit of the doubt, so its findings mean other things than those of a look:
//
//   - Bad: a series is clearly past its limit.
//   - Unknown or NoData: a series cannot be seen.
//   - Unsettled: the latest samples are missing, or past a limit though not clearly. Do not end a soak yet.
//   - Good: none of these.
//
// A soak may be of any length, so each further stretch of it gets a smaller share of the
// risk of failing a harmless change, and the shares have a finite sum.
func (e *Engine) Watch(want Want, answers []Answer) Reading {
	if !e.made() || !want.Metrics {
		return Reading{Finding: Unknown, Message: "no metric rule is due"}
	}
	stretch := 1 + e.steps(Range{want.ChangedAt, want.After.To})/stepsPerWindow
	worst := Reading{Finding: Good, Score: maxScore}
	for i, few := range watchedSteps {
		looks, tests := e.gatherAll(want, answers, few)
		for _, look := range looks {
			if look.ScoreOnly {
				continue
			}
			look.Done, look.Tests = 1, tests*stretch*stretch
			r := look.read()
			switch unseen := r.Finding == Unknown || r.Finding == NoData; {
			case r.Finding == Bad, unseen && i == 0:
			case slices.ContainsFunc(r.Series, func(s SeriesReading) bool { return s.latelyPast }):
				r.Reading = Reading{Finding: Unsettled, Message: "the latest samples are past the limit"}
			case i == 0 && slices.ContainsFunc(r.Series, func(s SeriesReading) bool { return s.silent }):
				r.Reading = Reading{Finding: Unsettled, Message: "the latest samples are missing"}
			default:
				continue
			}
			if r.Message = r.Name + ": " + r.Message; worstFirst(r.Reading, worst) < 0 {
				worst = r.Reading
			}
		}
	}
	return worst
}
