package adapter_test

import (
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/settle/settle/adapter"
	"github.com/settle/settle/rollout"
)

// deny has the server refuse an operation on the fleet's Secrets, and waits until it refuses the dry run.
func (f *fleet) deny(operation admissionv1.OperationType, dryRun func() error) {
	name := metav1.ObjectMeta{Name: f.namespace}
	secrets := admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"secrets"}}
	must(live.Create(f.ctx, &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: name, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: f.namespace}},
			ResourceRules:     []admissionv1.NamedRuleWithOperations{{RuleWithOperations: admissionv1.RuleWithOperations{Operations: []admissionv1.OperationType{operation}, Rule: secrets}}},
		},
		Validations: []admissionv1.Validation{{Expression: "false", Message: "it is against the rules"}},
	}}))
	must(live.Create(f.ctx, &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: name, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: name.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
	}}))
	eventually(func() error { return expect(dryRun() != nil, "the policy has no effect") })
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

	// The retries leave the status as it is.
	version := f.parent.ResourceVersion
	if time.Sleep(time.Second); f.widget("web").ResourceVersion != version {
		t.Error("the status keeps changing")
	}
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
	f.deny(admissionv1.Create, func() error { return live.Create(f.ctx, &corev1.Secret{ObjectMeta: f.meta("trial")}, client.DryRunAll) })
	f.publish("v2", "a b c d")
	f.says("Ready=False Refused", "revision v2", "against the rules")
	f.publish("v1", "a b c")
	f.says("Ready=True")
}

func TestContentThatCannotBeDeletedSaysSoAndHoldsUpNoRollout(t *testing.T) {
	f := newFleet(t, true, "")
	f.deny(admissionv1.Delete, func() error { return live.Delete(f.ctx, &f.secrets()[0], client.DryRunAll) })
	f.publish("v2", "a b c d")
	f.says("Ready=False Refused", "delete the Secret", "against the rules")
	f.publish("v3", "a b c d e")
	f.says("Ready=False Refused", "revision v3: 3 targets finished")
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
	f.deny(admissionv1.Create, func() error { return live.Create(f.ctx, &corev1.Secret{ObjectMeta: f.meta("trial")}, client.DryRunAll) })
	f.publish("v3", "a b c good")
	f.says("Ready=False Refused", "revision v3")

	// The revision that is no longer wanted goes no further.
	f.steer(rollout.Policy{MaxUpdate: policy.MaxUpdate})
	f.says("Ready=False Refused", "revision v2: 1 target finished", "paused")
	f.steer(rollout.Policy{OnFailure: rollout.FailureRollBack, AbortRevision: "v2"})
	f.says("Ready=False", "store the content of revision v3", "was rolled back to v1")
	f.holds("ConfigMap", "east-a east-b east-c north-a north-b north-c west-a west-b west-c")
}
