package diff

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// fieldSet is the fieldsV1 of an entry in managedFields: a tree of the paths that one
// manager owns. A member is "f:name" for a field, "k:{...}" or "v:..." for an item of a
// list, and "." for the map or item itself. No function here changes a set that it is given.
type fieldSet = map[string]any

const itself = "."

// resolver finds the parts of one value that the members of a set name.
type resolver struct {
	value any
	// indexes has the items of a list by their keys, once for each set of key fields in use.
	indexes map[string]map[string]int
}

func newResolver(value any) resolver { return resolver{value, map[string]map[string]int{}} }

// resolve returns the part that a member names, or nil, and its key or index.
func (r resolver) resolve(member string) (key string, part any) {
	form, written, _ := strings.Cut(member, ":")
	items, i := asList(r.value), unmatched
	switch form {
	case "f":
		return written, dig(r.value, written)
	case "i":
		if n, err := strconv.Atoi(written); err == nil {
			i = n
		}
	case "k", "v":
		if wanted, ok := decodeJSON(written); ok && (form == "v" || len(asMap(wanted)) > 0) {
			i = r.find(items, wanted)
		}
	}
	if i < 0 || i >= len(items) {
		return "", nil
	}
	return strconv.Itoa(i), items[i]
}

// find returns the index of the first item that has the wanted keys or is the wanted scalar.
func (r resolver) find(items []any, wanted any) int {
	keys := slices.Sorted(maps.Keys(asMap(wanted)))
	name := strings.Join(keys, "\x00")
	if r.indexes[name] == nil {
		r.indexes[name] = make(map[string]int, len(items))
		for i, item := range slices.Backward(items) {
			r.indexes[name][keyOf(item, place{}, keys)] = i
		}
	}
	if i, ok := r.indexes[name][keyOf(wanted, place{}, keys)]; ok {
		return i
	}
	return slices.IndexFunc(items, func(item any) bool { return hasKeys(asMap(item), asMap(wanted)) })
}

// hasKeys lets an item leave out a key that the server fills in, such as a port's protocol.
func hasKeys(item, keys map[string]any) bool {
	found := false
	for key, value := range keys {
		if item[key] != nil && !sameValue(item[key], value) {
			return false
		}
		found = found || item[key] != nil
	}
	return found
}

// divide returns the paths of a set that a value has, and those that it lacks.
func divide(set fieldSet, v any) (has, lacks fieldSet) {
	has, lacks = fieldSet{}, fieldSet{}
	parts := newResolver(v)
	for member, below := range set {
		switch _, part := parts.resolve(member); {
		case member == itself:
		case part == nil:
			lacks[member] = below
		case len(asMap(below)) == 0:
			has[member] = below
		default:
			inner, outer := divide(asMap(below), part)
			if asMap(below)[itself] != nil && !strings.HasPrefix(member, "f:") {
				inner[itself] = fieldSet{}
			}
			if len(inner) > 0 {
				has[member] = inner
			}
			if len(outer) > 0 {
				lacks[member] = outer
			}
		}
	}
	return has, lacks
}

func union(a, b fieldSet) fieldSet {
	both := fieldSet{}
	maps.Copy(both, a)
	for member, below := range b {
		both[member] = union(asMap(a[member]), asMap(below))
	}
	return both
}

// subtract returns the paths of a that b lacks. A map that is left with nothing in it goes too.
func subtract(a, b fieldSet) fieldSet {
	rest := fieldSet{}
	for member, below := range a {
		if b[member] == nil {
			rest[member] = below
		} else if left := subtract(asMap(below), asMap(b[member])); len(without(left, itself)) > 0 {
			rest[member] = left
		}
	}
	return rest
}

// extract returns the part of a live value that a set names. Of a map that the set names
// without its content, others may own the content, so that is left out.
func extract(set fieldSet, live any) any {
	parts := newResolver(live)
	switch live.(type) {
	case map[string]any:
		fields := map[string]any{}
		for member, below := range set {
			if key, part := parts.resolve(member); part != nil {
				fields[key] = extract(asMap(below), part)
			}
		}
		return fields
	case []any:
		if len(set) == 0 {
			return live
		}
		var items []any
		for _, member := range slices.Sorted(maps.Keys(set)) {
			if _, part := parts.resolve(member); part != nil {
				item := extract(asMap(set[member]), part)
				if keys, _ := decodeJSON(strings.TrimPrefix(member, "k:")); asMap(item) != nil {
					maps.Copy(asMap(item), asMap(keys))
				}
				items = append(items, item)
			}
		}
		return items
	}
	return live
}
