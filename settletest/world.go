package settletest

import (
	"context"
	"net/http"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/settle/settle/settletest/internal/apiserver"
)

// A World is one cluster as its users see it: never stale, and with no faults. An error ends the test.
//
// Create, Edit and Delete are the steps of a scenario. Without faults, a step waits until
// all is quiet. With [Races] it may come at any moment at which it is possible. No step changes
// the object that it is given, so histories can share one.
type World struct {
	history *history
	site    *site
	// The requests of client do not wait for the scheduler.
	client client.Client
	// decoded holds what Get has read. Always reads after every write, and most objects have not changed.
	decoded map[reading]client.Object
}

// A reading is one version of an object, as one Go type.
type reading struct {
	stored *apiserver.Object
	as     reflect.Type
}

func (h *history) newWorld(s *site) *World {
	config := restConfig("user", func(request *http.Request) (*http.Response, error) {
		r, err := h.catalog.Parse(request)
		if err != nil {
			return nil, err
		}
		return r.Respond(h.carryOut(user, s, r, "")), nil
	})
	return &World{history: h, site: s, client: h.newClient(config, client.Options{}), decoded: map[reading]client.Object{}}
}

// In returns the world of one of [Test.Clusters].
func (w *World) In(cluster string) *World {
	return w.history.sites[w.history.siteIndex(cluster)].world
}

// Get reads the object of obj's namespace and name into obj, and reports whether it exists.
func (w *World) Get(obj client.Object) bool {
	read := reading{w.site.server.Get(w.key(obj)), reflect.TypeOf(obj)}
	if known := w.decoded[read]; known != nil {
		assign(obj, clone(known))
		return true
	}
	err := w.client.Get(context.Background(), client.ObjectKeyFromObject(obj), obj)
	w.must("get", obj, client.IgnoreNotFound(err))
	if err == nil && read.stored != nil {
		w.decoded[read] = clone(obj)
	}
	return err == nil
}

// List reads objects into list.
func (w *World) List(list client.ObjectList, opts ...client.ListOption) {
	w.must("list", list, w.client.List(context.Background(), list, opts...))
}

// Create creates obj, once no object has its name.
func (w *World) Create(obj client.Object) {
	key := w.key(obj)
	if obj.GetResourceVersion() != "" {
		w.history.abort(misuse, "the scenario cannot create %s from an object that Get has filled in. Give Get a copy.", key)
	}
	obj = clone(obj)
	w.history.await(&step{
		obstacle: key.String() + w.site.where() + " cannot be created because it still exists",
		possible: func() bool { return w.site.server.Get(key) == nil && !w.history.webhookIsDown(w.site, key.Kind) },
		take:     func() { w.must("create", obj, w.client.Create(context.Background(), obj)) },
	})
}

// Edit changes an object, once it exists. It reads the object into obj, calls change, and
// writes what that did to obj, status included. Afterwards obj is as it was before.
func (w *World) Edit(obj client.Object, change func()) {
	w.once(obj, "edited", func() {
		defer assign(obj, clone(obj))
		w.Get(obj)
		before := clone(obj)
		change()
		edited, updated := clone(obj), clone(obj)
		w.must("edit", obj, w.client.Update(context.Background(), updated))
		if !equality.Semantic.DeepEqual(statusOf(edited), statusOf(before)) {
			edited.SetResourceVersion(updated.GetResourceVersion())
			// The first write was enough for a kind with no status subresource.
			w.must("edit the status of", obj, client.IgnoreNotFound(w.client.Status().Update(context.Background(), edited)))
		}
	})
}

// Delete deletes an object, once it exists.
func (w *World) Delete(obj client.Object, opts ...client.DeleteOption) {
	w.once(obj, "deleted", func() { w.must("delete", obj, w.client.Delete(context.Background(), clone(obj), opts...)) })
}

// Settle waits until all is quiet, whatever the faults. Call it before you read what the
// operator did, and between steps whose result depends on the operator having seen each.
func (w *World) Settle() { w.history.await(&step{fixed: true}) }

// Sleep lets virtual time pass. The next step follows at once, without waiting until all is quiet.
func (w *World) Sleep(d time.Duration) {
	w.history.await(&step{fixed: true, due: time.Now().Add(d)})
	w.history.scenario.prompt = true
}

// Backup waits until all is quiet, and saves the cluster. Restore is a step that puts the saved
// objects back, with their UIDs, removes all others, and restarts the operator.
func (w *World) Backup() (restore func()) {
	h, s := w.history, w.site
	w.Settle()
	backup := s.server.Objects()
	h.tell("%s makes a backup%s", user, s.where())
	return func() {
		h.await(&step{take: func() {
			h.stop()
			s.server.Restore(backup)
			s.restoredAt = len(s.server.Log())
			h.tellStep("%s restores the backup%s, and the operator restarts", user, s.where())
			h.checkAlways()
		}})
	}
}

// once takes a step once an object exists.
func (w *World) once(obj client.Object, done string, take func()) {
	key := w.key(obj)
	w.history.await(&step{
		obstacle: key.String() + w.site.where() + " cannot be " + done + " because it does not exist",
		possible: func() bool { return w.site.server.Get(key) != nil && !w.history.webhookIsDown(w.site, key.Kind) },
		take:     take,
	})
}

func (w *World) key(obj client.Object) apiserver.Key {
	gvk, err := w.client.GroupVersionKindFor(obj)
	w.must("use", obj, err)
	_, err = w.client.RESTMapper().RESTMapping(gvk.GroupKind(), gvk.Version)
	w.must("use", obj, err)
	key := apiserver.Key{Kind: w.history.catalog.Kind(gvk), Name: obj.GetName()}
	if key.Kind.Namespaced {
		key.Namespace = obj.GetNamespace()
	}
	return key
}

func (w *World) must(verb string, obj runtime.Object, err error) {
	switch {
	case apiserver.IsDenial(err) && w.history.postponeStep():
		panic(aborted{})
	case meta.IsNoMatchError(err):
		w.history.abort(misuse, "the test cannot %s a %T: %v. Add its CRD to Test.CRDs.", verb, obj, err)
	case runtime.IsNotRegisteredError(err):
		w.history.abort(misuse, "the test cannot %s a %T. Add its type to Test.Scheme.", verb, obj)
	case err != nil:
		w.history.abort(misuse, "the test cannot %s a %T: %v", verb, obj, err)
	}
}

func clone(obj client.Object) client.Object { return obj.DeepCopyObject().(client.Object) }

func assign(to, from client.Object) { reflect.ValueOf(to).Elem().Set(reflect.ValueOf(from).Elem()) }

func statusOf(obj client.Object) any {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(obj) // It came from JSON.
	return content["status"]
}
