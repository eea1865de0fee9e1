package settletest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var appSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"app": "a"}}

func template(image string, restart corev1.RestartPolicy) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "a"}},
		Spec:       corev1.PodSpec{RestartPolicy: restart, Containers: []corev1.Container{{Name: "a", Image: image}}},
	}
}

// pods describes the pods, sorted, as in "v1 ready, v2 Pending". With names set, each begins with its name.
func pods(w *World, names bool) string {
	var list corev1.PodList
	w.List(&list)
	var all []string
	for _, pod := range list.Items {
		state := string(pod.Status.Phase)
		if pod.DeletionTimestamp != nil {
			state = "stopping"
		} else if c := pod.Status.ContainerStatuses; len(c) > 0 && c[0].Ready {
			state = "ready"
		}
		if state = pod.Spec.Containers[0].Image + " " + state; names {
			state = pod.Name + " " + state
		}
		all = append(all, state)
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}

// checkWorkload plays a scenario in which pods of the image "bad" fail. See compares what the scenario sees with what it should.
func checkWorkload(t *testing.T, scenario func(w *World, see func(got any, want string))) {
	t.Helper()
	Check(t, mirrorWith(func(test *Test) {
		test.Histories = 3
		test.Pods = func(cluster string, pod *corev1.Pod) PodFate {
			fate := HealthyPods(cluster, pod)
			fate.Fails = pod.Spec.Containers[0].Image == "bad"
			return fate
		}
		test.Scenario = func(w *World) {
			w.Create(widget("a", 1, "blue"))
			w.Settle()
			w.Sleep(0)
			scenario(w, func(got any, want string) {
				if fmt.Sprint(got) != want {
					panic(fmt.Sprintf("got %q, want %q", fmt.Sprint(got), want))
				}
			})
		}
	}))
}

func TestADeploymentRollsWithinItsLimitsAndGivesUpOnABadImage(t *testing.T) {
	checkWorkload(t, func(w *World, see func(any, string)) {
		d := &appsv1.Deployment{ObjectMeta: named("a"), Spec: appsv1.DeploymentSpec{Replicas: ptr.To[int32](2), Selector: appSelector, Template: template("v1", "")}}
		status := func() string {
			got := &appsv1.Deployment{ObjectMeta: named("a")}
			w.Get(got)
			s := got.Status
			return fmt.Sprintf("%t %d/%d/%d %s", s.ObservedGeneration == got.Generation, s.AvailableReplicas, s.UpdatedReplicas, s.Replicas, s.Conditions[1].Reason)
		}
		publish := func(image string, strategy appsv1.DeploymentStrategyType) {
			w.Sleep(0)
			w.Edit(d, func() {
				d.Spec.Template, d.Spec.Strategy = template(image, ""), appsv1.DeploymentStrategy{Type: strategy}
			})
		}
		w.Create(d)
		w.Settle()
		see(status(), "true 2/2/2 NewReplicaSetAvailable")

		publish("v2", "")
		w.Sleep(time.Second)
		see(pods(w, false), "v1 ready, v1 ready, v2 Pending")
		see(status(), "true 2/1/3 ReplicaSetUpdated")
		w.Sleep(6 * time.Second)
		see(pods(w, false), "v1 ready, v1 stopping, v2 Pending, v2 ready")
		w.Settle()
		see(pods(w, false), "v2 ready, v2 ready")

		publish("bad", "")
		w.Settle()
		see(pods(w, false), "bad Running, v2 ready, v2 ready")
		see(status(), "true 2/1/3 ProgressDeadlineExceeded")

		publish("v3", "")
		w.Sleep(time.Second)
		see(pods(w, false), "bad stopping, v2 ready, v2 ready, v3 Pending")
		w.Settle()

		publish("v4", appsv1.RecreateDeploymentStrategyType)
		w.Sleep(20 * time.Second)
		see(pods(w, false), "v3 stopping, v3 stopping")
		w.Settle()
		see(status(), "true 2/2/2 NewReplicaSetAvailable")

		w.Delete(d)
		w.Settle()
		see(pods(w, false), "")
	})
}

func TestAStatefulSetKeepsItsOrderItsPartitionAndItsClaims(t *testing.T) {
	checkWorkload(t, func(w *World, see func(any, string)) {
		set := &appsv1.StatefulSet{ObjectMeta: named("a"), Spec: appsv1.StatefulSetSpec{
			Replicas: ptr.To[int32](3), Selector: appSelector, Template: template("v1", ""),
			VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}}},
		}}
		status := func() string {
			got := &appsv1.StatefulSet{ObjectMeta: named("a")}
			w.Get(got)
			return fmt.Sprint(got.Status.ReadyReplicas, got.Status.UpdatedReplicas, got.Status.CurrentRevision == got.Status.UpdateRevision)
		}
		w.Create(set)
		w.Sleep(7 * time.Second)
		see(pods(w, true), "a-0 v1 ready, a-1 v1 Pending")
		w.Settle()

		w.Sleep(0)
		w.Edit(set, func() { set.Spec.Template, *set.Spec.UpdateStrategy.RollingUpdate.Partition = template("v2", ""), 1 })
		w.Sleep(time.Second)
		see(pods(w, true), "a-0 v1 ready, a-1 v1 ready, a-2 v1 stopping")
		w.Settle()
		w.Delete(&corev1.Pod{ObjectMeta: named("a-0")})
		w.Settle()
		see(pods(w, true), "a-0 v1 ready, a-1 v2 ready, a-2 v2 ready")
		see(status(), "3 2 false")

		w.Edit(set, func() { *set.Spec.Replicas, *set.Spec.UpdateStrategy.RollingUpdate.Partition = 1, 0 })
		w.Settle()
		see(pods(w, true), "a-0 v2 ready")
		see(status(), "1 1 true")
		see(w.Get(&corev1.PersistentVolumeClaim{ObjectMeta: named("data-a-2")}), "true")
	})
}

func TestAJobEndsAsItsSpecSays(t *testing.T) {
	two := ptr.To[int32](2)
	for name, c := range map[string]struct {
		image        string
		spec         batchv1.JobSpec
		pods, reason string
	}{
		"plain":        {"a", batchv1.JobSpec{}, "a Succeeded", "CompletionsReached"},
		"indexed":      {"a", batchv1.JobSpec{Completions: two, CompletionMode: ptr.To(batchv1.IndexedCompletion)}, "a Succeeded, a Succeeded", "CompletionsReached"},
		"a work queue": {"a", batchv1.JobSpec{Parallelism: two}, "a Succeeded, a Succeeded", "CompletionsReached"},
		"failing":      {"bad", batchv1.JobSpec{BackoffLimit: two}, "bad Failed, bad Failed, bad Failed", "BackoffLimitExceeded"},
		"too slow":     {"a", batchv1.JobSpec{ActiveDeadlineSeconds: ptr.To[int64](7)}, "", "DeadlineExceeded"},
		"suspended":    {"a", batchv1.JobSpec{Suspend: ptr.To(true)}, "", "JobSuspended"},
		"short-lived":  {"a", batchv1.JobSpec{TTLSecondsAfterFinished: two}, "", "gone"},
	} {
		t.Run(name, func(t *testing.T) {
			checkWorkload(t, func(w *World, see func(any, string)) {
				job := &batchv1.Job{ObjectMeta: named("a"), Spec: c.spec}
				job.Spec.Template = template(c.image, corev1.RestartPolicyNever)
				w.Create(job)
				w.Settle()
				see(pods(w, false), c.pods)
				see(strings.Contains(pods(w, true), "a-1-"), fmt.Sprint(name == "indexed"))
				reason := "gone"
				if w.Get(job) {
					reason = job.Status.Conditions[len(job.Status.Conditions)-1].Reason
				}
				see(reason, c.reason)
			})
		})
	}
}

func TestAPodOnANodeTakesTimeToStopEvenWithoutStandIns(t *testing.T) {
	for grace, takes := range map[int64]time.Duration{10: 10 * time.Second, 3600: 30 * time.Second} {
		pod := &corev1.Pod{ObjectMeta: named("a"), Spec: template("a", "").Spec}
		pod.Spec.NodeName, pod.Spec.TerminationGracePeriodSeconds = "n", &grace
		var seen []string
		Check(t, playing(func(w *World) {
			w.Create(widget("a", 1, "blue"))
			w.Create(pod)
			w.Delete(pod)
			for _, wait := range []time.Duration{takes - 2*time.Second, 3 * time.Second} {
				w.Sleep(wait)
				seen = append(seen, pods(w, false))
			}
		}))
		if want := slices.Repeat([]string{"a stopping", ""}, len(seen)/2); !slices.Equal(seen, want) {
			t.Errorf("with %d seconds of grace, the scenarios saw %q", grace, seen)
		}
	}
}

// deploying runs a Deployment for each Widget, and reports when that is available. Treat gets the error of its update.
func deploying(treat func(error) error) Test {
	return withWidgets(Test{
		Pods: HealthyPods, Histories: 60,
		Setup: func(mgr ctrl.Manager) error {
			return errors.Join(
				ctrl.NewWebhookManagedBy(mgr, &corev1.Pod{}).WithDefaulter(defaulter[*corev1.Pod](func(p *corev1.Pod) { p.Spec.Containers[0].Image += "+" })).Complete(),
				widgets(func(ctx context.Context, o *operator, w *Widget) error {
					d := &appsv1.Deployment{ObjectMeta: child(w, w.Name), Spec: appsv1.DeploymentSpec{Selector: appSelector.DeepCopy(), Template: template("a", "")}}
					if err := o.ensure(ctx, d); err != nil {
						return client.IgnoreAlreadyExists(err)
					}
					if d.Labels["seen"] == "" {
						d.Labels["seen"] = "yes"
						if err := treat(o.Update(ctx, d)); err != nil {
							return err
						}
					}
					w.Status.Ready = d.Status.AvailableReplicas > 0
					return o.Status().Update(ctx, w)
				}, &appsv1.Deployment{})(mgr))
		},
		Finally: func(w *World) error {
			a := widget("a", 0, "")
			return errors.Join(expect("ready", w.Get(a) && a.Status.Ready, true), expect("the pods", pods(w, false), "a+ ready"))
		},
	})
}

func TestStandInsMeetTheOperatorsWebhooksAndCanOvertakeIt(t *testing.T) {
	Check(t, deploying(func(err error) error { return err }))

	test := deploying(func(err error) error {
		if err != nil {
			panic(err)
		}
		return nil
	})
	test.Without, test.Histories = allFaults&^Races, 0
	mustFail(t, test, "! just before the widget controller can update Deployment default/a, the Deployment controller updates the status")
	checkReplays(t, deploying(func(err error) error { return err }))
}

func TestWhatIsMadeAgainTakesOnThePodsThatWereOrphaned(t *testing.T) {
	for name, workload := range map[string]func() client.Object{
		"StatefulSet": func() client.Object {
			return &appsv1.StatefulSet{ObjectMeta: named("a"), Spec: appsv1.StatefulSetSpec{Selector: appSelector, Template: template("v1", "")}}
		},
		"Deployment": func() client.Object {
			return &appsv1.Deployment{ObjectMeta: named("a"), Spec: appsv1.DeploymentSpec{Selector: appSelector, Template: template("v1", "")}}
		},
		"ReplicaSet": func() client.Object {
			return &appsv1.ReplicaSet{ObjectMeta: named("a"), Spec: appsv1.ReplicaSetSpec{Selector: appSelector, Template: template("v1", "")}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			checkWorkload(t, func(w *World, see func(any, string)) {
				w.Create(workload())
				w.Settle()
				before := pods(w, true)
				w.Delete(workload(), client.PropagationPolicy(metav1.DeletePropagationOrphan))
				w.Settle()
				w.Create(workload())
				w.Settle()
				see(pods(w, true), before)
				w.Delete(workload())
				w.Settle()
				see(pods(w, true), "")
			})
		})
	}
}

func TestAJobRemembersThePodsThatHadEndedWhenTheyWereDeleted(t *testing.T) {
	checkWorkload(t, func(w *World, see func(any, string)) {
		job := &batchv1.Job{ObjectMeta: named("a"), Spec: batchv1.JobSpec{Completions: ptr.To[int32](2), Template: template("v1", corev1.RestartPolicyNever)}}
		w.Create(job)
		w.Sleep(16 * time.Second)
		see(pods(w, false), "v1 Pending, v1 Succeeded")
		var list corev1.PodList
		w.List(&list)
		w.Delete(&list.Items[slices.IndexFunc(list.Items, func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodSucceeded })])
		w.Settle()
		w.Get(job)
		see(fmt.Sprint(pods(w, false), " ", job.Status.Succeeded), "v1 Succeeded 2")
	})
}
