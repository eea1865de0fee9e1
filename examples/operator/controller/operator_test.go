package controller

import (
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/settle/settle/adapter"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/consistency/recovery"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift"
	"github.com/settle/settle/examples/operator/api/v1alpha1"
	"github.com/settle/settle/rollout"
	"github.com/settle/settle/settletest"
)

var (
	histories = flag.Int("histories", 3, "how many histories with faults to play of each scenario")
	seed      = flag.Uint64("seed", 0, "the seed of their faults")
)

// The fleet is a canary and two more targets, in the order in which they are updated.
const canary, east, west = "east/canary", "east/prod", "west/prod"

var targets = []string{canary, east, west}

const soak, stageWait = 30 * time.Second, 40 * time.Second

func TestAGoodRevisionGoesOutInStages(t *testing.T) {
	check(t, func(f *fleet) {
		f.publish("v2", "web", "extra") // It drops one ConfigMap, and adds another.
		f.publish("v3", "web")          // With faults, it overtakes v2.
		f.expect(rollout.ReasonCompleted, "v3")
	})
}

func TestABadRevisionIsRolledBackAndRetried(t *testing.T) {
	for name, flaw := range map[string]flaw{"pods crash": podsCrash, "an alert fires": alertFires, "errors rise": errorsRise} {
		t.Run(name, func(t *testing.T) {
			check(t, func(f *fleet) {
				f.outside.change(func() { f.outside.flaws[run{east, "v2"}] = flaw })
				f.publish("v2", "web", "legacy")
				f.expect(rollout.ReasonRolledBack, "v1")

				f.outside.change(func() { clear(f.outside.flaws) })
				f.edit(func(spec *v1alpha1.ReleaseSpec) { spec.Rollout.RetryToken = "again" })
				f.expect(rollout.ReasonCompleted, "v2")
			})
		})
	}
}

func TestAHaltedRevisionThatIsUndoneByHandIsNotPutBack(t *testing.T) {
	check(t, func(f *fleet) {
		f.outside.change(func() { f.outside.flaws[run{east, "v2"}] = podsCrash })
		f.edit(func(spec *v1alpha1.ReleaseSpec) { spec.Rollout.OnFailure = rollout.FailureHalt })
		f.publish("v2", "web")
		f.Settle()

		// It passed on the canary, and failed in the east.
		for _, name := range []string{canary, east} {
			app := appOf(name)
			f.editByHand(name, app, func() { app.Spec.Template.Spec.Containers[0].Image = "v1" })
		}
		f.Settle()
		for _, name := range targets {
			f.require(f.targets[name].running == "v1", failedStaysOut, "%s runs %q", name, f.targets[name].running)
		}
	})
}

func TestDriftAndDeletionAreHealed(t *testing.T) {
	check(t, func(f *fleet) {
		config := configOf(east, "web")
		f.editByHand(east, config, func() { config.Data["version"] = "edited" })
		f.deleteByHand(west, configOf(west, "legacy"))
		f.deleteByHand(canary, appOf(canary))
		f.expect(rollout.ReasonCompleted, "v1")
	})
}

func TestReadyFollowsHealthAfterTheRun(t *testing.T) {
	check(t, func(f *fleet) {
		f.outside.change(func() { f.outside.flaws[run{west, "v1"}] = podsCrash })
		f.Settle()
		child := f.targets[west].delivery
		f.require(!isReady(&child, child.Status.Conditions), reportFollows, "the Delivery is Ready with no pods")
		f.require(!isReady(&f.release, f.release.Status.Conditions), reportFollows, "the Release is Ready, and %s has no pods", west)

		f.outside.change(func() { clear(f.outside.flaws) })
		f.expect(rollout.ReasonCompleted, "v1")
	})
}

func TestAnOutageOfPrometheusDelaysARunAndRollsNothingBack(t *testing.T) {
	check(t, func(f *fleet) {
		f.outside.change(func() { f.outside.prometheusDown = true })
		f.publish("v2", "web")
		f.Sleep(5 * time.Minute) // That is past the assessment's deadline.
		f.outside.change(func() { f.outside.prometheusDown = false })
		f.expect(rollout.ReasonCompleted, "v2")
	})
}

func TestARestoredHubLeavesTheMembersAloneUntilItIsConfirmed(t *testing.T) {
	check(t, func(f *fleet) {
		restore := f.Backup()
		f.publish("v2", "web")
		f.expect(rollout.ReasonCompleted, "v2")

		for _, name := range targets {
			f.restored[name] = true
		}
		restore()
		f.restoreToken = "monday"
		f.Settle()
		for _, name := range targets {
			child := deliveryOf(name)
			f.Edit(child, func() {
				metav1.SetMetaDataAnnotation(&child.ObjectMeta, "fleet.example.com/confirm-restore", "monday")
				delete(f.restored, name)
			})
		}
		f.expect(rollout.ReasonCompleted, "v1")
	})
}

// A fleet is one history: the hub, and what the test knows of the rest.
type fleet struct {
	*settletest.World
	*checker
	restoreToken string
}

// check runs the operator through a scenario, which begins once the whole fleet runs v1.
func check(t *testing.T, scenario func(*fleet)) {
	t.Helper()
	types := runtime.NewScheme()
	if err := errors.Join(scheme.AddToScheme(types), v1alpha1.AddToScheme(types)); err != nil {
		t.Fatal(err)
	}
	var f *fleet
	settletest.Check(t, settletest.Test{
		Scheme: types, CRDs: []string{"../config/crd"}, Clusters: []string{"east", "west"},
		Histories: *histories, Quiet: 2 * time.Minute,
		Seed: *seed<<32 + uint64(crc32.ChecksumIEEE([]byte(t.Name()))), // Each scenario meets other kinds of fault.
		Ignore: []string{
			// A halted target keeps its note of what it has just pruned, and faults decide what is recent.
			"Delivery.status.prune.gone",
			// A target remembers a revision that it did not finish, if the next came late enough for it to begin.
			"Delivery.status.unpruned",
			// Faults add attempts and readings, which these fields count.
			"Release.status.rollout", "Delivery.spec.attempt", "Delivery.status.assessment", "Delivery.status.drift",
			"Deployment.metadata.annotations", "ConfigMap.metadata.annotations",
		},
		Setup: func(mgr ctrl.Manager) error { return f.setup(mgr) },
		Pods:  func(member string, pod *corev1.Pod) settletest.PodFate { return f.outside.fateOf(member, pod) },
		Scenario: func(w *settletest.World) {
			f = &fleet{World: w, checker: newChecker(&outside{flaws: map[run]flaw{}, started: map[string][]start{}})}
			f.install()
			scenario(f)
			before := f.resourceVersions()
			f.Sleep(2 * time.Minute)
			f.require(maps.Equal(before, f.resourceVersions()), stopsWriting, "the versions went from %v to %v", before, f.resourceVersions())
		},
		Always:  func(w *settletest.World) error { return f.look(w) },
		Finally: func(w *settletest.World) error { return f.look(w) },
	})
}

// setup does what the program and Run do, with the test's clusters and Prometheus.
func (f *fleet) setup(mgr ctrl.Manager) error {
	o := Options{Members: &adapter.Members{}, RestoreToken: f.restoreToken, Monitoring: Monitoring{
		Prometheus:  &adapter.Prometheus{URL: "http://prometheus.invalid", Client: &http.Client{Transport: f.outside}},
		ErrorMetric: "errors",
	}}
	for _, name := range []string{"east", "west"} {
		if err := o.Members.Set(name, nil, settletest.Cluster(mgr, name).GetConfig()); err != nil {
			return err
		}
	}
	return o.setup(mgr)
}

func (f *fleet) install() {
	duration := func(d time.Duration) *metav1.Duration { return &metav1.Duration{Duration: d} }
	release := newRelease()
	release.Spec = v1alpha1.ReleaseSpec{
		Manifests: f.manifests("v1", "web", "legacy"),
		Rollout: rollout.Policy{
			MaxUpdate: new(intstr.FromInt32(1)), Soak: duration(soak), OnFailure: rollout.FailureRollBack,
			Stages: []rollout.Stage{
				{Name: "canary", Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"ring": "canary"}}},
				{Name: "prod", Wait: duration(stageWait)},
			},
		},
		Delivery: delivery.Policy{
			Assessment: assessment.Policy{StabilizationWindow: duration(20 * time.Second), PollInterval: duration(15 * time.Second), ValidityWindow: duration(time.Minute)},
			Drift:      drift.Policy{Period: duration(240 * time.Hour)},
			Recovery:   recovery.Policy{Hold: duration(10 * time.Second)},
		},
	}
	for _, name := range targets {
		member, namespace, _ := strings.Cut(name, "/")
		f.Sleep(0)
		f.In(member).Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})
		release.Spec.Targets = append(release.Spec.Targets, v1alpha1.Target{
			Destination: v1alpha1.Destination{Cluster: member, Namespace: namespace}, Labels: map[string]string{"ring": namespace},
		})
	}
	f.Sleep(0)
	f.Create(release)
	f.expect(rollout.ReasonCompleted, "v1")
}

// manifests returns a Deployment and some ConfigMaps. Each has the version in a label, and in its content.
func (f *fleet) manifests(version string, configs ...string) []runtime.RawExtension {
	f.needs[version] = configs
	all := []runtime.RawExtension{{Raw: fmt.Appendf(nil, `{"apiVersion": "apps/v1", "kind": "Deployment",
		"metadata": {"name": "web", "labels": {"version": %[1]q}},
		"spec": {"replicas": 1, "strategy": {"type": "Recreate"}, "progressDeadlineSeconds": 16, "selector": {"matchLabels": {"app": "web"}}, "template": {
			"metadata": {"labels": {"app": "web"}}, "spec": {"terminationGracePeriodSeconds": 0, "containers": [{"name": "web", "image": %[1]q}]}}}}`, version)}}
	for _, name := range configs {
		all = append(all, runtime.RawExtension{Raw: fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "ConfigMap",
			"metadata": {"name": %q, "labels": {"version": %[2]q}}, "data": {"version": %[2]q}}`, name, version)})
	}
	return all
}

func (f *fleet) edit(change func(*v1alpha1.ReleaseSpec)) {
	release := newRelease()
	f.Edit(release, func() { change(&release.Spec) })
}

func (f *fleet) publish(version string, configs ...string) {
	f.edit(func(spec *v1alpha1.ReleaseSpec) { spec.Manifests = f.manifests(version, configs...) })
}

func (f *fleet) member(target string) *settletest.World {
	name, _, _ := strings.Cut(target, "/")
	return f.In(name)
}

func (f *fleet) editByHand(target string, obj client.Object, change func()) {
	f.member(target).Edit(obj, func() {
		f.targets[target].byHand = true
		change()
	})
}

// deleteByHand is for a target at rest, on which no other change can be taken for the deletion.
func (f *fleet) deleteByHand(target string, obj client.Object) {
	f.targets[target].byHand = true
	f.member(target).Delete(obj)
}

// expect waits until all is quiet. Then Ready must have a reason, and every target must run a version.
func (f *fleet) expect(reason, version string) {
	f.Settle()
	ready := meta.FindStatusCondition(f.release.Status.Conditions, "Ready")
	f.require(ready != nil && ready.Reason == reason, converges, "Ready is %v, and its reason should be %s", ready, reason)
	for _, name := range targets {
		f.runs(name, version)
	}
}

func newRelease() *v1alpha1.Release {
	return &v1alpha1.Release{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"}}
}

func deliveryOf(target string) *v1alpha1.Delivery {
	return &v1alpha1.Delivery{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web." + strings.ReplaceAll(target, "/", ".")}}
}

func configOf(target, name string) *corev1.ConfigMap {
	_, namespace, _ := strings.Cut(target, "/")
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
}

func appOf(target string) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: configOf(target, "web").ObjectMeta}
}
