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
		delivery.PreInstall, delivery.PostInstall, delivery.PreUpgrade, delivery.PostUpgrade, delivery.PreRollback,
		delivery.OnFailure, delivery.PreDelete, delivery.PostDelete,
	},
}

func (c chart) objects() []runtime.Object {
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
