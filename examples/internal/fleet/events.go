package fleet

import (
	"fmt"
	"strings"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
	"github.com/settle/settle/rollout"
)

func (c *controller) record(name, reason, message string) {
	if name == parentName {
		name = ""
	}
	c.config.Record(Event{At: c.world.Now(), Target: name, Reason: reason, Message: message})
}

// announceRollout records what a stored decision did to the run, each new wait for a
// gate or a window, and the targets that it starts.
func (c *controller) announceRollout(before settle.Progress, d delivery.FleetDecision) {
	for _, event := range d.Events {
		switch event.Type {
		case rollout.EventStarted, rollout.EventFinished:
		case rollout.EventCompleted:
			c.record(parentName, string(event.Type), fmt.Sprintf("revision %s: %s finished", event.Revision, text.Count(int(d.Counts.Finished), "target")))
		default:
			c.record(parentName, string(event.Type), event.String())
		}
	}
	if reason := d.Progress.Reason; reason != before.Reason && (reason == rollout.ReasonAwaitingWindow || reason == rollout.ReasonStageWaiting) {
		c.record(parentName, reason, d.Summary+": "+d.Progress.Message)
	}
	for _, apply := range d.Apply {
		if _, due := d.Assign[apply.Target]; due {
			c.record(apply.Target, ReasonStarted, apply.Revision)
		}
	}
}

// announceDelivery records what a stored decision did to a target.
func (c *controller) announceDelivery(name string, before delivery.State, d delivery.Decision) {
	c.announceAssessment(name, before.Assessment, d.State.Assessment)
	if drift := d.State.Drift; drift.Results != before.Drift.Results {
		next := "resync is off"
		if drift.NextCheckAt != nil {
			next = "the next is in " + times.FormatDuration(drift.NextCheckAt.Sub(c.world.Now()))
		}
		c.record(name, ReasonDrift, fmt.Sprintf("%s; %s", drift.Outcome, next))
	}
}

func (c *controller) announceAssessment(name string, before, after assessment.State) {
	if before.Attempt != after.Attempt || before.Revision != after.Revision {
		before = assessment.State{}
	}
	if before.LandedAt.IsZero() && !after.LandedAt.IsZero() {
		timer := "sooner than the timer"
		if after.Saved() < 0 {
			timer = "later than the timer, which would have judged it too early"
		}
		c.record(name, ReasonLanded, fmt.Sprintf("Flux has applied %s, %s %s", after.Revision, times.FormatDuration(after.Saved().Abs()), timer))
	}
	if reading := after.Readings.Health; reading.Finding != before.Readings.Health.Finding && reading.Finding != "" {
		if reading.Finding == assessment.Good {
			c.record(name, ReasonHealth, "passed")
		} else {
			c.record(name, ReasonHealth, strings.TrimSuffix("not passed: "+reading.Message, ": "))
		}
	}
	switch {
	case after.Phase == before.Phase:
	case after.Verdict != "":
		c.record(name, string(after.Verdict), after.Message)
	case after.Phase == assessment.PhaseWaitingForPropagation:
		c.record(name, string(after.Phase), "the timer allows "+times.FormatDuration(after.ExpectedAt.Sub(after.ChangedAt.Time)))
	case after.Phase == assessment.PhaseStabilizing:
		c.record(name, string(after.Phase), "for "+times.FormatDuration(after.CheckAt.Sub(c.world.Now())))
	}
}
