package diff_test

import (
	"bytes"
	"flag"
	"fmt"
	"go/format"
	"maps"
	"os"
	"path"
	"reflect"
	goruntime "runtime"
	"slices"
	"strings"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// This file derives zz_generated.shapes.go from the Go types of the built-in
// kinds, so that the library knows them without linking them. What the types
// do not say is in the tables below, by "field" or "Type.field".

var updateShapes = flag.Bool("update-shapes", false, "rewrite zz_generated.shapes.go")

const shapesVersion = "k8s.io/api@v0.35.0"

// filledIn are the fields that the server or a controller sets when they are zero.
var filledIn = strings.Fields(`
	imagePullPolicy pullPolicy terminationMessagePath terminationMessagePolicy dnsPolicy restartPolicy
	schedulerName timeoutSeconds periodSeconds successThreshold failureThreshold scheme HTTPGetAction.path
	serviceAccount PodSpec.serviceAccountName PodSpec.nodeName priorityClassName ObjectFieldSelector.apiVersion
	ResourceFieldSelector.divisor iscsiInterface pool user keyring storageMode
	DeploymentStrategy.type DaemonSetUpdateStrategy.type StatefulSetUpdateStrategy.type podManagementPolicy
	whenDeleted whenScaled concurrencyPolicy Secret.type ServiceSpec.type clusterIP clusterIPs ipFamilies nodePort
	targetPort sessionAffinity externalTrafficPolicy healthCheckNodePort policyTypes RoleRef.apiGroup Subject.apiGroup
	PersistentVolumeClaimSpec.volumeName persistentVolumeReclaimPolicy caBundle HorizontalPodAutoscalerSpec.metrics
	volumeLifecycleModes matchingPrecedence allocationMode ExactDeviceRequest.count podCIDR podCIDRs providerID
	DeviceSubRequest.count PodFailurePolicyOnPodConditionsPattern.status queues handSize queueLengthLimit`)

// sets are the lists that must hold the same items, in any order.
var sets = strings.Fields(`
	Role.rules ClusterRole.rules subjects verbs apiGroups apiVersions resources resourceNames nonResourceURLs
	clusterRoleSelectors operations MutatingWebhook.rules ValidatingWebhook.rules Capabilities.add Capabilities.drop
	supplementalGroups accessModes matchExpressions matchFields matchLabelExpressions values nodeSelectorTerms
	requiredDuringSchedulingIgnoredDuringExecution preferredDuringSchedulingIgnoredDuringExecution namespaces
	HorizontalPodAutoscalerSpec.metrics HPAScalingRules.policies subsets EndpointSubset.addresses notReadyAddresses
	EndpointSubset.ports EndpointSlice.endpoints EndpointSlice.ports policyTypes NetworkPolicySpec.ingress
	NetworkPolicySpec.egress NetworkPolicyIngressRule.from NetworkPolicyIngressRule.ports NetworkPolicyEgressRule.to
	NetworkPolicyEgressRule.ports except loadBalancerSourceRanges externalIPs scopes IngressTLS.hosts`)

// sharedLists are the lists to which others may add, with their keys, where a
// patchMergeKey tag is missing or is not the whole key.
var sharedLists = map[string][]string{
	"Container.ports":                 {"containerPort", "protocol"},
	"EphemeralContainerCommon.ports":  {"containerPort", "protocol"},
	"ServiceSpec.ports":               {"port", "protocol"},
	"topologySpreadConstraints":       {"topologyKey", "whenUnsatisfiable"},
	"tolerations":                     {"key"},
	"NodeSpec.taints":                 {"key"},
	"readinessGates":                  {"conditionType"},
	"ResourceRequirements.claims":     {"name"},
	"ServiceAccount.imagePullSecrets": {"name"},
	"NamespaceSpec.finalizers":        nil,
}

var listTraits = map[string]string{
	"initContainers":                        "sequenced",
	"MutatingWebhookConfiguration.webhooks": "sequenced",
	"env":                                   "variables",
	"tolerations":                           "replacedWhole",
	"NodeSpec.taints":                       "replacedWhole",
	"readinessGates":                        "replacedWhole",
	"ServiceAccount.imagePullSecrets":       "replacedWhole",
}

// meaningfulWhenEmpty are the types for which {} is not the same as absent. The
// same holds for a LabelSelector, where it is optional.
var meaningfulWhenEmpty = []string{"EmptyDirVolumeSource", "DownwardAPIVolumeSource", "ProjectedVolumeSource"}

// atomicMaps are the maps, and atomicStructs the types, that Kubernetes marks as
// atomic. ObjectReference is left out, because controllers complete it.
var (
	atomicMaps    = strings.Fields(`PodSpec.nodeSelector Scheduling.nodeSelector ServiceSpec.selector ReplicationControllerSpec.selector`)
	atomicStructs = strings.Fields(`
		LabelSelector NodeSelector NodeSelectorTerm TopologySelectorTerm ScopeSelector ObjectFieldSelector
		ResourceFieldSelector ConfigMapKeySelector SecretKeySelector FileKeySelector SecretReference LocalObjectReference
		TypedLocalObjectReference EndpointAddress EndpointPort ServiceBackendPort Subject RoleRef ParamKind ParamRef
		Variable MatchResources NamedRuleWithOperations`)
)

// divisible are the optional structs in which others set fields beside ours.
var divisible = []string{"ResourceRequirements", "PodSecurityContext", "SecurityContext", "Affinity", "PodDNSConfig", "Lifecycle"}

func TestShapesAreCurrent(t *testing.T) {
	file, _ := goruntime.FuncForPC(reflect.ValueOf(corev1.Resource).Pointer()).FileLine(reflect.ValueOf(corev1.Resource).Pointer())
	if !strings.Contains(file, shapesVersion) {
		t.Skipf("the shapes are those of %s, and this build uses %s", shapesVersion, file)
	}
	const name = "zz_generated.shapes.go"
	want := generateShapes(t)
	if *updateShapes {
		if err := os.WriteFile(name, want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(name); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s is stale (%v): run go test -run ShapesAreCurrent -update-shapes", name, err)
	}
}

type shapeWriter struct {
	// structs holds the fields of each struct, by the name of its variable.
	structs map[string]string
	// traits holds the traits of each struct, under the same name.
	traits map[string][]string
	used   map[string]bool
}

func generateShapes(t *testing.T) []byte {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		admissionregistrationv1.AddToScheme, appsv1.AddToScheme, autoscalingv2.AddToScheme, batchv1.AddToScheme,
		certificatesv1.AddToScheme, coordinationv1.AddToScheme, corev1.AddToScheme, discoveryv1.AddToScheme,
		flowcontrolv1.AddToScheme, networkingv1.AddToScheme, nodev1.AddToScheme, policyv1.AddToScheme,
		rbacv1.AddToScheme, resourcev1.AddToScheme, schedulingv1.AddToScheme, storagev1.AddToScheme,
	)
	if err := builder.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	w := shapeWriter{map[string]string{}, map[string][]string{}, map[string]bool{}}
	var kinds []string
	for gvk, typ := range scheme.AllKnownTypes() {
		if _, ok := typ.FieldByName("ObjectMeta"); ok {
			kinds = append(kinds, fmt.Sprintf("{Group: %q, Kind: %q}: %s,\n", gvk.Group, gvk.Kind, w.structName(typ)))
		}
	}
	slices.Sort(kinds)
	for _, name := range slices.Concat(filledIn, sets, atomicMaps, atomicStructs, slices.Collect(maps.Keys(sharedLists)), slices.Collect(maps.Keys(listTraits))) {
		if !w.used[name] {
			t.Errorf("no built-in kind has the field or type %s", name)
		}
	}

	var out bytes.Buffer
	fmt.Fprintf(&out, "// Code generated from %s by TestShapesAreCurrent. DO NOT EDIT.\n\npackage diff\n\n", shapesVersion)
	fmt.Fprintf(&out, "import \"k8s.io/apimachinery/pkg/runtime/schema\"\n\n")
	fmt.Fprintf(&out, "var builtInKinds = map[schema.GroupKind]*shape{\n%s}\n\n", strings.Join(kinds, ""))
	for _, name := range slices.Sorted(maps.Keys(w.structs)) {
		traits := ""
		if all := slices.Compact(slices.Sorted(slices.Values(w.traits[name]))); len(all) > 0 {
			traits = "traits: " + strings.Join(all, " | ") + ", "
		}
		fmt.Fprintf(&out, "var %s = &shape{%sfields: map[string]*shape{%s}}\n", name, traits, w.structs[name])
	}
	source, err := format.Source(out.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func (w shapeWriter) structName(t reflect.Type) string {
	name := path.Base(path.Dir(t.PkgPath())) + t.Name()
	if _, ok := w.structs[name]; !ok {
		w.structs[name] = strings.Join(w.fields(t), ", ")
	}
	return name
}

func (w shapeWriter) fields(t reflect.Type) []string {
	var fields []string
	_, isObject := t.FieldByName("TypeMeta")
	for i := range t.NumField() {
		f := t.Field(i)
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case f.Name == "TypeMeta":
			fields = append(fields, `"apiVersion": skipped, "kind": skipped, "status": skipped`)
		case isObject && name == "status":
		case name == "":
			fields = append(fields, w.fields(f.Type)...)
		default:
			if s := w.shape(f.Type, f.Tag, t.Name()+"."+name, name); s != "" {
				fields = append(fields, fmt.Sprintf("%q: %s", name, strings.TrimPrefix(s, "&shape")))
			}
		}
	}
	return fields
}

// lookup returns the first of a field's names that is in a table.
func (w shapeWriter) lookup(table, names []string) (string, bool) {
	for _, name := range names {
		if slices.Contains(table, name) {
			w.used[name] = true
			return name, true
		}
	}
	return "", false
}

// shape returns the expression for a field with the given names, or with none
// for an item or a map's value. It returns "" if there is nothing to say.
func (w shapeWriter) shape(t reflect.Type, tag reflect.StructTag, names ...string) string {
	pointer := t.Kind() == reflect.Pointer
	if pointer {
		t = t.Elem()
	}
	var traits, parts []string
	_, defaulted := w.lookup(filledIn, names)
	leaf := func(more ...string) {
		if !pointer && len(names) > 0 {
			traits = append(traits, "dropsZero")
		}
		traits = append(traits, more...)
	}
	each := func(s string) {
		if s != "" {
			parts = append(parts, "each: "+s)
		}
	}
	switch {
	case t.Name() == "ObjectMeta":
		return "objectMeta"
	case t.Name() == "RawExtension":
		return ""
	case t.Name() == "Time":
		return "&shape{traits: timestamp | wholeSeconds}"
	case t.Name() == "MicroTime":
		return "&shape{traits: timestamp}"
	case t.Name() == "Protocol":
		return "portProtocol"
	case t.Name() == "TolerationOperator":
		return "tolerationOperator"
	case t.Name() == "Quantity":
		leaf("quantity")
	case t.Name() == "ResourceList":
		return "&shape{traits: freeForm, each: &shape{traits: quantity | milli}}"
	case t.Kind() == reflect.Struct && t.Name() != "IntOrString":
		name := w.structName(t)
		// FlowSchema has a Subject of its own, which is not atomic.
		if _, ok := w.lookup(atomicStructs, []string{t.Name()}); ok && name != "flowcontrolSubject" {
			w.traits[name] = append(w.traits[name], "atomic")
		}
		switch {
		case pointer && t.Name() == "LabelSelector":
			return "&shape{traits: atomic | meansPresence, fields: " + name + ".fields}"
		case slices.Contains(meaningfulWhenEmpty, t.Name()):
			w.traits[name] = append(w.traits[name], "meansPresence")
		case pointer && !slices.Contains(divisible, t.Name()):
			w.traits[name] = append(w.traits[name], "indivisible")
		}
		return name
	case t.Kind() == reflect.Map:
		traits = append(traits, "freeForm")
		if _, ok := w.lookup(atomicMaps, names); ok {
			traits = append(traits, "atomic")
		}
		each(w.shape(t.Elem(), ""))
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		leaf("binary")
	case t.Kind() == reflect.Slice:
		traits, parts = w.list(tag, names)
		each(w.shape(t.Elem(), ""))
	default:
		leaf()
	}
	if defaulted && !pointer {
		traits = append(traits, "defaulted")
	}
	switch all := strings.Join(traits, " | "); all {
	case "dropsZero":
		return "scalar"
	case "dropsZero | defaulted":
		return "defaultedScalar"
	case "":
		if len(parts) == 0 && t.Kind() == reflect.Slice {
			return "plainList"
		}
		if len(parts) == 0 {
			return ""
		}
	default:
		parts = slices.Insert(parts, 0, "traits: "+all)
	}
	return "&shape{" + strings.Join(parts, ", ") + "}"
}

func (w shapeWriter) list(tag reflect.StructTag, names []string) (traits, parts []string) {
	keys := strings.Fields(tag.Get("patchMergeKey"))
	name, listed := w.lookup(slices.Collect(maps.Keys(sharedLists)), names)
	if listed {
		keys = sharedLists[name]
	}
	if listed || len(keys) > 0 {
		traits = append(traits, "unordered", "shared")
	} else if _, ok := w.lookup(sets, names); ok {
		traits = append(traits, "unordered")
	}
	if name, ok := w.lookup(slices.Collect(maps.Keys(listTraits)), names); ok {
		traits = append(traits, listTraits[name])
	}
	if len(keys) > 0 {
		parts = append(parts, fmt.Sprintf("keys: %#v", keys))
	}
	return traits, parts
}
