package diff

import (
	"bytes"
	endian "encoding/binary"
	"math"
	"slices"
	"strings"
)

// The encoding in this file is version 1 of the fingerprint, which users have
// stored: it must never change. Fingerprint gives it places without shapes, so
// that it does not depend on what the package knows about built-in kinds.
//
// Each value starts with a tag, and has a length or an end mark. No encoding
// is therefore the start of another, whatever its strings hold.
const (
	tagNull    = '0'
	tagFalse   = 'f'
	tagTrue    = 't'
	tagInteger = 'i' // then a varint
	tagFloat   = 'r' // then eight bytes, big-endian
	tagDecimal = 'd' // then a length and text
	tagString  = 's' // then a length and text
	tagList    = '[' // then items and tagEnd
	tagMap     = '{' // then keys and values, sorted by key, and tagEnd
	tagEnd     = '.'
)

type encoder struct {
	reader
	buf []byte
	// keepNulls makes a null field differ from an absent one.
	keepNulls bool
	// sawSecret says that something of an embedded Secret has been encoded.
	sawSecret bool
	// namesPaths makes an error name the whole path of its value. That takes half as long again.
	namesPaths bool
}

// encode returns a text that equal values have in common. What has no JSON form counts as null.
func encode(v any, at place) string {
	var e encoder
	e.value(v, at)
	return string(e.buf)
}

func sameValue(a, b any) bool { return encode(a, place{}) == encode(b, place{}) }

func (e *encoder) text(tag byte, s string) {
	e.buf = endian.AppendUvarint(append(e.buf, tag), uint64(len(s)))
	e.buf = append(e.buf, s...)
}

func (e *encoder) value(v any, at place) {
	if v = e.plain(v, at); at.quantity {
		v = quantityValue(v, false)
	}
	switch x := v.(type) {
	case string:
		if at.duration {
			x = canonicalDuration(x)
		}
		e.text(tagString, x)
	case int64:
		e.buf = endian.AppendVarint(append(e.buf, tagInteger), x)
	case float64:
		e.buf = endian.BigEndian.AppendUint64(append(e.buf, tagFloat), math.Float64bits(x))
	case decimal:
		e.text(tagDecimal, string(x))
	case bool:
		if x {
			e.buf = append(e.buf, tagTrue)
		} else {
			e.buf = append(e.buf, tagFalse)
		}
	case []any:
		e.list(x, at)
	case map[string]any:
		e.fields(x, at)
	default:
		e.buf = append(e.buf, tagNull)
	}
}

// inside returns one place for all the parts of a map or a list, and whether that will do.
// It will if nothing is known about any of them.
func (e *encoder) inside(at place) (_ place, alike bool) {
	at.depth++
	return at, len(at.patterns) == 0 && at.shape == nil && !e.namesPaths
}

func (e *encoder) list(items []any, at place) {
	e.buf = append(e.buf, tagList)
	start, unordered := len(e.buf), at.declaredList() != nil
	var encoded [][]byte
	next, alike := e.inside(at)
	for i, item := range items {
		if !alike {
			next = at.item(i)
		}
		from := len(e.buf)
		if !next.ignored {
			e.value(item, next)
		}
		if unordered {
			encoded = append(encoded, e.buf[from:])
		}
	}
	slices.SortFunc(encoded, bytes.Compare)
	copy(e.buf[start:], bytes.Join(encoded, nil))
	e.buf = append(e.buf, tagEnd)
}

// fields encodes a map, without the keys in omit.
func (e *encoder) fields(m map[string]any, at place, omit ...string) {
	e.buf = append(e.buf, tagMap)
	type entry struct {
		key   string
		value any
	}
	entries := make([]entry, 0, 16) // Most maps fit on the stack.
	for key, value := range m {
		entries = append(entries, entry{key, value})
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	next, alike := e.inside(at)
	for _, f := range entries {
		if slices.Contains(omit, f.key) {
			continue
		}
		start := len(e.buf)
		e.text(tagString, f.key)
		if s, ok := f.value.(string); ok && alike {
			e.text(tagString, s)
			continue
		}
		if !alike {
			next = at.field(f.key)
		}
		from := len(e.buf)
		if !next.ignored {
			e.value(f.value, next)
		}
		if next.ignored || e.countsAsAbsent(e.buf[from:], next) {
			e.buf = e.buf[:start]
		} else if f.key == "data" || f.key == "stringData" || f.key == "items" {
			e.sawSecret = e.sawSecret || embedsSecret(m)
		}
	}
	e.buf = append(e.buf, tagEnd)
}

// countsAsAbsent reports whether an encoded field is to be left out, as if it were
// absent. An empty map is kept, because "emptyDir: {}" means something, unless it
// may be there only to hold something that is ignored.
func (e *encoder) countsAsAbsent(encoded []byte, at place) bool {
	switch encoded[0] {
	case tagNull:
		return !e.keepNulls
	case tagList:
		return encoded[1] == tagEnd && !at.exact
	case tagMap:
		return encoded[1] == tagEnd && at.ignoresBelow
	}
	return false
}
