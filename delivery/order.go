package delivery

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/object"
)

// rank puts an object after those that it may need: a Deployment after its
// Namespace and its quota, and a webhook after the Deployment that serves it.
type rank int

const (
	rankContainer rank = iota
	rankSetting
	rankConnection
	rankWorkload
	rankCustom
	rankWebhook
)

func rankOf(ref prune.Ref) rank {
	switch ref.Kind {
	case "Namespace", "CustomResourceDefinition":
		return rankContainer
	case "ResourceQuota", "LimitRange", "NetworkPolicy", "PriorityClass", "StorageClass", "ServiceAccount", "Role", "ClusterRole", "ConfigMap", "Secret":
		return rankSetting
	case "RoleBinding", "ClusterRoleBinding", "Service", "PersistentVolume", "PersistentVolumeClaim", "IngressClass", "RuntimeClass":
		return rankConnection
	case "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "APIService":
		return rankWebhook
	}
	if isBuiltIn(ref) {
		return rankWorkload
	}
	return rankCustom
}

// Batches splits [Decision.Apply] into batches. The objects of one do not depend on each
// other, so they may be sent at the same time, once the batch before has been answered.
func Batches(apply []*unstructured.Unstructured) (batches [][]*unstructured.Unstructured) {
	start := 0
	for i := range apply {
		if i+1 == len(apply) || rankOf(RefOf(apply[i+1])) != rankOf(RefOf(apply[i])) {
			batches, start = append(batches, apply[start:i+1]), i+1
		}
	}
	return batches
}

func groupOf(ref prune.Ref) string {
	if group, _, ok := strings.Cut(ref.APIVersion, "/"); ok {
		return group
	}
	return ""
}

func isBuiltIn(ref prune.Ref) bool { return object.IsBuiltInGroup(groupOf(ref)) }

// is reports whether a ref is of a built-in kind.
func is(ref prune.Ref, kind string) bool { return ref.Kind == kind && isBuiltIn(ref) }

// identityOf is the same for all the API versions of an object.
func identityOf(ref prune.Ref) string {
	kind := ref.Kind
	if group := groupOf(ref); group != "" {
		kind += "." + group
	}
	return kind + "/" + ref.Namespace + "/" + ref.Name
}

// shortIDOf stands for an object in the lists of a state that could be long.
func shortIDOf(ref prune.Ref) string { return digest([]byte(identityOf(ref)))[:8] }

// includes reports whether such a list has an object.
func includes(ids []string, ref prune.Ref) bool {
	return len(ids) > 0 && slices.Contains(ids, shortIDOf(ref))
}
