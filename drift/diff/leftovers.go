package diff

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Clear returns a patch for a live object that has leftovers, or the zero Patch if it has none.
// A leftover is something that an apply would keep, and that cannot stand beside what is desired:
//
//   - A field that a desired one excludes, as the strategy Recreate excludes rollingUpdate.
//   - An entry of yours whose key someone has edited, such as a port that got another number.
//   - A field or an entry that is not desired, and that one of the causes finds fault with.
//     They come from the error with which the server refused an apply, and may be nil.
//
// The patch also does what the apply would: it sets what is desired, and removes what the
// field manager has dropped. So the object is valid afterwards, and its pods are replaced once.
func (d *Differ) Clear(objects Objects, manager string, causes []metav1.StatusCause) (Patch, error) {
	in, err := d.readBoth(objects)
	if err != nil {
		return Patch{}, err
	}
	s := search{comparison: in.newComparison(patching)}
	for _, cause := range causes {
		// Nothing that is removed makes an immutable field mutable.
		if !strings.Contains(cause.Message, "immutable") {
			cause.Field = listIndex.ReplaceAllString(cause.Field, "[]")
			s.causes = append(s.causes, cause)
		}
	}
	if s.inFields(in.desired, in.live, in.root, ""); s.err != nil || len(s.edits) == 0 {
		return Patch{}, s.err
	}
	var ours fieldSet
	for _, entry := range entriesOf(in.live) {
		if entry.name() == manager && entry["subresource"] == nil {
			ours = union(ours, entry.set())
		}
	}
	in.last = asMap(extract(ours, in.live))
	return in.patch(s.edits)
}

// The indexes in a cause are those of the merged object, and say nothing of the live one.
var listIndex = regexp.MustCompile(`\[\d+\]`)

// search is one walk that gathers the removal of each leftover. Its methods take the path
// as a cause would write it, such as spec.ports[].name.
type search struct {
	*comparison
	causes []metav1.StatusCause
}

func (s *search) in(desired, live any, at place, path string) {
	switch desired = s.plain(desired, at); {
	case at.ignored:
	case asMap(desired) != nil && asMap(live) != nil:
		s.inFields(asMap(desired), asMap(live), at, path)
	case asList(desired) != nil && asList(live) != nil:
		s.inList(asList(desired), asList(live), at, path)
	}
}

func (s *search) inFields(desired, live map[string]any, at place, path string) {
	excluded := s.conflicting(desired, live, at)
	for _, key := range slices.Sorted(maps.Keys(live)) {
		next, inner := at.field(key), strings.TrimPrefix(path+"."+key, ".")
		if slices.Contains(excluded, key) || desired[key] == nil && s.blamesField(key, live, at, path) {
			s.report(Remove, nil, live[key], next)
		} else {
			s.in(desired[key], live[key], next, inner)
		}
	}
}

// blamesField reports whether a cause is about a field of the map at the path.
func (s *search) blamesField(key string, live map[string]any, at place, path string) bool {
	return slices.ContainsFunc(s.causes, func(cause metav1.StatusCause) bool {
		rest, inside := strings.CutPrefix(cause.Field, path)
		field, _, deeper := strings.Cut(strings.TrimPrefix(strings.ReplaceAll(rest, "[", "."), "."), ".")
		switch {
		case !inside || path != "" && rest != "" && rest[0] != '.':
			return false
		case field == key:
			return true
		case deeper || path == "":
			return false
		case mentions(cause, key):
			return true
		}
		// A rule of a CRD, such as "set only one source", may name no field. Then it is about all
		// that are not desired, unless it is a rule of the whole spec.
		namesNone := !slices.ContainsFunc(slices.Collect(maps.Keys(live)), func(other string) bool { return mentions(cause, other) })
		return rest == "" && at.shape == nil && at.depth > 1 && namesNone
	})
}

func mentions(cause metav1.StatusCause, word string) bool {
	return slices.Contains(strings.FieldsFunc(cause.Message, func(r rune) bool { return strings.ContainsRune(" \t\n,.:;'\"`()[]{}", r) }), word)
}

func (s *search) inList(desired, live []any, at place, path string) {
	var missing []any
	paired := make([]bool, len(live))
	for i, l := range s.pair(desired, live, at) {
		if l < 0 {
			missing = append(missing, desired[i])
			continue
		}
		paired[l] = true
		s.in(desired[i], live[l], at.item(l), path+"[]")
	}
	if !at.order().shared {
		return // The patch removes whatever else such a list holds.
	}
	for l, item := range live {
		isOurs := func(entry any) bool { return s.sameButForKey(asMap(entry), asMap(item), at, l) }
		if paired[l] || at.item(l).serverSet {
			continue
		}
		if slices.ContainsFunc(missing, isOurs) || s.blamesEntry(asMap(item), len(missing) > 0, path+"[].") {
			s.report(Remove, nil, item, at.item(l))
		}
	}
}

// sameButForKey reports whether a live entry is a desired one whose key was edited.
func (s *search) sameButForKey(desired, live map[string]any, list place, index int) bool {
	rest := without(desired, list.order().keys...)
	return live != nil && s.differsFromAbsent(rest, list.item(index)) && !s.differs(rest, live, nil, list.item(index))
}

// blamesEntry reports whether a cause is about an entry that is not desired: it quotes one of
// its values, or it asks for a field that only became required when an entry of ours joined it.
func (s *search) blamesEntry(entry map[string]any, joined bool, prefix string) bool {
	return slices.ContainsFunc(s.causes, func(cause metav1.StatusCause) bool {
		field, inside := strings.CutPrefix(cause.Field, prefix)
		value := dig(entry, strings.Split(field, ".")...)
		if cause.Type == metav1.CauseTypeFieldValueRequired {
			return inside && joined && value == nil
		}
		return inside && value != nil && strings.Contains(cause.Message, ": "+display(value))
	})
}
