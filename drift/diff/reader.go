package diff

import (
	"encoding/json"
	"fmt"
)

// maxDepth is how deep an object may be nested.
const maxDepth = 1000

var errTooDeep = fmt.Errorf("the object is nested more than %d deep; flatten it, or check whether it contains itself", maxDepth)

// reader gives a walk the values of an object, and keeps the error of one that is bad. Past the
// depth limit it gives only nil, since an object that contains itself would be walked for ever.
type reader struct {
	err     error
	tooDeep bool
}

// fail notes an error. It picks among several by their text, so that the order of a map does
// not decide which one a caller sees.
func (r *reader) fail(err error) {
	if r.err == nil || !r.tooDeep && err.Error() < r.err.Error() {
		r.err = err
	}
}

// plain returns the plain form of the value at a place, or nil if there is none.
func (r *reader) plain(v any, at place) any {
	v, err := plain(v)
	if err != nil {
		r.fail(at.problem(err.Error()))
	}
	if at.depth >= maxDepth && isContainer(v) {
		r.err, r.tooDeep = errTooDeep, true
	}
	if r.tooDeep {
		return nil
	}
	return v
}

// copy returns a copy of v that shares no memory with it, and that encoding/json
// writes with every digit.
func (r *reader) copy(v any, at place) any {
	switch x := r.plain(v, at).(type) {
	case decimal:
		return json.Number(x)
	case []any:
		list := make([]any, len(x))
		for i, item := range x {
			list[i] = r.copy(item, at.item(i))
		}
		return list
	case map[string]any:
		m := make(map[string]any, len(x))
		for key, value := range x {
			m[key] = r.copy(value, at.field(key))
		}
		return m
	default:
		return x
	}
}
