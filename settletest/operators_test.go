package settletest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

func expect[T comparable](what string, got, want T) error {
	if got != want {
		return fmt.Errorf("%s is %v, want %v", what, got, want)
	}
	return nil
}

func note(w *World) string {
	a := widget("a", 0, "")
	w.Get(a)
	return a.Status.Note
}

// fleet has two controllers. One applies a Widget's mode to two clusters at once, and the other reports what has arrived.
func fleet(mgr ctrl.Manager) error {
	hub, members := mgr.GetClient(), []string{"east", "west"}
	deliver := ctrl.NewControllerManagedBy(mgr).Named("deliver").For(&Widget{}, builder.WithPredicates(predicate.GenerationChangedPredicate{}))
	report := ctrl.NewControllerManagedBy(mgr).Named("report").For(&Widget{})
	for _, name := range members {
		copies := func() source.Source {
			return source.Kind[client.Object](Cluster(mgr, name).GetCache(), &corev1.ConfigMap{}, &handler.EnqueueRequestForObject{})
		}
		deliver, report = deliver.WatchesRawSource(copies()), report.WatchesRawSource(copies())
	}
	return errors.Join(
		deliver.Complete(reconcile.AsReconciler(hub, objectReconciler(func(ctx context.Context, w *Widget) (ctrl.Result, error) {
			var wg sync.WaitGroup
			errs := make([]error, len(members))
			for i, name := range members {
				wg.Go(func() {
					wanted := applycorev1.ConfigMap(w.Name, w.Namespace).WithData(map[string]string{"mode": w.Spec.Mode})
					errs[i] = Cluster(mgr, name).GetClient().Apply(ctx, wanted, client.FieldOwner("fleet"), client.ForceOwnership)
				})
			}
			wg.Wait()
			return ctrl.Result{}, errors.Join(errs...)
		}))),
		report.Complete(reconcile.AsReconciler(hub, objectReconciler(func(ctx context.Context, w *Widget) (ctrl.Result, error) {
			arrived := ""
			for _, name := range members {
				data := configMap(named(w.Name))
				if _, err := exists(ctx, Cluster(mgr, name).GetAPIReader(), data); err != nil {
					return ctrl.Result{}, err
				}
				arrived += data.Data["mode"] + ";"
			}
			mgr.GetEventRecorder("fleet").Eventf(w, nil, corev1.EventTypeNormal, "Arrived", "Report", "%s", arrived)
			patch := fmt.Sprintf(`[{"op": "add", "path": "/status", "value": {"note": %q}}]`, arrived)
			return ctrl.Result{}, hub.Status().Patch(ctx, w, client.RawPatch(types.JSONPatchType, []byte(patch)))
		}))))
}

var fleetTest = withWidgets(Test{
	Clusters: []string{"east", "west"}, Setup: fleet, Histories: 40,
	Scenario: func(w *World) {
		a, data := widget("a", 1, "blue"), configMap(named("a"))
		w.Create(a)
		w.Edit(a, func() { a.Spec.Mode = "green" })
		w.In("east").Edit(data, func() { data.Data["mode"] = "drifted" })
		w.In("west").Delete(data)
	},
	Finally: func(w *World) error {
		var events corev1.EventList
		w.List(&events, client.MatchingFields{"reason": "Arrived"})
		return errors.Join(
			expect("the note", note(w), "green;green;"),
			expect("the last Event", events.Items[len(events.Items)-1].Message, "green;green;"),
			expect("a copy on the hub", w.Get(configMap(named("a"))), false))
	},
})

func TestSeveralControllersReachSeveralClusters(t *testing.T) { Check(t, fleetTest) }

func TestEveryHistoryReplaysByteForByteDespiteGoroutines(t *testing.T) {
	t.Run("calls in parallel", func(t *testing.T) { checkReplays(t, fleetTest) })
	t.Run("a client-go informer", func(t *testing.T) { checkReplays(t, informed(true)) })
}

func checkReplays(t *testing.T, test Test) {
	e, err := newExplorer(t, test)
	if err != nil {
		t.Fatal(err)
	}
	if err := e.playFaultless(); err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(25) {
		draw := func() *history { return e.play(randomPlan(rand.New(rand.NewPCG(seed, 0)), e.faultless.plan, 0)) }
		first := draw()
		for _, again := range []*history{draw(), e.play(&plan{script: first.plan.taken})} {
			if first.story.String() != again.story.String() {
				t.Fatalf("seed %d told:\n%s\nand then:\n%s", seed, &first.story, &again.story)
			}
		}
	}
}

func TestEveryKindOfFaultHappensUnlessLeftOut(t *testing.T) {
	e, err := newExplorer(t, mirrorWith(func(test *Test) {
		test.Setup = func(mgr ctrl.Manager) error {
			return errors.Join(widgets(mirror, &corev1.ConfigMap{})(mgr), widgets(mirror)(mgr))
		}
		test.Scenario = func(w *World) {
			w.Create(widget("a", 1, "blue"))
			w.Delete(widget("a", 1, "blue"))
		}
	}))
	if err != nil {
		t.Fatal(err)
	}
	if err := e.playFaultless(); err != nil {
		t.Fatal(err)
	}
	for _, without := range []Faults{StaleCaches | FailedCalls, Crashes, Races} {
		var happened [chanceCount]bool
		for seed := range uint64(80) {
			for _, f := range e.play(randomPlan(rand.New(rand.NewPCG(seed, 0)), e.faultless.plan, without)).plan.taken {
				happened[f.chance] = true
			}
		}
		for c, about := range chances {
			want := about.group&without == 0 && (chance(c) != cacheStartsOld || without != Crashes)
			if happened[c] != want {
				t.Errorf("without %04b, chance %d happened: %t", without, c, happened[c])
			}
		}
	}
}

func TestTimeIsVirtual(t *testing.T) {
	// expiring marks a Widget an hour after its creation.
	expiring := func(mgr ctrl.Manager) error {
		c := mgr.GetClient()
		return ctrl.NewControllerManagedBy(mgr).For(&Widget{}).Complete(reconcile.AsReconciler(c, objectReconciler(func(ctx context.Context, w *Widget) (ctrl.Result, error) {
			if left := time.Until(w.CreationTimestamp.Add(time.Hour)); left > 0 {
				return ctrl.Result{RequeueAfter: left}, nil
			}
			time.Sleep(time.Second)
			w.Status.Note = "expired"
			return ctrl.Result{}, c.Status().Update(ctx, w)
		})))
	}
	expired := func(w *World) error { return expect("the note", note(w), "expired") }
	test := withWidgets(Test{Setup: expiring, Finally: expired, Histories: 30})
	mustFail(t, test, `the note is , want expired`)
	test.Quiet = 2 * time.Hour
	Check(t, test)

	test.Quiet, test.Scenario = 0, func(w *World) {
		w.Create(widget("a", 1, ""))
		w.Sleep(59 * time.Minute)
		if note(w) != "" {
			panic("it expired early")
		}
		w.Sleep(time.Minute)
	}
	Check(t, test)
}

func TestARetryIsAwaitedHoweverLongItsBackoff(t *testing.T) {
	test := doingThis(func(ctx context.Context, o *operator, w *Widget) error {
		if err := o.live.Get(ctx, client.ObjectKeyFromObject(w), &corev1.Secret{}); err != nil {
			return err
		}
		w.Status.Note = "found"
		return o.Status().Update(ctx, w)
	})
	test.Quiet, test.Scenario = time.Second, func(w *World) {
		w.Create(widget("a", 1, ""))
		w.Sleep(time.Hour)
		w.Create(&corev1.Secret{ObjectMeta: named("a")})
	}
	Check(t, test)
}

func TestIndexesAndMappedWatchesOfMetadataWork(t *testing.T) {
	Check(t, withWidgets(Test{
		Histories: 30,
		Setup: func(mgr ctrl.Manager) error {
			c := mgr.GetClient()
			users := func(ctx context.Context, secret client.Object) (requests []ctrl.Request) {
				var list WidgetList
				_ = c.List(ctx, &list, client.MatchingFields{"mode": secret.GetName()})
				for _, w := range list.Items {
					requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&w)})
				}
				return requests
			}
			return errors.Join(
				mgr.GetFieldIndexer().IndexField(context.Background(), &Widget{}, "mode", func(o client.Object) []string { return []string{o.(*Widget).Spec.Mode} }),
				ctrl.NewControllerManagedBy(mgr).For(&Widget{}).WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(users)).
					Complete(reconcile.AsReconciler(c, objectReconciler(func(ctx context.Context, w *Widget) (ctrl.Result, error) {
						found, _ := exists(ctx, c, &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: named(w.Spec.Mode)})
						w.Status.Note = fmt.Sprint(found, len(users(ctx, configMap(named(w.Spec.Mode)))))
						return ctrl.Result{}, c.Status().Update(ctx, w)
					}))))
		},
		Scenario: func(w *World) {
			w.Create(widget("a", 1, "key"))
			w.Create(widget("b", 1, "other"))
			w.Create(&corev1.Secret{ObjectMeta: named("key")})
		},
		Finally: func(w *World) error { return expect("the note", note(w), "true 1") },
	}))
}

func TestARunnableCanPollAnOutsideServiceThroughAClientOfItsOwn(t *testing.T) {
	var outside sync.Map
	Check(t, withWidgets(Test{
		Histories: 20, Quiet: 3 * time.Minute,
		Setup: func(mgr ctrl.Manager) error {
			c, err := client.New(mgr.GetConfig(), client.Options{Scheme: mgr.GetScheme()})
			ticks := make(chan event.GenericEvent, 1)
			go time.Sleep(1000 * time.Hour) // A goroutine that outlives its history does no harm.
			return errors.Join(err,
				mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
					for {
						select {
						case <-ctx.Done():
							return nil
						case <-time.After(time.Minute):
							ticks <- event.GenericEvent{Object: widget("a", 0, "")}
						}
					}
				})),
				ctrl.NewControllerManagedBy(mgr).For(&Widget{}).WatchesRawSource(source.Channel(ticks, &handler.EnqueueRequestForObject{})).
					Complete(reconcile.AsReconciler(c, objectReconciler(func(ctx context.Context, w *Widget) (ctrl.Result, error) {
						weather, _ := outside.Load("weather")
						w.Status.Note = weather.(string)
						return ctrl.Result{}, c.Status().Update(ctx, w)
					}))))
		},
		Scenario: func(w *World) {
			outside.Store("weather", "sun")
			w.Create(widget("a", 1, ""))
			w.Settle()
			outside.Store("weather", "rain")
		},
		Finally: func(w *World) error { return expect("the note", note(w), "rain") },
	}))
}

// informed copies a Secret's label to each Widget, and hears of the Secret from a client-go informer.
func informed(wakeOnUpdate bool) Test {
	return withWidgets(Test{
		Histories: 30,
		Setup: func(mgr ctrl.Manager) error {
			clients := kubernetes.NewForConfigOrDie(mgr.GetConfig())
			if _, err := clients.ServerVersion(); err != nil {
				return err
			}
			factory := informers.NewSharedInformerFactory(clients, 0)
			secrets, c := factory.Core().V1().Secrets(), mgr.GetClient()
			changes := &source.Informer{Informer: secrets.Informer(), Handler: &handler.EnqueueRequestForObject{}, Predicates: []predicate.Predicate{
				predicate.Funcs{UpdateFunc: func(event.UpdateEvent) bool { return wakeOnUpdate }},
			}}
			return errors.Join(
				mgr.Add(manager.RunnableFunc(func(ctx context.Context) error { factory.Start(ctx.Done()); return nil })),
				ctrl.NewControllerManagedBy(mgr).For(&Widget{}).WatchesRawSource(changes).
					Complete(reconcile.AsReconciler(c, objectReconciler(func(ctx context.Context, w *Widget) (ctrl.Result, error) {
						w.Status.Note = "none"
						if secret, err := secrets.Lister().Secrets(w.Namespace).Get(w.Name); err == nil {
							w.Status.Note = secret.Labels["color"]
						}
						return ctrl.Result{}, c.Status().Update(ctx, w)
					}))))
		},
		Scenario: func(w *World) {
			secret := &corev1.Secret{ObjectMeta: named("a")}
			w.Create(widget("a", 1, ""))
			w.Create(secret)
			w.Edit(secret, func() { secret.Labels = map[string]string{"color": "blue"} })
		},
	})
}

func TestAClientGoInformerHearsOfChangesAndCanFallBehind(t *testing.T) {
	test := informed(true)
	test.Finally = func(w *World) error { return expect("the note", note(w), "blue") }
	Check(t, test)
	mustFail(t, informed(false), "the operator fell asleep")

	var edited time.Time
	test.Always = func(w *World) error {
		switch secret := (&corev1.Secret{ObjectMeta: named("a")}); {
		case !w.Get(secret) || secret.Labels == nil:
			edited = time.Time{}
		case edited.IsZero():
			edited = time.Now()
		case time.Since(edited) > time.Second/2:
			return errors.New("the note is late")
		}
		return nil
	}
	test.Without = allFaults &^ StaleCaches
	mustFail(t, test, "the watch of secrets falls behind")
}

func TestSetupMayWaitForAnInformer(t *testing.T) {
	Check(t, alsoSetUp(func(mgr ctrl.Manager) error {
		factory := informers.NewSharedInformerFactory(kubernetes.NewForConfigOrDie(mgr.GetConfig()), 0)
		namespaces := factory.Core().V1().Namespaces().Lister()
		stop := make(chan struct{})
		factory.Start(stop)
		factory.WaitForCacheSync(stop)
		_, err := namespaces.Get("default")
		return err
	}))
}

func TestARestoreRewindsOneClusterAndRestartsTheOperator(t *testing.T) {
	test := fleetTest
	test.Scenario = func(w *World) {
		a := widget("a", 1, "blue")
		w.Create(a)
		restore := w.Backup()
		w.Edit(a, func() { a.Spec.Mode = "green" })
		w.Create(&corev1.Secret{ObjectMeta: named("later")})
		restore()
	}
	test.Finally = func(w *World) error {
		return errors.Join(expect("the note", note(w), "blue;blue;"), expect("the later Secret", w.Get(&corev1.Secret{ObjectMeta: named("later")}), false))
	}
	Check(t, test)

	test.Finally = func(*World) error { return errors.New("show the story") }
	checkStory(t, "restore", test)
}

func TestGeneratedNamesDoNotCountAsADifference(t *testing.T) {
	test := doingThis(func(ctx context.Context, o *operator, w *Widget) error {
		var pods corev1.PodList
		if err := o.live.List(ctx, &pods); err != nil {
			return err
		}
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, GenerateName: "a-"}}
		if len(pods.Items) > 0 && w.Status.Note == "runs "+pods.Items[0].Name {
			return nil
		}
		// Each failure leads to a new pod, with another name.
		if err := o.DeleteAllOf(ctx, pod, client.InNamespace(w.Namespace)); err != nil {
			return err
		}
		if err := o.Create(ctx, pod); err != nil {
			return err
		}
		w.Status.Note = "runs " + pod.Name
		return o.Status().Update(ctx, w)
	})
	Check(t, test)
}

func TestARetryIsAwaitedIfItsReconcileMadeACallAfterTheFault(t *testing.T) {
	test := doingThis(func(ctx context.Context, o *operator, w *Widget) error {
		if err := o.Get(ctx, client.ObjectKeyFromObject(w), &corev1.Secret{}); err != nil {
			return err
		}
		err := o.ensure(ctx, configMap(child(w, w.Name)))
		w.Status.Ready = err == nil
		return errors.Join(err, o.Status().Update(ctx, w)) // After a failure this changes nothing.
	})
	test.Without, test.Histories = allFaults&^FailedCalls, 100
	test.Scenario = func(w *World) {
		a := widget("a", 1, "")
		w.Create(a)
		w.Edit(a, func() { a.Status.Note = "new" }) // The status exists from here on.
		w.Sleep(time.Hour)
		w.Create(&corev1.Secret{ObjectMeta: named("a")})
	}
	Check(t, test)
}

func TestHandlersOfOneKindThatMakeCallsReplay(t *testing.T) {
	checkReplays(t, alsoSetUp(func(mgr ctrl.Manager) error {
		listing := func(name string, like client.ObjectList) error {
			return ctrl.NewControllerManagedBy(mgr).Named(name).
				Watches(&Widget{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []ctrl.Request {
					_ = mgr.GetAPIReader().List(ctx, like.DeepCopyObject().(client.ObjectList))
					return nil
				})).Complete(requestFunc(func(context.Context, string) error { return nil }))
		}
		return errors.Join(listing("pods", &corev1.PodList{}), listing("secrets", &corev1.SecretList{}))
	}))
}
