package settletest

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/settle/settle/settletest/internal/state"
)

// fullStories names the environment variable that turns folding off.
const fullStories = "SETTLETEST_FULL"

// A story of up to shortStory lines is never folded. One that is folded has no line longer than longestLine, faults aside.
const shortStory, longestLine = 14, 180

// folded returns the story of a failure with each run of lines that play no part as one, and whether there was any.
func (h *history) folded() (*story, bool) {
	lines := h.story.lines
	if len(lines) <= shortStory || os.Getenv(fullStories) != "" {
		return &h.story, false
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

// linesThatMatter picks the faults, the scenario's steps, what happens only after faults, and how each object at issue began and ended.
func (h *history) linesThatMatter() []bool {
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

	matters, afterFault, steps := make([]bool, len(lines)), false, 0
	last := map[string]int{}
	for i, l := range lines {
		text := gist(l)
		usual[text]--
		afterFault = afterFault || l.fault
		w := l.write()
		key := w.key()
		if w.who == user {
			steps++
		}
		switch unusual := afterFault && usual[text] < 0; {
		case l.fault || key.Kind == nil:
			matters[i] = l.fault || unusual || len(h.plan.taken) == 0 || strings.HasPrefix(text, user)
		case names(clues, key.String(), w.where):
			_, seen := last[key.String()+w.where]
			matters[i], last[key.String()+w.where] = !seen || unusual || w.who == user, i
		default:
			matters[i] = w.who == user && steps <= shortStory/2 || unusual && !w.byCluster
		}
	}
	for _, i := range last {
		matters[i] = true
	}
	// Most failures happen at the end of their story.
	tail := 3
	switch h.failure.kind {
	case endsDifferently:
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
