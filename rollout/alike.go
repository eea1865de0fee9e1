package rollout

import "github.com/settle/settle/health"

// alike is a number of targets that no rule can tell apart, unless the State lists
// them. Most fleets have only a few sorts of target, and a step judges each sort once.
type alike struct {
	// Target is the first of them.
	*Target
	selection
	count  int
	traits uint64
}

// sorter puts targets with those that they are like. It looks only where it last
// saw a similar one, so it may make several groups of one sort. That costs only time.
type sorter struct {
	groups []alike
	// recent holds indexes into groups, plus one.
	recent [256]int32
}

// groupAlike returns the groups, and the group of each target.
func groupAlike(targets []Target, selections []selection, scratch *scratch) (groups []alike, groupOf []int32) {
	s, groupOf := sorter{groups: scratch.groups.Make(8)[:0]}, scratch.numbers.Make(len(targets))
	selections, groupOf = selections[:len(targets)], groupOf[:len(targets)]
	for i := range targets {
		groupOf[i] = s.add(&targets[i], selections[i])
	}
	return s.groups, groupOf
}

// add returns the index of the target's group.
func (s *sorter) add(t *Target, chosen selection) int32 {
	traits := uint64(chosen.windows)<<32 | uint64(chosen.stage)<<8 | traitsOf(t)
	slot := &s.recent[(traits^uint64(t.Attempt)<<16)*0x9e3779b97f4a7c15>>56]
	if *slot != 0 {
		g := &s.groups[*slot-1]
		if g.traits == traits && g.Attempt == t.Attempt && g.Revision == t.Revision && g.Report.Revision == t.Report.Revision {
			g.count++
			return *slot - 1
		}
	}
	s.groups = append(s.groups, alike{Target: t, selection: chosen, count: 1, traits: traits})
	*slot = int32(len(s.groups))
	return *slot - 1
}

// traitsOf has all that the rules read of a target that the State does not list, but
// for its labels, its attempt and its revisions.
func traitsOf(t *Target) (traits uint64) {
	switch t.Report.Health {
	case health.Healthy:
		traits = 1
	case health.Degraded:
		traits = 2
	case health.Progressing:
		traits = 3
	}
	if t.deferred() {
		traits |= 4
	}
	if t.Report.Outdated {
		traits |= 32
	}
	if t.Report.Attempt != t.Attempt {
		traits |= 8
		if t.Report.Attempt < t.Attempt {
			traits |= 16
		}
	}
	return traits
}
