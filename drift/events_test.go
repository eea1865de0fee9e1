package drift_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/settle/settle"
	"github.com/settle/settle/drift"
	"github.com/settle/settle/internal/times"
)

func TestAnEventHealsADeletedObjectAtOnce(t *testing.T) {
	for _, period := range []*metav1.Duration{nil, times.Duration(drift.Off)} {
		w := newWorld(t)
		w.policy.Period, w.snapshot.Watched = period, "web=7"
		synced := w.check(drift.Synced)
		w.wait(time.Hour)
		w.snapshot.Watched = ""
		w.wantCause("")
		w.snapshot.Watched = "web=7"
		w.wantCause("")

		w.snapshot.Watched = "web=gone"
		w.wantCause(drift.CauseEvent)
		if d := w.step(drift.Result{}); d.Changed || d.Progress != synced.Progress {
			t.Errorf("the event alone changed the status: %+v", d)
		}
		if d := w.check(drift.Drifted, ""); !d.Heal {
			t.Errorf("no heal: %+v", d)
		}
	}
}

// storm sends ten events a second, and returns the seconds at which the state is
// written and those at which the object is healed.
func (w *world) storm(seconds int, found func() drift.Outcome) (writes, heals []int) {
	for i := range seconds * 10 {
		w.snapshot.Watched = strconv.Itoa(i)
		d := w.step(drift.Result{})
		if d.Check {
			d = w.check(found())
		}
		if d.Changed {
			writes = append(writes, i/10)
		}
		if d.Heal {
			heals = append(heals, i/10)
		}
		w.wait(time.Second / 10)
	}
	return writes, heals
}

func TestAStormOfEventsMergesAndRespectsEachBackoff(t *testing.T) {
	for outcome, want := range map[drift.Outcome][]int{
		drift.Synced:    {0, 10, 20, 30, 40, 50},
		drift.Terminal:  {0, 10, 20, 30, 40, 50},
		drift.Drifted:   {0, 2, 8, 26},
		drift.Pending:   {0, 30},
		drift.Failed:    {0, 5, 15, 35},
		drift.Throttled: {0, 5, 15, 35},
	} {
		writes, _ := newWorld(t).storm(60, func() drift.Outcome { return outcome })
		if diff := cmp.Diff(want, writes); diff != "" {
			t.Errorf("%s: %s", outcome, diff)
		}
	}
}

func TestEventsDoNotSpeedUpAFightWithAnotherWriter(t *testing.T) {
	w := newWorld(t)
	_, heals := w.storm(300, func() drift.Outcome {
		if w.state.Outcome == drift.Drifted {
			return drift.Synced
		}
		return drift.Drifted
	})
	// The waits are 2s, 6s, 18s, 54s and 162s, each with a check that passes and 10s more.
	if diff := cmp.Diff([]int{0, 12, 28, 56, 120, 292}, heals); diff != "" {
		t.Error(diff)
	}
}

func TestAnEventWaitsOutTheHealBackoffAfterAnEarlyCheck(t *testing.T) {
	w := newWorld(t)
	w.policy.HealBackoff.Initial = times.Duration(time.Minute)
	w.check(drift.Drifted)
	w.snapshot.Token = "now"
	w.check(drift.Synced)
	w.snapshot.Watched = "edited"
	w.wantSleep(w.step(drift.Result{}), time.Minute)
}

func TestAnEventDuringACheckNeitherVoidsItNorIsLost(t *testing.T) {
	w := newWorld(t)
	w.policy.EventInterval, w.snapshot.Watched = times.Duration(3*time.Second), "before"
	id := w.step(drift.Result{}).ID
	w.snapshot.Watched = "during"
	d := w.store(w.step(drift.Result{ID: id, Outcome: drift.Synced}))
	w.wantSleep(d, 3*time.Second)
	w.sleep(d)
	w.wantCause(drift.CauseEvent)
	w.wantSleep(w.check(drift.Synced), drift.DefaultPeriod)
}

func TestAMangledIDIsNotStored(t *testing.T) {
	w := newWorld(t)
	for _, tail := range []string{"-\xff", "-" + strings.Repeat("0", 17)} {
		if d := w.step(drift.Result{ID: w.step(drift.Result{}).ID + tail, Outcome: drift.Synced}); !d.Check {
			t.Errorf("%q counted", tail)
		}
	}
}

func TestAnEventOutlastsAHoldAndARestart(t *testing.T) {
	w := newWorld(t)
	w.check(drift.Synced)
	w.wait(time.Minute)
	w.snapshot.Watched, w.snapshot.InFlight = "edited", true
	w.store(w.step(drift.Result{}))
	w.wantCause("")
	w.snapshot.InFlight, w.snapshot.StartedAt = false, w.now
	w.wantCause(drift.CauseEvent)
}

// This is the advice of docs/outages.md.
func TestARestoreTokenInTheRulesIsCheckedAndHealedAsRecoveryPermits(t *testing.T) {
	w := newWorld(t)
	w.snapshot.Token = "the user's"
	w.check(drift.Synced)
	w.snapshot.Rules, w.snapshot.Permission = "restore-1", settle.PermitNothing
	w.wantCause("")
	w.snapshot.Permission = settle.PermitObserve
	if w.check(drift.Drifted).Heal {
		t.Error("healed while only observing")
	}
	w.snapshot.Permission = settle.PermitApply
	if !w.check(drift.Drifted).Heal {
		t.Error("not healed")
	}
	w.snapshot.Token = "the user's next"
	w.wantCause(drift.CauseManual)
}

func TestTheSnapshotOfNilIsRefused(t *testing.T) {
	engine, err := drift.New(drift.Policy{}, settle.ClockFunc(func() time.Time { return time.Time{} }))
	if err != nil {
		t.Fatal(err)
	}
	for _, object := range []metav1.Object{nil, (*metav1.ObjectMeta)(nil)} {
		if _, err := engine.Step(drift.State{}, drift.SnapshotOf(object)); err == nil || !strings.HasPrefix(err.Error(), "snapshot.owner") {
			t.Errorf("got %v", err)
		}
	}
}

func FuzzOnlyTheIDThatWasGivenOutCounts(f *testing.F) {
	f.Add("web=7", "", "")
	f.Add("web=7", "", "0")
	f.Add("", "", "-\xff")
	f.Add("", "-", "")
	f.Fuzz(func(t *testing.T, watched, before, after string) {
		w := newWorld(t)
		w.snapshot.Watched = watched
		given := w.step(drift.Result{}).ID
		id := before + given + after
		d := w.store(w.step(drift.Result{ID: id, Outcome: drift.Synced}))

		// What follows the dash only says which events the check covered.
		check, _, _ := strings.Cut(given, "-")
		answered, _, _ := strings.Cut(id, "-")
		if counted := d.State.Results > 0; counted && answered != check || !counted && id == given {
			t.Errorf("the ID %q was given out, and %q counted: %t", given, id, counted)
		}
		if again := w.step(drift.Result{}); again.Changed {
			t.Errorf("the state %+v changed after a trip through JSON, to %+v", d.State, again.State)
		}
	})
}
