package consistency

import "k8s.io/apimachinery/pkg/util/resourceversion"

// version is a well-formed resource version, or empty for none. Checking the
// form once, on the way in, lets comparisons be cheap and unable to fail.
type version string

func parseVersion(s string) version {
	if _, err := resourceversion.CompareResourceVersion(s, "1"); err != nil {
		return ""
	}
	return version(s)
}

// before reports whether v is older than other. The empty version is older than
// all others.
func (v version) before(other version) bool {
	if len(v) != len(other) {
		return len(v) < len(other)
	}
	return v < other
}

// raise moves v up to other, and never down.
func (v *version) raise(other version) {
	if v.before(other) {
		*v = other
	}
}
