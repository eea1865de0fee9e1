package apiserver_test

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/settle/settle/settletest/internal/apiserver"
)

var cases = map[string]func(*session){
	"creation": creation, "conflicts": conflicts, "preconditions": preconditions, "generations": generations,
	"finalizers": finalizers, "status": status, "patches": patches, "apply": apply, "schema": crdSchema,
	"selectors": selectors, "paging": paging, "dry-run": dryRun, "built-in": builtIn, "kinds": kinds,
	"garbage": garbage, "foreground": foreground, "orphans": orphans, "namespaces": namespaces, "watches": watches,
	"defaults": defaults, "services": services, "graceful-deletion": gracefulDeletion, "ownership": ownership,
}

const (
	otherUID   = "11111111-2222-3333-4444-555555555555"
	podSpec    = `{restartPolicy: %s, containers: [{name: a, image: a}, {name: b, image: b}]}`
	deployment = `spec: {replicas: 1, selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: ` + podSpec + `}}`
)

func creation(s *session) {
	for _, kind := range []string{"Widget", "ConfigMap"} {
		a := s.create("create a "+kind, s.object(kind, "a", ""))
		s.create("create it again", s.object(kind, "a", ""))
		s.create("create with generateName", s.object(kind, "", "metadata: {generateName: made-}"))
		s.create("create another from that prefix", s.object(kind, "", "metadata: {generateName: made-}"))
		s.create("create with no name", s.object(kind, "", ""))
		s.create("create with a bad name", s.object(kind, "Not_Valid", ""))
		s.create("create with a bad label", s.object(kind, "b", `metadata: {labels: {a: "not valid"}}`))
		s.create("create with a resourceVersion", s.object(kind, "b", `metadata: {resourceVersion: "1"}`))
		s.create("create in a missing namespace", s.with(s.object(kind, "b", ""), "metadata.namespace", "missing"))
		s.delete("delete", a)
		s.get("get it", a)
		s.update("update it", a)
		s.patch("patch it", a, types.MergePatchType, `{}`)
		s.delete("delete it again", a)
		s.note("its successor has the same UID", s.create("create its successor", s.object(kind, "a", "")).GetUID() == a.GetUID())
	}
}

func conflicts(s *session) {
	for _, kind := range []string{"Widget", "ConfigMap"} {
		old := s.create("create a "+kind, s.object(kind, "a", ""))
		now := s.update("update", s.with(old, "metadata.labels.a", "1"))
		s.update("update with no change", now)
		s.update("update an old version", s.with(old, "metadata.labels.a", "2"))
		s.update("update an old version with no change", s.with(old, "metadata.labels.a", "1"))
		s.patch("patch an old version", old, types.MergePatchType, fmt.Sprintf(`{"metadata": {"resourceVersion": %q}}`, old.GetResourceVersion()))
		s.apply("apply an old version", "one", s.with(s.object(kind, "a", ""), "metadata.resourceVersion", old.GetResourceVersion()))
		s.patch("patch the current version", now, types.MergePatchType, fmt.Sprintf(`{"metadata": {"resourceVersion": %q, "labels": null}}`, now.GetResourceVersion()))
		s.update("update with no version", s.object(kind, "a", "metadata: {labels: {b: b}}"))
	}
}

func preconditions(s *session) {
	for _, kind := range []string{"Widget", "ConfigMap"} {
		old := s.create("create a "+kind, s.object(kind, "a", ""))
		now := s.update("update", s.with(old, "metadata.labels.a", "1"))
		s.update("update another UID", s.with(now, "metadata.uid", otherUID))
		s.patch("patch another UID", now, types.MergePatchType, `{"metadata": {"uid": "`+otherUID+`"}}`)
		s.apply("apply another UID", "one", s.with(s.object(kind, "a", ""), "metadata.uid", otherUID))
		s.apply("apply a UID to a missing object", "one", s.with(s.object(kind, "b", ""), "metadata.uid", otherUID))
		s.delete("delete another UID", now, client.Preconditions{UID: ptr.To(types.UID(otherUID))})
		s.delete("delete an old version", now, client.Preconditions{ResourceVersion: ptr.To(old.GetResourceVersion())})
		s.delete("delete this version", now, client.Preconditions{UID: ptr.To(now.GetUID()), ResourceVersion: ptr.To(now.GetResourceVersion())})
	}
}

func generations(s *session) {
	s.only = []string{"metadata.generation"}
	for _, u := range []*object{
		s.object("Widget", "a", "spec: {size: 1}"),
		s.object("Deployment", "a", fmt.Sprintf(deployment, "Always")),
	} {
		u = s.create("create a "+u.GetKind(), u)
		u = s.update("change a label", s.with(u, "metadata.labels.a", "1"))
		u = s.update("change an annotation", s.with(u, "metadata.annotations.a", "1"))
		u = s.update("change the spec", s.with(s.with(u, "spec.size", int64(2)), "spec.replicas", int64(2)))
		u = s.updateStatus("change the status", s.with(s.with(u, "status.ready", true), "status.replicas", int64(2)))
		s.update("set the generation", s.with(u, "metadata.generation", int64(9)))
	}
	g := s.create("create a kind with no status subresource", s.object("Gadget", "generations", ""))
	s.update("change its status", s.with(g, "status.ready", true))
	c := s.create("create a ConfigMap", s.object("ConfigMap", "a", ""))
	s.update("change its data", s.with(c, "data.a", "1"))
	v := s.create("create a Service", s.object("Service", "a", "spec: {clusterIP: None, selector: {a: a}}"))
	s.update("change its spec", s.with(v, "spec.selector.a", "1"))
	p := s.create("create a Pod", s.object("Pod", "a", "spec: "+fmt.Sprintf(podSpec, "Always")))
	s.update("change its spec", s.with(p, "spec.activeDeadlineSeconds", int64(9)))
}

func finalizers(s *session) {
	for _, kind := range []string{"Widget", "ConfigMap"} {
		u := s.create("create a "+kind, s.object(kind, "a", "metadata: {finalizers: [a.io/a, a.io/b]}"))
		s.update("set the deletionTimestamp", s.with(u, "metadata.deletionTimestamp", "2030-01-01T00:00:00Z"))
		s.delete("delete", u)
		u = s.get("get", u)
		s.delete("delete again", u)
		s.get("get", u)
		s.create("create under its name", s.object(kind, "a", ""))
		s.update("add a finalizer", s.with(u, "metadata.finalizers", []any{"a.io/a", "a.io/b", "a.io/c"}))
		s.patch("remove the deletionTimestamp", u, types.MergePatchType, `{"metadata": {"deletionTimestamp": null}}`)
		u = s.update("remove one finalizer", s.with(u, "metadata.finalizers", []any{"a.io/b"}))
		s.update("remove the last", s.with(u, "metadata.finalizers", []any{}))
		s.get("get", u)
	}
}

func status(s *session) {
	old := s.create("create with a status", s.object("Widget", "a", "spec: {size: 1}, status: {ready: true}"))
	u := s.updateStatus("update everything through the status", s.with(s.with(s.with(old, "status.note", "a"), "spec.size", int64(2)), "metadata.labels.a", "1"))
	s.updateStatus("update the status with no change", u)
	s.updateStatus("update the status of an old version", old)
	u = s.update("update everything through the object", s.with(s.with(u, "status.note", "b"), "spec.size", int64(3)))
	s.patch("patch the status through the object", u, types.MergePatchType, `{"status": {"note": "c"}}`)
	s.record("patch the status", u, s.Status().Patch(s.Context(), u, client.RawPatch(types.MergePatchType, []byte(`{"status": {"note": "d"}, "spec": null}`))))
	s.updateStatus("update the status of a missing object", s.with(u, "metadata.name", "missing"))
	s.updateStatus("update a status that is no subresource", s.create("create such a kind", s.object("Gadget", "status", "status: {a: b}")))

	s.only = []string{"metadata.labels", "metadata.annotations", "spec.replicas", "status.replicas", "status.phase"}
	for _, u := range []*object{
		s.object("Deployment", "a", fmt.Sprintf(deployment, "Always")+", status: {replicas: 3}"),
		s.object("Pod", "a", "spec: "+fmt.Sprintf(podSpec, "Always")+", status: {phase: Running}"),
	} {
		u = s.create("create a "+u.GetKind()+" with a status", u)
		for path, value := range map[string]any{"metadata.labels.a": "1", "metadata.annotations.a": "1", "spec.replicas": int64(5), "status.replicas": int64(2), "status.phase": "Running"} {
			u = s.with(u, path, value)
		}
		s.updateStatus("update everything through the status", u)
	}
}

func patches(s *session) {
	u := s.create("create", s.object("Widget", "a", "spec: {size: 1, mode: a, tags: [a, b]}"))
	s.patch("merge", u, types.MergePatchType, `{"spec": {"mode": null, "size": 2, "tags": ["c"]}}`)
	s.patch("merge nothing", u, types.MergePatchType, `{}`)
	s.patch("merge what is not JSON", u, types.MergePatchType, `{`)
	s.patch("merge a new name", u, types.MergePatchType, `{"metadata": {"name": "b"}}`)
	s.patch("JSON patch", u, types.JSONPatchType, `[{"op": "test", "path": "/spec/size", "value": 2}, {"op": "add", "path": "/spec/tags/-", "value": "d"}]`)
	s.patch("JSON patch whose test fails", u, types.JSONPatchType, `[{"op": "test", "path": "/spec/size", "value": 9}, {"op": "remove", "path": "/spec/tags"}]`)
	s.patch("JSON patch that removes a missing field", u, types.JSONPatchType, `[{"op": "remove", "path": "/spec/mode"}]`)
	s.patch("JSON patch that replaces a missing field", u, types.JSONPatchType, `[{"op": "replace", "path": "/spec/mode", "value": "b"}]`)
	s.patch("JSON patch that adds below a missing field", u, types.JSONPatchType, `[{"op": "add", "path": "/metadata/labels/a", "value": "b"}]`)
	s.patch("JSON patch to an old version", u, types.JSONPatchType, `[{"op": "replace", "path": "/metadata/resourceVersion", "value": "`+u.GetResourceVersion()+`"}]`)
	s.patch("JSON patch that is no list", u, types.JSONPatchType, `{}`)
	s.patch("strategic patch of a custom resource", u, types.StrategicMergePatchType, `{}`)
	c := s.create("create a ConfigMap", s.object("ConfigMap", "a", "metadata: {finalizers: [a.io/a]}"))
	s.patch("strategic patch that adds to a list", c, types.StrategicMergePatchType, `{"metadata": {"finalizers": ["a.io/b"]}}`)
	s.patch("strategic patch that removes from a list", c, types.StrategicMergePatchType, `{"metadata": {"$deleteFromPrimitiveList/finalizers": ["a.io/a"]}}`)
	s.patch("merge patch that replaces a list", c, types.MergePatchType, `{"metadata": {"finalizers": ["a.io/c"]}}`)
	s.patch("merge a value of the wrong type", c, types.MergePatchType, `{"data": {"a": 1}}`)
}

func apply(s *session) {
	s.managers = true
	first := s.object("Widget", "a", "metadata: {finalizers: [a.io/a]}, spec: {size: 1, tags: [a], ports: [{name: a}]}, status: {ready: true}")
	s.applyStatus("apply the status of a missing object", "one", first)
	s.apply("apply a new object", "one", first)
	s.apply("apply it again", "one", first)
	s.apply("apply other items as another manager", "two", s.object("Widget", "a", "metadata: {finalizers: [a.io/b]}, spec: {size: 1, ports: [{name: b, port: 2}]}"))
	s.apply("apply another's field", "three", s.object("Widget", "a", "spec: {tags: [b]}"))
	s.apply("force it", "three", s.object("Widget", "a", "spec: {tags: [b]}"), client.ForceOwnership)
	s.apply("stop applying fields", "one", s.object("Widget", "a", ""))
	u := s.applyStatus("apply the status", "one", s.object("Widget", "a", "spec: {size: 7}, status: {note: a}"))
	u = s.update("update an applied field", s.with(u, "spec.size", int64(5)))
	s.updateStatus("update the status", s.with(u, "status.ready", true))
	s.apply("apply the updated field", "two", s.object("Widget", "a", "spec: {size: 1}"))
	s.apply("apply an unknown field", "two", s.object("Widget", "a", "spec: {unknown: 1}"))
	s.apply("apply with no manager", "", s.object("Widget", "a", ""))
	s.apply("apply a kind with no schema", "one", s.object("Gadget", "apply", "spec: {a: {b: c}, list: [1]}"))

	c := s.create("create a ConfigMap", s.object("ConfigMap", "a", "data: {a: a}"))
	s.apply("apply another key", "one", s.object("ConfigMap", "a", "data: {b: b}"))
	s.apply("apply the creator's key", "one", s.object("ConfigMap", "a", "data: {a: b}"))
	s.apply("apply a third key alone", "one", s.object("ConfigMap", "a", "data: {c: c}"))
	s.patch("clear the managed fields", c, types.MergePatchType, `{"metadata": {"managedFields": [{}]}}`)
	s.apply("apply to an object that has none", "one", s.object("ConfigMap", "a", "data: {d: d}"))

	s.only = []string{"metadata.generation", "spec.replicas"}
	d := s.object("Deployment", "a", fmt.Sprintf(deployment, "Always"))
	s.apply("apply a Deployment", "one", d)
	s.apply("apply it again", "one", d)
	s.apply("apply a sidecar", "two", s.object("Deployment", "a", "spec: {template: {spec: {containers: [{name: c, image: c}]}}}"))
	s.apply("apply another's image", "two", s.object("Deployment", "a", "spec: {template: {spec: {containers: [{name: a, image: c}]}}}"))
}

// ownership hands the fields of an update to an applier, as a move to server-side apply does.
func ownership(s *session) {
	s.managers = true
	u := s.create("create", s.object("ConfigMap", "a", "data: {a: a, b: b}"))
	u = s.patch("replace the managed fields", u, types.JSONPatchType, `[{"op": "replace", "path": "/metadata/managedFields", "value": [
		{"manager": "one", "operation": "Apply", "apiVersion": "v1", "fieldsType": "FieldsV1", "fieldsV1": {"f:data": {"f:a": {}, "f:b": {}}}}]},
		{"op": "replace", "path": "/metadata/resourceVersion", "value": "`+u.GetResourceVersion()+`"}]`)
	less := s.with(s.object("ConfigMap", "a", "data: {a: a}"), "metadata.uid", string(u.GetUID()))
	s.apply("apply less to this version and UID, in a dry run", "one", s.with(less, "metadata.resourceVersion", u.GetResourceVersion()), client.DryRunAll)
	s.apply("apply less to this version and UID", "one", s.with(less, "metadata.resourceVersion", u.GetResourceVersion()))
	s.apply("apply an old version in a dry run", "one", s.with(less, "metadata.resourceVersion", u.GetResourceVersion()), client.DryRunAll)
	s.apply("apply a version to a missing object", "one", s.with(s.object("ConfigMap", "b", ""), "metadata.resourceVersion", u.GetResourceVersion()))
}

func crdSchema(s *session) {
	u := s.create("create with unknown fields, nulls and defaults", s.object("Widget", "a",
		"unknown: 1, metadata: {unknown: 1}, spec: {unknown: 1, mode: null, weight: null, extra: {kept: [1.5]}, limits: {a: 1, b: c}, ports: [{name: a, unknown: 1}]}"))
	s.update("add an unknown field", s.with(u, "spec.unknown", "a"))
	s.update("add an unknown field strictly", s.with(u, "spec.unknown", "a"), client.FieldValidation(metav1.FieldValidationStrict))
	s.updateStatus("write a status with an unknown field", s.with(s.with(u, "status.unknown", "a"), "status.note", "a"))
	s.create("break a minimum", s.object("Widget", "b", "spec: {size: -1}"))
	s.create("use the wrong type", s.object("Widget", "b", "spec: {size: a}"))
	s.create("omit a required field", s.object("Widget", "b", "spec: {ports: [{port: 1}]}"))
	s.create("repeat a key in a list", s.object("Widget", "b", "spec: {ports: [{name: a}, {name: a}]}"))
}

func selectors(s *session) {
	for _, name := range []string{"c", "a", "b"} {
		s.must(s.Create(s.Context(), s.object("Widget", name, fmt.Sprintf("metadata: {labels: {name: %s, %[1]s: here}}, spec: {mode: %[1]s}", name))))
	}
	for _, text := range []string{"", "name=a", "name!=a", "name in (a,c)", "b", "!b", "name=a,b"} {
		selector, err := labels.Parse(text)
		s.must(err)
		s.list("labels "+text, "Widget", client.MatchingLabelsSelector{Selector: selector})
	}
	for _, text := range []string{"metadata.name=b", "metadata.name!=b", "metadata.namespace=other", "spec.mode=c", "spec.size=1"} {
		s.list("fields "+text, "Widget", client.MatchingFieldsSelector{Selector: fields.ParseSelectorOrDie(text)})
	}
	s.note("delete by label", s.DeleteAllOf(s.Context(), s.object("Widget", "", ""), client.InNamespace(s.namespace), client.HasLabels{"a"}))
	list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "example.com/v1", Kind: "WidgetList"}}
	s.must(s.List(s.Context(), list, client.InNamespace(s.namespace)))
	for _, item := range list.Items {
		s.note("list the metadata", item.Labels)
	}
}

func paging(s *session) {
	for _, name := range strings.Fields("a b c d e") {
		s.must(s.Create(s.Context(), s.object("Widget", name, "metadata: {labels: {a: a}}")))
	}
	next := s.list("first page", "Widget", client.Limit(2))
	s.delete("delete from the second", s.object("Widget", "c", ""))
	s.must(s.Create(s.Context(), s.object("Widget", "f", "")))
	next = s.list("second page", "Widget", client.Limit(2), next)
	s.list("last page", "Widget", client.Limit(2), next)
	s.list("a page with a selector", "Widget", client.Limit(2), client.HasLabels{"a"})
	s.list("a limit that fits", "Widget", client.Limit(5))
	s.list("a bad token", "Widget", client.Limit(2), client.Continue("bad"))
}

func dryRun(s *session) {
	u := s.object("Widget", "a", "spec: {size: 1}")
	s.create("create in a dry run", u, client.DryRunAll)
	s.apply("apply in a dry run", "one", u, client.DryRunAll)
	u = s.create("create", u)
	s.update("update in a dry run", s.with(u, "spec.size", int64(2)), client.DryRunAll)
	s.apply("apply in a dry run", "one", s.object("Widget", "a", "spec: {mode: a}"), client.DryRunAll)
	s.delete("delete in a dry run", u, client.DryRunAll)
	s.get("get", u)
}

func builtIn(s *session) {
	secret := s.create("create a Secret from strings", s.object("Secret", "a", "stringData: {a: b}, unknown: 1"))
	s.update("change its type", s.with(secret, "type", "a.io/other"))
	frozen := s.create("create an immutable ConfigMap", s.object("ConfigMap", "a", "immutable: true, data: {a: b}"))
	s.update("change its data", s.with(frozen, "data.a", "c"))
	s.update("change a label", s.with(frozen, "metadata.labels.a", "c"))
	s.only = []string{"metadata.labels", "metadata.finalizers", "status.phase"}
	s.get("get the namespace", s.object("Namespace", s.namespace, ""))
	d := s.create("create a Deployment", s.object("Deployment", "a", fmt.Sprintf(deployment, "Always")))
	s.update("change its selector", s.with(s.with(d, "spec.selector.matchLabels.app", "b"), "spec.template.metadata.labels.app", "b"))
	pod := s.create("create a Pod", s.object("Pod", "a", "spec: "+fmt.Sprintf(podSpec, "Always")))
	s.list("select it by phase", "Pod", client.MatchingFields{"status.phase": "Pending"})
	s.delete("delete it before it is on a node", pod)
	s.get("get", pod)
}

// kinds notes the resource and scope of every kind in the store's catalog that Kubernetes 1.34 has.
func kinds(s *session) {
	catalog, err := apiserver.NewCatalog(crds)
	s.must(err)
	_, lists, err := discovery.NewDiscoveryClientForConfigOrDie(s.config).ServerGroupsAndResources()
	s.must(err)
	newer := strings.Fields("MutatingAdmissionPolicy MutatingAdmissionPolicyBinding ClusterTrustBundle PodCertificateRequest DeviceTaintRule StorageVersionMigration")
	var found []string
	for _, list := range lists {
		for _, r := range list.APIResources {
			if catalog.Kind(schema.FromAPIVersionAndKind(list.GroupVersion, r.Kind)) != nil && !strings.Contains(r.Name, "/") && !slices.Contains(newer, r.Kind) {
				found = append(found, fmt.Sprint(list.GroupVersion, " ", r.Kind, " ", r.Name, " ", r.Namespaced))
			}
		}
	}
	slices.Sort(found)
	s.note("version, kind, resource, namespaced", strings.Join(found, "\n\t"))
}
