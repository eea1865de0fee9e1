package diff

import "time"

// equivalent reports whether a live value is a desired scalar, in any form.
func equivalent(desired, live any, at place) bool {
	return desired == live || isZero(desired) && live == at.shape.impliedValue() || canonical(desired, at) == canonical(live, at)
}

// canonicalJSON is the canonical form of a string that holds a JSON document.
type canonicalJSON string

// canonical returns the one form that all the ways to write a plain value at a
// place have in common.
func canonical(v any, at place) any {
	if at.quantity {
		return quantityValue(v, at.shape.is(milli))
	}
	s, isText := v.(string)
	switch {
	case !isText:
	case at.duration:
		return canonicalDuration(s)
	case at.shape.is(binary):
		return canonicalBase64(s)
	case at.shape.is(timestamp):
		if t, err := time.ParseInLocation(time.RFC3339, s, time.UTC); err == nil {
			if at.shape.is(wholeSeconds) {
				t = t.Truncate(time.Second)
			}
			return t.UTC().Format(time.RFC3339Nano)
		}
	case !at.exact:
		if document, ok := canonicalDocument(s); ok {
			return canonicalJSON(document)
		}
	}
	return v
}

// canonicalDuration writes a duration as Go does. Other text stays as it is.
func canonicalDuration(s string) string {
	if d, err := time.ParseDuration(s); err == nil {
		return d.String()
	}
	return s
}
