package adapter

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/settle/settle"
	"github.com/settle/settle/delivery"
)

// setFinalizer patches a copy, since the answer would replace the status that is yet to be stored.
func (c *Controller) setFinalizer(ctx context.Context, owner client.Object, conditions *[]metav1.Condition, name string, present bool) error {
	changed := owner.DeepCopyObject().(client.Object)
	if present {
		entries, err := c.managedFieldsOf(ctx, owner)
		if err != nil {
			return err
		}
		kind, _ := c.GroupVersionKindFor(owner) // The patch reports a type that the scheme lacks.
		changed.SetManagedFields(delivery.WithOrphanTrace(entries, kind.GroupVersion().String()))
		controllerutil.AddFinalizer(changed, name)
	} else {
		controllerutil.RemoveFinalizer(changed, name)
	}
	if err := c.Patch(ctx, changed, client.MergeFromWithOptions(owner, client.MergeFromWithOptimisticLock{})); err != nil {
		if err = fmt.Errorf("set the finalizer %s: %w", name, err); apierrors.IsForbidden(err) {
			refused := settle.Progress{Activity: settle.Stuck, Reason: delivery.ReasonRefused, Message: err.Error()}
			_ = c.persist(ctx, statusWrite{obj: owner, conditions: conditions, progress: []settle.Progress{refused}}) // The first error is the one to report.
		}
		return err
	}
	owner.SetFinalizers(changed.GetFinalizers())
	owner.SetManagedFields(changed.GetManagedFields())
	owner.SetResourceVersion(changed.GetResourceVersion())
	return nil
}

// managedFieldsOf asks the API server for those of an object whose cache has stripped them.
func (c *Controller) managedFieldsOf(ctx context.Context, obj client.Object) ([]metav1.ManagedFieldsEntry, error) {
	if entries := obj.GetManagedFields(); len(entries) > 0 {
		return entries, nil
	}
	live := obj.DeepCopyObject().(client.Object)
	err := c.caches.mgr.GetAPIReader().Get(ctx, client.ObjectKeyFromObject(obj), live)
	return live.GetManagedFields(), err
}

// completeDeleted gives a deleted owner its managedFields, which say whether its objects are to be orphaned.
func (c *Controller) completeDeleted(ctx context.Context, owner client.Object) error {
	if owner.GetDeletionTimestamp() == nil {
		return nil
	}
	entries, err := c.managedFieldsOf(ctx, owner)
	owner.SetManagedFields(entries)
	return err
}
