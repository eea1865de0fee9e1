package delivery

import (
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Each function here gives a desired object an annotation, and returns that same object.

// InPhase makes an object wait until those of all lower phases are healthy. The default phase is
// 0, and a phase may be negative. Among the hooks of one moment it sets their order.
func InPhase[T metav1.Object](phase int32, obj T) T {
	return annotate(obj, argoWave, strconv.Itoa(int(phase)))
}

// AsHook makes an object, usually a Job, run once at each of the moments.
func AsHook[T metav1.Object](obj T, moments ...Moment) T {
	names := make([]string, len(moments))
	for i, moment := range moments {
		names[i] = string(moment)
	}
	return annotate(obj, helmHook, strings.Join(names, ","))
}

// CreateOnly has an object made if it is absent, and never compared or written again.
func CreateOnly[T metav1.Object](obj T) T { return annotate(obj, fluxApply, "IfNotPresent") }

// MayRecreate lets an object be deleted and made again when a change is to an immutable field.
func MayRecreate[T metav1.Object](obj T) T { return annotate(obj, fluxForce, "enabled") }

// LeaveAlone keeps an object from being written, and from being pruned while it is desired.
func LeaveAlone[T metav1.Object](obj T) T { return annotate(obj, fluxReconcile, "disabled") }

// NeverDelete keeps an object when it is dropped, and when its owner is deleted.
func NeverDelete[T metav1.Object](obj T) T { return annotate(obj, helmKeep, "keep") }

// RestartOnChange replaces a workload's pods when a ConfigMap or Secret changes that they use,
// and that is delivered with it.
func RestartOnChange[T metav1.Object](obj T) T { return annotate(obj, reloaderAuto, "true") }

// annotate copies the annotations, since a workload often shares them with its pod template.
func annotate[T metav1.Object](obj T, key, value string) T {
	obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{key: value}))
	return obj
}
