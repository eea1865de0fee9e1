package adapter

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/settle/settle"
)

// strict makes the API server refuse a field that it would otherwise drop unseen.
const strict = client.FieldValidation(metav1.FieldValidationStrict)

// outdatedAt is when any controller of this process last met an outdated CRD, in Unix seconds.
// A parent's controller may meet that of the children before theirs does.
var outdatedAt atomic.Int64

// lacksField reports whether a strict write was refused for a field that the schema lacks.
func lacksField(err error) bool {
	return (apierrors.IsBadRequest(err) || apierrors.IsInvalid(err)) && strings.Contains(err.Error(), "strict decoding error: unknown field")
}

// checkWhole returns an error if the cache's copy of an object has lost fields. For some seconds after a
// CRD is updated, a watch that began before still drops the new ones, although writes keep them. A child
// would then seem to have no content. The check lasts for longer than the longest backoff of a reconcile.
func (c *Controller) checkWhole(ctx context.Context, w statusWrite, cached client.Object) error {
	if cached == nil || time.Since(time.Unix(outdatedAt.Load(), 0)) > time.Hour {
		return nil
	}
	live := emptyLike(cached)
	if err := c.caches.mgr.GetAPIReader().Get(ctx, client.ObjectKeyFromObject(cached), live); err != nil {
		return client.IgnoreNotFound(err)
	}
	var parts [2][]any
	for i, obj := range []client.Object{cached, live} {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
		if err != nil {
			return err
		}
		parts[i] = []any{fields["spec"], fields["status"]}
	}
	if equality.Semantic.DeepEqual(parts[0], parts[1]) {
		return nil
	}
	if live.GetResourceVersion() == cached.GetResourceVersion() {
		// Only a new version mends the copy, so the message changes every few seconds until one has.
		message := "the CRD is new, but at " + time.Now().UTC().Truncate(5*time.Second).Format(time.RFC3339) + " the cache still lacked its fields"
		c.explainOnly(ctx, w, live, settle.Progress{Activity: settle.Stuck, Reason: ReasonOutdatedCRD, Message: message})
	}
	return errCatchingUp
}
