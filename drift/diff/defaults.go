package diff

import (
	"math"
	"strings"
)

// A defaultTest reports whether the server could have put a live value in a field
// that the user left unset. parent is the desired map that would hold the field.
type defaultTest func(parent map[string]any, live any) bool

type defaultTests map[string]defaultTest

// isDefault reports whether a live value is the server's default for a field.
func (s *shape) isDefault(parent map[string]any, key string, live any) bool {
	f := serverDefaults[s][key]
	return f != nil && f(parent, live)
}

// serverDefaults holds what the API server puts in the unset fields of each
// built-in struct. Defaults that depend on more than the struct are in server.go.
var serverDefaults = map[*shape]defaultTests{
	objectMeta: {"name": anything, "namespace": anything},

	corePodSpec: {
		"dnsPolicy": is("ClusterFirst"), "restartPolicy": is("Always"), "schedulerName": is("default-scheduler"),
		"terminationGracePeriodSeconds": is(30), "enableServiceLinks": is(true),
		"serviceAccountName": serviceAccount, "serviceAccount": serviceAccount,
	},
	coreContainer:                     containerDefaults,
	coreEphemeralContainer:            containerDefaults,
	coreProbe:                         {"timeoutSeconds": is(1), "periodSeconds": is(10), "successThreshold": is(1), "failureThreshold": is(3)},
	coreHTTPGetAction:                 {"path": is("/"), "scheme": is("HTTP")},
	coreGRPCAction:                    {"service": is("")},
	coreObjectFieldSelector:           {"apiVersion": is("v1")},
	coreFileKeySelector:               {"optional": is(false)},
	coreVolume:                        {"emptyDir": emptyDirForNoSource},
	coreSecretVolumeSource:            fileDefaults,
	coreConfigMapVolumeSource:         fileDefaults,
	coreDownwardAPIVolumeSource:       fileDefaults,
	coreProjectedVolumeSource:         fileDefaults,
	coreServiceAccountTokenProjection: {"expirationSeconds": is(3600)},
	coreHostPathVolumeSource:          {"type": is("")},
	coreImageVolumeSource:             {"pullPolicy": pullPolicyOf("reference")},
	coreISCSIVolumeSource:             {"iscsiInterface": is("default")},
	coreISCSIPersistentVolumeSource:   {"iscsiInterface": is("default")},
	coreRBDVolumeSource:               rbdDefaults,
	coreRBDPersistentVolumeSource:     rbdDefaults,
	coreScaleIOVolumeSource:           scaleIODefaults,
	coreScaleIOPersistentVolumeSource: scaleIODefaults,
	coreAzureDiskVolumeSource:         {"cachingMode": is("ReadWrite"), "fsType": is("ext4"), "readOnly": is(false), "kind": is("Shared")},

	coreServiceSpec: {
		"type": is("ClusterIP"), "sessionAffinity": is("None"), "allocateLoadBalancerNodePorts": is(true),
		"internalTrafficPolicy": is("Cluster"), "externalTrafficPolicy": is("Cluster"), "ipFamilyPolicy": ipFamilyPolicy,
		"clusterIP": allocatedAddress, "clusterIPs": anything, "ipFamilies": anything, "healthCheckNodePort": anything,
	},
	coreServicePort:    {"targetPort": copyOf("port"), "nodePort": anything},
	coreClientIPConfig: {"timeoutSeconds": is(10800)},
	coreSecret:         {"type": is("Opaque")},
	coreNamespaceSpec:  {"finalizers": is([]string{"kubernetes"})},
	coreNodeSpec:       {"podCIDR": anything, "podCIDRs": anything, "providerID": anything},
	coreTaint:          {"timeAdded": anything},
	corePersistentVolumeSpec: {
		"volumeMode": is("Filesystem"), "persistentVolumeReclaimPolicy": is("Retain"), "claimRef": anything,
	},
	corePersistentVolumeClaimSpec: {
		"volumeMode": is("Filesystem"), "dataSource": copyOf("dataSourceRef"), "dataSourceRef": copyOf("dataSource"),
	},
	coreReplicationControllerSpec: {"replicas": is(1), "selector": copyOf("template", "metadata", "labels")},

	appsReplicaSetSpec:                   {"replicas": is(1)},
	appsDeploymentSpec:                   {"replicas": is(1), "revisionHistoryLimit": is(10), "progressDeadlineSeconds": is(600)},
	appsDeploymentStrategy:               {"type": is("RollingUpdate")},
	appsRollingUpdateDeployment:          {"maxUnavailable": is("25%"), "maxSurge": is("25%")},
	appsDaemonSetSpec:                    {"revisionHistoryLimit": is(10)},
	appsDaemonSetUpdateStrategy:          {"type": is("RollingUpdate")},
	appsRollingUpdateDaemonSet:           {"maxUnavailable": is(1), "maxSurge": is(0)},
	appsStatefulSetSpec:                  {"replicas": is(1), "revisionHistoryLimit": is(10), "podManagementPolicy": is("OrderedReady")},
	appsStatefulSetUpdateStrategy:        {"type": is("RollingUpdate")},
	appsRollingUpdateStatefulSetStrategy: {"partition": is(0), "maxUnavailable": is(1)},

	appsStatefulSetPersistentVolumeClaimRetentionPolicy: {"whenDeleted": is("Retain"), "whenScaled": is("Retain")},

	batchJobSpec: {
		"completions": is(1), "parallelism": is(1), "completionMode": is("NonIndexed"), "suspend": is(false), "manualSelector": is(false),
		"backoffLimit":         ifSet("backoffLimitPerIndex", math.MaxInt32, 6),
		"podReplacementPolicy": ifSet("podFailurePolicy", "Failed", "TerminatingOrFailed"),
	},
	batchCronJobSpec: {
		"concurrencyPolicy": is("Allow"), "suspend": is(false),
		"successfulJobsHistoryLimit": is(3), "failedJobsHistoryLimit": is(1),
	},
	batchPodFailurePolicyOnPodConditionsPattern: {"status": is("True")},

	autoscalingHorizontalPodAutoscalerSpec: {
		"minReplicas": is(1), "targetCPUUtilizationPercentage": is(80),
		"metrics": document(`[{"type": "Resource", "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 80}}}]`),
	},
	autoscalingHPAScalingRules: {"selectPolicy": is("Max")},

	networkingNetworkPolicySpec:               {"policyTypes": policyTypes},
	networkingIngressClassParametersReference: {"scope": is("Cluster")},
	discoveryEndpointPort:                     {"name": is("")},

	// The server accepts only one group for each kind of role or subject.
	rbacRoleRef: {"apiGroup": anything},
	rbacSubject: {"apiGroup": anything},

	admissionregistrationMutatingWebhook:               admissionDefaults,
	admissionregistrationValidatingWebhook:             admissionDefaults,
	admissionregistrationValidatingAdmissionPolicySpec: admissionDefaults,
	admissionregistrationMatchResources:                admissionDefaults,
	admissionregistrationRuleWithOperations:            {"scope": is("*")},
	admissionregistrationNamedRuleWithOperations:       {"scope": is("*")},
	admissionregistrationServiceReference:              {"port": is(443)},
	admissionregistrationWebhookClientConfig:           {"caBundle": anything},

	schedulingPriorityClass: {"preemptionPolicy": is("PreemptLowerPriority")},
	storageStorageClass:     {"reclaimPolicy": is("Delete"), "volumeBindingMode": is("Immediate")},
	storageCSIDriverSpec: {
		"attachRequired": is(true), "podInfoOnMount": is(false), "storageCapacity": is(false),
		"requiresRepublish": is(false), "seLinuxMount": is(false),
		"fsGroupPolicy": is("ReadWriteOnceWithFSType"), "volumeLifecycleModes": is([]string{"Persistent"}),
	},

	flowcontrolFlowSchemaSpec:                    {"matchingPrecedence": is(1000)},
	flowcontrolLimitedPriorityLevelConfiguration: {"nominalConcurrencyShares": is(30), "lendablePercent": is(0)},
	flowcontrolExemptPriorityLevelConfiguration:  {"nominalConcurrencyShares": is(0), "lendablePercent": is(0)},
	flowcontrolQueuingConfiguration:              {"queues": is(64), "handSize": is(8), "queueLengthLimit": is(50)},

	resourceExactDeviceRequest: deviceDefaults,
	resourceDeviceSubRequest:   deviceDefaults,
	resourceDeviceToleration:   {"operator": is("Equal")},
	resourceDeviceTaint:        {"timeAdded": anything},

	apiServiceSpec:       {"caBundle": anything},
	definitionConversion: {"strategy": is("None")},
	definitionNames: {
		"singular": func(names map[string]any, live any) bool {
			return asString(live) == strings.ToLower(asString(names["kind"]))
		},
		"listKind": func(names map[string]any, live any) bool { return asString(live) == asString(names["kind"])+"List" },
	},
}

var (
	containerDefaults = defaultTests{
		"imagePullPolicy":        pullPolicyOf("image"),
		"terminationMessagePath": is("/dev/termination-log"), "terminationMessagePolicy": is("File"),
	}
	fileDefaults      = defaultTests{"defaultMode": is(0o644)}
	rbdDefaults       = defaultTests{"pool": is("rbd"), "user": is("admin"), "keyring": is("/etc/ceph/keyring")}
	scaleIODefaults   = defaultTests{"storageMode": is("ThinProvisioned"), "fsType": is("xfs")}
	deviceDefaults    = defaultTests{"allocationMode": is("ExactCount"), "count": is(1)}
	admissionDefaults = defaultTests{
		"failurePolicy": is("Fail"), "matchPolicy": is("Equivalent"), "reinvocationPolicy": is("Never"),
		"timeoutSeconds": is(10), "namespaceSelector": document(`{}`), "objectSelector": document(`{}`),
	}
)

// anything accepts any value. It is for one that the server or a controller chooses,
// such as a node port.
func anything(map[string]any, any) bool { return true }

func is(value any) defaultTest {
	return func(_ map[string]any, live any) bool { return sameValue(value, live) }
}

func document(written string) defaultTest {
	v, _ := decodeJSON(written)
	return is(v)
}

func copyOf(path ...string) defaultTest {
	return func(parent map[string]any, live any) bool { return sameValue(dig(parent, path...), live) }
}

// ifSet tests a default that depends on whether another field is set.
func ifSet(field string, then, otherwise any) defaultTest {
	return func(parent map[string]any, live any) bool {
		if parent[field] != nil {
			return sameValue(then, live)
		}
		return sameValue(otherwise, live)
	}
}

// pullPolicyOf tests the default pull policy, which depends on the tag of the image
// in the given field. An image with neither a tag nor a digest has the tag "latest".
func pullPolicyOf(field string) defaultTest {
	return func(parent map[string]any, live any) bool {
		name, _, pinned := strings.Cut(asString(parent[field]), "@")
		_, tag, tagged := strings.Cut(name[strings.LastIndexByte(name, '/')+1:], ":")
		if tag == "latest" || name != "" && !tagged && !pinned {
			return asString(live) == "Always"
		}
		return asString(live) == "IfNotPresent"
	}
}

func serviceAccount(pod map[string]any, live any) bool {
	return asString(live) == serviceAccountOf(pod)
}

func emptyDirForNoSource(volume map[string]any, live any) bool {
	for key, source := range volume {
		if key != "name" && source != nil {
			return false
		}
	}
	return len(asMap(live)) == 0
}

func allocatedAddress(_ map[string]any, live any) bool { return asString(live) != "None" }

func ipFamilyPolicy(service map[string]any, live any) bool {
	if asString(service["clusterIP"]) == "None" && len(asMap(service["selector"])) == 0 {
		return asString(live) == "RequireDualStack"
	}
	return asString(live) == "SingleStack"
}

func policyTypes(policy map[string]any, live any) bool {
	if len(asList(policy["egress"])) > 0 {
		return sameValue([]string{"Ingress", "Egress"}, live)
	}
	return sameValue([]string{"Ingress"}, live)
}
