// Package standin plays the kubelet, and the controllers of Deployments, ReplicaSets, StatefulSets
// and Jobs. It says which writes they would make, and the caller makes them.
package standin

import (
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
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/settle/settle/settletest/internal/apiserver"
)

// An Action is what a write does.
type Action int

// The actions. Remove is a deletion with no grace period.
const (
	Create Action = iota
	Update
	UpdateStatus
	Delete
	Remove
)

// A Write is one request. It may be out of date by the time it is made, and then fails or is put right.
type Write struct {
	Who    string
	Action Action
	Object client.Object
}

var (
	podKind         = corev1.SchemeGroupVersion.WithKind("Pod")
	deploymentKind  = appsv1.SchemeGroupVersion.WithKind("Deployment")
	replicaSetKind  = appsv1.SchemeGroupVersion.WithKind("ReplicaSet")
	statefulSetKind = appsv1.SchemeGroupVersion.WithKind("StatefulSet")
	jobKind         = batchv1.SchemeGroupVersion.WithKind("Job")
)

// Controllers are the stand-ins of one cluster.
type Controllers struct {
	// Stale is set if there is reason to plan again.
	Stale bool
	// Wake is when the last plan has more to do, or zero.
	Wake time.Time

	server *apiserver.Server
	fate   func(*corev1.Pod) Fate
	// objects is the server's workloads as of the first polled entries of its log.
	objects map[apiserver.Key]client.Object
	polled  int
	// templates holds each revision of a StatefulSet.
	templates map[string]*corev1.PodTemplateSpec
}

// New returns stand-ins that ask fate about each pod. If that is nil, all that they do is remove pods that have stopped.
func New(server *apiserver.Server, fate func(*corev1.Pod) Fate) *Controllers {
	return &Controllers{server: server, fate: fate, objects: map[apiserver.Key]client.Object{}, templates: map[string]*corev1.PodTemplateSpec{}}
}

// Due reports whether a new plan might differ from the last.
func (c *Controllers) Due() bool {
	log := c.server.Log()
	for _, change := range log[c.polled:] {
		if o := c.decode(change.New); o != nil {
			c.objects[change.Key], c.Stale = o, true
		} else if c.objects[change.Key] != nil {
			delete(c.objects, change.Key)
			c.Stale = true
		}
	}
	c.polled = len(log)
	return c.Stale || !c.Wake.IsZero() && !time.Now().Before(c.Wake)
}

// decode returns nil for an object that is of no concern.
func (c *Controllers) decode(o *apiserver.Object) client.Object {
	if o == nil || c.fate == nil && (o.Key.Kind.GroupVersionKind != podKind || o.GetDeletionTimestamp() == nil) {
		return nil
	}
	switch o.Key.Kind.GroupVersionKind {
	case podKind:
		return apiserver.As[corev1.Pod](o.Unstructured)
	case deploymentKind:
		return apiserver.As[appsv1.Deployment](o.Unstructured)
	case replicaSetKind:
		return apiserver.As[appsv1.ReplicaSet](o.Unstructured)
	case statefulSetKind:
		return apiserver.As[appsv1.StatefulSet](o.Unstructured)
	case jobKind:
		return apiserver.As[batchv1.Job](o.Unstructured)
	}
	return nil
}

// A round is one look of every controller at its objects.
type round struct {
	*Controllers
	// pods and replicaSets are listed by the UID of their controller.
	pods        map[types.UID][]*corev1.Pod
	replicaSets map[types.UID][]*appsv1.ReplicaSet
	who         string
	writes      []Write
}

// Plan returns the next writes, as of the last call of [Controllers.Due].
func (c *Controllers) Plan() []Write {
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
		}
	}
	for _, key := range keys {
		if _, isPod := c.objects[key].(*corev1.Pod); !isPod && c.objects[key].GetDeletionTimestamp() != nil {
			continue
		}
		r.who = "the " + key.Kind.Kind + " controller"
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
	return r.writes
}

func (r *round) write(action Action, o client.Object) {
	r.writes = append(r.writes, Write{r.who, action, o.DeepCopyObject().(client.Object)})
}

// report writes the status of after, if that differs from before.
func (r *round) report(before, after client.Object) {
	if !equality.Semantic.DeepEqual(before, after) {
		r.write(UpdateStatus, after)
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
func childOf(owner client.Object, kind schema.GroupVersionKind, template metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: owner.GetNamespace(), GenerateName: owner.GetName() + "-",
		Labels: maps.Clone(template.Labels), Annotations: maps.Clone(template.Annotations), Finalizers: template.Finalizers,
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, kind)},
	}
}

func podOf(owner client.Object, kind schema.GroupVersionKind, template *corev1.PodTemplateSpec) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: childOf(owner, kind, template.ObjectMeta), Spec: *template.Spec.DeepCopy()}
}
