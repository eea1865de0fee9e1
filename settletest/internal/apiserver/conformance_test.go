package apiserver_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/settle/settle/settletest/internal/apiserver"
)

const crds = "../../testdata/crds"

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) { return t(r) }

func TestTheStoreConforms(t *testing.T) {
	catalog, err := apiserver.NewCatalog(crds)
	if err != nil {
		t.Fatal(err)
	}
	server := apiserver.New(catalog, 0)
	var mu sync.Mutex // Discovery makes its requests in parallel.
	var streams []*apiserver.Stream
	config := &rest.Config{Host: "http://settletest.invalid", QPS: -1, Transport: transport(func(h *http.Request) (*http.Response, error) {
		r, err := catalog.Parse(h)
		if err != nil {
			return nil, err
		}
		mu.Lock()
		defer mu.Unlock()
		defer func() {
			for _, stream := range streams {
				for len(stream.Pending()) > 0 {
					stream.Deliver()
				}
			}
		}()
		if r.Verb != apiserver.Watch {
			return r.Respond(server.Do(r)), nil
		}
		stream, err := server.Watch(r)
		if err != nil {
			return r.Respond(nil, err), nil
		}
		streams = append(streams, stream)
		return stream.Response, nil
	})}
	conform(t, config, false, func(func() bool) {
		for server.HasGarbage() {
			server.Collect()
		}
	})
}

// conform plays every case, and compares what the server answers with the transcript in
// testdata, which a real server wrote. Collect returns when the garbage collector is done.
func conform(t *testing.T, config *rest.Config, update bool, collect func(done func() bool)) {
	config.UserAgent, config.ContentType, config.WarningHandler = "tester", runtime.ContentTypeJSON, rest.NoWarnings{}
	c, err := client.New(config, client.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for name, play := range cases {
		t.Run(name, func(t *testing.T) {
			s := &session{T: t, Client: c, config: config, namespace: name, collect: collect, seen: map[types.UID]int{}}
			s.must(c.Create(t.Context(), s.object("Namespace", name, "")))
			play(s)
			file := "testdata/" + name + ".txt"
			if update {
				s.must(os.WriteFile(file, []byte(s.transcript.String()), 0o644))
			}
			want, err := os.ReadFile(file)
			s.must(err)
			got, wanted := strings.Split(s.transcript.String(), "\n"), strings.Split(string(want), "\n")
			if diff := cmp.Diff(wanted, got); diff != "" {
				t.Errorf("%s (-want +got):\n%s", file, diff)
			}
		})
	}
}

type object = unstructured.Unstructured

// A session is one case, in a namespace of its own.
type session struct {
	*testing.T
	client.Client
	config     *rest.Config
	namespace  string
	collect    func(done func() bool)
	transcript strings.Builder
	// seen holds the highest resourceVersion of each object so far.
	seen map[types.UID]int
	// only lists the fields to record, if not all. Managers adds the managed fields.
	only     []string
	managers bool
}

func (s *session) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

var apiVersions = map[string]string{
	"Widget": "example.com/v1", "Gadget": "example.com/v1", "Job": "batch/v1", "CronJob": "batch/v1",
	"Deployment": "apps/v1", "ReplicaSet": "apps/v1", "StatefulSet": "apps/v1", "DaemonSet": "apps/v1",
	"RoleBinding": "rbac.authorization.k8s.io/v1", "NetworkPolicy": "networking.k8s.io/v1",
}

// object makes an object from the inside of a YAML map.
func (s *session) object(kind, name, fields string) *object {
	u := &object{}
	s.must(yaml.Unmarshal([]byte("{"+fields+"}"), &u.Object))
	u.SetAPIVersion("v1")
	if version, ok := apiVersions[kind]; ok {
		u.SetAPIVersion(version)
	}
	u.SetKind(kind)
	u.SetName(name)
	if kind != "Gadget" && kind != "Namespace" {
		u.SetNamespace(s.namespace)
	}
	return u
}

// with returns a copy of u in which one field is set.
func (s *session) with(u *object, path string, value any) *object {
	u = u.DeepCopy()
	s.must(unstructured.SetNestedField(u.Object, value, strings.Split(path, ".")...))
	return u
}

var (
	uid       = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]+Z`)
	generated = regexp.MustCompile(`"made-\w{5}"`)
	allocated = regexp.MustCompile(`"10(\.\d+){3}"|\b3[0-2]\d{3}\b`)
)

func (s *session) note(what string, result any) {
	if err, ok := result.(error); ok {
		var status *apierrors.StatusError
		if !errors.As(err, &status) {
			s.Fatalf("%s: %v", what, err)
		}
		result = strings.TrimSpace(fmt.Sprint(status.Status().Code, " ", status.Status().Reason))
	} else if result == nil {
		result = "ok"
	}
	result = allocated.ReplaceAllString(fmt.Sprint(result), "ALLOCATED")
	text := uid.ReplaceAllString(timestamp.ReplaceAllString(fmt.Sprint(result), "TIME"), "UID")
	fmt.Fprintf(&s.transcript, "%s\n\t%s\n", what, generated.ReplaceAllString(text, `"made-XXXXX"`))
}

// record notes an error, or else the object and whether its version rose.
func (s *session) record(what string, u *object, err error) *object {
	if err != nil {
		s.note(what, err)
		return u
	}
	version, _ := strconv.Atoi(u.GetResourceVersion())
	result := "same version"
	if version > s.seen[u.GetUID()] {
		s.seen[u.GetUID()], result = version, "new version"
	}
	shown := u.DeepCopy()
	for _, name := range []string{"resourceVersion", "namespace", "managedFields"} {
		unstructured.RemoveNestedField(shown.Object, "metadata", name)
	}
	delete(shown.Object, "apiVersion")
	if s.only != nil {
		shown = &object{Object: map[string]any{}}
		for _, path := range s.only {
			shown.Object[path], _, _ = unstructured.NestedFieldNoCopy(u.Object, strings.Split(path, ".")...)
		}
	}
	data, err := json.Marshal(shown.Object)
	s.must(err)
	lines := []string{result + " " + string(data)}
	if s.managers {
		for _, entry := range u.GetManagedFields() {
			fields, err := json.Marshal(entry.FieldsV1)
			s.must(err)
			lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(entry.Manager, " ", entry.Operation, " ", entry.Subresource)), " ")+" owns "+string(fields))
		}
		slices.Sort(lines[1:])
	}
	s.note(what, strings.Join(lines, "\n\t"))
	return u
}

func (s *session) create(what string, u *object, opts ...client.CreateOption) *object {
	u = u.DeepCopy()
	return s.record(what, u, s.Create(s.Context(), u, opts...))
}

func (s *session) get(what string, u *object) *object {
	u = s.object(u.GetKind(), u.GetName(), "")
	return s.record(what, u, s.Get(s.Context(), client.ObjectKeyFromObject(u), u))
}

func (s *session) update(what string, u *object, opts ...client.UpdateOption) *object {
	u = u.DeepCopy()
	return s.record(what, u, s.Update(s.Context(), u, opts...))
}

func (s *session) updateStatus(what string, u *object) *object {
	u = u.DeepCopy()
	return s.record(what, u, s.Status().Update(s.Context(), u))
}

func (s *session) patch(what string, u *object, kind types.PatchType, patch string) *object {
	u = u.DeepCopy()
	return s.record(what, u, s.Patch(s.Context(), u, client.RawPatch(kind, []byte(patch))))
}

func (s *session) apply(what, manager string, u *object, opts ...client.ApplyOption) *object {
	u = u.DeepCopy()
	return s.record(what, u, s.Apply(s.Context(), client.ApplyConfigurationFromUnstructured(u), append(opts, client.FieldOwner(manager))...))
}

func (s *session) applyStatus(what, manager string, u *object) *object {
	u = u.DeepCopy()
	return s.record(what, u, s.Status().Apply(s.Context(), client.ApplyConfigurationFromUnstructured(u), client.FieldOwner(manager)))
}

func (s *session) delete(what string, u *object, opts ...client.DeleteOption) {
	s.note(what, s.Delete(s.Context(), u.DeepCopy(), opts...))
}

func (s *session) items(kind string, opts ...client.ListOption) (*unstructured.UnstructuredList, error) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(s.object(kind, "", "").GroupVersionKind())
	return list, s.List(s.Context(), list, append(opts, client.InNamespace(s.namespace))...)
}

// list notes the names in a list, and returns its continue token.
func (s *session) list(what, kind string, opts ...client.ListOption) client.Continue {
	list, err := s.items(kind, opts...)
	if err != nil {
		s.note(what, err)
		return ""
	}
	var names []string
	for _, item := range list.Items {
		names = append(names, item.GetName())
	}
	result := fmt.Sprint(names, " more: ", list.GetContinue() != "")
	if remaining := list.GetRemainingItemCount(); remaining != nil {
		result += fmt.Sprint(", ", *remaining)
	}
	s.note(what, result)
	return client.Continue(list.GetContinue())
}
