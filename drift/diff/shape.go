package diff

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/settle/settle/internal/marks"
)

// shape is what the API server does with one field of a built-in kind. Nil means
// that nothing is known. Fingerprint does not read shapes, so they can improve
// without changing any fingerprint.
type shape struct {
	traits trait
	fields map[string]*shape
	// each is the shape of a list's items, or of the values of a free-form map.
	each *shape
	// keys identify the items of a list.
	keys []string
	// implied is the scalar that an absent field stands for, if any.
	implied any
}

type trait uint16

const (
	// dropsZero: the server does not tell 0, false or "" from absent.
	dropsZero trait = 1 << iota
	// defaulted: the server replaces a zero or empty value with its own.
	defaulted
	quantity
	// milli: the server rounds the quantity up to thousandths.
	milli
	// binary: a base64 string.
	binary
	// timestamp: a time, which the server writes in UTC.
	timestamp
	// wholeSeconds: the server drops the timestamp's fraction of a second.
	wholeSeconds
	// atomic: a map that an apply replaces whole, so that if it is desired, it
	// may hold nothing more.
	atomic
	// freeForm: a map whose keys users choose, such as labels.
	freeForm
	// indivisible: an optional struct, which is removed together with the
	// defaults in it.
	indivisible
	// meansPresence: a map that means something even when empty.
	meansPresence
	// unordered: a list whose items are matched by key or content.
	unordered
	// shared: an unordered list to which others may add.
	shared
	// sequenced: a shared list whose own items must keep their order.
	sequenced
	// variables: a list of environment variables.
	variables
	// replacedWhole: a shared list that an apply does not merge, and in which keys may repeat.
	replacedWhole
)

func (s *shape) is(t trait) bool { return s != nil && s.traits&t != 0 }

func (s *shape) child(key string) *shape {
	if s == nil {
		return nil
	}
	if field, ok := s.fields[key]; ok {
		return field
	}
	return s.each
}

func (s *shape) items() *shape {
	if s == nil {
		return nil
	}
	return s.each
}

// impliedValue returns the scalar that an absent field stands for, or nil.
func (s *shape) impliedValue() any {
	if s == nil {
		return nil
	}
	return s.implied
}

var (
	// skipped marks what the server or a tool writes for its own use.
	skipped = &shape{}

	// plainList is an ordered list, which the server drops when it is empty.
	plainList = &shape{}

	scalar             = &shape{traits: dropsZero}
	defaultedScalar    = &shape{traits: dropsZero | defaulted}
	portProtocol       = &shape{traits: dropsZero, implied: "TCP"}
	tolerationOperator = &shape{traits: dropsZero, implied: "Equal"}

	objectMeta = &shape{fields: map[string]*shape{
		"name":         defaultedScalar,
		"namespace":    defaultedScalar,
		"generateName": scalar,
		"labels":       {traits: freeForm},
		"annotations": {traits: freeForm, fields: map[string]*shape{
			kubectlLastApplied:                         skipped,
			"deployment.kubernetes.io/revision":        skipped,
			"deprecated.daemonset.template.generation": skipped,
			marks.Owner:    skipped,
			marks.Digest:   skipped,
			marks.Serial:   skipped,
			marks.Adopted:  skipped,
			marks.Disowned: skipped,
			marks.Course:   skipped,
			marks.Version:  skipped,
			marks.Run:      skipped,
			marks.Entries:  skipped,
		}},
		"finalizers":                 {traits: unordered | shared},
		"ownerReferences":            {traits: unordered | shared, keys: []string{"kind", "name"}, each: &shape{fields: map[string]*shape{"uid": defaultedScalar}}},
		"uid":                        skipped,
		"resourceVersion":            skipped,
		"generation":                 skipped,
		"selfLink":                   skipped,
		"creationTimestamp":          skipped,
		"deletionTimestamp":          skipped,
		"deletionGracePeriodSeconds": skipped,
		"managedFields":              skipped,
	}}

	anyObject = objectWithSpec(nil)

	// These two kinds are built in, but defined outside k8s.io/api.
	apiService     = objectWithSpec(apiServiceSpec)
	apiServiceSpec = &shape{fields: map[string]*shape{
		"group": scalar, "insecureSkipTLSVerify": scalar, "caBundle": {traits: dropsZero | defaulted | binary},
		"service": admissionregistrationServiceReference,
	}}
	definitionNames      = &shape{fields: map[string]*shape{"singular": defaultedScalar, "listKind": defaultedScalar, "shortNames": plainList, "categories": plainList}}
	definitionConversion = &shape{traits: indivisible, fields: map[string]*shape{"webhook": {fields: map[string]*shape{
		"clientConfig": admissionregistrationWebhookClientConfig,
	}}}}
	customResourceDefinition = objectWithSpec(&shape{fields: map[string]*shape{
		"preserveUnknownFields": scalar,
		"names":                 definitionNames,
		"conversion":            definitionConversion,
		"versions": {traits: unordered, keys: []string{"name"}, each: &shape{fields: map[string]*shape{
			"deprecated":   scalar,
			"schema":       {fields: map[string]*shape{"openAPIV3Schema": openAPISchema()}},
			"subresources": {fields: map[string]*shape{"status": {traits: meansPresence}}},
			"additionalPrinterColumns": {each: &shape{fields: map[string]*shape{
				"priority": scalar, "description": scalar, "format": scalar,
			}}},
		}}},
	}})
)

func objectWithSpec(spec *shape) *shape {
	return &shape{fields: map[string]*shape{
		"apiVersion": skipped, "kind": skipped, "status": skipped, "metadata": objectMeta, "spec": spec,
	}}
}

func openAPISchema() *shape {
	s := &shape{}
	s.fields = map[string]*shape{
		"properties": {traits: freeForm, each: s}, "items": s, "additionalProperties": s, "not": s,
		"allOf": {each: s}, "anyOf": {each: s}, "oneOf": {each: s},
		"required": {traits: unordered}, "enum": plainList, "default": {traits: meansPresence},
		"externalDocs": {fields: map[string]*shape{"description": scalar, "url": scalar}},
		"x-kubernetes-validations": {each: &shape{fields: map[string]*shape{
			"message": scalar, "messageExpression": scalar, "fieldPath": scalar,
		}}},
	}
	for _, name := range [...]string{
		"id", "$schema", "description", "title", "type", "format", "pattern", "nullable", "uniqueItems", "exclusiveMinimum",
		"exclusiveMaximum", "x-kubernetes-embedded-resource", "x-kubernetes-int-or-string",
	} {
		s.fields[name] = scalar
	}
	return s
}

func shapeOf(id identity) *shape {
	switch kind := id.GroupKind(); {
	case id.Version == "":
		// The group is not known, and a custom kind may have a built-in's name.
	case builtInKinds[kind] != nil:
		return builtInKinds[kind]
	case kind == schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}:
		return customResourceDefinition
	case kind == schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}:
		return apiService
	}
	return anyObject
}
