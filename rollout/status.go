package rollout

import "fmt"

// StageStatus says how far a stage has come. Its JSON form suits a status.
type StageStatus struct {
	// Name is empty for the final stage of targets that no selector matches.
	// +optional
	Name string `json:"name,omitempty"`
	// Total is how many of its targets the run is to reach. Skipped ones are left out.
	// +optional
	Total  int32 `json:"total,omitempty"`
	Counts `json:",inline"`
}

// count counts the target in a place.
func (c *Counts) count(p *place) {
	switch notStarted := p.state.is(waiting | requeued); {
	case notStarted && p.need == skipped:
		c.Skipped++
	case notStarted && p.need == deferred:
		c.Deferred++
	case notStarted:
		c.Waiting++
	case p.state == finished:
		c.Finished++
	case p.state == soaking:
		c.Soaking++
	case p.state.is(inFlight):
		c.Updating++
	case p.state.is(unconfirmed | wavering):
		c.Unconfirmed++
	case p.state == regressed:
		c.Regressed++
	case p.excused:
		c.AlreadyBroken++
	case p.state == degraded:
		c.Failed++
	default:
		c.TimedOut++
	}
}

func (c *Counts) failures() int32 { return c.Failed + c.TimedOut + c.Regressed + c.AlreadyBroken }

// statuses counts the fleet and each of its stages, installs and all.
func (e *Engine) statuses(view *survey) (whole StageStatus, stages []StageStatus) {
	stages = make([]StageStatus, len(e.stages))
	for i := range view.places {
		p := &view.places[i]
		whole.count(p)
		stages[p.stage].count(p)
		whole.Total++
		stages[p.stage].Total++
	}
	whole.Total -= whole.Skipped
	for i := range stages {
		stages[i].Name = e.stages[i].name
		stages[i].Total -= stages[i].Skipped
	}
	return whole, stages
}

// report fills in the counts and the summary of a decision.
func (e *Engine) report(d *Decision, run *State, f *fleet, view *survey) {
	whole, stages := e.statuses(view)
	d.Counts, d.Total, d.Summary = whole.Counts, whole.Total, fmt.Sprintf("%d/%d", whole.Finished, whole.Total)
	if i := e.summaryStage(run, view); i >= 0 && i != e.unmatched() {
		d.Summary = fmt.Sprintf("%s %d/%d", stages[i].Name, stages[i].Finished, stages[i].Total)
	}
	if len(e.policy.Stages) > 0 {
		if d.Stages = stages; f.stageSizes[e.unmatched()] == 0 {
			d.Stages = stages[:e.unmatched()]
		}
	}
}

// summaryStage returns the stage that stopped a halted run, or else the one whose turn it is, or -1.
func (e *Engine) summaryStage(run *State, view *survey) int {
	for i := len(e.stages) - 1; i >= 0 && run.Phase == PhaseHalted; i-- {
		if view.byStage[i].failures() > 0 {
			return i
		}
	}
	return e.frontStage(run, view)
}
