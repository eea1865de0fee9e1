package modelcheck

// stepMoves makes the moves in which the controller steps. Troubles in reading the
// targets from the given one on may begin at the step.
func (c *controller) stepMoves(w world, firstTroubled int, visit visitor) {
	cached := c.answerTo(questionOf(&w, false))
	c.act(w, move{what: steps}, cached, visit)
	if w.truthful() {
		if fresh := c.answerTo(questionOf(&w, true)); fresh != cached {
			c.act(w, move{what: steps, fresh: true}, fresh, visit)
		}
	}
	if w.faults == 0 {
		return
	}
	w.faults--
	for i := firstTroubled; i < len(c.names); i++ {
		for _, begins := range []trouble{rewound, hidden, paused, unreachable} {
			// No engine can allow for a target that it has never seen.
			// Nor does ours allow for a UID that goes back.
			if t := &w.targets[i]; t.reading != none || begins == hidden && w.state == 0 || begins == rewound && c.uids && t.uid > 0 {
				continue
			}
			troubled := w
			troubled.targets[i].reading = begins
			c.stepMoves(troubled, i+1, visit)
		}
	}
}

// act stores a decision and makes its writes, with each fault that can befall them.
func (c *controller) act(w world, m move, a answer, visit visitor) {
	m.asked = questionOf(&w, m.fresh)
	broken := c.checkDecision(&w, &a)
	w.state, w.good = a.state, a.good
	if c.policy.RevertHistory > 0 {
		w.everGood = w.everGood.with(a.good)
	}
	w.content = w.content.with(w.wanted) & a.keep
	for i := range c.names {
		t := &w.targets[i]
		c.noteShown(&w, t)
		if a.applies[i] != (apply{}) {
			t.offered = a.applies[i].revision
		}
		if shown := t.shown(); a.starts[i] {
			t.excused = shown.verdict == degraded && (shown.has.revision == a.good || t.excused) || shown.verdict == noVerdict && t.excused
		}
		if a.toldFailed[i] && t.shown().has.revision == a.good && t.shown().verdict == noVerdict {
			t.excused = true
		}
		w.anyFailure = c.policy.OnNewRevision != "" && (w.anyFailure || a.toldFailed[i])
	}
	finish := func(what string, target int, next world, writes [3]apply) {
		m.what, m.target = what, target
		for i, write := range writes {
			// A write is conditional on the target being as the snapshot showed it.
			if t := &next.targets[i]; write != (apply{}) && t.writing != losing && t.upToDate() {
				t.give(write, c.deadline())
			}
		}
		c.afterStep(next, m, broken, visit)
	}
	finish(steps, 0, w, a.applies)
	if w.faults == 0 || a.applies == [3]apply{} {
		return
	}
	w.faults--
	finish(crashes, 0, w, [3]apply{})
	for i, write := range a.applies {
		if t := &w.targets[i]; write == (apply{}) || t.writing == losing || !t.upToDate() {
			continue
		}
		lost, late, unseen, others := w, w, w, a.applies
		lost.targets[i].writing = losing
		finish(stepsLosing, i, lost, a.applies)
		late.targets[i].late, others[i] = write, apply{}
		finish(stepsLate, i, late, others)
		if unseen.targets[i].freeze() {
			finish(stepsUnseen, i, unseen, a.applies)
		}
	}
}

// noteShown records what a step was told. The controller answers only for the
// interruptions of a soak, and for the failures, that it could see.
func (c *controller) noteShown(w *world, t *target) {
	shown, believed := t.shown().verdict, t.upToDate() && t.reading != unreachable
	w.anyDegraded = c.policy.OnTimeout != "" && (w.anyDegraded || shown == degraded)
	if !t.pastGrace() {
		t.longDegraded = object{}
	}
	if t.upToDate() && (shown != healthy || !believed) {
		t.healthyFor = 0
	}
	if believed && shown == degraded && (c.policy.DegradedGrace == nil || t.pastGrace()) {
		t.failureShown = true
	}
	if believed && shown == healthy && c.expedites(w.wanted) {
		t.busyFor = 0 // It is let off the rest of its soak.
	}
}

// afterStep visits the world just after a step, and a minute later.
func (c *controller) afterStep(w world, m move, broken string, visit visitor) {
	misled := false
	for i := range c.names {
		misled = misled || w.targets[i].reading == hidden && !c.partial || w.targets[i].reading == rewound
	}
	if !misled {
		w.misledFor = 0
	}
	visit(m, c.withoutBriefTroubles(w, m), broken)
	if misled {
		w.misledFor++
	}
	if broken == "" && c.checkWorld(&w) == "" && w.misledFor < c.deadline() && c.passMinute(&w) {
		m.minutePasses = true
		visit(m, c.withoutBriefTroubles(w, m), "")
	}
}

// withoutBriefTroubles ends the troubles that a step has met, if they are brief.
func (c *controller) withoutBriefTroubles(w world, m move) world {
	for i := range c.names {
		if t := &w.targets[i]; c.brief && (m.what != stepsUnseen || m.target != i) {
			t.endReadingTrouble()
			t.writing = none
		}
	}
	return w
}

// passMinute reports false if a late write must land first.
func (c *controller) passMinute(w *world) bool {
	for i := range c.names {
		t := &w.targets[i]
		if t.late != (apply{}) {
			return false
		}
		if t.busy() {
			t.busyFor--
		}
		shown := t.shown()
		if t.longDegraded = (object{}); c.policy.DegradedGrace != nil && shown.verdict == degraded && t.reading != unreachable {
			t.longDegraded = shown
		}
		if shown.uid != t.uid && shown.verdict == healthy && c.vouches(i) {
			w.proven = w.proven.with(shown.has.revision) // The controller cannot know that it is gone.
		}
		if !t.passed && t.upToDate() && shown.verdict == healthy {
			t.healthyFor++
			c.noteSoak(w, i)
		}
	}
	w.state, w.oddMinute = c.aged(w.state), len(c.policy.Windows) > 0 && !w.oddMinute
	return true
}

func (c *controller) noteSoak(w *world, i int) {
	if t := &w.targets[i]; t.healthyFor >= c.soak() || c.expedites(t.has.revision) {
		t.passed, t.busyFor, t.healthyFor = true, 0, 0
		if c.vouches(i) {
			w.proven = w.proven.with(t.has.revision)
		}
	}
}
