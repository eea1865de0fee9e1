package fleet

import (
	"strings"
	"time"

	"github.com/settle/settle/assessment"
	"github.com/settle/settle/health"
	"github.com/settle/settle/rollout"
)

// This is the part of the checker that asks what a verdict rests on, and whether the
// parent passes it on.

// A record is what the checker remembers of one target.
type record struct {
	// due lists the revisions that it may still be given, in order.
	due []string
	// passed has the revisions that were Effective on it.
	passed map[string]bool
	// baseline is what its last metrics were compared with, or zero.
	baseline assessment.Range
	// mixed says that a regression ran during some of that baseline.
	mixed bool
	// unknown is how many of its first landings its child may know nothing of.
	unknown int
	// regressedAt is how many landings it had when it last failed for its metrics.
	regressedAt int
	// complaints has the start of each message with which it reported Degraded.
	complaints map[string]bool
	// undoneAt is the generation of its child when its revision was undone by hand.
	undoneAt int64
	// held says that its child was restored, and nobody has confirmed that yet.
	// heldByObjects says that only its objects show the restore.
	held, heldByObjects bool
	// seenAt is when its cluster last answered a read, and soakAt when its parent last stored that a soak began.
	seenAt, soakAt time.Duration
	// landedAs is the attempt that was seen to land, and value what the workload was then sent with.
	landedAs int32
	value    string
	// undoneAs is the attempt that was undone by hand after it had landed.
	undoneAs int32
}

func (c *checker) record(name string) *record {
	if c.records[name] == nil {
		c.records[name] = &record{passed: map[string]bool{}, complaints: map[string]bool{}}
	}
	return c.records[name]
}

// forget notes that a child cannot know what has run on its cluster so far, or is about to.
func (c *checker) forget(name string) {
	r, m := c.record(name), c.sim.members[name]
	if r.unknown = len(m.landings); m.pending != nil {
		r.unknown++
	}
}

func (c *checker) metricsRead(name string, queries []assessment.Query) {
	r := c.record(name)
	r.baseline = assessment.Range{}
	for _, q := range queries {
		if q.Baseline {
			r.baseline = q.Range
		}
	}
}

// checkBaseline checks what a stored look was compared with, and reports whether a
// regression must show against that.
func (c *checker) checkBaseline(m *cluster) bool {
	r := c.record(m.name)
	if r.baseline.To.IsZero() {
		if c.compared[m.name] {
			violated(baselineIsGood, "%s had a baseline, and has lost it", m.name)
		}
		return false
	}
	c.compared[m.name], r.mixed = true, false
	for i, l := range m.landings {
		if !l.at.Before(r.baseline.To) || i+1 < len(m.landings) && !m.landings[i+1].at.After(r.baseline.From) {
			continue
		}
		if !r.passed[l.revision] && i >= r.unknown {
			violated(baselineIsGood, "%s was compared with %s, which never passed there", m.name, l.revision)
		}
		r.mixed = r.mixed || c.sim.releases[l.revision].Flaws[m.name] == Regressing
	}
	return !r.mixed
}

// checkJudgement looks at each new look and verdict that an assessment has stored.
func (c *checker) checkJudgement(m *cluster, before, after assessment.State) {
	r := c.record(m.name)
	sameTry := before.Revision == after.Revision && before.Attempt == after.Attempt
	concluded := after.Verdict != "" && (!sameTry || before.Verdict != after.Verdict)
	if sameTry && before.Verdict == "" && before.Phase != "" {
		c.checkDeadline(m.name, before, after)
	}

	telling := false
	if looked := after.Score != nil && (!sameTry || after.Readings != before.Readings); looked {
		if m.landed != after.Revision {
			violated(landedFirst, "%s was scored for %s while it ran %q", m.name, after.Revision, m.landed)
		}
		telling = c.checkBaseline(m)
	}
	switch {
	case !concluded:
	case after.Verdict == assessment.Effective:
		// With nothing sound to compare with, nobody can tell a regression.
		flawed := m.flaw() != Sound && (m.flaw() != Regressing || telling)
		if m.landed != after.Revision || flawed || !m.ready() || m.down {
			violated(badIsNotGood, "%s is Effective for %s; it runs %q, with flaw %d, ready %t", m.name, after.Revision, m.landed, m.flaw(), m.ready())
		}
		r.passed[after.Revision] = true
	case after.Readings.Metrics.Finding == assessment.Bad:
		if m.flaw() != Regressing {
			violated(goodIsNotBad, "%s failed for its metrics, and %s does not regress there", m.name, after.Revision)
		}
		if r.regressedAt == len(m.landings) {
			c.cases[retriedRegression]++
		}
		r.regressedAt = len(m.landings)
	}
}

// checkDeadline sees to it that an assessment which nobody could watch to its end is
// begun again. That of a target that was edited waits until the edit is undone.
func (c *checker) checkDeadline(name string, before, after assessment.State) {
	reopened := !after.ChangedAt.Equal(&before.ChangedAt)
	if c.sim.world.Now().Before(before.Deadline.Time) || !reopened && after.Verdict == "" {
		return
	}
	switch {
	case before.PollAt.Add(2*time.Minute).Before(before.Deadline.Time) && before.Phase != assessment.PhaseWaitingForPropagation:
		c.cases[missedDeadline]++
	case before.Readings.Alerts.Finding == assessment.Unknown && before.Readings.Health.Finding == assessment.Good:
		c.cases[blindDeadline]++
	default:
		return
	}
	if !reopened && !c.clusters[name].edited() {
		violated(unseenIsRetried, "%s is %s, and could not be seen at its deadline", name, after.Verdict)
	}
}

// checkReport compares each status that is stored with the member as it is.
func (c *checker) checkReport(before, after *child) {
	m, report := c.clusters[after.Name], after.Status.Report()
	if before.Generation != after.Generation || after.Status.ReadError != "" {
		return // The spec was written, or the member was not seen.
	}
	if report.Health == health.Healthy && !m.ready() {
		violated(reportFollows, "%s is reported Healthy, and is not ready", m.name)
	}
	if report.Health == health.Degraded {
		c.everFailed[report.Revision] = true
		c.record(m.name).complaints[report.Message[:min(len(report.Message), 100)]] = true
		if after.Spec.InFlight && before.Status.Report().Health == health.Healthy {
			c.cases[brokeInSoak]++
		}
	}
}

// explains reports whether a message names a target, and quotes what it reported.
func (c *checker) explains(message, name string) bool {
	for complaint := range c.record(name).complaints {
		if complaint != "" && strings.Contains(message, name) && strings.Contains(message, complaint) {
			return true
		}
	}
	return false
}

// failuresOf returns the cause for each target that failed in the run's current attempt.
func failuresOf(state rollout.State) map[string]rollout.Cause {
	causes := map[string]rollout.Cause{}
	for _, failure := range state.Failures {
		for _, name := range failure.Targets {
			if failure.Cause != rollout.CauseEarlierAttempt {
				causes[name] = failure.Cause
			}
		}
	}
	return causes
}

// checkBlame expects an event for each target in flight that fails, and a halted
// parent to say why.
func (c *checker) checkBlame(before, after *parent) {
	flying, causes := flights(before.Status.Rollout), failuresOf(after.Status.Rollout)
	degraded, explained := false, false
	for name, cause := range causes {
		if _, was := flying[name]; was {
			c.unannounced[name] = cause
			c.cases[failedTarget]++
		}
		degraded = degraded || cause == rollout.CauseDegraded
		explained = explained || c.explains(after.Status.Conditions[0].Message, name)
	}
	if degraded && !explained && after.Status.Conditions[0].Reason == rollout.ReasonBudgetExceeded {
		violated(failuresAreNamed, "%v have failed, and the parent says %q", causes, after.Status.Conditions[0].Message)
	}
}

func (c *checker) announced(e Event) {
	for name, cause := range c.unannounced {
		timedOut := cause == rollout.CauseTimedOut && strings.Contains(e.Message, name) && strings.Contains(e.Message, "timed out")
		if e.Reason == string(rollout.EventFailed) && (timedOut || c.explains(e.Message, name)) {
			delete(c.unannounced, name)
		}
	}
}

// answerLost excuses the events of a write that the controller took for failed.
func (c *checker) answerLost() { clear(c.unannounced) }

func (c *checker) reconciled() {
	if len(c.unannounced) > 0 {
		violated(failuresAreNamed, "%v failed, and no event says so and why", c.unannounced)
	}
}
