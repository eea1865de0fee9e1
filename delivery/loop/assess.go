package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/health"
)

// Assessed is one reconcile of a change that someone else has made.
type Assessed struct {
	Engine *assessment.Engine
	// Differ says which fields of Target are no part of its spec.
	Differ *diff.Differ
	Clock  settle.Clock
	Owner  types.UID
	State  assessment.State
	// Change needs no Target.
	Change assessment.Change

	// Target is the changed object. GitOps, if it has a name, is the object whose tool applies the change.
	Target, GitOps prune.Ref
	// Goal is looked for in GitOps, or without that in Target.
	Goal delay.Goal

	Cluster               Cluster
	Monitoring            Monitoring
	HasAlerts, HasMetrics bool
	Checks                *health.Suite
}

// Assess reads what is due, and steps the assessment. It writes nothing, so store the decision.
// An error is that of the context, of the first read of the target, or an [InvalidError].
func Assess(ctx context.Context, a Assessed) (assessment.Decision, error) {
	a.State.Adopt(a.Owner)
	snapshot := assessment.Snapshot{Owner: a.Owner, Change: a.Change, Sources: assessment.Sources{
		Evidence: a.Goal.Revision != "" || a.Goal.Reached != nil || a.Goal.Generation > 0,
		// A Secret has no fingerprint without a key, since one could be used to test guesses.
		Spec:   a.Target.Kind != "Secret",
		Health: true, Alerts: a.HasAlerts, Metrics: a.HasMetrics,
	}}
	if a.State.Revision != a.Change.Revision || a.State.Attempt != a.Change.Attempt {
		// The delays are stored by the first step, and the target's marks may show a GitOps tool.
		target := a.read(ctx, a.Target)
		if target.Err != nil {
			return assessment.Decision{}, fmt.Errorf("read %s: %w", a.Target, target.Err)
		}
		_, managed := delay.ManagerOf(target.Object)
		snapshot.Change.Target = delay.Target{Group: schema.FromAPIVersionAndKind(a.Target.APIVersion, "").Group, GitOps: managed || a.GitOps.Name != ""}
	}
	// The evidence comes first, since it decides what else is due.
	if a.Engine.Wants(a.State, snapshot).Evidence {
		snapshot.Evidence = a.evidence(ctx)
	}
	want := a.Engine.Wants(a.State, snapshot)
	if want.Spec || want.Health {
		target := a.read(ctx, a.Target)
		if want.Spec {
			snapshot.Spec = a.specOf(target)
		}
		if want.Health {
			snapshot.Health = a.healthOf(ctx, target, want)
		}
	}
	if want.Alerts {
		snapshot.Alerts = a.Monitoring.Alerts(ctx)
	}
	if want.Metrics {
		snapshot.Metrics = a.Engine.ScoreAnswers(want, a.Monitoring.Metrics(ctx, a.Engine.Queries(want)))
	}
	if err := ctx.Err(); err != nil {
		return assessment.Decision{}, err
	}
	d, err := a.Engine.Step(a.State, snapshot)
	if err != nil {
		return d, InvalidError{err}
	}
	if d.Progress.Reason == assessment.ReasonTargetGone {
		d.Progress.Message = a.Target.String() + ": " + d.Progress.Message
	}
	return d, nil
}

// evidence leaves it to the timer only if the target itself has no way to tell. Otherwise a
// mistake in the name of the GitOps object would pass a commit that was never applied.
func (a *Assessed) evidence(ctx context.Context) delay.Evidence {
	source := a.read(ctx, cmp.Or(a.GitOps, a.Target))
	evidence := delay.EvidenceFrom(source.Object, a.Goal)
	switch {
	case source.Err != nil:
		return delay.Evidence{Status: delay.Pending, Message: fmt.Sprintf("read %s: %v", source.Ref, source.Err)}
	case a.GitOps.Name == "" || evidence.Status != delay.Unknown:
		return evidence
	case source.Object == nil:
		evidence.Message = a.GitOps.String() + " does not exist"
	}
	return delay.Evidence{Status: delay.Pending, Message: evidence.Message}
}

func (a *Assessed) read(ctx context.Context, ref prune.Ref) delivery.Read {
	reads, _ := a.Cluster.Read(ctx, []prune.Ref{ref})
	return reads[0]
}

// specOf leaves the fingerprint empty if there is none, which counts as a read that failed.
func (a *Assessed) specOf(target delivery.Read) *assessment.Spec {
	if target.Object == nil {
		return &assessment.Spec{Gone: target.Err == nil}
	}
	fingerprint, _ := a.Differ.Fingerprint(diff.Subject{Object: target.Object})
	return &assessment.Spec{Fingerprint: fingerprint}
}

func (a *Assessed) healthOf(ctx context.Context, target delivery.Read, want assessment.Want) assessment.Reading {
	if target.Object == nil {
		return assessment.Unreadable(cmp.Or(target.Err, errors.New(a.Target.String()+" does not exist")))
	}
	list := func(query health.Query) []runtime.Object { return a.Cluster.List(ctx, delivery.ListOf(query)).Objects }
	report := a.judge(ctx, target.Object, want, list)
	if report.Status == health.Healthy {
		return assessment.ScoreReport(runChecks(ctx, a.Checks, a.Cluster, a.Monitoring, a.Clock.Now(), nil))
	}
	if report.Status == health.Progressing || report.Status == health.Degraded {
		if cause := health.Cause(target.Object, list); cause != "" {
			report.Message = a.Target.String() + ": " + cause
		}
	}
	return assessment.ScoreReport(report)
}

func (a *Assessed) judge(ctx context.Context, obj *unstructured.Unstructured, want assessment.Want, list func(health.Query) []runtime.Object) health.Report {
	snapshot := health.Snapshot{Objects: []runtime.Object{obj}, Now: a.Clock.Now(), ChangedAt: want.ChangedAt}
	if query, needed := health.RelatedTo(obj); needed {
		snapshot.Related = list(query)
	}
	report := health.Evaluate(ctx, nil, snapshot)
	if kind := obj.GroupVersionKind(); report.Status == health.Unknown {
		snapshot.Reporting = map[schema.GroupKind]health.Reporting{kind.GroupKind(): a.Cluster.Reporting(ctx, kind)}
		report = health.Evaluate(ctx, nil, snapshot)
	}
	return report
}
