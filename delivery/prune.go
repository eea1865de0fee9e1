package delivery

import (
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/settle/settle/drift/prune"
)

// prune steps the prune engine. It records the desired objects in the inventory, which
// must happen before any is written, and asks to delete what an earlier revision left behind.
func (t *turn) prune() error {
	engine, err := prune.New(t.policy.Prune, t)
	if err != nil {
		return err
	}
	snapshot := prune.Snapshot{
		Owner: t.in.Owner, Key: t.in.Key, Revision: t.given.Revision,
		Source:   prune.Source{Revision: t.given.Revision, Complete: true, Objects: t.desiredRefs()},
		Approval: t.in.Approval, Paused: t.in.Paused, Permission: t.permission,
		InFlight: t.keepsOldObjects(),
	}
	d, err := engine.Step(t.State.Prune, snapshot)
	for err == nil && len(d.Inspect)+len(d.List) > 0 {
		for _, container := range d.List {
			if i := slices.IndexFunc(t.in.Reads.Contents, func(l prune.Listing) bool { return l.Container == container }); i >= 0 {
				snapshot.Listings = append(snapshot.Listings, t.in.Reads.Contents[i])
			} else {
				t.Needs.Contents = append(t.Needs.Contents, container)
			}
		}
		if err := t.need(d.Inspect); err != nil {
			return err
		}
		for _, ref := range d.Inspect {
			snapshot.Live = append(snapshot.Live, t.inspect(ref))
		}
		d, err = engine.Step(t.State.Prune, snapshot)
	}
	if err != nil {
		return err
	}
	t.State.Prune, t.Delete = d.State, d.Delete
	if !d.MayApply {
		t.Apply, t.Patch = nil, nil
	}
	if t.worked() || d.Progress.Reason != prune.ReasonInFlight {
		t.note(d.Next, d.Progress)
	}
	return nil
}

// keepsOldObjects reports whether it is too early to prune. Under a rollout, the old
// objects outlive a change that may yet be undone. With none, they go once the new
// ones are there: an old quota, say, may be what keeps those from turning healthy.
func (t *turn) keepsOldObjects() bool {
	if !t.underRollout() {
		return t.State.Assessment.LandedAt.IsZero()
	}
	return t.given.InFlight || t.given.Halted || !t.worked() || t.State.Regression.Health != ""
}

func (t *turn) inspect(ref prune.Ref) prune.Live {
	switch read := t.reads[ref]; {
	case read.Err != nil && !apierrors.IsNotFound(read.Err):
		return prune.Live{Ref: ref} // Unknown, so it is held and read again.
	case read.Err != nil || read.Object == nil:
		return prune.Live{Ref: ref, Presence: prune.Absent}
	default:
		return prune.LiveOf(ref, read.Object, t.in.Labels)
	}
}
