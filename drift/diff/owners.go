package diff

import (
	"slices"
	"strings"
)

// owners tells which paths of a live object belong to some managers. It reads
// managedFields only once there is something to ask about.
type owners struct {
	managers []string
	live     map[string]any
	claims   map[string]claim
}

// claim is what managedFields says about one path.
type claim uint8

const (
	// owned means that one of the managers owns the path.
	owned claim = 1 << iota
	// ownedBelow means that one of them owns the map or list at the path, and names
	// nothing inside it. It then owns all of the content, unless the path is divided.
	ownedBelow
	// divided means that any manager at all names something below the path. So the value is
	// not atomic, and a manager that names nothing in it owns only the empty container.
	divided
	// partlyOwned means that one of the managers names something below the path.
	partlyOwned
)

func (o *owners) claim(at place) claim {
	if len(o.managers) == 0 {
		return 0
	}
	if o.claims == nil {
		o.claims = map[string]claim{}
		for _, entry := range entriesOf(o.live) {
			if set := entry.set(); len(set) > 0 {
				o.record("", set, o.live, slices.Contains(o.managers, entry.name()), 0)
			}
		}
	}
	return o.claims[at.path.pointer()]
}

// ownPart reports whether the managers own something inside the value at a place.
func (o *owners) ownPart(at place) bool { return o.claim(at)&partlyOwned != 0 }

// covers reports whether the managers own a place, or an atomic value that holds it.
func (o *owners) covers(at place) bool {
	if mine := o.claim(at)&owned != 0; mine || len(o.claims) == 0 {
		return mine
	}
	pointer := at.path.pointer()
	for end := strings.LastIndexByte(pointer, '/'); end > 0; end = strings.LastIndexByte(pointer[:end], '/') {
		if o.claims[pointer[:end]]&(ownedBelow|divided) == ownedBelow {
			return true
		}
	}
	return false
}

// record notes the claims of a set on a live value. With theirs, the set is that of one of the
// managers. Members that are malformed, or name nothing that exists, claim nothing.
func (o *owners) record(pointer string, set fieldSet, live any, theirs bool, depth int) {
	if live == nil || depth > maxDepth {
		return
	}
	var c claim
	if _, named := set[itself]; named || len(set) == 0 {
		c = owned
	}
	if len(set) == 0 && len(asMap(live))+len(asList(live)) > 0 {
		c |= ownedBelow
	}
	parts := newResolver(live)
	for member, below := range set {
		if member != itself {
			c |= divided | partlyOwned
			key, part := parts.resolve(member)
			o.record(pointer+"/"+escape(key), asMap(below), part, theirs, depth+1)
		}
	}
	if !theirs {
		c &= divided
	}
	o.claims[pointer] |= c
}
