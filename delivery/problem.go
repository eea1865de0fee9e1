package delivery

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/delivery/internal/redact"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/text"
)

// problem is why an object cannot be read or written. Its message names the object, and
// quotes none of its values.
type problem struct {
	// refused says that no retry is likely to cure it.
	refused bool
	message string
}

// problemOf describes the error of a call about the given copies of an object.
func problemOf(verb string, ref prune.Ref, err error, copies ...*unstructured.Unstructured) *problem {
	return &problem{isRefusal(err), text.Message(verb + " " + ref.String() + ": " + redact.Error(err, copies...))}
}

// refusalOf describes an error of our own about an object, which quotes no value and which no retry cures.
func refusalOf(verb string, ref prune.Ref, err error) *problem {
	return &problem{true, verb + " " + ref.String() + ": " + err.Error()}
}

func refuse(ref prune.Ref, format string, args ...any) *problem {
	return &problem{true, text.Message(ref.String() + " " + fmt.Sprintf(format, args...))}
}

func statusOf(err error) (metav1.Status, bool) {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return metav1.Status{}, false
	}
	return status.Status(), true
}

// incurable are parts of the messages with which an API server turns an object down for what it is,
// and yet answers 500.
var incurable = []string{
	"failed to create typed patch object", "failed to convert new object", "failed to convert merged object", "failed to prune fields",
	"request is too large", "larger than max", "denied the request",
}

// isRefusal reports whether an API server said no, for a reason that waiting is not likely to cure.
func isRefusal(err error) bool {
	const requestTimeout = 408
	status, _ := statusOf(err)
	if apierrors.IsUnauthorized(err) || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsTooManyRequests(err) ||
		status.Code == requestTimeout {
		return false
	}
	return status.Code/100 == 4 || meta.IsNoMatchError(err) ||
		slices.ContainsFunc(incurable, func(part string) bool { return strings.Contains(status.Message, part) })
}

// isSilence reports whether an error is about the whole cluster, and says nothing of an object.
func isSilence(err error) bool {
	const badGateway = 502
	status, answered := statusOf(err)
	return err != nil && !answered || status.Code == badGateway ||
		apierrors.IsUnauthorized(err) || apierrors.IsTooManyRequests(err) || apierrors.IsServiceUnavailable(err) || apierrors.IsTimeout(err)
}

func causesOf(err error) []metav1.StatusCause {
	if status, _ := statusOf(err); status.Reason == metav1.StatusReasonInvalid && status.Details != nil {
		return status.Details.Causes
	}
	return nil
}
