package adapter

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/delivery/loop"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/health"
)

// awaited is a cluster whose calls may park the loop that makes them.
type awaited struct {
	cluster loop.Cluster
	await   func(call func())
}

func (a awaited) Read(ctx context.Context, refs []prune.Ref) (reads []delivery.Read, watched bool) {
	a.await(func() { reads, watched = a.cluster.Read(ctx, refs) })
	return reads, watched
}

func (a awaited) Ping(ctx context.Context) (err error) {
	a.await(func() { err = a.cluster.Ping(ctx) })
	return err
}

func (a awaited) Write(ctx context.Context, writes []delivery.Write) (answers []delivery.Read) {
	a.await(func() { answers = a.cluster.Write(ctx, writes) })
	return answers
}

func (a awaited) List(ctx context.Context, list delivery.List) (listed delivery.Listed) {
	a.await(func() { listed = a.cluster.List(ctx, list) })
	return listed
}

func (a awaited) Contents(ctx context.Context, container prune.Ref) (listing prune.Listing) {
	a.await(func() { listing = a.cluster.Contents(ctx, container) })
	return listing
}

func (a awaited) Reporting(ctx context.Context, kind schema.GroupVersionKind) (reporting health.Reporting) {
	a.await(func() { reporting = a.cluster.Reporting(ctx, kind) })
	return reporting
}

// awaitedMonitoring does the same for a Prometheus. One that hangs counts against the cluster that it reports on.
type awaitedMonitoring struct {
	monitoring loop.Monitoring
	await      func(call func())
}

func (a awaitedMonitoring) Alerts(ctx context.Context) (reading assessment.Reading) {
	a.await(func() { reading = a.monitoring.Alerts(ctx) })
	return reading
}

func (a awaitedMonitoring) Metrics(ctx context.Context, queries []assessment.Query) (answers []assessment.Answer) {
	a.await(func() { answers = a.monitoring.Metrics(ctx, queries) })
	return answers
}

func (a awaitedMonitoring) Value(ctx context.Context, query string) (value float64, err error) {
	a.await(func() { value, err = a.monitoring.Value(ctx, query) })
	return value, err
}
