package consistency_test

import (
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/settle/settle/consistency"
)

func TestConcurrentUseLosesNoWriteAndRaisesNoAlarm(t *testing.T) {
	var revision, cached atomic.Int64
	cached.Store(revision.Add(1)) // A cache at version 0 has not synced.
	text := func(n int64) string { return strconv.FormatInt(n, 10) }
	store := fixedStore(t, consistency.SourceFunc(func() string { return text(cached.Load()) }))
	events := new(consistency.EventSource)
	store.Register(replicaSets, events)

	var workers, background sync.WaitGroup
	var done atomic.Bool
	background.Go(func() {
		for !done.Load() {
			cached.Store(revision.Load())
			_, _ = store.Probe(pods, func() (metav1.ListInterface, error) {
				return &metav1.ListMeta{ResourceVersion: text(revision.Load())}, nil
			})
			store.Sweep()
			store.Stats()
			store.Reset("member")
			runtime.Gosched()
		}
	})
	for i := range 8 {
		workers.Go(func() {
			owner := numbered(i % 4) // Two workers share each owner.
			for range 300 {
				var written int64
				_ = store.Create(consistency.Write{Owner: owner, Cache: pods}, func() (metav1.Object, error) {
					written = revision.Add(1)
					runtime.Gosched()
					return pod("x", text(written)), nil
				})
				set := pod(strconv.Itoa(i), text(written))
				_ = store.Update(consistency.Write{Owner: owner, Cache: replicaSets}, answer(set))
				events.OnAdd(set, false)
				for o := store.EnsureReady(owner); !o.Ready(); o = store.EnsureReady(owner) {
					if o.Verdict != consistency.Stale {
						t.Errorf("got %+v", o)
						return
					}
					runtime.Gosched()
				}
				if seen := cached.Load(); seen < written {
					t.Errorf("ready at %d, before %d", seen, written)
				}
			}
		})
	}
	workers.Wait()
	done.Store(true)
	background.Wait()
	if stats := store.Stats(); stats.Owners != 0 || stats.Rewinds != 0 {
		t.Errorf("got %+v", stats)
	}
}
