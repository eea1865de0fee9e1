package delivery

import (
	"errors"
	"slices"
	"strings"

	"github.com/settle/settle"
	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/drift/prune"
)

// Action is what a change would do to an object.
type Action string

// The actions. To adopt an object includes taking it over, and to run one is for hooks.
const (
	ActionCreate   Action = "Create"
	ActionChange   Action = "Change"
	ActionRecreate Action = "Recreate"
	ActionAdopt    Action = "Adopt"
	ActionRun      Action = "Run"
	ActionRelease  Action = "Release"
	ActionDelete   Action = "Delete"
	// ActionKeep is for a dropped object that is protected or in use.
	ActionKeep Action = "Keep"
	// ActionUnknown is for an object that cannot be read, and for a hook whose running depends on one.
	ActionUnknown Action = "Unknown"
)

// Preview is what delivering a snapshot's objects would do. It holds no value of a Secret.
type Preview struct {
	// Needs are reads to make first, as for a step. They include dry runs.
	Needs Needs
	// Objects are in the order of their writes. Those that would stay as they are are left out.
	Objects []Planned
}

// Planned is what would become of one object.
type Planned struct {
	Ref    prune.Ref
	Action Action
	// Changes are the differences from the live object, if there is one.
	Changes []diff.Change
	// Refusal says why the action would not happen, or would wait for an approval.
	Refusal string
	// Untried says that the server could not judge it, since it needs another part of the change first.
	Untried bool
}

// String has a line for each object, and an indented one for each of its differences.
func (p Preview) String() string {
	var lines []string
	for _, o := range p.Objects {
		lines = append(lines, strings.TrimSuffix(string(o.Action)+" "+o.Ref.String()+": "+o.Refusal, ": "))
		for _, change := range o.Changes {
			lines = append(lines, "  "+change.String())
		}
	}
	return strings.Join(lines, "\n")
}

// Preview works out what a change to the snapshot's objects would do, once it had its turn. There
// is nothing to store or to write.
func (e *Engine) Preview(state State, snapshot Snapshot) (Preview, error) {
	objects, err := e.preview(state, snapshot)
	var lacking unanswered
	if errors.As(err, &lacking) {
		return Preview{Needs: lacking.Needs}, nil
	}
	return Preview{Objects: objects}, err
}

func (e *Engine) preview(state State, snapshot Snapshot) (all []Planned, err error) {
	snapshot.Assignment, snapshot.Paused, snapshot.Deleting, snapshot.Results = nil, false, false, nil
	state.Failures, state.Course.Tried, state.Breaker = nil, false, State{}.Breaker
	in, err := e.accept(state, snapshot)
	if err != nil {
		return nil, err
	}
	in.previews = true
	f, err := observe(in)
	switch {
	case err != nil:
		return nil, err
	case !f.reachable:
		return nil, errors.New("the cluster does not answer: " + f.readError)
	}
	for _, it := range slices.SortedStableFunc(slices.Values(f.items), func(a, b *item) int { return a.phase.compare(b.phase) }) {
		mayRun := f.course.Survey.isOpen() && (it.runsOn(Upgrade) || it.runsOn(f.course.Occasion))
		switch {
		case it.obstacle != nil && f.reads[it.ref].Err != nil:
			all = append(all, Planned{Ref: it.ref, Action: ActionUnknown, Refusal: it.obstacle.message})
		case mayRun:
			all = append(all, Planned{Ref: it.ref, Action: ActionUnknown, Refusal: "whether it runs depends on what cannot be read"})
		case it.pending || it.drifted():
			all = append(all, f.planned(it))
		}
	}

	d, err := f.stepPrune(f.policy.Prune, refsOf(f.sources), false, settle.PermitPrune, false)
	for _, ref := range d.Release {
		all = append(all, Planned{Ref: ref, Action: ActionRelease})
	}
	for _, deletion := range d.Delete {
		all = append(all, Planned{Ref: deletion.Ref, Action: ActionDelete})
	}
	for _, held := range d.Held {
		switch held.Reason {
		case prune.ReasonLaterWave:
			all = append(all, Planned{Ref: held.Ref, Action: ActionDelete})
		case prune.ReasonProtected, prune.ReasonInUse:
			all = append(all, Planned{Ref: held.Ref, Action: ActionKeep})
		default:
			all = append(all, Planned{Ref: held.Ref, Action: ActionDelete, Refusal: held.Reason + ": " + d.Progress.Message})
		}
	}
	return all, err
}

func (f *facts) planned(it *item) Planned {
	p := Planned{Ref: it.ref, Action: ActionChange, Changes: it.changes}
	switch {
	case it.isHook():
		p.Action, p.Changes = ActionRun, nil
	case it.live == nil:
		p.Action = ActionCreate
	case it.replacement.allowed:
		p.Action = ActionRecreate
	case it.taking != diff.Keeping:
		p.Action = ActionAdopt
	}
	tried, answered := f.dryRuns[f.trialOf(it).key()]
	if problem := f.problemWith(it); problem != nil {
		p.Refusal = problem.message
	} else {
		p.Untried = it.pending && (!answered || tried.Err != nil && tried.Verb != VerbCreate)
	}
	// Only the server knows which fields an apply would remove.
	if tried.Object != nil && it.live != nil && !it.isHook() {
		reverse, _ := noRules.Compare(diff.Objects{Desired: it.live, Live: tried.Object})
		p.Changes = slices.Clone(p.Changes)
		for _, c := range reverse.Changes {
			if c.Op == diff.Add && !slices.ContainsFunc(p.Changes, func(known diff.Change) bool { return known.Path == c.Path }) {
				p.Changes = append(p.Changes, diff.Change{Op: diff.Remove, Path: strings.TrimSuffix(c.Path, "/-"), Live: c.Desired, Redacted: c.Redacted})
			}
		}
		slices.SortStableFunc(p.Changes, func(a, b diff.Change) int { return strings.Compare(a.Path, b.Path) })
	}
	return p
}
