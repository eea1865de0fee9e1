package apiserver

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
)

// allocate sets the fields that the server chooses, and that no manager owns. Old is nil for a creation.
func (k *Kind) allocate(u *unstructured.Unstructured, old *Object) {
	if !k.Is("Service", "Job") {
		return
	}
	typed := k.Typed(u)
	switch o := typed.(type) {
	case *corev1.Service:
		before := &corev1.Service{}
		if old != nil {
			before = k.Typed(old.Unstructured).(*corev1.Service)
		}
		allocateService(o.Namespace+"/"+o.Name, &o.Spec, &before.Spec)
	case *batchv1.Job:
		if old == nil && !*o.Spec.ManualSelector {
			selectOwnPods(o)
		}
		if len(o.Labels) == 0 {
			o.Labels = o.Spec.Template.Labels
		}
	}
	u.Object, _ = runtime.DefaultUnstructuredConverter.ToUnstructured(typed) // An API type always converts.
}

func selectOwnPods(job *batchv1.Job) {
	uid := string(job.UID)
	job.Spec.Template.Labels = labels.Merge(labels.Set{
		"controller-uid": uid, batchv1.ControllerUidLabel: uid, "job-name": job.Name, batchv1.JobNameLabel: job.Name,
	}, job.Spec.Template.Labels)
	point(&job.Spec.Selector, metav1.LabelSelector{})
	job.Spec.Selector.MatchLabels = labels.Merge(labels.Set{batchv1.ControllerUidLabel: uid}, job.Spec.Selector.MatchLabels)
}

// allocateService keeps the address and the ports that a Service has. New ones are
// hashes of its name, so that they do not depend on the order of the requests.
func allocateService(name string, spec, before *corev1.ServiceSpec) {
	if spec.Type != corev1.ServiceTypeLoadBalancer {
		spec.AllocateLoadBalancerNodePorts = nil
	}
	if !hasNodePorts(spec) && hasNodePorts(before) {
		spec.ExternalTrafficPolicy = ""
	}
	for i := range spec.Ports {
		port := &spec.Ports[i]
		if j := slices.IndexFunc(before.Ports, func(p corev1.ServicePort) bool { return p.Name == port.Name }); j >= 0 {
			fill(&port.NodePort, before.Ports[j].NodePort)
		}
		if !hasNodePorts(spec) {
			port.NodePort = 0
		} else if ptr.Deref(spec.AllocateLoadBalancerNodePorts, true) {
			fill(&port.NodePort, 30000+int32(crc32.ChecksumIEEE([]byte(name+"/"+port.Name))%2768))
		}
	}
	if spec.Type == corev1.ServiceTypeExternalName {
		spec.ClusterIP, spec.ClusterIPs, spec.IPFamilies, spec.IPFamilyPolicy, spec.InternalTrafficPolicy = "", nil, nil, nil, nil
		return
	}
	spec.ClusterIP = cmp.Or(spec.ClusterIP, before.ClusterIP, Address(96, name))
	if len(spec.ClusterIPs) == 0 {
		spec.ClusterIPs = []string{spec.ClusterIP}
	}
	if len(spec.IPFamilies) == 0 {
		spec.IPFamilies = []corev1.IPFamily{corev1.IPv4Protocol}
	}
	fill(&spec.IPFamilyPolicy, before.IPFamilyPolicy)
	point(&spec.IPFamilyPolicy, corev1.IPFamilyPolicySingleStack)
}

func hasNodePorts(spec *corev1.ServiceSpec) bool {
	return spec.Type == corev1.ServiceTypeNodePort || spec.Type == corev1.ServiceTypeLoadBalancer
}

// Address returns the IP address for a name in the network 10.network.0.0/16.
func Address(network byte, name string) string {
	hash := crc32.ChecksumIEEE([]byte(name))
	return fmt.Sprintf("10.%d.%d.%d", network, byte(hash>>8), 1+hash%254)
}
