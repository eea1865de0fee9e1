// Package redact takes an object's values out of the errors of an API server, which may
// quote a password. The paths and the reasons stay.
package redact

import (
	"cmp"
	"encoding/base64"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/internal/text"
)

const (
	hidden = "***"
	// shortest is the length of the shortest value that is looked for in free text.
	shortest = 4
	// longest bounds the text that is searched. The rest would not be shown.
	longest = 8 * text.MaxMessage
)

// Error describes an error about the objects, any of which may be nil.
//
// Kubernetes puts a bad value in known places, and those are cut. A webhook may write
// anything, so the objects' values are also looked for in the rest.
func Error(err error, objects ...*unstructured.Unstructured) string {
	var values []string
	for _, obj := range objects {
		if obj != nil {
			values = appendValues(values, obj.Object, obj.GetKind() == "Secret", false)
		}
	}
	// A long value goes first, in case a shorter one is a part of it.
	slices.SortFunc(values, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	message := text.Clip(reasons(err), longest)
	denial := unauthorized.FindString(message)
	return text.Message(denial + hide(message[len(denial):], slices.Compact(values)))
}

var (
	// unauthorized is how a server says that a right is lacking. It does so before it has looked at the object.
	unauthorized = regexp.MustCompile(`^\S+ ("[^" ]*" )?is forbidden: User "[^"]*" cannot \w+ resource "[^" ]*" in API group "[^" ]*" (in the namespace "[^" ]*"|at the cluster scope)`)
	// valueFollows ends where a validation error goes on to quote the value.
	valueFollows = regexp.MustCompile(`(Invalid|Unsupported|Duplicate) value: |Not found: `)
	// got is how a failed apply quotes a value of the wrong type.
	got = regexp.MustCompile(`(?m), got .*$`)
	// dump is a Go value, or the start of the difference between two.
	dump = regexp.MustCompile(`(?s)\n(\s|\x{a0})*(@@ |[-+] |&?\w+\.\w+\{).*`)
)

func reasons(err error) string {
	message := err.Error()
	var answer apierrors.APIStatus
	if errors.As(err, &answer) {
		if status := answer.Status(); status.Reason == metav1.StatusReasonInvalid && status.Details != nil && len(status.Details.Causes) > 0 {
			var causes []string
			for _, cause := range status.Details.Causes {
				causes = append(causes, strings.TrimPrefix(cause.Field+": "+Reason(cause), ": "))
			}
			return strings.Join(slices.Compact(causes), "; ")
		}
	}
	message = got.ReplaceAllString(dump.ReplaceAllString(withoutValues(message), ""), "")
	return strings.Join(strings.Fields(message), " ")
}

// Reason returns the message of a validation error without the value that it is about.
func Reason(cause metav1.StatusCause) string {
	reason, _, _ := strings.Cut(withoutValues(cause.Message), "\n")
	return reason
}

func withoutValues(message string) string {
	var kept strings.Builder
	for {
		at := valueFollows.FindStringIndex(message)
		if at == nil {
			return kept.String() + message
		}
		kept.WriteString(message[:at[1]-len(": ")])
		message = afterValue(message[at[1]:])
	}
}

// afterValue skips a value, which ends at the first separator outside quotes and brackets.
func afterValue(s string) string {
	depth := 0
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '"':
			quoted, err := strconv.QuotedPrefix(s[i:])
			if err != nil {
				return ""
			}
			i += len(quoted) - 1
		case strings.IndexByte("{[(", c) >= 0:
			depth++
		case strings.IndexByte("}])", c) >= 0 && depth > 0:
			depth--
		case depth == 0 && (c == ':' || c == ',' || c == ']'):
			return s[i:]
		}
	}
	return ""
}

// appendValues gathers the values that could be secret. Names and labels are public, and
// a message would be hard to read without them.
func appendValues(values []string, v any, secret, inData bool) []string {
	switch x := v.(type) {
	case map[string]any:
		for key, value := range x {
			public := slices.Contains([]string{"apiVersion", "kind", "name", "namespace", "labels", "matchLabels", "selector", "managedFields", "status", "type"}, key)
			if inData || !public {
				values = appendValues(values, value, secret, inData || key == "data" || key == "stringData" || key == "binaryData")
			}
		}
	case []any:
		for _, item := range x {
			values = appendValues(values, item, secret, inData)
		}
	case int64:
		return appendValues(values, strconv.FormatInt(x, 10), false, false)
	case string:
		values = appendText(values, x, secret)
		if decoded, err := base64.StdEncoding.DecodeString(x); secret && err == nil {
			return appendText(values, strings.TrimSpace(string(decoded)), true)
		}
	}
	return values
}

// appendText adds a value. A message has its white space collapsed and may be cut at the end of a
// line, so each line of a secret value is also added in that form.
func appendText(values []string, value string, secret bool) []string {
	if len(value) >= shortest {
		values = append(values, value)
	}
	if !secret {
		return values
	}
	for line := range strings.Lines(value) {
		if line = strings.Join(strings.Fields(line), " "); len(line) >= shortest {
			values = append(values, line)
		}
	}
	return values
}

var (
	quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'[^'\s]*'`)
	word   = regexp.MustCompile(`[^\s"',;:()\[\]{}=]+`)
)

// hide replaces each whole value, and each quotation or odd word that is a part of one.
func hide(message string, values []string) string {
	for _, value := range values {
		message = hideWhole(message, value)
	}
	isPart := func(s string) bool {
		return len(s) >= shortest && slices.ContainsFunc(values, func(value string) bool { return strings.Contains(value, s) })
	}
	message = quoted.ReplaceAllStringFunc(message, func(q string) string {
		inner, err := strconv.Unquote(q)
		if err != nil {
			inner = q[1 : len(q)-1]
		}
		if isPart(inner) {
			return q[:1] + hidden + q[:1]
		}
		return q
	})
	return word.ReplaceAllStringFunc(message, func(w string) string {
		if core := strings.TrimRight(w, ".!?"); strings.ContainsFunc(core, unicode.IsDigit) && isPart(core) {
			return hidden + w[len(core):]
		}
		return w
	})
}

// hideWhole replaces a value wherever it is not just a piece of a longer word or path.
func hideWhole(message, value string) string {
	var kept strings.Builder
	for {
		before, after, found := strings.Cut(message, value)
		if !found {
			return kept.String() + message
		}
		kept.WriteString(before)
		joined := isLetter(last(strings.TrimSuffix(kept.String(), "."))) || isLetter(first(strings.TrimPrefix(after, ".")))
		if message = after; joined && !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) }) {
			kept.WriteString(value)
		} else {
			kept.WriteString(hidden)
		}
	}
}

func isLetter(s string) bool { return strings.ContainsFunc(s, unicode.IsLetter) }
func first(s string) string  { return s[:min(len(s), 1)] }
func last(s string) string   { return s[max(len(s)-1, 0):] }
