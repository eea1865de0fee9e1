package delivery

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/marks"
	"github.com/settle/settle/internal/object"
)

// withRestarts gives the pod template of each workload that is marked for it an annotation, which
// changes when its configuration does.
func (f *facts) withRestarts(all []desired) []desired {
	for i, d := range all {
		found, _, _ := unstructured.NestedFieldNoCopy(d.object.Object, "spec", "template", "spec")
		if !d.restarts || found == nil || d.isHook() || is(d.ref, "Job") {
			continue
		}
		named := appendConfiguration(nil, found, d.ref.Namespace)
		var versions []any
		for _, used := range all[:i] {
			if slices.Contains(named, used.ref) && !is(used.ref, "ServiceAccount") && !used.isHook() && !used.neverWritten {
				all[i].uses, versions = append(all[i].uses, used.ref), append(versions, f.versionOf(used))
			}
		}
		if len(versions) == 0 {
			continue
		}
		sum, _ := hashOf(versions) // The object has a hash, and so have its parts.
		all[i].digest = f.setConfiguration(d.object, sum)
	}
	return all
}

// setConfiguration annotates a workload's pod template, and returns the workload's new digest. If the
// template is malformed, the server says so.
func (in *inputs) setConfiguration(workload *unstructured.Unstructured, sum string) string {
	found, _, _ := unstructured.NestedFieldNoCopy(workload.Object, "spec", "template")
	template, _ := found.(map[string]any)
	if template != nil && template["metadata"] == nil {
		template["metadata"] = map[string]any{}
	}
	if _, ok := template["metadata"].(map[string]any); ok {
		setEntries(&unstructured.Unstructured{Object: template}, "annotations", map[string]string{marks.Configuration: sum})
	}
	sum, _ = in.digestOf(workload)
	return sum
}

// wrote reports whether a live object was last written from a desired one, whatever configuration restarted it then.
func (in *inputs) wrote(d desired, live *unstructured.Unstructured) bool {
	want := d.digest
	if sum := object.Of(live).Get("spec", "template", "metadata", "annotations", marks.Configuration).Str(); d.restarts && sum != "" {
		want = in.setConfiguration(d.object.DeepCopy(), sum)
	}
	return annotationOf(live, marks.Digest) == want
}

// appendConfiguration finds the ConfigMaps, Secrets and the ServiceAccount that a part of a pod's spec names.
func appendConfiguration(refs []prune.Ref, part any, namespace string) []prune.Ref {
	switch part := part.(type) {
	case []any:
		for _, item := range part {
			refs = appendConfiguration(refs, item, namespace)
		}
	case map[string]any:
		for key, value := range part {
			if name, ok := value.(string); ok && key == "serviceAccountName" {
				refs = append(refs, prune.Ref{APIVersion: "v1", Kind: "ServiceAccount", Namespace: namespace, Name: name})
			}
			reference, _ := value.(map[string]any)
			kind := map[string]string{
				"configMap": "ConfigMap", "configMapRef": "ConfigMap", "configMapKeyRef": "ConfigMap", "secret": "Secret", "secretRef": "Secret", "secretKeyRef": "Secret",
			}[key]
			for _, field := range []string{"name", "secretName"} {
				if name, ok := reference[field].(string); ok && kind != "" {
					refs = append(refs, prune.Ref{APIVersion: "v1", Kind: kind, Namespace: namespace, Name: name})
				}
			}
			refs = appendConfiguration(refs, value, namespace)
		}
	}
	return refs
}

// versionOf returns something that changes with the data of a ConfigMap or a Secret. Guesses could
// be tested against a hash of a Secret, so that has a number, which rises when we write other data. A
// create-only object has other data only if it is made again.
func (f *facts) versionOf(d desired) any {
	live := f.reads[d.ref].Object
	if d.createOnly {
		// One that got the mark later on keeps its number.
		return cmp.Or(annotationOf(live, marks.Version), object.Of(live).Get("metadata", "uid").Str())
	}
	if !is(d.ref, "Secret") {
		return []any{d.object.Object["data"], d.object.Object["binaryData"]}
	}
	version, _ := strconv.ParseInt(annotationOf(live, marks.Version), 10, 32)
	if live == nil || annotationOf(live, marks.Digest) != d.digest && !reflect.DeepEqual(live.Object["data"], d.object.Object["data"]) {
		version = max(version+1, int64(f.serial))
	}
	return strconv.FormatInt(version, 10)
}

// configurationIn returns those of the items whose changes restart a workload.
func (it *item) configurationIn(items []*item) (used []*item) {
	for i := 0; i < len(items) && len(used) < len(it.uses); i++ {
		if slices.Contains(it.uses, items[i].ref) {
			used = append(used, items[i])
		}
	}
	return used
}
