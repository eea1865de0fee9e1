package adapter_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/settle/settle/adapter"
	"github.com/settle/settle/health"
)

// podOf makes a pod of a live workload, as its controller would.
func (r *rig) podOf(owner *unstructured.Unstructured) *unstructured.Unstructured {
	child := func(name string, spec any) *unstructured.Unstructured {
		obj := r.manifest(name, "metadata: {labels: {app: web}}")
		obj.Object["spec"] = spec
		obj.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())})
		return obj
	}
	spec, _, _ := unstructured.NestedMap(owner.Object, "spec")
	if owner.GetKind() == "Deployment" {
		set := child("apps/v1 ReplicaSet web-1", map[string]any{"selector": spec["selector"], "template": spec["template"]})
		r.add(set, "controller")
		owner = r.get(set)
	}
	podSpec, _, _ := unstructured.NestedMap(spec, "template", "spec")
	pod := child("v1 Pod web-1-a", podSpec)
	labels, _, _ := unstructured.NestedStringMap(spec, "template", "metadata", "labels")
	pod.SetLabels(labels)
	r.add(pod, "controller")
	return pod
}

func waiting(reason string) string {
	return "containerStatuses: [{name: web, image: 'web:1', imageID: '', ready: false, restartCount: 0, state: {waiting: {reason: " + reason + "}}}]"
}

func listsOf(resource string, calls []string) int {
	return len(slices.DeleteFunc(calls, func(call string) bool { return !strings.HasSuffix(call, "/"+resource) }))
}

func TestTheCauseIsToldWithinSecondsAndReadAtABoundedRate(t *testing.T) {
	r := newRig(t)
	web := r.deployment("image: 'web:1'", "")
	r.want(web)
	r.says("first report")
	r.report(web, "observedGeneration: 1, replicas: 1, updatedReplicas: 1")
	r.saysWithin(2*time.Second, "WaitingForHealth: Deployment", "0 of 1 replicas available")
	pod := r.podOf(r.get(web))
	for _, reason := range []string{"ImagePullBackOff", "CrashLoopBackOff"} {
		r.report(pod, waiting(reason))
		r.saysWithin(6*time.Second, "/web: pod web-1-a", reason)
	}
	r.same("the first Event", strings.Contains(r.events("Unhealthy")[0], "ImagePullBackOff"), "true")

	r.takeCalls()
	for range 10 {
		r.reconcileNow()
	}
	r.same("the lists of pods in one moment", listsOf("pods", r.takeCalls()), "0")
	r.pass(time.Minute)
	if lists := listsOf("pods", r.takeCalls()); lists > 13 {
		t.Errorf("the pods were listed %d times in a minute", lists)
	}

	r.fail(http.StatusForbidden, "no", func(request *http.Request) bool { return strings.HasSuffix(request.URL.Path, "/replicasets") })
	r.saysWithin(6*time.Second, "Ready=Unknown", "0 of 1 replicas available")
	r.awaitPods(web)
	r.takeCalls()
	r.pass(time.Hour)
	r.same("the calls once it is healthy", r.takeCalls(), "[]")
}

func TestTheCauseIsStillToldWithinSecondsAfterAFailure(t *testing.T) {
	for _, failure := range []string{"a verdict", "a regression"} {
		t.Run(failure, func(t *testing.T) {
			r := newRig(t)
			r.policy.Assessment.ValidityWindow = &metav1.Duration{Duration: 3 * time.Minute}
			web := r.deployment("image: 'web:1'", "")
			if r.want(web); failure == "a regression" {
				r.awaitPods(web)
			} else {
				r.says("first report")
			}
			r.report(web, "observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 0, availableReplicas: 0")
			pod := r.podOf(r.get(web))
			r.report(pod, waiting("ImagePullBackOff"))
			r.saysWithin(5*time.Minute, "Ready=False", "ImagePullBackOff")
			for _, reason := range []string{"CrashLoopBackOff", "CreateContainerConfigError"} {
				r.report(pod, waiting(reason))
				r.saysWithin(6*time.Second, "Ready=False", reason)
			}
		})
	}
}

func TestAHookSaysWhyItWaitsAndWhyItFailed(t *testing.T) {
	r := newRig(t)
	hook := r.job("migrate", "web:1", "")
	hook.SetAnnotations(map[string]string{"helm.sh/hook": "pre-install"})
	r.want(hook, r.configMap("a", "1"))
	r.says("WaitingForPhase")
	pod := r.podOf(r.get(hook))
	r.report(pod, waiting("ErrImagePull"))
	r.saysWithin(6*time.Second, "waits for the hook migrate", "cannot pull the image")
	r.report(pod, "phase: Failed, containerStatuses: [{name: run, image: a, imageID: '', ready: false, restartCount: 0, state: {terminated: {exitCode: 7}}}]")
	r.pass(6 * time.Second)
	r.finish(hook, false)
	r.says("PhaseFailed", "exited with code 7", "to run it again")
}

func TestAClaimThatWaitsForAConsumerIsHealthy(t *testing.T) {
	r := newRig(t)
	class := r.manifest("storage.k8s.io/v1 StorageClass $NS", "provisioner: example.com/disk, volumeBindingMode: WaitForFirstConsumer")
	class.SetNamespace("")
	r.add(class, "admin")
	r.has(r.manifest("v1 PersistentVolumeClaim data", "spec: {storageClassName: $NS, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"))
}

func TestAFailedRunOfACronJobDoesNotFailItsFix(t *testing.T) {
	r := newRig(t)
	nightly := func(image string) *unstructured.Unstructured {
		return r.manifest("batch/v1 CronJob nightly", "spec: {schedule: '@daily', jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: %s}]}}}}}", image)
	}
	r.has(nightly("a"))
	r.report(nightly("a"), fmt.Sprintf("lastScheduleTime: %q", r.clock().Add(time.Second).UTC().Format(time.RFC3339)))
	r.says("Ready=False", "none has ever succeeded")
	r.pass(time.Minute)
	r.has(nightly("b"))
}

// suiteOf stands a function of the object and the metrics in for each check's script.
func suiteOf(t *testing.T, passes func(health.Input) bool, checks ...health.Check) *health.Suite {
	suite, errs := health.Compilers{Lua: func(string) (health.Rule, error) { return ruleOf(passes), nil }}.Compile(checks, nil)
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	return suite
}

func TestChecksSeeWhatWasNotDeliveredAndAddToTheRules(t *testing.T) {
	for name, objects := range map[string]func(*rig) []runtime.Object{
		"with objects": func(r *rig) []runtime.Object { return []runtime.Object{r.configMap("a", "1")} },
		"with none":    func(*rig) []runtime.Object { return nil },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			isOn := func(in health.Input) bool {
				return fmt.Sprint(in.Object.(*unstructured.Unstructured).Object["data"]) == "map[value:on]"
			}
			suite := suiteOf(t, isOn, health.Check{
				Name: "switch", Kind: "configmap", Namespace: r.namespace, Script: "on",
				LabelFilters: []health.LabelFilter{{Key: "theirs", Operation: health.LabelHas}},
			})
			r.adjust = func(job *adapter.Delivery) { job.Checks = suite }
			r.want(objects(r)...)
			r.says("check switch: found no configmap")
			theirs := r.manifest("v1 ConfigMap theirs", "metadata: {labels: {theirs: 'yes'}}, data: {value: 'off'}")
			r.add(theirs, "helm")
			r.saysWithin(6*time.Second, "check switch: ConfigMap", "not yet")
			r.same("the cause for a parent", holdsAll(r.owner.Status.Delivery.Cause, "check switch", "not yet"), "true")
			r.edit(theirs, "helm", "data: {value: 'on'}")
			r.saysWithin(6*time.Second, "Ready=True")
			r.edit(theirs, "helm", "data: {value: 'off'}")
			r.saysWithin(61*time.Second, "Unhealthy", "check switch")

			r.edit(theirs, "helm", "data: {value: 'on'}")
			r.want(append(objects(r), r.deployment("image: a", ""))...)
			r.pass(5 * time.Minute)
			r.says("Ready=Unknown", "Deployment")
		})
	}
}

func TestWhatWaitsToBePrunedFailsNoCheck(t *testing.T) {
	r := newRig(t)
	suite := suiteOf(t, func(health.Input) bool { return false },
		health.Check{Group: "apps", Kind: "Deployment", Namespace: r.namespace, Script: "never", AwaitAbsence: true},
		health.Check{Kind: "Pod", Namespace: r.namespace, Script: "never", AwaitAbsence: true})
	r.adjust = func(job *adapter.Delivery) { job.Checks = suite }
	web := r.deployment("image: 'web:1'", "")
	r.want(r.padded(web)...)
	r.says("WaitingForHealth")
	r.edit(r.podOf(r.get(web)), "controller", "metadata: {labels: {pod-template-hash: '1'}}")
	r.want(r.padded()...)
	r.within(time.Minute, "the prune", func() bool { return !r.exists(web) })
}

func TestAChecksQueriesGoToTheControllersPrometheus(t *testing.T) {
	r, prometheus := newRig(t), startPrometheus(t, "", "{record: errors, expr: vector(3), labels: {target: east}}, {record: errors, expr: vector(9), labels: {target: west}}, {alert: A, expr: vector(1) > 1}", "")
	r.policy.Assessment.StabilizationWindow = &metav1.Duration{}
	ask := func(query string, source *health.MetricSource, says ...string) {
		t.Helper()
		suite := suiteOf(t, func(in health.Input) bool { return in.Metrics["errors"] == 3 },
			health.Check{Name: "few", Script: "3", MetricSource: source, MetricQueries: []health.MetricQuery{{Name: "errors", Query: query}}})
		r.adjust = func(job *adapter.Delivery) {
			job.Checks, job.Prometheus, job.Match = suite, prometheus, map[string]string{"target": "east"}
		}
		r.want(r.configMap("a", query))
		r.says(says...)
	}
	ask("errors{target=$target}", nil, "Ready=True")
	ask("scalar(min(errors))", &health.MetricSource{URL: prometheus.URL + "/"}, "Ready=True")
	ask("max(errors)", nil, "Ready=Unknown", "check few: not yet")
	ask("errors", nil, "Ready=Unknown", `metric "errors"`, "found 2 series")
	ask("absent_metric", nil, "Ready=Unknown", "found no data")
	ask("vector(1)[1m:10s]", nil, "Ready=Unknown", "does not give one number")
	ask("min(errors)", &health.MetricSource{URL: "http://127.0.0.1:1"}, "Invalid", "checks[0].metricSource.url")

	prometheus = startPrometheus(t, "target: east", "{alert: A, expr: vector(1) > 1}", "")
	ask("errors{target=$target} or vector(3)", nil, "Ready=Unknown", "target is an external label")

	// One server gives no partial answer, so these stand in for a Thanos and for a VictoriaMetrics cluster.
	for i, sign := range []string{`"warnings":["a store is down"]`, `"isPartial":true`} {
		prometheus = served(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"status":"success",`+sign+`,"data":{"resultType":"scalar","result":[1,"3"]}}`)
		}).prometheus()
		ask(fmt.Sprint("errors + ", i), nil, "Ready=Unknown", []string{"may be partial", "is partial"}[i])
	}
}

func ruleOf(passes func(health.Input) bool) health.RuleFunc {
	return func(_ context.Context, in health.Input) health.Result {
		if passes(in) {
			return health.Result{Status: health.Healthy}
		}
		return health.Result{Status: health.Progressing, Message: "not yet"}
	}
}

func TestACheckWhoseMessageVariesIsNoHotLoop(t *testing.T) {
	r := newRig(t)
	var runs atomic.Int32
	rule := health.RuleFunc(func(context.Context, health.Input) health.Result {
		return health.Result{Status: health.Progressing, Message: fmt.Sprint("the error rate is 0.0", runs.Add(1))}
	})
	suite, errs := health.Compilers{Lua: func(string) (health.Rule, error) { return rule, nil }}.Compile(
		[]health.Check{{Name: "errors", Kind: "ConfigMap", Namespace: r.namespace, Script: "rate"}}, nil)
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	r.adjust = func(job *adapter.Delivery) { job.Checks = suite }
	r.want(r.configMap("a", "1"))
	r.says("the error rate")
	runs.Store(0)
	for range 50 {
		r.reconcileNow() // As each write of the status would have it. The clock stands still.
	}
	if n := runs.Load(); n > 3 {
		t.Errorf("the check ran %d times in one moment", n)
	}
}
