package modelcheck

import "fmt"

// revision is 1 for v1, and so on. A target that has none has 0.
type revision uint8

func (r revision) String() string { return []string{"", "v1", "v2", "v3"}[r] }

// revisions is a set.
type revisions uint8

func (s revisions) has(r revision) bool       { return r == 0 || s&(1<<r) != 0 }
func (s revisions) with(r revision) revisions { return s | 1<<r }

// apply is a revision with its attempt.
type apply struct {
	revision revision
	attempt  uint8
}

func (a apply) String() string { return fmt.Sprintf("%v/%d", a.revision, a.attempt) }

type verdict uint8

const (
	noVerdict verdict = iota
	healthy
	degraded
)

// object is a target as the API server holds it.
type object struct {
	uid     uint8
	has     apply
	verdict verdict
}

// initial is every target before the run.
var initial = object{has: apply{1, 1}, verdict: healthy}

// trouble is a fault that lasts, and comes between the controller and a target.
type trouble uint8

const (
	none trouble = iota
	// losing loses every write to the target.
	losing
	// frozen shows the target as it was when the trouble began.
	frozen
	// rewound shows it as it was before the run, as a new leader's cache may.
	rewound
	hidden
	paused
	unreachable
)

// target is an object with what only an all-seeing observer knows about it.
type target struct {
	object

	// isNew is true if it had no revision before the run.
	isNew bool
	// busyFor is how many more minutes it is in flight, unless it passes or fails.
	busyFor uint8
	// healthyFor counts the minutes of its soak.
	healthyFor uint8
	// passed is true once it has been healthy for a soak since its last apply.
	passed bool
	// failureShown is true once the controller has been shown it Degraded.
	failureShown bool
	// longDegraded is the object as it was shown, if it has been shown Degraded for a minute.
	longDegraded object
	// excused is true if it was Degraded, or had long been silent, on the last good revision
	// when it was started.
	excused bool
	// offered is the last revision that a decision asked for, whether or not it landed.
	offered revision

	// reading is the trouble in reading it.
	reading trouble
	cached  object
	// writing is the trouble in writing to it.
	writing trouble
	// late is a write on its way. It lands only if no other has landed first.
	late apply
}

// busy reports whether the target is really in flight.
func (t *target) busy() bool { return t.busyFor > 0 }

func (t *target) deferred() bool { return t.reading == paused || t.reading == unreachable }

// lags reports whether the cache may differ from the API server.
func (t *target) lags() bool { return t.reading != none && !t.deferred() }

// shown returns the target as the cache has it.
func (t *target) shown() object {
	switch t.reading {
	case frozen:
		return t.cached
	case rewound:
		if t.isNew {
			return object{}
		}
		return initial
	case hidden:
		return object{}
	}
	return t.object
}

// upToDate reports whether the cache shows the target's last apply.
func (t *target) upToDate() bool {
	shown := t.shown()
	return t.reading != hidden && shown.has == t.has && shown.uid == t.uid
}

// freeze makes the cache stop following the target, if it still does.
func (t *target) freeze() bool {
	if t.reading != none {
		return false
	}
	t.reading, t.cached = frozen, t.object
	return true
}

// pastGrace reports whether the controller has seen it Degraded for a minute on end.
func (t *target) pastGrace() bool {
	return t.longDegraded.verdict == degraded && t.longDegraded == t.shown() && t.reading != unreachable
}

func (t *target) endReadingTrouble() { t.reading, t.cached = none, object{} }

func (t *target) give(a apply, deadline uint8) {
	if t.has != a {
		t.has, t.verdict, t.busyFor = a, noVerdict, deadline
		t.healthyFor, t.passed, t.failureShown, t.late = 0, false, false, apply{}
	}
}

// wishes is what the owner has written in the parent's spec.
type wishes struct {
	wanted, aborted revision
	retries         uint8
	paused          bool
}

// bound is a number of faults, and of actions by the owner.
type bound struct{ faults, actions uint8 }

// world is everything that bears on the future. It is comparable, so the search
// knows when it has been somewhere before.
type world struct {
	// state is the number of the stored state. See controller.
	state   uint32
	targets [3]target
	wishes
	// content is the revisions whose content the controller still has.
	content revisions
	// proven is the revisions on which a canary has passed, or any target if there are
	// no stages.
	proven revisions
	// good is the last good revision, as the stored state has it, and everGood all that
	// have been. The second is kept only under revertHistory.
	good     revision
	everGood revisions
	// oddMinute is kept only if there are windows, and the rest only under onTimeout and
	// onNewRevision.
	oddMinute, anyDegraded, anyFailure bool
	// misledFor counts the minutes for which every step has had a target hidden or rewound.
	misledFor uint8
	// bound is how many more faults and actions may happen.
	bound
}

// truthful reports whether the cache shows all that has been written.
func (w *world) truthful() bool {
	for i := range w.targets {
		if t := &w.targets[i]; t.lags() || t.late != (apply{}) {
			return false
		}
	}
	return true
}
