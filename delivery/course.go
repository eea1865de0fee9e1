package delivery

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/delay"
	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/marks"
)

// Occasion says what sort of change new content is, and so which hooks run.
//
// +kubebuilder:validation:Enum=Install;Upgrade;Rollback
type Occasion string

// The occasions. Content is an Install until all of it but the hooks has once been written.
const (
	Install  Occasion = "Install"
	Upgrade  Occasion = "Upgrade"
	Rollback Occasion = "Rollback"
)

// Course is how far the latest content has come through its preflight, hooks and phases. A retry
// of the same content goes on with it.
//
// +kubebuilder:object:generate=true
type Course struct {
	// Content is a hash of the objects, without the values of Secrets.
	// +optional
	Content string `json:"content,omitempty"`

	// Generation is the last one of a lone target whose hooks are known to be those of this content.
	// +optional
	Generation int64 `json:"generation,omitempty"`

	// Occasion is empty if the content was there already.
	// +optional
	Occasion Occasion `json:"occasion,omitempty"`

	// Number tells the hook runs of this occasion from those of others.
	// +optional
	Number int32 `json:"number,omitempty"`

	// Installed says that all the objects but the hooks have once been written, perhaps by another
	// tool. Delivered says that they were all ours then, so a teardown runs its hooks.
	// +optional
	Installed bool `json:"installed,omitempty"`
	// +optional
	Delivered bool `json:"delivered,omitempty"`

	// Presumed says that Installed rests on objects of someone else, none of which has been taken on.
	// +optional
	Presumed bool `json:"presumed,omitempty"`

	// OwesPostInstall lasts from an install until a change has landed.
	// +optional
	OwesPostInstall bool `json:"owesPostInstall,omitempty"`

	// Tried says that the objects of all the phases have had their dry run.
	// +optional
	Tried bool `json:"tried,omitempty"`

	// Withheld has a hash of each object that a failed dry run or a phase holds back, unless they are too many.
	// +optional
	// +listType=atomic
	Withheld []string `json:"withheld,omitempty"`

	// Phase is the one that the change waits for, since Since.
	// +optional
	Phase string `json:"phase,omitempty"`
	// +optional
	Since metav1.Time `json:"since,omitempty,omitzero"`

	// Failure says why that phase has failed.
	// +optional
	Failure string `json:"failure,omitempty"`
}

// courseOf returns the stored course, or a new one if there is new content.
func (f *facts) courseOf(all []desired) Course {
	c, was := f.stored.Course, &f.stored.Assessment
	if !f.assessing() {
		c.Tried, c.Withheld, c.Phase, c.Since, c.Failure = false, nil, "", metav1.Time{}, ""
	}
	// The hash does not show a Secret's values. A child's revision does, even if the last one never landed.
	newRevision := !f.lone() && was.Revision != "" && was.Revision != f.change.Revision
	newSecret := !f.assessing() && (was.Evidence == delay.Landed || newRevision) && f.hasNewSecrets(all)
	newSecret = newSecret || newRevision && slices.ContainsFunc(all, f.isUnreadSecret)
	turnsBack := newRevision && f.change.RollBack && was.Evidence != delay.Landed
	waitsForTurn := !f.lone() && f.assessing() && f.stored.Turn.Content != ""
	switch mayBeNoInstall := c.Occasion == Install && !c.Installed && !f.hasBegunAJob(all); {
	case f.tearsDown():
	case mayBeNoInstall && f.findsEarlierOwners(all):
		c.Occasion, c.Installed, c.OwesPostInstall = Upgrade, true, false
	case mayBeNoInstall && f.findsAnothers(all):
		c.Occasion, c.Installed, c.Presumed, c.OwesPostInstall = Upgrade, true, true, false
	case c.Presumed && !slices.ContainsFunc(all, f.mayBeAnothers):
		// They were another application of the same name, and are no longer in the way.
		c.Occasion, c.Installed, c.Presumed, c.OwesPostInstall = Install, false, false, true
	}
	if f.lone() && f.hasLanded() && !slices.ContainsFunc(all, func(d desired) bool { return d.isHook() && f.reads[d.ref].Err != nil }) {
		c.Generation = f.Generation
	}
	if f.tearsDown() || waitsForTurn || c.Content == f.content && !newSecret && !turnsBack {
		return c
	}

	next := Course{Content: f.content, Number: max(oneMore(c.Number), f.serial), Installed: c.Installed, Delivered: c.Delivered, OwesPostInstall: c.OwesPostInstall}
	if next.Presumed = c.Presumed; f.lone() {
		next.Generation = f.Generation
	}
	unchanged := false
	if c.Content == "" { // The state is new, or of format 1.
		next.Installed, unchanged = f.findInstalled(all)
		next.Delivered = was.Evidence == delay.Landed
		next.Presumed = next.Installed && !next.Delivered && !slices.ContainsFunc(all, f.showsOurInstall)
		next.Installed, unchanged = next.Installed || was.Evidence == delay.Landed, unchanged || f.hasLanded()
	}
	switch {
	case unchanged:
	case c.Occasion == Install && !c.Installed:
		next.Occasion, next.Number = Install, c.Number // What has succeeded for it need not run again.
	case !next.Installed:
		next.Occasion, next.OwesPostInstall = Install, true
	case f.change.RollBack:
		next.Occasion = Rollback
	default:
		next.Occasion = Upgrade
	}
	return next
}

// isPartOfInstall reports whether an object's being there may show that the objects are installed.
func (d *desired) isPartOfInstall() bool {
	return !d.isHook() && !d.neverWritten && rankOf(d.ref) != rankContainer
}

// showsOurInstall reports whether an object is ours, and shows more than a remnant of an earlier owner would.
func (f *facts) showsOurInstall(d desired) bool {
	live := f.reads[d.ref].Object
	if !d.isPartOfInstall() || live == nil || !f.hasLabels(live) && !f.controls(live) {
		return false
	}
	if !f.isFromEarlierOwner(live) || rankOf(d.ref) >= rankWorkload {
		return true
	}
	guards := prune.LiveOf(d.ref, live, f.Labels)
	hasWorkload := slices.ContainsFunc(f.sources, func(s source) bool { return !s.isHook() && !s.neverWritten && rankOf(s.ref) >= rankWorkload })
	return !hasWorkload && !guards.Protected && !guards.Confirm
}

// isFromEarlierOwner reports whether an object was last written for an owner with another UID.
func (in *inputs) isFromEarlierOwner(live *unstructured.Unstructured) bool {
	serial := annotationOf(live, marks.Serial)
	return serial != "" && !strings.HasSuffix(serial, "/"+in.ownerHash())
}

// mayBeAnothers reports whether an object may have been made by someone else, even if it has been handed over since.
func (f *facts) mayBeAnothers(d desired) bool {
	read := f.reads[d.ref]
	return d.isPartOfInstall() && (read.Err != nil || read.Object != nil && (!f.hasLabels(read.Object) || annotationOf(read.Object, marks.Digest) == ""))
}

// findInstalled reports whether objects that no state knows of are running already, and whether
// they are all as we last wrote them.
func (f *facts) findInstalled(all []desired) (installed, unchanged bool) {
	count, found, same := 0, 0, 0
	for _, d := range all {
		if !d.isPartOfInstall() {
			continue
		}
		count++
		if live := f.reads[d.ref].Object; live != nil {
			found++
			installed = installed || f.showsOurInstall(d) || rankOf(d.ref) >= rankWorkload
			if annotationOf(live, marks.Digest) == d.digest || d.createOnly {
				same++
			}
		}
	}
	return installed || count > 0 && found == count, count > 0 && same == count
}

// findsAnothers reports whether a workload that we did not make has come to light, as when it could not be read at first.
func (f *facts) findsAnothers(all []desired) bool {
	return slices.ContainsFunc(all, func(d desired) bool {
		live := f.reads[d.ref].Object
		return d.isPartOfInstall() && rankOf(d.ref) == rankWorkload && live != nil && !f.hasLabels(live)
	})
}

// findsEarlierOwners is the same for a workload of an earlier owner, on which an install's Job is about
// to run. An owner that was restored may have written that itself, under its old UID.
func (f *facts) findsEarlierOwners(all []desired) bool {
	hasJob := slices.ContainsFunc(all, func(d desired) bool { return d.runsAt(PreInstall) && isRunnable(d.ref) })
	return hasJob && len(f.recovering.state.Tokens) == 0 && slices.ContainsFunc(all, func(d desired) bool {
		return rankOf(d.ref) >= rankWorkload && f.showsOurInstall(d) && f.isFromEarlierOwner(f.reads[d.ref].Object)
	})
}

// hasBegunAJob reports whether a hook's Job has begun, after which an install stays one.
func (f *facts) hasBegunAJob(all []desired) bool {
	return slices.ContainsFunc(all, func(d desired) bool {
		return d.isHook() && isRunnable(d.ref) && slices.ContainsFunc(f.stored.Jobs, func(run JobRun) bool { return run.Job == newRun(d).Job && run.Outcome != "" })
	})
}

// courseAfter returns [State.Course].
func (f *facts) courseAfter(landed bool) Course {
	c := f.course
	if f.turn.changed {
		return c
	}
	c.Delivered = c.Delivered || !f.any(func(it *item) bool { return it.pending && it.phase.stage <= stageMain })
	c.Installed = c.Installed || c.Delivered
	inTheWay := func(it *item) bool { return it.isAnothers() || it.isPartOfInstall() && f.reads[it.ref].Err != nil }
	takenOn := func(it *item) bool { return it.isPartOfInstall() && it.taking != diff.Keeping && !it.isAnothers() }
	c.Presumed = c.Presumed && !c.Delivered && f.any(inTheWay) && !f.any(takenOn)
	c.OwesPostInstall = c.OwesPostInstall && !landed
	c.Tried, c.Withheld = c.Tried || f.preflight.triedAll, f.preflight.withheld
	c.Phase, c.Since, c.Failure = f.gate.waitsFor, f.gate.since, f.gate.failure
	return c
}
