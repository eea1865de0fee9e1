package adapter

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/delivery/loop"
	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/health"
)

// Assessment describes a change that someone else has made, such as a remediation.
type Assessment struct {
	// Cluster has the objects. It need not be a source of events.
	Cluster *Cluster
	// Target is the object that was changed.
	Target prune.Ref
	// GitOps, if set, is the Argo CD Application, or the Flux Kustomization or HelmRelease, that applies the change.
	GitOps prune.Ref
	// Goal says how to tell that the change has landed: by the revision that GitOps is to apply, or
	// without GitOps by the generation of Target. With none, the policy's delays stand in for that.
	Goal delay.Goal
	// Change names the change, and says when it was made. By default the owner is about one
	// change, which was made when the owner was first reconciled. Its Target is worked out for you.
	Change assessment.Change

	// Policy says how long to wait, and what it takes to pass.
	Policy assessment.Policy
	// PolicyPath, such as "spec.assessment", starts the field paths in errors about Policy.
	PolicyPath string
	// Diff names the fields of Target that may change without ending the assessment, such as
	// the replicas that an autoscaler sets.
	Diff diff.Policy
	// State and Conditions point into the owner's status.
	State      *assessment.State
	Conditions *[]metav1.Condition

	// Checks, Prometheus and Match are as in a [Delivery].
	Checks     *health.Suite
	Prometheus *Prometheus
	Match      map[string]string
}

// Assess waits for a change to land and to settle, judges the target's health, alerts and metrics,
// and stores the verdict. It ends without one if the target is changed again. It writes nothing
// but the owner's status, and reads nothing once it has a verdict.
func (c *Controller) Assess(ctx context.Context, owner client.Object, job Assessment) (reconcile.Result, error) {
	if job.Cluster == nil || job.State == nil {
		return reconcile.Result{}, errors.New("assessment: set Cluster and State")
	}
	if owner.GetDeletionTimestamp() != nil {
		return reconcile.Result{}, nil
	}
	if errs := job.validate(); len(errs) > 0 {
		return c.Refuse(ctx, owner, job.Conditions, errs.ToAggregate())
	}
	engine, err := assessment.New(job.Policy, c.options.Clock)
	differ, diffErr := diff.New(job.Diff)
	if err = errors.Join(err, diffErr); err != nil {
		return c.Refuse(ctx, owner, job.Conditions, err)
	}
	if job.Change.Revision == "" {
		job.Change.Revision = owner.GetName()
	}
	conn, key, watcher := job.Cluster.connection(), client.ObjectKeyFromObject(owner), monitoring{job.Prometheus, job.Match}
	t := ticket{key: fmt.Sprint(key, job.Target, job.Change.Revision), controller: c}
	return conn.assessments.run(ctx, conn.link, t, owner.GetResourceVersion, assessmentRun{job, owner}, func(ctx context.Context, run *assessmentRun, await func(func())) (reconcile.Result, error) {
		cluster := conn.visit(key, c.options.Manager, nil)
		cluster.previews = true
		d, err := loop.Assess(ctx, loop.Assessed{
			Engine: engine, Differ: differ, Clock: c.options.Clock, Owner: owner.GetUID(), State: *job.State, Change: job.Change,
			Target: job.Target, GitOps: job.GitOps, Goal: job.Goal, Cluster: awaited{cluster, await}, Checks: job.Checks,
			Monitoring: awaitedMonitoring{watcher, await}, HasAlerts: watcher.hasAlerts(), HasMetrics: len(job.Policy.Metrics) > 0,
		})
		return run.store(ctx, c, d, err)
	})
}

// assessmentRun is the owner of one call of Assess.
type assessmentRun struct {
	job   Assessment
	owner client.Object
}

func (r *assessmentRun) store(ctx context.Context, c *Controller, d assessment.Decision, err error) (reconcile.Result, error) {
	if err != nil && ctx.Err() == nil && !errors.As(err, new(loop.InvalidError)) {
		unread := settle.Progress{Activity: settle.Working, Reason: delivery.ReasonRetrying, Message: err.Error()}
		_ = c.persist(ctx, statusWrite{obj: r.owner, conditions: r.job.Conditions, progress: []settle.Progress{unread}}) // The first error is the one to report.
	}
	if err != nil {
		return c.outcome(ctx, r.owner, r.job.Conditions, d.Next, err)
	}
	before := *r.job.State
	*r.job.State = d.State
	result, err := c.Persist(ctx, r.owner, r.job.Conditions, d.Next, d.Progress)
	if err == nil {
		c.countVerdict(before, d.State)
	}
	return result, err
}

func (job *Assessment) validate() field.ErrorList {
	errs := job.Policy.Validate(pathOf(job.PolicyPath))
	incomplete := func(ref prune.Ref) bool { return ref.APIVersion == "" || ref.Kind == "" || ref.Name == "" }
	hasGitOps, byRevision := job.GitOps != prune.Ref{}, job.Goal.Revision != "" || job.Goal.Reached != nil
	switch {
	case incomplete(job.Target):
		errs = append(errs, field.Required(field.NewPath("target"), "give the apiVersion, kind and name of the changed object"))
	case hasGitOps && incomplete(job.GitOps):
		errs = append(errs, field.Required(field.NewPath("gitOps"), "give its apiVersion, kind and name, or none of them"))
	case byRevision && !hasGitOps:
		errs = append(errs, field.Required(field.NewPath("gitOps"), "name the Application, Kustomization or HelmRelease that is to apply the goal's revision"))
	}
	if err := (monitoring{job.Prometheus, job.Match}).validate(job.Policy, pathOf(job.PolicyPath), job.Checks); err != nil {
		errs = append(errs, err)
	}
	return errs
}
