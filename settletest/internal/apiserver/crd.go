package apiserver

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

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
		served, err := kindsOf(document.Spec)
		if err != nil {
			return nil, err
		}
		kinds = append(kinds, served...)
	}
}

// kindsOf returns the versions that the spec of a CRD serves.
func kindsOf(data []byte) (kinds []*Kind, err error) {
	var crd apiextensionsv1.CustomResourceDefinitionSpec
	if err := json.Unmarshal(data, &crd); err != nil {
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
			Namespaced:       crd.Scope == apiextensionsv1.NamespaceScoped,
			hasStatus:        version.Subresources != nil && version.Subresources.Status != nil,
			hasGeneration:    true,
			hasRules:         bytes.Contains(data, []byte(`"x-kubernetes-validations"`)),
		}
		if version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
			return nil, fmt.Errorf("version %s of %s has no schema.openAPIV3Schema", k.Version, k.Kind)
		}
		var props apiextensions.JSONSchemaProps
		err = apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &props, nil)
		if err == nil {
			k.schema, err = structural.NewStructural(&props)
		}
		if err != nil {
			return nil, fmt.Errorf("version %s of %s needs a structural schema, written out in full: %w", k.Version, k.Kind, err)
		}
		for _, selectable := range version.SelectableFields {
			k.selectable = append(k.selectable, strings.TrimPrefix(selectable.JSONPath, "."))
		}
		k.openAPI, k.fields = k.schema.ToKubeOpenAPI(), k.lazyTracking(k.customConverter)
		kinds = append(kinds, k)
	}
	return kinds, nil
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
	root := k.schema.ToKubeOpenAPI()
	root.SetProperty("apiVersion", *spec.StringProperty()).SetProperty("kind", *spec.StringProperty()).SetProperty("metadata", metadata)
	root.AddExtension("x-kubernetes-group-version-kind", []any{map[string]any{"group": k.Group, "version": k.Version, "kind": k.Kind}})
	return managedfields.NewTypeConverter(map[string]*spec.Schema{k.Kind: root}, false)
}
