package main

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/settle/settle/config"
	"github.com/settle/settle/rollout"
)

// targets returns those that the files select: from the fleet that a file lists,
// or else from count simulated targets.
func (s settings) targets(flags *flag.FlagSet, count, limit int) ([]rollout.Target, error) {
	profileFile, fleetFile := s.files[config.Sveltos], s.files[config.Fleet]
	targets := s.Targets
	if profileFile != "" {
		var err error
		if targets, err = s.Profile.Select(s.Targets); err != nil {
			return nil, inFile(profileFile, err)
		}
	}
	if s.Targets == nil {
		return s.simulatedTargets(count, limit)
	}
	switch {
	case given(flags, "targets"):
		return nil, inFile(fleetFile, errors.New("lists the targets, so leave out --targets"))
	case len(s.Targets) == 0:
		return nil, inFile(fleetFile, errors.New("targets is empty; list some, each with a name"))
	case len(targets) > limit:
		return nil, inFile(fleetFile, fmt.Errorf("lists %d targets, and this command takes at most %d", len(targets), limit))
	case len(targets) > 0:
		return targets, nil
	case len(s.Profile.ClusterRefs) > 0:
		return nil, inFile(fleetFile, errors.New("none of the targets is in the clusterRefs or matches the clusterSelector; check their names and labels"))
	case s.hasSelector():
		return nil, inFile(fleetFile, fmt.Errorf("none of the targets matches the clusterSelector %s; check their labels", s.Profile.Selector))
	}
	return nil, inFile(profileFile, errSelectsNothing)
}

var errSelectsNothing = errors.New("spec.clusterSelector is empty and there are no clusterRefs, so Sveltos selects no cluster; give one of them")

// hasSelector reports whether the profile has a selector that can match.
func (s settings) hasSelector() bool {
	return s.Profile.Selector != nil && !labels.MatchesNothing(s.Profile.Selector)
}

// namesEveryTarget reports whether the profile selects by clusterRefs alone.
func (s settings) namesEveryTarget() bool { return len(s.Profile.ClusterRefs) > 0 && !s.hasSelector() }

// simulatedTargets stand for what a selector would find. The profile's
// clusterRefs add to them.
func (s settings) simulatedTargets(count, limit int) ([]rollout.Target, error) {
	switch {
	case s.namesEveryTarget():
		count = 0
	case s.Profile.Selector != nil && !s.hasSelector():
		return nil, inFile(s.files[config.Sveltos], errSelectsNothing)
	case count < 1 || count > limit:
		return nil, fmt.Errorf("--targets %d: must be from 1 to %d", count, limit)
	}
	targets := make([]rollout.Target, count)
	for i := range targets {
		targets[i].Name = "cluster-" + strconv.Itoa(i+1)
	}
	if stages := s.Rollout.Stages; len(s.Profile.Stages) > 0 && len(stages) > 0 {
		for i := range targets {
			targets[i].Labels = labelsFor(stages[i*len(stages)/max(count, len(stages))].Selector)
		}
	}
	for _, name := range s.refsOutside(targets) {
		targets = append(targets, rollout.Target{Name: name})
	}
	if len(targets) > limit {
		return nil, fmt.Errorf("with the clusterRefs there are %d targets, and this command takes at most %d", len(targets), limit)
	}
	return targets, nil
}

// labelsFor makes up labels that a selector matches.
func labelsFor(selector *metav1.LabelSelector) map[string]string {
	if selector == nil {
		return nil
	}
	made := labels.Set{}
	for _, r := range selector.MatchExpressions {
		if r.Operator == metav1.LabelSelectorOpIn {
			made[r.Key] = r.Values[0]
		} else if r.Operator == metav1.LabelSelectorOpExists && !made.Has(r.Key) {
			made[r.Key] = "simulated"
		}
	}
	return labels.Merge(made, selector.MatchLabels)
}

// refsOutside returns the names of the clusterRefs that are not among the targets. A
// name includes its namespace only where it would otherwise be ambiguous.
func (s settings) refsOutside(targets []rollout.Target) []string {
	if len(s.Profile.ClusterRefs) == 0 {
		return nil
	}
	// Both maps have the namespaces of each name.
	present, absent := map[string][]string{}, map[string][]string{}
	for _, t := range targets {
		namespace, name, qualified := strings.Cut(t.Name, "/")
		if !qualified {
			namespace, name = "", t.Name
		}
		present[name] = append(present[name], namespace)
	}
	for _, ref := range s.Profile.ClusterRefs {
		same := func(namespace string) bool {
			return namespace == "" || ref.Namespace == "" || namespace == ref.Namespace
		}
		if !slices.ContainsFunc(present[ref.Name], same) && !slices.Contains(absent[ref.Name], ref.Namespace) {
			absent[ref.Name] = append(absent[ref.Name], ref.Namespace)
		}
	}
	var names []string
	for name, in := range absent {
		for _, namespace := range in {
			if len(in) == 1 && present[name] == nil {
				namespace = ""
			}
			names = append(names, strings.TrimPrefix(namespace+"/"+name, "/"))
		}
	}
	slices.Sort(names)
	return names
}
