package retry_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/settle/settle"
	"github.com/settle/settle/delay/retry"
	"github.com/settle/settle/internal/testing/laws"
	"github.com/settle/settle/internal/testing/transcript"
)

// world is a breaker and a re-run with default policies, less the jitter.
type world struct {
	t            *testing.T
	now          time.Time
	breaker      *retry.Breaker
	breakerState retry.BreakerState
	rerun        *retry.Rerun
	rerunState   retry.RerunState
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, now: laws.Start}
	clock, exact := settle.ClockFunc(func() time.Time { return w.now }), retry.Backoff{JitterPercent: ptr[int32](0)}
	var err error
	w.breaker, err = retry.NewBreaker(retry.BreakerPolicy{Backoff: exact}, clock)
	w.check(err)
	w.rerun, err = retry.NewRerun(retry.RerunPolicy{Backoff: exact}, clock)
	w.check(err)
	return w
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) call(result retry.BreakerResult) retry.BreakerDecision {
	d, err := w.breaker.Step(w.breakerState, retry.BreakerSnapshot{Owner: "uid", Key: "ns/a", Result: result})
	w.check(err)
	w.breakerState = d.State
	return d
}

func (w *world) run(revision string, result retry.RerunResult) retry.RerunDecision {
	d, err := w.rerun.Step(w.rerunState, retry.RerunSnapshot{Owner: "uid", Key: "ns/a", Revision: revision, Result: result})
	w.check(err)
	w.rerunState = d.State
	return d
}

// interpret takes "wait DURATION", "breaker [ATTEMPT OUTCOME [RETRY-AFTER]]" and
// "rerun REVISION [ATTEMPT OUTCOME]".
func (w *world) interpret(words []string) string {
	command, args := words[0], [3]string{}
	copy(args[:], words[1:])
	switch command {
	case "wait":
		wait, err := time.ParseDuration(args[0])
		w.check(err)
		w.now = w.now.Add(wait)
		return ""
	case "breaker":
		attempt, _ := strconv.Atoi(args[0])
		retryAfter, _ := time.ParseDuration(args[2])
		d := w.call(retry.BreakerResult{Attempt: int32(attempt), Outcome: retry.Outcome(args[1]), RetryAfter: retryAfter})
		return fmt.Sprintf("%s allow=%t attempt=%d changed=%t sleep=%v %s", d.Phase, d.Allow, d.Attempt, d.Changed, d.Next.After(w.now), d.Progress.Message)
	case "rerun":
		attempt, _ := strconv.Atoi(args[1])
		d := w.run(args[0], retry.RerunResult{Attempt: int32(attempt), Outcome: retry.Outcome(args[2]), LookedAt: w.now})
		return fmt.Sprintf("%s revision=%s attempt=%d key=%.8s changed=%t sleep=%v", d.Action, d.State.Revision, d.Attempt, d.State.IdempotencyKey, d.Changed, d.Next.After(w.now))
	}
	w.t.Fatalf("unknown command %q", command)
	return ""
}

func TestTranscripts(t *testing.T) {
	transcript.Run(t, "testdata/*.txt", func(t *testing.T) transcript.Interpreter { return newWorld(t).interpret })
}

func TestAnOpenBreakerHalfOpensByTheClockAlone(t *testing.T) {
	w := newWorld(t)
	d := w.call(retry.BreakerResult{})
	for d.Allow {
		d = w.call(retry.BreakerResult{Attempt: d.Attempt, Outcome: retry.Failed})
	}
	w.now = w.now.Add(d.Next.After(w.now))
	if d = w.call(retry.BreakerResult{}); d.Phase != retry.BreakerHalfOpen || !d.Allow || d.Next.After(w.now) == 0 {
		t.Errorf("at the wake: %+v", d)
	}
}

func TestAHealthyBurstShownTwiceLeavesTheBreakerClosed(t *testing.T) {
	w := newWorld(t)
	d := w.call(retry.BreakerResult{})
	for i := range 200 {
		result := retry.BreakerResult{Attempt: d.Attempt, Outcome: retry.Succeeded}
		if i%20 < 4 { // One short of the default threshold.
			result.Outcome = retry.Failed
		}
		w.call(result)
		if d = w.call(result); d.Changed || d.Phase != retry.BreakerClosed {
			t.Fatalf("call %d: %+v", i, d)
		}
	}
}

func TestAnOldLookIsNotBelievedLater(t *testing.T) {
	w := newWorld(t)
	look := retry.RerunResult{Attempt: w.run("a", retry.RerunResult{}).Attempt, Outcome: retry.Absent, LookedAt: w.now.Add(time.Second)}
	w.now = w.now.Add(time.Hour)
	if d := w.run("a", look); d.Action != retry.RerunLook {
		t.Errorf("got %s", d.Action)
	}
}
