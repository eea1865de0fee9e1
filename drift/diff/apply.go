package diff

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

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
	var others []string
	for _, entry := range entriesOf(in.live) {
		if entry.name() != manager {
			others = append(others, entry.name())
		}
	}
	m := merger{
		comparison: in.newComparison(listing),
		ours:       owners{managers: []string{manager}, live: in.live},
		others:     owners{managers: others, live: in.live},
		lastSent:   asString(dig(in.live, "metadata", "annotations", marks.Entries)),
	}
	sent := &unstructured.Unstructured{Object: asMap(m.copy(in.desired, place{}))}
	if m.err != nil {
		return nil, m.err
	}
	m.mergeFields(sent.Object, in.live, in.root)
	if m.entries != nil {
		_ = unstructured.SetNestedField(sent.Object, "["+strings.Join(slices.Sorted(maps.Keys(m.entries)), " ")+"]", "metadata", "annotations", marks.Entries)
	}
	return sent, m.err
}

// merger is one walk that edits a private copy of the desired object.
type merger struct {
	*comparison
	ours, others owners
	// lastSent is the live annotation [marks.Entries], and entries what it is to become.
	lastSent string
	entries  map[string]bool
}

func (m *merger) mergeFields(sent, live map[string]any, at place) {
	for key := range sets.KeySet(sent).Union(sets.KeySet(live)) {
		next := at.field(key)
		if next.shape == skipped {
			continue
		}
		next.ignored = next.ignored || at.ignored
		switch value := m.merge(sent[key], live[key], next); {
		case live != nil && live[key] == nil && next.ignored:
			delete(sent, key)
		case value != nil:
			sent[key] = value
		case live[key] != nil:
			delete(sent, key)
		}
	}
}

// merge returns the value to send at the path, or nil for none.
func (m *merger) merge(sent, live any, at place) any {
	list, isList := sent.([]any)
	if live != nil && (at.shape.is(defaulted) && isZero(sent) || at.shape.is(defaulted|shared) && isList && len(list) == 0) {
		sent = nil
	}
	if at.shape == nil && len(at.patterns)+len(m.ignored.managers) == 0 && !at.ignored {
		return sent
	}
	// An ignored manager must own the value, and not just the map or list in which others have entries.
	at.ignored = at.ignored || m.ignored.claim(at)&(owned|divided) == owned || asList(live) != nil && at.item(pastEnd).ignored
	switch fields := asMap(m.plain(live, at)); {
	case sent == nil && (live == nil || m.onlyOthersOwn(at)):
		return nil
	case asMap(sent) != nil && (fields != nil || live == nil):
		m.mergeFields(asMap(sent), fields, at)
	case sent == nil && fields != nil && (at.ignored || at.mayHoldKept()):
		kept := map[string]any{}
		if m.mergeFields(kept, fields, at); len(kept) > 0 {
			return kept
		}
	case at.ignored && live != nil:
		return m.copy(live, at)
	case isList || sent == nil && at.shape.is(replacedWhole):
		if merged := m.mergeList(asList(sent), asList(live), at); sent != nil || len(merged) > 0 {
			return merged
		}
	}
	return sent
}

// mayHoldKept reports whether a map that is not desired may be sent for the sake of an ignored
// path in it. A part of a built-in struct, such as a probe's timeout, is not valid alone.
func (at place) mayHoldKept() bool {
	return at.ignoresBelow && (at.shape == nil || at.shape.is(freeForm))
}

func (m *merger) mergeList(sent, live []any, at place) []any {
	paired := make([]bool, len(live))
	for i, l := range m.pair(sent, live, at) {
		var counterpart any
		if l >= 0 {
			paired[l], counterpart = true, live[l]
		}
		if sent[i] != nil {
			sent[i] = m.merge(sent[i], counterpart, at.item(max(l, pastEnd)))
		}
	}
	desired := len(sent)
	for l, item := range live {
		next := at.item(l)
		if !paired[l] && at.order().unordered && (m.keepsEntry(item, at) || next.ignored && !m.onlyOthersOwn(next)) {
			sent = append(sent, m.copy(item, next))
		}
	}
	if at.shape.is(replacedWhole) && len(sent) > 0 {
		if m.entries == nil {
			m.entries = map[string]bool{}
		}
		for _, item := range sent[:desired] {
			m.entries[entryHash(item, at)] = true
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
		return m.ours.claim(list)&owned == 0
	}
	return !strings.Contains(m.lastSent, entryHash(item, list))
}

func entryHash(item any, list place) string {
	sum := sha256.Sum256([]byte(keyOf(item, place{shape: list.shape.each}, list.shape.keys)))
	return hex.EncodeToString(sum[:4])
}

// onlyOthersOwn reports whether the live value at a place stays if an apply leaves it out.
func (m *merger) onlyOthersOwn(at place) bool {
	return m.others.claim(at)&(owned|partlyOwned) != 0 && m.ours.claim(at)&(owned|partlyOwned) == 0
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
