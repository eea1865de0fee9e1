package health_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/settle/settle/health"
)

func TestAKindReportsIfItsSchemaHasAPlaceForConditions(t *testing.T) {
	const open = "x-kubernetes-preserve-unknown-fields: true"
	for _, c := range []struct {
		schema      string
		subresource bool
		want        health.Reporting
	}{
		{"properties: {spec: {}}", false, health.Silent},
		{"properties: {status: {properties: {bindings: {}}}}", true, health.Silent},
		{"properties: {status: {properties: {conditions: {}}}}", false, health.Reports},
		{"properties: {status: {" + open + "}}", true, health.Reports},
		{open, true, health.Reports},
		{open, false, health.Silent},
	} {
		var parsed map[string]any
		if err := yaml.Unmarshal([]byte(c.schema), &parsed); err != nil {
			t.Fatal(err)
		}
		if got := health.ReportingOf(parsed, c.subresource); got != c.want {
			t.Errorf("%s, with a subresource %t: got %d, want %d", c.schema, c.subresource, got, c.want)
		}
	}
}

func TestACustomResourceWithoutReady(t *testing.T) {
	const available = `{type: Available, status: "True"}`
	for _, c := range []struct {
		status    string
		reporting health.Reporting
		want      health.Status
	}{
		{"null", 0, health.Unknown},
		{"null", health.Reports, health.Progressing},
		{"null", health.Silent, health.Healthy},
		{"{phase: Active}", health.Silent, health.Healthy},
		{"{phase: Failed}", health.Silent, health.Degraded},
		{"{conditions: [" + available + "]}", 0, health.Healthy},
		{"{conditions: [{type: Available, status: Degraded}]}", health.Silent, health.Progressing},
		{"{conditions: [" + available + `, {type: Reconciled, status: "False"}]}`, 0, health.Progressing},
		{"{conditions: [" + available + `, {type: Reconciled, status: "True", observedGeneration: 1}]}`, 0, health.Progressing},
		{"{conditions: [" + available + `, {type: Degraded, status: "True"}]}`, 0, health.Degraded},
		{`{conditions: [{type: Succeeded, status: "False"}]}`, 0, health.Degraded},
	} {
		obj := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte("{apiVersion: example.com/v1, kind: Kettle, metadata: {generation: 2}, status: "+c.status+"}"), obj); err != nil {
			t.Fatal(err)
		}
		reporting := map[schema.GroupKind]health.Reporting{{Group: "example.com", Kind: "Kettle"}: c.reporting}
		if got := health.Evaluate(t.Context(), nil, health.Snapshot{Objects: []runtime.Object{obj}, Reporting: reporting}); got.Status != c.want {
			t.Errorf("%s, reporting %d: got %+v, want %s", c.status, c.reporting, got, c.want)
		}
	}
}
