package delivery

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/text"
)

const (
	// causeInterval is how often the pods of an unhealthy workload are read.
	causeInterval = 5 * time.Second
	// mostSuspects is for how many workloads that is done.
	mostSuspects = 3
)

// A cause is why a workload is not healthy, as [health.Cause] gives it.
type cause struct {
	of     *item
	phrase string
	// sought says that pods were read which may yet change. No event tells when they do.
	sought bool
}

func (c cause) String() string {
	if c.of == nil {
		return ""
	}
	return text.Message(c.of.ref.String() + ": " + c.phrase)
}

// findCause returns the first cause among the unhealthy workloads, of which it tries the failed ones first.
func (f *facts) findCause() (found cause, err error) {
	var suspects []*item
	for _, status := range []health.Status{health.Degraded, health.Progressing} {
		for _, it := range f.items {
			if it.health.Status == status && it.live != nil && !it.pending && !it.job.outdated {
				suspects = append(suspects, it)
			}
		}
	}
	l, read := lister{inputs: f.inputs}, 0
	mayChange := slices.ContainsFunc(suspects, func(it *item) bool { return it.job.run.Outcome != JobFailed })
	for _, it := range suspects {
		asked, maxAge := false, causeInterval
		if it.health.Status == health.Degraded && f.stored.Assessment.Verdict == "" && f.stored.Course.Failure == "" {
			maxAge = time.Second // The verdict that is about to come keeps its message.
		}
		phrase := health.Cause(it.live, func(query health.Query) []runtime.Object {
			if asked = true; l.needs.Any() {
				return nil // What to ask next depends on the answer.
			}
			return l.list(query, maxAge)
		})
		if phrase != "" {
			return cause{it, phrase, l.saw && mayChange}, l.needs.orNil()
		}
		if asked {
			read++
		}
		if read == mostSuspects || l.needs.Any() {
			break
		}
	}
	return cause{sought: l.saw && mayChange}, l.needs.orNil()
}

// explain puts the cause in the health of its workload, and in that of the target unless something else is worse.
func (f *facts) explain(report health.Report) health.Report {
	it := f.cause.of
	switch {
	case it == nil:
		return report
	case it.job.run.Outcome == JobFailed:
		it.health.Message = f.jobFailure(it)
	case it.health.Status == health.Degraded:
		it.health.Message = text.Message(f.cause.String() + "; " + strings.TrimPrefix(it.health.Message, it.ref.String()+": "))
	default:
		it.health.Message = f.cause.String()
	}
	if report.Status == it.health.Status && !it.isHook() || it.job.run.Outcome == JobFailed && it.phase.stage != stageAside {
		report.Message = it.health.Message
	}
	return report
}

// causeNote asks for the next look at the pods.
func (f *facts) causeNote() note {
	if !f.cause.sought {
		return note{}
	}
	return noteOf(f.nextSlot(causeInterval))
}

// freshened returns the progress of an assessment with what is known of the target now. Its own
// message is that of its last look, or of its verdict.
func (f *facts) freshened(d assessment.Decision, evidence delay.Evidence, seen health.Report) settle.Progress {
	progress, waits := d.Progress, []string{assessment.ReasonStabilizing, assessment.ReasonWaitingForHealth, assessment.ReasonWaitingForData}
	failed := d.State.Verdict != "" && d.State.Verdict != assessment.Effective
	switch cause := f.storedCause(); {
	case progress.Reason == assessment.ReasonWaitingForPropagation && f.any((*item).isArriving):
		progress.Message = "the change has not landed: " + evidence.Message
	case failed && seen.Status == health.Healthy && d.State.Readings.Health.Finding == assessment.Bad:
		progress.Message = "it is healthy now, but failed before: " + progress.Message
	case failed && !strings.Contains(progress.Message, cause):
		progress.Message = cause + "; when it failed: " + progress.Message
	case seen.Status == health.Healthy:
	case f.cause.of != nil && slices.Contains(waits, progress.Reason), progress.Reason == assessment.ReasonWaitingForHealth:
		progress.Message = seen.Message
	}
	return progress
}
