package rollout

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/settle/settle/health"
)

// longNames take the most room that names can: every byte is escaped.
func longNames(prefix string, n int) []string {
	return numbered(prefix+strings.Repeat("<", 500)+"%d", n)
}

// endAll steps until nothing more starts, and ends each start with a status.
func (w *world) endAll(status func(name string) health.Status) {
	for started := w.step(); started != ""; started = w.step() {
		for name := range strings.FieldsSeq(started) {
			w.report(status(name), name)
		}
	}
}

func TestFailuresThatFillTheStateLeaveRoomForAFix(t *testing.T) {
	w := newWorld(t, "maxFailures: 100%, stages: [{name: canary, selector: {matchLabels: {ring: canary}}}, {name: mid, selector: {matchLabels: {ring: mid}}}]",
		slices.Concat(longNames("canary", 1), longNames("mid", 20), longNames("prod", 300))...)
	for _, name := range longNames("mid", 20) {
		w.target(name).Labels = map[string]string{"ring": "mid"}
	}
	// The last stage fills the state, and then the one before it fills the spare room.
	for _, breaks := range []string{"prod", "mid"} {
		w.snapshot.Revision = "breaks-" + breaks
		w.endAll(func(name string) health.Status {
			if strings.HasPrefix(name, breaks) {
				return health.Degraded
			}
			return health.Healthy
		})
		same(t, ReasonStateFull, w.last.Progress.Reason)
	}
	w.snapshot.Revision = "fix"
	w.endAll(func(string) health.Status { return health.Healthy })
	same(t, Counts{Finished: 321}, w.last.Counts)
}

func TestTheHistoryKeepsTheLastTenRunsAndTheStartOfEachCause(t *testing.T) {
	w := newWorld(t, "", longNames("t", 5)...)
	for _, w.snapshot.Revision = range numbered("r%d", 12) {
		w.endAll(func(string) health.Status { return health.Degraded })
	}
	var revisions []string
	for _, run := range w.state.History {
		revisions = append(revisions, run.Revision)
		same(t, 256, len(run.Cause))
	}
	same(t, numbered("r%d", 12)[2:], revisions)
}

func TestUnconfirmedTargetsTooManyToListFreeTheirSlots(t *testing.T) {
	w := newWorld(t, "maxUpdate: 10", longNames("t", 320)...)
	for i := range w.snapshot.Targets {
		w.snapshot.Targets[i].Attempt = 1
	}
	same(t, "", w.step())
	w.now = w.now.Add(time.Hour)
	w.endAll(func(string) health.Status { return health.Healthy })
	same(t, Counts{Finished: 320}, w.last.Counts)
}
