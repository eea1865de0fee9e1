package apiserver

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// A page is what is left of a list. Every page shows the moment of the first.
type page struct {
	objects  []*Object
	revision int
}

func (s *Server) list(r *Request) ([]byte, error) {
	p, err := s.page(r)
	if err != nil {
		return nil, err
	}
	list := struct {
		metav1.TypeMeta
		Metadata metav1.ListMeta   `json:"metadata"`
		Items    []json.RawMessage `json:"items"`
	}{Items: []json.RawMessage{}}
	list.APIVersion, list.Kind = r.Key.Kind.GroupVersion().String(), r.Key.Kind.Kind+"List"
	if r.metadataOnly {
		list.APIVersion, list.Kind = "meta.k8s.io/v1", "PartialObjectMetadataList"
	}
	list.Metadata.ResourceVersion = strconv.Itoa(p.revision)
	if limit, _ := strconv.Atoi(r.query.Get("limit")); limit > 0 && limit < len(p.objects) {
		list.Metadata.Continue = strconv.Itoa(len(s.pages))
		if r.query.Get("labelSelector")+r.query.Get("fieldSelector") == "" {
			list.Metadata.RemainingItemCount = ptr.To(int64(len(p.objects) - limit))
		}
		s.pages = append(s.pages, page{p.objects[limit:], p.revision})
		p.objects = p.objects[:limit]
	}
	for _, o := range p.objects {
		list.Items = append(list.Items, r.render(o))
	}
	return encode(list), nil
}

func (s *Server) page(r *Request) (page, error) {
	token := r.query.Get("continue")
	if token == "" {
		objects, err := s.selected(r)
		return page{objects, s.revision}, err
	}
	i, err := strconv.Atoi(token)
	if err != nil || i < 0 || i >= len(s.pages) {
		return page{}, apierrors.NewBadRequest("invalid continue token " + strconv.Quote(token))
	}
	return s.pages[i], nil
}

// selected returns the objects that match a request's namespace and selectors.
func (s *Server) selected(r *Request) ([]*Object, error) {
	selects, err := r.selector()
	if err != nil {
		return nil, err
	}
	var objects []*Object
	for _, o := range s.objects[r.Key.Kind] {
		if selects(o) {
			objects = append(objects, o)
		}
	}
	return sorted(objects), nil
}

// selector returns a test for the objects that a request is about. It is false for nil.
func (r *Request) selector() (func(*Object) bool, error) {
	selects, err := r.Key.Kind.Selector(r.query.Get("labelSelector"), r.query.Get("fieldSelector"))
	return func(o *Object) bool {
		return selects(o) && (r.Key.Namespace == "" || o.Key.Namespace == r.Key.Namespace)
	}, err
}

// Selector returns a test for the objects of a kind that match two selectors. It is false for nil.
func (k *Kind) Selector(labelSelector, fieldSelector string) (func(*Object) bool, error) {
	byLabel, err := labels.Parse(labelSelector)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	byField, err := fields.ParseSelector(fieldSelector)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	terms := byField.Requirements()
	for _, term := range terms {
		switch {
		case term.Field == "metadata.name" || term.Field == "metadata.namespace" || slices.Contains(k.selectable, term.Field):
		case k.custom():
			return nil, apierrors.NewBadRequest("field label not supported: " + term.Field)
		default:
			return nil, NotModelled("selecting " + k.Resource + " by the field " + term.Field)
		}
	}
	return func(o *Object) bool {
		if o == nil || o.Key.Kind != k {
			return false
		}
		values := fields.Set{}
		for _, term := range terms {
			if value, found, _ := unstructured.NestedFieldNoCopy(o.Object, strings.Split(term.Field, ".")...); found {
				values[term.Field] = fmt.Sprint(value)
			}
		}
		return (byLabel.Empty() || byLabel.Matches(labels.Set(o.GetLabels()))) && byField.Matches(values)
	}, nil
}
