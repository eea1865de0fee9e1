package settletest

import (
	"math/rand/v2"
	"slices"
	"time"
)

// A chance is one way for a history to leave the path that it takes without faults.
type chance int

const (
	cacheLags chance = iota
	cacheLagsAtTimeout
	changesMerge
	cacheStartsOld
	callFails
	replyIsLost
	writeConflicts
	crashAtWrite
	crashWhenIdle
	stepComesEarly
	stepComesInDelay
	callIsSlow
	reconcileOvertakes
	collectorIsLate
	chanceCount
)

// The sizes of crashAtWrite.
const beforeWrite, afterWrite = 1, 2

var chances = [chanceCount]struct {
	// group holds the faults of which any leaves it out.
	group Faults
	// sizes is how many forms it has. A lower number is a milder form.
	sizes int
	// follows is set if it is offered only after another fault.
	follows bool
}{
	cacheLags:          {group: StaleCaches, sizes: len(lags)},
	cacheLagsAtTimeout: {group: StaleCaches, sizes: len(lags) - 1, follows: true},
	changesMerge:       {group: StaleCaches, sizes: 1, follows: true},
	cacheStartsOld:     {group: StaleCaches | OldLeaderCache, sizes: 4, follows: true},
	callFails:          {group: FailedCalls, sizes: 1},
	replyIsLost:        {group: FailedCalls, sizes: 1},
	writeConflicts:     {group: FailedCalls, sizes: 1},
	crashAtWrite:       {group: Crashes, sizes: afterWrite},
	crashWhenIdle:      {group: Crashes, sizes: 1},
	stepComesEarly:     {group: Races, sizes: 1},
	stepComesInDelay:   {group: Races, sizes: 1, follows: true},
	callIsSlow:         {group: Races, sizes: 1},
	reconcileOvertakes: {group: Races, sizes: 1},
	collectorIsLate:    {group: Races, sizes: 1},
}

// A place is where a chance is offered, such as a failure of "update Pod default/web".
type place struct {
	chance  chance
	subject string
}

// A fault takes a chance on the nth visit to a place. Since it does not name a position
// in the history, it keeps its meaning when other faults are removed.
type fault struct {
	place
	nth, size int
	// second and nthInSecond say the same by the clock, and count instead if byClock is set. That
	// keeps its meaning when removed faults had caused visits, as a crash causes a start.
	second      int64
	nthInSecond int
	byClock     bool
}

// isAt reports whether f is to be taken at a visit.
func (f fault) isAt(visit fault) bool {
	if f.byClock {
		return f.place == visit.place && f.second == visit.second && f.nthInSecond == visit.nthInSecond
	}
	return f.place == visit.place && f.nth == visit.nth
}

// mostFaults bounds the faults of one history, so that they stop.
const mostFaults = 20

// A plan decides which chances one history takes: those in its script, or some at random.
type plan struct {
	// salt varies what a real cluster leaves to chance. Only a history without faults has one.
	salt   int
	script []fault
	random *rand.Rand
	odds   [chanceCount]float64

	over    bool
	visits  map[place]fault // It holds the last visit to each place.
	offered [chanceCount]int
	taken   []fault
}

// randomPlan draws a few kinds of fault, so that the others do not hide their effects, and
// aims at one to four of each. Faultless is the plan of the history without faults, which
// shows how often each chance is offered.
func randomPlan(random *rand.Rand, faultless *plan, without Faults) *plan {
	p := &plan{random: random}
	for c, about := range chances {
		switch {
		case about.group&without != 0:
		case about.follows:
			p.odds[c] = 0.5
		case random.IntN(3) == 0:
			p.odds[c] = min(0.5, float64(int(1)<<random.IntN(3))/float64(faultless.offered[c]+1))
		}
	}
	return p
}

// size offers a chance, and returns the size of the fault, or 0 for none.
func (p *plan) size(c chance, subject string) int {
	if p.over {
		return 0
	}
	if p.visits == nil {
		p.visits = map[place]fault{}
	}
	last := p.visits[place{c, subject}]
	f := fault{place: place{c, subject}, nth: last.nth + 1, second: time.Now().Unix(), nthInSecond: 1}
	if last.second == f.second {
		f.nthInSecond += last.nthInSecond
	}
	p.visits[f.place] = f
	p.offered[c]++
	if i := slices.IndexFunc(p.script, func(s fault) bool { return s.isAt(f) }); i >= 0 {
		f.size = p.script[i].size
	} else if p.random != nil && len(p.taken) < mostFaults && p.random.Float64() < p.odds[c] {
		f.size = 1 + p.random.IntN(chances[c].sizes)
	}
	if f.size > 0 {
		p.taken = append(p.taken, f)
	}
	return f.size
}

func (p *plan) onlyHurriesSteps() bool {
	return !slices.ContainsFunc(p.taken, func(f fault) bool { return f.chance != stepComesEarly && f.chance != stepComesInDelay })
}

func (p *plan) takes(c chance, subject string) bool { return p.size(c, subject) > 0 }
