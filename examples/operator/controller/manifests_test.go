package controller

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/examples/operator/api/v1alpha1"
)

func decodeAll(manifests ...string) ([]runtime.Object, field.ErrorList) {
	var raw []runtime.RawExtension
	for _, manifest := range manifests {
		raw = append(raw, runtime.RawExtension{Raw: []byte(manifest)})
	}
	return decode(raw, "shop", false, field.NewPath("spec", "manifests"))
}

const secret = `{"apiVersion":"v1","kind":"Secret","stringData":{"k":"tulip"},"metadata":`

func TestBadManifestsAreNamedAndNotQuoted(t *testing.T) {
	for manifest, want := range map[string]string{
		secret + `{"name":"a"}}`: "Duplicate value",
		`{"apiVersion":"v1","kind":"List","items":[` + secret + `{"name":"b","namespace":"other"}}]}`: "a manifest of its own",
		secret + `{}}`:                                               "metadata.name",
		secret + `{"name":"a/b"}}`:                                   "metadata.name",
		secret + `{"name":"b","namespace":"other"}}`:                 "each target names its own",
		secret + `{"name":"b","labels":{"version":1}}}`:              "labels",
		`{"kind":"Secret","metadata":{"name":"b"}}`:                  "apiVersion",
		`{"apiVersion":"v1","data":"tulip","metadata":{"name":"b"}}`: "kind",
	} {
		_, errs := decodeAll(secret+`{"name":"a"}}`, manifest)
		if len(errs) != 1 {
			t.Errorf("%s: %v, want one error", manifest, errs)
		} else if got := errs[0].Error(); !strings.HasPrefix(got, "spec.manifests[1]") || !strings.Contains(got, want) || strings.Contains(got, "tulip") {
			t.Errorf("%s: %s, want %q and no content", manifest, got, want)
		}
	}
}

func TestNoRevisionIsAHashOfASecret(t *testing.T) {
	const configMap = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"}}`
	for manifest, hashed := range map[string]bool{
		configMap:                true,
		secret + `{"name":"b"}}`: false,
		`{"apiVersion":"v1","kind":"List","items":[` + secret + `{"name":"b"}}]}`: false,
	} {
		content := v1alpha1.Content{Manifests: []runtime.RawExtension{{Raw: []byte(configMap)}, {Raw: []byte(manifest)}}}
		if got := revisionOf(content); (got != "") != hashed {
			t.Errorf("the revision with %s is %q", manifest, got)
		}
	}
}

func FuzzDecodedObjectsAreInTheTarget(f *testing.F) {
	f.Add(secret + `{"name":"a","labels":{"fleet.example.com/release":"other"}}}`)
	f.Add(secret + `{"name":"a","labels":null,"annotations":{"a":"b"}}}`)
	f.Fuzz(func(t *testing.T, manifest string) {
		objects, errs := decodeAll(manifest)
		if len(errs) == 0 && objects[0].(*unstructured.Unstructured).GetNamespace() != "shop" {
			t.Errorf("decoded %v", objects[0])
		}
	})
}
