package apiserver

import (
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// discover answers a client that builds a RESTMapper of its own. The version is that of the
// real server with which the conformance cases were recorded.
func (c *Catalog) discover(path []string) ([]byte, error) {
	version, _, _ := splitVersion(path)
	switch {
	case path[0] == "version":
		return []byte(`{"major": "1", "minor": "34", "gitVersion": "v1.34.0"}`), nil
	case path[0] == "openapi":
		return nil, failure(http.StatusNotFound, metav1.StatusReasonNotFound, "settletest publishes no schemas")
	case version.Version != "":
		return c.discoverResources(version)
	case path[0] == "api":
		return encode(metav1.APIVersions{Versions: []string{"v1"}}), nil
	case version.Group != "":
		return nil, NotModelled("the discovery of one group, " + version.Group)
	}
	var groups []metav1.APIGroup
	for _, v := range c.versions {
		entry := metav1.GroupVersionForDiscovery{GroupVersion: v.String(), Version: v.Version}
		if i := slices.IndexFunc(groups, func(g metav1.APIGroup) bool { return g.Name == v.Group }); i >= 0 {
			groups[i].Versions = append(groups[i].Versions, entry)
		} else if v.Group != "" {
			groups = append(groups, metav1.APIGroup{Name: v.Group, PreferredVersion: entry, Versions: []metav1.GroupVersionForDiscovery{entry}})
		}
	}
	return encode(metav1.APIGroupList{Groups: groups}), nil
}

func (c *Catalog) discoverResources(version schema.GroupVersion) ([]byte, error) {
	list := metav1.APIResourceList{GroupVersion: version.String()}
	for _, k := range c.kinds {
		if k.GroupVersion() == version {
			list.APIResources = append(list.APIResources, metav1.APIResource{
				Name: k.Resource, Kind: k.Kind, Namespaced: k.Namespaced,
				Verbs: []string{"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"},
			})
		}
	}
	if len(list.APIResources) == 0 {
		return nil, apierrors.NewNotFound(schema.GroupResource{Group: version.Group}, version.Version)
	}
	return encode(list), nil
}
