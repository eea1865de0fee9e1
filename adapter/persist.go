package adapter

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/settle/settle"
	"github.com/settle/settle/internal/text"
)

// The reasons of conditions, besides those of the engines. All are Stuck.
const (
	// ReasonInvalid means that the spec or the stored state was refused.
	ReasonInvalid = "Invalid"
	// ReasonOutdatedCRD means that the CRD lacks fields that the program writes.
	ReasonOutdatedCRD = "OutdatedCRD"
	// ReasonTooLarge means that the API server has no room for an object with its new status.
	ReasonTooLarge = "TooLarge"
)

// Persist ends a reconcile in which you stepped engines yourself, and put their states
// in obj's status. It sets Ready, Reconciling and Stalled in conditions, which must
// point into that status, and writes the status if it changed. It records an Event when
// Ready turns True or False, and returns the result that wakes the controller at next.
//
// If there is an error, do not act on the decisions: return it. The write fails if obj
// has changed since it was read, or if its CRD would drop part of the status.
func (c *Controller) Persist(ctx context.Context, obj client.Object, conditions *[]metav1.Condition, next settle.Next, progress ...settle.Progress) (reconcile.Result, error) {
	if err := c.persist(ctx, statusWrite{obj: obj, conditions: conditions, progress: progress}); err != nil {
		return reconcile.Result{}, err
	}
	return c.result(next), nil
}

// Refuse ends a reconcile whose spec is bad, with err in the conditions. It asks for no
// retry, since the edit that cures it brings the next reconcile.
func (c *Controller) Refuse(ctx context.Context, obj client.Object, conditions *[]metav1.Condition, err error) (reconcile.Result, error) {
	return c.Persist(ctx, obj, conditions, settle.Never(), settle.Progress{Activity: settle.Stuck, Reason: ReasonInvalid, Message: fmt.Sprint(err)})
}

type policy interface {
	Validate(*field.Path) field.ErrorList
}

// under returns the error of an engine's New, with the paths that the policy's fields
// have in the user's resource.
func under(path string, p policy, err error) error {
	if errs := p.Validate(pathOf(path)); len(errs) > 0 {
		return errs.ToAggregate()
	}
	return err
}

func pathOf(path string) *field.Path {
	if path == "" {
		return nil
	}
	return field.NewPath(path)
}

type statusWrite struct {
	obj        client.Object
	conditions *[]metav1.Condition
	progress   []settle.Progress
	// always writes the status even if it has not changed. A stale obj then meets a conflict.
	always bool
	// quiet records no Event for success. A parent records one for all its children.
	quiet bool
}

func (c *Controller) persist(ctx context.Context, w statusWrite) error {
	if w.conditions == nil {
		return errors.New("conditions: give a pointer to those in the status")
	}
	stored := c.stored(ctx, w.obj)
	if err := c.checkWhole(ctx, w, stored); err != nil {
		return err
	}
	err := c.writeStatus(ctx, w, stored)
	if apierrors.IsNotFound(err) && c.exists(ctx, w.obj) {
		// The error does not wrap the NotFound, since many callers ignore those.
		return fmt.Errorf("the CRD of %s has no status subresource; mark the type with +kubebuilder:subresource:status, and generate the CRD again", c.kindOf(w.obj).Kind)
	}
	reason, err := c.unstorable(w.obj, err)
	if reason != "" && stored != nil {
		c.explainOnly(ctx, w, stored, settle.Progress{Activity: settle.Stuck, Reason: reason, Message: err.Error()})
	}
	return err
}

// unstorable returns a reason, and an error that gives the cure, if a strict write failed because the
// object does not fit its CRD or the API server. It returns any other error as it is, with no reason.
func (c *Controller) unstorable(obj client.Object, err error) (reason string, _ error) {
	switch {
	case lacksField(err):
		outdatedAt.Store(time.Now().Unix())
		return ReasonOutdatedCRD, fmt.Errorf("the CRD of %s is older than this program, so nothing is done; "+
			"regenerate the CRD and apply it: %w", c.kindOf(obj).Kind, err)
	case isTooLarge(err):
		// The server's words are left out, since their count of bytes changes from one try to the next.
		data, _ := json.Marshal(obj)
		return ReasonTooLarge, fmt.Errorf("the %s would have about %.1f MB, which is more than the API server stores, so nothing is done; "+
			"make it smaller, or keep its content in Secrets", c.kindOf(obj).Kind, float64(len(data))/1e6)
	}
	return "", err
}

// explainOnly puts the reason why a status was not stored in the conditions, beside the status as it was.
func (c *Controller) explainOnly(ctx context.Context, w statusWrite, stored client.Object, why settle.Progress) {
	reflect.ValueOf(w.obj).Elem().Set(reflect.ValueOf(stored.DeepCopyObject()).Elem())
	w.always, w.progress = false, []settle.Progress{why}
	_ = c.writeStatus(ctx, w, stored) // The caller has the error to report.
}

// report puts an error in the conditions, with a reason that is Stuck, and returns it.
func (c *Controller) report(ctx context.Context, obj client.Object, conditions *[]metav1.Condition, reason string, err error) error {
	stuck := settle.Progress{Activity: settle.Stuck, Reason: reason, Message: err.Error()}
	_ = c.persist(ctx, statusWrite{obj: obj, conditions: conditions, progress: []settle.Progress{stuck}}) // The first error is the one to report.
	return err
}

// exists reports whether the API server has this very object.
func (c *Controller) exists(ctx context.Context, obj client.Object) bool {
	live := obj.DeepCopyObject().(client.Object)
	return c.caches.mgr.GetAPIReader().Get(ctx, client.ObjectKeyFromObject(obj), live) == nil && live.GetUID() == obj.GetUID()
}

// stored returns the object as it was read, or nil if the cache has another version.
func (c *Controller) stored(ctx context.Context, obj client.Object) client.Object {
	stored := emptyLike(obj)
	if c.Client.Get(ctx, client.ObjectKeyFromObject(obj), stored) != nil || stored.GetResourceVersion() != obj.GetResourceVersion() {
		return nil
	}
	return stored
}

func emptyLike(obj client.Object) client.Object {
	empty := reflect.New(reflect.TypeOf(obj).Elem()).Interface().(client.Object)
	empty.GetObjectKind().SetGroupVersionKind(obj.GetObjectKind().GroupVersionKind())
	return empty
}

func (c *Controller) writeStatus(ctx context.Context, w statusWrite, stored client.Object) error {
	was := readyOf(*w.conditions)
	*w.conditions, _ = settle.Conditions(*w.conditions, w.obj.GetGeneration(), c.options.Clock.Now(), w.progress...)
	c.exportStall(ctx, w.obj, *w.conditions)
	if !w.always && stored != nil && sameJSON(stored, w.obj) {
		return nil
	}
	if err := c.Status().Update(ctx, w.obj, strict); err != nil {
		return err
	}
	switch is := readyOf(*w.conditions); {
	case is.Status == metav1.ConditionFalse && (was.Status != is.Status || was.Reason != is.Reason):
		c.event(w.obj, corev1.EventTypeWarning, is.Reason, "Reconcile", is.Message)
	case is.Status == metav1.ConditionTrue && was.Status != is.Status && !w.quiet:
		c.event(w.obj, corev1.EventTypeNormal, is.Reason, "Reconcile", is.Message)
	}
	return nil
}

func readyOf(conditions []metav1.Condition) metav1.Condition {
	if ready := meta.FindStatusCondition(conditions, settle.ConditionReady); ready != nil {
		return *ready
	}
	return metav1.Condition{}
}

func sameJSON(a, b client.Object) bool {
	x, errX := json.Marshal(a)
	y, errY := json.Marshal(b)
	return errX == nil && errY == nil && bytes.Equal(x, y)
}

// isTooLarge knows the answers of the API server, of etcd, and of the client between them.
func isTooLarge(err error) bool {
	return apierrors.IsRequestEntityTooLargeError(err) ||
		err != nil && (strings.Contains(err.Error(), "request is too large") || strings.Contains(err.Error(), "message larger than max"))
}

// event records an Event. Those that differ only in their note are merged, and keep the first.
// The API server refuses a note that is longer than a message may be.
func (c *Controller) event(obj client.Object, eventType, reason, action, note string) {
	c.events.Eventf(obj, nil, eventType, reason, action, "%s", cmp.Or(text.Message(note), reason))
}
