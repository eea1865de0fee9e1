package apiserver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// A Webhook reviews the writes to one kind, except those to a subresource.
type Webhook struct {
	http.Handler
	Path     string
	Kind     *Kind
	Mutating bool
}

// The two sorts of webhook.
const defaulting, validating = true, false

const deniedBy = "admission webhook "

// IsDenial reports whether an error is a webhook's refusal.
func IsDenial(err error) bool { return err != nil && strings.HasPrefix(err.Error(), deniedBy) }

// consult returns u as the mutating webhooks leave it, or else asks the validating ones.
// Old is nil for a creation, and u for a deletion.
func (s *Server) consult(mutating bool, r *Request, u *unstructured.Unstructured, old *Object) (*unstructured.Unstructured, error) {
	// Little of a pod can change, so its mutating webhooks are registered for creation alone.
	if r.Subresource != "" || mutating && old != nil && r.Key.Kind.Is("Pod") {
		return u, nil
	}
	for _, hook := range r.Webhooks {
		if hook.Kind != r.Key.Kind || hook.Mutating != mutating {
			continue
		}
		patch, err := s.review(hook, r, u, old)
		if err != nil {
			return nil, err
		}
		if !mutating || len(patch) == 0 {
			continue
		}
		body, err := patch.Apply(encode(u.Object))
		if err != nil {
			return nil, fmt.Errorf("the patch of the webhook %s does not fit: %w", hook.Path, err)
		}
		if u, err = r.decode(body); err != nil {
			return nil, err
		}
	}
	return u, nil
}

// review calls one webhook. The server is unlocked meanwhile, since a webhook may use it.
func (s *Server) review(hook Webhook, r *Request, u *unstructured.Unstructured, old *Object) (patch jsonpatch.Patch, err error) {
	body := encode(admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"}, Request: r.question(u, old),
	})
	call, reply := httptest.NewRequest(http.MethodPost, hook.Path, bytes.NewReader(body)), httptest.NewRecorder()
	call.Header.Set("Content-Type", runtime.ContentTypeJSON)
	s.mu.Unlock()
	hook.ServeHTTP(reply, call)
	s.mu.Lock()

	var answer admissionv1.AdmissionReview
	switch err := json.Unmarshal(reply.Body.Bytes(), &answer); {
	case err != nil || answer.Response == nil:
		return nil, fmt.Errorf("failed calling webhook %q: its answer is %q", hook.Path, reply.Body)
	case u == nil && answer.Response.Result != nil && answer.Response.Result.Message == "there is no content to decode":
		return nil, nil // A handler that needs a new object is not registered for deletions.
	case !answer.Response.Allowed:
		status := *cmp.Or(answer.Response.Result, &metav1.Status{})
		status.Status, status.Code = metav1.StatusFailure, max(status.Code, http.StatusBadRequest)
		status.Message = fmt.Sprintf("%s%q denied the request: %s", deniedBy, hook.Path, cmp.Or(status.Message, string(status.Reason)))
		return nil, &apierrors.StatusError{ErrStatus: status}
	case old != nil && s.objects[old.Key] != old:
		return nil, r.conflict("the object has been modified by the webhook %s", hook.Path)
	case len(answer.Response.Patch) == 0:
		return nil, nil
	}
	return jsonpatch.DecodePatch(answer.Response.Patch)
}

func (r *Request) question(u *unstructured.Unstructured, old *Object) *admissionv1.AdmissionRequest {
	k := r.Key.Kind
	kind, resource := metav1.GroupVersionKind(k.GroupVersionKind), metav1.GroupVersionResource(k.GroupVersion().WithResource(k.Resource))
	q := &admissionv1.AdmissionRequest{
		Operation: admissionv1.Update, Namespace: r.Key.Namespace, DryRun: &r.dryRun,
		Kind: kind, RequestKind: &kind, Resource: resource, RequestResource: &resource,
	}
	q.UserInfo.Username = r.manager
	if old == nil {
		q.Operation = admissionv1.Create
	} else {
		q.Name, q.OldObject.Raw = old.Key.Name, old.JSON
	}
	if u == nil {
		q.Operation = admissionv1.Delete
	} else {
		q.Name, q.Object.Raw = u.GetName(), encode(u.Object)
	}
	return q
}
