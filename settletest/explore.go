package settletest

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/settle/settle/settletest/internal/apiserver"
	"github.com/settle/settle/settletest/internal/cache"
	"github.com/settle/settle/settletest/internal/state"
)

// An explorer plays the histories of one test.
type explorer struct {
	Test
	t       *testing.T
	catalog *apiserver.Catalog
	synced  cache.Synced
	// admitted holds the kinds for which some process has had a webhook.
	admitted map[*apiserver.Kind]bool
	// faultless is the first history, and want is how those without faults end. Both are nil during the first.
	faultless *history
	want      *state.Baseline
	// salt is the highest that a history has had.
	salt int
}

func newExplorer(t *testing.T, test Test) (*explorer, error) {
	switch {
	case test.Setup == nil:
		return nil, errors.New("Test.Setup is required: it adds your controllers to the manager")
	case test.Scenario == nil:
		return nil, errors.New("Test.Scenario is required: it creates the objects to reconcile")
	case test.Histories < 0:
		return nil, fmt.Errorf("Test.Histories is %d, and must not be negative", test.Histories)
	case test.Duration < 0:
		return nil, fmt.Errorf("Test.Duration is %s, and must not be negative", test.Duration)
	case test.Quiet < 0:
		return nil, fmt.Errorf("Test.Quiet is %s, and must not be negative", test.Quiet)
	}
	for i, name := range test.Clusters {
		if name == "" || slices.Contains(test.Clusters[:i], name) {
			return nil, fmt.Errorf("Test.Clusters[%d] is %q, but each cluster needs a name of its own", i, name)
		}
	}
	catalog, err := apiserver.NewCatalog(test.CRDs...)
	if err != nil {
		return nil, fmt.Errorf("Test.CRDs: %w", err)
	}
	test.Scheme = cmp.Or(test.Scheme, scheme.Scheme)
	test.Quiet = cmp.Or(test.Quiet, 5*time.Minute)
	test.Histories = cmp.Or(test.Histories, 200)
	return &explorer{Test: test, t: t, catalog: catalog, synced: cache.NewSynced(), admitted: map[*apiserver.Kind]bool{}}, nil
}

// explore returns a summary of what it tried, or the story of what went wrong.
func explore(t *testing.T, test Test) (string, error) {
	e, err := newExplorer(t, test)
	if err != nil {
		return "", err
	}
	if err := e.playFaultless(); err != nil {
		return "", err
	}

	var failed []*history
	var shrinker *shrinker
	var faults, reconciles int
	for n := 0; n < e.Histories && (len(failed) == 0 || shrinker.wantsAnother(failed)); n++ {
		h := e.play(randomPlan(rand.New(rand.NewPCG(e.Seed, uint64(n))), e.faultless.plan, e.Without))
		if h.failure != nil && h.failure.kind == stalled {
			return "", h.report("")
		}
		if err := e.ruleOutChance(h); err != nil {
			return "", err
		}
		faults, reconciles = faults+len(h.plan.taken), reconciles+h.reconciles
		if h.failure != nil {
			shrinker = cmp.Or(shrinker, e.newShrinker())
			failed = append(failed, shrinker.shrink(h))
		}
	}
	if len(failed) > 0 {
		return "", e.reportShortest(failed)
	}
	if faults == 0 {
		return "", errors.New("no history had a fault. Leave less out in Test.Without, or raise Test.Histories")
	}
	return fmt.Sprintf("%d histories passed, with %d faults and %d reconciles.%s%s", e.Histories, faults, reconciles, e.faultless.gaps, e.noise()), nil
}

func (e *explorer) reportShortest(failed []*history) error {
	h := slices.MinFunc(failed, func(a, b *history) int {
		return cmp.Or(cmp.Compare(len(a.plan.taken), len(b.plan.taken)), cmp.Compare(len(a.story.lines), len(b.story.lines)))
	})
	note := fmt.Sprintf("Faults are marked with !. Test.Seed is %d.", e.Seed)
	if h.unshrunk {
		note += fmt.Sprintf(" The search for a shorter story stopped after %s, so some faults may play no part.", shrinkTime)
	}
	if again := e.play(&plan{script: h.plan.taken}); again.failure == nil || again.story.String() != h.story.String() {
		note += " The same faults do not always give this story: the operator depends on something random, such as the order of a map."
	}
	return h.report(note)
}

// stallSeconds is how long, in real time, one turn of a history may take.
var stallSeconds = 30

// play plays one history in a bubble of virtual time.
func (e *explorer) play(p *plan) *history {
	h := &history{explorer: e, plan: p}
	done := make(chan struct{})
	go func() {
		defer close(done)
		returned := false
		defer func() {
			// synctest panics if the operator leaves goroutines behind. They do no harm.
			if r := recover(); r != nil && (!returned || !strings.Contains(fmt.Sprint(r), "deadlock")) {
				panic(r)
			}
		}()
		synctest.Test(e.t, func(*testing.T) {
			defer func() { returned = true }()
			h.play()
		})
	}()

	second := time.NewTicker(time.Second)
	defer second.Stop()
	for turns, idle := int64(0), 0; idle < stallSeconds; idle++ {
		select {
		case <-done:
			return h
		case <-second.C:
		}
		if now := h.turns.Load(); now != turns {
			turns, idle = now, 0
		}
	}
	return &history{explorer: e, plan: &plan{}, failure: &failure{kind: stalled, message: fmt.Sprintf(
		"nothing has happened for %d seconds of real time. settletest does not model a goroutine that waits for a mutex, "+
			"for the network or for a channel that was made outside Test.Setup. "+
			"If reconciles share a mutex that they hold during a call, set Test.Without to Races.", stallSeconds)}}
}
