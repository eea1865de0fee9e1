// Code generated from k8s.io/api@v0.35.0 by TestShapesAreCurrent. DO NOT EDIT.

package diff

import "k8s.io/apimachinery/pkg/runtime/schema"

var builtInKinds = map[schema.GroupKind]*shape{
	{Group: "", Kind: "Binding"}:                                                      coreBinding,
	{Group: "", Kind: "ComponentStatus"}:                                              coreComponentStatus,
	{Group: "", Kind: "ConfigMap"}:                                                    coreConfigMap,
	{Group: "", Kind: "Endpoints"}:                                                    coreEndpoints,
	{Group: "", Kind: "Event"}:                                                        coreEvent,
	{Group: "", Kind: "LimitRange"}:                                                   coreLimitRange,
	{Group: "", Kind: "Namespace"}:                                                    coreNamespace,
	{Group: "", Kind: "Node"}:                                                         coreNode,
	{Group: "", Kind: "PersistentVolume"}:                                             corePersistentVolume,
	{Group: "", Kind: "PersistentVolumeClaim"}:                                        corePersistentVolumeClaim,
	{Group: "", Kind: "Pod"}:                                                          corePod,
	{Group: "", Kind: "PodStatusResult"}:                                              corePodStatusResult,
	{Group: "", Kind: "PodTemplate"}:                                                  corePodTemplate,
	{Group: "", Kind: "RangeAllocation"}:                                              coreRangeAllocation,
	{Group: "", Kind: "ReplicationController"}:                                        coreReplicationController,
	{Group: "", Kind: "ResourceQuota"}:                                                coreResourceQuota,
	{Group: "", Kind: "Secret"}:                                                       coreSecret,
	{Group: "", Kind: "Service"}:                                                      coreService,
	{Group: "", Kind: "ServiceAccount"}:                                               coreServiceAccount,
	{Group: "admissionregistration.k8s.io", Kind: "MutatingWebhookConfiguration"}:     admissionregistrationMutatingWebhookConfiguration,
	{Group: "admissionregistration.k8s.io", Kind: "ValidatingAdmissionPolicy"}:        admissionregistrationValidatingAdmissionPolicy,
	{Group: "admissionregistration.k8s.io", Kind: "ValidatingAdmissionPolicyBinding"}: admissionregistrationValidatingAdmissionPolicyBinding,
	{Group: "admissionregistration.k8s.io", Kind: "ValidatingWebhookConfiguration"}:   admissionregistrationValidatingWebhookConfiguration,
	{Group: "apps", Kind: "ControllerRevision"}:                                       appsControllerRevision,
	{Group: "apps", Kind: "DaemonSet"}:                                                appsDaemonSet,
	{Group: "apps", Kind: "Deployment"}:                                               appsDeployment,
	{Group: "apps", Kind: "ReplicaSet"}:                                               appsReplicaSet,
	{Group: "apps", Kind: "StatefulSet"}:                                              appsStatefulSet,
	{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}:                           autoscalingHorizontalPodAutoscaler,
	{Group: "batch", Kind: "CronJob"}:                                                 batchCronJob,
	{Group: "batch", Kind: "Job"}:                                                     batchJob,
	{Group: "certificates.k8s.io", Kind: "CertificateSigningRequest"}:                 certificatesCertificateSigningRequest,
	{Group: "coordination.k8s.io", Kind: "Lease"}:                                     coordinationLease,
	{Group: "discovery.k8s.io", Kind: "EndpointSlice"}:                                discoveryEndpointSlice,
	{Group: "flowcontrol.apiserver.k8s.io", Kind: "FlowSchema"}:                       flowcontrolFlowSchema,
	{Group: "flowcontrol.apiserver.k8s.io", Kind: "PriorityLevelConfiguration"}:       flowcontrolPriorityLevelConfiguration,
	{Group: "networking.k8s.io", Kind: "IPAddress"}:                                   networkingIPAddress,
	{Group: "networking.k8s.io", Kind: "Ingress"}:                                     networkingIngress,
	{Group: "networking.k8s.io", Kind: "IngressClass"}:                                networkingIngressClass,
	{Group: "networking.k8s.io", Kind: "NetworkPolicy"}:                               networkingNetworkPolicy,
	{Group: "networking.k8s.io", Kind: "ServiceCIDR"}:                                 networkingServiceCIDR,
	{Group: "node.k8s.io", Kind: "RuntimeClass"}:                                      nodeRuntimeClass,
	{Group: "policy", Kind: "Eviction"}:                                               policyEviction,
	{Group: "policy", Kind: "PodDisruptionBudget"}:                                    policyPodDisruptionBudget,
	{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole"}:                         rbacClusterRole,
	{Group: "rbac.authorization.k8s.io", Kind: "ClusterRoleBinding"}:                  rbacClusterRoleBinding,
	{Group: "rbac.authorization.k8s.io", Kind: "Role"}:                                rbacRole,
	{Group: "rbac.authorization.k8s.io", Kind: "RoleBinding"}:                         rbacRoleBinding,
	{Group: "resource.k8s.io", Kind: "DeviceClass"}:                                   resourceDeviceClass,
	{Group: "resource.k8s.io", Kind: "ResourceClaim"}:                                 resourceResourceClaim,
	{Group: "resource.k8s.io", Kind: "ResourceClaimTemplate"}:                         resourceResourceClaimTemplate,
	{Group: "resource.k8s.io", Kind: "ResourceSlice"}:                                 resourceResourceSlice,
	{Group: "scheduling.k8s.io", Kind: "PriorityClass"}:                               schedulingPriorityClass,
	{Group: "storage.k8s.io", Kind: "CSIDriver"}:                                      storageCSIDriver,
	{Group: "storage.k8s.io", Kind: "CSINode"}:                                        storageCSINode,
	{Group: "storage.k8s.io", Kind: "CSIStorageCapacity"}:                             storageCSIStorageCapacity,
	{Group: "storage.k8s.io", Kind: "StorageClass"}:                                   storageStorageClass,
	{Group: "storage.k8s.io", Kind: "VolumeAttachment"}:                               storageVolumeAttachment,
	{Group: "storage.k8s.io", Kind: "VolumeAttributesClass"}:                          storageVolumeAttributesClass,
}

var admissionregistrationAuditAnnotation = &shape{fields: map[string]*shape{"key": scalar, "valueExpression": scalar}}
var admissionregistrationMatchCondition = &shape{fields: map[string]*shape{"name": scalar, "expression": scalar}}
var admissionregistrationMatchResources = &shape{traits: atomic | indivisible, fields: map[string]*shape{"namespaceSelector": {traits: atomic | meansPresence, fields: metaLabelSelector.fields}, "objectSelector": {traits: atomic | meansPresence, fields: metaLabelSelector.fields}, "resourceRules": {each: admissionregistrationNamedRuleWithOperations}, "excludeResourceRules": {each: admissionregistrationNamedRuleWithOperations}}}
var admissionregistrationMutatingWebhook = &shape{fields: map[string]*shape{"name": scalar, "clientConfig": admissionregistrationWebhookClientConfig, "rules": {traits: unordered, each: admissionregistrationRuleWithOperations}, "namespaceSelector": {traits: atomic | meansPresence, fields: metaLabelSelector.fields}, "objectSelector": {traits: atomic | meansPresence, fields: metaLabelSelector.fields}, "admissionReviewVersions": plainList, "matchConditions": {traits: unordered | shared, keys: []string{"name"}, each: admissionregistrationMatchCondition}}}
var admissionregistrationMutatingWebhookConfiguration = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "webhooks": {traits: unordered | shared | sequenced, keys: []string{"name"}, each: admissionregistrationMutatingWebhook}}}
var admissionregistrationNamedRuleWithOperations = &shape{traits: atomic, fields: map[string]*shape{"resourceNames": {traits: unordered}, "operations": {traits: unordered}, "apiGroups": {traits: unordered}, "apiVersions": {traits: unordered}, "resources": {traits: unordered}}}
var admissionregistrationParamKind = &shape{traits: atomic | indivisible, fields: map[string]*shape{"apiVersion": scalar, "kind": scalar}}
var admissionregistrationParamRef = &shape{traits: atomic | indivisible, fields: map[string]*shape{"name": scalar, "namespace": scalar, "selector": {traits: atomic | meansPresence, fields: metaLabelSelector.fields}}}
var admissionregistrationRuleWithOperations = &shape{fields: map[string]*shape{"operations": {traits: unordered}, "apiGroups": {traits: unordered}, "apiVersions": {traits: unordered}, "resources": {traits: unordered}}}
var admissionregistrationServiceReference = &shape{traits: indivisible, fields: map[string]*shape{"namespace": scalar, "name": scalar}}
var admissionregistrationValidatingAdmissionPolicy = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": admissionregistrationValidatingAdmissionPolicySpec}}
var admissionregistrationValidatingAdmissionPolicyBinding = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": admissionregistrationValidatingAdmissionPolicyBindingSpec}}
var admissionregistrationValidatingAdmissionPolicyBindingSpec = &shape{fields: map[string]*shape{"policyName": scalar, "paramRef": admissionregistrationParamRef, "matchResources": admissionregistrationMatchResources, "validationActions": plainList}}
var admissionregistrationValidatingAdmissionPolicySpec = &shape{fields: map[string]*shape{"paramKind": admissionregistrationParamKind, "matchConstraints": admissionregistrationMatchResources, "validations": {each: admissionregistrationValidation}, "auditAnnotations": {each: admissionregistrationAuditAnnotation}, "matchConditions": {traits: unordered | shared, keys: []string{"name"}, each: admissionregistrationMatchCondition}, "variables": {traits: unordered | shared, keys: []string{"name"}, each: admissionregistrationVariable}}}
var admissionregistrationValidatingWebhook = &shape{fields: map[string]*shape{"name": scalar, "clientConfig": admissionregistrationWebhookClientConfig, "rules": {traits: unordered, each: admissionregistrationRuleWithOperations}, "namespaceSelector": {traits: atomic | meansPresence, fields: metaLabelSelector.fields}, "objectSelector": {traits: atomic | meansPresence, fields: metaLabelSelector.fields}, "admissionReviewVersions": plainList, "matchConditions": {traits: unordered | shared, keys: []string{"name"}, each: admissionregistrationMatchCondition}}}
var admissionregistrationValidatingWebhookConfiguration = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "webhooks": {traits: unordered | shared, keys: []string{"name"}, each: admissionregistrationValidatingWebhook}}}
var admissionregistrationValidation = &shape{fields: map[string]*shape{"expression": scalar, "message": scalar, "messageExpression": scalar}}
var admissionregistrationVariable = &shape{traits: atomic, fields: map[string]*shape{"name": scalar, "expression": scalar}}
var admissionregistrationWebhookClientConfig = &shape{fields: map[string]*shape{"service": admissionregistrationServiceReference, "caBundle": {traits: dropsZero | binary | defaulted}}}
var appsControllerRevision = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "revision": scalar}}
var appsDaemonSet = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": appsDaemonSetSpec}}
var appsDaemonSetSpec = &shape{fields: map[string]*shape{"selector": {traits: atomic | meansPresence, fields: metaLabelSelector.fields}, "template": corePodTemplateSpec, "updateStrategy": appsDaemonSetUpdateStrategy, "minReadySeconds": scalar}}
var appsDaemonSetUpdateStrategy = &shape{fields: map[string]*shape{"type": defaultedScalar, "rollingUpdate": appsRollingUpdateDaemonSet}}
var appsDeployment = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": appsDeploymentSpec}}
var appsDeploymentSpec = &shape{fields: map[string]*shape{"selector": {traits: atomic | meansPresence, fields: metaLabelSelector.fields}, "template": corePodTemplateSpec, "strategy": appsDeploymentStrategy, "minReadySeconds": scalar, "paused": scalar}}
var appsDeploymentStrategy = &shape{fields: map[string]*shape{"type": defaultedScalar, "rollingUpdate": appsRollingUpdateDeployment}}
var appsReplicaSet = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": appsReplicaSetSpec}}
var appsReplicaSetSpec = &shape{fields: map[string]*shape{"minReadySeconds": scalar, "selector": {traits: atomic | meansPresence, fields: metaLabelSelector.fields}, "template": corePodTemplateSpec}}
var appsRollingUpdateDaemonSet = &shape{traits: indivisible, fields: map[string]*shape{}}
var appsRollingUpdateDeployment = &shape{traits: indivisible, fields: map[string]*shape{}}
var appsRollingUpdateStatefulSetStrategy = &shape{traits: indivisible, fields: map[string]*shape{}}
var appsStatefulSet = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": appsStatefulSetSpec}}
var appsStatefulSetOrdinals = &shape{traits: indivisible, fields: map[string]*shape{"start": scalar}}
var appsStatefulSetPersistentVolumeClaimRetentionPolicy = &shape{traits: indivisible, fields: map[string]*shape{"whenDeleted": defaultedScalar, "whenScaled": defaultedScalar}}
var appsStatefulSetSpec = &shape{fields: map[string]*shape{"selector": {traits: atomic | meansPresence, fields: metaLabelSelector.fields}, "template": corePodTemplateSpec, "volumeClaimTemplates": {each: corePersistentVolumeClaim}, "serviceName": scalar, "podManagementPolicy": defaultedScalar, "updateStrategy": appsStatefulSetUpdateStrategy, "minReadySeconds": scalar, "persistentVolumeClaimRetentionPolicy": appsStatefulSetPersistentVolumeClaimRetentionPolicy, "ordinals": appsStatefulSetOrdinals}}
var appsStatefulSetUpdateStrategy = &shape{fields: map[string]*shape{"type": defaultedScalar, "rollingUpdate": appsRollingUpdateStatefulSetStrategy}}
var autoscalingContainerResourceMetricSource = &shape{traits: indivisible, fields: map[string]*shape{"name": scalar, "target": autoscalingMetricTarget, "container": scalar}}
var autoscalingCrossVersionObjectReference = &shape{fields: map[string]*shape{"kind": scalar, "name": scalar, "apiVersion": scalar}}
var autoscalingExternalMetricSource = &shape{traits: indivisible, fields: map[string]*shape{"metric": autoscalingMetricIdentifier, "target": autoscalingMetricTarget}}
var autoscalingHPAScalingPolicy = &shape{fields: map[string]*shape{"type": scalar, "value": scalar, "periodSeconds": defaultedScalar}}
var autoscalingHPAScalingRules = &shape{traits: indivisible, fields: map[string]*shape{"policies": {traits: unordered, each: autoscalingHPAScalingPolicy}, "tolerance": {traits: quantity}}}
var autoscalingHorizontalPodAutoscaler = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": autoscalingHorizontalPodAutoscalerSpec}}
var autoscalingHorizontalPodAutoscalerBehavior = &shape{traits: indivisible, fields: map[string]*shape{"scaleUp": autoscalingHPAScalingRules, "scaleDown": autoscalingHPAScalingRules}}
var autoscalingHorizontalPodAutoscalerSpec = &shape{fields: map[string]*shape{"scaleTargetRef": autoscalingCrossVersionObjectReference, "maxReplicas": scalar, "metrics": {traits: unordered | defaulted, each: autoscalingMetricSpec}, "behavior": autoscalingHorizontalPodAutoscalerBehavior}}
var autoscalingMetricIdentifier = &shape{fields: map[string]*shape{"name": scalar, "selector": {traits: atomic | meansPresence, fields: metaLabelSelector.fields}}}
var autoscalingMetricSpec = &shape{fields: map[string]*shape{"type": scalar, "object": autoscalingObjectMetricSource, "pods": autoscalingPodsMetricSource, "resource": autoscalingResourceMetricSource, "containerResource": autoscalingContainerResourceMetricSource, "external": autoscalingExternalMetricSource}}
var autoscalingMetricTarget = &shape{fields: map[string]*shape{"type": scalar, "value": {traits: quantity}, "averageValue": {traits: quantity}}}
var autoscalingObjectMetricSource = &shape{traits: indivisible, fields: map[string]*shape{"describedObject": autoscalingCrossVersionObjectReference, "target": autoscalingMetricTarget, "metric": autoscalingMetricIdentifier}}
var autoscalingPodsMetricSource = &shape{traits: indivisible, fields: map[string]*shape{"metric": autoscalingMetricIdentifier, "target": autoscalingMetricTarget}}
var autoscalingResourceMetricSource = &shape{traits: indivisible, fields: map[string]*shape{"name": scalar, "target": autoscalingMetricTarget}}
var batchCronJob = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": batchCronJobSpec}}
var batchCronJobSpec = &shape{fields: map[string]*shape{"schedule": scalar, "concurrencyPolicy": defaultedScalar, "jobTemplate": batchJobTemplateSpec}}
var batchJob = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": batchJobSpec}}
var batchJobSpec = &shape{fields: map[string]*shape{"podFailurePolicy": batchPodFailurePolicy, "successPolicy": batchSuccessPolicy, "selector": {traits: atomic | meansPresence, fields: metaLabelSelector.fields}, "template": corePodTemplateSpec}}
var batchJobTemplateSpec = &shape{fields: map[string]*shape{"metadata": objectMeta, "spec": batchJobSpec}}
var batchPodFailurePolicy = &shape{traits: indivisible, fields: map[string]*shape{"rules": {each: batchPodFailurePolicyRule}}}
var batchPodFailurePolicyOnExitCodesRequirement = &shape{traits: indivisible, fields: map[string]*shape{"operator": scalar, "values": {traits: unordered}}}
var batchPodFailurePolicyOnPodConditionsPattern = &shape{fields: map[string]*shape{"type": scalar, "status": defaultedScalar}}
var batchPodFailurePolicyRule = &shape{fields: map[string]*shape{"action": scalar, "onExitCodes": batchPodFailurePolicyOnExitCodesRequirement, "onPodConditions": {each: batchPodFailurePolicyOnPodConditionsPattern}}}
var batchSuccessPolicy = &shape{traits: indivisible, fields: map[string]*shape{"rules": {each: batchSuccessPolicyRule}}}
var batchSuccessPolicyRule = &shape{fields: map[string]*shape{}}
var certificatesCertificateSigningRequest = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": certificatesCertificateSigningRequestSpec}}
var certificatesCertificateSigningRequestSpec = &shape{fields: map[string]*shape{"request": {traits: dropsZero | binary}, "signerName": scalar, "usages": plainList, "username": scalar, "uid": scalar, "groups": plainList, "extra": {traits: freeForm, each: plainList}}}
var coordinationLease = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": coordinationLeaseSpec}}
var coordinationLeaseSpec = &shape{fields: map[string]*shape{"acquireTime": {traits: timestamp}, "renewTime": {traits: timestamp}}}
var coreAWSElasticBlockStoreVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"volumeID": scalar, "fsType": scalar, "partition": scalar, "readOnly": scalar}}
var coreAffinity = &shape{fields: map[string]*shape{"nodeAffinity": coreNodeAffinity, "podAffinity": corePodAffinity, "podAntiAffinity": corePodAntiAffinity}}
var coreAppArmorProfile = &shape{traits: indivisible, fields: map[string]*shape{"type": scalar}}
var coreAzureDiskVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"diskName": scalar, "diskURI": scalar}}
var coreAzureFilePersistentVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"secretName": scalar, "shareName": scalar, "readOnly": scalar}}
var coreAzureFileVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"secretName": scalar, "shareName": scalar, "readOnly": scalar}}
var coreBinding = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "target": coreObjectReference}}
var coreCSIPersistentVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"driver": scalar, "volumeHandle": scalar, "readOnly": scalar, "fsType": scalar, "volumeAttributes": {traits: freeForm}, "controllerPublishSecretRef": coreSecretReference, "nodeStageSecretRef": coreSecretReference, "nodePublishSecretRef": coreSecretReference, "controllerExpandSecretRef": coreSecretReference, "nodeExpandSecretRef": coreSecretReference}}
var coreCSIVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"driver": scalar, "volumeAttributes": {traits: freeForm}, "nodePublishSecretRef": coreLocalObjectReference}}
var coreCapabilities = &shape{traits: indivisible, fields: map[string]*shape{"add": {traits: unordered}, "drop": {traits: unordered}}}
var coreCephFSPersistentVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"monitors": plainList, "path": scalar, "user": defaultedScalar, "secretFile": scalar, "secretRef": coreSecretReference, "readOnly": scalar}}
var coreCephFSVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"monitors": plainList, "path": scalar, "user": defaultedScalar, "secretFile": scalar, "secretRef": coreLocalObjectReference, "readOnly": scalar}}
var coreCinderPersistentVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"volumeID": scalar, "fsType": scalar, "readOnly": scalar, "secretRef": coreSecretReference}}
var coreCinderVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"volumeID": scalar, "fsType": scalar, "readOnly": scalar, "secretRef": coreLocalObjectReference}}
var coreClientIPConfig = &shape{traits: indivisible, fields: map[string]*shape{}}
var coreClusterTrustBundleProjection = &shape{traits: indivisible, fields: map[string]*shape{"labelSelector": {traits: atomic | meansPresence, fields: metaLabelSelector.fields}, "path": scalar}}
var coreComponentCondition = &shape{fields: map[string]*shape{"type": scalar, "status": scalar, "message": scalar, "error": scalar}}
var coreComponentStatus = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "conditions": {traits: unordered | shared, keys: []string{"type"}, each: coreComponentCondition}}}
var coreConfigMap = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "data": {traits: freeForm}, "binaryData": {traits: freeForm, each: &shape{traits: binary}}}}
var coreConfigMapEnvSource = &shape{traits: indivisible, fields: map[string]*shape{"name": scalar}}
var coreConfigMapKeySelector = &shape{traits: atomic | indivisible, fields: map[string]*shape{"name": scalar, "key": scalar}}
var coreConfigMapNodeConfigSource = &shape{traits: indivisible, fields: map[string]*shape{"namespace": scalar, "name": scalar, "uid": scalar, "resourceVersion": scalar, "kubeletConfigKey": scalar}}
var coreConfigMapProjection = &shape{traits: indivisible, fields: map[string]*shape{"name": scalar, "items": {each: coreKeyToPath}}}
var coreConfigMapVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"name": scalar, "items": {each: coreKeyToPath}}}
var coreContainer = &shape{fields: map[string]*shape{"name": scalar, "image": scalar, "command": plainList, "args": plainList, "workingDir": scalar, "ports": {traits: unordered | shared, keys: []string{"containerPort", "protocol"}, each: coreContainerPort}, "envFrom": {each: coreEnvFromSource}, "env": {traits: unordered | shared | variables, keys: []string{"name"}, each: coreEnvVar}, "resources": coreResourceRequirements, "resizePolicy": {each: coreContainerResizePolicy}, "restartPolicyRules": {each: coreContainerRestartRule}, "volumeMounts": {traits: unordered | shared, keys: []string{"mountPath"}, each: coreVolumeMount}, "volumeDevices": {traits: unordered | shared, keys: []string{"devicePath"}, each: coreVolumeDevice}, "livenessProbe": coreProbe, "readinessProbe": coreProbe, "startupProbe": coreProbe, "lifecycle": coreLifecycle, "terminationMessagePath": defaultedScalar, "terminationMessagePolicy": defaultedScalar, "imagePullPolicy": defaultedScalar, "securityContext": coreSecurityContext, "stdin": scalar, "stdinOnce": scalar, "tty": scalar}}
var coreContainerPort = &shape{fields: map[string]*shape{"name": scalar, "hostPort": scalar, "containerPort": scalar, "protocol": portProtocol, "hostIP": scalar}}
var coreContainerResizePolicy = &shape{fields: map[string]*shape{"resourceName": scalar, "restartPolicy": defaultedScalar}}
var coreContainerRestartRule = &shape{fields: map[string]*shape{"action": scalar, "exitCodes": coreContainerRestartRuleOnExitCodes}}
var coreContainerRestartRuleOnExitCodes = &shape{traits: indivisible, fields: map[string]*shape{"operator": scalar, "values": {traits: unordered}}}
var coreDownwardAPIProjection = &shape{traits: indivisible, fields: map[string]*shape{"items": {each: coreDownwardAPIVolumeFile}}}
var coreDownwardAPIVolumeFile = &shape{fields: map[string]*shape{"path": scalar, "fieldRef": coreObjectFieldSelector, "resourceFieldRef": coreResourceFieldSelector}}
var coreDownwardAPIVolumeSource = &shape{traits: meansPresence, fields: map[string]*shape{"items": {each: coreDownwardAPIVolumeFile}}}
var coreEmptyDirVolumeSource = &shape{traits: meansPresence, fields: map[string]*shape{"medium": scalar, "sizeLimit": {traits: quantity}}}
var coreEndpointAddress = &shape{traits: atomic, fields: map[string]*shape{"ip": scalar, "hostname": scalar, "targetRef": coreObjectReference}}
var coreEndpointPort = &shape{traits: atomic, fields: map[string]*shape{"name": scalar, "port": scalar, "protocol": portProtocol}}
var coreEndpointSubset = &shape{fields: map[string]*shape{"addresses": {traits: unordered, each: coreEndpointAddress}, "notReadyAddresses": {traits: unordered, each: coreEndpointAddress}, "ports": {traits: unordered, each: coreEndpointPort}}}
var coreEndpoints = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "subsets": {traits: unordered, each: coreEndpointSubset}}}
var coreEnvFromSource = &shape{fields: map[string]*shape{"prefix": scalar, "configMapRef": coreConfigMapEnvSource, "secretRef": coreSecretEnvSource}}
var coreEnvVar = &shape{fields: map[string]*shape{"name": scalar, "value": scalar, "valueFrom": coreEnvVarSource}}
var coreEnvVarSource = &shape{traits: indivisible, fields: map[string]*shape{"fieldRef": coreObjectFieldSelector, "resourceFieldRef": coreResourceFieldSelector, "configMapKeyRef": coreConfigMapKeySelector, "secretKeyRef": coreSecretKeySelector, "fileKeyRef": coreFileKeySelector}}
var coreEphemeralContainer = &shape{fields: map[string]*shape{"name": scalar, "image": scalar, "command": plainList, "args": plainList, "workingDir": scalar, "ports": {traits: unordered | shared, keys: []string{"containerPort", "protocol"}, each: coreContainerPort}, "envFrom": {each: coreEnvFromSource}, "env": {traits: unordered | shared | variables, keys: []string{"name"}, each: coreEnvVar}, "resources": coreResourceRequirements, "resizePolicy": {each: coreContainerResizePolicy}, "restartPolicyRules": {each: coreContainerRestartRule}, "volumeMounts": {traits: unordered | shared, keys: []string{"mountPath"}, each: coreVolumeMount}, "volumeDevices": {traits: unordered | shared, keys: []string{"devicePath"}, each: coreVolumeDevice}, "livenessProbe": coreProbe, "readinessProbe": coreProbe, "startupProbe": coreProbe, "lifecycle": coreLifecycle, "terminationMessagePath": defaultedScalar, "terminationMessagePolicy": defaultedScalar, "imagePullPolicy": defaultedScalar, "securityContext": coreSecurityContext, "stdin": scalar, "stdinOnce": scalar, "tty": scalar, "targetContainerName": scalar}}
var coreEphemeralVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"volumeClaimTemplate": corePersistentVolumeClaimTemplate}}
var coreEvent = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "involvedObject": coreObjectReference, "reason": scalar, "message": scalar, "source": coreEventSource, "firstTimestamp": {traits: timestamp | wholeSeconds}, "lastTimestamp": {traits: timestamp | wholeSeconds}, "count": scalar, "type": scalar, "eventTime": {traits: timestamp}, "series": coreEventSeries, "action": scalar, "related": coreObjectReference, "reportingComponent": scalar, "reportingInstance": scalar}}
var coreEventSeries = &shape{traits: indivisible, fields: map[string]*shape{"count": scalar, "lastObservedTime": {traits: timestamp}}}
var coreEventSource = &shape{fields: map[string]*shape{"component": scalar, "host": scalar}}
var coreExecAction = &shape{traits: indivisible, fields: map[string]*shape{"command": plainList}}
var coreFCVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"targetWWNs": plainList, "fsType": scalar, "readOnly": scalar, "wwids": plainList}}
var coreFileKeySelector = &shape{traits: atomic | indivisible, fields: map[string]*shape{"volumeName": scalar, "path": scalar, "key": scalar}}
var coreFlexPersistentVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"driver": scalar, "fsType": scalar, "secretRef": coreSecretReference, "readOnly": scalar, "options": {traits: freeForm}}}
var coreFlexVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"driver": scalar, "fsType": scalar, "secretRef": coreLocalObjectReference, "readOnly": scalar, "options": {traits: freeForm}}}
var coreFlockerVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"datasetName": scalar, "datasetUUID": scalar}}
var coreGCEPersistentDiskVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"pdName": scalar, "fsType": scalar, "partition": scalar, "readOnly": scalar}}
var coreGRPCAction = &shape{traits: indivisible, fields: map[string]*shape{"port": scalar}}
var coreGitRepoVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"repository": scalar, "revision": scalar, "directory": scalar}}
var coreGlusterfsPersistentVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"endpoints": scalar, "path": scalar, "readOnly": scalar}}
var coreGlusterfsVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"endpoints": scalar, "path": scalar, "readOnly": scalar}}
var coreHTTPGetAction = &shape{traits: indivisible, fields: map[string]*shape{"path": defaultedScalar, "port": scalar, "host": scalar, "scheme": defaultedScalar, "httpHeaders": {each: coreHTTPHeader}}}
var coreHTTPHeader = &shape{fields: map[string]*shape{"name": scalar, "value": scalar}}
var coreHostAlias = &shape{fields: map[string]*shape{"ip": scalar, "hostnames": plainList}}
var coreHostPathVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"path": scalar}}
var coreISCSIPersistentVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"targetPortal": scalar, "iqn": scalar, "lun": scalar, "iscsiInterface": defaultedScalar, "fsType": scalar, "readOnly": scalar, "portals": plainList, "chapAuthDiscovery": scalar, "chapAuthSession": scalar, "secretRef": coreSecretReference}}
var coreISCSIVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"targetPortal": scalar, "iqn": scalar, "lun": scalar, "iscsiInterface": defaultedScalar, "fsType": scalar, "readOnly": scalar, "portals": plainList, "chapAuthDiscovery": scalar, "chapAuthSession": scalar, "secretRef": coreLocalObjectReference}}
var coreImageVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"reference": scalar, "pullPolicy": defaultedScalar}}
var coreKeyToPath = &shape{fields: map[string]*shape{"key": scalar, "path": scalar}}
var coreLifecycle = &shape{fields: map[string]*shape{"postStart": coreLifecycleHandler, "preStop": coreLifecycleHandler}}
var coreLifecycleHandler = &shape{traits: indivisible, fields: map[string]*shape{"exec": coreExecAction, "httpGet": coreHTTPGetAction, "tcpSocket": coreTCPSocketAction, "sleep": coreSleepAction}}
var coreLimitRange = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": coreLimitRangeSpec}}
var coreLimitRangeItem = &shape{fields: map[string]*shape{"type": scalar, "max": {traits: freeForm, each: &shape{traits: quantity | milli}}, "min": {traits: freeForm, each: &shape{traits: quantity | milli}}, "default": {traits: freeForm, each: &shape{traits: quantity | milli}}, "defaultRequest": {traits: freeForm, each: &shape{traits: quantity | milli}}, "maxLimitRequestRatio": {traits: freeForm, each: &shape{traits: quantity | milli}}}}
var coreLimitRangeSpec = &shape{fields: map[string]*shape{"limits": {each: coreLimitRangeItem}}}
var coreLocalObjectReference = &shape{traits: atomic | indivisible, fields: map[string]*shape{"name": scalar}}
var coreLocalVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"path": scalar}}
var coreNFSVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"server": scalar, "path": scalar, "readOnly": scalar}}
var coreNamespace = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": coreNamespaceSpec}}
var coreNamespaceSpec = &shape{fields: map[string]*shape{"finalizers": {traits: unordered | shared}}}
var coreNode = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": coreNodeSpec}}
var coreNodeAffinity = &shape{traits: indivisible, fields: map[string]*shape{"requiredDuringSchedulingIgnoredDuringExecution": coreNodeSelector, "preferredDuringSchedulingIgnoredDuringExecution": {traits: unordered, each: corePreferredSchedulingTerm}}}
var coreNodeConfigSource = &shape{traits: indivisible, fields: map[string]*shape{"configMap": coreConfigMapNodeConfigSource}}
var coreNodeSelector = &shape{traits: atomic | indivisible, fields: map[string]*shape{"nodeSelectorTerms": {traits: unordered, each: coreNodeSelectorTerm}}}
var coreNodeSelectorRequirement = &shape{fields: map[string]*shape{"key": scalar, "operator": scalar, "values": {traits: unordered}}}
var coreNodeSelectorTerm = &shape{traits: atomic, fields: map[string]*shape{"matchExpressions": {traits: unordered, each: coreNodeSelectorRequirement}, "matchFields": {traits: unordered, each: coreNodeSelectorRequirement}}}
var coreNodeSpec = &shape{fields: map[string]*shape{"podCIDR": defaultedScalar, "podCIDRs": {traits: defaulted}, "providerID": defaultedScalar, "unschedulable": scalar, "taints": {traits: unordered | shared | replacedWhole, keys: []string{"key"}, each: coreTaint}, "configSource": coreNodeConfigSource, "externalID": scalar}}
var coreObjectFieldSelector = &shape{traits: atomic | indivisible, fields: map[string]*shape{"apiVersion": defaultedScalar, "fieldPath": scalar}}
var coreObjectReference = &shape{traits: indivisible, fields: map[string]*shape{"kind": scalar, "namespace": scalar, "name": scalar, "uid": scalar, "apiVersion": scalar, "resourceVersion": scalar, "fieldPath": scalar}}
var corePersistentVolume = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": corePersistentVolumeSpec}}
var corePersistentVolumeClaim = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": corePersistentVolumeClaimSpec}}
var corePersistentVolumeClaimSpec = &shape{fields: map[string]*shape{"accessModes": {traits: unordered}, "selector": {traits: atomic | meansPresence, fields: metaLabelSelector.fields}, "resources": coreVolumeResourceRequirements, "volumeName": defaultedScalar, "dataSource": coreTypedLocalObjectReference, "dataSourceRef": coreTypedObjectReference}}
var corePersistentVolumeClaimTemplate = &shape{traits: indivisible, fields: map[string]*shape{"metadata": objectMeta, "spec": corePersistentVolumeClaimSpec}}
var corePersistentVolumeClaimVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"claimName": scalar, "readOnly": scalar}}
var corePersistentVolumeSpec = &shape{traits: indivisible, fields: map[string]*shape{"capacity": {traits: freeForm, each: &shape{traits: quantity | milli}}, "gcePersistentDisk": coreGCEPersistentDiskVolumeSource, "awsElasticBlockStore": coreAWSElasticBlockStoreVolumeSource, "hostPath": coreHostPathVolumeSource, "glusterfs": coreGlusterfsPersistentVolumeSource, "nfs": coreNFSVolumeSource, "rbd": coreRBDPersistentVolumeSource, "iscsi": coreISCSIPersistentVolumeSource, "cinder": coreCinderPersistentVolumeSource, "cephfs": coreCephFSPersistentVolumeSource, "fc": coreFCVolumeSource, "flocker": coreFlockerVolumeSource, "flexVolume": coreFlexPersistentVolumeSource, "azureFile": coreAzureFilePersistentVolumeSource, "vsphereVolume": coreVsphereVirtualDiskVolumeSource, "quobyte": coreQuobyteVolumeSource, "azureDisk": coreAzureDiskVolumeSource, "photonPersistentDisk": corePhotonPersistentDiskVolumeSource, "portworxVolume": corePortworxVolumeSource, "scaleIO": coreScaleIOPersistentVolumeSource, "local": coreLocalVolumeSource, "storageos": coreStorageOSPersistentVolumeSource, "csi": coreCSIPersistentVolumeSource, "accessModes": {traits: unordered}, "claimRef": coreObjectReference, "persistentVolumeReclaimPolicy": defaultedScalar, "storageClassName": scalar, "mountOptions": plainList, "nodeAffinity": coreVolumeNodeAffinity}}
var corePhotonPersistentDiskVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"pdID": scalar, "fsType": scalar}}
var corePod = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": corePodSpec}}
var corePodAffinity = &shape{traits: indivisible, fields: map[string]*shape{"requiredDuringSchedulingIgnoredDuringExecution": {traits: unordered, each: corePodAffinityTerm}, "preferredDuringSchedulingIgnoredDuringExecution": {traits: unordered, each: coreWeightedPodAffinityTerm}}}
var corePodAffinityTerm = &shape{fields: map[string]*shape{"labelSelector": {traits: atomic | meansPresence, fields: metaLabelSelector.fields}, "namespaces": {traits: unordered}, "topologyKey": scalar, "namespaceSelector": {traits: atomic | meansPresence, fields: metaLabelSelector.fields}, "matchLabelKeys": plainList, "mismatchLabelKeys": plainList}}
var corePodAntiAffinity = &shape{traits: indivisible, fields: map[string]*shape{"requiredDuringSchedulingIgnoredDuringExecution": {traits: unordered, each: corePodAffinityTerm}, "preferredDuringSchedulingIgnoredDuringExecution": {traits: unordered, each: coreWeightedPodAffinityTerm}}}
var corePodCertificateProjection = &shape{traits: indivisible, fields: map[string]*shape{"signerName": scalar, "keyType": scalar, "credentialBundlePath": scalar, "keyPath": scalar, "certificateChainPath": scalar, "userAnnotations": {traits: freeForm}}}
var corePodDNSConfig = &shape{fields: map[string]*shape{"nameservers": plainList, "searches": plainList, "options": {each: corePodDNSConfigOption}}}
var corePodDNSConfigOption = &shape{fields: map[string]*shape{"name": scalar}}
var corePodOS = &shape{traits: indivisible, fields: map[string]*shape{"name": scalar}}
var corePodReadinessGate = &shape{fields: map[string]*shape{"conditionType": scalar}}
var corePodResourceClaim = &shape{fields: map[string]*shape{"name": scalar}}
var corePodSchedulingGate = &shape{fields: map[string]*shape{"name": scalar}}
var corePodSecurityContext = &shape{fields: map[string]*shape{"seLinuxOptions": coreSELinuxOptions, "windowsOptions": coreWindowsSecurityContextOptions, "supplementalGroups": {traits: unordered}, "sysctls": {each: coreSysctl}, "seccompProfile": coreSeccompProfile, "appArmorProfile": coreAppArmorProfile}}
var corePodSpec = &shape{fields: map[string]*shape{"volumes": {traits: unordered | shared, keys: []string{"name"}, each: coreVolume}, "initContainers": {traits: unordered | shared | sequenced, keys: []string{"name"}, each: coreContainer}, "containers": {traits: unordered | shared, keys: []string{"name"}, each: coreContainer}, "ephemeralContainers": {traits: unordered | shared, keys: []string{"name"}, each: coreEphemeralContainer}, "restartPolicy": defaultedScalar, "dnsPolicy": defaultedScalar, "nodeSelector": {traits: freeForm | atomic}, "serviceAccountName": defaultedScalar, "serviceAccount": defaultedScalar, "nodeName": defaultedScalar, "hostNetwork": scalar, "hostPID": scalar, "hostIPC": scalar, "securityContext": corePodSecurityContext, "imagePullSecrets": {traits: unordered | shared, keys: []string{"name"}, each: coreLocalObjectReference}, "hostname": scalar, "subdomain": scalar, "affinity": coreAffinity, "schedulerName": defaultedScalar, "tolerations": {traits: unordered | shared | replacedWhole, keys: []string{"key"}, each: coreToleration}, "hostAliases": {traits: unordered | shared, keys: []string{"ip"}, each: coreHostAlias}, "priorityClassName": defaultedScalar, "dnsConfig": corePodDNSConfig, "readinessGates": {traits: unordered | shared | replacedWhole, keys: []string{"conditionType"}, each: corePodReadinessGate}, "overhead": {traits: freeForm, each: &shape{traits: quantity | milli}}, "topologySpreadConstraints": {traits: unordered | shared, keys: []string{"topologyKey", "whenUnsatisfiable"}, each: coreTopologySpreadConstraint}, "os": corePodOS, "schedulingGates": {traits: unordered | shared, keys: []string{"name"}, each: corePodSchedulingGate}, "resourceClaims": {traits: unordered | shared, keys: []string{"name"}, each: corePodResourceClaim}, "resources": coreResourceRequirements, "workloadRef": coreWorkloadReference}}
var corePodStatusResult = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta}}
var corePodTemplate = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "template": corePodTemplateSpec}}
var corePodTemplateSpec = &shape{traits: indivisible, fields: map[string]*shape{"metadata": objectMeta, "spec": corePodSpec}}
var corePortworxVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"volumeID": scalar, "fsType": scalar, "readOnly": scalar}}
var corePreferredSchedulingTerm = &shape{fields: map[string]*shape{"weight": scalar, "preference": coreNodeSelectorTerm}}
var coreProbe = &shape{traits: indivisible, fields: map[string]*shape{"exec": coreExecAction, "httpGet": coreHTTPGetAction, "tcpSocket": coreTCPSocketAction, "grpc": coreGRPCAction, "initialDelaySeconds": scalar, "timeoutSeconds": defaultedScalar, "periodSeconds": defaultedScalar, "successThreshold": defaultedScalar, "failureThreshold": defaultedScalar}}
var coreProjectedVolumeSource = &shape{traits: meansPresence, fields: map[string]*shape{"sources": {each: coreVolumeProjection}}}
var coreQuobyteVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"registry": scalar, "volume": scalar, "readOnly": scalar, "user": defaultedScalar, "group": scalar, "tenant": scalar}}
var coreRBDPersistentVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"monitors": plainList, "image": scalar, "fsType": scalar, "pool": defaultedScalar, "user": defaultedScalar, "keyring": defaultedScalar, "secretRef": coreSecretReference, "readOnly": scalar}}
var coreRBDVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"monitors": plainList, "image": scalar, "fsType": scalar, "pool": defaultedScalar, "user": defaultedScalar, "keyring": defaultedScalar, "secretRef": coreLocalObjectReference, "readOnly": scalar}}
var coreRangeAllocation = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "range": scalar, "data": {traits: dropsZero | binary}}}
var coreReplicationController = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": coreReplicationControllerSpec}}
var coreReplicationControllerSpec = &shape{fields: map[string]*shape{"minReadySeconds": scalar, "selector": {traits: freeForm | atomic}, "template": corePodTemplateSpec}}
var coreResourceClaim = &shape{fields: map[string]*shape{"name": scalar, "request": scalar}}
var coreResourceFieldSelector = &shape{traits: atomic | indivisible, fields: map[string]*shape{"containerName": scalar, "resource": scalar, "divisor": {traits: dropsZero | quantity | defaulted}}}
var coreResourceQuota = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": coreResourceQuotaSpec}}
var coreResourceQuotaSpec = &shape{fields: map[string]*shape{"hard": {traits: freeForm, each: &shape{traits: quantity | milli}}, "scopes": {traits: unordered}, "scopeSelector": coreScopeSelector}}
var coreResourceRequirements = &shape{fields: map[string]*shape{"limits": {traits: freeForm, each: &shape{traits: quantity | milli}}, "requests": {traits: freeForm, each: &shape{traits: quantity | milli}}, "claims": {traits: unordered | shared, keys: []string{"name"}, each: coreResourceClaim}}}
var coreSELinuxOptions = &shape{traits: indivisible, fields: map[string]*shape{"user": defaultedScalar, "role": scalar, "type": scalar, "level": scalar}}
var coreScaleIOPersistentVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"gateway": scalar, "system": scalar, "secretRef": coreSecretReference, "sslEnabled": scalar, "protectionDomain": scalar, "storagePool": scalar, "storageMode": defaultedScalar, "volumeName": scalar, "fsType": scalar, "readOnly": scalar}}
var coreScaleIOVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"gateway": scalar, "system": scalar, "secretRef": coreLocalObjectReference, "sslEnabled": scalar, "protectionDomain": scalar, "storagePool": scalar, "storageMode": defaultedScalar, "volumeName": scalar, "fsType": scalar, "readOnly": scalar}}
var coreScopeSelector = &shape{traits: atomic | indivisible, fields: map[string]*shape{"matchExpressions": {traits: unordered, each: coreScopedResourceSelectorRequirement}}}
var coreScopedResourceSelectorRequirement = &shape{fields: map[string]*shape{"scopeName": scalar, "operator": scalar, "values": {traits: unordered}}}
var coreSeccompProfile = &shape{traits: indivisible, fields: map[string]*shape{"type": scalar}}
var coreSecret = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "data": {traits: freeForm, each: &shape{traits: binary}}, "stringData": {traits: freeForm}, "type": defaultedScalar}}
var coreSecretEnvSource = &shape{traits: indivisible, fields: map[string]*shape{"name": scalar}}
var coreSecretKeySelector = &shape{traits: atomic | indivisible, fields: map[string]*shape{"name": scalar, "key": scalar}}
var coreSecretProjection = &shape{traits: indivisible, fields: map[string]*shape{"name": scalar, "items": {each: coreKeyToPath}}}
var coreSecretReference = &shape{traits: atomic | indivisible, fields: map[string]*shape{"name": scalar, "namespace": scalar}}
var coreSecretVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"secretName": scalar, "items": {each: coreKeyToPath}}}
var coreSecurityContext = &shape{fields: map[string]*shape{"capabilities": coreCapabilities, "seLinuxOptions": coreSELinuxOptions, "windowsOptions": coreWindowsSecurityContextOptions, "seccompProfile": coreSeccompProfile, "appArmorProfile": coreAppArmorProfile}}
var coreService = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": coreServiceSpec}}
var coreServiceAccount = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "secrets": {traits: unordered | shared, keys: []string{"name"}, each: coreObjectReference}, "imagePullSecrets": {traits: unordered | shared | replacedWhole, keys: []string{"name"}, each: coreLocalObjectReference}}}
var coreServiceAccountTokenProjection = &shape{traits: indivisible, fields: map[string]*shape{"audience": scalar, "path": scalar}}
var coreServicePort = &shape{fields: map[string]*shape{"name": scalar, "protocol": portProtocol, "port": scalar, "targetPort": defaultedScalar, "nodePort": defaultedScalar}}
var coreServiceSpec = &shape{fields: map[string]*shape{"ports": {traits: unordered | shared, keys: []string{"port", "protocol"}, each: coreServicePort}, "selector": {traits: freeForm | atomic}, "clusterIP": defaultedScalar, "clusterIPs": {traits: defaulted}, "type": defaultedScalar, "externalIPs": {traits: unordered}, "sessionAffinity": defaultedScalar, "loadBalancerIP": scalar, "loadBalancerSourceRanges": {traits: unordered}, "externalName": scalar, "externalTrafficPolicy": defaultedScalar, "healthCheckNodePort": defaultedScalar, "publishNotReadyAddresses": scalar, "sessionAffinityConfig": coreSessionAffinityConfig, "ipFamilies": {traits: defaulted}}}
var coreSessionAffinityConfig = &shape{traits: indivisible, fields: map[string]*shape{"clientIP": coreClientIPConfig}}
var coreSleepAction = &shape{traits: indivisible, fields: map[string]*shape{"seconds": scalar}}
var coreStorageOSPersistentVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"volumeName": scalar, "volumeNamespace": scalar, "fsType": scalar, "readOnly": scalar, "secretRef": coreObjectReference}}
var coreStorageOSVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"volumeName": scalar, "volumeNamespace": scalar, "fsType": scalar, "readOnly": scalar, "secretRef": coreLocalObjectReference}}
var coreSysctl = &shape{fields: map[string]*shape{"name": scalar, "value": scalar}}
var coreTCPSocketAction = &shape{traits: indivisible, fields: map[string]*shape{"port": scalar, "host": scalar}}
var coreTaint = &shape{fields: map[string]*shape{"key": scalar, "value": scalar, "effect": scalar, "timeAdded": {traits: timestamp | wholeSeconds}}}
var coreToleration = &shape{fields: map[string]*shape{"key": scalar, "operator": tolerationOperator, "value": scalar, "effect": scalar}}
var coreTopologySelectorLabelRequirement = &shape{fields: map[string]*shape{"key": scalar, "values": {traits: unordered}}}
var coreTopologySelectorTerm = &shape{traits: atomic, fields: map[string]*shape{"matchLabelExpressions": {traits: unordered, each: coreTopologySelectorLabelRequirement}}}
var coreTopologySpreadConstraint = &shape{fields: map[string]*shape{"maxSkew": scalar, "topologyKey": scalar, "whenUnsatisfiable": scalar, "labelSelector": {traits: atomic | meansPresence, fields: metaLabelSelector.fields}, "matchLabelKeys": plainList}}
var coreTypedLocalObjectReference = &shape{traits: atomic | indivisible, fields: map[string]*shape{"kind": scalar, "name": scalar}}
var coreTypedObjectReference = &shape{traits: indivisible, fields: map[string]*shape{"kind": scalar, "name": scalar}}
var coreVolume = &shape{fields: map[string]*shape{"name": scalar, "hostPath": coreHostPathVolumeSource, "emptyDir": coreEmptyDirVolumeSource, "gcePersistentDisk": coreGCEPersistentDiskVolumeSource, "awsElasticBlockStore": coreAWSElasticBlockStoreVolumeSource, "gitRepo": coreGitRepoVolumeSource, "secret": coreSecretVolumeSource, "nfs": coreNFSVolumeSource, "iscsi": coreISCSIVolumeSource, "glusterfs": coreGlusterfsVolumeSource, "persistentVolumeClaim": corePersistentVolumeClaimVolumeSource, "rbd": coreRBDVolumeSource, "flexVolume": coreFlexVolumeSource, "cinder": coreCinderVolumeSource, "cephfs": coreCephFSVolumeSource, "flocker": coreFlockerVolumeSource, "downwardAPI": coreDownwardAPIVolumeSource, "fc": coreFCVolumeSource, "azureFile": coreAzureFileVolumeSource, "configMap": coreConfigMapVolumeSource, "vsphereVolume": coreVsphereVirtualDiskVolumeSource, "quobyte": coreQuobyteVolumeSource, "azureDisk": coreAzureDiskVolumeSource, "photonPersistentDisk": corePhotonPersistentDiskVolumeSource, "projected": coreProjectedVolumeSource, "portworxVolume": corePortworxVolumeSource, "scaleIO": coreScaleIOVolumeSource, "storageos": coreStorageOSVolumeSource, "csi": coreCSIVolumeSource, "ephemeral": coreEphemeralVolumeSource, "image": coreImageVolumeSource}}
var coreVolumeDevice = &shape{fields: map[string]*shape{"name": scalar, "devicePath": scalar}}
var coreVolumeMount = &shape{fields: map[string]*shape{"name": scalar, "readOnly": scalar, "mountPath": scalar, "subPath": scalar, "subPathExpr": scalar}}
var coreVolumeNodeAffinity = &shape{traits: indivisible, fields: map[string]*shape{"required": coreNodeSelector}}
var coreVolumeProjection = &shape{fields: map[string]*shape{"secret": coreSecretProjection, "downwardAPI": coreDownwardAPIProjection, "configMap": coreConfigMapProjection, "serviceAccountToken": coreServiceAccountTokenProjection, "clusterTrustBundle": coreClusterTrustBundleProjection, "podCertificate": corePodCertificateProjection}}
var coreVolumeResourceRequirements = &shape{fields: map[string]*shape{"limits": {traits: freeForm, each: &shape{traits: quantity | milli}}, "requests": {traits: freeForm, each: &shape{traits: quantity | milli}}}}
var coreVsphereVirtualDiskVolumeSource = &shape{traits: indivisible, fields: map[string]*shape{"volumePath": scalar, "fsType": scalar, "storagePolicyName": scalar, "storagePolicyID": scalar}}
var coreWeightedPodAffinityTerm = &shape{fields: map[string]*shape{"weight": scalar, "podAffinityTerm": corePodAffinityTerm}}
var coreWindowsSecurityContextOptions = &shape{traits: indivisible, fields: map[string]*shape{}}
var coreWorkloadReference = &shape{traits: indivisible, fields: map[string]*shape{"name": scalar, "podGroup": scalar, "podGroupReplicaKey": scalar}}
var discoveryEndpoint = &shape{fields: map[string]*shape{"addresses": plainList, "conditions": discoveryEndpointConditions, "targetRef": coreObjectReference, "deprecatedTopology": {traits: freeForm}, "hints": discoveryEndpointHints}}
var discoveryEndpointConditions = &shape{fields: map[string]*shape{}}
var discoveryEndpointHints = &shape{traits: indivisible, fields: map[string]*shape{"forZones": {each: discoveryForZone}, "forNodes": {each: discoveryForNode}}}
var discoveryEndpointPort = &shape{traits: atomic, fields: map[string]*shape{"protocol": portProtocol}}
var discoveryEndpointSlice = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "addressType": scalar, "endpoints": {traits: unordered, each: discoveryEndpoint}, "ports": {traits: unordered, each: discoveryEndpointPort}}}
var discoveryForNode = &shape{fields: map[string]*shape{"name": scalar}}
var discoveryForZone = &shape{fields: map[string]*shape{"name": scalar}}
var flowcontrolExemptPriorityLevelConfiguration = &shape{traits: indivisible, fields: map[string]*shape{}}
var flowcontrolFlowDistinguisherMethod = &shape{traits: indivisible, fields: map[string]*shape{"type": scalar}}
var flowcontrolFlowSchema = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": flowcontrolFlowSchemaSpec}}
var flowcontrolFlowSchemaSpec = &shape{fields: map[string]*shape{"priorityLevelConfiguration": flowcontrolPriorityLevelConfigurationReference, "matchingPrecedence": defaultedScalar, "distinguisherMethod": flowcontrolFlowDistinguisherMethod, "rules": {each: flowcontrolPolicyRulesWithSubjects}}}
var flowcontrolGroupSubject = &shape{traits: indivisible, fields: map[string]*shape{"name": scalar}}
var flowcontrolLimitResponse = &shape{fields: map[string]*shape{"type": scalar, "queuing": flowcontrolQueuingConfiguration}}
var flowcontrolLimitedPriorityLevelConfiguration = &shape{traits: indivisible, fields: map[string]*shape{"limitResponse": flowcontrolLimitResponse}}
var flowcontrolNonResourcePolicyRule = &shape{fields: map[string]*shape{"verbs": {traits: unordered}, "nonResourceURLs": {traits: unordered}}}
var flowcontrolPolicyRulesWithSubjects = &shape{fields: map[string]*shape{"subjects": {traits: unordered, each: flowcontrolSubject}, "resourceRules": {each: flowcontrolResourcePolicyRule}, "nonResourceRules": {each: flowcontrolNonResourcePolicyRule}}}
var flowcontrolPriorityLevelConfiguration = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": flowcontrolPriorityLevelConfigurationSpec}}
var flowcontrolPriorityLevelConfigurationReference = &shape{fields: map[string]*shape{"name": scalar}}
var flowcontrolPriorityLevelConfigurationSpec = &shape{fields: map[string]*shape{"type": scalar, "limited": flowcontrolLimitedPriorityLevelConfiguration, "exempt": flowcontrolExemptPriorityLevelConfiguration}}
var flowcontrolQueuingConfiguration = &shape{traits: indivisible, fields: map[string]*shape{"queues": defaultedScalar, "handSize": defaultedScalar, "queueLengthLimit": defaultedScalar}}
var flowcontrolResourcePolicyRule = &shape{fields: map[string]*shape{"verbs": {traits: unordered}, "apiGroups": {traits: unordered}, "resources": {traits: unordered}, "clusterScope": scalar, "namespaces": {traits: unordered}}}
var flowcontrolServiceAccountSubject = &shape{traits: indivisible, fields: map[string]*shape{"namespace": scalar, "name": scalar}}
var flowcontrolSubject = &shape{fields: map[string]*shape{"kind": scalar, "user": flowcontrolUserSubject, "group": flowcontrolGroupSubject, "serviceAccount": flowcontrolServiceAccountSubject}}
var flowcontrolUserSubject = &shape{traits: indivisible, fields: map[string]*shape{"name": scalar}}
var metaDeleteOptions = &shape{traits: indivisible, fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "preconditions": metaPreconditions, "dryRun": plainList}}
var metaLabelSelector = &shape{traits: atomic, fields: map[string]*shape{"matchLabels": {traits: freeForm}, "matchExpressions": {traits: unordered, each: metaLabelSelectorRequirement}}}
var metaLabelSelectorRequirement = &shape{fields: map[string]*shape{"key": scalar, "operator": scalar, "values": {traits: unordered}}}
var metaPreconditions = &shape{traits: indivisible, fields: map[string]*shape{}}
var networkingHTTPIngressPath = &shape{fields: map[string]*shape{"path": scalar, "backend": networkingIngressBackend}}
var networkingHTTPIngressRuleValue = &shape{traits: indivisible, fields: map[string]*shape{"paths": {each: networkingHTTPIngressPath}}}
var networkingIPAddress = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": networkingIPAddressSpec}}
var networkingIPAddressSpec = &shape{fields: map[string]*shape{"parentRef": networkingParentReference}}
var networkingIPBlock = &shape{traits: indivisible, fields: map[string]*shape{"cidr": scalar, "except": {traits: unordered}}}
var networkingIngress = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": networkingIngressSpec}}
var networkingIngressBackend = &shape{traits: indivisible, fields: map[string]*shape{"service": networkingIngressServiceBackend, "resource": coreTypedLocalObjectReference}}
var networkingIngressClass = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": networkingIngressClassSpec}}
var networkingIngressClassParametersReference = &shape{traits: indivisible, fields: map[string]*shape{"kind": scalar, "name": scalar}}
var networkingIngressClassSpec = &shape{fields: map[string]*shape{"controller": scalar, "parameters": networkingIngressClassParametersReference}}
var networkingIngressRule = &shape{fields: map[string]*shape{"host": scalar, "http": networkingHTTPIngressRuleValue}}
var networkingIngressServiceBackend = &shape{traits: indivisible, fields: map[string]*shape{"name": scalar, "port": networkingServiceBackendPort}}
var networkingIngressSpec = &shape{fields: map[string]*shape{"defaultBackend": networkingIngressBackend, "tls": {each: networkingIngressTLS}, "rules": {each: networkingIngressRule}}}
var networkingIngressTLS = &shape{fields: map[string]*shape{"hosts": {traits: unordered}, "secretName": scalar}}
var networkingNetworkPolicy = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": networkingNetworkPolicySpec}}
var networkingNetworkPolicyEgressRule = &shape{fields: map[string]*shape{"ports": {traits: unordered, each: networkingNetworkPolicyPort}, "to": {traits: unordered, each: networkingNetworkPolicyPeer}}}
var networkingNetworkPolicyIngressRule = &shape{fields: map[string]*shape{"ports": {traits: unordered, each: networkingNetworkPolicyPort}, "from": {traits: unordered, each: networkingNetworkPolicyPeer}}}
var networkingNetworkPolicyPeer = &shape{fields: map[string]*shape{"podSelector": {traits: atomic | meansPresence, fields: metaLabelSelector.fields}, "namespaceSelector": {traits: atomic | meansPresence, fields: metaLabelSelector.fields}, "ipBlock": networkingIPBlock}}
var networkingNetworkPolicyPort = &shape{fields: map[string]*shape{"protocol": portProtocol}}
var networkingNetworkPolicySpec = &shape{fields: map[string]*shape{"podSelector": metaLabelSelector, "ingress": {traits: unordered, each: networkingNetworkPolicyIngressRule}, "egress": {traits: unordered, each: networkingNetworkPolicyEgressRule}, "policyTypes": {traits: unordered | defaulted}}}
var networkingParentReference = &shape{traits: indivisible, fields: map[string]*shape{"group": scalar, "resource": scalar, "namespace": scalar, "name": scalar}}
var networkingServiceBackendPort = &shape{traits: atomic, fields: map[string]*shape{"name": scalar, "number": scalar}}
var networkingServiceCIDR = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": networkingServiceCIDRSpec}}
var networkingServiceCIDRSpec = &shape{fields: map[string]*shape{"cidrs": plainList}}
var nodeOverhead = &shape{traits: indivisible, fields: map[string]*shape{"podFixed": {traits: freeForm, each: &shape{traits: quantity | milli}}}}
var nodeRuntimeClass = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "handler": scalar, "overhead": nodeOverhead, "scheduling": nodeScheduling}}
var nodeScheduling = &shape{traits: indivisible, fields: map[string]*shape{"nodeSelector": {traits: freeForm | atomic}, "tolerations": {traits: unordered | shared | replacedWhole, keys: []string{"key"}, each: coreToleration}}}
var policyEviction = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "deleteOptions": metaDeleteOptions}}
var policyPodDisruptionBudget = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": policyPodDisruptionBudgetSpec}}
var policyPodDisruptionBudgetSpec = &shape{fields: map[string]*shape{"selector": {traits: atomic | meansPresence, fields: metaLabelSelector.fields}}}
var rbacAggregationRule = &shape{traits: indivisible, fields: map[string]*shape{"clusterRoleSelectors": {traits: unordered, each: metaLabelSelector}}}
var rbacClusterRole = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "rules": {traits: unordered, each: rbacPolicyRule}, "aggregationRule": rbacAggregationRule}}
var rbacClusterRoleBinding = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "subjects": {traits: unordered, each: rbacSubject}, "roleRef": rbacRoleRef}}
var rbacPolicyRule = &shape{fields: map[string]*shape{"verbs": {traits: unordered}, "apiGroups": {traits: unordered}, "resources": {traits: unordered}, "resourceNames": {traits: unordered}, "nonResourceURLs": {traits: unordered}}}
var rbacRole = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "rules": {traits: unordered, each: rbacPolicyRule}}}
var rbacRoleBinding = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "subjects": {traits: unordered, each: rbacSubject}, "roleRef": rbacRoleRef}}
var rbacRoleRef = &shape{traits: atomic, fields: map[string]*shape{"apiGroup": defaultedScalar, "kind": scalar, "name": scalar}}
var rbacSubject = &shape{traits: atomic, fields: map[string]*shape{"kind": scalar, "apiGroup": defaultedScalar, "name": scalar, "namespace": scalar}}
var resourceCELDeviceSelector = &shape{traits: indivisible, fields: map[string]*shape{"expression": scalar}}
var resourceCapacityRequestPolicy = &shape{traits: indivisible, fields: map[string]*shape{"default": {traits: quantity}, "validValues": {each: &shape{traits: quantity}}, "validRange": resourceCapacityRequestPolicyRange}}
var resourceCapacityRequestPolicyRange = &shape{traits: indivisible, fields: map[string]*shape{"min": {traits: quantity}, "max": {traits: quantity}, "step": {traits: quantity}}}
var resourceCapacityRequirements = &shape{traits: indivisible, fields: map[string]*shape{"requests": {traits: freeForm, each: &shape{traits: quantity}}}}
var resourceCounter = &shape{fields: map[string]*shape{"value": {traits: dropsZero | quantity}}}
var resourceCounterSet = &shape{fields: map[string]*shape{"name": scalar, "counters": {traits: freeForm, each: resourceCounter}}}
var resourceDevice = &shape{fields: map[string]*shape{"name": scalar, "attributes": {traits: freeForm, each: resourceDeviceAttribute}, "capacity": {traits: freeForm, each: resourceDeviceCapacity}, "consumesCounters": {each: resourceDeviceCounterConsumption}, "nodeSelector": coreNodeSelector, "taints": {each: resourceDeviceTaint}, "bindingConditions": plainList, "bindingFailureConditions": plainList}}
var resourceDeviceAttribute = &shape{fields: map[string]*shape{}}
var resourceDeviceCapacity = &shape{fields: map[string]*shape{"value": {traits: dropsZero | quantity}, "requestPolicy": resourceCapacityRequestPolicy}}
var resourceDeviceClaim = &shape{fields: map[string]*shape{"requests": {each: resourceDeviceRequest}, "constraints": {each: resourceDeviceConstraint}, "config": {each: resourceDeviceClaimConfiguration}}}
var resourceDeviceClaimConfiguration = &shape{fields: map[string]*shape{"requests": plainList, "opaque": resourceOpaqueDeviceConfiguration}}
var resourceDeviceClass = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": resourceDeviceClassSpec}}
var resourceDeviceClassConfiguration = &shape{fields: map[string]*shape{"opaque": resourceOpaqueDeviceConfiguration}}
var resourceDeviceClassSpec = &shape{fields: map[string]*shape{"selectors": {each: resourceDeviceSelector}, "config": {each: resourceDeviceClassConfiguration}}}
var resourceDeviceConstraint = &shape{fields: map[string]*shape{"requests": plainList}}
var resourceDeviceCounterConsumption = &shape{fields: map[string]*shape{"counterSet": scalar, "counters": {traits: freeForm, each: resourceCounter}}}
var resourceDeviceRequest = &shape{fields: map[string]*shape{"name": scalar, "exactly": resourceExactDeviceRequest, "firstAvailable": {each: resourceDeviceSubRequest}}}
var resourceDeviceSelector = &shape{fields: map[string]*shape{"cel": resourceCELDeviceSelector}}
var resourceDeviceSubRequest = &shape{fields: map[string]*shape{"name": scalar, "deviceClassName": scalar, "selectors": {each: resourceDeviceSelector}, "allocationMode": defaultedScalar, "count": defaultedScalar, "tolerations": {traits: unordered | shared | replacedWhole, keys: []string{"key"}, each: resourceDeviceToleration}, "capacity": resourceCapacityRequirements}}
var resourceDeviceTaint = &shape{fields: map[string]*shape{"key": scalar, "value": scalar, "effect": scalar, "timeAdded": {traits: timestamp | wholeSeconds}}}
var resourceDeviceToleration = &shape{fields: map[string]*shape{"key": scalar, "operator": scalar, "value": scalar, "effect": scalar}}
var resourceExactDeviceRequest = &shape{traits: indivisible, fields: map[string]*shape{"deviceClassName": scalar, "selectors": {each: resourceDeviceSelector}, "allocationMode": defaultedScalar, "count": defaultedScalar, "tolerations": {traits: unordered | shared | replacedWhole, keys: []string{"key"}, each: resourceDeviceToleration}, "capacity": resourceCapacityRequirements}}
var resourceOpaqueDeviceConfiguration = &shape{traits: indivisible, fields: map[string]*shape{"driver": scalar}}
var resourceResourceClaim = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": resourceResourceClaimSpec}}
var resourceResourceClaimSpec = &shape{fields: map[string]*shape{"devices": resourceDeviceClaim}}
var resourceResourceClaimTemplate = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": resourceResourceClaimTemplateSpec}}
var resourceResourceClaimTemplateSpec = &shape{fields: map[string]*shape{"metadata": objectMeta, "spec": resourceResourceClaimSpec}}
var resourceResourcePool = &shape{fields: map[string]*shape{"name": scalar, "generation": scalar, "resourceSliceCount": scalar}}
var resourceResourceSlice = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": resourceResourceSliceSpec}}
var resourceResourceSliceSpec = &shape{fields: map[string]*shape{"driver": scalar, "pool": resourceResourcePool, "nodeSelector": coreNodeSelector, "devices": {each: resourceDevice}, "sharedCounters": {each: resourceCounterSet}}}
var schedulingPriorityClass = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "value": scalar, "globalDefault": scalar, "description": scalar}}
var storageCSIDriver = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": storageCSIDriverSpec}}
var storageCSIDriverSpec = &shape{fields: map[string]*shape{"volumeLifecycleModes": {traits: defaulted}, "tokenRequests": {each: storageTokenRequest}}}
var storageCSINode = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": storageCSINodeSpec}}
var storageCSINodeDriver = &shape{fields: map[string]*shape{"name": scalar, "nodeID": scalar, "topologyKeys": plainList, "allocatable": storageVolumeNodeResources}}
var storageCSINodeSpec = &shape{fields: map[string]*shape{"drivers": {traits: unordered | shared, keys: []string{"name"}, each: storageCSINodeDriver}}}
var storageCSIStorageCapacity = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "nodeTopology": {traits: atomic | meansPresence, fields: metaLabelSelector.fields}, "storageClassName": scalar, "capacity": {traits: quantity}, "maximumVolumeSize": {traits: quantity}}}
var storageStorageClass = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "provisioner": scalar, "parameters": {traits: freeForm}, "mountOptions": plainList, "allowedTopologies": {each: coreTopologySelectorTerm}}}
var storageTokenRequest = &shape{fields: map[string]*shape{"audience": scalar}}
var storageVolumeAttachment = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": storageVolumeAttachmentSpec}}
var storageVolumeAttachmentSource = &shape{fields: map[string]*shape{"inlineVolumeSpec": corePersistentVolumeSpec}}
var storageVolumeAttachmentSpec = &shape{fields: map[string]*shape{"attacher": scalar, "source": storageVolumeAttachmentSource, "nodeName": scalar}}
var storageVolumeAttributesClass = &shape{fields: map[string]*shape{"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "driverName": scalar, "parameters": {traits: freeForm}}}
var storageVolumeNodeResources = &shape{traits: indivisible, fields: map[string]*shape{}}
