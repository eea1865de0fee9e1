package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/config"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
	"github.com/settle/settle/rollout"
)

func planCommand(flags *flag.FlagSet) action {
	files := filesFlag(flags, "a Sveltos profile or promotion, or a fleet with a rollout policy and labelled targets (required)")
	count := flags.Int("targets", 0, "`number` of simulated targets, unless a file lists them")
	updateTime := flags.Duration("update-time", assessment.DefaultStabilizationWindow, "how long a target takes to turn healthy")
	revision := flags.String("revision", "next", "the `revision` that approvals are checked against")
	now := time.Now()
	nowFlag(flags, &now, "the `time` at which the run starts"+orThePresent)
	running := flags.String("running", "", "a `revision` whose run is under way, for onNewRevision")
	good := listFlag(flags, "good", "a `revision` that has been good, for revertHistory; repeat it, oldest first")
	return func(in *input, _ []string) (report, error) {
		if len(*files) == 0 {
			return nil, errors.New("-f is required; give a Sveltos profile, or a file with rollout and targets")
		}
		s, err := in.settings(*files, config.Sveltos, config.Fleet)
		if err != nil {
			return nil, err
		}
		if s.Targets == nil && !given(flags, "targets") && !s.namesEveryTarget() && len(s.Profile.SetRefs) == 0 {
			return nil, errors.New("--targets is required, unless a file lists the targets")
		}
		targets, err := s.targets(flags, *count, rollout.MaxTargets)
		if err != nil {
			return nil, err
		}
		deadline := times.Or(s.Rollout.ProgressDeadline, rollout.DefaultProgressDeadline)
		if !given(flags, "update-time") {
			*updateTime = min(*updateTime, deadline/2)
		} else if *updateTime < 0 || *updateTime >= deadline {
			return nil, fmt.Errorf("--update-time %s: must be from 0 to just under the progress deadline of %s", times.FormatDuration(*updateTime), times.FormatDuration(deadline))
		}

		start := now.Truncate(time.Second)
		engine, err := rollout.New(s.Rollout, settle.ClockFunc(func() time.Time { return start }))
		if err != nil {
			return nil, err
		}
		forecast, err := engine.Forecast(rollout.Scenario{Revision: *revision, Targets: targets, UpdateTime: *updateTime, GoodRevisions: *good, Running: *running})
		if err != nil {
			return nil, err
		}
		r := newPlanReport(forecast, start, *updateTime)
		r.Notes = s.notes(flags, targets)
		r.dated, r.start = len(s.Rollout.Windows) > 0, start
		return r, nil
	}
}

// notes says what the files and flags ask for that a plan leaves out, or that has no effect on this fleet.
func (s settings) notes(flags *flag.FlagSet, targets []rollout.Target) []string {
	notes := []string{}
	if absent := s.refsOutside(s.Targets); s.Targets != nil && len(absent) > 0 {
		notes = append(notes, "The plan leaves out the clusterRefs that are not in the fleet: "+text.List(absent, len(absent))+".")
	}
	if given(flags, "targets") && s.namesEveryTarget() {
		notes = append(notes, "The profile selects by clusterRefs alone, so --targets adds nothing.")
	}
	for _, stage := range s.Profile.Stages {
		var keys []string
		if len(stage.PreHealthCheckDeployment) > 0 {
			keys = append(keys, "preHealthCheckDeployment")
		}
		if len(stage.PostDelayHealthChecks) > 0 {
			keys = append(keys, "postDelayHealthChecks")
		}
		if len(keys) > 0 {
			notes = append(notes, fmt.Sprintf("The plan does not model the %s of stage %s, which may take longer or stop the promotion.",
				strings.Join(keys, " and "), stage.Name))
		}
	}
	anyTarget := func(has func(labels.Labels) bool) bool {
		return slices.ContainsFunc(targets, func(t rollout.Target) bool { return has(labels.Set(t.Labels)) })
	}
	policy := s.Rollout
	for _, w := range policy.Windows {
		if selector, err := metav1.LabelSelectorAsSelector(w.Selector); w.Selector != nil && err == nil && !anyTarget(selector.Matches) {
			notes = append(notes, "Window "+w.Name+" selects no target.")
		}
	}
	if t := policy.Topology; t != nil && !anyTarget(func(l labels.Labels) bool { return l.Has(t.Key) }) {
		notes = append(notes, "No target has the label "+t.Key+", so the whole fleet is one domain.")
	}
	if given(flags, "good") && policy.RevertHistory == 0 {
		notes = append(notes, "The policy has no revertHistory, so --good changes nothing.")
	}
	if given(flags, "running") && policy.OnNewRevision != rollout.NewRevisionFinish {
		notes = append(notes, "The policy lacks onNewRevision: Finish, so --running changes nothing.")
	}
	return notes
}

type planReport struct {
	Batches [][]string `json:"batches"`
	// Revisions, Stages, Starts and Waits have an entry for each batch.
	Revisions    []string        `json:"revisions"`
	Stages       []string        `json:"stages"`
	Starts       []seconds       `json:"startSeconds"`
	Waits        [][]planWait    `json:"waits"`
	UpdateTime   seconds         `json:"updateSeconds"`
	Finish       seconds         `json:"finishSeconds"`
	Approvals    []string        `json:"approvals"`
	StateLimited bool            `json:"stateLimited"`
	Counts       rollout.Counts  `json:"counts"`
	Progress     settle.Progress `json:"progress"`
	Notes        []string        `json:"notes"`

	// dated is true if the starts are to be shown as times, and not as time since start.
	dated bool
	start time.Time
}

// planWait is a part of the time between a batch and the one before it.
type planWait struct {
	Reason  string   `json:"reason"`
	Windows []string `json:"windows,omitempty"`
	Length  seconds  `json:"seconds"`
}

func (w planWait) String() string {
	what := map[string]string{
		rollout.ReasonUpdating: "updates", rollout.ReasonSoaking: "soak", rollout.ReasonSpacing: "spacing", rollout.ReasonStageWaiting: "the stage's wait",
		rollout.ReasonAwaitingWindow: "windows (" + strings.Join(w.Windows, ", ") + ")", rollout.ReasonStateFull: "room in the state",
	}[w.Reason]
	return fmt.Sprintf("%v for %s", w.Length, cmp.Or(what, w.Reason))
}

func newPlanReport(f rollout.Forecast, start time.Time, updateTime time.Duration) planReport {
	r := planReport{
		Batches: [][]string{}, Stages: []string{}, Starts: []seconds{}, Revisions: []string{}, Waits: [][]planWait{},
		UpdateTime: seconds(updateTime), Finish: seconds(f.Finish.Sub(start)),
		Approvals: append([]string{}, f.Approvals...), StateLimited: f.StateLimited, Counts: f.Counts, Progress: f.Progress,
	}
	for _, batch := range f.Batches {
		r.Batches = append(r.Batches, batch.Targets)
		waits := []planWait{}
		for _, w := range batch.Waits {
			waits = append(waits, planWait{w.Reason, w.Windows, seconds(w.Duration)})
		}
		r.Revisions, r.Waits = append(r.Revisions, batch.Revision), append(r.Waits, waits)
		r.Stages = append(r.Stages, batch.Stage)
		r.Starts = append(r.Starts, seconds(batch.Start.Sub(start)))
	}
	return r
}

// fine is false if even a healthy fleet would leave targets waiting.
func (r planReport) fine() bool { return r.Counts.Waiting == 0 && r.Progress.Activity != settle.Stuck }

func (r planReport) print(p *printer) {
	const mostRows = 50
	p.row("BATCH", "STAGE", "START", "", "SIZE", "TARGETS", "AFTER WAITING")
	for i, names := range r.Batches {
		if i == mostRows {
			p.linef("... and %d more; -o json lists them all.", len(r.Batches)-i)
			break
		}
		start, waits := r.Starts[i], make([]string, len(r.Waits[i]))
		for j, w := range r.Waits[i] {
			waits[j] = w.String()
		}
		when := start.String()
		if r.dated {
			when = r.start.Add(time.Duration(start)).UTC().Format("Mon 2006-01-02 15:04 MST")
		}
		p.row(strconv.Itoa(i+1), cmp.Or(r.Stages[i], "-"), when, bar(start, start+r.UpdateTime, r.Finish),
			strconv.Itoa(len(names)), text.List(names, len(names)), text.List(waits, len(waits)))
	}
	p.row()
	if last := len(r.Revisions) - 1; last > 0 && r.Revisions[0] != r.Revisions[last] {
		p.linef("Revision %s finishes first, and %s begins with batch %d.", r.Revisions[0], r.Revisions[last], slices.Index(r.Revisions, r.Revisions[last])+1)
	}
	if len(r.Batches) > 0 {
		p.linef("If each target turns healthy in %v, the last is finished after %v.", r.UpdateTime, r.Finish)
	}
	if len(r.Approvals) > 0 {
		p.linef("That needs approvals in time for: %s.", strings.Join(r.Approvals, ", "))
	}
	if r.StateLimited {
		p.linef("Batches are smaller than maxUpdate allows, to keep the stored state under 1 MiB.")
	}
	if r.Counts.Skipped > 0 {
		p.linef("Skipped %s in no stage.", text.Count(int(r.Counts.Skipped), "target"))
	}
	if r.Progress.Activity != settle.Done {
		p.linef("The run does not complete: %s.", r.Progress.Message)
	}
	for _, note := range r.Notes {
		p.row(note)
	}
}
