package rollout

import (
	"slices"
	"strings"

	"github.com/settle/settle"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
)

const (
	awaitsRetry   = "a new revision or a new retry token"
	awaitsReports = "reports from the targets"
)

// aboutTargets has the blockers that name targets, in their order. Each has its words,
// and the outside event that would lift it.
var aboutTargets = []about{
	{ReasonUnapplied, "started but not yet applied", "the applies to show"},
	{ReasonUpdating, "updating", awaitsReports},
	{ReasonSoaking, "soaking", ""},
	{ReasonAbsent, "in flight but missing from the fleet", ""},
	{ReasonWavering, "finished but Degraded, within degradedGrace", ""},
	{ReasonUnconfirmed, "updated but without a verdict", awaitsReports},
	{ReasonDeferred, "paused or unreachable", "deferred targets to become available"},
	{ReasonReplaced, "failed, but perhaps replaced since", ""},
	{ReasonFailed, "failed", ""},
	{ReasonTimedOut, "timed out", ""},
	{ReasonRegressed, "no longer healthy", ""},
	{ReasonAlreadyBroken, "already broken", ""},
	{ReasonInstalling, "installing the last good revision", awaitsReports},
	{ReasonInstallFailed, "failed to install the last good revision", ""},
	{ReasonNoRevision, "waiting to install the last good revision", ""},
}

type about struct{ reason, what, awaits string }

// reasonOf returns the blocker that names a target in the snapshot, if any does.
func reasonOf(run *State, f *fleet, p *place, t *Target) string {
	switch notStarted := p.state.is(waiting | requeued); {
	case notStarted && p.need == deferred:
		return ReasonDeferred
	case notStarted && p.need == queued && run.stopped() && t.Revision == "" && (f.fallback == "" || f.fallback != run.LastGood.Revision):
		return ReasonNoRevision
	case notStarted, p.state == finished:
		return ""
	case p.install && p.state.is(inFlight):
		return ReasonInstalling
	case p.install:
		return ReasonInstallFailed
	case p.excused && p.state.is(degraded|timedOut):
		return ReasonAlreadyBroken
	}
	return stateReasons[p.state]
}

var stateReasons = map[targetState]string{
	starting: ReasonUpdating, updating: ReasonUpdating, relapsed: ReasonUpdating, soaking: ReasonSoaking,
	unapplied: ReasonUnapplied, held: ReasonUnapplied, unconfirmed: ReasonUnconfirmed, wavering: ReasonWavering,
	degraded: ReasonFailed, timedOut: ReasonTimedOut, regressed: ReasonRegressed,
}

// blockers lists all that stands between the run and a healthy fleet.
func (e *Engine) blockers(run *State, records []record, f *fleet, view *survey, t turn, windows []Blocker, now moment) []Blocker {
	var blockers []Blocker
	if run.Phase == PhaseHalted {
		blockers = append(blockers, Blocker{Reason: run.Stop.Reason})
	}
	switch hasWork := run.Phase == PhaseProgressing || run.Phase == PhaseRollingBack || view.installs.queued+view.installs.slots > 0; {
	case hasWork && e.policy.Paused:
		blockers = append(blockers, Blocker{Reason: ReasonPaused})
	case hasWork && !f.mayApply:
		blockers = append(blockers, Blocker{Reason: ReasonNotPermitted})
	}
	blockers = append(blockers, t.gates...)
	if slices.ContainsFunc(view.places, func(p place) bool { return t.inLine(&p) }) {
		if e.freeSlots(f, view, t.stage) > 0 && roomOf(records).full() {
			blockers = append(blockers, Blocker{Reason: ReasonStateFull})
		}
		if e.tooSoon(run, now) {
			blockers = append(blockers, Blocker{Reason: ReasonSpacing, Until: run.LastStartedAt.Add(e.spacing)})
		}
	}

	named := map[string][]string{}
	for i := range f.targets {
		if reason := reasonOf(run, f, &view.places[i], &f.targets[i]); reason != "" {
			named[reason] = append(named[reason], f.targets[i].Name)
		}
	}
	for i := range records {
		if r := &records[i]; r.state == absent {
			named[ReasonAbsent] = append(named[ReasonAbsent], r.name)
		} else if r.maybeReplaced() {
			named[ReasonReplaced] = append(named[ReasonReplaced], r.name)
		}
	}
	for _, a := range aboutTargets {
		if a.reason == ReasonDeferred {
			blockers = append(blockers, windows...)
		}
		if names := named[a.reason]; len(names) > 0 {
			blockers = append(blockers, Blocker{Reason: a.reason, Targets: firstFew(names), Count: len(names)})
		}
	}
	return blockers
}

// progress sums the decision up: the first blocker gives the reason, and all of
// them the message.
func (e *Engine) progress(run *State, f *fleet, view *survey, blockers []Blocker, over overrun) settle.Progress {
	p := settle.Progress{Activity: settle.Working, Reason: ReasonUpdating}
	parts := []string{e.headline(run, &view.total, over)}
	var awaits []string
	for _, b := range blockers {
		what, awaited := e.describe(b, run, f, over)
		if b.Count > 0 {
			parts = append(parts, what+": "+text.List(b.Targets, b.Count))
		} else if what != "" {
			parts = append(parts, what)
		}
		if awaited != "" && !slices.Contains(awaits, awaited) {
			awaits = append(awaits, awaited)
		}
	}
	if len(run.Messages) > 0 {
		parts = append(parts, joinMessages(run.Messages))
	}
	if f.wanted != run.Revision {
		parts = append(parts, "revision "+shown(f.wanted)+" waits for this run to finish")
	}
	p.Message, p.Awaits = text.Message(strings.Join(parts, "; ")), text.Message(strings.Join(awaits, "; "))
	if len(blockers) > 0 {
		p.Reason = blockers[0].Reason
	}

	switch anyFailed, noneFinished := view.total.failures() > 0, view.total.Finished == 0; {
	case run.Phase == PhaseHalted, run.Phase == PhaseCompleted && anyFailed && noneFinished:
		p.Activity, p.Awaits = settle.Stuck, awaitsRetry
	case run.Phase == PhaseRolledBack && anyFailed:
		p.Activity, p.Reason, p.Awaits = settle.Stuck, ReasonRollbackFailed, awaitsRetry
	case run.Phase == PhaseRolledBack:
		p.Activity, p.Reason, p.Awaits = settle.Stuck, ReasonRolledBack, awaitsRetry
	case run.Phase == PhaseCompleted && anyFailed:
		p.Activity, p.Reason = settle.Done, ReasonCompletedWithFailures
	case run.Phase == PhaseCompleted && noneFinished:
		p.Activity, p.Reason = settle.Done, ReasonNoTargets
	case run.Phase == PhaseCompleted:
		p.Activity, p.Reason = settle.Done, ReasonCompleted
	case slices.ContainsFunc(blockers, func(b Blocker) bool { return b.Reason == ReasonAwaitingWindow && b.Until.IsZero() }) && !run.stopped():
		p.Activity, p.Reason = settle.Stuck, ReasonAwaitingWindow
	case p.Reason == ReasonBudgetExceeded,
		p.Reason == ReasonStageUnproven && view.byStage[e.stageNamed(blockers[0].Stage)].Deferred == 0,
		p.Reason == ReasonStateFull && view.total.slots+view.absent == 0:
		p.Activity = settle.Stuck
	case run.Phase == PhaseRollingBack && !e.policy.Paused && f.mayApply:
		p.Reason = ReasonRollingBack
	}
	return p
}

// headline says where the run stands.
func (e *Engine) headline(run *State, total *tally, over overrun) string {
	message, what := "revision "+shown(run.Revision), ": "
	switch {
	case run.Phase == PhaseHalted && run.Revert:
		what = " halted, and a revert is not rolled back: " + run.Stop.Message + "; "
	case run.Phase == PhaseHalted && e.mayRollBack(run, over):
		what = " halted, with no earlier good revision to roll back to: " + run.Stop.Message + "; "
	case run.Phase == PhaseHalted && e.policy.OnFailure == FailureRollBack:
		what = " halted, and timeouts alone do not roll it back: " + run.Stop.Message + "; "
	case run.Phase == PhaseHalted:
		what = " halted: " + run.Stop.Message + "; "
	case run.Phase == PhaseRollingBack:
		what = " is rolling back to " + shown(run.goal()) + ": " + run.Stop.Message + "; "
	case run.Phase == PhaseRolledBack:
		return message + " was rolled back to " + shown(run.goal()) + ": " + run.Stop.Message
	case run.Revert:
		what = " (a revert): "
	case e.expedites(run) && run.ongoing():
		what = " (expedited): "
	}
	message += what + text.Count(int(total.Finished), "target") + " finished"
	if total.Waiting > 0 {
		message += " and " + text.Count(int(total.Waiting), "target") + " waiting"
	}
	return message
}

// describe returns a blocker in words, but for the names of its targets, and the
// outside event that would lift it.
func (e *Engine) describe(b Blocker, run *State, f *fleet, over overrun) (what, awaits string) {
	switch {
	case b.Reason == ReasonNoRevision && run.LastGood.Revision == "":
		return "left with no revision, since none has been good yet", ""
	case b.Reason == ReasonNoRevision && !e.installs(run, f):
		return "left with no revision, since the last good one was halted, aborted or reverted", ""
	case b.Reason == ReasonAbsent && f.partial:
		return "in flight but missing from a partial list", "the missing targets, or a list that is whole"
	}
	if i := slices.IndexFunc(aboutTargets, func(a about) bool { return a.reason == b.Reason }); i >= 0 {
		return aboutTargets[i].what, aboutTargets[i].awaits
	}
	switch stage := "stage " + b.Stage; {
	case b.Reason == ReasonBudgetExceeded && run.Phase != PhaseHalted:
		return over.message + ", so no more start", "a larger budget or fleet, " + awaitsRetry
	case b.Reason == ReasonPaused:
		return "the run is paused", "the run to be resumed"
	case b.Reason == ReasonNotPermitted:
		return "the controller has no permission to apply", "permission to apply"
	case b.Reason == ReasonAwaitingWindow && b.Until.IsZero():
		return "never allowed to start by " + windowsNamed(b.Windows), "a change to the windows"
	case b.Reason == ReasonAwaitingWindow:
		return "delayed until " + times.Format(b.Until) + " by " + windowsNamed(b.Windows), ""
	case b.Reason == ReasonStageUnproven && f.stageSizes[e.stageNamed(b.Stage)] == 0:
		return stage + " matches no target, so later stages are held back: correct its selector, or mark it optional", "a target in " + stage
	case b.Reason == ReasonStageUnproven:
		return "no target of " + stage + " has succeeded, so later stages are held back", "a success in " + stage
	case b.Reason == ReasonAwaitingApproval:
		return stage + " needs approval", "approval of " + stage + " for revision " + shown(run.Revision)
	case b.Reason == ReasonStageWaiting:
		return stage + " waits until " + times.Format(b.Until), ""
	case b.Reason == ReasonStateFull:
		return "fewer targets start than maxUpdate allows, to keep the state under 1 MiB", "targets to finish, or failed ones to be retried"
	case b.Reason == ReasonSpacing:
		return "no target starts before " + times.Format(b.Until), ""
	}
	return "", ""
}

func windowsNamed(names []string) string {
	if len(names) == 1 {
		return "window " + names[0]
	}
	return "windows " + text.List(names, len(names))
}
