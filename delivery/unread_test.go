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

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift/prune"
)

// chart has a Job for each moment, which pulls its image with a Secret that its ServiceAccount names.
type chart struct{ version, password, token string }

func (c chart) objects() []runtime.Object {
	secret := func(name, value string) *unstructured.Unstructured {
		return manifest("v1", "Secret", name, "data", map[string]any{"value": value})
	}
	objects := []runtime.Object{
		app(c.version), configMap("for-"+c.version, c.version), secret("login", c.password),
		manifest("v1", "ServiceAccount", "runner", "imagePullSecrets", []any{map[string]any{"name": "login"}}),
		delivery.AsHook(secret("token", c.token), delivery.PreInstall, delivery.PreUpgrade),
	}
	for _, moment := range []delivery.Moment{
		delivery.PreInstall, delivery.PostInstall, delivery.PreUpgrade, delivery.PostUpgrade, delivery.PreRollback, delivery.PreDelete, delivery.PostDelete,
	} {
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
}

// play returns what each Job found as it began, and how the story ended.
func (o outage) play(t *testing.T, story func(*target, chart), child bool) (outcome []string) {
	shop, c := newWorld(t).target("shop"), chart{version: "1", password: "b2xk", token: "b2xk"}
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
		switch n := reads[ref.Name] - o.first; {
		case n < 1 || n > o.length:
		case o.name == "":
			return errDown
		case o.name == ref.Name:
			return apierrors.NewInternalError(errDown)
		}
		return nil
	}
	shop.admit = func(c *cluster) {
		if name := strings.TrimPrefix(c.writes[len(c.writes)-1], "apply "); c.objects[name].GetKind() == "Job" {
			outcome = append(outcome, fmt.Sprint(name, " found ", c.contents()))
		}
	}
	shop.runFor(10 * time.Minute)
	return append(outcome, fmt.Sprint(shop.last.Progress.Activity, " with ", shop.contents()))
}

// Whatever a step concludes and stores, it must not take an object that it could not read for one that is absent.
func TestAFailedReadOnlyDelaysAChange(t *testing.T) {
	for name, story := range changesOfAChart {
		for _, child := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/child=%t", name, child), func(t *testing.T) {
				t.Parallel()
				want := outage{}.play(t, story, child)
				for _, object := range []string{"", "web", "for-1", "login", "token", "runner", "pre-upgrade", "post-delete"} {
					for _, o := range []outage{{object, 0, 1}, {object, 0, 4}, {object, 1, 4}, {object, 3, 1}} {
						if got := o.play(t, story, child); !slices.Equal(got, want) {
							t.Fatalf("with %+v:\n%s\nand without:\n%s", o, strings.Join(got, "\n"), strings.Join(want, "\n"))
						}
					}
				}
			})
		}
	}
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

func TestANewOwnerThatGetsItsRightsLateInstallsNothingTwice(t *testing.T) {
	for _, c := range []struct {
		workload *unstructured.Unstructured
		refused  string
	}{{podTemplate("web"), "web"}, {app("1"), "web migrate"}} {
		shop := newWorld(t).target("shop", c.workload, configMap("a", "1"), delivery.AsHook(job("1"), delivery.PreInstall))
		shop.jobEnd = "Complete"
		shop.runFor(time.Minute)
		delete(shop.objects, "migrate")

		shop.state, shop.snapshot.Owner = delivery.State{}, "new"
		shop.failRead = func(ref prune.Ref) error {
			return map[bool]error{true: errForbidden}[slices.Contains(strings.Fields(c.refused), ref.Name)]
		}
		shop.runFor(time.Hour)
		shop.failRead = nil
		shop.runFor(time.Hour)
		shop.expect(settle.Done, assessment.ReasonEffective)
		equal(t, "whether the hook ran again", shop.objects["migrate"] != nil, false)
	}
}

func TestAFirstChangeMayBringTheCureOfARead(t *testing.T) {
	for name, c := range map[string]struct {
		err   error
		hooks []runtime.Object
		takes time.Duration
	}{
		"a webhook, with no hook": {apierrors.NewInternalError(errDown), nil, 0},
		"a webhook":               {apierrors.NewInternalError(errDown), []runtime.Object{delivery.AsHook(job("1"), delivery.PreInstall)}, time.Minute},
		"a right":                 {errForbidden, []runtime.Object{delivery.AsHook(job("1"), delivery.PreInstall)}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			shop := newWorld(t).target("shop", append(c.hooks, podTemplate("cure"), app("1"))...)
			shop.jobEnd = "Complete"
			shop.failUntil("web", "cure", c.err)
			shop.runFor(c.takes)
			equal(t, "the version", shop.version(), "1")
		})
	}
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
