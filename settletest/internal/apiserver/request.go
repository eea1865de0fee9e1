package apiserver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// A Verb is what a request does.
type Verb string

// The verbs. Discover asks which kinds there are, for their schemas, or for the server's version.
const (
	Discover  Verb = "discover"
	Get       Verb = "get"
	List      Verb = "list"
	Watch     Verb = "watch"
	Create    Verb = "create"
	Update    Verb = "update"
	Patch     Verb = "patch"
	Apply     Verb = "apply"
	Delete    Verb = "delete"
	DeleteAll Verb = "delete every"
)

// A Request is one call to a server.
type Request struct {
	Verb Verb
	// Key lacks a name where the request is about many objects. For a creation with
	// generateName, the name is the prefix and a star.
	Key         Key
	Subresource string
	// Webhooks are those that the server is to call.
	Webhooks []Webhook

	http         *http.Request
	path         []string
	query        url.Values
	body         []byte
	contentType  string
	manager      string
	dryRun       bool
	metadataOnly bool
}

// NewRequest returns a write that comes through no client. Body is the object, or the options of a deletion.
func NewRequest(verb Verb, key Key, subresource string, body any) *Request {
	return &Request{Verb: verb, Key: key, Subresource: subresource, body: encode(body), manager: "kubernetes"}
}

// Writes reports whether the request may change something.
func (r *Request) Writes() bool {
	return r.Verb != Discover && r.Verb != Get && r.Verb != List && r.Verb != Watch && !r.dryRun
}

// Locked reports whether the request is a change to one version of an object.
func (r *Request) Locked() bool {
	return r.Writes() && r.Verb != Create && bytes.Contains(r.body, []byte(`resourceVersion"`))
}

// Parse reads an HTTP request, and closes its body.
func (c *Catalog) Parse(h *http.Request) (*Request, error) {
	r := &Request{
		http:         h,
		path:         strings.Split(strings.Trim(h.URL.Path, "/"), "/"),
		query:        h.URL.Query(),
		contentType:  h.Header.Get("Content-Type"),
		metadataOnly: strings.Contains(h.Header.Get("Accept"), "as=PartialObjectMetadata"),
	}
	agent, _, _ := strings.Cut(h.UserAgent(), "/")
	r.manager, r.dryRun = cmp.Or(r.query.Get("fieldManager"), agent), r.query.Has("dryRun")
	if h.Body != nil {
		var err error
		r.body, err = io.ReadAll(h.Body)
		if err = errors.Join(err, h.Body.Close()); err != nil {
			return nil, err
		}
	}

	version, rest, ok := splitVersion(r.path)
	switch {
	case Omits(version.Group) || !ok && h.URL.Path != "/version" && r.path[0] != "openapi":
		return nil, NotModelled(h.Method + " " + h.URL.Path)
	case len(rest) == 0:
		r.Verb = Discover
		return r, nil
	case len(rest) > 2 && rest[0] == "namespaces" && rest[2] != "status" && rest[2] != "finalize":
		r.Key.Namespace, rest = rest[1], rest[2:]
	}
	if r.Key.Kind = c.resources[version.WithResource(rest[0])]; r.Key.Kind == nil {
		return nil, NotModelled(h.Method + " " + h.URL.Path + ". If that is a custom resource, add its CRD to Test.CRDs")
	}
	if len(rest) > 1 {
		r.Key.Name, r.Subresource = rest[1], strings.Join(rest[2:], "/")
	}
	switch {
	case r.Subresource != "" && r.Subresource != "status":
		return nil, NotModelled("the " + r.Subresource + " subresource of " + r.Key.String())
	case r.query.Get("resourceVersionMatch") == string(metav1.ResourceVersionMatchExact):
		return nil, NotModelled("a list at an exact resourceVersion")
	case len(r.body) > 0 && (strings.Contains(r.contentType, "protobuf") || strings.Contains(r.contentType, "cbor")):
		return nil, NotModelled("requests in " + r.contentType + ". Keep the ContentType of the manager's config")
	}
	return r, r.setVerb(h.Method)
}

// splitVersion splits a path after its group and version, or after as much of them as it has.
func splitVersion(path []string) (version schema.GroupVersion, rest []string, ok bool) {
	padded := append(slices.Clone(path), "", "")
	switch path[0] {
	case "api":
		return schema.GroupVersion{Version: padded[1]}, path[min(2, len(path)):], true
	case "apis":
		return schema.GroupVersion{Group: padded[1], Version: padded[2]}, path[min(3, len(path)):], true
	}
	return version, nil, false
}

func (r *Request) setVerb(method string) error {
	named := r.Key.Name != ""
	switch {
	case method == http.MethodGet && named:
		r.Verb = Get
	case method == http.MethodGet && r.query.Get("watch") == "true":
		r.Verb = Watch
	case method == http.MethodGet:
		r.Verb = List
	case method == http.MethodPost && !named:
		var head metav1.PartialObjectMetadata
		_ = json.Unmarshal(r.body, &head) // The creation reports a bad body.
		r.Verb, r.Key.Name = Create, cmp.Or(head.Name, head.GenerateName+"*")
	case method == http.MethodPut && named:
		r.Verb = Update
	case method == http.MethodPatch && named && r.contentType == string(types.ApplyYAMLPatchType):
		r.Verb = Apply
	case method == http.MethodPatch && named:
		r.Verb = Patch
	case method == http.MethodDelete && r.Subresource == "":
		r.Verb = DeleteAll
		if named {
			r.Verb = Delete
		}
		r.dryRun = r.dryRun || bytes.Contains(r.body, []byte(`"dryRun"`))
	default:
		return NotModelled(method + " /" + strings.Join(r.path, "/"))
	}
	return nil
}

// Do carries out a request, and returns the JSON of the answer. A watch needs [Server.Watch] instead.
func (s *Server) Do(r *Request) ([]byte, error) {
	if r.Verb == Discover {
		return s.catalog.discover(r.path)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.use(r.Key.Kind); err != nil {
		return nil, err
	}
	switch r.Verb {
	case List:
		return s.list(r)
	case DeleteAll:
		return s.deleteAll(r)
	case Watch:
		return nil, NotModelled("a watch by this client")
	}

	o, err := s.objects[r.Key], error(nil)
	switch {
	case r.Subresource != "" && !r.Key.Kind.hasStatus,
		o == nil && r.Verb != Create && (r.Verb != Apply || r.Subresource != ""):
		err = apierrors.NewNotFound(r.Key.Kind.GroupResource(), r.Key.Name)
	case r.Verb == Delete:
		if o, err = s.deleteOne(r, o); err == nil && s.objects[r.Key] == nil {
			return success(), nil
		}
	case r.Verb != Get:
		o, err = s.write(r, o)
	}
	if err != nil {
		return nil, err
	}
	return r.render(o), nil
}

func (r *Request) render(o *Object) []byte {
	if r.metadataOnly {
		return encode(map[string]any{"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": o.Object["metadata"]})
	}
	return o.JSON
}

// Respond turns the result of [Server.Do] into an HTTP response.
func (r *Request) Respond(body []byte, err error) *http.Response {
	code := http.StatusOK
	if err != nil {
		known := apierrors.NewInternalError(err)
		errors.As(err, &known)
		status := known.Status()
		status.APIVersion, status.Kind = "v1", "Status"
		code, body = int(status.Code), encode(status)
	}
	return &http.Response{
		Request:    r.http,
		StatusCode: code,
		Header:     http.Header{"Content-Type": {runtime.ContentTypeJSON}},
		Body:       io.NopCloser(bytes.NewReader(body)),
	}
}
