//go:build e2e && unix

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/settle/settle/examples/operator/api/v1alpha1"
	"github.com/settle/settle/examples/operator/e2e/testbed"
	"github.com/settle/settle/internal/testing/speed"
	"github.com/settle/settle/rollout"
)

// newOwnScene has one cluster, which is the hub and the member "east".
func newOwnScene(t testing.TB) *scene {
	hub := newSite(t, testbed.Start(t, testbed.Options{Name: "east", CRDs: []string{"../config/crd"}})[0])
	return newScene(t, hub, hub)
}

// cost is what one revision has cost for each target. Writes leave out dry runs, and reads leave out watches and pings.
type cost struct{ writes, reads, cpu float64 }

// costOfARevision rolls two revisions over namespaces of one cluster, a quarter at a time, and counts for the second.
func costOfARevision(s *scene, targets int, soak time.Duration) cost {
	operator := s.operator()
	defer operator.Kill()
	total := func() cost {
		testbed.Eventually(s, 15*time.Minute, func() error {
			time.Sleep(time.Second)
			release := s.release()
			return hasReason(release, release.Status.Conditions, rollout.ReasonCompleted)
		})
		cpu, err := testbed.Metric(operator.address, "process_cpu_seconds_total", nil)
		must(s, err)
		writes := slices.DeleteFunc(append(operator.hub.Writes(), operator.memberWrites("")...), func(w testbed.Write) bool { return w.DryRun })
		return cost{float64(len(writes)), float64(operator.hub.Reads() + operator.members["east"].Reads()), cpu}
	}
	release := s.newRelease(s.targets(slices.Repeat([]string{"east"}, targets)...), configMap("a", "1"))
	release.Spec.Rollout.MaxUpdate, release.Spec.Rollout.Soak = new(intstr.FromString("25%")), seconds(soak/time.Second)
	release.Spec.Delivery.Assessment.StabilizationWindow = seconds(2)
	s.create(release)
	before := total()
	s.setManifests(configMap("a", "2"))
	after, n := total(), float64(targets)
	testbed.Consistently(s, 5*time.Second, func() error {
		writes := len(operator.hub.Writes()) + len(operator.memberWrites(""))
		return expect(float64(writes) == after.writes, "an idle fleet caused %v writes", float64(writes)-after.writes)
	})
	return cost{(after.writes - before.writes) / n, (after.reads - before.reads) / n, (after.cpu - before.cpu) / n}
}

func TestTheCostOfEachTarget(t *testing.T) {
	if got := costOfARevision(newOwnScene(t), 100, 0); got.writes > 6 || got.reads > 2 {
		t.Errorf("got %+v, want at most 6 writes and 2 reads", got)
	}
}

func BenchmarkFleet(b *testing.B) {
	hub := newOwnScene(b).hub
	small, large := costOfARevision(newScene(b, hub, hub), 100, 0), costOfARevision(newScene(b, hub, hub), 1000, 0)
	soaked := costOfARevision(newScene(b, hub, hub), 1000, 2*time.Second)
	b.Run("Writes", func(b *testing.B) { speed.AtMost(b, 5.1, large.writes) })
	b.Run("WritesWithASoak", func(b *testing.B) { speed.AtMost(b, 7.1, soaked.writes) })
	b.Run("Reads", func(b *testing.B) { speed.AtMost(b, 2, large.reads) })
	b.Run("CPU", func(b *testing.B) {
		b.ReportMetric(1000*large.cpu, "ms/target")
		speed.AtMost(b, 1.5, large.cpu/small.cpu)
	})
}

// BenchmarkStoredCopies counts the copies of a 650 KB revision that the hub holds for 50 targets, beside that in the spec.
func BenchmarkStoredCopies(b *testing.B) {
	s, content := newOwnScene(b), noise(650_000)
	s.operator()
	release := s.newRelease(s.targets(slices.Repeat([]string{"east"}, 50)...), configMap("a", content))
	release.Spec.Rollout.MaxUpdate = nil
	s.create(release)
	rest := asJSON(s.await(rollout.ReasonCompleted).Status) + s.kubectl("get", "deliveries", "--output=json")
	stored := strings.Count(rest, content[:40]) * len(content)
	for _, secret := range s.contentSecrets() {
		stored += len(secret.Data["content"])
	}
	speed.AtMost(b, 1, float64(stored)/float64(len(content)))
}

// BenchmarkHungMembers times a change to one of 20 members, each with a Release of its own. Ten of the others get
// a change just before it, and either answer or begin to hang at that moment.
func BenchmarkHungMembers(b *testing.B) {
	s := newOwnScene(b)
	for i := range 19 {
		s.members[fmt.Sprint("member-", i)] = s.hub
	}
	operator := s.operator()
	var names []string
	for name := range s.members {
		names = append(names, name)
	}
	slices.Sort(names)
	var releases []*v1alpha1.Release
	for _, target := range s.targets(names...) {
		release := s.newRelease([]v1alpha1.Target{target}, configMap("a", "0"))
		if release.Spec.Delivery.Assessment.StabilizationWindow = seconds(3); target.Cluster != "east" {
			release.Name = target.Cluster
		}
		s.create(release)
		releases = append(releases, release)
	}
	round := 0
	change := func(hang bool) float64 {
		for _, name := range names[1:11] {
			operator.members[name].Hang(false)
		}
		time.Sleep(5 * time.Second)
		s.kubectl("wait", "releases", "--all", "--for=condition=Ready", "--timeout=170s")
		round++
		for _, release := range releases[1:11] {
			operator.members[release.Name].Hang(hang)
			before := release.DeepCopy()
			release.Spec.Manifests[0] = configMap("a", fmt.Sprint(round))
			must(b, s.hub.client.Patch(b.Context(), release, client.MergeFrom(before)))
		}
		start := time.Now()
		s.setManifests(configMap("a", fmt.Sprint(round)))
		s.await(rollout.ReasonCompleted)
		return time.Since(start).Seconds()
	}
	var plain, hung float64
	for range 3 {
		plain, hung = plain+change(false), hung+change(true)
	}
	b.ReportMetric(plain/3, "healthy-s")
	speed.AtMost(b, 1.5, hung/plain)
}
