package delivery

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/object"
)

// source is a desired object as the caller gave it.
type source struct {
	ref      prune.Ref
	identity string
	original runtime.Object
	path     *field.Path
	traits
}

// ValidateObjects returns what would make [Engine.Step] refuse the objects, so that
// a parent or a webhook can refuse them first. It quotes no more of one than its name.
func ValidateObjects(objects []runtime.Object, path *field.Path) field.ErrorList {
	sources, errs := sourcesOf(objects, path)
	_, more := (&inputs{sources: sources}).prepare()
	return append(errs, more...)
}

// sourcesOf names the objects, and sorts them into the order in which to apply them.
func sourcesOf(objects []runtime.Object, path *field.Path) (sources []source, errs field.ErrorList) {
	sources = make([]source, 0, len(objects))
	seen, jobs := make(map[string]bool, len(objects)), 0
	add := func(obj runtime.Object, path *field.Path) {
		kind, metadata := object.GVK(obj), object.Metadata(obj)
		ref := prune.Ref{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Namespace: metadata.Get("namespace").Str(), Name: metadata.Get("name").Str()}
		traits, err := traitsOf(metadata, path)
		if prefix := metadata.Get("generateName").Str(); ref.Name == "" && prefix != "" && (traits.isHook() || traits.neverWritten) {
			ref.Name = prefix + "hook" // Each run takes the place of the last.
		}
		switch identity := identityOf(ref); {
		case err != nil:
			errs = append(errs, err)
		case kind.Version == "" || ref.Kind == "" || ref.Name == "":
			errs = append(errs, field.Required(path, "give apiVersion, kind and metadata.name"))
		case ref.Name == "." || ref.Name == ".." || strings.ContainsAny(ref.Name, "/%"):
			errs = append(errs, field.Invalid(path.Child("metadata", "name"), ref.Name, "may not be . or .., or hold / or %"))
		case seen[identity]:
			errs = append(errs, field.Duplicate(path, ref.String()))
		default:
			if seen[identity], sources = true, append(sources, source{ref, identity, obj, path, traits}); is(ref, "Job") || traits.isHook() {
				jobs++
			}
		}
	}
	for i, obj := range objects {
		if object.IsNil(obj) || !strings.HasSuffix(object.GVK(obj).Kind, "List") || !meta.IsListType(obj) {
			add(obj, path.Index(i))
			continue
		}
		items, j := path.Index(i).Child("items"), -1
		if meta.EachListItem(obj, func(item runtime.Object) error { j++; add(item, items.Index(j)); return nil }) != nil {
			errs = append(errs, field.Invalid(items, field.OmitValueType{}, "must be a list of objects"))
		}
	}
	if prune.CheckSize(refsOf(sources)) != nil || jobs > mostJobs {
		return nil, append(errs, field.Invalid(path, len(sources), fmt.Sprintf(
			"must be at most %d objects, with at most %d Jobs and hooks, whose names fit in a state of 1 MiB; split the set", prune.MaxInventory, mostJobs)))
	}
	slices.SortFunc(sources, inOrderOfApply)
	return sources, errs
}

func inOrderOfApply(a, b source) int {
	return cmp.Or(cmp.Compare(rankOf(a.ref), rankOf(b.ref)), cmp.Compare(a.identity, b.identity))
}

func refsOf(sources []source) []prune.Ref {
	refs := make([]prune.Ref, len(sources))
	for i, s := range sources {
		refs[i] = s.ref
	}
	return refs
}

// desires reports whether an object is among the sources, at any API version.
func (in *inputs) desires(ref prune.Ref) bool {
	_, found := slices.BinarySearchFunc(in.sources, source{ref: ref, identity: identityOf(ref)}, inOrderOfApply)
	return found
}
