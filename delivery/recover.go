package delivery

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/settle/settle/consistency/recovery"
)

// sameRewind is how far apart two replicas may notice one rewind.
const sameRewind = 4 * time.Second

// recover finds out how much may be done. After a restore that is nothing at first,
// since a restored spec may be older than what the cluster runs.
func (t *turn) recover() error {
	policy := t.policy.Recovery
	if len(policy.Checks) == 0 {
		policy.Checks = []recovery.Check{
			{Name: CheckMemberReachable, Stage: recovery.ObserveOnly},
			{Name: CheckRestoreConfirmed, Stage: recovery.ApplyWithoutPrune},
		}
	}
	engine, err := recovery.New(policy, t)
	if err != nil {
		return err
	}
	snapshot := recovery.Snapshot{Owner: t.in.Owner, Key: t.in.Key, Tokens: t.restores()}
	d, err := engine.Step(t.State.Recovery, snapshot)
	if err != nil {
		return err
	}
	// Checks run only during a recovery. Otherwise a later outage of the cluster would start it again.
	if d.Stage != recovery.Normal {
		// A confirmation names the latest restore, so that a restored one confirms nothing.
		token := ""
		if tokens := d.State.Tokens; len(tokens) > 0 {
			token = tokens[len(tokens)-1]
		}
		confirmed := t.in.Confirmation == token
		snapshot.Results = []recovery.Result{result(CheckMemberReachable, t.reachable), result(CheckRestoreConfirmed, confirmed)}
		if d, err = engine.Step(t.State.Recovery, snapshot); err != nil {
			return err
		}
		if !confirmed && len(d.Blocking) > 0 {
			d.Progress.Message += fmt.Sprintf("; if the spec is right, annotate the %s with %s=%s", t.in.Kind.Kind, t.in.qualified(annotationConfirmRestore), token)
		}
	}
	// If the checks have not ended the recovery, it explains why all else waits. So it gives the reason.
	if d.Stage != recovery.Normal {
		t.wake(d.Next)
		t.progress = slices.Insert(t.progress, 0, d.Progress)
	}
	t.State.Recovery, t.State.Adopted, t.permission = d.State, false, d.Permission
	return nil
}

// restores returns a token for each sign of a restore.
func (t *turn) restores() []string {
	state, rewind := &t.State, t.in.Rewind
	tokens := []string{t.in.RestoreToken}
	// A rewind is no news to an owner that was made after it, nor to one that another
	// replica has put into recovery for it.
	began := state.Recovery.StartedAt
	if !t.in.CreatedAt.After(rewind.At) && (began.IsZero() || !began.After(rewind.At.Add(-sameRewind))) {
		tokens = append(tokens, rewind.Token)
	}
	// A child that its parent did not make, and that has no state, was restored without it.
	if state.Adopted || t.given.Orphaned && state.Recovery.Version == 0 {
		tokens = append(tokens, "restored-"+string(t.in.Owner))
	}
	return tokens
}

func result(check string, passed bool) recovery.Result {
	if passed {
		return recovery.Result{Name: check, Status: metav1.ConditionTrue}
	}
	return recovery.Result{Name: check, Status: metav1.ConditionFalse}
}
