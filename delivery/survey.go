package delivery

import (
	"slices"
	"strings"

	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/marks"
)

// Survey is what a new state has found of the objects that were there before it, which says whether its
// first change is an install, an upgrade or none. It is stored only while some of them cannot be read.
//
// +kubebuilder:object:generate=true
type Survey struct {
	// Unread has a hash of each object that has never been read. No hook runs while there is one.
	// +optional
	// +listType=atomic
	Unread []string `json:"unread,omitempty"`

	// Absent says that one of the others did not exist, and Differs that one was not as desired.
	// +optional
	Absent bool `json:"absent,omitempty"`
	// +optional
	Differs bool `json:"differs,omitempty"`
}

func (s *Survey) isOpen() bool { return len(s.Unread) > 0 }

func (s *Survey) awaits(ref prune.Ref) bool { return includes(s.Unread, ref) }

// surveyed settles the occasion of a first change, by the objects that are seen for the first time. None of
// those has been written for it, so it does not matter in which step, or in which order, they are seen.
func (f *facts) surveyed(c Course, all []desired) Course {
	before := c
	switch {
	case c.Presumed && !slices.ContainsFunc(all, f.mayBeAnothers):
		// They were another application of the same name, and are no longer in the way.
		c.Installed, c.Presumed, c.Survey.Absent, c.Survey.Differs = false, false, true, true
	case f.stored.Course.Content == "", c.Survey.isOpen():
	case c.Installed, f.hasBegunAJob(all):
		return c
	default:
		c.Survey = Survey{Absent: true, Differs: true} // An install may yet come upon a workload.
	}

	parts := slices.DeleteFunc(slices.Clone(all), func(d desired) bool { return !d.isPartOfInstall() })
	s := f.tally(c.Survey, parts)
	ours, others := false, !s.Absent && !s.isOpen()
	for _, d := range parts {
		if f.isNews(d) {
			ours = ours || f.showsOurInstall(d) || s.Differs && f.awaitsOwnWebhook(d)
			others = others || rankOf(d.ref) >= rankWorkload && f.reads[d.ref].Object != nil
		}
	}
	c.Installed, c.Presumed = c.Installed || ours || others, !ours && (c.Presumed || others && !c.Installed)

	// While the survey is open, the occasion is the likeliest one.
	switch c.Survey, c.OwesPostInstall = (Survey{}), !c.Installed; {
	case !c.Installed:
		c.Occasion = Install
	case !s.Differs && !s.isOpen(), f.stored.Course.Content == "" && f.hasLanded():
		c.Occasion = ""
	default:
		c.Occasion = f.laterOccasion()
	}
	if s.isOpen() && !c.Delivered {
		c.Survey = s
	}
	if c.Occasion != before.Occasion || before.Survey.isOpen() && !c.Survey.isOpen() {
		c.Tried = false
	}
	if c.Installed {
		c.Number = max(c.Number, f.serial) // An object may have shown that the number has been used.
	}
	return c
}

// tally adds the reads of this step to a survey.
func (f *facts) tally(s Survey, parts []desired) Survey {
	var unread []desired
	s.Absent = s.Absent || len(parts) == 0
	for _, d := range parts {
		switch read := f.reads[d.ref]; {
		case read.Object != nil:
			s.Differs = s.Differs || !d.createOnly && !d.wrote(read.Object)
		case !f.isNews(d):
		case read.Err == nil || f.lacksNamespace(d):
			s.Absent = true
		default:
			unread = append(unread, d)
		}
	}
	s.Differs, s.Unread = s.Differs || s.Absent, nil
	for _, d := range unread {
		if !s.Differs || !f.awaitsOwnWebhook(d) {
			s.Unread = append(s.Unread, shortIDOf(d.ref))
		}
	}
	return s
}

// isNews reports whether the state has yet to see an object, or someone else has made a workload since it looked.
func (f *facts) isNews(d desired) bool {
	live := f.reads[d.ref].Object
	return f.stored.Course.Content == "" || !f.lists(d.ref) || f.stored.Course.Survey.awaits(d.ref) ||
		rankOf(d.ref) == rankWorkload && live != nil && !f.hasLabels(live) && !f.wroteLast(live)
}

// lacksNamespace reports whether an object's Namespace is seen not to exist, so that the object does not either.
func (f *facts) lacksNamespace(d desired) bool {
	read, answered := f.reads[prune.Ref{APIVersion: "v1", Kind: "Namespace", Name: d.ref.Namespace}]
	return answered && read.Err == nil && read.Object == nil
}

// awaitsOwnWebhook reports whether an object cannot be read for want of a conversion webhook behind one
// of the desired Services. A server converts only what exists, and the change may be what mends the webhook.
func (f *facts) awaitsOwnWebhook(d desired) bool {
	status, _ := statusOf(f.reads[d.ref].Err)
	return strings.Contains(status.Message, "conversion webhook for ") && slices.ContainsFunc(f.sources, func(s source) bool {
		return is(s.ref, "Service") && strings.Contains(status.Message, "//"+s.ref.Name+"."+s.ref.Namespace+".svc")
	})
}

// isPartOfInstall reports whether an object's being there may show that the objects are installed.
func (d *desired) isPartOfInstall() bool {
	return !d.isHook() && !d.neverWritten && rankOf(d.ref) != rankContainer
}

// standsForAll reports whether an object is a workload, or one of a set that has none.
func (f *facts) standsForAll(d desired) bool {
	return d.isPartOfInstall() && (rankOf(d.ref) >= rankWorkload || !f.hasWorkload)
}

// showsOurInstall reports whether an object is ours, and shows more than a remnant of an earlier owner would.
func (f *facts) showsOurInstall(d desired) bool {
	live := f.reads[d.ref].Object
	if live == nil || !f.hasLabels(live) && !f.controls(live) {
		return false
	}
	if mark := annotationOf(live, marks.Serial); mark == "" || f.ownSerial(mark) > 0 || rankOf(d.ref) >= rankWorkload {
		return true
	}
	guards := prune.LiveOf(d.ref, live, f.Labels)
	return f.standsForAll(d) && !guards.Protected && !guards.Confirm
}

// mayBeAnothers reports whether the application may have been made by someone else, even if it has been handed over since.
func (f *facts) mayBeAnothers(d desired) bool {
	read := f.reads[d.ref]
	return f.standsForAll(d) && (read.Err != nil || read.Object != nil && (!f.hasLabels(read.Object) || annotationOf(read.Object, marks.Digest) == ""))
}

// isInTheWay reports whether an object is, or may be, someone else's.
func (f *facts) isInTheWay(it *item) bool {
	return it.isAnothers() || it.isPartOfInstall() && f.reads[it.ref].Err != nil
}

// isTakenOn reports whether someone else's application is becoming ours.
func (f *facts) isTakenOn(it *item) bool { return f.mayBeAnothers(it.desired) && !f.isInTheWay(it) }

// hasBegunAJob reports whether a hook's Job has begun, after which an install stays one.
func (f *facts) hasBegunAJob(all []desired) bool {
	return slices.ContainsFunc(all, func(d desired) bool {
		return d.isHook() && isRunnable(d.ref) && slices.ContainsFunc(f.stored.Jobs, func(run JobRun) bool { return run.Job == newRun(d).Job && run.Outcome != "" })
	})
}
