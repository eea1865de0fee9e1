package settletest

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// stamp writes the time to an object, with no context.
func stamp(c client.Client, obj client.Object) error {
	patch := `{"metadata": {"annotations": {"at": "` + time.Now().Format(time.RFC3339) + `"}}}`
	return client.IgnoreNotFound(c.Patch(context.TODO(), clone(obj), client.RawPatch(types.MergePatchType, []byte(patch))))
}

func TestAWriteLoopIsFoundWhereverItsCallsComeFrom(t *testing.T) {
	stamper := func(mgr ctrl.Manager) toolscache.ResourceEventHandler {
		on := func(obj any) { _ = stamp(mgr.GetClient(), obj.(client.Object)) }
		return toolscache.ResourceEventHandlerFuncs{AddFunc: on, UpdateFunc: func(_, obj any) { on(obj) }}
	}
	for name, test := range map[string]Test{
		"a reconcile": doingThis(func(_ context.Context, o *operator, w *Widget) error { return stamp(o, w) }),
		"its goroutine": doingThis(func(_ context.Context, o *operator, w *Widget) (err error) {
			var wg sync.WaitGroup
			wg.Go(func() { err = stamp(o, w) })
			wg.Wait()
			return err
		}),
		"a reconcile that has slept": doingThis(func(_ context.Context, o *operator, w *Widget) error {
			time.Sleep(time.Millisecond)
			return stamp(o, w)
		}),
		"an event handler": alsoSetUp(func(mgr ctrl.Manager) error {
			informer, err := mgr.GetCache().GetInformer(context.TODO(), &corev1.ConfigMap{})
			if err == nil {
				_, err = informer.AddEventHandler(stamper(mgr))
			}
			return err
		}),
		"a client-go informer": alsoSetUp(func(mgr ctrl.Manager) error {
			informer := informers.NewSharedInformerFactory(kubernetes.NewForConfigOrDie(mgr.GetConfig()), 0).Core().V1().ConfigMaps().Informer()
			_, err := informer.AddEventHandler(stamper(mgr))
			return errors.Join(err, mgr.Add(manager.RunnableFunc(func(ctx context.Context) error { informer.RunWithContext(ctx); return nil })))
		}),
	} {
		t.Run(name, func(t *testing.T) { mustFail(t, test, "the operator writes for ever") })
	}
}

func TestAHeartbeatIsNoWriteLoop(t *testing.T) {
	test := alsoSetUp(func(mgr ctrl.Manager) error {
		return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
			for tick := time.Tick(time.Second); ; {
				select {
				case <-ctx.Done():
					return nil
				case <-tick:
					_ = stamp(mgr.GetClient(), configMap(named("w0")))
				}
			}
		}))
	})
	test.Quiet, test.Histories = 10*time.Second, 5
	Check(t, test)
}

func TestAStoryIsTheSameWithoutAContext(t *testing.T) {
	test := withWidgets(Test{Without: allFaults &^ StaleCaches, Setup: widgets(func(_ context.Context, o *operator, w *Widget) error {
		var pods corev1.PodList
		if err := o.List(context.TODO(), &pods); err != nil {
			return err
		}
		if pod := (&corev1.Pod{ObjectMeta: child(w, "")}); len(pods.Items) == 0 {
			pod.GenerateName = "a-"
			if err := o.Create(context.TODO(), pod); err != nil {
				return err
			}
		}
		w.Status.Ready = true
		return o.Status().Update(context.TODO(), w)
	}, &corev1.Pod{})})
	checkStory(t, "generated-name", test)
}

func TestACallFromAnEventHandlerCanFail(t *testing.T) {
	mustFail(t, withWidgets(Test{
		Without: allFaults &^ FailedCalls,
		Setup: func(mgr ctrl.Manager) error {
			c := mgr.GetClient()
			all := func(ctx context.Context, _ client.Object) (requests []ctrl.Request) {
				var list WidgetList
				_ = mgr.GetAPIReader().List(ctx, &list) // The event is lost with the error.
				for _, w := range list.Items {
					requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&w)})
				}
				return requests
			}
			return ctrl.NewControllerManagedBy(mgr).For(&Widget{}).Watches(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(all)).
				Complete(requestFunc(func(ctx context.Context, name string) error {
					if found, err := exists(ctx, c, &corev1.Secret{ObjectMeta: named(name)}); !found {
						return err
					}
					return client.IgnoreAlreadyExists(c.Create(ctx, configMap(named(name))))
				}))
		},
		Scenario: func(w *World) {
			w.Create(widget("a", 1, ""))
			w.Create(&corev1.Secret{ObjectMeta: named("a")})
		},
	}), "! the operator tries to list Widget, but the API server fails")
}

func TestACallFromSetupCanFailAndTheOperatorStartsAgain(t *testing.T) {
	creating := func(treat func(error) error) Test {
		return alsoSetUp(func(mgr ctrl.Manager) error {
			return treat(mgr.GetClient().Create(context.TODO(), &corev1.Secret{ObjectMeta: named("key")}))
		})
	}
	Check(t, creating(client.IgnoreAlreadyExists))
	careless := creating(func(error) error { return nil })
	careless.Without, careless.Histories = allFaults&^FailedCalls, 0
	mustFail(t, careless, "Secret default/key is missing")
}

func TestARequestForSchemasIsNotFoundAndFailsNoTest(t *testing.T) {
	Check(t, alsoSetUp(func(mgr ctrl.Manager) error {
		err := kubernetes.NewForConfigOrDie(mgr.GetConfig()).RESTClient().Get().AbsPath("/openapi/v3/apis/apps/v1").Do(context.TODO()).Error()
		return expect("not found", apierrors.IsNotFound(err), true)
	}))
}

func TestAGoroutineOfSetupCanWaitForTheManagerToStart(t *testing.T) {
	for name, wait := range map[string]func(ctrl.Manager){
		"Elected":          func(mgr ctrl.Manager) { <-mgr.Elected() },
		"WaitForCacheSync": func(mgr ctrl.Manager) { mgr.GetCache().WaitForCacheSync(context.TODO()) },
	} {
		t.Run(name, func(t *testing.T) {
			Check(t, alsoSetUp(func(mgr ctrl.Manager) error {
				read := make(chan error, 1)
				go func() {
					wait(mgr)
					read <- mgr.GetClient().List(context.TODO(), &corev1.SecretList{})
				}()
				return errors.Join(mgr.GetAPIReader().List(context.TODO(), &corev1.SecretList{}),
					mgr.Add(manager.RunnableFunc(func(context.Context) error { return <-read })))
			}))
		})
	}
}

func TestAPanicIsFoundInAControllerThatWouldRecoverFromIt(t *testing.T) {
	mustFail(t, withWidgets(Test{Setup: func(mgr ctrl.Manager) error {
		first := true
		return ctrl.NewControllerManagedBy(mgr).For(&Widget{}).WithOptions(controller.Options{RecoverPanic: ptr.To(true)}).
			Complete(requestFunc(func(context.Context, string) error {
				if first {
					first = false
					panic("once")
				}
				return nil
			}))
	}}), "panicked")
}
