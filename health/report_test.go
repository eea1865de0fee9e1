package health_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/text"
)

func verdict(r health.Report) health.Result {
	return health.Result{Status: r.Status, Message: r.Message}
}

func TestStatusesRankFromHealthyToUnknown(t *testing.T) {
	merged := func(a, b health.Status) health.Status {
		return health.Merge(health.Report{Status: a}, health.Report{Status: b}).Status
	}
	ranked := []health.Status{health.Healthy, health.Suspended, health.Progressing, health.Missing, health.Degraded, health.Unknown}
	for i, a := range ranked {
		for j, b := range ranked {
			if a.WorseThan(b) != (i > j) || merged(a, b) != ranked[max(i, j)] {
				t.Errorf("%s and %s are misranked", a, b)
			}
		}
	}
	if got := merged(health.Degraded, ""); got != health.Unknown {
		t.Errorf("an empty status counts as %s", got)
	}
}

func TestReportBlamesTheWorstObjectsInAnyOrder(t *testing.T) {
	objects := []runtime.Object{
		parse(t, "v1 PersistentVolumeClaim", "metadata: {name: b, namespace: shop}, status: {phase: Lost}"),
		parse(t, "batch/v1 Job", "metadata: {name: migrate}"),
		parse(t, "v1 PersistentVolumeClaim", "metadata: {name: a, namespace: shop}, status: {phase: Lost}"),
	}
	report := health.Evaluate(t.Context(), nil, health.Snapshot{Objects: objects})
	want := []health.ObjectResult{
		{Kind: "PersistentVolumeClaim", Namespace: "shop", Name: "b", Status: health.Degraded, Message: "phase is Lost"},
		{Kind: "PersistentVolumeClaim", Namespace: "shop", Name: "a", Status: health.Degraded, Message: "phase is Lost"},
	}
	if diff := cmp.Diff(want, report.Blamed()); diff != "" || report.Objects[1].Name != "migrate" {
		t.Errorf("%+v\n%s", report, diff)
	}
	const message = "PersistentVolumeClaim shop/a: phase is Lost (and 1 more)"
	expect(t, verdict(report), health.Degraded, message)
	slices.Reverse(objects)
	expect(t, verdict(health.Evaluate(t.Context(), nil, health.Snapshot{Objects: objects})), health.Degraded, message)
}

func TestNoEvidenceIsNeverHealthy(t *testing.T) {
	one := []runtime.Object{parse(t, "v1 Secret", "")}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	expect(t, verdict(health.Evaluate(t.Context(), nil, health.Snapshot{})), health.Missing, "no objects")
	expect(t, verdict(health.Evaluate(t.Context(), nil, health.Snapshot{Objects: one, Err: errors.New("refused")})), health.Unknown, "refused")
	expect(t, verdict(health.Evaluate(t.Context(), always("", ""), health.Snapshot{Objects: one})), health.Unknown, "no status")
	expect(t, verdict(health.Evaluate(cancelled, nil, health.Snapshot{Objects: one})), health.Unknown, "canceled")
	expect(t, verdict(health.Merge(health.Report{Status: health.Healthy}, health.Report{})), health.Unknown, "")
}

func TestMessagesAreBounded(t *testing.T) {
	obj := parse(t, "v1 Secret", "")
	report := health.Evaluate(t.Context(), always(health.Degraded, strings.Repeat("é", 50000)), health.Snapshot{Objects: []runtime.Object{obj, obj}})
	if len(report.Message) > text.MaxMessage || len(report.Objects[0].Message) > 32<<10 || !strings.HasSuffix(report.Message, "(and 1 more)") {
		t.Errorf("got %+v", report)
	}
}

func TestAnObjectKeepsItsRulesLongMessage(t *testing.T) {
	message := strings.Repeat("the replica on this node is behind;\n", 500)
	var registry health.Registry
	if err := registry.Register(schema.GroupKind{Kind: "Secret"}, always(health.Degraded, message)); err != nil {
		t.Fatal(err)
	}
	report := health.Evaluate(t.Context(), &registry, health.Snapshot{Objects: []runtime.Object{parse(t, "v1 Secret", "")}})
	if got := report.Objects[0].Message; got != message || len(report.Message) > text.MaxMessage {
		t.Errorf("the object's message has %d bytes of %d, and the report's %d", len(got), len(message), len(report.Message))
	}
}
