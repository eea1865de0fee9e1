package lua_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	yamltree "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/settle/settle/health"
)

// asTables returns a JSON value as it comes back from Lua, which has no null
// inside a table, and cannot tell an empty map from an empty list.
func asTables(v any) any {
	list, fields := []any{}, map[string]any{}
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			if item != nil {
				list = append(list, asTables(item))
			}
		}
	case map[string]any:
		for key, value := range v {
			if value != nil {
				fields[key] = asTables(value)
			}
		}
	default:
		return v
	}
	if len(fields) > 0 {
		return fields
	}
	return list
}

func FuzzJSONModule(f *testing.F) {
	f.Add(`{"a": [1, null, {"b": -2.5e100}], "c": {}, "\u00e9": "\ud800"}`, false)
	f.Add("a: &x [1, yes, ~]\nb: {<<: {c: *x}, 2: d}", true)
	script := compile(f, `
		local json = require("json")
		local value, problem = json[obj.reader](obj.text)
		if problem then return {status = "Degraded", message = problem} end
		json.toYAML(value)
		return {status = "Healthy", message = json.encode(value)}`)
	f.Fuzz(func(t *testing.T, text string, isYAML bool) {
		obj := map[string]any{"reader": "decode", "text": text}
		if isYAML {
			obj["reader"] = "fromYAML"
		}
		got := script.Evaluate(t.Context(), health.Input{Object: &unstructured.Unstructured{Object: obj}})
		if got.Status == health.Unknown {
			if !strings.Contains(got.Message, "budget") && !strings.Contains(got.Message, "nested") {
				t.Fatalf("got %+v", got)
			}
			return
		}
		data, err := []byte(text), error(nil)
		if isYAML {
			data, err = yaml.YAMLToJSON(data)
			if err == nil && strings.Contains(text, "*") {
				// The parser that counts aliases also refuses rubbish after the document.
				err = yamltree.Unmarshal([]byte(text), &yamltree.Node{})
			}
		}
		var want, back any
		if err == nil {
			err = json.Unmarshal(data, &want)
		}
		if (err == nil) != (got.Status == health.Healthy) {
			t.Fatalf("got %+v, where Go's error is %v", got, err)
		}
		if cutShort := strings.HasSuffix(got.Message, "..."); err != nil || cutShort {
			return
		}
		// The values of YAML are not compared: of the keys 1 and "1", the library keeps either.
		if err := json.Unmarshal([]byte(got.Message), &back); err != nil || !isYAML && !cmp.Equal(asTables(want), back) {
			t.Errorf("%s came back as %s", data, got.Message)
		}
	})
}

func TestFromYAMLNamesKeysAsKubectlDoes(t *testing.T) {
	wantFromModule(t, "json", map[string]string{
		`encode(fromYAML("{0x1: a, 2.50: b, no: c, .inf: d}"))`: `{".inf":"d","1":"a","2.5":"b","false":"c"}`,
	})
}
