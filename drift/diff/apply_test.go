package diff_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/settle/settle/drift/diff"
)

func TestNormalizeLeavesAMalformedListForTheServerToRefuse(t *testing.T) {
	obj := container.with(`args: [[a]]`)
	err := diff.Normalize(obj)
	if d := cmp.Diff(container.with(`args: [[a]]`), obj); err != nil || d != "" {
		t.Error(err, d)
	}
}

func TestAClaimOnAPortIsNotTakenForOneOnItsTwin(t *testing.T) {
	const claim = `{manager: maker, operation: Update, fieldsV1: {"f:spec": {"f:ports": {'k:{"port":53,"protocol":"UDP"}': {"f:name": {}}}}}}`
	const ours = `{manager: us, operation: Apply, fieldsV1: {"f:spec": {"f:ports": {'k:{"port":53,"protocol":"UDP"}': {"f:name": {}}}}}}`
	services := kind("v1", "Service")
	patch, err := differ(t).TakeFields(diff.Objects{
		Desired: services.with(`spec: {ports: [{port: 53, name: tcp}, {port: 53, protocol: UDP}]}`),
		Live:    stored(services.with(`metadata: {managedFields: [` + claim + `, ` + ours + `]}`)),
	}, "us", diff.Keeping)
	if err != nil || patch.IsZero() || strings.Contains(string(patch.JSON()), "maker") {
		t.Errorf("the claim on the dropped name was not taken: got %s, %v", patch.JSON(), err)
	}
}
