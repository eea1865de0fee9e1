package config

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/internal/document"
	"github.com/settle/settle/rollout"
)

// fleetTarget is the part of a [rollout.Target] that a person would write down.
type fleetTarget struct {
	Name        string            `json:"name"`
	Labels      map[string]string `json:"labels"`
	Priority    int32             `json:"priority"`
	Paused      bool              `json:"paused"`
	Unreachable bool              `json:"unreachable"`
}

func isFleet(doc document.Node) bool {
	return !doc.Key("kind").Exists() && (doc.Key("rollout").Exists() || doc.Key("targets").Exists())
}

func (s *Settings) loadFleet(doc document.Node) field.ErrorList {
	errs := doc.Only("rollout", "targets")
	// Decoding writes through pointers, which earlier copies of the settings share.
	s.Rollout = *s.Rollout.DeepCopy()
	errs = append(errs, decodeValid(doc.Key("rollout"), &s.Rollout)...)

	list := doc.Key("targets")
	if !list.Exists() {
		return errs
	}
	items, problems := list.Items()
	if len(items) > rollout.MaxTargets {
		return append(errs, field.TooMany(list.Path, len(items), rollout.MaxTargets))
	}
	errs = append(errs, problems...)
	s.Targets = make([]rollout.Target, len(items))
	seen := make(map[string]bool, len(items))
	for i, item := range items {
		var t fleetTarget
		switch problems := document.Decode(item, &t); {
		case len(problems) > 0:
			errs = append(errs, problems...)
		case t.Name == "":
			errs = append(errs, field.Required(item.Path.Child("name"), "give each target a name"))
		case seen[t.Name]:
			errs = append(errs, item.Key("name").Invalid("is a duplicate; give each target a name of its own"))
		}
		if len(errs) >= maxErrors {
			break
		}
		seen[t.Name] = true
		s.Targets[i] = rollout.Target{Name: t.Name, Labels: t.Labels, Priority: t.Priority, Paused: t.Paused, Unreachable: t.Unreachable}
	}
	return errs
}
