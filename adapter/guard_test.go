package adapter_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/settle/settle/adapter"
)

func expect(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}

func (s *stage) copies() int {
	var list corev1.ConfigMapList
	must(live.List(s.ctx, &list, client.InNamespace(s.namespace)))
	return len(list.Items)
}

// reconcile runs work as one guarded reconcile, and reports whether it ran to its end.
func (s *stage) reconcile(c *adapter.Controller, work func(context.Context) error) (done bool) {
	done, err := s.attempt(c, work)
	must(err)
	return done
}

// attempt is reconcile, for one that may end in an error.
func (s *stage) attempt(c *adapter.Controller, work func(context.Context) error) (done bool, err error) {
	_, err = c.Guard(reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
		err := work(ctx)
		done = err == nil
		return reconcile.Result{}, err
	})).Reconcile(s.ctx, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: s.namespace, Name: "w"}})
	return done, err
}

// oneCache has the manager use one informer for all namespaces, which has a version
// from client-go v0.36 on. A stage's own cache never has.
func oneCache(options *manager.Options) { options.Cache = cache.Options{} }

func TestEveryKindOfWriteHoldsTheNextReconcileUntilTheCacheShowsIt(t *testing.T) {
	patch := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"a":"b"}},"status":{"colors":{"a":"b"}}}`))
	type env struct {
		context.Context
		*adapter.Controller
		w *Widget
	}
	for name, write := range map[string]func(env) error{
		"create": func(e env) error { return e.Create(e, configMapOf(e.w)) },
		"update": func(e env) error { e.w.Spec.Color = "blue"; return e.Update(e, e.w) },
		"patch":  func(e env) error { return e.Patch(e, e.w, patch) },
		"apply": func(e env) error {
			return e.Apply(e, corev1apply.ConfigMap("applied", e.w.Namespace), client.FieldOwner("test"))
		},
		"status update": func(e env) error { e.w.Status.Colors = map[string]string{"a": "b"}; return e.Status().Update(e, e.w) },
		"status patch":  func(e env) error { return e.Status().Patch(e, e.w, patch) },
		"delete":        func(e env) error { return e.Delete(e, e.w) },
		"delete by name": func(e env) error {
			return e.Delete(e, &Widget{ObjectMeta: metav1.ObjectMeta{Namespace: e.w.Namespace, Name: e.w.Name}})
		},
		"delete all": func(e env) error { return e.DeleteAllOf(e, &Widget{}, client.InNamespace(e.w.Namespace)) },
	} {
		for caches, change := range map[string]func(*manager.Options){"one cache": oneCache, "by namespace": func(*manager.Options) {}} {
			t.Run(name+"/"+caches, func(t *testing.T) {
				t.Parallel()
				s := newStage(change)
				defer s.stop()
				c, w := adapter.New(s, "test", adapter.Options{}), s.create("w", "red")
				s.start()
				read := func(ctx context.Context) error {
					in := client.InNamespace(s.namespace)
					return errors.Join(c.List(ctx, &WidgetList{}, in), c.List(ctx, &corev1.ConfigMapList{}, in))
				}
				eventually(func() error { return expect(s.reconcile(c, read), "the caches have not caught up") })

				s.watches.Lock()
				s.reconcile(c, func(ctx context.Context) error { return write(env{ctx, c, w}) })
				if s.reconcile(c, read) {
					t.Error("a reconcile read a cache that lacks the write")
				}
				s.watches.Unlock()
				eventually(func() error { return expect(s.reconcile(c, read), "the reconcile is still held") })
			})
		}
	}
}

func TestANewLeaderWaitsForWhatTheOldOneWrote(t *testing.T) {
	s := newStage(oneCache)
	defer s.stop()
	c := adapter.New(s, "test", adapter.Options{})
	s.start()
	must(c.List(s.ctx, &corev1.ConfigMapList{})) // A standby's cache runs, and lags.
	s.watches.Lock()
	must(live.Create(s.ctx, &corev1.ConfigMap{ObjectMeta: s.meta("by-the-old-leader")}))

	work := func(ctx context.Context) error {
		_, err := (&copier{c}).Reconcile(ctx, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: s.namespace, Name: "w"}})
		return err
	}
	if s.reconcile(c, work) {
		t.Error("it reconciled from the lagging cache")
	}
	s.watches.Unlock()
	eventually(func() error { return expect(s.reconcile(c, work), "the reconcile is still held") })
	if got := s.copies(); got != 1 {
		t.Errorf("there are %d copies", got)
	}
}

func TestADryRunAndAKindThatIsNotCachedHoldNothing(t *testing.T) {
	s := newStage(func(options *manager.Options) {
		options.Client.Cache = &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}}}
	})
	defer s.stop()
	c := adapter.New(s, "test", adapter.Options{})
	s.start()
	work := func(ctx context.Context) error {
		in, object := client.InNamespace(s.namespace), metav1.ObjectMeta{Namespace: s.namespace, GenerateName: "a"}
		return errors.Join(
			c.List(ctx, &corev1.SecretList{}, in), c.Create(ctx, &corev1.Secret{ObjectMeta: object}),
			c.List(ctx, &corev1.ConfigMapList{}, in), c.Create(ctx, &corev1.ConfigMap{ObjectMeta: object}, client.DryRunAll))
	}
	s.reconcile(c, work)
	s.watches.Lock()
	defer s.watches.Unlock()
	for range 2 {
		if !s.reconcile(c, work) {
			t.Error("a reconcile was held")
		}
	}
}

func TestABadOptionStopsTheManager(t *testing.T) {
	s := newStage()
	defer s.stop()
	var options adapter.Options
	options.Consistency.Timeout = &metav1.Duration{Duration: -time.Second}
	adapter.New(s, "test", options)
	if err := s.Start(s.ctx); err == nil || !strings.Contains(err.Error(), "options.consistency.timeout: Invalid") {
		t.Errorf("got %v", err)
	}
}
