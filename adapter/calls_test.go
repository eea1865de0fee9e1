package adapter_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/settle/settle"
	"github.com/settle/settle/adapter"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/rollout"
)

// cached waits until the cache has the Widget as it was last read or written.
func (s *stage) cached(w *Widget) *Widget {
	got := &Widget{}
	eventually(func() error {
		err := s.GetClient().Get(s.ctx, client.ObjectKeyFromObject(w), got)
		return expect(err == nil && got.ResourceVersion == w.ResourceVersion, "the cache lags: %v", err)
	})
	return got
}

func TestPersistWritesOnlyAChangeAndNeverOverANewerObject(t *testing.T) {
	s := newStage()
	defer s.stop()
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	c := adapter.New(s, "test", adapter.Options{Clock: settle.ClockFunc(func() time.Time { return now })})
	s.start()
	w := s.cached(s.create("w", "red"))
	stale, stuck := copyOf(w), settle.Progress{Activity: settle.Stuck, Reason: "Peeling"}
	for range 3 {
		w = s.cached(w)
		result, err := c.Persist(s.ctx, w, &w.Status.Conditions, settle.At(now.Add(time.Hour)), stuck)
		if err != nil || result.RequeueAfter != time.Hour || s.writes.Load() != 1 {
			t.Fatalf("got %v and %v after %d writes", result, err, s.writes.Load())
		}
	}
	if _, err := c.Persist(s.ctx, stale, &stale.Status.Conditions, settle.Never(), stuck); !apierrors.IsConflict(err) {
		t.Errorf("a stale object gave %v", err)
	}
	eventually(func() error {
		var events eventsv1.EventList
		must(live.List(s.ctx, &events, client.InNamespace(s.namespace)))
		return expect(len(events.Items) == 1 && events.Items[0].Type+events.Items[0].Reason == "WarningPeeling", "the events are %v", events.Items)
	})
}

// deliver reconciles a Widget once.
func (s *stage) deliver(c *adapter.Controller, w *Widget, objects ...runtime.Object) error {
	cluster, err := adapter.NewCluster("own", config)
	must(err)
	_, err = c.Deliver(s.ctx, w, adapter.Delivery{
		Cluster: cluster, Objects: objects, Policy: w.Spec.Policy, PolicyPath: "spec.policy", State: &w.Status.Delivery, Conditions: &w.Status.Conditions,
	})
	return err
}

func TestAStatusThatTheCRDWouldPruneIsReportedAndNothingIsApplied(t *testing.T) {
	s := newStage()
	defer s.stop()
	c := adapter.New(s, "test", adapter.Options{})
	s.start()
	w := s.cached(s.create("w", "red"))
	w.Status.Novelty = "from a newer program"
	if err := s.deliver(c, w, configMapOf(w)); err == nil || !strings.Contains(err.Error(), "regenerate the CRD") {
		t.Errorf("got %v", err)
	}
	if ready := s.await(w, adapter.ReasonOutdatedCRD); !strings.Contains(ready.Message, "status.novelty") || w.Status.Delivery.Version != 0 || s.copies() != 0 {
		t.Errorf("there are %d objects, and the status is %+v", s.copies(), w.Status)
	}
}

func TestACRDWithoutAStatusSubresourceIsNamedAsTheCause(t *testing.T) {
	s := newStage()
	defer s.stop()
	c := adapter.New(s, "test", adapter.Options{})
	s.start()
	obj := &corev1.ConfigMap{ObjectMeta: s.meta("no-status")}
	must(live.Create(s.ctx, obj))
	obj.Data = map[string]string{"status": "changed"}
	if _, err := c.Persist(s.ctx, obj, new([]metav1.Condition), settle.Never()); !strings.Contains(fmt.Sprint(client.IgnoreNotFound(err)), "has no status subresource") {
		t.Errorf("got %v", err)
	}
	must(live.Delete(s.ctx, obj))
	if _, err := c.Persist(s.ctx, obj, new([]metav1.Condition), settle.Never()); !apierrors.IsNotFound(err) {
		t.Errorf("an object that is gone gave %v", err)
	}
}

func TestABadPolicyIsRefusedUnderItsPathInTheSpec(t *testing.T) {
	s := newStage()
	defer s.stop()
	c := adapter.New(s, "test", adapter.Options{})
	s.start()
	w := s.create("w", "red")
	w.Spec.Policy.Assessment.PollInterval = &metav1.Duration{}
	must(s.deliver(c, w, configMapOf(w)))
	if message := s.await(w, adapter.ReasonInvalid).Message; !strings.HasPrefix(message, "spec.policy.assessment.pollInterval: ") || s.copies() != 0 {
		t.Errorf("there are %d ConfigMaps, and the message is %s", s.copies(), message)
	}
}

func TestAPrometheusThatNothingWouldAskIsRefused(t *testing.T) {
	r := newRig(t)
	r.adjust = func(job *adapter.Delivery) { job.Prometheus, job.PolicyPath = &adapter.Prometheus{}, "spec.policy" }
	r.want(r.configMap("a", "1"))
	r.says("Ready=False Invalid", "spec.policy.assessment.metrics", "Delivery.Match")
	r.same("the writes", r.takeWrites(), "[]")
}

func TestAChildThatTheServerRefusesIsReportedOnItsParent(t *testing.T) {
	s := newStage()
	defer s.stop()
	c := adapter.New(s, "test", adapter.Options{})
	s.start()
	w := s.create("w", "red")
	_, err := adapter.RollOut(s.ctx, c, w, adapter.Rollout[*Widget, string]{
		Revision: "red", Targets: []rollout.Target{{Name: "Bad_Name"}}, State: &w.Status.Rollout, Contents: &w.Status.Colors, Conditions: &w.Status.Conditions,
		Read: func(*Widget) adapter.Child[string] {
			return adapter.Child[string]{Assignment: &delivery.Assignment{}, Content: new(string)}
		},
		Write: func(target string, child *Widget) { child.Name = target },
	})
	if !apierrors.IsInvalid(err) {
		t.Errorf("got %v", err)
	}
	eventually(func() error {
		var events eventsv1.EventList
		must(live.List(s.ctx, &events, client.InNamespace(s.namespace)))
		return expect(len(events.Items) == 1 && strings.Contains(events.Items[0].Note, "Bad_Name"), "the events are %v", events.Items)
	})
}

func TestARefusalIsReportedAndQuotesNothingOfASecret(t *testing.T) {
	s := newStage()
	defer s.stop()
	c := adapter.New(s, "test", adapter.Options{})
	s.start()
	w := s.create("w", "red")
	secret := &corev1.Secret{ObjectMeta: s.meta("s"), StringData: map[string]string{"hunter2 is no key": "hunter2"}}
	must(s.deliver(c, w, secret, &rbacv1.ClusterRole{ObjectMeta: s.meta("admin-of-all")}, configMapOf(w)))
	message := s.await(w, delivery.ReasonRefused).Message
	if strings.Contains(message, "hunter2") || !strings.Contains(message, "a valid config key") || !strings.Contains(message, "cluster-scoped") || s.copies() != 0 {
		t.Errorf("there are %d ConfigMaps, and the message is %s", s.copies(), message)
	}
}

func TestAnEventOnAnOwnedObjectMakesAResyncDue(t *testing.T) {
	s := newStage()
	defer s.stop()
	var heals atomic.Int32
	r := &resyncer{}
	r.compare = func(ctx context.Context, w *Widget) ([]string, error) {
		err := r.Get(ctx, client.ObjectKeyFromObject(w), &corev1.ConfigMap{})
		if apierrors.IsNotFound(err) {
			return []string{""}, nil
		}
		return nil, err
	}
	r.paint = func(ctx context.Context, w *Widget) error {
		heals.Add(1)
		owned := configMapOf(w)
		must(ctrl.SetControllerReference(w, owned, r.Scheme()))
		return r.Create(ctx, owned)
	}
	must(r.setup(s))
	s.start()
	s.await(s.create("w", "red"), "Synced")
	must(live.Delete(s.ctx, &corev1.ConfigMap{ObjectMeta: s.meta("w")}))
	if got := s.color("w"); got != "red" || heals.Load() != 2 {
		t.Errorf("it is %s after %d heals", got, heals.Load())
	}
}

func TestAResyncWaitsAsItsErrorAsks(t *testing.T) {
	s := newStage()
	defer s.stop()
	errs := map[string]error{
		"CheckFailed": errors.New("no answer"),
		"Pending":     fmt.Errorf("the paint is drying: %w", adapter.ErrPending),
		"Terminal":    reconcile.TerminalError(errors.New("no such color")),
		"Throttled":   fmt.Errorf("paint: %w", apierrors.NewTooManyRequests("slow down", 1200)),
	}
	r := &resyncer{paint: func(_ context.Context, w *Widget) error { return errs[w.Spec.Color] }}
	r.compare = func(_ context.Context, w *Widget) ([]string, error) {
		if strings.HasPrefix(w.Name, "heal") {
			return []string{"/color"}, nil
		}
		return nil, errs[w.Spec.Color]
	}
	must(r.setup(s))
	s.start()
	for _, want := range []struct {
		reason      string
		ready       metav1.ConditionStatus
		least, most time.Duration
	}{
		{"CheckFailed", metav1.ConditionFalse, time.Second, 5 * time.Minute},
		{"Pending", metav1.ConditionUnknown, 20 * time.Second, 31 * time.Second},
		{"Terminal", metav1.ConditionFalse, 50 * time.Minute, 61 * time.Minute},
		{"Throttled", metav1.ConditionUnknown, 20 * time.Minute, 25 * time.Minute},
	} {
		for _, failing := range []string{"check", "heal"} {
			w := s.create(failing+"-"+strings.ToLower(want.reason), want.reason)
			ready, state := s.await(w, want.reason), w.Status.Delivery.Drift
			if wait := state.NextCheckAt.Sub(state.CheckedAt.Time); ready.Status != want.ready || wait < want.least || wait > want.most {
				t.Errorf("%s: Ready is %s, and the next check comes after %s", w.Name, ready.Status, wait)
			}
		}
	}
}
