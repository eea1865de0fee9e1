package delivery

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/drift"
	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/marks"
	"github.com/settle/settle/internal/object"
	"github.com/settle/settle/internal/text"
)

// mostJobs keeps the runs within what a status can hold beside the inventory.
const mostJobs = 1000

// JobOutcome is how far a run of a Job has come. It is empty until the Job is seen to exist.
//
// +kubebuilder:validation:Enum=Running;Succeeded;Failed
type JobOutcome string

// The outcomes of a run.
const (
	JobRunning   JobOutcome = "Running"
	JobSucceeded JobOutcome = "Succeeded"
	JobFailed    JobOutcome = "Failed"
)

// JobRun is the one run of a version of a Job's spec, or of a hook at one moment. It outlives the Job.
//
// +kubebuilder:object:generate=true
type JobRun struct {
	// Job is the Job's namespace/name. For a hook of another kind, that kind comes first.
	// +required
	Job string `json:"job"`

	// Spec is a hash of the spec.
	// +required
	Spec string `json:"spec"`

	// Moment says when a hook runs, and for which change.
	// +optional
	Moment string `json:"moment,omitempty"`

	// Retries counts the times that a person had this spec run again after it failed.
	// +optional
	Retries int32 `json:"retries,omitempty"`

	// Outcome is how far the run has come.
	// +optional
	Outcome JobOutcome `json:"outcome,omitempty"`

	// Message says why it failed.
	// +optional
	Message string `json:"message,omitempty"`

	// Token is a hash of the manual trigger as it was when the run failed.
	// +optional
	Token string `json:"token,omitempty"`
}

func (r JobRun) ended() bool { return r.Outcome == JobSucceeded || r.Outcome == JobFailed }

// next returns the run that makes this one again.
func (r JobRun) next() JobRun {
	return JobRun{Job: r.Job, Spec: r.Spec, Moment: r.Moment, Retries: oneMore(r.Retries)}
}

// mark is the annotation [marks.Run] of the Job that makes this run.
func (r JobRun) mark() string {
	return strings.TrimSuffix(r.Spec+"/"+strconv.Itoa(int(r.Retries))+"/"+r.Moment, "/")
}

const ttlField = "ttlSecondsAfterFinished"

// adjustable are the fields of a Job's spec that say how it runs, and not what. A change to
// them makes no new version.
var adjustable = []string{ttlField, "suspend", "parallelism"}

func newRun(d desired) JobRun {
	name := d.ref.Namespace + "/" + d.ref.Name
	if !is(d.ref, "Job") {
		name = identityOf(d.ref)
	}
	switch {
	case d.createOnly, is(d.ref, "Secret"):
		return JobRun{Job: name, Spec: "any"}
	case !is(d.ref, "Job"):
		return JobRun{Job: name, Spec: d.digest}
	}
	spec, _ := d.object.Object["spec"].(map[string]any)
	spec = maps.Clone(spec)
	maps.DeleteFunc(spec, func(name string, _ any) bool { return slices.Contains(adjustable, name) })
	sum, _ := hashOf(spec) // The whole object has a hash.
	return JobRun{Job: name, Spec: sum}
}

// jobFacts are the facts about an item that is a Job or a hook.
type jobFacts struct {
	// run is the one that counts now, and all are those to store.
	run JobRun
	all []JobRun
	// due says that a hook's run has yet to succeed.
	due bool
	// gone says that the run has ended, and that its Job is no longer there.
	gone bool
	// outdated says that the live Job is of another run, and must make way.
	outdated bool
	// stillRuns says that it is the last run of the same hook, and is given time to end.
	stillRuns bool
}

// retries reports whether a person has asked for a failed run to be made again: with the manual
// trigger of a lone target, or by a retry of the rollout.
func (in *inputs) retries(run JobRun) bool {
	if run.Outcome != JobFailed || run.isForFailure() {
		return false
	}
	if was := in.stored.Assessment; !in.lone() && !in.tearsDown() {
		return was.Revision == in.Assignment.Revision && was.Attempt != in.Assignment.Attempt
	}
	return in.DriftToken != "" && digest([]byte(in.DriftToken)) != run.Token
}

func (f *facts) jobFactsOf(it *item, earlier []*item) jobFacts {
	run := newRun(it.desired)
	i := slices.IndexFunc(f.stored.Jobs, func(was JobRun) bool { return was.Job == run.Job && was.Spec == run.Spec && was.Moment == "" })
	// What a Job made has gone with its Namespace.
	if i >= 0 && (it.live != nil || !namespaceOf(it.ref, earlier).isAbsent()) {
		run = f.resumed(f.stored.Jobs[i])
	}
	facts := f.followRun(it, run)
	facts.all = []JobRun{facts.run}
	return facts
}

// resumed returns a stored run, or the next one if a person has asked for it to be made again.
func (f *facts) resumed(run JobRun) JobRun {
	if f.retries(run) {
		return run.next()
	}
	return run
}

// followRun brings a run up to date with the live object.
func (f *facts) followRun(it *item, run JobRun) jobFacts {
	if it.obstacle != nil {
		return jobFacts{run: run}
	}
	shown := cmp.Or(it.live, f.reads[it.ref].Last)
	mark := annotationOf(shown, marks.Run)
	// A Job that we have yet to write is this run if it has its spec.
	unmarked := shown != nil && mark == "" && !it.isHook() && (run.Outcome != "" || it.live != nil && run.Retries == 0 && !slices.ContainsFunc(it.changes, changesSpec))
	isRun := mark == run.mark() && !f.isRemnant(shown, run) || unmarked || f.serves(it, run)
	switch {
	case run.ended():
	case isRun:
		if run.Outcome, run.Message = outcomeOf(it.ref, shown); it.live == nil && !run.ended() {
			run.Outcome = "" // Someone has deleted it before its end, so it is made again.
		}
	case run.Outcome == JobRunning && (it.live == nil || it.isHook()):
		run.Outcome, run.Message = JobFailed, "it was deleted, and nobody saw how it ended"
	}
	if run.Outcome == JobFailed && run.Token == "" {
		run.Token = digest([]byte(f.DriftToken))
	}
	there := it.live != nil && isRun && it.live.GetDeletionTimestamp() == nil
	facts := jobFacts{run: run, gone: run.ended() && !there, outdated: !run.ended() && it.live != nil && !isRun && isRunnable(it.ref)}
	if facts.outdated && it.isHook() && strings.HasPrefix(mark, run.Spec+"/") {
		outcome, _ := outcomeOf(it.ref, it.live)
		facts.stillRuns = outcome == JobRunning && f.now.Before(it.live.GetCreationTimestamp().Add(f.patience()))
	}
	return facts
}

func changesSpec(c diff.Change) bool {
	name, inSpec := strings.CutPrefix(c.Path, "/spec/")
	return inSpec && !slices.Contains(adjustable, name)
}

func outcomeOf(ref prune.Ref, job *unstructured.Unstructured) (JobOutcome, string) {
	switch failed := object.Of(job).Condition("Failed"); {
	case !isRunnable(ref):
		return JobSucceeded, ""
	case !is(ref, "Job"):
		return phaseOutcomeOf(job)
	case failed.Get("status").Str() == "True":
		return JobFailed, text.Clip(strings.Trim(failed.Get("reason").Str()+": "+failed.Get("message").Str(), ": "), 200)
	case object.Of(job).Condition("Complete").Get("status").Str() == "True":
		return JobSucceeded, ""
	}
	return JobRunning, ""
}

// jobFailure says that a Job has failed, and how to run it again.
func (f *facts) jobFailure(it *item) string {
	cure := "change it, or retry the rollout"
	if f.lone() || f.tearsDown() {
		cure = "change it, or give the annotation " + drift.AnnotationToken + " a new value"
	}
	why := cmp.Or(it.job.run.Message, "no reason given")
	if f.cause.of == it {
		why = f.cause.phrase + "; " + why
	}
	return text.Message(it.ref.String() + " failed (" + why + "); to run it again, " + cure)
}

// withoutTTL returns a Job that the cluster will not remove. It gets its TTL only once its
// outcome is stored, so that none is lost while the controller is down.
func withoutTTL(job *unstructured.Unstructured) *unstructured.Unstructured {
	if ttlOf(job) == nil {
		return job
	}
	job = job.DeepCopy()
	unstructured.RemoveNestedField(job.Object, "spec", ttlField)
	return job
}

func ttlOf(job *unstructured.Unstructured) any {
	ttl, _, _ := unstructured.NestedFieldNoCopy(job.Object, "spec", ttlField)
	return ttl
}

// lacksTTL reports whether a Job has ended, and has yet to get its TTL. One of an older spec cannot be given it.
func (it *item) lacksTTL() bool {
	return is(it.ref, "Job") && it.job.run.ended() && !it.job.gone && it.live != nil && ttlOf(it.object) != nil && ttlOf(it.live) == nil &&
		it.job.run.Spec == newRun(it.desired).Spec
}

// runs returns [State.Jobs].
func (f *facts) runs(landed bool) (runs []JobRun) {
	for _, it := range f.items {
		runs = append(runs, it.job.all...)
	}
	// A Job keeps its last run until the change has replaced that, in case it is changed back.
	current := runs[:len(runs):len(runs)]
	for _, was := range f.stored.Jobs {
		i := slices.IndexFunc(current, func(run JobRun) bool { return run.Job == was.Job })
		unreplaced := was.Moment == "" && was.Outcome == JobSucceeded && !landed && len(runs) < mostJobs &&
			(i < 0 || current[i].Outcome == "" && current[i].Spec != was.Spec)
		if f.turn.changed && i < 0 || unreplaced {
			runs = append(runs, was)
		}
	}
	return runs
}
