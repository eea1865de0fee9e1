package adapter_test

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/settle/settle"
	"github.com/settle/settle/adapter"
)

// embeddingCache is a cache that a program has wrapped.
type embeddingCache struct{ cache.Cache }

// selectingCaches are ways to cache only the Secrets that secret calls ours. Each is given
// the options of a stage, whose cache covers one namespace.
var selectingCaches = map[string]func(*manager.Options){
	"labels":            func(o *manager.Options) { o.Cache.DefaultLabelSelector = ourLabels },
	"labels, one cache": func(o *manager.Options) { o.Cache = cache.Options{DefaultLabelSelector: ourLabels} },
	"fields, for the kind": func(o *manager.Options) {
		o.Cache.ByObject = map[client.Object]cache.ByObject{&corev1.Secret{}: {Field: fields.OneTermEqualSelector("type", "ours")}}
	},
	"labels, for the namespace": func(o *manager.Options) {
		for namespace := range o.Cache.DefaultNamespaces {
			o.Cache.DefaultNamespaces[namespace] = cache.Config{LabelSelector: ourLabels}
		}
		o.Cache.DefaultNamespaces["kube-public"] = cache.Config{}
		o.Cache.ByObject = map[client.Object]cache.ByObject{&corev1.Pod{}: {}}
	},
	"labels, in a wrapped cache": func(o *manager.Options) {
		o.Cache.DefaultLabelSelector = ourLabels
		o.NewCache = func(config *rest.Config, options cache.Options) (cache.Cache, error) {
			inner, err := cache.New(config, options)
			return embeddingCache{inner}, err
		}
	},
}

var ourLabels = labels.SelectorFromSet(labels.Set{"whose": "ours"})

func (s *stage) secret(name, whose string) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: s.meta(name), Type: corev1.SecretType(whose)}
	secret.Labels = map[string]string{"whose": whose}
	return secret
}

// secrets returns the names that a guarded reconcile lists in the stage's namespace, or "held".
func (s *stage) secrets(c *adapter.Controller) string {
	var list corev1.SecretList
	if !s.reconcile(c, func(ctx context.Context) error { return c.List(ctx, &list) }) {
		return "held"
	}
	var names []string
	for _, secret := range list.Items {
		if secret.Namespace == s.namespace {
			names = append(names, secret.Name)
		}
	}
	return strings.Join(names, " ")
}

func (s *stage) awaitSecrets(c *adapter.Controller, want string) {
	eventually(func() error { got := s.secrets(c); return expect(got == want, "got %q, want %q", got, want) })
}

func TestALaggingCacheIsNeverTakenForOneThatSelects(t *testing.T) {
	for name, change := range selectingCaches {
		t.Run(name, func(t *testing.T) {
			if name != "labels, one cache" { // That one would see the others' Secrets.
				t.Parallel()
			}
			s := newStage(change)
			defer s.stop()
			var minutes atomic.Int64
			c := adapter.New(s, "test", adapter.Options{Clock: settle.ClockFunc(func() time.Time { return time.Unix(60*minutes.Load(), 0) })})
			s.start()
			must(c.List(s.ctx, &corev1.SecretList{})) // A standby's cache runs, and lags.
			s.watches.Lock()
			must(live.Create(s.ctx, s.secret("by-the-old-leader", "ours")))
			must(live.Create(s.ctx, s.secret("foreign", "theirs")))
			for _, at := range []int64{0, 4} {
				if minutes.Store(at); s.secrets(c) != "held" {
					t.Errorf("after %d minutes, it read the lagging cache", at)
				}
			}
			minutes.Store(5)
			_, err := s.attempt(c, func(ctx context.Context) error { return c.List(ctx, &corev1.SecretList{}) })
			if err == nil || !strings.Contains(err.Error(), "secrets: the cache does not catch up") {
				t.Errorf("after the timeout, got %v", err)
			}
			minutes.Store(0)
			s.watches.Unlock()
			s.awaitSecrets(c, "by-the-old-leader")
		})
	}
}

func TestRunReplacesACacheThatDoesNotCatchUp(t *testing.T) {
	s := newStage()
	defer s.stop()
	var options manager.Options
	options.Metrics.BindAddress = "0"
	controllers := make(chan *adapter.Controller, 2)
	go func() {
		must(adapter.Run(s.ctx, s.GetConfig(), options, nil, func(mgr manager.Manager) error {
			var options adapter.Options
			options.Consistency.Timeout = &metav1.Duration{Duration: time.Second}
			controllers <- adapter.New(mgr, "test", options)
			return nil
		}))
	}()
	first := <-controllers
	eventually(func() error { return first.List(s.ctx, &corev1.SecretList{}) })
	s.watches.Lock()
	must(live.Create(s.ctx, s.secret("unseen", "ours")))
	var stuck error
	eventually(func() error {
		_, stuck = s.attempt(first, func(ctx context.Context) error { return first.List(ctx, &corev1.SecretList{}) })
		return expect(stuck != nil, "the cache is not yet stuck")
	})
	s.watches.Unlock()
	eventually(func() error { return expect(len(controllers) == 1, "the manager has not been replaced") })
	if !strings.Contains(stuck.Error(), "the cache does not catch up") {
		t.Errorf("the reconcile ended with %v", stuck)
	}
}

func TestAWriteOutsideACacheHoldsNothing(t *testing.T) {
	for name, change := range selectingCaches {
		t.Run(name, func(t *testing.T) {
			if name != "labels, one cache" { // That one would see the others' Secrets.
				t.Parallel()
			}
			s := newStage(change)
			defer s.stop()
			c := adapter.New(s, "test", adapter.Options{})
			s.start()
			foreign, elsewhere := s.secret("foreign", "theirs"), s.secret(s.namespace, "ours")
			elsewhere.Namespace = "default"
			if name == "labels, one cache" {
				elsewhere.Labels = nil
			}
			s.awaitSecrets(c, "")

			s.watches.Lock()
			for i, write := range []func(context.Context) error{
				func(ctx context.Context) error { return c.Create(ctx, foreign) },
				func(ctx context.Context) error {
					foreign.StringData = map[string]string{"a": "b"}
					return c.Update(ctx, foreign)
				},
				func(ctx context.Context) error { return c.Delete(ctx, foreign) },
				func(ctx context.Context) error {
					return c.Apply(ctx, corev1apply.Secret("applied", s.namespace), client.FieldOwner("test"))
				},
				func(ctx context.Context) error {
					return errors.Join(c.Create(ctx, elsewhere), c.Delete(ctx, elsewhere))
				},
			} {
				if !s.reconcile(c, write) || s.secrets(c) != "" {
					t.Errorf("write %d holds the next reconcile", i)
				}
			}
			s.reconcile(c, func(ctx context.Context) error { return c.Create(ctx, s.secret("own", "ours")) })
			if s.secrets(c) != "held" {
				t.Error("a write inside the cache holds nothing")
			}
			s.watches.Unlock()
			s.awaitSecrets(c, "own")
		})
	}
}

func TestAWriteThatTakesAnObjectOutOfACacheIsAwaited(t *testing.T) {
	s := newStage(selectingCaches["labels"])
	defer s.stop()
	c, secret := adapter.New(s, "test", adapter.Options{}), s.secret("own", "ours")
	s.start()
	must(live.Create(s.ctx, secret))
	s.awaitSecrets(c, "own")

	s.watches.Lock()
	secret.Labels = nil
	s.reconcile(c, func(ctx context.Context) error { return c.Update(ctx, secret) })
	if got := s.secrets(c); got != "held" {
		t.Errorf("it read %q from a cache that lacks the write", got)
	}
	s.watches.Unlock()
	s.awaitSecrets(c, "")
}

func TestScalingAnObjectOutsideACacheHoldsNothing(t *testing.T) {
	notOurs, err := labels.Parse("whose!=ours") // A Scale has no labels, and so matches.
	must(err)
	s := newStage(func(o *manager.Options) { o.Cache.DefaultLabelSelector = notOurs })
	defer s.stop()
	c := adapter.New(s, "test", adapter.Options{})
	s.start()
	set := &appsv1.ReplicaSet{ObjectMeta: s.secret("a", "ours").ObjectMeta}
	set.Spec.Selector, set.Spec.Template.Labels = &metav1.LabelSelector{MatchLabels: set.Labels}, set.Labels
	set.Spec.Template.Spec.Containers = []corev1.Container{{Name: "a", Image: "a"}}
	must(live.Create(s.ctx, set))
	for replicas := range int32(2) {
		if !s.reconcile(c, func(ctx context.Context) error {
			scale := &autoscalingv1.Scale{Spec: autoscalingv1.ScaleSpec{Replicas: replicas}}
			return errors.Join(c.List(ctx, &appsv1.ReplicaSetList{}), c.SubResource("scale").Update(ctx, set, client.WithSubResourceBody(scale)))
		}) {
			t.Error("a reconcile was held")
		}
	}
}

func TestAKindWithNoNamespaceIsComparedThroughItsSelector(t *testing.T) {
	s := newStage(selectingCaches["labels"])
	defer s.stop()
	c := adapter.New(s, "test", adapter.Options{})
	s.start()
	if !s.reconcile(c, func(ctx context.Context) error { return c.List(ctx, &corev1.NamespaceList{}) }) {
		t.Error("it waits for namespaces that the cache leaves out")
	}
}

func TestTheGuardWorksTogetherWithControllerRuntimesReadYourWrites(t *testing.T) {
	var options client.CacheOptions
	option := reflect.ValueOf(&options).Elem().FieldByName("EnableReadYourWritesConsistency")
	if !option.IsValid() {
		t.Skip("this controller-runtime is older than v0.25")
	}
	option.Set(reflect.ValueOf(ptr.To(true)))
	// That client answers a context that has ended in one of two ways, at random.
	for range 4 {
		s := newStage(func(o *manager.Options) { o.Client.Cache = ptr.To(options) })
		defer s.stop()
		c := adapter.New(s, "test", adapter.Options{})
		s.start()
		must(s.GetCache().List(s.ctx, &corev1.SecretList{}))
		s.watches.Lock()
		old := s.secret("by-the-old-leader", "ours")
		must(live.Create(s.ctx, old))
		if got := s.secrets(c); got != "held" {
			t.Fatalf("a new leader read %q from the lagging cache", got)
		}
		s.watches.Unlock()
		s.awaitSecrets(c, old.Name)

		// Only the guard gives the worker back, where the other would block it.
		s.watches.Lock()
		s.reconcile(c, func(ctx context.Context) error { return c.Delete(ctx, old) })
		if got := s.secrets(c); got != "held" {
			t.Errorf("it read %q from a cache that lacks the delete", got)
		}
		s.watches.Unlock()
		s.awaitSecrets(c, "")

		// Only the other shows a write within the same reconcile.
		s.watches.Lock()
		s.reconcile(c, func(ctx context.Context) error {
			own := s.secret("own", "ours")
			must(c.Create(ctx, own))
			time.AfterFunc(100*time.Millisecond, s.watches.Unlock)
			return c.Get(ctx, client.ObjectKeyFromObject(own), own)
		})
		s.awaitSecrets(c, "own")
	}
}
