package adapter

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	// token matches a variable, and the strings and comments in which a $ is not one.
	// A string that is never closed runs to the end. Otherwise the quote that opens a
	// value would close it, and Prometheus would read the value as PromQL.
	token = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|` + "`[^`]*`?" + `|#[^\r\n]*|\$\w+`)
	// matcherStart matches what comes before the value of a label matcher.
	matcherStart = regexp.MustCompile(`(\w*)\s*(=~|!~|!=|=)\s*$`)
	// quotedVariable also matches ${name}, as Grafana writes it.
	quotedVariable = regexp.MustCompile(`\$\{?(\w+)`)
)

// expand replaces each variable of a PromQL expression with its value, as a string.
func expand(expression string, values map[string]string) string {
	return token.ReplaceAllStringFunc(expression, func(found string) string {
		if value, ok := values[found[1:]]; ok && found[0] == '$' {
			return strconv.Quote(value)
		}
		return found
	})
}

// matcher is a label matcher, such as target=$target. Its value is as it was written.
type matcher struct {
	label, value string
	positive     bool
}

func matchersOf(expression string) (matchers []matcher) {
	from := 0
	for _, at := range token.FindAllStringIndex(expression, -1) {
		if start := matcherStart.FindStringSubmatch(expression[from:at[0]]); start != nil && expression[at[0]] != '#' {
			matchers = append(matchers, matcher{label: start[1], value: expression[at[0]:at[1]], positive: start[2][0] == '='})
		}
		from = at[1]
	}
	return matchers
}

// checkQuotes finds a matcher such as target="$target". It is valid PromQL, and looks for
// a label with a dollar sign in it. Other strings may have one, as stage="$default" does.
func checkQuotes(expression string, values map[string]string) error {
	for _, m := range matchersOf(expression) {
		if strings.HasPrefix(m.value, "$") {
			continue
		}
		for _, found := range quotedVariable.FindAllStringSubmatch(m.value, -1) {
			name := found[1]
			if _, known := values[name]; known {
				return fmt.Errorf("$%s is inside quotes, where it is not replaced; write %s=$%[1]s, without quotes", name, m.label)
			}
			if name == m.label {
				return fmt.Errorf("$%s is inside quotes, and Match has no such label; add it there, and write %[1]s=$%[1]s, without quotes", name)
			}
		}
	}
	return nil
}
