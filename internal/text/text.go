// Package text keeps messages bounded and safe to store and print.
package text

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxMessage is the most bytes in any message of a decision or a result.
const MaxMessage = 1024

const ellipsis = "..."

// Clip returns s as valid UTF-8 of at most limit bytes, with "..." in place of
// what was cut. Valid UTF-8 comes back from JSON unchanged.
func Clip(s string, limit int) string {
	if !utf8.ValidString(s) {
		s = strings.ToValidUTF8(s, "\uFFFD")
	}
	if len(s) <= limit {
		return s
	}
	end := max(limit-len(ellipsis), 0)
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + ellipsis[:min(len(ellipsis), limit)]
}

// Message clips s to [MaxMessage].
func Message(s string) string { return Clip(s, MaxMessage) }

// List names the first few of total things: "a, b, c and 4 more". The names may
// be only the start of the whole list.
func List(names []string, total int) string {
	const most, longest = 5, 128
	var shown []string
	for _, name := range names[:min(len(names), most)] {
		shown = append(shown, Clip(name, longest))
	}
	list := strings.Join(shown, ", ")
	if rest := total - len(shown); rest > 0 {
		return list + " and " + strconv.Itoa(rest) + " more"
	}
	return list
}

// Count returns "1 target" or "3 targets" for a noun with a regular plural.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Printable escapes whatever a terminal would act on or hide, line breaks
// included.
func Printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
			continue
		}
		quoted := strconv.QuoteRune(r)
		b.WriteString(quoted[1 : len(quoted)-1])
	}
	return b.String()
}
