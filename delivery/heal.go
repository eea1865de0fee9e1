package delivery

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/settle/settle/drift"
	"github.com/settle/settle/drift/diff"
)

// difference is how one object differs from what is desired.
type difference struct {
	index int
	diff.Result
}

// heal steps the drift engine. When a check is due and the target differs from its own
// revision, it asks for the writes that put it back.
func (t *turn) heal() error {
	policy := t.policy.Drift
	if t.underRollout() && (t.given.Halted || !t.worked()) {
		// Whoever changes a target that runs a failed revision is undoing the damage.
		policy.Mode = drift.ModeObserve
	}
	engine, err := drift.New(policy, t)
	if err != nil {
		return err
	}
	// A check from before new rules, or from before a restore, no longer holds.
	rules, err := json.Marshal([]any{t.policy.Diff, t.State.Recovery.Tokens})
	if err != nil {
		return err
	}
	before := t.State.Drift
	inFlight := t.landing() || t.underRollout() && (t.given.InFlight || t.State.Assessment.Verdict == "")
	snapshot := drift.Snapshot{
		Owner: t.in.Owner, Key: t.in.Key, Kind: t.in.Kind.Kind, StartedAt: t.in.StartedAt,
		Revision: t.change(), Rules: string(rules), Token: t.in.DriftToken,
		Paused: t.in.Paused, Permission: t.permission,
		InFlight: inFlight && !t.given.Halted, // A halted target reports drift at once.
	}
	if t.in.Watched && t.compareErr == nil {
		// An event that changes no difference, such as a new status, is worth no write.
		snapshot.Watched = fmt.Sprintf("%q", t.paths)
	}

	d, err := engine.Step(before, snapshot)
	if err == nil && d.Check {
		snapshot.Result = drift.Compared(d.ID, t.paths, t.compareErr)
		d, err = engine.Step(before, snapshot)
	}
	if err != nil {
		return err
	}
	t.State.Drift = d.State
	if t.worked() || d.Progress.Reason != drift.ReasonInFlight {
		t.note(d.Next, d.Progress)
	}
	if d.Heal {
		t.mend(before.Outcome == drift.Drifted && before.Heals > 0 && before.Revision == snapshot.Revision)
	}
	return nil
}

func (t *turn) compare() (differences []difference, paths []string, err error) {
	for i, desired := range t.desired {
		result, err := t.differ.Compare(t.pair(i))
		if err != nil {
			return nil, nil, err
		}
		if len(result.Changes) > 0 {
			differences = append(differences, difference{i, result})
		}
		for _, path := range result.Paths() {
			paths = append(paths, desired.GetKind()+"/"+desired.GetName()+path)
		}
	}
	return differences, paths, nil
}

func (t *turn) pair(i int) diff.Objects {
	if t.live[i] == nil {
		return diff.Objects{Desired: t.desired[i]}
	}
	return diff.Objects{Desired: t.desired[i], Live: t.live[i]}
}

// mend prefers an apply, which takes the fields back from whoever changed them. It
// patches what another writer has added, and what has outlasted the last heal.
func (t *turn) mend(healedBefore bool) {
	for _, d := range t.differences {
		added := slices.ContainsFunc(d.Changes, func(c diff.Change) bool { return c.Op == diff.Remove })
		if t.live[d.index] != nil && (added || healedBefore) {
			// Some changes to a Secret have no patch that is safe to send.
			if patch, err := t.differ.Patch(t.pair(d.index)); err == nil {
				t.Patch = append(t.Patch, Patch{Ref: refOf(t.desired[d.index]), Patch: patch})
				continue
			}
		}
		t.Apply = append(t.Apply, t.desired[d.index])
	}
}
