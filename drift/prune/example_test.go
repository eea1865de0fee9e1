package prune_test

import (
	"fmt"
	"log"

	"github.com/benbjohnson/clock"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/settle/settle"
	"github.com/settle/settle/drift/prune"
)

func Example() {
	engine, err := prune.New(prune.Policy{}, clock.NewMock())
	if err != nil {
		log.Fatal(err)
	}
	step := func(state prune.State, snapshot prune.Snapshot) prune.Decision {
		d, err := engine.Step(state, snapshot)
		if err != nil {
			log.Fatal(err)
		}
		return d
	}
	web := prune.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "shop", Name: "web"}
	flags := prune.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "shop", Name: "flags"}
	snapshot := prune.Snapshot{Owner: "uid", Key: "shop/web", Permission: settle.PermitPrune}

	// Both objects are desired. Store the state, and then apply them.
	snapshot.Source = prune.Source{Complete: true, Objects: []prune.Ref{web, flags}}
	stored := step(prune.State{}, snapshot).State

	// Later, the ConfigMap is no longer desired.
	snapshot.Source.Objects = []prune.Ref{web}
	fmt.Println("read", step(stored, snapshot).Inspect)

	// The read shows that it exists, and is ours.
	snapshot.Live = []prune.Live{{Ref: flags, Presence: prune.Present, Owned: true}}
	fmt.Println("delete", step(stored, snapshot).Delete[0].Ref)
	// Output:
	// read [ConfigMap shop/flags]
	// delete ConfigMap shop/flags
}

func ExampleEngine_Step() {
	engine, err := prune.New(prune.Policy{}, clock.NewMock())
	if err != nil {
		log.Fatal(err)
	}
	ours := map[string]string{"example.com/owner": "web"}
	read := func(ref prune.Ref) prune.Live {
		return prune.LiveOf(ref, &metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name, Labels: ours}, ours)
	}
	list := func(container prune.Ref) prune.Listing {
		return prune.Listing{Container: container, Complete: true}
	}
	var stored prune.State
	reconcile := func(revision string, objects ...prune.Ref) {
		snapshot := prune.Snapshot{
			Owner: "uid", Key: "shop/web", Revision: revision, Permission: settle.PermitPrune,
			Source: prune.Source{Revision: revision, Complete: true, Objects: objects},
		}
		d, err := engine.Step(stored, snapshot)
		for err == nil && len(d.Inspect)+len(d.List) > 0 {
			for _, ref := range d.Inspect {
				snapshot.Live = append(snapshot.Live, read(ref))
			}
			for _, container := range d.List {
				snapshot.Listings = append(snapshot.Listings, list(container))
			}
			d, err = engine.Step(stored, snapshot)
		}
		if err != nil {
			log.Fatal(err)
		}
		stored = d.State // Persist, and only then apply and delete.
		for _, deletion := range d.Delete {
			fmt.Println(revision, "delete", deletion.Ref)
		}
		for _, held := range d.Held {
			fmt.Println(revision, "hold", held.Ref, held.Reason)
		}
	}
	web := prune.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "shop", Name: "web"}
	flags := prune.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "shop", Name: "flags"}
	shop := prune.Ref{APIVersion: "v1", Kind: "Namespace", Name: "shop"}
	reconcile("v1", shop, web, flags)
	reconcile("v2")
	reconcile("v3", shop, web)
	// Output:
	// v2 hold ConfigMap shop/flags SourceEmpty
	// v2 hold Namespace shop SourceEmpty
	// v2 hold Deployment shop/web SourceEmpty
	// v3 delete ConfigMap shop/flags
}
