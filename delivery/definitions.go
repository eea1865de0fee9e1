package delivery

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/object"
)

// definitionOf returns the CRD among the items that defines an object's kind, or nil.
func definitionOf(ref prune.Ref, items []item) *item {
	if isBuiltIn(ref) {
		return nil
	}
	for i := 0; i < len(items) && rankOf(items[i].ref) == rankContainer; i++ {
		if spec := object.Of(items[i].object).Get("spec"); spec.Get("names", "kind").Str() == ref.Kind && spec.Get("group").Str() == groupOf(ref) {
			return &items[i]
		}
	}
	return nil
}

// versionIn returns what a CRD says of the API version of a ref, if it serves that.
func versionIn(definition *unstructured.Unstructured, ref prune.Ref) object.Value {
	for version := range object.Of(definition).Get("spec", "versions").Items() {
		if groupOf(ref)+"/"+version.Get("name").Str() == ref.APIVersion && version.Get("served").Bool() {
			return version
		}
	}
	return object.Value{}
}

// established reports whether the item is a CRD that is in place, as desired.
func (it *item) established() bool {
	return it.current && object.Of(it.live).Condition("Established").Get("status").Str() == "True"
}

// namespaceOf returns an object's Namespace among the items, or nil.
func namespaceOf(ref prune.Ref, items []item) *item {
	for i := 0; i < len(items) && rankOf(items[i].ref) == rankContainer; i++ {
		if items[i].ref.Name == ref.Namespace && is(items[i].ref, "Namespace") {
			return &items[i]
		}
	}
	return nil
}

// isAbsent reports whether an item, which may be nil, was seen not to exist.
func (it *item) isAbsent() bool {
	return it != nil && it.live == nil && it.obstacle == nil && !it.neverWritten
}

// awaited returns the object of the set for which another must wait. Or it says that the
// object was found only at another API version, which no CRD of the set will cure.
func (f *facts) awaited(it *item, earlier []item) (*item, *problem) {
	definition := definitionOf(it.ref, earlier)
	elsewhere := it.live != nil && it.live.GetAPIVersion() != it.ref.APIVersion
	switch {
	case definition != nil && definition.obstacle == nil && !definition.neverWritten && versionIn(definition.object, it.ref).Exists() && (elsewhere || !definition.established()):
		return definition, nil
	case elsewhere:
		return nil, &problem{refused: true, message: fmt.Sprintf("%s: the cluster does not serve %s; use %s", it.ref, it.ref.APIVersion, it.live.GetAPIVersion())}
	case f.HasDryRuns && !f.Propagation.GitOps && namespaceOf(it.ref, earlier).isAbsent():
		return namespaceOf(it.ref, earlier), nil // Until then it cannot be tried.
	}
	for _, used := range it.configurationIn(earlier) {
		if used.pending {
			return used, nil
		}
	}
	return nil, nil
}

// reportingIn says whether a CRD gives the objects of a ref's version a place to report.
func reportingIn(definition *unstructured.Unstructured, ref prune.Ref) health.Reporting {
	versions, _, _ := unstructured.NestedFieldNoCopy(definition.Object, "spec", "versions")
	list, _ := versions.([]any)
	for _, entry := range list {
		version, _ := entry.(map[string]any)
		if groupOf(ref)+"/"+fmt.Sprint(version["name"]) == ref.APIVersion {
			found, _, _ := unstructured.NestedFieldNoCopy(version, "schema", "openAPIV3Schema")
			schema, _ := found.(map[string]any)
			status, _, _ := unstructured.NestedFieldNoCopy(version, "subresources", "status")
			return health.ReportingOf(schema, status != nil)
		}
	}
	return 0
}
