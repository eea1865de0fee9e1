package delivery

import (
	"slices"
	"strings"

	"github.com/settle/settle"
	"github.com/settle/settle/delay/retry"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/marks"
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

// firstReach makes a new state wait for an object that cannot be read, as it would for its cluster, if that object
// may tell which hooks to run, or that a child was restored. The first step decides both for good.
func (f *facts) firstReach(all []desired) reach {
	if f.stored.Assessment.Revision != "" || f.tearsDown() {
		return f.reach
	}
	seen := slices.DeleteFunc(slices.Clone(all), func(d desired) bool { return f.reads[d.ref].Err != nil })
	var hasHooks, hasInstallJob, hasPart, wasHere, mayBeRestored bool
	for _, d := range all {
		live := f.reads[d.ref].Object
		hasHooks, hasInstallJob = hasHooks || d.isHook(), hasInstallJob || d.runsAt(PreInstall) && isRunnable(d.ref)
		hasPart = hasPart || live != nil && d.isPartOfInstall()
		wasHere = wasHere || annotationOf(live, marks.Digest) != "" && f.hasLabels(live)
		mayBeRestored = mayBeRestored || !f.lone() && strings.HasSuffix(annotationOf(live, marks.Serial), "/"+f.ownerHash())
	}
	installed, _ := f.findInstalled(all)
	_, unchanged := f.findInstalled(seen)
	// What is plainly an upgrade goes ahead, since it may be the cure.
	hooksInDoubt := hasHooks && (!installed || unchanged)
	for _, d := range all {
		err := f.reads[d.ref].Err
		// A first install may bring a missing right, so a refusal holds only what may be no first install.
		holds := !isRefusal(err) || wasHere || hasInstallJob && (hasPart || rankOf(d.ref) == rankWorkload)
		if err != nil && d.isPartOfInstall() && (mayBeRestored || hooksInDoubt && holds) {
			p := problemOf("read", d.ref, err, d.object)
			return reach{readError: p.message, note: f.problemsNote([]problem{*p}, State{})}
		}
	}
	return f.reach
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
