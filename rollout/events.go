package rollout

import (
	"slices"
	"strings"

	"github.com/settle/settle/internal/text"
)

// Event is something that happened in a step, for a Kubernetes Event or a
// notification. No later step has it again, so send it once State is stored. A crash
// between the two loses it. One event has all the targets of a stage that it happened to.
type Event struct {
	Type EventType
	// Revision is the revision that the targets were given, or that the run is about.
	Revision string
	// Stage names the stage of the targets, or the one that opened.
	Stage string
	// Targets names all the targets that it happened to.
	Targets []string
	// Message says why the first few targets failed, or why the run stopped.
	Message string
}

// EventType says what happened. It suits the reason of a Kubernetes Event.
type EventType string

// The types of an [Event].
const (
	// EventStageOpened means that a stage has started its first targets.
	EventStageOpened EventType = "StageOpened"
	// EventStarted means that targets have been put in flight.
	EventStarted EventType = "Started"
	// EventFinished means that targets have passed, soak and all.
	EventFinished EventType = "Finished"
	// EventFailed means that targets were Degraded, timed out or regressed.
	EventFailed EventType = "Failed"
	// EventHalted means that the run has stopped. A rollback may follow at once.
	EventHalted EventType = "Halted"
	// EventRollingBack means that its rollback has begun.
	EventRollingBack EventType = "RollingBack"
	// EventRolledBack means that its rollback has ended.
	EventRolledBack EventType = "RolledBack"
	// EventCompleted means that every target has settled, within the budgets.
	EventCompleted EventType = "Completed"
)

// String returns the event as a sentence of bounded length, such as
// "revision v2 failed on leeds in stage prod: 3 of 5 pods are ready".
func (e Event) String() string {
	targets, stage := text.List(e.Targets, len(e.Targets)), ""
	if e.Stage != "" {
		stage = " in stage " + e.Stage
	}
	s := "revision " + shown(e.Revision) + " " + map[EventType]string{
		EventStageOpened: "reached stage " + e.Stage,
		EventStarted:     "started on " + targets + stage,
		EventFinished:    "finished on " + targets + stage,
		EventFailed:      "failed on " + targets + stage,
		EventHalted:      "halted",
		EventRollingBack: "is rolling back",
		EventRolledBack:  "was rolled back",
		EventCompleted:   "completed",
	}[e.Type]
	if e.Message != "" {
		s += ": " + e.Message
	}
	return text.Message(s)
}

// news is the targets that have just settled.
type news struct {
	finished, failed []int
	// messages has the reports of the first few that failed. reasons is the same for an
	// event, which also says of each target that timed out that it did.
	messages, reasons []FailureMessage
}

// The state keeps this many messages, each of this many bytes, while they take no
// more than messageRoom in JSON.
const (
	maxMessages     = 5
	maxMessageBytes = 256
	messageRoom     = 4 << 10
)

// newsOf puts the targets that have just settled in order: those of installs, or the others.
func newsOf(install bool, finishers, records []record, f *fleet) (n news) {
	for i := range finishers {
		if r := &finishers[i]; r.install == install {
			n.finished = append(n.finished, r.target)
		}
	}
	states := map[int]targetState{}
	for i := range records {
		if r := &records[i]; r.failedNow && r.state.is(failed) && !r.unstored && r.install == install {
			n.failed, states[r.target] = append(n.failed, r.target), r.state
		}
	}
	n.finished, n.failed = f.sorted(n.finished), f.sorted(n.failed)
	for _, i := range n.failed {
		t, m := &f.targets[i], FailureMessage{Target: f.targets[i].Name}
		if t.reported() && t.Report.Message != "" && len(n.messages) < maxMessages {
			m.Message = text.Clip(t.Report.Message, maxMessageBytes)
			n.messages = append(n.messages, m)
		}
		if states[i] == timedOut {
			m.Message = strings.TrimSuffix("timed out: "+m.Message, ": ")
		}
		if m.Message != "" && len(n.reasons) < maxMessages {
			n.reasons = append(n.reasons, m)
		}
	}
	return n
}

// messagesAfter returns State.Messages with the news. A message lasts as long as its
// failure, and through the rollback that follows.
func messagesAfter(run *State, records []record, n news) (kept []FailureMessage) {
	size := 0
	for i, m := range slices.Concat(run.Messages, n.messages) {
		stands := run.rollingBack() || slices.ContainsFunc(records, func(r record) bool { return r.name == m.Target && r.state.is(failed) })
		outdated := i < len(run.Messages) && slices.ContainsFunc(n.messages, func(newer FailureMessage) bool { return newer.Target == m.Target })
		if next := size + sizeOf(m.Target, false) + sizeOf(m.Message, false); stands && !outdated && len(kept) < maxMessages && next <= messageRoom {
			kept, size = append(kept, m), next
		}
	}
	return kept
}

func joinMessages(messages []FailureMessage) string {
	var parts []string
	for _, m := range messages {
		parts = append(parts, shown(m.Target)+" reports: "+m.Message)
	}
	return strings.Join(parts, "; ")
}

// newsEvents appends the events of targets that have just settled on a revision.
func (e *Engine) newsEvents(events []Event, revision string, f *fleet, n news) []Event {
	events = e.targetEvents(events, EventFinished, revision, f, n.finished, nil)
	return e.targetEvents(events, EventFailed, revision, f, n.failed, n.reasons)
}

// targetEvents appends an event for each stage that has some of the targets.
func (e *Engine) targetEvents(events []Event, what EventType, revision string, f *fleet, targets []int, messages []FailureMessage) []Event {
	first := len(events)
	for _, i := range targets {
		stage, at := e.stages[f.stageOf[i]].name, first
		for at < len(events) && events[at].Stage != stage {
			at++
		}
		if at == len(events) {
			events = append(events, Event{Type: what, Revision: revision, Stage: stage})
		}
		events[at].Targets = append(events[at].Targets, f.targets[i].Name)
	}
	for i := first; i < len(events) && len(messages) > 0; i++ {
		event := &events[i]
		own := slices.DeleteFunc(slices.Clone(messages), func(m FailureMessage) bool { return !slices.Contains(event.Targets, m.Target) })
		if event.Message = text.Message(joinMessages(own)); len(event.Targets) == 1 && len(own) == 1 {
			event.Message = own[0].Message
		}
	}
	return events
}

// startEvents appends the events of targets that are about to start.
func (e *Engine) startEvents(events []Event, run *State, f *fleet, t turn, starts []int) []Event {
	if len(starts) == 0 {
		return events
	}
	if stage := e.stages[f.stageOf[starts[0]]].name; stage != "" && !run.stopped() && !run.stage(stage).Started {
		events = append(events, Event{Type: EventStageOpened, Revision: run.Revision, Stage: stage})
	}
	return e.targetEvents(events, EventStarted, run.revisionFor(t.install), f, starts, nil)
}

// phaseEvents appends the event of a run that a conclusion has led to a phase.
func phaseEvents(events []Event, run *State, conclusion runEvent) []Event {
	event := Event{Revision: run.Revision, Message: run.Stop.Message}
	switch {
	case conclusion == stopped:
		event.Type = EventHalted
	case conclusion == turnedBack:
		event.Type = EventRollingBack
	case conclusion == settled && run.rollingBack():
		event.Type = EventRolledBack
	case conclusion == settled:
		event.Type = EventCompleted
	default:
		return events
	}
	return append(events, event)
}
