package delivery_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/testing/laws"
)

// chart has a Job for each of its moments, which pulls its image with a Secret that its ServiceAccount names.
type chart struct {
	version, password, token string
	// workload is App, which is a custom resource, or PodTemplate, or Restarting, which is an App that restarts with the password.
	workload string
	moments  []delivery.Moment
	// tokenMoments are those of a Secret that is a hook.
	tokenMoments []delivery.Moment
}

var wholeChart = chart{
	version: "1", password: "b2xk", token: "b2xk", workload: "App", tokenMoments: []delivery.Moment{delivery.PreInstall, delivery.PreUpgrade},
	moments: []delivery.Moment{
		delivery.PreInstall, delivery.PostInstall, delivery.PreUpgrade, delivery.PostUpgrade, delivery.PreRollback, delivery.PreDelete, delivery.PostDelete,
	},
}

func (c chart) objects() []runtime.Object {
	secret := func(name, value string) *unstructured.Unstructured {
		return manifest("v1", "Secret", name, "data", map[string]any{"value": value})
	}
	web := app(c.version)
	switch c.workload {
	case "PodTemplate":
		web = manifest("v1", "PodTemplate", "web", "spec", map[string]any{"version": c.version})
	case "Restarting":
		pod := map[string]any{"spec": map[string]any{"secretRef": map[string]any{"name": "login"}}}
		delivery.RestartOnChange(web).Object["spec"] = map[string]any{"version": c.version, "template": pod}
	}
	objects := []runtime.Object{
		web, configMap("for-"+c.version, c.version), secret("login", c.password),
		manifest("v1", "ServiceAccount", "runner", "imagePullSecrets", []any{map[string]any{"name": "login"}}),
	}
	if len(c.tokenMoments) > 0 {
		objects = append(objects, delivery.AsHook(secret("token", c.token), c.tokenMoments...))
	}
	for _, moment := range c.moments {
		pod := map[string]any{"template": map[string]any{"spec": map[string]any{"serviceAccountName": "runner"}}}
		objects = append(objects, delivery.AsHook(manifest("batch/v1", "Job", string(moment), "spec", pod), moment))
	}
	return objects
}

// give changes a target's objects, as its owner or its parent would.
func (t *target) give(c chart) {
	t.snapshot.Objects = c.objects()
	t.snapshot.Generation++
	if given := t.snapshot.Assignment; given != nil {
		t.assign(fmt.Sprint("v", given.Attempt+1), given.Attempt+1, c.objects()...)
	}
}

// contents describes the objects that are no Jobs.
func (c *cluster) contents() (all []string) {
	for _, name := range slices.Sorted(maps.Keys(c.objects)) {
		if c.objects[name].GetKind() != "Job" {
			all = append(all, name+"="+c.value(name)+c.field(name, "spec", "version"))
		}
	}
	return all
}

// removeMarks makes the objects look like another tool's.
func (c *cluster) removeMarks() {
	for _, obj := range c.objects {
		obj.SetLabels(nil)
		obj.SetAnnotations(nil)
	}
}

// Each story begins with the chart installed, and gives the change during which reads fail.
var changesOfAChart = map[string]func(shop *target, c chart){
	"an install": func(shop *target, _ chart) {
		shop.state, shop.objects = delivery.State{}, map[string]*unstructured.Unstructured{}
	},
	"the same again":      func(shop *target, c chart) { shop.give(c) },
	"an upgrade":          func(shop *target, c chart) { c.version = "2"; shop.give(c) },
	"a new password":      func(shop *target, c chart) { c.password = "bmV3"; shop.give(c) },
	"a new hook's Secret": func(shop *target, c chart) { c.token = "bmV3"; shop.give(c) },
	"a rollback": func(shop *target, c chart) {
		c.version = "2"
		if shop.give(c); shop.snapshot.Assignment != nil {
			shop.snapshot.Assignment.RollBack = true
		}
	},
	"a lost state": func(shop *target, _ chart) { shop.state = delivery.State{} },
	"a lost state and an upgrade": func(shop *target, c chart) {
		shop.state, c.version = delivery.State{}, "2"
		shop.snapshot.Confirmation = "newer-1" // To a child this looks like a restore.
		shop.give(c)
	},
	"a restore": func(shop *target, c chart) {
		state, snapshot := shop.state, shop.snapshot
		c.password = "bmV3"
		shop.give(c)
		shop.runFor(10 * time.Minute)
		shop.state, shop.snapshot = state, snapshot
	},
	"a new owner": func(shop *target, _ chart) { shop.state, shop.snapshot.Owner = delivery.State{}, types.UID("new") },
	"a new owner and an upgrade": func(shop *target, c chart) {
		shop.state, shop.snapshot.Owner, c.version = delivery.State{}, types.UID("new"), "2"
		shop.give(c)
	},
	"a new owner and a new password": func(shop *target, c chart) {
		shop.state, shop.snapshot.Owner, c.password, c.token = delivery.State{}, types.UID("new"), "bmV3", "bmV3"
		shop.give(c)
	},
	"a new owner that finds only the workload": func(shop *target, _ chart) {
		shop.state, shop.snapshot.Owner = delivery.State{}, types.UID("new")
		shop.objects = map[string]*unstructured.Unstructured{"web": shop.objects["web"]}
	},
	"a new owner that finds all but the workload": func(shop *target, _ chart) {
		shop.state, shop.snapshot.Owner = delivery.State{}, types.UID("new")
		delete(shop.objects, "web")
	},
	"another tool's workload in the way": func(shop *target, c chart) {
		shop.state, shop.objects, c.version = delivery.State{}, map[string]*unstructured.Unstructured{"web": shop.objects["web"]}, "2"
		shop.removeMarks()
		shop.give(c)
	},
	"another tool's install": func(shop *target, c chart) {
		shop.state, shop.policy.Adoption, c.version = delivery.State{}, delivery.AdoptAlways, "2"
		shop.removeMarks()
		shop.give(c)
	},
	"a teardown": func(shop *target, _ chart) {
		delete(shop.objects, "token") // While the ServiceAccount is unread, any Secret may outlast the last hook.
		shop.snapshot.Deleting, shop.snapshot.HasFinalizer = true, true
	},
}

// An outage fails some reads of one object in a row, or of all if it names none.
type outage struct {
	name          string
	first, length int
	forbids       bool
}

// play returns what each hook found as it began, and how the story ended.
func play(t *testing.T, c chart, story func(*target, chart), child bool, outages ...outage) (outcome []string) {
	shop := newWorld(t).target("shop")
	if shop.jobEnd, shop.policy.OnDelete = "Complete", delivery.RemoveOnDelete; child {
		shop.snapshot.Assignment = &delivery.Assignment{}
	}
	shop.give(c)
	shop.runFor(10 * time.Minute)
	maps.DeleteFunc(shop.objects, func(_ string, obj *unstructured.Unstructured) bool { return obj.GetKind() == "Job" }) // Their TTL.

	story(shop, c)
	reads := map[string]int{}
	shop.failRead = func(ref prune.Ref) error {
		reads[ref.Name]++
		for _, o := range outages {
			switch n := reads[ref.Name] - o.first; {
			case n < 1 || n > o.length:
			case o.name == "":
				return errDown
			case o.name == ref.Name && o.forbids:
				return errForbidden
			case o.name == ref.Name:
				return apierrors.NewInternalError(errDown)
			}
		}
		return nil
	}
	shop.admit = func(c *cluster) {
		if name := strings.TrimPrefix(c.writes[len(c.writes)-1], "apply "); c.objects[name].GetKind() == "Job" {
			outcome = append(outcome, fmt.Sprint(name, " found ", c.contents()))
		} else if name == "token" {
			outcome = append(outcome, "token found the version "+c.version())
		}
	}
	shop.runFor(30 * time.Minute)
	return append(outcome, fmt.Sprint(shop.last.Progress.Activity, " with ", shop.contents(), " after the restores ", shop.state.Recovery.Tokens))
}

var objectsOfAChart = []string{"", "web", "for-1", "for-2", "login", "token", "runner", "pre-upgrade", "post-delete"}

// Whatever a step concludes and stores, it must not take an object that it could not read for one that is absent.
func TestAFailedReadOnlyDelaysAChange(t *testing.T) {
	for name, story := range changesOfAChart {
		for _, child := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/child=%t", name, child), func(t *testing.T) {
				t.Parallel()
				want := play(t, wholeChart, story, child)
				for _, object := range objectsOfAChart {
					for _, o := range []outage{{object, 0, 1, true}, {object, 0, 8, false}, {object, 1, 4, true}, {object, 3, 1, false}} {
						if got := play(t, wholeChart, story, child, o); !slices.Equal(got, want) {
							t.Fatalf("with %+v:\n%s\nand without:\n%s", o, strings.Join(got, "\n"), strings.Join(want, "\n"))
						}
					}
				}
			})
		}
	}
}

func TestFailedReadsOnlyDelayAChangeOfAnyChart(t *testing.T) {
	some := func(all []delivery.Moment) *rapid.Generator[[]delivery.Moment] {
		return rapid.SliceOfDistinct(rapid.SampledFrom(all), rapid.ID)
	}
	laws.Property(t, func(r *rapid.T) {
		c := wholeChart
		c.workload = rapid.SampledFrom([]string{"App", "PodTemplate", "Restarting"}).Draw(r, "workload")
		c.moments, c.tokenMoments = some(c.moments).Draw(r, "moments"), some(c.tokenMoments).Draw(r, "the token's moments")
		story := changesOfAChart[rapid.SampledFrom(slices.Sorted(maps.Keys(changesOfAChart))).Draw(r, "story")]
		child := rapid.Bool().Draw(r, "child")
		outages := rapid.SliceOfN(rapid.Custom(func(r *rapid.T) outage {
			return outage{
				rapid.SampledFrom(objectsOfAChart[1:]).Draw(r, "object"), rapid.IntRange(0, 3).Draw(r, "first"),
				rapid.IntRange(1, 12).Draw(r, "length"), rapid.Bool().Draw(r, "forbids"),
			}
		}), 1, 3).Draw(r, "outages")
		if got, want := play(t, c, story, child, outages...), play(t, c, story, child); !slices.Equal(got, want) {
			r.Fatalf("with the outages:\n%s\nand without:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	})
}

// failUntil fails the reads of an object while another is absent.
func (c *cluster) failUntil(name, cure string, err error) {
	c.failRead = func(ref prune.Ref) error {
		if ref.Name == name && c.objects[cure] == nil {
			return err
		}
		return nil
	}
}

// podTemplate counts as a built-in workload, and is healthy at once.
func podTemplate(name string) *unstructured.Unstructured {
	return manifest("v1", "PodTemplate", name, "template", map[string]any{})
}

// lateOwner has lost its state, and may not read its workload.
func lateOwner(t *testing.T, child bool, owner types.UID, objects ...runtime.Object) *target {
	shop := newWorld(t).target("shop", objects...)
	if shop.jobEnd = "Complete"; child {
		shop.assign("v1", 1, objects...)
	}
	shop.runFor(10 * time.Minute)
	delete(shop.objects, "migrate")
	shop.state, shop.snapshot.Owner, shop.writes = delivery.State{}, owner, nil
	shop.failUntil("web", "", errForbidden)
	return shop
}

func TestANewOwnerThatGetsItsRightsLateRunsNoHook(t *testing.T) {
	password := func(value string) runtime.Object {
		return delivery.AsHook(manifest("v1", "Secret", "login", "data", map[string]any{"value": value}), delivery.PreInstall)
	}
	for _, moment := range []delivery.Moment{delivery.PreInstall, delivery.PostInstall, delivery.PreUpgrade, delivery.OnFailure, "Sync"} {
		for _, owner := range []types.UID{"shop", "new"} {
			t.Run(fmt.Sprint(moment, "/", owner), func(t *testing.T) {
				shop := lateOwner(t, false, owner, app("1"), configMap("a", "1"), delivery.AsHook(job("1"), moment), password("b2xk"))
				shop.snapshot.Objects[3] = password("bmV3")
				shop.runFor(time.Hour)
				shop.expect(settle.Stuck, delivery.ReasonRefused, "read App shop/web")
				shop.failRead = nil
				shop.runFor(time.Hour)
				shop.expect(settle.Done, assessment.ReasonEffective)
				shop.wrote("")
			})
		}
	}
}

func TestAChildThatIsRefusedAReadRunsNoFailureHookForNoChange(t *testing.T) {
	objects := []runtime.Object{app("1"), manifest("v1", "Secret", "login", "data", map[string]any{"value": "b2xk"}), delivery.AsHook(job("1"), delivery.OnFailure)}
	shop := lateOwner(t, true, "shop", objects...)
	for _, unread := range []string{"web", "login"} {
		shop.failUntil(unread, "", errForbidden)
		shop.runFor(2 * time.Minute)
		shop.failRead = nil
		shop.runFor(10 * time.Minute)
		shop.expect(settle.Done, assessment.ReasonEffective)
		shop.wrote("")
		shop.assign("v2", 2, objects...)
	}
}

func TestAFirstChangeSaysThatItsHooksWaitAndGoesOnSoon(t *testing.T) {
	shop := newWorld(t).target("shop", app("1"), configMap("a", "1"), delivery.AsHook(job("1"), delivery.PreUpgrade))
	shop.failUntil("web", "", apierrors.NewInternalError(errDown))
	shop.runFor(time.Second)
	shop.expect(settle.Working, delivery.ReasonRetrying, "read App shop/web", "no hook runs until it has been read")
	shop.wrote("")
	if wake, _ := shop.last.Next.Time(); wake.Sub(shop.now) > 5*time.Second {
		t.Fatalf("the next read is in %v", wake.Sub(shop.now))
	}
}

func TestAFailedReadHoldsOnlyItsObjectIfNoHookCouldComeFirst(t *testing.T) {
	shop := newWorld(t).target("shop", app("1"), configMap("a", "1"), delivery.AsHook(job("1"), delivery.PostInstall))
	shop.jobEnd = "Complete"
	shop.failUntil("web", "a", apierrors.NewInternalError(errDown))
	shop.runFor(time.Minute)
	shop.wrote("apply a, apply web, apply migrate")
}

func binding(name, role string) *unstructured.Unstructured {
	return manifest("rbac.authorization.k8s.io/v1", "RoleBinding", name, "roleRef", map[string]any{"name": role})
}

func TestAnInstallMayBringTheRightToReadItsObjects(t *testing.T) {
	namespace := manifest("v1", "Namespace", "shop", "spec", map[string]any{})
	namespace.SetNamespace("")
	for name, c := range map[string]struct {
		objects []runtime.Object
		writes  string
	}{
		"among them":           {[]runtime.Object{binding("cure", "edit")}, "apply cure, apply migrate, apply a, apply web"},
		"as a hook":            {[]runtime.Object{delivery.AsHook(binding("cure", "edit"), delivery.PreInstall)}, "apply cure, apply migrate, apply a, apply web"},
		"with their Namespace": {[]runtime.Object{binding("cure", "edit"), namespace}, "apply shop, apply migrate, apply a, apply cure, apply web"},
	} {
		t.Run(name, func(t *testing.T) {
			shop := newWorld(t).target("shop", append(c.objects, app("1"), configMap("a", "1"), delivery.AsHook(job("1"), delivery.PreInstall))...)
			shop.jobEnd = "Complete"
			shop.failUntil("web", "cure", errForbidden)
			shop.runFor(time.Minute)
			shop.wrote(c.writes)
		})
	}
}

func TestAHoldSparesNoBindingThatIsInUse(t *testing.T) {
	hook := delivery.AsHook(job("1"), delivery.PreUpgrade)
	shop := lateOwner(t, false, "new", app("1"), binding("rights", "edit"), hook)
	shop.snapshot.Objects = []runtime.Object{app("2"), binding("rights", "view"), hook}
	shop.runFor(time.Hour)
	shop.wrote("")
}

func TestAnUpgradeThatBringsTheRightToReadHasNotFailed(t *testing.T) {
	hook := delivery.AsHook(job("1"), delivery.OnFailure)
	for cure, want := range map[string]string{"cure": "apply cure, apply web", "": "apply cure, apply migrate"} {
		shop := newWorld(t).target("shop", configMap("a", "1"), hook)
		shop.runFor(time.Minute)
		shop.snapshot.Objects, shop.writes = []runtime.Object{configMap("a", "1"), binding("cure", "edit"), app("1"), hook}, nil
		shop.failUntil("web", cure, errForbidden)
		shop.runFor(time.Minute)
		shop.wrote(want)
	}
}

func TestAWorkloadThatRestartsIsNoChangeToANewState(t *testing.T) {
	c := wholeChart
	c.workload = "Restarting"
	for _, child := range []bool{false, true} {
		outcome := play(t, c, changesOfAChart["a lost state"], child)
		equal(t, "the outcome", strings.Join(outcome, "\n"), "Done with [for-1=1 login=b2xk runner= token=b2xk web=1] after the restores []")
	}
}

func TestAnInstallWaitsWholeWhileAWorkloadOfAnothersIsInTheWay(t *testing.T) {
	account := manifest("v1", "ServiceAccount", "default", "secrets", []any{})
	shop := newWorld(t).target("shop", app("2"), podTemplate("other"), account, delivery.AsHook(job("1"), delivery.PreInstall))
	shop.jobEnd, shop.objects["web"], shop.objects["default"] = "Complete", app("1"), account.DeepCopy()
	shop.runFor(10 * time.Minute)
	shop.wrote("")
	delete(shop.objects, "web")
	shop.runFor(10 * time.Minute)
	shop.wrote("apply migrate, apply default, apply other, apply web")
}

func TestAnUnreadSecretOfAnotherMomentRunsNoHook(t *testing.T) {
	shop := newWorld(t).target("shop")
	token := delivery.AsHook(manifest("v1", "Secret", "token", "data", map[string]any{"value": "b2xk"}), delivery.PreDelete)
	objects := []runtime.Object{app("1"), token, delivery.AsHook(job("1"), delivery.PreUpgrade)}
	shop.assign("v1", 1, objects...)
	shop.runFor(10 * time.Minute)
	shop.failUntil("token", "", errForbidden)
	shop.assign("v2", 2, objects...)
	shop.runFor(10 * time.Minute)
	shop.wrote("apply web")
}

func TestAnInstallThatIsRestoredUnderANewUIDStaysOne(t *testing.T) {
	objects := func(jobName string) []runtime.Object {
		hook := delivery.AsHook(job("1"), delivery.PreInstall)
		hook.SetName(jobName)
		return []runtime.Object{app("1"), delivery.InPhase(1, configMap("late", "1")), hook}
	}
	shop := newWorld(t).target("shop", objects("first")...)
	shop.jobEnd, shop.condition = "Complete", "Reconciling"
	shop.runFor(time.Minute)
	shop.snapshot.Owner, shop.snapshot.Confirmation, shop.snapshot.Objects = "new", "restored-new", objects("second")
	shop.state.Adopt("new")
	shop.runFor(time.Minute)
	equal(t, "the occasion", shop.state.Course.Occasion, delivery.Install)
}
