package delivery

import (
	"time"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delivery/internal/worst"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
)

// watched is what became of a change after it had worked.
type watched struct {
	regression Regression
	// sound says that the target is healthy now, and that nothing gives cause for doubt.
	sound bool
	note  note
}

// watch follows the health of a target after its change has worked. The verdict is
// final, so without this a soak would watch nothing.
func (f *facts) watch(v standing, regression Regression, seen health.Report) (w watched, err error) {
	// With no rollout, a target that failed is polled too, as it may be mended.
	if w.regression = regression; !f.Watched && f.reachable && (v.worked || f.lone()) {
		w.note.next = f.nextPoll()
	}
	if !v.worked {
		return w, nil
	}
	if seen, err = f.withAlerts(seen, regression); err != nil {
		return w, err
	}
	metrics, from, err := f.watchMetrics(regression)
	if err != nil {
		return w, err
	}
	switch metrics.Finding {
	case assessment.Bad:
		seen, regression.ByMetrics = health.Report{Status: health.Degraded, Message: metrics.Message}, true
		if regression.Since.IsZero() {
			regression.Since = times.RoundDown(from) // The next change's baseline ends there.
		}
	case assessment.Unknown, assessment.NoData:
		seen = worst.Of(seen, health.Report{Status: health.Unknown, Message: metrics.Message})
	}

	switch {
	case seen.Status == health.Healthy:
		regression = Regression{}
	case seen.Status != health.Unknown:
		regression, w.note.next = f.regress(regression, seen, w.note.next)
	case f.change.InFlight && regression.Since.IsZero():
		// A soak must not pass unseen. Otherwise the last answer stands.
		regression = Regression{Health: health.Unknown, Message: text.Message(seen.Message)}
	}
	if f.reachable && (f.HasAlerts && (f.change.InFlight || regression.Health != "") || f.change.InFlight && len(f.policy.Assessment.Metrics) > 0) {
		w.note = w.note.and(noteOf(f.nextPoll()))
	}
	w.regression, w.sound = regression, seen.Status == health.Healthy && metrics.Finding != assessment.Unsettled

	progress := settle.Progress{Activity: settle.Working, Reason: ReasonUnhealthy, Message: seen.Message, Awaits: "a change in the target's health"}
	switch {
	case regression.Health == health.Degraded:
		progress.Activity, progress.Message = settle.Stuck, regression.Message
	case seen.Status != health.Healthy:
	case !w.sound && f.stored.OwesReport(f.Assignment):
		progress.Message = "the soak goes on, for " + metrics.Message
	default:
		return w, nil
	}
	w.note = w.note.and(noteOf(settle.Never(), progress))
	return w, nil
}

// watchMetrics judges the metric rules during a soak, and returns the start of what it judged. It
// has no finding at other times, unless a rule failed the soak.
func (f *facts) watchMetrics(regression Regression) (assessment.Reading, time.Time, error) {
	if !f.change.InFlight && regression.ByMetrics {
		return assessment.Reading{Finding: assessment.Bad, Message: regression.Message}, regression.Since.Time, nil
	}
	if !f.change.InFlight || !f.reachable {
		return assessment.Reading{}, time.Time{}, nil
	}
	engine, err := assessment.New(f.policy.Assessment, f)
	// The look that gave the verdict has just judged them.
	want := engine.WantsToWatch(f.stored.Assessment)
	if err != nil || !want.Metrics || !f.assessing() {
		return assessment.Reading{}, time.Time{}, err
	}
	if len(f.Reads.Metrics) == 0 {
		return assessment.Reading{}, time.Time{}, unanswered{Needs{Metrics: engine.Queries(want)}}
	}
	reading := engine.Watch(want, f.Reads.Metrics)
	reading.Message = text.Message("metrics: " + reading.Message)
	return reading, want.After.From, nil
}

// withAlerts adds the alerts to the objects' health during a soak, and while the
// target is unhealthy. Otherwise a resting fleet would poll them for ever.
func (f *facts) withAlerts(objects health.Report, regression Regression) (health.Report, error) {
	unhealthy := objects.Status != health.Healthy && objects.Status != health.Unknown
	if !f.HasAlerts || !f.reachable || !f.change.InFlight && !unhealthy && regression.Health == "" {
		return objects, nil
	}
	if f.Reads.Alerts.Finding == "" {
		return objects, unanswered{Needs{Alerts: true}}
	}
	return worst.Of(objects, f.policy.Assessment.AlertHealth(f.Reads.Alerts)), nil
}

// regress records that the target is unhealthy. A Deployment whose pods start to
// crash is Progressing for good, so a target that has not recovered in the time that
// a change gets is Degraded. It stays so until it is healthy.
func (f *facts) regress(regression Regression, seen health.Report, next settle.Next) (Regression, settle.Next) {
	if regression.Since.IsZero() {
		regression.Since = times.RoundDown(f.now)
	}
	if regression.Health != health.Degraded {
		regression.Health = seen.Status
	}
	regression.Message = text.Message(seen.Message)
	if regression.Health != health.Progressing && regression.Health != health.Missing {
		return regression, next
	}
	deadline := times.RoundUp(regression.Since.Add(f.patience())).Time
	if f.now.Before(deadline) {
		return regression, settle.Earliest(next, settle.At(deadline))
	}
	regression.Health = health.Degraded
	return regression, next
}
