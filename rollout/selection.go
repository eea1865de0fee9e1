package rollout

import (
	"fmt"
	"math/bits"

	"github.com/settle/settle/rollout/internal/selectors"
)

// selection is the stage and the windows that a target's labels choose.
type selection struct {
	windows selectors.Set
	stage   uint8
}

// selectTargets fills in the selections, and the fleet's domains. It returns the first
// target that the policy rejects and why, or -1.
func (e *Engine) selectTargets(f *fleet, selections []selection) (bad int, problem string) {
	if len(e.stages) == 1 && len(e.policy.Windows) == 0 && e.policy.Topology == nil {
		return -1, ""
	}
	var domains map[string]int32
	if e.policy.Topology != nil {
		domains, f.domainOf = map[string]int32{}, f.scratch.numbers.Make(len(f.targets))
	}
	for first := 0; first < len(selections); first += selectors.Batch {
		batch := make([]map[string]string, selectors.Batch)[:min(selectors.Batch, len(selections)-first)]
		for i := range batch {
			batch[i] = f.targets[first+i].Labels
		}
		if bad, problem := e.selectBatch(batch, selections[first:]); bad >= 0 {
			return first + bad, problem
		}
		for i := 0; domains != nil && i < len(batch); i++ {
			f.domainOf[first+i] = domainOf(batch[i], e.policy.Topology.Key, domains)
		}
	}
	f.domains += len(domains)
	return -1, ""
}

// selectBatch fills in a selection for each set of labels. It returns what selectTargets does.
func (e *Engine) selectBatch(batch []map[string]string, selections []selection) (bad int, problem string) {
	if len(e.stages) > 1 {
		stages := e.stageSelectors.Match(batch)
		for i, matches := range stages[:len(batch)] {
			stage, only := matches.Only()
			if !only {
				if stage, problem = e.stageAmong(matches); problem != "" {
					return i, problem
				}
			}
			selections[i].stage = uint8(stage)
		}
	}
	if len(e.windows) > 0 {
		windows := e.windowSelectors.Match(batch)
		for i, matches := range windows[:len(batch)] {
			selections[i].windows = matches & e.stages[selections[i].stage].windows
		}
	}
	return -1, ""
}

// stageAmong returns the stage of a target that matches no stage or several, or why the
// policy rejects it.
func (e *Engine) stageAmong(matches selectors.Set) (stage int, problem string) {
	first := bits.TrailingZeros32(uint32(matches))
	switch {
	case matches == 0 && e.policy.OnUnmatched == UnmatchedReject:
		return 0, "is in no stage; change its labels, the selectors or onUnmatched"
	case matches == 0:
		return e.unmatched(), ""
	case e.policy.OnOverlap == OverlapReject:
		second := bits.TrailingZeros32(uint32(matches) &^ (1 << first))
		return 0, fmt.Sprintf("is in the stages %s and %s; change its labels, the selectors or onOverlap", e.stages[first].name, e.stages[second].name)
	case e.policy.OnOverlap == OverlapUseLast:
		return bits.Len32(uint32(matches)) - 1, ""
	}
	return first, ""
}

// domainOf numbers the values of a label from 1, as it meets them. No value is 0.
func domainOf(labels map[string]string, key string, numbers map[string]int32) int32 {
	value, present := labels[key]
	number := numbers[value]
	if !present {
		return 0
	} else if number == 0 {
		number = int32(len(numbers) + 1)
		numbers[value] = number
	}
	return number
}
