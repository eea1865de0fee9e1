package apiserver

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/yaml"
	strictjson "sigs.k8s.io/json"
)

// proposal returns the object as the request would have it, with its managed fields.
func (r *Request) proposal(old *Object) (*unstructured.Unstructured, error) {
	k := r.Key.Kind
	tracking, err := k.fields()
	if err != nil {
		return nil, NotModelled(fmt.Sprintf("the schema of %s: %v", k.Kind, err))
	}
	manager, live, body := tracking.object, k.empty(), r.body
	if r.Subresource != "" {
		manager = tracking.status
	}
	if old != nil {
		live = old.DeepCopy()
	}
	switch r.Verb {
	case Apply:
		body, err = r.applied(manager, live)
	case Patch:
		body, err = r.patched(old.JSON)
	}
	if err != nil {
		return nil, err
	}
	u, err := r.decode(body)
	if err != nil || r.Verb == Apply {
		return u, err
	}
	if tracked, err := manager.Update(live, u, r.manager); err == nil {
		return tracked.(*unstructured.Unstructured), nil
	}
	u.SetManagedFields(live.GetManagedFields()) // The object does not fit its schema, which validation reports.
	return u, nil
}

func (r *Request) applied(manager *managedfields.FieldManager, live runtime.Object) ([]byte, error) {
	if r.query.Get("fieldManager") == "" {
		return nil, r.Key.Kind.invalid(r.Key.Name, field.Required(field.NewPath("fieldManager"), "is required for apply patch"))
	}
	var wanted unstructured.Unstructured
	if err := yaml.Unmarshal(r.body, &wanted.Object); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	merged, err := manager.Apply(live, &wanted, r.manager, r.query.Get("force") == "true")
	if status := apierrors.APIStatus(nil); errors.As(err, &status) {
		return nil, err
	} else if err != nil {
		return nil, failure(http.StatusInternalServerError, metav1.StatusReasonUnknown, err.Error())
	}
	return encode(merged), nil
}

func (r *Request) patched(old []byte) (result []byte, err error) {
	switch k := r.Key.Kind; {
	case r.contentType == string(types.JSONPatchType):
		var patch jsonpatch.Patch
		if patch, err = jsonpatch.DecodePatch(r.body); err != nil {
			break
		}
		if result, err = patch.Apply(old); err != nil {
			return nil, failure(http.StatusUnprocessableEntity, metav1.StatusReasonInvalid, "the server rejected our request due to an error in our request")
		}
	case r.contentType == string(types.MergePatchType):
		result, err = jsonpatch.MergePatch(old, r.body)
	case r.contentType == string(types.StrategicMergePatchType) && !k.custom():
		result, err = strategicpatch.StrategicMergePatch(old, r.body, reflect.New(k.goType).Interface())
	default:
		return nil, failure(http.StatusUnsupportedMediaType, metav1.StatusReasonUnsupportedMediaType, k.Kind+" does not accept a patch of the type "+r.contentType)
	}
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return result, nil
}

// decode reads a whole object, and gives it the form in which it is stored.
func (r *Request) decode(body []byte) (*unstructured.Unstructured, error) {
	k := r.Key.Kind
	decode := k.decodeBuiltIn
	if k.custom() {
		decode = k.decodeCustom
	}
	object, unknown, err := decode(body)
	if err == nil && len(unknown) > 0 && r.query.Get("fieldValidation") == metav1.FieldValidationStrict {
		slices.Sort(unknown)
		err = fmt.Errorf("strict decoding error: unknown fields %q", unknown)
	}
	switch {
	case err != nil && r.Verb == Patch:
		return nil, k.invalid(r.Key.Name, field.Invalid(field.NewPath("patch"), field.OmitValueType{}, err.Error()))
	case err != nil:
		return nil, apierrors.NewBadRequest(err.Error())
	}
	u := &unstructured.Unstructured{Object: object}
	switch {
	case r.Verb != Create && u.GetName() != r.Key.Name:
		return nil, apierrors.NewBadRequest(fmt.Sprintf("the name of the object (%s) does not match the name on the URL (%s)", u.GetName(), r.Key.Name))
	case k.Namespaced && u.GetNamespace() != "" && u.GetNamespace() != r.Key.Namespace:
		return nil, apierrors.NewBadRequest("the namespace of the provided object does not match the namespace sent on the request")
	}
	u.SetNamespace(r.Key.Namespace)
	u.SetGroupVersionKind(k.GroupVersionKind)
	return u, nil
}

func (k *Kind) decodeBuiltIn(body []byte) (object map[string]any, unknown []string, err error) {
	typed := reflect.New(k.goType).Interface()
	complaints, err := strictjson.UnmarshalStrict(body, typed, strictjson.DisallowUnknownFields)
	if err != nil {
		return nil, nil, err
	}
	for _, complaint := range complaints {
		if named := strictjson.FieldError(nil); errors.As(complaint, &named) {
			unknown = append(unknown, named.FieldPath())
		}
	}
	fillDefaults(reflect.ValueOf(typed))
	object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	return object, unknown, err
}

func (k *Kind) decodeCustom(body []byte) (object map[string]any, unknown []string, err error) {
	var head metav1.PartialObjectMetadata
	if err := errors.Join(json.Unmarshal(body, &object), json.Unmarshal(body, &head)); err != nil || object == nil {
		return nil, nil, errors.Join(errors.New("the body is not an object"), err)
	}
	unknown = pruning.PruneWithOptions(object, k.schema, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	fillSchemaDefaults(object, k.schema)
	object["metadata"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&head.ObjectMeta)
	return object, unknown, err
}

func failure(code int32, reason metav1.StatusReason, message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: code, Reason: reason, Message: message}}
}
