package diff

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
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
	return d.patch(in, nil)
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
func (d *Differ) patch(in copies, first []edit) (Patch, error) {
	version, operations := versionOf(in.live), []operation{testVersion(in.live)}
	if len(first) > 0 {
		cleared, more, err := edited(in.live, inSafeOrder(first))
		if err != nil {
			return Patch{}, err
		}
		in.live, operations = cleared, append(operations, more...)
	}

	// One edit can call for another: a variable that is appended may have to
	// move before one that uses it. So edit a copy until nothing differs.
	for range maxPasses {
		c, err := d.compare(in, true)
		switch {
		case err != nil:
			return Patch{}, err
		case len(c.edits) == 0 && len(operations) == 1:
			return Patch{}, nil
		case version == "":
			return Patch{}, errors.New("live: has no metadata.resourceVersion to test; pass the object as it was read")
		case len(operations)+len(c.edits) > maxOperations:
			return Patch{}, fmt.Errorf("live: needs more than the %d operations that a patch may have; replace the object", maxOperations)
		case len(c.edits) == 0:
			return finish(operations, in)
		}
		healed, more, err := edited(in.live, inSafeOrder(c.edits))
		if err != nil {
			return Patch{}, err
		}
		in.live, operations = healed, append(operations, more...)
	}
	return Patch{}, errors.New("live: no patch removes every difference; pass the object as the API server gave it, and check the policy's paths that name an index")
}

// finish encodes the operations as a patch. healed is the result of applying them.
func finish(operations []operation, healed copies) (Patch, error) {
	if shapeOf(healed.id) == coreSecret {
		// The server would refuse this with an error that quotes the whole Secret.
		for _, e := range sortedEntries(asMap(healed.live["data"])) {
			if _, err := base64.StdEncoding.DecodeString(asString(e.value)); err != nil {
				return Patch{}, fmt.Errorf("desired: %w", errorAt("/data/"+escape(e.key), errors.New("is not base64; encode it, or put it in stringData")))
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

// edit is a change with its whole value. Its path is one into the object as it
// was before any edit of the same pass.
type edit struct {
	op    Op
	path  []step
	value any
}

// inSafeOrder sorts edits so that none moves what a later one points to: the
// deepest go first, and those of one list from its end to its start.
func inSafeOrder(edits []edit) []edit {
	type sortable struct {
		edit
		parent string
		last   step
		turn   int
	}
	list := make([]sortable, len(edits))
	for i, e := range edits {
		list[i] = sortable{e, pointerTo(e.path[:len(e.path)-1]), e.path[len(e.path)-1], i}
		if list[i].last.index != pastEnd {
			// Of items that are inserted at one index, the last must go in first.
			list[i].turn = -i
		}
	}
	slices.SortFunc(list, func(a, b sortable) int {
		return cmp.Or(len(b.path)-len(a.path), strings.Compare(a.parent, b.parent),
			b.last.index-a.last.index, strings.Compare(a.last.key, b.last.key),
			// "replace" and "remove" come before "add", which moves the item.
			strings.Compare(string(b.op), string(a.op)), a.turn-b.turn)
	})
	for i := range list {
		edits[i] = list[i].edit
	}
	return edits
}

// edited makes the edits in a copy of live. It returns the copy, and the edits
// as they are to be sent.
func edited(live map[string]any, edits []edit) (map[string]any, []operation, error) {
	copied, err := deepPlain(live, 0)
	if err != nil {
		return nil, nil, err
	}
	operations := make([]operation, len(edits))
	for i, e := range edits {
		o := operation{Op: e.op, Path: pointerTo(e.path)}
		if e.value, err = deepPlain(e.value, len(e.path)); err == nil && e.op != Remove {
			o.Value, err = json.Marshal(e.value)
		}
		if err != nil {
			return nil, nil, errorAt(o.Path, err)
		}
		var ok bool
		if copied, ok = e.apply(copied, e.path); !ok {
			return nil, nil, errorAt(o.Path, errors.New("is not in the live object; pass it as the API server gave it"))
		}
		operations[i] = o
	}
	return asMap(copied), operations, nil
}

// apply makes the edit in v, in place, and reports whether the path was there.
func (e edit) apply(v any, path []step) (_ any, ok bool) {
	key, i := path[0].key, path[0].index
	switch x := v.(type) {
	case map[string]any:
		_, exists := x[key]
		switch {
		case len(path) > 1:
			x[key], ok = e.apply(x[key], path[1:])
			return x, ok
		case e.op == Remove:
			delete(x, key)
		default:
			x[key] = e.value
		}
		return x, exists || e.op == Add
	case []any:
		switch {
		case len(path) > 1:
			x[i], ok = e.apply(x[i], path[1:])
			return x, ok
		case i == pastEnd:
			return append(x, e.value), true
		case e.op == Add:
			return slices.Insert(x, i, e.value), true
		case e.op == Remove:
			return slices.Delete(x, i, i+1), true
		}
		x[i] = e.value
		return x, true
	}
	return v, false
}
