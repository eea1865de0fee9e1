package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/settle/settle/delivery"
)

// Delivery keeps one target at the revision that it was given. The operator
// writes its spec.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Stage",type=string,JSONPath=`.spec.stage`
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.spec.revision`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.assessment.phase`
// +kubebuilder:printcolumn:name="Verdict",type=string,JSONPath=`.status.assessment.verdict`
// +kubebuilder:printcolumn:name="Drift",type=string,JSONPath=`.status.drift.outcome`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Delivery struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   DeliverySpec   `json:"spec"`
	Status DeliveryStatus `json:"status,omitempty,omitzero"`
}

// DeliverySpec is all that a target needs, so that it never reads the Release,
// whose manifests may be newer than the target is allowed to have.
type DeliverySpec struct {
	Destination `json:",inline"`

	// Release names the Release, which is in the same namespace.
	Release string `json:"release"`

	// Assignment is what the rollout gave to this target.
	delivery.Assignment `json:",inline"`
	// Content is set only until it has moved to the Secrets that the assignment names.
	Content `json:",inline"`

	// Policy is a copy of the Release's.
	Policy delivery.Policy `json:"policy,omitempty,omitzero"`
}

// DeliveryStatus is the operator's memory of a target, and its report.
type DeliveryStatus struct {
	// Conditions are Ready, Reconciling and Stalled.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	delivery.State `json:",inline"`
}

// DeliveryList is a list of Deliveries.
//
// +kubebuilder:object:root=true
type DeliveryList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Delivery `json:"items"`
}
