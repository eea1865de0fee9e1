package prune_test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/settle/settle"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/testing/laws"
)

func oneOf[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

// checkSafety holds a decision to what must be true whatever the limits are.
func checkSafety(t *rapid.T, before prune.State, s prune.Snapshot, d prune.Decision) {
	live := func(ref prune.Ref) (found prune.Live) {
		if i := slices.IndexFunc(s.Live, func(l prune.Live) bool { return l.Ref.Name == ref.Name }); i >= 0 {
			found = s.Live[i]
		}
		return found
	}
	listed := func(ref prune.Ref) bool {
		return slices.ContainsFunc(d.State.Inventory, func(e prune.Entry) bool { return e.Name == ref.Name })
	}
	allowed := s.Source.Complete && s.Source.Revision == s.Revision && s.Permission.MayPrune() && !s.InFlight && !s.Paused
	for _, deletion := range d.Delete {
		l := live(deletion.Ref)
		desired := slices.ContainsFunc(s.Source.Objects, func(r prune.Ref) bool { return r.Name == deletion.Ref.Name })
		if !allowed || desired || !l.Owned || l.Protected || l.Adopted || l.StillUsed || (l.Confirm && s.Approval == "") || l.Presence != prune.Present {
			t.Fatalf("deleted %v", deletion.Ref)
		}
	}
	for _, entry := range before.Inventory {
		if l := live(entry.Ref); !entry.Released && !listed(entry.Ref) && (l.Presence == "" || (l.Presence != prune.Absent && l.Owned)) {
			t.Fatalf("orphaned %v", entry.Ref)
		}
	}
	for _, ref := range s.Source.Objects {
		if d.MayApply && !listed(ref) {
			t.Fatalf("%v may be applied, and is not listed", ref)
		}
	}
}

func TestPruneObeysTheLaws(t *testing.T) {
	objects := append(numbered(0, 2), shop, kettles, kettle, operator)
	sources := append(slices.Clone(objects), prune.Ref{APIVersion: "v2", Kind: "ConfigMap", Namespace: "shop", Name: "0"})
	laws.Check(t, func(t *rapid.T) laws.Subject[prune.State, prune.Snapshot, prune.Decision] {
		policy := prune.Policy{MaxCount: oneOf(t, "maxCount", nil, ptr[int32](1)), AllowEmpty: rapid.Bool().Draw(t, "allowEmpty")}
		return laws.Subject[prune.State, prune.Snapshot, prune.Decision]{
			Step: func(clock settle.Clock, state prune.State, snapshot prune.Snapshot) (prune.Decision, error) {
				engine, err := prune.New(policy, clock)
				if err != nil {
					t.Fatal(err)
				}
				d, err := engine.Step(state, snapshot)
				checkSafety(t, state, snapshot, d)
				return d, err
			},
			Observe: func() func(*rapid.T, time.Time, prune.Decision) prune.Snapshot {
				var s prune.Snapshot
				return func(t *rapid.T, _ time.Time, last prune.Decision) prune.Snapshot {
					if last.Approval != "" && rapid.Bool().Draw(t, "approve") {
						s.Approval = last.Approval
						return s
					}
					event := rapid.IntRange(0, 14).Draw(t, "event")
					s = prune.Snapshot{Owner: "uid", Key: "shop/app", Approval: s.Approval, Paused: event == 10, InFlight: event == 11, Permission: settle.PermitPrune}
					s.Source = prune.Source{Complete: event != 12, Objects: rapid.SliceOfN(rapid.SampledFrom(sources), 0, 8).Draw(t, "objects")}
					switch event {
					case 13:
						s.Revision = "other"
					case 14:
						s.Permission = settle.PermitObserve
					}
					for _, ref := range objects {
						s.Live = append(s.Live, prune.Live{
							Ref:       ref,
							Presence:  oneOf(t, "presence", prune.Present, prune.Present, prune.Absent, prune.Terminating, ""),
							Owned:     oneOf(t, "owned", true, true, true, false),
							Protected: oneOf(t, "protected", false, false, false, true),
							Confirm:   oneOf(t, "confirm", false, false, false, true),
							Adopted:   oneOf(t, "adopted", false, false, false, false, true),
							StillUsed: oneOf(t, "used", false, false, false, false, true),
							Parent:    oneOf(t, "parent", prune.Ref{}, prune.Ref{}, kettle, operator),
						})
					}
					for _, container := range []prune.Ref{shop, kettles} {
						listing := prune.Listing{Container: container, Complete: oneOf(t, "complete", true, true, false)}
						for range rapid.IntRange(0, 2).Draw(t, "listed") {
							listing.Objects = append(listing.Objects, prune.Live{
								Ref: oneOf(t, "ref", claim, kettle, operator), Presence: oneOf(t, "presence", prune.Present, prune.Terminating), Parent: oneOf(t, "parent", prune.Ref{}, operator, claim),
							})
						}
						s.Listings = append(s.Listings, listing)
					}
					return s
				}
			}(),
			Shuffle: func(t *rapid.T, s prune.Snapshot) prune.Snapshot {
				s.Live, s.Source.Objects = rapid.Permutation(s.Live).Draw(t, "live"), rapid.Permutation(s.Source.Objects).Draw(t, "source")
				slices.Reverse(s.Listings)
				slices.Reverse(s.Listings[0].Objects)
				return s
			},
			Blind: func(s prune.Snapshot) prune.Snapshot { s.Live, s.Listings = nil, nil; return s },
			Concluded: func(before prune.State, d prune.Decision) bool {
				return len(d.Delete)+len(d.Released) > 0 || slices.ContainsFunc(before.Inventory, func(e prune.Entry) bool {
					return !e.Released && !slices.ContainsFunc(d.State.Inventory, func(kept prune.Entry) bool { return kept.Name == e.Name })
				})
			},
			Spoil: func(t *rapid.T, s prune.Snapshot) prune.Snapshot {
				oneOf(t, "spoil",
					func() { s.Key = "" },
					func() { s.Source.Objects = configMaps("") },
					func() { s.Source.Objects = configMaps("\xff") },
					func() { s.Live = append(s.Live, s.Live[0]) },
					func() { s.Live[0].Presence = "Odd" },
					func() { s.Listings[0].Container = kettle },
					func() { s.Listings[0] = s.Listings[1] },
				)()
				return s
			},
			MaxStateBytes: 1024,
		}
	})
}

func FuzzAStoredStateDeletesNothingUnread(f *testing.F) {
	f.Add(`{"approvals":-1,"inventory":[{"apiVersion":"v1","kind":"Namespace","name":"a","approved":true},{"apiVersion":"/","kind":"Namespace","name":"a"}]}`)
	f.Fuzz(func(t *testing.T, stored string) {
		w := newWorld(t, nil)
		if json.Unmarshal([]byte(stored), &w.state) != nil {
			return
		}
		if d, _ := w.step(w.snapshot); len(d.Delete) > 0 {
			t.Fatalf("deleted %v", d.Delete)
		}
	})
}
