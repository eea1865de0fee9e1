package delivery

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/settle/settle"
	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/object"
)

// prune steps the prune engine. It records the desired objects in the inventory, which
// must happen before any is written, and asks to delete what an earlier revision left behind.
func (f *facts) prune(v standing, regression Regression) (prune.Decision, note, error) {
	policy := f.policy.Prune
	if f.change.RollBack && !slices.Contains(f.stored.Unpruned, f.revisionHash()) {
		// What is left is known to be a whole revision, however much the failed one added.
		policy.MaxPercent = ptr.To[int32](100)
	}
	// A lone target's old pods serve until the new ones are healthy.
	oldPodsServe := f.lone() && (v.landing || f.health.Status != health.Healthy)
	d, err := f.stepPrune(policy, refsOf(f.sources), f.keepsOldObjects(v, regression), f.recovering.permission, oldPodsServe)
	return d, quietly(d.Next, d.Progress, d.Progress.Reason == prune.ReasonInFlight && !v.worked), err
}

func (f *facts) revisionHash() string { return digest([]byte(f.change.Revision)) }

// mostUnpruned is how many revisions [State.Unpruned] lists. The latest are kept.
const mostUnpruned = 16

// unprunedAfter returns [State.Unpruned].
func (f *facts) unprunedAfter(pruning prune.Decision) []string {
	all, own := f.stored.Unpruned, f.revisionHash()
	others := slices.DeleteFunc(slices.Clone(all), func(hash string) bool { return hash == own })
	switch {
	case f.lone() || f.turn.changed:
		return all
	case pruning.Progress.Activity == settle.Done || len(f.dropped()) == 0:
		return others
	case f.change.RollBack && len(others) == len(all):
		return all // What it drops is what the failed revision added.
	}
	return append(others[max(len(others)+1-mostUnpruned, 0):], own)
}

// stepPrune steps the engine with all the reads that it wants.
func (f *facts) stepPrune(policy prune.Policy, source []prune.Ref, inFlight bool, permission settle.Permission, oldPodsServe bool) (prune.Decision, error) {
	engine, err := prune.New(policy, f)
	if err != nil {
		return prune.Decision{}, err
	}
	snapshot := prune.Snapshot{
		Owner: f.Owner, Key: f.Key, Revision: f.change.Revision,
		Source:   prune.Source{Revision: f.change.Revision, Complete: true, Objects: source},
		Approval: f.approvals(), Paused: f.Paused, Permission: permission, InFlight: inFlight,
		Live: f.shown(func(it *item) bool { return it.adopted || it.live == nil && f.wasAdopted(it.ref) }),
	}
	state := f.inventory()
	d, err := engine.Step(state, snapshot)
	if err == nil && len(d.Inspect) > 0 {
		snapshot.Live = f.shown(func(it *item) bool { return it.live != nil || f.wasAdopted(it.ref) })
	}
	for err == nil && len(d.Inspect)+len(d.List) > 0 {
		if snapshot, err = f.answer(d, snapshot, oldPodsServe); err == nil {
			d, err = engine.Step(state, snapshot)
		}
	}
	if err == nil && (len(d.Delete) > 0 || d.Approval != "") {
		d, err = f.withDependents(engine, state, snapshot, d)
	}
	if rest, asks := strings.CutSuffix(d.Progress.Message, "approve "+d.Approval); asks && d.Approval != "" {
		d.Progress.Message = rest + "annotate the " + f.Kind.Kind + " with " + f.qualified(annotationApprovePrune) + " to approve " + d.Approval + unmatched(f.Approval)
	}
	return d, err
}

// inventory returns the stored one. That remembers an adoption before the object is written, so
// it must forget one that never came about if the object is now taken over.
func (f *facts) inventory() prune.State {
	takenOver := sets.New[prune.Ref]()
	for _, it := range f.items {
		if it.taking == diff.TakingOver && f.wasAdopted(it.ref) {
			takenOver.Insert(f.listed[identityOf(it.ref)].Ref)
		}
	}
	state := f.stored.Prune
	if len(takenOver) > 0 {
		state.Inventory = slices.Clone(state.Inventory)
		for i, entry := range state.Inventory {
			state.Inventory[i].Adopted = entry.Adopted && !takenOver.Has(entry.Ref)
		}
	}
	return state
}

// withDependents steps the engine again, with what the garbage collector would delete next: bound
// claims and desired objects, however many owners lie between.
func (f *facts) withDependents(engine *prune.Engine, state prune.State, snapshot prune.Snapshot, d prune.Decision) (prune.Decision, error) {
	guarded, guessed, err := f.guardClaims(d, snapshot.Live)
	if err != nil {
		return d, err
	}
	between, err := f.ownersOutsideTheSet()
	if err != nil {
		return d, err
	}
	snapshot.Live = slices.Concat(guarded, between)
	if d, err = engine.Step(state, snapshot); guessed && d.Progress.Reason == prune.ReasonUnconfirmed {
		d.Progress.Message = "the controller may not list PersistentVolumeClaims or read their owners, so " + d.Progress.Message
	}
	return d, err
}

// shown describes the desired objects that pass a test.
func (f *facts) shown(test func(*item) bool) (all []prune.Live) {
	for _, it := range f.items {
		switch {
		case f.tearsDown():
		case it.neverWritten && f.reads[it.ref].Object != nil:
			all = append(all, f.describe(it.ref, f.reads[it.ref].Object)) // It would still go with its owner.
		case !test(it), it.neverWritten:
		case it.live != nil:
			live := f.describe(it.ref, it.live)
			live.Adopted = it.adopted && it.obstacle == nil
			all = append(all, live)
		case it.obstacle == nil:
			all = append(all, prune.Live{Ref: it.ref, Presence: prune.Absent})
		}
	}
	return all
}

// answer adds to a snapshot the reads and listings that a decision asks for.
func (f *facts) answer(d prune.Decision, snapshot prune.Snapshot, oldPodsServe bool) (prune.Snapshot, error) {
	if err := f.need(d.Inspect); err != nil {
		return snapshot, err
	}
	var needs Needs
	for _, container := range d.List {
		if i := slices.IndexFunc(f.Reads.Contents, func(l prune.Listing) bool { return l.Container == container }); i >= 0 {
			snapshot.Listings = append(snapshot.Listings, f.withOwnerStaying(f.Reads.Contents[i]))
		} else {
			needs.Contents = append(needs.Contents, container)
		}
	}
	for _, ref := range d.Inspect {
		live := f.inspect(ref)
		live.StillUsed = oldPodsServe && !f.mayBlock(ref, f.reads[ref].Object)
		live.Protected = live.Protected || live.Presence == prune.Present && f.kept[identityOf(ref)]
		// A teardown does not wait for an approval to lose data. It leaves the claim, and its volume.
		live.Protected = live.Protected || f.tearsDown() && live.Confirm && (is(ref, "PersistentVolumeClaim") || is(ref, "PersistentVolume"))
		snapshot.Live = append(snapshot.Live, live)
	}
	return snapshot, needs.orNil()
}

// withOwnerStaying shows a deleted owner as present. It outlasts its own teardown, so there is no use in waiting for it to go.
func (f *facts) withOwnerStaying(listing prune.Listing) prune.Listing {
	if i := slices.IndexFunc(listing.Objects, func(live prune.Live) bool { return live.UID == f.Owner }); i >= 0 && f.tearsDown() {
		listing.Objects = slices.Clone(listing.Objects)
		listing.Objects[i].Presence = prune.Present
	}
	return listing
}

func (f *facts) inspect(ref prune.Ref) prune.Live {
	switch read := f.reads[ref]; {
	case read.Err != nil:
		return prune.Live{Ref: ref} // Unknown, so it is held and read again.
	case read.Object == nil:
		return prune.Live{Ref: ref, Presence: prune.Absent}
	default:
		live := f.describe(ref, read.Object)
		live.Owned = live.Owned && !f.inheritsLabels(live, read.Object)
		return live
	}
}

// inheritsLabels reports whether a controller has made an object for one of ours, and copied our
// labels to it. Kubernetes does that with a Service's Endpoints, and would make them again after each delete.
func (f *facts) inheritsLabels(live prune.Live, obj *unstructured.Unstructured) bool {
	if f.Manager == "" || f.Propagation.GitOps || !f.desires(live.Parent) {
		return false
	}
	writers := obj.GetManagedFields()
	return len(writers) > 0 && !slices.ContainsFunc(writers, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == f.Manager })
}

func (f *facts) describe(ref prune.Ref, obj *unstructured.Unstructured) prune.Live {
	live := prune.LiveOf(ref, obj, f.Labels)
	live.Owned = live.Presence != "" && f.hasLabels(obj)
	return live
}

// keepsOldObjects reports whether it is too early to prune anything. Under a rollout, the old
// objects outlive a change that may yet be undone. With none, the hooks before it have succeeded,
// every write has been tried, and a rule that takes the place of an old one is there.
func (f *facts) keepsOldObjects(v standing, regression Regression) bool {
	if f.lone() {
		return v.landing && (f.preflight.blocked || f.hold.rest || f.any(func(it *item) bool {
			return it.job.due && it.phase.stage == stagePre || it.pending && it.phase.stage < stagePost && (f.problemWith(it) == nil || isRule(it.ref))
		}))
	}
	unread := f.any(func(it *item) bool { return it.obstacle != nil && it.live == nil })
	return v.inFlight || f.change.Halted || !v.worked || regression.Health != "" || unread
}

// isRule reports whether an object exists to say no to others.
func isRule(ref prune.Ref) bool {
	switch ref.Kind {
	case "ResourceQuota", "LimitRange", "NetworkPolicy", "APIService", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration",
		"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding":
		return isBuiltIn(ref)
	}
	return false
}

// mayBlock reports whether a dropped object may be what keeps the new ones from turning healthy.
// That is a rule, a workload that holds the ports of its nodes, or an object whose port or host
// the server has just refused to give to a new one.
func (f *facts) mayBlock(ref prune.Ref, live *unstructured.Unstructured) bool {
	pod := object.Of(live).Get("spec", "template", "spec")
	holdsPorts := pod.Get("hostNetwork").Bool()
	for container := range pod.Get("containers").Items() {
		for port := range container.Get("ports").Items() {
			holdsPorts = holdsPorts || port.Get("hostPort").Exists()
		}
	}
	return isRule(ref) || holdsPorts && isBuiltIn(ref) || (is(ref, "Service") || is(ref, "Ingress")) && f.any(func(it *item) bool {
		failure := f.failures.of(it.ref)
		return it.ref.Kind == ref.Kind && failure.Refused && strings.Contains(failure.Message, " already ")
	})
}

// ownersOutsideTheSet follows the owner references of the desired objects, and describes the
// owners that the inventory does not list.
func (f *facts) ownersOutsideTheSet() (found []prune.Live, err error) {
	known := sets.KeySet(f.listed)
	for _, gone := range f.stored.Prune.Gone {
		known.Insert(identityOf(gone.Ref))
	}
	for _, it := range f.items {
		known.Insert(identityOf(it.ref))
	}
	owners, err := f.ownersOf(f.liveObjects(), known)
	for _, owner := range owners {
		if owner.Err == nil {
			found = append(found, f.inspect(owner.Ref))
		}
	}
	return found, err
}
