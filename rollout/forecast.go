package rollout

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle"
	"github.com/settle/settle/internal/times"
)

// ErrForecastTooLong means that a rollout takes too many steps to play through,
// as one of a million targets, one at a time, does.
var ErrForecastTooLong = errors.New("the rollout has too many steps to forecast")

// A forecast's effort is the targets that it shows the engine, and stepEffort for
// each step. The limit is a few seconds' worth.
const (
	stepEffort        = 16
	maxForecastEffort = 8_000_000
)

// Scenario is a rollout that has not begun.
type Scenario struct {
	// Revision is the revision to roll out.
	Revision string
	// Targets is the fleet. Those that have the revision count as finished, and
	// those that are paused or unreachable stay so.
	Targets []Target
	// UpdateTime is how long each target takes from its start to turning healthy.
	// With 0 the forecast counts only soaks, waits and spacing.
	UpdateTime time.Duration
	// GoodRevisions are the revisions that have been good, oldest first. Revision is a
	// revert if it is among the last that revertHistory keeps.
	GoodRevisions []string
	// Running is a revision whose run is under way. With NewRevisionFinish the forecast
	// plays that run first, and its targets that have it count as finished.
	Running string
}

// Forecast is how a rollout goes at best: every target turns healthy, every
// approval is there in time, and the run is neither paused nor aborted.
type Forecast struct {
	// Batches lists the starts in order.
	Batches []Batch
	// Finish is when the last target settles.
	Finish time.Time
	// Approvals names the stages that need an approval which the policy lacks.
	Approvals []string
	// StateLimited is true if the limit on the size of a [State] makes some batch
	// smaller than the policy allows.
	StateLimited bool
	// Counts says where the targets end up.
	Counts Counts
	// Progress is the last word of the run. If it is not Done, it says what keeps
	// the run from completing.
	Progress settle.Progress
}

// Batch is the targets that one decision starts.
type Batch struct {
	// Revision is the Scenario's, or else the one that was Running.
	Revision string
	// Stage is empty for targets in no stage.
	Stage   string
	Start   time.Time
	Targets []string
	// Waits says what the time since the batch before, or since the run began, goes on.
	Waits []Wait
}

// Wait is a stretch of a forecast in which nothing starts.
type Wait struct {
	// Reason is that of the first blocker, such as Soaking or AwaitingWindow.
	Reason string
	// Windows names the windows that the run waits for.
	Windows  []string
	Duration time.Duration
}

// Forecast plays a rollout through from the present time, by stepping the engine.
func (e *Engine) Forecast(scenario Scenario) (Forecast, error) {
	if d := scenario.UpdateTime; d < 0 || d > times.MaxDuration {
		return Forecast{}, times.ValidateDuration(field.NewPath("scenario", "updateTime"), times.Duration(d), 0)[0]
	}
	if !storable(scenario.Running, maxRevisionBytes) {
		return Forecast{}, validateRevision(field.NewPath("scenario", "running"), scenario.Running)[0]
	}
	f, err := e.readFleet("scenario", Snapshot{Revision: scenario.Revision, Targets: scenario.Targets})
	if err != nil {
		return Forecast{}, err
	}
	before := State{Phase: PhaseProgressing, Revision: scenario.Running, Attempt: 1}
	if n := len(scenario.GoodRevisions); n > 0 {
		before.LastGood.Revision = scenario.GoodRevisions[n-1]
		before.EarlierGood = remember(scenario.GoodRevisions[:n-1], "", int(e.policy.RevertHistory)-1)
	}
	runs := []*pretendFleet{newPretendFleet(e, f, scenario.Revision, scenario.UpdateTime, e.reverts(&before, scenario.Revision))}
	if scenario.Running != "" && scenario.Running != scenario.Revision && e.newRevisionWaits(&before, f) {
		runs = slices.Insert(runs, 0, newPretendFleet(e, f, scenario.Running, scenario.UpdateTime, false))
	}
	for _, p := range runs {
		if p.effort() > maxForecastEffort {
			return Forecast{}, tooLong(f)
		}
	}
	forecast := Forecast{Finish: e.clock.Now().UTC()}
	var waits []Wait
	for _, p := range runs {
		if forecast, waits, err = e.play(p, forecast, waits); err != nil {
			return Forecast{}, err
		}
	}
	return forecast, nil
}

// play returns a forecast with one more run, and the waits since its last batch.
func (e *Engine) play(p *pretendFleet, forecast Forecast, waits []Wait) (_ Forecast, _ []Wait, err error) {
	p.now = forecast.Finish
	p.sortLanes()
	var d Decision
	if p.revert {
		d.State = State{Phase: PhaseProgressing, Revision: p.revision, Attempt: 1, Revert: true}
	}
	f, effort, snapshot := p.fleet, 0, Snapshot{Owner: "forecast", Revision: p.revision, Fresh: true}
	for at, more := p.now, true; more; at, more = p.carryOut(&d).Time() {
		waits, p.now = waited(waits, d.Blockers, at.Sub(p.now)), at
		snapshot.Targets = p.relevant(snapshot.Targets[:0])
		// The estimate cannot foresee how often windows open and close.
		if effort += stepEffort + len(snapshot.Targets); effort > 3*maxForecastEffort {
			return Forecast{}, nil, tooLong(f)
		}
		if d, err = p.engine.Step(d.State, snapshot); err != nil {
			return Forecast{}, nil, err
		}
		forecast.StateLimited = forecast.StateLimited || slices.ContainsFunc(d.Blockers, func(b Blocker) bool { return b.Reason == ReasonStateFull })
		if len(d.Apply) == 0 {
			continue
		}
		s := &e.stages[e.stageNamed(d.Apply[0].Stage)]
		batch := Batch{Revision: p.revision, Stage: s.name, Start: p.now, Waits: waits}
		for _, a := range d.Apply {
			batch.Targets = append(batch.Targets, a.Target)
		}
		forecast.Batches, waits = append(forecast.Batches, batch), nil
		approved := p.revert || slices.Contains(e.policy.Approvals, Approval{Stage: s.name, Revision: p.revision})
		if s.requireApproval && !approved && !slices.Contains(forecast.Approvals, s.name) {
			forecast.Approvals = append(forecast.Approvals, s.name)
		}
	}

	// A last look at the whole fleet gives the true counts.
	snapshot.Targets = make([]Target, len(f.targets))
	for i := range snapshot.Targets {
		snapshot.Targets[i] = p.show(i)
	}
	if d, err = p.engine.Step(d.State, snapshot); err != nil {
		return Forecast{}, nil, err
	}
	forecast.Finish, forecast.Counts, forecast.Progress = p.now, d.Counts, d.Progress
	return forecast, waits, nil
}

func tooLong(f *fleet) error {
	return fmt.Errorf("scenario.targets: %w: %d targets start too few at a time; raise maxUpdate, drop spacing, or forecast a part of the fleet",
		ErrForecastTooLong, len(f.targets))
}

// waited returns the waits with some more time spent on the first of the blockers.
func waited(waits []Wait, blockers []Blocker, d time.Duration) []Wait {
	if d <= 0 || len(blockers) == 0 {
		return waits
	}
	b := blockers[0]
	if last := len(waits) - 1; last >= 0 && waits[last].Reason == b.Reason && slices.Equal(waits[last].Windows, b.Windows) {
		waits[last].Duration += d
		return waits
	}
	return append(waits, Wait{Reason: b.Reason, Windows: b.Windows, Duration: d})
}

// optimistic returns an engine that has every approval, and is not paused, aborted or
// retried. Its percentages are resolved against the whole fleet, so that it decides
// the same when it is shown only a part.
func (e *Engine) optimistic(f *fleet, revision string, clock settle.Clock) *Engine {
	best := *e
	best.clock, best.policy.OnFailure, best.policy.Approvals = clock, FailureHalt, nil
	best.policy.Paused, best.policy.AbortRevision, best.policy.RetryToken = false, "", ""
	best.maxUpdate, best.maxFailures = quota{value: max(e.maxUpdate.of(f.size), 1)}, quota{value: e.maxFailures.of(f.size)}
	best.initialBatch = quota{value: e.initialBatch.of(f.size)}
	best.stages = slices.Clone(e.stages)
	for i := range best.stages {
		s := &best.stages[i]
		s.maxUpdate, s.maxFailures = quota{value: s.maxUpdate.of(f.stageSizes[i])}, quota{value: s.maxFailures.of(f.stageSizes[i])}
		best.policy.Approvals = append(best.policy.Approvals, Approval{Stage: s.name, Revision: revision})
	}
	return &best
}
