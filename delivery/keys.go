package delivery

import (
	"maps"
	"slices"
	"strings"

	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/internal/marks"
	"github.com/settle/settle/internal/object"
	"github.com/settle/settle/internal/text"
)

// A chart may draw a key in a Secret that is a hook, and mark that to be kept. The data
// that an earlier owner has left may need the old key, so a new owner never replaces it unasked.

// isKeptKey reports whether an object is such a Secret. It is none in the unfinished install that wrote it, if we go on with that.
func (f *facts) isKeptKey(it *item) bool {
	c := &f.course
	goesOn := (c.Restored || c.Resumed) && c.Occasion == Install && c.OwesPostInstall && !f.tearsDown() && c.hasSlot(annotationOf(it.live, marks.Run))
	return is(it.ref, "Secret") && (it.runsOn(Install) || it.runsOn(Upgrade)) && f.isFromEarlierOwner(it.live) && f.isToBeKept(it) && !goesOn
}

// disputeOver asks a person about a kept key that is due, and would lose a value. To pass over that
// write would be no safer, since the new value may be the address of another database.
func (f *facts) disputeOver(it *item) *problem {
	if !it.job.due || it.obstacle != nil || !f.isKeptKey(it) {
		return nil
	}
	replaced := slices.DeleteFunc(slices.Clone(it.changes), func(c diff.Change) bool { return c.Op == diff.Add || !strings.HasPrefix(c.Path, "/data") })
	paths := append(diff.Result{Changes: replaced}.Paths(), f.droppedValues(it)...)
	if len(paths) == 0 {
		return nil
	}
	return refuse(it.ref, "is kept from an earlier owner, and differs at %s; to have the new values, delete it; to keep the old ones, annotate it with %s=disabled",
		text.List(paths, len(paths)), fluxReconcile)
}

// droppedValues returns the paths that an apply would remove from a Secret: those that we wrote, and no longer desire.
func (f *facts) droppedValues(it *item) (paths []string) {
	data, _ := it.live.Object["data"].(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(data)) {
		ours := f.Manager == ""
		for entry := range object.Of(it.live).Get("metadata", "managedFields").Items() {
			ours = ours || entry.Get("manager").Str() == f.Manager && entry.Get("fieldsV1", "f:data", "f:"+key).Exists()
		}
		if ours && !object.Of(it.object).Get("data", key).Exists() {
			paths = append(paths, "/data/"+key)
		}
	}
	return paths
}
