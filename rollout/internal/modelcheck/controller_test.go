package modelcheck

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/settle/settle"
	"github.com/settle/settle/health"
	"github.com/settle/settle/rollout"
)

// present is what the clock always reads. A minute passes by moving the times in
// the state back.
var present = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// controller calls the engine. It numbers the states that it meets, and remembers
// each answer, since Step is pure and many worlds ask the same question.
type controller struct {
	*scenario
	labels  []map[string]string
	engines map[setting]*rollout.Engine
	states  []rollout.State
	numbers map[string]uint32
	older   map[uint32]uint32
	answers map[question]answer
}

// setting is what an engine is made from.
type setting struct {
	wishes
	oddMinute bool
}

type question struct {
	state uint32
	setting
	shown   [3]object
	reading [3]trouble
	fresh   bool
}

// answer is a decision in the model's terms.
type answer struct {
	state   uint32
	applies [3]apply
	// starts is true of the applies that are not repeats.
	starts [3]bool
	// What its events say of each target, and which targets the state lists as Degraded.
	toldStarted, toldFailed, listedDegraded [3]bool
	// listed is true of the targets that the state has in flight or as failed in this attempt.
	listed [3]bool
	keep   revisions
	good   revision

	refused, halted, rollingBack, wakes bool
	// stopped is true if the run has halted or turned back, and hasFreeSlot if no limit on targets in flight can have been reached.
	stopped, hasFreeSlot bool
	// What its Progress says.
	working, done, completed, rolledBack bool
	// Which blockers it has.
	awaitsWindow, awaitsTimer bool
}

func newController(s *scenario) *controller {
	c := &controller{
		scenario: s, engines: map[setting]*rollout.Engine{},
		numbers: map[string]uint32{}, older: map[uint32]uint32{}, answers: map[question]answer{},
	}
	for _, name := range s.names {
		c.labels = append(c.labels, map[string]string{"ring": name[:1], "zone": name[1:2]})
	}
	c.number(rollout.State{})
	return c
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// number stores a state through JSON, as a status does. It leaves out the history and the text
// for people, which would tell apart states that are otherwise the same.
func (c *controller) number(state rollout.State) uint32 {
	if state.History = nil; state.Stop.Message != "" {
		state.Stop.Message = "(why)"
	}
	text := must(json.Marshal(state))
	n, known := c.numbers[string(text)]
	if !known {
		var stored rollout.State
		must(0, json.Unmarshal(text, &stored))
		n = uint32(len(c.states))
		c.states, c.numbers[string(text)] = append(c.states, stored), n
	}
	return n
}

// aged returns the state as it is a minute later.
func (c *controller) aged(n uint32) uint32 {
	if _, known := c.older[n]; !known {
		// No timer is longer than two deadlines.
		state, oldest := c.states[n].DeepCopy(), 2*c.policy.ProgressDeadline.Duration
		moveTimes(reflect.ValueOf(state), func(t time.Time) time.Time {
			return present.Add(max(t.Sub(present)-time.Minute, -oldest))
		})
		c.older[n] = c.number(*state)
	}
	return c.older[n]
}

func moveTimes(v reflect.Value, move func(time.Time) time.Time) {
	switch v = reflect.Indirect(v); {
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			moveTimes(v.Index(i), move)
		}
	case v.Kind() != reflect.Struct:
	case v.Type() == reflect.TypeFor[metav1.Time]():
		t := v.Addr().Interface().(*metav1.Time)
		t.Time = move(t.Time)
	default:
		for i := range v.NumField() {
			moveTimes(v.Field(i), move)
		}
	}
}

// questionOf returns what the controller can see of a world.
func questionOf(w *world, fresh bool) question {
	q := question{state: w.state, setting: setting{w.wishes, w.oddMinute}, fresh: fresh}
	for i := range w.targets {
		t := &w.targets[i]
		if q.shown[i] = t.shown(); t.reading == hidden || t.deferred() {
			q.reading[i] = t.reading
		}
	}
	return q
}

func (c *controller) answerTo(q question) answer {
	a, known := c.answers[q]
	if known {
		return a
	}
	d, err := c.step(q)
	a = answer{
		state: q.state, good: parse(d.State.LastGood.Revision), refused: err != nil,
		halted: d.State.Phase == rollout.PhaseHalted, rollingBack: d.State.Phase == rollout.PhaseRollingBack,
		working: d.Progress.Activity == settle.Working, done: d.Progress.Activity == settle.Done,
		completed: d.Progress.Reason == rollout.ReasonCompleted, rolledBack: d.Progress.Reason == rollout.ReasonRolledBack,
	}
	if d.Changed {
		a.state = c.number(d.State)
	}
	_, a.wakes = d.Next.Time()
	for _, write := range d.Apply {
		i := slices.Index(c.names, write.Target)
		a.applies[i], a.starts[i] = apply{parse(write.Revision), uint8(write.Attempt)}, !write.Repeat
	}
	for i, name := range c.names {
		told := func(what rollout.EventType) bool {
			return slices.ContainsFunc(d.Events, func(e rollout.Event) bool { return e.Type == what && slices.Contains(e.Targets, name) })
		}
		a.toldStarted[i], a.toldFailed[i] = told(rollout.EventStarted), told(rollout.EventFailed)
		a.listedDegraded[i] = slices.ContainsFunc(d.State.Failures, func(f rollout.Failure) bool {
			return f.Cause == rollout.CauseDegraded && slices.Contains(f.Targets, name)
		})
	}
	inFlight := 0
	for i, name := range c.names {
		if d.State.InFlight(name) {
			inFlight++
		}
		a.listed[i] = d.State.InFlight(name) || slices.ContainsFunc(d.State.Failures, func(f rollout.Failure) bool {
			return f.Cause != rollout.CauseEarlierAttempt && slices.Contains(f.Targets, name)
		})
	}
	a.stopped, a.hasFreeSlot = d.State.Stop.Reason != "", inFlight == 0 || inFlight < c.policy.MaxUpdate.IntValue() && c.policy.Topology == nil
	for _, b := range d.Blockers {
		a.awaitsWindow = a.awaitsWindow || b.Reason == rollout.ReasonAwaitingWindow
		a.awaitsTimer = a.awaitsTimer || b.Reason == rollout.ReasonSoaking || b.Reason == rollout.ReasonStageWaiting
	}
	for _, kept := range d.Keep {
		a.keep = a.keep.with(parse(kept))
	}
	c.answers[q] = a
	return a
}

func (c *controller) step(q question) (rollout.Decision, error) {
	if c.engines[q.setting] == nil {
		policy := c.policy
		policy.Paused, policy.AbortRevision = q.paused && !c.recovers, q.aborted.String()
		if policy.Windows = slices.Clone(policy.Windows); q.oddMinute {
			// The clock stands still, so the windows move.
			for i := range policy.Windows {
				policy.Windows[i].Schedule = "1-59/2 * * * *"
			}
		}
		if q.retries > 0 {
			policy.RetryToken = strconv.Itoa(int(q.retries))
		}
		c.engines[q.setting] = must(rollout.New(policy, settle.ClockFunc(func() time.Time { return present })))
	}
	snapshot := rollout.Snapshot{Owner: "parent", Revision: q.wanted.String(), Fresh: q.fresh, Targets: make([]rollout.Target, 0, len(c.names))}
	if c.recovers && q.paused {
		snapshot.Permission = settle.PermitObserve
	}
	if c.mixed {
		snapshot.Fallback = "v1"
	}
	for i := range c.names {
		if q.reading[i] != hidden {
			snapshot.Targets = append(snapshot.Targets, c.describe(i, q.shown[i], q.reading[i]))
		}
	}
	snapshot.Partial = c.partial && len(snapshot.Targets) < len(c.names)
	return c.engines[q.setting].Step(c.states[q.state], snapshot)
}

func (c *controller) describe(i int, o object, reading trouble) rollout.Target {
	t := rollout.Target{
		Name: c.names[i], Labels: c.labels[i], Paused: reading == paused, Unreachable: reading == unreachable,
		Revision: o.has.revision.String(), Attempt: int32(o.has.attempt),
	}
	if c.uids {
		t.UID = types.UID(strconv.Itoa(int(o.uid)))
	}
	if c.mixed && i == 0 && o.has == initial.has {
		t.Revision = "v0"
	}
	t.Report = rollout.Report{Health: health.Healthy, Revision: t.Revision, Attempt: t.Attempt}
	switch o.verdict {
	case degraded:
		t.Report.Health = health.Degraded
	case noVerdict:
		t.Report.Attempt-- // The most misleading silence is good news about the attempt before.
	}
	return t
}

func parse(name string) revision {
	if name == "" {
		return 0
	}
	return revision(name[1] - '0')
}
