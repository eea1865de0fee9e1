package health_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/testing/fixture"
	"github.com/settle/settle/internal/text"
)

// parse makes an object from "apps/v1 Deployment" and its other fields in YAML.
func parse(t testing.TB, kind, fields string) *unstructured.Unstructured {
	t.Helper()
	u := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{"+fields+"}"), &u.Object); err != nil {
		t.Fatal(err)
	}
	apiVersion, kind, _ := strings.Cut(kind, " ")
	u.SetAPIVersion(apiVersion)
	u.SetKind(kind)
	return u
}

func expect(t *testing.T, got health.Result, status health.Status, message string) {
	t.Helper()
	if got.Status != status || !strings.Contains(got.Message, message) {
		t.Errorf("got %+v, want %s with %q", got, status, message)
	}
}

var noon = time.Date(2026, time.January, 2, 12, 0, 0, 0, time.UTC)

type vector struct {
	name, fields string
	status       health.Status
	message      string
}

// verify judges each vector unstructured and, given a type, also as a client
// would return it: typed, with an empty TypeMeta.
func verify(t *testing.T, kind string, typed runtime.Object, vectors []vector) {
	var registry health.Registry
	for _, v := range vectors {
		t.Run(v.name, func(t *testing.T) {
			u := parse(t, kind, v.fields)
			expect(t, registry.Evaluate(t.Context(), health.Input{Object: u, Now: noon}), v.status, v.message)
			if typed == nil {
				return
			}
			obj := reflect.New(reflect.TypeOf(typed).Elem()).Interface().(runtime.Object)
			delete(u.Object, "apiVersion")
			delete(u.Object, "kind")
			if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(u.Object, obj, true); err != nil {
				t.Fatal(err)
			}
			expect(t, registry.Evaluate(t.Context(), health.Input{Object: obj, Now: noon}), v.status, v.message)
		})
	}
}

// workload is at generation 5.
func workload(spec, status string) string {
	return "metadata: {generation: 5}, spec: {" + spec + "}, status: {" + status + "}"
}

func conditions(list string) string { return "status: {conditions: [" + list + "]}" }

func TestDeployment(t *testing.T) {
	const three, late = "replicas: 3, updatedReplicas: 3, ", "conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]"
	verify(t, "apps/v1 Deployment", &appsv1.Deployment{}, []vector{
		{"available", workload("replicas: 3", three+"observedGeneration: 5, availableReplicas: 3"), health.Healthy, ""},
		{"old pods do not count", workload("replicas: 3", three+"observedGeneration: 4, availableReplicas: 3"), health.Progressing, "generation 5"},
		{"scaled to zero is ready", workload("replicas: 0", "observedGeneration: 5"), health.Healthy, ""},
		{"new", workload("replicas: 0", ""), health.Progressing, "first report"},
		{"bare", "", health.Progressing, "first report"},
		{"updating", workload("replicas: 3", "observedGeneration: 5, replicas: 3, updatedReplicas: 1"), health.Progressing, "1 of 3 replicas updated"},
		{"old replica remains", workload("replicas: 3", "observedGeneration: 5, replicas: 4, updatedReplicas: 3, availableReplicas: 4"), health.Progressing, "1 of 4 replicas are old"},
		{"starting", workload("replicas: 3", three+"observedGeneration: 5, availableReplicas: 2"), health.Progressing, "2 of 3 replicas available"},
		{"paused", workload("paused: true", "observedGeneration: 4"), health.Suspended, "paused"},
		{"deadline passed", workload("", "observedGeneration: 5, "+late), health.Degraded, "ProgressDeadlineExceeded"},
		{"the last rollout's deadline is no failure", workload("", "observedGeneration: 4, "+late), health.Progressing, "generation 5"},
		{"being deleted", "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}, spec: {paused: true}", health.Progressing, "Pending deletion"},
	})
}

func TestOddFieldTypes(t *testing.T) {
	verify(t, "apps/v1 Deployment", nil, []vector{
		{"counter as a string", workload("replicas: '3'", "observedGeneration: 5"), health.Unknown, "replicas is not a whole number"},
		{"fraction", workload("replicas: 3", "observedGeneration: 4.5"), health.Unknown, "observedGeneration"},
		{"conditions as a map", workload("", "observedGeneration: 5, conditions: {a: b}"), health.Unknown, "not a list"},
		{"status as a string", "status: fine", health.Unknown, "not an object"},
	})
	floats := parse(t, "apps/v1 Deployment", "")
	floats.Object["spec"] = map[string]any{"replicas": 3.0}
	floats.Object["status"] = map[string]any{"replicas": 3, "updatedReplicas": int32(3), "availableReplicas": 2.0}
	expect(t, new(health.Registry).Evaluate(t.Context(), health.Input{Object: floats}), health.Progressing, "2 of 3 replicas available")
}

func TestStatefulSet(t *testing.T) {
	const (
		mixed     = "observedGeneration: 5, currentRevision: a, updateRevision: b, "
		onDelete  = "replicas: 3, updateStrategy: {type: OnDelete}"
		partition = "replicas: 3, updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}"
	)
	verify(t, "apps/v1 StatefulSet", &appsv1.StatefulSet{}, []vector{
		{"never observed", "spec: {replicas: 0}", health.Progressing, "first report"},
		{"old generation", workload("replicas: 1", "observedGeneration: 4, readyReplicas: 1"), health.Progressing, "generation 5"},
		{"OnDelete is ready once its pods are", workload(onDelete, mixed+"readyReplicas: 3"), health.Healthy, ""},
		{"OnDelete is not ready before", workload(onDelete, mixed+"readyReplicas: 2"), health.Progressing, "2 of 3 replicas ready"},
		{"above the partition", workload(partition, mixed+"readyReplicas: 3, updatedReplicas: 1"), health.Progressing, "1 of 2 replicas updated"},
		{"partition reached", workload(partition, mixed+"readyReplicas: 3, updatedReplicas: 2"), health.Healthy, ""},
		{"revisions differ", workload("replicas: 3", mixed+"readyReplicas: 3"), health.Progressing, "revision b"},
		{"revisions agree", workload("replicas: 3", "observedGeneration: 5, readyReplicas: 3, currentRevision: b, updateRevision: b"), health.Healthy, ""},
	})
}

func TestDaemonSet(t *testing.T) {
	const two, onDelete = "observedGeneration: 5, desiredNumberScheduled: 2, ", "updateStrategy: {type: OnDelete}"
	verify(t, "apps/v1 DaemonSet", &appsv1.DaemonSet{}, []vector{
		{"bare", "", health.Progressing, "first report"},
		{"old generation", workload("", "observedGeneration: 4"), health.Progressing, "generation 5"},
		{"no nodes", workload("", "observedGeneration: 5"), health.Healthy, ""},
		{"starting", workload("", two+"updatedNumberScheduled: 2, numberAvailable: 1"), health.Progressing, "1 of 2 pods available"},
		{"updating", workload("", two+"updatedNumberScheduled: 1, numberAvailable: 2"), health.Progressing, "1 of 2 pods updated"},
		{"available", workload("", two+"updatedNumberScheduled: 2, numberAvailable: 2"), health.Healthy, ""},
		{"OnDelete needs no update", workload(onDelete, two+"numberAvailable: 2"), health.Healthy, ""},
		{"OnDelete does not wait for its pods", workload(onDelete, two+"numberAvailable: 1"), health.Healthy, "deleted"},
		{"OnDelete waits for its generation", workload(onDelete, "observedGeneration: 4"), health.Progressing, "generation 5"},
	})
}

func TestReplicaSet(t *testing.T) {
	vectors := []vector{
		{"bare", "", health.Progressing, "first report"},
		{"old generation", workload("replicas: 1", "observedGeneration: 4, availableReplicas: 1"), health.Progressing, "generation 5"},
		{"cannot create pods", workload("", "observedGeneration: 5, conditions: [{type: ReplicaFailure, status: 'True', message: quota}]"), health.Degraded, "quota"},
		{"starting", workload("replicas: 2", "observedGeneration: 5, availableReplicas: 1"), health.Progressing, "1 of 2 replicas available"},
		{"available", workload("replicas: 2", "observedGeneration: 5, availableReplicas: 2"), health.Healthy, ""},
	}
	verify(t, "apps/v1 ReplicaSet", &appsv1.ReplicaSet{}, vectors)
	verify(t, "v1 ReplicationController", &corev1.ReplicationController{}, vectors)
}

func TestJob(t *testing.T) {
	const deleted = "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z', finalizers: [argocd.argoproj.io/hook-finalizer]}, "
	verify(t, "batch/v1 Job", &batchv1.Job{}, []vector{
		{"running is in progress", "status: {active: 1, startTime: '2026-01-01T00:00:00Z'}", health.Progressing, "1 active"},
		{"resumed is in progress", "status: {active: 1, conditions: [{type: Suspended, status: 'False'}]}", health.Progressing, "1 active"},
		{"resumed and complete", conditions("{type: Suspended, status: 'False'}, {type: Complete, status: 'True'}"), health.Healthy, ""},
		{"false conditions say nothing", conditions("{type: Failed, status: 'False'}, {type: Complete, status: 'False'}"), health.Progressing, ""},
		{"suspended", conditions("{type: Suspended, status: 'True'}"), health.Suspended, ""},
		{"failed", conditions("{type: Failed, status: 'True', reason: DeadlineExceeded}"), health.Degraded, "DeadlineExceeded"},
		{"a held hook keeps its outcome", deleted + conditions("{type: Failed, status: 'True'}"), health.Degraded, ""},
	})
}

func TestCronJob(t *testing.T) {
	const missed = "lastScheduleTime: '2026-01-02T00:00:00Z', lastSuccessfulTime: '2026-01-01T00:00:00Z'"
	verify(t, "batch/v1 CronJob", &batchv1.CronJob{}, []vector{
		{"never ran", "status: {}", health.Healthy, ""},
		{"ran and never succeeded", "status: {lastScheduleTime: '2026-01-02T00:00:00Z'}", health.Degraded, "none has ever succeeded"},
		{"in its first run", "status: {active: [{name: a}], lastScheduleTime: '2026-01-02T00:00:00Z'}", health.Healthy, "running"},
		{"last run failed", "status: {" + missed + "}", health.Degraded, "did not succeed"},
		{"running", "status: {active: [{name: a}], " + missed + "}", health.Healthy, "running"},
		{"suspended", "spec: {suspend: true}, status: {" + missed + "}", health.Healthy, "suspended"},
		{"succeeded", "status: {lastScheduleTime: '2026-01-02T01:00:00+02:00', lastSuccessfulTime: '2026-01-02T00:00:00Z'}", health.Healthy, "succeeded"},
	})
	verify(t, "batch/v1 CronJob", nil, []vector{{"no status", "", health.Progressing, ""}})
}

func TestPod(t *testing.T) {
	const (
		never   = "spec: {restartPolicy: Never}, "
		ignore  = "argocd.argoproj.io/ignore-restart-policy: 'true'"
		ready   = "status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}"
		backOff = "[{name: app, state: {waiting: {reason: CrashLoopBackOff}}}]"
		crashed = "[{name: app, lastState: {terminated: {exitCode: 2}}}]"
	)
	annotated := func(more string) string { return "metadata: {annotations: {" + ignore + more + "}}, " + never + ready }
	verify(t, "v1 Pod", &corev1.Pod{}, []vector{
		{"ready", ready, health.Healthy, ""},
		{"succeeded", workload("", "phase: Succeeded, observedGeneration: 1"), health.Healthy, ""},
		{"failed is a failure", "status: {phase: Failed, containerStatuses: [{name: app, state: {terminated: {exitCode: 137, reason: OOMKilled, message: the password is fish}}}]}", health.Degraded, "app exited with code 137: OOMKilled"},
		{"unschedulable", "status: {phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]}", health.Progressing, "Unschedulable"},
		{"back-off", "status: {phase: Running, containerStatuses: " + backOff + "}", health.Degraded, "app is in CrashLoopBackOff"},
		{"back-off comes before the phase", "status: {phase: Succeeded, containerStatuses: " + backOff + "}", health.Degraded, "CrashLoopBackOff"},
		{"the last image's back-off is no failure", workload("", "phase: Running, observedGeneration: 4, containerStatuses: "+backOff), health.Progressing, "generation 5"},
		{"init container in back-off", "status: {phase: Pending, initContainerStatuses: " + backOff + "}", health.Degraded, "CrashLoopBackOff"},
		{"bad image", "status: {phase: Pending, containerStatuses: [{state: {waiting: {reason: ErrImagePull}}}]}", health.Degraded, "ErrImagePull"},
		{"bad config", "status: {phase: Pending, containerStatuses: [{state: {waiting: {reason: CreateContainerConfigError}}}]}", health.Degraded, "Config"},
		{"null state", "status: {phase: Running, containerStatuses: [{state: null}]}", health.Progressing, "ready"},
		{"crashed and not ready", "status: {phase: Running, containerStatuses: " + crashed + "}", health.Degraded, "code 2"},
		{"init container was retried", "status: {phase: Running, initContainerStatuses: " + crashed + "}", health.Progressing, "ready"},
		{"a task may back off", "spec: {restartPolicy: OnFailure}, status: {phase: Running, containerStatuses: " + backOff + "}", health.Progressing, "finish"},
		{"a ready task is unfinished", never + ready, health.Progressing, "finish"},
		{"restart policy ignored", annotated(""), health.Healthy, ""},
		{"not for an Argo hook", annotated(", argocd.argoproj.io/hook: PreSync"), health.Progressing, "finish"},
		{"not for a Helm hook", annotated(", helm.sh/hook: test"), health.Progressing, "finish"},
		{"Skip is no hook", annotated(", argocd.argoproj.io/hook: Skip"), health.Healthy, ""},
		{"crd-install is no hook", annotated(", helm.sh/hook: crd-install"), health.Healthy, ""},
		{"old Ready", workload("", "phase: Running, conditions: [{type: Ready, status: 'True', observedGeneration: 4}]"), health.Progressing, "generation 5"},
		{"no phase", "", health.Unknown, "no phase"},
	})
}

func TestLoadBalancers(t *testing.T) {
	const assigned = "status: {loadBalancer: {ingress: [{}]}}"
	verify(t, "v1 Service", &corev1.Service{}, []vector{
		{"cluster IP", "spec: {type: ClusterIP}", health.Healthy, ""},
		{"unassigned", "spec: {type: LoadBalancer, clusterIP: 10.0.0.1}", health.Progressing, "load balancer"},
		{"an empty entry counts", "spec: {type: LoadBalancer}, " + assigned, health.Healthy, ""},
	})
	verify(t, "networking.k8s.io/v1 Ingress", &networkingv1.Ingress{}, []vector{
		{"ingress unassigned", "", health.Progressing, "load balancer"},
		{"ingress assigned", assigned, health.Healthy, ""},
	})
}

func TestPhases(t *testing.T) {
	for kind, phases := range map[string]map[string]health.Status{
		"v1 PersistentVolumeClaim":      {"Bound": health.Healthy, "Pending": health.Progressing, "Lost": health.Degraded, "": health.Unknown},
		"v1 PersistentVolume":           {"Available": health.Healthy, "Released": health.Progressing, "Failed": health.Degraded},
		"v1 Namespace":                  {"Active": health.Healthy, "Terminating": health.Progressing},
		"argoproj.io/v1alpha1 Workflow": {"": health.Progressing, "Running": health.Progressing, "Succeeded": health.Healthy, "Error": health.Degraded, "Odd": health.Unknown},
	} {
		for phase, status := range phases {
			verify(t, kind, nil, []vector{{kind + " " + phase, "status: {phase: '" + phase + "'}", status, ""}})
		}
	}
}

func TestAutoscaler(t *testing.T) {
	const able = "{type: AbleToScale, status: 'True'}"
	verify(t, "autoscaling/v2 HorizontalPodAutoscaler", &autoscalingv2.HorizontalPodAutoscaler{}, []vector{
		{"new", "", health.Progressing, ""},
		{"able", conditions(able), health.Healthy, ""},
		{"limited", conditions("{type: ScalingLimited, status: 'True'}"), health.Healthy, ""},
		{"able but without metrics", conditions(able + ", {type: ScalingActive, status: 'False', reason: FailedGetPodsMetric}"), health.Degraded, "FailedGetPodsMetric"},
		{"only Argo CD's reasons are failures", conditions(able + ", {type: ScalingActive, status: 'False', reason: FailedGetContainerResourceMetric}"), health.Healthy, ""},
		{"no target", conditions("{type: AbleToScale, status: 'False', reason: FailedGetScale}"), health.Degraded, ""},
	})
	const annotation = "metadata: {annotations: {autoscaling.alpha.kubernetes.io/conditions: "
	verify(t, "autoscaling/v1 HorizontalPodAutoscaler", &autoscalingv1.HorizontalPodAutoscaler{}, []vector{
		{"v1 able", annotation + `'[{"type":"AbleToScale","status":"True"}]'}}`, health.Healthy, ""},
		{"v1 garbled", annotation + "'[{'}}", health.Unknown, "not a JSON list"},
	})
}

func TestAnAutoscalerMayLackMetricsForFiveMinutes(t *testing.T) {
	since := func(clock, reason string) string {
		return `{"type":"ScalingActive","status":"False","reason":"` + reason + `","lastTransitionTime":"2026-01-02T` + clock + `Z"}`
	}
	const kind, able = "autoscaling/v2 HorizontalPodAutoscaler", "{type: AbleToScale, status: 'True'}, "
	recent := since("11:55:01", "FailedGetResourceMetric")
	verify(t, kind, &autoscalingv2.HorizontalPodAutoscaler{}, []vector{
		{"just under", conditions(able + recent), health.Progressing, "FailedGetResourceMetric"},
		{"five minutes", conditions(able + since("11:55:00", "FailedGetResourceMetric")), health.Degraded, "FailedGetResourceMetric"},
		{"the cluster's clock is ahead", conditions(since("12:00:30", "FailedGetExternalMetric")), health.Progressing, ""},
		{"a bad selector does not mend itself", conditions(since("11:59:59", "InvalidSelector")), health.Degraded, ""},
		{"another failure is not hidden", conditions(recent + ", {type: AbleToScale, status: 'False', reason: FailedGetScale}"), health.Degraded, "FailedGetScale"},
	})
	verify(t, "autoscaling/v1 HorizontalPodAutoscaler", &autoscalingv1.HorizontalPodAutoscaler{}, []vector{
		{"v1", "metadata: {annotations: {autoscaling.alpha.kubernetes.io/conditions: '[" + recent + "]'}}", health.Progressing, "Metric"},
	})
	withoutTime := health.Input{Object: parse(t, kind, conditions(recent))}
	expect(t, new(health.Registry).Evaluate(t.Context(), withoutTime), health.Degraded, "")
}

func TestDisruptionBudget(t *testing.T) {
	verify(t, "policy/v1 PodDisruptionBudget", &policyv1.PodDisruptionBudget{}, []vector{
		{"new", "", health.Progressing, ""},
		{"allows none", conditions("{type: DisruptionAllowed, status: 'False', reason: InsufficientPods}"), health.Healthy, ""},
		{"sync failed", conditions("{type: DisruptionAllowed, status: 'False', reason: SyncFailed}"), health.Degraded, "SyncFailed"},
		{"old generation", workload("", "observedGeneration: 4, conditions: [{type: DisruptionAllowed, status: 'True'}]"), health.Progressing, "generation 5"},
	})
}

func TestAPIExtensions(t *testing.T) {
	const established = "{type: Established, status: 'True'}"
	verify(t, "apiextensions.k8s.io/v1 CustomResourceDefinition", nil, []vector{
		{"new", "status: {conditions: null}", health.Progressing, ""},
		{"established", conditions(established), health.Healthy, ""},
		{"installing", conditions("{type: Established, status: 'False', reason: Installing}"), health.Progressing, ""},
		{"not established", conditions("{type: Established, status: 'False', reason: NotAccepted}"), health.Degraded, ""},
		{"Established is lacking", conditions("{type: NamesAccepted, status: 'True'}"), health.Degraded, ""},
		{"name conflict", conditions(established + ", {type: NamesAccepted, status: 'False'}"), health.Degraded, "NamesAccepted"},
		{"not structural", conditions(established + ", {type: NonStructuralSchema, status: 'True'}"), health.Degraded, "NonStructural"},
		{"terminating", conditions(established + ", {type: Terminating, status: 'True'}"), health.Progressing, "Terminating"},
	})
	verify(t, "apiregistration.k8s.io/v1 APIService", nil, []vector{
		{"new service", "", health.Progressing, ""},
		{"unavailable", conditions("{type: Available, status: 'False', reason: MissingEndpoints}"), health.Progressing, "MissingEndpoints"},
		{"available", conditions("{type: Available, status: 'True'}"), health.Healthy, ""},
	})
}

func TestKindsWithoutAStatusAreHealthy(t *testing.T) {
	verify(t, "v1 ConfigMap", &corev1.ConfigMap{}, []vector{{"ConfigMap", "", health.Healthy, ""}})
	verify(t, "rbac.authorization.k8s.io/v1 Role", &rbacv1.Role{}, []vector{{"Role", "", health.Healthy, ""}})
	verify(t, "networking.k8s.io/v1 NetworkPolicy", &networkingv1.NetworkPolicy{}, []vector{{"NetworkPolicy", "", health.Healthy, ""}})
}

func TestCustomResources(t *testing.T) {
	const ready = "{type: Ready, status: 'True'}"
	verify(t, "serving.example.com/v1 Service", nil, []vector{
		{"no status is no evidence", "", health.Unknown, "no status"},
		{"no Ready condition is no evidence", workload("", "observedGeneration: 5, phase: Failed"), health.Unknown, "no Ready"},
		{"ready", conditions(ready), health.Healthy, ""},
		{"ready as a boolean", conditions("{type: Ready, status: true}"), health.Healthy, ""},
		{"not ready", conditions("{type: Ready, status: 'False', reason: Pulling, message: soon}"), health.Progressing, "Ready is False (Pulling): soon"},
		{"readiness unknown", conditions("null, 7, {type: Ready}"), health.Progressing, "Ready is Unknown"},
		{"reconciling", conditions(ready + ", {type: Reconciling, status: 'True'}"), health.Progressing, "Reconciling"},
		{"stalled", conditions(ready + ", {type: Stalled, status: 'True'}"), health.Degraded, "Stalled"},
		{"ready and synced", conditions(ready + ", {type: Synced, status: 'True'}"), health.Healthy, "Ready is True"},
		{"synced is not ready", conditions("{type: Synced, status: 'True'}"), health.Unknown, "no Ready"},
		{"the last change was refused", conditions(ready + ", {type: Synced, status: 'False', message: denied}"), health.Degraded, "denied"},
		{"its creation was refused", conditions("{type: Synced, status: 'False'}"), health.Degraded, "Synced is False"},
		{"the last change failed later", conditions(ready + ", {type: LastAsyncOperation, status: 'False'}"), health.Degraded, "LastAsyncOperation"},
		{"paused", conditions(ready + ", {type: Synced, status: 'False', reason: ReconcilePaused}"), health.Suspended, "Paused"},
		{"an old refusal is no failure", workload("", "conditions: ["+ready+", {type: Synced, status: 'False', observedGeneration: 4}]"), health.Progressing, "generation 5"},
		{"an old sync is no success", workload("", "conditions: ["+ready+", {type: Synced, status: 'True', observedGeneration: 4}]"), health.Progressing, "generation 5"},
		{"old status", workload("", "observedGeneration: 4, conditions: ["+ready+"]"), health.Progressing, "generation 5"},
		{"restored status", workload("", "observedGeneration: 9, conditions: ["+ready+"]"), health.Progressing, "generation 5"},
		{"old Ready is in progress", workload("", "observedGeneration: 5, conditions: [{type: Ready, status: 'True', observedGeneration: 4}]"), health.Progressing, "generation 5"},
		{"old Stalled is no failure", workload("", "conditions: [{type: Stalled, status: 'True', observedGeneration: 4}]"), health.Progressing, "generation 5"},
		{"observedGeneration as a string is skipped", workload("", "observedGeneration: '4', conditions: ["+ready+"]"), health.Healthy, ""},
	})
}

func TestUnstructuredDeploymentIsJudgedWithoutAllocating(t *testing.T) {
	var registry health.Registry
	ctx, in := t.Context(), health.Input{Object: fixture.Deployment()}
	if n := testing.AllocsPerRun(100, func() { expect(t, registry.Evaluate(ctx, in), health.Healthy, "") }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func FuzzBuiltInRules(f *testing.F) {
	f.Add(fixture.DeploymentJSON)
	f.Add([]byte(`{"metadata":{"annotations":{"autoscaling.alpha.kubernetes.io/conditions":"[1]"}},"status":{"phase":"Running","conditions":[null],"containerStatuses":[{"state":null}]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		u := &unstructured.Unstructured{}
		if yaml.Unmarshal(data, &u.Object) != nil {
			return
		}
		for _, kind := range []string{
			"apps/v1 Deployment", "apps/v1 StatefulSet", "apps/v1 DaemonSet", "v1 Pod", "batch/v1 Job", "batch/v1 CronJob", "a.io/v1 B",
			"autoscaling/v1 HorizontalPodAutoscaler", "policy/v1 PodDisruptionBudget", "apiextensions.k8s.io/v1 CustomResourceDefinition",
		} {
			apiVersion, kind, _ := strings.Cut(kind, " ")
			u.SetAPIVersion(apiVersion)
			u.SetKind(kind)
			if r := new(health.Registry).Evaluate(t.Context(), health.Input{Object: u}); !r.Status.Valid() || r.Message == "" || len(r.Message) > text.MaxMessage {
				t.Errorf("%s: %+v", kind, r)
			}
		}
	})
}
