package delivery

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/marks"
)

// A state can be lost in the middle of a change. The Job of each hook says which change it ran
// for and whether that has ended, so the next state can go on with it.

// openMark is the form of the annotation [marks.Course] until the change has ended. From then on, that has only the content.
const openMark = "%s %s %t"

// courseMarkOf returns the annotation [marks.Course] that an object is to have, if any.
func (f *facts) courseMarkOf(it *item) string {
	if !f.bearsCourse(it) {
		return ""
	}
	c, has := &f.course, annotationOf(it.live, marks.Course)
	isOpen := strings.Contains(has, " ")
	unfinished := func(other *item) bool { return other.pending || other.job.due && other.phase.stage != stageAside }
	switch {
	case !it.job.due && (isOpen || it.isOutdatedBy(c.Content, has)) && !f.any(unfinished):
		return c.Content
	case it.job.due, isOpen && c.hasSlot(it.job.run.Moment): // An install keeps its runs when it is edited.
		return fmt.Sprintf(openMark, c.Content, c.Occasion, c.OwesPostInstall)
	}
	return has
}

// bearsCourse reports whether an object gets that mark. A hook that is no Job does so only if it goes at the end, so that it
// costs no write. An open mark must not outlast a teardown, and a GitOps tool would put back one that has been closed.
func (f *facts) bearsCourse(it *item) bool {
	if !it.isHook() || !isRunnable(it.ref) && !it.goesOnSuccess || it.job.due && it.phase.stage == stageAside || f.Propagation.GitOps {
		return false
	}
	return !holdsData(it.ref) && !prune.LiveOf(it.ref, it.object, f.Labels).Protected
}

// isOutdatedBy reports whether the mark of a hook that follows each upgrade is of other content.
func (t *traits) isOutdatedBy(content, mark string) bool {
	return t.runsAt(withTheRest, PostUpgrade) && mark != "" && !strings.HasPrefix(mark, content)
}

// closingOf returns [item.closing]. It needs all the items.
func (f *facts) closingOf(it *item) (patch diff.Patch) {
	if !it.isHook() || it.job.due || it.live == nil || it.held || it.leaving() || f.tearsDown() || it.lacksTTL() || !it.protecting.IsZero() {
		return patch
	}
	if mark := f.courseMarkOf(it); mark != "" && mark != annotationOf(it.live, marks.Course) && !f.isSpent(it) {
		patch, _ = diff.Annotate(it.live, map[string]string{marks.Course: mark}) // Text always has a JSON form.
	}
	return patch
}

// A trace is what a live hook says of its last run in a change, if that was for another state.
type trace struct {
	run    JobRun
	phase  phase
	serial string
	// course has only a number if the hook has no such mark, and no occasion if the change has ended.
	course Course
}

func (f *facts) traceOf(d desired) (t trace, found bool) {
	live, c := f.reads[d.ref].Object, &t.course
	parts := strings.Split(annotationOf(live, marks.Run), "/") // The spec, the retries, the stage and the number.
	if !d.isHook() || len(parts) != 4 || !f.hasLabels(live) || annotationOf(live, marks.Serial) == f.serialMark() {
		return t, false
	}
	_, err := fmt.Sscanf(annotationOf(live, marks.Course), openMark, &c.Content, &c.Occasion, &c.OwesPostInstall)
	// One that has been marked to be kept since may have outlasted a teardown.
	if err != nil || !slices.Contains([]Occasion{Install, Upgrade, Rollback}, c.Occasion) || prune.LiveOf(d.ref, live, f.Labels).Protected {
		*c = Course{Content: c.Content}
	}
	retries, _ := strconv.ParseUint(parts[1], 10, 31) // One that is no number is 0.
	number, _ := strconv.ParseUint(parts[3], 10, 31)
	c.Number, t.run = int32(number), JobRun{Job: newRun(d).Job, Spec: parts[0], Retries: int32(retries), Moment: parts[2] + "/" + parts[3]}
	t.run.Outcome, _ = outcomeOf(d.ref, live)
	in := slices.Index(slotStages[:], parts[2])
	t.serial, t.phase = annotationOf(live, marks.Serial), phaseOf(&item{desired: d}, stagePre+stage(in))
	return t, in >= 0
}

// resume returns the course with which a survey ends, and the runs that it takes over from a state that was lost.
func (f *facts) resume(c Course, all []desired, s Survey) (Course, []JobRun) {
	// The last trace has the highest number. Among those, an open one of the present content says most.
	var last trace
	for _, d := range all {
		t, ok := f.traceOf(d)
		if ok && (t.course.Number > last.course.Number || t.course.Number == last.course.Number && last.course.Content != f.content && t.course.Occasion != "") {
			last = t
		}
	}
	lost := last.course
	c.Number = max(c.Number, oneMore(lost.Number)) // No run that is there may pass for one of ours.
	// Someone may have installed the application since, or have removed it.
	if lost.Occasion == "" || lost.Occasion == Install && c.Presumed || lost.Occasion != Install && !c.Installed {
		return c, nil
	}

	c.OwesPostInstall, c.Installed = lost.OwesPostInstall, lost.Occasion != Install || c.Delivered || !s.Absent
	same := lost.Content == f.content
	if same || !c.Installed {
		c.Occasion, c.Number, c.Resumed = lost.Occasion, lost.Number, true
	} else {
		c.Occasion = f.laterOccasion()
	}
	written := c.Occasion == Install && c.Installed || !s.Differs && slices.ContainsFunc(all, func(d desired) bool {
		return d.isPartOfInstall() && annotationOf(f.reads[d.ref].Object, marks.Serial) == last.serial
	})
	runs := f.inherit(c, all, same && written)
	if triesAgain := slices.ContainsFunc(runs, func(run JobRun) bool { return run.Outcome == "" }); same && !triesAgain {
		runs = append(runs, f.answersTo(last.serial, all)...)
	}
	return c, runs
}

// answersTo returns the runs of the failure hooks for a change of the lost state, as runs for ours.
func (f *facts) answersTo(serial string, all []desired) (runs []JobRun) {
	for _, d := range all {
		live := f.reads[d.ref].Object
		if d.runsAt(OnFailure) && annotationOf(live, marks.Serial) == serial && strings.Contains(annotationOf(live, marks.Run), failureSlot) {
			run := newRun(d)
			run.Moment = failureSlotName(f.serial)
			run.Outcome, run.Message = outcomeOf(d.ref, live)
			runs = append(runs, run)
		}
	}
	return runs
}

// inherit returns the runs that the lost state would have had, except that one which has failed is made again.
// A hook whose Job has gone has succeeded if the change is past it. With written, that has come to its other objects.
func (f *facts) inherit(c Course, all []desired, written bool) (runs []JobRun) {
	reached, waits, failed := phase{stage: stagePre, wave: math.MinInt32}, false, false
	for _, d := range all {
		if t, ok := f.traceOf(d); ok && t.course.Number == c.Number {
			reached = slices.MaxFunc([]phase{reached, t.phase}, phase.compare)
			waits = waits || t.phase.stage == stagePre && t.run.Outcome != JobSucceeded
			failed = failed || t.run.Outcome == JobFailed
		}
	}
	pre, post := c.Occasion.moments()
	for _, d := range all {
		t, found := f.traceOf(d)
		for i, moment := range []Moment{pre, withTheRest, post} {
			in := stagePre + stage(i)
			past := phaseOf(&item{desired: d}, in).compare(reached) < 0 || in == stagePre && written && !waits
			if d.runsAt(moment) && past && t.run.Moment != c.slotName(in) {
				run := newRun(d)
				run.Moment, run.Outcome = c.slotName(in), JobSucceeded
				runs = append(runs, run)
			}
		}
		// The values of a Secret may be the cure of a hook that has failed before anything else was written.
		if t.run.Outcome == JobFailed || failed && waits && f.hasOtherValues(d) {
			t.run = t.run.next()
		}
		if found {
			runs = append(runs, t.run)
		}
	}
	return runs
}
