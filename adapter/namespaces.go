package adapter

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/object"
)

// inNamespace returns the objects, with a namespace on each that lacks one and is of a namespaced kind.
// A CRD among them gives the scope of its kind, and the cluster that of the others. If the cluster
// cannot say, all the reads of the visit fail, so that nothing is done with objects that are misnamed.
func (v *visit) inNamespace(ctx context.Context, namespace string, given []runtime.Object) (objects []runtime.Object) {
	for _, obj := range given {
		objects = append(objects, unlisted(obj)...)
	}
	clusterScoped, homeless := map[schema.GroupKind]bool{}, map[int]schema.GroupVersionKind{}
	for i, obj := range objects {
		kind := object.GVK(obj)
		if kind.GroupKind().String() == "CustomResourceDefinition.apiextensions.k8s.io" {
			fields := object.Of(obj)
			defined := schema.GroupKind{Group: fields.Get("spec", "group").Str(), Kind: fields.Get("spec", "names", "kind").Str()}
			clusterScoped[defined] = fields.Get("spec", "scope").Str() == "Cluster"
		}
		if kind.Kind != "" && kind.Version != "" && object.Metadata(obj).Get("namespace").Str() == "" {
			homeless[i] = kind
		}
	}
	var unknown []prune.Ref
	for _, kind := range homeless {
		if _, defined := clusterScoped[kind.GroupKind()]; !defined {
			unknown = append(unknown, prune.Ref{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind})
		}
	}
	for kind, at := range v.locate(ctx, unknown) {
		if clusterScoped[kind.GroupKind()] = !at.resource.Empty() && !at.namespaced; at.err != nil {
			v.lost = at.err
		}
		if errors.As(at.err, new(apierrors.APIStatus)) {
			v.lost = fmt.Errorf("find out which kinds have a namespace: %v", at.err) //nolint:errorlint // It must not pass for an answer about one object.
		}
	}
	for i, kind := range homeless {
		if !clusterScoped[kind.GroupKind()] {
			objects[i] = objects[i].DeepCopyObject()
			_ = meta.NewAccessor().SetNamespace(objects[i], namespace) // The engine refuses what has no metadata.
		}
	}
	return objects
}

// unlisted returns the items of a List, typed or unstructured. An object of another kind stands for itself,
// even if it has a field named items, and so does a malformed List, which the engine refuses.
func unlisted(obj runtime.Object) (items []runtime.Object) {
	kind := object.GVK(obj).Kind
	isList := !object.IsNil(obj) && meta.IsListType(obj) && (kind == "" || strings.HasSuffix(kind, "List"))
	collect := func(item runtime.Object) error {
		items = append(items, item)
		return nil
	}
	if !isList || meta.EachListItem(obj, collect) != nil {
		return []runtime.Object{obj}
	}
	return items
}
