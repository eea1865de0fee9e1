package state

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/settle/settle/settletest/internal/apiserver"
)

func TestAChangeIsToldAndWeighed(t *testing.T) {
	catalog, err := apiserver.NewCatalog("../../testdata/crds")
	if err != nil {
		t.Fatal(err)
	}
	kind := catalog.Kind(schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"})
	parse := func(text string) *apiserver.Object {
		o := &apiserver.Object{Unstructured: &unstructured.Unstructured{}, Key: apiserver.Key{Kind: kind}}
		if err := yaml.Unmarshal([]byte(text), &o.Object); err != nil {
			t.Fatal(err)
		}
		return o
	}
	for _, c := range []struct {
		name, before, after, edits string
		matters                    bool
	}{
		{"a value", `a: 1`, `a: 2`, `a = 2`, true},
		{"a type", `a: 1`, `a: "1"`, `a = "1"`, true},
		{"a removal", `a: [1, 2]`, `a: [1]`, `a[1] = unset`, true},
		{"many values", `a: 1`, `{b: 1, c: 1, d: 1}`, `a = unset, b = 1, c = 1, and 1 more`, true},
		{"a time", `a: "at 2000-01-01T00:00:00Z"`, `a: "at 2000-01-01T00:00:01.5+01:00"`, `a = "at 2000-01-01T00:00:01.5+01:00"`, false},
		{"an ignored field", `tries: 1`, `tries: 2`, `tries = 2`, false},
		{"a version", `metadata: {resourceVersion: "1"}`, `metadata: {resourceVersion: "2"}`, ``, false},
		{"the order of finalizers", `metadata: {finalizers: [a, b]}`, `metadata: {finalizers: [b, a]}`, ``, false},
		{"the order of conditions", `s: {conditions: [{type: A}, {type: B}]}`, `s: {conditions: [{type: B}, {type: A}]}`, ``, false},
		{"the order of a keyed list", `spec: {ports: [{name: a}, {name: b}]}`, `spec: {ports: [{name: b}, {name: a}]}`, ``, false},
		{"an item of a keyed list", `spec: {ports: [{name: a}]}`, `spec: {ports: [{name: b}, {name: a}]}`, `spec.ports[b].name = "b"`, true},
		{"an item that is ignored by position", `spec: {ports: [{name: a, port: 1}]}`, `spec: {ports: [{name: a, port: 2}]}`, `spec.ports[a].port = 2`, false},
		{"a repeated key", `spec: {ports: [{name: a}]}`, `spec: {ports: [{name: a}, {name: a}]}`, `spec.ports[0].name = "a", spec.ports[1].name = "a", spec.ports[a].name = unset`, true},
		{"the order of a plain list", `spec: {tags: [a, b]}`, `spec: {tags: [b, a]}`, `spec.tags[0] = "b", spec.tags[1] = "a"`, true},
		{"long values", `a: 1`, `{a: ` + strings.Repeat("x", 60) + `, b: ` + strings.Repeat("x", 30) + `}`, `a = "` + strings.Repeat("x", 49) + `…, and 1 more`, true},
		{"a condition", `s: {}`, `s: {conditions: [{type: A, status: "True", observedGeneration: 1}]}`, `s.conditions[A].status = "True"`, true},
	} {
		change := apiserver.Change{Key: apiserver.Key{Kind: kind}, Old: parse(c.before), New: parse(c.after)}
		edits, matters := Edits(change.Old, change.New), Ignored{"Widget.tries", "Widget.spec.ports[0].port"}.Matters(change)
		if edits != c.edits || matters != c.matters {
			t.Errorf("%s: got %q and %t, want %q and %t", c.name, edits, matters, c.edits, c.matters)
		}
	}
}

func TestAnEntryCoversWhatItsDifferenceStandsFor(t *testing.T) {
	got := Ignored{"Lease", "Pod.spec"}.With([]Difference{
		{Object: "Pod default/a-*", Path: "spec.nodeName"},
		{Object: "Widget default/a", Path: "status.conditions[Ready].reason"},
		{Object: "Widget default/a", Path: "status.conditions[Ready].status"},
		{Object: "Widget default/a", Path: "status.pods.a-*.ip"},
		{Object: "Secret default/a", Path: "metadata.ownerReferences[<the UID of Widget default/a>].name"},
	})
	want := Ignored{"Lease", "Pod.spec", "Secret.metadata.ownerReferences", "Widget.status.conditions[Ready]", "Widget.status.pods"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLongValuesAreShownWhereTheyDiffer(t *testing.T) {
	end := func(word string) State {
		return State{"Secret a": {{"file": strings.Repeat("é", 200) + word + strings.Repeat("x", 200)}}}
	}
	around := func(word string) string {
		return "…" + strings.Repeat("é", 40) + word + strings.Repeat("x", 36) + "…"
	}
	want := "Secret a: file is " + around("new") + ", not " + around("old")
	if got := end("new").Differences(end("old")); len(got) != 1 || got[0].String() != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestARandomKeyMayRepeatAStableWord(t *testing.T) {
	end := func(ip string) State { return State{"Pod default/a": {{"ips[" + ip + "].ready": "true"}}} }
	var b *Baseline
	b = b.Learn(end("10.0.1.2")).Learn(end("10.0.3.4"))
	if differences, noise := b.Differences(end("10.0.10.5")), b.Noise(); len(differences) > 0 || !slices.Equal(noise, []string{"Pod.ips"}) {
		t.Errorf("got the differences %v and the noise %q", differences, noise)
	}
}
