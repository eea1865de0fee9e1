package diff

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/settle/settle/internal/text"
)

// place is one position in an object, and all that is known about it: its shape, if the
// kind is built in, and the nodes of the patterns that match its path.
type place struct {
	path     *step
	depth    int
	shape    *shape
	patterns []*pattern
	effects
	// secret says that the place is in a Secret, which may be inside another object.
	secret bool
}

// step is the last segment of a path. The path of the whole object is nil.
type step struct {
	parent *step
	key    string
	// index is the key as a number, if the step is into a list.
	index int
}

// pastEnd is the index of an item that the live list does not have.
const pastEnd = -1

// field steps into a map.
func (at place) field(key string) place { return at.follow(key, 0, at.shape.child(key)) }

// item steps into a list.
func (at place) item(index int) place {
	if index == pastEnd {
		return at.follow("-", index, at.shape.items())
	}
	return at.follow(strconv.Itoa(index), index, at.shape.items())
}

func (at place) follow(key string, index int, s *shape) place {
	next := place{path: &step{at.path, key, index}, depth: at.depth + 1, shape: s, secret: at.secret}
	next.effects = effects{ignored: s == skipped, exact: at.exact, quantity: s.is(quantity)}
	for _, parent := range at.patterns {
		if p := parent.literal[key]; p != nil {
			next.patterns = append(next.patterns, p)
		}
		for prefix, p := range parent.prefixed {
			if strings.HasPrefix(key, prefix) {
				next.patterns = append(next.patterns, p)
			}
		}
	}
	for _, p := range next.patterns {
		next.add(p.effects)
	}
	return next
}

// declaredList returns the last List of the policy that names this place, if any.
func (at place) declaredList() (last *pattern) {
	for _, p := range at.patterns {
		if p.listRank > 0 && (last == nil || p.listRank > last.listRank) {
			last = p
		}
	}
	return last
}

// problem returns an error about the value at the place.
func (at place) problem(message string) error {
	return fmt.Errorf("%q %s", text.Message(at.path.pointer()), message)
}

func (s *step) pointer() string {
	var segments []string
	for ; s != nil; s = s.parent {
		segments = append(segments, "/"+escape(s.key))
	}
	slices.Reverse(segments)
	return strings.Join(segments, "")
}
