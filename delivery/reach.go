package delivery

import (
	"slices"

	"github.com/settle/settle"
	"github.com/settle/settle/delay/retry"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/text"
)

// reach says whether the cluster answers.
type reach struct {
	reachable bool
	breaker   retry.BreakerState
	readError string
	note      note
}

// reachOf asks for the desired objects, and in a teardown for those of the inventory, unless the breaker spares the cluster.
func reachOf(in *inputs) (reach, error) {
	breaker, err := retry.NewBreaker(in.policy.Breaker, in)
	if err != nil {
		return reach{}, err
	}
	r := reach{breaker: in.stored.Breaker, readError: in.stored.ReadError}
	snapshot := retry.BreakerSnapshot{Owner: in.Owner, Key: in.Key}
	d, err := breaker.Step(r.breaker, snapshot)
	if err != nil {
		return reach{}, err
	}
	if d.Allow || in.ClusterIsBack {
		refs := refsOf(in.sources)
		for i := 0; in.tearsDown() && i < len(in.stored.Prune.Inventory); i++ {
			if ref := in.stored.Prune.Inventory[i].Ref; !slices.Contains(refs[:len(in.sources)], ref) {
				refs = append(refs, ref)
			}
		}
		if err := in.need(refs); err != nil {
			return reach{}, err
		}
		silence := in.silence(refs)
		if silence == nil {
			return reach{reachable: true}, nil
		}
		// Reads that fail before the retry is due are the same failure.
		if r.breaker.RetryAt.IsZero() || !in.now.Before(r.breaker.RetryAt.Time) {
			snapshot.Result = retry.BreakerResult{Attempt: d.Attempt, Outcome: retry.Failed}
			if d, err = breaker.Step(r.breaker, snapshot); err != nil {
				return reach{}, err
			}
			r.breaker, r.readError = d.State, text.Message(silence.Error())
		}
	}
	r.note = noteOf(d.Next, settle.Progress{Activity: settle.Working, Reason: ReasonUnreachable, Message: r.readError})
	return r, nil
}

// silence returns the error of the first read, if the cluster answered none of them.
func (in *inputs) silence(refs []prune.Ref) (first error) {
	for i, ref := range refs {
		err := in.reads[ref].Err
		if !isSilence(err) {
			return nil
		}
		if i == 0 {
			first = err
		}
	}
	return first
}
