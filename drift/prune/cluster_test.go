package prune_test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/settle/settle"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/testing/laws"
)

var (
	octopi  = ref(kettles.APIVersion, kettles.Kind, "", "octopi.example.com")
	octopus = ref("example.com/v1", "Octopus", "", "paul")
	reader  = ref("rbac.authorization.k8s.io/v1", "ClusterRole", "", "reader")
	// Containers come first, as they are applied first.
	everything = []prune.Ref{shop, kettles, octopi, kettle, octopus, operator, claim, reader}
	// holds is the truth about containers, which the engine has to work out.
	holds   = map[prune.Ref][]prune.Ref{shop: {kettle, operator, claim}, kettles: {kettle}, octopi: {octopus}}
	defines = map[prune.Ref]string{kettles: "Kettle", octopi: "Octopus"}
)

// thing is an object as it really is.
type thing struct {
	foreign, protected bool
}

// cluster is an API server and a controller. It shares no code with the engine.
type cluster struct {
	t       *rapid.T
	policy  prune.Policy
	now     time.Time
	state   prune.State
	objects map[prune.Ref]*thing
	desired []prune.Ref
	// late holds the applies that are still on their way, and when they were sent.
	late     map[prune.Ref]time.Time
	approval string
	faults   bool
	// deletes counts what was deleted in all histories, by name.
	deletes map[string]int
}

func (c *cluster) fails(what string) bool {
	return c.faults && rapid.IntRange(0, 5).Draw(c.t, what) == 5
}

// trueName finds an object as a client does, which ignores a needless namespace.
func trueName(ref prune.Ref) prune.Ref {
	return everything[slices.IndexFunc(everything, func(r prune.Ref) bool { return r.Name == ref.Name })]
}

// create creates an object, if its containers exist.
func (c *cluster) create(ref prune.Ref, created thing) {
	for container, contents := range holds {
		if slices.Contains(contents, ref) && c.objects[container] == nil {
			return
		}
	}
	if c.objects[ref] == nil {
		c.objects[ref] = &created
	}
}

func (c *cluster) read(asked prune.Ref) prune.Live {
	ref := trueName(asked)
	found := c.objects[ref]
	if found == nil {
		return prune.Live{Ref: asked, Presence: prune.Absent}
	}
	obj := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"names": map[string]any{"kind": defines[ref]}}}}
	obj.SetNamespace(ref.Namespace)
	obj.SetName(ref.Name)
	obj.SetLabels(map[string]string{"owner": map[bool]string{false: "app", true: "other"}[found.foreign]})
	if found.protected {
		obj.SetAnnotations(map[string]string{"helm.sh/resource-policy": "keep"})
	}
	if c.fails("only metadata is read") {
		return prune.LiveOf(asked, &metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name, Labels: obj.GetLabels(), Annotations: obj.GetAnnotations()}, ownerLabels)
	}
	return prune.LiveOf(asked, obj, ownerLabels)
}

func (c *cluster) list(container prune.Ref) prune.Listing {
	listing := prune.Listing{Container: container, Complete: true}
	for _, ref := range holds[container] {
		if c.fails("a list fails") {
			listing.Complete = false
		} else if c.objects[ref] != nil {
			listing.Objects = append(listing.Objects, c.read(ref))
		}
	}
	return listing
}

// decide runs the documented loop.
func (c *cluster) decide() prune.Decision {
	engine, err := prune.New(c.policy, settle.ClockFunc(func() time.Time { return c.now }))
	if err != nil {
		c.t.Fatal(err)
	}
	s := prune.Snapshot{Owner: "uid", Key: "k", Approval: c.approval, Permission: settle.PermitPrune, Source: prune.Source{Complete: !c.fails("the source fails")}}
	s.InFlight = c.fails("a change is in flight")
	for _, ref := range c.desired {
		if ref.Namespace == "" && c.fails("a namespace is stamped") {
			ref.Namespace = oneOf(c.t, "stamp", "a", "b")
		}
		if s.Source.Complete || !c.fails("an object is left out") {
			s.Source.Objects = append(s.Source.Objects, ref)
		}
	}
	for range 3 {
		d, err := engine.Step(c.state, s)
		if err != nil {
			c.t.Fatal(err)
		}
		if len(d.Inspect)+len(d.List) == 0 {
			return d
		}
		for _, ref := range d.Inspect {
			live := prune.Live{Ref: ref}
			if !c.fails("a read fails") {
				live = c.read(ref)
			}
			s.Live = append(s.Live, live)
		}
		for _, container := range d.List {
			s.Listings = append(s.Listings, c.list(container))
		}
	}
	c.t.Fatal("three steps were not enough")
	return prune.Decision{}
}

func (c *cluster) reconcile() {
	d := c.decide()
	if c.fails("the status write fails") {
		return
	}
	data, _ := json.Marshal(d.State)
	if c.state = (prune.State{}); json.Unmarshal(data, &c.state) != nil {
		c.t.Fatal("the state does not decode")
	}
	c.approval = d.Approval
	for _, ref := range c.desired {
		switch {
		case !d.MayApply:
		case c.fails("an apply is late"):
			c.late[ref] = c.now
		default:
			c.create(ref, thing{})
		}
	}
	for _, deletion := range d.Delete {
		if !c.fails("a delete fails") {
			c.delete(trueName(deletion.Ref))
		}
	}
}

func (c *cluster) delete(target prune.Ref) {
	c.deletes[target.Name]++
	for _, ref := range append([]prune.Ref{target}, holds[target]...) {
		switch victim := c.objects[ref]; {
		case victim == nil:
		case victim.foreign, victim.protected, slices.Contains(c.desired, ref):
			c.t.Fatalf("deleting %v deleted %v, which is %+v; the source is %v", target, ref, *victim, c.desired)
		}
		delete(c.objects, ref)
	}
}

// pass lets time pass. A late apply lands at any moment within its timeout.
func (c *cluster) pass(d time.Duration) {
	c.now = c.now.Add(d)
	for _, ref := range everything {
		if sent, ok := c.late[ref]; ok && (c.now.Sub(sent) >= prune.DefaultApplyTimeout || c.fails("it lands early")) {
			c.create(ref, thing{})
			delete(c.late, ref)
		}
	}
}

func (c *cluster) disturb() {
	ref := oneOf(c.t, "object", everything...)
	switch event := oneOf(c.t, "event", "source", "none", "mark", "hand over", "create", "remove"); {
	case event == "source":
		c.desired = slices.DeleteFunc(slices.Clone(everything), func(r prune.Ref) bool { return rapid.Bool().Draw(c.t, "drop "+r.Name) })
	case c.objects[ref] == nil:
		if event == "create" {
			c.create(ref, thing{foreign: true})
		}
	case event == "mark":
		c.objects[ref].protected = !c.objects[ref].protected
	case event == "hand over":
		c.objects[ref].foreign = true
	case event == "remove" && holds[ref] == nil:
		delete(c.objects, ref)
	}
}

func TestNoHistoryDeletesWhatMustStayOrOrphansWhatMayGo(t *testing.T) {
	deletes := map[string]int{}
	laws.Property(t, func(t *rapid.T) {
		c := &cluster{t: t, now: laws.Start, objects: map[prune.Ref]*thing{}, late: map[prune.Ref]time.Time{}, desired: everything, deletes: deletes}
		c.policy = prune.Policy{MaxPercent: oneOf(t, "maxPercent", ptr[int32](100), nil)}
		c.reconcile()
		for range rapid.IntRange(20, 60).Draw(t, "rounds") {
			c.faults = true
			c.disturb()
			c.reconcile()
			c.pass(oneOf(t, "wait", time.Second, 40*time.Second, time.Hour))
		}

		c.faults, c.desired = false, nil
		for range 20 {
			c.reconcile()
			c.pass(time.Minute)
		}
		for _, ref := range everything {
			left := c.objects[ref]
			inUse := slices.ContainsFunc(holds[ref], func(r prune.Ref) bool { return c.objects[r] != nil })
			if left != nil && !left.foreign && !left.protected && !inUse {
				t.Fatalf("%v was never pruned; the state is %+v", ref, c.state)
			}
		}
	})
	if len(deletes) != len(everything) {
		t.Errorf("the histories deleted only %v", deletes)
	}
}
