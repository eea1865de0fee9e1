package apiserver_test

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	held    = "metadata: {finalizers: [a.io/a]}"
	release = `[{"op": "remove", "path": "/metadata/finalizers/0"}]`
)

// owned creates a Widget. Unless its name is "loose", it blocks the deletion of its owners.
func (s *session) owned(name, fields string, owners ...*object) *object {
	u := s.object("Widget", name, fields)
	for _, o := range owners {
		u.SetOwnerReferences(append(u.GetOwnerReferences(), metav1.OwnerReference{
			APIVersion: o.GetAPIVersion(), Kind: o.GetKind(), Name: o.GetName(), UID: o.GetUID(), BlockOwnerDeletion: ptr.To(name != "loose"),
		}))
	}
	s.must(s.Create(s.Context(), u))
	return u
}

// remain checks which Widgets the garbage collector leaves. A "<" comes before each owner,
// and a "!" marks an object that is being deleted.
func (s *session) remain(want string) {
	s.Helper()
	widgets := func() string {
		list, err := s.items("Widget")
		s.must(err)
		var names []string
		for _, u := range list.Items {
			name := u.GetName()
			if u.GetDeletionTimestamp() != nil {
				name += "!"
			}
			for _, ref := range u.GetOwnerReferences() {
				name += "<" + ref.Name
			}
			names = append(names, name)
		}
		return strings.Join(names, " ")
	}
	s.collect(func() bool { return widgets() == want })
	if got := widgets(); got != want {
		s.Fatalf("the collector left %q, want %q", got, want)
	}
	s.note("the collector leaves", "["+want+"]")
}

func (s *session) release(u *object) {
	s.note("remove the finalizer of "+u.GetName(), s.Patch(s.Context(), u, client.RawPatch(types.JSONPatchType, []byte(release))))
}

func garbage(s *session) {
	a, b := s.owned("a", ""), s.owned("b", held)
	s.owned("grandchild", "", s.owned("child", "", a))
	s.owned("shared", "", a, b)
	slow := s.owned("slow", held, a)
	s.delete("delete an owner", a)
	s.remain("b shared<b slow!<a")
	s.release(slow)
	s.delete("delete an owner that has a finalizer", b)
	s.remain("b! shared<b")
	s.release(b)
	s.remain("")

	s.owned("heir", "", s.owned("a", ""))
	s.owned("late", "", a)
	s.remain("a heir<a")

	far := s.with(s.object("Widget", "far", ""), "metadata.namespace", "default")
	s.must(s.Create(s.Context(), far))
	s.owned("across-namespaces", "", far)
	s.owned("unknown", "", s.with(s.with(a, "kind", "Unknown"), "metadata.uid", otherUID))
	gadget := s.object("Gadget", "garbage", "")
	s.must(s.Create(s.Context(), gadget))
	s.owned("under", "", gadget)
	s.remain("a heir<a under<garbage unknown<a")
	s.delete("delete an owner that has no namespace", gadget)
	s.remain("a heir<a unknown<a")
}

func foreground(s *session) {
	a, b := s.owned("a", ""), s.owned("b", "")
	grandchild := s.owned("grandchild", held, s.owned("child", "", a))
	s.owned("loose", held, a)
	s.owned("shared", "", a, b)
	s.remain("a b child<a grandchild<child loose<a shared<a<b")
	s.delete("delete in the foreground", a, client.PropagationPolicy(metav1.DeletePropagationForeground))
	s.remain("a! b child!<a grandchild!<child loose!<a shared<b")
	s.get("get the owner", a)
	s.release(grandchild)
	s.remain("b loose!<a shared<b")
}

func orphans(s *session) {
	a := s.owned("a", "")
	s.owned("grandchild", "", s.owned("child", "", a))
	job := s.object("Job", "job", "spec: {template: {spec: "+fmt.Sprintf(podSpec, "Never")+"}}")
	s.must(s.Create(s.Context(), job))
	s.owned("worker", "", job)
	s.remain("a child<a grandchild<child worker<job")
	s.delete("delete and orphan", a, client.PropagationPolicy(metav1.DeletePropagationOrphan))
	s.delete("delete a Job with no policy", job)
	s.remain("child grandchild<child worker")
}

func namespaces(s *session) {
	home := s.object("Namespace", s.namespace, "")
	s.only = []string{"spec.finalizers", "status.phase", "metadata.deletionTimestamp"}
	s.update("drop the finalizer in the spec", s.with(s.get("get the namespace", home), "spec", map[string]any{}))
	s.owned("plain", "")
	slow := s.owned("slow", held)
	s.delete("delete the namespace", home)
	s.remain("slow!")
	s.get("get it", home)
	s.delete("delete it again", home)
	s.create("create in it", s.object("Widget", "late", ""))
	s.apply("apply in it", "one", s.object("ConfigMap", "late", ""))
	s.release(slow)
	s.collect(func() bool { return s.Get(s.Context(), client.ObjectKeyFromObject(home), home.DeepCopy()) != nil })
	s.get("get it once it is empty", home)
	s.delete("delete the namespace default", s.object("Namespace", "default", ""))
}
