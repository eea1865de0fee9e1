package assessment

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/internal/input"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
)

// Decision is the outcome of a step.
type Decision struct {
	// State is to be stored if Changed is true.
	State   State
	Changed bool
	// Want is what is due and was not supplied. While something is, Next comes within a
	// second at first, and then backs off to the poll interval.
	Want     Want
	Next     settle.Next
	Progress settle.Progress
}

// Want says what to query now.
type Want struct {
	Sources
	// ChangedAt is the time of the change, for [Pods].
	ChangedAt time.Time

	// The rest is set along with Metrics, and is what [Engine.Queries] reads.

	// Before is the baseline: the end of the last good revision's run. It is zero
	// if the target is new.
	Before Range
	// After is the time since the target settled.
	After Range
	// Deadline is when the assessment ends at the latest.
	Deadline time.Time
}

// Wants returns what to query before calling [Engine.Step] with the same
// arguments. It wants nothing if Step would fail.
func (e *Engine) Wants(state State, snapshot Snapshot) Want {
	d, _ := e.Step(state, snapshot)
	return d.Want
}

// Step moves the assessment of snapshot.Change as far as the time and the
// observations allow. On an error, the decision holds only the state as it was.
// A step that comes late passes through every phase that it missed.
//
// Put all the observations of one look in one snapshot. If it has any of Spec,
// Health, Alerts and Metrics, those that it lacks count as unknown until the next
// look.
func (e *Engine) Step(state State, snapshot Snapshot) (Decision, error) {
	header, err := e.checkInput(&state, &snapshot)
	if err != nil {
		return Decision{State: state}, err
	}
	before := state.normalized()
	t := turn{Engine: e, State: before, in: snapshot, now: e.clock.Now().UTC()}
	t.observed = t.now
	if at := snapshot.ObservedAt; !at.IsZero() && at.Before(t.now) {
		t.observed = at
	}
	if t.Revision != snapshot.Change.Revision || t.Attempt != snapshot.Change.Attempt {
		t.start()
	} else if err := before.validate(); err != nil {
		return Decision{State: state}, err
	}
	if t.Header = header; state.Version < format {
		t.LastGood = t.lastGood()
	}
	t.advance()

	d := Decision{State: t.State, Changed: !t.equal(before), Progress: t.progress()}
	if !t.finished() {
		d.Want.ChangedAt, d.Next = t.ChangedAt.Time, t.nextWake()
		if t.reached(t.PollAt) {
			d.Want.Sources = t.sourcesDue()
		}
		if d.Want.Metrics {
			d.Want.Before, d.Want.After, d.Want.Deadline = e.baseline(t.lastGood()), e.since(t.CheckAt.Time, t.now), t.Deadline.Time
		}
	}
	return d, nil
}

// checkInput checks the arguments of a step, and returns the header to write. Metric
// rules need the metrics, and the LastGood of an assessment that is under way.
func (e *Engine) checkInput(state *State, snapshot *Snapshot) (settle.Header, error) {
	if !e.made() {
		return settle.Header{}, input.NotMade("New")
	}
	header, err := input.Claim(state.Header, snapshot.Owner, format)
	if err != nil {
		return header, err
	}
	if err := snapshot.validate(); err != nil {
		return header, err
	}
	switch {
	case len(e.rules) == 0:
	case state.Version == format && !state.finished() && !state.LastGood.None && state.LastGood.To.IsZero():
		return header, field.Required(field.NewPath("state", "lastGood"),
			"an API server drops it if the CRD is older than the program; generate the CRD again, and clear the state to start afresh")
	case !snapshot.Sources.Metrics:
		return header, field.Required(at("sources", "metrics"), "the policy has metric rules; read metrics, or remove the rules")
	}
	return header, nil
}

// turn is one call of Step. It embeds the engine, and the copy of the state that the
// call changes.
type turn struct {
	*Engine
	State
	in       Snapshot
	now      time.Time
	observed time.Time // when the snapshot was read, which is never after now
}

func (t *turn) advance() {
	switch {
	case t.finished():
		return
	case t.in.Cancel:
		t.finish(Inconclusive, ReasonCanceled, "the assessment was canceled")
		return
	case t.reached(t.Deadline):
		t.endAtDeadline()
		return
	}
	// A late step passes through every phase that it has missed.
	t.takeEvidence()
	if t.Phase == PhasePending || t.Phase == PhaseWaitingForPropagation {
		t.awaitLanding()
	}
	if t.Phase == PhaseStabilizing {
		t.stabilize()
	}
	if t.Phase == PhaseAssessing {
		t.assess()
	}
}

// start replaces the state with that of a new assessment. Only the period of the
// last good revision carries over.
func (t *turn) start() {
	change := t.in.Change
	if change.At.IsZero() {
		change.At = t.now
	}
	change.Proactive = t.proactive()
	schedule := t.Schedule(change)
	t.State = State{
		Revision:   change.Revision,
		Attempt:    change.Attempt,
		ChangedAt:  times.RoundDown(change.At),
		ExpectedAt: after(change.At, schedule.Propagation.Total),
		PollAt:     times.RoundDown(change.At),
		LastGood:   t.lastGoodBefore(change, &t.State),
	}
	t.setTimes(change.At, schedule)
	if schedule.Propagation.Total > 0 {
		t.enter(PhaseWaitingForPropagation, ReasonWaitingForPropagation, "the change is expected to land by "+times.Format(t.ExpectedAt.Time))
	} else {
		t.enter(PhasePending, ReasonWaitingForPropagation, "waiting to hear whether the change has landed")
	}
}

func (t *turn) proactive() bool { return t.in.Change.Proactive && t.in.Sources.Alerts }

func (t *turn) setTimes(from time.Time, s Schedule) {
	t.CheckAt, t.AlertCheckAt, t.Deadline = after(from, s.Check), after(from, s.AlertCheck), after(from, s.Deadline)
}

// after returns the end of a wait in whole seconds, as it is stored. It rounds up,
// so that no wait is cut short, except that a wait of 0 is over at once.
func after(start time.Time, wait time.Duration) metav1.Time {
	if wait == 0 {
		return times.RoundDown(start)
	}
	return times.RoundUp(start.Add(wait))
}

func (t *turn) stabilize() {
	if t.reached(t.CheckAt) {
		t.enter(PhaseAssessing, ReasonAssessing, "the first look is due")
		t.PollAt = t.CheckAt
		return
	}
	due := t.sourcesDue()
	if t.observedSinceDue() && (due.Evidence && t.in.Evidence.Status != "" || due.Spec && t.in.Spec != nil) {
		t.schedulePoll(t.CheckAt)
		if due.Spec {
			t.checkSpec()
		}
	}
}

// checkSpec stores the target's fingerprint when it first sees one. After that, it
// ends the assessment if the target has been edited or deleted.
func (t *turn) checkSpec() {
	switch spec := t.in.Spec; {
	case spec == nil:
	case spec.Gone:
		t.clearScore()
		t.finish(Inconclusive, ReasonTargetGone, "the target no longer exists")
	case t.Baseline == "":
		t.Baseline = spec.Fingerprint
	case spec.Fingerprint != "" && spec.Fingerprint != t.Baseline:
		t.clearScore()
		t.Score = new(Score)
		t.finish(Inconclusive, ReasonSpecDrift, "the target was changed again, so what it does now says nothing of this change")
	}
}

func (t *turn) clearScore() { t.Readings, t.Score, t.Coverage = Readings{}, nil, 0 }

func (t *turn) enter(phase Phase, reason, message string) {
	t.Phase, t.Reason, t.Message = phase, reason, text.Message(message)
}

func (t *turn) finish(verdict Verdict, reason, message string) {
	t.enter(PhaseCompleted, reason, message)
	t.Verdict, t.FinishedAt, t.PollAt = verdict, times.RoundDown(t.now), metav1.Time{}
}

func (t *turn) reached(at metav1.Time) bool { return !t.now.Before(at.Time) }

// observedSinceDue reports whether the snapshot was read at or after PollAt. Using a
// snapshot moves PollAt on, so a cached one is used only once.
func (t *turn) observedSinceDue() bool { return !t.observed.Before(t.PollAt.Time) }

// schedulePoll moves PollAt on by one poll interval, or only as far as the milestone if
// that is still to come and is sooner.
func (t *turn) schedulePoll(milestone metav1.Time) {
	t.PollAt = after(t.now, t.poll)
	if t.observed.Before(milestone.Time) && milestone.Time.Before(t.PollAt.Time) {
		t.PollAt = milestone
	}
}

// sourcesDue returns the sources that are to be read at PollAt.
func (t *turn) sourcesDue() Sources {
	have := t.in.Sources
	due := Sources{Evidence: have.Evidence && t.Evidence != delay.Landed}
	switch t.Phase {
	case PhaseStabilizing:
		due.Spec = have.Spec && t.Evidence == delay.Landed && t.Baseline == ""
	case PhaseAssessing:
		whole := t.in.Change.Execution == Executed
		due.Spec, due.Health, due.Metrics = have.Spec, have.Health, have.Metrics && whole
		due.Alerts = have.Alerts && whole && t.reached(t.AlertCheckAt)
	}
	return due
}

func (t *turn) nextWake() settle.Next {
	next := settle.At(t.Deadline.Time)
	switch {
	case t.Phase == PhaseStabilizing:
		next = settle.Earliest(next, settle.At(t.CheckAt.Time))
	case t.Phase == PhaseWaitingForPropagation && !t.knownNotLanded() && !t.reached(t.ExpectedAt):
		next = settle.Earliest(next, settle.At(t.ExpectedAt.Time))
	}
	if t.Phase != PhaseAssessing && t.sourcesDue() == (Sources{}) {
		return next
	}
	if !t.reached(t.PollAt) {
		return settle.Earliest(next, settle.At(t.PollAt.Time))
	}
	// The caller has not supplied what is due. Wake it 1s, 2s, 4s, ... after PollAt,
	// and then once every poll interval. Those times follow from PollAt alone, so no
	// count of tries has to be stored.
	overdue, gap := t.now.Sub(t.PollAt.Time), time.Second
	for gap < t.poll && 2*gap <= overdue {
		gap *= 2
	}
	gap = min(gap, t.poll)
	return settle.Earliest(next, settle.At(t.now.Add(gap-overdue%gap)))
}
