package controller

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/delivery"
	"github.com/settle/settle/examples/operator/api/v1alpha1"
	"github.com/settle/settle/health"
	"github.com/settle/settle/health/cel"
	"github.com/settle/settle/health/lua"
)

// compilers keep the scripts that they have compiled, since every reconcile asks for them again.
var compilers = health.Compilers{Lua: health.Using(health.Cached(lua.Compile, 0)), CEL: health.Using(health.Cached(cel.CompileRule, 0))}

// revisionOf hashes the checks, and the manifests as the API server returns them, with sorted keys.
// Guesses at a Secret's values could be tested against a hash, so content that has one is left for settle to name.
func revisionOf(content v1alpha1.Content) string {
	hash := sha256.New()
	for _, manifest := range content.Manifests {
		var is metav1.TypeMeta
		if _ = utiljson.Unmarshal(manifest.Raw, &is); is.Kind == "Secret" || strings.HasSuffix(is.Kind, "List") {
			return ""
		}
		_ = json.NewEncoder(hash).Encode(manifest) // It fails only for what decode refuses.
	}
	for _, check := range content.ValidateHealths {
		_ = json.NewEncoder(hash).Encode(check)
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// decode returns the manifests as objects. Unless they may go anywhere, each gets the namespace, and
// settle then refuses one of a kind that has none.
func decode(manifests []runtime.RawExtension, namespace string, anywhere bool, path *field.Path) (objects []runtime.Object, errs field.ErrorList) {
	for i, manifest := range manifests {
		obj := &unstructured.Unstructured{}
		_ = utiljson.Unmarshal(manifest.Raw, &obj.Object) // What is no object stays empty, and is refused below.
		if objects = append(objects, obj); anywhere {
			continue
		}
		if obj.GetNamespace() != "" && len(errs) == 0 { // Once is enough for a whole add-on.
			errs = append(errs, field.Forbidden(path.Index(i).Child("metadata", "namespace"), "omit it: each target names its own, unless the operator has --allow-cluster-scoped"))
		}
		// The items of a List would keep namespaces of their own.
		if obj.IsList() {
			errs = append(errs, field.Forbidden(path.Index(i).Child("items"), "give each item as a manifest of its own"))
		}
		obj.SetNamespace(namespace)
	}
	return objects, append(errs, delivery.ValidateObjects(objects, path)...)
}
