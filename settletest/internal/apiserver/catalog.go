package apiserver

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// A Kind is one version of one kind that a server can store.
type Kind struct {
	schema.GroupVersionKind
	Resource   string
	Namespaced bool

	hasStatus     bool
	hasGeneration bool
	hasRules      bool
	// selectable lists the fields that a selector may name, besides the name and namespace.
	selectable []string
	// schema and openAPI, its other form, are nil for a built-in kind, and goType for a custom one.
	schema  *structural.Structural
	openAPI *spec.Schema
	goType  reflect.Type
	// fields is built on first use, since most tests touch few kinds.
	fields func() (fieldTracking, error)
}

func (k *Kind) custom() bool { return k.schema != nil }

// Is reports whether k is a built-in kind with one of some names.
func (k *Kind) Is(names ...string) bool { return !k.custom() && slices.Contains(names, k.Kind) }

// Typed returns an object of a built-in kind as that kind's Go type.
func (k *Kind) Typed(u *unstructured.Unstructured) runtime.Object {
	typed := reflect.New(k.goType).Interface().(runtime.Object)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, typed) // Every write passes through that type.
	return typed
}

// GroupResource is the kind as errors name it.
func (k *Kind) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: k.Group, Resource: k.Resource}
}

// Gap says what a real server does to objects of this kind that this one does not, if anything.
func (k *Kind) Gap() string {
	switch {
	case k.hasRules:
		return "the CEL rules in the CRD of " + k.Kind
	case k.custom() || k.Is("Namespace", "Event"):
		return ""
	case withDefaults.Has(k.Kind):
		return "the validation of " + k.Kind
	}
	return "the defaults and validation of " + k.Kind
}

// A Catalog lists the built-in kinds and those of some CRDs. Servers may share one.
type Catalog struct {
	// Mapper knows every kind in the catalog.
	Mapper meta.RESTMapper

	kinds     []*Kind
	versions  []schema.GroupVersion
	byKind    map[schema.GroupVersionKind]*Kind
	resources map[schema.GroupVersionResource]*Kind
}

// NewCatalog reads CRDs from files, and from the files in folders.
func NewCatalog(paths ...string) (*Catalog, error) {
	custom, err := readCRDs(paths)
	if err != nil {
		return nil, err
	}
	c := &Catalog{
		kinds:     slices.Concat(builtIn(), custom),
		byKind:    map[schema.GroupVersionKind]*Kind{},
		resources: map[schema.GroupVersionResource]*Kind{},
	}
	for _, k := range c.kinds {
		c.byKind[k.GroupVersionKind] = k
		c.resources[k.GroupVersion().WithResource(k.Resource)] = k
		if !slices.Contains(c.versions, k.GroupVersion()) {
			c.versions = append(c.versions, k.GroupVersion())
		}
	}
	mapper := meta.NewDefaultRESTMapper(c.versions)
	for _, k := range c.kinds {
		scope := meta.RESTScopeRoot
		if k.Namespaced {
			scope = meta.RESTScopeNamespace
		}
		version := k.GroupVersion()
		mapper.AddSpecific(k.GroupVersionKind, version.WithResource(k.Resource), version.WithResource(strings.ToLower(k.Kind)), scope)
		mapper.Add(version.WithKind(k.Kind+"List"), scope) // A cache of several namespaces asks for the scope of a list.
	}
	c.Mapper = mapper
	return c, nil
}

// Kind returns nil for a kind that is not in the catalog.
func (c *Catalog) Kind(gvk schema.GroupVersionKind) *Kind { return c.byKind[gvk] }

// Omits reports whether a group is one that every real server has, and this one lacks.
func Omits(group string) bool {
	return slices.Contains([]string{"apiextensions.k8s.io", "apiregistration.k8s.io", "authentication.k8s.io", "authorization.k8s.io"}, group)
}

var (
	clusterScoped = sets.New(strings.Fields(`
		Namespace Node PersistentVolume ComponentStatus ClusterRole ClusterRoleBinding PriorityClass RuntimeClass
		StorageClass CSIDriver CSINode VolumeAttachment VolumeAttributesClass IngressClass IPAddress ServiceCIDR
		CertificateSigningRequest ClusterTrustBundle FlowSchema PriorityLevelConfiguration StorageVersionMigration
		DeviceClass DeviceTaintRule ResourceSlice MutatingWebhookConfiguration ValidatingWebhookConfiguration
		MutatingAdmissionPolicy MutatingAdmissionPolicyBinding ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding`)...)

	withGeneration = sets.New(strings.Fields(`
		Pod PodTemplate ReplicationController Deployment ReplicaSet StatefulSet DaemonSet Job CronJob
		Ingress IngressClass NetworkPolicy EndpointSlice PodDisruptionBudget FlowSchema PriorityLevelConfiguration
		MutatingWebhookConfiguration ValidatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding`)...)

	selectableFields = map[string][]string{
		"Pod":    {"spec.nodeName", "status.phase"},
		"Secret": {"type"},
		"Event":  {"reason", "type", "involvedObject.kind", "involvedObject.namespace", "involvedObject.name", "involvedObject.uid"},
	}
)

// builtIn lists the stable kinds that client-go knows.
var builtIn = sync.OnceValue(func() []*Kind {
	converter := sync.OnceValues(func() (managedfields.TypeConverter, error) {
		return applyconfigurations.NewTypeConverter(scheme.Scheme), nil
	})
	// The global scheme may hold the user's kinds too, so ask a fresh one.
	known := runtime.NewScheme()
	utilruntime.Must(scheme.AddToScheme(known))
	types := known.AllKnownTypes()
	var kinds []*Kind
	for _, gvk := range slices.SortedFunc(maps.Keys(types), func(a, b schema.GroupVersionKind) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(b.Version, a.Version), cmp.Compare(a.Kind, b.Kind))
	}) {
		_, hasMetadata := types[gvk].FieldByName("ObjectMeta")
		if !hasMetadata || len(gvk.Version) != len("v1") || !known.Recognizes(gvk.GroupVersion().WithKind(gvk.Kind+"List")) {
			continue
		}
		plural, _ := meta.UnsafeGuessKindToResource(gvk)
		k := &Kind{
			GroupVersionKind: gvk,
			Resource:         plural.Resource,
			Namespaced:       !clusterScoped.Has(gvk.Kind),
			hasGeneration:    withGeneration.Has(gvk.Kind),
			selectable:       selectableFields[gvk.Kind],
			goType:           types[gvk],
		}
		_, k.hasStatus = k.goType.FieldByName("Status")
		k.fields = k.lazyTracking(converter)
		kinds = append(kinds, k)
	}
	return kinds
})
