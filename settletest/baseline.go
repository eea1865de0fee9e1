package settletest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/settle/settle/settletest/internal/state"
)

// playFaultless plays the histories that show how the others must end.
func (e *explorer) playFaultless() error {
	h := e.play(&plan{})
	if h.failure != nil {
		return h.report("This happens without any fault.")
	}
	e.faultless, e.want = h, e.want.Learn(h.end)
	return e.learn(2)
}

// learn plays more histories without faults, each with other names, UIDs and versions. What differs between them is noise.
func (e *explorer) learn(histories int) error {
	for range histories {
		e.salt++
		h := e.play(&plan{salt: e.salt})
		if h.failure != nil {
			return h.report("This happens without any fault, but only when the scenario is played again, with other generated names " +
				"and up to a second later. Is the operator random, or does something outlive a history?")
		}
		e.want = e.want.Learn(h.end)
		if h.failIfAny(e.want.Differences(h.end), misuse, "two histories without faults end differently."); h.failure != nil {
			return h.report("Is the operator random, or does something outlive a history?")
		}
	}
	return nil
}

// ruleOutChance takes back the failure of a history whose end differs only by noise that is rare, such
// as the order of a small map. It believes a failure that the same faults cause several times running.
func (e *explorer) ruleOutChance(h *history) error {
	const enoughReplays, mostHistories = 5, 100
	for replays, doubt := 0, false; h.failure != nil && h.failure.kind == endsDifferently && e.salt < mostHistories; replays++ {
		if !doubt && replays == enoughReplays {
			break
		}
		doubt = doubt || e.play(&plan{script: h.plan.taken}).failure == nil
		if err := e.learn(1); err != nil {
			return err
		}
		h.failure = nil
		h.compareEnd()
	}
	return nil
}

// noise lists what the comparison of two ends leaves out.
func (e *explorer) noise() string {
	noise := e.want.Noise()
	if len(noise) == 0 {
		return ""
	}
	return "\nThese differ even without faults, so only their stable parts were compared:\n  - " + strings.Join(noise, "\n  - ")
}

// ignoreAdvice returns a Test.Ignore that would hide some differences. A missing
// or extra object is a bug, unless that happens without faults too.
func (h *history) ignoreAdvice() string {
	differences := h.failure.differences
	if len(differences) == 0 || h.failure.kind != misuse && slices.ContainsFunc(differences, func(d state.Difference) bool { return d.Path == "" }) {
		return ""
	}
	return fmt.Sprintf("\nIf these may rightly differ, give the test:\n  Ignore: %#v,", []string(state.Ignored(h.Ignore).With(differences)))
}
