package consistency_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/settle/settle/consistency"
	"github.com/settle/settle/internal/testing/laws"
)

// No cache ever catches up, so a write ends only with its cache, cluster or owner.
func TestAWriteEndsOnlyWithItsOwnCacheClusterOrOwner(t *testing.T) {
	var caches []consistency.Cache
	for _, cluster := range []string{"", "east"} {
		for _, namespace := range []string{"", "a", "b", "c", "d", "e", "f"} {
			caches = append(caches, of(cluster, in(namespace, pods)), of(cluster, in(namespace, replicaSets)))
		}
	}
	type write struct {
		owner int
		cache consistency.Cache
	}
	laws.Property(t, func(t *rapid.T) {
		w := newWorld(t, consistency.Policy{})
		registered, pending := map[consistency.Cache]bool{}, map[write]bool{}
		judge := func(cache consistency.Cache) consistency.Cache {
			if !registered[cache] && registered[in("", cache)] {
				return in("", cache)
			}
			return cache
		}
		for range 80 {
			cache, owner := rapid.SampledFrom(caches).Draw(t, "cache"), rapid.IntRange(0, 2).Draw(t, "owner")
			switch rapid.SampledFrom([]string{"write", "register", "unregister", "write many", "reset", "clear"}).Draw(t, "call") {
			case "write":
				w.WroteAt(numbered(owner), cache, "2")
				pending[write{owner, cache}] = true
			case "write many":
				for _, cache := range caches[rapid.IntRange(0, 12).Draw(t, "from"):] {
					w.WroteAt(numbered(owner), cache, "2")
					pending[write{owner, cache}] = true
				}
			case "register":
				w.cache(cache, "1")
				registered[cache] = true
			case "unregister":
				w.Unregister(cache)
				maps.DeleteFunc(pending, func(p write, _ bool) bool { return registered[cache] && judge(p.cache) == cache })
				delete(registered, cache)
			case "reset":
				w.Reset(cache.Cluster)
				maps.DeleteFunc(pending, func(p write, _ bool) bool { return p.cache.Cluster == cache.Cluster })
			case "clear":
				w.Clear(numbered(owner))
				maps.DeleteFunc(pending, func(p write, _ bool) bool { return p.owner == owner })
			}
			got, want := map[write]bool{}, map[write]bool{}
			for owner := range 3 {
				for _, lag := range w.EnsureReady(numbered(owner)).Lags {
					got[write{owner, lag.Cache}] = lag.Reason == consistency.ReasonCacheBehind
				}
			}
			for p := range pending {
				want[write{p.owner, judge(p.cache)}] = registered[judge(p.cache)]
			}
			if !maps.Equal(got, want) {
				t.Fatalf("the owners wait for %v, want %v", got, want)
			}
		}
	})
}

func TestNilIsRefusedOrIgnored(t *testing.T) {
	w, _ := withPods(t, "1")
	_, probeErr := w.Probe(pods, nil)
	errs := []error{w.Create(podWrite, nil), w.Update(podWrite, nil), w.Delete(podWrite, pod("x", "1"), nil), probeErr}
	if slices.ContainsFunc(errs, func(err error) bool { return err == nil || !strings.HasPrefix(err.Error(), "call:") }) {
		t.Errorf("nil calls gave %v", errs)
	}
	w.wantReady()

	for _, obj := range []metav1.Object{nil, (*metav1.ObjectMeta)(nil)} {
		if got := consistency.OwnerOf(obj); got != (consistency.Owner{}) {
			t.Errorf("the owner of nil is %+v", got)
		}
	}
	for _, source := range []consistency.Source{consistency.SourceFunc(nil), (*consistency.EventSource)(nil), (*fakeCache)(nil)} {
		w.Register(pods, source)
		w.WroteAt(web, pods, "2")
		w.want(web, consistency.Unknown, consistency.ReasonCacheHasNoVersion)
	}
}
