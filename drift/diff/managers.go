package diff

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Taking says how an apply comes by an object.
type Taking int

const (
	// Keeping is for an object that is yours already.
	Keeping Taking = iota
	// Adopting is for one that you found. Its other fields stay as they are.
	Adopting
	// TakingOver is for one that you take from whoever made it, with all that they wrote.
	TakingOver
)

// TakeFields returns the patch of managedFields to send before an apply, or the zero Patch
// if none is needed. objects.Desired is what the apply will send.
//
// An API server removes a field only when the one manager that claims it leaves it out of
// an apply. So the patch gives your apply the claims that would keep a dropped field alive:
//
//   - Those of your own creates, updates and patches.
//   - Those that kubectl, or an update, made on a field that you have applied since.
//   - When you adopt the object, those of other applies on the fields that you desire.
//   - When you take it over, all those of each manager that wrote a field that you desire.
//
// It takes none from Kubernetes itself, from a subresource, or from an ignored manager.
func (d *Differ) TakeFields(objects Objects, manager string, taking Taking) (Patch, error) {
	in, err := d.readBoth(objects)
	if err != nil {
		return Patch{}, err
	}
	ours := managerEntry{"manager": manager, "operation": "Apply", "fieldsType": "FieldsV1"}
	var others, fixed []managerEntry
	for _, entry := range entriesOf(in.live) {
		switch name := entry.name(); {
		case entry["subresource"] != nil, name != manager && (slices.Contains(in.ignoredManagers, name) || isKubernetes(name)):
			fixed = append(fixed, entry)
		case name == manager && entry.applied():
			ours = entry
		default:
			others = append(others, entry)
		}
	}

	set, changed := ours.set(), false
	take := func(entry managerEntry, fields fieldSet) {
		if rest := subtract(entry.set(), fields); len(entry.set()) > 0 && !reflect.DeepEqual(rest, entry.set()) {
			entry["fieldsV1"], set, changed = rest, union(set, fields), true
		}
	}
	for _, entry := range others {
		desired, undesired := divide(entry.set(), in.desired)
		switch own := entry.name() == manager; {
		case own && taking != Adopting && len(undesired) > 0, taking == TakingOver && len(desired) > 0:
			take(entry, entry.set())
		case taking == Adopting && entry.applied():
			take(entry, desired)
		}
	}
	if in.root.shape == coreSecret && set["f:stringData"] != nil {
		set, changed = union(without(set, "f:stringData"), unclaimedKeys(in.live, slices.Concat(others, fixed))), true
	}
	_, dropped := divide(set, in.desired)
	for _, entry := range others {
		if entry.applied() && !strings.HasPrefix(entry.name(), "kubectl") {
			continue
		}
		// kubectl's copy of the object would go on showing what was dropped, even in a Secret.
		if take(entry, dropped); changed && taking != Adopting && entry.claims("f:metadata", "f:annotations", "f:"+kubectlLastApplied) {
			take(entry, fieldSet{"f:metadata": fieldSet{"f:annotations": fieldSet{"f:" + kubectlLastApplied: fieldSet{}}}})
		}
	}
	if !changed {
		return Patch{}, nil
	}

	ours["apiVersion"], ours["fieldsV1"] = in.id.GroupVersion().String(), set
	others = slices.DeleteFunc(others, func(entry managerEntry) bool { return len(entry.set()) == 0 })
	entries, err := json.Marshal(slices.Concat([]managerEntry{ours}, others, fixed))
	if err != nil {
		return Patch{}, err
	}
	return patchOf(testVersion(in.live), operation{Op: Replace, Path: "/metadata/managedFields", Value: entries})
}

// managerEntry is a private, shallow copy of one entry of managedFields.
type managerEntry map[string]any

func (e managerEntry) name() string               { return asString(e["manager"]) }
func (e managerEntry) applied() bool              { return e["operation"] == "Apply" }
func (e managerEntry) set() fieldSet              { return asMap(e["fieldsV1"]) }
func (e managerEntry) claims(path ...string) bool { return dig(e["fieldsV1"], path...) != nil }

func entriesOf(live map[string]any) (entries []managerEntry) {
	for _, entry := range asList(dig(live, "metadata", "managedFields")) {
		if fields := asMap(entry); fields != nil {
			entries = append(entries, maps.Clone(fields))
		}
	}
	return entries
}

func isKubernetes(manager string) bool {
	return slices.Contains([]string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet"}, manager)
}

// unclaimedKeys returns the keys of a Secret that none of the entries claims. An apply of
// stringData puts its keys in data, where they have no manager, and leaves them there for good.
func unclaimedKeys(secret map[string]any, entries []managerEntry) fieldSet {
	keys := fieldSet{}
	for key := range asMap(secret["data"]) {
		member := "f:" + key
		if !slices.ContainsFunc(entries, func(e managerEntry) bool { return e.claims("f:data", member) || e.claims("f:stringData", member) }) {
			keys[member] = fieldSet{}
		}
	}
	if len(keys) == 0 {
		return nil
	}
	return fieldSet{"f:data": keys}
}
