package delivery

import (
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/settle/settle/drift/prune"
)

// mostWithheld is how many objects [Course.Withheld] lists.
const mostWithheld = 200

// preflight is the outcome of the dry runs that come before a change's writes.
type preflight struct {
	// blocked says that the server has refused an object, so the change writes nothing.
	blocked bool
	// withheld is [Course.Withheld].
	withheld []string
	triedAll bool
}

// admits reports whether a pending object may be written. One that has been deleted since the
// change was first held back is no part of it, and is put back.
func (f *facts) admits(it *item) bool {
	withheld := f.preflight.withheld
	deleted := it.live == nil && !it.isHook() && len(withheld) > 0 && !includes(withheld, it.ref)
	return deleted || !f.preflight.blocked && f.gate.admits(it)
}

// runPreflight asks for the dry runs that are due, and adds their outcomes to the failures. All
// the objects are tried when a change begins, and those of a later phase again at its turn.
func (f *facts) runPreflight() (p preflight, err error) {
	blocks := func(it *item) bool { return it.pending && f.failures.of(it.ref).Blocks }
	if f.mayPreflight() {
		// What was refused goes first, so that a change that stays blocked costs little.
		if err := f.try(blocks, 1); err != nil {
			return p, err
		}
		// A change that is held before its first hook is tried whole when it goes on, and until then only if a part is to be written.
		held := f.hold.rest || f.any(func(it *item) bool { return it.phase.stage == stagePre && f.hold.stops(it) })
		waits := held && !f.any(func(it *item) bool { return it.pending && it.obstacle == nil && f.gate.admits(it) && !f.hold.stops(it) })
		if !f.any(blocks) && (!waits || f.previews) {
			// The write of a single object is its own test.
			least := map[bool]int{false: 2, true: 1}[f.previews]
			if err := f.try(func(it *item) bool { return !f.course.Tried || f.gate.admits(it) }, least); err != nil {
				return p, err
			}
			p.triedAll = !held && !f.any(func(it *item) bool {
				return it.pending && (f.reads[it.ref].Err != nil || it.lacksContainer() && f.gate.admits(it.awaits) && f.problemWith(it.awaits) == nil)
			})
		}
	}
	if p.blocked = f.any(blocks); !p.blocked && f.gate.blocker == nil {
		return p, nil
	}
	for _, it := range f.items {
		if it.pending && (f.course.Withheld == nil || includes(f.course.Withheld, it.ref)) {
			p.withheld = append(p.withheld, shortIDOf(it.ref))
		}
	}
	if len(p.withheld) > mostWithheld {
		p.withheld = nil
	}
	return p, nil
}

// mayPreflight reports whether a change is about to be written. A GitOps tool makes its own dry runs.
func (f *facts) mayPreflight() bool {
	writes := f.mayApply() && !f.change.Halted && !f.turn.changed && !f.tearsDown() &&
		(!f.assessing() || f.standingOf(f.stored.Assessment).landing)
	return f.HasDryRuns && !f.Propagation.GitOps && (writes || f.previews)
}

func (it *item) lacksContainer() bool {
	return it.awaits != nil && rankOf(it.awaits.ref) == rankContainer
}

// try makes the dry runs of the pending objects that pass a test, if there are enough of them.
func (f *facts) try(test func(*item) bool, least int) error {
	var due []*item
	for _, it := range f.items {
		if it.pending && it.obstacle == nil && !it.lacksContainer() && !it.leaving() && len(f.results[it.ref]) == 0 && f.mayWrite(it) && test(it) {
			due = append(due, it)
		}
	}
	// An object that is replaced is deleted first, so its write comes too late to be a test.
	if len(due) < least && !slices.ContainsFunc(due, func(it *item) bool { return it.replacement.allowed }) {
		return nil
	}
	var needs Needs
	for _, it := range due {
		write := f.trialOf(it)
		result, answered := f.dryRuns[write.key()]
		switch {
		case write.Verb == "":
		case !answered:
			needs.DryRuns = append(needs.DryRuns, write)
		case f.passes(it, result):
			delete(f.failures, shortIDOf(it.ref))
		default:
			was := f.failures[shortIDOf(it.ref)]
			failure := f.failed(was, it, Result{Verb: VerbApply, Err: result.Err})
			// Once its write has been refused, the rest has gone ahead without it.
			failure.Blocks = failure.Refused && (was.Blocks || !was.Refused)
			f.failures[shortIDOf(it.ref)] = failure
		}
	}
	return needs.orNil()
}

// trialOf returns the dry run that shows whether an object's write will work.
func (f *facts) trialOf(it *item) Write {
	switch {
	case it.replacement.allowed:
		return f.dryRunOf(it, VerbCreate)
	case !it.clearing.IsZero():
		return Write{Ref: it.ref, Verb: VerbPatch, DryRun: true, Patch: it.clearing}
	}
	return f.dryRunOf(it, VerbApply)
}

// dryRunOf has no verb if the object cannot be sent, which its write then reports.
func (f *facts) dryRunOf(it *item, verb Verb) Write {
	sent, p := f.toSend(it)
	if p != nil {
		return Write{}
	}
	sent.SetResourceVersion("")
	sent.SetUID("")
	return Write{Ref: it.ref, Verb: verb, DryRun: true, Object: sent}
}

// passes reports whether a dry run gives no reason to hold an object back.
func (f *facts) passes(it *item, result Result) bool {
	// A patch also fails, with no causes, if its object has just changed.
	overtaken := apierrors.IsConflict(result.Err) || result.Verb == VerbPatch && apierrors.IsInvalid(result.Err) && len(causesOf(result.Err)) == 0
	return result.Err == nil || overtaken || result.Verb == VerbCreate && couldBeMade(result.Err) || f.changeMayCure(it, result.Err)
}

// changeMayCure reports whether a dry run may have failed only because the rest of the change has
// yet to be written, or the old objects to be pruned. The object is then tried at its turn.
func (f *facts) changeMayCure(it *item, err error) bool {
	status, answered := statusOf(err)
	others := func(test func(*item) bool) bool {
		return f.any(func(other *item) bool { return other != it && other.pending && test(other) })
	}
	byAdmission := strings.Contains(status.Message, "webhook") || strings.Contains(status.Message, "denied")
	switch {
	case !answered || len(causesOf(err)) > 0 && !byAdmission:
		// Another Service may have to give up a port or an address.
		return strings.Contains(status.Message, " already ") && (f.drops(func(ref prune.Ref) bool { return ref.Kind == it.ref.Kind }) ||
			others(func(other *item) bool { return other.ref.Kind == it.ref.Kind && other.live != nil }))
	case !byAdmission && !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err):
		return false
	}
	// A webhook may be served by one of the workloads.
	hasWebhook := byAdmission && f.any(func(other *item) bool { return rankOf(other.ref) == rankWebhook })
	return f.drops(isRule) || others(func(other *item) bool {
		earlier := other.phase.compare(it.phase) < 0 || rankOf(other.ref) < rankOf(it.ref)
		grants := isGrant(other.ref) || is(other.ref, "Namespace")
		return isRule(other.ref) || grants || earlier && other.live == nil || hasWebhook && rankOf(other.ref) == rankWorkload
	})
}

// drops reports whether the inventory lists an object that passes a test, and that is no longer desired.
func (f *facts) drops(test func(prune.Ref) bool) bool {
	return slices.ContainsFunc(f.stored.Prune.Inventory, func(entry prune.Entry) bool { return test(entry.Ref) && !f.desires(entry.Ref) })
}
