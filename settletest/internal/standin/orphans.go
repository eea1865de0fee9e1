package standin

import (
	"regexp"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// adopts makes a workload the controller of the orphans that it selects, and reports whether there are any.
func (r *round) adopts(owner client.Object) (found bool) {
	if len(r.orphans) == 0 {
		return false
	}
	var written *metav1.LabelSelector
	kind, namePattern := "Pod", ""
	switch o := owner.(type) {
	case *appsv1.Deployment:
		written, kind = o.Spec.Selector, "ReplicaSet"
	case *appsv1.ReplicaSet:
		written = o.Spec.Selector
	case *appsv1.StatefulSet:
		written, namePattern = o.Spec.Selector, "^"+regexp.QuoteMeta(o.Name)+`-\d+$`
	}
	selector, err := metav1.LabelSelectorAsSelector(written)
	if err != nil || written == nil || selector.Empty() {
		return false
	}
	name := regexp.MustCompile(namePattern)
	for _, orphan := range r.orphans {
		if orphan.GetObjectKind().GroupVersionKind().Kind == kind && orphan.GetNamespace() == owner.GetNamespace() &&
			selector.Matches(labels.Set(orphan.GetLabels())) && name.MatchString(orphan.GetName()) {
			child := orphan.DeepCopyObject().(client.Object)
			child.SetOwnerReferences(append(child.GetOwnerReferences(), childOf(owner, metav1.ObjectMeta{}).OwnerReferences...))
			r.update(child)
			found = true
		}
	}
	return found
}
