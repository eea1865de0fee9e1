package prune_test

import (
	"strings"
	"testing"

	"github.com/settle/settle"
	"github.com/settle/settle/drift/prune"
)

func seen(ref prune.Ref, live prune.Live, parent ...prune.Ref) prune.Live {
	live.Ref = ref
	if len(parent) > 0 {
		live.Parent, live.MoreParents = parent[0], append(live.MoreParents, parent[1:]...)
	}
	return live
}

func forEachContainer(t *testing.T, test func(t *testing.T, container prune.Ref)) {
	irregular := ref(kettles.APIVersion, kettles.Kind, "", "kessel.example.com")
	for _, container := range []prune.Ref{shop, kettles, irregular} {
		t.Run(container.Name, func(t *testing.T) { test(t, container) })
	}
}

func (w *world) holds(d prune.Decision, ref prune.Ref, reason string) {
	w.t.Helper()
	if want := "hold " + ref.Name + " (" + reason + ")"; !strings.Contains(summary(d), want) {
		w.t.Fatalf("got %q, want %q", summary(d), want)
	}
}

func TestAContainerGoesLastAndNeverTakesAKeptObjectWithIt(t *testing.T) {
	forEachContainer(t, func(t *testing.T, container prune.Ref) {
		w := unlimited(t, container, kettle)
		w.holds(w.want(kettle), container, prune.ReasonInUse)
		w.says(w.want(), "delete big, hold "+container.Name+" (LaterWave)")
		w.set(protected, "big")
		w.holds(w.want(), container, prune.ReasonInUse)
		w.set(prune.Live{}, "big")
		w.holds(w.want(), container, prune.ReasonUnread)
		w.set(absent, "big")
		w.says(w.want(), "delete "+container.Name)
	})
}

func TestAReleasedObjectHoldsItsContainerUntilItIsGone(t *testing.T) {
	forEachContainer(t, func(t *testing.T, container prune.Ref) {
		inUse := "hold " + container.Name + " (InUse)"
		together := unlimited(t, container, kettle)
		together.set(foreign, "big")
		together.says(together.want(), inUse+", release big")

		earlier := unlimited(t, container, kettle)
		earlier.set(foreign, "big")
		earlier.says(earlier.want(container), "release big")

		for _, w := range []*world{together, earlier} {
			for _, live := range []prune.Live{foreign, ours, {}} {
				w.set(live, "big")
				w.says(w.want(), inUse)
			}
			w.set(absent, "big")
			w.says(w.want(), "delete "+container.Name)
		}
	})
}

func TestAReleasedObjectThatIsNotShownHoldsItsContainer(t *testing.T) {
	w := unlimited(t, shop, claim)
	w.set(foreign, "data")
	w.want()
	w.snapshot.Live = []prune.Live{seen(shop, ours)}
	d, _ := w.step(w.snapshot)
	w.says(d, "hold shop (InUse)")
}

func TestAReleasedObjectOutlastsASchemaWithoutItsFlag(t *testing.T) {
	w := unlimited(t, shop, claim)
	w.set(foreign, "data")
	w.want()
	for i := range w.state.Inventory {
		w.state.Inventory[i].Released = false
	}
	w.holds(w.want(), shop, prune.ReasonInUse)
}

func TestAReleasedObjectIsForgottenWithItsContainer(t *testing.T) {
	w := unlimited(t, shop, claim)
	w.set(foreign, "data", "shop")
	if d := w.want(); len(d.Released) != 2 || len(d.State.Inventory) > 0 {
		t.Errorf("got %+v", d)
	}
}

func TestAnObjectThatTheSnapshotShowsHoldsItsContainer(t *testing.T) {
	forEachContainer(t, func(t *testing.T, container prune.Ref) {
		// One that is ours and not in the inventory is the sign of a stale state.
		for _, live := range []prune.Live{foreign, ours, terminating, {}} {
			w := unlimited(t, container)
			w.snapshot.Live = []prune.Live{seen(kettle, live)}
			d := w.want()
			w.says(d, "hold "+container.Name+" (InUse)")
			if wakes := !d.Next.Equal(settle.Never()); wakes == (live.Presence == prune.Present) || !strings.Contains(d.Progress.Message, "Kettle shop/big") {
				t.Errorf("%+v: got %v and %+v", live, d.Next, d.Progress)
			}
		}
	})
}

func TestADefinitionOfAnotherKindIsNotInUse(t *testing.T) {
	toasters := ref(kettles.APIVersion, kettles.Kind, "", "toasters.example.com")
	w := unlimited(t, toasters, kettles, kettle)
	w.says(w.want(kettles, kettle), "delete "+toasters.Name)

	w = unlimited(t, toasters, kettle)
	w.set(prune.Live{Presence: prune.Present, Owned: true, Defines: "Toaster"}, toasters.Name)
	w.says(w.want(kettle), "delete "+toasters.Name)
}

func TestAListingDecidesWhetherANamespaceIsInUse(t *testing.T) {
	replicaSet, pod := ref("apps/v1", "ReplicaSet", "shop", "operator-1"), ref("v1", "Pod", "shop", "operator-1-a")
	account := ref("v1", "ServiceAccount", "shop", "default")
	for name, tc := range map[string]struct {
		objects []prune.Live
		inUse   bool
	}{
		"empty": {},
		"what every namespace has": {objects: []prune.Live{
			seen(account, foreign), seen(configMaps("kube-root-ca.crt")[0], foreign),
			seen(ref("v1", "Event", "shop", "e"), foreign), seen(ref("events.k8s.io/v1", "Event", "shop", "e"), foreign),
		}},
		"the children of a pruned object": {objects: []prune.Live{seen(pod, foreign, replicaSet), seen(replicaSet, foreign, operator)}},
		"a pod whose parent has gone":     {objects: []prune.Live{seen(pod, foreign, replicaSet)}},
		"a pod of a stranger":             {[]prune.Live{seen(pod, foreign, replicaSet), seen(replicaSet, foreign)}, true},
		"a child of the namespace":        {objects: []prune.Live{seen(claim, foreign, ref("v1", "Namespace", "shop", "shop"))}},
		"a stranger":                      {[]prune.Live{seen(claim, foreign)}, true},
		"a custom kind named Event":       {[]prune.Live{seen(ref("example.com/v1", "Event", "shop", "e"), foreign)}, true},
		"a protected default account":     {[]prune.Live{seen(account, protected)}, true},
		"a protected child":               {[]prune.Live{seen(claim, protected, operator)}, true},
		"a child of something unknown":    {[]prune.Live{seen(claim, foreign, kettle)}, true},
		"a loop of parents":               {[]prune.Live{seen(claim, foreign, pod), seen(pod, foreign, claim)}, true},
		"a stranger under a pruned name":  {[]prune.Live{seen(operator, foreign)}, true},
	} {
		t.Run(name, func(t *testing.T) {
			w := unlimited(t, shop, operator)
			w.listing = prune.Listing{Complete: true, Objects: tc.objects}
			w.holds(w.want(), shop, map[bool]string{true: prune.ReasonInUse, false: prune.ReasonLaterWave}[tc.inUse])
			w.set(absent, "operator")
			w.says(w.want(), map[bool]string{true: "hold shop (InUse)", false: "delete shop"}[tc.inUse])
		})
	}
}

func TestAContainerWaitsForACompleteListing(t *testing.T) {
	forEachContainer(t, func(t *testing.T, container prune.Ref) {
		w := unlimited(t, container)
		w.listing.Complete = false
		w.says(w.want(), "hold "+container.Name+" (Unread)")

		unanswered := w.snapshot
		unanswered.Live = []prune.Live{seen(container, ours)}
		if d, err := w.step(unanswered); err != nil || len(d.Delete) > 0 || len(d.List) != 1 || d.List[0] != container {
			t.Fatalf("got %+v and the error %v", d, err)
		}
		w.listing.Complete = true
		w.says(w.want(), "delete "+container.Name)
	})
}

func TestAListedObjectHoldsTheContainerThatItWasListedIn(t *testing.T) {
	w := unlimited(t, kettles)
	w.listing = prune.Listing{Complete: true, Objects: []prune.Live{{}}}
	w.says(w.want(), "hold kettles.example.com (InUse)")
}

func TestAChildCountsIfItsParentMayStay(t *testing.T) {
	w := unlimited(t, shop, kettles)
	w.snapshot.Live = []prune.Live{seen(claim, foreign, kettles), seen(ref("example.com/v1", "Kettle", "other", "k"), foreign)}
	w.says(w.want(), "hold shop (InUse), hold kettles.example.com (InUse)")

	// The parent was pruned, and only a listing shows that it is back as another's.
	parent := ref("example.com/v1", "Kettle", "", "big")
	w = unlimited(t, shop, parent)
	w.set(absent, "big")
	w.listing = prune.Listing{Complete: true, Objects: []prune.Live{seen(claim, foreign, parent)}}
	w.says(w.want(), "delete shop")
	w.snapshot.Listings = []prune.Listing{{Container: kettles, Objects: []prune.Live{seen(parent, foreign)}}}
	w.says(w.want(), "hold shop (InUse)")
}

func TestTheParentsOfAProtectedObjectStay(t *testing.T) {
	w := unlimited(t, kettles, kettle, operator, claim)
	w.set(seen(claim, protected, operator), "data")
	w.set(seen(operator, ours, kettle), "operator")
	w.says(w.want(), "hold data (Protected), hold kettles.example.com (InUse), hold operator (InUse), hold big (InUse)")
}
