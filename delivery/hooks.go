package delivery

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/marks"
)

// Moment is a time at which a hook runs.
type Moment string

// A hook runs before anything else of a change is written, or once all of that is healthy. Or it
// runs when a change has failed, or before or after the objects of a deleted owner are removed.
const (
	PreInstall   Moment = "pre-install"
	PreUpgrade   Moment = "pre-upgrade"
	PreRollback  Moment = "pre-rollback"
	PostInstall  Moment = "post-install"
	PostUpgrade  Moment = "post-upgrade"
	PostRollback Moment = "post-rollback"
	OnFailure    Moment = "SyncFail"
	PreDelete    Moment = "pre-delete"
	PostDelete   Moment = "post-delete"

	// withTheRest is Argo CD's Sync, which runs in its phase among the other objects.
	withTheRest Moment = "Sync"
)

// moments returns those before and after a change of this sort.
func (o Occasion) moments() (pre, post Moment) {
	name := Moment(strings.ToLower(string(o)))
	return "pre-" + name, "post-" + name
}

// runsOn reports whether a hook has a moment in a change of some sort.
func (t *traits) runsOn(occasion Occasion) bool {
	pre, post := occasion.moments()
	return t.runsAt(pre, withTheRest, post)
}

// A slot is a stage in which a hook has to run. Its name is [JobRun.Moment].
type slot struct {
	stage stage
	name  string
}

// slotStages has the first part of the name of a slot in each stage of a change.
var slotStages = [...]string{"pre", "sync", "post"}

func (c *Course) slotName(s stage) string {
	return slotStages[s-stagePre] + "/" + strconv.Itoa(int(c.Number))
}

// hasSlot reports whether the name of a slot, or the mark of a run, is of this course.
func (c *Course) hasSlot(name string) bool {
	return strings.HasSuffix(name, "/"+strconv.Itoa(int(c.Number))) && !strings.Contains(name, failureSlot)
}

// slotsOf returns the slots of a hook in the present change, or in the teardown, in order.
func (f *facts) slotsOf(t *traits, stored []JobRun) (slots []slot) {
	add := func(s stage, name string, moments ...Moment) {
		if t.runsAt(moments...) {
			slots = append(slots, slot{s, name})
		}
	}
	switch {
	case f.tearsDown() && !f.course.mayHaveDelivered():
	case f.tearsDown() && f.stored.Teardown.Stage == "":
		add(stageAside, string(PreDelete), PreDelete)
	case f.tearsDown() && f.stored.Teardown.Stage == TeardownRemoved:
		add(stageAside, string(PostDelete), PostDelete)
	case !f.tearsDown() && f.course.Occasion != "":
		before, after := f.course.Occasion.moments()
		add(stagePre, f.course.slotName(stagePre), before)
		add(stageMain, f.course.slotName(stageMain), withTheRest)
		name := f.course.slotName(stagePost)
		if f.course.OwesPostInstall && !t.runsAt(after) {
			// The run that the install has begun still counts.
			if i := slices.IndexFunc(stored, func(run JobRun) bool { return strings.HasPrefix(run.Moment, "post/") }); i >= 0 {
				name = stored[i].Moment
			}
			after = PostInstall
		}
		add(stagePost, name, after)
	}
	return slots
}

const failureSlot = "failure/"

// failureSlotName names the slot for the failure of the change with a serial.
func failureSlotName(serial int32) string { return failureSlot + strconv.Itoa(int(serial)) }

func (r JobRun) isForFailure() bool { return strings.HasPrefix(r.Moment, failureSlot) }

// failureSlotOf returns the slot of a failure that has been stored. A run that has yet to end
// keeps its slot, since the next change may come at once.
func (f *facts) failureSlotOf(t *traits, stored []JobRun) (slot, bool) {
	if !t.runsAt(OnFailure) || f.tearsDown() {
		return slot{}, false
	}
	i := slices.IndexFunc(stored, JobRun.isForFailure)
	was := &f.stored.Assessment
	latest := failureSlotName(f.stored.Serial)
	// The next change may bring the hooks under other names, after they have all ended.
	runs := slices.DeleteFunc(slices.Clone(f.stored.Jobs), func(run JobRun) bool { return run.Moment != latest })
	answered := i < 0 && !f.assessing() && len(runs) > 0 && !slices.ContainsFunc(runs, func(run JobRun) bool { return !run.ended() })
	failed := (was.Evidence == delay.Failed || was.Verdict == assessment.Ineffective) && !f.stored.Course.Obstructed
	if failed && !answered && (i < 0 || stored[i].ended()) {
		return slot{stageAside, latest}, true
	}
	if i < 0 {
		return slot{}, false
	}
	return slot{stageAside, stored[i].Moment}, true
}

// hookFactsOf follows a hook through its slots. The run that counts is the first that has yet to
// succeed, and otherwise the one that made the live object.
func (f *facts) hookFactsOf(it *item) (facts jobFacts, in stage) {
	base := newRun(it.desired)
	stored := slices.DeleteFunc(slices.Concat(f.inherited, f.stored.Jobs), func(was JobRun) bool {
		// A failure gets one run, even if the change that cures it has a new version of the hook.
		answered := was.isForFailure() && (was.Outcome != "" || was.mark() == annotationOf(it.live, marks.Run))
		return was.Job != base.Job || was.Spec != base.Spec && !answered || was.Moment == ""
	})
	follow := func(s slot) jobFacts {
		run := base
		run.Moment = s.name
		if i := slices.IndexFunc(stored, func(was JobRun) bool { return was.Moment == s.name }); i >= 0 {
			if run = f.resumed(stored[i]); s.stage != stageAside && f.isSuperseded(it, run) {
				run = run.next()
			}
		}
		return f.followRun(it, run)
	}
	var all []JobRun
	due := false
	for _, s := range f.slotsOf(&it.traits, stored) {
		if !due {
			facts, in = follow(s), s.stage
			all, due = append(all, facts.run), facts.run.Outcome != JobSucceeded
		}
	}
	if s, ok := f.failureSlotOf(&it.traits, stored); ok {
		failure := follow(s)
		if all = append(all, failure.run); !failure.run.ended() || !due && facts.run.Job == "" {
			facts, in, due = failure, s.stage, !failure.run.ended()
		}
	}
	if !due {
		// An earlier occasion's run is kept while its object may need its TTL, or be deleted.
		mark := annotationOf(it.live, marks.Run)
		if i := slices.IndexFunc(stored, func(was JobRun) bool { return was.Outcome == JobSucceeded && was.mark() == mark }); i >= 0 && facts.run.mark() != mark {
			if facts = f.followRun(it, stored[i]); !slices.Contains(all, stored[i]) {
				all = append(all, stored[i])
			}
		}
	}
	facts.all, facts.due = all, due
	return facts, in
}

// isRemnant reports whether an object that has the mark of a run was made for another. An earlier owner's slots had the same names as ours.
func (f *facts) isRemnant(obj *unstructured.Unstructured, run JobRun) bool {
	return run.Moment != "" && run.Outcome == "" && f.isFromEarlierOwner(obj) && (f.tearsDown() || !f.course.Restored)
}

// serves reports whether a live hook does for a run as it is. A create-only one that stays has done its
// work for every run. A kept key is written only in a change, and only if upgrades write it.
func (f *facts) serves(it *item, run JobRun) bool {
	if it.live == nil || isRunnable(it.ref) {
		return false
	}
	if it.createOnly && (!it.goesOnSuccess || holdsData(it.ref) || f.isToBeKept(it)) {
		return true
	}
	inChange := it.runsOn(Upgrade) && !f.tearsDown() && !run.isForFailure()
	return !inChange && f.isKeptKey(it)
}

// isSuperseded reports whether a new change makes a run again that it has taken over from an unfinished
// one. It does so if the run failed, or wrote a Secret whose values have since been corrected.
func (f *facts) isSuperseded(it *item, run JobRun) bool {
	if f.assessing() || f.stored.Assessment.Evidence == delay.Landed || slices.Contains(f.inherited, run) {
		return false
	}
	corrected := is(it.ref, "Secret") && !it.createOnly && annotationOf(it.live, marks.Digest) != it.digest
	return run.Outcome == JobFailed || run.Outcome == JobSucceeded && corrected
}

// isRunnable reports whether an object does its work when it is made, and so has to be made
// again for each run. Any other hook is only applied, since to delete it could lose data.
func isRunnable(ref prune.Ref) bool {
	return is(ref, "Job") || is(ref, "Pod") || ref.Kind == "Workflow" && groupOf(ref) == "argoproj.io"
}

// isSpent reports whether a hook's delete policy wants it gone. One that has succeeded
// stays for the other hooks, which may need it.
func (f *facts) isSpent(it *item) bool {
	if !it.isHook() || it.job.gone || it.live == nil || it.obstacle != nil || f.whyKeep(it) != "" || f.needsApproval(it) {
		return false
	}
	return it.job.run.Outcome == JobFailed && it.goesOnFailure ||
		it.job.run.Outcome == JobSucceeded && it.goesOnSuccess && !f.any(func(other *item) bool { return other.job.due })
}

// phaseOutcomeOf reads the end of a Pod or a Workflow.
func phaseOutcomeOf(obj *unstructured.Unstructured) (JobOutcome, string) {
	switch phase, _, _ := unstructured.NestedString(obj.Object, "status", "phase"); phase {
	case "Succeeded":
		return JobSucceeded, ""
	case "Failed", "Error":
		return JobFailed, "its phase is " + phase
	}
	return JobRunning, ""
}
