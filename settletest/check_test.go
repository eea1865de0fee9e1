package settletest

import (
	"context"
	"errors"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/kubernetes"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func mustFail(t *testing.T, test Test, want string) {
	t.Helper()
	if _, err := explore(t, test); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the failure:\n%v\nwant one that says: %s", err, want)
	}
}

// doingThis returns a test of one controller of Widgets.
func doingThis(f reconcileFunc) Test { return withWidgets(Test{Setup: widgets(f), Histories: 30}) }

// mirrorWith returns the test of a correct operator, after a change.
func mirrorWith(change func(*Test)) Test {
	test := mirrorTest(1)
	test.Histories = 30
	change(&test)
	return test
}

// alsoSetUp returns the test of a correct operator whose Setup does something more.
func alsoSetUp(more func(ctrl.Manager) error) Test {
	return mirrorWith(func(test *Test) {
		setup := test.Setup
		test.Setup = func(mgr ctrl.Manager) error { return errors.Join(setup(mgr), more(mgr)) }
	})
}

func playing(scenario func(*World)) Test {
	return mirrorWith(func(test *Test) { test.Scenario = scenario })
}

func TestATestThatTestsNothingFails(t *testing.T) {
	for want, test := range map[string]Test{
		"Test.Setup is required":           mirrorWith(func(test *Test) { test.Setup = nil }),
		"Test.Scenario is required":        playing(nil),
		"added no controller":              mirrorWith(func(test *Test) { test.Setup = func(ctrl.Manager) error { return nil } }),
		"the scenario caused no reconcile": playing(func(w *World) { w.Create(configMap(named("a"))) }),
		"the operator wrote nothing":       doingThis(func(context.Context, *operator, *Widget) error { return nil }),
		"no history had a fault":           mirrorWith(func(test *Test) { test.Without = allFaults }),
	} {
		t.Run(want, func(t *testing.T) { mustFail(t, test, want) })
	}
}

func TestAMistakeInATestIsNamed(t *testing.T) {
	a, shared := widget("a", 1, "on"), widget("a", 1, "on")
	for want, test := range map[string]Test{
		"Test.Histories is -1":                mirrorWith(func(test *Test) { test.Histories = -1 }),
		"Test.Quiet is -1s":                   mirrorWith(func(test *Test) { test.Quiet = -time.Second }),
		"Test.Duration is -1s":                mirrorWith(func(test *Test) { test.Duration = -time.Second }),
		"the scenario takes longer":           mirrorWith(func(test *Test) { test.Duration = time.Minute }),
		`Test.Clusters[1] is "a"`:             mirrorWith(func(test *Test) { test.Clusters = []string{"a", "a"} }),
		"Test.CRDs: read missing":             mirrorWith(func(test *Test) { test.CRDs = []string{"missing"} }),
		"holds no CustomResourceDefinition":   mirrorWith(func(test *Test) { test.CRDs = []string{"testdata/stories"} }),
		"Add its CRD to Test.CRDs":            mirrorWith(func(test *Test) { test.CRDs = nil }),
		"Add its type to Test.Scheme":         mirrorWith(func(test *Test) { test.Scheme = nil }),
		"needs both Test.Scheme and Test.CRD": mirrorWith(func(test *Test) { test.CRDs, test.Scenario = nil, func(*World) {} }),
		"only Test.Scenario may take a step":  mirrorWith(func(test *Test) { test.Finally = func(w *World) error { w.Create(a); return nil } }),
		"Test.Setup failed: no luck":          alsoSetUp(func(ctrl.Manager) error { return errors.New("no luck") }),
		"must not start the manager":          alsoSetUp(func(mgr ctrl.Manager) error { return mgr.Start(context.Background()) }),
		`there is no cluster "east"`:          playing(func(w *World) { w.In("east") }),
		"because it does not exist":           playing(func(w *World) { w.Delete(a) }),
		"because it still exists":             playing(func(w *World) { w.Create(a); w.Create(a) }),
		"spec.size in body should be greater": playing(func(w *World) { w.Create(widget("a", -1, "")) }),
		"an empty namespace may not be set":   playing(func(w *World) { w.Get(&Widget{ObjectMeta: ctrl.ObjectMeta{Name: "a"}}) }),
		"Give Get a copy":                     playing(func(w *World) { w.Create(shared); w.Get(shared) }),
		"Test.Scenario panicked: oh":          playing(func(w *World) { w.Create(a); panic("oh") }),
	} {
		t.Run(want, func(t *testing.T) { mustFail(t, test, want) })
	}
}

func TestAFailureMentionsARequeueThatOutlastedQuiet(t *testing.T) {
	// The operator makes its ConfigMap six minutes after the Widget.
	test := withWidgets(Test{
		Histories: 5,
		Setup: func(mgr ctrl.Manager) error {
			o := &operator{Client: mgr.GetClient()}
			return ctrl.NewControllerManagedBy(mgr).For(&Widget{}).Complete(reconcile.AsReconciler(o, objectReconciler(
				func(ctx context.Context, w *Widget) (ctrl.Result, error) {
					if wait := time.Until(w.CreationTimestamp.Add(6 * time.Minute)); wait > 0 {
						return ctrl.Result{RequeueAfter: wait}, nil
					}
					return ctrl.Result{}, client.IgnoreAlreadyExists(o.Create(ctx, configMap(named(w.Name))))
				})))
		},
		Finally: func(w *World) error {
			if !w.Get(configMap(named("a"))) {
				return errors.New("there is no ConfigMap")
			}
			return nil
		},
	})
	mustFail(t, test, "a requeue after 6m0s was waiting")
	test.Quiet = 7 * time.Minute
	Check(t, test)
}

func TestWhatIsNotModelledFailsEvenIfTheOperatorIgnoresTheError(t *testing.T) {
	trying := func(f func(context.Context, ctrl.Manager) error) Test {
		return alsoSetUp(func(mgr ctrl.Manager) error {
			return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
				_ = f(ctx, mgr)
				return nil
			}))
		})
	}
	pod := func() *corev1.Pod { return &corev1.Pod{ObjectMeta: named("a"), Spec: corev1.PodSpec{NodeName: "n"}} }
	for want, test := range map[string]Test{
		"a controller whose requests are not reconcile.Request": alsoSetUp(func(mgr ctrl.Manager) error {
			_, err := controller.NewTyped("a", mgr, controller.TypedOptions[string]{Reconciler: reconcile.TypedFunc[string](nil)})
			return err
		}),
		"the eviction subresource of Pod default/a": trying(func(ctx context.Context, mgr ctrl.Manager) error {
			return mgr.GetClient().SubResource("eviction").Create(ctx, pod(), &policyv1.Eviction{})
		}),
		"the kind SubjectAccessReview": trying(func(ctx context.Context, mgr ctrl.Manager) error {
			return mgr.GetClient().Create(ctx, &authorizationv1.SubjectAccessReview{})
		}),
		"selecting pods by the field status.podIP": trying(func(ctx context.Context, mgr ctrl.Manager) error {
			return mgr.GetAPIReader().List(ctx, &corev1.PodList{}, client.MatchingFields{"status.podIP": "a"})
		}),
		"conversion between versions": trying(func(ctx context.Context, mgr ctrl.Manager) error {
			c := mgr.GetClient()
			return errors.Join(c.List(ctx, &autoscalingv1.HorizontalPodAutoscalerList{}), c.List(ctx, &autoscalingv2.HorizontalPodAutoscalerList{}))
		}),
		"GET /metrics": trying(func(ctx context.Context, mgr ctrl.Manager) error {
			return kubernetes.NewForConfigOrDie(mgr.GetConfig()).RESTClient().Get().AbsPath("/metrics").Do(ctx).Error()
		}),
		"a connection of its own to /api/v1/namespaces/default/pods/a/exec": trying(func(ctx context.Context, mgr ctrl.Manager) error {
			// This is how the executors of client-go choose where to dial.
			_, err := mgr.GetConfig().Proxy(httptest.NewRequestWithContext(ctx, "POST", "/api/v1/namespaces/default/pods/a/exec", nil))
			return err
		}),
		"the removal of an informer": trying(func(ctx context.Context, mgr ctrl.Manager) error {
			return mgr.GetCache().RemoveInformer(ctx, pod())
		}),
	} {
		t.Run(want, func(t *testing.T) { mustFail(t, test, "settletest does not model "+want) })
	}
}

func TestAnOperatorThatMisbehavesFailsWithNoAssertion(t *testing.T) {
	for want, test := range map[string]Test{
		"the reconcile of default/a by the widget controller panicked: assignment to entry in nil map": doingThis(func(_ context.Context, _ *operator, w *Widget) error {
			w.Labels["a"] = "b"
			return nil
		}),
		"keeps failing on default/a: no luck": doingThis(func(context.Context, *operator, *Widget) error { return errors.New("no luck") }),
		"Index with name field:a does not exist": doingThis(func(ctx context.Context, o *operator, _ *Widget) error {
			return o.List(ctx, &WidgetList{}, client.MatchingFields{"a": "b"})
		}),
		"has not returned from its reconcile of default/a": doingThis(func(ctx context.Context, _ *operator, _ *Widget) error {
			<-ctx.Done()
			return nil
		}),
		"each write to Widget default/a leads to another": doingThis(func(ctx context.Context, o *operator, w *Widget) error {
			w.Status.Ready = !w.Status.Ready
			return o.Status().Update(ctx, w)
		}),
		"changes since the scenario's last step": withWidgets(Test{Setup: widgets(func(ctx context.Context, o *operator, w *Widget) error {
			meta := child(w, "")
			meta.GenerateName = "more-"
			return o.Create(ctx, configMap(meta))
		}, &corev1.ConfigMap{})}),
		"Is a RequeueAfter too short?": withWidgets(Test{Setup: func(mgr ctrl.Manager) error {
			return ctrl.NewControllerManagedBy(mgr).For(&Widget{}).Complete(reconcile.Func(func(context.Context, ctrl.Request) (ctrl.Result, error) {
				return ctrl.Result{RequeueAfter: 5}, nil
			}))
		}}),
		"Test.Setup has not returned": alsoSetUp(func(ctrl.Manager) error { select {} }),
		"the operator keeps exiting": alsoSetUp(func(mgr ctrl.Manager) error {
			return mgr.Add(manager.RunnableFunc(func(context.Context) error { return errors.New("no luck") }))
		}),
	} {
		t.Run(want, func(t *testing.T) { mustFail(t, test, want) })
	}
}

func TestAPassSaysWhatItDidNotTest(t *testing.T) {
	summary, err := explore(t, alsoSetUp(func(mgr ctrl.Manager) error {
		return ctrl.NewControllerManagedBy(mgr).For(&corev1.Pod{}).Complete(reconcile.Func(nil))
	}))
	want := "Not tested:\n  - the pod controller, which the scenario never wakes\n  - the validation of ConfigMap"
	if err != nil || !strings.HasSuffix(summary, want) {
		t.Errorf("got %q and %v, want a summary that ends with %q", summary, err, want)
	}
}

func TestFinallyIsCheckedAfterFaultsToo(t *testing.T) {
	test := withWidgets(halfDone(false))
	test.Finally = func(w *World) error {
		if !w.Get(&corev1.Secret{ObjectMeta: named("a")}) {
			return errors.New("no secret")
		}
		return nil
	}
	mustFail(t, test, "Test.Finally does not hold: no secret")
}

func TestAnOperatorThatComparesASpecWithoutItsDefaultsNeverFinishes(t *testing.T) {
	comparing := func(equal func(a, b any) bool) Test {
		test := doingThis(func(ctx context.Context, o *operator, w *Widget) error {
			d := &appsv1.Deployment{ObjectMeta: named("a"), Spec: appsv1.DeploymentSpec{Template: template("a", "")}}
			if err := o.ensure(ctx, d); err != nil {
				return err
			}
			w.Status.Ready = equal(template("a", ""), d.Spec.Template)
			return o.Status().Update(ctx, w)
		})
		test.Finally = func(w *World) error {
			a := widget("a", 0, "")
			return expect("ready", w.Get(a) && a.Status.Ready, true)
		}
		return test
	}
	mustFail(t, comparing(equality.Semantic.DeepEqual), "ready is false")
	Check(t, comparing(equality.Semantic.DeepDerivative))
}

func TestAStoredUIDMustBeThatOfTheRightObject(t *testing.T) {
	test := doingThis(func(ctx context.Context, o *operator, w *Widget) error {
		record := configMap(named("record"))
		record.Data = map[string]string{"widget": string(w.UID)}
		return o.ensure(ctx, record)
	})
	test.Scenario = func(w *World) {
		w.Create(widget("a", 1, ""))
		w.Delete(widget("a", 1, ""))
		w.Create(widget("a", 1, ""))
	}
	mustFail(t, test, "<the UID of Widget default/a>")
}

func TestAMutexHeldDuringACallIsReportedAndDoesNotHang(t *testing.T) {
	defer func(seconds int) { stallSeconds = seconds }(stallSeconds)
	test := mirrorTest(2)
	test.Histories = 50
	test.Setup = func(mgr ctrl.Manager) error {
		var mu sync.Mutex
		o := &operator{Client: mgr.GetClient()}
		return ctrl.NewControllerManagedBy(mgr).For(&Widget{}).Owns(&corev1.ConfigMap{}).WithOptions(controller.Options{MaxConcurrentReconciles: 2}).
			Complete(reconcile.AsReconciler(o, objectReconciler(func(ctx context.Context, w *Widget) (ctrl.Result, error) {
				mu.Lock()
				defer mu.Unlock()
				return ctrl.Result{}, mirror(ctx, o, w)
			})))
	}
	test.Without = Races
	Check(t, test)
	test.Without, test.Histories, stallSeconds = 0, 0, 2
	mustFail(t, test, "set Test.Without to Races")
}
