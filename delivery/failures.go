package delivery

import (
	"cmp"
	"math"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/settle/settle/delay"
	"github.com/settle/settle/delay/retry"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/times"
)

const (
	// mostFailures is how many failures a state keeps with their messages.
	mostFailures = 10
	// mostWrites is how many writes one object gets in a reconcile. That is room for each of
	// the patches that may go before an apply, and for a few conflicts.
	mostWrites = 6
)

// Failure is a write that the cluster did not accept, and that is tried again.
//
// +kubebuilder:object:generate=true
type Failure struct {
	prune.Ref `json:",inline"`

	// Message has the server's reason, without the object's values.
	// +optional
	Message string `json:"message,omitempty"`

	// Refused says that no retry is likely to cure it.
	// +optional
	Refused bool `json:"refused,omitempty"`

	// Blocks says that a dry run was refused, so the rest of the change waits too.
	// +optional
	Blocks bool `json:"blocks,omitempty"`

	// Tries counts the failures in a row.
	// +optional
	Tries int32 `json:"tries,omitempty"`

	// RetryAt is when the write is next tried.
	// +required
	RetryAt metav1.Time `json:"retryAt"`

	// Others has a hash of each further object that failed, if there are too many to list.
	// They are tried again with this one.
	// +optional
	// +listType=atomic
	Others []string `json:"others,omitempty"`
}

// failures are by [shortIDOf]. One that was stored among Others has no message.
type failures map[string]Failure

// of returns the zero value for an object that has not failed.
func (all failures) of(ref prune.Ref) Failure {
	if len(all) == 0 {
		return Failure{} // That saves a hash for each object.
	}
	return all[shortIDOf(ref)]
}

func (all failures) has(ref prune.Ref) bool { return !all.of(ref).RetryAt.Time.IsZero() }

// failuresOf adds the results of this reconcile to the stored failures. A new change starts afresh.
func (f *facts) failuresOf() failures {
	all := failures{}
	for _, failure := range f.stored.Failures {
		if !f.assessing() && !f.tearsDown() || f.course.Content != f.stored.Course.Content {
			// An object that could not be put back is no reason to block the next change.
			if f.stored.Assessment.Evidence == delay.Landed && f.reads[failure.Ref].Object == nil {
				all[shortIDOf(failure.Ref)] = Failure{Ref: failure.Ref, Message: failure.Message, Refused: failure.Refused, RetryAt: times.RoundDown(f.now)}
			}
			continue
		}
		for _, other := range failure.Others {
			all[other] = Failure{Tries: failure.Tries, RetryAt: failure.RetryAt}
		}
		failure.Others = nil
		all[shortIDOf(failure.Ref)] = failure
	}
	if len(f.results) == 0 {
		return all
	}
	items := make(map[prune.Ref]*item, len(f.items))
	for _, it := range f.items {
		items[it.ref] = it
	}
	for ref, results := range f.results {
		it := cmp.Or(items[ref], &item{desired: desired{ref: ref}, live: f.reads[ref].Object})
		switch last := results[len(results)-1]; {
		case last.Err == nil && last.Verb != VerbPatch:
			delete(all, shortIDOf(ref))
		case last.Err != nil && !f.goesOn(it):
			all[shortIDOf(ref)] = f.failed(all[shortIDOf(ref)], it, last)
		}
	}
	return all
}

// failed counts a failure, unless it came before the retry was due, and so has been counted.
func (f *facts) failed(was Failure, it *item, result Result) Failure {
	due := !f.now.Before(was.RetryAt.Time)
	if due || was.Message == "" {
		p := problemOf(string(result.Verb), it.ref, result.Err, it.object, it.live)
		p = cmp.Or(it.replacement.veto, p)
		// Discovery shows a new kind a moment after its CRD is established.
		lags := meta.IsNoMatchError(result.Err) && definitionOf(it.ref, f.items).serves(it.ref)
		was.Ref, was.Message, was.Refused = it.ref, p.message, p.refused && !lags
	}
	if due {
		backoff := f.policy.Drift.FailureBackoff.WithDefaults(retry.Backoff{Initial: times.Duration(2 * time.Second), Max: times.Duration(time.Minute)})
		if limit := f.policy.Drift.TerminalInterval; was.Refused && limit != nil {
			backoff.Max = limit
			backoff.Initial = times.Duration(min(backoff.Initial.Duration, limit.Duration))
		}
		seconds, _ := apierrors.SuggestsClientDelay(result.Err)
		was.Tries = oneMore(was.Tries)
		was.RetryAt = times.RoundUp(f.now.Add(backoff.Delay(retry.Failure{Key: f.Key, Attempt: was.Tries, RetryAfter: time.Duration(seconds) * time.Second})))
	}
	return was
}

// goesOn reports whether an object that this reconcile has written may be written again in it.
func (f *facts) goesOn(it *item) bool {
	results := f.results[it.ref]
	switch last := results[len(results)-1]; {
	case len(results) >= mostWrites:
		return false
	case last.Err != nil:
		return apierrors.IsConflict(last.Err) || !it.clearing.IsZero() || last.Verb == VerbApply && it.replacement.allowed
	case last.Verb == VerbApply:
		return it.halfAdopted()
	case last.Verb == VerbDelete:
		return it.object != nil && it.live == nil
	}
	return true
}

// mayWrite reports whether it is an object's turn, as far as its earlier writes go.
func (f *facts) mayWrite(it *item) bool {
	if len(f.results[it.ref]) > 0 {
		return f.goesOn(it)
	}
	return !f.now.Before(f.failures.of(it.ref).RetryAt.Time)
}

// kept returns the failures to store, which are those of the objects that still need a write.
func (all failures) kept(refs []prune.Ref) (kept []Failure) {
	// One that blocks the change goes first, so that it is not lost among the others.
	if i := slices.IndexFunc(refs, func(ref prune.Ref) bool { return all.of(ref).Blocks }); i > 0 {
		refs = slices.Concat(refs[i:i+1], refs[:i], refs[i+1:])
	}
	for _, ref := range refs {
		switch failure := all.of(ref); {
		case !all.has(ref):
		case len(kept) == mostFailures:
			kept[mostFailures-1].Others = append(kept[mostFailures-1].Others, shortIDOf(ref))
		case failure.Message != "":
			kept = append(kept, failure)
		}
	}
	return kept
}

func oneMore(count int32) int32 { return min(max(count, 0), math.MaxInt32-1) + 1 }
