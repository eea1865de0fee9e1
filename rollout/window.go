package rollout

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle"
	"github.com/settle/settle/internal/times"
	"github.com/settle/settle/rollout/internal/calendar"
)

// Window is a span of time in which targets may start, or may not. It recurs, with a
// schedule and either a duration or an end, or it happens once, with from and until.
// It includes its start and not its end.
//
// +kubebuilder:object:generate=true
// +kubebuilder:validation:XValidation:rule="has(self.schedule) ? has(self.duration) != has(self.end) && !has(self.from) && !has(self.until) : has(self.from) && has(self.until) && !has(self.duration) && !has(self.end) && !has(self.timeZone)",message="give either a schedule with a duration or an end, or from and until"
// +kubebuilder:validation:XValidation:rule="!has(self.from) || !has(self.until) || self.from < self.until",message="until must be after from"
type Window struct {
	// Name identifies the window in messages.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`

	// Kind says whether targets may start only in the window, or only outside it.
	// +required
	Kind WindowKind `json:"kind"`

	// Schedule says when the window opens, in the five fields of cron: minute, hour,
	// day of the month, month and day of the week. "0 2 * * 0" is 02:00 on Sundays.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^\s*[^\s=@]+(\s+[^\s=@]+){4}\s*$`
	Schedule string `json:"schedule,omitempty"`

	// Duration is how long it stays open. It is elapsed time, whatever the clocks do.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	// +kubebuilder:validation:MaxLength=80
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s')",message="must be at least 1s"
	Duration *metav1.Duration `json:"duration,omitempty"`

	// End says when it closes, in the five fields of cron.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^\s*[^\s=@]+(\s+[^\s=@]+){4}\s*$`
	End string `json:"end,omitempty"`

	// TimeZone is the zone of schedule and end, such as Europe/London. The default is
	// UTC. A time that the clocks skip means the first instant after the gap, and one
	// that they repeat means the first of the two.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	TimeZone string `json:"timeZone,omitempty"`

	// From is when a window that happens once opens.
	// +optional
	From *metav1.Time `json:"from,omitempty"`

	// Until is when it closes.
	// +optional
	Until *metav1.Time `json:"until,omitempty"`

	// Selector chooses the targets that the window applies to. The default matches all.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`

	// Stages limits it to the targets of the stages with these names.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=63
	Stages []string `json:"stages,omitempty"`
}

// WindowKind says what a window does while it is open.
//
// +kubebuilder:validation:Enum=Allow;Deny
type WindowKind string

const (
	// WindowAllow lets its targets start. A target that has Allow windows starts only
	// while one of them is open.
	WindowAllow WindowKind = "Allow"
	// WindowDeny keeps its targets from starting, whatever other windows allow.
	WindowDeny WindowKind = "Deny"
)

// compile returns the window's times, or what is wrong with them.
func (w *Window) compile(path *field.Path) (*calendar.Window, field.ErrorList) {
	compiled := &calendar.Window{Name: w.Name, Allows: w.Kind == WindowAllow, Duration: times.Or(w.Duration, 0)}
	var errs field.ErrorList
	switch recurs := w.Schedule != "" || w.Duration != nil || w.End != ""; {
	case recurs && (w.From != nil || w.Until != nil):
		return nil, append(errs, field.Forbidden(path.Child("from"), "give either a schedule with a duration or an end, or from and until"))
	case recurs && w.Schedule == "", !recurs && w.From == nil && w.Until == nil:
		return nil, append(errs, field.Required(path.Child("schedule"), `say when the window opens, such as "0 2 * * 0", or give from and until`))
	case recurs && w.Duration == nil && w.End == "":
		return nil, append(errs, field.Required(path.Child("duration"), "say how long the window stays open, such as 4h, or give an end"))
	case recurs && w.Duration != nil && w.End != "":
		return nil, append(errs, field.Forbidden(path.Child("end"), "give either a duration or an end"))
	case recurs && slices.Equal(strings.Fields(w.Schedule), strings.Fields(w.End)):
		return nil, append(errs, field.Invalid(path.Child("end"), shown(w.End), "is the same as the schedule, so the window would never close; give the time at which it does"))
	case recurs:
	case w.From == nil:
		return nil, append(errs, field.Required(path.Child("from"), "say when the window opens, such as 2026-12-20T00:00:00Z"))
	case w.Until == nil:
		return nil, append(errs, field.Required(path.Child("until"), "say when the window closes, such as 2027-01-04T00:00:00Z"))
	case !w.Until.After(w.From.Time):
		return nil, append(errs, field.Invalid(path.Child("until"), times.Format(w.Until.Time), "must be after from"))
	case w.TimeZone != "":
		return nil, append(errs, field.Forbidden(path.Child("timeZone"), "applies only to a schedule; write the offset in from and until, as in 2026-12-20T00:00:00+01:00"))
	default:
		compiled.From, compiled.Until = w.From.UTC(), w.Until.UTC()
		return compiled, nil
	}

	zone, err := calendar.LoadZone(w.TimeZone)
	if err != nil {
		errs = append(errs, field.Invalid(path.Child("timeZone"), shown(w.TimeZone),
			"is not a known time zone; use a name such as Europe/London, and import time/tzdata if the machine has no zone files"))
	}
	parse := func(name, expression string) *calendar.Schedule {
		schedule, err := calendar.Parse(expression, zone)
		if err != nil {
			errs = append(errs, field.Invalid(path.Child(name), shown(expression), shown(err.Error())+
				`; give the minute, hour, day of the month, month and day of the week, such as "0 2 * * 0" for 02:00 on Sundays`))
		}
		return schedule
	}
	if compiled.Start = parse("schedule", w.Schedule); w.End != "" {
		compiled.End = parse("end", w.End)
	}
	if w.Duration != nil && (w.Duration.Duration < time.Second || w.Duration.Duration > times.MaxDuration) {
		errs = append(errs, field.Invalid(path.Child("duration"), times.FormatDuration(w.Duration.Duration), "must be from 1s to ten years, such as 4h"))
	}
	return compiled, errs
}

// window is a Window, compiled.
type window struct {
	times    *calendar.Window
	selector labels.Selector
	stages   []string
}

// windowSet has bit i set if it holds the i'th window of the policy.
type windowSet uint32

// windowsFor returns the windows that a target's labels and stage choose.
func (e *Engine) windowsFor(set labels.Set, stage int) (chosen windowSet) {
	for i, w := range e.windows {
		if (len(w.stages) == 0 || slices.Contains(w.stages, e.stages[stage].name)) && w.selector.Matches(set) {
			chosen |= 1 << i
		}
	}
	return chosen
}

// windowsOf returns the windows of a set that apply to a turn. A rollback or a revert
// has none, and an expedited revision only those that deny.
func (e *Engine) windowsOf(run *State, t turn, set windowSet) (windows calendar.Windows) {
	for i, w := range e.windows {
		if set&(1<<i) != 0 && (t.install || !run.goesBack() && (!w.times.Allows || !e.expedites(run))) {
			windows = append(windows, w.times)
		}
	}
	return windows
}

// heldByWindows says, for each set of windows that the queued targets of a stage
// have, whether it holds them back now.
func (e *Engine) heldByWindows(run *State, view *survey, t turn, now moment) map[windowSet]bool {
	held := map[windowSet]bool{}
	for i := range view.places {
		p := &view.places[i]
		if _, known := held[p.windows]; known || p.windows == 0 || !t.inLine(p) {
			continue
		}
		mayStart, _ := e.windowsOf(run, t, p.windows).At(now.time)
		held[p.windows] = !mayStart
	}
	return held
}

// windowBlockers names the targets whose turn it is and whose windows hold them:
// first those that will be let go, and then those that never will. It also returns
// when to look at the windows again.
func (e *Engine) windowBlockers(run *State, f *fleet, view *survey, t turn, now moment) (blockers []Blocker, next settle.Next) {
	if len(t.held) == 0 {
		return nil, next
	}
	var opening, never Blocker
	blockerOf := map[windowSet]*Blocker{}
	for set := range e.heldByWindows(run, view, t, now) { // Some of t.held have just started.
		windows := e.windowsOf(run, t, set)
		change, found := windows.NextChange(now.time)
		if !change.IsZero() {
			next = settle.Earliest(next, settle.At(change))
		}
		if !t.held[set] {
			continue
		}
		if blockerOf[set] = &never; found {
			blockerOf[set], windows = &opening, windows.Delaying(change)
			if opening.Until.IsZero() || change.Before(opening.Until) {
				opening.Until = change
			}
		}
		for _, w := range windows {
			blockerOf[set].Windows = append(blockerOf[set].Windows, w.Name)
		}
	}
	for _, b := range []*Blocker{&opening, &never} {
		names := f.names(view.targets(func(p *place) bool { return t.inLine(p) && blockerOf[p.windows] == b }))
		if slices.Sort(b.Windows); len(names) > 0 {
			blockers = append(blockers, Blocker{
				Reason: ReasonAwaitingWindow, Stage: e.stages[t.stage].name, Windows: slices.Compact(b.Windows),
				Until: b.Until, Targets: firstFew(names), Count: len(names),
			})
		}
	}
	return blockers, next
}
