package settletest

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func colored(color string) labels.Selector { return labels.SelectorFromSet(labels.Set{"color": color}) }

func secretsBy(by cache.ByObject) map[client.Object]cache.ByObject {
	return map[client.Object]cache.ByObject{&corev1.Secret{}: by}
}

// shown says which Secrets a cache shows, and how it answers about the namespace default.
func shown(c client.Reader) string {
	var list corev1.SecretList
	var said []string
	if err := c.List(context.TODO(), &list); err != nil {
		return err.Error()
	}
	for _, s := range list.Items {
		said = append(said, fmt.Sprint(s.Namespace, "/", s.Name, " ", len(s.ManagedFields)))
	}
	slices.Sort(said)
	return fmt.Sprintln(strings.Join(said, ", "), c.List(context.TODO(), &list, client.InNamespace("default")),
		c.Get(context.TODO(), client.ObjectKey{Namespace: "default", Name: "red"}, &corev1.Secret{}))
}

func TestTheCacheHoldsWhatARealOneWithItsOptionsHolds(t *testing.T) {
	type namespaces = map[string]cache.Config
	for name, options := range map[string]cache.Options{
		"none":                       {},
		"a label":                    {DefaultLabelSelector: colored("red")},
		"a field":                    {DefaultFieldSelector: fields.OneTermEqualSelector("metadata.name", "blue")},
		"a transform":                {DefaultTransform: cache.TransformStripManagedFields()},
		"no reads without a watch":   {ReaderFailOnMissingInformer: true},
		"one namespace":              {DefaultNamespaces: namespaces{"kube-system": {}}},
		"a namespace and the others": {DefaultNamespaces: namespaces{"default": {LabelSelector: colored("blue")}, "": {}}, DefaultLabelSelector: colored("red")},
		"a kind's label":             {ByObject: secretsBy(cache.ByObject{Label: colored("blue")}), DefaultLabelSelector: colored("red")},
		"a kind in all namespaces":   {ByObject: secretsBy(cache.ByObject{Namespaces: namespaces{}}), DefaultNamespaces: namespaces{"kube-system": {}}},
		"a kind's namespaces": {
			ByObject:          secretsBy(cache.ByObject{Namespaces: namespaces{"default": {}, "kube-system": {LabelSelector: colored("blue")}}}),
			DefaultNamespaces: namespaces{"default": {LabelSelector: colored("red")}},
		},
		"a kind's label in the default namespaces": {
			ByObject:          secretsBy(cache.ByObject{Label: colored("blue")}),
			DefaultNamespaces: namespaces{"default": {LabelSelector: colored("red")}, "kube-system": {}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got, want string
			e, err := newExplorer(t, Test{
				Cache: options,
				Setup: func(mgr ctrl.Manager) error {
					theirs, err := cache.New(mgr.GetConfig(), options)
					return errors.Join(err, mgr.Add(theirs), mgr.Add(runnable(func() {
						for range 2 { // The second look comes after the scenario.
							time.Sleep(time.Minute)
							got, want = shown(mgr.GetClient()), shown(theirs)
							time.Sleep(time.Hour)
						}
					})), ctrl.NewControllerManagedBy(mgr).For(&corev1.Namespace{}).Complete(requestFunc(func(context.Context, string) error { return nil })))
				},
				Scenario: func(w *World) {
					for _, namespace := range []string{"default", "kube-system"} {
						for color, first := range map[string]string{"red": "blue", "blue": "red"} {
							s := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: color, Labels: map[string]string{"color": first}}}
							w.Create(s)
							w.Edit(s, func() { s.Labels["color"] = color })
						}
					}
					w.Sleep(time.Hour)
				},
			})
			if err != nil {
				t.Fatal(err)
			}
			if e.play(&plan{}); got != want || want == "" {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestAnObjectOutsideTheCachesSelectorIsSeenOnlyWithDisableFor(t *testing.T) {
	test := doingThis(func(ctx context.Context, o *operator, w *Widget) error {
		if err := o.ensure(ctx, &corev1.Secret{ObjectMeta: child(w, w.Name)}); err != nil {
			return err
		}
		w.Status.Ready = true
		return o.Status().Update(ctx, w)
	})
	Check(t, test)
	test.Cache.ByObject = secretsBy(cache.ByObject{Label: colored("red")})
	mustFail(t, test, `keeps failing on default/a: secrets "a" already exists`)
	test.Client.Cache = &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}}}
	Check(t, test)
}

func TestACacheOfSeveralNamespacesListsByNameAndReplays(t *testing.T) {
	test := doingThis(func(ctx context.Context, o *operator, w *Widget) error {
		var list corev1.SecretList
		if err := o.List(ctx, &list, client.Limit(3)); err != nil {
			return err
		}
		w.Status.Note = ""
		for _, s := range list.Items {
			w.Status.Note += s.Namespace + "/" + s.Name + " "
		}
		return o.Status().Update(ctx, w)
	})
	test.Cache.DefaultNamespaces = map[string]cache.Config{"default": {}, "kube-system": {}}
	test.Scenario = func(w *World) {
		for _, namespace := range []string{"kube-system", "default"} {
			for _, name := range []string{"b", "a"} {
				w.Create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}})
			}
		}
		w.Create(widget("a", 1, ""))
	}
	checkReplays(t, test)
	test.Without = StaleCaches | Races
	test.Finally = func(w *World) error { return expect("the note", note(w), "default/a default/b kube-system/a ") }
	Check(t, test)
}

func TestAStaleReadThroughAnIndexIsTold(t *testing.T) {
	byWidget := func(o client.Object) []string { return []string{o.GetLabels()["widget"]} }
	setup := widgets(func(ctx context.Context, o *operator, w *Widget) error {
		var pods corev1.PodList
		if err := o.List(ctx, &pods, client.MatchingFields{"widget": w.Name}); err != nil || len(pods.Items) > 0 {
			return err
		}
		pod := &corev1.Pod{ObjectMeta: child(w, "")}
		pod.GenerateName, w.Status.Ready = "a-", true
		return errors.Join(o.Create(ctx, pod), o.Status().Update(ctx, w))
	})
	mustFail(t, withWidgets(Test{Without: allFaults &^ StaleCaches, Setup: func(mgr ctrl.Manager) error {
		return errors.Join(mgr.GetFieldIndexer().IndexField(context.TODO(), &corev1.Pod{}, "widget", byWidget), setup(mgr))
	}}), "reads its cache, which has not seen that Pod default/a-")
}

func TestCacheOptionsThatARealCacheRefusesAreNamed(t *testing.T) {
	mustFail(t, mirrorWith(func(test *Test) {
		test.Cache.ByObject = map[client.Object]cache.ByObject{&corev1.Node{}: {Namespaces: map[string]cache.Config{"default": {}}}}
	}), "Test.Cache: type *v1.Node is not namespaced")
}

func TestAnInformerOffersNoStoreWhoseVersionMightMislead(t *testing.T) {
	Check(t, alsoSetUp(func(mgr ctrl.Manager) error {
		byType, err1 := mgr.GetCache().GetInformer(context.TODO(), &Widget{})
		byKind, err2 := mgr.GetCache().GetInformerForKind(context.TODO(), widgetVersion.WithKind("Widget"))
		_, shared1 := byType.(toolscache.SharedInformer)
		_, shared2 := byKind.(toolscache.SharedInformer)
		return errors.Join(err1, err2, expect("a store", shared1 || shared2, false))
	}))
}

func TestSetupCannotReadTheCache(t *testing.T) {
	mustFail(t, alsoSetUp(func(mgr ctrl.Manager) error {
		return mgr.GetClient().List(context.TODO(), &corev1.SecretList{})
	}), "the cache is not started")
}

func readingItsWrites(t *testing.T, test Test) Test {
	test.Client.Cache = &client.CacheOptions{}
	option := reflect.ValueOf(test.Client.Cache).Elem().FieldByName("EnableReadYourWritesConsistency")
	if !option.IsValid() {
		t.Skip("this needs controller-runtime v0.25")
	}
	option.Set(reflect.ValueOf(ptr.To(true)))
	return test
}

func TestAConsistentReadSeesADeletion(t *testing.T) {
	test := doingThis(func(ctx context.Context, o *operator, _ *Widget) error {
		old := configMap(named("old"))
		if found, err := exists(ctx, o, old); !found {
			return err
		}
		if err := o.Delete(ctx, old); err != nil {
			return client.IgnoreNotFound(err)
		}
		found, err := exists(ctx, o, old)
		if found {
			panic(errors.New("the read lacks the deletion"))
		}
		return err
	})
	test.Without, test.Scenario = allFaults&^StaleCaches, func(w *World) {
		w.Create(configMap(named("old")))
		w.Create(widget("a", 1, ""))
	}
	Check(t, readingItsWrites(t, test))
}
