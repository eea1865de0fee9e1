package diff

import (
	"maps"
	"slices"
	"strings"
)

// fieldSet is the fieldsV1 of an entry in managedFields: a tree of the paths that one
// manager owns. A member is "f:name" for a field, "k:{...}" or "v:..." for an item of a
// list, and "." for the map or item itself. No function here changes a set that it is given.
type fieldSet = map[string]any

const itself = "."

// resolve returns the part of a value that a member names, or nil.
func resolve(member string, v any) any {
	form, written, _ := strings.Cut(member, ":")
	if form == "f" {
		return asMap(v)[written]
	}
	wanted, _ := decodeJSON(written)
	for _, item := range asList(v) {
		if form == "v" && sameValue(wanted, item) || form == "k" && hasKeys(asMap(item), asMap(wanted)) {
			return item
		}
	}
	return nil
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
	for member, below := range set {
		switch part := resolve(member, v); {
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
	switch live.(type) {
	case map[string]any:
		fields := map[string]any{}
		for member, below := range set {
			if part := resolve(member, live); part != nil {
				fields[strings.TrimPrefix(member, "f:")] = extract(asMap(below), part)
			}
		}
		return fields
	case []any:
		if len(set) == 0 {
			return live
		}
		var items []any
		for _, member := range slices.Sorted(maps.Keys(set)) {
			if part := resolve(member, live); part != nil {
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
