package consistency_test

import (
	"runtime"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/settle/settle"
	"github.com/settle/settle/consistency"
	"github.com/settle/settle/internal/testing/laws"
	"github.com/settle/settle/internal/testing/speed"
)

func fixedStore(t testing.TB, podSource consistency.Source) *consistency.Store {
	store, err := consistency.New(consistency.Policy{}, settle.ClockFunc(func() time.Time { return laws.Start }))
	if err != nil {
		t.Fatal(err)
	}
	store.Register(pods, podSource)
	return store
}

// guardedMap is the baseline: the least that any such store must do.
type guardedMap struct {
	mu       sync.Mutex
	versions map[types.NamespacedName]string
}

func (m *guardedMap) cycle(owner consistency.Owner) {
	key := types.NamespacedName{Namespace: owner.Namespace, Name: owner.Name}
	m.mu.Lock()
	m.versions[key] = "1000000"
	m.mu.Unlock()
	m.mu.Lock()
	if m.versions[key] != "" {
		delete(m.versions, key)
	}
	m.mu.Unlock()
}

const benchmarkOwners = 10_000

// everyOwner returns a function that does op for 10,000 owners, shared among
// some goroutines.
func everyOwner(goroutines int, op func(consistency.Owner)) func() {
	owners := make([]consistency.Owner, benchmarkOwners)
	for i := range owners {
		owners[i] = numbered(i)
	}
	return func() {
		var wg sync.WaitGroup
		for first := range goroutines {
			wg.Go(func() {
				for i := first; i < len(owners); i += goroutines {
					op(owners[i])
				}
			})
		}
		wg.Wait()
	}
}

func serialAndParallel(b *testing.B, run func(b *testing.B, goroutines int, write, check func(consistency.Owner))) {
	for _, mode := range []struct {
		name       string
		goroutines int
	}{{"serial", 1}, {"parallel", max(runtime.GOMAXPROCS(0), 2)}} {
		b.Run(mode.name, func(b *testing.B) {
			store := fixedStore(b, &fakeCache{version: "1000000"})
			run(b, mode.goroutines,
				func(owner consistency.Owner) { store.WroteAt(owner, pods, "1000000") },
				func(owner consistency.Owner) {
					if !store.EnsureReady(owner).Ready() {
						b.Error("not ready")
					}
				})
		})
	}
}

// allocationsPerOwner leaves out the allocations that start the goroutines.
func allocationsPerOwner(goroutines int, op func(consistency.Owner)) float64 {
	idle := testing.AllocsPerRun(10, everyOwner(goroutines, func(consistency.Owner) {}))
	return max(testing.AllocsPerRun(10, everyOwner(goroutines, op))-idle, 0) / benchmarkOwners
}

func BenchmarkIdleConsistencyCheckAllocations(b *testing.B) {
	serialAndParallel(b, func(b *testing.B, goroutines int, _, check func(consistency.Owner)) {
		speed.AtMost(b, 0, allocationsPerOwner(goroutines, check))
	})
}

func BenchmarkConsistencyWriteAndCheckAllocations(b *testing.B) {
	serialAndParallel(b, func(b *testing.B, goroutines int, write, check func(consistency.Owner)) {
		speed.AtMost(b, 1, allocationsPerOwner(goroutines, func(o consistency.Owner) { write(o); check(o) }))
	})
}

func BenchmarkConsistencyWriteAndCheckVersusGuardedMap(b *testing.B) {
	serialAndParallel(b, func(b *testing.B, goroutines int, write, check func(consistency.Owner)) {
		baseline := &guardedMap{versions: map[types.NamespacedName]string{}}
		speed.Within(b, 4, everyOwner(goroutines, func(o consistency.Owner) { write(o); check(o) }), everyOwner(goroutines, baseline.cycle))
	})
}
