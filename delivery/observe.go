package delivery

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/delay"
	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/marks"
	"github.com/settle/settle/internal/object"
)

// facts are what a step finds to be so. Nothing changes them once observe has returned.
type facts struct {
	*inputs
	reach
	// change is the snapshot's assignment, or one made from the objects.
	change Assignment
	// serial is [State.Serial], and newer the highest one that an object has and the state does not know.
	serial, newer int32
	// content is a hash of the desired objects; see revisionOf.
	content    string
	turn       turnFacts
	course     Course
	recovering recovering
	// inherited has the runs that a new state takes over from one that was lost.
	inherited []JobRun
	// items has one for each desired object, or none if the cluster does not answer.
	items []*item
	// failures has the writes that have failed, with those of this reconcile.
	failures failures
	health   health.Report
	cause    cause
	// gate holds later phases back, and aside does that among the hooks of a failure or a teardown.
	gate, aside gate
	hold        hold
	preflight   preflight
}

// item is all that is known of one desired object.
type item struct {
	desired
	// live is nil if the object is absent, or could not be read.
	live *unstructured.Unstructured
	holding
	// obstacle says why the object cannot be written, if it cannot.
	obstacle *problem
	// disputed says that the obstacle is a question to a person about a kept key. That is no failure, however long it waits.
	disputed bool
	// awaits is the Namespace, the CRD or the configuration that must be in place first, if any.
	awaits *item
	phase  phase
	job    jobFacts
	// health is worked out only if there are phases, or if something is not healthy.
	health  health.Result
	arrival arrival

	// current says that the live object was written from the desired content.
	current bool
	// changes are how it differs from that content now.
	changes []diff.Change
	// rewritten is set in their place if they are the server's own doing.
	rewritten string
	// pending says that it must be written for the change to land.
	pending bool
	// held says that it is not to be written: it waits for a turn, a mark says so, or it is a hook at rest.
	held bool
	// clearing removes the leftovers for which its apply has just been refused.
	clearing diff.Patch
	// protecting gives an object that is not written the marks against deletion that it was made without.
	protecting diff.Patch
	// closing brings the course mark of a hook up to date, if that hook gets no other write.
	closing     diff.Patch
	replacement replacement
	// ownsClaim and ownsDesired are worked out only if the object may be deleted. Owners may lie between.
	ownsClaim, ownsDesired bool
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

// onHold returns the item as one that counts as current, and is not written.
func (it *item) onHold() *item {
	return &item{desired: it.desired, live: it.live, phase: it.phase, current: true, held: true}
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
	all, errs := in.prepare()
	if len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	f := &facts{inputs: in, reach: reach, content: revisionOf(all), serial: in.stored.Serial, course: in.stored.Course}
	if f.change = f.changeOf(all); f.reachable {
		serials, err := f.serialMarks()
		if err != nil {
			return nil, err
		}
		f.serial, f.newer = f.serialOf(all, serials)
	}
	if f.recovering, err = f.recover(); err != nil || !f.reachable {
		f.health = health.Report{Status: health.Unknown, Message: "the objects cannot be read"}
		return f, err
	}

	f.course, f.inherited = f.courseOf(all)
	if err := f.makeItems(f.withoutOwner(f.withRestarts(all))); err != nil {
		return nil, err
	}
	f.failures, f.hold = f.failuresOf(), f.holdOf()
	if f.health, err = f.judgeHealth(); err != nil {
		return nil, err
	}
	if f.isPhased() {
		if f.aside = f.gateOf(true); !f.hasLanded() && !f.turn.changed {
			f.gate = f.gateOf(false)
		}
	}
	f.preflight, err = f.runPreflight()
	return f, err
}

// makeItems also asks for the dry runs that an adoption or a replacement needs.
func (f *facts) makeItems(all []desired) error {
	for _, d := range all {
		// Each item is made from the earlier ones, among which are its Namespace and its CRD.
		f.items = append(f.items, f.itemOf(d, f.items))
	}
	if f.turn = f.turnOf(all); f.turn.changed {
		f.items = f.holdChanged()
	}
	if f.change.Halted = f.change.Halted || f.turn.staysHalted; f.isPhased() {
		liftNeeds(f.items, f.course.Installed)
	}
	if err := f.markOwners(); err != nil {
		return err
	}
	var needs Needs
	for _, it := range f.items {
		if it.arrival = f.arrivalOf(it); it.job.outdated || f.lastRefusal(it.ref) != nil {
			it.replacement = f.replacementOf(it)
		}
		if it.isHook() && it.job.outdated && it.obstacle == nil && !it.leaving() && !it.replacement.allowed {
			it.obstacle = refuse(it.ref, "cannot make way for its next run, since %s; delete it", f.whyKeep(it))
		}
		it.closing = f.closingOf(it)
		for _, write := range []Write{it.dryRun, it.replacement.dryRun} {
			if write.Verb != "" {
				needs.DryRuns = append(needs.DryRuns, write)
			}
		}
	}
	return needs.orNil()
}

// changeOf numbers the changes of a lone target. Each has a higher attempt than the last.
func (f *facts) changeOf(all []desired) Assignment {
	in, was := f.inputs, f.stored.Assessment
	if in.tearsDown() {
		return Assignment{Revision: cmp.Or(was.Revision, f.content), Attempt: was.Attempt}
	}
	if !in.lone() {
		change := *in.Assignment
		change.InFlight = change.InFlight || in.stored.OwesReport(in.Assignment)
		return change
	}
	change := Assignment{Revision: f.content, Attempt: was.Attempt}
	newSecret := was.Evidence == delay.Landed && in.hasNewSecrets(all)
	if change.Revision != was.Revision || f.reachable && (newSecret || slices.ContainsFunc(in.stored.Jobs, in.retries)) {
		change.Attempt = oneMore(change.Attempt)
	}
	return change
}

func (f *facts) itemOf(d desired, earlier []*item) *item {
	read := f.reads[d.ref]
	it := &item{desired: d, live: read.Object}
	if read.Err != nil {
		it.obstacle = problemOf("read", d.ref, read.Err, d.object)
	}
	it.phase = phaseOf(it, stageMain)
	// The run of a hook is still followed while a person has it left alone.
	leftAlone := isLeftAlone(it.live) && (!d.isHook() || !isRunnable(d.ref))
	if d.neverWritten || leftAlone || it.live != nil && d.createOnly && !d.isHook() {
		return f.untouched(it)
	}
	if it.live != nil {
		it.holding = f.holdingOf(d, it.live)
		it.obstacle = it.refusal
	}
	if it.obstacle == nil {
		it.awaits, it.obstacle = f.awaited(it, earlier)
	}
	sameVersion := it.obstacle == nil && it.live != nil && it.live.GetAPIVersion() == d.ref.APIVersion
	if sameVersion {
		it.changes, it.obstacle = f.changesOf(it)
		digest := annotationOf(it.live, marks.Digest)
		it.current = it.taking == diff.Keeping && (digest == d.digest || digest == "" && f.hasOldMark(it.live, f.change))
		it.current = it.current && !f.lacksOwner(it)
		if it.rewritten = f.rewriteOf(it); it.rewritten != "" {
			it.changes = nil
		}
	}
	switch {
	case d.isHook():
		var in stage
		it.job, in = f.hookFactsOf(it)
		if p := f.disputeOver(it); p != nil {
			it.obstacle, it.disputed = p, true
		}
		// A hook is written for each run, and never healed.
		if it.phase, it.changes = phaseOf(it, in), nil; !it.job.due || it.job.run.Outcome != "" {
			// The read of a hook at rest matters only if it may show what the change is.
			it.current, it.refusal = true, nil
			it.pending = includes(f.course.UnreadSecrets, d.ref) || f.course.Survey.awaits(d.ref)
			if mayBeEdited := f.lone() && f.isUnreadSecret(d); !it.pending && !mayBeEdited {
				it.obstacle = nil
			}
			if it.held = it.taking != diff.Keeping || !f.hasLabels(it.live) || isLeftAlone(it.live); !isRunnable(it.ref) {
				it.protecting = f.protectionOf(it)
			}
			return it
		}
		it.current = in == stageAside
	case is(d.ref, "Job"):
		if it.job = f.jobFactsOf(it, earlier); it.job.gone {
			it.current, it.changes = true, nil
		}
		it.current = it.current && !it.job.outdated
	}
	if sameVersion && it.obstacle == nil && it.taking == diff.Adopting && (!it.job.outdated || !d.isHook()) {
		it.dryRun, it.obstacle = f.tryAdoption(it)
	}

	it.pending = it.phase.stage != stageAside && (!it.current || it.obstacle != nil || f.mustWriteAgain(it))
	if sameVersion && it.obstacle == nil {
		it.clearing = f.clearingOf(it)
	}
	return it
}

func isLeftAlone(live *unstructured.Unstructured) bool {
	return live != nil && marksOf(object.Of(live).Get("metadata")).leftAlone()
}

// untouched returns the item of an object that a mark keeps from being written. If a person has
// put that on a child's live object, the child cannot vouch for a revision that it does not run.
func (f *facts) untouched(it *item) *item {
	untouched := it.onHold()
	untouched.adopted, untouched.protecting = f.wasAdopted(it.ref), f.protectionOf(untouched)
	switch {
	case it.neverWritten:
		untouched.live = nil
	case !f.lone() && !f.hasLanded() && !it.createOnly && !it.isHook() && annotationOf(it.live, marks.Digest) != it.digest:
		untouched.pending, untouched.obstacle = true, &problem{message: it.ref.String() + " is marked to be left alone, so it cannot get the change"}
	case is(it.ref, "Job") && !it.isHook():
		// It keeps its run, so that it is not made again once it has been removed.
		run := newRun(it.desired)
		run.Outcome, run.Message = outcomeOf(it.ref, it.live)
		untouched.job = jobFacts{run: run, all: []JobRun{run}}
	}
	return untouched
}

// mustWriteAgain reports whether a change writes an object that already has its content. A child's
// new attempt undoes what was edited. And where writes go through a GitOps tool, an earlier
// change may still be on its way, so only this change's serial shows that it has been overtaken.
func (f *facts) mustWriteAgain(it *item) bool {
	if f.hasLanded() || it.job.gone || !f.Propagation.GitOps && (f.lone() || len(it.changes) == 0) {
		return false
	}
	return !f.hasWritten(it) && !f.hasOldMark(it.live, f.change)
}

func (f *facts) changesOf(it *item) ([]diff.Change, *problem) {
	objects := it.pair()
	if is(it.ref, "Job") {
		objects.Desired = withoutTTL(it.object)
	}
	result, err := f.differ.Compare(objects)
	if err != nil {
		return nil, refusalOf("compare", it.ref, err)
	}
	return result.Changes, nil
}

// assessing reports whether the stored assessment is about the change that the target was given. A teardown begins no change.
func (f *facts) assessing() bool {
	return f.tearsDown() || f.stored.Assessment.Revision == f.change.Revision && f.stored.Assessment.Attempt == f.change.Attempt
}

// hasLanded reports whether an earlier step saw the change on every object.
func (f *facts) hasLanded() bool {
	return f.assessing() && f.stored.Assessment.Evidence == delay.Landed
}

// driftedPaths returns where the objects differ that pass a test.
func (f *facts) driftedPaths(counts func(*item) bool) (paths []string) {
	for _, it := range f.items {
		if it.drifted() && counts(it) {
			paths = append(paths, it.paths()...)
		}
	}
	return paths
}

// any reports whether some item passes a test.
func (f *facts) any(test func(*item) bool) bool { return slices.ContainsFunc(f.items, test) }

// liveObjects returns those of the desired objects that exist.
func (f *facts) liveObjects() (all []*unstructured.Unstructured) {
	for _, it := range f.items {
		if live := f.reads[it.ref].Object; live != nil {
			all = append(all, live)
		}
	}
	return all
}
