package adapter

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/settle/settle/delivery"
)

func (*rolloutRun[C, Content]) newChild() C {
	return reflect.New(reflect.TypeFor[C]().Elem()).Interface().(C)
}

// label names the parent on its children. Unlike an owner's UID, it survives a restore.
func (r *rolloutRun[C, Content]) label() labels.Set {
	kind := r.kindOf(r.parent)
	key := kind.Group + "/" + strings.ToLower(kind.Kind)
	return labels.Set{key: delivery.SnapshotOf(r.parent, kind).Labels[key]}
}

func (r *rolloutRun[C, Content]) listChildren(ctx context.Context, fresh bool) (map[string]delivery.Child, error) {
	f, err := formOf(r.newChild(), r.Client)
	if err != nil {
		return nil, err
	}
	_, list, err := f.empty(r.Scheme())
	if err != nil {
		return nil, err
	}
	var reader client.Reader = r.Controller
	if fresh {
		reader = r.caches.mgr.GetAPIReader()
	}
	if err := reader.List(ctx, list, client.InNamespace(r.parent.GetNamespace()), client.MatchingLabels(r.label()), client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	items, finalizer := itemsOf(list), delivery.FinalizerOf(f.kind.GroupKind())
	children := make(map[string]delivery.Child, len(items))
	r.children = make(map[string]C, len(items))
	for _, item := range items {
		child := r.job.Read(item.(C))
		r.children[child.Target] = item.(C)
		children[child.Target] = delivery.Child{
			UID: item.GetUID(), Generation: item.GetGeneration(), Assignment: *child.Assignment, State: child.State, Conditions: child.Conditions,
			Deleting: item.GetDeletionTimestamp() != nil, HasFinalizer: controllerutil.ContainsFinalizer(item, finalizer),
			Abandon: child.State.ReadError != "" && delivery.SnapshotOf(item, f.kind.GroupKind()).Abandon,
		}
	}
	return children, nil
}

// changes returns the children that differ from what they should be.
func (r *rolloutRun[C, Content]) changes(assign map[string]delivery.Assignment, contents map[string]Content) (write []C, err error) {
	label, departed, refs := r.label(), maps.Clone(assign), map[string]string{}
	for _, target := range r.job.Targets {
		old, exists := r.children[target.Name]
		next, assigned := assign[target.Name]
		var child C
		switch delete(departed, target.Name); {
		case exists:
			child = old.DeepCopyObject().(C)
		case assigned:
			child = r.newChild()
			child.SetNamespace(r.parent.GetNamespace())
		default:
			continue
		}

		r.job.Write(target.Name, child)
		parts := r.job.Read(child)
		if !assigned {
			next = *parts.Assignment
		}
		if _, known := refs[next.Revision]; !known && r.shelf != nil {
			refs[next.Revision] = r.shelf.refOf(next.Revision)
		}
		if err := give(parts, next, refs[next.Revision], contents); err != nil {
			return nil, err
		}
		if !metav1.IsControlledBy(child, r.parent) {
			parts.Assignment.Orphaned = parts.Assignment.Orphaned || exists
			if err := controllerutil.SetControllerReference(r.parent, child, r.Scheme()); err != nil {
				return nil, err
			}
		}
		child.SetLabels(labels.Merge(child.GetLabels(), label))
		if !exists || !reflect.DeepEqual(old, child) && !sameJSON(old, child) {
			write = append(write, child)
		}
	}
	// A child whose target has left gets nothing but its assignment.
	for _, name := range slices.Sorted(maps.Keys(departed)) {
		child := r.children[name].DeepCopyObject().(C)
		*r.job.Read(child).Assignment = departed[name]
		write = append(write, child)
	}
	return write, nil
}

var errContentLost = errors.New("is lost; change the spec to what the fleet should run")

// give writes an assignment to a child, with the ref of its content, or else with the content itself.
func give[Content any](child Child[Content], next delivery.Assignment, ref string, contents map[string]Content) error {
	content, kept := contents[next.Revision]
	switch next.ContentRef = ref; {
	case ref != "" && child.Content != nil:
		*child.Content = content // It is the zero value.
	case ref != "":
	case next.Revision == child.Assignment.Revision:
		next.ContentRef = child.Assignment.ContentRef
	case !kept:
		// A lost revision must not pass for an empty one.
		return fmt.Errorf("the content of revision %s %w", next.Revision, errContentLost)
	case child.Content == nil:
		return errors.New("rollout: without InSecrets, Read must set Content")
	default:
		*child.Content = content
	}
	*child.Assignment = next
	return nil
}

// write creates and updates children. A write fails if the child has changed since the step
// saw it, and the next step then asks again.
func (r *rolloutRun[C, Content]) write(ctx context.Context, write []C) {
	for _, child := range write {
		var err error
		if child.GetResourceVersion() == "" {
			err = r.Create(ctx, child, strict)
		} else {
			err = r.Update(ctx, child, strict)
		}
		reason, err := r.unstorable(child, err)
		if r.noteWrite("write", child, reason, err); reason != "" {
			return // The others would fare no better.
		}
	}
}

func (r *rolloutRun[C, Content]) remove(ctx context.Context, targets []string) {
	for _, target := range targets {
		child := r.children[target].DeepCopyObject().(C)
		err := client.IgnoreNotFound(r.Delete(ctx, child, client.Preconditions{UID: ptr.To(child.GetUID())}))
		if r.noteWrite("delete", child, "", err); err != nil {
			return
		}
	}
}

func (r *rolloutRun[C, Content]) noteWrite(verb string, child C, reason string, err error) {
	target := r.job.Read(child).Target
	if r.written.Insert(target); err != nil {
		err = fmt.Errorf("%s the %s %s: %w", verb, r.kindOf(child).Kind, child.GetName(), err)
		r.failures = append(r.failures, writeFailure{err: err, reason: reason, target: target})
	}
}
