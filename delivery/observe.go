package delivery

import (
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/delay"
	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/marks"
)

// facts are what a step finds to be so. Nothing changes them once observe has returned.
type facts struct {
	*inputs
	reach
	// change is the snapshot's assignment, or one made from the objects.
	change Assignment
	// serial is [State.Serial], and newer the highest one that an object has and the state does not know.
	serial, newer int32
	turn          turnFacts
	// items has one for each desired object, or none if the cluster does not answer.
	items []item
	// failures has the writes that have failed, with those of this reconcile.
	failures failures
	health   health.Report
}

// item is all that is known of one desired object.
type item struct {
	desired
	// live is nil if the object is absent, or could not be read.
	live *unstructured.Unstructured
	holding
	// obstacle says why the object cannot be written, if it cannot.
	obstacle *problem
	// awaits is the CRD that must be established first, if any.
	awaits *item
	job    jobFacts

	// current says that the live object was written from the desired content.
	current bool
	// changes are how it differs from that content now.
	changes []diff.Change
	// pending says that it must be written for the change to land.
	pending bool
	// held says that it has changed with no new assignment, and so waits for a turn.
	held bool
	// clearing removes the leftovers for which its apply has just been refused.
	clearing diff.Patch
}

// drifted reports whether the object is seen not to be as desired.
func (it *item) drifted() bool { return it.obstacle == nil && (!it.current || len(it.changes) > 0) }

// paths says where a drifted object differs.
func (it *item) paths() []string {
	name := it.ref.Kind + "/" + it.ref.Name
	if len(it.changes) == 0 {
		return []string{name}
	}
	paths := diff.Result{Changes: it.changes}.Paths()
	for i, path := range paths {
		paths[i] = name + path
	}
	return paths
}

func (it *item) pair() diff.Objects {
	if it.live == nil {
		return diff.Objects{Desired: it.object}
	}
	return diff.Objects{Desired: it.object, Live: it.live}
}

// observe gathers the facts.
func observe(in *inputs) (*facts, error) {
	reach, err := reachOf(in)
	if err != nil {
		return nil, err
	}
	all, errs := prepare(in.sources, in.Labels)
	if len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	f := &facts{inputs: in, reach: reach, change: in.changeOf(all, reach.reachable), serial: in.stored.Serial}
	if !f.reachable {
		f.health = health.Report{Status: health.Unknown, Message: "the cluster does not answer"}
		return f, nil
	}

	f.serial, f.newer = f.serialOf()
	f.items = make([]item, len(all))
	for i, d := range all {
		// Each item is made from the earlier ones, among which are its Namespace and its CRD.
		f.items[i] = f.itemOf(d, f.items[:i])
	}
	if f.turn = f.turnOf(all); f.turn.changed {
		f.items = f.holdChanged()
	}
	f.change.Halted = f.change.Halted || f.turn.staysHalted
	var needs Needs
	for i := range f.items {
		if f.items[i].dryRun != nil {
			needs.DryRuns = append(needs.DryRuns, f.items[i].dryRun)
		}
	}
	if err := needs.orNil(); err != nil {
		return nil, err
	}
	f.failures = f.failuresOf()
	f.health, err = f.judgeHealth()
	return f, err
}

// changeOf numbers the changes of a lone target. Each has a higher attempt than the last.
func (in *inputs) changeOf(all []desired, reachable bool) Assignment {
	if !in.lone() {
		change := *in.Assignment
		change.InFlight = change.InFlight || in.stored.OwesReport(in.Assignment)
		return change
	}
	was := in.stored.Assessment
	change := Assignment{Revision: revisionOf(all), Attempt: was.Attempt}
	newSecret := was.Evidence == delay.Landed && slices.ContainsFunc(all, in.isNewSecret)
	if change.Revision != was.Revision || reachable && (newSecret || slices.ContainsFunc(in.stored.Jobs, in.retries)) {
		change.Attempt = oneMore(change.Attempt)
	}
	return change
}

// isNewSecret reports whether a Secret was last written from other content. A revision does not
// show its values, but the digest on it does.
func (in *inputs) isNewSecret(d desired) bool {
	if !is(d.ref, "Secret") {
		return false
	}
	live := in.reads[d.ref].Object
	return in.hasLabels(live) && annotationOf(live, marks.Digest) != "" && annotationOf(live, marks.Digest) != d.digest
}

func (f *facts) itemOf(d desired, earlier []item) item {
	read := f.reads[d.ref]
	it := item{desired: d, live: read.Object}
	if read.Err != nil {
		if it.live = nil; !apierrors.IsNotFound(read.Err) {
			it.obstacle = problemOf("read", d.ref, read.Err, d.object)
		}
	}
	if it.live != nil {
		it.holding = f.holdingOf(d, it.live)
		it.obstacle = it.refusal
	}
	if it.obstacle == nil {
		it.awaits, it.obstacle = awaited(&it, earlier)
	}
	sameVersion := it.obstacle == nil && it.live != nil && it.live.GetAPIVersion() == d.ref.APIVersion
	if sameVersion {
		it.changes, it.obstacle = f.changesOf(&it)
		digest := annotationOf(it.live, marks.Digest)
		it.current = it.taking == diff.Keeping && (digest == d.digest || digest == "" && f.hasOldMark(it.live, f.change))
	}
	if is(d.ref, "Job") {
		it.job = f.jobFactsOf(&it, earlier)
		if it.job.gone {
			it.current, it.changes = true, nil
		}
		it.current = it.current && !it.job.outdated
	}
	if sameVersion && it.obstacle == nil && it.taking == diff.Adopting {
		it.dryRun, it.obstacle = f.tryAdoption(&it)
	}

	it.pending = !it.current || it.obstacle != nil || f.mustWriteAgain(&it)
	if sameVersion && it.obstacle == nil {
		it.clearing = f.clearingOf(&it)
	}
	return it
}

// mustWriteAgain reports whether a change writes an object that already has its content. A child's
// new attempt undoes what was edited. And where writes go through a GitOps tool, an earlier
// change may still be on its way, so only this change's serial shows that it has been overtaken.
func (f *facts) mustWriteAgain(it *item) bool {
	if f.hasLanded() || it.job.gone || !f.Propagation.GitOps && (f.lone() || len(it.changes) == 0) {
		return false
	}
	return !strings.HasPrefix(annotationOf(it.live, marks.Serial), strconv.Itoa(int(f.serial))+"/") && !f.hasOldMark(it.live, f.change)
}

func (f *facts) changesOf(it *item) ([]diff.Change, *problem) {
	objects := it.pair()
	if is(it.ref, "Job") {
		objects.Desired = withoutTTL(it.object)
	}
	result, err := f.differ.Compare(objects)
	if err != nil {
		return nil, &problem{refused: true, message: "compare " + it.ref.String() + ": " + err.Error()}
	}
	return result.Changes, nil
}

// assessing reports whether the stored assessment is about the change that the target was given.
func (f *facts) assessing() bool {
	return f.stored.Assessment.Revision == f.change.Revision && f.stored.Assessment.Attempt == f.change.Attempt
}

// hasLanded reports whether an earlier step saw the change on every object.
func (f *facts) hasLanded() bool {
	return f.assessing() && f.stored.Assessment.Evidence == delay.Landed
}

// driftedPaths returns where the objects differ that pass a test.
func (f *facts) driftedPaths(counts func(*item) bool) (paths []string) {
	for i := range f.items {
		if it := &f.items[i]; it.drifted() && counts(it) {
			paths = append(paths, it.paths()...)
		}
	}
	return paths
}

// any reports whether some item passes a test.
func (f *facts) any(test func(*item) bool) bool {
	for i := range f.items {
		if test(&f.items[i]) {
			return true
		}
	}
	return false
}

// wasAdopted reports whether the inventory remembers an object as adopted.
func (in *inputs) wasAdopted(ref prune.Ref) bool {
	return len(in.adopted) > 0 && in.adopted.Has(identityOf(ref))
}
