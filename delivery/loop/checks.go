package loop

import (
	"context"
	"fmt"
	"time"

	"github.com/settle/settle/delivery"
	"github.com/settle/settle/health"
)

// runChecks makes the reads of each check, and runs it. What is seen to be wrong comes before what
// could not be seen, so that a check that cannot run hides no failure.
func runChecks(ctx context.Context, suite *health.Suite, cluster Cluster, monitoring Monitoring, now time.Time) health.Report {
	known, all := health.Merge(), health.Merge()
	lists := map[delivery.List]delivery.Listed{}
	for _, check := range suite.Checks() {
		query, snapshot := check.Query(), health.Snapshot{Now: now, Metrics: map[string]float64{}}
		if list := delivery.ListOf(query); list.Kind.Kind != "" {
			if _, asked := lists[list]; !asked {
				lists[list] = cluster.List(ctx, list)
			}
			snapshot.Objects, snapshot.Err = lists[list].Objects, lists[list].Err
		}
		for i := 0; i < len(query.MetricQueries) && snapshot.Err == nil; i++ {
			metric := query.MetricQueries[i]
			if snapshot.Metrics[metric.Name], snapshot.Err = monitoring.Value(ctx, metric.Query); snapshot.Err != nil {
				snapshot.Err = fmt.Errorf("metric %q: %w", metric.Name, snapshot.Err)
			}
		}
		report := check.Evaluate(ctx, snapshot)
		if all = health.Merge(all, report); report.Status != health.Unknown {
			known = health.Merge(known, report)
		}
	}
	if known.Status != health.Healthy {
		return known
	}
	return all
}
