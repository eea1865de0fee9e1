// Package standin plays the kubelet, and the controllers of Deployments, ReplicaSets, StatefulSets
// and Jobs. It says which writes they would make, and the caller makes them.
package standin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/settle/settle/settletest/internal/apiserver"
)

// A Write is one request. It may be out of date by the time it is made, and then fails or is put right.
type Write struct {
	Who string
	*apiserver.Request
}

// Controllers are the stand-ins of one cluster.
type Controllers struct {
	// Stale is set if there is reason to plan again.
	Stale bool
	// Wake is when the last plan has more to do, or zero.
	Wake time.Time

	catalog *apiserver.Catalog
	server  *apiserver.Server
	fate    func(*corev1.Pod) Fate
	// objects is the server's workloads as of the first polled entries of its log.
	objects map[apiserver.Key]client.Object
	polled  int
	// templates holds each revision of a StatefulSet.
	templates map[string]*corev1.PodTemplateSpec
	// ended holds the pods that ended before anyone deleted them, by the UIDs of their controller and their own.
	ended map[types.UID]map[types.UID]*corev1.Pod
	// planned holds the writes that are yet to be made.
	planned []Write
}

// New returns stand-ins that ask fate about each pod. If that is nil, all that they do is remove pods that have stopped.
func New(catalog *apiserver.Catalog, server *apiserver.Server, fate func(*corev1.Pod) Fate) *Controllers {
	return &Controllers{
		catalog: catalog, server: server, fate: fate,
		objects: map[apiserver.Key]client.Object{}, templates: map[string]*corev1.PodTemplateSpec{}, ended: map[types.UID]map[types.UID]*corev1.Pod{},
	}
}

// Due reports whether writes are planned, or a new plan might differ from the last.
func (c *Controllers) Due() bool {
	log := c.server.Log()
	for _, change := range log[c.polled:] {
		if o := change.New; o != nil && c.concerns(o) {
			c.objects[o.Key], c.Stale = o.Key.Kind.Typed(o.Unstructured).(client.Object), true
			c.noteEnd(c.objects[o.Key])
		} else if c.objects[change.Key] != nil {
			delete(c.objects, change.Key)
			c.Stale = true
		}
	}
	c.polled = len(log)
	return len(c.planned) > 0 || c.Stale || !c.Wake.IsZero() && !time.Now().Before(c.Wake)
}

func (c *Controllers) concerns(o *apiserver.Object) bool {
	if c.fate == nil {
		return o.Key.Kind.Is("Pod") && o.GetDeletionTimestamp() != nil
	}
	return o.Key.Kind.Is("Pod", "Deployment", "ReplicaSet", "StatefulSet", "Job")
}

// Step has writes made until one changes something, and reports whether one did. It plans at most once.
func (c *Controllers) Step(changes func(Write) bool) bool {
	if c.writeNext(changes) {
		return true
	}
	if c.Due() {
		c.plan()
	}
	return c.writeNext(changes)
}

func (c *Controllers) writeNext(changes func(Write) bool) (changed bool) {
	for !changed && len(c.planned) > 0 {
		changed, c.planned = changes(c.planned[0]), c.planned[1:]
	}
	return changed
}

// A round is one look of every controller at its objects.
type round struct {
	*Controllers
	// pods and replicaSets are listed by the UID of their controller.
	pods        map[types.UID][]*corev1.Pod
	replicaSets map[types.UID][]*appsv1.ReplicaSet
	// orphans have no controller.
	orphans []client.Object
	who     string
}

// plan finds the next writes, as of the last call of [Controllers.Due].
func (c *Controllers) plan() {
	c.Stale, c.Wake = false, time.Time{}
	r := &round{Controllers: c, pods: map[types.UID][]*corev1.Pod{}, replicaSets: map[types.UID][]*appsv1.ReplicaSet{}}
	keys := slices.SortedFunc(maps.Keys(c.objects), apiserver.Key.Compare)
	for _, key := range keys {
		if owner := metav1.GetControllerOfNoCopy(c.objects[key]); owner != nil {
			switch o := c.objects[key].(type) {
			case *corev1.Pod:
				r.pods[owner.UID] = append(r.pods[owner.UID], o)
			case *appsv1.ReplicaSet:
				r.replicaSets[owner.UID] = append(r.replicaSets[owner.UID], o)
			}
		} else if c.objects[key].GetDeletionTimestamp() == nil {
			r.orphans = append(r.orphans, c.objects[key])
		}
	}
	for _, key := range keys {
		if _, isPod := c.objects[key].(*corev1.Pod); !isPod && c.objects[key].GetDeletionTimestamp() != nil {
			continue
		}
		if r.who = "the " + key.Kind.Kind + " controller"; r.adopts(c.objects[key]) {
			continue
		}
		switch o := c.objects[key].(type) {
		case *corev1.Pod:
			r.who = "the kubelet"
			r.kubelet(o)
		case *appsv1.Deployment:
			r.deployment(o)
		case *appsv1.ReplicaSet:
			r.replicaSet(o)
		case *appsv1.StatefulSet:
			r.statefulSet(o)
		case *batchv1.Job:
			r.job(o)
		}
	}
}

func (r *round) write(verb apiserver.Verb, o client.Object, subresource string, body any) {
	gvk, _ := apiutil.GVKForObject(o, scheme.Scheme) // It is of a built-in kind.
	key := apiserver.Key{Kind: r.catalog.Kind(gvk), Namespace: o.GetNamespace(), Name: cmp.Or(o.GetName(), o.GetGenerateName()+"*")}
	r.planned = append(r.planned, Write{r.who, apiserver.NewRequest(verb, key, subresource, body)})
}

func (r *round) create(o client.Object) { r.write(apiserver.Create, o, "", o) }
func (r *round) update(o client.Object) { r.write(apiserver.Update, o, "", o) }

// delete leaves the grace period to the object if that is nil.
func (r *round) delete(o client.Object, gracePeriod *int64) {
	r.write(apiserver.Delete, o, "", metav1.DeleteOptions{
		GracePeriodSeconds: gracePeriod,
		Preconditions:      metav1.NewUIDPreconditions(string(o.GetUID())),
		PropagationPolicy:  ptr.To(metav1.DeletePropagationBackground),
	})
}

// report writes the status of after, if that differs from before.
func (r *round) report(before, after client.Object) {
	if !equality.Semantic.DeepEqual(before, after) {
		r.write(apiserver.Update, after, "status", after)
	}
}

// passed reports whether a wait is over. If not, it asks for a round when it is.
func (r *round) passed(start metav1.Time, wait time.Duration) bool {
	end := start.Add(wait)
	if !time.Now().Before(end) {
		return true
	}
	if r.Wake.IsZero() || end.Before(r.Wake) {
		r.Wake = end
	}
	return false
}

// now returns the time as it is stored, in whole seconds.
func now() metav1.Time { return metav1.Now().Rfc3339Copy() }

func seconds[N int32 | int64](n N) time.Duration { return time.Duration(n) * time.Second }

func truth(holds bool) corev1.ConditionStatus {
	if holds {
		return corev1.ConditionTrue
	}
	return corev1.ConditionFalse
}

// entry returns the item of a list that matches, after it has added an empty one if none does.
func entry[T any](list *[]T, matches func(T) bool) *T {
	i := slices.IndexFunc(*list, matches)
	if i < 0 {
		i, *list = len(*list), append(*list, *new(T))
	}
	return &(*list)[i]
}

func hashOf(template *corev1.PodTemplateSpec) string {
	data, _ := json.Marshal(template) // It came from JSON.
	return rand.SafeEncodeString(fmt.Sprint(crc32.ChecksumIEEE(data)))
}

// childOf returns the metadata of an object that an owner controls.
func childOf(owner client.Object, template metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: owner.GetNamespace(), GenerateName: owner.GetName() + "-",
		Labels: maps.Clone(template.Labels), Annotations: maps.Clone(template.Annotations), Finalizers: template.Finalizers,
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GetObjectKind().GroupVersionKind())},
	}
}

func podOf(owner client.Object, template *corev1.PodTemplateSpec) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: childOf(owner, template.ObjectMeta), Spec: *template.Spec.DeepCopy()}
}
