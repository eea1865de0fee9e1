package document

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The YAML library refuses two of JSON's escapes: a slash, and the surrogate pair that
// spells an emoji. Only the library knows which text is in double quotes, where they are
// escapes. So their backslashes are hidden while it parses, and are dealt with after.
const (
	// jsonEscapes also matches an escaped backslash, so that what follows it is left alone.
	jsonEscapes = `\\\\|\\/|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`
	// hiddenBackslash is a noncharacter, which Unicode keeps for such uses.
	hiddenBackslash = "\uFDD0"
)

var (
	jsonEscape   = regexp.MustCompile(jsonEscapes)
	hiddenEscape = regexp.MustCompile(strings.ReplaceAll(jsonEscapes, `\\`, hiddenBackslash))
)

func hideEscapes(data []byte) []byte {
	return jsonEscape.ReplaceAllFunc(data, func(escape []byte) []byte {
		return bytes.ReplaceAll(escape, []byte(`\`), []byte(hiddenBackslash))
	})
}

// restoreEscapes reads the hidden escapes of text in double quotes, and puts them back
// as they were written in any other.
func restoreEscapes(node *yaml.Node) {
	node.Value = hiddenEscape.ReplaceAllStringFunc(node.Value, func(escape string) string {
		escape = strings.ReplaceAll(escape, hiddenBackslash, `\`)
		if node.Style&yaml.DoubleQuotedStyle != 0 {
			_ = json.Unmarshal([]byte(`"`+escape+`"`), &escape) // The pattern matches only valid ones.
		}
		return escape
	})
}
