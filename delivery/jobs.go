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

// JobRun is the one run of a version of a Job's spec. It outlives the Job.
//
// +kubebuilder:object:generate=true
type JobRun struct {
	// Job is the Job's namespace/name.
	// +required
	Job string `json:"job"`

	// Spec is a hash of the spec.
	// +required
	Spec string `json:"spec"`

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

// mark is the annotation [marks.Run] of the Job that makes this run.
func (r JobRun) mark() string { return r.Spec + "/" + strconv.Itoa(int(r.Retries)) }

const ttlField = "ttlSecondsAfterFinished"

// adjustable are the fields of a Job's spec that say how it runs, and not what. A change to
// them makes no new version.
var adjustable = []string{ttlField, "suspend", "parallelism"}

func newRun(d desired) JobRun {
	spec, _ := d.object.Object["spec"].(map[string]any)
	spec = maps.Clone(spec)
	maps.DeleteFunc(spec, func(name string, _ any) bool { return slices.Contains(adjustable, name) })
	sum, _ := hashOf(spec) // The whole object has a hash.
	return JobRun{Job: d.ref.Namespace + "/" + d.ref.Name, Spec: sum}
}

// jobFacts are the facts about an item that is a Job.
type jobFacts struct {
	run JobRun
	// gone says that the run has ended, and that its Job is no longer there.
	gone bool
	// outdated says that the live Job is of another run, and must make way.
	outdated bool
}

// retries reports whether a person has asked for a failed run to be made again: with the manual
// trigger of a lone target, or by a retry of the rollout.
func (in *inputs) retries(run JobRun) bool {
	if run.Outcome != JobFailed {
		return false
	}
	if was := in.stored.Assessment; !in.lone() {
		return was.Revision == in.Assignment.Revision && was.Attempt != in.Assignment.Attempt
	}
	return in.DriftToken != "" && digest([]byte(in.DriftToken)) != run.Token
}

func (f *facts) jobFactsOf(it *item, earlier []item) jobFacts {
	run := newRun(it.desired)
	i := slices.IndexFunc(f.stored.Jobs, func(was JobRun) bool { return was.Job == run.Job && was.Spec == run.Spec })
	switch {
	case i < 0:
	case namespaceIsGone(it, earlier): // What the Job made has gone with it.
	case f.retries(f.stored.Jobs[i]):
		run.Retries = oneMore(f.stored.Jobs[i].Retries)
	default:
		run = f.stored.Jobs[i]
	}
	if it.obstacle != nil {
		return jobFacts{run: run}
	}

	shown := cmp.Or(it.live, f.reads[it.ref].Last)
	mark := annotationOf(shown, marks.Run)
	// A Job that we have yet to write is this run if it has its spec.
	unmarked := shown != nil && mark == "" && (run.Outcome != "" || it.live != nil && run.Retries == 0 && !slices.ContainsFunc(it.changes, changesSpec))
	isRun := mark == run.mark() || unmarked
	switch {
	case run.ended():
	case isRun:
		if run.Outcome, run.Message = outcomeOf(shown); it.live == nil && !run.ended() {
			run.Outcome = "" // Someone has deleted it before its end, so it is made again.
		}
	case it.live == nil && run.Outcome == JobRunning:
		run.Outcome, run.Message = JobFailed, "it was deleted, and nobody saw how it ended"
	}
	if run.Outcome == JobFailed && run.Token == "" {
		run.Token = digest([]byte(f.DriftToken))
	}
	there := it.live != nil && isRun && it.live.GetDeletionTimestamp() == nil
	return jobFacts{run: run, gone: run.ended() && !there, outdated: !run.ended() && it.live != nil && !isRun}
}

func namespaceIsGone(it *item, earlier []item) bool {
	for i := 0; i < len(earlier) && rankOf(earlier[i].ref) == rankContainer; i++ {
		if namespace := &earlier[i]; is(namespace.ref, "Namespace") && namespace.ref.Name == it.ref.Namespace {
			return namespace.live == nil && namespace.obstacle == nil && it.live == nil
		}
	}
	return false
}

func changesSpec(c diff.Change) bool {
	name, inSpec := strings.CutPrefix(c.Path, "/spec/")
	return inSpec && !slices.Contains(adjustable, name)
}

func outcomeOf(job *unstructured.Unstructured) (JobOutcome, string) {
	switch failed := object.Of(job).Condition("Failed"); {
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
	if f.lone() {
		cure = "change it, or give the annotation " + drift.AnnotationToken + " a new value"
	}
	return text.Message(it.ref.String() + " failed (" + cmp.Or(it.job.run.Message, "no reason given") + "); to run it again, " + cure)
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

// lacksTTL reports whether a Job has ended, and has yet to get its TTL.
func (it *item) lacksTTL() bool {
	return it.job.run.ended() && !it.job.gone && it.live != nil && ttlOf(it.object) != nil && ttlOf(it.live) == nil
}

func (f *facts) runs() (runs []JobRun) {
	for i := range f.items {
		if run := f.items[i].job.run; run.Job != "" {
			runs = append(runs, run)
		}
	}
	// A Job that waits for a turn keeps its last run, in case it is changed back.
	for _, was := range f.stored.Jobs {
		if f.turn.changed && !slices.ContainsFunc(runs, func(run JobRun) bool { return run.Job == was.Job }) {
			runs = append(runs, was)
		}
	}
	return runs
}
