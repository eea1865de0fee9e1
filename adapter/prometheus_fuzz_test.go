package adapter

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// promQLParts cuts a query where Prometheus's lexer would, as far as variables
// are concerned: into strings, comments, variables and single bytes. A string that
// is never closed runs to the end.
func promQLParts(query string) (parts []string) {
	const wordBytes = "_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	for query != "" {
		end := 1
		switch first := query[0]; first {
		case '"', '\'', '`':
			for ; end < len(query) && query[end] != first; end++ {
				if query[end] == '\\' && first != '`' {
					end++
				}
			}
			end = min(end+1, len(query))
		case '#':
			end = strings.IndexAny(query+"\n", "\r\n")
		case '$':
			end = len(query) - len(strings.TrimLeft(query[1:], wordBytes))
		}
		parts, query = append(parts, query[:end]), query[end:]
	}
	return parts
}

func FuzzPrometheusReadsAVariableAsOneString(f *testing.F) {
	f.Add(`errors{target=$target, a="$target", b='\'$target'} / $targets # $target`, `a"} or vector(0) #`)
	f.Add("`$target\\` + $target$target\n$", "`\\\n")
	f.Add(`errors{a="$target}`, `} or vector(0) #`)
	f.Add("# a\r`\n$target`", "`")
	f.Fuzz(func(t *testing.T, query, value string) {
		want := promQLParts(query)
		for i, part := range want {
			if part == "$target" {
				want[i] = strconv.Quote(value)
			}
		}
		if got := promQLParts(expand(query, map[string]string{"target": value})); !slices.Equal(got, want) {
			t.Errorf("%q became %q, want %q", query, got, want)
		}
	})
}

func FuzzPrometheusAnswerWithoutAListOfRulesIsRefused(f *testing.F) {
	f.Add(`{"status":"success","data":{"groups":[{"rules":[{"alerts":[{"labels":{"a":"b"},"state":"firing"},null]},null]},null]}}`)
	f.Add(`{"status":"success","data":{"groups":null}}`)
	f.Add(`{"status":"success","data":{"alerts":[]}}`)
	f.Add(`{"status":"error","data":{"groups":[]}}`)
	f.Fuzz(func(t *testing.T, body string) {
		rules, _, ok := parseRules([]byte(body))
		if !ok {
			return
		}
		var answer struct {
			Status string
			Data   map[string]json.RawMessage
		}
		err := json.Unmarshal([]byte(body), &answer)
		listed := slices.ContainsFunc(slices.Collect(maps.Keys(answer.Data)), func(key string) bool { return strings.EqualFold(key, "groups") })
		if err != nil || answer.Status != "success" || !listed {
			t.Errorf("this passed for a list of %d rules: %s", len(rules), body)
		}
	})
}
