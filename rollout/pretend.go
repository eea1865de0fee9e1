package rollout

import (
	"slices"
	"time"

	"github.com/settle/settle"
	"github.com/settle/settle/health"
)

// pretendFleet plays the targets of a forecast. To keep a small cap on a large fleet
// from being quadratic, it shows the engine only those that can matter to a step.
type pretendFleet struct {
	*fleet
	// engine is at its best, and its clock reads now.
	engine     *Engine
	now        time.Time
	revision   string
	revert     bool
	updateTime time.Duration
	// lanes has the targets of each stage that are still to start.
	lanes  [][]*lane
	laneOf map[laneKey]*lane
	// finished has a target of each stage that has finished, or -1, and begun one that
	// has the revision for each domain of a stage.
	finished []int
	begun    map[stageDomain]int
	// deferred has one target that is passed over, if any is. It keeps the run from passing.
	deferred []int
	// listed has the targets that the state lists, and healthyAt when each target that
	// was started turns healthy.
	listed    []int
	healthyAt map[int]time.Time
	// mostThatFit bounds how many of the queued targets one state can name.
	mostThatFit int
}

// lane is a queue of targets that nothing but their order tells apart, so they start
// from its head.
type lane struct {
	laneKey
	targets []int
}

type laneKey struct {
	stageDomain
	windows windowSet
}

type stageDomain struct {
	stage, domain int
}

func newPretendFleet(e *Engine, f *fleet, revision string, updateTime time.Duration, revert bool) *pretendFleet {
	p := &pretendFleet{
		fleet: f, revision: revision, revert: revert, updateTime: updateTime, healthyAt: map[int]time.Time{}, begun: map[stageDomain]int{},
		lanes: make([][]*lane, len(e.stages)), laneOf: map[laneKey]*lane{}, finished: slices.Repeat([]int{-1}, len(e.stages)),
	}
	p.engine = e.optimistic(f, revision, settle.ClockFunc(func() time.Time { return p.now }))
	for i := range f.targets {
		t, key := &f.targets[i], p.keyOf(i)
		switch need := e.needOf(&State{}, t, key.stage); {
		case t.Revision == revision:
			p.finished[key.stage], p.begun[key.stageDomain] = i, i
		case need == deferred && p.deferred == nil:
			p.deferred = []int{i}
		case need == queued:
			l := p.laneOf[key]
			if l == nil {
				l = &lane{laneKey: key}
				p.laneOf[key], p.lanes[key.stage] = l, append(p.lanes[key.stage], l)
			}
			l.targets = append(l.targets, i)
			p.mostThatFit = max(p.mostThatFit, (nameRoom+spareRoom)/sizeOf(t.Name, t.UID != "")+1)
		}
	}
	return p
}

func (p *pretendFleet) keyOf(target int) laneKey {
	return laneKey{stageDomain{p.stageOf[target], p.domainOf[target]}, p.windowsOf[target]}
}

// sortLanes puts each lane in order, and the lanes of a stage in that of their heads.
func (p *pretendFleet) sortLanes() {
	for _, lanes := range p.lanes {
		heads := make([]int, len(lanes))
		for i, l := range lanes {
			heads[i] = p.sorted(l.targets)[0]
		}
		for i, head := range p.sorted(heads) {
			lanes[i] = p.laneOf[p.keyOf(head)]
		}
	}
}

// limits returns the most targets of a stage that are in flight at once, and the
// most that start in one step.
func (p *pretendFleet) limits(stage int) (inFlight, starts int) {
	e, s := p.engine, &p.engine.stages[stage]
	domains, perDomain := e.policy.Topology.limits()
	inFlight = min(e.maxUpdate.value, s.maxUpdate.value, p.mostThatFit)
	inFlight = max(min(inFlight, min(domains, p.domains)*min(perDomain, inFlight)), 1)
	if e.spacing == 0 {
		return inFlight, inFlight
	}
	return int(min(time.Duration(inFlight), (p.updateTime+s.soak)/max(e.spacing, time.Second)+1)), 1
}

// effort estimates the work of a forecast before any is done.
func (p *pretendFleet) effort() (effort int) {
	e := p.engine
	domains, perDomain := e.policy.Topology.limits()
	for stage, lanes := range p.lanes {
		inFlight, starts := p.limits(stage)
		targets, longest := 0, 0
		for _, l := range lanes {
			targets, longest = targets+len(l.targets), max(longest, len(l.targets))
		}
		// Beside those in flight, a step is shown the heads of other lanes.
		otherLanes := min(max(len(lanes)-1, 0), min(domains, len(lanes))+1)
		shown := min(inFlight, targets, longest*min(domains, len(lanes))) + 1 + otherLanes*min(starts, perDomain, longest) + len(lanes)/32
		if p.updateTime > e.deadline {
			// They all time out, and stay listed until the budget or the state is used up.
			targets = min(targets, e.maxFailures.value+inFlight, p.mostThatFit)
			shown += targets / 2
		}
		steps := 2
		if p.updateTime > applyInterval && e.stages[stage].soak > 0 {
			steps++ // One looks for the apply, one sees it healthy, and one ends the soak.
		}
		batches := max((targets+starts-1)/starts, min(len(lanes), p.domains)/domains, longest/perDomain)
		effort += batches * steps * (stepEffort + shown)
	}
	return effort
}

// relevant appends the targets that can matter to the next step: those that the
// state lists, a finished one for each stage, and the heads of the next stage's lanes.
func (p *pretendFleet) relevant(targets []Target) []Target {
	shown := slices.Concat(p.listed, p.deferred)
	for stage := range p.lanes {
		if p.revert {
			stage = len(p.lanes) - 1 - stage
		}
		if p.finished[stage] >= 0 {
			shown = append(shown, p.finished[stage])
		}
		if p.lanes[stage] = slices.DeleteFunc(p.lanes[stage], func(l *lane) bool { return len(l.targets) == 0 }); len(p.lanes[stage]) > 0 {
			shown = p.heads(shown, stage)
			break
		}
	}
	slices.Sort(shown)
	for _, i := range slices.Compact(shown) {
		targets = append(targets, p.show(i))
	}
	return targets
}

// heads appends the targets of a stage that could start next, and one more of each
// lane, which shows the engine that work is left.
func (p *pretendFleet) heads(shown []int, stage int) []int {
	_, starts := p.limits(stage)
	domains, perDomain := p.engine.policy.Topology.limits()
	// Only the first few domains that have the same windows can be the next to begin.
	couldBegin, met := map[stageDomain]bool{}, map[windowSet]int{}
	for _, l := range p.lanes[stage] {
		if target, begun := p.begun[l.stageDomain]; begun {
			shown, couldBegin[l.stageDomain] = append(shown, target), true
		} else if met[l.windows]++; met[l.windows] <= min(domains, starts)+1 {
			couldBegin[l.stageDomain] = true
		}
	}
	for _, l := range p.lanes[stage] {
		if couldBegin[l.stageDomain] {
			shown = append(shown, l.targets[:min(len(l.targets), min(starts, perDomain)+1)]...)
		}
	}
	return shown
}

// show returns a target as it is now. A first run has attempt 1.
func (p *pretendFleet) show(target int) Target {
	t := p.targets[target]
	healthyAt, isStarted := p.healthyAt[target]
	if !isStarted && t.Revision != p.revision {
		t.Revision, t.Attempt, t.Report = "", 0, Report{}
		return t
	}
	t.Revision, t.Attempt, t.Report = p.revision, 1, Report{Health: health.Healthy, Revision: p.revision, Attempt: 1}
	if p.now.Before(healthyAt) {
		t.Report.Health = health.Progressing
	}
	return t
}

// carryOut starts the targets that a decision applies, retires those that it has
// finished, and returns when the next thing happens.
func (p *pretendFleet) carryOut(d *Decision) settle.Next {
	retired := map[int]bool{}
	for _, event := range d.Events {
		for _, name := range event.Targets {
			switch i := p.byName[name]; event.Type {
			case EventFinished:
				retired[i], p.finished[p.stageOf[i]] = true, i
			case EventStarted:
				l := p.laneOf[p.keyOf(i)]
				l.targets, p.begun[l.stageDomain] = l.targets[1:], i
				p.listed, p.healthyAt[i] = append(p.listed, i), p.now.Add(p.updateTime)
			}
		}
	}
	p.listed = slices.DeleteFunc(p.listed, func(i int) bool { return retired[i] })

	switch {
	case len(d.Apply) > 0 && p.updateTime == 0:
		return settle.At(p.now)
	case len(d.State.Flights) == 0 && !timeWillHelp(d.Blockers):
		return settle.Never() // Windows would go on opening and closing for ever.
	}
	// They are in order of start, so the first that is not yet healthy is the next.
	for _, i := range p.listed {
		if at := p.healthyAt[i]; at.After(p.now) && d.State.InFlight(p.targets[i].Name) {
			return settle.Earliest(d.Next, settle.At(at))
		}
	}
	return d.Next
}

// timeWillHelp reports whether waiting can start a target of a run that has none in flight.
func timeWillHelp(blockers []Blocker) bool {
	return !slices.ContainsFunc(blockers, Blocker.needsIntervention) && slices.ContainsFunc(blockers, func(b Blocker) bool { return !b.Until.IsZero() })
}
