package delivery

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/settle/settle/delivery/internal/worst"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/text"
)

// judgeHealth judges the target, and finds out why it is not healthy.
func (f *facts) judgeHealth() (report health.Report, err error) {
	if report, err = f.judgeObjects(); err != nil {
		return report, err
	}
	if f.cause, err = f.findCause(); err != nil {
		return report, err
	}
	return f.withChecks(f.explain(report))
}

// judgeObjects judges the live objects, and accounts for the others.
func (f *facts) judgeObjects() (health.Report, error) {
	var reports []health.Report
	var present []*item
	for _, it := range f.items {
		switch {
		case it.neverWritten, it.isHook() && (it.job.run.Outcome != JobFailed || it.phase.stage == stageAside):
		case it.job.run.Outcome == JobFailed:
			reports = append(reports, health.Report{Status: health.Degraded, Message: f.jobFailure(it)})
		case it.obstacle != nil:
			reports = append(reports, health.Report{Status: health.Unknown, Message: it.obstacle.message})
		case it.job.gone:
		case it.live == nil:
			reports = append(reports, health.Report{Status: health.Missing, Message: it.ref.String() + " is missing"})
		case f.isRechecked(it):
		default:
			present = append(present, it)
		}
	}
	if len(present) == 0 {
		f.judgeEach(health.Snapshot{}, health.Report{}, len(reports) > 0)
		return worst.Of(reports...), nil
	}

	snapshot := health.Snapshot{Objects: make([]runtime.Object, len(present)), Now: f.now, ChangedAt: f.changedAt(), Reporting: map[schema.GroupKind]health.Reporting{}}
	var unknown []schema.GroupVersionKind
	l, listed := lister{inputs: f.inputs}, false
	for i, it := range present {
		snapshot.Objects[i] = it.live
		if !listed && is(it.ref, "PersistentVolumeClaim") {
			var query health.Query
			if query, listed = health.RelatedTo(it.live); listed {
				snapshot.Related = l.list(query, time.Minute)
			}
		}
		kind := it.live.GroupVersionKind()
		if definition := definitionOf(it.ref, f.items); definition != nil && definition.live != nil {
			snapshot.Reporting[kind.GroupKind()] = reportingIn(definition.live, it.ref)
		} else if reporting, answered := f.Reads.Schemas[kind]; answered {
			snapshot.Reporting[kind.GroupKind()] = reporting
		} else if !slices.Contains(unknown, kind) {
			unknown = append(unknown, kind)
		}
	}
	var report health.Report
	if f.Health == nil {
		report = health.Evaluate(context.Background(), nil, snapshot)
	} else {
		report = f.Health(context.Background(), snapshot)
	}
	// A schema matters only for an object that says nothing.
	needs := Needs{Lists: l.needs.Lists, Schemas: slices.DeleteFunc(unknown, func(kind schema.GroupVersionKind) bool {
		return !f.HasSchemas || !slices.ContainsFunc(report.Blamed(), func(o health.ObjectResult) bool {
			return o.Status == health.Unknown && o.Group == kind.Group && o.Kind == kind.Kind
		})
	})}
	f.judgeEach(snapshot, report, len(reports) > 0 || report.Status != health.Healthy)
	return worst.Of(append(reports, report)...), needs.orNil()
}

// judgeEach gives each item its own health, if a phase may have to wait for it or a cause is to be
// found. The built-in rules judge those of which the caller's report says nothing.
func (f *facts) judgeEach(snapshot health.Snapshot, report health.Report, unhealthy bool) {
	if !unhealthy && !f.isPhased() {
		return
	}
	results := map[health.ObjectResult]health.Result{}
	add := func(report health.Report) {
		own := map[health.ObjectResult]health.Result{}
		for _, o := range report.Objects {
			name := health.ObjectResult{Group: o.Group, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}
			if old, twice := own[name]; !twice || o.Status.WorseThan(old.Status) {
				own[name] = health.Result{Status: o.Status, Message: cmp.Or(o.Message, string(o.Status))}
			}
		}
		maps.Copy(results, own)
	}
	if f.Health != nil {
		add(health.Evaluate(context.Background(), nil, snapshot))
	}
	add(report)
	for _, it := range f.items {
		result, judged := results[health.ObjectResult{Group: groupOf(it.ref), Kind: it.ref.Kind, Namespace: it.ref.Namespace, Name: it.ref.Name}]
		switch outcome := it.job.run.Outcome; {
		case outcome == JobFailed && (!it.isHook() || it.job.due):
			it.health = health.Result{Status: health.Degraded, Message: f.jobFailure(it)}
		case outcome == JobRunning:
			it.health = health.Result{Status: health.Progressing, Message: it.ref.String() + " is running"}
		case it.isArriving():
			it.health = health.Result{Status: health.Progressing, Message: it.arrival.Message}
		case judged && outcome == "":
			it.health = health.Result{Status: result.Status, Message: text.Message(it.ref.String() + ": " + result.Message)}
		default:
			it.health = health.Result{Status: health.Healthy} // One that is absent is pending.
		}
	}
}
