package diff

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/internal/marks"
)

// ForApply returns what to send in a server-side apply as the given field manager. That is
// the desired object, changed so that it overwrites nothing that [Differ.Compare] leaves
// to others:
//
//   - What a rule ignores has its live value. In a new object it has the desired one.
//   - What you left empty for the cluster to fill in, such as a caBundle, is left out.
//   - A list that an apply replaces whole, such as tolerations, keeps the entries of others.
//     An annotation remembers which are yours.
//
// The result holds live values, so apply it only to the version of the object that you read.
func (d *Differ) ForApply(objects Objects, manager string) (*unstructured.Unstructured, error) {
	in, err := d.read(objects)
	if err != nil {
		return nil, err
	}
	copied, err := deepPlain(in.desired, 0)
	if err != nil {
		return nil, err
	}
	root, ignored := d.rulesFor(in.id)
	root.shape = shapeOf(in.id)
	others := slices.DeleteFunc(managersOf(in.live), func(name string) bool { return name == manager })
	m := merger{
		comparison: comparison{owners: owners{managers: ignored, live: in.live}},
		ours:       owners{managers: []string{manager}, live: in.live},
		others:     owners{managers: others, live: in.live},
		lastSent:   asString(dig(in.live, "metadata", "annotations", marks.Entries)),
	}
	sent := &unstructured.Unstructured{Object: asMap(copied)}
	m.mergeFields(sent.Object, in.live, root)
	if m.entries != nil {
		_ = unstructured.SetNestedField(sent.Object, "["+strings.Join(slices.Sorted(maps.Keys(m.entries)), " ")+"]", "metadata", "annotations", marks.Entries)
	}
	return sent, m.err
}

// merger is one walk that edits a private copy of the desired object.
type merger struct {
	comparison
	ours, others owners
	// lastSent is the live annotation [marks.Entries], and entries what it is to become.
	lastSent string
	entries  map[string]bool
}

func (m *merger) mergeFields(sent, live map[string]any, at place) {
	if !m.canDescend() {
		return
	}
	keys := slices.Collect(maps.Keys(sent))
	for key := range live {
		if _, both := sent[key]; !both {
			keys = append(keys, key)
		}
	}
	for _, key := range keys {
		next := at.field(key)
		if next.shape == skipped {
			continue
		}
		next.ignored = next.ignored || at.ignored
		m.enter(step{key: key, index: noIndex})
		switch value := m.merge(sent[key], live[key], next); {
		case live != nil && live[key] == nil && next.ignored:
			delete(sent, key)
		case value != nil:
			sent[key] = value
		case live[key] != nil:
			delete(sent, key)
		}
		m.leave()
	}
}

// merge returns the value to send at the path, or nil for none.
func (m *merger) merge(sent, live any, at place) any {
	list, isList := sent.([]any)
	if live != nil && (at.shape.is(defaulted) && isZero(sent) || at.shape.is(defaulted|shared) && isList && len(list) == 0) {
		sent = nil
	}
	if at.shape == nil && len(at.patterns)+len(m.owners.managers) == 0 && !at.ignored {
		return sent
	}
	at.ignored = at.ignored || m.ignoredManagerOwnsAll() || asList(live) != nil && at.item(pastEnd).ignored
	switch fields := asMap(live); {
	case sent == nil && (live == nil || m.onlyOthersOwn()):
		return nil
	case asMap(sent) != nil && (fields != nil || live == nil):
		m.mergeFields(asMap(sent), fields, at)
	case sent == nil && fields != nil && (at.ignored || m.mayHoldKept(at)):
		kept := map[string]any{}
		if m.mergeFields(kept, fields, at); len(kept) > 0 {
			return kept
		}
	case at.ignored && live != nil:
		return m.copyOf(live)
	case isList || sent == nil && at.shape.is(replacedWhole):
		if merged := m.mergeList(asList(sent), asList(live), at); sent != nil || len(merged) > 0 {
			return merged
		}
	}
	return sent
}

// mayHoldKept reports whether a map that is not desired may be sent for the sake of an ignored
// path in it. A part of a built-in struct, such as a probe's timeout, is not valid alone.
func (*merger) mayHoldKept(at place) bool {
	return at.ignoresBelow() && (at.shape == nil || at.shape.is(freeForm))
}

func (m *merger) mergeList(sent, live []any, at place) []any {
	paired := make([]bool, len(live))
	for i, l := range m.pair(sent, live, at) {
		var counterpart any
		if l >= 0 {
			paired[l], counterpart = true, live[l]
		}
		m.enter(step{index: max(l, pastEnd)})
		if sent[i] != nil {
			sent[i] = m.merge(sent[i], counterpart, at.item(max(l, pastEnd)))
		}
		m.leave()
	}
	desired := len(sent)
	for l, item := range live {
		if !paired[l] && at.order().unordered && (m.keepsEntry(item, at) || m.keepsIgnoredItem(l, at)) {
			sent = append(sent, m.copyOf(item))
		}
	}
	if at.shape.is(replacedWhole) && len(sent) > 0 {
		if m.entries == nil {
			m.entries = map[string]bool{}
		}
		for _, item := range sent[:desired] {
			m.entries[m.entryHash(item, at)] = true
		}
	}
	return sent
}

// keepsEntry reports whether an item that only the live list has is someone else's, and
// would be lost in an apply.
func (m *merger) keepsEntry(item any, list place) bool {
	switch {
	case !list.shape.is(replacedWhole) || list.exact:
		return false
	case m.lastSent == "":
		return m.ours.claim(m.pointer())&owned == 0
	}
	return !strings.Contains(m.lastSent, m.entryHash(item, list))
}

func (m *merger) keepsIgnoredItem(index int, list place) bool {
	m.enter(step{index: index})
	defer m.leave()
	return list.item(index).ignored && !m.onlyOthersOwn()
}

func (m *merger) entryHash(item any, list place) string {
	sum := sha256.Sum256(m.key(&encoder{}, item, place{shape: list.shape.each}, list.shape.keys))
	return hex.EncodeToString(sum[:4])
}

// ignoredManagerOwnsAll reports whether an ignored manager owns the value at the path, and not
// just the map or list in which others have entries.
func (m *merger) ignoredManagerOwnsAll() bool {
	return len(m.owners.managers) > 0 && m.owners.claim(m.pointer())&(owned|divided) == owned
}

// onlyOthersOwn reports whether the live value at the path stays if an apply leaves it out.
func (m *merger) onlyOthersOwn() bool {
	pointer := m.pointer()
	return m.others.claim(pointer)&(owned|partlyOwned) != 0 && m.ours.claim(pointer)&(owned|partlyOwned) == 0
}

func (m *merger) copyOf(live any) any {
	copied, err := deepPlain(live, len(m.path))
	m.fail(err)
	return copied
}

// pair returns, for each desired item, the index of its counterpart in any kind of list.
// Unlike a comparison, it follows the items of an ordered list when they move.
func (c *comparison) pair(desired, live []any, at place) []int {
	o := at.order()
	if !o.unordered {
		nameless := slices.ContainsFunc(desired, func(item any) bool { return dig(item, "name") == nil })
		if nameless && len(desired) == len(live) {
			return indexes(len(live))
		}
		o.keys = []string{"name"}
	}
	return c.match(desired, live, at, o)
}
