package delivery

import (
	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
)

// watch follows the health of a target after its change has worked. The verdict is
// final, so without this a soak would watch nothing.
func (f *facts) watch(v standing, regression Regression, seen health.Report) (Regression, note, error) {
	var n note
	// With no rollout, a target that failed is polled too, as it may be mended.
	if !f.Watched && f.reachable && (v.worked || f.lone()) {
		n.next = f.nextPoll()
	}
	if !v.worked {
		return regression, n, nil
	}
	seen, err := f.withAlerts(seen, regression)
	if err != nil {
		return regression, n, err
	}

	switch {
	case seen.Status == health.Healthy:
		regression = Regression{}
	case seen.Status != health.Unknown:
		var deadline settle.Next
		regression, deadline = f.regress(regression, seen)
		n = n.and(noteOf(deadline))
	case f.change.InFlight && regression.Since.IsZero():
		// A soak must not pass unseen. Otherwise the last answer stands.
		regression = Regression{Health: health.Unknown, Message: text.Message(seen.Message)}
	}
	if f.HasAlerts && f.reachable && (f.change.InFlight || regression.Health != "") {
		n = n.and(noteOf(f.nextPoll()))
	}
	if seen.Status == health.Healthy {
		return regression, n, nil
	}

	progress := settle.Progress{Activity: settle.Working, Reason: ReasonUnhealthy, Message: seen.Message, Awaits: "a change in the target's health"}
	if regression.Health == health.Degraded {
		progress.Activity, progress.Message = settle.Stuck, regression.Message
	}
	return regression, n.and(noteOf(settle.Never(), progress)), nil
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
	return worstOf(objects, f.policy.Assessment.AlertHealth(f.Reads.Alerts)), nil
}

// regress records that the target is unhealthy. A Deployment whose pods start to
// crash is Progressing for good, so a target that has not recovered in the time that
// a change gets is Degraded. It stays so until it is healthy.
func (f *facts) regress(regression Regression, seen health.Report) (Regression, settle.Next) {
	if regression.Since.IsZero() {
		regression.Since = times.RoundDown(f.now)
	}
	if regression.Health != health.Degraded {
		regression.Health = seen.Status
	}
	regression.Message = text.Message(seen.Message)
	if regression.Health != health.Progressing && regression.Health != health.Missing {
		return regression, settle.Never()
	}
	deadline := times.RoundUp(regression.Since.Add(times.Or(f.policy.Assessment.ValidityWindow, assessment.DefaultValidityWindow))).Time
	if f.now.Before(deadline) {
		return regression, settle.At(deadline)
	}
	regression.Health = health.Degraded
	return regression, settle.Never()
}
