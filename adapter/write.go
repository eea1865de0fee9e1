package adapter

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift/prune"
)

// Write makes the writes a few at a time.
func (v *visit) Write(ctx context.Context, writes []delivery.Write) []delivery.Read {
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

func (v *visit) write(ctx context.Context, w delivery.Write, at located) (*unstructured.Unstructured, error) {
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
	var dryRun []string
	if w.DryRun {
		dryRun = []string{metav1.DryRunAll}
	}
	request := func() (*unstructured.Unstructured, error) {
		switch w.Verb {
		case delivery.VerbPatch:
			return objects.Patch(ctx, w.Ref.Name, types.JSONPatchType, w.Patch.JSON(), metav1.PatchOptions{FieldManager: v.manager, DryRun: dryRun})
		case delivery.VerbCreate:
			return objects.Create(ctx, w.Object, metav1.CreateOptions{FieldManager: v.manager, DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict})
		case delivery.VerbDelete:
			policy := map[bool]metav1.DeletionPropagation{false: metav1.DeletePropagationBackground, true: metav1.DeletePropagationOrphan}[w.Delete.Orphan]
			return nil, objects.Delete(ctx, w.Ref.Name, metav1.DeleteOptions{
				Preconditions: &metav1.Preconditions{UID: &w.Delete.UID, ResourceVersion: &w.Delete.ResourceVersion}, PropagationPolicy: &policy,
			})
		}
		return objects.Apply(ctx, w.Ref.Name, w.Object, metav1.ApplyOptions{FieldManager: v.manager, Force: true, DryRun: dryRun})
	}
	var obj *unstructured.Unstructured
	var err error
	if w.DryRun || w.Verb == delivery.VerbDelete {
		// A finalizer may hold what was deleted, and a conflict shows that the feed is behind.
		if obj, err = request(); f != nil && (!w.DryRun || apierrors.IsConflict(err)) {
			f.doubt(nameOf(w.Ref))
		}
	} else {
		obj, err = v.call(f, w.Ref, request)
	}
	if v.kinds.forgetIfGone(at.endpoint, err) && w.Verb == delivery.VerbApply {
		return nil, notServed
	}
	return obj, err
}
