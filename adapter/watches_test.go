package adapter_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/settle/settle/adapter"
)

func listsConfigMaps(request *http.Request) bool {
	return strings.HasSuffix(request.URL.Path, "/configmaps")
}

func TestWithRightsInOneNamespaceItIsWatched(t *testing.T) {
	r := newRig(t)
	r.fail(403, "forbidden", func(request *http.Request) bool { return request.URL.Path == "/api/v1/configmaps" })
	r.has(r.configMap("a", "1"))
	r.pass(time.Minute)
	r.takeCalls()
	r.reconcileNow()
	r.same("the calls of a reconcile", r.takeCalls(), "[]")
	r.remove(r.configMap("a", ""))
	r.within(0, "the heal", func() bool { return r.exists(r.configMap("a", "")) })
}

func TestAWatchThatFailsIsNoWatch(t *testing.T) {
	for name, fails := range map[string]func(*http.Request) bool{
		"its list":  listsConfigMaps,
		"its watch": func(request *http.Request) bool { return request.URL.Query().Has("watch") },
	} {
		for _, code := range []int32{403, 500} {
			t.Run(fmt.Sprint(name, code), func(t *testing.T) {
				r := newRig(t)
				r.has(r.configMap("a", "1"))
				r.pass(time.Minute)
				r.fail(code, "no", fails)
				r.dialer.CloseAll()
				r.within(0, "polling", func() bool { return r.wake.Sub(r.clock()) <= time.Minute })
				r.remove(r.configMap("a", ""))
				r.within(time.Minute, "the heal", func() bool { return r.exists(r.configMap("a", "")) })
			})
		}
	}
}

func TestAClusterThatDiesIsNoticedAtOnceAndSoIsItsReturn(t *testing.T) {
	r := newRig(t)
	r.has(r.configMap("a", "1"))
	r.pass(time.Minute)
	r.intercept(func(*http.Request) (*http.Response, error) { return nil, errors.New("connection refused") })
	r.dialer.CloseAll()
	r.saysWithin(0, "Unreachable", "connection refused")
	r.edit(r.configMap("a", ""), "person", "data: {value: edited}")
	r.fail(0, "", nil)
	r.within(time.Minute, "the heal", func() bool { return r.field(r.configMap("a", ""), "data/value") == "1" })
}

func TestAWatchThatNoOwnerNeedsIsStopped(t *testing.T) {
	r := newRig(t)
	open := func(want int32) {
		t.Helper()
		r.within(5*time.Minute, fmt.Sprint(want, " open watches"), func() bool { return r.watching.Load() == want })
	}
	r.has(r.padded(r.manifest("v1 Secret a", ""))...)
	open(2)
	r.has(r.padded()...)
	open(1)
	r.remove(r.owner)
	open(0)
}

func TestTheConfigsRateLimitsAllRequests(t *testing.T) {
	r := newRig(t)
	limiter := &countingLimiter{}
	limited := rest.CopyConfig(config)
	limited.RateLimiter = limiter
	cluster, err := adapter.NewCluster("limited", limited)
	must(err)
	r.adjust = func(job *adapter.Delivery) { job.Cluster = cluster }
	r.has(r.configMap("a", "1"))
	if waits := limiter.waits.Load(); waits < 3 {
		t.Errorf("the limiter saw %d requests, and discovery, the read and the apply are 3", waits)
	}
}

type countingLimiter struct {
	flowcontrol.RateLimiter
	waits atomic.Int32
}

func (l *countingLimiter) Wait(context.Context) error {
	l.waits.Add(1)
	return nil
}
