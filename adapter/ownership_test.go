package adapter_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/settle/settle/delivery"
)

var histories = flag.Int("histories", 6, "how many seeded histories the test of ownership plays")

// TestNoOwnerHarmsWhatIsNotItsOwn lets two owners, a tool and a person act at random on a few
// names. After each reconcile it compares the cluster with a ledger of who holds what.
func TestNoOwnerHarmsWhatIsNotItsOwn(t *testing.T) {
	t.Parallel()
	var seen sync.Map
	missing := []string{"adopted", "released", "taken over", "pruned", "pruned a container", "refused", "held a container", "raced"}
	// The order of concurrent requests changes a history, so a rare outcome may take another round of seeds.
	for round := 0; round < 6 && len(missing) > 0 && !t.Failed(); round++ {
		t.Run("histories", func(t *testing.T) {
			for seed := round * *histories; seed < (round+1)**histories; seed++ {
				t.Run(fmt.Sprint(seed), func(t *testing.T) {
					t.Parallel()
					q := newQuarrel(t, uint64(seed), &seen)
					if seed%*histories == 0 {
						q.openWithContainers()
					}
					for range 90 {
						q.move()
					}
				})
			}
		})
		missing = slices.DeleteFunc(missing, func(outcome string) bool { _, happened := seen.Load(outcome); return happened })
	}
	if len(missing) > 0 && !t.Failed() {
		t.Errorf("no history has the outcomes %q", missing)
	}
}

// A quarrel is one history. Its pool starts with a Namespace and a CRD, which hold the other objects.
type quarrel struct {
	*testing.T
	owners []*rig
	pool   []*unstructured.Unstructured
	seen   *sync.Map

	// mu guards the rest, since the faults run in the goroutines of requests.
	mu     sync.Mutex
	random *rand.Rand
	ledger map[types.UID]*deed
	story  []string
}

// A deed says who may do what to an object.
type deed struct {
	// holder is "tool", "person" or an owner's name. adopter is the owner that manages the person's object.
	holder, adopter string
	// last is the object as it was last seen.
	last *unstructured.Unstructured
}

func newQuarrel(t *testing.T, seed uint64, seen *sync.Map) *quarrel {
	s := startedStage(t)
	q := &quarrel{T: t, owners: []*rig{rigOn(t, s, "ann"), rigOn(t, s, "bob")}, seen: seen, random: rand.New(rand.NewPCG(seed, 0)), ledger: map[types.UID]*deed{}}
	r := q.owners[0]
	q.pool = append(q.pool, r.manifest("v1 Namespace $NS-box", ""), r.definition("v1"))
	for _, name := range []string{"v1 ConfigMap a", "v1 ConfigMap b", "$NS.test/v1 Kettle c"} {
		q.pool = append(q.pool, r.manifest(name, "metadata: {namespace: $NS-box}"), r.manifest(name+"-outside", ""))
	}
	for _, owner := range q.owners {
		owner.policy.Prune.MaxPercent = ptr.To[int32](100)
	}
	if seed%2 == 1 {
		q.owners[1].manager = "another-operator"
		q.owners[1].restart()
	}
	return q
}

func (q *quarrel) draw(n int) int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.random.IntN(n)
}

func (q *quarrel) tell(format string, args ...any) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.story = append(q.story, fmt.Sprintf(format, args...))
}

// variant returns one of two versions of an object.
func (q *quarrel) variant(obj *unstructured.Unstructured) *unstructured.Unstructured {
	obj = obj.DeepCopy()
	if obj.GetNamespace() != "" {
		obj.Object["data"] = map[string]any{"value": fmt.Sprint(q.draw(2))}
	}
	return obj
}

// openWithContainers drops a Namespace that holds a stranger's object and a CRD that holds
// nothing, which chance seldom brings about.
func (q *quarrel) openWithContainers() {
	r, outside := q.owners[0], q.pool[3]
	for _, objects := range [][]runtime.Object{{q.pool[0], q.pool[1], outside}, {outside}} {
		q.strangerMakes(q.pool[2])
		r.want(objects...)
		for range 8 {
			q.reconcile(r)
		}
	}
}

func (q *quarrel) move() {
	r, obj := q.owners[q.draw(2)], q.pool[q.draw(len(q.pool))]
	switch move := q.draw(10); {
	case move < 2:
		var objects []runtime.Object
		for _, candidate := range q.pool {
			if q.draw(2) == 0 {
				objects = append(objects, q.variant(candidate))
			}
		}
		r.policy.Adoption = []delivery.Adoption{"", "", "", delivery.AdoptAlways}[q.draw(4)]
		q.tell("%s wants %v, with adoption %q", r.owner.Name, objects, r.policy.Adoption)
		r.want(objects...)
		q.reconcile(r)
	case move < 4 && (obj.GetNamespace() != "" || q.draw(4) == 0):
		q.strangerMakes(obj)
	case move < 5 && obj.GetNamespace() != "":
		q.tell("the person deletes %s", obj.GetName())
		_ = live.Delete(r.ctx, obj.DeepCopy())
	default:
		q.reconcile(r)
	}
}

// strangerMakes lets the tool or the person create an object, if its name is free.
func (q *quarrel) strangerMakes(obj *unstructured.Unstructured) bool {
	obj, maker := q.variant(obj), "person"
	if q.draw(3) == 0 {
		maker = "tool"
		obj.SetAnnotations(map[string]string{"meta.helm.sh/release-name": "theirs"})
	}
	if live.Create(q.Context(), obj, client.FieldOwner(maker)) != nil {
		return false
	}
	q.tell("the %s makes %s with %v", maker, obj.GetName(), obj.Object["data"])
	q.mu.Lock()
	defer q.mu.Unlock()
	q.ledger[obj.GetUID()] = &deed{holder: maker, last: obj}
	return true
}

// reconcile runs one reconcile of an owner, perhaps with faults, and audits it.
func (q *quarrel) reconcile(r *rig) {
	before := q.look()
	maps.DeleteFunc(q.ledger, func(uid types.UID, _ *deed) bool { return before[uid] == nil }) // The person deleted those.
	faulty, crashed := q.draw(2) == 0, false
	var one sync.Mutex
	r.intercept(func(request *http.Request) (*http.Response, error) {
		one.Lock()
		defer one.Unlock()
		if !faulty || request.URL.Query().Has("watch") {
			return nil, nil
		}
		i := slices.IndexFunc(q.pool, func(obj *unstructured.Unstructured) bool { return writesTo(obj.GetName())(request) })
		switch fault := q.draw(12); {
		case fault < 4 && i >= 0 && request.Method == http.MethodPatch && !crashed:
			if (i > 1 || fault == 0) && q.strangerMakes(q.pool[i]) {
				q.seen.Store("raced", true)
			}
		case crashed || fault == 4 || fault == 5 && i >= 0:
			crashed = crashed || fault == 5
			return failure(http.StatusInternalServerError, "etcd is busy"), nil
		case fault == 6 && i >= 0:
			if answer, err := r.server.RoundTrip(request); err == nil {
				_ = answer.Body.Close()
			}
			return failure(http.StatusGatewayTimeout, "the answer was lost"), nil
		}
		return nil, nil
	})
	r.now.Add(int64(time.Minute.Seconds()))
	r.reconcileNow()
	r.intercept(nil)
	q.tell("%s reconciles: %v; %s", r.owner.Name, r.takeWrites(), r.status())
	if one.Lock(); crashed {
		r.restart()
	}
	one.Unlock()
	for part, outcome := range map[string]string{"belongs to": "refused", "would take": "held a container"} {
		if strings.Contains(r.status(), part) {
			q.seen.Store(outcome, true)
		}
	}
	q.audit(r)
}

// look returns the objects that are there. It plays the controller that empties a deleted Namespace.
func (q *quarrel) look() map[types.UID]*unstructured.Unstructured {
	r, found := q.owners[0], map[types.UID]*unstructured.Unstructured{}
	if box := r.get(q.pool[0]); box != nil && box.GetDeletionTimestamp() != nil {
		for _, obj := range q.pool {
			if obj.GetNamespace() == box.GetName() {
				_ = live.Delete(r.ctx, obj.DeepCopy())
			}
		}
		delete(box.Object, "spec")
		must(live.SubResource("finalize").Update(r.ctx, box))
	}
	eventually(func() error { return expect(r.exists(q.pool[1]) || r.get(q.pool[1]) == nil, "the CRD stays") })
	for _, obj := range q.pool {
		if got := r.get(obj); got != nil {
			found[got.GetUID()] = got
		}
	}
	return found
}

func (q *quarrel) audit(r *rig) {
	after, name := q.look(), r.owner.Name
	for uid, obj := range after {
		if q.ledger[uid] == nil {
			q.ledger[uid] = &deed{holder: name, last: obj}
		}
	}
	for uid, d := range q.ledger {
		was, now := d.last, after[uid]
		if d.last = now; now == nil {
			delete(q.ledger, uid)
		}
		outcome := d.judge(r, was, now)
		if q.seen.Store(outcome, true); outcome == "harmed" {
			q.Fatalf("%s harmed %s of %s, which was\n%v\nand is\n%v\n%s", name, was.GetName(), d.holder, was, now, strings.Join(q.story, "\n"))
		}
	}
}

// judge says what an owner's reconcile did to an object, and keeps the deed up to date.
func (d *deed) judge(r *rig, was, now *unstructured.Unstructured) string {
	name := r.owner.Name
	marked := now != nil && now.GetLabels()["example.com/widget"] == name
	wanted := slices.ContainsFunc(r.objects, func(obj runtime.Object) bool { return obj.(client.Object).GetName() == was.GetName() })
	unclaimed := d.adopter == "" && (d.holder == "tool" || d.holder == "person")
	switch {
	case now == nil && d.holder == name && was.GetNamespace() == "":
		return "pruned a container"
	case now == nil && d.holder == name:
		return "pruned"
	case now == nil:
		return "harmed"
	case d.holder == name || contentOf(was) == contentOf(now):
		return ""
	case d.adopter == name && !marked:
		d.adopter = ""
		return "released"
	case d.adopter == name:
		return ""
	case unclaimed && wanted && r.policy.Adoption == delivery.AdoptAlways:
		d.holder = name
		return "taken over"
	case unclaimed && wanted && marked && d.holder == "person" && fmt.Sprint(was.Object["data"]) == fmt.Sprint(now.Object["data"]):
		d.adopter = name
		return "adopted"
	}
	return "harmed"
}

func contentOf(obj *unstructured.Unstructured) string {
	return fmt.Sprint(obj.GetLabels(), obj.GetAnnotations(), obj.Object["data"])
}
