package delivery

import (
	"slices"
	"strings"

	"github.com/settle/settle/delay"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/marks"
)

// Survey is what a new state has found of the objects that were there before it, which says whether its
// first change is an install, an upgrade or none. It is stored only while some of them cannot be read.
//
// +kubebuilder:object:generate=true
type Survey struct {
	// Unread has a hash of the name of each object that has yet to be read. No hook runs while there is one.
	// +optional
	// +listType=atomic
	Unread []string `json:"unread,omitempty"`

	// Absent says that one of the others did not exist.
	// +optional
	Absent bool `json:"absent,omitempty"`

	// Differs says that one was not as desired.
	// +optional
	Differs bool `json:"differs,omitempty"`
}

func (s *Survey) isOpen() bool { return len(s.Unread) > 0 }

func (s *Survey) awaits(ref prune.Ref) bool { return includes(s.Unread, ref) }

// surveyed settles the occasion of a first change, by the objects that are seen for the first time. None of
// those has been written for it, so it does not matter in which step, or in which order, they are seen.
func (f *facts) surveyed(c Course, all []desired) (Course, []JobRun) {
	s := c.Survey
	switch {
	case c.Presumed && !slices.ContainsFunc(all, f.mayBeAnothers):
		// They were another application of the same name, and are no longer in the way.
		c.Installed, c.Presumed = false, false
		s.Absent = true
	case f.stored.Course.Content == "", s.isOpen():
	case c.Installed, f.hasBegunAJob(all):
		return c, nil
	default:
		s.Absent = true // That is why this is an install, which may yet come upon a workload.
	}

	news := f.newsAmong(all)
	s = f.tally(s, all, news)
	ours, others := false, !s.Absent && !s.isOpen()
	for _, d := range news {
		shows := f.showsOurInstall(d) || s.Differs && f.awaitsOwnWebhook(d)
		ours, c.Delivered = ours || shows, c.Delivered || shows && f.standsForAll(d)
		others = others || d.isWorkload() && f.reads[d.ref].Object != nil
	}
	c.Presumed = !ours && (c.Presumed || others && !c.Installed)
	c.Installed = c.Installed || ours || others
	c.OwesPostInstall, c.Survey = !c.Installed, Survey{}
	wasLanded := f.stored.Course.Content == "" && f.stored.Assessment.Evidence == delay.Landed // The state is of format 1.
	if s.isOpen() && !wasLanded {
		c.Survey = s
	}

	// While the survey is open, the occasion is the likeliest one.
	switch {
	case !c.Installed:
		c.Occasion = Install
	case !s.Differs && !s.isOpen(), wasLanded && f.hasLanded():
		c.Occasion = ""
	default:
		c.Occasion = f.laterOccasion()
	}
	if (f.stored.Course.Content == "" || f.stored.Course.Survey.isOpen()) && !c.Survey.isOpen() {
		return f.resume(c, all, s)
	}
	return c, nil
}

// newsAmong returns the objects that a new state has yet to see. Once it has seen them all, only a workload is news:
// one that someone else has made since, or that an edit names. A custom resource may be shared, so it is none if ours are there.
func (f *facts) newsAmong(all []desired) []desired {
	c := &f.stored.Course
	runs := slices.ContainsFunc(all, func(d desired) bool {
		return d.isWorkload() && f.ownSerial(annotationOf(f.reads[d.ref].Object, marks.Serial)) > 0
	})
	return slices.DeleteFunc(slices.Clone(all), func(d desired) bool {
		switch live := f.reads[d.ref].Object; {
		case c.Content == "":
			return !d.isPartOfInstall() && (d.neverWritten || !d.runsInChanges())
		case c.Survey.awaits(d.ref):
			return false
		case d.runsInChanges() && isRunnable(d.ref) && !d.neverWritten:
			return !c.Survey.isOpen() // The step that ends the survey needs all the traces.
		case !d.isWorkload():
			return true
		case rankOf(d.ref) > rankWorkload:
			return runs || f.lists(d.ref)
		default:
			return f.lists(d.ref) && (live == nil || f.hasLabels(live) || f.wroteLast(live))
		}
	})
}

// tally adds the reads of this step to a survey. A hook shows nothing of an install, but it may show a change that is unfinished.
func (f *facts) tally(s Survey, all, news []desired) Survey {
	var unread []desired
	for _, d := range news {
		if read := f.reads[d.ref]; read.Err != nil && !f.lacksNamespace(d) {
			unread = append(unread, d)
		} else if read.Object == nil && !d.isHook() {
			s.Absent = true
		}
	}
	s.Absent = s.Absent || !slices.ContainsFunc(all, func(d desired) bool { return d.isPartOfInstall() })
	s.Differs = s.Differs || s.Absent || slices.ContainsFunc(all, func(d desired) bool {
		live := f.reads[d.ref].Object
		return d.isPartOfInstall() && live != nil && !d.createOnly && !f.wrote(d, live) ||
			d.isOutdatedBy(f.content, annotationOf(live, marks.Course)) && !d.neverWritten && f.hasLabels(live)
	})
	s.Unread = nil
	for _, d := range unread {
		if !s.Differs || !f.awaitsOwnWebhook(d) {
			s.Unread = append(s.Unread, shortIDOf(d.ref))
		}
	}
	return s
}

// surveyedInTeardown goes on with a survey until it shows whether there is an application for the delete hooks.
func (f *facts) surveyedInTeardown(c Course) Course {
	var unread []string
	for _, entry := range f.stored.Prune.Inventory {
		switch read := f.reads[entry.Ref]; {
		case !c.Survey.awaits(entry.Ref):
		case read.Err != nil:
			unread = append(unread, shortIDOf(entry.Ref))
		case read.Object != nil && f.hasLabels(read.Object) && !isHooksRun(annotationOf(read.Object, marks.Run)):
			c.Delivered = c.Delivered || rankOf(entry.Ref) >= rankWorkload || !c.Survey.Absent
		}
	}
	if c.Survey.Unread = unread; c.Delivered || len(unread) == 0 {
		c.Survey = Survey{}
	}
	return c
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

// isWorkload reports whether an object is a part that does the work. A custom resource may be one.
func (d *desired) isWorkload() bool { return d.isPartOfInstall() && rankOf(d.ref) >= rankWorkload }

// standsForAll reports whether an object is a workload, or a part of a set that has none.
func (f *facts) standsForAll(d desired) bool {
	return d.isWorkload() || d.isPartOfInstall() && !f.hasWorkload
}

// showsOurInstall reports whether an object is ours, and shows more than a remnant of an earlier owner would.
func (f *facts) showsOurInstall(d desired) bool {
	live := f.reads[d.ref].Object
	if !d.isPartOfInstall() || live == nil || !f.hasLabels(live) && !f.controls(live) {
		return false
	}
	if !f.isFromEarlierOwner(live) || d.isWorkload() {
		return true
	}
	guards := prune.LiveOf(d.ref, live, f.Labels)
	return f.standsForAll(d) && !guards.Protected && !guards.Confirm
}

// mayBeAnothers reports whether an object may have come with someone else's application, even if it has been handed over since.
func (f *facts) mayBeAnothers(d desired) bool {
	read, byKubernetes := f.reads[d.ref], is(d.ref, "ServiceAccount") && d.ref.Name == "default"
	return d.isPartOfInstall() && !byKubernetes &&
		(read.Err != nil || read.Object != nil && (!f.hasLabels(read.Object) || annotationOf(read.Object, marks.Digest) == ""))
}

// isTakenOn reports whether such an object is becoming ours.
func (f *facts) isTakenOn(it *item) bool { return it.obstacle == nil && f.mayBeAnothers(it.desired) }

// hasBegunAJob reports whether a hook's Job has begun, after which an install stays one.
func (f *facts) hasBegunAJob(all []desired) bool {
	return slices.ContainsFunc(all, func(d desired) bool {
		return d.isHook() && isRunnable(d.ref) && slices.ContainsFunc(f.stored.Jobs, func(run JobRun) bool { return run.Job == newRun(d).Job && run.Outcome != "" })
	})
}

// isHooksRun reports whether an annotation [marks.Run] has a moment, which that of a plain Job lacks.
func isHooksRun(mark string) bool { return strings.Count(mark, "/") > 1 }
