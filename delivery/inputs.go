package delivery

import (
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/input"
	"github.com/settle/settle/internal/keyhash"
	"github.com/settle/settle/internal/times"
)

// inputs are all that one step is given. Nothing changes them.
type inputs struct {
	*Engine
	Snapshot
	now time.Time
	// stored has the step's header, and is in the newest format.
	stored State
	// sources are the snapshot's objects, in the order in which to apply them.
	sources []source
	// hasWorkload says that one of those, other than a hook, is a workload or a custom resource.
	hasWorkload bool
	// listed has the entries of the stored inventory, by their identities.
	listed map[string]prune.Entry
	// kept has the identities of the desired objects that a teardown is to leave.
	kept map[string]bool
	// reads have at most one of Object and Err, and neither for an object that does not exist.
	reads   map[prune.Ref]Read
	results map[prune.Ref][]Result
	dryRuns map[call]Result
	// serialSuffix ends the serials that this owner puts on its objects. It is a hash of the UID.
	serialSuffix string
	// previews says that nothing will be written.
	previews bool
}

// accept checks what is quick to check. The content of the objects is looked at only once
// they have been read, since the first step of a reconcile just asks for those reads.
func (e *Engine) accept(state State, snapshot Snapshot) (*inputs, error) {
	if e == nil || e.clock == nil {
		return nil, input.NotMade("New")
	}
	header, err := input.Claim(state.header(), snapshot.Owner, formatVersion)
	if err != nil {
		return nil, err
	}
	if err := snapshot.validate(); err != nil {
		return nil, err
	}
	sources, errs := sourcesOf(snapshot.Objects, field.NewPath("snapshot", "objects"))
	if len(errs) > 0 && !snapshot.tearsDown() {
		return nil, errs.ToAggregate()
	}
	in := &inputs{
		Engine: e, Snapshot: snapshot, now: e.clock.Now().UTC(), stored: state, sources: sources, listed: map[string]prune.Entry{},
		reads: make(map[prune.Ref]Read, len(snapshot.Reads.Objects)), results: map[prune.Ref][]Result{}, dryRuns: map[call]Result{},
		serialSuffix: "/" + digest([]byte(snapshot.Owner))[:8],
	}
	for _, entry := range state.Prune.Inventory {
		in.listed[identityOf(entry.Ref)] = entry
	}
	// An object that is never written matters only if it once was.
	in.sources = slices.DeleteFunc(in.sources, func(s source) bool { return s.neverWritten && !in.lists(s.ref) })
	in.hasWorkload = slices.ContainsFunc(in.sources, func(s source) bool { return !s.isHook() && !s.neverWritten && rankOf(s.ref) >= rankWorkload })
	if state.Version < formatVersion {
		in.stored = in.migrated()
	}
	for _, read := range snapshot.Reads.Objects {
		if read.Err != nil {
			read.Object = nil
		}
		if apierrors.IsNotFound(read.Err) {
			read.Err = nil
		}
		in.reads[read.Ref] = read
	}
	for _, result := range snapshot.Results {
		in.results[result.Ref] = append(in.results[result.Ref], result)
	}
	for _, result := range snapshot.Reads.DryRuns {
		in.dryRuns[call{result.Ref, result.Verb}] = result
	}
	if in.stored.setHeader(header); in.tearsDown() {
		in.forTeardown()
	}
	return in, nil
}

// Now gives the engines inside the step's one reading of the clock.
func (in *inputs) Now() time.Time { return in.now }

func (in *inputs) lone() bool { return in.Assignment == nil }

// lists reports whether the inventory has an object, and wasAdopted whether it remembers that as adopted.
func (in *inputs) lists(ref prune.Ref) bool      { return in.listed[identityOf(ref)].Name != "" }
func (in *inputs) wasAdopted(ref prune.Ref) bool { return in.listed[identityOf(ref)].Adopted }

// need asks for those of the objects that have not been read.
func (in *inputs) need(refs []prune.Ref) error {
	var needs Needs
	for _, ref := range refs {
		if _, answered := in.reads[ref]; !answered {
			needs.Objects = append(needs.Objects, ref)
		}
	}
	return needs.orNil()
}

// orNil returns the error that ends a step with these needs, if there are any.
func (n Needs) orNil() error {
	if n.Any() {
		return unanswered{n}
	}
	return nil
}

// nextPoll returns the target's next slot on a fixed grid, so that polling needs no state.
func (in *inputs) nextPoll() settle.Next {
	return in.nextSlot(times.Or(in.policy.Assessment.PollInterval, assessment.DefaultPollInterval))
}

func (in *inputs) nextSlot(interval time.Duration) settle.Next {
	return settle.At(in.slotAfterNow(interval))
}

func (in *inputs) slotAfterNow(interval time.Duration) time.Time {
	origin := time.Unix(0, int64(keyhash.Spread(interval, "delivery", in.Key)))
	return times.NextTick(in.now, origin, interval)
}
