//go:build e2e && unix

package roundtrip

import (
	"os"
	"slices"
	"testing"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/examples/operator/e2e/testbed"
)

type object = unstructured.Unstructured

// server holds one object of each kind.
type server struct {
	client.Client
	desired []object
	// plain has the zero policy, and exact makes every path exact.
	plain, exact *diff.Differ
}

func TestDiffAgreesWithTheServer(t *testing.T) {
	log.SetLogger(logr.Discard())
	cluster := testbed.Start(t, testbed.Options{Name: "server"})[0]
	var s server
	var err error
	s.Client, err = client.New(cluster.Admin.Config, client.Options{FieldValidation: "Strict"})
	must(t, err)
	s.plain, err = diff.New(diff.Policy{})
	must(t, err)
	// The server taints a node until its kubelet reports.
	s.exact, err = diff.New(diff.Policy{Rules: []diff.Rule{{Exact: []string{"/*"}}, {Kind: "Node", Ignore: []string{"/spec/taints/1"}}}})
	must(t, err)

	data, err := os.ReadFile("testdata/kinds.yaml")
	must(t, err)
	var list unstructured.UnstructuredList
	must(t, yaml.Unmarshal(data, &list))
	s.desired = list.Items
	for _, desired := range s.desired {
		must(t, s.Create(t.Context(), desired.DeepCopy()))
	}

	t.Run("ObjectThatWasJustCreatedHasNoDiff", s.noDiff)
	t.Run("PatchHealsAnAdditionToEveryKind", s.healsEveryKind)
	t.Run("PatchHealsEdits", s.healsEdits)
	t.Run("ApplyLeavesExactDriftAndThePatchRemovesIt", s.healsWhatApplyCannot)
	t.Run("PatchOfAnObjectThatHasChangedSinceIsRefused", s.refusesStalePatch)
	t.Run("KubectlsLastAppliedCopyIsNoDrift", func(t *testing.T) {
		const file = "testdata/no-namespace.yaml"
		_, err := cluster.Admin.Kubectl(t, "apply", "--namespace=shop", "--filename="+file)
		must(t, err)
		data, err := os.ReadFile(file)
		must(t, err)
		var desired, last object
		must(t, yaml.Unmarshal(data, &desired))
		placed := desired.DeepCopy()
		placed.SetNamespace("shop")
		live := s.read(t, placed)
		must(t, last.UnmarshalJSON([]byte(live.GetAnnotations()["kubectl.kubernetes.io/last-applied-configuration"])))
		wantPaths(t, s.plain, diff.Objects{Desired: &desired, Live: live, LastApplied: &last})
	})
}

func (s server) noDiff(t *testing.T) {
	for _, desired := range s.desired {
		t.Run(desired.GetKind()+"/"+desired.GetName(), func(t *testing.T) {
			live := s.read(t, &desired)
			for _, d := range []*diff.Differ{s.plain, s.exact} {
				wantPaths(t, d, diff.Objects{Desired: &desired, Live: live})
				wantPaths(t, d, diff.Objects{Desired: &desired, Live: live, LastApplied: &desired})
			}
		})
	}
}

func (s server) healsEveryKind(t *testing.T) {
	for _, desired := range s.desired {
		t.Run(desired.GetKind()+"/"+desired.GetName(), func(t *testing.T) {
			s.edit(t, &desired, types.MergePatchType, `{metadata: {annotations: {example.com/note: x}}}`)
			s.heal(t, s.exact, &desired)
		})
	}
}

func (s server) healsEdits(t *testing.T) {
	const pod, till = "/spec/template/spec", "/spec/template/spec/containers/0"
	for _, c := range []struct {
		name, kind, object string
		differ             *diff.Differ
		edit               string
	}{
		{"a key added to a selector", "Service", "till", s.plain, `[{op: add, path: /spec/selector/track, value: none}]`},
		{"a Service opened to the world", "Service", "till", s.exact, `[{op: add, path: /spec/type, value: NodePort},
			{op: add, path: /spec/ports/0, value: {name: debug, port: 6060}}]`},
		{"a privileged container with more variables", "Deployment", "till", s.exact, `[
			{op: add, path: ` + till + `/securityContext, value: {privileged: true}},
			{op: add, path: ` + till + `/env/0, value: {name: A}}, {op: add, path: ` + till + `/env/3, value: {name: B}},
			{op: add, path: ` + pod + `/containers/0, value: {name: shell, image: shell}},
			{op: add, path: /spec/strategy, value: {type: Recreate}}, {op: add, path: ` + pod + `/dnsPolicy, value: Default}]`},
		{"other sources and another account", "Deployment", "till", s.plain, `[
			{op: replace, path: ` + pod + `/volumes/0, value: {name: scratch, hostPath: {path: /}}},
			{op: replace, path: ` + till + `/env/1, value: {name: POD, value: x}},
			{op: replace, path: ` + till + `/livenessProbe, value: {exec: {command: [x]}}},
			{op: replace, path: ` + pod + `/serviceAccountName, value: admin}]`},
		{"a lost variable and swapped init containers", "StatefulSet", "till", s.plain, `[{op: remove, path: ` + till + `/env/1},
			{op: move, from: ` + pod + `/initContainers/0, path: ` + pod + `/initContainers/1}]`},
		{"a rule of another sort", "NetworkPolicy", "till", s.plain, `[{op: replace, path: /spec/egress/0, value: {to: [{podSelector: {}}]}}]`},
		{"a granted verb", "Role", "till", s.plain, `[{op: add, path: /rules/0/verbs/0, value: delete}]`},
		{"a budget of the other sort", "PodDisruptionBudget", "till", s.plain, `[{op: move, from: /spec/maxUnavailable, path: /spec/minAvailable}]`},
		{"a Secret's keys", "Secret", "login", s.exact, `[{op: replace, path: /data, value: {password: eA==, extra: eA==}}]`},
	} {
		t.Run(c.name, func(t *testing.T) {
			desired := s.find(c.kind, c.object)
			s.edit(t, desired, types.JSONPatchType, c.edit)
			s.heal(t, c.differ, desired)
			wantPaths(t, s.exact, diff.Objects{Desired: desired, Live: s.read(t, desired)})
		})
	}
}

func (s server) healsWhatApplyCannot(t *testing.T) {
	desired := s.find("ConfigMap", "settings")
	s.edit(t, desired, types.MergePatchType, `{data: {debug: "true"}}`)
	must(t, s.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(desired.DeepCopy()), client.FieldOwner("test"), client.ForceOwnership))
	wantPaths(t, s.exact, diff.Objects{Desired: desired, Live: s.read(t, desired)}, "/data/debug")
	s.heal(t, s.exact, desired)
}

func (s server) refusesStalePatch(t *testing.T) {
	desired := s.find("ConfigMap", "settings")
	s.edit(t, desired, types.MergePatchType, `{data: {level: debug}}`)
	patch, err := s.plain.Patch(diff.Objects{Desired: desired, Live: s.read(t, desired)})
	must(t, err)
	s.edit(t, desired, types.MergePatchType, `{data: {other: x}}`)
	if err := s.Patch(t.Context(), desired.DeepCopy(), client.RawPatch(types.JSONPatchType, patch.JSON())); !apierrors.IsInvalid(err) {
		t.Errorf("got %v, want an Invalid error", err)
	}
	wantPaths(t, s.plain, diff.Objects{Desired: desired, Live: s.read(t, desired)}, "/data/level")
}

// heal sends the patch, of which there must be one, and wants no diff after it.
func (s server) heal(t *testing.T, d *diff.Differ, desired *object) {
	t.Helper()
	live := s.read(t, desired)
	patch, err := d.Patch(diff.Objects{Desired: desired, Live: live})
	if must(t, err); patch.IsZero() {
		t.Fatal("the edit was missed")
	}
	must(t, s.Patch(t.Context(), live, client.RawPatch(types.JSONPatchType, patch.JSON())))
	wantPaths(t, d, diff.Objects{Desired: desired, Live: s.read(t, desired)})
}

// edit sends a patch, written in YAML, as another writer would.
func (s server) edit(t *testing.T, desired *object, form types.PatchType, patch string) {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(patch))
	must(t, err)
	must(t, s.Patch(t.Context(), desired.DeepCopy(), client.RawPatch(form, data), client.FieldOwner("someone")))
}

func (s server) read(t *testing.T, desired *object) *object {
	t.Helper()
	live := &object{}
	live.SetGroupVersionKind(desired.GroupVersionKind())
	must(t, s.Get(t.Context(), client.ObjectKeyFromObject(desired), live))
	return live
}

func (s server) find(kind, name string) *object {
	return &s.desired[slices.IndexFunc(s.desired, func(o object) bool { return o.GetKind() == kind && o.GetName() == name })]
}

func wantPaths(t *testing.T, d *diff.Differ, objects diff.Objects, want ...string) {
	t.Helper()
	result, err := d.Compare(objects)
	if err != nil || !slices.Equal(result.Paths(), want) {
		t.Errorf("got %v, want changes at %q (error %v)", result.Changes, want, err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
