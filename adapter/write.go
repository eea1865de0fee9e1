package adapter

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/settle/settle/delivery"
	"github.com/settle/settle/delivery/loop"
	"github.com/settle/settle/drift/prune"
)

// Write makes the writes a few at a time.
func (v *visit) Write(ctx context.Context, writes []loop.Write) []delivery.Read {
	refs := make([]prune.Ref, len(writes))
	for i, w := range writes {
		refs[i] = w.Ref
	}
	kinds, answers := v.locate(ctx, refs), make([]delivery.Read, len(writes))
	errs := each(ctx, len(writes), func(ctx context.Context, i int) (err error) {
		answers[i].Object, err = v.write(ctx, writes[i], *kinds[kindOfRef(refs[i])])
		return err
	})
	for i, err := range errs {
		answers[i].Ref, answers[i].Err = refs[i], err
	}
	return answers
}

func (v *visit) write(ctx context.Context, w loop.Write, at located) (*unstructured.Unstructured, error) {
	kind := kindOfRef(w.Ref)
	notServed := &meta.NoKindMatchError{GroupKind: kind.GroupKind(), SearchedVersions: []string{kind.Version}}
	switch {
	case at.err != nil:
		return nil, at.err
	case at.resource.Empty(), w.Verb == delivery.VerbApply && at.resource.Version != kind.Version:
		return nil, notServed
	case at.checkScope(w.Ref) != nil:
		return nil, at.checkScope(w.Ref)
	}
	objects, f := v.objects.Resource(at.resource).Namespace(w.Ref.Namespace), v.watches.follow(v, at.resource, nameOf(w.Ref))
	var obj *unstructured.Unstructured
	var err error
	switch {
	case w.Verb == delivery.VerbDelete:
		err = objects.Delete(ctx, w.Ref.Name, metav1.DeleteOptions{
			Preconditions:     &metav1.Preconditions{UID: &w.Delete.UID, ResourceVersion: &w.Delete.ResourceVersion},
			PropagationPolicy: ptr.To(metav1.DeletePropagationBackground),
		})
		if f != nil {
			f.doubt(nameOf(w.Ref)) // A finalizer may hold it.
		}
	case w.DryRun:
		obj, err = objects.Apply(ctx, w.Ref.Name, w.Apply, metav1.ApplyOptions{FieldManager: v.manager, Force: true, DryRun: []string{metav1.DryRunAll}})
		if f != nil && err != nil {
			f.doubt(nameOf(w.Ref))
		}
	default:
		obj, err = v.call(f, w.Ref, func() (*unstructured.Unstructured, error) {
			if w.Verb == delivery.VerbPatch {
				return objects.Patch(ctx, w.Ref.Name, types.JSONPatchType, w.Patch.JSON(), metav1.PatchOptions{FieldManager: v.manager})
			}
			return objects.Apply(ctx, w.Ref.Name, w.Apply, metav1.ApplyOptions{FieldManager: v.manager, Force: true})
		})
	}
	if v.kinds.forgetIfGone(at.endpoint, err) && w.Verb == delivery.VerbApply {
		return nil, notServed
	}
	return obj, err
}
