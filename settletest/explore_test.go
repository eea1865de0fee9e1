package settletest

import (
	"context"
	"flag"
	"fmt"
	"os"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var (
	seeds  = flag.Int("seeds", 1, "how many seeds to try each pattern with")
	update = flag.Bool("update", false, "rewrite the stories in testdata")
)

const allFaults = StaleCaches | FailedCalls | Crashes | Races

var storyLine = regexp.MustCompile(`(?m)^ *\d+:\d\d `)

func TestEveryBuggyReconcilerIsCaughtWithAShortStory(t *testing.T) {
	for _, p := range patterns {
		t.Run(p.name, func(t *testing.T) {
			caught, longest := 0, 0
			for seed := range uint64(*seeds) {
				test := withWidgets(p.test(false))
				test.Seed = seed
				if _, err := explore(t, test); err != nil {
					caught++
					steps := len(storyLine.FindAllString(err.Error(), -1))
					if longest = max(longest, steps); steps > 12 || steps == 0 {
						t.Errorf("seed %d has a story of %d steps:\n%v", seed, steps, err)
					}
				}
			}
			t.Logf("caught with %d of %d seeds; the longest story has %d steps", caught, *seeds, longest)
			if caught*20 < *seeds*19 {
				t.Error("want at least 19 in 20")
			}
		})
	}
}

func TestEveryFixedTwinPasses(t *testing.T) {
	for _, p := range patterns {
		t.Run(p.name, func(t *testing.T) {
			for seed := range uint64(*seeds) {
				test := withWidgets(p.test(true))
				test.Seed = seed
				Check(t, test)
			}
		})
	}
}

// Each pattern meets only the faults that it is about, so its story shows that it is caught for the right reason.
func TestTheSameSeedGivesTheSameStory(t *testing.T) {
	for _, p := range patterns {
		t.Run(p.name, func(t *testing.T) {
			test := withWidgets(p.test(false))
			if p.cause != 0 {
				test.Without = allFaults &^ p.cause
			}
			for range 2 {
				checkStory(t, p.name, test)
			}
		})
	}
}

// checkStory compares the failure of a test with a file in testdata/stories.
func checkStory(t *testing.T, name string, test Test) {
	t.Helper()
	_, err := explore(t, test)
	if err == nil {
		t.Fatal("the test passed")
	}
	file, got := "testdata/stories/"+name+".txt", err.Error()+"\n"
	if *update {
		if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", file, diff)
	}
}

func TestAnOldLeaderCacheCanBeLeftOutAlone(t *testing.T) {
	test := withWidgets(oldLeaderCache(false))
	test.Without = Races | FailedCalls
	mustFail(t, test, "add OldLeaderCache to Test.Without")
	test.Without |= OldLeaderCache
	Check(t, test)

	test = withWidgets(generatedName(false))
	test.Without = Races | FailedCalls | Crashes | OldLeaderCache
	mustFail(t, test, "the cache of pods falls behind")
}

// The operator remembers each pod that it knows it made, so neither fault is enough alone. Its other
// writes make it unlikely that two independent faults hit the same one.
func TestACacheOftenLagsBehindAWriteThatTimedOut(t *testing.T) {
	test := withWidgets(Test{Without: Crashes, Setup: widgets(func(ctx context.Context, o *operator, w *Widget) error {
		var pods corev1.PodList
		if err := o.List(ctx, &pods); err != nil {
			return err
		}
		if len(pods.Items) == 0 && o.memory["made"] == "" {
			if err := o.Create(ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, GenerateName: "a-"}}); err != nil {
				return err
			}
			o.memory["made"] = "yes"
		}
		for i := range 15 {
			if err := client.IgnoreAlreadyExists(o.ensure(ctx, configMap(child(w, fmt.Sprint("part-", i))))); err != nil {
				return err
			}
		}
		return nil
	})})
	for test.Seed = range 3 {
		mustFail(t, test, "but is told that the call timed out\n  0:00 ! the cache of pods falls behind")
	}
	test.Without, test.Histories = Crashes|StaleCaches, 50
	Check(t, test)
}
