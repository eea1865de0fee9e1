package diff

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// ConfigMaps lists the ConfigMaps that a built-in workload's pods mount or take
// variables from, optional ones included, sorted and each once. Read them to
// fill [Subject.Dependencies]. An object of any other kind refers to none.
func ConfigMaps(workload runtime.Object) ([]types.NamespacedName, error) {
	id, fields, err := read(workload)
	if err != nil {
		return nil, fmt.Errorf("workload: %w", err)
	}
	var pod any
	switch id.GroupKind().String() {
	case "Pod":
		pod = fields["spec"]
	case "PodTemplate":
		pod = dig(fields, "template", "spec")
	case "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps", "ReplicationController", "Job.batch":
		pod = dig(fields, "spec", "template", "spec")
	case "CronJob.batch":
		pod = dig(fields, "spec", "jobTemplate", "spec", "template", "spec")
	}

	var names []string
	add := func(v any, keys ...string) {
		if name := asString(dig(dig(v, keys...), "name")); name != "" {
			names = append(names, name)
		}
	}
	for _, volume := range asList(dig(pod, "volumes")) {
		add(volume, "configMap")
		for _, source := range asList(dig(volume, "projected", "sources")) {
			add(source, "configMap")
		}
	}
	for _, list := range [...]string{"containers", "initContainers", "ephemeralContainers"} {
		for _, container := range asList(dig(pod, list)) {
			for _, source := range asList(dig(container, "envFrom")) {
				add(source, "configMapRef")
			}
			for _, variable := range asList(dig(container, "env")) {
				add(variable, "valueFrom", "configMapKeyRef")
			}
		}
	}
	slices.Sort(names)
	var keys []types.NamespacedName
	for _, name := range slices.Compact(names) {
		keys = append(keys, types.NamespacedName{Namespace: id.namespace, Name: name})
	}
	return keys, nil
}
