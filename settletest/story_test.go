package settletest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// large makes much that is right, and among that takes one child as proof of another.
func large() Test {
	return withWidgets(Test{Pods: HealthyPods, Without: allFaults &^ Crashes, Setup: widgets(func(ctx context.Context, o *operator, w *Widget) error {
		for i := range 16 {
			if found, err := exists(ctx, o, configMap(named("first"))); i == 8 && err == nil && !found {
				if err := errors.Join(o.Create(ctx, configMap(child(w, "first"))), o.Create(ctx, secret("second"))); err != nil {
					return err
				}
			}
			if err := o.ensure(ctx, &corev1.ServiceAccount{ObjectMeta: child(w, fmt.Sprint("part-", i))}); err != nil {
				return err
			}
		}
		return o.ensure(ctx, &appsv1.Deployment{ObjectMeta: child(w, "a"), Spec: appsv1.DeploymentSpec{Template: template("a", "")}})
	})})
}

func TestALongStoryIsFoldedUnlessAskedNotTo(t *testing.T) {
	checkStory(t, "folded", large())
	test := large()
	test.Scenario = func(w *World) {
		w.Create(widget("a", 1, ""))
		w.Backup()
	}
	test.Pods, test.Histories = nil, 30
	mustFail(t, test, "the user makes a backup")
	t.Setenv(fullStories, "1")
	mustFail(t, large(), "creates ServiceAccount default/part-3")
}

// busyPods makes three pods, about which the stand-ins have much to tell.
func busyPods(ctx context.Context, o *operator, w *Widget) (err error) {
	for i := range 3 {
		err = errors.Join(err, o.ensure(ctx, &corev1.Pod{ObjectMeta: child(w, fmt.Sprint(w.Name, "-", i)), Spec: template("a", "").Spec}))
	}
	return err
}

// The operator rightly notes whether a claim found the pool.
func TestAStoryOfEarlyStepsShowsTheFieldThatDiffersAndAdvisesSettle(t *testing.T) {
	test := withWidgets(Test{Pods: HealthyPods, Without: allFaults &^ Races, Histories: 30, Setup: widgets(func(ctx context.Context, o *operator, w *Widget) error {
		if w.Name == "pool" {
			return busyPods(ctx, o, w)
		}
		notes := configMap(named("notes"))
		if err := o.ensure(ctx, notes); err != nil || notes.Data != nil {
			return err
		}
		warm, _ := exists(ctx, o, &corev1.Pod{ObjectMeta: named("pool-0")})
		notes.Data = map[string]string{"a": "1", "b": "2", "c": "3", "warm": fmt.Sprint(warm)}
		return o.Update(ctx, notes)
	})})
	scenario := func(between func(*World)) func(*World) {
		return func(w *World) {
			w.Create(widget("pool", 1, ""))
			between(w)
			w.Create(widget("claim", 1, ""))
		}
	}
	test.Scenario = scenario(func(*World) {})
	checkStory(t, "early-steps", test)
	test.Scenario = scenario((*World).Settle)
	Check(t, test)
}

func TestAStoryFoldsWhatBecomesOfTheObjectsAtIssue(t *testing.T) {
	for name, lasting := range map[string]bool{"extra-pods": false, "lasting-error": true} {
		checkStory(t, name, withWidgets(Test{Pods: HealthyPods, Without: allFaults &^ Crashes, Setup: widgets(func(ctx context.Context, o *operator, w *Widget) error {
			if w.Status.Ready {
				return nil
			}
			if err := busyPods(ctx, o, w); err != nil {
				return err
			}
			var pods corev1.PodList
			if err := o.List(ctx, &pods); err != nil || lasting && len(pods.Items) > 3 {
				return errors.Join(err, errors.New("too many pods"), errors.New("delete one"))
			}
			if err := o.Create(ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, GenerateName: "a-"}}); err != nil {
				return err
			}
			w.Status.Ready = true
			return o.Status().Update(ctx, w)
		})}))
	}
}

func TestProgressShowsTheFewestFaultsSoFar(t *testing.T) {
	defer func(d time.Duration, w io.Writer) { progressEvery, progress = d, w }(progressEvery, progress)
	var shown strings.Builder
	progressEvery, progress = 0, &shown
	s := (&explorer{t: t}).newShrinker()
	for _, faults := range []int{2, 9} {
		s.hasTime(&history{plan: &plan{taken: make([]fault, faults)}, failure: &failure{}})
	}
	if strings.Count(shown.String(), "fails with 2 faults") != 2 {
		t.Errorf("got the progress %q, want 2 faults both times", &shown)
	}
}

func TestTheFailureWithTheFewestFaultsIsToldEvenIfAnotherHasFewerSteps(t *testing.T) {
	e, err := newExplorer(t, withWidgets(halfDone(false)))
	if err != nil {
		t.Fatal(err)
	}
	failed := func(message string, faults, steps int) *history {
		return &history{explorer: e, plan: &plan{taken: make([]fault, faults)}, failure: &failure{message: message}, story: story{lines: make([]line, steps)}}
	}
	if err := e.reportShortest([]*history{failed("many", 7, 3), failed("long", 2, 5), failed("best", 2, 4)}); !strings.HasPrefix(err.Error(), "best") {
		t.Errorf("got the failure:\n%v", err)
	}
}

func TestShrinkingIsBoundedAndShowsProgress(t *testing.T) {
	defer func(a, b time.Duration, w io.Writer) { shrinkTime, progressEvery, progress = a, b, w }(shrinkTime, progressEvery, progress)
	var shown strings.Builder
	shrinkTime, progressEvery, progress = 0, 0, &shown
	mustFail(t, withWidgets(halfDone(false)), "The search for a shorter story stopped after 0s")
	if want := "and looks for fewer for up to 0s more: the faults change how the history ends."; !strings.Contains(shown.String(), want) {
		t.Errorf("got the progress %q, want %q", &shown, want)
	}
}

func TestAFaultIsFoundAgainWithoutTheCrashesBeforeIt(t *testing.T) {
	e, err := newExplorer(t, withWidgets(oldLeaderCache(false)))
	if err := errors.Join(err, e.playFaultless()); err != nil {
		t.Fatal(err)
	}
	// Three early crashes make the start that matters the fourth.
	crash, old := place{crashAtWrite, "create PersistentVolumeClaim default/second"}, place{cacheStartsOld, "widgets"}
	h := e.play(&plan{script: []fault{
		{place: crash, nth: 1, size: beforeWrite}, {place: crash, nth: 2, size: beforeWrite}, {place: crash, nth: 3, size: beforeWrite},
		{place: place{crashWhenIdle, "quiet"}, nth: 3, size: 1}, {place: old, nth: 4, size: 1},
	}})
	if len(h.plan.taken) != 5 || h.failure == nil {
		t.Fatalf("the script no longer fails with five faults:\n%s", &h.story)
	}
	plays := 0
	for script := range simpler(h.plan.taken) {
		if plays++; e.play(&plan{script: script}).failure != nil {
			if len(script) != 2 || plays > 2 {
				t.Errorf("play %d failed, with %d faults; want the last two faults within two plays", plays, len(script))
			}
			return
		}
	}
	t.Error("no simpler script fails")
}
