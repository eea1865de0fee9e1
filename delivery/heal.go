package delivery

import (
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/settle/settle/drift"
	"github.com/settle/settle/drift/prune"
)

const (
	// contestedAfter is the number of heals in a row from which their backoff is worth escaping.
	contestedAfter = 3
	mostContested  = 100
)

// healing is the drift engine's ruling.
type healing struct {
	state     drift.State
	contested []string
	note      note
	// atRest says that no rollout is changing the target, and allowed that its drift is to be healed.
	atRest, allowed bool
	// due has the objects to heal now.
	due sets.Set[prune.Ref]
	// again says that the last heal did not end the drift.
	again bool
}

// heal steps the drift engine. When a check is due and the target differs from its own
// revision, it names the objects to put back.
func (f *facts) heal(v standing) (healing, error) {
	policy := f.policy.Drift
	// A change may wait long for a phase, and what it has written is kept in place meanwhile.
	waits := v.landing && f.gate.message != "" && f.gate.failure == ""
	if !f.lone() && (f.change.Halted || !v.worked && !waits) {
		// Whoever changes a target that runs a failed revision is undoing the damage.
		policy.Mode = drift.ModeObserve
	}
	engine, err := drift.New(policy, f)
	if err != nil {
		return healing{}, err
	}
	// A check from before new rules, or from before a restore, no longer holds.
	rules, err := json.Marshal([]any{f.policy.Diff, f.recovering.state.Tokens})
	if err != nil {
		return healing{}, err
	}
	// A halted target reports drift at once.
	h := healing{atRest: f.lone() || waits || f.change.Halted || v.judged && !v.inFlight}
	h.allowed = h.atRest && policy.Mode != drift.ModeObserve

	// An object that the change will write, or whose write has failed, is not for a heal. It must
	// not hold up the others, nor use up their backoff.
	elsewhere := func(it *item) bool {
		return it.obstacle != nil || it.pending && v.landing && !f.change.Halted || it.drifted() && (it.awaits != nil || f.failures.has(it.ref) && h.allowed)
	}
	paths := f.driftedPaths(func(it *item) bool { return !elsewhere(it) })
	before := f.stored.Drift
	snapshot := drift.Snapshot{
		Owner: f.Owner, Key: f.Key, Kind: f.Kind.Kind, StartedAt: f.StartedAt,
		Revision: nameOf(f.change), Rules: string(rules), Token: f.DriftToken,
		Paused: f.Paused, Permission: f.recovering.permission,
		// With such an object, finding no drift in the others does not show that there is none.
		InFlight: !h.atRest || len(paths) == 0 && f.any(elsewhere),
		// Every step compares, so any new difference makes a check due, and nothing else does.
		Watched: fmt.Sprintf("%q", paths),
	}
	d, err := engine.Step(before, snapshot)
	if err == nil && d.Check {
		snapshot.Result = drift.Compared(d.ID, paths, nil)
		d, err = engine.Step(before, snapshot)
	}
	if err != nil {
		return healing{}, err
	}
	h.state, h.note = d.State, quietly(d.Next, d.Progress, d.Progress.Reason == drift.ReasonInFlight && (h.atRest || !v.worked))
	h.again = d.Heal && before.Outcome == drift.Drifted && before.Heals > 0 && before.Revision == snapshot.Revision

	// While another writer fights over some objects, the backoff is theirs. The others do not wait for it.
	backedOff := d.State.Heals >= contestedAfter
	if h.due = sets.New[prune.Ref](); backedOff {
		h.contested = slices.Clone(f.stored.Contested)
	}
	if !d.Heal && (!backedOff || !h.allowed || !f.mayApply()) {
		return h, nil
	}
	for _, it := range f.items {
		if it.drifted() && !elsewhere(it) {
			isNew := backedOff && len(h.contested) < mostContested && !slices.Contains(h.contested, shortIDOf(it.ref))
			if isNew {
				h.contested = append(h.contested, shortIDOf(it.ref))
			}
			if isNew || d.Heal {
				h.due.Insert(it.ref)
			}
		}
	}
	return h, nil
}
