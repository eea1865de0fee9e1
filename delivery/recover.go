package delivery

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle"
	"github.com/settle/settle/consistency/recovery"
	"github.com/settle/settle/internal/marks"
)

// sameRewind is how far apart two replicas may notice one rewind.
const sameRewind = 4 * time.Second

// recovering is the recovery's ruling.
type recovering struct {
	state      recovery.State
	permission settle.Permission
	note       note
}

// recover finds out how much may be done. After a restore that is nothing at first,
// since a restored spec may be older than what the cluster runs.
func (f *facts) recover() (r recovering, err error) {
	policy := f.policy.Recovery
	if len(policy.Checks) == 0 {
		policy.Checks = []recovery.Check{
			{Name: CheckMemberReachable, Stage: recovery.ObserveOnly},
			{Name: CheckRestoreConfirmed, Stage: recovery.ApplyWithoutPrune},
		}
	}
	engine, err := recovery.New(policy, f)
	if err != nil {
		return r, err
	}
	snapshot := recovery.Snapshot{Owner: f.Owner, Key: f.Key, Tokens: f.restores()}
	d, err := engine.Step(f.stored.Recovery, snapshot)
	if err != nil {
		return r, err
	}
	// Checks run only during a recovery. Otherwise a later outage of the cluster would start it again.
	if d.Stage != recovery.Normal {
		// A confirmation names the latest restore, so that a restored one confirms nothing.
		token := ""
		if tokens := d.State.Tokens; len(tokens) > 0 {
			token = tokens[len(tokens)-1]
		}
		confirmed := f.Confirmation == token
		snapshot.Results = []recovery.Result{result(CheckMemberReachable, f.reachable), result(CheckRestoreConfirmed, confirmed)}
		if d, err = engine.Step(f.stored.Recovery, snapshot); err != nil {
			return r, err
		}
		if !confirmed && len(d.Blocking) > 0 {
			d.Progress.Message += fmt.Sprintf("; if the spec is right, annotate the %s with %s=%s", f.Kind.Kind, f.qualified(annotationConfirmRestore), token)
		}
	}
	// If the checks have not ended the recovery, it explains why all else waits. So it gives the reason.
	if d.Stage != recovery.Normal {
		r.note = noteOf(d.Next, d.Progress)
	}
	r.state, r.permission = d.State, d.Permission
	return r, nil
}

// mayApply reports whether neither a pause nor a recovery holds the writes.
func (f *facts) mayApply() bool { return !f.Paused && f.recovering.permission.MayApply() }

// restores returns a token for each sign of a restore.
func (f *facts) restores() []string {
	state, rewind := &f.stored, f.Rewind
	tokens := []string{f.RestoreToken}
	// A rewind is no news to an owner that was made after it, nor to one that another
	// replica has put into recovery for it.
	began := state.Recovery.StartedAt
	if !f.CreatedAt.After(rewind.At) && (began.IsZero() || !began.After(rewind.At.Add(-sameRewind))) {
		tokens = append(tokens, rewind.Token)
	}
	// A child that its parent did not make, and that has no state, was restored without it.
	if state.Adopted || f.change.Orphaned && state.Recovery.Version == 0 {
		tokens = append(tokens, "restored-"+string(f.Owner))
	}
	// One restore needs only one confirmation.
	isNew := func(token string) bool { return token != "" && !slices.Contains(state.Recovery.Tokens, token) }
	unconfirmed := len(state.Recovery.Tokens) > 0 && state.Recovery.Stage != recovery.Normal && f.Confirmation != state.Recovery.Tokens[len(state.Recovery.Tokens)-1]
	if f.newer > 0 && !unconfirmed && !slices.ContainsFunc(tokens, isNew) {
		tokens = append(tokens, "newer-"+strconv.Itoa(int(f.newer)))
	}
	return tokens
}

// serialOf returns the serial of the change. If the owner has written an object that its state does
// not know of, it also returns the highest serial of those, and goes on from there.
func (f *facts) serialOf(all []desired, serials []string) (serial, newer int32) {
	known, seen, isNew := f.stored.Serial, int32(0), f.stored.Assessment.Revision == ""
	for _, mark := range serials {
		seen = max(seen, f.ownSerial(mark))
	}
	// The objects that a new state could not read at first are judged as they would have been then, if they
	// have the highest serial. That of the others was one less than the state has now.
	judged := all
	if late, highest := f.readLate(all); highest > 0 && highest >= known-1 && seen <= max(highest, known) {
		judged, known, seen, isNew = late, 0, highest, true
	}
	// A state loses its serial if the status is cleared, or is read through a watch from before the CRD
	// had that field. The spec is no older for that, unless it differs from what was last written.
	differs := known == 0 && seen > 0 && slices.ContainsFunc(judged, func(d desired) bool {
		live := f.reads[d.ref].Object
		return f.ownSerial(annotationOf(live, marks.Serial)) == seen && !f.wrote(d, live)
	})
	cleared := known == 0 && (f.tearsDown() || f.lone() && isNew || !differs && (f.lone() || seen <= f.change.Attempt))
	if serial = f.stored.Serial; !f.assessing() {
		serial = max(oneMore(serial), f.change.Attempt)
	}
	if seen <= known {
		return serial, 0
	}
	if serial = max(serial, oneMore(seen), f.change.Attempt); cleared {
		return serial, 0
	}
	return serial, seen
}

// readLate returns the objects for which the survey has waited, and the highest of our serials on them.
func (f *facts) readLate(all []desired) (late []desired, highest int32) {
	for _, d := range all {
		if f.stored.Course.Survey.awaits(d.ref) {
			late, highest = append(late, d), max(highest, f.ownSerial(annotationOf(f.reads[d.ref].Object, marks.Serial)))
		}
	}
	return late, highest
}

// ownSerial returns the number in an annotation [marks.Serial]. It is 0 for that of an owner with another UID.
func (in *inputs) ownSerial(mark string) int32 {
	number, ours := strings.CutSuffix(mark, in.serialSuffix)
	serial, _ := strconv.ParseInt(number, 10, 32) // One that is no number is 0.
	if !ours {
		return 0
	}
	return int32(serial)
}

// isFromEarlierOwner reports whether an object was last written for an owner with another UID.
func (in *inputs) isFromEarlierOwner(live *unstructured.Unstructured) bool {
	mark := annotationOf(live, marks.Serial)
	return mark != "" && !strings.HasSuffix(mark, in.serialSuffix)
}

// serialMark is the annotation [marks.Serial] of what the change writes.
func (f *facts) serialMark() string { return strconv.Itoa(int(f.serial)) + f.serialSuffix }

// hasWritten reports whether the live object has the serial of this change.
func (f *facts) hasWritten(it *item) bool {
	return strings.HasPrefix(annotationOf(it.live, marks.Serial), strconv.Itoa(int(f.serial))+"/")
}

func result(check string, passed bool) recovery.Result {
	if passed {
		return recovery.Result{Name: check, Status: metav1.ConditionTrue}
	}
	return recovery.Result{Name: check, Status: metav1.ConditionFalse}
}
