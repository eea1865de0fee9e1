package prune_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/settle/settle"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/testing/laws"
	"github.com/settle/settle/internal/testing/transcript"
)

func ptr[T any](value T) *T { return &value }

func ref(apiVersion, kind, namespace, name string) prune.Ref {
	return prune.Ref{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name}
}

var (
	shop     = ref("v1", "Namespace", "", "shop")
	kettles  = ref("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "kettles.example.com")
	kettle   = ref("example.com/v1", "Kettle", "shop", "big")
	operator = ref("apps/v1", "Deployment", "shop", "operator")
	claim    = ref("v1", "PersistentVolumeClaim", "shop", "data")

	ours        = prune.Live{Presence: prune.Present, Owned: true}
	protected   = prune.Live{Presence: prune.Present, Owned: true, Protected: true}
	confirm     = prune.Live{Presence: prune.Present, Owned: true, Confirm: true}
	terminating = prune.Live{Presence: prune.Terminating, Owned: true}
	foreign     = prune.Live{Presence: prune.Present}
	absent      = prune.Live{Presence: prune.Absent}
)

func configMaps(names ...string) (refs []prune.Ref) {
	for _, name := range names {
		refs = append(refs, prune.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "shop", Name: name})
	}
	return refs
}

func numbered(from, to int) (refs []prune.Ref) {
	for i := from; i < to; i++ {
		refs = append(refs, configMaps(strconv.Itoa(i))...)
	}
	return refs
}

// world is an owner that has applied some objects. Each of them is present and
// ours unless live says otherwise.
type world struct {
	t        *testing.T
	policy   prune.Policy
	state    prune.State
	snapshot prune.Snapshot
	live     map[string]prune.Live
	// listing answers each request to list a container.
	listing prune.Listing
	last    prune.Decision
	now     time.Time
}

func newWorld(t *testing.T, applied []prune.Ref) *world {
	w := &world{t: t, now: laws.Start, live: map[string]prune.Live{}, listing: prune.Listing{Complete: true}}
	w.snapshot = prune.Snapshot{Owner: "uid", Key: "shop/app", Permission: settle.PermitPrune, Source: prune.Source{Complete: true}}
	w.want(applied...)
	return w
}

func (w *world) step(snapshot prune.Snapshot) (prune.Decision, error) {
	engine, err := prune.New(w.policy, settle.ClockFunc(func() time.Time { return w.now }))
	if err != nil {
		return prune.Decision{}, err
	}
	return engine.Step(w.state, snapshot)
}

func (w *world) reconcile() prune.Decision {
	w.t.Helper()
	snapshot := w.snapshot
	d, _ := w.step(snapshot)
	for _, ref := range d.Inspect {
		live, ok := w.live[ref.Name]
		if !ok {
			live = prune.Live{Presence: prune.Present, Owned: true, UID: types.UID("uid-" + ref.Name), ResourceVersion: "7"}
		}
		live.Ref = ref
		snapshot.Live = append(snapshot.Live, live)
	}
	d, err := w.step(snapshot)
	if len(d.List) > 0 {
		for _, w.listing.Container = range d.List {
			snapshot.Listings = append(snapshot.Listings, w.listing)
		}
		d, err = w.step(snapshot)
	}
	if err != nil {
		w.t.Fatal(err)
	}
	w.state, w.last = d.State, d
	return d
}

// unlimited returns a world in which any number of objects may go.
func unlimited(t *testing.T, applied ...prune.Ref) *world {
	w := newWorld(t, applied)
	w.policy.AllowEmpty, w.policy.MaxPercent = true, ptr[int32](100)
	return w
}

func (w *world) set(live prune.Live, names ...string) {
	for _, name := range names {
		w.live[name] = live
	}
}

func (w *world) says(d prune.Decision, want string) {
	w.t.Helper()
	if got := summary(d); got != want {
		w.t.Fatalf("got %q, want %q", got, want)
	}
}

func (w *world) want(objects ...prune.Ref) prune.Decision {
	w.t.Helper()
	w.snapshot.Source.Objects = objects
	return w.reconcile()
}

func (w *world) expect(d prune.Decision, reason string, deletes int) {
	w.t.Helper()
	if d.Progress.Reason != reason || len(d.Delete) != deletes {
		w.t.Fatalf("got %+v and %d deletes, want %s and %d", d.Progress, len(d.Delete), reason, deletes)
	}
}

// summary lists the deletes, in order, and then the holds.
func summary(d prune.Decision) string {
	var parts []string
	for _, deletion := range d.Delete {
		parts = append(parts, "delete "+deletion.Ref.Name)
	}
	for _, held := range d.Held {
		parts = append(parts, "hold "+held.Ref.Name+" ("+held.Reason+")")
	}
	for _, ref := range d.Release {
		parts = append(parts, "unmark "+ref.Name)
	}
	for _, ref := range d.Released {
		parts = append(parts, "release "+ref.Name)
	}
	return strings.Join(parts, ", ")
}

// interpret changes the world and reconciles.
func (w *world) interpret(words []string) string {
	switch words[0] {
	case "source":
		w.snapshot.Source.Objects = configMaps(words[1:]...)
		for i, name := range words[1:] {
			known := []prune.Ref{shop, kettles, kettle, operator, claim}
			if j := slices.IndexFunc(known, func(r prune.Ref) bool { return r.Name == name }); j >= 0 {
				w.snapshot.Source.Objects[i] = known[j]
			}
		}
	case "approve":
		w.snapshot.Approval = w.last.Approval
	case "live":
		w.set(map[string]prune.Live{
			"ours": ours, "protected": protected, "confirm": confirm, "terminating": terminating, "foreign": foreign, "gone": absent, "unreadable": {},
		}[words[1]], words[2:]...)
	case "wait":
		wait, err := time.ParseDuration(words[1])
		if err != nil {
			w.t.Fatal(err)
		}
		w.now = w.now.Add(wait)
	default:
		w.t.Fatalf("unknown command %q", words[0])
	}
	d := w.reconcile()
	return fmt.Sprintf("%s\n%d in the inventory; %s %s %s", summary(d), len(d.State.Inventory), d.Progress.Activity, d.Progress.Reason, d.Progress.Message)
}

func TestTranscripts(t *testing.T) {
	transcript.Run(t, "testdata/*.txt", func(t *testing.T) transcript.Interpreter { return newWorld(t, nil).interpret })
}
