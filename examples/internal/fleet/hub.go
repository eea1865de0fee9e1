package fleet

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// hub is the API server that stores the parent and the children.
type hub struct {
	*timeline
	// revision is etcd's, from which resource versions come.
	revision int64
	uids     int
	parents  *table[parentSpec, parentStatus]
	children *table[childSpec, childStatus]
}

func newHub(l *timeline) *hub {
	h := &hub{timeline: l, revision: 1}
	h.parents = &table[parentSpec, parentStatus]{hub: h, kind: schema.GroupResource{Resource: "parents"}, objects: map[string]*parent{}}
	h.children = &table[childSpec, childStatus]{hub: h, kind: schema.GroupResource{Resource: "children"}, objects: map[string]*child{}}
	return h
}

// table holds the objects of one kind. They are never modified, only replaced.
type table[Spec, Status any] struct {
	hub     *hub
	kind    schema.GroupResource
	objects map[string]*resource[Spec, Status]
	// watcher is the controller's cache, if it is running.
	watcher *cache[Spec, Status]
	// audit sees each write at once. Either side may be nil.
	audit func(before, after *resource[Spec, Status])
}

func (t *table[Spec, Status]) create(obj resource[Spec, Status]) {
	t.hub.uids++
	obj.UID, obj.Generation = types.UID("uid-"+strconv.Itoa(t.hub.uids)), 1
	t.put(obj.Name, throughJSON(&obj))
}

// edit changes a spec as a user does, whatever its version.
func (t *table[Spec, Status]) edit(name string, change func(*Spec)) {
	obj := throughJSON(t.objects[name])
	change(&obj.Spec)
	obj.Generation++
	t.put(name, obj)
}

func (t *table[Spec, Status]) updateSpec(obj *resource[Spec, Status]) error {
	return t.update(obj, func(next *resource[Spec, Status]) {
		next.Spec = *throughJSON(&obj.Spec)
		next.Generation++
	})
}

func (t *table[Spec, Status]) updateStatus(obj *resource[Spec, Status]) error {
	return t.update(obj, func(next *resource[Spec, Status]) { next.Status = *throughJSON(&obj.Status) })
}

// update refuses a write that is not based on the stored version, and gives obj
// the new one. Like an API server, it stores nothing for a write that changes nothing.
func (t *table[Spec, Status]) update(obj *resource[Spec, Status], change func(*resource[Spec, Status])) error {
	current, ok := t.objects[obj.Name]
	if !ok {
		return apierrors.NewNotFound(t.kind, obj.Name)
	}
	if current.UID != obj.UID || current.ResourceVersion != obj.ResourceVersion {
		return apierrors.NewConflict(t.kind, obj.Name, errors.New("the object has been modified"))
	}
	next := *current
	if change(&next); reflect.DeepEqual(&next, current) {
		return nil
	}
	t.put(obj.Name, &next)
	obj.ObjectMeta = next.ObjectMeta
	return nil
}

// put stores an object, or deletes it if it is nil.
func (t *table[Spec, Status]) put(name string, obj *resource[Spec, Status]) {
	t.hub.revision++
	before := t.objects[name]
	if obj == nil {
		delete(t.objects, name)
	} else {
		obj.ResourceVersion = strconv.FormatInt(t.hub.revision, 10)
		t.objects[name] = obj
	}
	if t.audit != nil {
		t.audit(before, obj)
	}
	if t.watcher != nil {
		t.watcher.send(name, obj, t.hub.revision)
	}
}

// throughJSON is the only way into the hub, so nothing else survives a write.
func throughJSON[T any](value *T) *T {
	var decoded T
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, &decoded)
	}
	if err != nil {
		panic(err)
	}
	return &decoded
}

// cache is an informer: a copy of a table that follows it in order, and may lag.
type cache[Spec, Status any] struct {
	*timeline
	objects  map[string]*resource[Spec, Status]
	revision int64
	changed  func(name string)
	// heldUntil is when the events that are sent before then arrive.
	heldUntil time.Time
}

// watch lists the table into a new cache, which takes the place of the last.
func (t *table[Spec, Status]) watch(changed func(name string)) *cache[Spec, Status] {
	t.watcher = &cache[Spec, Status]{timeline: t.hub.timeline, objects: maps.Clone(t.objects), revision: t.hub.revision, changed: changed}
	for _, name := range slices.Sorted(maps.Keys(t.objects)) {
		changed(name)
	}
	return t.watcher
}

func (c *cache[Spec, Status]) send(name string, obj *resource[Spec, Status], revision int64) {
	c.after(c.heldUntil.Sub(c.now), func() {
		if c.revision, c.objects[name] = revision, obj; obj == nil {
			delete(c.objects, name)
		}
		c.changed(name)
	})
}

// hold keeps events back for a while. It must not cut an earlier hold short, or events would overtake each other.
func (c *cache[Spec, Status]) hold(lag time.Duration) { c.heldUntil = c.now.Add(lag) }

// get returns a shallow copy: replace its fields, and leave alone what they hold.
func (c *cache[Spec, Status]) get(name string) (*resource[Spec, Status], bool) {
	obj, ok := c.objects[name]
	if !ok {
		return nil, false
	}
	own := *obj
	return &own, true
}

// LastStoreSyncResourceVersion makes a cache a consistency.Source.
func (c *cache[Spec, Status]) LastStoreSyncResourceVersion() string {
	return strconv.FormatInt(c.revision, 10)
}
