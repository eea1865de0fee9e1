package adapter_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/settle/settle/adapter"
	"github.com/settle/settle/delivery"
)

func TestAWorkloadThatCannotBeReadIsNotTakenForAbsent(t *testing.T) {
	r := newRig(t)
	web, install := r.deployment("image: a", ""), r.hook("install", delivery.PreInstall)
	r.add(web, "helm")
	r.fail(http.StatusForbidden, "no rights yet", about("deployments"))
	r.want(web, r.configMap("a", "1"), install, r.hook("upgrade", delivery.PreUpgrade))
	r.pass(time.Minute)
	r.same("whether the install hook ran", r.exists(install), "false")
	r.fail(0, "", nil)
	r.pass(2 * time.Minute)
	r.same("the occasion", r.owner.Status.Delivery.Course.Occasion, "Upgrade")
}

func about(resource string) func(*http.Request) bool {
	return func(request *http.Request) bool { return strings.Contains(request.URL.Path, "/"+resource) }
}

func TestAHookThatIsNoJobDoesNotMakeAnInstallOfAnUpgrade(t *testing.T) {
	r := newRig(t)
	web := r.deployment("image: a", "")
	account := delivery.AsHook(r.manifest("v1 ServiceAccount installer", ""), delivery.PreInstall, delivery.PreUpgrade)
	r.add(web, "helm")
	r.fail(http.StatusForbidden, "no rights yet", about("deployments"))
	r.want(web, r.configMap("a", "1"), account, r.hook("install", delivery.PreInstall), r.hook("upgrade", delivery.PreUpgrade))
	r.pass(time.Minute)
	r.fail(0, "", nil)
	r.pass(2 * time.Minute)
	r.same("the occasion", r.owner.Status.Delivery.Course.Occasion, "Upgrade")
}

func TestARetryGetsTheCorrectedSecretAfterAFailedRead(t *testing.T) {
	r := newRig(t)
	migrate := r.failForAWrongPassword()
	r.fail(http.StatusForbidden, "no rights for a moment", about("secrets"))
	r.restart()
	r.want(r.configMap("a", "2"), r.login("right"), migrate)
	r.pass(10 * time.Second)
	r.fail(0, "", nil)
	r.pass(3 * time.Minute)
	r.same("the password", r.field(r.login(""), "data/password"), "cmlnaHQ=")
}

func TestAnOwnerThatIsMadeAgainInstallsNothingTwiceAfterAFailedRead(t *testing.T) {
	for _, code := range []int32{http.StatusInternalServerError, http.StatusForbidden} {
		t.Run(http.StatusText(int(code)), func(t *testing.T) {
			r := newRig(t)
			r.runs(r.deployment("image: a", ""), r.configMap("a", "1"))
			r.deleteOwner()
			r.end()

			again, install, upgrade := rigOn(t, r.stage, "shop"), r.hook("install", delivery.PreInstall), r.hook("upgrade", delivery.PreUpgrade)
			again.fail(code, "not now", about("deployments"))
			again.want(r.deployment("image: b", ""), r.configMap("a", "1"), install, upgrade)
			again.pass(10 * time.Second)
			again.fail(0, "", nil)
			again.within(5*time.Minute, "a hook", func() bool { return again.exists(install) || again.exists(upgrade) })
			again.same("whether it is the upgrade's", again.exists(upgrade), "true")
		})
	}
}

// grant returns a Role with all rights to some resources, and its binding to the rig's user.
func (r *rig) grant(name, resources string) (role, binding *unstructured.Unstructured) {
	return r.manifest("rbac.authorization.k8s.io/v1 Role "+name, "rules: [{apiGroups: ['*'], resources: [%s], verbs: ['*']}]", resources),
		r.manifest("rbac.authorization.k8s.io/v1 RoleBinding "+name, `roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %s},
			subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: $NS}]`, name)
}

func TestAFirstChangeMayBringTheRightToReadItsWorkload(t *testing.T) {
	for want, running := range map[string]bool{"[install]": false, "[upgrade]": true} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t)
			role, binding := r.grant("operator", "roles, rolebindings, jobs, configmaps")
			r.add(role, "admin")
			r.add(binding, "admin")
			r.user, r.policy.Adoption = r.namespace, delivery.AdoptAlways
			r.restart()
			if running {
				r.add(r.deployment("image: a", ""), "helm")
			}
			role, binding = r.grant("workloads", "deployments")
			r.want(role, binding, r.deployment("image: b", ""), r.configMap("a", "1"), r.hook("install", delivery.PreInstall), r.hook("upgrade", delivery.PreUpgrade))
			r.within(time.Hour, "the binding", func() bool { return r.exists(binding) })
			r.same("whether the rest went ahead", r.exists(r.configMap("a", "")), "false")
			eventually(func() error { // The server takes real time to honour a binding.
				r.pass(5 * time.Second)
				return expect(strings.Contains(r.status(), "waits for the hook"), "%s", r.status())
			})
			r.same("the hooks", r.runHooks("WaitingForHealth"), want)
		})
	}
}

// The server reaches no webhook here, since the Service is absent, and then has no address.
func TestAFirstChangeMayBringTheWebhookThatConvertsItsObject(t *testing.T) {
	for service, want := range map[string]string{"webhook": "[upgrade]", "unrelated": "[]"} {
		t.Run(service, func(t *testing.T) {
			r := newRig(t)
			definition, kettle := r.definition("v2", "v1"), r.manifest("$NS.test/v2 Kettle k", "")
			r.add(definition, "admin")
			r.add(r.manifest("$NS.test/v1 Kettle k", ""), "admin")
			r.edit(definition, "admin", `spec: {conversion: {strategy: Webhook,
				webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: `+r.namespace+`, name: webhook}}}}}`)
			t.Cleanup(func() { r.edit(definition, "admin", "spec: {conversion: {strategy: None, webhook: null}}") })
			read := func(name string) error {
				return live.Get(r.ctx, client.ObjectKey{Namespace: r.namespace, Name: name}, kettle.DeepCopy())
			}
			eventually(func() error { return expect(apierrors.IsInternalError(read("k")), "the read gives %v", read("k")) })
			r.same("whether only what exists is converted", apierrors.IsNotFound(read("absent")), "true")

			web := r.deployment("image: a", "")
			r.want(kettle, web, r.manifest("v1 Service "+service, "spec: {clusterIP: None}"), r.hook("install", delivery.PreInstall), r.hook("upgrade", delivery.PreUpgrade))
			r.says("read Kettle", "conversion webhook")
			if r.pass(time.Minute); want != "[]" {
				r.finish(r.hook("upgrade"), true)
				r.within(time.Minute, "the webhook's workload", func() bool { return r.exists(web) })
			}
			r.same("the hooks that have run", r.jobs(), want)
		})
	}
}

func (r *rig) jobs() (names []string) {
	for _, name := range []string{"install", "upgrade"} {
		if r.exists(r.hook(name)) {
			names = append(names, name)
		}
	}
	return names
}

func TestAChildsNewRevisionRunsItsHooksOnlyIfTheUnreadSecretHasChanged(t *testing.T) {
	for password, want := range map[string]string{"old": "[]", "new": "[upgrade]"} {
		t.Run(password, func(t *testing.T) {
			r := newRig(t)
			login, hook := r.manifest("v1 Secret login", "stringData: {password: old}"), r.hook("upgrade", delivery.PreUpgrade)
			r.assign(delivery.Assignment{Revision: "v1", Attempt: 1})
			r.has(login, hook)
			r.fail(http.StatusInternalServerError, "the key service is down", about("secrets"))
			r.restart()
			r.assign(delivery.Assignment{Revision: "v2", Attempt: 2})
			r.want(r.manifest("v1 Secret login", "stringData: {password: %s}", password), hook)
			r.says("the key service is down")
			r.pass(5 * time.Minute)
			r.same("the hooks meanwhile", r.jobs(), "[]")
			r.intercept(nil)
			r.same("the hooks", r.runHooks("Ready=True"), want)
		})
	}
}

func TestAPreviewDoesNotGuessAtWhatItCannotRead(t *testing.T) {
	r := newRig(t)
	r.fail(http.StatusForbidden, "no", about("deployments"))
	preview, err := r.controller.Preview(r.ctx, r.owner, adapter.Delivery{Cluster: r.cluster, State: &r.owner.Status.Delivery, Objects: []runtime.Object{
		r.deployment("image: a", ""), r.configMap("a", "1"), r.hook("install", delivery.PreInstall), r.hook("upgrade", delivery.PreUpgrade),
	}})
	must(err)
	r.same("the preview", strings.ReplaceAll(preview.String(), r.namespace+"/", ""), `Unknown Job install: whether it runs depends on what cannot be read
Create ConfigMap a
Unknown Deployment web: read Deployment web: no
Unknown Job upgrade: whether it runs depends on what cannot be read`)
}

func TestAnObjectThatIsReadLateHasItsDryRunBeforeTheMigration(t *testing.T) {
	r := newRig(t)
	r.runs(r.deployment("image: a", ""), r.configMap("a", "1"))
	r.fail(http.StatusForbidden, "no rights yet", about("deployments"))
	r.restart()
	r.want(r.deployment("image: b, imagePullPolicy: Sometimes", ""), r.configMap("a", "2"), r.hook("upgrade", delivery.PreUpgrade))
	r.says("no rights yet", "no hook runs")
	r.intercept(nil)
	r.says("Refused", "imagePullPolicy")
	r.same("the hooks", r.jobs(), "[]")
}
