package diff

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Patch is a JSON patch (RFC 6902) that heals a live object. It may hold a
// Secret's values, so only [Patch.JSON] shows them: a Patch that is printed,
// logged or marshaled gives none away. The zero Patch changes nothing.
type Patch struct {
	// body is a pointer so that fmt prints only its address. fmt does not call String on
	// a Patch that is an unexported field of something else.
	body *string
}

// IsZero reports whether there is nothing to send.
func (p Patch) IsZero() bool { return p.body == nil }

// JSON returns the body of the request, whose type is types.JSONPatchType, or
// nil for the zero Patch. Send it, and do not log it.
func (p Patch) JSON() []byte {
	if p.IsZero() {
		return nil
	}
	return []byte(*p.body)
}

// String says whether there is a patch, and nothing of what it holds.
func (p Patch) String() string {
	if p.IsZero() {
		return "no patch"
	}
	return "a JSON patch"
}

const (
	// maxOperations is the most that an API server accepts in one patch.
	maxOperations = 10_000
	// maxPasses is well above the few that lists within lists can need.
	maxPasses = 10
)

// Patch returns the patch after which [Differ.Compare] finds no changes. Unlike
// an apply, it can remove what another writer has added.
//
// The live object is required, as it was read from the API server. The patch
// starts with a test of its resourceVersion, so the server refuses all of it if
// the object has changed since. Then read the object again and make a new patch.
func (d *Differ) Patch(objects Objects) (Patch, error) {
	in, err := d.readBoth(objects)
	if err != nil {
		return Patch{}, err
	}
	return in.patch(nil)
}

func (d *Differ) readBoth(objects Objects) (copies, error) {
	in, err := d.read(objects)
	if err == nil && in.live == nil {
		err = errors.New("live: is required; create an object that does not exist")
	}
	return in, err
}

func versionOf(live map[string]any) string { return asString(dig(live, "metadata", "resourceVersion")) }

func testVersion(live map[string]any) operation {
	quoted, _ := json.Marshal(versionOf(live)) // Every string has a JSON form.
	return operation{Op: "test", Path: "/metadata/resourceVersion", Value: quoted}
}

// patch makes the edits that it is given, and then those that end every difference.
func (in copies) patch(edits []edit) (Patch, error) {
	version, operations := versionOf(in.live), []operation{testVersion(in.live)}
	// One edit can call for another: a variable that is appended may have to
	// move before one that uses it. So edit a copy until nothing differs.
	for range maxPasses {
		if len(edits) > 0 {
			healed, more, err := edited(in.live, edits)
			if err != nil {
				return Patch{}, err
			}
			in.live, operations = healed, append(operations, more...)
		}
		c := in.compare(patching)
		switch edits = c.edits; {
		case c.err != nil:
			return Patch{}, c.err
		case len(edits) == 0 && len(operations) == 1:
			return Patch{}, nil
		case version == "":
			return Patch{}, errors.New("live: has no metadata.resourceVersion to test; pass the object as it was read")
		case len(operations)+len(edits) > maxOperations:
			return Patch{}, fmt.Errorf("live: needs more than the %d operations that a patch may have; replace the object", maxOperations)
		case len(edits) == 0:
			return finish(operations, in)
		}
	}
	return Patch{}, errors.New("live: no patch removes every difference; pass the object as the API server gave it, and check the policy's paths that name an index")
}

// finish encodes the operations as a patch. healed is the result of applying them.
func finish(operations []operation, healed copies) (Patch, error) {
	if data, at := asMap(healed.live["data"]), healed.root.field("data"); healed.root.shape == coreSecret {
		// The server would refuse this with an error that quotes the whole Secret.
		for _, key := range slices.Sorted(maps.Keys(data)) {
			if _, err := base64.StdEncoding.DecodeString(asString(data[key])); err != nil {
				return Patch{}, fmt.Errorf("desired: %w", at.field(key).problem("is not base64; encode it, or put it in stringData"))
			}
		}
	}
	return patchOf(operations...)
}

func patchOf(operations ...operation) (Patch, error) {
	data, err := json.Marshal(operations)
	if err != nil {
		return Patch{}, err
	}
	body := string(data)
	return Patch{&body}, nil
}

type operation struct {
	Op    Op              `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

// inSafeOrder sorts edits so that none moves what a later one points to: the
// deepest go first, and those of one list from its end to its start.
func inSafeOrder(edits []edit) []edit {
	parents, turns := map[*step]string{}, map[*step]int{}
	for i, e := range edits {
		p := e.at.path
		parents[p], turns[p] = p.parent.pointer(), i
		if p.index != pastEnd {
			// Of items that are inserted at one index, the last must go in first.
			turns[p] = -i
		}
	}
	return slices.SortedFunc(slices.Values(edits), func(a, b edit) int {
		p, q := a.at.path, b.at.path
		return cmp.Or(b.at.depth-a.at.depth, strings.Compare(parents[p], parents[q]), q.index-p.index, strings.Compare(p.key, q.key),
			// "replace" and "remove" come before "add", which moves the item.
			strings.Compare(string(b.op), string(a.op)), turns[p]-turns[q])
	})
}

// edited makes the edits in a copy of live. It returns the copy, and the edits
// as they are to be sent.
func edited(live map[string]any, edits []edit) (_ map[string]any, operations []operation, _ error) {
	var r reader
	healed := asMap(r.copy(live, place{}))
	for _, e := range inSafeOrder(edits) {
		o, value := operation{Op: e.op, Path: e.at.path.pointer()}, r.copy(e.desired, e.at)
		if e.op != Remove {
			o.Value, _ = json.Marshal(value) // A copy has a JSON form.
		}
		if r.err != nil || !apply(e.op, e.at.path, value, healed) {
			return nil, nil, cmp.Or(r.err, e.at.problem("is not in the live object; pass it as the API server gave it"))
		}
		operations = append(operations, o)
	}
	return healed, operations, nil
}

// apply carries out an operation on an object, in place, and reports whether the path was there.
func apply(op Op, path *step, value any, object map[string]any) bool {
	switch parent := path.parent.in(object).(type) {
	case map[string]any:
		_, exists := parent[path.key]
		if parent[path.key] = value; op == Remove {
			delete(parent, path.key)
		}
		return exists || op == Add
	case []any:
		switch i := path.index; {
		case i == pastEnd:
			parent = append(parent, value)
		case op == Add:
			parent = slices.Insert(parent, i, value)
		case op == Remove:
			parent = slices.Delete(parent, i, i+1)
		default:
			parent[i] = value
		}
		return op == Replace || apply(Replace, path.parent, parent, object)
	}
	return false
}

// in returns the value at the path in an object, or nil.
func (s *step) in(object map[string]any) any {
	if s == nil {
		return object
	}
	parent := s.parent.in(object)
	if list := asList(parent); list != nil {
		return list[s.index]
	}
	return dig(parent, s.key)
}
