package main

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/settle/settle/assessment"
	"github.com/settle/settle/config"
	"github.com/settle/settle/examples/internal/fleet"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/rollout"
)

// demoReport is the story of a demo run.
type demoReport struct {
	Phase       rollout.Phase `json:"phase"`
	Message     string        `json:"message"`
	Targets     int           `json:"targets"`
	Updated     int           `json:"updated"`
	MaxInFlight int           `json:"maxInFlight"`
	Skips       int           `json:"skippedTurns"`
	Elapsed     seconds       `json:"elapsedSeconds"`
	// Saved is the waiting that evidence saved over the timers, summed over targets.
	Saved  seconds     `json:"savedSeconds"`
	Events []demoEvent `json:"events"`

	settings config.Settings
	start    time.Time
	// order has the updated targets as they started, and ends those with a verdict.
	order  []string
	starts map[string]seconds
	ends   map[string]demoEvent
}

type demoEvent struct {
	At      seconds `json:"atSeconds"`
	Target  string  `json:"target"`
	Reason  string  `json:"reason"`
	Message string  `json:"message"`
}

func newDemoReport(s config.Settings, targets int, start time.Time) *demoReport {
	return &demoReport{settings: s, start: start, Targets: targets, Events: []demoEvent{}, starts: map[string]seconds{}, ends: map[string]demoEvent{}}
}

func (r *demoReport) record(e fleet.Event) {
	event := demoEvent{At: seconds(e.At.Sub(r.start)), Target: e.Target, Reason: e.Reason, Message: e.Message}
	switch e.Reason {
	case fleet.ReasonStaleSkip:
		r.Skips++
	case fleet.ReasonStarted:
		if _, again := r.starts[e.Target]; !again {
			r.order = append(r.order, e.Target)
		}
		r.starts[e.Target] = event.At
		delete(r.ends, e.Target)
		r.MaxInFlight = max(r.MaxInFlight, len(r.starts)-len(r.ends))
	case string(assessment.Effective), string(assessment.Ineffective), string(assessment.Inconclusive):
		r.ends[e.Target] = event
	}
	r.Events = append(r.Events, event)
}

func (r *demoReport) finish(sim *fleet.Sim) {
	state, ready := sim.Rollout()
	r.Phase, r.Message, r.Updated = state.Phase, ready.Message, len(r.order)
	r.Elapsed = seconds(sim.Now().Sub(r.start))
	for _, target := range r.order {
		r.Saved += seconds(max(sim.Assessment(target).Saved(), 0))
	}
}

func (r *demoReport) fine() bool { return r.Phase == rollout.PhaseCompleted }

// mostShown is how many targets' stories are told in full.
const mostShown = 12

func (r *demoReport) print(p *printer) {
	maxUpdate, checks := "100%", "the built-in rules"
	if limit := r.settings.Rollout.MaxUpdate; limit != nil {
		maxUpdate = limit.String()
	}
	if profile := r.settings.Profile; len(profile.Checks) > 0 {
		checks = fmt.Sprintf("%s of profile %s", text.Count(len(profile.Checks), "check"), profile.Name)
	}
	p.linef("Taking %s from v1 to v2, %s at a time.", text.Count(r.Targets, "simulated cluster"), maxUpdate)
	p.linef("Health: %s. Resync of a %v.", checks, r.settings.Drift.Resync("Deployment"))

	shown := map[string]bool{"": true}
	var charted []string
	for i, target := range r.order {
		failed := r.ends[target].Reason != string(assessment.Effective)
		if i < mostShown || (failed && len(charted) < 2*mostShown) {
			shown[target], charted = true, append(charted, target)
		}
	}
	r.printEvents(p, shown)
	p.row()
	for _, target := range charted {
		end, ended := r.ends[target]
		if !ended {
			end = demoEvent{At: r.Elapsed, Reason: "unfinished"}
		}
		p.row(target, bar(r.starts[target], end.At, r.Elapsed), end.Reason)
	}
	if rest := len(r.order) - len(charted); rest > 0 {
		p.linef("... and %d more; -o json has every event.", rest)
	}
	p.row()
	p.linef("%s after %v: %d of %d got the change, at most %d at a time.", r.Phase, r.Elapsed, r.Updated, r.Targets, r.MaxInFlight)
	if !r.fine() {
		p.linef("Why: %s.", r.Message)
	}
	p.linef("Evidence that the change had landed saved %v of waiting on timers, over all targets.", r.Saved)
}

// printEvents folds the starts of one moment into a batch.
func (r *demoReport) printEvents(p *printer, shown map[string]bool) {
	batches, drifted := 0, map[string]bool{}
	for i := 0; i < len(r.Events); i++ {
		e := r.Events[i]
		if e.Reason == fleet.ReasonStarted {
			names := []string{e.Target}
			for ; i+1 < len(r.Events) && r.Events[i+1].Reason == e.Reason && r.Events[i+1].At == e.At; i++ {
				names = append(names, r.Events[i+1].Target)
			}
			if batches++; batches <= 2*mostShown {
				p.row("", "", "", "")
				p.row(clockFace(e.At), "fleet", "Batch "+strconv.Itoa(batches), text.List(names, len(names))+revisionNote(e.Message))
			}
			continue
		}
		// Later resyncs would bury the story.
		if shown[e.Target] && (e.Reason != fleet.ReasonDrift || !drifted[e.Target]) {
			drifted[e.Target] = drifted[e.Target] || e.Reason == fleet.ReasonDrift
			p.row(clockFace(e.At), cmp.Or(e.Target, "fleet"), e.Reason, e.Message)
		}
	}
}

// revisionNote names the revision of a batch, unless it is the one in the first line.
func revisionNote(revision string) string {
	if revision == firstRevision {
		return ""
	}
	return " to " + revision
}

func clockFace(at seconds) string {
	s := int64(time.Duration(at) / time.Second)
	return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
}
