package cache

import (
	"fmt"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	crcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/settle/settle/settletest/internal/apiserver"
)

// A scope says what a cache holds of one kind, by namespace. The entry for [crcache.AllNamespaces] covers the others.
type scope map[string]share

// A share is what a cache holds of one kind in one namespace. Transform may be nil.
type share struct {
	selects   func(*apiserver.Object) bool
	transform toolscache.TransformFunc
}

// scopeOf reads a cache's options as controller-runtime does: the most specific setting counts, and none are merged.
func scopeOf(kind *apiserver.Kind, options crcache.Options, scheme *runtime.Scheme) (scope, error) {
	var own crcache.ByObject
	for obj, by := range options.ByObject {
		gvk, err := apiutil.GVKForObject(obj, scheme)
		if err != nil {
			return nil, fmt.Errorf("Test.Cache.ByObject: %w", err)
		}
		if gvk == kind.GroupVersionKind {
			own = by
		}
	}
	namespaces, defaults := own.Namespaces, options.DefaultNamespaces
	if namespaces == nil {
		namespaces = defaults
	}
	if len(namespaces) == 0 || !kind.Namespaced {
		namespaces, defaults = map[string]crcache.Config{crcache.AllNamespaces: {}}, nil
	}
	s := scope{}
	for namespace, config := range namespaces {
		for _, fallback := range []crcache.Config{
			{LabelSelector: own.Label, FieldSelector: own.Field, Transform: own.Transform},
			defaults[namespace],
			{LabelSelector: options.DefaultLabelSelector, FieldSelector: options.DefaultFieldSelector, Transform: options.DefaultTransform},
			{LabelSelector: labels.Everything(), FieldSelector: fields.Everything()},
		} {
			if config.LabelSelector == nil {
				config.LabelSelector = fallback.LabelSelector
			}
			if config.FieldSelector == nil {
				config.FieldSelector = fallback.FieldSelector
			}
			if config.Transform == nil {
				config.Transform = fallback.Transform
			}
		}
		selects, err := kind.Selector(config.LabelSelector.String(), config.FieldSelector.String())
		if err != nil {
			return nil, fmt.Errorf("Test.Cache: %w", err)
		}
		s[namespace] = share{selects, config.Transform}
	}
	return s, nil
}

// in returns the share of a namespace, and whether the cache covers that at all.
func (s scope) in(namespace string) (share, bool) {
	if own, ok := s[namespace]; ok {
		return own, true
	}
	rest, ok := s[crcache.AllNamespaces]
	return rest, ok
}

// view returns a change as the cache sees it. An object that enters the scope is
// created, and one that leaves it is deleted. Of a change outside it, nothing is left.
func (s scope) view(c apiserver.Change) apiserver.Change {
	share, covered := s.in(c.Key.Namespace)
	if !covered || !share.selects(c.Old) {
		c.Old = nil
	}
	if !covered || !share.selects(c.New) {
		c.New = nil
	}
	return c
}
