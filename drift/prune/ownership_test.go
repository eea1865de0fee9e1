package prune_test

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/settle/settle/drift/prune"
)

func TestAnAdoptedObjectIsReleasedAndKeepsItsNamespace(t *testing.T) {
	adopted := prune.Live{Presence: prune.Present, Owned: true, Adopted: true}
	for name, remember := range map[string]func(*world){
		"the inventory": func(w *world) {
			w.snapshot.Live = []prune.Live{seen(claim, prune.Live{Presence: prune.Present, Adopted: true})}
			w.want(shop, claim)
			w.snapshot.Live = nil
			w.want(shop, claim)
		},
		"the object": func(w *world) { w.set(adopted, "data") },
	} {
		t.Run(name, func(t *testing.T) {
			w := unlimited(t, shop, claim)
			remember(w)
			w.says(w.want(), "hold shop (InUse), unmark data")
			w.expect(w.last, prune.ReasonPruning, 0)
			w.set(foreign, "data")
			w.says(w.want(), "hold shop (InUse), release data")
			w.expect(w.last, prune.ReasonPruned, 0)
		})
	}
}

func TestAnAdoptedObjectThatWeMakeAgainIsOurs(t *testing.T) {
	w := unlimited(t, claim)
	for _, live := range []prune.Live{{Presence: prune.Present, Adopted: true}, absent} {
		w.snapshot.Live = []prune.Live{seen(claim, live)}
		w.want(claim)
	}
	w.snapshot.Live = nil
	w.says(w.want(), "delete data")
}

func TestOnlyItsOwnApprovalLetsAContainerGoUnlisted(t *testing.T) {
	w := newWorld(t, []prune.Ref{shop})
	w.listing.Complete = false
	w.expect(w.want(), prune.ReasonSourceEmpty, 0)
	w.snapshot.Approval = w.last.Approval
	w.expect(w.want(), prune.ReasonUnlisted, 0)
	w.snapshot.Approval = w.last.Approval
	w.says(w.want(), "delete shop")
	w.says(w.want(), "delete shop")

	w.listing.Objects = []prune.Live{seen(claim, foreign)}
	w.says(w.want(), "hold shop (InUse)")
}

func TestTheOwnersOfADesiredObjectStay(t *testing.T) {
	a, b, desired, between := configMaps("a")[0], configMaps("b")[0], configMaps("desired")[0], configMaps("between")[0]
	for want, shown := range map[string][]prune.Live{
		"delete b, hold a (InUse)":       {seen(desired, ours, a)},
		"hold a (InUse), hold b (InUse)": {seen(desired, ours, a, b)},
		"delete a, hold b (InUse)":       {seen(desired, ours, between), seen(between, foreign, b)},
		"delete a, delete b":             {seen(desired, ours, a, operator), seen(operator, ours)},
	} {
		w := unlimited(t, a, b, desired, operator)
		w.snapshot.Live = shown
		w.says(w.want(desired, operator), want)
	}
}

func TestWhatHoldsDataNeedsAnApproval(t *testing.T) {
	const set = "{volumeClaimTemplates: [{}], persistentVolumeClaimRetentionPolicy: {whenDeleted: "
	for _, c := range []struct {
		ref    prune.Ref
		fields string
		want   bool
	}{
		{claim, "status: {phase: Bound}", true},
		{claim, "spec: {volumeName: disk-7}", true},
		{claim, "status: {phase: Pending}", false},
		{ref("example.com/v1", claim.Kind, "shop", "data"), "status: {phase: Bound}", false},
		{ref("apps/v1", "StatefulSet", "shop", "db"), "spec: " + set + "Delete}}", true},
		{ref("apps/v1", "StatefulSet", "shop", "db"), "spec: " + set + "Retain}}", false},
	} {
		obj := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(c.fields), &obj.Object); err != nil {
			t.Fatal(err)
		}
		obj.SetNamespace(c.ref.Namespace)
		obj.SetName(c.ref.Name)
		if got := prune.LiveOf(c.ref, obj, ownerLabels).Confirm; got != c.want {
			t.Errorf("%s with %s: Confirm is %t", c.ref, c.fields, got)
		}
	}
}

func TestTheOwnerOfABoundClaimWaitsForItsApproval(t *testing.T) {
	w := unlimited(t, kettle, claim)
	w.set(seen(claim, confirm, kettle), "data")
	w.says(w.want(), "hold data (Unconfirmed), hold big (Unconfirmed)")
	w.snapshot.Approval = w.last.Approval
	w.says(w.want(), "delete big, hold data (LaterWave)")
}

func TestWhatIsStillUsedWaitsAndCountsTowardTheLimit(t *testing.T) {
	used := prune.Live{Presence: prune.Present, Owned: true, StillUsed: true}
	w := newWorld(t, numbered(0, 4))
	w.set(used, "1", "2")
	w.expect(w.want(numbered(0, 1)...), prune.ReasonTooMany, 0)
	w.says(w.want(numbered(0, 2)...), "delete 3, hold 2 (InFlight)")
	w.set(absent, "3")
	w.expect(w.want(numbered(0, 2)...), prune.ReasonInFlight, 0)
}

func TestAPruneSaysOnceWhatItWillDelete(t *testing.T) {
	w := unlimited(t, kettle, operator)
	if got := w.want().Starts; !slices.Equal(got, []prune.Ref{operator, kettle}) {
		t.Errorf("it starts with %v", got)
	}
	w.set(absent, "big")
	if d := w.want(); len(d.Starts) > 0 || len(d.Delete) != 1 {
		t.Errorf("the second wave deletes %v, and starts %v", d.Delete, d.Starts)
	}
}
