package delivery

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/object"
)

// containerAmong returns the Namespace or the CRD among the items that passes a test, or nil.
func containerAmong(items []*item, test func(*item) bool) *item {
	for i := 0; i < len(items) && rankOf(items[i].ref) == rankContainer; i++ {
		if test(items[i]) {
			return items[i]
		}
	}
	return nil
}

// namespaceOf returns an object's Namespace among the items, or nil.
func namespaceOf(ref prune.Ref, items []*item) *item {
	return containerAmong(items, func(it *item) bool { return is(it.ref, "Namespace") && it.holds(ref) })
}

// definitionOf returns the CRD among the items that defines an object's kind, or nil.
func definitionOf(ref prune.Ref, items []*item) *item {
	if isBuiltIn(ref) {
		return nil
	}
	return containerAmong(items, func(it *item) bool { return !is(it.ref, "Namespace") && it.holds(ref) })
}

// holds reports whether a Namespace or a CRD would take an object with it.
func (d *desired) holds(ref prune.Ref) bool {
	if is(d.ref, "Namespace") {
		return d.ref.Name == ref.Namespace
	}
	spec := object.Of(d.object).Get("spec")
	return spec.Get("names", "kind").Str() == ref.Kind && spec.Get("group").Str() == groupOf(ref)
}

// versionIn returns what a CRD says of the API version of a ref.
func versionIn(definition *unstructured.Unstructured, ref prune.Ref) object.Value {
	for version := range object.Of(definition).Get("spec", "versions").Items() {
		if groupOf(ref)+"/"+version.Get("name").Str() == ref.APIVersion {
			return version
		}
	}
	return object.Value{}
}

// serves reports whether an item, which may be nil, is a CRD that is to serve the API version of a ref.
func (it *item) serves(ref prune.Ref) bool {
	return it != nil && versionIn(it.object, ref).Get("served").Bool()
}

// established reports whether the item is a CRD that is in place, as desired.
func (it *item) established() bool {
	return it.current && object.Of(it.live).Condition("Established").Get("status").Str() == "True"
}

// isAbsent reports whether an item, which may be nil, was seen not to exist.
func (it *item) isAbsent() bool {
	return it != nil && it.live == nil && it.obstacle == nil && !it.neverWritten
}

// awaited returns the object of the set for which another must wait. Or it says that the
// object was found only at another API version, which no CRD of the set will cure.
func (f *facts) awaited(it *item, earlier []*item) (*item, *problem) {
	definition := definitionOf(it.ref, earlier)
	elsewhere := it.live != nil && it.live.GetAPIVersion() != it.ref.APIVersion
	switch {
	case definition.serves(it.ref) && definition.obstacle == nil && !definition.neverWritten && (elsewhere || !definition.established()):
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
	return f.unreadNeedOf(it, earlier), nil
}

// unreadNeedOf returns an object that a hook's pod needs to start, and that may have yet to be made.
func (f *facts) unreadNeedOf(it *item, earlier []*item) *item {
	for i := 0; it.isHook() && i < len(earlier); i++ {
		if other := earlier[i]; other.obstacle != nil && !other.isHook() && f.reads[other.ref].Err != nil && slices.Contains(it.neededToStart(earlier), other.ref) {
			return other
		}
	}
	return nil
}

// reportingIn says whether a CRD gives the objects of a ref's version a place to report.
func reportingIn(definition *unstructured.Unstructured, ref prune.Ref) health.Reporting {
	version := versionIn(definition, ref)
	if !version.Exists() {
		return 0
	}
	found, _ := version.Get("schema", "openAPIV3Schema").Unstructured()
	schema, _ := found.(map[string]any)
	return health.ReportingOf(schema, version.Get("subresources", "status").Exists())
}
