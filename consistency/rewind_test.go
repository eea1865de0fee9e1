package consistency_test

import (
	"errors"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/settle/settle/consistency"
)

func TestTimeRunningBackwardsIsReportedUntilReset(t *testing.T) {
	for sign, show := range map[consistency.Sign]func(*world, *fakeCache){
		consistency.SignCacheFell:    func(_ *world, c *fakeCache) { c.version = "1000" },
		consistency.SignCreateBehind: func(w *world, _ *fakeCache) { w.must(w.Create(podWrite, answer(pod("x", "1000")))) },
		consistency.SignListBehind:   func(w *world, _ *fakeCache) { w.probe(pods, "1000") },
	} {
		t.Run(string(sign), func(t *testing.T) {
			w, cache := withPods(t, "1200")
			w.WroteAt(web, pods, "1201")
			w.wantStale()
			show(w, cache)
			r := w.want(web, consistency.Rewound, consistency.ReasonRewound).Rewinds[0]
			if r.Sign != sign || r.To != "1000" || r.Token == "" || r.Token != w.Token("") {
				t.Errorf("got %+v", r)
			}

			cache.version = "1300" // It looks healthy again, and is still wrong.
			w.want(web, consistency.Rewound, consistency.ReasonRewound)
			w.want(numbered(1), consistency.Rewound, consistency.ReasonRewound)

			w.cache(pods, "1001")
			w.Reset("")
			w.wantReady()
			if w.probe(pods, "1001") {
				t.Error("the rebuilt cache counts as rewound")
			}
			w.must(w.Create(podWrite, answer(pod("y", "1002"))))
			w.wantStale()
		})
	}
}

func TestCreateAtTheCachedVersionIsARewind(t *testing.T) {
	w, _ := withPods(t, "700")
	w.must(w.Create(podWrite, answer(pod("x", "700"))))
	w.want(web, consistency.Rewound, consistency.ReasonRewound)
}

func TestLostWriteIsARewindThoughTheCacheLagged(t *testing.T) {
	w, _ := withPods(t, "100")
	w.WroteAt(web, pods, "700")
	if !w.probe(pods, "199") {
		t.Error("no rewind")
	}
}

func TestProbeAndSweepLookAtEveryNamespace(t *testing.T) {
	w := newWorld(t, consistency.Policy{})
	w.cache(in("a", pods), "5")
	b := w.cache(in("b", pods), "700")
	if !w.probe(pods, "199") {
		t.Error("the probe missed it")
	}
	w.Reset("")
	w.Sweep()
	b.version = "200"
	w.Sweep()
	if len(w.Rewinds()) != 1 {
		t.Error("the sweep missed it")
	}
}

func TestOrdinaryLifeIsNoRewind(t *testing.T) {
	for name, live := range map[string]func(*world, *fakeCache){
		"a write that changes nothing": func(w *world, _ *fakeCache) { w.must(w.Update(podWrite, answer(pod("x", "3")))) },
		"a list at the same version":   func(w *world, _ *fakeCache) { w.probe(pods, "700") },
		"a list without a version":     func(w *world, _ *fakeCache) { w.probe(pods, "") },
		"a cache without a version":    func(_ *world, c *fakeCache) { c.version = "" },
		"a new informer that is older": func(w *world, _ *fakeCache) { w.cache(pods, "650") },
		"another cluster that is young": func(w *world, _ *fakeCache) {
			w.cache(of("member", pods), "4")
			w.probe(of("member", pods), "5")
		},
		"a cache that overtakes a create": func(w *world, c *fakeCache) {
			w.must(w.Create(podWrite, func() (metav1.Object, error) {
				c.version = "750"
				w.Sweep()
				return pod("x", "701"), nil
			}))
		},
		"a cache that overtakes a list": func(w *world, c *fakeCache) {
			_, _ = w.Probe(pods, func() (metav1.ListInterface, error) {
				c.version = "750"
				w.Sweep()
				return &metav1.ListMeta{ResourceVersion: "701"}, nil
			})
		},
		"a reset during a list": func(w *world, _ *fakeCache) {
			_, _ = w.Probe(pods, func() (metav1.ListInterface, error) {
				w.cache(pods, "200")
				w.Reset("")
				return &metav1.ListMeta{ResourceVersion: "200"}, nil
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, cache := withPods(t, "700")
			w.Sweep()
			live(w, cache)
			w.Sweep()
			w.wantReady()
		})
	}
}

func TestWriteThatStraddlesAResetDoesNotWaitForALostVersion(t *testing.T) {
	w, _ := withPods(t, "700")
	w.must(w.Update(podWrite, func() (metav1.Object, error) {
		w.cache(pods, "200")
		w.Reset("")
		return pod("x", "701"), nil
	}))
	w.want(web, consistency.Unknown, consistency.ReasonOutcomeUnknown)
	w.pass(10 * time.Second)
	w.want(web, consistency.Ready, consistency.ReasonOutcomePresumed)
}

func TestTokenIsStableForOneRewindAndNewForTheNext(t *testing.T) {
	rewind := func(w *world) string {
		w.cache(pods, "700")
		w.probe(pods, "200")
		return w.Token("")
	}
	w := newWorld(t, consistency.Policy{})
	if got := w.Token(""); got != "" {
		t.Errorf("a new store has the token %q", got)
	}
	first := rewind(w)
	w.probe(pods, "201")
	w.Reset("")
	if got := w.Token(""); got != first || w.Token("member") != "" {
		t.Errorf("got %q, want %q, and for that cluster only", got, first)
	}
	restarted := newWorld(t, consistency.Policy{})
	restarted.pass(time.Millisecond)
	if rewind(w) == first || rewind(restarted) == first {
		t.Error("the token was used again")
	}
}

func TestResetSparesOtherClusters(t *testing.T) {
	w, _ := withPods(t, "10")
	w.WroteAt(web, pods, "11")
	for _, cluster := range []string{"y", "x"} {
		w.cache(of(cluster, pods), "700")
		w.probe(of(cluster, pods), "200")
	}
	w.Reset("x")
	if open := w.Rewinds(); len(open) != 1 || open[0].Cache.Cluster != "y" || w.probe(pods, "11") {
		t.Errorf("got %+v, want only y", open)
	}
	w.Reset("y")
	w.wantStale()
}

func TestProbeReportsWhyItLearnedNothing(t *testing.T) {
	w, _ := withPods(t, "700")
	lost := func() (metav1.ListInterface, error) { return &metav1.ListMeta{ResourceVersion: "1"}, errLost }
	if rewound, err := w.Probe(pods, lost); rewound || !errors.Is(err, errLost) {
		t.Errorf("a failed list gave %t, %v", rewound, err)
	}
	if _, err := w.Probe(replicaSets, lost); err == nil || errors.Is(err, errLost) {
		t.Errorf("an unregistered cache gave %v", err)
	}
}
