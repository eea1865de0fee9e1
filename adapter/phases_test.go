package adapter_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/settle/settle/adapter"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/health"
)

func annotated(obj *unstructured.Unstructured, pairs ...string) *unstructured.Unstructured {
	for pair := range slices.Chunk(pairs, 2) {
		obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{pair[0]: pair[1]}))
	}
	return obj
}

func (r *rig) hook(name string, moments ...delivery.Moment) *unstructured.Unstructured {
	return delivery.AsHook(r.job(name, "hook:1", ""), moments...)
}

// runHooks ends each Job as it appears, until the status says something. It returns their names in
// order. A Job whose image is "bad" fails.
func (r *rig) runHooks(until string) (ran []string) {
	r.Helper()
	r.within(5*time.Minute, until, func() bool {
		jobs := &unstructured.UnstructuredList{}
		jobs.SetGroupVersionKind(r.job("any", "", "").GroupVersionKind())
		must(live.List(r.ctx, jobs, client.InNamespace(r.namespace)))
		for _, job := range jobs.Items {
			if r.field(&job, "status/startTime") == "<nil>" {
				ran = append(ran, job.GetName())
				r.finish(&job, r.field(&job, container+"image") != "bad")
				return false
			}
		}
		return strings.Contains(r.status(), until) || until == "gone" && !r.reread()
	})
	return ran
}

func TestAPhaseWaitsForThoseBeforeItWhichAreHealedMeanwhile(t *testing.T) {
	for _, child := range []bool{false, true} {
		t.Run(fmt.Sprint("child=", child), func(t *testing.T) {
			r := newRig(t)
			if child {
				r.assign(delivery.Assignment{Revision: "v1", Attempt: 1})
			}
			early, web, late := delivery.InPhase(-1, r.configMap("early", "1")), r.deployment("image: a", ""), delivery.InPhase(5, r.configMap("late", "1"))
			r.want(late, web, early)
			r.says("Ready=Unknown WaitingForPhase", "ConfigMap "+r.namespace+"/late waits for phase 0", "Deployment")
			r.edit(early, "person", "data: {value: edited}")
			r.within(time.Minute, "the heal", func() bool { return r.field(early, "data/value") == "1" })

			r.saysWithin(time.Hour, "Ready=False PhaseFailed", "after 30m")
			r.same("the late object", r.exists(late), "false")
			r.same("the report", r.owner.Status.Delivery.Report().Health, string(health.Degraded))
			if r.runPods(web); child {
				r.assign(delivery.Assignment{Revision: "v1", Attempt: 2})
				r.want(r.objects...)
			}
			r.within(time.Minute, "the late object", func() bool { return r.exists(late) })
		})
	}
}

// assign makes the owner a child.
func (r *rig) assign(a delivery.Assignment) {
	if len(r.owner.OwnerReferences) == 0 {
		r.editOwner("metadata: {ownerReferences: [{apiVersion: example.com/v1, kind: Widget, name: parent, uid: p, controller: true}]}")
	}
	r.adjust = func(job *adapter.Delivery) { job.Assignment = &a }
	r.policy.Assessment.StabilizationWindow = &metav1.Duration{}
}

func TestHooksRunOnceAtTheirMoments(t *testing.T) {
	r := newRig(t)
	change := func(revision string, attempt int32, rollBack bool) []string {
		r.assign(delivery.Assignment{Revision: revision, Attempt: attempt, RollBack: rollBack})
		r.want(r.configMap("a", revision), r.hook("install", delivery.PreInstall, delivery.PostInstall),
			r.hook("up", delivery.PreUpgrade), r.hook("upped", delivery.PostUpgrade), r.hook("back", delivery.PreRollback),
			annotated(r.job("sync", "hook:1", "ttlSecondsAfterFinished: 0"), "argocd.argoproj.io/hook", "Sync", "helm.sh/hook", "pre-install"),
			r.hook("test", "test"), r.hook("delete", delivery.PreDelete), r.hook("failed", delivery.OnFailure))
		return r.runHooks("Ready=True")
	}
	r.same("an install", change("v1", 1, false), "[install sync install]")
	r.remove(r.job("sync", "", ""))
	r.remove(r.job("install", "", ""))
	r.restart()
	r.rests()
	r.same("a retry", change("v1", 2, false), "[]")
	r.same("an upgrade", change("v2", 3, false), "[up sync upped]")
	r.same("a rollback", change("v1", 4, true), "[back sync]")
	r.rests()
}

func TestAFailedHookStopsTheChangeAndOnlyItRunsAgain(t *testing.T) {
	r := newRig(t)
	r.has(r.configMap("a", "1"))
	backup, alarm := r.hook("backup", delivery.PreUpgrade), r.hook("alarm", delivery.OnFailure)
	migrate := delivery.AsHook(r.job("migrate", "bad", ""), delivery.PreUpgrade)
	r.want(r.configMap("a", "2"), migrate, backup, alarm)
	r.same("the hooks, by name", r.runHooks("PhaseFailed"), "[backup migrate]")
	r.finish(alarm, true)
	r.pass(2 * time.Hour)
	r.says("Ready=False PhaseFailed", "migrate", "BackoffLimitExceeded", "requestedAt")
	r.same("the value", r.field(r.configMap("a", ""), "data/value"), "1")
	r.same("the hooks since", r.runHooks("PhaseFailed"), "[]")

	r.editOwner("metadata: {annotations: {reconcile.fluxcd.io/requestedAt: now}}")
	r.finish(migrate, true)
	r.same("the hooks after the retry", r.runHooks("Ready=True"), "[]")
	r.same("the value", r.field(r.configMap("a", ""), "data/value"), "2")
}

// TestHelmsHooksGetWhatTheyNeedAndAreCleanedUp has the shape of ingress-nginx's chart.
func TestHelmsHooksGetWhatTheyNeedAndAreCleanedUp(t *testing.T) {
	r := newRig(t)
	hook := func(obj *unstructured.Unstructured, moments, weight string) *unstructured.Unstructured {
		return annotated(obj, "helm.sh/hook", moments, "helm.sh/hook-weight", weight, "helm.sh/hook-delete-policy", "before-hook-creation, hook-succeeded")
	}
	account := hook(r.manifest("v1 ServiceAccount zz", ""), "pre-install,post-install", "0")
	claim := hook(r.manifest("v1 PersistentVolumeClaim data", "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"), "pre-install", "0")
	inBox := hook(r.manifest("v1 ConfigMap boxed", "metadata: {namespace: $NS-box}"), "pre-install", "-9")
	create, patch := hook(r.job("create", "hook:1", ""), "pre-install", "0"), hook(r.job("patch", "hook:1", ""), "post-install", "0")
	first := hook(r.job("any", "hook:1", ""), "pre-install", "-1")
	first.SetName("")
	first.SetGenerateName("first-")
	r.want(r.configMap("a", "1"), r.manifest("v1 Namespace $NS-box", ""), inBox, account, claim, create, patch, first)
	r.finish(r.job("first-hook", "", ""), true)
	r.finish(create, true)
	r.says("the hook patch")
	r.same("the account, for the last hook", r.exists(account), "true")
	r.finish(patch, true)
	r.says("Ready=True")
	r.rests()
	r.same("what is left", []bool{r.exists(account), r.exists(create), r.exists(patch), r.exists(inBox), r.exists(claim)}, "[false false false false true]")
}

func TestAHookThatStillRunsIsNotCutOffByTheNextChange(t *testing.T) {
	r := newRig(t)
	migrate := annotated(r.job("migrate", "hook:1", ""), "argocd.argoproj.io/hook", "PreSync")
	r.has(r.configMap("a", "0"))
	r.want(r.configMap("a", "1"), migrate)
	r.says("the hook migrate")
	uid := r.get(migrate).GetUID()
	r.want(r.configMap("a", "2"), migrate)
	r.says("waits for the old one")
	r.same("the Job", r.get(migrate).GetUID(), string(uid))
	r.same("the runs", r.runHooks("Ready=True"), "[migrate migrate]")
}

func TestWhatRunsAlreadyIsUpgradedAndNotInstalled(t *testing.T) {
	r := newRig(t)
	r.add(r.configMap("a", "1"), "helm")
	r.want(r.configMap("a", "1"), r.hook("install", delivery.PreInstall), r.hook("upgrade", delivery.PreUpgrade))
	r.same("the hooks", r.runHooks("Ready=True"), "[upgrade]")
	r.report(r.owner, "delivery: null")
	r.same("the hooks after the status was lost", r.runHooks("Ready=True"), "[]")
	r.rests()
}

func TestABadMarkIsNamed(t *testing.T) {
	for key, value := range map[string]string{"argocd.argoproj.io/sync-wave": "first", "helm.sh/hook": "pre-upgrad"} {
		err := delivery.ValidateObjects([]runtime.Object{annotated((&rig{stage: &stage{}}).configMap("a", ""), key, value)}, nil).ToAggregate()
		if err == nil || !holdsAll(err.Error(), "[0].metadata.annotations["+key+"]", value) {
			t.Errorf("%s=%s gave %v", key, value, err)
		}
	}
}

func TestWhatAHeldChangeDoesNotTouchIsPutBack(t *testing.T) {
	r := newRig(t)
	same := r.configMap("same", "1")
	r.has(same, r.configMap("a", "1"))
	r.want(same, r.configMap("a", "2"), r.configMap("new", "1"), delivery.AsHook(r.job("migrate", "bad", ""), delivery.PreUpgrade))
	r.runHooks("PhaseFailed")
	r.remove(same)
	r.within(time.Minute, "the heal", func() bool { return r.exists(same) })
	r.same("the change", fmt.Sprint(r.exists(r.configMap("new", "")), r.field(r.configMap("a", ""), "data/value")), "false1")
}
