package apiserver

import (
	"cmp"
	"maps"
	"math"
	"reflect"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

// withDefaults lists the built-in kinds whose common defaults are filled in here, or which have none.
var withDefaults = sets.New(strings.Fields(`
	Pod PodTemplate Deployment ReplicaSet StatefulSet DaemonSet Job CronJob Service PersistentVolumeClaim Secret ConfigMap
	ServiceAccount Role ClusterRole RoleBinding ClusterRoleBinding NetworkPolicy Ingress PodDisruptionBudget ResourceQuota Lease`)...)

// fillDefaults gives a typed object, and each struct in it, the defaults that a real server gives.
func fillDefaults(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		fillDefaults(v.Elem())
	case reflect.Slice:
		for i := 0; i < v.Len() && v.Type().Elem().Kind() == reflect.Struct; i++ {
			fillDefaults(v.Index(i))
		}
	case reflect.Struct:
		if !v.CanSet() {
			return
		}
		part := v.Addr().Interface()
		defaultPodPart(part)
		defaultWorkload(part)
		defaultOther(part)
		for i := range v.NumField() {
			fillDefaults(v.Field(i))
		}
	}
}

// fill sets a field that has its zero value, and point one that is nil.
func fill[T comparable](field *T, value T) { *field = cmp.Or(*field, value) }
func point[T any](field **T, value T)      { fill(field, &value) }

func defaultPodPart(part any) {
	switch p := part.(type) {
	case *corev1.Pod:
		point(&p.Spec.EnableServiceLinks, true)
		for _, containers := range [][]corev1.Container{p.Spec.InitContainers, p.Spec.Containers} {
			for i, c := range containers {
				requests := corev1.ResourceList{}
				maps.Copy(requests, c.Resources.Limits)
				maps.Copy(requests, c.Resources.Requests)
				containers[i].Resources.Requests = requests
			}
		}
	case *corev1.PodSpec:
		fill(&p.DNSPolicy, corev1.DNSClusterFirst)
		fill(&p.RestartPolicy, corev1.RestartPolicyAlways)
		fill(&p.SchedulerName, corev1.DefaultSchedulerName)
		point(&p.SecurityContext, corev1.PodSecurityContext{})
		point(&p.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
		fill(&p.ServiceAccountName, p.DeprecatedServiceAccount)
		p.DeprecatedServiceAccount = p.ServiceAccountName
	case *corev1.Container:
		fill(&p.ImagePullPolicy, pullPolicy(p.Image))
		fill(&p.TerminationMessagePath, corev1.TerminationMessagePathDefault)
		fill(&p.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	case *corev1.ContainerPort:
		fill(&p.Protocol, corev1.ProtocolTCP)
	case *corev1.Probe:
		fill(&p.TimeoutSeconds, 1)
		fill(&p.PeriodSeconds, 10)
		fill(&p.SuccessThreshold, 1)
		fill(&p.FailureThreshold, 3)
	case *corev1.HTTPGetAction:
		fill(&p.Path, "/")
		fill(&p.Scheme, corev1.URISchemeHTTP)
	case *corev1.GRPCAction:
		point(&p.Service, "")
	case *corev1.ObjectFieldSelector:
		fill(&p.APIVersion, "v1")
	case *corev1.VolumeSource:
		fill(p, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
	case *corev1.SecretVolumeSource:
		point(&p.DefaultMode, corev1.SecretVolumeSourceDefaultMode)
	case *corev1.ConfigMapVolumeSource:
		point(&p.DefaultMode, corev1.ConfigMapVolumeSourceDefaultMode)
	case *corev1.DownwardAPIVolumeSource:
		point(&p.DefaultMode, corev1.DownwardAPIVolumeSourceDefaultMode)
	case *corev1.ProjectedVolumeSource:
		point(&p.DefaultMode, corev1.ProjectedVolumeSourceDefaultMode)
	case *corev1.ServiceAccountTokenProjection:
		point(&p.ExpirationSeconds, 3600)
	case *corev1.HostPathVolumeSource:
		point(&p.Type, corev1.HostPathUnset)
	}
}

// pullPolicy is Always for the tag latest, which an image with no tag and no digest has too.
func pullPolicy(image string) corev1.PullPolicy {
	name, _, hasDigest := strings.Cut(image[strings.LastIndex(image, "/")+1:], "@")
	if _, tag, _ := strings.Cut(name, ":"); tag == "latest" || tag == "" && name != "" && !hasDigest {
		return corev1.PullAlways
	}
	return corev1.PullIfNotPresent
}

func defaultWorkload(part any) {
	switch p := part.(type) {
	case *appsv1.DeploymentSpec:
		point(&p.Replicas, 1)
		point(&p.RevisionHistoryLimit, 10)
		point(&p.ProgressDeadlineSeconds, 600)
		if fill(&p.Strategy.Type, appsv1.RollingUpdateDeploymentStrategyType); p.Strategy.Type == appsv1.RollingUpdateDeploymentStrategyType {
			point(&p.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
			point(&p.Strategy.RollingUpdate.MaxSurge, intstr.FromString("25%"))
			point(&p.Strategy.RollingUpdate.MaxUnavailable, intstr.FromString("25%"))
		}
	case *appsv1.ReplicaSetSpec:
		point(&p.Replicas, 1)
	case *appsv1.StatefulSetSpec:
		point(&p.Replicas, 1)
		point(&p.RevisionHistoryLimit, 10)
		fill(&p.PodManagementPolicy, appsv1.OrderedReadyPodManagement)
		point(&p.PersistentVolumeClaimRetentionPolicy, appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
		fill(&p.PersistentVolumeClaimRetentionPolicy.WhenDeleted, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
		fill(&p.PersistentVolumeClaimRetentionPolicy.WhenScaled, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
		if p.UpdateStrategy.Type == "" {
			p.UpdateStrategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
			point(&p.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
		}
		for i := range p.VolumeClaimTemplates {
			p.VolumeClaimTemplates[i].SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim"))
		}
	case *appsv1.RollingUpdateStatefulSetStrategy:
		point(&p.Partition, 0)
	case *appsv1.DaemonSetSpec:
		point(&p.RevisionHistoryLimit, 10)
		if fill(&p.UpdateStrategy.Type, appsv1.RollingUpdateDaemonSetStrategyType); p.UpdateStrategy.Type == appsv1.RollingUpdateDaemonSetStrategyType {
			point(&p.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateDaemonSet{})
			point(&p.UpdateStrategy.RollingUpdate.MaxSurge, intstr.FromInt32(0))
			point(&p.UpdateStrategy.RollingUpdate.MaxUnavailable, intstr.FromInt32(1))
		}
	case *batchv1.Job: // The template in a CronJob gets none of these.
		defaultJob(&p.Spec)
	case *batchv1.CronJobSpec:
		fill(&p.ConcurrencyPolicy, batchv1.AllowConcurrent)
		point(&p.Suspend, false)
		point(&p.SuccessfulJobsHistoryLimit, 3)
		point(&p.FailedJobsHistoryLimit, 1)
	}
}

func defaultJob(spec *batchv1.JobSpec) {
	if spec.Parallelism == nil {
		point(&spec.Completions, 1)
	}
	if spec.BackoffLimitPerIndex != nil {
		point(&spec.BackoffLimit, math.MaxInt32)
	}
	if spec.PodFailurePolicy != nil {
		point(&spec.PodReplacementPolicy, batchv1.Failed)
	}
	point(&spec.Parallelism, 1)
	point(&spec.BackoffLimit, 6)
	point(&spec.CompletionMode, batchv1.NonIndexedCompletion)
	point(&spec.Suspend, false)
	point(&spec.ManualSelector, false)
	point(&spec.PodReplacementPolicy, batchv1.TerminatingOrFailed)
}

func defaultOther(part any) {
	switch p := part.(type) {
	case *corev1.Secret:
		fill(&p.Type, corev1.SecretTypeOpaque)
		if p.Data == nil {
			p.Data = map[string][]byte{}
		}
		for key, value := range p.StringData {
			p.Data[key] = []byte(value)
		}
		p.StringData = nil
	case *corev1.ServiceSpec:
		defaultService(p)
	case *corev1.ServicePort:
		fill(&p.Protocol, corev1.ProtocolTCP)
		fill(&p.TargetPort, intstr.FromInt32(p.Port))
	case *corev1.PersistentVolumeClaim:
		fill(&p.Status.Phase, corev1.ClaimPending)
	case *corev1.PersistentVolumeClaimSpec:
		point(&p.VolumeMode, corev1.PersistentVolumeFilesystem)
	case *rbacv1.RoleRef:
		fill(&p.APIGroup, rbacv1.GroupName)
	case *rbacv1.Subject:
		if p.Kind != rbacv1.ServiceAccountKind {
			fill(&p.APIGroup, rbacv1.GroupName)
		}
	case *networkingv1.NetworkPolicySpec:
		if len(p.PolicyTypes) == 0 {
			if p.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}; len(p.Egress) > 0 {
				p.PolicyTypes = append(p.PolicyTypes, networkingv1.PolicyTypeEgress)
			}
		}
	case *networkingv1.NetworkPolicyPort:
		point(&p.Protocol, corev1.ProtocolTCP)
	}
}

func defaultService(spec *corev1.ServiceSpec) {
	fill(&spec.Type, corev1.ServiceTypeClusterIP)
	if fill(&spec.SessionAffinity, corev1.ServiceAffinityNone); spec.SessionAffinity == corev1.ServiceAffinityClientIP {
		point(&spec.SessionAffinityConfig, corev1.SessionAffinityConfig{ClientIP: &corev1.ClientIPConfig{TimeoutSeconds: ptr.To(corev1.DefaultClientIPServiceAffinitySeconds)}})
	}
	if spec.Type != corev1.ServiceTypeExternalName {
		point(&spec.InternalTrafficPolicy, corev1.ServiceInternalTrafficPolicyCluster)
	}
	if hasNodePorts(spec) {
		fill(&spec.ExternalTrafficPolicy, corev1.ServiceExternalTrafficPolicyCluster)
	}
	if spec.Type == corev1.ServiceTypeLoadBalancer {
		point(&spec.AllocateLoadBalancerNodePorts, true)
	}
}
