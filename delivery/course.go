package delivery

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/settle/settle/delay"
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

	// Restored says that this course was begun for an owner with another UID, and came with the state.
	// Resumed says that it was taken over from a state that was lost.
	// +optional
	Restored bool `json:"restored,omitempty"`
	// +optional
	Resumed bool `json:"resumed,omitempty"`

	// Installed says that all the objects but the hooks have once been written, perhaps by another
	// tool. Delivered says that they were ours then, so a teardown runs its hooks.
	// +optional
	Installed bool `json:"installed,omitempty"`
	// +optional
	Delivered bool `json:"delivered,omitempty"`

	// Presumed says that Installed rests on objects of someone else, none of which has been taken on.
	// +optional
	Presumed bool `json:"presumed,omitempty"`

	// Survey is set while a new state cannot read all of its objects.
	// +optional
	Survey Survey `json:"survey,omitempty,omitzero"`

	// InTheWay has a hash of the name of each object that was someone else's when it was last read.
	// +optional
	// +listType=atomic
	InTheWay []string `json:"inTheWay,omitempty"`

	// Obstructed says that the change has failed for nothing but those, so no failure hook is owed when they have gone.
	// +optional
	Obstructed bool `json:"obstructed,omitempty"`

	// UnreadSecrets has a hash of the name of each Secret whose values may be all that is new in a child's
	// assignment, and that has not been read since that came.
	// +optional
	// +listType=atomic
	UnreadSecrets []string `json:"unreadSecrets,omitempty"`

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

// mayHaveDelivered reports whether a teardown runs its hooks, or has yet to find out.
func (c *Course) mayHaveDelivered() bool { return c.Delivered || c.Survey.isOpen() }

// courseOf returns the stored course, or a new one if there is new content. It also returns [facts.inherited].
func (f *facts) courseOf(all []desired) (Course, []JobRun) {
	c, was := f.stored.Course, &f.stored.Assessment
	if !f.assessing() {
		c.Tried, c.Withheld, c.Phase, c.Since, c.Failure = false, nil, "", metav1.Time{}, ""
	}
	if f.tearsDown() {
		return f.surveyedInTeardown(c), nil
	}
	// The hash does not show a Secret's values. A child's revision does, even if the last one never landed.
	newRevision := !f.lone() && was.Revision != "" && was.Revision != f.change.Revision
	var newSecret bool
	newSecret, c.UnreadSecrets = f.compareSecrets(all, !f.assessing() && (was.Evidence == delay.Landed || newRevision))
	if f.lone() && f.hasLanded() && !slices.ContainsFunc(all, func(d desired) bool { return d.isHook() && f.reads[d.ref].Err != nil }) {
		c.Generation = f.Generation
	}
	turnsBack := newRevision && f.change.RollBack && was.Evidence != delay.Landed
	waitsForTurn := !f.lone() && f.assessing() && f.stored.Turn.Content != ""
	if !waitsForTurn && (c.Content != f.content || newSecret || turnsBack) {
		c = f.nextCourse(c)
	}
	return f.surveyed(c, all)
}

// nextCourse returns the course of new content. That is a change whatever the unread Secrets hold.
func (f *facts) nextCourse(c Course) Course {
	next := Course{
		Content: f.content, Occasion: f.laterOccasion(), Number: max(oneMore(c.Number), f.serial), Survey: c.Survey, InTheWay: c.InTheWay,
		Installed: c.Installed, Delivered: c.Delivered, Presumed: c.Presumed, OwesPostInstall: c.OwesPostInstall,
	}
	next.Survey.Differs = c.Survey.isOpen()
	if f.lone() {
		next.Generation = f.Generation
	}
	switch {
	case c.Content == "": // The state is new, or of format 1.
		next.Delivered = f.stored.Assessment.Evidence == delay.Landed
		next.Installed = next.Delivered
	case !c.Installed:
		next.Occasion, next.Number = Install, c.Number // What has succeeded for it need not run again.
		next.Restored, next.Resumed = c.Restored, c.Resumed
	}
	return next
}

// laterOccasion is that of a change to objects that are installed.
func (f *facts) laterOccasion() Occasion {
	if f.change.RollBack {
		return Rollback
	}
	return Upgrade
}

// courseAfter returns [State.Course].
func (f *facts) courseAfter(evidence delay.Evidence) Course {
	c := f.course
	if f.turn.changed {
		return c
	}
	c.Delivered = c.Delivered || !f.any(func(it *item) bool { return it.pending && it.phase.stage <= stageMain })
	c.Installed = c.Installed || c.Delivered
	c.InTheWay = f.inTheWay()
	c.Obstructed = len(c.InTheWay) > 0 && f.gate.failure == "" || c.Obstructed && f.assessing() && evidence.Status == delay.Pending
	c.Presumed = c.Presumed && !c.Delivered && (len(c.InTheWay) > 0 || c.Survey.isOpen()) && !f.any(f.isTakenOn)
	c.OwesPostInstall = c.OwesPostInstall && evidence.Status != delay.Landed
	c.Tried, c.Withheld = c.Tried || f.preflight.triedAll, f.preflight.withheld
	c.Phase, c.Since, c.Failure = f.gate.waitsFor, f.gate.since, f.gate.failure
	return c
}
