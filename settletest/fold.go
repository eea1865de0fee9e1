package settletest

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/settle/settle/settletest/internal/apiserver"
	"github.com/settle/settle/settletest/internal/state"
)

// fullStories names the environment variable that turns folding off.
const fullStories = "SETTLETEST_FULL"

// A story of up to shortStory lines is never folded. One that is folded has no line longer than longestLine, faults aside.
const shortStory, longestLine = 14, 180

// folded returns the story of a failure with each run of lines that play no part as one, and whether there was any.
func (h *history) folded() (*story, bool) {
	var lines []line
	for _, l := range h.story.lines {
		lines = append(lines, h.pointAtIssue(l))
	}
	if len(lines) <= shortStory || os.Getenv(fullStories) != "" {
		return &story{lines: lines}, false
	}
	out, matters := &story{}, h.linesThatMatter()
	for i := 0; i < len(lines); {
		run := slices.Index(append(matters[i:], true), true)
		if l := lines[i]; run > 1 {
			out.lines = append(out.lines, summary(lines[i:i+run]))
		} else if l.fault {
			out.lines = append(out.lines, l)
		} else {
			out.lines = append(out.lines, line{at: l.at, format: "%s", args: []any{state.Shorten(l.text(), longestLine)}})
		}
		i += max(run, 1)
	}
	return out, len(out.lines) < len(lines)
}

// pointAtIssue returns a line in which a write tells first of the fields that differ in the end.
func (h *history) pointAtIssue(l line) line {
	w := l.write()
	if len(w.changes) == 0 {
		return l
	}
	for _, d := range h.failure.differences {
		if names(d.Object+"\n", w.key().String(), w.where) {
			w.atIssue = append(w.atIssue, d.Path)
		}
	}
	l.args = slices.Clone(l.args)
	l.args[slices.IndexFunc(l.args, func(arg any) bool { _, ok := arg.(write); return ok })] = w
	return l
}

// decides reports whether a write made or removed an object that the clues name, or changed what the failure is about.
func (h *history) decides(w write, clues string) bool {
	name := w.key().String()
	switch {
	case len(h.failure.differences) == 0 && names(h.failure.message+"\n", name, w.where):
		return true
	case w.err != nil:
		return h.failure.kind == keepsFailing || names(clues, name, w.where)
	case len(w.changes) == 0:
		return false
	}
	if c := w.changes[0]; c.Old != nil && c.New != nil && w.request.Verb != apiserver.Delete {
		return len(w.atIssue) > 0 && slices.ContainsFunc(state.Changed(c.Old, c.New), func(path string) bool { return slices.Contains(w.atIssue, path) })
	}
	return names(clues, name, w.where)
}

// linesThatMatter picks the faults, the scenario's steps, the first consequences of each fault, and the writes that decide the failure.
func (h *history) linesThatMatter() []bool {
	const mostConsequences = 3
	lines := h.story.lines
	// usual counts the lines of the story without faults, and clues holds the texts that name the objects at issue.
	usual, clues := map[string]int{}, h.failure.message+"\n"
	if h.faultless != nil {
		for _, l := range h.faultless.story.lines {
			usual[gist(l)]++
		}
	}
	for _, l := range lines {
		if l.fault || l.isStaleRead() {
			clues += l.text() + "\n"
		}
	}

	matters, afterFault, consequences, steps := make([]bool, len(lines)), false, 0, 0
	last := map[string]int{}
	for i, l := range lines {
		text := gist(l)
		usual[text]--
		if l.fault || l.isStaleRead() {
			afterFault, consequences = true, 0
		}
		w := h.pointAtIssue(l).write()
		unusual := afterFault && usual[text] < 0
		switch {
		case l.fault || w.request == nil:
			matters[i] = l.fault || unusual || len(h.plan.taken) == 0 || strings.HasPrefix(text, user)
		case w.who == user:
			steps++
			matters[i] = steps <= shortStory/2 || names(clues, w.key().String(), w.where)
		case h.decides(w, clues):
			name := w.key().String() + w.where
			_, seen := last[name]
			matters[i], last[name] = !seen, i
		}
		if unusual && !l.fault && w.request != nil && !w.byCluster && consequences < mostConsequences {
			matters[i] = true
			consequences++
		}
	}
	for _, i := range last {
		matters[i] = true
	}
	// Most failures happen at the end of their story.
	tail := 3
	switch h.failure.kind {
	case endsDifferently, keepsFailing:
		tail = 0
	case neverQuiet:
		tail = 8
	}
	for i := range tail {
		matters[len(lines)-1-i] = true
	}
	return matters
}

var version = regexp.MustCompile(`"\d+"`)

// gist returns a line without its times and resource versions, which any fault changes.
func gist(l line) string { return version.ReplaceAllString(state.Timeless(l.text()), "") }

// names reports whether a text names an object, perhaps with a star for the end of its name.
func names(text, name, where string) bool {
	if i := strings.LastIndex(name, "-"); i >= 0 && strings.Contains(text, name[:i]+"-*"+where) {
		return true
	}
	return slices.ContainsFunc([]string{" ", ":", ",", ".", "\n"}, func(end string) bool { return strings.Contains(text, name+where+end) })
}

// summary returns the line that stands for some others.
func summary(lines []line) line {
	const most = 4
	var kinds []string
	for _, l := range lines {
		if key := l.write().key(); key.Kind != nil && !slices.Contains(kinds, key.Kind.Kind) {
			kinds = append(kinds, key.Kind.Kind)
		}
	}
	if len(kinds) > most {
		kinds = append(kinds[:most], "more")
	}
	about := ""
	if len(kinds) > 0 {
		about = fmt.Sprintf(" (%s)", strings.Join(kinds, ", "))
	}
	return line{at: lines[0].at, format: "… %d steps%s …", args: []any{len(lines), about}}
}
