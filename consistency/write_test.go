package consistency_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/settle/settle/consistency"
	"github.com/settle/settle/internal/times"
)

func TestUnseenDeleteHoldsTheOwner(t *testing.T) {
	successor := pod("x", "12")
	successor.UID = "another"
	for name, shown := range map[string]map[string]*metav1.ObjectMeta{
		"gone":        {},
		"terminating": {"a/x": terminating(pod("x", "12"), "quorum")},
		"replaced":    {"a/x": successor},
	} {
		t.Run(name, func(t *testing.T) {
			w, cache := withPods(t, "11")
			cache.objects["a/x"] = pod("x", "10")
			w.must(w.Delete(podWrite, pod("x", "10"), succeed))
			if diff := cmp.Diff([]types.UID{"uid-x"}, w.wantStale().Lags[0].Deleted); diff != "" {
				t.Error(diff)
			}
			cache.objects = shown
			w.wantReady()
		})
	}
}

func TestCacheFromBeforeTheCreateDoesNotShowTheDelete(t *testing.T) {
	for name, deleted := range map[string]*metav1.ObjectMeta{"as written": pod("x", "10"), "by name alone": {Namespace: "a", Name: "x"}} {
		t.Run(name, func(t *testing.T) {
			w, cache := withPods(t, "9")
			w.must(w.Create(podWrite, answer(pod("x", "10"))))
			w.must(w.Delete(podWrite, deleted, succeed))
			early := w.EnsureReady(web)
			cache.version, cache.objects["a/x"] = "10", pod("x", "10")
			if early.Ready() || w.EnsureReady(web).Ready() {
				t.Fatal("ready while the cache has yet to show the delete")
			}
			clear(cache.objects)
			w.wantReady()
		})
	}
}

func TestDeleteThatNeverHappenedLeavesNoWait(t *testing.T) {
	w, cache := withPods(t, "11")
	notFound := apierrors.NewNotFound(pods.Resource, "x")
	if err := w.Delete(podWrite, pod("x", "10"), func() error { return notFound }); !errors.Is(err, notFound) {
		t.Errorf("got %v, want the call's error", err)
	}
	w.wantReady()

	cache.objects["a/x"] = pod("x", "10")
	w.must(w.Delete(consistency.Write{Owner: web, Cache: pods, DryRun: true}, pod("x", "10"), succeed))
	w.wantReady()
	_ = w.Delete(podWrite, pod("x", "10"), func() error { return apierrors.NewTooManyRequests("disruption budget", 1) })
	w.wantReady()

	_ = w.Delete(podWrite, pod("x", "10"), func() error { return notFound })
	w.wantStale() // The server has lost it, and the cache has not.
}

func TestDeleteNeedsALookup(t *testing.T) {
	w := newWorld(t, consistency.Policy{})
	w.Register(pods, consistency.SourceFunc(func() string { return "11" }))
	w.must(w.Update(podWrite, answer(terminating(pod("y", "9")))))
	w.wantReady()
	w.must(w.Delete(podWrite, pod("x", "10"), succeed))
	w.want(web, consistency.Unknown, consistency.ReasonLookupFailed)
}

func TestRemovingTheLastFinalizerWaitsForTheDelete(t *testing.T) {
	w, cache := withPods(t, "204")
	cache.objects["a/x"] = terminating(pod("x", "204"), "cleanup")
	w.must(w.Update(podWrite, answer(terminating(pod("x", "204")))))
	w.wantStale()
	clear(cache.objects)
	w.wantReady()
}

func TestManyDeletesAreEachKeptOnce(t *testing.T) {
	w, cache := withPods(t, "10")
	for i := range 200 {
		obj := pod(strconv.Itoa(i%100), "10")
		cache.objects["a/"+obj.Name] = obj
		w.must(w.Delete(podWrite, obj, succeed))
	}
	for i := range 100 {
		if got := len(w.wantStale().Lags[0].Deleted); got != 100-i {
			t.Fatalf("%d deletes are pending, want %d", got, 100-i)
		}
		delete(cache.objects, "a/"+strconv.Itoa(i))
	}
	w.wantReady()
}

func TestRecordingNeverFailsASuccessfulWrite(t *testing.T) {
	w, _ := withPods(t, "50")
	for _, obj := range []metav1.Object{nil, (*corev1.Pod)(nil), pod("dry-run", ""), pod("odd", "abc")} {
		w.must(w.Create(podWrite, answer(obj)))
		w.must(w.Update(podWrite, answer(obj)))
		w.wantReady()
	}
	w.must(w.Create(consistency.Write{Owner: web, Cache: replicaSets}, answer(pod("unregistered", "60"))))
	w.must(w.Delete(podWrite, nil, succeed))
}

func TestOnlyARefusalProvesThatNothingWasWritten(t *testing.T) {
	for err, held := range map[error]bool{
		apierrors.NewConflict(pods.Resource, "x", errLost):                        false,
		fmt.Errorf("wrapped: %w", apierrors.NewAlreadyExists(pods.Resource, "x")): false,
		apierrors.NewTooManyRequests("slow down", 1):                              false,
		apierrors.NewTimeoutError("etcd", 1):                                      true,
		apierrors.NewInternalError(errLost):                                       true,
		&apierrors.StatusError{ErrStatus: metav1.Status{Code: 408}}:               true,
		context.DeadlineExceeded:                                                  true,
	} {
		w, _ := withPods(t, "50")
		if got := w.Create(podWrite, failWith(err)); !errors.Is(got, err) {
			t.Errorf("got %v, want %v", got, err)
		}
		if o := w.EnsureReady(web); o.Ready() == held {
			t.Errorf("after %v: %s", err, o.Verdict)
		}
	}
}

func TestUnknownOutcomeEndsAndSaysSo(t *testing.T) {
	w := newWorld(t, consistency.Policy{UnknownOutcomeWait: times.Duration(1500 * time.Millisecond), Timeout: times.Duration(time.Second)})
	w.cache(pods, "50")
	_ = w.Update(podWrite, failWith(errLost))
	w.pass(1499 * time.Millisecond)
	w.now, _ = w.want(web, consistency.Unknown, consistency.ReasonOutcomeUnknown).Next.Time()
	w.want(web, consistency.Ready, consistency.ReasonOutcomePresumed)
	w.wantReady()
	if got := w.Stats().Presumed; got != 1 {
		t.Errorf("counted %d, want 1", got)
	}
}

func TestUnknownOutcomeDoesNotCutAKnownWaitShort(t *testing.T) {
	w, _ := withPods(t, "50")
	w.WroteAt(web, pods, "51")
	_ = w.Update(podWrite, failWith(errLost))
	w.pass(10 * time.Second)
	w.wantStale()
}

func TestUnknownDeleteEndsAsSoonAsItShows(t *testing.T) {
	w, cache := withPods(t, "10")
	cache.objects["a/x"] = pod("x", "10")
	_ = w.Delete(podWrite, pod("x", "10"), func() error { return errLost })
	w.want(web, consistency.Unknown, consistency.ReasonOutcomeUnknown)
	clear(cache.objects)
	w.wantReady()
}

func TestZeroUnknownOutcomeWaitDoesNotHold(t *testing.T) {
	w := newWorld(t, consistency.Policy{UnknownOutcomeWait: times.Duration(0)})
	_ = w.Update(podWrite, failWith(errLost))
	w.wantReady()
}
