// Package apiserver is a Kubernetes API server and garbage collector in memory.
// Real clients reach it through an [http.RoundTripper], with no socket. Its names
// and UIDs depend only on the order of the requests.
package apiserver

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// NotModelled is the error for something that a real server does and this one cannot.
type NotModelled string

func (n NotModelled) Error() string { return "settletest does not model " + string(n) }

// A Key names an object.
type Key struct {
	Kind            *Kind
	Namespace, Name string
}

// String returns, for example, "Pod default/web".
func (k Key) String() string { return k.Kind.Kind + " " + k.Path() }

// Path returns, for example, "default/web".
func (k Key) Path() string {
	if k.Namespace == "" || k.Name == "" {
		return k.Namespace + k.Name
	}
	return k.Namespace + "/" + k.Name
}

// Compare orders keys by group, kind, namespace and name.
func (k Key) Compare(o Key) int {
	return cmp.Or(cmp.Compare(k.Kind.Group, o.Kind.Group), cmp.Compare(k.Kind.Kind, o.Kind.Kind), cmp.Compare(k.Namespace, o.Namespace), cmp.Compare(k.Name, o.Name))
}

// An Object is one version of a stored object. Nobody may change it.
type Object struct {
	*unstructured.Unstructured
	Key  Key
	JSON []byte
}

// fieldAt returns the value at a path such as "spec.selector", or nil if there is none.
func fieldAt(u *unstructured.Unstructured, path string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(u.Object, strings.Split(path, ".")...)
	return value
}

// A Change is one entry of a server's log. Old is nil for a creation, and New for a deletion.
type Change struct {
	Key      Key
	Old, New *Object
	// Revision is the resourceVersion that the change took.
	Revision int
}

// A Server is one cluster. It is safe for concurrent use.
type Server struct {
	catalog *Catalog

	mu       sync.Mutex
	objects  map[Key]*Object
	log      []Change
	revision int
	// issued is the number in the last UID. Generated holds the generated names, by prefix.
	issued    int
	generated map[string][]string
	salt      int
	// versions holds the one version in which each kind has been used.
	versions map[schema.GroupKind]*Kind
	// pages holds the rest of each list that was cut short. A continue token is an index.
	pages []page

	dependents map[types.UID]sets.Set[Key]
	// suspects are the objects that the garbage collector has yet to look at.
	suspects []Key
}

// New returns a server that holds the namespaces default and kube-system.
// Servers with different numbers hand out different UIDs.
func New(catalog *Catalog, number int) *Server {
	s := &Server{
		catalog:    catalog,
		objects:    map[Key]*Object{},
		generated:  map[string][]string{},
		issued:     number * 1e9,
		versions:   map[schema.GroupKind]*Kind{},
		dependents: map[types.UID]sets.Set[Key]{},
	}
	for _, name := range []string{metav1.NamespaceDefault, metav1.NamespaceSystem} {
		key := s.namespace(name)
		u := key.Kind.empty()
		u.SetName(name)
		s.initialize(key.Kind, u)
		s.put(key, u)
	}
	return s
}

// Salt makes the names, UIDs and versions that the server hands out from now on depend on a number.
func (s *Server) Salt(n int) {
	const stride = 1237
	s.salt, s.issued, s.revision = n, s.issued+n*stride, s.revision+n*stride
}

// use notes that a client uses a kind. Each kind may be used in one version only.
func (s *Server) use(k *Kind) error {
	group := k.GroupKind()
	if group.Group == "events.k8s.io" {
		group.Group = "" // Both groups serve the same Events.
	}
	if first := s.versions[group]; first != nil && first != k {
		return NotModelled("conversion between versions: " + k.Kind + " is used as " + first.GroupVersion().String() + " and as " + k.GroupVersion().String())
	}
	s.versions[group] = k
	return nil
}

// Log returns every change so far, oldest first.
func (s *Server) Log() []Change {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.log)
}

// GeneratedNames returns every name that generateName has led to, in no order.
func (s *Server) GeneratedNames() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Concat(slices.Collect(maps.Values(s.generated))...)
}

// Get returns nil if there is no such object.
func (s *Server) Get(key Key) *Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.objects[key]
}

// Objects returns every object, in the order of their keys.
func (s *Server) Objects() []*Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.matching(func(*Object) bool { return true })
}

// matching returns the objects that pass a test, in the order of their keys.
func (s *Server) matching(test func(*Object) bool) (found []*Object) {
	for _, o := range s.objects {
		if test(o) {
			found = append(found, o)
		}
	}
	slices.SortFunc(found, func(a, b *Object) int { return a.Key.Compare(b.Key) })
	return found
}

// Touch gives an object a new resourceVersion, as if someone had changed it and changed it back.
func (s *Server) Touch(key Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if o := s.objects[key]; o != nil {
		s.put(key, o.DeepCopy())
	}
}

// Restore goes back to a result of [Server.Objects]. As in a restore of etcd with a
// revision bump, the objects have their old versions and later writes have higher ones.
func (s *Server) Restore(backup []*Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, o := range backup {
		if s.objects[o.Key] != o {
			s.commit(o.Key, o)
		}
	}
	kept := sets.New(backup...)
	for _, o := range s.matching(func(o *Object) bool { return !kept.Has(o) }) {
		s.commit(o.Key, nil)
	}
}

// put stores u under the next resourceVersion, and keeps it.
func (s *Server) put(key Key, u *unstructured.Unstructured) *Object {
	u.SetResourceVersion(strconv.Itoa(s.revision + 1))
	o := newObject(key, u)
	s.commit(key, o)
	return o
}

func newObject(key Key, u *unstructured.Unstructured) *Object {
	return &Object{Unstructured: u, Key: key, JSON: encode(u.Object)}
}

// commit is the only way in which objects change. A nil object is a deletion.
func (s *Server) commit(key Key, o *Object) {
	s.revision++
	change := Change{Key: key, Old: s.objects[key], New: o, Revision: s.revision}
	s.log = append(s.log, change)
	if o == nil {
		delete(s.objects, key)
	} else {
		s.objects[key] = o
	}
	s.trackOwners(change)
	s.trackNamespace(change)
}

// encode is for values that came from JSON or from API types, which always encode.
func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
