package adapter

import (
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/pager"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/settle/settle/drift/prune"
)

// listable is a kind that a container can hold.
type listable struct {
	kind     string
	resource schema.GroupVersionResource
}

// Contents lists what the delete of a Namespace or a CRD would take with it. It goes on past an
// error, since what the other lists show still counts.
func (v *visit) Contents(ctx context.Context, container prune.Ref) prune.Listing {
	kinds, namespace, err := v.kindsIn(ctx, container)
	found := make([][]prune.Live, len(kinds))
	errs := each(ctx, len(kinds), func(ctx context.Context, i int) error {
		return pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return v.headers.Resource(kinds[i].resource).Namespace(namespace).List(ctx, options)
		}).EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
			obj := item.(*metav1.PartialObjectMetadata)
			ref := prune.Ref{APIVersion: kinds[i].resource.GroupVersion().String(), Kind: kinds[i].kind, Namespace: obj.Namespace, Name: obj.Name}
			found[i] = append(found[i], prune.LiveOf(ref, obj, v.labels))
			return nil
		})
	})
	if err = errors.Join(append(errs, err)...); err != nil {
		log.FromContext(ctx).Error(err, "Could not list what a delete would take with it", "cluster", v.name, "container", container.String())
	}
	return prune.Listing{Container: container, Complete: err == nil, Objects: slices.Concat(found...)}
}

// kindsIn returns the kinds that a container can hold, and where to list them.
func (v *visit) kindsIn(ctx context.Context, container prune.Ref) (kinds []listable, namespace string, err error) {
	if container.Kind != "Namespace" {
		kind, err := v.definedBy(ctx, container)
		if err != nil {
			return nil, "", err
		}
		return []listable{kind}, "", nil
	}
	groups, err := v.discovery.ServerPreferredNamespacedResources()
	for _, group := range groups {
		for _, r := range group.APIResources {
			if slices.Contains(r.Verbs, "list") && slices.Contains(r.Verbs, "delete") {
				kinds = append(kinds, listable{r.Kind, schema.FromAPIVersionAndKind(group.GroupVersion, r.Kind).GroupVersion().WithResource(r.Name)})
			}
		}
	}
	return kinds, container.Name, err
}

// definedBy prefers a CRD's stored version, which can be listed without its conversion webhook.
func (v *visit) definedBy(ctx context.Context, definition prune.Ref) (found listable, err error) {
	reads, _ := v.Read(ctx, []prune.Ref{definition})
	if reads[0].Object == nil {
		return found, errors.Join(errors.New("the CRD could not be read"), reads[0].Err)
	}
	found.kind, _, _ = unstructured.NestedString(reads[0].Object.Object, "spec", "names", "kind")
	versions, _, _ := unstructured.NestedSlice(reads[0].Object.Object, "spec", "versions")
	for _, entry := range versions {
		version, _ := entry.(map[string]any)
		if name, _ := version["name"].(string); version["served"] == true && (found.resource.Empty() || version["storage"] == true) {
			found.resource = schema.ParseGroupResource(definition.Name).WithVersion(name) // A CRD is named after its resource.
		}
	}
	if found.resource.Empty() {
		return found, errors.New("the CRD serves no version")
	}
	return found, nil
}
