package settletest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/settle/settle/settletest/internal/apiserver"
	"github.com/settle/settle/settletest/internal/state"
)

// A story holds a history's steps, writes, stale reads and faults.
type story struct {
	start time.Time
	lines []line
	told  map[any]bool
}

// A line is formatted only if the story is printed, so its arguments must not change.
type line struct {
	at     time.Duration
	fault  bool
	format string
	args   []any
}

func (h *history) add(l line) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.failure != nil {
		return
	}
	l.at = time.Since(h.story.start)
	h.story.lines = append(h.story.lines, l)
}

func (h *history) tell(format string, args ...any) { h.add(line{format: format, args: args}) }

func (h *history) tellFault(format string, args ...any) {
	h.lastChange = time.Now()
	h.limits.rest()
	h.add(line{fault: true, format: format, args: args})
}

// tellStep tells what the scenario does, and whether it came early.
func (h *history) tellStep(format string, args ...any) {
	if when := h.scenario.early; when != "" {
		h.scenario.early = ""
		h.tellFault("%s, "+format, append([]any{when}, args...)...)
		return
	}
	h.tell(format, args...)
}

// tellOnce tells nothing if it has been called with the same key before.
func (h *history) tellOnce(key any, format string, args ...any) {
	h.mu.Lock()
	told := h.story.told[key]
	h.story.told[key] = true
	h.mu.Unlock()
	if !told {
		h.tell(format, args...)
	}
}

// skip replaces the lines from an index on, except the last two, with their number.
func (s *story) skip(from int) {
	if to := len(s.lines) - 2; to > from+1 {
		gap := line{at: s.lines[from].at, format: "… %d more steps …", args: []any{to - from}}
		s.lines = append(append(s.lines[:from:from], gap), s.lines[to:]...)
	}
}

func (s *story) String() string {
	var b strings.Builder
	for i := 0; i < len(s.lines); {
		l, times := s.lines[i], 0
		text := l.String()
		for ; i < len(s.lines) && s.lines[i].String() == text; i++ {
			times++
		}
		if times > 1 {
			text += fmt.Sprintf(" (%d times)", times)
		}
		fmt.Fprintf(&b, "%3d:%02d %s\n", int(l.at.Minutes()), int(l.at.Seconds())%60, text)
	}
	return b.String()
}

func (l line) String() string {
	if l.fault {
		return "! " + l.text()
	}
	return "  " + l.text()
}

// text is one line, even if it tells of joined errors.
func (l line) text() string {
	return strings.ReplaceAll(fmt.Sprintf(l.format, l.args...), "\n", "; ")
}

// write returns the write that a line tells of, or the zero value.
func (l line) write() write {
	for _, arg := range l.args {
		if w, ok := arg.(write); ok {
			return w
		}
	}
	return write{}
}

func (l line) isStaleRead() bool {
	return slices.ContainsFunc(l.args, func(arg any) bool { _, ok := arg.(unseen); return ok })
}

// report returns the failure, the story that led to it, and a note.
func (h *history) report(note string) error {
	parts := []string{h.failure.message}
	if kind := h.failure.kind; h.longRequeue != "" && (kind == brokeFinally || kind == brokeAlways || kind == endsDifferently) {
		note += " " + h.longRequeue
	}
	if slices.ContainsFunc(h.plan.taken, func(f fault) bool { return f.chance == cacheStartsOld }) {
		note += "\n" + whenCachesStartOld
	}
	if h.failure.kind == endsDifferently && h.plan.onlyHurriesSteps() {
		note += "\nThe only faults are steps that come early. If the end may rightly depend on when a step comes, call World.Settle before it."
	}
	if story, folded := h.folded(); len(story.lines) > 0 {
		if folded {
			note += "\nSet " + fullStories + "=1 to see every step."
		}
		parts = append(parts, strings.TrimSuffix(story.String(), "\n"), note+h.ignoreAdvice())
	}
	return errors.New(strings.Join(parts, "\n\n"))
}

// target returns, for example, "the status of Pod default/web".
func target(r *apiserver.Request, key apiserver.Key) string {
	if r.Subresource != "" {
		return "the " + r.Subresource + " of " + key.String()
	}
	if key.Name == "" && key.Namespace != "" {
		return key.Kind.Kind + " in " + key.Namespace
	}
	return strings.TrimSpace(key.String())
}

// A write tells of a request that was meant to change something.
type write struct {
	who     string
	request *apiserver.Request
	where   string
	changes []apiserver.Change
	err     error
	// byCluster is set if the garbage collector or a stand-in made it.
	byCluster bool
	// atIssue holds the paths of the object's fields that the failure is about.
	atIssue []string
}

// key names the object that was written. The zero write has no kind.
func (w write) key() apiserver.Key {
	switch {
	case len(w.changes) > 0:
		return w.changes[0].Key
	case w.request != nil:
		return w.request.Key
	}
	return apiserver.Key{}
}

var doing = map[apiserver.Verb]string{
	apiserver.Create: "creates", apiserver.Update: "updates", apiserver.Patch: "patches",
	apiserver.Apply: "applies", apiserver.Delete: "deletes", apiserver.DeleteAll: "deletes every",
}

func (w write) String() string {
	r := w.request
	switch {
	case w.err != nil:
		return fmt.Sprintf("%s cannot %s %s%s: %s", w.who, r.Verb, target(r, r.Key), w.where, refusal(w.err))
	case len(w.changes) == 0 || r.Verb == apiserver.DeleteAll:
		return fmt.Sprintf("%s %s %s%s (%s)", w.who, doing[r.Verb], target(r, r.Key), w.where, count(len(w.changes), "change"))
	}
	change := w.changes[0]
	return fmt.Sprintf("%s %s %s%s%s", w.who, doing[r.Verb], target(r, change.Key), w.where, effect(change, r.Verb == apiserver.Delete, w.atIssue))
}

func refusal(err error) string {
	switch {
	case apierrors.IsAlreadyExists(err):
		return "it already exists"
	case apierrors.IsConflict(err) && strings.Contains(err.Error(), "has been modified"):
		return "it has changed since it was read"
	}
	return err.Error()
}

// effect says what a write did, where its verb does not. It tells first of the fields at issue.
func effect(c apiserver.Change, deletion bool, atIssue []string) string {
	switch {
	case c.Old == nil || deletion && c.New == nil:
		return ""
	case deletion && len(c.New.GetFinalizers()) == 0 && c.New.GetDeletionGracePeriodSeconds() != nil:
		return ", which has " + count(int(*c.New.GetDeletionGracePeriodSeconds()), "second") + " to stop"
	case deletion && len(c.New.GetFinalizers()) == 0:
		return ""
	case deletion:
		return ", which waits for " + strings.Join(c.New.GetFinalizers(), " and ")
	case c.New == nil:
		return ", which loses its last finalizer and is gone"
	}
	if edits := state.Edits(c.Old, c.New, atIssue...); edits != "" {
		return ": " + edits
	}
	return ""
}

// unseen tells of a change that a cache lacks.
type unseen struct {
	apiserver.Change
	where string
}

func (u unseen) String() string {
	switch name := u.Key.String() + u.where; {
	case u.Old == nil:
		return "that " + name + " was created"
	case u.New == nil:
		return "that " + name + " is gone"
	default:
		return "a change to " + name + effect(u.Change, false, nil)
	}
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// bullets puts each of the first few items on a line of its own.
func bullets[T any](items []T) (text string) {
	const most = 8
	for i, item := range items {
		if i == most {
			return fmt.Sprintf("%s\n  - and %d more", text, len(items)-most)
		}
		text += fmt.Sprint("\n  - ", item)
	}
	return text
}
