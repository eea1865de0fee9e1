package health_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/settle/settle/health"
)

// reported turns "Accepted=False/Invalid" into a list of conditions about generation 2.
func reported(all ...string) string {
	for i, c := range all {
		name, rest, _ := strings.Cut(c, "=")
		status, reason, _ := strings.Cut(rest, "/")
		all[i] = fmt.Sprintf("{type: %s, status: %q, reason: %q, observedGeneration: 2}", name, status, reason)
	}
	return "conditions: [" + strings.Join(all, ", ") + "]"
}

func TestTheGatewayAPIAndGitOpsToolsAreReadInTheirOwnWords(t *testing.T) {
	const (
		gateway, route = "gateway.networking.k8s.io/v1 Gateway", "gateway.networking.k8s.io/v1 HTTPRoute"
		argo, flux     = "argoproj.io/v1alpha1 Application", "kustomize.toolkit.fluxcd.io/v1 Kustomization"
	)
	parent := func(name string, all ...string) string {
		return "{parentRef: {name: " + name + "}, " + reported(all...) + "}"
	}
	working := reported("Accepted=True", "Programmed=True")
	for _, c := range []struct {
		kind, status string
		want         health.Status
	}{
		{gateway, working, health.Healthy},
		{gateway, strings.ReplaceAll(working, "observedGeneration: 2", "observedGeneration: 1"), health.Progressing},
		{gateway, reported("Accepted=True"), health.Progressing},
		{gateway, reported("Accepted=True", "Programmed=False/AddressNotAssigned"), health.Progressing},
		{gateway, reported("Accepted=False/UnsupportedAddress"), health.Degraded},
		{gateway, working + ", listeners: [{name: tls, " + reported("ResolvedRefs=False/InvalidCertificateRef") + "}]", health.Progressing},
		{gateway, working + ", listeners: [{name: tls, " + reported("Conflicted=True") + "}]", health.Degraded},
		{route, "", health.Progressing},
		{route, "parents: [" + parent("front", "Accepted=True", "ResolvedRefs=True") + ", " + parent("dropped", "Accepted=False") + "]", health.Healthy},
		{route, "parents: [" + parent("dropped", "Accepted=True") + "]", health.Progressing},
		{route, "parents: [" + parent("front", "Accepted=True", "ResolvedRefs=False/BackendNotFound") + "]", health.Progressing},
		{route, "parents: [" + parent("front", "Accepted=False/NotAllowedByListeners") + "]", health.Degraded},
		{"gateway.networking.k8s.io/v1 GatewayClass", reported("Accepted=Unknown/Pending"), health.Progressing},
		{"gateway.networking.k8s.io/v1 BackendTLSPolicy", "ancestors: [{" + reported("Accepted=False/Invalid") + "}]", health.Degraded},
		{"gateway.networking.k8s.io/v1beta1 ReferenceGrant", "", health.Healthy},
		{argo, "", health.Progressing},
		{argo, "health: {status: Healthy}", health.Healthy},
		{argo, "health: {status: Degraded}", health.Degraded},
		{argo, "health: {status: Novel}", health.Unknown},
		{flux, reported("Ready=True"), health.Healthy},
		{flux, reported("Reconciling=True", "Ready=False/HealthCheckFailed"), health.Degraded},
		{flux, reported("Reconciling=True", "Ready=False/ArtifactFailed"), health.Progressing},
	} {
		obj := parse(t, c.kind, "metadata: {generation: 2}, spec: {parentRefs: [{name: front}]}, status: {"+c.status+"}")
		if got := new(health.Registry).Evaluate(t.Context(), health.Input{Object: obj}); got.Status != c.want {
			t.Errorf("%s with %s: got %v, want %s", c.kind, c.status, got, c.want)
		}
	}
}

func TestAChangeIsNotBlamedForAnEarlierFailure(t *testing.T) {
	failedAt := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	for obj, afterChange := range map[runtime.Object]health.Status{
		parse(t, "batch/v1 CronJob", "status: {lastScheduleTime: '2030-01-01T12:00:00Z'}"): health.Healthy,
		parse(t, "apps/v1 Deployment", `status: {conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded,
			lastUpdateTime: '2030-01-01T12:00:00Z'}]}`): health.Progressing,
	} {
		for changedAt, want := range map[time.Time]health.Status{{}: health.Degraded, failedAt: health.Degraded, failedAt.Add(time.Second): afterChange} {
			if got := health.Evaluate(t.Context(), nil, health.Snapshot{Objects: []runtime.Object{obj}, ChangedAt: changedAt}); got.Status != want {
				t.Errorf("changed at %v: got %s (%s), want %s", changedAt, got.Status, got.Message, want)
			}
		}
	}
}
