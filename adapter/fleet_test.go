package adapter_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/settle/settle/adapter"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/rollout"
)

// A fleet is a parent Widget with a real controller. Its color is its revision, and its target field lists its targets.
// The content is the names of ConfigMaps, and then a line of padding.
type fleet struct {
	*stage
	t         *testing.T
	parent    *Widget
	inSecrets atomic.Bool
	// unnamed leaves the revision out.
	unnamed  atomic.Bool
	contents sync.Map
	// policy, if set, replaces that of one target at a time.
	policy atomic.Pointer[rollout.Policy]
}

func newFleet(t *testing.T, inSecrets bool, onDelete delivery.OnDelete) *fleet {
	t.Parallel()
	f := &fleet{stage: newStage(), t: t}
	f.inSecrets.Store(inSecrets)
	f.contents.Store("v1", "a b c")
	f.parent = &Widget{ObjectMeta: f.meta("web")}
	f.parent.Spec.Color, f.parent.Spec.Target, f.parent.Spec.Policy.OnDelete = "v1", "east west north", onDelete
	must(live.Create(f.ctx, f.parent))
	f.run()
	f.says("Completed")
	return f
}

func (f *fleet) run() {
	f.t.Cleanup(f.stop)
	cluster, err := adapter.NewCluster("own", config)
	must(err)
	r := &fleetReconciler{adapter.New(f.Manager, f.namespace, adapter.Options{}), f, cluster}
	must(ctrl.NewControllerManagedBy(f.Manager).For(&Widget{}).Owns(&Widget{}).WatchesRawSource(cluster).Complete(r.Guard(reconcile.AsReconciler(r, r))))
	f.start()
}

// restart does something while the operator is down.
func (f *fleet) restart(meanwhile func()) {
	f.stop()
	namespace := f.namespace
	f.stage = newStage(func(o *manager.Options) { o.Cache.DefaultNamespaces[namespace] = cache.Config{} })
	f.namespace = namespace
	meanwhile()
	f.run()
}

type fleetReconciler struct {
	*adapter.Controller
	fleet   *fleet
	cluster *adapter.Cluster
}

func (r *fleetReconciler) Reconcile(ctx context.Context, w *Widget) (_ ctrl.Result, err error) {
	if w.Name != "web" {
		content := w.Spec.Color
		if w.Spec.Assignment.ContentRef != "" {
			if content, err = adapter.ContentOf[string](ctx, r.Controller, w, w.Spec.Assignment, &w.Status.Conditions); err != nil {
				return ctrl.Result{}, err
			}
		}
		var objects []runtime.Object
		names, padding, _ := strings.Cut(content, "\n")
		for _, name := range strings.Fields(names) {
			obj := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Spec.Target + "-" + name}, Data: map[string]string{"color": fmt.Sprint(len(padding))}}
			if objects = append(objects, obj); name == "hook" {
				delivery.AsHook(obj, delivery.PreDelete)
				delivery.NeverDelete(obj)
			}
		}
		return r.Deliver(ctx, w, adapter.Delivery{
			Cluster: r.cluster, Objects: objects, Assignment: &w.Spec.Assignment, Policy: w.Spec.Policy, State: &w.Status.Delivery, Conditions: &w.Status.Conditions,
		})
	}
	content, _ := r.fleet.contents.Load(w.Spec.Color)
	job := adapter.Rollout[*Widget, string]{
		Revision: w.Spec.Color, Content: content.(string), InSecrets: r.fleet.inSecrets.Load(), Policy: rollout.Policy{MaxUpdate: ptr.To(intstr.FromInt32(1))},
		State: &w.Status.Rollout, Contents: &w.Status.Colors, Conditions: &w.Status.Conditions,
		Read: func(child *Widget) adapter.Child[string] {
			return adapter.Child[string]{
				Target: child.Spec.Target, Assignment: &child.Spec.Assignment, Content: &child.Spec.Color, State: child.Status.Delivery, Conditions: child.Status.Conditions,
			}
		},
		Write: func(target string, child *Widget) {
			child.Name, child.Spec.Target, child.Spec.Policy.OnDelete = target, target, w.Spec.Policy.OnDelete
			child.Spec.Policy.Assessment.StabilizationWindow = &metav1.Duration{}
		},
	}
	if job.Policy = ptr.Deref(r.fleet.policy.Load(), job.Policy); r.fleet.unnamed.Load() {
		job.Revision = ""
	}
	for _, name := range strings.Fields(w.Spec.Target) {
		job.Targets = append(job.Targets, rollout.Target{Name: name})
	}
	return adapter.RollOut(ctx, r.Controller, w, job)
}

func (f *fleet) edit(patch string) { must(live.Patch(f.ctx, f.parent, mergePatch(patch))) }

func (f *fleet) publish(revision, content string) {
	f.contents.Store(revision, content)
	f.edit("spec: {color: " + revision + "}")
}

// says waits until the parent's Ready condition, of its present generation, holds all the parts.
func (f *fleet) says(parts ...string) (message string) {
	eventually(func() error {
		f.parent = f.widget("web")
		message = (&rig{owner: f.parent}).status()
		return expect(holdsAll(message, parts...), "want %q in %s", parts, message)
	})
	return message
}

func (f *fleet) widget(name string) *Widget {
	w := &Widget{}
	must(live.Get(f.ctx, client.ObjectKey{Namespace: f.namespace, Name: name}, w))
	return w
}

// holds waits until the objects of a kind have these names.
func (f *fleet) holds(kind, want string) {
	eventually(func() error {
		list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind + "List"}}
		if kind == "Widget" {
			list.APIVersion = "example.com/v1"
		}
		must(live.List(f.ctx, list, client.InNamespace(f.namespace)))
		var names []string
		for _, item := range list.Items {
			names = append(names, cmp.Or(item.Annotations["settle/revision"], item.Name))
		}
		slices.Sort(names)
		return expect(strings.Join(names, " ") == want, "the objects of the kind %s are %v, want %s", kind, names, want)
	})
}

func (f *fleet) secrets() []corev1.Secret {
	var list corev1.SecretList
	must(live.List(f.ctx, &list, client.InNamespace(f.namespace)))
	return list.Items
}

// padded returns content that gzip cannot shrink by more than a quarter.
func padded(names string, size int) string {
	data := make([]byte, size*3/4)
	_, _ = rand.Read(data)
	return names + "\n" + base64.StdEncoding.EncodeToString(data)
}

func TestContentIsSplitOverSecretsThatGoWhenNoTargetNeedsThem(t *testing.T) {
	f := newFleet(t, true, "")
	f.publish("v2", padded("a b c", 2_400_000))
	f.says("Completed")
	f.holds("Secret", "v2 v2 v2")
	if got := f.color("north-a"); got != "2400000" {
		t.Errorf("the last target got %s bytes", got)
	}
	for _, secret := range f.secrets() {
		if !ptr.Deref(secret.Immutable, false) || !metav1.IsControlledBy(&secret, f.parent) {
			t.Errorf("%s is not immutable and the parent's", secret.Name)
		}
	}
	if len(f.parent.Status.Colors) > 0 || f.widget("east").Spec.Color != "" {
		t.Error("the status or a child holds content")
	}
	f.publish("v3", strings.Repeat("x", 33<<20))
	f.says("Invalid", "the limit is 32 MiB")
}

func TestContentMovesFromTheStatusWithoutARollout(t *testing.T) {
	f := newFleet(t, false, "")
	before := f.widget("east")
	f.restart(func() { f.inSecrets.Store(true) })
	eventually(func() error {
		return expect(f.widget("north").Spec.Color+f.widget("east").Spec.Color == "", "a child still has its copy")
	})
	f.says("Completed")
	f.holds("Secret", "v1")
	after := f.widget("east")
	if len(f.parent.Status.Colors) > 0 || after.Spec.Assignment.Attempt != before.Spec.Assignment.Attempt || after.Status.Delivery.Serial != before.Status.Delivery.Serial {
		t.Errorf("the status holds %v, and the child went from %+v to %+v", f.parent.Status.Colors, before.Spec, after.Spec)
	}
}

func TestContentThatIsGivenNoRevisionKeepsItsName(t *testing.T) {
	for _, inSecrets := range []bool{false, true} {
		t.Run(fmt.Sprint("at first in Secrets: ", inSecrets), func(t *testing.T) {
			f := newFleet(t, inSecrets, "")
			run := func(color, content string, parts ...string) string {
				f.publish(color, content)
				f.says(parts...)
				return fmt.Sprint(f.parent.Status.Rollout.Revision, " ", f.parent.Status.Rollout.Attempt)
			}
			same := func(what, got, want string) {
				if got != want {
					t.Errorf("the revision and attempt %s are %s, want %s", what, got, want)
				}
			}
			f.restart(func() { f.inSecrets.Store(true); f.unnamed.Store(true) })
			same("of stored content", run("again", "a b c", "Completed"), "v1 1")

			second := run("v2", "a b c d", "Completed")
			f.restart(func() {})
			same("after a restart", run("v2-again", "a b c d", "Completed"), second)

			run("v3", "a b c d NOT_A_NAME", "Refused")
			same("on a return", run("v2", "a b c d", "Completed"), strings.Replace(second, " 2", " 4", 1))

			// Nobody can work the name out from the content.
			run("v4", "a b c d e", "Completed")
			f.holds("Secret", f.parent.Status.Rollout.Revision)
			if again := run("v2", "a b c d", "Completed"); strings.Fields(again)[0] == strings.Fields(second)[0] {
				t.Errorf("content that was no longer stored got the name %s again", again)
			}
		})
	}
}

func TestContentThatWasDeletedIsStoredAgainAndNothingIsPruned(t *testing.T) {
	f := newFleet(t, true, "")
	f.publish("v2", "a b c d")
	f.says("Completed")
	f.holds("Secret", "v2")
	lost := f.secrets()[0]
	f.restart(func() { must(live.Delete(f.ctx, &lost)) })
	f.holds("Secret", "v2")
	eventually(func() error {
		return expect(strings.HasSuffix(f.widget("east").Spec.Assignment.ContentRef, string(f.secrets()[0].UID)), "the ref is old")
	})
	f.says("Completed")
	f.holds("ConfigMap", "east-a east-b east-c east-d north-a north-b north-c north-d west-a west-b west-c west-d")
}

func TestTheLastGoodContentIsStoredAgainAtTheNextRevision(t *testing.T) {
	f := newFleet(t, true, "")
	must(live.Delete(f.ctx, &f.secrets()[0]))
	f.publish("v2", "a b c NOT_A_NAME")
	f.says("Refused")
	f.holds("Secret", "v1 v2")

	f.restart(func() {
		for _, secret := range f.secrets() {
			must(live.Delete(f.ctx, &secret))
		}
	})
	f.says("the Secrets of revision v1 were deleted")
	f.await(f.widget("west"), adapter.ReasonContentMissing)
	f.holds("ConfigMap", "east-a east-b east-c north-a north-b north-c west-a west-b west-c")
}

func TestAChildCannotHaveAnotherSecretRead(t *testing.T) {
	t.Parallel()
	s := startedStage(t)
	must(live.Create(s.ctx, &corev1.Secret{ObjectMeta: s.meta("login"), StringData: map[string]string{"content": "x"}}))
	child := s.cached(s.create("child", ""))
	_, err := adapter.ContentOf[string](s.ctx, adapter.New(s, s.namespace, adapter.Options{}), child, delivery.Assignment{Revision: "v1", ContentRef: "login/x"}, &child.Status.Conditions)
	if ready := s.await(child, adapter.ReasonContentMissing); err == nil || apierrors.IsNotFound(err) || !strings.Contains(ready.Message, "does not hold the content") {
		t.Errorf("got %v, and %s", err, ready.Message)
	}
}

func TestAStatusThatHoldsContentSaysWhenItWillNotFit(t *testing.T) {
	f := newFleet(t, false, "")
	// Each copy of such content is slow under the race detector, so one target is enough.
	for _, targets := range []string{"east west", "east"} {
		f.edit("spec: {target: " + targets + "}")
		f.holds("Widget", strings.Replace(targets, "east", "east web", 1))
	}
	f.publish("v2", padded("a b c", 800_000))
	f.says("Ready=True", "at 800 KB the content is too large", "keep it in Secrets")
	f.publish("v3", padded("a b c", 800_000))
	f.says("Ready=False TooLarge", "1.6 MB", "keep its content in Secrets")
	f.publish("v4", "a b c")
	f.says("Ready=True")
}

func TestOneApprovalOnTheParentCoversThePruneOfEveryTarget(t *testing.T) {
	f := newFleet(t, true, "")
	f.publish("v2", "a")
	message := f.says("Ready=False TooMany", "2 of 3 objects", "east, north, west")
	f.edit("metadata: {annotations: {example.com/approve-prune: prune-mistyped}}")
	f.says(`"prune-mistyped", matches nothing`)
	f.edit("metadata: {annotations: {example.com/approve-prune: " + regexp.MustCompile(`=(prune-\w+)`).FindStringSubmatch(message)[1] + "}}")
	f.holds("ConfigMap", "east-a north-a west-a")
	f.says("Ready=True")

	f.publish("v3", "b")
	f.says("Ready=False TooMany", "1 of 1 objects", "east, north, west")
}

func TestTargetsThatLeaveAndThenAllAreWithdrawnFrom(t *testing.T) {
	f := newFleet(t, true, delivery.RemoveOnDelete)
	f.publish("v2", "a b hook")
	f.says("Completed")
	f.edit("spec: {target: east west}")
	eventually(func() error { return expect(!f.widget("north").Spec.Assignment.LeftAt.IsZero(), "it has no notice") })
	// Its notice is cut short.
	must(live.Patch(f.ctx, f.widget("north"), mergePatch("spec: {assignment: {leftAt: '2020-01-01T00:00:00Z'}}")))
	f.holds("ConfigMap", "east-a east-b north-hook west-a west-b")
	f.holds("Widget", "east web west")

	// The content is deleted with its parent, as in the deletion of a namespace, and the hooks still run.
	f.says("Completed")
	f.holds("Secret", "v2")
	f.restart(func() {
		must(live.Delete(f.ctx, &f.secrets()[0]))
		must(live.Delete(f.ctx, f.parent))
	})
	f.holds("Widget", "")
	f.holds("ConfigMap", "east-hook north-hook west-hook")
	f.holds("Secret", "")
}

func TestAParentThatIsOrphanedOrAbandonedLeavesTheObjects(t *testing.T) {
	const all = "east-a east-b east-c north-a north-b north-c west-a west-b west-c"
	t.Run("orphaned", func(t *testing.T) {
		f := newFleet(t, true, delivery.RemoveOnDelete)
		f.restart(func() {
			must(live.Delete(f.ctx, f.parent, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
			f.edit("metadata: {finalizers: [example.com/teardown]}") // The garbage collector has been here.
		})
		f.holds("Widget", "east north west")
		f.holds("ConfigMap", all)
		if finalizers := f.secrets()[0].Finalizers; len(finalizers) > 0 {
			t.Errorf("nobody would remove %v", finalizers)
		}
	})
	t.Run("abandoned", func(t *testing.T) {
		f := newFleet(t, true, delivery.RemoveOnDelete)
		f.edit("metadata: {annotations: {example.com/abandon: 'true'}}")
		must(live.Delete(f.ctx, f.parent))
		f.holds("Widget", "")
		f.holds("ConfigMap", all)
	})
}
