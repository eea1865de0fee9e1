package health

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// builtIn judges an object that is not being deleted.
func (s *subject) builtIn(gvk schema.GroupVersionKind, in Input) Result {
	if s.status.Exists() && !s.status.IsMap() {
		return Result{Status: Unknown, Message: "status is not an object"}
	}
	r := s.byKind(gvk, in)
	if s.malformed != "" {
		return Result{Status: Unknown, Message: s.malformed}
	}
	return r
}

// byKind is the table of built-in rules. It is a switch and not a map of functions,
// because calling through a function value would allocate s on the heap.
func (s *subject) byKind(gvk schema.GroupVersionKind, in Input) Result {
	if gvk.Version == "" {
		// The group is not known, and a custom type may well be named Service.
		return s.general(in.Reporting)
	}
	gk := gvk.GroupKind()
	type kind = schema.GroupKind
	switch gk {
	case kind{Group: "apps", Kind: "Deployment"}, kind{Group: "extensions", Kind: "Deployment"}:
		return s.deployment(in.ChangedAt)
	case kind{Group: "apps", Kind: "StatefulSet"}:
		return s.statefulSet()
	case kind{Group: "apps", Kind: "DaemonSet"}, kind{Group: "extensions", Kind: "DaemonSet"}:
		return s.daemonSet()
	case kind{Group: "apps", Kind: "ReplicaSet"}, kind{Group: "extensions", Kind: "ReplicaSet"}, kind{Kind: "ReplicationController"}:
		return s.replicaSet()
	case kind{Kind: "Pod"}:
		return s.pod()
	case kind{Group: "batch", Kind: "Job"}:
		return s.job()
	case kind{Group: "batch", Kind: "CronJob"}:
		return s.cronJob(in.ChangedAt)
	case kind{Group: "argoproj.io", Kind: "Workflow"}:
		return s.workflow()
	case kind{Group: "argoproj.io", Kind: "Application"}:
		return s.application()
	case kind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}, kind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}:
		return s.fluxObject()
	case kind{Kind: "Service"}:
		return s.service()
	case kind{Group: "networking.k8s.io", Kind: "Ingress"}, kind{Group: "extensions", Kind: "Ingress"}:
		return s.loadBalancer()
	case kind{Kind: "PersistentVolumeClaim"}:
		return s.claim(in.Related)
	case kind{Kind: "PersistentVolume"}:
		return s.volume()
	case kind{Kind: "Namespace"}:
		return s.namespace()
	case kind{Group: "apiregistration.k8s.io", Kind: "APIService"}:
		return cmp.Or(s.waitFor("Available"), result(Progressing, "waiting for the Available condition"))
	case kind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}:
		return s.customResourceDefinition()
	case kind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}:
		return s.autoscaler(in.Now)
	case kind{Group: "policy", Kind: "PodDisruptionBudget"}:
		return s.disruptionBudget()
	}
	switch {
	case isPassive(gk):
		return passive
	case gk.Group == "gateway.networking.k8s.io", gk.Group == "gateway.networking.x-k8s.io":
		return s.gatewayAPI(gk.Kind, in.Reporting)
	}
	return s.general(in.Reporting)
}

// isPassive reports whether a built-in kind has no controller to wait for, as a
// ConfigMap has none. Such an object is healthy as soon as it exists.
func isPassive(gk schema.GroupKind) bool {
	switch gk.Group {
	case "admissionregistration.k8s.io", "coordination.k8s.io", "discovery.k8s.io", "events.k8s.io",
		"flowcontrol.apiserver.k8s.io", "node.k8s.io", "rbac.authorization.k8s.io":
		return true
	}
	switch gk.String() {
	case "ConfigMap", "Endpoints", "Event", "LimitRange", "PodTemplate", "ResourceQuota", "Secret", "ServiceAccount",
		"ClusterTrustBundle.certificates.k8s.io", "ControllerRevision.apps", "PodSecurityPolicy.policy",
		"PriorityClass.scheduling.k8s.io",
		"IngressClass.networking.k8s.io", "IPAddress.networking.k8s.io", "NetworkPolicy.networking.k8s.io",
		"DeviceClass.resource.k8s.io", "ResourceClaimTemplate.resource.k8s.io", "ResourceSlice.resource.k8s.io",
		"CSIDriver.storage.k8s.io", "CSINode.storage.k8s.io", "CSIStorageCapacity.storage.k8s.io",
		"StorageClass.storage.k8s.io", "VolumeAttributesClass.storage.k8s.io":
		return true
	}
	return false
}

var passive = Result{Status: Healthy, Message: "exists"}

// phase judges by status.phase. A phase that is not in meanings gives Unknown.
func (s *subject) phase(meanings map[string]Status) Result {
	phase := s.status.Get("phase").Str()
	message := "phase is " + phase
	if phase == "" {
		message = "no phase is reported yet"
	}
	return result(cmp.Or(meanings[phase], Unknown), explain(message, s.status.Get("message").Str()))
}
