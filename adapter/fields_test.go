package adapter_test

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/settle/settle/drift/diff"
)

const container = "spec/template/spec/containers/0/"

func TestWhatOthersOwnSurvivesAChangeAndAHeal(t *testing.T) {
	for name, rule := range map[string]diff.Rule{
		"an ignored path":    {Ignore: []string{"/spec/replicas", "/spec/template/spec/containers/*/resources"}},
		"an ignored manager": {IgnoreManagers: []string{"autoscaler"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.policy.Diff.Rules = []diff.Rule{rule}
			web := func(image string) *unstructured.Unstructured {
				return r.deployment("image: "+image+", resources: {limits: {cpu: 1}}", "replicas: 2")
			}
			r.runs(web("a"))
			r.same("the replicas at first", r.field(web(""), "spec/replicas"), "2")
			r.apply(r.manifest("apps/v1 Deployment web", "spec: {replicas: 9, template: {spec: {containers: [{name: web, resources: {limits: {cpu: 4}}}]}}}"), "autoscaler")

			r.runs(web("b"))
			r.apply(r.manifest("apps/v1 Deployment web", "spec: {template: {spec: {containers: [{name: web, image: debug}]}}}"), "person")
			r.within(time.Minute, "the heal", func() bool { return r.field(web(""), container+"image") == "b" })
			r.same("the replicas and the limit", r.field(web(""), "spec/replicas")+" "+r.field(web(""), container+"resources/limits/cpu"), "9 4")
		})
	}
}

func TestAnIgnoredFieldThatIsDroppedKeepsItsValue(t *testing.T) {
	r := newRig(t)
	r.policy.Diff.Rules = []diff.Rule{{Ignore: []string{"/spec/replicas"}}}
	r.runs(r.deployment("image: a", "replicas: 5"))
	r.runs(r.deployment("image: b", ""))
	r.same("the replicas", r.field(r.deployment("", ""), "spec/replicas"), "5")
}

func TestAChangeLeavesWhatTheClusterFillsIn(t *testing.T) {
	const hook = "{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: 'https://127.0.0.1:1', caBundle: "
	for name, c := range map[string]struct{ name, desired, theirs, path, want string }{
		"aggregated rules": {"rbac.authorization.k8s.io/v1 ClusterRole $NS", "rules: [], aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}",
			"rules: [{apiGroups: [a], resources: [b], verbs: [get]}]", "rules/0/verbs", "[get]"},
		"an empty list":  {"v1 ServiceAccount a", "imagePullSecrets: []", "imagePullSecrets: [{name: theirs}]", "imagePullSecrets", "[map[name:theirs]]"},
		"a shared list":  {"v1 ServiceAccount a", "imagePullSecrets: [{name: ours}]", "imagePullSecrets: [{name: ours}, {name: theirs}]", "imagePullSecrets/1/name", "theirs"},
		"a certificate":  {"admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration $NS", "webhooks: [" + hook + "''}}]", "webhooks: [" + hook + "YQ==}}]", "webhooks/0/clientConfig/caBundle", "YQ=="},
		"an ignored key": {"v1 Service a", "spec: {ports: [{port: 80}], selector: {app: a}}", "spec: {selector: {hash: x}}", "spec/selector/hash", "x"},
		"a password":     {"v1 Secret a", "stringData: {password: first}", "stringData: {password: x}", "data/password", "eA=="},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.policy.Diff.Rules = []diff.Rule{{Ignore: []string{"/spec/selector/hash", "/stringData/password"}}}
			version := func(n int) *unstructured.Unstructured {
				return r.manifest(c.name, "metadata: {labels: {version: '%d'}}, %s", n, c.desired)
			}
			r.has(version(1))
			r.edit(version(1), "controller", c.theirs)
			r.has(version(2))
			r.has(version(3))
			r.same(c.path, r.field(version(3), c.path), c.want)
			r.rests()
		})
	}
}

func TestOurEntryLeavesASharedListThatAnApplyReplacesWhole(t *testing.T) {
	r := newRig(t)
	account := func(entries string) *unstructured.Unstructured {
		return r.manifest("v1 ServiceAccount a", "imagePullSecrets: [%s]", entries)
	}
	r.has(account("{name: kept}, {name: dropped}"))
	r.edit(account(""), "controller", "imagePullSecrets: [{name: kept}, {name: dropped}, {name: theirs}]")
	r.has(account("{name: kept}"))
	r.same("the list", r.field(account(""), "imagePullSecrets"), "[map[name:kept] map[name:theirs]]")
	r.has(account(""))
	r.same("the list", r.field(account(""), "imagePullSecrets"), "[map[name:theirs]]")
}

func TestADroppedFieldGoesWhoeverWroteItFirst(t *testing.T) {
	const before = "image: a, env: [{name: KEPT, value: a}, {name: SKIP_AUTH, value: b}], livenessProbe: {httpGet: {port: 80}}, readinessProbe: {tcpSocket: {port: 80}}"
	for name, write := range map[string]func(*rig, *unstructured.Unstructured){
		"we":                 func(*rig, *unstructured.Unstructured) {},
		"our earlier self":   func(r *rig, d *unstructured.Unstructured) { r.add(d, rigManager) },
		"kubectl":            func(r *rig, d *unstructured.Unstructured) { r.add(d, "kubectl-client-side-apply") },
		"an apply by a tool": func(r *rig, d *unstructured.Unstructured) { r.apply(d, "application/apply-patch") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			write(r, r.deployment(before, ""))
			r.runs(r.deployment(before, ""))
			next := r.deployment("image: a, env: [{name: KEPT, value: a}], readinessProbe: {httpGet: {port: 80}}", "strategy: {type: Recreate}")
			r.runs(next)
			r.same("the variables", r.field(next, container+"env"), "[map[name:KEPT value:a]]")
			r.same("what was dropped", r.field(next, container+"livenessProbe")+r.field(next, container+"readinessProbe/tcpSocket"), "<nil><nil>")
			r.rests()
		})
	}
}

func TestWhatOurEarlierSelfWroteGoesWithTheFirstDelivery(t *testing.T) {
	r := newRig(t)
	r.add(r.manifest("v1 ConfigMap a", "data: {value: a, old: b}"), rigManager)
	r.has(r.configMap("a", "a"))
	r.same("the data", r.field(r.configMap("a", ""), "data"), "map[value:a]")
}

func TestAFieldThatAnotherApplyStillWantsStays(t *testing.T) {
	r := newRig(t)
	r.has(r.manifest("v1 ConfigMap a", "data: {value: a, shared: b}"))
	r.apply(r.manifest("v1 ConfigMap a", "data: {shared: b}"), "neighbour")
	r.has(r.configMap("a", "a"))
	r.same("the data", r.field(r.configMap("a", ""), "data"), "map[shared:b value:a]")
}

func TestARevokedKeyLeavesASecret(t *testing.T) {
	for _, format := range []string{"as we write it", "as format 1 left it"} {
		t.Run(format, func(t *testing.T) {
			r := newRig(t)
			if format == "as format 1 left it" {
				r.apply(r.manifest("v1 Secret a", "metadata: {labels: {example.com/widget: shop, example.com/widget-namespace: $NS}}, stringData: {kept: a, revoked: b}"), rigManager)
			} else {
				r.has(r.manifest("v1 Secret a", "stringData: {kept: a, revoked: b}"))
			}
			secret := r.manifest("v1 Secret a", "stringData: {kept: a}")
			r.has(secret)
			r.same("the data", r.field(secret, "data"), "map[kept:YQ==]")
		})
	}
}

func TestAFieldThatWasHealedByAPatchCanBeDropped(t *testing.T) {
	r := newRig(t)
	service := r.manifest("v1 Service a", "spec: {ports: [{port: 80}], selector: {app: a}}")
	r.has(service)
	r.edit(service, "kubectl-edit", "spec: {selector: {track: none}}")
	r.within(time.Minute, "the heal", func() bool { return r.field(service, "spec/selector") == "map[app:a]" })
	r.has(r.manifest("v1 Service a", "spec: {ports: [{port: 80}]}"))
	r.same("the selector", r.field(service, "spec/selector"), "<nil>")
}

func TestAHealPutsBackAnEntryWhoseKeyWasEdited(t *testing.T) {
	for name, c := range map[string]struct{ name, desired, edit, path string }{
		"a named port":    {"v1 Service a", "spec: {ports: [{name: http, port: 80}]}", "spec: {ports: [{name: http, port: 81}]}", "spec/ports"},
		"a nameless port": {"v1 Service a", "spec: {ports: [{port: 80}]}", "spec: {ports: [{port: 81}]}", "spec/ports"},
		"a container": {"v1 PodTemplate a", "template: {spec: {containers: [{name: web, image: a}]}}",
			"template: {spec: {containers: [{name: renamed, image: a}]}}", "template/spec/containers"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			obj := r.manifest(c.name, "%s", c.desired)
			r.has(obj)
			want := r.field(obj, c.path)
			r.edit(obj, "kubectl-edit", c.edit)
			r.within(time.Minute, "the heal", func() bool { return r.field(obj, c.path) == want })
			r.rests()
		})
	}
}

func TestALeftoverThatMakesAChangeInvalidIsCleared(t *testing.T) {
	t.Run("a mount of a dropped volume", func(t *testing.T) {
		r := newRig(t)
		template := func(pod string) *unstructured.Unstructured {
			return r.manifest("v1 PodTemplate a", "template: {spec: {containers: [{name: web, image: a}], %s}}", pod)
		}
		r.has(template("volumes: [{name: cache, emptyDir: {}}]"))
		r.apply(r.manifest("v1 PodTemplate a", "template: {spec: {containers: [{name: web, env: [{name: THEIRS}], volumeMounts: [{name: cache, mountPath: /c}]}]}}"), "person")
		r.has(template(""))
		r.same("the mounts", r.field(template(""), "template/spec/containers/0/volumeMounts"), "<nil>")
		r.same("what was not in the way", r.field(template(""), "template/spec/containers/0/env/0/name"), "THEIRS")
	})
	t.Run("a field that a CRD's rule excludes", func(t *testing.T) {
		r := newRig(t)
		definition := r.definition(`v1, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object,
			x-kubernetes-validations: [{rule: "!(has(self.gas) && has(self.coil))", message: "set gas or coil"}],
			properties: {gas: {type: string}, coil: {type: string}, color: {type: string}}}}}}`)
		r.has(definition, r.manifest("$NS.test/v1 Kettle a", "spec: {}"))
		kettle := r.manifest("$NS.test/v1 Kettle a", "spec: {coil: a}")
		r.edit(kettle, "person", "spec: {gas: a, color: red}")
		r.has(definition, kettle)
		r.same("the spec", r.field(kettle, "spec"), "map[coil:a color:red]")
	})
}

func TestTheLastOfTwoEqualKeysCounts(t *testing.T) {
	r := newRig(t)
	d := r.deployment(`image: a, ports: [{containerPort: 80, name: first}, {containerPort: 80, protocol: TCP, name: last}],
		env: [{name: PATH, value: /bin}, {name: LEVEL, value: info}, {name: PATH, value: "$(PATH):/opt"}, {name: LEVEL, value: debug}]`, "")
	r.runs(d)
	r.same("the variables", r.field(d, container+"env"), "[map[name:PATH value:/bin:/opt] map[name:LEVEL value:debug]]")
	r.same("the port", r.field(d, container+"ports/0/name"), "last")
	r.rests()
}

func TestANewPasswordIsAChangeThatShowsOnlyOnItsSecret(t *testing.T) {
	r := newRig(t)
	secret := func(password string) *unstructured.Unstructured {
		return r.manifest("v1 Secret a", "stringData: {password: %s}", password)
	}
	r.has(secret("tulip"), r.configMap("a", "1"))
	before, marks := r.owner.Status.Delivery.Assessment, r.field(r.configMap("a", ""), "metadata/annotations")
	r.has(secret("x"), r.configMap("a", "1"))
	after := r.owner.Status.Delivery.Assessment
	r.same("the password", r.field(secret(""), "data/password"), "eA==")
	r.same("the revision", after.Revision, before.Revision)
	r.same("the new attempts", after.Attempt-before.Attempt, "1")
	r.same("the marks of another object", r.field(r.configMap("a", ""), "metadata/annotations"), marks)
}

func TestWhatAWebhookRewritesIsNoDriftAndAnEditOfItIs(t *testing.T) {
	r := newRig(t)
	hook := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, request admission.Request) admission.Response {
		rewritten := strings.NewReplacer(`"image":"a"`, `"image":"mirror/a"`, `"nodeSelector":{"disk":"ssd"}`, `"nodeSelector":{"disk":"ssd","pool":"b"}`, `"dmF1bHQ="`, `"cmVhbA=="`)
		return admission.PatchResponseFromRaw(request.Object.Raw, []byte(rewritten.Replace(string(request.Object.Raw))))
	})})
	t.Cleanup(hook.Close)
	authority := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: hook.Certificate().Raw}))
	configuration := r.manifest("admissionregistration.k8s.io/v1 MutatingWebhookConfiguration $NS", `webhooks: [{name: a.b.example.com, sideEffects: None,
		admissionReviewVersions: [v1], clientConfig: {url: %q, caBundle: %s}, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}},
		rules: [{apiGroups: ["", apps], apiVersions: [v1], resources: [deployments, secrets], operations: [CREATE, UPDATE]}]}]`, hook.URL, authority)
	r.add(configuration, "admin")
	t.Cleanup(func() { _ = live.Delete(context.Background(), configuration) })
	web, secret := r.deployment("image: a", ""), r.manifest("v1 Secret login", "stringData: {password: vault}")
	must(unstructured.SetNestedField(web.Object, "ssd", "spec", "template", "spec", "nodeSelector", "disk"))
	eventually(func() error {
		tried := secret.DeepCopy()
		must(live.Create(r.ctx, tried, client.DryRunAll))
		return expect(fmt.Sprint(tried.Object["data"]) == "map[password:cmVhbA==]", "the webhook is not called yet")
	})

	r.runs(web, secret)
	r.restart()
	r.rests()
	r.edit(web, "person", "spec: {template: {spec: {containers: [{name: web, image: edited}]}}}")
	r.edit(secret, "person", "stringData: {password: edited}")
	r.within(time.Minute, "the heals", func() bool {
		return r.field(web, container+"image") == "mirror/a" && r.field(secret, "data/password") == "cmVhbA=="
	})
	r.awaitPods(web)
	r.rests()
}
