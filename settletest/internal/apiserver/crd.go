package apiserver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/kube-openapi/pkg/schemamutation"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// crdSpec is the part of a CustomResourceDefinition's spec that a server acts on.
type crdSpec struct {
	Group, Scope string
	Names        struct{ Kind, Plural string }
	Versions     []struct {
		Name             string
		Served           bool
		Schema           struct{ OpenAPIV3Schema *spec.Schema }
		Subresources     struct{ Status *struct{} }
		SelectableFields []struct{ JSONPath string }
	}
}

func readCRDs(paths []string) ([]*Kind, error) {
	var kinds []*Kind
	for _, path := range paths {
		files := []string{path}
		if entries, err := os.ReadDir(path); err == nil {
			files = nil
			for _, entry := range entries {
				if slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(entry.Name())) {
					files = append(files, filepath.Join(path, entry.Name()))
				}
			}
		}
		before := len(kinds)
		for _, file := range files {
			found, err := readCRDFile(file)
			if err != nil {
				return nil, fmt.Errorf("read %s: %w", file, err)
			}
			kinds = append(kinds, found...)
		}
		if len(kinds) == before {
			return nil, fmt.Errorf("%s holds no CustomResourceDefinition", path)
		}
	}
	return kinds, nil
}

func readCRDFile(name string) ([]*Kind, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	var kinds []*Kind
	for documents := yaml.NewYAMLToJSONDecoder(bytes.NewReader(data)); ; {
		var document struct {
			Kind string
			Spec json.RawMessage
		}
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			return kinds, nil
		} else if err != nil {
			return nil, err
		}
		if document.Kind != "CustomResourceDefinition" {
			continue
		}
		var crd crdSpec
		if err := json.Unmarshal(document.Spec, &crd); err != nil {
			return nil, err
		}
		if crd.Group == "" || crd.Names.Kind == "" || crd.Names.Plural == "" {
			return nil, errors.New("a CustomResourceDefinition needs spec.group, spec.names.kind and spec.names.plural")
		}
		for _, version := range crd.Versions {
			if !version.Served {
				continue
			}
			k := &Kind{
				GroupVersionKind: schema.GroupVersionKind{Group: crd.Group, Version: version.Name, Kind: crd.Names.Kind},
				Resource:         crd.Names.Plural,
				Namespaced:       crd.Scope == "Namespaced",
				hasStatus:        version.Subresources.Status != nil,
				hasGeneration:    true,
				hasRules:         bytes.Contains(document.Spec, []byte(`"x-kubernetes-validations"`)),
				schema:           version.Schema.OpenAPIV3Schema,
			}
			if k.schema == nil {
				return nil, fmt.Errorf("version %s of %s has no schema.openAPIV3Schema", k.Version, k.Kind)
			}
			if ref := referenceIn(k.schema); ref != "" {
				return nil, fmt.Errorf("version %s of %s has the $ref %q, which no CRD may have; write that schema out in its place", k.Version, k.Kind, ref)
			}
			for _, selectable := range version.SelectableFields {
				k.selectable = append(k.selectable, strings.TrimPrefix(selectable.JSONPath, "."))
			}
			k.trackFields(k.customConverter)
			kinds = append(kinds, k)
		}
	}
}

// referenceIn returns some $ref in a schema, or "" if it has none.
func referenceIn(s *spec.Schema) (found string) {
	walker := schemamutation.Walker{SchemaCallback: schemamutation.SchemaCallBackNoop, RefCallback: func(ref *spec.Ref) *spec.Ref {
		found = cmp.Or(found, ref.String())
		return ref
	}}
	walker.WalkSchema(s)
	return found
}

// metadataSchema says how server-side apply merges metadata, which a CRD leaves out.
const metadataSchema = `{"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {
	"labels": {"type": "object", "additionalProperties": {"type": "string"}},
	"annotations": {"type": "object", "additionalProperties": {"type": "string"}},
	"finalizers": {"type": "array", "x-kubernetes-list-type": "set", "items": {"type": "string"}},
	"ownerReferences": {"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["uid"], "items": {
		"type": "object", "x-kubernetes-map-type": "atomic", "x-kubernetes-preserve-unknown-fields": true,
		"properties": {"uid": {"type": "string"}}}}}}`

func (k *Kind) customConverter() (managedfields.TypeConverter, error) {
	var metadata spec.Schema
	if err := json.Unmarshal([]byte(metadataSchema), &metadata); err != nil {
		return nil, err
	}
	root := *k.schema
	root.Properties = map[string]spec.Schema{}
	maps.Copy(root.Properties, k.schema.Properties)
	maps.Copy(root.Properties, map[string]spec.Schema{"apiVersion": *spec.StringProperty(), "kind": *spec.StringProperty(), "metadata": metadata})
	root.Extensions = spec.Extensions{"x-kubernetes-group-version-kind": []any{map[string]any{"group": k.Group, "version": k.Version, "kind": k.Kind}}}
	maps.Copy(root.Extensions, k.schema.Extensions)
	return managedfields.NewTypeConverter(map[string]*spec.Schema{k.Kind: &root}, false)
}
