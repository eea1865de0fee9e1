package rollout

import "strconv"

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

// status counts the targets of a tally together with the installs beside it.
func (t tally) status(name string, installs *tally) StageStatus {
	for c, n := range installs.of {
		t.of[c] += n
	}
	s := StageStatus{Name: name, Counts: t.counts(), Total: -t.of[isSkipped]}
	for _, n := range t.of {
		s.Total += n
	}
	return s
}

// stageStatuses returns Decision.Stages.
func (e *Engine) stageStatuses(f *fleet, view *survey) []StageStatus {
	if len(e.stages) == 1 {
		return nil
	}
	statuses := make([]StageStatus, 0, len(e.stages))
	for i := range e.stages {
		if i != e.unmatched() || f.stageSizes[i] > 0 {
			statuses = append(statuses, view.byStage[i].status(e.stages[i].name, &view.installsByStage[i]))
		}
	}
	return statuses
}

// summary returns Decision.Summary. A halted run shows the stage that stopped it.
func (e *Engine) summary(run *State, view *survey) string {
	stage := e.frontStage(run, view)
	for i := len(e.stages) - 1; i >= 0 && run.Phase == PhaseHalted; i-- {
		if view.byStage[i].failed() > 0 {
			stage = i
			break
		}
	}
	prefix, s := "", view.total.status("", &view.installs)
	if stage >= 0 && stage != e.unmatched() {
		prefix, s = e.stages[stage].name+" ", view.byStage[stage].status("", &view.installsByStage[stage])
	}
	return prefix + strconv.Itoa(int(s.Finished)) + "/" + strconv.Itoa(int(s.Total))
}
