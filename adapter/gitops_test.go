package adapter_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/adapter"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift/diff"
)

var gitOpsKinds sync.Once

// withGitOps defines the kinds of Argo CD and Flux. An Application has no status subresource.
func withGitOps(t *testing.T) *rig {
	r := newRig(t)
	gitOpsKinds.Do(func() {
		for _, kind := range [][4]string{{"argoproj.io", "Application", "v1alpha1"}, {"kustomize.toolkit.fluxcd.io", "Kustomization", "v1", "status: {}"}} {
			plural := strings.ToLower(kind[1]) + "s"
			r.add(r.manifest("apiextensions.k8s.io/v1 CustomResourceDefinition "+plural+"."+kind[0], `spec: {group: %s, scope: Namespaced, names: {kind: %s, plural: %s}, versions: [
				{name: %s, served: true, storage: true, subresources: {%s}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}`,
				kind[0], kind[1], plural, kind[2], kind[3]), "admin")
			eventually(func() error {
				return live.List(r.ctx, &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": kind[0] + "/" + kind[2], "kind": kind[1] + "List"}})
			})
		}
	})
	return r
}

func minutes(n time.Duration) *metav1.Duration { return &metav1.Duration{Duration: n * time.Minute} }

const chart = "source: {repoURL: 'https://charts.example', chart: shop, targetRevision: %s}, destination: {name: own}"

func TestAnApplicationLandsWhenArgoCDHasSyncedItsSpec(t *testing.T) {
	r := withGitOps(t)
	application := func(version string) *unstructured.Unstructured {
		return r.manifest("argoproj.io/v1alpha1 Application shop", "spec: {"+chart+"}", version)
	}
	sync := func(version, health string) {
		r.edit(application(version), "argocd", fmt.Sprintf("status: {health: {status: %s}, sync: {status: Synced, revision: %s, comparedTo: {"+chart+"}}}", health, version, version))
	}
	later := func(value string) *unstructured.Unstructured {
		return r.manifest("v1 ConfigMap later", "metadata: {annotations: {argocd.argoproj.io/sync-wave: '1'}}, data: {value: %q}", value)
	}
	r.want(application("1.4.0"))
	r.says("Argo CD has not looked")
	sync("1.4.0", "Healthy")
	r.saysWithin(2*time.Second, "Ready=True")

	r.want(application("1.5.0"), later("1"))
	r.pass(5 * time.Minute)
	r.says("Ready=Unknown", "has not compared")
	r.same("the later phase is written", r.exists(later("1")), "false")
	sync("1.5.0", "Healthy")
	r.says("Ready=True")
	sync("1.5.0", "Degraded")
	r.says("Ready=False", "Argo CD reports Degraded")
}

func TestAnApplicationThatNeverSyncsFails(t *testing.T) {
	r := withGitOps(t)
	application := r.manifest("argoproj.io/v1alpha1 Application shop", "spec: {"+chart+"}", "1.4.0")
	r.want(application)
	r.saysWithin(time.Second, "Argo CD has not looked")
	r.edit(application, "argocd", "status: {sync: {status: Unknown}, conditions: [{type: ComparisonError, message: no such chart}]}")
	r.saysWithin(time.Second, "no such chart")
	r.pass(time.Hour)
	r.saysWithin(time.Second, "Ready=False PropagationTimedOut", "no such chart")
	r.edit(application, "argocd", "status: {sync: {status: Synced, revision: 1.4.0}, health: {status: Healthy}, conditions: null}")
	r.says("Ready=True")
}

func TestAssessPassesNothingThatItCannotSee(t *testing.T) {
	r := withGitOps(t)
	r.assessing(func(job *adapter.Assessment) {
		job.GitOps, job.Goal = delivery.RefOf(r.kustomization("a")), delay.Goal{Revision: "bbbbbbb"}
	})
	r.fail(http.StatusForbidden, "no right", func(request *http.Request) bool { return strings.HasSuffix(request.URL.Path, "/web") })
	r.says("Retrying", "read Deployment", "no right")
	r.intercept(nil)
	r.saysWithin(time.Hour, "Ready=False PropagationTimedOut", "/shop does not exist")
}

func (r *rig) kustomization(path string) *unstructured.Unstructured {
	return r.manifest("kustomize.toolkit.fluxcd.io/v1 Kustomization shop", "spec: {path: %s}", path)
}

// fluxApplies reports a commit whose hash is one digit, repeated.
func (r *rig) fluxApplies(digit string) {
	r.report(r.kustomization(""), fmt.Sprintf("observedGeneration: %s, lastAppliedRevision: %q, lastAttemptedRevision: %[2]q, conditions: [{type: Ready, status: 'True', observedGeneration: %[1]s}]",
		r.field(r.kustomization(""), "metadata/generation"), "main@sha1:"+strings.Repeat(digit, 40)))
}

func TestTheSyncDelayIsHowLongFluxIsWaitedFor(t *testing.T) {
	r := withGitOps(t)
	r.policy.Assessment.AsyncPropagation.GitOpsSyncDelay, r.policy.Assessment.PropagationTimeout = minutes(60), minutes(1)
	r.want(r.kustomization("a"))
	r.says("Flux has reported no status")
	r.fluxApplies("a")
	r.saysWithin(2*time.Second, "Ready=True")

	r.want(r.kustomization("b"))
	r.says("Flux has not finished")
	r.report(r.kustomization("b"), "conditions: [{type: Ready, status: 'False', observedGeneration: 2, reason: BuildFailed, message: no such path}]")
	r.pass(59 * time.Minute)
	r.says("Ready=Unknown", "no such path")
	r.saysWithin(3*time.Minute, "Ready=False PropagationFailed", "no such path")
	r.fluxApplies("b")
	r.says("Ready=True")
}

func TestAnOperatorThatHidesItsGenerationIsGivenItsDelay(t *testing.T) {
	r := newRig(t)
	r.add(r.definition("v1, subresources: {status: {}}"), "admin")
	kettle := func(litres int) *unstructured.Unstructured {
		return r.manifest("$NS.test/v1 Kettle k", "spec: {litres: %d}", litres)
	}
	r.policy.Assessment.AsyncPropagation.OperatorReconcileDelay = minutes(20)
	r.want(kettle(1))
	r.says("waiting for a condition")
	r.report(kettle(1), "conditions: [{type: Ready, status: 'True'}]")
	r.saysWithin(2*time.Second, "Ready=True")

	r.want(kettle(2))
	r.pass(19 * time.Minute)
	r.says("Ready=Unknown", "reports no observedGeneration")
	r.saysWithin(62*time.Second, "Ready=True")

	r.want(kettle(2), r.configMap("other", "1"))
	r.saysWithin(2*time.Second, "Ready=True")
	r.policy.Assessment.AsyncPropagation.BuiltInGroups = []string{r.namespace + ".test"}
	r.want(kettle(3), r.configMap("other", "1"))
	r.saysWithin(2*time.Second, "Ready=True")
}

// assessing makes the rig assess a change to a running Deployment, in place of delivering.
func (r *rig) assessing(adjust func(*adapter.Assessment)) *unstructured.Unstructured {
	web := r.deployment("image: 'web:1'", "")
	r.add(web, "person")
	r.runPods(web)
	r.assess = func(job *adapter.Assessment) { job.Target = delivery.RefOf(web); adjust(job) }
	return web
}

func TestAssessWaitsForEvidenceAndThenTakesTheSpec(t *testing.T) {
	r := withGitOps(t)
	r.add(r.kustomization("a"), "person")
	r.fluxApplies("a")
	web := r.assessing(func(job *adapter.Assessment) {
		job.GitOps, job.Goal = delivery.RefOf(r.kustomization("a")), delay.Goal{Revision: "bbbbbbb"}
		job.Diff.Rules = []diff.Rule{{Ignore: []string{"/spec/replicas"}}}
	})
	r.pass(10 * time.Minute)
	r.says("WaitingForPropagation", "Flux has not finished")

	r.edit(web, "flux", "spec: {minReadySeconds: 1}")
	r.fluxApplies("b")
	r.saysWithin(61*time.Second, "Stabilizing", "the change has landed")
	r.edit(web, "autoscaler", "spec: {replicas: 2}")
	r.report(web, "observedGeneration: 3, replicas: 2, updatedReplicas: 2")
	r.report(r.podOf(r.get(web)), waiting("CrashLoopBackOff"))
	r.saysWithin(6*time.Minute, "WaitingForHealth", "keeps crashing")
	r.restart()
	r.runPods(web)
	r.says("Ready=True Effective")
	r.same("the writes", r.takeWrites(), "[]")
	r.reconcileNow()
	r.same("the calls after the verdict", r.takeCalls(), "[]")
}

func TestAssessAddsTheDelaysAndEndsIfTheTargetChangesAgain(t *testing.T) {
	r := newRig(t)
	web := r.assessing(func(job *adapter.Assessment) {
		job.Policy.ConsecutivePasses = new(int32)
		*job.Policy.ConsecutivePasses = 5
	})
	r.edit(web, "flux", "metadata: {labels: {kustomize.toolkit.fluxcd.io/name: shop}}")
	r.pass(7 * time.Minute)
	state := r.owner.Status.Delivery.Assessment
	r.same("the wait for the first look", state.CheckAt.Sub(state.ChangedAt.Time), "8m0s")
	r.says("Passing")
	r.edit(web, "person", "spec: {minReadySeconds: 1}")
	r.says("Ready=False " + assessment.ReasonSpecDrift)
}

func TestAssessCountsAlertsAndRefusesWhatItCannotDo(t *testing.T) {
	r, prometheus := newRig(t), startPrometheus(t, "", "{alert: DiskFull, expr: vector(1), labels: {app: web}}", "")
	goal := delay.Goal{Revision: "bbbbbbb"}
	r.assessing(func(job *adapter.Assessment) {
		job.Goal, job.Prometheus, job.Match = goal, prometheus, map[string]string{"app": "web"}
		job.Change.Proactive, job.Policy.StabilizationWindow, job.Policy.ProactiveAlertDelay = true, minutes(0), minutes(2)
	})
	r.says("Invalid", "gitOps: Required")
	goal = delay.Goal{}
	r.want()
	r.saysWithin(time.Second, "alerts: not due yet")
	r.says("AlertDecaying", "DiskFull")
}

func TestADeliveryPutsItsAlertCheckOffIfThePolicySaysSo(t *testing.T) {
	r, prometheus := newRig(t), startPrometheus(t, "", "{alert: A, expr: vector(1) > 1}", "")
	r.adjust = func(job *adapter.Delivery) { job.Prometheus, job.Match = prometheus, map[string]string{"app": "web"} }
	r.policy.Assessment.StabilizationWindow, r.policy.Assessment.ProactiveAlertDelay = minutes(0), minutes(2)
	r.want(r.configMap("a", "1"))
	r.says("alerts: not due yet")
	r.says("Ready=True")
}

func TestARefusedWriteBacksOffToTheTerminalInterval(t *testing.T) {
	r := newRig(t)
	r.policy.Drift.TerminalInterval = minutes(120)
	r.want(r.configMap("Bad_Name", "1"))
	r.pass(10 * time.Hour)
	r.takeCalls()
	r.pass(4 * time.Hour)
	if tries := listsOf("Bad_Name", r.takeCalls()); tries == 0 || tries > 8 {
		t.Errorf("%d calls in four hours", tries)
	}
}

func TestAGenerationThatIsTextIsWaitedFor(t *testing.T) {
	r := newRig(t)
	r.add(r.definition("v1, subresources: {status: {}}"), "admin")
	kettle := func(image string) *unstructured.Unstructured {
		return r.manifest("$NS.test/v1 Kettle k", "spec: {image: %s}", image)
	}
	r.want(kettle("good"))
	r.says("waiting for a condition")
	// Argo Rollouts reports in this form.
	r.report(kettle(""), "observedGeneration: '1', conditions: [{type: Available, status: 'True'}, {type: Healthy, status: 'True'}]")
	r.says("Ready=True")
	r.want(kettle("bad"))
	r.pass(20 * time.Second)
	r.same("Ready on the old status", strings.HasPrefix(r.status(), "Ready=True"), "false")
}

func TestAnOldFailedSyncDoesNotFailAnotherChange(t *testing.T) {
	r := withGitOps(t)
	const source = "source: {repoURL: 'https://git.example/shop', path: a, targetRevision: main}"
	application := r.manifest("argoproj.io/v1alpha1 Application shop", "spec: {%s, destination: {name: own}}", source)
	r.want(application, r.configMap("a", "1"))
	r.says("Argo CD has not looked")
	r.edit(application, "argocd", "status: {health: {status: Healthy}, sync: {status: Synced, revision: aaa, comparedTo: {"+source+"}}}")
	r.says("Ready=True")

	// The commit bbb failed to sync. Its revert ccc is Synced with no new operation.
	r.edit(application, "argocd", "status: {reconciledAt: '2020-01-02T00:00:00Z', sync: {revision: ccc}, operationState: {phase: Failed, message: invalid, "+
		"finishedAt: '2020-01-01T00:00:00Z', operation: {sync: {revision: bbb}}, syncResult: {revision: bbb, "+source+"}}}")
	r.pass(time.Minute)
	r.says("Ready=True")
	r.has(application, r.configMap("a", "2"))
}

func TestARoutineReconcileOfFluxIsNoRegression(t *testing.T) {
	r := withGitOps(t)
	r.want(r.kustomization("a"))
	r.says("Flux has reported no status")
	r.fluxApplies("a")
	r.says("Ready=True")
	isReadyWith := func(conditions string) bool {
		r.report(r.kustomization(""), "conditions: ["+conditions+"]")
		r.pass(3 * time.Second)
		return strings.HasPrefix(r.status(), "Ready=True")
	}
	const looking = "{type: Reconciling, status: 'True', reason: Progressing}, {type: Ready, status: Unknown, reason: Progressing}"
	r.same("while Flux looks again", isReadyWith(looking), "true")
	r.same("once it has failed", isReadyWith("{type: Ready, status: 'False', reason: HealthCheckFailed}"), "false")
	r.same("while it tries again", isReadyWith(looking), "false")
}
