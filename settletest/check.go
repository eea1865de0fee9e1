// Package settletest finds the bugs that a controller-runtime operator has only when
// its cache is stale, a call fails or it crashes. It needs no cluster and no binaries.
//
// Give [Check] a [Test]: a function that adds your controllers to a manager, and a
// scenario in which a [World] creates, edits and deletes objects. Check plays the scenario
// once without faults, and then many times with them. Each play is a history. If one goes
// wrong, Check removes the faults that it does not need, and prints what is left as a story.
//
// Every history runs in a [testing/synctest] bubble, so time.Now and time.Sleep use a
// virtual clock, and hours pass in microseconds.
//
// The manual, docs/settletest.md in the repository, lists what is not modelled.
package settletest

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// A Test describes an operator, what happens to it, and what must hold. Setup and Scenario are required.
type Test struct {
	// Scheme is the manager's scheme. The default is client-go's.
	Scheme *runtime.Scheme
	// CRDs lists files and folders of CustomResourceDefinitions, which every cluster serves.
	CRDs []string
	// Clusters names the clusters besides the manager's own. See [Cluster] and [World.In].
	Clusters []string
	// Cache and Client are the manager's options of those names. They give the cache's namespaces,
	// selectors and transforms, and the client's DisableFor. The cache never resyncs.
	Cache  cache.Options
	Client client.Options

	// Setup adds the controllers to a manager, as your main function does. It is called
	// again after every crash, so build the reconcilers in it: what they keep in memory
	// is then lost, as it is in production.
	Setup func(manager.Manager) error
	// Scenario is what users and the rest of the cluster do. It is called once for each
	// history, before Setup, so its first lines can reset a fake of an outside service.
	Scenario func(*World)

	// Pods, if set, adds stand-ins for the kubelet and for the controllers of Deployments, ReplicaSets,
	// StatefulSets and Jobs. It is asked again and again how each pod fares. The manager's own
	// cluster has the name "". [HealthyPods] suits most tests.
	Pods func(cluster string, pod *corev1.Pod) PodFate

	// Always must return nil after every write. It may only read.
	Always func(*World) error
	// Finally must return nil once the scenario is over and all is quiet. It may only read.
	Finally func(*World) error
	// Ignore lists kinds and fields that may rightly end up different after faults, such
	// as "Lease" or "Secret.data.password". Times, UIDs and generated names need no entry.
	Ignore []string

	// Without lists the faults to leave out, such as Crashes|Races.
	Without Faults
	// Quiet is how long nothing must change before all counts as quiet. Set it above the
	// longest RequeueAfter that leads to a change. The default is 5 minutes.
	Quiet time.Duration
	// Duration, if set, is how long each history lasts. It is for an operator that works on a schedule, and so
	// is never quiet. Each step then comes Quiet after the last, and the faults stop a while before the end.
	Duration time.Duration
	// Histories is how many histories with faults to play. The default is 200.
	Histories int
	// Seed decides every fault. The same seed gives the same story.
	Seed uint64
}

// Faults is a set of the things that can go wrong in a history.
type Faults uint

const (
	// StaleCaches lets a watch fall behind. It lets the cache of one kind fall behind, or see several
	// changes as one. It includes OldLeaderCache.
	StaleCaches Faults = 1 << iota
	// FailedCalls lets a call fail, meet a conflict, or succeed and report failure.
	FailedCalls
	// Crashes ends the operator before a write, after one, or while it is idle.
	Crashes
	// Races lets a step of the scenario come early, the garbage collector come late,
	// and reconciles and stand-ins overtake each other.
	Races
	// OldLeaderCache is the one fault of StaleCaches in which a new leader's cache starts out
	// older than the cache of the process that crashed.
	OldLeaderCache
)

// Check plays the test's histories, and ends t with a story if one goes wrong.
//
// Besides Always and Finally it checks that nothing panics, that all becomes quiet, that no
// reconcile keeps failing, that one more reconcile would change nothing, and that
// every history ends in the same state as the one without faults.
func Check(t *testing.T, test Test) {
	t.Helper()
	summary, err := explore(t, test)
	if err != nil {
		t.Fatal(err)
	}
	t.Log(summary)
}
