package apiserver

import (
	"fmt"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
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
	list := metav1.List{Items: []runtime.RawExtension{}}
	list.APIVersion, list.Kind = r.Key.Kind.GroupVersion().String(), r.Key.Kind.Kind+"List"
	if r.metadataOnly {
		list.APIVersion, list.Kind = "meta.k8s.io/v1", "PartialObjectMetadataList"
	}
	list.ResourceVersion = strconv.Itoa(p.revision)
	if limit, _ := strconv.Atoi(r.query.Get("limit")); limit > 0 && limit < len(p.objects) {
		list.Continue = strconv.Itoa(len(s.pages))
		if r.query.Get("labelSelector")+r.query.Get("fieldSelector") == "" {
			list.RemainingItemCount = ptr.To(int64(len(p.objects) - limit))
		}
		s.pages = append(s.pages, page{p.objects[limit:], p.revision})
		p.objects = p.objects[:limit]
	}
	for _, o := range p.objects {
		list.Items = append(list.Items, runtime.RawExtension{Raw: r.render(o)})
	}
	return encode(list), nil
}

func (s *Server) page(r *Request) (page, error) {
	token := r.query.Get("continue")
	if token == "" {
		selects, err := r.selector()
		if err != nil {
			return page{}, err
		}
		return page{s.matching(selects), s.revision}, nil
	}
	i, err := strconv.Atoi(token)
	if err != nil || i < 0 || i >= len(s.pages) {
		return page{}, apierrors.NewBadRequest("invalid continue token " + strconv.Quote(token))
	}
	return s.pages[i], nil
}

// selector returns a test for the objects that a request is about. It is false for nil.
func (r *Request) selector() (func(*Object) bool, error) {
	k := r.Key.Kind
	byLabel, err := labels.Parse(r.query.Get("labelSelector"))
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	byField, err := fields.ParseSelector(r.query.Get("fieldSelector"))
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
		if o == nil || o.Key.Kind != k || r.Key.Namespace != "" && o.Key.Namespace != r.Key.Namespace {
			return false
		}
		values := fields.Set{}
		for _, term := range terms {
			if value := fieldAt(o.Unstructured, term.Field); value != nil {
				values[term.Field] = fmt.Sprint(value)
			}
		}
		return (byLabel.Empty() || byLabel.Matches(labels.Set(o.GetLabels()))) && byField.Matches(values)
	}, nil
}
