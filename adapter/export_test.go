package adapter

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// WatchedVersion returns the resource version of an object in a cluster's live watches, if one has it.
func (c *Cluster) WatchedVersion(obj client.Object) (version string) {
	w := c.connection().watches
	w.mu.Lock()
	defer w.mu.Unlock()
	isIt := func(has *unstructured.Unstructured) bool {
		return has != nil && has.GetKind() == obj.GetObjectKind().GroupVersionKind().Kind
	}
	for _, f := range w.feeds {
		if e := f.entries[client.ObjectKeyFromObject(obj)]; e != nil && f.state == feedLive && isIt(e.object) {
			version = e.object.GetResourceVersion()
		}
	}
	return version
}
