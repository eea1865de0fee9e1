// +groupName=tenancy.example.com
// +versionName=v1alpha1
// +kubebuilder:object:generate=true

package main

//go:generate $CONTROLLER_GEN object crd rbac:roleName=tenant-operator paths=. output:crd:dir=../../config/tenant output:rbac:dir=../../config/tenant

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/settle/settle/delivery"
)

// Tenant is a team's share of the cluster: the namespace "tenant-NAME", with a quota and
// an application in it. Deleting the Tenant deletes the namespace.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 56 && !self.metadata.name.contains('.')",message="the name becomes part of a namespace's, so keep it to 56 characters and no dots"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Tenant struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   TenantSpec   `json:"spec,omitempty"`
	Status TenantStatus `json:"status,omitempty,omitzero"`
}

// TenantSpec says what the namespace holds.
type TenantSpec struct {
	// Quota limits the namespace. With none, there is no limit.
	Quota corev1.ResourceList `json:"quota,omitempty"`

	// App, if set, runs as a Deployment.
	App *App `json:"app,omitempty"`

	// Delivery overrides fields of the operator's policy for this Tenant, such as adoption.
	Delivery runtime.RawExtension `json:"delivery,omitempty,omitzero"`
}

// App is one container, run several times.
type App struct {
	// Image is the container's.
	// +kubebuilder:validation:MinLength=1
	Image string `json:"image"`

	// Replicas is the number of pods. The default is 1.
	// +kubebuilder:validation:Minimum=0
	Replicas *int32 `json:"replicas,omitempty"`

	// Resources are the container's. A quota on CPU or memory needs them.
	Resources corev1.ResourceRequirements `json:"resources,omitempty,omitzero"`
}

// TenantStatus is the operator's memory of a Tenant, and its report.
type TenantStatus struct {
	// Conditions are Ready, Reconciling and Stalled.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Delivery is what has been applied, and how it is doing.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Delivery delivery.State `json:"delivery,omitempty,omitzero"`
}

// TenantList is a list of Tenants.
//
// +kubebuilder:object:root=true
type TenantList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Tenant `json:"items"`
}

var groupVersion = schema.GroupVersion{Group: "tenancy.example.com", Version: "v1alpha1"}

func addToScheme(scheme *runtime.Scheme) {
	scheme.AddKnownTypes(groupVersion, &Tenant{}, &TenantList{})
	metav1.AddToGroupVersion(scheme, groupVersion)
}
