package delivery

import (
	"time"

	"github.com/settle/settle"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/internal/object"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
)

// An arrival says that an object has been written, and that another controller has yet to act on
// it. Until then its status is about the spec before. The zero value waits for nothing.
type arrival struct {
	delay.Evidence
	// expected is when a wait ends that no report will end.
	expected settle.Next
}

func (it *item) isArriving() bool { return it.arrival.Status != "" }

// isGitOps reports whether an object tells Argo CD or Flux what to apply.
func (it *item) isGitOps() bool {
	switch it.ref.Kind + "." + groupOf(it.ref) {
	case "Application.argoproj.io", "Kustomization.kustomize.toolkit.fluxcd.io", "HelmRelease.helm.toolkit.fluxcd.io":
		return true
	}
	return false
}

// hidesGeneration reports whether a custom resource has conditions that do not say which spec they are about.
func (it *item) hidesGeneration() bool {
	if it.live == nil || isBuiltIn(it.ref) || it.isGitOps() {
		return false
	}
	status := object.Of(it.live).Get("status")
	for condition := range status.Get("conditions").Items() {
		if condition.Get("observedGeneration").Exists() {
			return false
		}
	}
	return status.Get("conditions").Len() > 0 && it.evidence().Status == delay.Unknown
}

// evidence says whether the controller of the live object has acted on its spec.
func (it *item) evidence() delay.Evidence {
	evidence := delay.EvidenceFrom(it.live, delay.Goal{Generation: it.live.GetGeneration()})
	evidence.Message = text.Message(it.ref.String() + ": " + evidence.Message)
	return evidence
}

// isRechecked reports whether Flux is only making its regular pass over an object that was healthy.
// It says Reconciling each time, and that is no sign of trouble.
func (f *facts) isRechecked(it *item) bool {
	if !it.isGitOps() || !f.standingOf(f.stored.Assessment).worked || f.stored.Regression.Health != "" {
		return false
	}
	live := object.Of(it.live)
	status, pass := live.Get("status"), live.Condition("Reconciling")
	observed, _ := status.Get("observedGeneration").Int()
	applied, ready := status.Get("lastAppliedRevision").Str(), live.Condition("Ready").Get("status").Str()
	return pass.Get("status").Str() == "True" && pass.Get("reason").Str() == "Progressing" && observed == it.live.GetGeneration() &&
		(ready == "True" || ready == "Unknown" && applied != "" && applied == status.Get("lastAttemptedRevision").Str())
}

func (f *facts) arrivalOf(it *item) arrival {
	if it.live == nil || it.pending || it.held || it.isHook() || f.hasLanded() {
		return arrival{}
	}
	if it.isGitOps() {
		evidence := it.evidence()
		switch evidence.Status {
		case delay.Landed:
			return arrival{}
		case delay.Unknown:
			evidence.Status = delay.Pending
		}
		return arrival{Evidence: evidence}
	}
	// The rules of health pass over a generation that is text, as that of an Argo Rollout is.
	if object.Of(it.live).Get("status", "observedGeneration").Str() != "" {
		if evidence := it.evidence(); evidence.Status == delay.Pending {
			return arrival{Evidence: evidence}
		}
	}
	rewritten := it.live.GetGeneration() > 1 && f.hasWritten(it)
	if !rewritten || !it.hidesGeneration() {
		return arrival{}
	}
	wait := f.policy.Assessment.AsyncPropagation.Breakdown(delay.Target{Group: groupOf(it.ref)}).Total
	end := times.RoundUp(f.writtenAt(it).Add(wait)).Time
	if wait == 0 || !f.now.Before(end) {
		return arrival{}
	}
	message := it.ref.String() + " reports no observedGeneration, so its operator is given until " + times.Format(end)
	return arrival{delay.Evidence{Status: delay.Pending, Message: message}, settle.At(end)}
}

// writtenAt is when the change began, or if the server says so, the later time at which it wrote the object.
func (f *facts) writtenAt(it *item) time.Time {
	at := f.changedAt()
	for _, entry := range it.live.GetManagedFields() {
		if entry.Manager == f.Manager && entry.Time != nil && entry.Time.After(at) && !entry.Time.After(f.now) {
			at = entry.Time.Time
		}
	}
	return at
}

func (f *facts) changedAt() time.Time {
	if f.assessing() {
		return f.stored.Assessment.ChangedAt.Time
	}
	return times.RoundDown(f.now).Time
}

// propagation says which delays the change can expect, so that it is not given up too early.
func (f *facts) propagation() delay.Target {
	target := f.Propagation
	for _, it := range f.items {
		if target.GitOps = target.GitOps || it.isGitOps(); target.Group == "" && it.pending && it.hidesGeneration() {
			target.Group = groupOf(it.ref)
		}
	}
	return target
}

func (f *facts) arrivalNote() (n note) {
	for _, it := range f.items {
		n.next = settle.Earliest(n.next, it.arrival.expected)
	}
	return n
}
