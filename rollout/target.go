package rollout

// targetState is where one target stands. Each state is a bit, so that a set of
// states is a targetState too.
type targetState uint16

const (
	// The State does not list a target in one of these. The snapshot tells which.
	waiting     targetState = 1 << iota // It lacks the revision.
	finished                            // It has the revision, and passed.
	unconfirmed                         // It was given something, and has no verdict.
	gone                                // It has left the fleet.

	// State.Flights lists these. Each holds a slot.
	starting  // Its apply has been asked for, and does not show yet.
	unapplied // Its apply is overdue.
	held      // A pause or a halt holds its apply back.
	updating  // Its apply shows, and it is not yet healthy.
	soaking   // It is healthy, and must stay so.
	relapsed  // Its soak was interrupted.
	absent    // It is missing from a snapshot that may be stale.

	// State.Failures lists these.
	degraded  // It reported a failure while in flight.
	timedOut  // It missed its deadline.
	regressed // It finished, and then stopped being healthy.
	wavering  // It finished, and is Degraded within its grace. It holds a slot.
	requeued  // It did not pass in an earlier attempt, and goes first in this one.

	inFlight  = starting | unapplied | held | updating | soaking | relapsed | absent
	failed    = degraded | timedOut | regressed
	listed    = inFlight | failed | wavering | requeued
	holdsSlot = inFlight | unconfirmed | wavering
)

func (s targetState) is(set targetState) bool { return s&set != 0 }

// targetEvent is something that a step does to a target, or learns about it.
type targetEvent uint8

const (
	started      targetEvent = iota // Its turn has come.
	applyShown                      // The snapshot shows the apply.
	applyMissing                    // The snapshot does not.
	applyHeld                       // A pause or a halt holds the apply back, or recovery holds the target, or it asks for a turn.
	healthy                         // Its report says Healthy.
	unhealthy                       // Its report says Degraded.
	blip                            // Its report says Degraded, but not yet for the whole of degradedGrace.
	noVerdict                       // Its report says neither, or is about another apply.
	timeUp                          // The timer of its state has run out. See Engine.timer.
	unseen                          // No report has come since its soak ended, for a whole deadline.
	overtaken                       // What it did belongs to an earlier attempt.
	replaced                        // It is not the target, or has not the apply, that the State remembers.
	missing                         // A snapshot that may be stale lacks it.
	left                            // A fresh snapshot lacks it.
)

// Whether a transition starts the target's timer afresh.
const (
	keepTimer  = false
	resetTimer = true
)

type transition struct {
	on          targetEvent
	from, to    targetState
	resetsTimer bool
}

// targetMachine is all that can happen to a target. An event with no row for a
// state leaves the target as it is. docs/rollout-model.md draws this table.
var targetMachine = []transition{
	{started, waiting | requeued | unconfirmed | inFlight, starting, resetTimer},

	{applyShown, starting, updating, keepTimer},
	{applyShown, unapplied | held | absent, updating, resetTimer},
	{applyMissing, held | updating | soaking | relapsed | absent, unapplied, resetTimer},
	{applyHeld, inFlight &^ held, held, resetTimer},

	{healthy, updating | relapsed, soaking, keepTimer},
	{healthy, regressed | wavering, finished, keepTimer},
	{unhealthy, updating | soaking | relapsed, degraded, keepTimer},
	{unhealthy, finished | wavering, regressed, keepTimer},
	// A relapse keeps the timer, or a target that flaps would never settle.
	{noVerdict, soaking, relapsed, keepTimer},
	{blip, soaking, relapsed, keepTimer},
	{blip, finished, wavering, keepTimer},
	{noVerdict, finished | wavering, unconfirmed, keepTimer},

	{timeUp, starting, unapplied, resetTimer},
	{timeUp, unapplied | updating | relapsed, timedOut, keepTimer},
	{timeUp, soaking, finished, keepTimer},
	{timeUp, unconfirmed, regressed, keepTimer},
	{timeUp, absent, gone, keepTimer},
	{unseen, soaking, timedOut, keepTimer},

	{overtaken, failed | wavering | inFlight, requeued, keepTimer},
	{replaced, inFlight, starting, resetTimer},
	{replaced, failed | wavering | requeued, waiting, keepTimer},
	{missing, inFlight &^ absent, absent, resetTimer},
	{left, listed, gone, keepTimer},
}

// record is a target that the State lists, or is about to.
type record struct {
	name string
	// uid is a hash of the target's UID, or empty.
	uid string
	// target is its place in the snapshot, or -1.
	target int
	status
	// failedNow is true if it failed in this step.
	failedNow bool
	// unstored is true if the State has no room for it.
	unstored bool
}

// status is what the State stores of a target. Targets that have the same share
// one Flight or Failure.
type status struct {
	state targetState
	// stage is the stage whose budget a failure uses.
	stage         int
	alreadyBroken bool
	// install is true if it was started on the last good revision because it had none.
	install bool
	attempt int32
	// These say when its timer, its soak and its grace began.
	since, healthySince, degradedSince second
}

// maybeReplaced reports whether a failed target looks as if it had been replaced.
func (r *record) maybeReplaced() bool {
	return r.target >= 0 && r.state.is(failed) && r.since != 0 && !r.install
}

// after returns the status that an event leads to.
func (s status) after(event targetEvent, now moment) status {
	s.undergo(event, now)
	return s
}

// undergo changes the status as targetMachine says.
func (s *status) undergo(event targetEvent, now moment) {
	for _, row := range targetMachine {
		if row.on != event || !s.state.is(row.from) {
			continue
		}
		if row.resetsTimer {
			s.since, s.degradedSince = now.second, 0
		}
		s.state, s.healthySince = row.to, 0
		switch s.state {
		case soaking:
			s.healthySince = now.second
		case held, degraded, timedOut, regressed:
			s.since, s.degradedSince = 0, 0
		case requeued:
			*s = status{state: requeued, alreadyBroken: s.alreadyBroken}
		}
		return
	}
}
