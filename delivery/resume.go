package delivery

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/marks"
)

// A state can be lost in the middle of a change. The hooks that are still in the cluster say
// which change they ran for, so the next state can go on with it.

const courseMarkFormat = "%s %d %s %t"

// mark is the annotation [marks.Course] of the hooks that run in this course.
func (c *Course) mark() string {
	return fmt.Sprintf(courseMarkFormat, c.Content, c.Number, c.Occasion, c.OwesPostInstall)
}

// A trace is what a live hook says of its last run, if that was for another state.
type trace struct {
	course Course
	run    JobRun
}

func (f *facts) traceOf(d desired) (t trace, found bool) {
	live, c := f.reads[d.ref].Object, &t.course
	parts := strings.SplitN(annotationOf(live, marks.Run), "/", 3)
	if !d.isHook() || live == nil || !f.hasLabels(live) || len(parts) < 3 || annotationOf(live, marks.Serial) == f.serialMark() {
		return t, false
	}
	_, err := fmt.Sscanf(annotationOf(live, marks.Course), courseMarkFormat, &c.Content, &c.Number, &c.Occasion, &c.OwesPostInstall)
	retries, _ := strconv.ParseUint(parts[1], 10, 31) // One that is no number is 0.
	t.run = JobRun{Job: newRun(d).Job, Spec: parts[0], Retries: int32(retries), Moment: parts[2]}
	t.run.Outcome, _ = outcomeOf(d.ref, live)
	return t, err == nil && slices.Contains([]Occasion{Install, Upgrade, Rollback}, c.Occasion)
}

// traces has those of the desired hooks, by [JobRun.Job].
type traces map[string]trace

// resume returns the course with which a survey ends, and the runs that it takes over. It goes on with a change
// to the same content that is seen to be unfinished. Otherwise it takes a number that no hook has had.
func (f *facts) resume(c Course, all []desired, differs bool) (Course, []JobRun) {
	found, highest := traces{}, int32(0)
	for _, d := range all {
		if t, ok := f.traceOf(d); ok {
			found[t.run.Job], highest = t, max(highest, t.course.Number)
		}
	}
	c.Number = max(c.Number, oneMore(highest))
	// If no Job has run for this content, the change may have had only hooks that come after its objects.
	last := Course{Number: c.Number, Occasion: f.laterOccasion()}
	for _, d := range all {
		if t, ok := found.of(d); ok && isRunnable(d.ref) && t.course.Number == highest && t.course.Content == f.content {
			last = t.course
		}
	}
	starting := last.Content != "" && slices.ContainsFunc(all, f.isStarting)
	unfinished := func(d desired) bool {
		return f.showsUnfinished(d, last, found, starting) || last.Content != "" && f.isBehind(d)
	}
	if last.Content == "" && differs || !slices.ContainsFunc(all, unfinished) {
		return c, nil
	}
	c.Number, c.Occasion, c.OwesPostInstall = last.Number, last.Occasion, last.OwesPostInstall
	c.Installed = c.Occasion != Install || !differs
	c.Presumed = c.Presumed && c.Installed
	return c, found.runs(c, all, !differs || c.Occasion == Install && c.Delivered)
}

func (all traces) of(d desired) (t trace, found bool) {
	if d.isHook() {
		t, found = all[newRun(d).Job]
	}
	return t, found
}

// showsUnfinished reports whether a hook's Job shows that a course has not come to its end.
func (f *facts) showsUnfinished(d desired, c Course, found traces, starting bool) bool {
	if !isRunnable(d.ref) || d.neverWritten {
		return false
	}
	_, post := c.Occasion.moments()
	switch t, ok := found.of(d); {
	case ok && t.course.Number == c.Number:
		// At the end, its delete policy would have removed it.
		return t.run.Outcome != JobSucceeded || d.goesOnSuccess || d.runsAt(post) && t.run.Moment != c.slotName(stagePost)
	case ok:
		return d.runsAt(withTheRest, post) && (c.Content != "" || t.course.Content != f.content)
	}
	// A Job that nothing removes has not run, unless a person has deleted it. So it counts only if it had reason to wait.
	comesLate := d.runsAt(withTheRest, post) || c.OwesPostInstall && d.runsAt(PostInstall)
	return comesLate && starting && !d.goesOnSuccess && ttlOf(d.object) == nil && f.reads[d.ref].Object == nil
}

// isBehind reports whether an object has yet to get its content. A Secret does not count, since its values are not in the hash of that.
func (f *facts) isBehind(d desired) bool {
	live := f.reads[d.ref].Object
	return d.isPartOfInstall() && !d.createOnly && !is(d.ref, "Secret") && live != nil && !isLeftAlone(live) && !d.wrote(live)
}

// isStarting reports whether a workload is absent, or is not healthy by the built-in rules.
func (f *facts) isStarting(d desired) bool {
	live := f.reads[d.ref].Object
	if !d.isWorkload() || live == nil {
		return d.isWorkload() && !is(d.ref, "Job")
	}
	status := health.Evaluate(context.Background(), nil, health.Snapshot{Objects: []runtime.Object{live}, Now: f.now}).Status
	return status != health.Healthy && status != health.Unknown
}

// runs returns those that the lost state would have had. One that has failed is made again. If the
// change has come past its first hooks, they have all succeeded, though their Jobs may have gone.
func (all traces) runs(c Course, hooks []desired, hasWritten bool) (runs []JobRun) {
	first, waits := c.slotName(stagePre), false
	for _, t := range all {
		waits = waits || t.run.Moment == first && t.run.Outcome != JobSucceeded
		hasWritten = hasWritten || t.course.Number == c.Number && t.run.Moment != first
	}
	pre, _ := c.Occasion.moments()
	for _, d := range hooks {
		if d.runsAt(pre) && hasWritten && !waits {
			run := newRun(d)
			run.Moment, run.Outcome = first, JobSucceeded
			if t, _ := all.of(d); t.run.Moment != first || t.run.Spec != run.Spec {
				runs = append(runs, run)
			}
		}
		if t, ok := all.of(d); ok && t.run.Outcome == JobFailed {
			runs = append(runs, t.run.next())
		} else if ok {
			runs = append(runs, t.run)
		}
	}
	return runs
}
