package adapter

import (
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// quietConflicts is how many conflicts in a row are put down to a stale read. One that
// lasts has another cause, such as a webhook or a precondition, and people must see it.
const quietConflicts = 5

// passesByItself reports whether a fresher read is the cure for all that an error holds.
func passesByItself(err error) bool {
	if errors.Is(err, reconcile.TerminalError(nil)) {
		return false
	}
	switch wrapper := err.(type) { //nolint:errorlint // Each cause is judged apart.
	case interface{ Unwrap() []error }:
		return !slices.ContainsFunc(wrapper.Unwrap(), func(cause error) bool { return !passesByItself(cause) })
	case interface{ Unwrap() error }:
		return passesByItself(wrapper.Unwrap())
	}
	return errors.Is(err, errCatchingUp) || apierrors.IsConflict(err) && !apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict)
}
