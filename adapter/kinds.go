package adapter

import (
	"context"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/settle/settle/health"
)

// schemaLife is how long it is remembered whether a kind can report.
const schemaLife = time.Hour

// kinds remembers where a cluster serves each kind. Unlike a RESTMapper, it can forget a
// version that has been retired, and asks only about the groups that are used.
type kinds struct {
	client rest.Interface

	mu        sync.Mutex
	served    map[schema.GroupVersionKind]endpoint
	reporting map[schema.GroupVersionKind]schemaFact
}

// endpoint is where a kind is served. The zero value is nowhere.
type endpoint struct {
	resource   schema.GroupVersionResource
	namespaced bool
}

type schemaFact struct {
	reporting health.Reporting
	until     time.Time
}

func newKinds(client rest.Interface) *kinds {
	return &kinds{client: client, served: map[schema.GroupVersionKind]endpoint{}, reporting: map[schema.GroupVersionKind]schemaFact{}}
}

func pathTo(version schema.GroupVersion) string {
	if version.Group == "" {
		return path.Join("/api", version.Version)
	}
	return path.Join("/apis", version.Group, version.Version)
}

func (k *kinds) get(ctx context.Context, path string, into any) error {
	answer := k.client.Get().AbsPath(path).SetHeader("Accept", "application/json").Do(ctx)
	if err := answer.Error(); err != nil {
		return err
	}
	body, _ := answer.Raw()
	return json.Unmarshal(body, into)
}

// find returns a kind's endpoint. If the cluster does not serve its version, that is the
// endpoint of another version of its group, if there is one.
func (k *kinds) find(ctx context.Context, kind schema.GroupVersionKind) (endpoint, error) {
	found, err := k.at(ctx, kind)
	if err != nil || !found.resource.Empty() || kind.Group == "" {
		return found, err
	}
	var all metav1.APIGroupList
	if err := k.get(ctx, "/apis", &all); err != nil {
		return endpoint{}, err
	}
	for _, group := range all.Groups {
		for _, other := range group.Versions {
			if group.Name != kind.Group || other.Version == kind.Version {
				continue
			}
			if found, err = k.at(ctx, kind.GroupKind().WithVersion(other.Version)); err != nil || !found.resource.Empty() {
				return found, err
			}
		}
	}
	return endpoint{}, nil
}

// at returns the endpoint of a kind at just its version. That a kind is not served is never
// remembered, since its CRD may come at any time.
func (k *kinds) at(ctx context.Context, kind schema.GroupVersionKind) (endpoint, error) {
	if found := k.known(kind); !found.resource.Empty() {
		return found, nil
	}
	var list metav1.APIResourceList
	if err := k.get(ctx, pathTo(kind.GroupVersion()), &list); err != nil {
		return endpoint{}, client.IgnoreNotFound(err)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, r := range list.APIResources {
		if !strings.Contains(r.Name, "/") {
			k.served[kind.GroupVersion().WithKind(r.Kind)] = endpoint{kind.GroupVersion().WithResource(r.Name), r.Namespaced}
		}
	}
	return k.served[kind], nil
}

func (k *kinds) known(kind schema.GroupVersionKind) endpoint {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.served[kind]
}

// forgetIfGone reports whether an error says that a whole endpoint is not there, and not just
// an object. The next look at its kind then asks the cluster again.
func (k *kinds) forgetIfGone(at endpoint, err error) bool {
	if !apierrors.IsNotFound(err) || !apierrors.IsUnexpectedServerError(err) {
		return false
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	maps.DeleteFunc(k.served, func(_ schema.GroupVersionKind, known endpoint) bool { return known == at })
	return true
}

// reportingOf reads a kind's schema from the OpenAPI document of its group. Everyone may read
// that, which is not so for a CRD.
func (k *kinds) reportingOf(ctx context.Context, kind schema.GroupVersionKind) (health.Reporting, error) {
	k.mu.Lock()
	fact := k.reporting[kind]
	k.mu.Unlock()
	if time.Now().Before(fact.until) {
		return fact.reporting, nil
	}
	var document struct {
		Paths      map[string]json.RawMessage
		Components struct{ Schemas map[string]map[string]any }
	}
	if err := k.get(ctx, "/openapi/v3"+pathTo(kind.GroupVersion()), &document); err != nil {
		return 0, err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, described := range document.Components.Schemas {
		names, _, _ := unstructured.NestedSlice(described, "x-kubernetes-group-version-kind")
		for _, name := range names {
			fields, _ := name.(map[string]any)
			named, _ := fields["kind"].(string)
			if at, served := k.served[kind.GroupVersion().WithKind(named)]; served && fields["group"] == kind.Group {
				inlineStatus(described, document.Components.Schemas)
				hasStatus := slices.ContainsFunc([]string{"", "/namespaces/{namespace}"}, func(scope string) bool {
					return document.Paths[pathTo(kind.GroupVersion())+scope+"/"+at.resource.Resource+"/{name}/status"] != nil
				})
				k.reporting[kind.GroupVersion().WithKind(named)] = schemaFact{health.ReportingOf(described, hasStatus), time.Now().Add(schemaLife)}
			}
		}
	}
	return k.reporting[kind].reporting, nil
}

// inlineStatus replaces the reference by which a kind that is not a custom resource describes its status.
func inlineStatus(described map[string]any, schemas map[string]map[string]any) {
	parts, _, _ := unstructured.NestedSlice(described, "properties", "status", "allOf")
	for _, part := range parts {
		fields, _ := part.(map[string]any)
		if reference, ok := fields["$ref"].(string); ok {
			described["properties"].(map[string]any)["status"] = schemas[path.Base(reference)]
		}
	}
}
