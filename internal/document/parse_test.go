package document

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
)

func utf16LE(s string) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + s)) {
		b = append(b, byte(unit), byte(unit>>8))
	}
	return string(b)
}

func TestEveryWayOfSavingGivesTheSameDocuments(t *testing.T) {
	const clean = "name: caf\u00e9 \U0001F600\nspec:\n  port: 80\n---\nname: b\n"
	const first = `{"name": "caf\u00e9 ` + "\U0001F600" + `", "spec": {"port": 80}}`
	want := []any{
		map[string]any{"name": "caf\u00e9 \U0001F600", "spec": map[string]any{"port": int64(80)}},
		map[string]any{"name": "b"},
	}
	for name, file := range map[string]string{
		"clean":              clean,
		"BOM":                "\uFEFF" + clean,
		"CRLF":               strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                 strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16":             utf16LE(clean),
		"comments":           "# top\n" + strings.ReplaceAll(clean, "\n", " # why\n"),
		"empty documents":    "---\n---\n# nothing\n---\n" + clean + "---\nnull\n---\n",
		"end marker":         clean + "...\n",
		"JSON documents":     first + "\n---\n{\n\t\"name\": \"b\"\n}",
		"merge":              strings.Replace(clean, "port: 80", "<<: [{port: 80}, {port: 1}]", 1),
		"own key over merge": strings.Replace(clean, "port: 80", "<<: {port: 1}\n  port: 80", 1),
	} {
		got, err := Unstructured([]byte(file))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: error %v, documents (-want +got):\n%s", name, err, diff)
		}
		settings, err := Parse([]byte(file))
		if err != nil || len(settings) != 2 || settings[0].Key("name").Text() != "caf\u00e9 \U0001F600" || settings[0].Get("spec", "port").Text() != "80" {
			t.Errorf("%s: error %v, settings %v", name, err, settings)
		}
	}
}

func TestObjectsAreReadAsKubectlReadsThem(t *testing.T) {
	long := strings.Repeat("x", 4096-len("a: "))
	for file, want := range map[string][]any{
		`{on: yes, a: "3", b: 010, c: 1.0, c: 1.10}`:    {map[string]any{"true": true, "a": "3", "b": int64(8), "c": 1.1}},
		`{"a": "\ud83d\ude00"} {"a": 9007199254740993}`: {map[string]any{"a": "\U0001F600"}, map[string]any{"a": int64(9007199254740993)}},
		"a: " + long: {map[string]any{"a": long}},
	} {
		got, err := Unstructured([]byte(file))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%.40s: error %v, documents (-want +got):\n%s", file, err, diff)
		}
	}
}

func TestBadFilesNameTheirCause(t *testing.T) {
	laughs := "a0: &a0 [x, x]\n"
	for i := range 40 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range []struct{ name, file, want string }{
		{"tab in a later document", "a: 1\n---\nb:\n\tc: 2\n", "indent line 4 with spaces"},
		{"fence", "```yaml\na: 1\n```\n", "Markdown fence on line 1"},
		{"no-break space", "a:\u00a01\nb: 2\n", "no-break space on line 1"},
		{"cut-off JSON", `{"a": [1, 2`, "not valid YAML or JSON"},
		{"template", "a: {{ .Values.a }}\n", "render"},
		{"deep", "a: " + nested(100_000), "max depth"},
		{"alias cycle", "a: &a [*a]", "1,000 levels"},
		{"merge cycle", "a: &a {<<: *a}", "1,000 levels"},
		{"alias explosion", laughs, "aliases take it past"},
		{"a long text, copied", "a: &a " + strings.Repeat("x", 1<<20) + "\nb:\n" + strings.Repeat("- *a\n", 16), "aliases take it past"},
		{"merge of a scalar", "<<: 1", "merge requires map"},
		{"too many values", "[" + strings.Repeat("0,", maxMarks) + "0]", "2,500,000 lines, commas and brackets"},
		{"escaped emoji", `a: "\ud83d\ude00"`, "emoji on line 1"},
		{"escaped slash", `a: "b\/c"`, "slash on line 1"},
		{"too large", strings.Repeat(" ", MaxBytes+1), "16 MiB"},
	} {
		_, asSettings := Parse([]byte(c.file))
		_, asObjects := Unstructured([]byte(c.file))
		for _, err := range []error{asSettings, asObjects} {
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: got %v, want %q", c.name, err, c.want)
			}
		}
	}
}

func TestSettingsRefuseRepeatedKeysAndHugeMappings(t *testing.T) {
	for file, want := range map[string]string{
		"a: 1\n---\nb: 1\nb: 2\n":           `line 4: the key "b" is there twice`,
		`{"b": 1, "b": 2}`:                  `the key "b" is there twice`,
		strings.Repeat("a: 1\n", maxKeys+1): "over 10,000 keys",
	} {
		if _, err := Parse([]byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNoErrorShowsAValueOfAnObject(t *testing.T) {
	for _, file := range []string{
		"a: *hunter2", "a: !!int hunter2", "a: {{hunter2}}", "~: hunter2", "a: b\n--- hunter2", "a: &hunter2 [*hunter2]", `{"a": 2e999}`,
	} {
		if _, err := Unstructured([]byte(file)); err == nil || strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "2e999") {
			t.Errorf("%q: got %v", file, err)
		}
	}
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestSettingsKeepTheirOwnKeysAndTheirSpelling(t *testing.T) {
	documents, err := Parse([]byte("on: 1.10\n<<: {on: 2, port: 0x50}"))
	if err != nil {
		t.Fatal(err)
	}
	var got map[string]string
	errs := Decode(documents[0], &got)
	if diff := cmp.Diff(map[string]string{"on": "1.10", "port": "0x50"}, got); len(errs) > 0 || diff != "" {
		t.Errorf("errors %v (-want +got):\n%s", errs, diff)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a: &a {b: [1, 1.10, yes]}\nc: {<<: *a, ~: 2030-01-01}\n---\n{\"d\": null}", "\xff\xfea\x00", "a: !!binary aGk=", "a: .nan"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		documents, _ := Parse(data)
		for _, document := range documents {
			// This fails for a mapping with a key that is not text, which a Node would take for a scalar.
			if errs := Decode(document, &runtime.RawExtension{}); len(errs) > 0 {
				t.Fatal(errs)
			}
		}
	})
}

func FuzzUnstructured(f *testing.F) {
	for _, seed := range []string{"a: &a {b: [1, 2.5, yes]}\nc: {<<: *a}\n---\n{\"d\": null}", "\xff\xfea\x00", "? [a]\n: b", "a: .nan"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		documents, err := Unstructured(data)
		if err != nil {
			return
		}
		// DeepCopyJSONValue panics on any type that an unstructured object may not hold.
		if _, err := json.Marshal(runtime.DeepCopyJSONValue(documents)); err != nil {
			t.Fatal(err)
		}
	})
}
