package adapter_test

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/adapter"
	"github.com/settle/settle/delivery"
)

func TestAPasswordThatIsDrawnInEachReconcileIsWrittenOnce(t *testing.T) {
	r := newRig(t)
	drawn := 0
	secret := func() *unstructured.Unstructured {
		drawn++
		return delivery.CreateOnly(r.manifest("v1 Secret login", "stringData: {password: %q}", strconv.Itoa(drawn)))
	}
	r.adjust = func(job *adapter.Delivery) { job.Objects = append(job.Objects, secret()) }
	r.has()
	first, attempt := r.field(secret(), "data"), r.owner.Status.Delivery.Assessment.Attempt
	r.restart()
	r.rests()
	r.same("the password", r.field(secret(), "data"), first)
	r.same("a new change", r.owner.Status.Delivery.Assessment.Attempt != attempt, "false")
	r.remove(secret())
	r.within(time.Minute, "a new one", func() bool { return r.exists(secret()) })
}

func TestWhatIsLeftAloneIsNeitherWrittenNorPruned(t *testing.T) {
	r := newRig(t)
	a, b := r.configMap("a", "1"), r.configMap("b", "1")
	r.has(a, b)
	r.edit(a, "person", "metadata: {annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}}, data: {value: mine}")
	r.takeCalls()
	r.has(r.configMap("a", "2"), annotated(r.configMap("b", "2"), "argocd.argoproj.io/hook", "Skip"), delivery.LeaveAlone(r.configMap("c", "2")))
	r.pass(time.Hour)
	r.same("the writes", r.takeWrites(), "[]")
	r.edit(a, "person", "metadata: {annotations: {kustomize.toolkit.fluxcd.io/reconcile: null}}")
	r.within(time.Minute, "the change", func() bool { return r.field(a, "data/value") == "2" })
}

func TestAMarkToKeepReachesWhatTheCallerLeavesAlone(t *testing.T) {
	r := newRig(t)
	r.has(r.padded(r.configMap("a", "1"))...)
	r.has(r.padded(delivery.LeaveAlone(delivery.NeverDelete(r.configMap("a", "2"))))...)
	r.has(r.padded()...)
	r.rests()
	r.same("the value once it is dropped", r.field(r.configMap("a", ""), "data/value"), "1")
}

func TestAWorkloadRestartsWhenItsConfigurationChanges(t *testing.T) {
	r := newRig(t)
	web := delivery.RestartOnChange(r.deployment("image: a, envFrom: [{configMapRef: {name: used}}], env: [{name: P, valueFrom: {secretKeyRef: {name: login, key: p}}}]", ""))
	secret := func(password, label string) *unstructured.Unstructured {
		return r.manifest("v1 Secret login", "metadata: {labels: {l: %s}}, stringData: {p: %s}", label, password)
	}
	template := func(used, unused, password, label string) string {
		r.runs(web, r.configMap("used", used), r.configMap("unused", unused), secret(password, label))
		return r.field(web, "spec/template/metadata/annotations")
	}
	first := template("1", "1", "one", "a")
	r.same("after a change to neither's data", template("1", "2", "one", "b"), first)
	second := template("2", "2", "one", "b")
	third := template("2", "2", "two", "b")
	// The same password must not give the same template, or that would be a hash of it.
	fourth := template("2", "2", "one", "b")
	r.same("it restarted", []bool{second != first, third != second, fourth != third, fourth != second}, "[true true true true]")
	r.rests()

	r.fail(http.StatusInternalServerError, "etcd is busy", func(request *http.Request) bool {
		return writesTo("login")(request) && !request.URL.Query().Has("dryRun")
	})
	r.want(web, r.configMap("used", "2"), r.configMap("unused", "2"), secret("three", "b"))
	r.pass(time.Minute)
	r.same("before the Secret is written", r.field(web, "spec/template/metadata/annotations"), fourth)
	r.fail(0, "", nil)
	r.same("after it", template("2", "2", "three", "b") != fourth, "true")
}

func TestAServicesAddressIsCopiedInTheSameWrite(t *testing.T) {
	r := newRig(t)
	desired := r.manifest("v1 Service web", "spec: {ports: [{port: 80}]}")
	r.observe = func(w *Widget, live delivery.Live) {
		if service := (&corev1.Service{ObjectMeta: r.meta("web")}); live.Get(service) {
			w.Status.Colors = map[string]string{"address": service.Spec.ClusterIP}
		}
	}
	r.has(desired)
	r.same("the address", r.owner.Status.Colors["address"], r.field(desired, "spec/clusterIP"))
	r.same("the writes of the status", r.writes.Load(), "2")
}

func TestACreateOnlyHookIsWrittenOnce(t *testing.T) {
	r := newRig(t)
	login := func(password string) *unstructured.Unstructured {
		secret := r.manifest("v1 Secret login", "stringData: {password: %q}", password)
		return delivery.CreateOnly(delivery.AsHook(secret, delivery.PreInstall, delivery.PreUpgrade))
	}
	r.has(r.configMap("a", "1"), login("first"))
	first := r.field(login(""), "data")
	r.has(r.configMap("a", "2"), login("second"))
	r.same("the password", r.field(login(""), "data"), first)
}

func TestACreateOnlyObjectCanBeMarkedToBeKeptLater(t *testing.T) {
	r := newRemovingRig(t)
	login := func(password string) *unstructured.Unstructured {
		return delivery.CreateOnly(r.manifest("v1 Secret login", "stringData: {password: %q}", password))
	}
	r.has(login("first"))
	first := r.field(login(""), "data")
	r.has(delivery.NeverDelete(login("second")))
	r.rests()
	r.deleteOwner()
	r.goes()
	r.same("whether it is there", r.exists(login("")), "true")
	r.same("the password", r.field(login(""), "data"), first)
}

func TestAHookAtRestCanBeMarkedToBeKeptLater(t *testing.T) {
	r := newRemovingRig(t)
	login := func() *unstructured.Unstructured {
		return delivery.AsHook(r.manifest("v1 Secret login", "stringData: {password: first}"), delivery.PreInstall)
	}
	r.has(r.configMap("a", "1"), login())
	r.has(r.configMap("a", "2"), delivery.NeverDelete(login()))
	r.rests()
	r.deleteOwner()
	r.goes()
	r.same("whether it is there", r.exists(login()), "true")
}

func TestAWorkloadRestartsOnceWhenItsCreateOnlySecretIsMadeAgain(t *testing.T) {
	r := newRig(t)
	login := r.manifest("v1 Secret login", "stringData: {password: drawn}")
	web := delivery.RestartOnChange(r.deployment("image: a, envFrom: [{secretRef: {name: login}}]", ""))
	r.runs(web, login)
	r.runs(web, delivery.CreateOnly(login))
	for _, generation := range []string{"1", "2"} {
		r.rests()
		r.same("the generation", r.field(web, "metadata/generation"), generation)
		r.remove(login)
		r.within(10*time.Minute, "the restart", func() bool { return r.field(web, "metadata/generation") != generation })
		r.awaitPods(web)
	}
}
