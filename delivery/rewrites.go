package delivery

import (
	"encoding/json"
	"slices"

	"github.com/settle/settle/drift/diff"
)

// mostRewritten is how many objects [State.Rewritten] lists.
const mostRewritten = 1000

// rewriteOf returns an object's entry in [State.Rewritten], if it differs from the desired one
// only as the server itself made it differ. An admission webhook may give an image another
// registry, and a CRD may drop a field. To write the object again would change nothing.
func (f *facts) rewriteOf(it *item) string {
	if !it.current || len(it.changes) == 0 {
		return ""
	}
	facts := []any{identityOf(it.ref), it.digest, it.changes}
	if is(it.ref, "Secret") || slices.ContainsFunc(it.changes, func(c diff.Change) bool { return c.Redacted }) {
		// Its values go into no hash, so the entry holds only until the object is next written.
		facts = []any{it.live.GetUID(), it.live.GetResourceVersion(), f.serial}
	}
	data, _ := json.Marshal(facts) // They are strings.
	entry := digest(data)
	if slices.Contains(f.stored.Rewritten, entry) || f.isAnswer(it) {
		return entry
	}
	return ""
}

// isAnswer reports whether the live object is the server's answer to our last word on it. What
// another writer has added outlasts an apply, so a patch must have tried to remove that.
func (f *facts) isAnswer(it *item) bool {
	results := f.results[it.ref]
	if len(results) == 0 {
		return false
	}
	last := results[len(results)-1]
	patched := slices.ContainsFunc(results, func(r Result) bool { return r.Verb == VerbPatch && r.Err == nil })
	return last.Verb == VerbApply && last.Object != nil && last.Object.GetResourceVersion() == it.live.GetResourceVersion() &&
		(patched && f.hasLanded() || !slices.ContainsFunc(it.changes, func(c diff.Change) bool { return c.Op == diff.Remove }))
}

func (f *facts) rewritten() (entries []string) {
	if f.turn.changed || f.any(func(it *item) bool { return it.obstacle != nil }) {
		entries = slices.Clone(f.stored.Rewritten) // Some of them could not be checked.
	}
	for _, it := range f.items {
		if entry := it.rewritten; entry != "" && len(entries) < mostRewritten && !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	return entries
}
