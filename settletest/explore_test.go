package settletest

import (
	"flag"
	"os"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"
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
