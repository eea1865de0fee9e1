package loop

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/settle/settle/delivery"
	"github.com/settle/settle/delivery/internal/worst"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/object"
)

// runChecks makes the reads of each check, runs it, and merges the reports.
func runChecks(ctx context.Context, suite *health.Suite, cluster Cluster, monitoring Monitoring, now time.Time, unchecked []prune.Ref) health.Report {
	var reports []health.Report
	lists := map[delivery.List]delivery.Listed{}
	for _, check := range suite.Checks() {
		query, snapshot := check.Query(), health.Snapshot{Now: now, Metrics: map[string]float64{}}
		if list := delivery.ListOf(query); list.Kind.Kind != "" {
			if _, asked := lists[list]; !asked {
				listed := cluster.List(ctx, list)
				listed.Objects = slices.DeleteFunc(listed.Objects, func(obj runtime.Object) bool { return goesWith(obj, unchecked) })
				lists[list] = listed
			}
			snapshot.Objects, snapshot.Err = lists[list].Objects, lists[list].Err
		}
		for i := 0; i < len(query.MetricQueries) && snapshot.Err == nil; i++ {
			metric := query.MetricQueries[i]
			if snapshot.Metrics[metric.Name], snapshot.Err = monitoring.Value(ctx, metric.Query); snapshot.Err != nil {
				snapshot.Err = fmt.Errorf("metric %q: %w", metric.Name, snapshot.Err)
			}
		}
		reports = append(reports, check.Evaluate(ctx, snapshot))
	}
	return worst.Of(reports...)
}

// goesWith reports whether an object is one of some others, belongs to one, or is a pod of one that is a Deployment.
func goesWith(obj runtime.Object, refs []prune.Ref) bool {
	metadata := object.Of(obj).Get("metadata")
	among := func(kind schema.GroupVersionKind, name string) bool {
		return slices.ContainsFunc(refs, func(ref prune.Ref) bool {
			return ref.Name == name && ref.Namespace == metadata.Get("namespace").Str() && schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind() == kind.GroupKind()
		})
	}
	for owner := range metadata.Get("ownerReferences").Items() {
		kind, name := schema.FromAPIVersionAndKind(owner.Get("apiVersion").Str(), owner.Get("kind").Str()), owner.Get("name").Str()
		deployment, hashed := strings.CutSuffix(name, "-"+metadata.Get("labels", "pod-template-hash").Str())
		if among(kind, name) || kind.Kind == "ReplicaSet" && hashed && among(kind.GroupVersion().WithKind("Deployment"), deployment) {
			return true
		}
	}
	return among(object.GVK(obj), metadata.Get("name").Str())
}

// Reports holds reports under [delivery.Needs.ChecksKey], from one reconcile to the next. It may forget them after a minute.
type Reports interface {
	Load(key string) (_ health.Report, found bool)
	Store(key string, report health.Report)
}

// check runs the checks, unless they have just been run and did not pass.
func (r *run) check(ctx context.Context, needs delivery.Needs) health.Report {
	if r.Failed != nil {
		if report, found := r.Failed.Load(needs.ChecksKey); found {
			return report
		}
	}
	report := runChecks(ctx, r.Checks, r.Cluster, r.Monitoring, r.Clock.Now(), needs.Unchecked)
	if r.Failed != nil && report.Status != health.Healthy && ctx.Err() == nil {
		r.Failed.Store(needs.ChecksKey, health.Report{Status: report.Status, Message: report.Message})
	}
	return report
}
