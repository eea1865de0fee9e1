package settletest

import (
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"
	"time"
)

// These are in real time: for how long a test looks for a shorter story, and how often it says so.
var shrinkTime, progressEvery = 30 * time.Second, 5 * time.Second

// progress is not the test's log, which go test shows only at the end.
var progress io.Writer = os.Stderr

// A shrinker looks for the shortest story of a test that has failed.
type shrinker struct {
	*explorer
	began, reported time.Time
	// best is the failure with the fewest faults so far.
	best *history
}

func (e *explorer) newShrinker() *shrinker {
	return &shrinker{explorer: e, began: time.Now(), reported: time.Now()}
}

// hasTime reports whether the search may go on, and now and then says that it does.
func (s *shrinker) hasTime(h *history) bool {
	if s.best == nil || len(h.plan.taken) < len(s.best.plan.taken) {
		s.best = h
	}
	if time.Since(s.reported) >= progressEvery {
		s.reported = time.Now()
		headline, _, _ := strings.Cut(s.best.failure.message, "\n")
		fmt.Fprintf(progress, "settletest: %s fails with %s, and looks for fewer for up to %s more: %s\n",
			s.t.Name(), count(len(s.best.plan.taken), "fault"), max(0, shrinkTime-time.Since(s.began)).Round(time.Second), headline)
	}
	return time.Since(s.began) < shrinkTime
}

// wantsAnother reports whether to look for one more failure. The first does not always shrink to the shortest story.
func (s *shrinker) wantsAnother(failed []*history) bool {
	const most = 3
	last := failed[len(failed)-1]
	return len(failed) < most && len(last.plan.taken) > 1 && s.hasTime(last)
}

// shrink removes faults and makes them milder, for as long as the history goes wrong in the same way.
func (s *shrinker) shrink(h *history) *history {
	weight := func(h *history) (sum int) {
		for _, f := range h.plan.taken {
			sum += 10 + f.size
		}
		return sum
	}
	for shrunk := true; shrunk; {
		shrunk = false
		for script := range simpler(h.plan.taken) {
			if !s.hasTime(h) {
				h.unshrunk = true
				return h
			}
			if next := s.play(&plan{script: script}); next.failure != nil && next.failure.kind == h.failure.kind && weight(next) < weight(h) {
				h, shrunk = next, true
				break
			}
		}
	}
	return h
}

// simpler yields scripts that are simpler than the given one, the boldest first.
func simpler(script []fault) iter.Seq[[]fault] {
	return func(yield func([]fault) bool) {
		byClock := slices.Clone(script)
		for i := range byClock {
			byClock[i].byClock = true
		}
		// The faults that matter tend to come together.
		for from, to := 0, 0; from < len(script); from = to {
			for to < len(script) && script[to].second == script[from].second {
				to++
			}
			if to-from < len(script) && !yield(byClock[from:to]) {
				return
			}
		}
		for n := (len(script) + 1) / 2; n > 0; n /= 2 {
			for i := 0; i < len(script); i += n {
				if !yield(slices.Concat(script[:i], script[min(i+n, len(script)):])) {
					return
				}
				// The clock makes a difference only to faults in a later second.
				if end := min(i+n, len(script)); end < len(script) && script[end-1].second != script[len(script)-1].second && !yield(slices.Concat(byClock[:i], byClock[end:])) {
					return
				}
			}
		}
		for i, f := range script {
			// A fault often causes a retry, so without it the later ones come a visit sooner.
			sooner := slices.Concat(script[:i], script[i+1:])
			for j := i; j < len(sooner); j++ {
				if sooner[j].nth > 1 {
					sooner[j].nth--
					if !yield(slices.Clone(sooner)) {
						return
					}
				}
			}
			if f.size > 1 {
				milder := slices.Clone(script)
				milder[i].size--
				if !yield(milder) {
					return
				}
			}
		}
	}
}
