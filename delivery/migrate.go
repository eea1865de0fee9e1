package delivery

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delay"
)

// Under format 1, each object had one annotation, GROUP/change, with the revision and attempt
// of the whole set. A lone target's revision was a hash of all its objects, and its attempt 0.
const annotationChange = "change"

// migrated returns the stored state in format 2. If its change is still the one to deliver,
// that carries on, and the Jobs that it has seen succeed do not run again.
func (in *inputs) migrated() State {
	state := in.stored
	assessed := &state.Assessment
	if assessed.Revision == "" {
		return state
	}
	all, errs := in.prepare()
	switch {
	case len(errs) > 0:
		return state // The step ends when it prepares them.
	case !in.lone():
		if assessed.Revision != in.Assignment.Revision {
			return state
		}
	case assessed.Revision != in.wholeRevision():
		assessed.LastGood.Revision = ""
		return state
	default:
		// The old revisions are hashes of the values of Secrets too.
		assessed.Revision, assessed.LastGood.Revision = revisionOf(all), ""
		if state.Drift.Revision != "" {
			state.Drift.Revision = assessed.Revision + "/0"
		}
	}
	for _, d := range all {
		if is(d.ref, "Job") && !d.isHook() && assessed.Verdict == assessment.Effective {
			run := newRun(d)
			run.Outcome, state.Jobs = JobSucceeded, slices.Clip(state.Jobs)
			state.Jobs = append(state.Jobs, run)
		}
	}
	return state
}

// wholeRevision returns the revision that a lone target has in format 1.
func (in *inputs) wholeRevision() string {
	sources := slices.Clone(in.sources)
	slices.SortFunc(sources, func(a, b source) int {
		coarse := func(s source) rank {
			if r := rankOf(s.ref); r != rankWorkload && r != rankCustom {
				return r
			}
			return rankConnection
		}
		return cmp.Or(cmp.Compare(coarse(a), coarse(b)), cmp.Compare(a.identity, b.identity))
	})
	var objects []*unstructured.Unstructured
	for _, s := range sources {
		obj, _ := copyObject(s.original) // They have been prepared.
		objects = append(objects, obj)
	}
	data, _ := json.Marshal(objects) // They came from JSON.
	return digest(data)
}

// hasOldMark reports whether an object with no digest is from the change all the same.
func (in *inputs) hasOldMark(live *unstructured.Unstructured, change Assignment) bool {
	mark := annotationOf(live, in.qualified(annotationChange))
	if in.lone() {
		return mark != "" && change.Attempt == 0 && in.stored.Assessment.Evidence == delay.Landed
	}
	return mark == nameOf(change)
}

// nameOf returns the revision and the attempt of a change, such as "v2/3".
func nameOf(a Assignment) string { return a.Revision + "/" + strconv.Itoa(int(a.Attempt)) }
