package adapter_test

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
)

// TestOnlyAnInstallCostsRequestsForEachObject counts the calls to the cluster, and the writes of the owner's status.
func TestOnlyAnInstallCostsRequestsForEachObject(t *testing.T) {
	for _, n := range []int{10, 100} {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			r := newRig(t)
			web := r.deployment("image: a", "")
			var objects []runtime.Object
			for i := range n - 1 {
				objects = append(objects, r.configMap(fmt.Sprint("c", i), "1"))
			}
			costs := func(what string, most int, do func()) {
				do()
				r.pass(30 * time.Second)
				calls := r.takeCalls()
				got := len(calls) + int(r.writes.Swap(0))
				if t.Logf("%s: %d requests", what, got); got > most || !holdsAll(r.status(), "Ready=True") {
					t.Errorf("%s: want at most %d, and got %v; %s", what, most, calls, r.status())
				}
			}
			costs("an install", 2*n+12, func() { r.runs(web, objects...) })
			objects[0] = r.configMap("c0", "2")
			costs("a change to one object", 4, func() { r.has(append(objects, web)...) })
			costs("a reconcile with nothing to do", 0, r.reconcileNow)
			costs("a new status", 0, func() { r.report(web, "collisionCount: 1") })
			costs("a restart", 6, r.restart)
		})
	}
}
