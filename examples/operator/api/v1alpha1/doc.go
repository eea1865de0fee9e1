// Package v1alpha1 holds the example operator's two resources. A Release is
// what a user writes; the operator makes one Delivery for each of its targets.
// Both embed settle's Policy and State types as they are.
//
// +groupName=fleet.example.com
// +kubebuilder:object:generate=true
package v1alpha1

//go:generate $CONTROLLER_GEN object crd paths=. output:crd:dir=../../config/crd

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is that of both resources.
var GroupVersion = schema.GroupVersion{Group: "fleet.example.com", Version: "v1alpha1"}

// AddToScheme registers both resources.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Release{}, &ReleaseList{}, &Delivery{}, &DeliveryList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// The labels that the operator puts on the objects that it writes.
const (
	// LabelRelease names the Release, on a Delivery and on a delivered object.
	LabelRelease = "fleet.example.com/release"
	// LabelReleaseNamespace is that Release's namespace, on a delivered object.
	LabelReleaseNamespace = "fleet.example.com/release-namespace"
)

// LabelShard is for a member's Secret, and names the replica that delivers to it.
const LabelShard = "fleet.example.com/shard"
