package main

import (
	"flag"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/config"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/internal/times"
)

func timelineCommand(flags *flag.FlagSet) action {
	files := filesFlag(flags, "Kubernaut's values, or a service's config.yaml")
	var change assessment.Change
	flags.StringVar(&change.Target.Group, "group", "", "API `group` of the changed object (default: the core group)")
	flags.BoolVar(&change.Target.GitOps, "gitops", false, "a GitOps tool delivers the change")
	flags.BoolVar(&change.Proactive, "proactive", false, "the change answers a forecasting alert")
	return func(in *input, _ []string) (report, error) {
		if change.Target.Group == "core" {
			change.Target.Group = ""
		}
		if group := change.Target.Group; group != "" && len(validation.IsDNS1123Subdomain(group)) > 0 {
			return nil, fmt.Errorf("--group %q: must be an API group in lower case with no version, such as apps or cert-manager.io", group)
		}
		s, err := in.settings(*files, config.Kubernaut)
		if err != nil {
			return nil, err
		}
		engine, err := assessment.New(s.Assessment, settle.ClockFunc(time.Now))
		if err != nil {
			return nil, err
		}
		schedule := engine.Schedule(change)
		r := timelineReport{
			Propagation: seconds(schedule.Propagation.Total),
			Check:       seconds(schedule.Check),
			AlertCheck:  seconds(schedule.AlertCheck),
			Deadline:    seconds(schedule.Deadline),
			Extended:    schedule.Extended,
			Settings:    s.timings(),
		}
		for _, stage := range schedule.Propagation.Stages {
			r.Stages = append(r.Stages, timelineStage{Name: string(stage.Name), Delay: seconds(stage.Delay), Why: stage.Why})
		}
		return r, nil
	}
}

// timings says what each duration is, and which file set it.
func (s settings) timings() []timelineSetting {
	type policy = assessment.Policy
	timing := func(key string, fallback time.Duration, of func(policy) *metav1.Duration) timelineSetting {
		t := timelineSetting{Key: key, Value: seconds(times.Or(of(s.Assessment), fallback)), Default: true}
		var before policy
		for _, l := range s.layers {
			// A file that sets a key stores a new pointer, even for the same value.
			if of(l.Assessment) != of(before) {
				t.File, t.Default = l.file, false
			}
			before = l.Assessment
		}
		return t
	}
	return []timelineSetting{
		timing("gitOpsSyncDelay", delay.DefaultGitOpsSyncDelay, func(p policy) *metav1.Duration { return p.AsyncPropagation.GitOpsSyncDelay }),
		timing("operatorReconcileDelay", delay.DefaultOperatorReconcileDelay, func(p policy) *metav1.Duration { return p.AsyncPropagation.OperatorReconcileDelay }),
		timing("stabilizationWindow", assessment.DefaultStabilizationWindow, func(p policy) *metav1.Duration { return p.StabilizationWindow }),
		timing("proactiveAlertDelay", assessment.DefaultProactiveAlertDelay, func(p policy) *metav1.Duration { return p.ProactiveAlertDelay }),
		timing(validityWindow, assessment.DefaultValidityWindow, func(p policy) *metav1.Duration { return p.ValidityWindow }),
		timing("scrapeInterval", assessment.DefaultPollInterval, func(p policy) *metav1.Duration { return p.PollInterval }),
	}
}

const validityWindow = "validityWindow"

type timelineSetting struct {
	Key     string  `json:"key"`
	Value   seconds `json:"seconds"`
	Default bool    `json:"default"`
	File    string  `json:"file,omitempty"`
}

func (t timelineSetting) source() string {
	switch {
	case !t.Default:
		return fileName(t.File)
	case t.Key == validityWindow:
		return "default; Kubernaut's Helm chart has a default of its own, 120s"
	}
	return "default"
}

type timelineReport struct {
	Propagation seconds           `json:"propagationSeconds"`
	Check       seconds           `json:"checkSeconds"`
	AlertCheck  seconds           `json:"alertCheckSeconds"`
	Deadline    seconds           `json:"deadlineSeconds"`
	Extended    bool              `json:"extended"`
	Stages      []timelineStage   `json:"stages"`
	Settings    []timelineSetting `json:"settings"`
}

type timelineStage struct {
	Name  string  `json:"name"`
	Delay seconds `json:"delaySeconds"`
	Why   string  `json:"why"`
}

func (timelineReport) fine() bool { return true }

func (r timelineReport) print(p *printer) {
	span := func(name string, from, to seconds, note string) {
		if from == to {
			p.row(name, "-", "-", "", note)
		} else {
			p.row(name, from.String(), to.String(), bar(from, to, r.Deadline), note)
		}
	}
	p.row("PHASE", "FROM", "TO", "", "NOTE")
	var at seconds
	for _, stage := range r.Stages {
		span(stage.Name, at, at+stage.Delay, stage.Why)
		at += stage.Delay
	}
	span("Stabilizing", r.Propagation, r.Check, "the target is left to settle")
	span("Assessing health, metrics", r.Check, r.Deadline, "until there is a verdict")
	span("Assessing alerts", r.AlertCheck, r.Deadline, "until there is a verdict")
	p.row()
	p.linef("The first check comes %v after the change, and the deadline %v after it.", r.Check, r.Deadline)
	if r.Extended {
		p.linef("The validity window is counted from the end of the waits.")
	}
	p.row()
	p.row("SETTING", "VALUE", "SOURCE")
	for _, t := range r.Settings {
		p.row(t.Key, t.Value.String(), t.source())
	}
}
