package health_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/settle/settle/health"
)

const webSpec = "spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web%s}}, spec: {containers: [{name: web, image: %q}]}}}"

func podOf(t *testing.T, name, owner, labels, status string) runtime.Object {
	return parse(t, "v1 Pod", fmt.Sprintf("metadata: {name: %s, uid: %[1]s, labels: {%[3]s}, ownerReferences: [{uid: %[2]s}]}, spec: {containers: [{image: 'web:2'}]}, status: {%[4]s}", name, owner, labels, status))
}

func warning(t *testing.T, about, reason, at, message string) runtime.Object {
	return parse(t, "v1 Event", fmt.Sprintf("involvedObject: {name: %s, uid: %[1]s}, reason: %s, lastTimestamp: '2030-01-01T%s:00Z', message: %q", about, reason, at, message))
}

func causeAmong(workload runtime.Object, others ...runtime.Object) string {
	return health.Cause(workload, func(health.Query) []runtime.Object { return others })
}

func TestACauseIsFoundInThePodsOfTheCurrentRevision(t *testing.T) {
	const unpullable = "containerStatuses: [{name: web, image: 'web:2', state: {waiting: {reason: ErrImagePull, message: not found}}}]"
	deployment := parse(t, "apps/v1 Deployment", "metadata: {name: web, uid: web, generation: 2}, status: {observedGeneration: 2}, "+fmt.Sprintf(webSpec, "", "web:2"))
	setOf := func(name, image string) runtime.Object {
		return parse(t, "apps/v1 ReplicaSet", "metadata: {name: "+name+", uid: "+name+", ownerReferences: [{uid: web}]}, "+fmt.Sprintf(webSpec, ", pod-template-hash: "+name, image))
	}
	others := []runtime.Object{
		setOf("earlier", "web:1"), setOf("now", "web:2"), podOf(t, "a-old", "earlier", "", unpullable),
		warning(t, "p", "FailedMount", "10:00", "an earlier try"), warning(t, "p", "FailedMount", "10:01", `configmap "settings" not found`),
		warning(t, "p", "Unhealthy", "10:00", "(combined from similar events): Readiness probe failed: the password is fish"), warning(t, "a-old", "FailedMount", "11:00", "another pod"),
	}
	for status, want := range map[string]string{
		unpullable: `pod p cannot pull the image "web:2" (ErrImagePull): not found`,
		"containerStatuses: [{name: web, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 3, message: the password is fish}}}]": "pod p keeps crashing (CrashLoopBackOff): container web exited with code 3",
		"initContainerStatuses: [{name: first, state: {terminated: {exitCode: 137, reason: OOMKilled}}}]":                                                       "pod p has crashed: container first ran out of memory (OOMKilled, exit code 137)",
		"containerStatuses: [{name: web, state: {waiting: {reason: CreateContainerConfigError, message: no such key}}}]":                                        "pod p cannot start container web (CreateContainerConfigError): no such key",
		"conditions: [{type: PodScheduled, status: 'False', message: 3 Insufficient memory}]":                                                                   "pod p cannot be scheduled: 3 Insufficient memory",
		"phase: Failed, reason: Evicted": "pod p has failed: Evicted",
		"phase: Pending":                 `pod p cannot start: configmap "settings" not found`,
		"phase: Running, conditions: [{type: Ready, status: 'False'}]":                                          "pod p is not ready: Readiness probe failed",
		"phase: Running, containerStatuses: [{name: web, ready: true, lastState: {terminated: {exitCode: 1}}}]": "",
	} {
		all := append(slices.Clone(others), podOf(t, "p", "now", "", status))
		got := causeAmong(deployment, all...)
		if slices.Reverse(all); got != want || causeAmong(deployment, all...) != want {
			t.Errorf("%s: got %q, want %q", status, got, want)
		}
	}

	for kind, marks := range map[string][2]string{
		"StatefulSet": {"controller-revision-hash: r1", "controller-revision-hash: r2"},
		"DaemonSet":   {"pod-template-generation: '1'", "pod-template-generation: '2'"},
	} {
		workload := parse(t, "apps/v1 "+kind, `metadata: {name: web, uid: web, generation: 2, annotations: {deprecated.daemonset.template.generation: '2'}},
			status: {observedGeneration: 2, updateRevision: r2}, `+fmt.Sprintf(webSpec, "", "web:2"))
		old, foreign := podOf(t, "a", "web", marks[0], unpullable), podOf(t, "b", "other", marks[1], unpullable)
		if got := causeAmong(workload, old, foreign); got != "" {
			t.Errorf("%s: blamed another's pod: %s", kind, got)
		}
		if got := causeAmong(workload, old, podOf(t, "c", "web", marks[1], "phase: Failed")); got != "pod c has failed" {
			t.Errorf("%s: got %q", kind, got)
		}
	}
}

func TestARefusalFromBeforeTheSpecIsNoCause(t *testing.T) {
	job := parse(t, "batch/v1 Job", `metadata: {name: j, uid: j, managedFields: [{time: '2030-01-01T10:00:00Z'}, {subresource: status, time: '2030-01-01T12:00:00Z'}]}`)
	for at, want := range map[string]string{"09:59": "", "10:00": "its pods cannot be created: exceeded quota"} {
		if got := causeAmong(job, warning(t, "j", "FailedCreate", at, `Error creating: pods "j-x2" is forbidden: exceeded quota`)); got != want {
			t.Errorf("at %s: got %q, want %q", at, got, want)
		}
	}
}

func TestNothingIsListedWithoutNeed(t *testing.T) {
	for _, obj := range []runtime.Object{
		nil, parse(t, "v1 Service", ""), parse(t, "apps/v1 Deployment", "metadata: {generation: 2}, status: {observedGeneration: 1}"),
		parse(t, "apps/v1 Deployment", "status: {conditions: [{type: ReplicaFailure, status: 'True'}]}"),
	} {
		health.Cause(obj, func(q health.Query) []runtime.Object { t.Errorf("%v: listed %v", obj, q); return nil })
	}
}

func webAndItsSet(t *testing.T) (deployment, set runtime.Object) {
	return parse(t, "apps/v1 Deployment", "metadata: {name: web, uid: web, generation: 2}, status: {observedGeneration: 2}, "+fmt.Sprintf(webSpec, "", "web:2")),
		parse(t, "apps/v1 ReplicaSet", "metadata: {name: now, uid: now, ownerReferences: [{uid: web}]}, "+fmt.Sprintf(webSpec, ", pod-template-hash: now", "web:2"))
}

func TestTheOutputOfAPostStartHookIsNotQuoted(t *testing.T) {
	deployment, set := webAndItsSet(t)
	pod := podOf(t, "p", "now", "", `phase: Running, containerStatuses: [{name: web, state: {waiting: {reason: PostStartHookError,
		message: 'Exec lifecycle hook ([sh -xc login]) for Container "web" failed - error: exited with 1, message: "+ mysql -pswordfish"'}}}]`)
	if got := causeAmong(deployment, set, pod); !strings.Contains(got, "PostStartHookError") || strings.Contains(got, "swordfish") {
		t.Errorf("the cause: %q", got)
	}
	if got := health.Evaluate(t.Context(), nil, health.Snapshot{Objects: []runtime.Object{pod}}); strings.Contains(got.Message, "swordfish") {
		t.Errorf("the pod's health: %q", got.Message)
	}
}

func TestAPodThatHasBeenReplacedIsNoCause(t *testing.T) {
	deployment, set := webAndItsSet(t)
	evicted := podOf(t, "a", "now", "", "phase: Failed, reason: Evicted")
	stuck := podOf(t, "b", "now", "", "phase: Pending, conditions: [{type: PodScheduled, status: 'False', message: 3 Insufficient memory}]")
	if got, want := causeAmong(deployment, set, evicted, stuck), "pod b cannot be scheduled: 3 Insufficient memory"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := causeAmong(deployment, set, evicted, podOf(t, "b", "now", "", "phase: Pending")); got != "" {
		t.Errorf("a pod on its way: got %q", got)
	}
}

func TestTheCauseIsFoundInALargeDaemonSet(t *testing.T) {
	workload := parse(t, "apps/v1 DaemonSet", `metadata: {name: web, uid: web, generation: 2, annotations: {deprecated.daemonset.template.generation: '2'}},
		status: {observedGeneration: 2, currentNumberScheduled: 300}, `+fmt.Sprintf(webSpec, "", "web:2"))
	// As the adapter does, it returns the first 100 that the selector matches.
	list := func(query health.Query) (found []runtime.Object) {
		for i := 0; i < 300 && len(found) < 100 && query.GroupVersionKind.Kind == "Pod"; i++ {
			generation, status := "1", "phase: Running"
			if i == 250 {
				generation, status = "2", "containerStatuses: [{name: web, image: 'web:2', state: {waiting: {reason: ErrImagePull}}}]"
			}
			if query.Selector.Matches(labels.Set{"app": "web", "pod-template-generation": generation}) {
				found = append(found, podOf(t, fmt.Sprintf("p%03d", i), "web", "pod-template-generation: '"+generation+"'", status))
			}
		}
		return found
	}
	if got := health.Cause(workload, list); !strings.Contains(got, "cannot pull") {
		t.Errorf("got %q", got)
	}
}
