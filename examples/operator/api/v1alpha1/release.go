package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/settle/settle/delivery"
	"github.com/settle/settle/health"
	"github.com/settle/settle/rollout"
)

// Release rolls manifests over namespaces of member clusters. Deleting it, or one of its
// targets, leaves the delivered objects in place, unless spec.delivery.onDelete is Remove.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name is used as a label value, so keep it to 63 characters"
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.status.rollout.revision`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.rollout.phase`
// +kubebuilder:printcolumn:name="Progress",type=string,JSONPath=`.status.summary`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Release struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ReleaseSpec   `json:"spec"`
	Status ReleaseStatus `json:"status,omitempty,omitzero"`
}

// ReleaseSpec says what goes where, and how carefully.
type ReleaseSpec struct {
	// Manifests are namespaced objects, written without a namespace, unless the operator has
	// --allow-cluster-scoped. Changing them starts a rollout.
	// +listType=atomic
	Manifests []runtime.RawExtension `json:"manifests,omitempty"`

	// ValidateHealths are checks in Sveltos's form, which each target's cluster must pass too.
	// They are part of the revision, so changing them starts a rollout.
	// +listType=atomic
	ValidateHealths []health.Check `json:"validateHealths,omitempty"`

	// Targets are where the manifests go.
	// +listType=map
	// +listMapKey=cluster
	// +listMapKey=namespace
	Targets []Target `json:"targets,omitempty"`

	// TargetSelectors add a target in each member that they select.
	// +listType=atomic
	TargetSelectors []TargetSelector `json:"targetSelectors,omitempty"`

	// Rollout says in what order, and what follows a failure.
	Rollout rollout.Policy `json:"rollout,omitempty,omitzero"`

	// Delivery applies to each target. A change to it reaches them all at once.
	Delivery delivery.Policy `json:"delivery,omitempty,omitzero"`
}

// TargetSelector selects members by their labels.
type TargetSelector struct {
	// Members selects them. If it is empty, it selects all.
	Members metav1.LabelSelector `json:"members"`

	// Namespace is where the objects go in each.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace"`
}

// Destination is a namespace of a member cluster.
type Destination struct {
	// Cluster is the name of a member.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Cluster string `json:"cluster"`

	// Namespace is where the objects go.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace"`
}

// TargetName is cluster/namespace, as it appears in a rollout's state and in alerts.
func (d Destination) TargetName() string { return d.Cluster + "/" + d.Namespace }

// Target is one member of the fleet.
type Target struct {
	Destination `json:",inline"`

	// Labels are what the rollout's stages select by, beside those of the member.
	Labels map[string]string `json:"labels,omitempty"`

	// Paused makes rollouts pass the target over. It keeps the revision it has.
	Paused bool `json:"paused,omitempty"`
}

// ReleaseStatus is the operator's memory of a Release, and its report.
type ReleaseStatus struct {
	// Conditions are Ready, Reconciling and Stalled.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Rollout is the state of the run.
	Rollout rollout.State `json:"rollout,omitempty,omitzero"`

	// Counts says how many targets are in each state.
	Counts rollout.Counts `json:"counts,omitempty,omitzero"`

	// Summary is the stage whose turn it is, and how far it has come, as in "prod 12/40".
	Summary string `json:"summary,omitempty"`

	// Revisions is content that was stored before the operator kept it in Secrets, and has yet to move there.
	Revisions map[string]Content `json:"revisions,omitempty"`
}

// Content is what a revision consists of.
type Content struct {
	// Manifests are those that the Release had.
	// +listType=atomic
	Manifests []runtime.RawExtension `json:"manifests,omitempty"`

	// ValidateHealths are the checks that it had.
	// +listType=atomic
	ValidateHealths []health.Check `json:"validateHealths,omitempty"`
}

// ReleaseList is a list of Releases.
//
// +kubebuilder:object:root=true
type ReleaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Release `json:"items"`
}
