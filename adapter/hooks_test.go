package adapter_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/settle/settle/adapter"
	"github.com/settle/settle/delivery"
)

func TestAFailureHookDoesNotRunAgainWhenTheFixChangesIt(t *testing.T) {
	r := newRig(t)
	r.has(r.configMap("a", "1"))
	migrate := func(image string) *unstructured.Unstructured {
		return delivery.AsHook(r.job("migrate", image, ""), delivery.PreUpgrade)
	}
	restore := func(image string) *unstructured.Unstructured {
		return delivery.AsHook(r.job("restore", image, ""), delivery.OnFailure)
	}
	r.want(r.configMap("a", "2"), migrate("app:2"), restore("app:2"))
	r.finish(migrate("app:2"), false)
	r.finish(restore("app:2"), true)
	r.pass(time.Minute)
	r.want(r.configMap("a", "2"), migrate("app:3"), restore("app:3"))
	r.same("the hooks of the fix", r.runHooks("Ready=True"), "[migrate]")
	r.same("the image of the last restore", r.field(restore(""), container+"image"), "app:2")
}

func TestAHooksPullSecretsAreMadeBeforeIt(t *testing.T) {
	r := newRig(t)
	own, accounts := r.manifest("v1 Secret own", ""), r.manifest("v1 Secret accounts", "")
	account := r.manifest("v1 ServiceAccount migrator", "imagePullSecrets: [{name: accounts}]")
	migrate := r.manifest("batch/v1 Job migrate", `spec: {template: {spec: {restartPolicy: Never,
		serviceAccountName: migrator, imagePullSecrets: [{name: own}], containers: [{name: run, image: private}]}}}`)
	r.want(own, accounts, account, r.configMap("a", "1"), delivery.AsHook(migrate, delivery.PreInstall))
	r.says("the hook migrate")
	r.same("what is there", []bool{r.exists(own), r.exists(accounts), r.exists(r.configMap("a", ""))}, "[true true false]")
}

func TestAFailedHookStopsAChangeThatOnlyDropsARule(t *testing.T) {
	r := newRig(t)
	rule := r.manifest("networking.k8s.io/v1 NetworkPolicy deny", "spec: {podSelector: {}, policyTypes: [Ingress]}")
	r.has(r.padded(rule)...)
	r.want(r.padded(delivery.AsHook(r.job("check", "bad", ""), delivery.PreUpgrade))...)
	r.runHooks("PhaseFailed")
	r.same("whether the rule is there", r.exists(rule), "true")
}

func TestAHookThatCannotBeWrittenStopsAChangeThatOnlyDropsARule(t *testing.T) {
	r := newRig(t)
	rule := r.manifest("networking.k8s.io/v1 NetworkPolicy deny", "spec: {podSelector: {}, policyTypes: [Ingress]}")
	r.has(r.padded(rule)...)
	r.fail(http.StatusInternalServerError, "etcd is busy", writesTo("check"))
	r.want(r.padded(r.hook("check", delivery.PreUpgrade))...)
	r.pass(time.Minute)
	r.same("whether the rule is there", r.exists(rule), "true")
}

func TestAFailureHookDoesNotRunAgainAfterAnOutageOrUnderANewName(t *testing.T) {
	for _, name := range []string{"restore", "restore-3"} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			job := func(name, image string, moment delivery.Moment) *unstructured.Unstructured {
				return delivery.AsHook(r.job(name, image, ""), moment)
			}
			migrate, restore := job("migrate", "app:2", delivery.PreUpgrade), job("restore", "app:2", delivery.OnFailure)
			r.has(r.configMap("a", "1"))
			r.want(r.padded(r.configMap("a", "2"), migrate, restore)...)
			r.finish(migrate, false)
			r.within(time.Minute, "the failure hook", func() bool { return r.exists(restore) })
			r.pass(time.Second)
			r.report(restore, `startTime: "2030-01-01T00:00:00Z", completionTime: "2030-01-01T00:00:09Z",
				conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]`)
			if name != "restore" {
				r.pass(time.Minute) // Its outcome is stored.
			}
			r.restart()
			r.want(r.padded(r.configMap("a", "2"), job("migrate", "app:3", delivery.PreUpgrade), job(name, "app:3", delivery.OnFailure))...)
			r.same("the hooks of the fix", r.runHooks("Ready=True"), "[migrate]")
		})
	}
}

func (r *rig) login(password string) *unstructured.Unstructured {
	return delivery.AsHook(r.manifest("v1 Secret login", "stringData: {password: %q}", password), delivery.PreInstall)
}

// failForAWrongPassword lets an install fail at a hook that comes with a Secret, and returns that hook.
func (r *rig) failForAWrongPassword() *unstructured.Unstructured {
	migrate := r.hook("migrate", delivery.PreInstall)
	r.want(r.configMap("a", "1"), r.login("wrong"), migrate)
	r.finish(migrate, false)
	r.says("PhaseFailed")
	return migrate
}

func TestARetryGetsTheCorrectedSecretOfItsHook(t *testing.T) {
	r := newRig(t)
	migrate := r.failForAWrongPassword()
	r.want(r.configMap("a", "2"), r.login("right"), migrate)
	r.editOwner("metadata: {annotations: {reconcile.fluxcd.io/requestedAt: now}}")
	r.within(time.Minute, "the next run", func() bool { return r.exists(migrate) && r.field(migrate, "status/startTime") == "<nil>" })
	r.same("the password", r.field(r.login(""), "data/password"), "cmlnaHQ=")
}

func TestAnInstallRunsAFailedHookAgainForItsFix(t *testing.T) {
	r := newRig(t)
	first, migrate := r.hook("first", delivery.PreInstall), r.hook("migrate", delivery.PreInstall)
	r.want(r.configMap("a", "1"), first, migrate)
	r.finish(first, true)
	r.finish(migrate, false)
	r.says("PhaseFailed")
	r.want(r.configMap("a", "2"), first, migrate)
	r.same("the hooks of the fix", r.runHooks("Ready=True"), "[migrate]")
}

func TestAChangeOfASecretAloneRollsBack(t *testing.T) {
	r := newRig(t)
	check := r.hook("check", delivery.PostUpgrade)
	change := func(a delivery.Assignment) {
		r.assign(a)
		r.want(r.manifest("v1 Secret login", "stringData: {password: %q}", a.Revision), check, r.hook("back", delivery.PreRollback))
	}
	change(delivery.Assignment{Revision: "v1", Attempt: 1})
	r.says("Ready=True")
	change(delivery.Assignment{Revision: "v2", Attempt: 2})
	r.finish(check, false)
	r.says("PhaseFailed")
	change(delivery.Assignment{Revision: "v1", Attempt: 3, RollBack: true})
	r.same("the hooks of the rollback", r.runHooks("Ready=True"), "[back]")
}

func TestAPostInstallHookThatHasSucceededIsNotOwed(t *testing.T) {
	r := newRig(t)
	seed := r.hook("seed", delivery.PostInstall)
	verify := func(image string) *unstructured.Unstructured {
		return delivery.AsHook(r.job("verify", image, ""), delivery.PostInstall)
	}
	r.want(r.configMap("a", "1"), seed, verify("bad"))
	r.same("the hooks of the install", r.runHooks("PhaseFailed"), "[seed verify]")
	r.want(r.configMap("a", "1"), seed, verify("good"))
	r.same("the hooks of the fix", r.runHooks("Ready=True"), "[verify]")
}

func TestAFailedHookThatIsLeftAloneStillStopsTheChange(t *testing.T) {
	r := newRig(t)
	r.has(r.configMap("a", "1"))
	migrate := delivery.AsHook(r.job("migrate", "bad", ""), delivery.PreUpgrade)
	r.want(r.configMap("a", "2"), migrate)
	r.runHooks("PhaseFailed")
	r.edit(migrate, "person", "metadata: {annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}}")
	r.pass(time.Minute)
	r.same("the value", r.field(r.configMap("a", ""), "data/value"), "1")
}

func TestAFailureHookThatHasYetToBeginRunsThoughTheNextChangeAltersIt(t *testing.T) {
	r := newRig(t)
	migrate := func(image string) *unstructured.Unstructured {
		return delivery.AsHook(r.job("migrate", image, ""), delivery.PreUpgrade)
	}
	onFailure := func(name, image string) *unstructured.Unstructured {
		return delivery.AsHook(r.job(name, image, ""), delivery.OnFailure)
	}
	restore := func(image string) *unstructured.Unstructured { return delivery.InPhase(1, onFailure("restore", image)) }
	r.has(r.configMap("a", "1"))
	r.want(r.configMap("a", "2"), migrate("app:2"), onFailure("dump", "app:2"), restore("app:2"))
	r.finish(migrate("app:2"), false)
	r.within(time.Minute, "the first failure hook", func() bool { return r.exists(onFailure("dump", "")) })
	r.pass(time.Second)
	r.want(r.configMap("a", "2"), migrate("app:3"), onFailure("dump", "app:3"), restore("app:3"))
	r.pass(time.Second)
	r.finish(onFailure("dump", ""), true)
	r.within(time.Minute, "the second failure hook", func() bool { return r.exists(restore("")) })
}

func TestACreateOnlyHookIsNotHealed(t *testing.T) {
	r := newRig(t)
	token := delivery.CreateOnly(delivery.AsHook(r.manifest("v1 Secret bootstrap", "stringData: {token: once}"), delivery.PreInstall))
	r.has(r.configMap("a", "1"), token)
	r.remove(token)
	r.pass(time.Hour)
	r.same("whether it ran again", r.exists(token), "false")
}

func TestAFailureHookThatEndsAfterItsFixIsNotDeletedForItsTTL(t *testing.T) {
	r := newRig(t)
	migrate := func(image string) *unstructured.Unstructured {
		return delivery.AsHook(r.job("migrate", image, ""), delivery.PreUpgrade)
	}
	restore := func(image string) *unstructured.Unstructured {
		return delivery.AsHook(r.job("restore", image, "ttlSecondsAfterFinished: 86400"), delivery.OnFailure)
	}
	r.has(r.configMap("a", "1"))
	r.want(r.configMap("a", "2"), migrate("app:2"), restore("app:2"))
	r.finish(migrate("app:2"), false)
	r.within(time.Minute, "the failure hook", func() bool { return r.exists(restore("")) })
	r.pass(time.Second)
	r.want(r.configMap("a", "2"), migrate("app:3"), restore("app:3"))
	r.pass(time.Second)
	r.finish(restore(""), true)
	r.pass(time.Minute)
	r.same("whether the Job is there", r.exists(restore("")), "true")
}

func TestAWorkloadThatWasRefusedDoesNotMakeAnUpgradeOfAnInstall(t *testing.T) {
	for _, cure := range []string{"ours is renamed", "theirs is deleted"} {
		t.Run(cure, func(t *testing.T) {
			r := newRig(t)
			theirs, ours := r.deployment("image: theirs", ""), r.deployment("image: ours", "")
			r.add(theirs, "kubectl")
			install, upgrade := r.hook("install", delivery.PreInstall), r.hook("upgrade", delivery.PreUpgrade)
			r.want(ours, install, upgrade)
			r.says("Refused")
			r.fail(http.StatusInternalServerError, "etcd is busy", about("deployments"))
			r.restart()
			r.says("etcd is busy")
			r.intercept(nil)
			r.says("Refused")
			if cure == "ours is renamed" {
				ours.SetName("other")
				r.want(ours, install, upgrade)
			} else {
				r.remove(theirs)
			}
			r.same("the hooks", r.runHooks("WaitingForHealth"), "[install]")
		})
	}
}

func TestWhatATeardownKeptDoesNotMakeAnUpgradeOfTheNextInstall(t *testing.T) {
	r := newRemovingRig(t)
	r.want(delivery.NeverDelete(r.configMap("kept", "1")), r.configMap("a", "1"), r.hook("install", delivery.PreInstall), r.hook("upgrade", delivery.PreUpgrade))
	r.runHooks("Ready=True")
	r.deleteOwner()
	r.goes()
	r.end()
	again := rigOn(t, r.stage, "shop")
	again.want(r.objects...)
	again.same("the hooks", again.runHooks("Ready=True"), "[install]")
}

func TestANewValueOfASecretThatIsAHookIsAChange(t *testing.T) {
	r := newRig(t)
	for _, password := range []string{"wrong", "right"} {
		r.has(r.configMap("a", "1"), delivery.AsHook(r.login(password), delivery.PreInstall, delivery.PreUpgrade))
	}
	r.same("the password", r.field(r.login(""), "data/password"), "cmlnaHQ=")

	// An edit that changed nothing does not count later on.
	r.has(r.objects...)
	r.objects[1] = delivery.AsHook(r.login("drawn"), delivery.PreInstall, delivery.PreUpgrade)
	r.reconcileNow()
	r.rests()
	r.same("the password with no edit", r.field(r.login(""), "data/password"), "cmlnaHQ=")
}

func TestAHookSecretThatARollbackDoesNotWriteWaitsForTheNextRevision(t *testing.T) {
	r := newRig(t)
	for _, a := range []delivery.Assignment{{Revision: "v1", Attempt: 1}, {Revision: "v2", Attempt: 2}, {Revision: "v1", Attempt: 3, RollBack: true}} {
		r.assign(a)
		r.has(r.configMap("a", "1"), delivery.AsHook(r.login(a.Revision), delivery.PreInstall, delivery.PreUpgrade))
	}
	r.rests()
	r.assign(delivery.Assignment{Revision: "v3", Attempt: 4})
	r.has(r.configMap("a", "1"), delivery.AsHook(r.login("right"), delivery.PreInstall, delivery.PreUpgrade))
	r.same("the password", r.field(r.login(""), "data/password"), "cmlnaHQ=")
}

func TestACorrectedSecretReachesTheFailedHookOfAnInstall(t *testing.T) {
	r := newRig(t)
	login := func(password string) *unstructured.Unstructured {
		return r.manifest("v1 Secret login", "stringData: {password: %q}", password)
	}
	migrate := delivery.AsHook(r.manifest("batch/v1 Job migrate",
		"spec: {template: {spec: {restartPolicy: Never, containers: [{name: run, image: a, envFrom: [{secretRef: {name: login}}]}]}}}"), delivery.PreInstall)
	r.want(login("wrong"), migrate, r.configMap("a", "1"))
	r.finish(migrate, false)
	r.says("PhaseFailed")
	r.want(login("right"), migrate, r.configMap("a", "1"))
	r.within(time.Minute, "the new password", func() bool { return r.field(login(""), "data/password") == "cmlnaHQ=" })
}

func TestAnApplicationThatBecomesOursIsNotInstalledAgain(t *testing.T) {
	hooks := func(r *rig, others ...runtime.Object) []runtime.Object {
		return append(others, r.hook("install", delivery.PreInstall))
	}
	t.Run("its owner controls it", func(t *testing.T) {
		r := newRig(t)
		web, theirs := r.owned(r.deployment("image: a", "")), r.configMap("settings", "by hand")
		r.add(web, "earlier-operator")
		r.add(theirs, "kubectl")
		r.want(hooks(r, web, r.configMap("settings", "ours"))...)
		r.says("Refused")
		r.remove(theirs)
		r.same("the hooks", r.runHooks("WaitingForHealth"), "[]")
	})
	t.Run("a person gives it our labels", func(t *testing.T) {
		r := newRig(t)
		theirs := r.deployment("image: theirs", "")
		r.add(theirs, "kubectl")
		r.adjust = func(job *adapter.Delivery) { job.Labels = map[string]string{"mine": "yes"} }
		r.want(hooks(r, r.deployment("image: ours", ""))...)
		r.says("Refused")
		r.edit(theirs, "person", "metadata: {labels: {mine: 'yes'}}")
		r.same("the hooks", r.runHooks("WaitingForHealth"), "[]")
	})
	t.Run("an earlier owner has left it", func(t *testing.T) {
		r := newRig(t)
		r.has(r.configMap("a", "1"))
		r.deleteOwner()
		r.end()
		again := rigOn(t, r.stage, "shop")
		again.want(hooks(r, r.configMap("a", "1"), r.configMap("b", "1"))...)
		again.same("the hooks", again.runHooks("Ready=True"), "[]")
	})
}

func TestAHookSecretThatIsDrawnAtEachReconcileIsNoChange(t *testing.T) {
	for _, child := range []bool{false, true} {
		t.Run(fmt.Sprint("child=", child), func(t *testing.T) {
			r := newRig(t)
			if child {
				r.assign(delivery.Assignment{Revision: "v1", Attempt: 1})
			}
			adjust := r.adjust
			r.adjust = func(job *adapter.Delivery) {
				adjust(job)
				job.Objects = []runtime.Object{r.configMap("a", "1"), delivery.AsHook(r.login(rand.Text()), delivery.PreInstall, delivery.PreUpgrade)}
			}
			r.has()
			r.rests()
		})
	}
}

func TestWhatAFailedInstallLeftDoesNotMakeAnUpgradeOfTheNext(t *testing.T) {
	r := newRig(t)
	install := delivery.AsHook(r.manifest("batch/v1 Job install",
		"spec: {template: {spec: {restartPolicy: Never, containers: [{name: run, image: a, envFrom: [{configMapRef: {name: a}}]}]}}}"), delivery.PreInstall)
	r.want(r.configMap("a", "1"), r.deployment("image: a", ""), install, r.hook("upgrade", delivery.PreUpgrade))
	r.finish(install, false)
	r.says("PhaseFailed")
	r.deleteOwner()
	r.remove(install)
	r.end()
	again := rigOn(t, r.stage, "shop")
	again.want(r.objects...)
	again.same("the hooks", again.runHooks("WaitingForHealth"), "[install]")
}

func TestAnOwnerThatIsMadeAgainGoesOnWithTheInstall(t *testing.T) {
	r := newRig(t)
	web := r.deployment("image: a", "")
	hook := func(name string, moment delivery.Moment) *unstructured.Unstructured {
		job := r.hook(name, moment)
		job.SetAnnotations(labels.Merge(job.GetAnnotations(), labels.Set{"helm.sh/hook-delete-policy": "before-hook-creation,hook-succeeded"}))
		return job
	}
	r.want(web, hook("certificate", delivery.PreInstall), hook("patch", delivery.PostInstall))
	r.same("the hooks of the first owner", r.runHooks("waits for phase 0"), "[certificate]")
	r.deleteOwner()
	r.end()

	again := rigOn(t, r.stage, "shop")
	again.want(r.objects...)
	again.says("waits for phase 0")
	again.runPods(web)
	again.same("the hooks of the second", again.runHooks("Ready=True"), "[patch]")
}

func TestAJobThatCannotBeToldOfTheEndOfItsChangeIsNoFailure(t *testing.T) {
	for code, tries := range map[int32]string{http.StatusForbidden: "false", http.StatusInternalServerError: "true"} {
		t.Run(http.StatusText(int(code)), func(t *testing.T) {
			r := newRig(t)
			migrate := r.hook("migrate", delivery.PreInstall)
			r.want(r.configMap("a", "1"), migrate)
			r.says("the hook migrate")
			r.fail(code, "the webhook says no", writesTo("migrate"))
			r.finish(migrate, true)
			r.pass(time.Minute)
			r.says("Ready=True")
			r.intercept(nil)
			r.pass(5 * time.Minute)
			r.same("whether it is told after all", !strings.Contains(r.get(migrate).GetAnnotations()["settle/course"], "Install"), tries)
			r.rests()
		})
	}
}

func TestAStrangerThatHasMadeWayIsNoFailureToAnswer(t *testing.T) {
	for _, wait := range []time.Duration{time.Minute, time.Hour} {
		for image, want := range map[string]string{"good": "[migrate]", "bad": "[migrate undo]"} {
			t.Run(fmt.Sprint(wait, image), func(t *testing.T) {
				r := newRig(t)
				theirs := r.configMap("b", "theirs")
				r.has(r.configMap("a", "1"))
				r.add(theirs, "kubectl")
				r.want(r.configMap("a", "2"), r.configMap("b", "ours"), delivery.AsHook(r.job("migrate", image, ""), delivery.PreUpgrade), r.hook("undo", delivery.OnFailure))
				r.pass(wait)
				r.says("Refused")
				r.remove(theirs)
				ran := r.runHooks(map[string]string{"good": "Ready=True", "bad": "BackoffLimitExceeded"}[image])
				r.pass(time.Minute)
				r.same("the hooks", append(ran, r.runHooks("Ready")...), want)
			})
		}
	}
}
