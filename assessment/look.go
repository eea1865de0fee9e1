package assessment

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
)

// assess takes one look, if one is due and the caller has supplied something for it.
func (t *turn) assess() {
	due, execution := t.sourcesDue(), t.in.Change.Execution
	const interrupted = "the change was interrupted"
	switch {
	case execution == NeverStarted:
		t.clearScore()
		t.finish(Inconclusive, ReasonNoExecution, "the change was never made")
		return
	case execution == Interrupted && !due.Health:
		t.finish(Inconclusive, ReasonPartial, interrupted)
		return
	case !t.observedSinceDue():
		return
	}
	due.Alerts = due.Alerts && !t.observed.Before(t.AlertCheckAt.Time)
	readings, answered := t.read(due)
	if !answered && t.in.Spec == nil {
		return
	}
	missedLooks := t.now.Sub(t.PollAt.Time) > max(t.poll, t.validity/10)
	if missedLooks || readings.unread() || t.specUnread() {
		t.UnreadAt = times.RoundDown(t.now)
	}
	t.schedulePoll(t.AlertCheckAt)
	if t.checkSpec(); t.finished() {
		return
	}
	t.Readings = readings
	t.Score, t.Coverage = nil, coverage(t.weights, readings, t.in.Sources)
	if score, ok := weightedMean(t.weights, readings); ok {
		t.Score = &score
	}
	if execution == Interrupted {
		t.finish(Inconclusive, ReasonPartial, interrupted+"; "+t.summary())
		return
	}
	t.countLook(t.judge())
}

// read returns the readings of the sources that are due, in the form in which they
// are stored, and whether the caller supplied any.
func (t *turn) read(due Sources) (_ Readings, answered bool) {
	const longestMessage = 256
	list := t.in.readings()
	for i := range list {
		r := &list[i]
		switch {
		case !due.scored()[i]:
			*r = Reading{}
			continue
		case r.Finding == "":
			*r = Reading{Finding: Unknown, Message: "not supplied"}
			continue
		case r.Finding == NoData && t.noData[i] == NoDataFail:
			r.Finding, r.Score = Bad, 0
		case !r.scored():
			r.Score = 0
		}
		r.Message, answered = text.Clip(r.Message, longestMessage), true
	}
	return Readings{Health: list[0], Alerts: list[1], Metrics: list[2]}, answered
}

// judge returns the reason that describes the look. docs/assessment.md has its cases
// as a table. A good score never outweighs a Bad finding, and a low score fails the
// look only when nothing is left to wait for.
func (t *turn) judge() (reason string) {
	health, alerts, metrics := t.Readings.Health, t.Readings.Alerts, t.Readings.Metrics
	firing := alerts.Finding == Bad
	// An alert on the last 5 minutes keeps firing for 5 minutes after its cause has
	// gone. So it gets time to clear, unless another source confirms it by scoring 0.
	// Metrics lag too, so they confirm it only from the second look on. Metric rules
	// never do, because they score 0 for a metric that has merely stayed the same.
	confirmed := health.scored() && health.Score == 0 ||
		len(t.rules) == 0 && metrics.scored() && metrics.Score == 0 && t.AlertDecayRetries > 0
	switch {
	case health.Finding == Bad || metrics.Finding == Bad || firing && confirmed:
		return ReasonFailing
	case firing:
		return ReasonAlertDecaying
	case health.Finding == Unsettled:
		return ReasonWaitingForHealth
	case alerts.Finding == Unsettled:
		return ReasonAlertPending
	case t.missing() != (Sources{}) || metrics.Finding == Unsettled || t.specUnread():
		return ReasonWaitingForData
	case t.Score != nil && *t.Score < t.minScore:
		return ReasonFailing
	case health.Finding != Good && alerts.Finding != Good && metrics.Finding != Good:
		return ReasonWaitingForData
	}
	return ReasonPassing
}

// missing returns the sources that the last look needed a score from and got none.
func (t *turn) missing() Sources {
	lacks := func(i int) bool {
		r := t.Readings.list()[i]
		return t.in.Sources.scored()[i] && !r.scored() && (r.Finding != NoData || t.noData[i] != NoDataIgnore)
	}
	return Sources{Health: lacks(0), Alerts: lacks(1), Metrics: lacks(2)}
}

func (t *turn) specUnread() bool {
	return t.in.Sources.Spec && (t.in.Spec == nil || t.in.Spec.Fingerprint == "")
}

// countLook counts the look as a pass or a failure, if it is either, and gives the
// verdict if that count has reached its limit.
func (t *turn) countLook(reason string) {
	message := t.summary()
	if reason != ReasonPassing {
		t.Passes = 0
	}
	switch reason {
	case ReasonPassing:
		if increment(&t.Passes); t.Passes >= t.passes {
			t.finish(Effective, ReasonFull, "the change worked: "+message)
			return
		}
		message = fmt.Sprintf("pass %d of %d: %s", t.Passes, t.passes, message)
	case ReasonFailing:
		if increment(&t.Failures); t.Failures > t.failureLimit {
			t.finish(Ineffective, t.coverageReason(), "the change did not work: "+message)
			return
		}
		message = fmt.Sprintf("failure %d of %d tolerated: %s", t.Failures, t.failureLimit, message)
	case ReasonAlertDecaying:
		increment(&t.AlertDecayRetries)
	}
	if t.specUnread() {
		message += "; the target's spec could not be read"
	}
	t.enter(PhaseAssessing, reason, message)
}

func increment(n *int32) { *n = min(*n, math.MaxInt32-1) + 1 }

func (t *turn) coverageReason() string {
	if t.missing() == (Sources{}) {
		return ReasonFull
	}
	return ReasonPartial
}

// endAtDeadline gives the verdict at the deadline, without another look. A bad last
// look makes the change Ineffective only if it is recent, because after an outage
// nobody knows how the target did.
func (t *turn) endAtDeadline() {
	recent := !t.PollAt.Add(t.poll).Before(t.Deadline.Time)
	if !recent {
		t.UnreadAt = times.RoundDown(t.now)
	}
	if t.knownNotLanded() {
		t.giveUp()
		return
	}
	verdict, reason := Inconclusive, ReasonPartial
	switch r := t.Readings; {
	case !r.Health.scored() && !r.Alerts.scored() && !r.Metrics.scored():
		reason = ReasonExpired
	case !recent, t.Reason == ReasonAlertPending:
	case t.Reason == ReasonAlertDecaying:
		verdict, reason = Ineffective, ReasonAlertDecayTimeout
	case t.Reason == ReasonWaitingForHealth:
		verdict, reason = Ineffective, ReasonHealthTimedOut
	case t.Reason == ReasonFailing:
		verdict, reason = Ineffective, t.coverageReason()
	case t.missing() == (Sources{Metrics: true}), t.missing() == (Sources{}) && r.Metrics.Finding == Unsettled:
		// The look that was due, and that a late step has missed, might have had enough samples.
		if reason = ReasonMetricsTimedOut; t.PollAt.Before(&t.Deadline) {
			t.UnreadAt = times.RoundDown(t.now)
		}
	}
	message := "the deadline came; at the last look, " + t.Message
	if t.Readings == (Readings{}) {
		message = "the deadline came before the first look"
	}
	t.finish(verdict, reason, message)
}

// summary describes the last look.
func (t *turn) summary() string {
	var parts []string
	// A score says something if it has a bar to pass, or if it sums up several sources of a healthy target.
	healthAlone := t.in.Sources.scored() == [3]bool{true}
	unhealthy := slices.Contains([]Finding{Unsettled, Bad, Unknown}, t.Readings.Health.Finding)
	if t.Score != nil && (t.minScore > 0 || !healthAlone && !unhealthy) {
		parts = append(parts, "score "+t.Score.String())
	}
	for i, r := range t.Readings.list() {
		switch {
		case r.Message != "" && healthAlone:
			parts = append(parts, r.Message)
		case r.Message != "":
			parts = append(parts, sourceName(i)+": "+r.Message)
		case r.Finding != "":
			parts = append(parts, sourceName(i)+": "+string(r.Finding))
		case t.in.Sources.scored()[i] && t.in.Change.Execution == Executed:
			parts = append(parts, sourceName(i)+": not due yet")
		}
	}
	return strings.Join(parts, "; ")
}
