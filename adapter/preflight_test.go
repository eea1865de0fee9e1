package adapter_test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/settle/settle/adapter"
	"github.com/settle/settle/delivery"
)

func TestNothingOfAnInvalidChangeIsWritten(t *testing.T) {
	for name, c := range map[string]struct{ container, spec, says string }{
		"a bad value":        {"image: b, imagePullPolicy: Sometimes", "", "imagePullPolicy"},
		"a misspelt field":   {"image: b, imagePulPolicy: Never", "", "imagePulPolicy"},
		"beside a leftover":  {"image: b, imagePullPolicy: Sometimes", "strategy: {type: Recreate}", "imagePullPolicy"},
		"in the last phase":  {"image: b, imagePullPolicy: Sometimes", "", "imagePullPolicy"},
		"in a new namespace": {"image: b, imagePullPolicy: Sometimes", "", "imagePullPolicy"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			same, migrate := r.configMap("same", "1"), r.job("migrate", "hook:1", "")
			r.runs(r.deployment("image: a", ""), same, r.configMap("a", "1"), r.configMap("dropped", "1"))
			bad, others, written := r.deployment(c.container, c.spec), []runtime.Object{same, r.configMap("a", "2"), migrate}, "[]"
			if name == "in the last phase" {
				delivery.InPhase(9, bad)
			}
			if name == "in a new namespace" {
				bad.SetNamespace(r.namespace + "-box")
				others, written = []runtime.Object{same, r.configMap("a", "1"), r.manifest("v1 Namespace $NS-box", ""), r.manifest("v1 ConfigMap b", "metadata: {namespace: $NS-box}")},
					"[PATCH /api/v1/namespaces/"+r.namespace+"-box]"
			}
			r.takeCalls()
			r.want(append(others, bad)...)
			r.says("Ready=False Refused", "Deployment", c.says)
			r.same("the writes", r.takeWrites(), written)
			r.pass(10 * time.Minute)
			if calls := r.takeCalls(); len(calls) > 40 || strings.Contains(strings.Join(calls, " "), "configmaps") {
				t.Errorf("while it was blocked: %v", calls)
			}

			r.remove(same)
			r.within(time.Minute, "the heal", func() bool { return r.exists(same) })
			r.same("the Job", r.exists(migrate), "false")
		})
	}
}

func TestWhatTheChangeItselfAllowsIsNotRefusedInItsDryRun(t *testing.T) {
	r := newRig(t)
	quota := func(most string) *unstructured.Unstructured {
		return r.manifest("v1 ResourceQuota quota", "spec: {hard: {configmaps: %q}}", most)
	}
	r.has(quota("0"))
	r.report(quota(""), `hard: {configmaps: "0"}, used: {configmaps: "0"}`)
	r.want(quota("5"), r.configMap("a", "1"), r.definition("v1"), r.manifest("$NS.test/v1 Kettle k", ""))
	r.within(time.Minute, "the new quota", func() bool { return r.field(quota(""), "spec/hard/configmaps") == "5" })
	r.report(quota(""), `hard: {configmaps: "5"}`)
	r.within(3*time.Minute, "the rest", func() bool { return r.exists(r.configMap("a", "")) && r.exists(r.manifest("$NS.test/v1 Kettle k", "")) })
}

func TestAPassingErrorInADryRunHoldsOnlyItsObject(t *testing.T) {
	r := newRig(t)
	r.fail(http.StatusInternalServerError, "etcd is busy", func(request *http.Request) bool { return writesTo("b")(request) && request.URL.Query().Has("dryRun") })
	r.want(r.configMap("a", "1"), r.configMap("b", "1"))
	r.reconcileNow()
	r.same("what exists", []bool{r.exists(r.configMap("a", "")), r.exists(r.configMap("b", ""))}, "[true false]")
	r.says("Ready=True")
}

func TestAnObjectIsRecreatedOnlyIfAskedAndOtherwiseValid(t *testing.T) {
	r := newRig(t)
	web := r.deployment("image: a", "")
	r.runs(web)
	uid := r.get(web).GetUID()
	next := func(container string) *unstructured.Unstructured {
		return r.manifest("apps/v1 Deployment web", `spec: {selector: {matchLabels: {app: new}}, template: {metadata: {labels: {app: new}}, spec: {containers: [{name: web, %s}]}}}`, container)
	}
	r.want(next("image: b"))
	r.says("Refused", "spec.selector", "immutable", "kustomize.toolkit.fluxcd.io/force=enabled")
	r.want(delivery.MayRecreate(next("image: b, imagePullPolicy: Sometimes")))
	r.says("Refused", "imagePullPolicy")
	r.want(delivery.MayRecreate(r.deployment("image: b, imagePullPolicy: immutable", "")))
	r.says("Refused", "imagePullPolicy")
	r.fail(http.StatusForbidden, "no more Deployments", func(request *http.Request) bool { return request.Method == http.MethodPost })
	r.want(delivery.MayRecreate(next("image: c")))
	r.says("Refused", "no more Deployments", "not replaced")
	r.same("the Deployment", r.get(web).GetUID(), string(uid))

	r.fail(0, "", nil)
	r.runs(annotated(next("image: d"), "argocd.argoproj.io/sync-options", "Replace=true, Force=true"), r.configMap("a", "1"))
	r.same("the image", r.field(web, container+"image"), "d")
	r.rests()
}

func TestAMarkToKeepThatComesWithTheChangeStopsARecreation(t *testing.T) {
	r := newRig(t)
	frozen := func(value string) *unstructured.Unstructured {
		return delivery.MayRecreate(r.manifest("v1 ConfigMap frozen", "immutable: true, data: {value: %s}", value))
	}
	r.has(frozen("a"))
	r.want(delivery.NeverDelete(frozen("b")))
	r.pass(time.Minute)
	r.same("the value", r.field(frozen(""), "data/value"), "a")
	r.says("Refused", "marked to be kept", "delete it by hand")
}

func TestARecreatedStatefulSetKeepsItsPods(t *testing.T) {
	r := newRig(t)
	set := func(service string) *unstructured.Unstructured {
		return delivery.MayRecreate(r.manifest("apps/v1 StatefulSet db", `spec: {serviceName: %s, selector: {matchLabels: {app: db}},
			template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: a}]}}}`, service))
	}
	r.want(set("old"))
	r.says("WaitingForHealth")
	r.want(set("new"))
	r.says("waits for the old one")
	r.same("the finalizers", r.get(set("")).GetFinalizers(), "[orphan]")
	r.edit(set(""), "garbage-collector", "metadata: {finalizers: null}")
	r.within(time.Minute, "the new one", func() bool { return r.field(set(""), "spec/serviceName") == "new" })
}

func TestAClaimIsRecreatedOnlyWithAnApproval(t *testing.T) {
	r := newRig(t)
	claim := func(class string) *unstructured.Unstructured {
		return delivery.MayRecreate(r.manifest("v1 PersistentVolumeClaim data", "spec: {storageClassName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}", class))
	}
	r.want(claim("slow"), r.configMap("a", "1"))
	r.says("WaitingForHealth")
	r.want(claim("fast"), r.configMap("a", "2"))
	r.says("Refused", "lose its data", "approve-prune=recreate-")
	r.pass(5 * time.Minute)
	r.same("before the approval", []any{r.exists(claim("")), r.field(r.configMap("a", ""), "data/value")}, "[true 1]")
	r.editOwner("metadata: {annotations: {example.com/approve-prune: " + regexp.MustCompile(`recreate-\w+`).FindString(r.status()) + "}}")
	r.says("waits for the old one")
	r.edit(claim(""), "protection", "metadata: {finalizers: null}")
	r.within(time.Minute, "the new one", func() bool { return r.field(claim(""), "spec/storageClassName") == "fast" })
}

func TestAPreviewSaysAllAndWritesNothing(t *testing.T) {
	r := newRig(t)
	secret := func(password string) *unstructured.Unstructured {
		return r.manifest("v1 Secret login", "stringData: {password: %s}", password)
	}
	frozen := func(value string) *unstructured.Unstructured {
		return delivery.MayRecreate(r.manifest("v1 ConfigMap frozen", "immutable: true, data: {value: %s}", value))
	}
	r.add(r.configMap("found", "1"), "person")
	r.add(r.configMap("theirs", "theirs"), "person")
	r.has(r.padded(r.manifest("v1 ConfigMap a", "data: {value: a, old: b}"), secret("swordfish"), frozen("a"),
		r.configMap("found", "1"), r.configMap("dropped", "1"), delivery.NeverDelete(r.configMap("kept", "1")))...)
	r.pass(time.Minute)
	r.takeCalls()
	r.writes.Store(0)

	preview, err := r.controller.Preview(r.ctx, r.owner, adapter.Delivery{Cluster: r.cluster, State: &r.owner.Status.Delivery, Objects: r.padded(
		r.configMap("a", "b"), secret("hunter22"), frozen("b"), r.configMap("theirs", "ours"), r.deployment("image: a, imagePullPolicy: Sometimes", ""),
		r.hook("migrate", delivery.PreUpgrade), r.hook("install", delivery.PreInstall))})
	must(err)
	r.same("the preview", strings.ReplaceAll(preview.String(), r.namespace+"/", ""), `Run Job migrate
Change ConfigMap a
  remove /data/old: "b"
  replace /data/value: "a" -> "b"
Recreate ConfigMap frozen
  replace /data/value: "a" -> "b"
Adopt ConfigMap theirs: ConfigMap theirs was made by person, and differs at /data/value; make the two the same, or set adoption to Always to take it over
  replace /data/value: "theirs" -> "ours"
  add /metadata/labels: {"example.com/widget":"shop","example.com/widget-namespace":"`+r.namespace+`"}
Change Secret login
  replace /data/password: (redacted)
Create Deployment web: apply Deployment web: spec.template.spec.containers[0].imagePullPolicy: Unsupported value: supported values: "Always", "IfNotPresent", "Never"
Release ConfigMap found
Delete ConfigMap dropped
Keep ConfigMap kept`)
	r.same("the writes", []any{r.takeWrites(), r.writes.Load()}, "[[] 0]")
}

func TestAStatefulSetTakesThePodsWithItThatTheNewOneWouldNotSelect(t *testing.T) {
	r := newRig(t)
	set := func(app string) *unstructured.Unstructured {
		return delivery.MayRecreate(r.manifest("apps/v1 StatefulSet db", `spec: {selector: {matchLabels: {app: %[1]s}},
			template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: db, image: a}]}}}`, app))
	}
	r.want(set("old"))
	r.says("WaitingForHealth")
	r.want(set("new"))
	// With no garbage collector here, one that orphaned its pods would never go.
	r.within(time.Minute, "the new one", func() bool { return r.field(set(""), "spec/selector/matchLabels/app") == "new" })
}

func TestAListStandsForItsItemsInAnyGoType(t *testing.T) {
	r := newRig(t)
	a, b := r.configMap("a", "1"), r.configMap("b", "1")
	decoded := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "List", "items": []any{a.Object}}}
	r.has(decoded, &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMapList"}, Items: []unstructured.Unstructured{*b}})
	r.same("they exist", []bool{r.exists(a), r.exists(b)}, "[true true]")
}

func TestAJobIsNotDeletedForAnInvalidOne(t *testing.T) {
	r := newRig(t)
	job := r.job("migrate", "a", "")
	r.want(job)
	r.pass(time.Minute)
	r.want(r.job("migrate", "", ""))
	r.says("Refused", "image")
	r.same("the image of the running Job", r.field(job, container+"image"), "a")
}

func TestAChangeThatWaitsForSomeoneElsesObjectMakesNoDryRuns(t *testing.T) {
	for _, moment := range []delivery.Moment{delivery.PreUpgrade, delivery.PostUpgrade} {
		t.Run(string(moment), func(t *testing.T) {
			r := newRig(t)
			r.has(r.configMap("a", "1"))
			r.add(r.configMap("theirs", "theirs"), "person")
			r.want(r.configMap("a", "1"), r.configMap("theirs", "ours"), delivery.InPhase(1, r.configMap("b", "1")), delivery.InPhase(1, r.configMap("c", "1")), r.hook("check", moment))
			r.says("Refused")
			r.pass(time.Minute)
			r.takeCalls()
			r.pass(5 * time.Minute)
			r.same("whether a later phase is tried again", slices.Contains(r.takeCalls(), "TRY /api/v1/namespaces/"+r.namespace+"/configmaps/b"), "false")
		})
	}
}

func TestWhatAHeldHookNeedsIsNotWrittenForAnInvalidChange(t *testing.T) {
	r := newRig(t)
	r.has(r.configMap("a", "1"))
	r.add(r.configMap("theirs", "theirs"), "person")
	migrate := r.manifest("batch/v1 Job migrate", "spec: {template: {spec: {restartPolicy: Never, containers: [{name: run, image: a, envFrom: [{configMapRef: {name: settings}}]}]}}}")
	r.want(r.configMap("a", "1"), r.configMap("theirs", "ours"), r.configMap("settings", "1"), r.deployment("image: a, imagePullPolicy: Sometimes", ""),
		delivery.AsHook(r.configMap("a-script", "1"), delivery.PreUpgrade), delivery.AsHook(migrate, delivery.PreUpgrade))
	r.says("Refused", "imagePullPolicy")
	r.same("whether it is there", r.exists(r.configMap("settings", "")), "false")
}

func TestAnObjectThatCouldNotBeReadAtFirstIsTriedOnceItCan(t *testing.T) {
	r := newRig(t)
	r.has(r.configMap("a", "1"), r.configMap("b", "1"))
	migrate := r.hook("migrate", delivery.PreUpgrade)
	r.fail(http.StatusInternalServerError, "etcd is busy", func(q *http.Request) bool { return strings.Contains(q.URL.Path, "/deployments") })
	r.want(r.configMap("a", "2"), r.configMap("b", "2"), migrate, delivery.InPhase(1, r.deployment("image: a, imagePullPolicy: Sometimes", "")))
	r.within(time.Minute, "the hook", func() bool { return r.exists(migrate) })
	r.intercept(nil)
	r.says("Refused", "imagePullPolicy")
	r.finish(migrate, true)
	r.pass(time.Minute)
	r.same("the first phase", r.field(r.configMap("a", ""), "data/value"), "1")
}
