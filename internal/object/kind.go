package object

import (
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GVK returns the group, version and kind of obj, which may be nil.
//
// Clients leave TypeMeta empty in typed objects. The kind is then the name of
// the Go type, and the group and version come from its package if Kubernetes
// defines it. For any other type they stay empty: an empty Version means that
// the group is not known, not that it is the core group.
func GVK(obj runtime.Object) schema.GroupVersionKind {
	if IsNil(obj) {
		return schema.GroupVersionKind{}
	}
	if _, ok := obj.(runtime.Unstructured); ok {
		return declaredIn(Of(obj))
	}
	var gvk schema.GroupVersionKind
	if kind := obj.GetObjectKind(); kind != nil {
		gvk = kind.GroupVersionKind()
	}
	t := reflect.TypeOf(obj)
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if gvk.Kind == "" {
		gvk.Kind = t.Name()
	}
	if gvk.Version == "" {
		gvk.Group, gvk.Version = groupVersionOf(t.PkgPath())
	}
	return gvk
}

func declaredIn(v Value) schema.GroupVersionKind {
	group, version, ok := strings.Cut(v.Get("apiVersion").Str(), "/")
	if !ok {
		group, version = "", group
	}
	return schema.GroupVersionKind{Group: group, Version: version, Kind: v.Get("kind").Str()}
}

func groupVersionOf(pkgPath string) (group, version string) {
	for _, root := range [...]string{
		"k8s.io/api/",
		"k8s.io/apiextensions-apiserver/pkg/apis/",
		"k8s.io/kube-aggregator/pkg/apis/",
	} {
		if rest, ok := strings.CutPrefix(pkgPath, root); ok {
			dir, version, _ := strings.Cut(rest, "/")
			return groupOf(dir), version
		}
	}
	return "", ""
}

func groupOf(dir string) string {
	switch dir {
	case "core":
		return ""
	case "apps", "autoscaling", "batch", "extensions", "policy":
		return dir
	case "rbac":
		return "rbac.authorization.k8s.io"
	case "flowcontrol":
		return "flowcontrol.apiserver.k8s.io"
	case "apiserverinternal":
		return "internal.apiserver.k8s.io"
	default:
		return dir + ".k8s.io"
	}
}

// IsBuiltInGroup reports whether Kubernetes itself defines the API group. The
// groups are listed one by one, since some that end in k8s.io, such as
// gateway.networking.k8s.io, hold custom resources.
func IsBuiltInGroup(group string) bool {
	switch group {
	case "", "apps", "autoscaling", "batch", "extensions", "policy",
		"admission.k8s.io",
		"admissionregistration.k8s.io",
		"apidiscovery.k8s.io",
		"apiextensions.k8s.io",
		"apiregistration.k8s.io",
		"authentication.k8s.io",
		"authorization.k8s.io",
		"certificates.k8s.io",
		"coordination.k8s.io",
		"discovery.k8s.io",
		"events.k8s.io",
		"flowcontrol.apiserver.k8s.io",
		"imagepolicy.k8s.io",
		"internal.apiserver.k8s.io",
		"lifecycle.k8s.io",
		"networking.k8s.io",
		"node.k8s.io",
		"rbac.authorization.k8s.io",
		"resource.k8s.io",
		"scheduling.k8s.io",
		"storage.k8s.io",
		"storagemigration.k8s.io":
		return true
	}
	return false
}
