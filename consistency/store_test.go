package consistency_test

import (
	"math/big"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"

	"github.com/settle/settle"
	"github.com/settle/settle/consistency"
	"github.com/settle/settle/internal/testing/laws"
	"github.com/settle/settle/internal/times"
)

func TestVersionlessWriteKeepsTheRealOne(t *testing.T) {
	w, _ := withPods(t, "50")
	for _, version := range []string{"100", "", "abc", "0", "0101", "99"} {
		w.WroteAt(web, pods, version)
		if got := w.wantStale().Lags[0].Written; got != "100" {
			t.Errorf("after %q it waits for %q, want 100", version, got)
		}
	}
}

func TestUnknownCacheVersionIsNotReady(t *testing.T) {
	for _, version := range []string{"", "0", "abc"} {
		w, cache := withPods(t, version)
		w.WroteAt(web, pods, "100")
		o := w.want(web, consistency.Unknown, consistency.ReasonCacheHasNoVersion)
		if !strings.Contains(o.Progress.Message, "EventSource") {
			t.Errorf("no cure in %q", o.Progress.Message)
		}
		cache.version = "100"
		w.wantReady()
	}
}

func TestUnregisteredCacheIsNotReadyUntilRegistered(t *testing.T) {
	w := newWorld(t, consistency.Policy{})
	w.WroteAt(web, pods, "100")
	w.want(web, consistency.Unknown, consistency.ReasonCacheNotRegistered)
	w.Register(pods, nil)
	w.want(web, consistency.Unknown, consistency.ReasonCacheHasNoVersion)
	w.cache(pods, "99")
	w.wantStale()
	w.cache(pods, "100")
	w.wantReady()
}

func TestRecreatedOwnerDoesNotInheritAWait(t *testing.T) {
	w, _ := withPods(t, "50")
	w.WroteAt(web, pods, "100")
	successor, either := web, web
	successor.UID, either.UID = "web-2", ""
	w.want(successor, consistency.Ready, consistency.ReasonCaughtUp)
	w.wantStale()
	w.want(either, consistency.Stale, consistency.ReasonCacheBehind)
	w.Clear(either)
	w.wantReady()
}

func TestLateCallsForTheOldOwnerSpareTheNewOne(t *testing.T) {
	w, _ := withPods(t, "50")
	predecessor := web
	predecessor.UID = "web-0"
	w.WroteAt(web, pods, "100")
	w.WroteAt(predecessor, pods, "40")
	w.wantStale()
	w.Clear(predecessor)
	w.wantStale()
}

func numbered(i int) consistency.Owner {
	name := "owner-" + strconv.Itoa(i)
	return consistency.Owner{Namespace: "a", Name: name, UID: types.UID("uid-" + name)}
}

func heapInUse() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func TestNothingIsRetainedWhenOwnersGo(t *testing.T) {
	const owners = 10_000
	each := func(do func(*world, consistency.Owner)) func(*world) {
		return func(w *world) {
			for i := range owners {
				do(w, numbered(i))
			}
		}
	}
	for name, leave := range map[string]func(*world){
		"cleared by UID":     each(func(w *world, o consistency.Owner) { w.Clear(o) }),
		"cleared by name":    each(func(w *world, o consistency.Owner) { o.UID = ""; w.Clear(o) }),
		"checked":            each(func(w *world, o consistency.Owner) { w.EnsureReady(o) }),
		"never seen again":   (*world).Sweep,
		"cluster reset":      func(w *world) { w.Reset("") },
		"cache unregistered": func(w *world) { w.Unregister(pods) },
	} {
		t.Run(name, func(t *testing.T) {
			w, cache := withPods(t, "1")
			before := heapInUse()
			each(func(w *world, o consistency.Owner) { w.WroteAt(o, pods, "2") })(w)
			if got := w.Stats().Owners; got != owners {
				t.Fatalf("%d owners are pending, want %d", got, owners)
			}
			cache.version = "2"
			leave(w)
			// The map's buckets alone would take over 500 KB.
			if kept, left := heapInUse()-before, w.Stats().Owners; left != 0 || kept > 64<<10 {
				t.Errorf("%d owners and %d bytes are retained", left, kept)
			}
		})
	}
}

func TestForgottenOwnersDoNotPileUp(t *testing.T) {
	w, cache := withPods(t, "1")
	for i := range 10_000 {
		cache.version = strconv.Itoa(i + 1)
		w.WroteAt(numbered(i), pods, strconv.Itoa(i+2))
	}
	if got := w.Stats().Owners; got > 300 {
		t.Errorf("%d owners are retained", got)
	}
}

func TestWriteOutsideTheFilterIsSeenByBookmark(t *testing.T) {
	w, cache := withPods(t, "200")
	w.must(w.Create(podWrite, answer(pod("unlabelled", "210"))))
	w.wantStale()
	cache.version = "210"
	w.wantReady()
}

func TestEachWriteIsJudgedByItsOwnCache(t *testing.T) {
	w, _ := withPods(t, "900")
	a := w.cache(in("a", pods), "200")
	w.cache(in("b", pods), "202")
	w.cache(in("quiet", pods), "3")
	member := w.cache(of("member", pods), "7")
	w.must(w.Create(podWrite, answer(pod("x", "901"))))
	w.WroteAt(web, in("b", pods), "202")
	w.WroteAt(web, in("c", pods), "900")
	w.WroteAt(web, of("member", pods), "8")
	want := []consistency.Lag{
		{Cache: in("a", pods), Reason: consistency.ReasonCacheBehind, Written: "901", Seen: "200"},
		{Cache: of("member", pods), Reason: consistency.ReasonCacheBehind, Written: "8", Seen: "7"},
	}
	if diff := cmp.Diff(want, w.wantStale().Lags); diff != "" {
		t.Error(diff)
	}
	a.version, member.version = "901", "8"
	w.wantReady()
}

// informer has both of client-go's versions, of which one runs ahead.
type informer struct{ fakeCache }

func (*informer) LastSyncResourceVersion() string { return "1000" }

func TestOnlyTheStoreThatIsReadCounts(t *testing.T) {
	w, _ := withPods(t, "1000")
	queued := &informer{fakeCache{version: "99"}}
	w.Register(replicaSets, queued)
	w.WroteAt(web, replicaSets, "100")
	w.wantStale()
	queued.version = "100"
	w.wantReady()
}

func FuzzVersionsCompareAsNumbers(f *testing.F) {
	long := strings.Repeat("9", 29)
	for _, seed := range [][2]string{{"10", "9"}, {"9", "10"}, {"7", "7"}, {"2" + long, "1" + long}, {long, "1" + long}, {"007", "1"}, {"5", "-1"}} {
		f.Add(seed[0], seed[1])
	}
	wellFormed := regexp.MustCompile(`^[1-9][0-9]*$`)
	f.Fuzz(func(t *testing.T, written, seen string) {
		w, _ := withPods(t, seen)
		w.WroteAt(web, pods, written)
		a, _ := new(big.Int).SetString(written, 10)
		b, _ := new(big.Int).SetString(seen, 10)
		switch {
		case !wellFormed.MatchString(written):
			w.wantReady()
		case !wellFormed.MatchString(seen):
			w.want(web, consistency.Unknown, consistency.ReasonCacheHasNoVersion)
		case b.Cmp(a) < 0:
			w.wantStale()
		default:
			w.wantReady()
		}
	})
}

func TestWaitingTooLongIsNeverReady(t *testing.T) {
	for name, wayOut := range map[string]func(*world, *fakeCache){
		"the cache catches up": func(_ *world, c *fakeCache) { c.version = "100" },
		"the cache is rebuilt": func(w *world, _ *fakeCache) { w.cache(pods, "120") },
		"the caller gives up":  func(w *world, _ *fakeCache) { w.Clear(web) },
	} {
		t.Run(name, func(t *testing.T) {
			w, cache := withPods(t, "50")
			w.WroteAt(web, pods, "100")
			w.pass(consistency.DefaultTimeout - 1)
			w.wantStale()
			for _, d := range []time.Duration{1, -time.Hour, 1000 * time.Hour} {
				w.pass(d)
				w.Sweep()
				if o := w.want(web, consistency.TimedOut, consistency.ReasonCacheTimedOut); o.Progress.Activity != settle.Stuck {
					t.Errorf("got %+v, want Stuck", o.Progress)
				}
			}
			wayOut(w, cache)
			w.wantReady()
		})
	}
}

func TestAgeIsThatOfTheOldestUnseenWrite(t *testing.T) {
	w, cache := withPods(t, "1")
	w.WroteAt(web, pods, "2")
	w.pass(time.Minute)
	w.WroteAt(web, pods, "3")
	if got := w.wantStale().Lags[0].Waited; got != time.Minute {
		t.Errorf("waited %v, want 1m", got)
	}
	cache.version = "3"
	w.WroteAt(web, pods, "4")
	if got := w.wantStale().Lags[0].Waited; got != 0 {
		t.Errorf("waited %v for a write made just now", got)
	}
}

func TestRetriesDoubleUpToTheCapAndHitTheTimeout(t *testing.T) {
	w := newWorld(t, consistency.Policy{MaxRetryDelay: times.Duration(time.Second), Timeout: times.Duration(2500 * time.Millisecond)})
	w.cache(pods, "1")
	w.WroteAt(web, pods, "2")
	var got []int64
	for range 9 {
		w.now, _ = w.EnsureReady(web).Next.Time()
		got = append(got, w.now.Sub(laws.Start).Milliseconds())
	}
	if diff := cmp.Diff([]int64{100, 200, 400, 800, 1000, 2000, 2500, 3000, 4000}, got); diff != "" {
		t.Error(diff)
	}
}

func TestClockGoingBackDoesNotPostponeTheRetry(t *testing.T) {
	w, _ := withPods(t, "1")
	w.WroteAt(web, pods, "2")
	w.pass(-time.Hour)
	if got := w.wantStale().Next.After(w.now); got != 100*time.Millisecond {
		t.Errorf("the retry is %v away", got)
	}
}

func TestDisabledStoreMakesTheCallsAndGuardsNothing(t *testing.T) {
	w := newWorld(t, consistency.Policy{Disabled: true})
	w.cache(pods, "700")
	w.WroteAt(web, pods, "800")
	if w.Create(podWrite, failWith(errLost)) == nil || w.Delete(podWrite, pod("x", "1"), func() error { return errLost }) == nil {
		t.Error("a call was not made")
	}
	if w.probe(pods, "1") || w.Stats().Owners != 0 {
		t.Errorf("it kept watch: %+v", w.Stats())
	}
	w.want(web, consistency.Ready, consistency.ReasonDisabled)
}

func TestStatsCountEachSkipOncePerCacheAndChangeNothing(t *testing.T) {
	w, cache := withPods(t, "50")
	w.cache(replicaSets, "1234567890123456789")
	w.WroteAt(web, in("a", pods), "60")
	w.WroteAt(web, in("b", pods), "61")
	w.wantStale()
	w.wantStale()
	cache.version = "40"
	want := consistency.Stats{Owners: 1, Skips: 2, Caches: []consistency.CacheStats{
		{Cache: pods, Skips: 2, Version: "40"},
		{Cache: replicaSets, Version: "1234567890123456789"},
	}}
	for range 2 {
		if diff := cmp.Diff(want, w.Stats()); diff != "" {
			t.Error(diff)
		}
	}
	if long, none := want.Caches[1].Gauge(), (consistency.CacheStats{}).Gauge(); long != 567890123456789 || none != 0 {
		t.Errorf("the gauges are %f and %f", long, none)
	}
}

func TestBadPolicyNamesEachField(t *testing.T) {
	zero, negative := times.Duration(0), times.Duration(-1)
	_, err := consistency.New(consistency.Policy{Timeout: zero, InitialRetryDelay: zero, MaxRetryDelay: zero, UnknownOutcomeWait: negative}, &world{})
	for _, name := range []string{"timeout", "initialRetryDelay", "maxRetryDelay", "unknownOutcomeWait"} {
		if err == nil || !strings.Contains(err.Error(), "policy."+name) {
			t.Errorf("%s is not named in: %v", name, err)
		}
	}
	if _, err := consistency.New(consistency.Policy{}, nil); err == nil {
		t.Error("a nil clock was accepted")
	}
}

func TestReadyPathDoesNotAllocate(t *testing.T) {
	w, _ := withPods(t, "5")
	if n := testing.AllocsPerRun(100, func() { w.EnsureReady(web) }); n != 0 {
		t.Errorf("an idle check makes %v allocations", n)
	}
	if n := testing.AllocsPerRun(100, func() { w.WroteAt(web, pods, "5"); w.EnsureReady(web) }); n > 1 {
		t.Errorf("a write and a check make %v allocations", n)
	}
}
