package adapter_test

import (
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/settle/settle/adapter"
	"github.com/settle/settle/rollout"
)

// deny has the server refuse an operation on the Secrets of some revisions, with other words each
// time. It waits until that has taken effect, and returns a function that ends it.
func (f *fleet) deny(operation admissionv1.OperationType, revisions ...string) (lift func()) {
	name := metav1.ObjectMeta{Name: f.namespace}
	secrets := admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"secrets"}}
	must(live.Create(f.ctx, &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: name, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: f.namespace}},
			ResourceRules:     []admissionv1.NamedRuleWithOperations{{RuleWithOperations: admissionv1.RuleWithOperations{Operations: []admissionv1.OperationType{operation}, Rule: secrets}}},
		},
		Variables: []admissionv1.Variable{{Name: "it", Expression: "(object != null ? object : oldObject).metadata"}},
		Validations: []admissionv1.Validation{{
			Expression:        "!(variables.it.annotations['settle/revision'] in ['" + strings.Join(revisions, "','") + "'])",
			MessageExpression: "variables.it.uid + ' is against the rules'",
		}},
	}}))
	binding := &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: name, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: name.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
	}}
	must(live.Create(f.ctx, binding))
	eventually(func() error {
		trial := &corev1.Secret{ObjectMeta: f.meta("trial")}
		trial.Annotations = map[string]string{"settle/revision": revisions[0]}
		err := live.Create(f.ctx, trial, client.DryRunAll)
		if operation == admissionv1.Delete {
			err = live.Delete(f.ctx, &f.secrets()[0], client.DryRunAll)
		}
		return expect(err != nil, "the policy has no effect")
	})
	return func() { must(live.Delete(f.ctx, binding)) }
}

// rests checks that the retries leave the parent's status as it is, but for a new message now and then.
func (f *fleet) rests() {
	versions := sets.New[string]()
	for range 30 {
		versions.Insert(f.widget("web").ResourceVersion)
		time.Sleep(50 * time.Millisecond)
	}
	if versions.Len() > 2 {
		f.t.Errorf("the status had %d versions", versions.Len())
	}
}

// steer changes the policy, and the spec with it.
func (f *fleet) steer(policy rollout.Policy) {
	f.policy.Store(&policy)
	f.edit("spec: {target: '" + f.widget("web").Spec.Target + " '}")
}

func TestAChildThatIsRefusedShowsInTheParentsCondition(t *testing.T) {
	f := newFleet(t, true, "")
	f.edit("spec: {target: east west north NOT_A_NAME}")
	f.says("Ready=False Refused", "write the Widget NOT_A_NAME", "RFC 1123")

	f.rests()
	f.edit("spec: {target: east west north}")
	f.says("Ready=True")
}

func TestAChildWhoseNameIsTakenShowsInTheParentsCondition(t *testing.T) {
	f := newFleet(t, true, "")
	other := &Widget{ObjectMeta: f.meta("south")}
	must(live.Create(f.ctx, other))
	f.edit("spec: {target: east west north south}")
	f.says("Ready=Unknown Retrying", "write the Widget south", "already exists")
	must(live.Delete(f.ctx, other))
	f.says("Ready=True")
}

func TestTheRefusalOfAChildOutlastsItsDeadline(t *testing.T) {
	f := newFleet(t, true, "")
	f.policy.Store(&rollout.Policy{ProgressDeadline: &metav1.Duration{Duration: 3 * time.Second}})
	f.edit("spec: {target: east west north NOT_A_NAME}")
	f.says("timed out: NOT_A_NAME")
	f.edit("metadata: {annotations: {look: again}}")
	time.Sleep(time.Second)
	f.says("Ready=False BudgetExceeded", "timed out: NOT_A_NAME", "RFC 1123")
}

func TestTheRefusalOfAChildIsNotHeldAgainstTheSpecThatCuresIt(t *testing.T) {
	f := newFleet(t, true, "")
	f.edit("spec: {target: east west north NOT_A_NAME}")
	f.says("Refused")
	watcher, err := client.NewWithWatch(config, client.Options{})
	must(err)
	versions, err := watcher.Watch(f.ctx, &WidgetList{}, client.InNamespace(f.namespace), client.MatchingFields{"metadata.name": "web"})
	must(err)
	defer versions.Stop()
	<-versions.ResultChan()
	f.edit("spec: {target: east west north south}")
	for event := range versions.ResultChan() {
		switch status := (&rig{owner: event.Object.(*Widget)}).status(); {
		case holdsAll(status, "Ready=False"):
			t.Fatal(status)
		case holdsAll(status, "Ready=True"):
			return
		}
	}
}

func TestContentThatIsRefusedSaysSoAndHoldsUpNoRevert(t *testing.T) {
	f := newFleet(t, true, "")
	f.deny(admissionv1.Create, "v2")
	f.publish("v2", "a b c d")
	f.says("Ready=False Refused", "revision v2", "against the rules")
	f.edit("spec: {target: east west north north}")
	f.says("Ready=False Invalid", "duplicate")
	f.edit("spec: {target: east west north}")
	f.publish("v1", "a b c")
	f.says("Ready=True")
}

func TestContentThatCannotBeDeletedSaysSoAndHoldsUpNoRollout(t *testing.T) {
	f := newFleet(t, true, "")
	f.deny(admissionv1.Delete, "v1")
	f.publish("v2", "a b c d")
	f.says("Ready=False Refused", "delete the Secret", "against the rules")
	// Only a timer ends a soak.
	f.policy.Store(&rollout.Policy{MaxUpdate: ptr.To(intstr.FromInt32(1)), Soak: &metav1.Duration{Duration: 2 * time.Second}})
	f.publish("v3", "a b c d e")
	f.says("Ready=False Refused", "revision v3: 3 targets finished")
}

func TestTheOnlyContentBeingRefusedIsNoHotLoop(t *testing.T) {
	f := newFleet(t, true, "")
	f.deny(admissionv1.Create, "v1")
	f.restart(func() { must(live.Delete(f.ctx, &f.secrets()[0])) })
	f.says("Ready=False Refused", "revision v1")
	f.rests()
}

func TestARollbackWaitsUntilItsContentCanBeStoredAgain(t *testing.T) {
	f := newFleet(t, true, "")
	lift := f.deny(admissionv1.Create, "v1")
	must(live.Delete(f.ctx, &f.secrets()[0]))
	f.policy.Store(&rollout.Policy{MaxUpdate: ptr.To(intstr.FromInt32(1)), Soak: &metav1.Duration{Duration: time.Hour}})
	f.publish("v2", "a b c d")
	f.says("soaking")
	f.steer(rollout.Policy{OnFailure: rollout.FailureRollBack, AbortRevision: "v2"})
	f.says("Ready=False Refused", "store the content of revision v1")
	lift()
	f.says("RolledBack")
}

// abortUnnamed publishes v2 without a name, aborts it before it starts, and returns the name that it got.
func (f *fleet) abortUnnamed() string {
	f.unnamed.Store(true)
	f.policy.Store(&rollout.Policy{Paused: true})
	f.publish("v2", "a b c bad")
	f.says("Paused")
	aborted := f.parent.Status.Rollout.Revision
	f.steer(rollout.Policy{AbortRevision: aborted})
	f.says("Aborted")
	return aborted
}

func TestContentThatHasLostItsNameDoesNotEscapeAnAbort(t *testing.T) {
	f := newFleet(t, true, "")
	aborted := f.abortUnnamed()
	f.restart(func() {
		for _, secret := range f.secrets() {
			must(live.Delete(f.ctx, &secret))
		}
	})
	f.says("Ready=False "+adapter.ReasonContentMissing, aborted, "retryToken")
	f.holds("ConfigMap", "east-a east-b east-c north-a north-b north-c west-a west-b west-c")

	f.contents.Store("v2", "a b c good")
	f.steer(rollout.Policy{AbortRevision: aborted, RetryToken: "corrected"})
	f.says("Ready=True")
	f.color("west-good")
}

func TestContentKeepsTheNameThatAnotherLeaderHasStored(t *testing.T) {
	f := newFleet(t, true, "")
	f.unnamed.Store(true)
	f.publish("v2", "a b c d")
	f.says("Completed")
	f.holds("Secret", f.parent.Status.Rollout.Revision)
	ours := f.secrets()[0]
	theirs := &corev1.Secret{ObjectMeta: f.meta("theirs"), Type: ours.Type, Data: ours.Data}
	theirs.Labels, theirs.Annotations, theirs.OwnerReferences = ours.Labels, ours.Annotations, ours.OwnerReferences
	theirs.Annotations["settle/revision"] = "theirs"
	must(live.Create(f.ctx, theirs))
	must(live.Status().Patch(f.ctx, f.parent, mergePatch("status: {rollout: {revision: theirs, attempt: 3, firstAttempt: 3, phase: Progressing}}")))
	f.says("Ready=True", "revision theirs")
}

func TestAbortedContentKeepsItsName(t *testing.T) {
	f := newFleet(t, true, "")
	aborted := f.abortUnnamed()
	f.publish("v1", "a b c")
	f.says("Ready=True")
	f.publish("v2", "a b c bad")
	f.says("Aborted", aborted)
}

func TestARunRollsBackAlthoughTheNextRevisionIsRefused(t *testing.T) {
	f := newFleet(t, true, "")
	policy := rollout.Policy{MaxUpdate: ptr.To(intstr.FromInt32(1)), OnFailure: rollout.FailureRollBack, Soak: &metav1.Duration{Duration: time.Hour}}
	f.policy.Store(&policy)
	f.publish("v2", "a b c bad")
	f.says("Soaking")
	f.deny(admissionv1.Create, "v3")
	f.publish("v3", "a b c good")
	f.says("Ready=False Refused", "revision v3")

	// The revision that is no longer wanted goes no further.
	f.steer(rollout.Policy{MaxUpdate: policy.MaxUpdate})
	f.says("Ready=False Refused", "revision v2: 1 target finished", "paused")
	f.steer(rollout.Policy{OnFailure: rollout.FailureRollBack, AbortRevision: "v2"})
	f.says("Ready=False", "store the content of revision v3", "was rolled back to v1")
	f.holds("ConfigMap", "east-a east-b east-c north-a north-b north-c west-a west-b west-c")
}
